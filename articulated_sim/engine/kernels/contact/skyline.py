"""An island's Hessian, stored row by row from each row's first entry, and its Cholesky factor."""

from __future__ import annotations

import math

from articulated_sim.engine.contact.tables import Span
from articulated_sim.engine.kernels.language import (
    inline,
    lane_count,
    maximum,
    minimum,
    sqrt,
    stage,
)
from articulated_sim.engine.records import Number, Vec
from articulated_sim.engine.tables import Workspace


@inline
def _tree_position(w: Workspace, tree: int) -> Vec:
    return w.poses[w.tree_roots[tree]].position


@stage(when=lambda w: len(w.islands) > 4)
def _order_by_place(w: Workspace, count: int) -> None:
    """Sort the trees along the island's longest side, which keeps touching ones close in order."""
    low, high = Vec(math.inf, math.inf, math.inf), Vec(-math.inf, -math.inf, -math.inf)
    for j in range(count):
        position = _tree_position(w, w.ordered_trees[j])
        low, high = minimum(low, position), maximum(high, position)
    size = high - low
    axis = 0 if size.x >= max(size.y, size.z) else 1 if size.y >= size.z else 2
    for stride in 301, 132, 57, 23, 10, 4, 1:  # Shell's sort
        for j in range(stride, count):
            tree, hole = w.ordered_trees[j], j
            key = _tree_position(w, tree)[axis]
            while hole >= stride and _tree_position(w, w.ordered_trees[hole - stride])[axis] > key:
                w.ordered_trees[hole] = w.ordered_trees[hole - stride]
                hole -= stride
            w.ordered_trees[hole] = tree


@stage
def lay_out_hessian(w: Workspace, island: int) -> int:
    """Number the island's columns and find the profile. Return its size, or 0 if it won't fit."""
    tree, count, size = w.first_trees[island], 0, 0
    while tree >= 0:
        w.ordered_trees[count] = tree
        tree, count = w.next_trees[tree], count + 1
    if lane_count(w) == 1 and count > 4:
        _order_by_place(w, count)
    for index in range(count):
        span = w.tree_spans[w.ordered_trees[index]]
        for j in range(span.first, span.stop):
            k = w.tree_columns[j]
            w.slots[k], w.slot_columns[size], w.profile[size] = size, k, Span(size, 0)
            size += 1
    b = w.first_bonds[island]
    while b >= 0:
        span, first = w.bond_spans[b], size
        for j in range(span.first, span.stop):
            first = min(first, w.slots[w.bond_columns[j]])
        for j in range(span.first, span.stop):
            slot = w.slots[w.bond_columns[j]]
            w.profile[slot] = Span(min(first, w.profile[slot].first), 0)
        b = w.next_bonds[b]
    entries = 0
    for slot in range(size):
        first = w.profile[slot].first
        w.profile[slot] = Span(first, entries - first)
        entries += slot + 1 - first
    return size if entries <= len(w.hessian) else 0


@inline
def make_identity(w: Workspace, size: int) -> None:
    for j in range(w.profile[size - 1].stop + size):
        w.hessian[j] = 0.0
    for slot in range(size):
        w.hessian[w.profile[slot].stop + slot] = 1.0


@inline
def _dot(w: Workspace, row: int, other: Number, start: int, first: int, stop: int) -> Number:
    """Return the sum of ``hessian[row + j] * other[start + j]`` for j from `first` to `stop`."""
    a = b = c = d = w.zero
    for j in range(first, stop - 3, 4):  # four sums, so that no product waits for the last
        a += w.hessian[row + j] * other[start + j]
        b += w.hessian[row + j + 1] * other[start + j + 1]
        c += w.hessian[row + j + 2] * other[start + j + 2]
        d += w.hessian[row + j + 3] * other[start + j + 3]
    for j in range(stop - (stop - first) % 4, stop):
        a += w.hessian[row + j] * other[start + j]
    return (a + b) + (c + d)


@stage
def solve_hessian(w: Workspace, size: int) -> None:
    """Factor the Hessian in place, and write ``descent = -H^-1 gradient``, both by slots."""
    for i in range(size):
        first, row = w.profile[i]
        for j in range(first, i):
            other = w.profile[j]
            known = _dot(w, row, w.hessian, other.stop, max(first, other.first), j)
            w.hessian[row + j] = (w.hessian[row + j] - known) * w.hessian[other.stop + j]
        # The matrix is the identity plus more, so a pivot below 1 is round-off.
        pivot = maximum(w.hessian[row + i] - _dot(w, row, w.hessian, row, first, i), 1.0)
        w.hessian[row + i] = 1.0 / sqrt(pivot)
        known = _dot(w, row, w.descent, 0, first, i)
        w.descent[i] = -(w.gradient[i] + known) * w.hessian[row + i]
    for i in range(size - 1, -1, -1):
        first, row = w.profile[i]
        w.descent[i] = step = w.descent[i] * w.hessian[row + i]
        for j in range(first, i):
            w.descent[j] -= step * w.hessian[row + j]

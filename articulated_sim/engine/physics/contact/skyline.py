"""An island's Newton matrix, stored row by row from each row's first entry, and its LU factors.

Only the columns that some block has get a slot. Leaves come before their parents, so the factors of
a tree that touches only scenery fill nothing in.
"""

from __future__ import annotations

from articulated_sim.engine.physics.language import inline, lane_count, stage, where
from articulated_sim.engine.tables.contact import Entry
from articulated_sim.engine.tables.records import Span
from articulated_sim.engine.tables.workspace import Workspace

_LEAST_PIVOT = 1e-3  # friction can cancel the identity, as in Painleve's paradox


@stage
def lay_out_matrix(w: Workspace, island: int, blocks: int) -> int:
    """Make the identity, with room for that many blocks. Return its size, or -1 if too large."""
    span, size, entries = w.island_coordinates[island], 0, 0
    for j in range(span.first, span.stop):
        w.slots[w.listed_coordinates[j]] = -1
    for j in range(w.block_spans[blocks - 1].stop if blocks else 0):
        w.slots[w.block_columns[j]] = 0
    for j in range(span.first, span.stop):
        k = w.listed_coordinates[j]
        if w.slots[k] == 0:
            w.slots[k], w.slot_columns[size], w.profile[size] = size, k, Span(size, 0)
            size += 1
    for b in range(blocks):
        span, first = w.block_spans[b], size
        for j in range(span.first, span.stop):
            first = min(first, w.slots[w.block_columns[j]])
        for j in range(span.first, span.stop):
            slot = w.slots[w.block_columns[j]]
            w.profile[slot] = Span(min(first, w.profile[slot].first), 0)
    for slot in range(size):
        first = w.profile[slot].first
        w.profile[slot] = Span(first, entries - first)
        entries += slot + 1 - first
    if entries > len(w.matrix):
        return -1
    for j in range(entries):
        w.matrix[j] = 0.0
    for slot in range(size):
        w.matrix[w.profile[slot].stop + slot] = 1.0
    return size


@inline
def _product(w: Workspace, i: int, j: int) -> Entry:
    mirrored = w.matrix[j]
    return w.matrix[i] * Entry(mirrored.upper, mirrored.lower)


@inline
def _known(w: Workspace, row: int, other: int, first: int, stop: int) -> Entry:
    """Return the sums of ``L[i, k] U[k, j]`` and ``L[j, k] U[k, i]``, for k in that range."""
    a = b = c = d = Entry(w.zero, w.zero)
    # Four sums, so that no product waits for the last. In lanes that would tie bits to neighbours.
    middle = stop - (stop - first) % 4 if lane_count(w) == 1 else first
    for k in range(first, middle, 4):
        a += _product(w, row + k, other + k)
        b += _product(w, row + k + 1, other + k + 1)
        c += _product(w, row + k + 2, other + k + 2)
        d += _product(w, row + k + 3, other + k + 3)
    for k in range(middle, stop):
        a += _product(w, row + k, other + k)
    return (a + b) + (c + d)


@stage
def solve_matrix(w: Workspace, size: int) -> None:
    """Factor the matrix in place, and multiply y by its inverse."""
    for i in range(size):
        first, row = w.profile[i]
        value = w.y[w.slot_columns[i]]
        for j in range(first, i):
            start, other = w.profile[j]
            entry = w.matrix[row + j] - _known(w, row, other, max(first, start), j)
            lower = entry.lower * w.matrix[other + j].lower
            w.matrix[row + j], value = Entry(lower, entry.upper), value - lower * w.solution[j]
        pivot = w.matrix[row + i].lower - _known(w, row, row, first, i).lower
        w.matrix[row + i] = 1.0 / where(abs(pivot) > _LEAST_PIVOT, pivot, 1.0)
        w.solution[i] = value
    for i in range(size - 1, -1, -1):
        first, row = w.profile[i]
        w.y[w.slot_columns[i]] = value = w.solution[i] * w.matrix[row + i].lower
        for j in range(first, i):
            w.solution[j] -= value * w.matrix[row + j].upper

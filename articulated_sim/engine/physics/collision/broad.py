"""The broad phase: which pairs of shapes are near enough to look at.

Each shape has loose bounds, and the pairs whose loose bounds overlap are kept from step to step.
They are found anew, by a sweep along one axis, only when some shape leaves its own.
"""

from __future__ import annotations

from articulated_sim.engine.physics.collision.contacts import place_shape
from articulated_sim.engine.physics.language import inline, maximum, minimum, stage
from articulated_sim.engine.physics.spatial import fill
from articulated_sim.engine.tables.records import Vec
from articulated_sim.engine.tables.shapes import WORD, Bounds
from articulated_sim.engine.tables.workspace import Workspace

_LOOSENESS = 0.1  # of a shape's size
_SHELL_GAPS = (1750, 701, 301, 132, 57, 23, 10, 4, 1)  # Ciura, 2001


@inline
def _below(a: Vec, b: Vec) -> bool:
    return (a.x <= b.x) & (a.y <= b.y) & (a.z <= b.z)


@inline
def overlap(a: Bounds, b: Bounds) -> bool:
    return _below(a.low, b.high) & _below(b.low, a.high)


@stage
def bound_solids(w: Workspace) -> None:
    """Place each solid, bound all that it may sweep, and bring `w.nearby` up to date."""
    contained = True
    for index in range(len(w.solids)):
        s = w.solids[index]
        w.placed[s] = pose, shift, slack = place_shape(w, s)
        extent = abs(pose.rotation) @ w.shapes[s].half
        extent += w.shapes[s].radius + slack + 0.5 * w.margin
        low = pose.position - extent + minimum(shift, 0.0)
        high = pose.position + extent + maximum(shift, 0.0)
        w.bounds[s], loose = Bounds(low, high), w.loose_bounds[s]
        contained &= _below(loose.low, low) & _below(high, loose.high)
    if not contained:
        _sweep(w)


@inline
def _loosen(w: Workspace) -> int:
    """Give each solid new loose bounds, and return the axis along which they are spread most."""
    total = squares = Vec(0.0, 0.0, 0.0)
    for index in range(len(w.solids)):
        s = w.solids[index]
        (low, high), room = w.bounds[s], _LOOSENESS * (w.shapes[s].swing + w.shapes[s].radius)
        w.loose_bounds[s] = Bounds(low - room, high + room)
        total, squares = total + low, squares + low * low
    spread = len(w.solids) * squares - total * total
    return 0 if spread.x >= max(spread.y, spread.z) else 1 if spread.y >= spread.z else 2


@inline
def _turned(v: Vec, axis: int) -> Vec:
    return v if axis == 0 else Vec(v.y, v.z, v.x) if axis == 1 else Vec(v.z, v.x, v.y)


@inline
def _sort(w: Workspace, axis: int) -> None:
    """Put the solids in order along an axis, which becomes the x of `w.sweep_bounds`."""
    order, bounds = w.sweep_order, w.sweep_bounds
    fresh = order[0] == order[1]  # else the last order is nearly right
    for k in range(len(order)):
        order[k] = w.solids[k] if fresh else order[k]
        low, high = w.loose_bounds[order[k]]
        bounds[k] = Bounds(_turned(low, axis), _turned(high, axis))
    for gap in _SHELL_GAPS:
        for k in range(gap, len(order)):
            place, s, box = k, order[k], bounds[k]
            while place >= gap and bounds[place - gap].low.x > box.low.x:
                order[place], bounds[place] = order[place - gap], bounds[place - gap]
                place -= gap
            order[place], bounds[place] = s, box


@stage
def _sweep(w: Workspace) -> None:
    _sort(w, _loosen(w))
    fill(w.nearby, 0)
    order, bounds, words = w.sweep_order, w.sweep_bounds, len(w.nearby) // len(w.shapes)
    for k in range(len(order)):
        box = bounds[k]
        for later in range(k + 1, len(order)):
            if bounds[later].low.x > box.high.x:
                break
            if overlap(box, bounds[later]):
                a, b = min(order[k], order[later]), max(order[k], order[later])
                word = a * words + b // WORD
                w.nearby[word] |= w.allowed[word] & (1 << (b % WORD))

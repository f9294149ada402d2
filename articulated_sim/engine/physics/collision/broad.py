"""The broad phase: which pairs of shapes are near enough to look at.

Each solid that moves has loose bounds, and the pairs whose loose bounds overlap are kept from step
to step. They are found anew, by a sweep along one axis, only when some solid leaves its own.
Scenery is in a tree, which is asked once for each group of solids.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.collision.contacts import place_shape
from articulated_sim.engine.physics.language import (
    anywhere,
    inline,
    lane_count,
    maximum,
    minimum,
    stage,
    trailing_zeros,
)
from articulated_sim.engine.physics.sorting import sort_by_keys
from articulated_sim.engine.physics.spatial import fill, transpose
from articulated_sim.engine.tables.records import Number, Span, Vec
from articulated_sim.engine.tables.shapes import SOIL, TERRAIN, WORD, Bounds, Placed
from articulated_sim.engine.tables.workspace import Workspace

_LOOSENESS = 0.1  # of a shape's size


@inline
def _below(a: Vec, b: Vec) -> bool:
    return (a.x <= b.x) & (a.y <= b.y) & (a.z <= b.z)


@inline
def overlap(a: Bounds, b: Bounds) -> bool:
    return _below(a.low, b.high) & _below(b.low, a.high)


@inline
def next_node(node: int) -> int:
    """Return the node that follows all below this one in a tree, or 1 after the last."""
    return (node + 1) >> trailing_zeros(node + 1)


@inline
def swept(center: Vec, extent: Vec, shift: Vec) -> Bounds:
    return Bounds(center - extent + minimum(shift, 0.0), center + extent + maximum(shift, 0.0))


@inline
def boxes_may_meet(w: Workspace, a: int, b: int, first: Placed, second: Placed) -> Number:
    """Return whether no face of two shapes' own boxes keeps them apart."""
    back = transpose(first.pose.rotation)
    turn, offset = back @ second.pose.rotation, back @ (second.pose.position - first.pose.position)
    inverse, shift = transpose(turn), back @ (second.shift - first.shift)
    half_a, half_b = w.shapes[a].half, w.shapes[b].half
    reach = w.margin + first.slack + second.slack + w.shapes[a].radius + w.shapes[b].radius
    reach += SOIL if max(w.shapes[a].kind, w.shapes[b].kind) == TERRAIN else 0.0
    return _below(abs(offset) - abs(shift), abs(turn) @ half_b + half_a + reach) & _below(
        abs(inverse @ offset) - abs(inverse @ shift), abs(inverse) @ half_a + half_b + reach
    )


@stage
def bound_solids(w: Workspace) -> None:
    """Place each solid that moves, bound all that it may sweep, and bring `nearby` up to date."""
    contained = True
    for index in range(len(w.solids)):
        s = w.solids[index]
        w.placed[s] = pose, shift, slack = place_shape(w, s)
        extent = abs(pose.rotation) @ w.shapes[s].half
        extent += w.shapes[s].radius + slack + 0.5 * w.margin
        w.bounds[index] = low, high = swept(pose.position, extent, shift)
        if lane_count(w) == 1:
            loose = w.loose_bounds[index]
            contained &= _below(loose.low, low) & _below(high, loose.high)
    if lane_count(w) == 1 and not contained:
        _sweep(w)


@stage
def find_scenery(w: Workspace, group: Span) -> int:
    """List the leaves of the scenery that a group of solids is near, and return their count."""
    low, high = Vec(math.inf, math.inf, math.inf), Vec(-math.inf, -math.inf, -math.inf)
    for index in range(group.first - w.solids[0], group.stop - w.solids[0]):
        low, high = minimum(low, w.bounds[index].low), maximum(high, w.bounds[index].high)
    return list_scenery(w, Bounds(low, high))


@inline
def list_scenery(w: Workspace, box: Bounds) -> int:
    """List the leaves of the scenery that a box overlaps, and return their count."""
    node, count, leaves = 1, 0, len(w.scenery_leaves)
    while True:
        if anywhere(overlap(box, w.scenery_nodes[node])):
            if node < leaves:
                node *= 2
                continue
            w.near_scenery[count], count = node, count + 1
        node = next_node(node)
        if node == 1:
            return count


@inline
def _loosen(w: Workspace) -> int:
    """Give each solid new loose bounds, and return the axis along which they are spread most."""
    total = squares = Vec(0.0, 0.0, 0.0)
    for index in range(len(w.solids)):
        shape, (low, high) = w.shapes[w.solids[index]], w.bounds[index]
        room = _LOOSENESS * (shape.swing + shape.radius)
        w.loose_bounds[index] = Bounds(low - room, high + room)
        total, squares = total + low, squares + low * low
    spread = len(w.solids) * squares - total * total
    return 0 if spread.x >= max(spread.y, spread.z) else 1 if spread.y >= spread.z else 2


@stage
def _sweep(w: Workspace) -> None:
    axis, order, keys, count = _loosen(w), w.sweep_order, w.sweep_keys, len(w.solids)
    fresh = count < 2 or order[0] == order[1]  # else the last order is nearly right
    for k in range(count):
        order[k] = k if fresh else order[k]
        keys[k] = w.loose_bounds[order[k]].low[axis]
    sort_by_keys(order, keys, 0, count)
    fill(w.nearby, 0)
    words = len(w.nearby) // count
    for k in range(count):
        box = w.loose_bounds[order[k]]
        for later in range(k + 1, count):
            if keys[later] > box.high[axis]:
                break
            if overlap(box, w.loose_bounds[order[later]]):
                row, b = min(order[k], order[later]), w.solids[max(order[k], order[later])]
                word = row * words + b // WORD
                w.nearby[word] |= w.allowed[word] & (1 << (b % WORD))

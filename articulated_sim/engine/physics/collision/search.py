"""The whole search for contacts."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.collision.broad import (
    bound_solids,
    boxes_may_meet,
    find_scenery,
    overlap,
)
from articulated_sim.engine.physics.collision.contacts import add_resistances, place_shape
from articulated_sim.engine.physics.collision.meetings import hulls_meet_planes
from articulated_sim.engine.physics.collision.pairs import touch_pair
from articulated_sim.engine.physics.collision.planes import approach_plane, touch_planes
from articulated_sim.engine.physics.language import (
    anywhere,
    by_precision,
    companion,
    entry,
    in_lane,
    inline,
    is_lane,
    lane_count,
    stage,
    trailing_zeros,
    where,
)
from articulated_sim.engine.physics.spatial import dot, transpose
from articulated_sim.engine.tables.records import Number, Pose
from articulated_sim.engine.tables.shapes import POINT, WORD, Contact, Placed, ShapePair
from articulated_sim.engine.tables.workspace import Workspace


@inline
def _touch_by_lane(w: Workspace, a: int, b: int, near: Number) -> None:
    """Search in each world alone, and let their points share places in the list."""
    one, first = companion(w), w.contact_count[0]
    for lane in range(lane_count(w)):
        own = is_lane(w, lane)
        if not anywhere(near & own):
            continue
        one.placed[a], one.placed[b] = in_lane(w.placed[a], lane), in_lane(w.placed[b], lane)
        one.contact_count[0] = 0
        touch_pair(one, a, b)
        stop = first + one.contact_count[0]
        for c in range(first, min(stop, len(w.contacts))):
            found = one.contacts[c - first]
            if c >= w.contact_count[0]:
                w.contacts[c] = Contact(found.position, found.normal, math.inf)
                w.contact_pairs[c], w.contact_kinds[c] = one.contact_pairs[0], POINT
                w.contact_weights[c] = 1.0
            w.contacts[c] = where(own, found, w.contacts[c])
            w.contact_weights[c] = where(own, one.contact_weights[c - first], w.contact_weights[c])
        w.contact_count[0] = max(w.contact_count[0], stop)


@inline
def _touch(w: Workspace, a: int, b: int, near: Number) -> None:
    first = w.contact_count[0]
    if lane_count(w) == 1 and by_precision(w.zero, 1.0, 0.0):  # the search needs float64
        touch_pair(w, a, b)
    else:
        _touch_by_lane(w, a, b, near)
    add_resistances(w, first)


@stage
def _meet(w: Workspace, a: int, b: int, bounded: Number) -> None:
    """Search a pair of placed solids in the worlds where their bounds overlap."""
    near = (bounded != 0.0) & boxes_may_meet(w, a, b, w.placed[a], w.placed[b])
    if anywhere(near):
        _touch(w, a, b, near)


@stage(when=hulls_meet_planes)
def _meet_plane(w: Workspace, pair: ShapePair) -> None:
    a, b = pair
    w.placed[b] = place_shape(w, b)
    normal, rotation, center, height, reach = approach_plane(w, a, b, w.placed[b])
    near = height - dot(abs(transpose(rotation) @ normal), w.shapes[b].half) <= reach
    if anywhere(near):
        plane = Pose(rotation, center - height * normal)
        w.placed[a] = Placed(plane, normal, reach)  # all that `touch_plane_with_hull` needs
        _touch(w, a, b, near)


@inline
def _meet_solids(w: Workspace, row: int, words: int) -> None:
    a, stop = w.solids[row], w.solids[len(w.solids) - 1] + 1
    for word in range(a // WORD, (stop + WORD - 1) // WORD):
        bits = (w.nearby if lane_count(w) == 1 else w.allowed)[row * words + word]
        while bits:
            b = word * WORD + trailing_zeros(bits)
            bits &= bits - 1
            if b >= stop:
                break
            bounded = overlap(w.bounds[row], w.bounds[b - w.solids[0]])
            if anywhere(bounded):
                _meet(w, a, b, where(bounded, 1.0, 0.0))


@inline
def _meet_scenery(w: Workspace, row: int, words: int, count: int) -> None:
    for index in range(count):
        node = w.near_scenery[index]
        bounded = overlap(w.bounds[row], w.scenery_nodes[node])
        b = w.scenery_leaves[node - len(w.scenery_leaves)]
        if anywhere(bounded) and (w.allowed[row * words + b // WORD] >> (b % WORD)) & 1:
            w.placed[b] = Placed(w.zero + w.shapes[b].pose, w.zero * w.shapes[b].half, w.zero)
            _meet(w, w.solids[row], b, where(bounded, 1.0, 0.0))


@stage
def _touch_solids(w: Workspace) -> None:
    bound_solids(w)
    words = len(w.allowed) // len(w.solids)
    for index in range(len(w.solid_groups)):
        group = w.solid_groups[index]
        count = find_scenery(w, group) if len(w.scenery_nodes) else 0
        for row in range(group.first - w.solids[0], group.stop - w.solids[0]):
            _meet_solids(w, row, words)
            _meet_scenery(w, row, words, count)


@stage
def find_contacts(w: Workspace) -> None:
    """List the contacts, sorted by pair, from the bodies' poses and twists."""
    w.contact_count[0] = 0
    index = touch_planes(w, 0)
    while index < len(w.plane_pairs):
        _meet_plane(w, w.plane_pairs[index])
        index = touch_planes(w, index + 1)
    if len(w.solids):
        _touch_solids(w)


@entry
def search(w: Workspace) -> int:
    """Do as `find_contacts`, and return how many there are."""
    find_contacts(w)
    return w.contact_count[0]

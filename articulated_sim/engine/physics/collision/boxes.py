"""Two boxes, by their fifteen separating axes."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.collision.contacts import FLUSH, farthest_reach, fineness
from articulated_sim.engine.physics.collision.convex import touch_convex
from articulated_sim.engine.physics.collision.manifold import REFUSE, emit_manifold
from articulated_sim.engine.physics.collision.meetings import boxes_meet
from articulated_sim.engine.physics.language import inline, sqrt, stage
from articulated_sim.engine.physics.spatial import cross, dot, sign, transpose
from articulated_sim.engine.tables.records import Mat, Vec
from articulated_sim.engine.tables.shapes import Contact
from articulated_sim.engine.tables.workspace import Workspace


@inline
def _widest(gaps: Vec, axes: Mat) -> tuple[float, Vec]:
    if gaps.x >= max(gaps.y, gaps.z):
        return gaps.x, axes.x
    return (gaps.y, axes.y) if gaps.y >= gaps.z else (gaps.z, axes.z)


@inline
def _slides_past(gaps: Vec, others: Vec, cosines: Mat, flush: float) -> bool:
    """Return whether a face of each lies in one plane, and the boxes are beside each other in it.

    So it is for a box that nears a seam in a floor. The next tile's edge must not trip it.
    """
    for axis in range(3):
        if abs(gaps[axis]) < flush and max(cosines[axis]) > 1.0 - 1e-8:
            across = max(gaps[(axis + 1) % 3], gaps[(axis + 2) % 3])
            for k in range(3):
                across = max(across, others[k] if cosines[axis][k] < 0.5 else -math.inf)
            return across > -flush
    return False


@stage(when=boxes_meet)
def touch_boxes(w: Workspace, a: int, b: int) -> None:
    first, second = w.placed[a].pose, w.placed[b].pose
    half_a, half_b, fine = w.shapes[a].half, w.shapes[b].half, fineness(w, a, b)
    # In a's axes.
    back, own = (
        transpose(first.rotation),
        Mat(Vec(1.0, 0.0, 0.0), Vec(0.0, 1.0, 0.0), Vec(0.0, 0.0, 1.0)),
    )
    turn, offset = back @ second.rotation, back @ (second.position - first.position)
    inverse = transpose(turn)
    gaps_a = abs(offset) - half_a - abs(turn) @ half_b
    gaps_b = abs(inverse @ offset) - half_b - abs(inverse) @ half_a
    reach = farthest_reach(w, a, b)
    if max(max(gaps_a), max(gaps_b)) > reach or _slides_past(
        gaps_a, gaps_b, abs(inverse), FLUSH * fine
    ):
        return
    gap, axis = _widest(gaps_a, own)
    bias = 1e-3 * fine  # a later axis has to be clearly better, or a tie would flicker
    if max(gaps_b) > gap + bias:
        gap, axis = _widest(gaps_b, turn)
    for i in range(3):
        for j in range(3):
            across = cross(own[i], turn[j])
            extent = dot(abs(across), half_a) + dot(abs(inverse @ across), half_b)
            sine = sqrt(dot(across, across))
            apart = abs(dot(across, offset)) - extent
            if sine > 1e-6 and apart > (gap + bias) * sine:
                gap, axis = apart / sine, (1.0 / sine) * across
    if gap > reach:
        return
    normal = sign(dot(axis, offset)) * (first.rotation @ axis)
    w.closest[0] = Contact(Vec(math.nan, math.nan, math.nan), normal, gap)
    # Boxes that are apart may be closest at a corner, along none of the axes.
    if not emit_manifold(w, a, b, REFUSE):
        touch_convex(w, a, b)

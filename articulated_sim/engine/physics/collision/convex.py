"""Any two convex shapes.

Iteration finds the normal to a tolerance. Where it is that of a flat face or of a cylinder's side,
it is then replaced by the exact one, so that things rest and roll with no error in their gaps.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.collision.contacts import FLUSH, farthest_reach, fineness
from articulated_sim.engine.physics.collision.depth import find_depth
from articulated_sim.engine.physics.collision.distance import find_distance
from articulated_sim.engine.physics.collision.manifold import (
    emit_manifold,
    outline_normal,
    write_outline,
)
from articulated_sim.engine.physics.collision.meetings import convex_shapes_meet
from articulated_sim.engine.physics.collision.support import gap_along
from articulated_sim.engine.physics.language import inline, stage
from articulated_sim.engine.physics.spatial import dot, sign
from articulated_sim.engine.tables.shapes import BOX, CYLINDER, Contact
from articulated_sim.engine.tables.workspace import Workspace

_BESIDE = 0.1  # the cosine below which a normal runs along a face
_SIDE_ON = 1e-7  # the cosine between a normal and a cylinder's axis, below which it meets the side


@stage
def _prefer_faces(w: Workspace, a: int, b: int) -> None:
    """Take the normal of a face that the shapes show each other, if that is as good."""
    tolerance = 1e-3 * fineness(w, a, b)
    for s, side in (b, -1.0), (a, 1.0):
        if write_outline(w, s, 0, side) > 2:
            normal = side * outline_normal(w, 0)
            gap = gap_along(w, a, b, 0, normal, False)
            if gap > w.closest[0].gap - tolerance:
                w.closest[0] = Contact(w.closest[0].position, normal, gap)


@inline
def _barrel(w: Workspace, s: int) -> float:
    return w.shapes[s].half.x if w.shapes[s].kind == CYLINDER else 0.0


@inline
def _by_axes(w: Workspace, a: int, b: int, reach: float) -> Contact:
    """Treat cylinders as capsules, which is exact if only their sides meet; else the gap is -inf.

    A cylinder lies within its capsule, so a gap beyond reach holds too.
    """
    barrels = _barrel(w, a) + _barrel(w, b)
    find_distance(w, a, b, reach + barrels, True)
    position, normal, gap = w.closest[0]
    exact = gap > fineness(w, a, b)
    for s in a, b:
        exact &= not _barrel(w, s) or abs(dot(w.placed[s].pose.rotation.z, normal)) < _SIDE_ON
    gap = gap - barrels if exact or gap - barrels > reach else -math.inf
    return Contact(position - _barrel(w, b) * normal, normal, gap)


@inline
def _slides_past(w: Workspace, a: int, b: int, closest: Contact, flush: float) -> bool:
    """Return whether a shape skims the plane of a box's face from beside it, as at a seam."""
    position, normal, gap = closest
    for s, side, point in (a, 1.0, position - gap * normal), (b, -1.0, position):
        rotation, center = w.placed[s].pose
        for k in range(3 if w.shapes[s].kind == BOX and gap > -flush else 0):
            height = dot(rotation[k], point - center)
            if (
                abs(dot(rotation[k], normal)) < _BESIDE
                and abs(height) > w.shapes[s].half[k] - flush
            ):
                skim = gap_along(w, a, b, 0, (side * sign(height)) * rotation[k], False)
                if abs(skim - w.shapes[a].radius - w.shapes[b].radius) < flush:
                    return True
    return False


@stage(when=convex_shapes_meet)
def touch_convex(w: Workspace, a: int, b: int) -> None:
    radii, fine = w.shapes[a].radius + w.shapes[b].radius, fineness(w, a, b)
    reach = farthest_reach(w, a, b) + radii
    best = Contact(w.closest[0].position, w.closest[0].normal, -math.inf)
    if _barrel(w, a) + _barrel(w, b):
        best = _by_axes(w, a, b, reach)
    if best.gap < -fine:  # in an overlap, the way out may be through a cylinder's end
        find_distance(w, a, b, reach, False)
        if w.closest[0].gap > reach:
            return
        _prefer_faces(w, a, b)
        if w.closest[0].gap < -fine:
            find_depth(w, a, b)
            _prefer_faces(w, a, b)
        if w.closest[0].gap > best.gap + 1e-3 * fine:
            best = w.closest[0]
    if best.gap <= reach:
        position, normal, gap = best
        w.closest[0] = Contact(position - w.shapes[b].radius * normal, normal, gap - radii)
        if not _slides_past(w, a, b, w.closest[0], FLUSH * fine):
            emit_manifold(w, a, b, True)

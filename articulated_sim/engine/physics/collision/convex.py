"""Any two convex shapes.

Iteration finds the normal to a tolerance. Where it is that of a flat face or of a cylinder's side,
it is then replaced by the exact one, so that things rest and roll with no error in their gaps.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.collision.contacts import (
    FACING,
    FLUSH,
    farthest_reach,
    fineness,
    unit,
)
from articulated_sim.engine.physics.collision.depth import find_depth
from articulated_sim.engine.physics.collision.distance import find_distance
from articulated_sim.engine.physics.collision.hulls import top_vertex
from articulated_sim.engine.physics.collision.manifold import (
    ACCEPT,
    WITNESS,
    emit_manifold,
    outline_normal,
    write_outline,
)
from articulated_sim.engine.physics.collision.meetings import convex_shapes_meet
from articulated_sim.engine.physics.collision.support import gap_along
from articulated_sim.engine.physics.language import inline, stage
from articulated_sim.engine.physics.spatial import dot, sign, transpose
from articulated_sim.engine.tables.records import Vec
from articulated_sim.engine.tables.shapes import BOX, CYLINDER, HULL, Contact
from articulated_sim.engine.tables.workspace import Workspace

_NEARLY = 0.9  # the cosine above which a normal gives way to that of a flush face
_APART, _OVER, _BESIDE = range(3)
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


@stage
def _skim(w: Workspace, a: int, b: int, normal: Vec, along: Vec) -> int:
    """Say whether the shapes just touch along a face's normal, and how it is to theirs."""
    gap = gap_along(w, a, b, 0, along, False) - w.shapes[a].radius - w.shapes[b].radius
    if abs(gap) >= FLUSH * fineness(w, a, b):
        return _APART
    w.closest[0] = Contact(w.closest[0].position, along, gap)
    return _OVER if dot(normal, along) > _NEARLY else _BESIDE


@inline
def _skims(w: Workspace, a: int, b: int, s: int, point: Vec, normal: Vec) -> int:
    """Say whether the other shape skims the plane of a face of s that is at `point`.

    So it does as it nears a seam in a floor, where the next tile's edge must not trip it.
    """
    shape, (rotation, center), side = w.shapes[s], w.placed[s].pose, 1.0 if s == a else -1.0
    own, flush = transpose(rotation) @ (point - center), FLUSH * fineness(w, a, b)
    outward, found = side * (transpose(rotation) @ normal), _APART
    for k in range(0 if shape.kind == BOX else 2, 3 if BOX <= shape.kind <= CYLINDER else 0):
        if abs(outward[k]) < FACING and abs(own[k]) > shape.half[k] - flush:
            found = max(found, _skim(w, a, b, normal, (side * sign(own[k])) * rotation[k]))
    if shape.kind == HULL and not w.body_assemblies[shape.body]:
        other = transpose(rotation) @ (w.placed[a + b - s].pose.position - point)
        vertex = w.hull_vertices[top_vertex(w, shape.first, outward + unit(other, outward))]
        for k in range(vertex.middle, vertex.stop):
            face = w.hull_faces[w.hull_indices[k]].normal
            if dot(face, outward) < FACING and dot(face, vertex.position - own) < flush:
                found = max(found, _skim(w, a, b, normal, side * (rotation @ face)))
    return found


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
        position, gap = position - w.shapes[b].radius * normal, gap - radii
        w.closest[0], skims = Contact(position, normal, gap), _APART
        for index in range(2 if gap > -FLUSH * fine else 0):
            point = position - index * gap * normal
            skims = max(skims, _skims(w, a, b, a if index else b, point, normal))
        if skims != _BESIDE:
            emit_manifold(w, a, b, ACCEPT if skims == _OVER else WITNESS)

"""Pairs with a closed form: spheres and capsules, and a sphere with what has flat faces."""

from __future__ import annotations

from articulated_sim.engine.physics.collision.contacts import (
    FACING,
    FLUSH,
    emit,
    fineness,
    perpendicular,
    reach_along,
    unit,
)
from articulated_sim.engine.physics.collision.meetings import rounds_meet
from articulated_sim.engine.physics.collision.support import nearest_on_triangle
from articulated_sim.engine.physics.language import inline, stage
from articulated_sim.engine.physics.spatial import TINY, clip, cross, dot, norm, sign, transpose
from articulated_sim.engine.tables.records import Vec
from articulated_sim.engine.tables.shapes import BOX, CAPSULE, MESH
from articulated_sim.engine.tables.workspace import Workspace

_SIDE_BY_SIDE = 0.99  # the cosine above which two capsules may touch at both ends


@inline
def _nearest_on_box(point: Vec, half: Vec) -> tuple[Vec, Vec]:
    """Return the nearest point of the surface, and the outward normal there."""
    x, y, z = depth = half - abs(point)
    if x <= min(y, z):
        normal = Vec(sign(point.x), 0.0, 0.0)
    else:
        normal = Vec(0.0, sign(point.y), 0.0) if y <= z else Vec(0.0, 0.0, sign(point.z))
    if min(depth) >= 0.0:
        return point + min(depth) * normal, normal
    nearest = clip(point, -half, half)
    return nearest, unit(point - nearest, normal)


@inline
def _nearest_on_cylinder(point: Vec, half: Vec) -> tuple[Vec, Vec]:
    """A section through the axis is a rectangle."""
    outward = unit(Vec(point.x, point.y, 0.0), Vec(1.0, 0.0, 0.0))
    section = Vec(dot(outward, point), 0.0, point.z)
    nearest, normal = _nearest_on_box(section, Vec(half.x, 2.0 * half.x, half.z))
    axis = Vec(0.0, 0.0, 1.0)
    return nearest.x * outward + nearest.z * axis, normal.x * outward + normal.z * axis


@inline
def _touch_sphere(w: Workspace, a: int, b: int) -> None:
    (rotation, center), half = w.placed[b].pose, w.shapes[b].half
    point = transpose(rotation) @ (w.placed[a].pose.position - center)
    if w.shapes[b].kind == BOX:
        nearest, outward = _nearest_on_box(point, half)
    else:
        nearest, outward = _nearest_on_cylinder(point, half)
    normal, gap = -(rotation @ outward), dot(outward, point - nearest) - w.shapes[a].radius
    # A sphere that skims the plane of a face from beside it, as at a seam, must not trip.
    skims = abs(abs(point) - half - w.shapes[a].radius)
    skim = min(skims) if w.shapes[b].kind == BOX else skims.z
    edged = max(abs(outward)) < FACING if w.shapes[b].kind == BOX else 0 < abs(outward.z) < FACING
    if edged and skim < FLUSH * fineness(w, a, b):
        return
    emit(w, a, b, center + rotation @ nearest, normal, gap, reach_along(w, a, b, normal))


@inline
def _touch_triangle(w: Workspace, a: int, b: int) -> None:
    center, (p, q, r) = w.placed[a].pose.position, w.triangle[0]
    offset = nearest_on_triangle(p - center, q - center, r - center)[1]
    normal = unit(offset, unit(cross(r - p, q - p), offset))
    gap = norm(offset) - w.shapes[a].radius
    emit(w, a, b, center + offset, normal, gap, reach_along(w, a, b, normal))


@inline
def _across(w: Workspace, a: int, b: int, along: float) -> tuple[Vec, Vec]:
    """Return the point of b's core nearest to a place on a's, and the vector to it."""
    first, second, half = w.placed[a].pose, w.placed[b].pose, w.shapes[b].half.z
    point, axis = first.position + along * first.rotation.z, second.rotation.z
    nearest = second.position + clip(dot(axis, point - second.position), -half, half) * axis
    return nearest, nearest - point


@inline
def _touch_cores(w: Workspace, a: int, b: int) -> None:
    first, second = w.placed[a].pose, w.placed[b].pose
    u, v, offset = first.rotation.z, second.rotation.z, second.position - first.position
    half_a, half_b, fine = w.shapes[a].half.z, w.shapes[b].half.z, fineness(w, a, b)
    # The closest points of two segments, as in Ericson, "Real-Time Collision Detection", 5.1.9.
    cosine, common, middle = dot(u, v), cross(u, v), dot(u, offset)
    along = clip(dot(cross(offset, v), common) / (dot(common, common) + TINY), -half_a, half_a)
    other = clip(along * cosine - dot(v, offset), -half_b, half_b)
    along = clip(middle + other * cosine, -half_a, half_a)
    low = max(middle - abs(cosine) * half_b, -half_a)
    high = min(middle + abs(cosine) * half_b, half_a)
    places, start, stop = (low, high, along), 2, 3
    if abs(cosine) > _SIDE_BY_SIDE and high - low > fine:
        ends = min(norm(_across(w, a, b, low)[1]), norm(_across(w, a, b, high)[1]))
        start, stop = 0, 3 if norm(_across(w, a, b, along)[1]) < ends - fine else 2
    for k in range(start, stop):
        nearest, apart = _across(w, a, b, places[k])
        crossing = unit(common, perpendicular(v))
        normal = unit(apart, crossing) if norm(apart) > 1e-6 * fine else crossing
        gap = norm(apart) - w.shapes[a].radius - w.shapes[b].radius
        on_b = nearest - w.shapes[b].radius * normal
        emit(w, a, b, on_b, normal, gap, reach_along(w, a, b, normal))


@stage(when=rounds_meet)
def touch_rounds(w: Workspace, a: int, b: int) -> None:
    if w.shapes[b].kind <= CAPSULE:
        _touch_cores(w, a, b)
    elif w.shapes[b].kind >= MESH:
        _touch_triangle(w, a, b)
    else:
        _touch_sphere(w, a, b)

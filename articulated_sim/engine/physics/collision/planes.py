"""A plane against a sphere, a capsule, a box, a cylinder or an ellipsoid, in any lanes."""

from __future__ import annotations

from typing import Any

from articulated_sim.engine.physics.collision.contacts import (
    LOOKAHEAD,
    add_resistances,
    emit,
    fill_line,
    place_shape,
)
from articulated_sim.engine.physics.language import anywhere, inline, maximum, sqrt, stage, where
from articulated_sim.engine.physics.spatial import cross, dot, norm, sign, transpose
from articulated_sim.engine.tables.records import Mat, Number, Vec
from articulated_sim.engine.tables.shapes import BOX, CAPSULE, ELLIPSOID, HULL, SPHERE, Placed
from articulated_sim.engine.tables.workspace import Workspace

_UPRIGHT = 1e-6  # rad: with less tilt a cylinder's points stay put on it, whatever the round-off
END_ON = 0.5**0.5  # the cosine of the tilt below which a cylinder meets things with its end


@inline
def box_face(rotation: Mat, half: Vec, direction: Vec) -> tuple[Vec, Vec, Vec]:
    """Return the centre and the half edges of the face that points most along `direction`."""
    along = transpose(rotation) @ direction
    x, y, z = half.x * rotation.x, half.y * rotation.y, half.z * rotation.z
    size = abs(along)
    faces = where(size.y > size.z, Mat(sign(along.y) * y, z, x), Mat(sign(along.z) * z, x, y))
    faces = where(size.x > maximum(size.y, size.z), Mat(sign(along.x) * x, y, z), faces)
    return faces.x, faces.y, faces.z


@inline
def ellipsoid_top(radii: Vec, direction: Vec) -> Vec:
    """Return an ellipsoid's farthest point along a direction, in its own axes."""
    return (1.0 / norm(radii * direction)) * radii * radii * direction


@inline
def radial(rotation: Mat, direction: Vec) -> Vec:
    """Return the unit vector across a cylinder's axis that points most along `direction`."""
    x, y = dot(rotation.x, direction), dot(rotation.y, direction)
    tilt = sqrt(x * x + y * y)
    outward = (1.0 / maximum(tilt, _UPRIGHT)) * (x * rotation.x + y * rotation.y)
    return where(tilt > _UPRIGHT, outward, rotation.x)


@inline
def approach_plane(
    w: Workspace, a: int, b: int, placed: Placed
) -> tuple[Vec, Mat, Vec, Number, Number]:
    """Return the plane's normal, and the shape's rotation, centre, height and reach."""
    plane, (pose, shift, slack) = w.shapes[a], placed
    normal = w.zero + plane.pose.rotation.z
    origin = w.zero + plane.pose.position
    if plane.body:
        body, twist = w.poses[plane.body], w.twists[plane.body]
        normal, origin = body.rotation @ normal, body.position + body.rotation @ origin
        time = LOOKAHEAD * w.options.dt
        shift -= time * (twist.linear + cross(twist.angular, pose.position - body.position))
        slack += time * (w.shapes[b].swing * norm(twist.angular))
        slack += time * time * abs(w.bodies[plane.body].gravity) * norm(w.gravity[0])
    reach = w.margin + slack + maximum(-dot(normal, shift), 0.0)
    return normal, pose.rotation, pose.position, dot(normal, pose.position - origin), reach


@stage
def touch_planes(w: Workspace, first: int) -> int:
    """Find the contacts of the plane pairs from `first` on. Return the first that has a hull."""
    for index in range(first, len(w.plane_pairs)):
        a, b = w.plane_pairs[index]
        shape = w.shapes[b]
        if shape.kind == HULL:
            return index
        normal, rotation, center, height, reach = approach_plane(w, a, b, place_shape(w, b))
        if not anywhere(height - (shape.swing + shape.radius) <= reach):
            continue
        points, count = _lowest_points(shape.kind, shape.half, rotation, -normal)
        listed = w.contact_count[0]
        for k in range(count):
            arm = points[k] - shape.radius * normal
            emit(w, a, b, center + arm, normal, height + dot(normal, arm), reach)
        fill_line(w, listed)
        add_resistances(w, listed)
    return len(w.plane_pairs)


@inline
def _lowest_points(kind: int, half: Vec, rotation: Mat, down: Vec) -> tuple[Any, int]:
    """Return the points of a core that can meet a plane, from its centre, and how many count."""
    end = half.z * rotation.z
    if kind == SPHERE:
        return (end, end, end, end), 1
    if kind == ELLIPSOID:
        lowest = rotation @ ellipsoid_top(half, transpose(rotation) @ down)
        return (lowest, end, end, end), 1
    if kind == CAPSULE:
        return (-end, end, end, end), 2
    if kind == BOX:
        face, u, v = box_face(rotation, half, down)
        return (face - u - v, face + u - v, face + u + v, face - u + v), 4
    rim, cosine = half.x * radial(rotation, down), dot(rotation.z, down)
    upright, side = abs(cosine) > END_ON, cross(rotation.z, rim)
    # Lying, the two ends keep their order whichever is lower, and the other two points are spare.
    low = sign(cosine) * end
    first, second = where(upright, low + rim, rim - end), where(upright, low - rim, rim + end)
    return (first, second, low + side, low - side), 4

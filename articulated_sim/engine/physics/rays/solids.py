"""Where a line enters and leaves a primitive, in that one's own frame. A miss enters last."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.language import inline, maximum, minimum, sqrt, where
from articulated_sim.engine.physics.spatial import clip, dot, sign, tiny, transpose
from articulated_sim.engine.tables.records import Number, Pose, Vec
from articulated_sim.engine.tables.sensors import Ray
from articulated_sim.engine.tables.shapes import BOX, CAPSULE, CYLINDER


@inline
def ray_in(pose: Pose, ray: Ray) -> Ray:
    back = transpose(pose.rotation)
    return Ray(back @ (ray.origin - pose.position), back @ ray.direction, ray.start)


@inline
def _inverse(x: Number) -> Number:
    return 1.0 / (x + sign(x) * tiny(x))


@inline
def slopes_of(direction: Vec) -> Vec:
    """Return the distance along a ray for each unit along an axis. It is never infinite."""
    return Vec(_inverse(direction.x), _inverse(direction.y), _inverse(direction.z))


@inline
def through_box(low: Vec, high: Vec, origin: Vec, slopes: Vec) -> tuple[Number, Number]:
    a, b = (low - origin) * slopes, (high - origin) * slopes
    first, last = minimum(a, b), maximum(a, b)
    return maximum(maximum(first.x, first.y), first.z), minimum(minimum(last.x, last.y), last.z)


@inline
def _through_ball(origin: Vec, direction: Vec) -> tuple[Number, Number]:
    """It has radius 1. Going by the nearest point loses no digits for a distant one."""
    scale = 1.0 / (dot(direction, direction) + tiny(direction.x))
    middle = -dot(origin, direction) * scale
    nearest = origin + middle * direction
    room = 1.0 - dot(nearest, nearest)
    half = where(room < 0.0, -math.inf, sqrt(abs(room) * scale))
    return middle - half, middle + half


@inline
def _through_cylinder(radius: float, top: float, ray: Ray) -> tuple[Number, Number]:
    across, slope = Vec(1.0 / radius, 1.0 / radius, 0.0), _inverse(ray.direction.z)
    enters, leaves = _through_ball(across * ray.origin, across * ray.direction)
    a, b = (-top - ray.origin.z) * slope, (top - ray.origin.z) * slope
    return maximum(enters, minimum(a, b)), minimum(leaves, maximum(a, b))


@inline
def _through_capsule(radius: float, top: float, ray: Ray) -> tuple[Number, Number]:
    enters, leaves = _through_cylinder(radius, top, ray)
    misses, scale = enters > leaves, 1.0 / radius
    enters, leaves = where(misses, math.inf, enters), where(misses, -math.inf, leaves)
    for end in -top, top:
        a, b = _through_ball(scale * (ray.origin - Vec(0.0, 0.0, end)), scale * ray.direction)
        enters, leaves = minimum(enters, a), maximum(leaves, b)
    return enters, leaves


@inline
def through_solid(kind: int, half: Vec, ray: Ray) -> tuple[Number, Number]:
    if kind == BOX:
        return through_box(-half, half, ray.origin, slopes_of(ray.direction))
    if kind == CYLINDER:
        return _through_cylinder(half.x, half.z, ray)
    if kind == CAPSULE:
        return _through_capsule(half.x, half.z - half.x, ray)
    scale = 1.0 / half
    return _through_ball(scale * ray.origin, scale * ray.direction)


@inline
def solid_normal(kind: int, half: Vec, point: Vec) -> Vec:
    """Return a normal, of any length, at a point of the surface."""
    x, y, z = point
    if kind == BOX:
        a, b, c = abs(point) - half
        on_x, on_y = (a >= b) & (a >= c), (b > a) & (b >= c)
        return Vec(where(on_x, 1.0, 0.0), where(on_y, 1.0, 0.0), where(on_x | on_y, 0.0, 1.0))
    if kind == CYLINDER:
        return where(abs(z) - half.z > sqrt(x * x + y * y) - half.x, Vec(0, 0, 1), Vec(x, y, 0))
    if kind == CAPSULE:
        return Vec(x, y, z - clip(z, half.x - half.z, half.z - half.x))
    return point * (1.0 / (half * half))

"""Where a line enters and leaves a primitive, in that one's own frame. A miss enters last."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.language import anywhere, inline, maximum, minimum, sqrt, where
from articulated_sim.engine.physics.spatial import clip, cross, dot, sign, tiny, transpose
from articulated_sim.engine.tables.records import Number, Pose, Vec
from articulated_sim.engine.tables.sensors import Ray
from articulated_sim.engine.tables.shapes import BOX, CAPSULE, CYLINDER

GRAZE = 1e-9  # m: bounds are this much wider, so that round-off keeps out no ray along a side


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
    """It has radius 1. Going by the line's moment loses no digits for a distant one."""
    square, moment = dot(direction, direction), cross(origin, direction)
    room = square - dot(moment, moment)
    if not anywhere(room >= 0.0):  # which spares a root and a division
        return math.inf, -math.inf
    scale, middle = 1.0 / (square + tiny(room)), -dot(origin, direction)
    half = where(room < 0.0, -math.inf, sqrt(abs(room)))
    return scale * (middle - half), scale * (middle + half)


@inline
def _through_tube(radius: float, ray: Ray) -> tuple[Number, Number]:
    """It is endless."""
    across = Vec(1.0 / radius, 1.0 / radius, 0.0)
    origin, direction = across * ray.origin, across * ray.direction
    along, inside = dot(direction, direction) < tiny(origin.x), dot(origin, origin) <= 1.0
    endless = where(inside, math.inf, -math.inf)
    return where(along, (-endless, endless), _through_ball(origin, direction))


@inline
def _through_rod(kind: int, half: Vec, ray: Ray) -> tuple[Number, Number]:
    """It is a cylinder or a capsule."""
    enters, leaves = _through_tube(half.x, ray)
    if not anywhere(enters <= leaves):
        return enters, leaves
    top, slope = half.z - (half.x if kind == CAPSULE else 0.0), _inverse(ray.direction.z)
    a, b = (-top - ray.origin.z) * slope, (top - ray.origin.z) * slope
    enters, leaves = maximum(enters, minimum(a, b)), minimum(leaves, maximum(a, b))
    misses, scale = enters > leaves, 1.0 / half.x
    enters, leaves = where(misses, math.inf, enters), where(misses, -math.inf, leaves)
    for end in range(-1, 2 if kind == CAPSULE else -1, 2):
        a, b = _through_ball(scale * (ray.origin - Vec(0.0, 0.0, end * top)), scale * ray.direction)
        enters, leaves = minimum(enters, a), maximum(leaves, b)
    return enters, leaves


@inline
def through_solid(kind: int, half: Vec, ray: Ray) -> tuple[Number, Number]:
    if kind == BOX:
        return through_box(-half, half, ray.origin, slopes_of(ray.direction))
    if (kind == CYLINDER) | (kind == CAPSULE):
        return _through_rod(kind, half, ray)
    scale = 1.0 / half
    return _through_ball(scale * ray.origin, scale * ray.direction)


@inline
def solid_normal(kind: int, half: Vec, point: Vec) -> Vec:
    """Return a normal, of any length, at a point of the surface."""
    x, y, z = point
    if kind == BOX:
        a, b, c = abs(x) - half.x, abs(y) - half.y, abs(z) - half.z
        on_x, on_y = (a >= b) & (a >= c), (b > a) & (b >= c)
        return Vec(where(on_x, 1.0, 0.0), where(on_y, 1.0, 0.0), where(on_x | on_y, 0.0, 1.0))
    if kind == CYLINDER:
        return where(abs(z) - half.z > sqrt(x * x + y * y) - half.x, Vec(0, 0, 1), Vec(x, y, 0))
    if kind == CAPSULE:
        return Vec(x, y, z - clip(z, half.x - half.z, half.z - half.x))
    return point * (1.0 / (half * half))

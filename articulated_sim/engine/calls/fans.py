"""Two shortcuts for rays that share their origin and an instruction.

Rays that point alike are put side by side. And from one origin, each shape lies within a cone,
which takes far less to test than the way down a tree.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.language import (
    Integers,
    Matrix,
    Vector,
    anywhere,
    in_lane,
    inline,
    stage,
)
from articulated_sim.engine.physics.rays.casting import end_cast, hit_shape, pose_of, start_cast
from articulated_sim.engine.physics.rays.solids import GRAZE
from articulated_sim.engine.physics.spatial import TINY, dot, norm, put_vec, sign, vec_at
from articulated_sim.engine.tables.records import Vec
from articulated_sim.engine.tables.sensors import Ray
from articulated_sim.engine.tables.shapes import BOX, CYLINDER, MESH, PLANE
from articulated_sim.engine.tables.workspace import Workspace

CONE_SIZE = 5  # its axis, the least product of that with a unit ray, and its shape
BINS = 4096  # of directions
_SAMPLE = 32  # rays by which their order is judged


@inline
def _spread(bits: int) -> int:
    """Put a zero after each of six bits."""
    bits = (bits | bits << 4) & 0x30F
    bits = (bits | bits << 2) & 0x333
    return (bits | bits << 1) & 0x555


@inline
def _bin_of(way: Vec) -> int:
    """Unfold an octahedron into a square, and number its cells along Morton's curve."""
    x, y, z = (1.0 / (abs(way.x) + abs(way.y) + abs(way.z) + TINY)) * way
    u, v = x + sign(x) * max(-z, 0.0), y + sign(y) * max(-z, 0.0)
    return _spread(int(31.99 * u + 32.0) & 63) | _spread(int(31.99 * v + 32.0) & 63) << 1


@inline
def _is_shuffled(ways: Vector) -> bool:
    turns = 0
    for k in range(_SAMPLE):
        a, b = vec_at(ways, 3 * k), vec_at(ways, 3 * k + 3)
        turns += dot(a, b) < 0.9 * norm(a) * norm(b)
    return turns > _SAMPLE // 4


@stage
def order_fan(w: Workspace, ways: Vector, count: int, is_fan: bool, ranks: Integers) -> None:
    """Write the order in which to cast rays to the first of three rows, each at least `BINS`."""
    order, bins, firsts = ranks[0], ranks[1], ranks[2]
    if not (is_fan and len(ways) > BINS // 4 and _is_shuffled(ways)):
        for k in range(count):
            order[k] = k
        return
    for b in range(BINS):
        firsts[b] = 0
    for k in range(count):
        bins[k] = _bin_of(vec_at(ways, 3 * k))
        firsts[bins[k]] += 1
    total = 0
    for b in range(BINS):
        firsts[b], total = total, total + firsts[b]
    for k in range(count):
        order[firsts[bins[k]]] = k
        firsts[bins[k]] += 1


@inline
def _radius_of(kind: int, half: Vec) -> float:
    if kind == CYLINDER:
        return math.sqrt(half.x * half.x + half.z * half.z)
    return norm(half) if kind == BOX or kind >= MESH else max(half)


@stage
def find_cones(w: Workspace, x: float, y: float, z: float, reach: float, cones: Matrix) -> int:
    """Write the cones, from a point, of the solids within reach, and return how many they are."""
    count = 0
    for s in range(len(w.sight_shapes)):
        shape = w.sight_shapes[s]
        axis = in_lane(w.zero + pose_of(w, s).position, 0) - Vec(x, y, z)
        distance, radius = norm(axis), _radius_of(shape.kind, shape.half)
        radius += GRAZE * (1.0 + distance)
        if shape.kind != PLANE and distance - radius < reach:
            least = math.sqrt(distance**2 - radius**2) if distance > radius else -math.inf
            put_vec(cones[count], 0, axis)
            cones[count, 3], cones[count, 4] = least, s
            count += 1
    return count


@inline
def cast_fan(w: Workspace, ray: Ray, unit: Vec, reach: float, cones: Matrix, count: int) -> None:
    """Do as `cast`, given the ray's `unit` direction."""
    start_cast(w, ray, reach)
    for k in range(count):
        if anywhere(dot(vec_at(cones[k], 0), unit) >= cones[k, 3]):
            hit_shape(w, int(cones[k, 4]), ray)
    end_cast(w, ray)

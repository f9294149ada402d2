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
    address_of,
    anywhere,
    in_lane,
    inline,
    lane_bits,
    lane_count,
    numbers_at,
    stage,
    trailing_zeros,
)
from articulated_sim.engine.physics.rays.casting import end_cast, hit_shape, pose_of, start_cast
from articulated_sim.engine.physics.rays.solids import GRAZE
from articulated_sim.engine.physics.spatial import TINY, dot, norm, sign, vec_at
from articulated_sim.engine.tables.records import Number, Vec
from articulated_sim.engine.tables.sensors import Ray
from articulated_sim.engine.tables.shapes import BOX, CYLINDER, MESH, PLANE
from articulated_sim.engine.tables.workspace import Workspace

CONE_ROWS = 6  # its axis, the least product of that with a unit ray, its ball's radius, its shape
BINS = 4096  # of directions
_SPREADS = tuple(0.025 * 2**k for k in range(6))  # rad: how widely a packet's rays may differ
_COSINES = tuple(map(math.cos, _SPREADS))
_WIDENINGS = (*((math.cos(x), math.sin(x)) for x in _SPREADS), (1.0, 1e100))
_SAMPLE = 32  # rays by which their order is judged


@inline
def _spread(bits: int) -> int:
    """Put a zero after each of six bits, in each half of a word of 32."""
    bits = (bits | bits << 4) & 0x030F030F
    bits = (bits | bits << 2) & 0x03330333
    return (bits | bits << 1) & 0x05550555


@inline
def _bin_of(way: Vec) -> int:
    """Unfold an octahedron into a square, and number its cells along Morton's curve."""
    x, y, z = (1.0 / (abs(way.x) + abs(way.y) + abs(way.z) + TINY)) * way
    u, v = x + sign(x) * max(-z, 0.0), y + sign(y) * max(-z, 0.0)
    both = _spread((int(31.99 * u + 32.0) & 63) | (int(31.99 * v + 32.0) & 63) << 16)
    return (both | both >> 15) & (BINS - 1)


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
        bins[k] = b = _bin_of(vec_at(ways, 3 * k))
        firsts[b] += 1
    total = 0
    for b in range(BINS):
        firsts[b], total = total, total + firsts[b]
    for k in range(count):
        b = bins[k]
        place = firsts[b]
        order[place], firsts[b] = k, place + 1


@inline
def _radius_of(kind: int, half: Vec) -> float:
    if kind == CYLINDER:
        return math.sqrt(half.x * half.x + half.z * half.z)
    return norm(half) if kind == BOX or kind >= MESH else max(half)


@stage
def find_cones(w: Workspace, x: float, y: float, z: float, reach: float, cones: Matrix) -> int:
    """Write a column for each solid within reach of a point, and return their count.

    The columns that fill the last lanes are cones that nothing meets.
    """
    count = 0
    for s in range(len(w.sight_shapes)):
        shape = w.sight_shapes[s]
        axis = in_lane(w.zero + pose_of(w, s).position, 0) - Vec(x, y, z)
        distance, radius = norm(axis), _radius_of(shape.kind, shape.half)
        radius += GRAZE * (1.0 + distance)
        if shape.kind != PLANE and distance - radius < reach:
            least = math.sqrt(distance**2 - radius**2) if distance > radius else -math.inf
            for row, number in enumerate((*axis, least, radius, s)):
                cones[row, count] = number
            count += 1
    for spare in range(count, count + -count % lane_count(w)):
        for row, number in enumerate((0.0, 0.0, 0.0, math.inf, 0.0)):
            cones[row, spare] = number
    return count


@inline
def _row(w: Workspace, cones: Matrix, row: int, first: int) -> Number:
    return numbers_at(w, address_of(cones[row]) + 8 * first, 1)[0]


@inline
def cast_fan(w: Workspace, ray: Ray, unit: Vec, reach: float, cones: Matrix, count: int) -> None:
    """Do as `cast`, given the rays' `unit` directions. Their own cone picks the shapes to try."""
    start_cast(w, ray, reach)
    middle, level = in_lane(unit, lane_count(w) // 2), 0
    for cosine in _COSINES:
        level += anywhere(dot(middle, unit) < cosine)
    cosine, sine = _WIDENINGS[level]
    for first in range(0, count, lane_count(w)):
        axes = Vec(_row(w, cones, 0, first), _row(w, cones, 1, first), _row(w, cones, 2, first))
        least = cosine * _row(w, cones, 3, first) - sine * _row(w, cones, 4, first)
        near = lane_bits(dot(axes, middle) >= least)
        while near:
            k, near = first + trailing_zeros(near), near & (near - 1)
            if anywhere(dot(Vec(cones[0, k], cones[1, k], cones[2, k]), unit) >= cones[3, k]):
                hit_shape(w, int(cones[5, k]), ray)
    end_cast(w, ray)

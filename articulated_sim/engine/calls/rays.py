"""Rays from users' arrays, a world at a time, with a ray in each SIMD lane."""

from __future__ import annotations

import math

from articulated_sim.engine.calls.fans import cast_fan, find_cones, order_fan
from articulated_sim.engine.physics.language import (
    Integers,
    Matrix,
    anywhere,
    entry,
    floats,
    inline,
    lane_count,
    sqrt,
    where,
)
from articulated_sim.engine.physics.rays.casting import cast, place_sight, refit
from articulated_sim.engine.physics.spatial import dot, vec_at
from articulated_sim.engine.tables.records import Mat, Number, Pose, Vec
from articulated_sim.engine.tables.sensors import Ray
from articulated_sim.engine.tables.workspace import Workspace

_UNIT = 2e-15  # a direction whose square is this near 1 is taken as it is
_MOST_CONES = 300  # each costs every packet a little, so more shapes go by the trees


@inline
def pose_at(numbers: Number, first: int) -> Pose:
    """Read a 4x4 pose."""
    x, y, z, position = (
        Vec(numbers[first], numbers[first + 4], numbers[first + 8]),
        Vec(numbers[first + 1], numbers[first + 5], numbers[first + 9]),
        Vec(numbers[first + 2], numbers[first + 6], numbers[first + 10]),
        Vec(numbers[first + 3], numbers[first + 7], numbers[first + 11]),
    )
    return Pose(Mat(x, y, z), position)


@inline
def _take(w: Workspace, vectors: Number, order: Number, first: int, last: int) -> Vec:
    """Return some rays' vectors in lanes. Spare lanes repeat the last."""
    if len(vectors) == 3:
        return w.zero + vec_at(vectors, 0)
    lanes, numbers = lane_count(w), floats(w.packet)
    for lane in range(lanes):
        for axis, x in enumerate(vec_at(vectors, 3 * order[min(first + lane, last)])):
            numbers[axis * lanes + lane] = x
    return w.packet[0]


@entry
def cast_rays(
    w: Workspace,
    link_poses: Matrix,
    frames: Matrix,
    origins: Matrix,
    directions: Matrix,
    start: float,
    reach: float,
    in_metres: bool,
    distances: Matrix,
    links: Integers,
    normals: Matrix,
    spots: Matrix,
    cones: Matrix,
    ranks: Integers,
) -> bool:
    """Return whether all rays were finite and had a direction. Arrays have a row for each world.

    Args:
        link_poses: A 4x4 pose for each link, if any shape moves.
        frames: The pose in which the rays are given.
        origins: One, or one for each ray. One row may serve all worlds. So for `directions`.
        in_metres: Whether distances are in metres, and not in lengths of the direction.
        normals: Or no rows, if they are not wanted.
        spots: Likewise: the shape, and then `Hit.spot`.
        cones: Scratch; see fans.py, as for `ranks`.
    """
    lanes, count, order = lane_count(w), len(distances[0]), ranks[0]
    for world in range(len(frames)):
        for s in range(len(w.sight_poses)):
            place_sight(w, s, pose_at(link_poses[world], 16 * w.sight_shapes[s].link))
        rotation, position = pose_at(frames[world], 0)
        starts, ways = origins[world % len(origins)], directions[world % len(directions)]
        if world == 0 or len(directions) > 1:
            order_fan(w, ways, count, len(starts) == 3, ranks)
        in_view = -1
        if len(starts) == 3 and len(w.sight_shapes) <= min(_MOST_CONES, count):
            longest = reach if in_metres else math.inf
            x, y, z = position + rotation @ vec_at(starts, 0)
            in_view = find_cones(w, x, y, z, longest, cones)
        elif len(w.moving_leaves):
            refit(w)
        for first in range(0, count, lanes):
            origin = position + rotation @ _take(w, starts, order, first, count - 1)
            direction = rotation @ _take(w, ways, order, first, count - 1)
            square, unit = dot(direction, direction), direction
            if anywhere(~((square > 0.0) & (square + dot(origin, origin) < math.inf))):
                return False
            if anywhere(abs(square - 1.0) > _UNIT):
                unit = where(abs(square - 1.0) > _UNIT, (1.0 / sqrt(square)) * direction, direction)
            ray = Ray(origin, unit if in_metres else direction, start)
            if in_view < 0:
                cast(w, ray, reach)
            else:
                cast_fan(w, ray, unit, reach, cones, in_view)
            hit = floats(w.hit)
            for lane in range(min(lanes, count - first)):
                k, shape = order[first + lane], int(hit[lanes + lane])
                distances[world, k] = hit[lane]
                links[world, k] = w.sight_shapes[shape].link if shape >= 0 else -1
                if len(normals):
                    for axis in 0, 1, 2:
                        normals[world, 3 * k + axis] = hit[(2 + axis) * lanes + lane]
                if len(spots):
                    for axis, field in enumerate((1, 5, 6, 7)):
                        spots[world, 4 * k + axis] = hit[field * lanes + lane]
    return True

"""Rays from users' arrays, a world at a time, with a ray in each SIMD lane."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.language import (
    Integers,
    Matrix,
    anywhere,
    entry,
    gather,
    inline,
    lane_count,
    scatter,
)
from articulated_sim.engine.physics.rays.casting import cast, place_sight, refit
from articulated_sim.engine.physics.spatial import dot, norm
from articulated_sim.engine.tables.records import Mat, Number, Pose, Vec
from articulated_sim.engine.tables.sensors import Ray
from articulated_sim.engine.tables.workspace import Workspace

ORIGINS, DIRECTIONS, DISTANCES, SHAPES, NORMALS, SPOTS = range(6)
_FLOAT = 8  # bytes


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
def _address(array: Integers, world: int, ray: int) -> int:
    return array[0] + world * array[1] + ray * array[2]


@inline
def _take(w: Workspace, array: Integers, world: int, ray: int, last: int) -> Vec:
    start, stride = _address(array, world, ray), array[2]
    x, y = gather(w, start, stride, last), gather(w, start + _FLOAT, stride, last)
    return Vec(x, y, gather(w, start + 2 * _FLOAT, stride, last))


@inline
def _give(w: Workspace, array: Integers, world: int, ray: int, last: int, numbers: Number) -> None:
    if array[0]:
        for k, number in enumerate(numbers):
            scatter(w, number, _address(array, world, ray) + k * _FLOAT, array[2], last)


@entry
def cast_rays(
    w: Workspace,
    link_poses: Matrix,
    frames: Matrix,
    arrays: Integers,
    count: int,
    start: float,
    reach: float,
    in_metres: bool,
) -> bool:
    """Cast `count` rays in each world, and return whether all were finite and had a direction.

    Args:
        link_poses: A row for each world, with a 4x4 pose for each link if any shape moves.
        frames: Likewise, with the pose in which the rays are given.
        arrays: For each of `ORIGINS` to `SPOTS`, its address or 0, and the bytes from one world
            to the next and from one ray to the next.
        in_metres: Whether distances are in metres, and not in lengths of the direction.
    """
    for world in range(len(frames)):
        for s in range(len(w.sight_poses)):
            place_sight(w, s, pose_at(link_poses[world], 16 * w.sight_shapes[s].link))
        if len(w.moving_leaves):
            refit(w)
        rotation, position = pose_at(frames[world], 0)
        for ray in range(0, count, lane_count(w)):
            last = min(count - ray, lane_count(w)) - 1
            origin = position + rotation @ _take(w, arrays[ORIGINS], world, ray, last)
            direction = rotation @ _take(w, arrays[DIRECTIONS], world, ray, last)
            length = norm(direction)
            if anywhere(~((length > 0.0) & (length + dot(origin, origin) < math.inf))):
                return False
            if in_metres:
                direction *= 1.0 / length
            hit = cast(w, Ray(origin, direction, start), reach)
            _give(w, arrays[DISTANCES], world, ray, last, (hit.distance,))
            _give(w, arrays[SHAPES], world, ray, last, (hit.shape,))
            _give(w, arrays[NORMALS], world, ray, last, hit.normal)
            _give(w, arrays[SPOTS], world, ray, last, hit.spot)
    return True

"""Rays and noise for a GPU. Arrays have a row for each world, or one that serves them all."""

from __future__ import annotations

import math

from articulated_sim.engine.calls.rays import pose_at
from articulated_sim.engine.physics.language import Integers, Matrix, Vector, entry, inline
from articulated_sim.engine.physics.noise import NoiseLaw, Stream, disturb
from articulated_sim.engine.physics.rays.casting import cast, place_sight, refit
from articulated_sim.engine.physics.spatial import dot, norm, put_vec, vec_at
from articulated_sim.engine.tables.records import Vec
from articulated_sim.engine.tables.sensors import Ray
from articulated_sim.engine.tables.workspace import Workspace


@inline
def _vector(vectors: Matrix, world: int, ray: int) -> Vec:
    row: Vector = vectors[world if len(vectors) > 1 else 0]
    return vec_at(row, 3 * ray if len(row) > 3 else 0)


@entry
def cast_share(
    w: Workspace,
    index: int,
    shares: int,
    link_poses: Matrix,
    frames: Matrix,
    origins: Matrix,
    directions: Matrix,
    start: float,
    reach: float,
    distances: Matrix,
    links: Integers,
    normals: Matrix,
) -> bool:
    """Cast one of a world's `shares` of rays, and return whether one of them was not a ray."""
    world, first = index // shares, index % shares
    for s in range(len(w.sight_poses)):
        place_sight(w, s, pose_at(link_poses[world], 16 * w.sight_shapes[s].link))
    if len(w.moving_leaves):
        refit(w)
    rotation, position = pose_at(frames[world if len(frames) > 1 else 0], 0)
    for k in range(first, len(distances[0]), shares):
        origin = position + rotation @ _vector(origins, world, k)
        direction = rotation @ _vector(directions, world, k)
        length = norm(direction)
        if not (length > 0.0 and length + dot(origin, origin) < math.inf):
            return True
        cast(w, Ray(origin, (1.0 / length) * direction, start), reach)
        distances[world, k], shape, normal, _ = w.hit[0]
        links[world, k] = w.sight_shapes[int(shape)].link if shape >= 0.0 else -1
        if len(normals):
            put_vec(normals[world], 3 * k, normal)
    return False


@entry
def finish_scan(
    w: Workspace,
    index: int,
    least: float,
    most: float,
    directions: Matrix,
    ranges: Matrix,
    points: Matrix,
) -> None:
    """Bring a range that noise has changed back within the lidar's, and find its point."""
    world, k = index // len(ranges[0]), index % len(ranges[0])
    distance = math.nan
    if ranges[world, k] < math.inf:
        ranges[world, k] = distance = min(max(ranges[world, k], least), most)
    put_vec(points[world], 3 * k, distance * _vector(directions, world, k))


@entry
def add_world_noise(
    w: Workspace, world: int, values: Matrix, stream: Stream, law: NoiseLaw
) -> None:
    disturb(values[world], world, stream, law)

"""How far solids reach: along a direction, and down onto a terrain."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import numpy as np

from articulated_sim.errors import ArticulationError
from articulated_sim.model.link import Link
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Geometry, Plane, Sphere
from articulated_sim.model.triangles import convex_hull, corners_of

Poses = Mapping[str | None, Array]

_Round = Sphere | Ellipsoid | Capsule | Cylinder
_PAIRS = 2**18  # of points, edges or triangles that are compared at once
_EDGE = 1e-9  # of a triangle or a segment: how far outside of it a point still counts


def reach(links: Iterable[Link], poses: Poses, direction: Array) -> float:
    """Return how far the links' solids reach along a unit vector of the world; -inf for none."""
    farthest = -math.inf
    for solid, pose in _solids(links, poses):
        along = direction @ pose[:3]
        if isinstance(solid, Box):
            extent = abs(along[:3]) @ solid.size / 2
        elif isinstance(solid, _Round):
            extent = _farthest_points(solid, along[None, :3])[0] @ along[:3]
        else:
            extent = max((part.vertices @ along[:3]).max() for part in shape_meshes(solid))
        farthest = max(farthest, float(along[3] + extent))
    return farthest


def sinking(links: Iterable[Link], poses: Poses, terrain: Geometry) -> float:
    """Return how far the links must rise to rest on top of a terrain; -inf if none is over it.

    A mesh counts as its hull. Where a round shape meets an edge, it counts as its triangles.
    """
    ground = corners_of(shape_meshes(terrain))
    lows, highs = ground.min(axis=1), ground.max(axis=1)
    candidates = []
    for solid, pose in _solids(links, poses):
        points = np.concatenate([part.vertices for part in shape_meshes(solid)])
        points = points @ pose[:3, :3].T + pose[:3, 3]
        slack = 0.01 * np.ptp(points, axis=0).max()  # a round shape bulges beyond its triangles
        low, high = points.min(axis=0) - slack, points.max(axis=0) + slack
        under = ((lows[:, :2] <= high[:2]) & (highs[:, :2] >= low[:2])).all(axis=1)
        if under.any():
            candidates.append((highs[under, 2].max() - low[2], solid, pose, points, ground[under]))
    deepest = -math.inf
    for most, solid, pose, points, under in sorted(candidates, key=lambda candidate: -candidate[0]):
        if most > deepest:
            deepest = max(deepest, _sinking(solid, pose, points, under))
    return deepest


def _solids(links: Iterable[Link], poses: Poses) -> Iterator[tuple[Geometry, Array]]:
    for link in links:
        for shape in link.collisions:
            with suppress(ArticulationError):  # a missing mesh, which a simulation reports
                if not isinstance(shape.geometry, Plane) and shape_meshes(shape.geometry):
                    yield shape.geometry, poses[link.name] @ shape.frame.matrix


def _farthest_points(solid: _Round, directions: Array) -> Array:
    """Return the point of a solid that lies farthest along each of the directions (n, 3)."""
    if isinstance(solid, Ellipsoid):
        return _unit(directions * solid.radii) * solid.radii
    half = 0.0 if isinstance(solid, Sphere) else solid.length / 2
    outwards = directions * (1, 1, 0) if isinstance(solid, Cylinder) else directions
    return solid.radius * _unit(outwards) + np.sign(directions) * (0, 0, half)


def _unit(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-300)


def _sinking(solid: Geometry, pose: Array, points: Array, ground: Array) -> float:
    """The first touch is of a corner with a face, either way round, or of two edges."""
    if hull := convex_hull(points):
        points, faces = hull.vertices, corners_of([hull])
        faces = faces[_normals(faces)[:, 2] < 0]
    else:
        faces = corners_of(shape_meshes(solid)) @ pose[:3, :3].T + pose[:3, 3]
    if isinstance(solid, _Round):
        normals = _normals(ground)
        downwards = np.where(normals[:, 2:] > 0, -normals, normals) @ pose[:3, :3]
        touching = _farthest_points(solid, downwards) @ pose[:3, :3].T + pose[:3, 3]
        points = np.concatenate([points, np.unique(touching, axis=0)])
    size = max(_PAIRS // (3 * len(points) + 9 * len(faces)), 1)
    with np.errstate(divide="ignore", invalid="ignore"):  # upright faces and parallel edges
        return max(
            float(np.nanmax(rises, initial=-math.inf))
            for part in (ground[start : start + size] for start in range(0, len(ground), size))
            for rises in (
                _above(points, part),
                -_above(part.reshape(-1, 3), faces),
                _crossings(faces, part),
            )
        )


def _normals(corners: Array) -> Array:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def _rises(offset: Array, first: Array, second: Array) -> tuple[Array, Array, Array]:
    """Return u and v for which ``u first + v second`` is over `offset`, and by how much it is."""

    def area(a: Array, b: Array) -> Array:
        return a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0]

    whole = area(first, second)
    scale = np.linalg.norm(first, axis=-1) * np.linalg.norm(second, axis=-1)
    whole = np.where(abs(whole) > _EDGE * scale, whole, math.nan)
    u, v = area(offset, second) / whole, area(first, offset) / whole
    return u, v, u * first[..., 2] + v * second[..., 2] - offset[..., 2]


def _above(points: Array, corners: Array) -> Array:
    """Return how far each triangle is above each point, or NaN where it is not in line."""
    start, first, second = corners.transpose(1, 0, 2)
    u, v, rise = _rises(points[:, None] - start, first - start, second - start)
    return np.where((np.minimum(u, v) >= -_EDGE) & (u + v <= 1 + _EDGE), rise, math.nan)


def _crossings(lower: Array, upper: Array) -> Array:
    """Return how far each edge of `upper` is above each of `lower`, or NaN where none cross."""
    a, b = lower.reshape(-1, 1, 3), upper.reshape(-1, 3)
    along_a = np.roll(lower, 1, axis=1).reshape(a.shape) - a
    along_b = np.roll(upper, 1, axis=1).reshape(b.shape) - b
    u, v, rise = _rises(a - b, along_b, -along_a)
    return np.where(np.maximum(abs(u - 0.5), abs(v - 0.5)) <= 0.5 + _EDGE, rise, math.nan)

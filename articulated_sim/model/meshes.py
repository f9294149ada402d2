"""The triangles of any geometry. A mesh file is read when it is first needed."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from articulated_sim.errors import ModelError
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.mesh_files import read_mesh_file
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Ellipsoid,
    Geometry,
    HeightField,
    Mesh,
    Plane,
    Sphere,
)
from articulated_sim.model.triangles import (
    TriangleMesh,
    convex_hull,
    corners_of,
    enclosed_inertia,
    is_closed,
    transformed,
)

_SEGMENTS = 32  # in a full turn of a round primitive
_BOX_QUADS = ((0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3))


def shape_meshes(geometry: Geometry) -> tuple[TriangleMesh, ...]:
    """Return the triangles of `geometry`, with a mesh's scale applied.

    Raises:
        ModelError: If a mesh file is missing or cannot be read.
    """
    if isinstance(geometry, HeightField):
        return (_terrain(geometry),)
    if not isinstance(geometry, Mesh):
        return (_primitive(geometry),)
    if geometry.path is None or not Path(geometry.path).is_file():
        raise ModelError(
            f"The mesh {geometry.uri!r} was not found. Correct its name, or give the folder that "
            "holds its package in package_paths (--package-path)."
        )
    status = Path(geometry.path).stat()
    return _scaled(geometry.path, (status.st_mtime_ns, status.st_size), geometry.scale)


def mesh_inertia(mesh: Mesh) -> Inertia:
    """Return a mesh's mass properties at a density of 1; of its convex hull if it has holes."""
    corners = corners_of(shape_meshes(mesh))
    if not is_closed(corners):
        if (hull := convex_hull(corners.reshape(-1, 3))) is None:
            return Inertia()
        corners = corners_of([hull])
    return enclosed_inertia(corners)


@lru_cache(maxsize=8)
def _terrain(field: HeightField) -> TriangleMesh:
    counts = field.heights.shape
    x, y = ((np.arange(n) - (n - 1) / 2) * d for n, d in zip(counts, field.spacing, strict=True))
    vertices = np.stack([*np.meshgrid(x, y, indexing="ij"), field.heights], axis=-1)
    grid = np.arange(field.heights.size).reshape(counts)
    cells = np.stack([grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]], axis=-1)
    return TriangleMesh(vertices.reshape(-1, 3), _split(cells))


@lru_cache(maxsize=256)
def _primitive(geometry: Box | Sphere | Ellipsoid | Cylinder | Capsule | Plane) -> TriangleMesh:
    if isinstance(geometry, Ellipsoid):
        return transformed(_primitive(Sphere(1.0)), np.diag([*geometry.radii, 1.0]))
    if isinstance(geometry, Plane):
        square = np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
        return TriangleMesh(square * geometry.size / 2, _split([(0, 1, 2, 3)]))
    if isinstance(geometry, Box):
        corners = np.array(list(itertools.product((-0.5, 0.5), repeat=3)))
        return TriangleMesh(corners * geometry.size, _split(_BOX_QUADS))
    radius = geometry.radius
    half = 0.0 if isinstance(geometry, Sphere) else geometry.length / 2
    if isinstance(geometry, Cylinder):
        return turned([(0.0, -half), (radius, -half), (radius, half), (0.0, half)])
    angles = np.linspace(0, math.pi / 2, _SEGMENTS // 4 + 1)
    lower = [(radius * math.sin(angle), -half - radius * math.cos(angle)) for angle in angles]
    upper = [(r, -z) for r, z in reversed(lower if half else lower[:-1])]
    return turned(lower + upper)


def turned(profile: Sequence[tuple[float, float]]) -> TriangleMesh:
    """Revolve (radius, height) pairs, which run from the lower pole to the upper, about z."""
    angles = np.linspace(0, 2 * math.pi, _SEGMENTS, endpoint=False)
    rings = [(r * math.cos(a), r * math.sin(a), z) for r, z in profile[1:-1] for a in angles]
    vertices = np.array([(0, 0, profile[0][1]), *rings, (0, 0, profile[-1][1])])
    # A pole is a ring of one vertex, so half of its triangles collapse and are left out.
    grid = np.arange(1 - _SEGMENTS, len(rings) + 1 + _SEGMENTS).reshape(-1, _SEGMENTS)
    here = grid.clip(0, len(vertices) - 1)
    beside = np.roll(here, -1, axis=1)
    faces = _split(np.stack([here[:-1], beside[:-1], beside[1:], here[1:]], axis=-1))
    return TriangleMesh(vertices, faces[(faces != np.roll(faces, 1, axis=1)).all(axis=1)])


def _split(quads: ArrayLike) -> NDArray[np.int64]:
    return np.asarray(quads, np.int64)[..., [0, 1, 2, 0, 2, 3]].reshape(-1, 3)


@lru_cache(maxsize=256)
def _scaled(path: str, stamp: object, scale: tuple[float, ...]) -> tuple[TriangleMesh, ...]:
    return tuple(transformed(part, np.diag([*scale, 1.0])) for part in read_mesh_file(path, stamp))

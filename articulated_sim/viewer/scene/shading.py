"""Normals that keep a box's edges sharp and a cylinder's side round."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from articulated_sim.model.rotations import Array
from articulated_sim.model.solids import Indices, groups
from articulated_sim.model.triangles import TriangleMesh

_CREASE = math.radians(35)


@lru_cache(maxsize=16)  # neighbours in a wall or a chain share their mesh
def shaded(mesh: TriangleMesh) -> tuple[Array, Array, Indices]:
    """Return vertices, their unit normals and faces, with the vertices split along creases.

    Faces without area are left out, since they have no normal and cover no pixel.
    """
    # An STL file repeats a vertex for each face. Adding zero makes -0.0 equal to 0.0.
    vertices, welded = np.unique(mesh.vertices + 0.0, axis=0, return_inverse=True)
    faces = welded.reshape(-1)[mesh.faces]
    a, b, c = vertices[faces].transpose(1, 0, 2)
    areas = np.cross(b - a, c - a)
    has_area = np.linalg.norm(areas, axis=1) > 0
    faces, areas = faces[has_area], areas[has_area]

    labels = _smooth_groups(faces, _unit(areas))
    count = labels.max(initial=-1) + 1
    positions, normals = np.empty((count, 3)), np.zeros((count, 3))
    positions[labels] = vertices[faces.ravel()]
    np.add.at(normals, labels, np.repeat(areas, 3, axis=0))
    return positions, _unit(normals), labels.reshape(-1, 3)


def mapped(mesh: TriangleMesh, uv: Array) -> tuple[Array, Array, Indices, Array]:
    """Do as `shaded`, but split at the seams of `uv` (faces, 3, 2) too, and add that by vertex."""
    vertices, normals, faces = shaded(mesh)
    a, b, c = mesh.vertices[mesh.faces].transpose(1, 0, 2)
    places = np.nan_to_num(uv[np.linalg.norm(np.cross(b - a, c - a), axis=1) > 0].reshape(-1, 2))
    corners, split = np.unique(
        np.column_stack([faces.ravel(), places]), axis=0, return_inverse=True
    )
    own = corners[:, 0].astype(int)
    return vertices[own], normals[own], split.reshape(-1, 3), corners[:, 1:]


def _smooth_groups(faces: Indices, normals: Array) -> Indices:
    """Group the corners that meet at a vertex with no crease between them."""
    corners = np.arange(faces.size)
    following = np.roll(corners.reshape(-1, 3), -1, axis=1).ravel()
    start, end = faces.ravel().astype(np.int64), faces.ravel()[following].astype(np.int64)
    # Each corner starts an edge; the neighbour across that edge runs along it the other way.
    edges, reverse = start << 32 | end, end << 32 | start
    order = np.argsort(edges)
    across = order[np.searchsorted(edges, reverse, sorter=order) % max(len(edges), 1)]
    cosines = (normals[corners // 3] * normals[across // 3]).sum(axis=1)
    smooth = (edges[across] == reverse) & (cosines > math.cos(_CREASE))
    return groups(len(corners), np.column_stack([corners[smooth], following[across[smooth]]]))


def _unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-300)

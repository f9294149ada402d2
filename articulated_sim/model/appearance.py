"""The colours and textures in which shapes are shown, to people and to cameras."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import Plane, Shape
from articulated_sim.model.triangles import Color, Picture, Texture, TriangleMesh

# Links without a colour take these in turn, so that neighbours can be told apart.
_PALETTE = ((0.80, 0.82, 0.85, 1.0), (0.27, 0.50, 0.74, 1.0), (0.38, 0.41, 0.46, 1.0))


def plain_color(shape: Shape, link: int) -> Color:
    """Return the colour of a shape of the link with that index, if no file gives it one."""
    return shape.color or _PALETTE[2 if isinstance(shape.geometry, Plane) else link % len(_PALETTE)]


def painted_meshes(shape: Shape, link: int) -> list[tuple[TriangleMesh, Color]]:
    """Return the triangles of a shape of the link with that index, each with its colour.

    Raises:
        ModelError: If a mesh file is missing or cannot be read.
    """
    meshes = shape_meshes(shape.geometry)
    # Exporters give a shape the first of its file's colours, which must not paint over the rest.
    paint = shape.color if len({mesh.color for mesh in meshes}) == 1 else None
    if shape.texture:
        meshes = tuple(_covered(mesh, shape.texture) for mesh in meshes)
    return [(mesh, paint or mesh.color or plain_color(shape, link)) for mesh in meshes]


@lru_cache(maxsize=256)
def _covered(mesh: TriangleMesh, path: str) -> TriangleMesh:
    corners = mesh.texture.corners if mesh.texture else _box_mapping(mesh)
    return replace(mesh, texture=Texture(Picture(Path(path)), corners))


def _box_mapping(mesh: TriangleMesh) -> Array:
    """Return places (faces, 3, 2) that stretch an image upright over each side of a mesh's box."""
    low, size = mesh.vertices.min(axis=0), np.ptp(mesh.vertices, axis=0)
    corners = ((mesh.vertices - low) / np.where(size > 0, size, 1))[mesh.faces]
    a, b, c = corners.transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    facing = abs(normals).argmax(axis=1)
    places = np.take_along_axis(corners, np.array([(1, 2), (0, 2), (0, 1)])[facing, None], axis=2)
    # Seen from behind, the image would be mirrored.
    behind = normals[np.arange(len(facing)), facing] * np.where(facing == 1, -1, 1) < 0
    places[behind, :, 0] = 1 - places[behind, :, 0]
    return places

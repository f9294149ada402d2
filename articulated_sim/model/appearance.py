"""The colours in which shapes are shown, to people and to cameras."""

from __future__ import annotations

from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.shapes import Plane, Shape
from articulated_sim.model.triangles import Color, TriangleMesh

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
    return [(mesh, paint or mesh.color or plain_color(shape, link)) for mesh in meshes]

"""From MJCF's geoms to shapes, as yet with no surfaces."""

from __future__ import annotations

from functools import cache, partial
from typing import Any

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim.formats.extracted_meshes import extracted
from articulated_sim.formats.mjcf.compiled import Compiled, frame
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Ellipsoid,
    Geometry,
    HeightField,
    Mesh,
    Plane,
    Shape,
    Sphere,
)
from articulated_sim.model.triangles import TriangleMesh

_SHOWN_GROUPS = 3  # MuJoCo's viewer starts with the others hidden
_DEFAULT_COLOR = (0.5, 0.5, 0.5, 1.0)


def read_geoms(source: Compiled) -> list[Shape]:
    """Return a shape for each geom."""
    m, shapes = source.m, []
    limits.TRIANGLES.check(m.nmeshface, "it")
    mesh = cache(partial(_mesh, source))
    for g in range(m.ngeom):
        kind, name = source.kind("Geom", m.geom_type[g]), source.label("geom", g)
        if kind == "sdf":
            source.lacks(name or f"geom {g}", "A signed distance field", "collides as its hull")
        geometry = mesh(m.geom_dataid[g]) if kind in ("mesh", "sdf") else _solid(source, g, kind)
        color = m.geom_rgba[g]
        if m.geom_matid[g] >= 0 and tuple(color) == _DEFAULT_COLOR:
            color = m.mat_rgba[m.geom_matid[g]]
        color = color.astype(float).round(6).clip(0, 1)
        place = frame(m.geom_pos[g], m.geom_quat[g])
        shapes.append(Shape(geometry, frame=place, color=color, name=name))
    return shapes


def is_shown(source: Compiled, g: int, shape: Shape) -> bool:
    return bool(source.m.geom_group[g] < _SHOWN_GROUPS and shape.color and shape.color[3])


def _solid(source: Compiled, g: int, kind: str) -> Geometry:
    m, size = source.m, source.m.geom_size[g]
    if kind == "hfield":
        h = m.geom_dataid[g]
        rows, columns, (x, y, top, _) = m.hfield_nrow[h], m.hfield_ncol[h], m.hfield_size[h]
        data = m.hfield_data[m.hfield_adr[h] :][: rows * columns].reshape(rows, columns)
        spacing = 2 * x / max(columns - 1, 1), 2 * y / max(rows - 1, 1)
        return HeightField(top * data.T.astype(float), spacing)
    if kind == "plane":
        return Plane(2 * size[:2].max()) if size[:2].all() else Plane()
    return primitive(kind, size)


def primitive(kind: str, size: Any) -> Sphere | Box | Ellipsoid | Capsule | Cylinder:
    """Return the solid of a geom or a site."""
    if kind in ("capsule", "cylinder"):
        return (Capsule if kind == "capsule" else Cylinder)(size[0], 2 * size[1])
    return (
        Sphere(size[0]) if kind == "sphere" else Box(2 * size) if kind == "box" else Ellipsoid(size)
    )


def _mesh(source: Compiled, index: int) -> Mesh:
    """The compiler has scaled and centred it, and the geom's frame allows for that."""
    m = source.m
    vertices = m.mesh_vert[m.mesh_vertadr[index] :][: m.mesh_vertnum[index]]
    faces = m.mesh_face[m.mesh_faceadr[index] :][: m.mesh_facenum[index]]
    triangles = TriangleMesh(vertices.astype(float), faces.astype(np.int64))
    return extracted(triangles, source.label("mesh", index))

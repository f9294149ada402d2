"""A ``<geometry>``, and the colour of a ``<material>``."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim._optional import require
from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.extracted_meshes import extracted
from articulated_sim.formats.extrusion import extruded
from articulated_sim.formats.mesh_paths import PACKAGE_PATHS
from articulated_sim.formats.rigid.placing import placed, tapered
from articulated_sim.formats.sdf.resources import Resources
from articulated_sim.formats.sdf.tags import Tag
from articulated_sim.formats.xml_numbers import frame_with_z
from articulated_sim.model.frame import Frame
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Ellipsoid,
    HeightField,
    Mesh,
    MeshForm,
    Plane,
    Shape,
    Sphere,
)
from articulated_sim.model.triangles import Color, joined

_SIZES = {
    "box": ("size",),
    "sphere": ("radius",),
    "ellipsoid": ("radii",),
    **dict.fromkeys(("cylinder", "capsule", "cone"), ("radius", "length")),
    "plane": ("normal", "size"),
    "mesh": ("uri", "scale", "submesh", "optimization"),
    "heightmap": ("uri", "size", "pos"),
    "polyline": ("point", "height"),
}
_FORMS = {"convex_hull": MeshForm.HULL, "convex_decomposition": MeshForm.PARTS}
_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".pgm")
_SCRIPTS = {  # the plain ones of Gazebo Classic's materials
    **{"Red": (1, 0, 0), "Green": (0, 1, 0), "Blue": (0, 0, 1), "Yellow": (1, 1, 0)},
    **{"White": (1, 1, 1), "Grey": (0.7, 0.7, 0.7), "DarkGrey": (0.175, 0.175, 0.175)},
    **{"Black": (0, 0, 0), "FlatBlack": (0.1, 0.1, 0.1), "Orange": (1, 0.5, 0.05)},
}


def read_geometry(geometry: Tag, resources: Resources) -> Shape | None:
    """Return a shape in the frame of its ``<collision>`` or ``<visual>``; None for ``<empty>``."""
    if not (tag := next(geometry.all(*_SIZES), None)):
        if geometry["empty"]:
            return None
        held = ", ".join(f"<{child.tag}>" for child in geometry.element) or "nothing"
        raise ModelError(f"<geometry> holds {held}, not a known shape. {suggestion(held, _SIZES)}")
    tag.expect(_SIZES[kind := tag.element.tag])
    if kind in ("box", "ellipsoid"):
        x, y, z = tag[_SIZES[kind][0]].numbers(1, 1, 1)
        return Shape((Box if kind == "box" else Ellipsoid)((x, y, z)))
    if kind == "plane":
        x, y, z = tag["normal"].numbers(0, 0, 1)
        if not (x or y or z):
            raise ModelError("a plane's <normal> is zero. Give a direction.")
        return Shape(Plane(max(tag["size"].numbers(1, 1))), frame=frame_with_z((x, y, z)))
    if kind == "mesh":
        return _mesh(tag, resources)
    if kind == "heightmap":
        return _height_field(tag, resources)
    if kind == "polyline":
        return _polylines(geometry)
    radius = tag["radius"].number(0.5 if kind in ("capsule", "cone") else 1.0)
    length = tag["length"].number(1.0)
    if kind == "cone":
        cone = placed(tapered(radius, 0.0, length), np.eye(4), kind)
        return replace(cone, collides_as=MeshForm.HULL)
    if kind == "sphere":
        return Shape(Sphere(radius))
    return Shape(Cylinder(radius, length) if kind == "cylinder" else Capsule(radius, length))


def read_color(material: Tag) -> Color | None:
    """Return the colour of a ``<material>``."""
    if given := material["diffuse"] or material["ambient"]:
        red, green, blue, opacity = np.clip([*given.numbers(0, 0, 0, counts=(4, 3)), 1][:4], 0, 1)
        return red, green, blue, opacity
    rgb = _SCRIPTS.get(material["script/name"].text.removeprefix("Gazebo/"))
    return (*rgb, 1.0) if rgb else None


def _mesh(tag: Tag, resources: Resources) -> Shape:
    if not (uri := tag["uri"].text):
        raise ModelError("a <mesh> has no <uri>. Give one.")
    path, (x, y, z) = resources.file(uri), tag["scale"].numbers(1, 1, 1)
    mesh = Mesh(uri, path=str(path) if path else None, scale=(x, y, z))
    if path and (name := tag["submesh/name"].text):
        if parts := [part for part in shape_meshes(mesh) if part.name == name]:
            part = joined(parts)
            middle = (part.vertices.min(axis=0) + part.vertices.max(axis=0)) / 2
            shift = middle if tag["submesh/center"].flag() else 0.0
            mesh = extracted(replace(part, vertices=part.vertices - shift), name)
        else:
            message = f"No object {name!r} is known in {uri}, so the whole mesh is used."
            tag.report.warn("submesh_missing", tag.subject, f"{message} Export it by itself.")
    return Shape(mesh, collides_as=_FORMS.get(tag.get("optimization"), MeshForm.MESH))


def _height_field(tag: Tag, resources: Resources) -> Shape:
    """As in Gazebo, the top is towards +y, and the brightest pixel has the full height."""
    if not (path := resources.file(uri := tag["uri"].text)):
        raise ModelError(
            f"the height map {uri!r} was not found. Give its folder in {PACKAGE_PATHS}."
        )
    if path.suffix.lower() not in _PICTURES:
        raise ModelError(f"the height map {uri!r} is no picture. Convert it to a PNG of 16 bits.")
    pixels, (x, y, z) = _pixels(path), tag["size"].numbers(1, 1, 1)
    heights = pixels[::-1].T * z / (pixels.max() or 1.0)
    spacing = x / max(heights.shape[0] - 1, 1), y / max(heights.shape[1] - 1, 1)
    x, y, z = tag["pos"].numbers(0, 0, 0)
    return Shape(HeightField(heights, spacing), frame=Frame((x, y, z)))


def _pixels(path: Path) -> np.ndarray:
    images = require("PIL.Image", purpose="Reading a height map", extra="heightmap")
    try:
        with images.open(path) as image:
            limits.TRIANGLES.check(2 * image.width * image.height, f"the height map {path}")
            grey = image.mode.startswith(("I", "F"))
            return np.array(image if grey else image.convert("RGB").getchannel("R"), float)
    except (OSError, SyntaxError, images.DecompressionBombError) as error:
        raise ModelError(
            f"the height map {path} cannot be read ({error}). Save it again."
        ) from None


def _polylines(geometry: Tag) -> Shape:
    prisms = [
        extruded([point.numbers(0, 0) for point in line.all("point")], line["height"].number(1.0))
        for line in geometry.all("polyline")
    ]
    if len(prisms) > 1:
        geometry.lacks("A hole that one <polyline> makes in another")
    return Shape(extracted(joined(prisms), "polyline"))

"""A body's colliders as shapes, and the mass properties that follow from them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from articulated_sim.errors import ArticulationError
from articulated_sim.formats.materials import Material
from articulated_sim.formats.mesh_paths import located
from articulated_sim.formats.unity.hierarchy import Body
from articulated_sim.formats.unity.record import Record, plain
from articulated_sim.formats.unity.vocabulary import COMBINE_MODES, MATERIAL_KEYS, SHAPE_KEYS
from articulated_sim.model.frame import Frame
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.mass import solid_inertia
from articulated_sim.model.provenance import Provenance, Source
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Geometry,
    Mesh,
    MeshForm,
    Shape,
    Sphere,
)
from articulated_sim.model.surfaces import Mixing
from articulated_sim.model.triangles import Color

_DIMENSIONS = {
    "box": ("size",),
    "sphere": ("radius",),
    "capsule": ("radius", "height", "direction"),
    "cylinder": ("radius", "height", "direction"),
    "mesh": ("mesh", "scale"),
}
# Our capsules lie along z, which is Unity's Y.
_ALONG = {"X": (math.pi / 2, 0.0, 0.0), "Y": (0.0, 0.0, 0.0), "Z": (0.0, math.pi / 2, 0.0)}


DEFAULT_MATERIAL = Material(0.6, 0.6)


def read_shapes(body: Body, key: str, folder: Path, *, version_1: bool = False) -> list[Shape]:
    """Return the shapes listed at `key`, in the body's frame and at its scale."""
    default = None if version_1 or key == "visuals" else DEFAULT_MATERIAL
    return [
        with_material(
            _shape(body, record, folder, convex=version_1 and key == "colliders"), record, default
        )
        for record in body.record.records(key, SHAPE_KEYS)
        if record.flag("enabled", True) and not record.flag("isTrigger", False)
    ]


def _shape(body: Body, record: Record, folder: Path, *, convex: bool) -> Shape:
    if not record.text("type"):
        raise record.error("type", f"is missing. Give one of {', '.join(_DIMENSIONS)}.")
    kind = record.choice("type", list(_DIMENSIONS), "")
    wanted = _DIMENSIONS[kind]
    if not any(key in record for key in wanted) and kind != "mesh":
        message = f"A {kind} has Unity's default size, 1 m across. Give its {', '.join(wanted)}."
        record.warn("size_assumed", message)
    frame = body.placed(record, "center", "rotation")
    if "direction" in wanted:
        frame @= Frame.from_rpy(rpy=_ALONG[record.choice("direction", list(_ALONG), "Y")])
    geometry = _geometry(record, kind, body.stretch_in(frame).diagonal())
    if isinstance(geometry, Mesh):
        geometry = located(geometry, folder, body.name, record.notes)
    form = MeshForm.HULL if record.flag("convex", convex) and kind == "mesh" else MeshForm.MESH
    name, color = record.text("name"), _color(record)
    return Shape(geometry, frame=frame, color=color, name=name, collides_as=form)


def with_material(shape: Shape, collider: Record, default: Material | None) -> Shape:
    """Return a shape with its collider's physics material, or else with the `default`.

    With no default, as in version 1 of Unity JSON, a material has one friction and no modes.
    """
    given = collider.raw("material")
    if not isinstance(given, dict) or {"fileid", "instanceid"} & set(map(plain, given)):
        if any(given.values()) if isinstance(given, dict) else given:  # an id of 0 is none
            message = "A material is only named. Give its staticFriction and its bounciness."
            collider.warn("material_missing", message)
        return replace(shape, **default.surface) if default else shape
    material = collider.record("material", MATERIAL_KEYS)
    keys = [key for key in ("staticFriction", "dynamicFriction") if key in material]
    frictions = [material.number(key, 0.0, least=0) for key in keys]
    modes = [material.choice(key, list(COMBINE_MODES), "Average") for key in MATERIAL_KEYS[-2:]]
    bounciness = material.number("bounciness", 0.0)
    if default:
        static, *_, dynamic = (frictions or [0.0]) * 2
        mixings = (Mixing(COMBINE_MODES[mode]) for mode in modes)
        surface = Material(static, dynamic, bounciness, *mixings).surface
    else:
        surface = {"friction": next(iter(frictions), None), "restitution": bounciness}
        if len(set(frictions)) > 1 or set(modes) != {"Average"}:
            message = (
                "Version 1 has one friction, the static one, and no combine modes. "
                'Write "version": 2 to use them.'
            )
            material.warn("friction_simplified", message)
    if not frictions:
        surface["friction"] = None
    with material.blamed():
        return replace(shape, **surface)


def _geometry(record: Record, kind: str, scale: Array) -> Geometry:
    if kind == "mesh":
        if not record.text("mesh"):
            raise record.error("mesh", "is missing. Give the path of a mesh file.")
        return Mesh(record.text("mesh"), scale=(scale * record.size("scale")).tolist())
    if kind == "box":
        return Box(abs(scale * record.size("size")).tolist())
    radius, scale = record.number("radius", 0.5, least=0), abs(scale)
    if kind == "sphere":
        return Sphere(radius * scale.max())
    radius, height = radius * scale[:2].max(), record.number("height", 2.0, least=0) * scale[2]
    if kind == "cylinder":
        return Cylinder(radius, height)
    return Capsule(radius, max(height - 2 * radius, 0.0))


def _color(record: Record) -> Color | None:
    if "color" not in record:
        return None
    labels = "rgb" if len(record.items("color")) == 3 else "rgba"
    color = [*record.components("color", labels, (0, 0, 0, 1)[: len(labels)]), 1.0]
    if not all(0 <= share <= 1 for share in color):
        raise record.error("color", "is out of range. Give numbers from 0 to 1.")
    return color[0], color[1], color[2], color[3]


def read_inertia(record: Record, colliders: Sequence[Shape], *, moves: bool) -> Inertia:
    """Return a body's mass properties: those given, and the rest from its colliders."""
    mass = record.number("mass", 1.0)
    own_center = not record.flag("automaticCenterOfMass", "centerOfMass" not in record)
    own_tensor = not record.flag("automaticInertiaTensor", "inertiaTensor" not in record)
    solid = Inertia() if own_center and own_tensor else _solid(record, colliders, mass)
    center = record.point("centerOfMass") if own_center else solid.center
    if own_tensor:
        principal = Inertia(moments=record.size("inertiaTensor"))
        matrix = principal.moved(Frame(rotation=record.rotation("inertiaTensorRotation"))).matrix
    elif solid.matrix.any() or not mass:
        matrix = solid.matrix_about(center)
    else:
        matrix = np.eye(3)
        if moves:
            record.warn(
                "inertia_assumed",
                "It has no collider with a volume, so its inertia is 1 kg m^2 about each axis. "
                "Give it colliders or an inertiaTensor.",
            )
    automatic = Source.COMPUTED if solid.matrix.any() else Source.FILE
    sources = Provenance(
        center=Source.FILE if own_center else automatic,
        matrix=Source.FILE if own_tensor else automatic,
    )
    return replace(Inertia.from_matrix(mass, center, matrix), provenance=sources)


def _solid(record: Record, colliders: Sequence[Shape], mass: float) -> Inertia:
    parts = []
    for shape in colliders:
        try:
            parts.append(solid_inertia([shape], density=1.0))
        except ArticulationError as error:
            record.warn("collider_unused", f"A collider adds nothing to its inertia. {error}")
    unit = Inertia.combined(parts)
    if not unit.mass:
        return Inertia(mass)
    return Inertia.from_matrix(mass, unit.center, mass / unit.mass * unit.matrix)

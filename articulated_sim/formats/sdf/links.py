"""A ``<link>``: its mass, its shapes, and how forces act on it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from articulated_sim.errors import ModelError
from articulated_sim.formats.sdf.geometry import read_color, read_geometry
from articulated_sim.formats.sdf.scopes import Entry, Scope
from articulated_sim.formats.sdf.surfaces import NO_SLIP, Dialect, read_masks, read_surface
from articulated_sim.formats.sdf.tags import Tag
from articulated_sim.model.frame import Frame, inverse_pose
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.link import MASSLESS, Link
from articulated_sim.model.mass import WATER_DENSITY, solid_inertia
from articulated_sim.model.provenance import Provenance, Source
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import Shape, bare
from articulated_sim.model.surfaces import Mixing, MixingRule

Masks = list[tuple[int, int]]  # of each collision shape, as `read_masks` gives them

SETTINGS = ("gravity", "kinematic", "self_collide", "velocity_decay", "enable_wind")
_KNOWN = ("name", "pose", "inertial", "collision", "visual", "sensor", *SETTINGS)
_SHAPE = ("name", "pose", "geometry", "surface", "density", "material", "transparency")
_MOMENTS, _PRODUCTS = ("ixx", "iyy", "izz"), ("ixy", "ixz", "iyz")
_PRODUCT = Mixing(MixingRule.MULTIPLY)


def read_link(entry: Entry) -> tuple[Link, Masks]:
    """Return a link, which has no pose yet, and the masks of its collision shapes."""
    tag, guides = entry.tag, partial(guide, entry.scope)
    tag.expect(_KNOWN)
    collisions, densities, masks = [], [], []
    for part, shape in _shapes(entry, "collision"):
        surface = read_surface([part["surface"]], Dialect(), guides)
        uncapped = surface["friction"] > NO_SLIP and not surface["friction_direction"]
        if entry.scope.static and uncapped:
            surface["friction"] = None  # Gazebo's ground has 100, so that the other shape decides
        collisions.append(replace(shape, restitution_mixing=_PRODUCT, **surface))
        densities.append(part["density"].number(tag["inertial/density"].number(WATER_DENSITY)))
        masks.append(read_masks([part["surface"]]))
    visuals = [_painted(bare(shape), part, entry) for part, shape in _shapes(entry, "visual")]
    link = Link(
        entry.name,
        inertia=_inertia(entry, collisions, densities),
        visuals=tuple(visuals),
        collisions=tuple(collisions),
        self_collision=any(scope.tag["self_collide"].flag() for scope in entry.scope.lineage()),
    )
    settings = read_settings(tag)
    if link.self_collision:  # a link cannot opt out of its model's
        settings.pop("self_collision", None)
    return replace(link, **settings), masks


def read_settings(tag: Tag) -> dict[str, Any]:
    """Return those attributes of a `Link` that a ``<link>``, or a ``<gazebo>`` for one, gives."""
    if any(tag[f"velocity_decay/{kind}"].number(0.0) for kind in ("linear", "angular")):
        tag.lacks("Its <velocity_decay>, which Gazebo Classic applies in each step,")
    fields = {"gravity": "gravity", "kinematic": "kinematic", "self_collide": "self_collision"}
    return {field: tag[name].flag() for name, field in fields.items() if tag[name].text}


def guide(scope: Scope, name: str) -> tuple[str, Array]:
    """Return the link that a frame is fixed to, and its rotation there."""
    frame = scope.find(name)
    if (link := frame.link) is None:
        raise ModelError(f"{name!r} is on no link. Name a frame that is.")
    return link.name, (inverse_pose(link.pose) @ frame.pose)[:3, :3]


def frame_in(link: Entry, pose: Tag) -> Frame:
    """Return the ``<pose>`` of a part of a link, in that link's frame."""
    base = link.scope.base_of(pose)
    return Frame.from_matrix(
        (inverse_pose(link.pose) @ base.pose if base else np.eye(4)) @ pose.pose()
    )


def _shapes(link: Entry, kind: str) -> Iterator[tuple[Tag, Shape]]:
    for part in link.tag.all(kind):
        part.expect(_SHAPE)
        frame = frame_in(link, part["pose"])
        try:
            shape = read_geometry(part["geometry"], link.scope.resources)
        except ModelError as error:
            part.report.warn("shape_dropped", link.name, f"A <{kind}> is left out: {error}")
            continue
        if shape:
            yield part, replace(shape, frame=frame @ shape.frame, name=part.get("name"))


def _painted(shape: Shape, visual: Tag, link: Entry) -> Shape:
    if uri := visual["material/pbr/metal/albedo_map"].text:
        return replace(shape, texture=str(link.scope.resources.file(uri) or uri))
    if not (color := read_color(visual["material"])):
        return shape
    clear = min(max(visual["transparency"].number(0.0), 0.0), 1.0)
    return replace(shape, color=(*color[:3], color[3] * (1 - clear)))


def _inertia(link: Entry, shapes: list[Shape], densities: list[float]) -> Inertia:
    tag = link.tag["inertial"]
    tag.expect(("auto", "mass", "density", "pose", "inertia", "fluid_added_mass"))
    if len(tag["fluid_added_mass"].element):
        tag.lacks("Its <fluid_added_mass>")
    if link.scope.static and not tag:
        return MASSLESS
    if tag.flag(attribute="auto"):
        return _automatic(tag, shapes, densities)
    entries = tag["inertia"]
    entries.expect((*_MOMENTS, *_PRODUCTS))
    if not (tag["mass"] and entries) and not link.scope.static:
        lacking = "an inertia of 1 kg m^2" if tag["mass"] else "a mass of 1 kg"
        lacking += "" if tag["mass"] or entries else " and an inertia of 1 kg m^2"
        message = f"It has {lacking}, as in Gazebo, since it gives none. Give it an <inertial>."
        tag.report.warn("inertial_default", link.name, message)
    xx, yy, zz = (entries[name].number(1.0) for name in _MOMENTS)
    xy, xz, yz = (entries[name].number(0.0) for name in _PRODUCTS)
    inertia = Inertia(tag["mass"].number(1.0), moments=(xx, yy, zz), products=(xy, xz, yz))
    return inertia.moved(Frame.from_matrix(tag["pose"].pose()))


def _automatic(tag: Tag, shapes: list[Shape], densities: list[float]) -> Inertia:
    pairs = zip(shapes, densities, strict=True)
    solid = Inertia.combined(solid_inertia([shape], density=density) for shape, density in pairs)
    if solid.mass <= 0:
        raise ModelError('<inertial auto="true"> has no collision shape to weigh. Give it one.')
    mass = Source.FILE if tag["mass"] else Source.COMPUTED
    record = Provenance(mass=mass, center=Source.COMPUTED, matrix=Source.COMPUTED)
    return replace(solid.scaled(tag["mass"].number(solid.mass) / solid.mass), provenance=record)

"""Giving links their mass properties from geometry, a density and pins."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.model.frame import Frame
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.link import Link
from articulated_sim.model.mass import solid_inertia
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.model import Model, check_model
from articulated_sim.model.poses import anchor_points
from articulated_sim.model.provenance import Material, Provenance, Source
from articulated_sim.model.rotations import Array, Vector3
from articulated_sim.model.shapes import Box, Mesh, Shape
from articulated_sim.model.triangles import TriangleMesh, enclosed_inertia

KEEP: Any = object()

_SPELLINGS = {"aluminium": "aluminum", "stainless steel": "stainless"}
_THINNEST = 0.1  # of its length: the least width of a box around a link's joint anchors


def with_mass(
    model: Model,
    links: str | Iterable[str] | None = None,
    *,
    density: str | float | None = None,
    mass: float | None = KEEP,
    center: Iterable[float] | None = KEEP,
) -> Model:
    """Return a model in which links are weighed anew. What is not given stays as it was.

    A link is a uniform solid of its collision shapes, or of its visuals if it has none. A pinned
    mass scales the inertia, and a pinned centre moves it. `Inertia.provenance` keeps the record.

    Args:
        model: What to edit.
        links: One name or several; by default every link that has a shape.
        density: "steel", "aluminum", "stainless", "PA", "POM", or a number [kg/m^3].
        mass: Pins the mass of each link [kg]; None releases the pin.
        center: Pins the centre of mass, in the link's frame [m]; None releases the pin.

    Raises:
        ModelError: If a value cannot be used, or a link lacks the shapes or density that it needs.
    """
    check_model(model)
    if links is None:
        links = [link.name for link in model.links if link.collisions or link.visuals]
    weighed, anchors = {}, anchor_points(model)
    for link in map(model.link, [links] if isinstance(links, str) else links):
        try:
            inertia = _weighed(link, anchors[link.name], density, mass, center)
        except ModelError as error:
            raise ModelError(f"Link {link.name!r}: {error}") from None
        weighed[link.name] = replace(link, inertia=inertia)
    return model.replace(links=[weighed.get(link.name, link) for link in model.links])


def _weighed(link: Link, anchors: list[Vector3], density: Any, mass: Any, center: Any) -> Inertia:
    old = link.inertia
    record = old.provenance if density is None else replace(old.provenance, **_made_of(density))
    if mass is KEEP:
        mass = old.mass if record.mass is Source.PINNED else None
    if center is KEEP:
        center = old.center if record.center is Source.PINNED else None
    if mass is not None and (mass := Inertia(mass).mass) <= 0:
        raise ModelError(f"the pinned mass is {mass:g} kg. Give a positive mass.")

    if record.solid_density and not (link.collisions or link.visuals):
        raise ModelError("it has no shape for a density to fill. Give it one, or pin its mass.")
    if record.solid_density or (mass and old.mass <= 0):
        unit, reason = _unit_solid(link, anchors)
        source = Source.ESTIMATED if reason else Source.COMPUTED
        base = unit.scaled(record.solid_density or 1.0)
        record = replace(record, mass=source, center=source, matrix=source, reason=reason)
    else:
        base = old
        for value, source in (mass, record.mass), (center, record.center):
            if value is None and source is Source.PINNED:
                raise ModelError("nothing would replace the pinned value. Give a density too.")

    if mass is not None:
        base = replace(base.scaled(mass / base.mass) if base.mass > 0 else base, mass=mass)
        record = replace(record, mass=Source.PINNED)
    if center is not None:
        base, record = replace(base, center=center), replace(record, center=Source.PINNED)
    if density is None and old.provenance.matrix is Source.PINNED:
        base = replace(base, moments=old.moments, products=old.products)
        record = replace(record, matrix=Source.PINNED)
    return replace(base, provenance=record)


def _made_of(density: Any) -> dict[str, Any]:
    if not isinstance(density, str):
        return {"material": None, "density": Provenance(density=density).density}
    name, known = density.strip().lower(), [material.value for material in Material]
    name = _SPELLINGS.get(name, name)
    if name not in known:
        cure = f"{suggestion(name, known)} Or give a number in kg/m^3."
        raise ModelError(f"the material {density!r} is not known. {cure}")
    return {"material": name, "density": None}


def _unit_solid(link: Link, anchors: list[Vector3]) -> tuple[Inertia, str]:
    """Return a link's mass properties at a density of 1, and why they are an estimate."""
    shapes = link.collisions or link.visuals
    if not shapes:
        return Inertia(), "it has no shape, so it is a point mass"
    parts, reasons = [], []
    for shape in shapes:
        if not isinstance(shape.geometry, Mesh):
            parts.append(solid_inertia([shape], density=1.0))
        elif triangles := _readable(shape):
            unit, problem = _unit_mesh(triangles)
            parts.append(unit.moved(shape.frame))
            reasons += [f"the mesh {shape.geometry.uri} is {problem}"] * bool(problem)
        else:
            reason = f"the mesh {shape.geometry.uri} is missing or cannot be read"
            return _unit_outline(link, anchors), reason
    return Inertia.combined(parts), ", and ".join(reasons)


def _readable(shape: Shape) -> tuple[TriangleMesh, ...]:
    try:
        return shape_meshes(shape.geometry)
    except ModelError:
        return ()


@lru_cache(maxsize=256)
def _unit_mesh(parts: tuple[TriangleMesh, ...]) -> tuple[Inertia, str]:
    from articulated_sim.model.solids import flaw, welded  # SciPy is slow to import

    mesh = welded(parts)
    if problem := flaw(mesh):
        return _unit_box(mesh.vertices), problem
    return enclosed_inertia(mesh.vertices[mesh.faces]), ""


def _unit_outline(link: Link, anchors: list[Vector3]) -> Inertia:
    """Return the box around what is known of a link: its other shapes, else its joint anchors."""
    points = [
        part.vertices @ shape.frame.matrix[:3, :3].T + shape.frame.position
        for shape in (*link.collisions, *link.visuals)
        for part in _readable(shape)
    ]
    if points:
        return _unit_box(np.concatenate(points))
    return _unit_box(np.array(anchors), _THINNEST) if anchors else Inertia()


def _unit_box(points: Array, thinnest: float = 0.0) -> Inertia:
    low, high = points.min(axis=0), points.max(axis=0)
    size = np.maximum(high - low, thinnest * (high - low).max())
    box = Shape(Box(size.tolist()), frame=Frame(((low + high) / 2).tolist()))
    return solid_inertia([box], density=1.0)

"""Concave collision meshes as several convex ones."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath

from articulated_sim.errors import InputError, ModelError
from articulated_sim.formats.extracted_meshes import extracted
from articulated_sim.model.colliding import TOLERANCE, split
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.model import Model, check_model
from articulated_sim.model.shapes import Mesh, Shape
from articulated_sim.model.triangles import CONVEX, TriangleMesh, hull_fill


def with_convex_parts(
    model: Model, links: Iterable[str] | str | None = None, *, tolerance: float = TOLERANCE
) -> Model:
    """Return the model with each concave collision mesh split into convex ones.

    It takes seconds to minutes a mesh, so `save` the result. Masses and visuals stay as they are.

    Args:
        model: What to edit.
        links: The links whose hollows matter, or None for all.
        tolerance: How far a part may be from the mesh, in halves of the mesh's longest side,
            from 0.01 to 1. Less gives more parts.

    Raises:
        MissingDependencyError: Without the "decomposition" extra.
    """
    check_model(model)
    if not isinstance(tolerance, float | int) or not 0.01 <= tolerance <= 1:
        raise InputError(f"The tolerance is {tolerance!r}. Give a number from 0.01 to 1.")
    names = model.link_names if links is None else [links] if isinstance(links, str) else links
    notes = list(model.notes)
    for link in [model.link(name) for name in names]:
        shapes = [
            p for shape in link.collisions for p in _split(shape, tolerance, link.name, notes)
        ]
        if tuple(shapes) != link.collisions:
            visuals = link.visuals or link.collisions  # what was drawn
            model = model.with_link(link.name, collisions=shapes, visuals=visuals)
    return model.replace(notes=notes)


def _split(shape: Shape, tolerance: float, link: str, notes: list[Finding]) -> Iterator[Shape]:
    mesh = shape.geometry
    parts: tuple[TriangleMesh, ...] = ()
    if isinstance(mesh, Mesh):
        try:
            triangles = shape_meshes(mesh)
        except ModelError as error:
            notes.append(Finding("mesh_not_split", Severity.WARNING, link, str(error)))
        else:
            parts = split(triangles, tolerance) if hull_fill(triangles) < CONVEX else ()
        if parts:
            message = f"The mesh {mesh.uri!r} now collides as {len(parts)} convex parts."
            notes.append(Finding("mesh_split", Severity.INFO, link, message))
        for part in parts:
            yield replace(shape, geometry=extracted(part, PurePosixPath(mesh.uri).stem))
    if not parts:
        yield shape

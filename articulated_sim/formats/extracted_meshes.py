"""Mesh files for triangles that lie inside another file.

A model refers to meshes by file, so a reader puts such triangles in the user's cache, and `save`
copies them beside what it writes.
"""

from __future__ import annotations

import dataclasses
import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from articulated_sim._atomic import atomic_path
from articulated_sim._cache import cache_folder
from articulated_sim.errors import InputError
from articulated_sim.formats.mesh_paths import with_meshes
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.model import Model
from articulated_sim.model.shapes import Ellipsoid, HeightField, Mesh, Shape
from articulated_sim.model.triangles import TriangleMesh, stl_bytes

_SCHEME = "extracted://"


def extracted(triangles: TriangleMesh, name: str) -> Mesh:
    """Return a mesh of these triangles. Its file is named by its content, so it is never stale."""
    data = stl_bytes(triangles)
    stem = re.sub(r"[^A-Za-z0-9]+", "_", name).strip("_")[:40] or "mesh"
    digest = hashlib.sha256(data).hexdigest()[:16]
    path = cache_folder("meshes") / digest[:2] / f"{digest}.stl"  # a write lists its folder
    if not path.is_file():
        _write(path, data)
    return Mesh(f"{_SCHEME}{stem}_{digest}.stl", path=str(path))


def as_meshes(model: Model, kinds: tuple[type, ...] = (Ellipsoid, HeightField)) -> Model:
    """Return the model with meshes in place of the `kinds` of geometry that a format lacks."""

    def meshed(shapes: tuple[Shape, ...], link: str) -> tuple[Shape, ...]:
        return tuple(
            dataclasses.replace(shape, geometry=extracted(shape_meshes(shape.geometry)[0], link))
            if isinstance(shape.geometry, kinds)
            else shape
            for shape in shapes
        )

    links = [
        dataclasses.replace(
            x, visuals=meshed(x.visuals, x.name), collisions=meshed(x.collisions, x.name)
        )
        for x in model.links
    ]
    return model.replace(links=links)


def meshed_findings(
    model: Model, kinds: tuple[type, ...] = (Ellipsoid, HeightField)
) -> Iterator[Finding]:
    """Yield a finding for each link whose collisions `as_meshes` changes."""
    for link in model.links:
        lacking = {type(x.geometry).__name__ for x in link.collisions if type(x.geometry) in kinds}
        if lacking:
            message = f"The format has no {' or '.join(sorted(lacking))}, so it holds a mesh."
            yield Finding("shape_meshed", Severity.INFO, link.name, message)


def with_meshes_beside(model: Model, document: Path) -> Model:
    """Copy extracted meshes to ``NAME_meshes`` beside a document, and refer to the copies."""
    return with_meshes(model, lambda mesh, _: copied_beside(mesh, document))


def copied_beside(mesh: Mesh, document: Path) -> Mesh:
    """Do as `with_meshes_beside` for one mesh."""
    if not (mesh.path and mesh.uri.startswith(_SCHEME)):
        return mesh
    if not Path(mesh.path).is_file():
        raise InputError(f"The cached mesh {mesh.path} is gone. Load the model again.")
    folder = document.with_name(f"{document.name.split('.')[0]}_meshes")
    copy = folder / Path(mesh.uri).name
    _write(copy, Path(mesh.path).read_bytes())
    return dataclasses.replace(mesh, uri=f"{folder.name}/{copy.name}", path=str(copy))


def _write(path: Path, data: bytes) -> None:
    with suppress(OSError):  # writing the file then says what is wrong
        path.parent.mkdir(exist_ok=True)
    with atomic_path(path) as scratch:
        scratch.write_bytes(data)

"""A whole model as a JSON document: a header, then the model's fields."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from articulated_sim import _limits as limits
from articulated_sim.errors import ModelError
from articulated_sim.formats.json_text import check_version, format_json
from articulated_sim.formats.mesh_paths import (
    MESH_MISSING,
    existing_file,
    located,
    relative_path,
    with_meshes,
    with_relative_textures,
    with_textures,
)
from articulated_sim.formats.native.codec import decode, encode
from articulated_sim.formats.native.version_1 import upgraded, with_old_defaults
from articulated_sim.formats.packages import Packages
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.model import Model
from articulated_sim.model.provenance import Source
from articulated_sim.model.scenery import implied_contact
from articulated_sim.model.shapes import Mesh
from articulated_sim.model.weighing import with_mass

FORMAT = "articulated-sim"
VERSION = 2
_HEADER = ("$schema", "format", "version")


def read_native(
    document: dict[str, Any],
    *,
    folder: Path,
    package_paths: Iterable[str | os.PathLike[str]] = (),
) -> Model:
    """Return the model in a parsed document, whose mesh paths start from `folder`.

    A ``package://`` mesh that is not at its path is sought as a URDF's is.
    """
    if "format" not in document or "version" not in document:
        raise ModelError(f'It lacks a header. Add "format": "{FORMAT}", "version": {VERSION}.')
    check_version(document["version"], VERSION)
    for key, ceiling in ("links", limits.LINKS), ("joints", limits.JOINTS):
        ceiling.check(len(parts) if isinstance(parts := document.get(key), list) else 0)
    data = {key: document[key] for key in document if key not in _HEADER}
    if document["version"] == 1:
        model = upgraded(decode(Model, with_old_defaults(data)))
    else:
        model = decode(Model, data)
        model = model if "contact" in data else model.replace(contact=implied_contact(model))
    notes, packages = list(model.notes), Packages(folder, package_paths)

    def found(mesh: Mesh, link: str) -> Mesh:
        lost = "://" in mesh.uri and not (mesh.path and os.path.isfile(folder / mesh.path))
        if lost and (path := packages.locate(mesh.uri)):
            return dataclasses.replace(mesh, path=str(path))
        return located(mesh, folder, link, notes)

    model = with_meshes(model, found)
    model = with_textures(model, lambda x: existing_file(Path(os.path.normpath(folder / x))))
    # A link may give only what it is made of. Values that were saved stand, mesh or no mesh.
    unweighed = [link.name for link in model.links if _unweighed(link.inertia)]
    return with_mass(model, unweighed).replace(notes=list(dict.fromkeys(notes)))


def write_native(model: Model, *, folder: Path) -> bytes:
    """Return the document of a model, with mesh paths relative to the `folder` that it lies in."""

    def relative(mesh: Mesh, link: str) -> Mesh:
        return dataclasses.replace(mesh, path=mesh.path and relative_path(mesh.path, folder))

    # Whether a mesh is there is a fact of the machine, and is found anew on reading.
    notes = [note for note in model.notes if note.code != MESH_MISSING]
    portable = with_relative_textures(with_meshes(model, relative), folder).replace(notes=notes)
    off = {"contact": None} if model.contact is None and implied_contact(model) else {}
    return format_json({"format": FORMAT, "version": VERSION, **encode(portable), **off})


def _unweighed(inertia: Inertia) -> bool:
    record = inertia.provenance
    return bool(record.solid_density) and record.matrix is Source.FILE

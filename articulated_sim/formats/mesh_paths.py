"""The files that a document names, by paths relative to it, so that its folder can be moved."""

from __future__ import annotations

import dataclasses
import os
import unicodedata
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from articulated_sim.formats.report import Report
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.shapes import Mesh, Shape

MESH_MISSING = "mesh_missing"
PACKAGE_PATHS = "package_paths (--package-path)"  # the option, as a cure names it


def located(mesh: Mesh, folder: Path, link: str, notes: list[Finding]) -> Mesh:
    """Return `mesh` with its whole path, or with none and a finding added to `notes`."""
    given = mesh.path or mesh.uri
    if path := existing_file(Path(os.path.normpath(folder / given))):
        return dataclasses.replace(mesh, path=str(path))
    message = f"The mesh {given} was not found from {folder}, and is left out. Correct its path."
    notes.append(Finding(MESH_MISSING, Severity.WARNING, link, message))
    return dataclasses.replace(mesh, path=None)


def existing_file(path: Path) -> Path | None:
    """Return the file that a path means on Windows or macOS, where it may have been written.

    Those pass over the case of a name and the way that its accents are stored.
    """
    if os.path.isfile(path):
        return path
    anchor, *names = Path(os.path.abspath(str(path).replace("\\", "/"))).parts
    found = Path(anchor)
    for name in names:
        if not os.path.exists(found / name):
            alike = (other for other in names_in(found) if folded(other) == folded(name))
            if not (name := next(alike, "")):
                return None
        found /= name
    return found if os.path.isfile(found) else None


def names_in(folder: Path) -> list[str]:
    """Return what is in a folder, or nothing if it cannot be listed."""
    with suppress(OSError, ValueError):
        return sorted(os.listdir(folder))
    return []


def folded(name: str) -> str:
    """Return a name as Windows and macOS compare it."""
    return unicodedata.normalize("NFC", name).casefold()


def relative_path(path: str, folder: Path) -> str:
    """Return the way from `folder` to `path`, with forward slashes."""
    try:
        return Path(os.path.relpath(os.path.realpath(path), folder)).as_posix()
    except ValueError:  # another drive, on Windows
        return Path(path).as_posix()


def with_meshes(model: Model, change: Callable[[Mesh, str], Mesh]) -> Model:
    """Return `model` with each mesh replaced by ``change(mesh, link's name)``."""

    def changed(shapes: tuple[Shape, ...], link: str) -> list[Shape]:
        return [
            dataclasses.replace(shape, geometry=change(shape.geometry, link))
            if isinstance(shape.geometry, Mesh)
            else shape
            for shape in shapes
        ]

    links = [
        dataclasses.replace(
            link,
            visuals=tuple(changed(link.visuals, link.name)),
            collisions=tuple(changed(link.collisions, link.name)),
        )
        for link in model.links
    ]
    return model.replace(links=links)


def with_textures(model: Model, change: Callable[[str], object]) -> Model:
    """Return `model` with each texture's path replaced by ``change(path)``, unless that is None."""

    def changed(shape: Shape) -> Shape:
        path = change(shape.texture) if shape.texture else None
        return shape if path is None else dataclasses.replace(shape, texture=str(path))

    if not any(shape.texture for link in model.links for shape in link.visuals):
        return model
    links = [dataclasses.replace(x, visuals=tuple(map(changed, x.visuals))) for x in model.links]
    return model.replace(links=links)


def with_relative_textures(model: Model, folder: Path) -> Model:
    """Return `model` with the textures that are on this machine named from `folder`."""
    return with_textures(model, lambda x: relative_path(x, folder) if os.path.isfile(x) else None)


def _is_elsewhere(uri: str) -> bool:
    path = unquote(uri).removeprefix("file://")
    return os.path.isabs(path) and not existing_file(Path(path))


def note_missing_meshes(links: tuple[Link, ...], report: Report) -> None:
    """Make one finding for each folder whose mesh files were not found."""
    missing: dict[str, dict[str, None]] = defaultdict(dict)
    for shape in (shape for link in links for shape in (*link.visuals, *link.collisions)):
        if isinstance(mesh := shape.geometry, Mesh) and mesh.path is None:
            missing[mesh.uri.rpartition("/")[0]][mesh.uri] = None
        elif isinstance(mesh, Mesh) and _is_elsewhere(mesh.uri):
            message = f"There is no such file on this machine, so {mesh.path} is used."
            report.inform("mesh_relocated", mesh.uri, message)
    cure = f"Correct the path, or give the folder that holds the package in {PACKAGE_PATHS}."
    for folder, uris in missing.items():
        if len(uris) == 1:
            (uri,) = uris
            report.warn(MESH_MISSING, uri, f"This mesh was not found, and is not drawn. {cure}")
            continue
        names = ", ".join(uri.rpartition("/")[2] for uri in uris)
        message = f"{len(uris)} meshes were not found, and are not drawn: {names}. {cure}"
        report.warn(MESH_MISSING, folder or report.file_name, message)

"""The parts in CAD files, each as shapes that every model format can refer to."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np

from articulated_sim._limits import read_bytes
from articulated_sim._optional import require
from articulated_sim._text import LENGTHS
from articulated_sim.errors import InputError, ModelError, suggestion
from articulated_sim.formats.examples import example_paths
from articulated_sim.formats.gltf.document import Document
from articulated_sim.formats.gltf.reader import drawn_objects
from articulated_sim.formats.parts import as_parts
from articulated_sim.formats.report import within
from articulated_sim.formats.rigid.placing import Z_UP
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.link import Link
from articulated_sim.model.meshes import TriangleMesh, shape_meshes
from articulated_sim.model.shapes import Mesh
from articulated_sim.model.triangles import Color, transformed

_UNITS = {**LENGTHS, "in": 0.0254}
_UNITLESS, _GLTF, _STEP = (".stl", ".obj"), (".glb", ".gltf"), (".step", ".stp")
_MODELS = (".json", ".urdf", ".xacro", ".sdf", ".xml", ".usd", ".usda", ".usdc", ".usdz", ".prefab")
_PAINTS = (
    (0.80, 0.82, 0.85, 1.0),
    (0.27, 0.50, 0.74, 1.0),
    (0.85, 0.65, 0.30, 1.0),
    (0.38, 0.41, 0.46, 1.0),
    (0.36, 0.64, 0.56, 1.0),
)
_LARGEST = 30.0  # m; a larger part without a unit is more likely drawn in millimetres


def read_parts(
    paths: Iterable[str | os.PathLike[str]], *, unit: str | None = None
) -> tuple[list[Link], list[Finding]]:
    """Return a massless link for each object in the files, where it was drawn, and any doubts.

    Args:
        paths: GLB, STEP, STL or OBJ files, or folders of them.
        unit: Of the numbers in the files: "m", "cm", "mm" or "in". STEP states its own.

    Raises:
        ModelError: If a file is missing or cannot be read, or is huge and has no unit.
    """
    if unit is not None and unit not in _UNITS:
        raise InputError(f"The unit is {unit!r}. {suggestion(unit, _UNITS)}")
    parts: list[Link] = []
    taken: set[str] = set()
    doubtful: dict[str, float] = {}
    for path in (file for given in paths for file in _files(Path(given).expanduser())):
        meshes, suffix = _meshes(path, unit), path.suffix.lower()
        parts += as_parts(meshes, path.stem, taken)
        # glTF is in metres by its standard, which some CAD programs pass over.
        if unit is None and (suffix in _UNITLESS or (suffix in _GLTF and _size(meshes) > _LARGEST)):
            doubtful[path.name] = _size(meshes)
    return list(map(_painted, parts, itertools.cycle(_PAINTS))), _doubts(doubtful)


def _size(meshes: list[TriangleMesh]) -> float:
    return max(float(np.ptp(mesh.vertices, axis=0).max()) for mesh in meshes)


def _doubts(sizes: dict[str, float]) -> list[Finding]:
    if not sizes:
        return []
    largest = max(sizes, key=sizes.__getitem__)
    others = f" The same goes for {len(sizes) - 1} more of the files." * (len(sizes) > 1)
    message = (
        f"Its numbers are taken as metres, which makes it {sizes[largest]:.4g} m across.{others} "
        'Give unit="mm" if it was drawn in millimetres, or unit="m" if that is right.'
    )
    return [Finding("unit_assumed", Severity.WARNING, largest, message)]


def is_model_file(path: str | os.PathLike[str]) -> bool:
    """Tell whether a file is named as a saved model, rather than as parts."""
    return Path(path).suffix.lower() in _MODELS and not os.path.isdir(path)


def _painted(part: Link, color: Color) -> Link:
    """Give a bare part a colour of its own, which it keeps in whatever link it ends up."""
    return replace(part, visuals=tuple(replace(s, color=s.color or color) for s in part.visuals))


def _files(path: Path) -> list[Path]:
    kinds = (*_GLTF, *_STEP, *_UNITLESS)
    path = path if path.exists() else example_paths([".glb"]).get(str(path), path)
    if not path.exists():
        raise ModelError(f"There is no file or folder named {path}. Correct its name.")
    found = sorted(path.iterdir()) if path.is_dir() else [path]
    if files := [file for file in found if file.suffix.lower() in kinds]:
        return files
    raise ModelError(
        f"{path} holds no CAD parts. Give files that end in {', '.join(kinds)}; or to edit a "
        "model, Builder(load(path))."
    )


def _meshes(path: Path, unit: str | None) -> list[TriangleMesh]:
    suffix = path.suffix.lower()
    if suffix in _STEP:
        cascadio = require("cascadio", purpose="Reading STEP", extra="cad")
        if not (converted := cascadio.load(read_bytes(path, str(path)))):
            raise ModelError(f"{path} cannot be read as STEP. Export it again, or as GLB.")
        return [transformed(mesh, Z_UP.T) for mesh in _gltf_meshes(converted, path)]  # z is kept up
    if suffix in _GLTF:
        meshes = _gltf_meshes(read_bytes(path, str(path)), path)
    else:
        meshes = list(shape_meshes(Mesh(path.name, path=str(path))))
    if unit is None and suffix in _UNITLESS and (size := _size(meshes)) > _LARGEST:
        raise ModelError(
            f'{path} states no unit, and is {size:.4g} across. Give unit="mm", or unit="m" if it '
            "is that large."
        )
    return [replace(mesh, vertices=mesh.vertices * _UNITS[unit or "m"]) for mesh in meshes]


def _gltf_meshes(data: bytes, path: Path) -> list[TriangleMesh]:
    with within(str(path)):
        if meshes := list(drawn_objects(Document(data, path.parent))):
            return meshes
        raise ModelError("It holds no triangles. Export it with its meshes.")

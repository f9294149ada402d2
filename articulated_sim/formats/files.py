"""Loading a model in any format, chosen by content, and saving it, chosen by the file's name."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim._atomic import atomic_path
from articulated_sim._encoding import to_utf8
from articulated_sim.errors import InputError, ModelError, suggestion
from articulated_sim.formats.examples import example_paths
from articulated_sim.formats.extracted_meshes import as_meshes, meshed_findings, with_meshes_beside
from articulated_sim.formats.json_text import parse_json, shown
from articulated_sim.formats.mesh_paths import names_in
from articulated_sim.formats.native import document as native
from articulated_sim.formats.report import unreadable_text, within
from articulated_sim.formats.syntax import GIVE_A_MODEL, HEAD, TEXT, USD, syntax_of
from articulated_sim.formats.xml_text import parse_xml
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.model import Model

FilePath = str | os.PathLike[str]

_MJCF_SUFFIXES = (".xml", ".mjcf")
_MJCF = ("mujoco", "mujocoinclude")
_USD_SUFFIXES = (".usda", ".usdc", ".usd", ".usdz")
_SUFFIXES = (
    ".urdf",
    ".xacro",
    ".sdf",
    ".world",
    *_MJCF_SUFFIXES,
    ".json",
    ".prefab",
    ".unity",
    ".glb",
    ".gltf",
    *_USD_SUFFIXES,
)


def load(
    source: FilePath | bytes,
    *,
    floating: bool | None = None,
    package_paths: FilePath | Iterable[FilePath] = (),
    xacro_args: Mapping[str, Any] | None = None,
    articulation: str | None = None,
    variants: Mapping[str, str] | None = None,
) -> Model:
    """Read URDF, SDF, xacro, MJCF, USD, glTF, a Unity file or our JSON, whichever the content is.

    Args:
        source: A file, the name of a shipped example, or the document itself. A file in the
            current folder comes before an example of the same name.
        floating: Whether the base is free, or None to follow the file.
        package_paths: More folders that hold ROS packages, Gazebo models or Unity assets.
        xacro_args: Values for a xacro file's arguments.
        articulation: The one to read of a Unity scene's articulations or of an SDF world's
            models, or None for all.
        variants: For a USD stage, the variant to choose in each variant set of a name.

    Raises:
        ModelError: If there is no such file, or it holds no usable model, or is over a limit.
    """
    data, path = read_source(source)
    label = str(path or "The given text")
    if isinstance(package_paths, str | os.PathLike):
        package_paths = [package_paths]
    syntax = syntax_of(data, label)
    if variants and syntax not in USD:
        raise InputError(f"{label} is no USD stage, so leave variants out.")
    notes = []
    if syntax in TEXT:
        notes = unreadable_text(data := to_utf8(data), path.name if path else label)
    with within(label), np.errstate(all="ignore"):  # the model refuses what is not finite
        top = parse_xml(data) if syntax == "xml" else None
        is_sdf = top is not None and top.tag == "sdf"
        if articulation is not None and not (is_sdf or syntax == "yaml"):
            raise InputError(
                f"{label} is no Unity prefab or scene, or SDF, so leave articulation out."
            )
        if top is not None and is_sdf:
            from articulated_sim.formats.sdf.reader import read_sdf

            model = read_sdf(
                top,
                path=path,
                package_paths=package_paths,
                xacro_args=xacro_args,
                articulation=articulation,
            )
        elif top is not None and top.tag in _MJCF:
            from articulated_sim.formats.mjcf.reader import read_mjcf

            model = read_mjcf(data, top, path=path, floating=floating)
        elif top is not None:
            from articulated_sim.formats.urdf.reader import read_urdf

            model = read_urdf(
                top,
                path=path,
                floating=floating,
                package_paths=package_paths,
                xacro_args=xacro_args,
            )
        elif syntax == "yaml":
            from articulated_sim.formats.unity.scene.reader import read_scene

            model = read_scene(
                data, path=path, package_paths=package_paths, articulation=articulation
            )
        elif syntax in USD:
            from articulated_sim.formats.usd.reader import read_usd

            model = read_usd(data, path=path, syntax=syntax, variants=variants or {})
        else:
            model = _read_json(data, path, package_paths, binary=syntax == "glb")
        # In URDF and MJCF a base may hang on a joint, so their readers see to that.
        if top is None or is_sdf:
            model = _with_base(model, floating, notes)
    if xacro_args and (top is None or top.tag in _MJCF):
        message = "The file is not xacro, so it takes no arguments."
        subject = ", ".join(xacro_args)
        notes.append(Finding("xacro_argument_unused", Severity.WARNING, subject, message))
    return model.replace(notes=[*model.notes, *notes]) if notes else model


def read_source(source: FilePath | bytes) -> tuple[bytes, Path | None]:
    """Return the document that `load` reads for a source, and its file if it has one."""
    path = None if _is_document(source) else _find(source)
    return _read(path) if path else _given(source, "The given text"), path


def save(model: Model, path: FilePath) -> tuple[Finding, ...]:
    """Write a model as ``.json`` (lossless), ``.unity.json``, ``.urdf``, ``.glb``, USD or MJCF.

    MJCF is ``.xml`` or ``.mjcf``.
    USD is ``.usda``, ``.usdc``, ``.usd`` or ``.usdz``. It and GLB hold their meshes. For the
    others, meshes that came from inside another file go to a folder ``NAME_meshes`` beside it.

    Returns:
        What the format could not hold.

    Raises:
        InputError: If the name has another ending, or cannot be written. An old file stays whole.
    """
    if not isinstance(model, Model) or not isinstance(path, str | os.PathLike):
        given = f"{type(model).__name__} and a {type(path).__name__}"
        raise InputError(f"save was given a {given}. Give a Model, then a path.")
    path = os.path.expanduser(path)
    name, folder = path.lower(), Path(os.path.realpath(path)).parent
    meshed: tuple[Finding, ...] = ()
    if name.endswith(".unity.json"):
        model, meshed = as_meshes(model), tuple(meshed_findings(model))
    if name.endswith((".json", ".urdf")):
        model = with_meshes_beside(model, folder / os.path.basename(path))
    elif not name.endswith((".glb", *_USD_SUFFIXES, *_MJCF_SUFFIXES)):
        endings = ".json, .unity.json, .urdf, .xml, .mjcf, .glb, .usda, .usdc, .usd or .usdz"
        raise InputError(f"Cannot write {path}. End its name in {endings}.")
    with np.errstate(all="ignore"):  # what overflows is refused
        data, findings = _written(model, folder / os.path.basename(path))
    with atomic_path(path) as scratch:
        scratch.write_bytes(data)
    return *findings, *meshed, *_beyond_scenes(model, name)


def _beyond_scenes(model: Model, name: str) -> Iterator[Finding]:
    """Name what neither Unity, USD nor glTF has any term for, and lost textures."""
    springs = any(dof.spring for dof in model.dofs)
    parts = {"actuators": model.actuators, "springs of joints": springs, "the medium": model.medium}
    parts["sensors"] = model.sensors
    listed = ", ".join(what for what, present in parts.items() if present)
    if listed and name.endswith((".glb", *_USD_SUFFIXES)):
        message = f"Only our exact copy holds these, and other programs ignore it: {listed}."
        yield Finding("extension_used", Severity.WARNING, model.name, message)
    textured = any(shape.texture for link in model.links for shape in link.visuals)
    if textured and name.endswith((".glb", ".unity.json", *_USD_SUFFIXES, *_MJCF_SUFFIXES)):
        message = "The textures of its shapes are left out. Save as .json or .urdf to keep them."
        yield Finding("not_written", Severity.WARNING, model.name, message)
    if name.endswith(".unity.json") and (listed or model.keyframes):
        listed = ", ".join(filter(None, [listed, "keyframes" * bool(model.keyframes)]))
        message = f"Unity has none of these, so they are left out: {listed}. Save as .json."
        yield Finding("not_written", Severity.WARNING, model.name, message)


def _written(model: Model, path: Path) -> tuple[bytes, tuple[Finding, ...]]:
    name, folder = path.name.lower(), path.parent
    if name.endswith(_MJCF_SUFFIXES):
        from articulated_sim.formats.mjcf.writer import write_mjcf

        return write_mjcf(model, path=path)
    if name.endswith(".glb"):
        from articulated_sim.formats.gltf.writer import write_glb

        return write_glb(model)
    if name.endswith(_USD_SUFFIXES):
        from articulated_sim.formats.usd.writer import write_usd

        return write_usd(model, suffix=name[name.rindex(".") :])
    if name.endswith(".unity.json"):
        from articulated_sim.formats.unity.writer import write_unity

        return write_unity(model, folder=folder)
    if name.endswith(".json"):
        return native.write_native(model, folder=folder), ()
    from articulated_sim.formats.urdf.writer import write_urdf

    return write_urdf(model, folder=folder, name=path.name)


def _is_document(source: object) -> bool:
    if isinstance(source, str):
        marked = source.lstrip("\ufeff \t\r\n").startswith(("<", "{", "[{", "[ "))
        return (marked or "\n" in source.strip()) and not os.path.isfile(source)
    if not isinstance(source, bytes | bytearray | os.PathLike):
        raise InputError(
            f"Cannot load a {type(source).__name__}. Give a path, an example's name or a document."
        )
    return not isinstance(source, os.PathLike)


def _find(source: Any) -> Path:
    name = os.fsdecode(source)
    path = Path(os.path.expanduser(name))
    is_folder = os.path.isdir(path)
    if os.path.exists(path) and not is_folder:
        return path
    examples = example_paths() | example_paths([".glb"])
    if name in examples:
        return examples[name]
    if name and is_folder:
        inside = _models_in(path)
        cure = f"Name a file in it, such as {inside[0]}." if inside else GIVE_A_MODEL
        raise ModelError(f"{name} is a folder. {cure}")
    known = [*_models_in(path.parent), *examples]
    raise ModelError(f"There is no file or example named {name!r}. {suggestion(name, known)}")


def _models_in(folder: Path) -> list[str]:
    return [str(folder / name) for name in names_in(folder) if name.lower().endswith(_SUFFIXES)]


def _given(document: Any, label: str) -> bytes:
    limits.check_size(len(document), label)
    return document.encode(errors="replace") if isinstance(document, str) else bytes(document)


def _read(path: Path) -> bytes:
    if path.is_char_device():
        raise ModelError(f"{path} is a device. {GIVE_A_MODEL}")
    try:
        if path.is_file():  # a pipe can be read only once
            with path.open("rb") as file:
                syntax_of(file.read(HEAD), str(path))
        return limits.read_bytes(path, str(path))
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}. Check the file.") from None


def _read_json(
    data: bytes, path: Path | None, package_paths: Iterable[FilePath], *, binary: bool
) -> Model:
    """Read any of the formats that are JSON, of which GLB is the one in a `binary` container."""
    folder = path.resolve().parent if path else Path.cwd()
    name = path.name.split(".")[0] if path else ""
    document: Any = None if binary else parse_json(data)
    keys = document if isinstance(document, dict) else {}
    if binary or ("asset" in keys and "format" not in keys):
        from articulated_sim.formats.gltf.reader import read_gltf

        return read_gltf(data, folder=folder, name=name)
    if keys.get("format") == native.FORMAT or ("format" not in keys and "links" in keys):
        return native.read_native(document, folder=folder, package_paths=package_paths)
    from articulated_sim.formats.unity import vocabulary as unity
    from articulated_sim.formats.unity.reader import read_unity

    if keys.get("format", unity.FORMAT) != unity.FORMAT:
        cure = suggestion(keys["format"], [native.FORMAT, unity.FORMAT])
        raise ModelError(f"Its format is {shown(keys['format'])}. {cure}")
    return read_unity(document, folder=folder, name=name)


def _with_base(model: Model, floating: bool | None, notes: list[Finding]) -> Model:
    if floating is None:
        return model
    model = model.replace(floating=bool(floating))
    if floating and not any(root.joint for root in model.roots):
        message = "Joints or kinematic links tie it to the world, so it cannot float. Remove them."
        notes.append(Finding("floating_unused", Severity.WARNING, model.name, message))
    return model

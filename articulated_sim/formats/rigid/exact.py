"""The exact copy of a model that a scene file carries beside its standard content.

The copy comes with what the standard content read as when it was written. So a value that another
program has changed since can be told from one that was only rounded or restated, and it wins.
"""

from __future__ import annotations

import dataclasses
import math
import os
from typing import Any

from articulated_sim.errors import ModelError
from articulated_sim.formats.json_text import check_version, shown
from articulated_sim.formats.materials import Material
from articulated_sim.formats.mesh_paths import MESH_MISSING, with_meshes, with_textures
from articulated_sim.formats.names import claim_name, part_name
from articulated_sim.formats.native.codec import decode, encode
from articulated_sim.formats.native.version_1 import upgraded, with_old_defaults
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import Frame
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.joint import Joint
from articulated_sim.model.model import Model
from articulated_sim.model.shapes import Mesh, Shape, bare

KEY = "articulated_sim"
VERSION = 2

_LAYOUT = ("type", "parent", "child", "parent_frame", "child_frame", "axis")
_ROUNDING = 1e-6  # a program that saves the file again may do so in single precision


def exact_copy(model: Model, as_read: Model) -> dict[str, Any]:
    """Return the copy of an `embedded` model, whose standard content reads as `as_read`."""

    def portable(whole: Model, notes: tuple[Finding, ...]) -> Any:
        nameless = with_meshes(whole, lambda mesh, _: dataclasses.replace(mesh, path=None))
        nameless = with_textures(nameless, lambda path: "" if os.path.isabs(path) else None)
        return encode(nameless.replace(notes=notes))

    return {
        "version": VERSION,
        "model": portable(model, tuple(x for x in model.notes if x.code != MESH_MISSING)),
        "standard": portable(as_read, as_read.notes),
    }


def restored(now: Model, copy: Any, default: Material) -> Model:
    """Return the model of a file that reads as `now`, in a format with that `default` material."""
    if not isinstance(copy, dict):
        raise ModelError(f"Its {KEY} data is {shown(copy)}. Remove it, or write the file again.")
    check_version(copy.get("version"), VERSION)
    old = copy["version"] == 1
    exact, then = (
        decode(Model, with_old_defaults(copy.get(k)) if old else copy.get(k), where=f"{KEY}.{k}")
        for k in ("model", "standard")
    )
    try:
        if old:
            model = upgraded(_merged_model(exact, then, _as_version_1_read(now, default)))
        else:
            model = _merged_model(exact, then, now)
    except ModelError as error:
        message = (
            f"Another program changed it so that its {KEY} data no longer fits, and only its "
            f"standard content is read. {error}"
        )
        note = Finding("extension_stale", Severity.WARNING, now.name, message)
        return now.replace(notes=[*now.notes, note])
    said = {(x.code, x.subject) for x in then.notes if old}  # version 1 had other words for them
    new = (x for x in now.notes if x not in then.notes and (x.code, x.subject) not in said)
    notes = [*exact.notes, *new]
    for link in model.links:
        for mesh in (shape.geometry for shape in (*link.visuals, *link.collisions)):
            if isinstance(mesh, Mesh) and mesh.path is None:
                message = f"The mesh {mesh.uri} was not found when the file was written."
                notes.append(Finding(MESH_MISSING, Severity.WARNING, link.name, message))
    return model.replace(notes=list(dict.fromkeys(notes)))


def _as_version_1_read(model: Model, default: Material) -> Model:
    """Leave out what is read only since version 2, which would pass for another program's edit."""

    def plain(shape: Shape) -> Shape:
        friction = None if Material.of(shape) == default else shape.friction
        kept: dict[str, Any] = {
            "friction": friction,
            "restitution": shape.restitution,
            "groups": shape.groups,
        }
        return dataclasses.replace(bare(shape), **kept)

    links = [
        dataclasses.replace(x, collisions=(*map(plain, x.collisions),), self_collision=True)
        for x in model.links
    ]
    return model.replace(links=links)


def _merged_model(exact: Model, then: Model, now: Model) -> Model:
    models = exact, then, now
    parts = {
        key: _merged_parts(*(_by_name(getattr(model, key)) for model in models))
        for key in ("links", "joints", "couplings")
    }
    # Axes go by name, since the joint that has one may have been written as two.
    dofs = [dict(zip(model.dof_names, model.dofs, strict=True)) for model in models]

    def with_dofs(joint: Joint) -> Joint:
        versions = [[table[x] for table in dofs if x in table] for x in joint.dof_names]
        merged = tuple(_merged(*dof) if len(dof) == 3 else dof[-1] for dof in versions)
        return dataclasses.replace(joint, dofs=merged)

    parts["joints"] = [with_dofs(joint) for joint in parts["joints"]]
    base = exact if (then.root, then.floating) == (now.root, now.floating) else now
    gravity, contact = (
        _merged(*(getattr(m, key) for m in models)) for key in ("gravity", "contact")
    )
    return exact.replace(
        **parts, root=base.root, floating=base.floating, gravity=gravity, contact=contact
    )


def _by_name(parts: tuple[Any, ...]) -> dict[str, Any]:
    taken: set[str] = set()
    return {claim_name(f"{type(part).__name__} {part_name(part)!r}", taken): part for part in parts}


def _merged_parts(exact: dict[str, Any], then: dict[str, Any], now: dict[str, Any]) -> list[Any]:
    for name, part in then.items():
        if name not in exact and not _same(_bare(part), _bare(now.get(name))):
            raise ModelError(f"{name} stood in for something else, and was changed.")
    kept = [
        _merged(part, then[name], now[name]) if name in then else now.get(name, part)
        for name, part in exact.items()
        if name in now or name not in then
    ]
    return kept + [part for name, part in now.items() if name not in then and name not in exact]


def _bare(part: Any) -> Any:
    return dataclasses.replace(part, dofs=()) if isinstance(part, Joint) else part


def _merged(exact: Any, then: Any, now: Any) -> Any:
    """Return `exact`, but for what differs between `then` and `now`."""
    kind: Any = type(exact)
    alike = kind is type(then) is type(now)
    if isinstance(exact, Mesh):  # its triangles are in the standard content alone
        return now
    if alike and isinstance(exact, tuple) and any(map(dataclasses.is_dataclass, then)):
        if len(then) != len(now):
            return now
        return (*map(_merged, exact, then, now), *exact[len(then) :])
    if not (alike and dataclasses.is_dataclass(exact)) or isinstance(exact, Frame | Inertia):
        return exact if _same(then, now) else now
    values = {
        name: _merged(getattr(exact, name), getattr(then, name), getattr(now, name))
        for name in _fields(_bare(exact))
        if name != "dofs"
    }
    if isinstance(exact, Joint):  # frames and axis were restated together, so they change together
        moved = not all(_same(getattr(then, name), getattr(now, name)) for name in _LAYOUT)
        values |= {name: getattr(now if moved else exact, name) for name in _LAYOUT}
    return kind(**values)


def _fields(part: Any) -> list[str]:
    return [field.name for field in dataclasses.fields(part) if field.name != "path"]


def _same(a: Any, b: Any) -> bool:
    if type(a) is not type(b) or a == b:
        return bool(a == b)
    if isinstance(a, Frame):
        return bool(abs(a.matrix - b.matrix).max() < _ROUNDING)
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    if isinstance(a, float):
        return math.isclose(a, b, rel_tol=_ROUNDING, abs_tol=1e-11)
    return dataclasses.is_dataclass(a) and all(
        _same(getattr(a, name), getattr(b, name)) for name in _fields(a)
    )

"""The ``<articulated_sim>`` element: how a model differs from the standard URDF around it.

Its text is JSON with the keys of our own format. It names only what differs, so everything that
standard URDF can say is still said, and edited, there.
"""

from __future__ import annotations

import dataclasses
import math
import re
from collections.abc import Mapping
from typing import Any
from xml.etree.ElementTree import Element

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.json_text import check_version, format_json, parse_json, shown
from articulated_sim.formats.names import claim_name, part_name
from articulated_sim.formats.native.codec import TAG, Member, decode, encode, members
from articulated_sim.formats.native.version_1 import upgraded, with_old_defaults
from articulated_sim.model.couplings import Coupling
from articulated_sim.model.dof import Dof
from articulated_sim.model.frame import Frame
from articulated_sim.model.joint import Joint
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.sensors import Sensor

EXTENSION = "articulated_sim"
VERSION = 2

Patch = dict[str, Any]

_KINDS: dict[str, Any] = {"links": Link, "joints": Joint, "couplings": Coupling, "sensors": Sensor}
_SETTINGS: tuple[str, ...] = ("name", "root", "floating", "gravity", "contact", "plugins")
_SETTINGS += ("medium", "actuators", "keyframes")
_TABLES = (*_KINDS, "dofs", "order", "meshes")
_ROUNDING = 2e-15  # of a quaternion that has been through roll, pitch and yaw


def patch_element(patch: Patch) -> Element:
    """Return the element that holds `patch`."""
    element = Element(EXTENSION, version=str(VERSION))
    lines = format_json(patch).decode().rstrip().split("\n")
    element.text = "".join(f"\n    {line}" for line in lines) + "\n  "
    return element


def read_patch(robot: Element) -> Patch:
    """Return the patch in `robot`'s element, with its version; with no element it is empty."""
    elements = robot.findall(EXTENSION)
    if not elements:
        return {}
    if len(elements) > 1 or len(elements[0]):
        raise ModelError("it is repeated, or holds XML. Give one, whose text is a JSON object.")
    version = elements[0].get("version", "")
    if not re.fullmatch("[0-9]{1,9}", version):
        raise ModelError(f'its version is {version!r}. Give it version="{VERSION}".')
    check_version(int(version), VERSION)
    patch = _table(parse_json((elements[0].text or "").strip() or "{}"), "its text")
    for key, value in patch.items():
        if key in _TABLES:
            _table(value, key)
        elif key not in _SETTINGS:
            cure = suggestion(key, (*_SETTINGS, *_TABLES))
            raise ModelError(f"it has the unknown key {shown(key)}. {cure}")
    for uri, path in patch.get("meshes", {}).items():
        decode(str, path, where=f"meshes[{uri!r}]")
    return patch | {"version": int(version)}


def difference(standard: Model, model: Model) -> Patch:
    """Return the patch that makes `model` of `standard`."""
    patch = _changes(standard, model, _SETTINGS)
    order = {}
    for key, kind in _KINDS.items():
        old, new = _by_name(standard, key), _by_name(model, key)
        patch[key] = dict.fromkeys(name for name in old if name not in new)
        for name, part in new.items():
            if type(old.get(name)) is not type(part):
                patch[key][name] = _without(encode(part, kind), "dofs")
            elif changes := _changes(old[name], part, _without(_members_of(part), "dofs")):
                patch[key][name] = changes
        if [name for name in {**old, **new} if name in new] != list(new):
            order[key] = list(new)
    old, new = _dofs(standard), _dofs(model)
    dofs = {name: _changes(old.get(name, Dof()), dof, members(Dof)) for name, dof in new.items()}
    patch |= {"dofs": {name: dof for name, dof in dofs.items() if dof}, "order": order}
    return {key: value for key, value in patch.items() if value != {} or key in _SETTINGS}


def patched(standard: Model, patch: Patch) -> Model:
    """Return `standard` with `patch` applied."""
    if patch.get("version") == 1:  # which read no contacts from standard URDF
        patch = with_old_defaults(patch) | {"version": VERSION}
        return upgraded(patched(standard.replace(contact=None), patch))
    values = {key: _patched_parts(standard, key, patch) for key in _KINDS}
    old, changes = _dofs(standard), dict(patch.get("dofs", {}))

    def dof(name: str) -> Dof:
        data = _merged(encode(old.get(name, Dof())), changes.pop(name, {}))
        return decode(Dof, data, where=f"dofs[{name!r}]")

    joints = [dataclasses.replace(j, dofs=[*map(dof, j.dof_names)]) for j in values["joints"]]
    for name in changes:
        cure = suggestion(name, [axis for joint in joints for axis in joint.dof_names])
        raise ModelError(f"dofs names {name!r}, which is no joint axis. {cure}")
    given = {"contact": encode(standard.contact)}
    settings = {
        key: decode(members(Model)[key].kind, _merged(given.get(key), patch[key]), where=key)
        for key in _SETTINGS
        if key in patch
    }
    return standard.replace(**{**values, "joints": joints}, **settings)


def _patched_parts(standard: Model, key: str, patch: Patch) -> list[Any]:
    parts, kind = _by_name(standard, key), _KINDS[key]
    for name, changes in patch.get(key, {}).items():
        where = f"{key}[{name!r}]"
        if changes is None and parts.pop(name, None):
            continue
        mark = "name" if key == "links" else TAG  # tells a new part from a slip in a name
        if changes is None or not (name in parts or mark in _table(changes, where)):
            cure = suggestion(name, parts) + (f' A new one needs "{mark}".' if changes else "")
            raise ModelError(f"{key} names {name!r}, which the URDF lacks. {cure}")
        if "dofs" in _table(changes, where):
            raise ModelError(f'{where} has "dofs". Give them in the outer "dofs", by axis name.')
        replaced = name not in parts or (key in ("couplings", "sensors") and TAG in changes)
        base = {} if replaced else _without(encode(parts[name], kind), "dofs")
        label = {} if key == "couplings" else {"name": name}
        parts[name] = decode(kind, _merged(base | label, changes), where=where)
    listed = decode(tuple[str, ...], patch.get("order", {}).get(key, []), where=f"order.{key}")
    return [parts[name] for name in dict.fromkeys([*listed, *parts]) if name in parts]


def _by_name(model: Model, key: str) -> dict[str, Any]:
    taken: set[str] = set()
    return {claim_name(part_name(part), taken): part for part in getattr(model, key)}


def _dofs(model: Model) -> dict[str, Dof]:
    return {n: dof for j in model.joints for n, dof in zip(j.dof_names, j.dofs, strict=True)}


def _members_of(part: Any) -> dict[str, Member]:
    return members(part.__class__)


def _changes(old: Any, new: Any, fields: Any) -> Patch:
    changes = {}
    for name in fields:
        before, after = getattr(old, name), getattr(new, name)
        if _same(before, after):
            continue
        if dataclasses.is_dataclass(after) and type(before) is type(after):
            inner = _changes(before, after, _members_of(after))
            if isinstance(after, Frame) and _same_rotation(before, after):
                inner.pop("rotation", None)
            changes[name] = inner
        else:
            changes[name] = encode(after, _members_of(new)[name].kind)
    return changes


def _same(a: Any, b: Any) -> bool:
    if a == b or type(a) is not type(b):
        return bool(a == b)
    if isinstance(a, Frame):
        return a.position == b.position and _same_rotation(a, b)
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(_same, a, b))
    return dataclasses.is_dataclass(a) and not _changes(a, b, _members_of(a))


def _same_rotation(a: Any, b: Any) -> bool:
    opposite = [-entry for entry in b.rotation]
    return min(math.dist(a.rotation, b.rotation), math.dist(a.rotation, opposite)) < _ROUNDING


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, dict) and isinstance(changes, dict)):
        return changes
    return base | {key: _merged(base.get(key), value) for key, value in changes.items()}


def _without(table: Mapping[str, Any], *keys: str) -> dict[str, Any]:
    return {key: value for key, value in table.items() if key not in keys}


def _table(value: Any, where: str) -> Patch:
    if not isinstance(value, dict):
        raise ModelError(f"{where} is {shown(value)}. Give an object in curly brackets.")
    return value

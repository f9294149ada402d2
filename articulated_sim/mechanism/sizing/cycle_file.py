"""Reading a cycle: a CSV file, or JSON with waypoints, loads and motors."""

from __future__ import annotations

import dataclasses
import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from articulated_sim._encoding import to_utf8
from articulated_sim._limits import read_bytes
from articulated_sim._text import amount
from articulated_sim.errors import InputError, ModelError, suggestion
from articulated_sim.formats.examples import example_paths
from articulated_sim.formats.json_text import check_version, parse_json, shown
from articulated_sim.formats.native.codec import decode
from articulated_sim.mechanism.forces.loads import Load, Payload, checked_loads
from articulated_sim.mechanism.sizing.cycle import Cycle
from articulated_sim.mechanism.sizing.cycle_table import read_table
from articulated_sim.mechanism.sizing.motor import Motor
from articulated_sim.mechanism.sizing.waypoints import Waypoint
from articulated_sim.model.model import Model
from articulated_sim.model.motion import Profile
from articulated_sim.model.rotations import Vector3

if TYPE_CHECKING:
    from articulated_sim.mechanism.mechanism import Mechanism

_FORMAT, _VERSION = "articulated-sim-cycle", 1
_CONDITIONS = ("gravity", "loads", "payloads", "motors")
_KEYS = ("format", "version", "waypoints", "table", "profiles", *_CONDITIONS)
_EVERY_DRIVE = "*"
_JSON_START = re.compile(rb'\s*(\{\s*["}]|\[\s*[{\]])')  # not a title row in brackets


def read_cycle(path: str | os.PathLike[str], mechanism: Mechanism) -> Cycle:
    """Read a cycle for a mechanism from JSON or CSV, or the example of that name.

    Raises:
        ModelError: Naming the file, the place in it and the cure.
    """
    file = file_or_example(path, "cycles")
    with reading(file) as data:
        if file.suffix.lower() == ".json" or _JSON_START.match(to_utf8(data[:4096])):
            cycle = read_document(parse_json(data), file.parent, mechanism)
        else:
            cycle = read_table(data, mechanism, {})
    return dataclasses.replace(cycle, name=file.name)


def file_or_example(path: str | os.PathLike[str], folder: str) -> Path:
    """Return a user's file, or else the one of that name in a `folder` of the examples."""
    if os.path.isfile(file := Path(os.path.expanduser(path))):
        return file
    examples = (example_paths()["delta"].parent / folder).iterdir()
    return next((example for example in examples if example.stem == str(path)), file)


def read_motor(path: str | os.PathLike[str]) -> Motor:
    """Read a JSON object with the attributes of a `Motor`."""
    with reading(Path(os.path.expanduser(path))) as data:
        return decode(Motor, parse_json(data))


@contextmanager
def reading(file: Path) -> Iterator[bytes]:
    """Yield a file's content, and put its name before any fault that is found in it."""
    try:
        data = read_bytes(file, str(file))
    except ModelError:
        raise
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", error)
        raise ModelError(f"Cannot read {file}: {reason}. Check the file's name.") from None
    try:
        yield data
    except (InputError, ModelError) as error:
        raise ModelError(f"{file}: {error}") from None


def read_document(document: Any, folder: Path, mechanism: Mechanism) -> Cycle:
    """Return the cycle in parsed JSON; a table that it names is looked for in `folder`."""
    keys = document if isinstance(document, dict) else {"waypoints": document}
    if keys.get("format", _FORMAT) != _FORMAT:
        raise InputError(f"Its format is {shown(keys['format'])}. A cycle's is {_FORMAT!r}.")
    check_version(keys.get("version", _VERSION), _VERSION)
    for key in sorted(keys.keys() - _KEYS):
        raise InputError(f"It has the unknown key {shown(key)}. {suggestion(key, _KEYS)}")
    if ("waypoints" in keys) == ("table" in keys):
        raise InputError('Give it either "waypoints", or a CSV file\'s name as "table".')
    loads = [
        *decode(tuple[Load, ...], keys.get("loads", []), where="loads"),
        *decode(tuple[Payload, ...], keys.get("payloads", []), where="payloads"),
    ]
    profiles = _by_drive(Profile, keys, "profiles", mechanism)
    if "table" in keys:
        with reading(folder / decode(str, keys["table"], where="table")) as data:
            cycle = read_table(data, mechanism, profiles)
    else:
        waypoints = _waypoints(keys["waypoints"], mechanism.model)
        cycle = Cycle.through(mechanism, waypoints, profiles=profiles)
    return dataclasses.replace(
        cycle,
        loads=checked_loads(mechanism.model, loads),
        motors=_by_drive(Motor, keys, "motors", mechanism),
        gravity=decode(Vector3, keys["gravity"], where="gravity") if "gravity" in keys else None,
    )


def _by_drive(kind: type, keys: Mapping[str, Any], key: str, mechanism: Mechanism) -> dict:
    given = keys.get(key, {})
    if not isinstance(given, dict):
        raise InputError(
            f'{key} is {shown(given)}. Give an object with a key for each drive or "*".'
        )
    parts = {name: decode(kind, part, where=f"{key}[{name!r}]") for name, part in given.items()}
    if common := parts.pop(_EVERY_DRIVE, None):
        parts = {**dict.fromkeys(mechanism.driven, common), **parts}
    for name in parts:
        mechanism.model.dof_index(name)
    return parts


def _waypoints(items: Any, model: Model) -> Iterator[Waypoint]:
    if not isinstance(items, list):
        raise InputError(f"waypoints is {shown(items)}. Give a list in square brackets.")
    for number, item in enumerate(items, 1):
        try:
            yield _waypoint(item, model)
        except (InputError, ModelError) as error:
            raise InputError(f"Waypoint {number}: {error}") from None


def _waypoint(item: Any, model: Model) -> Waypoint:
    """Read one; positions may stand beside its other keys, or under "positions"."""
    kinds = {"link": str, "point": Vector3, "duration": float, "dwell": float}
    if not isinstance(item, dict) or not isinstance(item.get("positions", {}), dict):
        raise InputError(f'It is {shown(item)}. Give an object such as {{"crank": "90deg"}}.')
    options = {key: decode(kinds[key], item[key], where=key) for key in kinds if key in item}
    positions = {key: item[key] for key in item if key not in (*kinds, "positions", "target")}
    for key in sorted(positions.keys() - model.dof_names):
        known = [*model.dof_names, *kinds, "positions", "target"]
        raise InputError(f"It has the unknown key {shown(key)}. {suggestion(key, known)}")
    for name, value in {**positions, **item.get("positions", {})}.items():
        positions[name] = amount(str(value), turns=model.dof_turns[model.dof_index(name)])
        if not math.isfinite(positions[name]):
            raise InputError(f'{name} is {shown(value)}. Give a number, "90deg" or "25mm".')
    return Waypoint(positions, target=item.get("target"), **options)

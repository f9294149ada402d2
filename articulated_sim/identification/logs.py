"""Logs of positions and efforts, from CSV files, ROS bags and arrays."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from articulated_sim._limits import read_bytes
from articulated_sim._optional import require
from articulated_sim.engine.inputs import numbers
from articulated_sim.errors import ArticulationError, InputError, MissingDependencyError
from articulated_sim.identification.titles import EFFORT, POSITION, RATE, TIME, Title, Titles
from articulated_sim.mechanism.sizing.spreadsheet import Sheet
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

_BAGS = (".mcap", ".db3", ".bag")
_JOINT_STATE = "sensor_msgs/msg/JointState"
_SLOWEST = 0.5  # s between samples: more is likelier to be another unit


class Log(NamedTuple):
    """Arrays of shape (samples, dofs), with NaN for what a sample lacks.

    Attributes:
        name: For messages.
        unused: The columns or joints that match nothing in the model.
    """

    name: str
    times: Array
    positions: Array
    efforts: Array
    unused: tuple[str, ...]


def read_logs(given: Any, model: Model, names: Mapping[str, str], topic: str | None) -> list[Log]:
    """Read one log or several. Each is a path, or arrays by name."""
    several = isinstance(given, Iterable) and not (isinstance(given, str) or hasattr(given, "keys"))
    sources, titles, logs = list(given) if several else [given], Titles(model, names), []
    if not sources:
        raise InputError("There is no log. Give a CSV file, an MCAP file, a ROS bag or arrays.")
    for number, source in enumerate(sources, 1):
        is_path = isinstance(source, str | os.PathLike)
        name = os.fspath(source) if is_path else f"log {number}" if several else "the log"
        try:
            parts = (
                _file(Path(name).expanduser(), titles, topic)
                if is_path
                else _arrays(source, model, titles)
            )
            logs.append(_assembled(name, *parts, model))
        except MissingDependencyError:
            raise
        except OSError as error:
            raise InputError(f"Cannot read {name}: {error.strerror or error}.") from error
        except ArticulationError as error:
            raise InputError(f"Cannot use {name}. {error}") from error
    return logs


Columns = dict[str, tuple[Title, Array]]


def _file(path: Path, titles: Titles, topic: str | None) -> tuple[Columns, list[str]]:
    path = path.parent if path.name == "metadata.yaml" else path
    if path.is_dir() or path.suffix.lower() in _BAGS:
        return _bag(path, titles, topic)
    sheet = Sheet(read_bytes(path), titles.score)
    header = sheet.header.cells
    read = {i: t for i, text in enumerate(header) if (t := titles.read(text)) is not None}
    used = [i for i, title in read.items() if title.quantity != RATE]
    if not sheet.rows:
        raise InputError("It has no row under its header.")
    if twice := [header[i] for i in used if header.index(header[i]) != i]:
        raise InputError(f"It has two columns {twice[0]!r}. Keep one.")
    clocks = [i for i in used if read[i].quantity == TIME]
    columns = zip(used, sheet.columns(used, optional=[], clocks=clocks), strict=True)
    unused = [text for i, text in enumerate(header) if text and i not in read]
    return {header[i]: (read[i], column.values) for i, column in columns}, unused


def _arrays(source: Any, model: Model, titles: Titles) -> tuple[Columns, list[str]]:
    if not hasattr(source, "keys"):
        raise InputError(
            f'It is a {type(source).__name__}. Give a path, or {{"times": ..., "positions": ..., '
            '"efforts": ...}.'
        )
    flat: dict[str, Any] = {}
    for key in source.keys():  # noqa: SIM118 (a DataFrame is no Mapping)
        values = source[key]
        if key in ("positions", "velocities", "efforts") and not isinstance(values, Mapping):
            rows = numbers(values, key)
            if rows.shape[1:] != (len(model.dofs),):
                raise InputError(
                    f"{key} has shape {rows.shape}. Give (samples, {len(model.dofs)})."
                )
            values = dict(zip(model.dof_names, rows.T, strict=True))
        nested = isinstance(values, Mapping)
        flat |= {f"{name}.{key}": x for name, x in values.items()} if nested else {str(key): values}
    read = {text: title for text in flat if (title := titles.read(text)) is not None}
    columns = {
        x: (title, numbers(flat[x], x)) for x, title in read.items() if title.quantity != RATE
    }
    return columns, [text for text in flat if text not in read]


def _bag(path: Path, titles: Titles, topic: str | None) -> tuple[Columns, list[str]]:
    highlevel, typesys = (
        require(f"rosbags.{module}", purpose="Reading a bag", extra="record")
        for module in ("highlevel", "typesys")
    )
    path.stat()
    types = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
    try:
        with highlevel.AnyReader([path], default_typestore=types) as reader:
            states = [each for each in reader.connections if each.msgtype == _JOINT_STATE]
            chosen = _topic(sorted({each.topic for each in states}), topic)
            messages = [
                (received, reader.deserialize(data, connection.msgtype))
                for connection, received, data in reader.messages(
                    [x for x in states if x.topic == chosen]
                )
            ]
    except ArticulationError:
        raise
    except Exception as error:  # the library lets those of sqlite, zstd and struct through
        raise InputError(
            f"It is no whole bag: {error} Try `ros2 bag reindex` or `mcap recover`."
        ) from error
    stamps = [10**9 * m.header.stamp.sec + m.header.stamp.nanosec for _, m in messages]
    stamps = stamps if any(stamps) else [received for received, _ in messages]
    times = 1e-9 * (np.array(stamps, np.int64) - min(stamps, default=0))
    columns: Columns = {TIME: (Title(TIME, -1, 1.0), times)}
    unused: dict[str, None] = {}
    for row, (_, message) in enumerate(messages):
        for quantity, values in (POSITION, message.position), (EFFORT, message.effort):
            for name, value in zip(message.name, values, strict=False):
                if (index := titles.axis(name)) is None:
                    unused[name] = None
                    continue
                if (key := f"{name}.{quantity}") not in columns:
                    columns[key] = Title(quantity, index, 1.0), np.full(len(times), np.nan)
                columns[key][1][row] = value
    return columns, list(unused)


def _topic(topics: list[str], wanted: str | None) -> str:
    likely = [name for name in topics if name.endswith("/joint_states")] or topics
    found = likely if wanted is None else [x for x in topics if x.strip("/") == wanted.strip("/")]
    if len(found) != 1:
        listed = ", ".join(topics) or "none"
        raise InputError(f"Its topics of JointState are: {listed}. Name one of them as the topic.")
    return found[0]


def _assembled(name: str, columns: Columns, unused: list[str], model: Model) -> Log:
    places: dict[tuple[str, int], str] = {}
    for text, (title, _) in columns.items():
        if (other := places.setdefault(title[:2], text)) != text:
            raise InputError(f"The columns {other!r} and {text!r} mean the same. Keep one.")
    if (TIME, -1) not in places:
        others = f" Its other columns are {listed(unused)}." if unused else ""
        raise InputError(f"It has no column of time. Give one the title time.{others}")
    clock, times = columns.pop(places[TIME, -1])
    if times.ndim != 1 or len(times) < 2 or not np.isfinite(times).all():
        raise InputError("Its times are not a list of finite numbers. Give one for each sample.")
    times = clock.factor * (times - times[0])
    steps = np.diff(np.unique(times))
    if not len(steps) or np.median(steps) > _SLOWEST:
        raise InputError(
            f"Its samples are {np.median(steps) if len(steps) else 0:g} s apart. "
            "If the times are not seconds, put their unit in the title, as in time [ms]."
        )
    arrays = {
        quantity: np.full((len(times), len(model.dofs)), np.nan) for quantity in (POSITION, EFFORT)
    }
    for text, (title, values) in columns.items():
        if values.shape != times.shape or np.isinf(values).any():
            raise InputError(
                f"{text!r} does not have a finite number for each of the {len(times)} times."
            )
        arrays[title.quantity][:, title.axis] = title.factor * values
    return Log(name, times, arrays[POSITION], arrays[EFFORT], tuple(unused))


def listed(names: Iterable[str], most: int = 12) -> str:
    """Return names for a message."""
    quoted = [repr(name) for name in names]
    return ", ".join(quoted[:most]) + f" and {len(quoted) - most} more" * (len(quoted) > most)

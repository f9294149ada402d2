"""A sizing as files: its samples, its figures and its report."""

from __future__ import annotations

import csv
import dataclasses
import io
import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from articulated_sim._atomic import atomic_path
from articulated_sim._text import cell_text
from articulated_sim.errors import InputError
from articulated_sim.formats.json_text import format_json
from articulated_sim.formats.native.codec import encode
from articulated_sim.mechanism.sizing.motor import Verdict
from articulated_sim.mechanism.sizing.records import CycleRecord

_HEADER = {"format": "articulated-sim-sizing", "version": 1}


def save(sizing: CycleRecord, path: str | os.PathLike[str]) -> None:
    """Write the file that the name's ending asks for."""
    content = writer_for(path)(sizing)
    with atomic_path(os.path.expanduser(path)) as scratch:
        scratch.write_bytes(content)


def writer_for(path: str | os.PathLike[str]) -> Callable[[CycleRecord], bytes]:
    """Return what makes the content of that file, or refuse at once if nothing can."""
    name = os.fspath(path).lower()
    if name.endswith(".csv"):
        return _samples
    if name.endswith(".json"):
        return lambda sizing: format_json(summary(sizing))
    if name.endswith((".html", ".htm")):
        from articulated_sim.mechanism.sizing.report import report

        return report
    raise InputError(f"Cannot write {path}. End its name in .csv, .json or .html.")


def summary(sizing: CycleRecord) -> dict[str, Any]:
    """Return the figures as plain data."""
    drive_figures = ("peak", "rms", "peak_external", "peak_speed", "peak_power")
    bearing_figures = ("peak_force", "rms_force", "peak_moment")
    return {
        **_HEADER,
        "model": sizing.name,
        "duration": sizing.duration,
        "samples": len(sizing.times),
        "conditions": list(sizing.conditions),
        "drives": {
            name: {
                "turns": drive.turns,
                **_figures(drive, drive_figures),
                "verdict": _verdict(drive.verdict) if drive.verdict else None,
            }
            for name, drive in sizing.drives.items()
        },
        "bearings": {
            name: {**_figures(bearing, bearing_figures), "determined": bearing.determined}
            for name, bearing in sizing.bearings.items()
        },
        "findings": [dataclasses.asdict(finding) for finding in sizing.findings],
    }


def _figures(record: object, names: tuple[str, ...]) -> dict[str, float | None]:
    values = {name: getattr(record, name) for name in names}
    return {name: value if math.isfinite(value) else None for name, value in values.items()}


def _verdict(verdict: Verdict) -> dict[str, Any]:
    return {
        "fits": verdict.fits,
        "margin": verdict.margin,
        "limited_by": verdict.limited_by.value,
        "peak": float(abs(verdict.efforts).max()),
        "rms": verdict.rms,
        "peak_speed": float(abs(verdict.speeds).max()),
        "motor": encode(verdict.motor),
    }


def _samples(sizing: CycleRecord) -> bytes:
    columns = {"time": sizing.times}
    for name, drive in sizing.drives.items():
        columns[f"{name}.position"] = drive.positions
        columns[f"{name}.velocity"] = drive.velocities
        columns[f"{name}.acceleration"] = drive.accelerations
        columns[f"{name}.effort"] = drive.efforts
        columns[f"{name}.external"] = drive.external
        columns[f"{name}.power"] = drive.powers
    for name, bearing in sizing.bearings.items():
        for quantity, vectors in ("force", bearing.forces), ("moment", bearing.moments):
            for axis, values in zip("xyz", vectors.T, strict=True):
                columns[f"{name}.{quantity}_{axis}"] = values
        columns[f"{name}.determined"] = np.full(len(sizing.times), int(bearing.determined))
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(cell_text, columns))
    for row in zip(*(column.tolist() for column in columns.values()), strict=True):
        writer.writerow("" if math.isnan(value) else value for value in row)
    return text.getvalue().encode(errors="backslashreplace")

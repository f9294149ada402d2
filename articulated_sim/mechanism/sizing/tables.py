"""The figures of a sizing, in rows for a person."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import NamedTuple

from articulated_sim._text import effort_unit, figure, si_unit, table
from articulated_sim.mechanism.sizing.records import CycleRecord


class Table(NamedTuple):
    """A `title`, `rows` with the header first, and a "<" or ">" to `align` each column."""

    title: str
    rows: list[tuple[str, ...]]
    align: str


def headline(sizing: CycleRecord) -> str:
    """Return one line about the cycle."""
    return f"{sizing.name}: a cycle of {sizing.duration:.4g} s, in {len(sizing.times):,} samples"


def text_tables(sizing: CycleRecord) -> str:
    """Return every table as columns of text."""
    return "\n\n".join([headline(sizing), *(table(t.rows, t.align) for t in tables(sizing))])


def tables(sizing: CycleRecord) -> Iterator[Table]:
    """Yield the drives, then the motors and the bearings if there are any."""
    for found in _drives(sizing), _motors(sizing), _bearings(sizing):
        if len(found.rows) > 1:
            yield found


def _drives(sizing: CycleRecord) -> Table:
    rows: list[tuple[str, ...]] = [("drive", "peak", "RMS", "external", "peak speed", "peak power")]
    for name, drive in sizing.drives.items():
        efforts = drive.peak, drive.rms, drive.peak_external
        rows.append(
            (
                name,
                *(_amount(effort, effort_unit(drive.turns)) for effort in efforts),
                _amount(drive.peak_speed, f"{si_unit(drive.turns)}/s"),
                _amount(drive.peak_power, "W"),
            )
        )
    return Table("Drives", rows, "<>>>>>")


def _motors(sizing: CycleRecord) -> Table:
    rows: list[tuple[str, ...]] = [("drive", "motor", "gear", "peak", "RMS", "speed", "verdict")]
    for name, drive in sizing.drives.items():
        if verdict := drive.verdict:
            turns = drive.turns or verdict.motor.gear_ratio != 1
            speed = abs(verdict.speeds).max()
            rows.append(
                (
                    name,
                    verdict.motor.name,
                    f"{verdict.motor.gear_ratio:.5g}",
                    _amount(abs(verdict.efforts).max(), effort_unit(turns)),
                    _amount(verdict.rms, effort_unit(turns)),
                    _amount(speed * 30 / math.pi, "rpm") if turns else _amount(speed, "m/s"),
                    str(verdict),
                )
            )
    return Table("Motors, at their shafts", rows, "<<>>>><")


def _bearings(sizing: CycleRecord) -> Table:
    rows: list[tuple[str, ...]] = [("bearing", "peak force", "RMS force", "peak moment", "")]
    for name, bearing in sizing.bearings.items():
        rows.append(
            (
                name,
                _amount(bearing.peak_force, "N"),
                _amount(bearing.rms_force, "N"),
                _amount(bearing.peak_moment, "N m"),
                "" if bearing.determined else "partly undetermined",
            )
        )
    return Table("Bearings", rows, "<>>><")


def _amount(value: float, unit: str) -> str:
    return figure(value) + f" {unit}" * (not math.isnan(value))

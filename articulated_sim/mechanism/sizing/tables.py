"""The figures of a sizing, in rows for a person."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from articulated_sim._text import cell_text, effort_unit, figure, si_unit, table
from articulated_sim.mechanism.sizing.duty import Shaft, checks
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


def csv_tables(sizing: CycleRecord) -> bytes:
    """Return every table and its conditions for a spreadsheet, with units in cells of their own."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow([cell_text(headline(sizing))])
    for title, (header, *rows), align in tables(sizing):
        writer.writerows([[], [title]])
        widths = [1 + (side == ">") for side in align]
        writer.writerow(
            x for name, n in zip(header, widths, strict=True) for x in (name, "unit")[:n]
        )
        for row in rows:
            writer.writerow(x for cell, n in zip(row, widths, strict=True) for x in _cells(cell, n))
    for title, lines in ("Conditions", sizing.conditions), ("Findings", sizing.findings):
        if lines:
            writer.writerows([[], [title], *([cell_text(str(line))] for line in lines)])
    return text.getvalue().encode("utf-8-sig", errors="backslashreplace")


def _cells(cell: str, count: int) -> tuple[str, ...]:
    amount = re.fullmatch(r"(-?[\d.]+(?:e[+-]\d+)?) ?(.*)", cell) if count == 2 else None
    return amount.groups() if amount else (cell_text(cell), "")[:count]


def tables(sizing: CycleRecord) -> Iterator[Table]:
    """Yield the drives, then the motors, their checks and the bearings if there are any."""
    for found in _drives(sizing), _motors(sizing), _checks(sizing), _bearings(sizing):
        if len(found.rows) > 1:
            yield found


def _drives(sizing: CycleRecord) -> Table:
    rows: list[tuple[str, ...]] = [
        ("drive", "peak", "RMS", "external", "peak speed", "peak power", "stroke")
    ]
    for name, drive in sizing.drives.items():
        efforts = drive.peak, drive.rms, drive.peak_external
        rows.append(
            (
                name,
                *(_amount(effort, effort_unit(drive.turns)) for effort in efforts),
                _amount(drive.peak_speed, f"{si_unit(drive.turns)}/s"),
                _amount(drive.peak_power, "W"),
                _amount(drive.stroke, si_unit(drive.turns)),
            )
        )
    return Table("Drives", rows, "<>>>>>>")


def _motors(sizing: CycleRecord) -> Table:
    rows: list[tuple[str, ...]] = [("drive", "motor", "gear", "peak", "RMS", "speed", "verdict")]
    for name, drive in sizing.drives.items():
        if verdict := drive.verdict:
            shaft = Shaft.of(verdict.motor, turns=drive.turns)
            rows.append(
                (
                    name,
                    verdict.motor.name,
                    f"{verdict.motor.gear_ratio:.5g}",
                    _amount(abs(verdict.efforts).max(), shaft.effort),
                    _amount(verdict.rms, shaft.effort),
                    shaft.speed_text(abs(verdict.speeds).max()),
                    str(verdict),
                )
            )
    return Table("Motors, at their shafts", rows, "<<>>>><")


def _checks(sizing: CycleRecord) -> Table:
    rows: list[tuple[str, ...]] = [("drive", "check", "needed", "motor's bound", "margin")]
    for name, drive in sizing.drives.items():
        if drive.verdict:
            rows += [(name, *row) for row in checks(drive.verdict, turns=drive.turns)]
    return Table("What the verdicts rest on", rows, "<<>>>")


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

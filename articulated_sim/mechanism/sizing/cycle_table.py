"""A cycle from a CSV file: timed samples, or waypoints."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from articulated_sim._encoding import UNREADABLE
from articulated_sim.errors import InputError, suggestion
from articulated_sim.mechanism.sizing.cycle import Cycle
from articulated_sim.mechanism.sizing.rates import differentiate, quiet_stride, unrounded_times
from articulated_sim.mechanism.sizing.spreadsheet import Column, Sheet
from articulated_sim.mechanism.sizing.titles import ORDERS, Title, Titles, is_unit_row
from articulated_sim.mechanism.sizing.waypoints import SHORTEST_TIME, Waypoint
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.motion import Profile
from articulated_sim.model.rotations import Array

if TYPE_CHECKING:
    from articulated_sim.mechanism.mechanism import Mechanism

_MOST_WAYPOINTS = 60  # timed rows, beyond which they are always samples


def read_table(data: bytes, mechanism: Mechanism, profiles: Mapping[str, Profile]) -> Cycle:
    """Return the cycle in a CSV file's content."""
    table = _Table(data, mechanism)
    times = table.times()
    if times is None:
        cycle = table.waypoints(table.timing("duration"), profiles)
    elif table.is_coarse(times):
        message = (
            "The rows are too far apart to be samples, so each is a waypoint at which the drives "
            "come to rest. Give more rows, or velocities, for a motion that passes through them."
        )
        table.note("rows_are_waypoints", Severity.WARNING, "time", message)
        cycle = table.waypoints(np.diff(times, prepend=times[0]), profiles)
        cycle = replace(cycle, times=cycle.times + times[0])
    else:
        cycle = table.samples(times)
    return replace(cycle, findings=(*table.findings, *cycle.findings))


class _Table:
    """The columns of a sheet that describe a mechanism's motion, in SI units."""

    def __init__(self, data: bytes, mechanism: Mechanism) -> None:
        self._mechanism, self._titles = mechanism, Titles(mechanism.model)
        self.findings: list[Finding] = []
        sheet = Sheet(data, lambda cells: sum(bool(self._titles.read(cell)) for cell in cells))
        has_units = bool(sheet.rows) and is_unit_row(sheet.rows[0].cells)
        units = sheet.rows.pop(0).cells if has_units else []
        used = self._without_followers(self._read_header(sheet, units))
        if len(sheet.rows) < 2:
            raise InputError("It has fewer than two rows under its header. Give at least two.")
        self._lines = [row.line for row in sheet.rows]
        self._columns: dict[tuple[str, str], Column] = {}
        optional = [i for i, title in used.items() if title.quantity in ("duration", "dwell")]
        clocks = [i for i, t in used.items() if not t.axis and self._titles.factor(t) == 1]
        columns = sheet.columns(list(used), optional=optional, clocks=clocks)
        for title, column in zip(used.values(), columns, strict=True):
            if title[:2] in self._columns:
                what = f"{title.axis} {title.quantity}".strip()
                raise InputError(f"Two columns give the {what}. Keep one.")
            factor = self._titles.factor(title)
            self._columns[title[:2]] = Column(factor * column.values, factor * column.resolution)
            self._doubt_radians(title, column.values)

    def _read_header(self, sheet: Sheet, units: list[str]) -> dict[int, Title]:
        used, unknown = {}, {}
        foreign = not all(name.isascii() for name in self._mechanism.model.dof_names)
        for index, text in enumerate(sheet.header.cells):
            title, below = self._titles.read(text), "".join(units[index : index + 1])
            if UNREADABLE in text + below and (title or foreign or self._may_be_known(text)):
                raise InputError(
                    f"It is not Unicode, so the title or unit of {text!r} cannot be read. "
                    "Save it as CSV UTF-8."
                )
            if title:
                used[index] = title._replace(unit=title.unit or below)
            elif near := self._titles.nearest(text):
                raise InputError(f"It has a column {text!r}. Did you mean {near!r}?")
            elif text:
                unknown[index] = text
        if not any(title.quantity == "position" for title in used.values()):
            raise InputError(
                f"No column in line {sheet.header.line} is named after a joint axis. "
                f"{suggestion('', self._mechanism.driven or self._mechanism.model.dof_names)}"
            )
        timed = any(title.quantity in ("time", "duration") for title in used.values())
        for index, text in unknown.items():
            if not timed and sheet.has_numbers(index):
                raise InputError(
                    f"No column is titled 'time' or 'duration'. If {text!r} is one of those, "
                    "rename it; if not, remove it."
                )
            message = "This column names no joint axis, and is not used."
            self.note("column_unused", Severity.WARNING, text, message)
        return {index: title for index, title in used.items() if title.quantity != "result"}

    def _may_be_known(self, text: str) -> bool:
        """What cannot be read is most often the sign of a unit."""
        return bool(self._titles.nearest(text) or self._titles.read(text.replace(UNREADABLE, "°")))

    def _without_followers(self, used: dict[int, Title]) -> dict[int, Title]:
        """Drop the axes that follow from the drives, as in a recording of the whole mechanism."""
        axes, driven = {title.axis for title in used.values()} - {""}, set(self._mechanism.driven)
        if not driven or not driven < axes:
            return used
        message = "These axes are not driven, so their columns are not used."
        self.note("column_unused", Severity.INFO, ", ".join(sorted(axes - driven)), message)
        return {index: title for index, title in used.items() if title.axis not in axes - driven}

    def _doubt_radians(self, title: Title, values: Array) -> None:
        model = self._mechanism.model
        if title.quantity != "position" or title.unit:
            return
        turns = model.dof_turns[model.dof_index(title.axis)]
        if turns and (largest := abs(values).max()) > 4 * math.tau:
            message = (
                f"Its column has no unit and reaches {largest:g}, which is taken as radians. "
                f"Title it '{title.axis} [deg]' or '{title.axis} [rad]'."
            )
            self.note("unit_assumed", Severity.WARNING, title.axis, message)

    def note(self, code: str, severity: Severity, subject: str, message: str) -> None:
        self.findings.append(Finding(code, severity, subject, message))

    def _values(self, quantity: str) -> dict[str, Array]:
        return {axis: c.values for (kind, axis), c in self._columns.items() if kind == quantity}

    def timing(self, quantity: str) -> Array:
        """Return the durations or the dwells, 0 if there are none."""
        return self._values(quantity).get("", np.zeros(len(self._lines)))

    def times(self) -> Array | None:
        """Return the times, or None for a list of waypoints."""
        if (column := self._columns.get(("time", ""))) is None:
            if self._values("velocity") or self._values("acceleration"):
                raise InputError("It has rates but no times. Add a column titled 'time'.")
            return None
        if self._values("duration") or self._values("dwell"):
            raise InputError("It has times, and durations or dwells too. Keep one kind.")
        if (stalled := np.flatnonzero(np.diff(column.values) < SHORTEST_TIME)).size:
            row = stalled[0] + 1
            raise InputError(
                f"Line {self._lines[row]} has the time {column.values[row]:g} s, after "
                f"{column.values[row - 1]:g} s. Sort the rows by time, or save more digits."
            )
        times = unrounded_times(*column)
        if times is not column.values:
            message = "The times are even steps, rounded. The even steps are used."
            self.note("times_rounded", Severity.INFO, "time", message)
        return times

    def is_coarse(self, times: Array) -> bool:
        """Tell whether a row jumps so far that the motion between rows cannot be known."""
        if self._values("velocity") or len(times) > _MOST_WAYPOINTS:
            return False
        columns = self._values("position").values()
        slopes = [np.diff(values) / np.diff(times) for values in columns]
        steady = len(times) > 2 and all(np.allclose(slope, slope[0], 1e-3, 0) for slope in slopes)
        return not steady and any(abs(np.diff(x)).max() > np.ptp(x) / 3 for x in columns)

    def waypoints(self, durations: Array, profiles: Mapping[str, Profile]) -> Cycle:
        """Return the cycle that comes to rest at each row."""
        positions = self._values("position")
        points = [
            Waypoint({name: x[row] for name, x in positions.items()}, duration=time, dwell=dwell)
            for row, (time, dwell) in enumerate(zip(durations, self.timing("dwell"), strict=True))
        ]
        return Cycle.through(self._mechanism, points, profiles=profiles)

    def samples(self, times: Array) -> Cycle:
        """Return the cycle that passes through each row."""
        positions, velocities, accelerations = map(self._values, ORDERS)
        for name in positions:
            if name in velocities:
                continue
            stride = quiet_stride(times, *self._columns["position", name])
            velocities[name], second = differentiate(times, positions[name], stride)
            if accelerations.setdefault(name, second) is second and stride > 1:
                message = (
                    f"Its positions have few digits, so accelerations are taken over {2 * stride} "
                    "rows, and shorter peaks are lost. Save more digits, or add its acceleration."
                )
                self.note("samples_rounded", Severity.WARNING, name, message)
        return Cycle(times, positions, velocities=velocities, accelerations=accelerations)

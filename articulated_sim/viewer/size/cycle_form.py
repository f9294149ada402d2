"""The Size tab's first page: which cycle to run, and under which loads."""

from __future__ import annotations

import csv
import io
import math
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from articulated_sim._encoding import to_utf8
from articulated_sim.errors import InputError
from articulated_sim.mechanism import Cycle, Load, Mechanism, Payload, Waypoint, read_cycle
from articulated_sim.mechanism.forces.loads import Loads, checked_loads
from articulated_sim.mechanism.sizing.cycle_file import file_or_example
from articulated_sim.mechanism.sizing.cycle_table import read_table
from articulated_sim.mechanism.sizing.recorder import load_sentence
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench.axes import outermost_link
from articulated_sim.viewer.panels.base import Panel, row, show_if
from articulated_sim.viewer.panels.fields import NumbersField
from articulated_sim.viewer.size.sweep import sweep
from articulated_sim.viewer.text import status_html

SWEEP, TABLE, FILE, GIVEN = "sweep each drive", "edit a table", "load a file", "from a cell"
_LARGEST_EDITED = 20_000  # bytes of a CSV file that become the table


class CycleForm(ipywidgets.VBox):
    """Shows only the fields that count, and names whatever else does.

    Args:
        panel: The one that it is on.
        on_input: Called when the user changes anything.
        on_cycle: Given each cycle as it is read or planned.
    """

    def __init__(
        self, panel: Panel, on_input: Callable[[], None], on_cycle: Callable[[Cycle], None]
    ) -> None:
        self._panel, self._on_input, self._on_cycle = panel, on_input, on_cycle
        self._given: Cycle | None = None
        self._planned: Cycle | None = None
        self._loads: tuple[Load | Payload, ...] = ()
        self._picked: str | None = None  # the loaded link, once the user has chosen one
        self._offered = ""  # the table, until the user edits it

        self._source = ipywidgets.Dropdown(description="Cycle", options=(SWEEP, TABLE, FILE))
        self._file = ipywidgets.Text(
            description="File", placeholder="CSV or JSON", continuous_update=False
        )
        self._table = ipywidgets.Textarea(rows=7, tooltip="A row for each stop of the cycle")
        self._link = ipywidgets.Dropdown(description="Loaded link")
        self._time, self._payload = NumbersField("Move time", "s"), NumbersField("Payload", "kg")
        self._force = NumbersField("External force", "N")
        for field, values in (self._time, [1]), (self._payload, [0]), (self._force, [0, 0, 0]):
            field.show(values)
            field.continuous_update = True  # a verdict goes with the first key
        for typed in self._table, self._time, self._payload, self._force:
            panel.on_change(typed, lambda _: on_input())
        panel.on_change(self._source, lambda _: self._switch())
        panel.on_change(self._file, lambda _: self._switch())
        panel.on_change(self._link, self._pick)
        self._others = ipywidgets.HTML(layout={"flex": "1 1 0"})
        self._clear = panel.button("Clear", self._drop_loads, tooltip="Drop the loads from a cell")
        motion = self._source, self._time, self._file, self._table
        loads = self._link, self._payload, self._force, row(self._others, self._clear)
        super().__init__([*motion, *loads])

    def give(self, cycle: Cycle | str | os.PathLike[str] | None, loads: Loads | None) -> None:
        """Take what a cell gives, and show it."""
        if not isinstance(cycle, Cycle | str | os.PathLike | None):
            raise InputError(f"The cycle is a {type(cycle).__name__}. Give a Cycle or its file.")
        if loads is not None:
            self._loads = checked_loads(self._panel.bench.model, loads)
        with self._panel.quietly():
            if isinstance(cycle, Cycle):
                self._given, self._source.options = cycle, (SWEEP, TABLE, FILE, GIVEN)
                self._source.value = GIVEN
            elif cycle is not None:
                self._source.value, self._file.value = FILE, os.fspath(cycle)
        self._arrange()

    def follow_model(self) -> None:
        """Offer the model's links. Until the user picks one, the outermost carries the load."""
        model = self._panel.bench.model
        with self._panel.quietly():
            self._link.options = model.link_names
            picked = self._picked in model.link_names
            self._link.value = self._picked if picked else outermost_link(model)
        self._arrange()

    def plan(self, mechanism: Mechanism) -> Cycle:
        """Return the cycle on show, with a name that tells which it is."""
        self._planned = None
        try:
            self._planned = self._plan(mechanism)
        finally:
            self._arrange()
        self._on_cycle(self._planned)
        return self._planned

    def conditions(self, mechanism: Mechanism) -> Cycle | None:
        """Return the cycle on show, if it is of a kind that may bring loads and gravity."""
        return self.plan(mechanism) if self._source.value in (FILE, GIVEN) else None

    def loads(self) -> list[Load | Payload]:
        """Return the loads that come on top of the cycle's own."""
        link = self._panel.bench.model.link(self._link.value)
        (mass,), (x, y, z), center = self._payload.read(), self._force.read(), link.inertia.center
        loads = list(self._loads)
        loads += [Payload(link.name, mass, center=center)] if mass else []
        loads += [Load(link.name, force=(x, y, z), point=center)] if x or y or z else []
        return loads

    def _plan(self, mechanism: Mechanism) -> Cycle:
        if self._source.value == SWEEP:
            (first, *rest), findings = sweep(mechanism)
            time = self._move_time()
            stops = [Waypoint(first), *(Waypoint(stop, duration=time) for stop in rest)]
            cycle = Cycle.through(mechanism, stops, name=f"the sweep, at {time:g} s a move")
            return replace(cycle, findings=(*findings, *cycle.findings))
        if self._source.value == TABLE:
            try:
                cycle = read_table(self._table.value.encode(errors="replace"), mechanism, {})
            except InputError as error:
                raise InputError(f"The cycle's table: {error}") from None
            return replace(cycle, name="the edited table")
        if self._source.value == GIVEN and self._given:
            return replace(self._given, name=self._given.name or "the one from a cell")
        if not (path := self._file.value.strip()):
            raise InputError("The cycle has no file. Type its name, or choose another kind.")
        return read_cycle(path, mechanism)

    def _move_time(self) -> float:
        (time,) = self._time.read()
        if not 0 < time < math.inf:
            raise InputError(f"The move time is {time:g} s. Give a positive time.")
        return time

    def _switch(self) -> None:
        """Read a file at once, so that its loads, its motors and its faults show before a run."""
        bench, source = self._panel.bench, self._source.value
        self._planned, bench.error = None, ""
        self._arrange()
        try:
            if source == TABLE and self._table.value == self._offered:
                self._offered = self._file_as_table() or self._sweep_as_table()
                with self._panel.quietly():
                    self._table.value = self._offered
            elif source == GIVEN or (source == FILE and self._file.value.strip()):
                self.plan(Mechanism(bench.model))
        finally:
            self._on_input()

    def _file_as_table(self) -> str:
        file = file_or_example(self._file.value.strip(), "cycles")
        with suppress(OSError):
            if file.suffix.lower() == ".csv" and file.stat().st_size <= _LARGEST_EDITED:
                return to_utf8(file.read_bytes()).decode()
        return ""

    def _sweep_as_table(self) -> str:
        model, units = self._panel.bench.model, self._panel.bench.units
        stops, time = sweep(Mechanism(model)).positions, self._move_time()
        turns = {name: model.dof_turns[model.dof_index(name)] for name in stops[0]}
        # Between semicolons, a decimal comma is no less a number.
        writer = csv.writer(text := io.StringIO(), delimiter=";", lineterminator="\n")
        drives = (f"{name} [{units.name(turning)}]" for name, turning in turns.items())
        writer.writerow(["duration [s]", *drives, "dwell [s]"])
        for index, stop in enumerate(stops):
            places = (round(stop[name] * units.factor(turns[name]), 9) + 0.0 for name in turns)
            writer.writerow(f"{x:.6g}" for x in (time * bool(index), *places, 0))
        return text.getvalue()

    def _pick(self, link: str) -> None:
        self._picked = link
        self._on_input()

    def _drop_loads(self) -> None:
        self._loads = ()
        self._arrange()
        self._on_input()

    def _arrange(self) -> None:
        for field, source in (self._time, SWEEP), (self._table, TABLE), (self._file, FILE):
            show_if(field, self._source.value == source)
        show_if(self._clear, bool(self._loads))
        own = self._planned.loads if self._planned else ()
        lists = {
            "the cycle": [own] if isinstance(own, Load | Payload) else own,
            "a cell": self._loads,
        }
        self._others.value = "".join(
            status_html(f"Also, from {origin}: {load_sentence(load)}")
            for origin, loads in lists.items()
            for load in loads
            if isinstance(load, Load | Payload)
        )

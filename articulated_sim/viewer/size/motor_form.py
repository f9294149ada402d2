"""The Size tab's second page: each drive's motor and gear."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from articulated_sim.mechanism import Cycle, Motor
from articulated_sim.mechanism.sizing.motor import Motors
from articulated_sim.mechanism.sizing.recorder import checked_motors
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.panels.base import Panel, show_if
from articulated_sim.viewer.size.motors import (
    CATALOGUE,
    GIVEN,
    LINEAR,
    OWN,
    TYPED,
    Entry,
    all_fields,
    fields_of,
)


class MotorForm(ipywidgets.VBox):
    """Keeps an entry for the drives that turn, one for those that slide, and any drive's own.

    Args:
        panel: The one that it is on.
        on_input: Called when the user changes a motor.
        on_drive: Given the drive that the user turns to.
    """

    def __init__(
        self, panel: Panel, on_input: Callable[[], None], on_drive: Callable[[str], None]
    ) -> None:
        self._panel, self._on_input = panel, on_input
        self._common, self._own = {True: Entry(), False: Entry()}, dict[str, Entry]()
        self._axes = panel.bench.model.dof_names
        self._last_cycle: object = None
        self._drive = panel.on_change(ipywidgets.Dropdown(description="Drive"), on_drive)
        panel.on_change(self._drive, lambda _: self._show())
        self._source = ipywidgets.Dropdown(description="Motor")
        self._same = ipywidgets.Checkbox(description="The same for all drives", indent=False)
        self._fields = {
            label: ipywidgets.Text(description=label, placeholder=hint)
            for label, _, hint in all_fields()
        }
        for control in self._source, self._same, *self._fields.values():
            panel.on_change(control, lambda _: self._keep())
        super().__init__([self._drive, self._same, self._source, *self._fields.values()])

    @property
    def drive(self) -> str:
        """The one on show."""
        return self._drive.value

    def entry(self, drive: str) -> Entry:
        """Return what stands for a drive."""
        return self._own.get(drive, self._common[self._turns(drive)])

    def give(self, motors: Motors) -> None:
        """Take a cell's motors in place of all that was entered; none at all change nothing."""
        if motors is not None:
            named = checked_motors(self._panel.bench.model, motors)
            one = Entry(GIVEN, motor=motors) if isinstance(motors, Motor) else Entry()
            self._common, self._own = dict.fromkeys(self._common, one), {}
            if isinstance(motors, Mapping):
                self._own = {name: Entry(GIVEN, motor=motor) for name, motor in named.items()}
            self._show()

    def meet(self, cycle: Cycle) -> None:
        """The later word holds: a new cycle's motors take the place of those entered before."""
        motors = cycle.motors or {}
        named = motors if isinstance(motors, Mapping) else dict.fromkeys(cycle.positions, motors)
        if self._last_cycle != (cycle.name, named):
            self._last_cycle = cycle.name, dict(named)
            for drive in named:
                if (entry := self.entry(drive)).source != OWN:
                    self._own[drive] = replace(entry, source=OWN)
            self._show()

    def follow_model(self) -> None:
        """Keep each entry with its axis, also if that is renamed."""
        old, self._axes = self._axes, self._panel.bench.model.dof_names
        pairs = zip(old, self._axes, strict=False) if len(old) == len(self._axes) else ()
        renamed = {was: now for was, now in pairs if was not in self._axes and now not in old}
        entries = {renamed.get(name, name): entry for name, entry in self._own.items()}
        self._own = {name: entry for name, entry in entries.items() if name in self._axes}

    def offer(self, drives: Sequence[str], chosen: str) -> None:
        """List these drives, and show the entry of the `chosen` one if it is among them."""
        before = self._drive.options, self._drive.value
        wanted = next((name for name in (chosen, before[1], *drives) if name in drives), None)
        if before != (tuple(drives), wanted) or not drives:
            with self._panel.quietly():
                self._drive.options, self._drive.value = tuple(drives), wanted
            self._show()

    def _turns(self, drive: str) -> bool:
        model = self._panel.bench.model
        return model.dof_turns[model.dof_index(drive)]

    def _alike(self, drive: str) -> list[str]:
        return [name for name in self._axes if self._turns(name) == self._turns(drive)]

    def _keep(self) -> None:
        if (drive := self._drive.value) is None:
            return
        texts = {label: field.value for label, field in self._fields.items()}
        entry = replace(self.entry(drive), source=self._source.value, texts=texts)
        if self._same.value:
            self._common[self._turns(drive)], alike = entry, self._alike(drive)
            self._own = {name: own for name, own in self._own.items() if name not in alike}
        else:
            self._own[drive] = entry
        self._show()
        self._on_input()

    def _show(self) -> None:
        drive, shown = self._drive.value, []
        if known := drive in self._axes:
            entry, turns, alike = self.entry(drive), self._turns(drive), self._alike(drive)
            shown = [field.label for field in fields_of(entry.source, turns=turns).values()]
            sources = OWN, TYPED, *[LINEAR] * (not turns), CATALOGUE, *[GIVEN] * bool(entry.motor)
            with self._panel.quietly():
                self._source.options, self._source.value = sources, entry.source
                self._same.value = self._own.keys().isdisjoint(alike)
                for label, field in self._fields.items():
                    field.value = entry.texts.get(label, "")
        self._source.disabled = not known
        show_if(self._same, len(self._drive.options) > 1)
        for label, field in self._fields.items():
            show_if(field, label in shown)

"""The Size tab: from a cycle to a motor, with a result that never outlives its inputs."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from articulated_sim.engine.drives.actuation import actuated_axes
from articulated_sim.errors import InputError, suggestion
from articulated_sim.mechanism import Cycle, Mechanism, size
from articulated_sim.mechanism.forces.loads import Loads, acts_at, checked_loads
from articulated_sim.mechanism.sizing.motor import Motors
from articulated_sim.mechanism.sizing.result import Sizing
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench.history import State
from articulated_sim.viewer.bench.pointer import Pointer
from articulated_sim.viewer.bench.workbench import Source
from articulated_sim.viewer.chart import Chart
from articulated_sim.viewer.panels.base import Panel, close_all, row, show_if
from articulated_sim.viewer.panels.saving import Saver
from articulated_sim.viewer.scene.marks import Mark
from articulated_sim.viewer.size import results, verdicts
from articulated_sim.viewer.size.arrows import ARROW_KEY, Bearings, force_arrows
from articulated_sim.viewer.size.cycle_form import CycleForm
from articulated_sim.viewer.size.motor_form import MotorForm
from articulated_sim.viewer.size.motors import Judgement
from articulated_sim.viewer.text import findings_html, status_html

_LONGEST_ARROW = 0.5  # of the model's radius


class SizePanel(Panel):
    """Runs a cycle through the force analysis, and judges motors by what it asks of the drives.

    Attributes:
        sizing: The last cycle's result with the motors on show, or None once an input has changed.
        holding: The efforts that the Hold button found for the pose on show, by drive.
    """

    def __init__(self, source: Source) -> None:
        super().__init__(source, "asim-size")
        self.sizing: Sizing | None = None
        self.holding: Mapping[str, float] = {}
        self._ran: Sizing | None = None  # with the cycle's own motors; it stays, greyed, if stale
        self._cycle_name = self._stale = ""
        self._judgements: dict[str, Judgement] = {}
        self._frames: set[State] = set()
        self._held: tuple[State, Bearings] | None = None

        self._motors = MotorForm(self, self._show, self.choose)
        changed = partial(self._outdate, "The cycle or its loads have changed")
        self._cycle = CycleForm(self, changed, self._motors.meet)
        self._savers = [
            Saver(self, "Save table", "_sizing.csv", partial(self._save, Sizing.save_table)),
            Saver(self, "Save report", "_sizing.html", partial(self._save, Sizing.save)),
            Saver(self, "Save samples", "_samples.csv", partial(self._save, Sizing.save)),
        ]
        pages = {
            "Cycle": self._cycle,
            "Motor": self._motors,
            "Export": ipywidgets.VBox(self._savers),
        }
        self._pages = pages
        self._titles = self.on_change(ipywidgets.ToggleButtons(options=list(pages)), self.open_page)
        self._series = self.on_change(ipywidgets.Dropdown(description="Series"), self.choose)
        self._bearings = ipywidgets.ToggleButton(description="Bearing loads")
        self.on_change(self._bearings, lambda _: self._show())
        self._table, self._margins, self._notes = (ipywidgets.HTML() for _ in range(3))
        self._margins.add_class("asim-margins")
        self._charts, self._plots = (Chart(), Chart(), Chart()), row()
        parts = self._table, self._notes, self._plots, self._margins
        self.below = ipywidgets.VBox(parts, _dom_classes=["asim-size", "asim-results"])
        buttons = row(
            self.button("Run cycle", self._run_and_play, button_style="primary"),
            self.button("Hold", self.hold, tooltip="The efforts that hold the pose on show"),
            self._bearings,
        )
        self.fill(buttons, row(self._titles), *pages.values(), self._series)
        self.watch(self._model_changed, "model")
        self.watch(self._pose_changed, "state")
        self.open_page("Cycle")
        self._model_changed()

    def run(
        self,
        cycle: Cycle | str | os.PathLike[str] | None = None,
        *,
        loads: Loads | None = None,
        motors: Motors = None,
    ) -> Sizing:
        """Run a cycle from the model's start pose, and put its motion in the viewer to play.

        What is given is shown in the tab, and kept for later runs. The tab's own payload and force
        count as well.

        Args:
            cycle: A `Cycle` or its file. At first, each drive in turn sweeps its range.
            loads: `Load`s and `Payload`s.
            motors: A `Motor` for each drive by name, or one for all. They hold until others are
                entered, or until another cycle names its own.
        """
        self._outdate("The last run failed")
        self._cycle.give(cycle, loads)
        planned = self._cycle.plan(mechanism := Mechanism(self.bench.model))
        self._motors.give(motors)
        ran = size(mechanism, planned, loads=self._cycle.loads(), bearings=True)
        for name in set(motors if isinstance(motors, Mapping) else ()) - set(ran.drives):
            raise InputError(
                f"{name!r} has a motor but is not driven. {suggestion(name, ran.drives)}"
            )
        frames = list(results.frames(self.bench.model, ran))
        self._ran = replace(ran, findings=(*self._left_out(), *ran.findings))
        self._frames, self._cycle_name, self._stale = set(frames), planned.name, ""
        self.bench.error = ""
        self.bench.show_recording(frames)
        stage = self.bench.scene.stage
        places = self.bench.history.column("link_poses")[..., :3, 3]
        if np.linalg.norm(places - stage.center, axis=-1).max() > stage.radius:
            self.bench.fit()
        self._show()
        assert self.sizing
        return self.sizing

    def hold(self) -> Mapping[str, float]:
        """Find the efforts that hold the pose on show, from statics alone.

        The cycle's gravity and loads count too; in one of its frames, those that act then.
        """
        self.bench.pause()
        self.holding, self._held = {}, None
        try:
            model, state = self.bench.model, self.bench.state
            cycle = self._cycle.conditions(Mechanism(model))
            mechanism = Mechanism(model, gravity=cycle.gravity if cycle else None)
            mechanism.solve(start=state.positions)
            loads = [*self._cycle.loads(), *checked_loads(model, cycle.loads if cycle else ())]
            if state in self._frames:
                loads = [load for load in loads if acts_at(load, state.time)]
            self.holding = mechanism.holding_forces(loads=loads)
            self._held = state, mechanism.inverse_dynamics(loads=loads).bearings
            self.bench.error = ""
        finally:
            self._show()
        return self.holding

    def choose(self, name: str) -> None:
        """Show a drive's motor, peak and RMS, or those of a joint's bearing."""
        with self.quietly():
            if name in self._series.options:
                self._series.value = name
                self._bearings.value |= bool(self._ran and name not in self._ran.drives)
            self._motors.offer(self._drives(), name)
        self._show()

    def open_page(self, title: str) -> None:
        """Go to the page "Cycle", "Motor" or "Export"."""
        with self.quietly():
            self._titles.value = title
        for name, page in self._pages.items():
            show_if(page, name == title)

    def activate(self) -> None:
        super().activate()
        self._show()

    def deactivate(self) -> None:
        super().deactivate()
        self.bench.draw("size")

    def close(self) -> None:
        if self.comm is not None:
            super().close()
            close_all(self._charts)

    def pointed(self, event: Pointer) -> bool:
        name = event.key.removeprefix(ARROW_KEY)
        if event.kind == "click" and name != event.key and name in self._series.options:
            self.choose(name)
        return name != event.key

    def _drives(self) -> tuple[str, ...]:
        return tuple(self._ran.drives if self.sizing and self._ran else self._actuated)

    def _left_out(self) -> list[Finding]:
        if not (parts := ", ".join(self.bench.loose_parts)):
            return []
        message = f"These parts are in no link, so they do not count: {parts}."
        return [Finding("part_left_out", Severity.WARNING, self.bench.model.name, message)]

    def _model_changed(self) -> None:
        self._actuated = actuated_axes(self.bench.model)
        self._cycle.follow_model()
        self._motors.follow_model()
        self._outdate("The model has changed")

    def _pose_changed(self) -> None:
        if self._held and not np.array_equal(self._held[0].positions, self.bench.state.positions):
            self.holding, self._held = {}, None
            self._show()

    def _outdate(self, reason: str) -> None:
        self.holding, self._held, self._stale = {}, None, reason
        self._show()

    def _run_and_play(self) -> None:
        self.run()
        self.bench.play()

    def _save(self, write: Callable[[Sizing, Path], None], path: Path) -> tuple[str, str]:
        self._show()  # a catalogue may have changed on disk
        if self.sizing is None:
            return "There is no result for these inputs. Run the cycle first.", "bad"
        write(self.sizing, path)
        return f"Wrote {path.resolve()}.", "good"

    def _judge(self) -> None:
        self.sizing, self._judgements = None, {}
        if (ran := self._ran) is None or self._stale:
            return
        drives, remarks = {}, []
        for name, drive in ran.drives.items():
            self._judgements[name] = judged = self._motors.entry(name).judge(drive)
            drives[name] = replace(drive, verdict=judged.verdict)
            remarks += [f"The motor of {name}: {judged.remark}"] * bool(judged.remark)
        self.sizing = replace(ran, drives=drives, conditions=(*ran.conditions, *remarks))

    def _show(self) -> None:
        self._judge()
        sizing, ran, chosen = self.sizing, self._ran, self._series.value
        names = tuple(dict.fromkeys([*sizing.drives, *sizing.bearings])) if sizing else ()
        chosen = chosen if chosen in names else next(iter(names), "")
        with self.quietly():
            self._series.options, self._series.value = names, chosen or None
        show_if(self._series, bool(sizing))
        self._motors.offer(self._drives(), chosen)
        for saver in self._savers:
            saver.say()

        lines = {
            name: verdicts.verdict_html(judged, self._cycle_name, turns=ran.drives[name].turns)
            for name, judged in self._judgements.items()
            if ran
        }
        self._table.value = results.table_html(
            self.bench.model, ran, self.holding, lines, chosen=chosen, stale=sizing is None
        )
        if sizing and ran:
            notes = status_html(" ".join(ran.conditions)) + findings_html(sizing.findings)
        else:
            stale = f"{self._stale}, so the grey figures do not hold. Run the cycle again."
            notes = status_html(stale * bool(ran), "bad") + findings_html(self._left_out())
        self._notes.value = notes
        self._plot(chosen)
        if self.active:
            self.bench.draw("size", self._arrows)

    def _plot(self, chosen: str) -> None:
        (efforts, duty, bearings), shown, margins = self._charts, [], ""
        if sizing := self.sizing:
            results.plot_drives(efforts, sizing, chosen)
            shown.append(efforts)
            name = chosen if chosen in sizing.drives else self._motors.drive
            judged, turns = self._judgements[name], sizing.drives[name].turns
            if judged.verdict:
                verdicts.plot_duty(duty, judged.verdict, name, turns=turns)
                shown.append(duty)
                margins = verdicts.margins_html(judged, name, turns=turns)
            if sizing.bearings and self._bearings.value:
                results.plot_bearings(bearings, sizing, chosen)
                shown.append(bearings)
        # A chart that is merely hidden lays itself out in no room, and logs errors.
        self._plots.children, self._margins.value = shown, margins

    def _arrows(self) -> Iterable[Mark]:
        state, sizing = self.bench.state, self.sizing
        if self._held and state is self._held[0]:
            bearings = self._held[1]
            sizes = [float(np.linalg.norm(bearing.force)) for bearing in bearings.values()]
        elif sizing and state in self._frames:
            bearings = results.bearings_at(sizing, state.time)
            sizes = [record.peak_force for record in sizing.bearings.values()]
        else:
            return ()
        longest = _LONGEST_ARROW * self.bench.scene.stage.radius
        largest = max(sizes, default=0.0)
        return force_arrows(bearings, largest=largest, longest=longest, chosen=self._series.value)

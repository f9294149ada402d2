"""The Size tab: running a cycle, and keeping its result on screen."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping

import numpy as np

from articulated_sim.mechanism import Cycle, Load, Mechanism, Payload, Waypoint, read_cycle, size
from articulated_sim.mechanism.forces.loads import Loads, acts_at, checked_loads
from articulated_sim.mechanism.sizing.motor import Motors
from articulated_sim.mechanism.sizing.result import Sizing
from articulated_sim.model.rotations import Vector3
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench.axes import outermost_link
from articulated_sim.viewer.bench.history import State
from articulated_sim.viewer.bench.pointer import Pointer
from articulated_sim.viewer.bench.workbench import Source
from articulated_sim.viewer.chart import Chart
from articulated_sim.viewer.panels.base import Panel, close_all, row
from articulated_sim.viewer.panels.fields import NumbersField
from articulated_sim.viewer.scene.marks import Mark
from articulated_sim.viewer.size import results
from articulated_sim.viewer.size.arrows import ARROW_KEY, Bearings, force_arrows
from articulated_sim.viewer.size.sweep import sweep
from articulated_sim.viewer.text import findings_html, status_html

_LONGEST_ARROW = 0.5  # of the model's radius


class SizePanel(Panel):
    """Runs a cycle through the force analysis, and shows what it asks of drives and bearings.

    Attributes:
        sizing: The last cycle's result, which stays until the next; or None.
        holding: The efforts that the Hold button last found, by drive.
    """

    def __init__(self, source: Source) -> None:
        super().__init__(source, "asim-size")
        self.sizing: Sizing | None = None
        self.holding: Mapping[str, float] = {}
        self._cycle: Cycle | None = None
        self._ran: Cycle | None = None
        self._loads: tuple[Load | Payload, ...] = ()
        self._motors: Motors = None
        self._frames: set[State] = set()
        self._held: tuple[State, Bearings] | None = None
        self._stale = False

        self._file = ipywidgets.Text(description="Cycle", placeholder="a sweep, or a file")
        self._link = ipywidgets.Dropdown(description="Loaded link")
        self._time, self._payload = NumbersField("Move time", "s"), NumbersField("Payload", "kg")
        self._force = NumbersField("External force", "N")
        for field, values in (self._time, [1]), (self._payload, [0]), (self._force, [0, 0, 0]):
            field.show(values)
        self._series = self.on_change(ipywidgets.Dropdown(description="Series"), self.choose)
        self._bearings = ipywidgets.ToggleButton(description="Bearing loads")
        self.on_change(self._bearings, lambda _: self._show())
        self._table, self._notes = ipywidgets.HTML(), ipywidgets.HTML()
        self._charts = Chart(), Chart()
        self.below = self._plots = row()
        buttons = row(
            self.button("Run cycle", self._run_and_play, button_style="primary"),
            self.button("Hold", self.hold, tooltip="The efforts that hold the pose on show"),
            self._bearings,
        )
        fields = self._file, self._time, self._link, self._payload, self._force
        self.fill(*fields, buttons, self._table, self._series, self._notes)
        self.watch(self._model_changed, "model")
        with self.quietly():
            self._model_changed()

    def run(
        self,
        cycle: Cycle | str | os.PathLike[str] | None = None,
        *,
        loads: Loads | None = None,
        motors: Motors = None,
    ) -> Sizing:
        """Run a cycle, and put its motion in the viewer to play and scrub.

        What is given is kept for later runs. The panel's own payload and force count as well.

        Args:
            cycle: A `Cycle` or its file. At first, each drive in turn sweeps its range.
            loads: `Load`s and `Payload`s.
            motors: A `Motor` for each drive by name, or one for all.
        """
        model, mechanism = self.bench.model, self._mechanism()
        if isinstance(cycle, Cycle):
            self._cycle, self._file.value = cycle, ""
            self._file.placeholder = "the one given, or a file"
        elif cycle is not None:
            self._file.value = os.fspath(cycle)
        self._loads = self._loads if loads is None else checked_loads(model, loads)
        self._motors = motors or self._motors
        path = self._file.value.strip()
        planned = read_cycle(path, mechanism) if path else self._cycle or self._sweep(mechanism)
        loads = self._all_loads()
        self.sizing = size(mechanism, planned, loads=loads, motors=self._motors, bearings=True)
        frames = list(results.frames(model, self.sizing))
        self._ran, self._frames, self._stale, self.bench.error = planned, set(frames), False, ""
        self.bench.show_recording(frames)
        stage = self.bench.scene.stage
        places = self.bench.history.column("link_poses")[..., :3, 3]
        if np.linalg.norm(places - stage.center, axis=-1).max() > stage.radius:
            self.bench.fit()
        self._show()
        return self.sizing

    def hold(self) -> Mapping[str, float]:
        """Find the efforts that hold the pose on show, from statics alone.

        The last cycle's gravity and loads count too; in one of its frames, those that act then.
        """
        self.bench.pause()
        state, ran = self.bench.state, self._ran
        mechanism = self._mechanism(ran.gravity if ran else None)
        loads = [*self._all_loads(), *checked_loads(mechanism.model, ran.loads if ran else ())]
        if state in self._frames:
            loads = [load for load in loads if acts_at(load, state.time)]
        self.holding = mechanism.holding_forces(loads=loads)
        self._held = state, mechanism.inverse_dynamics(loads=loads).bearings
        self.bench.error = ""
        self._show()
        return self.holding

    def choose(self, name: str) -> None:
        """Show the peak and the RMS of a drive, or of a joint's bearing."""
        with self.quietly():
            self._series.value = name
            if self.sizing and name not in self.sizing.drives:
                self._bearings.value = True
        self._show()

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

    def _mechanism(self, gravity: Vector3 | None = None) -> Mechanism:
        """Return a mechanism at rest in the pose on show, with the masses as the model has them."""
        mechanism = Mechanism(self.bench.model, gravity=gravity)
        mechanism.solve(start=self.bench.state.positions)
        return mechanism

    def _sweep(self, mechanism: Mechanism) -> Cycle:
        mechanism.solve(start=self.bench.live.positions)  # not from a frame of the last cycle
        first, *rest = sweep(mechanism, travel=self.bench.scene.stage.radius / 2)
        (duration,) = self._time.read()
        moves: Iterable[Waypoint] = (Waypoint(point, duration=duration) for point in rest)
        return Cycle.through(mechanism, [Waypoint(first), *moves])

    def _all_loads(self) -> list[Load | Payload]:
        link = self.bench.model.link(self._link.value)
        (mass,), force, center = self._payload.read(), self._force.read(), link.inertia.center
        loads = list(self._loads)
        loads += [Payload(link.name, mass, center=center)] if mass else []
        loads += [Load(link.name, force=force, point=center)] if any(force) else []  # type: ignore[arg-type]
        return loads

    def _model_changed(self) -> None:
        model, chosen = self.bench.model, self._link.value
        self._link.options = model.link_names
        self._link.value = chosen if chosen in model.link_names else outermost_link(model)
        self.holding, self._held, self._ran, self._stale = {}, None, None, self.sizing is not None
        self._show()

    def _run_and_play(self) -> None:
        self.run()
        self.bench.play()

    def _show(self) -> None:
        sizing, chosen = self.sizing, self._series.value
        names = tuple(dict.fromkeys([*sizing.drives, *sizing.bearings])) if sizing else ()
        chosen = chosen if chosen in names else next(iter(names), "")
        with self.quietly():
            self._series.options, self._series.value = names, chosen or None
        self._table.value = results.table_html(self.bench.model, sizing, self.holding, chosen)
        stale = "The model has changed since this cycle ran." * self._stale
        parts = ", ".join(self.bench.loose_parts)
        loose = f"These parts are in no link, so they do not count: {parts}." * bool(parts)
        notes = status_html(stale, "bad") + status_html(loose, "bad")
        self._notes.value = notes + findings_html(sizing.findings if sizing else ())
        shown = bool(sizing), bool(sizing and sizing.bearings and self._bearings.value)
        plots = results.plot_drives, results.plot_bearings
        for chart, plot, on in zip(self._charts, plots, shown, strict=True):
            if sizing and on:
                plot(chart, sizing, chosen)
        # A chart that is merely hidden lays itself out in no room, and logs errors.
        self._plots.children = self._charts[: sum(shown)]
        self._series.layout.display = None if sizing else "none"
        if self.active:
            self.bench.draw("size", self._arrows)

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

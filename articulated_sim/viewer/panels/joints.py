"""A slider for each joint axis that can be moved by itself."""

from __future__ import annotations

import dataclasses
import math
import time
from functools import partial

from articulated_sim.model.findings import Finding
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench.axes import Axis
from articulated_sim.viewer.bench.workbench import Source
from articulated_sim.viewer.panels.base import Panel, heading, row
from articulated_sim.viewer.panels.fields import axis_slider
from articulated_sim.viewer.scene.gizmos import joint_anchors
from articulated_sim.viewer.scene.marks import RED, Tint
from articulated_sim.viewer.text import plain, status_html, table_html

# Each slider that moves is a message, so while playing only those furthest off are moved.
_MOVES_AT_ONCE = 12
_ANSWER_TIME = 0.5  # [s]
_SPEEDS = (1.0, 10.0)  # m/s, rad/s: the range of a drive with no bound of its own


class JointsPanel(Panel):
    """Paused, the sliders pose the model through the loop solver. Playing, they set targets.

    Attributes:
        sliders: By their axes' names, in the units on show. Setting a `value` moves that joint.
    """

    def __init__(self, source: Source) -> None:
        super().__init__(source, "asim-joints")
        self.sliders: dict[str, ipywidgets.FloatSlider] = {}
        self._moved: Axis | None = None
        self._moved_at = -math.inf
        self._built: object = None
        self._others = ipywidgets.HTML()
        # Below the sliders, so that a long finding never moves one from under the pointer.
        self._status = ipywidgets.HTML(_dom_classes=["asim-footer"])
        self._units = {
            "angle": ipywidgets.ToggleButtons(options=("rad", "deg")),
            "length": ipywidgets.ToggleButtons(options=("m", "mm")),
        }
        for kind, switch in self._units.items():
            self.on_change(switch, partial(self._choose_unit, kind))
        self._switches = row(*self._units.values())
        self.watch(self._build, "model", "units")
        self.watch(self._show, "readout", "playing")
        with self.quietly():
            self._build()

    def _choose_unit(self, kind: str, unit: str) -> None:
        self.bench.units = dataclasses.replace(self.bench.units, **{kind: unit})

    def _build(self) -> None:
        units = self.bench.units
        wheels = [axis for axis in self.bench.axes if self.bench.has_speed(axis)]
        if (self.bench.axes, units, wheels) == self._built:
            return
        self._built, self._axes, self._moved = (
            (self.bench.axes, units, wheels),
            self.bench.axes,
            None,
        )
        for kind, switch in self._units.items():
            switch.value = getattr(units, kind)
        self.sliders = {
            axis.name: self.on_change(self._slider(axis), partial(self._move, axis))
            for axis in self._axes
        }
        self._speeds = {
            axis: self.on_change(self._speed_slider(axis), partial(self._drive, axis))
            for axis in wheels
        }
        self._show(all_at_once=True)
        speeds, places = list(self._speeds.values()), list(self.sliders.values())
        above = [heading("Target speeds"), *speeds, heading("Positions")] if speeds else []
        parts = above + places
        self.fill(self._switches, *parts, self._others, self._status, sliders=speeds + places)

    def _speed_slider(self, axis: Axis) -> ipywidgets.FloatSlider:
        dof, units = self.bench.model.dofs[axis.index], self.bench.units
        most = min(dof.max_velocity, dof.envelope.max_speed)
        most = most if 0 < most <= 1000 else _SPEEDS[axis.turns]
        speeds = dataclasses.replace(axis, lower=-most, upper=most)
        label = plain(f"{axis.name} [{units.name(axis.turns)}/s]")
        slider = axis_slider(speeds, units, description=label, continuous_update=False)
        slider.tooltip = label
        return slider

    def _drive(self, axis: Axis, shown: float) -> None:
        self.bench.live.command(velocities={axis.name: shown / self.bench.units.factor(axis.turns)})

    def _slider(self, axis: Axis) -> ipywidgets.FloatSlider:
        label = plain(axis.name)
        return axis_slider(axis, self.bench.units, description=label, continuous_update=False)

    def _move(self, axis: Axis, shown: float) -> None:
        bench, self._moved, self._moved_at = self.bench, axis, time.monotonic()
        value, limit = shown / bench.units.factor(axis.turns), bench.model.dofs[axis.index].limit
        bench.jog({axis.name: min(max(value, limit.lower), limit.upper)})  # for round-off

    def _show(self, *, all_at_once: bool = False) -> None:
        bench, state = self.bench, self.bench.state
        running = not bench.live.paused and not bench.replaying
        failed = bench.solution is not None and not bench.solution.converged
        # A slider stays under the pointer if it has gone too far, or a node is yet to answer.
        holding = failed or (bench.follows and time.monotonic() < self._moved_at + _ANSWER_TIME)
        for axis, slider in self._speeds.items():
            speed = bench.target_velocity(axis) * bench.units.factor(axis.turns)
            if abs(speed - slider.value) > slider.step / 2:
                slider.value = speed
        lags = {}
        for axis in self._axes:
            slider = self.sliders[axis.name]
            driven = bench.has_target(axis)
            slider.disabled = running and not driven
            value = (state.targets if running and driven else state.positions)[axis.index]
            value *= bench.units.factor(axis.turns)
            if not (holding and axis is self._moved) and math.isfinite(value):
                lags[axis] = abs(value - slider.value) / slider.step, value
        most = _MOVES_AT_ONCE if bench.playing and not all_at_once else None
        for axis in sorted(lags, key=lambda axis: -lags[axis][0])[:most]:
            if lags[axis][0] > (0.5 if bench.playing else 1e-6):
                self._put(axis, lags[axis][1])
        self._report(running, bench.solution.blame if bench.solution and failed else None)

    def _put(self, axis: Axis, value: float) -> None:
        # A wheel turns on past the slider's end, which then grows by whole lengths.
        slider, factor = self.sliders[axis.name], self.bench.units.factor(axis.turns)
        lower, upper = axis.lower * factor, axis.upper * factor
        below, above = (
            math.ceil(max(past - slider.step, 0) / (upper - lower))
            for past in (lower - value, value - upper)
        )
        with slider.hold_sync():
            slider.min, slider.max = (
                lower - below * (upper - lower),
                upper + above * (upper - lower),
            )
            slider.value = value

    def _report(self, running: bool, blame: Finding | None) -> None:
        bench, solution = self.bench, self.bench.solution
        if solution is None:
            hint = "Sliders set the drives' targets." if running else "Sliders pose the model."
            self._status.value = status_html(hint if self._axes else "No joint can be moved.")
        elif solution.converged:
            text = f"Converged, residual {solution.residual:.2g}"
            self._status.value = status_html(text, "good")
        else:
            text = f"Not converged, residual {solution.residual:.2g}."
            cause = f" {blame.subject}: {blame.message}" if blame else ""
            self._status.value = status_html(text + cause, "bad")

        blamed = blame.subject if blame else None
        for axis in self._axes:
            slider = self.sliders[axis.name]
            failed = blame is not None and (axis.joint == blamed or axis is self._moved)
            (slider.add_class if failed else slider.remove_class)("asim-failed")
        if blamed in bench.model.joint_names:
            joint = bench.model.joint(blamed)
            glow = [Tint(link, RED) for link in (joint.child or joint.parent,) if link]
            bench.draw("failure", [*glow, *joint_anchors(joint, RED)])
        elif "failure" in bench.marks:
            bench.draw("failure")
        self._others.value = self._followers_html(blamed)

    def _followers_html(self, blamed: str | None) -> str:
        """Return a table of the one-axis joints that have no slider."""
        bench, values = self.bench, {}
        for joint in bench.model.joints:
            if len(joint.dofs) == 1 and joint.name not in self.sliders:
                position = bench.state.positions[bench.model.dof_index(joint.name)]
                values[joint.name] = (
                    "" if bench.playing else bench.units.text(position, *joint.turns)
                )
        return table_html("Following", values, failed=blamed)

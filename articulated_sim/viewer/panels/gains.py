"""Tuning a drive while it runs."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import Any

from articulated_sim._text import effort_unit, si_unit
from articulated_sim.errors import InputError
from articulated_sim.model.dof import Drive, DriveMode
from articulated_sim.runtime.gains import Gains
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench.axes import Axis
from articulated_sim.viewer.bench.workbench import Source
from articulated_sim.viewer.panels.base import Panel, row
from articulated_sim.viewer.panels.fields import AxisChooser, NumbersField
from articulated_sim.viewer.text import status_html

_DECADES = 3  # that a slider spans on each side of where it starts
_TEST_STEP = 0.1  # of an axis's range


class GainsPanel(Panel):
    """A drive's stiffness, damping and effort limit. Changes act at once, and are kept."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        if not self.bench.editable:
            raise InputError("Gains can be changed only in a Model or a Simulation.")
        self._built: Axis | None = None
        self._controls: dict[str, tuple[NumbersField, ipywidgets.FloatLogSlider]] = {}
        self._chooser = AxisChooser(self, self._axes, self._show)
        self._tests = row(
            self.button("Step down", partial(self._test, -1), icon="minus"),
            self.button("Step up", partial(self._test, 1), icon="plus"),
        )
        hint = "A step moves the target by a tenth of its range, and plays. See it in Charts."
        self._hint = ipywidgets.HTML(status_html(hint))
        self.fill(self._chooser, self._tests, self._hint)
        self._show()

    def _axes(self) -> list[Axis]:
        joints = self.bench.model.joint_names if self.bench.sim else ()
        return [axis for axis in self.bench.axes if axis.joint in joints]

    def _show(self) -> None:
        if (axis := self._chooser.axis) is None:
            self._built = None
            self.fill(self._chooser, self._tests, self._hint)
            return
        if axis != self._built:
            self._build(axis)
        with self.quietly():
            for name, (field, slider) in self._controls.items():
                field.show([value := self._gain(name, axis)])
                if 0 < value < math.inf and not math.isclose(value, slider.value):
                    if not slider.min <= math.log10(value) <= slider.max:
                        _center(slider, value)
                    slider.value = value

    def _build(self, axis: Axis) -> None:
        drive = self.bench.live.model.dofs[axis.index].drive
        effort, per = effort_unit(axis.turns), si_unit(axis.turns)
        units = {
            "stiffness": f"{effort}/{per}",
            "damping": f"{effort} s/{per}",
            "max_effort": effort,
        }
        if drive and drive.mode is DriveMode.ACCELERATION:
            units.update(stiffness="1/s²", damping="1/s")
        self._built, self._controls = axis, {}
        for name, unit in units.items():
            field = NumbersField(name.replace("_", " ").capitalize(), unit)
            slider = ipywidgets.FloatLogSlider(step=0.02, readout=False, continuous_update=False)
            _center(slider, value if 0 < (value := self._gain(name, axis)) < math.inf else 100)
            self.on_change(field, partial(self._typed, name, axis))
            self.on_change(slider, partial(self._set_gain, name, axis))
            self._controls[name] = field, slider
        self.fill(
            self._chooser,
            *(control for pair in self._controls.values() for control in pair),
            self._tests,
            self._hint,
            sliders=[slider for _, slider in self._controls.values()],
        )

    @property
    def _gains(self) -> Gains:
        assert self.bench.runner
        assert self.bench.runner.dynamics
        return self.bench.runner.dynamics.gains

    def _gain(self, name: str, axis: Axis) -> float:
        return self._gains.get(name, axis.index)

    def _set_gain(self, name: str, axis: Axis, value: float) -> None:
        """Change the model first, since that checks the value; no new simulation is needed."""
        gains: dict[str, Any] = {key: self._gain(key, axis) for key in self._controls}
        gains[name] = value
        most = gains.pop("max_effort")
        drive = replace(self.bench.live.model.dofs[axis.index].drive or Drive(), **gains)
        model = self.bench.model.with_dof(axis.name, drive=drive, max_effort=most)
        self._gains.set(name, axis.index, value)
        self.bench.model = model

    def _typed(self, name: str, axis: Axis, _: str) -> None:
        try:
            self._set_gain(name, axis, *self._controls[name][0].read())
            self.bench.error = ""
        finally:
            self._show()

    def _test(self, direction: int) -> None:
        if axis := self._chooser.axis:
            self.bench.redraw()
            self.bench.play()
            step = direction * _TEST_STEP * (axis.upper - axis.lower)
            target = self.bench.live.targets[axis.index] + step
            self.bench.jog({axis.name: min(max(target, axis.lower), axis.upper)})


def _center(slider: ipywidgets.FloatLogSlider, value: float) -> None:
    middle = round(math.log10(value))
    with slider.hold_trait_notifications():
        slider.min, slider.max, slider.value = middle - _DECADES, middle + _DECADES, value

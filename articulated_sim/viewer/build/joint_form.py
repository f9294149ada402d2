"""The settings of the selected joint."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from articulated_sim.building import Builder
from articulated_sim.building.edits import SIDES
from articulated_sim.errors import ArticulationError
from articulated_sim.model.joint import Joint
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench.axes import Axis
from articulated_sim.viewer.bench.properties import with_limits
from articulated_sim.viewer.bench.workbench import Workbench
from articulated_sim.viewer.panels.base import Panel, Widget, heading, row
from articulated_sim.viewer.panels.fields import NumbersField, axis_slider
from articulated_sim.viewer.text import plain

_HALF_TURN_ABOUT_X = np.diag([1.0, -1.0, -1.0, 1.0])


class JointForm(Panel):
    """Its drives, with a slider to try each; its limits; and which anchor is in hand.

    Args:
        bench: Whose selection it follows.
        builder: What it edits.
        pick: Called with the joint's name, to have the user point at a feature.
        on_side: Called when another anchor is in hand.
    """

    def __init__(
        self,
        bench: Workbench,
        builder: Builder,
        pick: Callable[[str], None],
        on_side: Callable[[], None],
    ) -> None:
        super().__init__(bench)
        self._builder, self._pick, self._on_side = builder, pick, on_side
        self._shown: object = None
        self._live: object = None
        self._sliders: dict[Axis, ipywidgets.FloatSlider] = {}
        self.side = SIDES[0]
        self.watch(self._follow, "readout")

    @property
    def joint(self) -> Joint | None:
        """The selected one."""
        chosen = self.bench.selection
        return self.bench.model.joint(chosen.name) if chosen and chosen.kind == "joint" else None

    def refresh(self) -> None:
        """Show the selected joint, or nothing."""
        joint, builder = self.joint, self._builder
        if self._shown == (shown := (joint, self.bench.units, id(self.bench.live))):
            return
        self._shown, self._sliders = shown, {}
        self._live = self.bench.live
        if joint is None:
            self.fill()
            return
        name = ipywidgets.Text(joint.name, continuous_update=False)
        sides = ipywidgets.ToggleButtons(options=SIDES, value=self.side)
        self.fill(
            heading(f"{joint.type.capitalize()} joint"),
            row(
                self.on_change(name, partial(self._rename, joint.name)),
                self.button("Remove", partial(builder.remove_joint, joint.name)),
            ),
            *self._axes(joint),
            heading("Anchors: drag the handles in the view"),
            row(
                self.on_change(sides, self._choose_side),
                self.button("Place", partial(self._pick, joint.name), tooltip="Click a feature"),
                self.button("Flip", partial(self._flip, joint.name), tooltip="Reverse its axis"),
            ),
            sliders=self._sliders.values(),
        )

    def _axes(self, joint: Joint) -> Iterator[Widget]:
        units = self.bench.units
        for name, dof, turns in zip(joint.dof_names, joint.dofs, joint.turns, strict=True):
            label = "Driven" if len(joint.dofs) == 1 else plain(f"{name} driven")
            driven = ipywidgets.Checkbox(dof.driven, description=label, indent=False)
            driven.layout.flex = "0 0 auto"
            self.on_change(driven, partial(self._builder.set_drive, name))
            movable = (axis for axis in self.bench.axes if axis.name == name and dof.driven)
            yield row(driven, *map(self._slider, movable))
            limits = NumbersField("Limits", units.name(turns), factor=units.factor(turns))
            limits.show((dof.limit.lower, dof.limit.upper))
            yield self.on_change(limits, partial(self._limit, name, limits))

    def _slider(self, axis: Axis) -> Widget:
        bench, factor = self.bench, self.bench.units.factor(axis.turns)
        place = bench.state.positions[axis.index] * factor
        slider = axis_slider(axis, bench.units, value=place, continuous_update=False)
        self._sliders[axis] = slider
        return self.on_change(slider, lambda shown: self._jog(axis.name, shown / factor))

    def _follow(self) -> None:
        bench = self.bench
        if bench.live is not self._live or (bench.solution and not bench.solution.converged):
            return  # the form is about to be made anew, or the slider is under the pointer
        running = not bench.live.paused and not bench.replaying
        for axis, slider in self._sliders.items():
            place = (bench.state.targets if running else bench.state.positions)[axis.index]
            slider.value = place * bench.units.factor(axis.turns)

    def _jog(self, name: str, position: float) -> None:
        limit = self.bench.model.dof(name).limit
        self.bench.jog({name: min(max(position, limit.lower), limit.upper)})
        if self.bench.solution and (blame := self.bench.solution.blame):
            self.bench.error = f"{blame.subject}: {blame.message}"

    def _limit(self, name: str, field: NumbersField, _: str) -> None:
        try:
            self._builder.edit(lambda model: with_limits(model, name, *field.read()))
        except ArticulationError:
            limit = self.bench.model.dof(name).limit
            with self.quietly():
                field.show((limit.lower, limit.upper))
            raise

    def _rename(self, old: str, new: str) -> None:
        self._builder.rename_joint(old, new.strip())
        self.bench.select("joint", new.strip())

    def _choose_side(self, side: str) -> None:
        self.side = side
        self._on_side()

    def _flip(self, name: str) -> None:
        anchor = self._builder.anchors(name)[int(self.side == "child")]
        self._builder.move_anchor(name, anchor @ _HALF_TURN_ABOUT_X, side=self.side)

"""What a viewer's panels show and change together."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property, partial
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from articulated_sim._text import unconverged
from articulated_sim.building import Builder
from articulated_sim.errors import InputError
from articulated_sim.identification.result import Fit
from articulated_sim.mechanism import Mechanism, Solution
from articulated_sim.model.findings import Finding
from articulated_sim.model.model import Model
from articulated_sim.viewer._toolkit import traitlets
from articulated_sim.viewer.bench import logged
from articulated_sim.viewer.bench.axes import Axis, movable_axes, span
from articulated_sim.viewer.bench.history import History
from articulated_sim.viewer.bench.playback import FRAME_TIME, Playback
from articulated_sim.viewer.bench.pointer import Pointer
from articulated_sim.viewer.bench.pull import Puller
from articulated_sim.viewer.bench.sources import Control, Editable, Shown, live_of
from articulated_sim.viewer.bench.units import Units
from articulated_sim.viewer.bench.worlds import worlds_of
from articulated_sim.viewer.scene.description import Scene, describe, describe_edit
from articulated_sim.viewer.scene.gizmos import JOINT_KEY
from articulated_sim.viewer.scene.layers import LINK_KEY
from articulated_sim.viewer.scene.marks import ORANGE, Caption, Mark
from articulated_sim.viewer.scene.stage import stage_for

Marks = Iterable[Mark] | Callable[[], Iterable[Mark]]


class Selection(NamedTuple):
    """A link or a joint, by name."""

    kind: Literal["link", "joint"]
    name: str


class Workbench(Playback):
    """One model, with its motion, selection and marks. It has no widgets of its own.

    It takes the arguments of `Viewer`.

    Attributes:
        model: As given or edited, without the drives that `live.model` has gained.
        selection: What the user has picked, or None.
        solution: Of the last jog, or None since anything else moved the model.
        units: In which the panels show numbers.
        shapes: Which of "visual" and "collision" are drawn.
        marks: What `draw` was given, by layer.
        tool: Gets each `Pointer` event first, and returns whether it has used it.
        fitted: The `Fit` whose log it was given, if any.
        framing: Counts the calls of `fit`.
        angles: What `Canvas.look_from` has put in place of the stage's own, until the next `fit`.
    """

    model = traitlets.Instance(Model)
    selection = traitlets.Instance(Selection, allow_none=True)
    solution = traitlets.Instance(Solution, allow_none=True)
    units = traitlets.Instance(Units, ())
    shapes = traitlets.Set({"visual"})
    marks = traitlets.Dict()
    tool = traitlets.Any(None)
    framing = traitlets.Int()

    def __init__(
        self,
        source: Shown,
        *,
        passive: bool = False,
        control: Control | None = None,
        worlds: Iterable[int] | None = None,
    ) -> None:
        self._builder = source if isinstance(source, Builder) else None
        self.fitted = source if isinstance(source, Fit) else None
        source = source.scene if isinstance(source, Builder) else source
        source = source.model if isinstance(source, Fit) else source
        self.angles: dict[str, float] = {}
        self._puller = Puller(partial(self.draw, "pull"))
        live = live_of(source, passive=passive, control=control, worlds=worlds)
        super().__init__(live, follows=live is source)
        self.model = source if isinstance(source, Model) else source.model
        self._report_start()
        if self._builder:
            self._tie(self._builder)
        if self.fitted:
            self.show_recording(logged.frames(self.fitted))
            self.fit()

    @classmethod
    def of(cls, source: Source) -> Workbench:
        """Return `source` if it is a workbench, or else a new one for it."""
        return source if isinstance(source, Workbench) else cls(source)

    @property
    def editable(self) -> Editable | None:
        """What runs, if `set_model` can replace it."""
        return self.live if isinstance(self.live, Editable) else None

    @cached_property
    def scene(self) -> Scene:
        """The surfaces and the framing."""
        return describe(self.model, self.state.drawn_poses[None])

    @cached_property
    def axes(self) -> list[Axis]:
        """The joint axes that can be moved by themselves."""
        return movable_axes(self.live.model, travel=span(self.model))

    @cached_property
    def mechanism(self) -> Mechanism:
        """The loop solver. Give it ``start=state.positions``, since play does not move it."""
        return Mechanism(self.live.model)

    @property
    def builder(self) -> Builder:
        """Makes undoable edits. From its first use, it and `model` follow each other."""
        if self._builder is None:
            self._builder = Builder(self.model)
            self._tie(self._builder)
        return self._builder

    @property
    def loose_parts(self) -> tuple[str, ...]:
        """The links of `model` that are only a builder's parts."""
        return self._builder.parts if self._builder else ()

    def _tie(self, builder: Builder) -> None:
        builder.observe(self._show_built)
        self.observe(lambda _: builder.adopt(self.model), "model")

    def _show_built(self) -> None:
        if self.builder.scene != self.model:
            self.set_model(self.builder.scene, keep_pose=False)

    def close(self) -> None:
        if self._builder:
            self._builder.unobserve(self._show_built)
        super().close()

    def set_model(self, model: Model, *, keep_pose: bool = True) -> None:
        """Show another model, or an edit of this one. If that fails, nothing changes.

        The state is carried over by name, unless `keep_pose` is false. The camera stays put.
        """
        if not self.editable:
            raise InputError("Only a viewer of a Model or a Simulation can edit it.")
        self._puller.let_go()
        live = self.editable.edited(model, keep_pose=keep_pose)
        scene = describe_edit(self.scene, self.model, model, live.link_poses())
        for name in ("axes", "mechanism"):
            vars(self).pop(name, None)
        self.live, self.scene, self.history = live, scene, History()
        names = {"link": model.link_names, "joint": model.joint_names}
        # Observers hear of it only when all is in place.
        with self.hold_trait_notifications():
            if model != self.model:
                self.model, self.marks = model, {}
            if self.selection and self.selection.name not in names[self.selection.kind]:
                self.selection = None
            self.redraw()
            self._report_start()

    def _report_start(self) -> None:
        self.solution, self.error = None, ""
        self.draw("advice", self._advice if self.sim and _falls_for_ever(self.model) else ())
        if self.editable and self.editable.refusal:
            self.solution, self.error = self.editable.refusal.pose, self.editable.refusal.reason

    def _advice(self) -> list[Caption]:
        text = "Its base is free, and there is no floor to land on."
        tip = "Show with_ground(model), or fix the base: load(path, floating=False)."
        return [Caption(f"{text}\n{tip}", corner="bottom-right")] if self.state.time else []

    def has_target(self, axis: Axis) -> bool:
        """Return whether one of `axes` follows a target while playing."""
        return self._gain("stiffness", axis) > 0

    def has_speed(self, axis: Axis) -> bool:
        """Return whether one of `axes` follows only a target velocity, as a wheel does."""
        return not self.has_target(axis) and self._gain("damping", axis) > 0

    def _gain(self, name: str, axis: Axis) -> float:
        if worlds := worlds_of(self.live):
            return getattr(worlds.batch.parameters, name)[worlds.worlds[0], axis.index]
        return getattr(self.sim.parameters, name)[axis.index] if self.sim else 1.0

    def target_velocity(self, axis: Axis) -> float:
        """Return that of an axis that `has_speed` [rad/s or m/s]."""
        if worlds := worlds_of(self.live):
            return float(worlds.batch.target_velocities[worlds.worlds[0], axis.index])
        return float(self.sim.target_velocities[axis.index]) if self.sim else 0.0

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The model's, and what had to be assumed to run it."""
        own = self.runner.plant.findings if self.runner else self.live.model.findings
        return (*self.fitted.findings, *own) if self.fitted else own

    def jog(self, positions: Mapping[str, float]) -> None:
        """Move joint axes [rad or m]: paused, through the loop solver; playing, as targets.

        A solve that fails leaves the pose as it is, and `solution` says why.
        """
        if self.live.paused:
            self.take(self.mechanism.solve(positions, start=self.live.positions))
        else:
            self.live.command(positions=positions)

    def take(self, solution: Solution) -> None:
        """Go to a solution of `mechanism`, if it has converged: at once, or by the drives."""
        if solution.converged:
            if self.live.paused:
                moved = np.flatnonzero(solution.position_array != self.live.positions)
                names = [self.model.dof_names[index] for index in moved]
                self.live.place({name: solution.positions[name] for name in names})
            else:
                self.live.command(positions={n: solution.positions[n] for n in solution.driven})
        if self.live.paused:
            self.solution, self.error = solution, ""
            self.redraw()

    def play(self) -> None:
        engine = worlds.batch if (worlds := worlds_of(self.live)) else self.sim
        if engine and not self.replaying:
            # The caption is seen only if this takes long, which it does once for a kind of model.
            self.draw("busy", [Caption("Compiling the engine…", corner="bottom-right")])
            try:
                engine.compile()
            finally:
                self.draw("busy")
        super().play()

    def reset(self) -> None:
        self.solution = None
        super().reset()

    def select(self, kind: Literal["link", "joint"], name: str) -> None:
        """Pick a link or a joint."""
        (self.model.link if kind == "link" else self.model.joint)(name)
        self.selection = Selection(kind, name)

    def draw(self, layer: str, marks: Marks = ()) -> None:
        """Replace a layer's marks. A function is asked for them anew at each frame.

        `set_model` clears all layers, so draw again when `model` changes.
        """
        drawn = marks if callable(marks) else tuple(marks)
        others = {name: kept for name, kept in self.marks.items() if name != layer}
        self.marks = {**others, layer: drawn} if drawn else others

    def steady_marks(self) -> list[Mark]:
        """Return the marks that stay as they are from frame to frame."""
        return [mark for marks in self.marks.values() if not callable(marks) for mark in marks]

    def moving_marks(self, *, but: str | None = None) -> list[Mark]:
        """Return the other marks, for the state on show, less those of one layer."""
        layers = (marks for name, marks in self.marks.items() if name != but)
        moving = [mark for marks in layers if callable(marks) for mark in marks()]
        if count := self.state.unconverged_steps:
            text, tip = f"Unconverged steps: {count}", unconverged(count)
            moving.append(Caption(text, corner="top-right", color=ORANGE, tip=tip))
        return moving

    def fit(self) -> None:
        """Frame the model afresh, with all the motion of its history."""
        motion = self.history.column("drawn_poses")
        if self.scene.stage.followed is not None:
            motion = self.state.link_poses[None]
        stage = stage_for(self.model, self.scene.surfaces, motion)
        self.scene = dataclasses.replace(self.scene, stage=stage)
        self.angles = {}
        self.framing += 1

    def point(self, event: Pointer) -> None:
        """Handle a pointer event that `tool` does not use: a click selects, and a drag pulls."""
        if not self._puller.busy and self.tool and self.tool(event):
            return
        if event.kind != "click":
            self._puller.point(event, self.runner)
        elif event.key.startswith(JOINT_KEY):
            self.select("joint", event.key.removeprefix(JOINT_KEY))
        elif event.key.startswith(LINK_KEY):
            self.select("link", event.key.removeprefix(LINK_KEY))
        else:
            self.selection = Selection("link", event.link) if event.link else None

    def _advance(self, elapsed: float) -> None:
        self._puller.apply(max(elapsed, FRAME_TIME) * self.speed)
        self.live.advance()

    @traitlets.observe("playing")
    def _forget_handling(self, _: object) -> None:
        self.solution = None
        self._puller.let_go()


def _falls_for_ever(model: Model) -> bool:
    weighs = any(model.gravity) and any(link.gravity for link in model.links)
    return model.floating and weighs and not model.contact


Source: TypeAlias = Workbench | Shown

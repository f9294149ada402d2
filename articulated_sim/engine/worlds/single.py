"""The case of one world: users' arrays are its own tables, so nothing is loaded or stored."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from articulated_sim.engine.calls.answers import Question
from articulated_sim.engine.calls.rollouts import Tape
from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.progress import Progress, run_in_calls
from articulated_sim.engine.settings import Settings
from articulated_sim.engine.snapshot import Snapshot
from articulated_sim.engine.tables.actuation import ACTUATOR_STATE
from articulated_sim.engine.tables.records import DONE, RETUNED
from articulated_sim.engine.tables.workspace import PARAMETERS, STATE
from articulated_sim.engine.worlds.running import run
from articulated_sim.engine.worlds.world import World
from articulated_sim.engine.worlds.worlds import Worlds
from articulated_sim.errors import SimulationError
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

_STRIDE = 100  # steps in the first call of a run


class OneWorld(Worlds):
    """The kernels check its state and parameters, so a step needs Python only for variations."""

    def __init__(self, model: Model, settings: Settings) -> None:
        super().__init__(model, settings, (), float)
        self.alone[0], self.world.vary = self.world, partial(self.variations.write_to, index=0)
        self.state = {name: getattr(self.world.memory, name) for name in STATE + ACTUATOR_STATE}
        self._failed_at: float | None = None

    @property
    def time(self) -> float:
        return self.world.time

    def start_clock(self, time: float) -> None:
        self.world.epoch = time

    def load(self, index: int, *, alone: bool = False) -> World:
        return self.world

    def store(self, index: int) -> None:
        """Do nothing: the world that was worked on is the one that users see."""

    def array(self, key: str) -> Array:
        memory, name = self.world.memory, key.removeprefix("parameters.")
        if key == "link_wrenches":
            memory.options["link_wrenches"] = True  # only now can any be written
            return memory.link_wrenches
        if name in PARAMETERS:
            return getattr(memory, name)[: self.world.layout.public]
        self.world.unprepare()
        self.world.direct.clear()
        return self.variations.array(key)[0]

    def remembered(self, name: str) -> Array:
        if name == "failed":  # the kernels' own mark is cleared, so that a user may go on
            return np.array([self._failed_at == self.time], float)
        return getattr(self.world.memory, name).copy()

    def accept(self) -> None:
        if self.variations.arrays and self.variations.accept():
            self.variations.write_to(self.world, 0)

    def compile(self) -> None:
        self._prepare()
        for kernel in "advance", "follow", "update_bodies":
            getattr(self.world.kernels, kernel)
        self.answer("link_poses")
        self.answer("link_velocities")

    def _prepare(self) -> None:
        self.accept()
        self.world.accept_parameters()
        if not self.variations.arrays:
            self.world.prepare()

    def play(self, tape: Tape, progress: Progress) -> None:
        run_in_calls(partial(self.run, tape), tape.steps, _STRIDE, progress)

    def run(self, tape: Tape, first: int, stop: int, status: int = DONE) -> None:
        self.accept()
        if status == RETUNED:
            self._prepare()
        try:
            run(self.world, tape, first, stop, status)
        except SimulationError:
            self._failed_at = self.time
            raise

    def answer(self, question: Question, given: Array | None = None, out: Any = None) -> Array:
        self.accept()
        world = self.world
        result = world.answer(question, 0.0 if given is None else given)
        if out is not None and question not in world.direct and not self.variations.arrays:
            world.direct[question] = world.kernels.direct(question)
        return result.copy()

    def snapshot(self) -> Snapshot:
        self.accept()
        return self.world.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        self.world.restore(snapshot)
        self._failed_at = None

    def reset(self, chosen: Mask) -> None:
        if chosen.all():
            self.restore(self._start)

"""One world's arrays, and the back end that computes on them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Any

import numpy as np

from articulated_sim._optional import require
from articulated_sim.engine.build.layout import Layout, most_coordinates
from articulated_sim.engine.build.parameters import Tuning, check_parameters, laws_of, write_dofs
from articulated_sim.engine.calls.answers import PROBING, Question
from articulated_sim.engine.settings import Backend, Integrator, Settings
from articulated_sim.engine.snapshot import Event, Snapshot, misfit, part_names
from articulated_sim.engine.tables.actuation import ACTUATOR_STATE
from articulated_sim.engine.tables.declaration import Life
from articulated_sim.engine.tables.memory import Memory, aligned_zeros, padded
from articulated_sim.engine.tables.records import RETUNED, SINKS, STATUSES
from articulated_sim.engine.tables.workspace import PARAMETERS, STATE, TABLES
from articulated_sim.errors import InputError
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

_LASTING = (*STATE, *ACTUATOR_STATE, "link_wrenches", "parameters", "options", "steps", "watching")


def _not_ready(steps: int = 1) -> int:
    return RETUNED + STATUSES * steps


class World:
    """A model in its start state. Its `STATE` tables and parameters stay the same arrays for good.

    Args:
        like: Another world of the model, whose layouts it shares.

    Attributes:
        closure: The gap that counts as closed: wider than round-off if the loops don't quite fit.
        vary: Gives it the masses and the like that a user wrote, after it is laid out anew.
        advance: The kernel for steps, once `prepare` has been called. So is `advance_once`.
        slopes: The kernels for derivatives, once one has been asked for.
        direct: The queries that have been bound to take their arrays directly.
    """

    advance: Callable[[int], int]
    advance_once: Callable[[], int]

    def __init__(self, model: Model, settings: Settings, like: World | None = None) -> None:
        self.model, self.settings = model, settings
        self.closure: float = like.closure if like else 1e-9
        self.events: tuple[Event, ...] = ()
        self.epoch = 0.0
        self.vary: Callable[[World], None] | None = None
        lay_out = partial(Layout, model, gravity=settings.gravity, dt=settings.dt)
        self._layouts: Callable[..., Layout] = like._layouts if like else cache(lay_out)
        room, number = padded(most_coordinates(model)), np.dtype(float)
        lasting = {name: aligned_zeros(room, number) for name in STATE}
        lasting["parameters"] = aligned_zeros(room * len(PARAMETERS), number)
        self._lay_out([joint.name for joint in model.joints if not joint.enabled], lasting, 0)
        self.memory.controls[:] = [actuator.control for actuator in model.actuators]
        self.memory.activations[:] = [actuator.activation for actuator in model.actuators]

    def lay_out(self, off: Collection[str]) -> None:
        """Take the tree that has those joints off. Only the entries of `dof_names` are kept."""
        count = self.memory.unconverged_steps[0]
        self._lay_out(off, {n: getattr(self.memory, n) for n in _LASTING}, self.layout.public)
        self.memory.unconverged_steps[0] = count

    def _lay_out(self, off: Collection[str], lasting: dict[str, Any], kept: int) -> None:
        layout, settings = self._layouts(off=frozenset(off)), self.settings
        if layout.touches and settings.integrator is Integrator.RK4:
            raise InputError('"rk4" is for smooth motion, and contact is not. Use "midpoint".')
        self.layout, self.mass_properties = layout, layout.mass_properties
        self.memory: Memory = layout.allocate(given=lasting)
        memory = self.memory
        write_dofs(memory, layout.coordinates.dofs, kept)
        for name in "dt", "iterations", "tolerance":
            memory.options[name] = getattr(settings, name)
        memory.options["integrator"] = list(Integrator).index(settings.integrator)
        memory.options["sink"], memory.watching[0] = SINKS["float64"], True
        self.positions = memory.positions[: memory.count]
        self.velocities = memory.velocities[: memory.count]
        if self.vary:
            self.vary(self)
        self._tuning = Tuning(memory, laws_of(memory))
        self._bind()

    def _bind(self) -> None:
        self.unprepare()
        self.slopes: Any = None
        self.direct: dict[Question, Callable[[Any, Any], int] | None] = {}
        if self.settings.backend is Backend.NUMPY:
            from articulated_sim.engine.reference.backend import Dense

            self.kernels: Any = Dense(self.layout, self.memory)
        else:
            require("llvmlite", purpose="The compiled back end")
            from articulated_sim.engine.calls.compiled import Compiled

            self.kernels = Compiled(self.layout, self.memory)

    def make_room(self, contacts: int) -> bool:
        """Make room for that many contacts, and return whether there was too little."""
        old = self.memory
        if contacts <= len(old.contacts):
            return False
        kept = old.tables(Life.SHARED, Life.PARAMETER, Life.STATE)
        self.memory = self.layout.allocate(given=kept, contacts=contacts)
        for name, values in old.tables(Life.MEMORY).items():
            getattr(self.memory, name)[: len(values)] = values
        self._bind()
        return True

    @property
    def time(self) -> float:
        return self.epoch + int(self.memory.steps[0]) * self.settings.dt

    @property
    def locked(self) -> Any:
        """Which coordinates a hard limit holds still."""
        return self._tuning.locked

    @property
    def hard(self) -> Any:
        """Which coordinates have limits that are no springs."""
        return self.table("limit_stiffness") + self.table("limit_damping") == 0

    def table(self, name: str) -> Array:
        """Return a table of the coordinates, without its padding."""
        return getattr(self.memory, name)[: self.memory.count]

    def overruns(self) -> Array:
        """Return how far each position is past its limits."""
        q, lower, upper = self.positions, self.table("lower"), self.table("upper")
        return np.where(lower <= upper, q - np.clip(q, lower, upper), 0.0)

    def prepare(self) -> None:
        """Make `advance` and `advance_once` the kernels themselves."""
        self.accept_parameters()
        self.advance, self.advance_once = self.kernels.advance, self.kernels.advance_once

    def unprepare(self) -> None:
        self.advance = self.advance_once = _not_ready

    def accept_parameters(self) -> None:
        """Check the parameters if they were written to, and pick the kernels that they need."""
        memory = self.memory
        if np.array_equal(memory.parameters, memory.accepted_parameters):
            return
        check_parameters(laws := laws_of(memory), self.layout.coordinates.names)

        def clear(name: str, due: Any) -> None:
            getattr(memory, name)[:] *= not due

        locked = self.locked
        if self._tuning.accept(memory, laws, clear) or self.settings.backend is Backend.NUMPY:
            self.kernels, self.slopes = self.kernels.renewed(), None
        if self.slopes and (locked != self.locked).any():
            self.slopes.plans.clear()
        memory.accepted_parameters[:] = memory.parameters

    def mark_settled(self) -> None:
        """Note that positions and velocities agree with the rows."""
        self.table("settled_positions")[:] = self.positions
        self.table("settled_velocities")[:] = self.velocities

    @contextmanager
    def borrowed(self) -> Iterator[None]:
        """Put the state back after a computation that writes to it."""
        arrays = self.positions, self.velocities, self.memory.memory
        kept = [array.copy() for array in arrays]
        try:
            yield
        finally:
            for array, values in zip(arrays, kept, strict=True):
                array[:] = values

    def with_room(self, search: Callable[[], Any]) -> None:
        """Run a trial that searches for contacts, and again if they were too many to hold."""
        self.accept_parameters()
        while True:
            with self.borrowed():
                search()
            if not self.make_room(self.memory.contact_count[0]):
                return

    def probe(self) -> None:
        """Solve for the present accelerations and forces, which the scratch tables then hold."""
        self.with_room(lambda: self.kernels.probe())

    def answer(self, question: Question, given: Any = 0.0) -> Array:
        """Return a query's result, as a view that the next asking changes."""

        def run() -> None:
            answer = self.kernels.answers[question]
            answer.given[:] = given
            answer.run()

        if question in PROBING:
            self.with_room(run)
        else:
            run()
        return self.kernels.answers[question].result

    def forget(self) -> None:
        """Clear what the last step left, after it diverged."""
        memory, count = self.memory, self.memory.unconverged_steps[0]
        memory.memory[:], memory.efforts[:], memory.unconverged_steps[0] = 0.0, 0.0, count
        self.mark_settled()

    def snapshot(self) -> Snapshot:
        memory = self.memory
        counts = memory.counts | {"contact": int(memory.old_contact_count[0])}
        tables = {
            name: array[: counts[TABLES[name].per]].copy()
            for name, array in memory.tables(Life.STATE, Life.MEMORY).items()
        }
        names, steps = part_names(self.model), int(memory.steps[0])
        return Snapshot(self.time, steps, names, self.layout.off, self.events, tables)

    def restore(self, snapshot: Snapshot) -> None:
        """Go to the state of one world's snapshot."""
        if snapshot.off != self.layout.off:
            self.lay_out(snapshot.off)
        touches = snapshot.tables["old_contact_count"][0]
        if len(snapshot.tables["positions"]) != self.memory.count or (
            touches and not self.layout.touches
        ):
            raise misfit(self.model)
        self.recall(snapshot.tables)
        self.memory.steps[0], self.events = snapshot.steps, snapshot.events
        self.epoch = snapshot.time - snapshot.steps * self.settings.dt
        if self.vary:
            self.vary(self)

    def recall(self, tables: dict[str, Array]) -> None:
        """Write `STATE` and `MEMORY` tables, which may have other padding or room for contacts."""
        self.make_room(int(tables["old_contact_count"][0]))
        memory = self.memory
        for name, values in tables.items():
            table = getattr(memory, name)
            table[: len(values)] = values[: len(table)]
        memory.failed[0] = 0.0
        memory.options["link_wrenches"] |= bool(memory.link_wrenches.any())

"""One world's arrays, and the back end that computes on them."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from articulated_sim._optional import require
from articulated_sim.engine.declaration import Life
from articulated_sim.engine.layout import Layout, most_coordinates
from articulated_sim.engine.memory import Memory, aligned_zeros, padded
from articulated_sim.engine.parameters import (
    check_parameters,
    choose_stages,
    laws_of,
    locked,
    write_dofs,
)
from articulated_sim.engine.settings import Backend, Integrator, Settings
from articulated_sim.engine.tables import PARAMETERS, TABLES
from articulated_sim.errors import InputError
from articulated_sim.model.model import Model

STATE = tuple(n for n, t in TABLES.items() if t.life is Life.STATE and t.per == "coordinate")
INPUTS = tuple(name for name in STATE if name != "efforts")


class World:
    """A model, laid out with some joints off, in its start state.

    With `heir_to`, it takes over that world's arrays, so that a user's views stay valid, and their
    values for `dof_names`.

    Attributes:
        closure: The gap that counts as closed: wider than round-off if the loops don't quite fit.
        vary: Gives this world's heirs the masses and tendons that it has in a batch.
    """

    def __init__(
        self, model: Model, settings: Settings, off: Collection[str], heir_to: World | None = None
    ) -> None:
        self.model, self.settings, self.closure = model, settings, 1e-9
        self.layout = Layout(model, off=off, gravity=settings.gravity, dt=settings.dt)
        if self.layout.touches and settings.integrator is Integrator.RK4:
            raise InputError('"rk4" is for smooth motion, and contact is not. Use "midpoint".')
        if heir_to is None:
            room, number = padded(most_coordinates(model)), np.dtype(float)
            lasting = {name: aligned_zeros(room, number) for name in STATE}
            lasting["parameters"] = aligned_zeros(room * len(PARAMETERS), number)
        else:
            names = *STATE, "link_wrenches", "parameters", "options", "steps"
            lasting = {name: getattr(heir_to.memory, name) for name in names}
            self.closure = heir_to.closure
        memory = self.layout.allocate(given=lasting)
        memory.unconverged_steps[:] = heir_to.memory.unconverged_steps if heir_to else 0.0
        self.memory: Memory = memory
        write_dofs(memory, self.layout.coordinates.dofs, self.layout.public if heir_to else 0)
        for name in "dt", "iterations", "tolerance":
            memory.options[name] = getattr(settings, name)
        memory.options["integrator"] = list(Integrator).index(settings.integrator)
        memory.watching[0] = True
        self.positions = memory.positions[: memory.count]
        self.velocities = memory.velocities[: memory.count]
        self.vary: Callable[[World], None] | None = heir_to.vary if heir_to else None
        if self.vary:
            self.vary(self)
        self.locked = locked(laws := laws_of(memory))
        choose_stages(memory, laws)
        self.kernels = self._back_end()

    def _back_end(self) -> Any:
        if self.settings.backend is Backend.NUMPY:
            from articulated_sim.engine.dense.backend import Dense

            return Dense(self.layout, self.memory)
        require("llvmlite", purpose="The compiled back end")
        from articulated_sim.engine.compiled import Compiled

        return Compiled(self.layout, self.memory)

    def accept_parameters(self) -> None:
        """Check the parameters if they were written to, and pick the kernels that they need."""
        memory = self.memory
        if np.array_equal(memory.parameters, memory.accepted_parameters):
            return
        check_parameters(laws := laws_of(memory), self.layout.coordinates.names)
        before = memory.options.copy()
        choose_stages(memory, laws)
        if memory.option("loads") and not before["loads"]:
            memory.age[:] = 0.0  # so that the next step finds loads to start from
        if memory.options != before or self.settings.backend is Backend.NUMPY:
            self.kernels = self.kernels.renewed()
        if (locked(laws) != self.locked).any():
            self.locked, memory.leeway[:] = locked(laws), 0.0
        memory.accepted_parameters[:] = memory.parameters

    def mark_settled(self) -> None:
        """Note that positions and velocities agree with the rows."""
        count = self.memory.count
        self.memory.settled_positions[:count] = self.positions
        self.memory.settled_velocities[:count] = self.velocities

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

    def probe(self) -> None:
        """Solve for the present accelerations and forces, which the scratch tables then hold."""
        self.accept_parameters()
        with self.borrowed():
            self.kernels.probe()

    def forget(self) -> None:
        """Clear what the last step left, after it diverged."""
        memory, count = self.memory, self.memory.unconverged_steps[0]
        memory.memory[:], memory.efforts[:], memory.unconverged_steps[0] = 0.0, 0.0, count
        self.mark_settled()

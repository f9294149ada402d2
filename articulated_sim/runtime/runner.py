"""A plant, a commander and a clock, put together."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from articulated_sim.errors import ArticulationError, InputError
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commander import Commander
from articulated_sim.runtime.dynamic import DynamicPlant
from articulated_sim.runtime.interface import ByName, as_arrays
from articulated_sim.runtime.motion import Motion
from articulated_sim.runtime.pacing import Pacer
from articulated_sim.runtime.plant import Plant
from articulated_sim.runtime.trajectory import Tolerances, Trajectory

if TYPE_CHECKING:
    from articulated_sim.engine.simulation import Simulation

# The most wall time that one `advance` means to take, so that its caller stays responsive [s].
_SLICE = 0.02


class Runner:
    """Offers `Live` in this process: the `pacer` says when the `commander` steps the `plant`.

    Args:
        plant: What moves.
        real_time_factor: Simulated seconds for each wall second; infinity is as fast as possible.
        clock: The wall clock [s].
        **options: `command_timeout` and `warn`, for the `Commander`.

    Attributes:
        dynamics: The plant if it has forces, or None in a kinematic run.
        failure: Why the last step failed, or "" if it did not.
    """

    def __init__(
        self,
        plant: Plant,
        *,
        real_time_factor: float = 1.0,
        clock: Callable[[], float] = time.monotonic,
        **options: Any,
    ) -> None:
        self.plant, self.dt = plant, plant.dt
        self.commander = Commander(plant, **options)
        self.pacer = Pacer(plant.dt, real_time_factor, clock=clock)
        self.dynamics = plant if isinstance(plant, DynamicPlant) else None
        self.paused, self.failure, self._time_offset = False, "", 0.0

    @property
    def model(self) -> Model:
        return self.plant.model

    @property
    def sim(self) -> Simulation | None:
        """The `Simulation` of `dynamics`, or None."""
        return self.dynamics.sim if self.dynamics else None

    @property
    def time(self) -> float:
        return self.plant.time + self._time_offset

    @property
    def positions(self) -> Array:
        return self.plant.positions

    @property
    def velocities(self) -> Array:
        return self.plant.velocities

    @property
    def efforts(self) -> Array:
        return self.plant.efforts

    @property
    def targets(self) -> Array:
        return self.plant.targets

    def link_poses(self) -> Array:
        return self.plant.link_poses()

    def command(
        self,
        *,
        positions: ByName | None = None,
        velocities: ByName | None = None,
        efforts: ByName | None = None,
    ) -> None:
        self.commander.command(*as_arrays(positions, velocities, efforts))

    def follow(self, trajectory: Trajectory, tolerances: Tolerances | None = None) -> Motion:
        """Run a trajectory whose start is on this clock."""
        return self.commander.follow(trajectory, tolerances or Tolerances(), self.time)

    def place(self, positions: ByName) -> None:
        self.commander.place(positions)

    def remodel(self, model: Model) -> None:
        """Go on with an edited model. What it keeps has its motion, commands and parameters."""
        if not self.dynamics:
            raise InputError("A kinematic run cannot change its model. Leave kinematic off.")
        before = self.model
        self.dynamics.remodel(model)
        self.commander.carry_over(before)
        self.pacer.restart()

    def advance(self) -> int:
        """Take the steps that are due, as many as fit in about 20 ms, and return their number."""
        taken, deadline = 0, time.perf_counter() + _SLICE
        due = 0 if self.paused else self.pacer.due(2**62)
        while taken < due and (not taken or time.perf_counter() < deadline):
            steps = min(due - taken, taken + 1)
            self.pacer.spend(steps)
            self.step(steps)
            taken += steps
        return taken

    def step(self, steps: int = 1) -> None:
        """Take that many steps now, paused or not.

        Raises:
            SimulationError: If it diverges. It is then paused, in its last good state.
        """
        try:
            self.commander.run(steps)
        except ArticulationError as error:
            self.paused, self.failure = True, str(error)
            raise
        self.failure = ""

    def pause(self) -> None:
        self.paused = True

    def resume(self) -> None:
        if self.paused:
            self.paused = False
            self.pacer.restart()

    def reset(self, *, rewind: bool = False) -> None:
        now = 0.0 if rewind else self.time
        self.commander.reset()
        self._time_offset, self.failure = now - self.plant.time, ""
        self.pacer.restart()

    def rewind(self) -> None:
        """Set the clock to 0, and leave the state and the commands as they are."""
        self._time_offset = -self.plant.time

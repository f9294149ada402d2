"""The plant with masses and forces."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from articulated_sim.model.findings import Finding
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commands import Indices, Kept, Warn
from articulated_sim.runtime.gains import Gains
from articulated_sim.runtime.glides import Glides
from articulated_sim.runtime.interface import ByName
from articulated_sim.runtime.wrenches import Wrenches

if TYPE_CHECKING:
    from articulated_sim.engine.simulation import Simulation

Answer = TypeVar("Answer")

_STEPS_PER_GLIDE = 20  # between two looks at whether a moving target has run ahead


class DynamicPlant:
    """A `Simulation` as a `Plant`, which also takes wrenches, new gains and a new model.

    Attributes:
        sim: It may still be read and written directly.
        first: The state that it was given in, to which `restore` returns.
        gains: The way to change `sim.parameters` whatever mode an axis is in.
    """

    def __init__(self, sim: Simulation) -> None:
        self._adopt(sim)
        self.first = sim.snapshot()

    def _adopt(self, sim: Simulation) -> None:
        self.sim, self.model, self.dt = sim, sim.model, sim.dt
        self.gains = Gains(sim.parameters)
        self._wrenches, self._glides = Wrenches(sim), Glides(sim)
        # How long before a step's end the integrator weighs its target [s].
        self._early = 0.0 if sim.integrator == "euler" else 0.5 * sim.dt
        self._led: NDArray[np.bool_] | None = None  # the axes whose targets the last step moved
        self._known_idle = np.zeros(len(sim.positions), bool)

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.sim.findings

    @property
    def time(self) -> float:
        return self.sim.time

    @property
    def positions(self) -> Array:
        return self.sim.positions

    @property
    def velocities(self) -> Array:
        return self.sim.velocities

    @property
    def efforts(self) -> Array:
        return self.sim.efforts

    @property
    def targets(self) -> Array:
        return self._glides.targets

    def link_poses(self) -> Array:
        return self.sim.link_poses()

    def loop_error(self) -> float:
        return self.sim.loop_error()

    def push(self, link: str, wrench: ArrayLike, *, link_axes: bool = False) -> None:
        """Keep a force and a torque (6,) on a link's origin, in the world's axes or the link's."""
        self._wrenches.apply(link, wrench, link_axes=link_axes)

    def remodel(self, model: Model) -> None:
        """Go on with an edited model. What it keeps has its motion, commands and parameters."""
        old, kept = self.sim, Kept(self.model, model)
        gains, wrenches, glides = self.gains, self._wrenches, self._glides
        sim = old.edited(model)
        sim.compile()
        old.restore(self.first)
        self.first = old.edited(model).snapshot()
        self._adopt(sim)
        self.gains.inherit(gains, kept)
        self._wrenches.inherit(wrenches)
        self._glides.inherit(glides, kept)

    def bounds(self) -> Array:
        limits = self.sim.parameters
        return np.array([limits.lower, limits.upper, limits.max_velocity, limits.max_effort])

    def apply(self, dofs: Indices, values: Array, spans: Array | None = None) -> None:
        sim, limits, given = self.sim, self.sim.parameters, ~np.isnan(values)
        position, velocity, effort = np.where(given, values, 0.0)
        self.gains.switch("damping", dofs, given[0] | given[1])
        # A wheel that spins has no place to keep. Other axes have, so that a load cannot creep.
        bounded = np.isfinite(limits.upper[dofs] - limits.lower[dofs])
        cruising = ~given[0] & given[1] & (limits.damping[dofs] > 0) & (bounded | (velocity == 0))
        self.gains.switch("stiffness", dofs, given[0] | cruising)
        cruising &= limits.stiffness[dofs] > 0
        setting_out = cruising & ~self._glides.cruising[dofs]
        targets = np.where(setting_out, sim.positions[dofs], sim.targets[dofs])
        streamed = np.zeros(len(dofs), bool) if spans is None else spans > 0
        sim.targets[dofs] = np.where(given[0] & ~streamed, position, targets)
        sim.target_velocities[dofs], sim.applied_efforts[dofs] = velocity, effort
        self._glides.stop(dofs)
        if cruising.any():
            self._glides.cruise(dofs[cruising], velocity[cruising])
        if spans is not None and streamed.any():
            self._glides.aim(dofs[streamed], position[streamed], spans[streamed])

    def warn_if_idle(self, dofs: Indices, values: Array, warn: Warn) -> None:
        gains, given = self.sim.parameters, ~np.isnan(values)
        idle = np.where(given[0], gains.stiffness[dofs] == 0, given[1] & (gains.damping[dofs] == 0))
        if len(new := dofs[idle & ~self._known_idle[dofs]]):
            self._known_idle[new] = True
            names = ", ".join(repr(self.model.dof_names[dof]) for dof in new)
            warn(
                f"No drive acts on the command for {names}. Command the joint that it follows, "
                "send an effort, or give it a stiffness and a damping."
            )

    def run(self, steps: int, path: Array | None) -> None:
        sim = self.sim
        has_efforts = path is not None and not np.isnan(path[2]).all()
        # Efforts and wrenches can change only between calls of the engine.
        stride = _STEPS_PER_GLIDE if self._glides.moving else steps
        stride = 1 if has_efforts or self._wrenches.turning else stride
        for start in range(0, steps, stride):
            self._wrenches.turn()
            count = min(stride, steps - start)
            part = None if path is None else path[:, start : start + count]
            if (part := self._glides.add_to(part, count)) is None:
                self._led = None
                sim.step(count)
                continue
            targets, velocities, efforts = part
            np.copyto(sim.applied_efforts, efforts[0], where=~np.isnan(efforts[0]))
            self._follow(targets, velocities)

    def _follow(self, targets: Array, velocities: Array) -> None:
        """Take a step for each row, which is for its end."""
        sim, way = self.sim, np.nan_to_num(velocities) * self._early
        sim.rollout(targets - way, target_velocities=velocities, record=())
        sim.targets += way[-1]
        self._led = ~np.isnan(targets[-1])

    def probed(self, query: Callable[[], Answer]) -> Answer:
        """Ask `sim` for forces or accelerations, whose trial step finds moving targets moved on.

        Otherwise it would find each such drive braking.
        """
        if self._led is None:
            return query()
        sim, targets = self.sim, self.sim.targets.copy()
        sim.targets += self._led * sim.target_velocities * (self.dt - self._early)
        try:
            return query()
        finally:
            sim.targets[:] = targets

    def expire(self, before: float) -> float:
        return self._wrenches.expire(before)

    def place(self, positions: ByName) -> None:
        self.sim.set_positions(positions)
        self.sim.velocities[:] = 0.0

    def restore(self) -> None:
        self._glides, self._led = Glides(self.sim), None
        self.sim.restore(self.first)

"""The plant with masses and forces."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.model.findings import Finding
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commands import Indices, Warn
from articulated_sim.runtime.gains import Gains
from articulated_sim.runtime.interface import ByName
from articulated_sim.runtime.ramp import Ramp
from articulated_sim.runtime.wrenches import Wrenches

if TYPE_CHECKING:
    from articulated_sim.engine.simulation import Simulation


class DynamicPlant:
    """A `Simulation` as a `Plant`, which also takes wrenches, ramps and new gains.

    Attributes:
        sim: It may still be read and written directly.
        first: The state that it was given in, to which `restore` returns.
        gains: The way to change `sim.parameters` whatever mode an axis is in.
    """

    def __init__(self, sim: Simulation) -> None:
        self.sim, self.model, self.dt = sim, sim.model, sim.dt
        self.gains = Gains(sim.parameters)
        self._wrenches = Wrenches(sim)
        self._ramp: Ramp | None = None
        self.first = sim.snapshot()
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
        return self.sim.targets

    def link_poses(self) -> Array:
        return self.sim.link_poses()

    def loop_error(self) -> float:
        return self.sim.loop_error()

    def push(self, link: str, wrench: ArrayLike, *, link_axes: bool = False) -> None:
        """Keep a force and a torque (6,) on a link's origin, in the world's axes or the link's."""
        self._wrenches.apply(link, wrench, link_axes=link_axes)

    @contextmanager
    def ramping(self, dofs: Indices, rates: ArrayLike, *, but: Indices) -> Iterator[None]:
        """Reach the block's commanded velocities together, none faster than `rates` [rad/s^2].

        The axes in `but` have a profile, and go by that. A ramp that still runs is cut short.
        """
        sim = self.sim
        first = sim.target_velocities[dofs]
        yield
        if self._ramp:
            sim.target_velocities[self._ramp.dofs] = self._ramp.last
        last, self._ramp = sim.target_velocities[dofs], None
        if (seconds := (abs(last - first) / rates).max()) > 0:
            sim.target_velocities[dofs] = first
            ramp = Ramp(dofs, first, last, sim.time, sim.time + seconds)
            self._ramp = ramp.without(but)

    def bounds(self) -> Array:
        limits = self.sim.parameters
        return np.array([limits.lower, limits.upper, limits.max_velocity, limits.max_effort])

    def apply(self, dofs: Indices, values: Array) -> None:
        sim, given = self.sim, ~np.isnan(values)
        self._ramp = self._ramp and self._ramp.without(dofs)
        position, velocity, effort = np.where(given, values, 0.0)
        self.gains.switch("stiffness", dofs, given[0])
        self.gains.switch("damping", dofs, given[0] | given[1])
        sim.targets[dofs] = np.where(given[0], position, sim.targets[dofs])
        sim.target_velocities[dofs], sim.applied_efforts[dofs] = velocity, effort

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
        if ramp := self._ramp:
            path = np.full((3, steps, len(sim.positions)), np.nan) if path is None else path
            times = sim.time + self.dt * np.arange(1, steps + 1)
            path[1][:, ramp.dofs] = ramp.at(times)
            self._ramp = ramp if times[-1] < ramp.end else None
        has_efforts = path is not None and not np.isnan(path[2]).all()
        # Efforts and wrenches can change only between calls of the engine.
        stride = 1 if has_efforts or self._wrenches.turning else steps
        for start in range(0, steps, stride):
            self._wrenches.turn()
            if path is None:
                sim.step(stride)
                continue
            targets, velocities, efforts = path[:, start : start + stride]
            np.copyto(sim.applied_efforts, efforts[0], where=~np.isnan(efforts[0]))
            sim.rollout(targets, target_velocities=velocities, record=())

    def expire(self, before: float) -> float:
        return self._wrenches.expire(before)

    def place(self, positions: ByName) -> None:
        self.sim.set_positions(positions)
        self.sim.velocities[:] = 0.0

    def restore(self) -> None:
        self._ramp = None
        self.sim.restore(self.first)

"""The plant with no masses or forces."""

from __future__ import annotations

import numpy as np

from articulated_sim.errors import InputError
from articulated_sim.mechanism import Mechanism
from articulated_sim.model.findings import Finding
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.model.travel import clamped_behaviours
from articulated_sim.runtime.commands import Indices, Warn, dof_indices
from articulated_sim.runtime.interface import ByName
from articulated_sim.runtime.plant import Stall

_HALVINGS = 12  # of a move that cannot be made, to find how much of it can


class KinematicPlant:
    """A `Mechanism` as a `Plant`. Its driven axes follow their commands.

    An axis moves by its profile, or else at its `max_velocity`, or else at once. Efforts are zero.

    Args:
        mechanism: What to move, or its model. `restore` returns to its present pose.
        dt: The step [s].
    """

    def __init__(self, mechanism: Mechanism | Model, *, dt: float = 0.001) -> None:
        if not 0 < dt < np.inf:
            raise InputError(f"dt is {dt!r}. Give a positive number of seconds.")
        self.mechanism = Mechanism(mechanism) if isinstance(mechanism, Model) else mechanism
        model = self.mechanism.model
        self.model, self.dt = model, dt
        self._driven = dof_indices(model, self.mechanism.driven)
        limits = [(d.limit.lower, d.limit.upper, d.max_velocity, np.inf) for d in model.dofs]
        self._limits = np.reshape(limits, (-1, 4)).T
        self._first = self.mechanism.solution
        self._told: set[str] = set()
        self.restore()

    @property
    def findings(self) -> tuple[Finding, ...]:
        """What was assumed, which never includes a mass."""
        blame = filter(None, [self._first.blame])
        return (*self.model.notes, *clamped_behaviours(self.model), *blame)

    @property
    def time(self) -> float:
        return self._steps * self.dt

    @property
    def positions(self) -> Array:
        return self.mechanism.positions

    @property
    def velocities(self) -> Array:
        return self.mechanism.velocities

    @property
    def efforts(self) -> Array:
        return np.zeros(len(self._targets))

    @property
    def targets(self) -> Array:
        return self._targets

    def link_poses(self) -> Array:
        return self.mechanism.link_poses()

    def loop_error(self) -> float:
        return self.mechanism.loop_error()

    def bounds(self) -> Array:
        return self._limits

    def apply(self, dofs: Indices, values: Array, spans: Array | None = None) -> None:
        position, velocity, _ = values
        self._targets[dofs] = np.where(np.isnan(position), self.positions[dofs], position)
        self._rates[dofs] = np.where(np.isnan(position), np.nan_to_num(velocity), 0.0)

    def warn_if_idle(self, dofs: Indices, values: Array, warn: Warn) -> None:
        for dof, command in zip(dofs, values.T, strict=True):
            name, text = self.model.dof_names[dof], ""
            if dof not in self._driven:
                driven = ", ".join(map(repr, self.mechanism.driven)) or "none"
                text = f"No drive acts on the command for {name!r}. The driven are {driven}."
            elif np.isnan(command[:2]).all():
                text = f"An effort cannot move {name!r} in a kinematic run. Send a position."
            if self._news(text):
                warn(text)

    def run(self, steps: int, path: Array | None) -> Stall | None:
        self._steps += steps
        lower, upper, fastest, _ = self._limits
        rates = self._rates.copy()
        self._targets += rates * (steps * self.dt)
        if path is not None:
            on_path = ~np.isnan(path[0, -1])
            self._targets[on_path], rates[on_path] = path[:2, -1, on_path]
        here, reach = self.positions, fastest * (steps * self.dt)
        allowed = np.where(lower <= upper, self._targets.clip(lower, upper), here)
        rates[allowed != self._targets] = 0.0
        self._targets[:] = allowed
        behind = abs(allowed - here) > reach
        rates[behind] = np.copysign(fastest, allowed - here)[behind]
        goal = allowed.clip(here - reach, here + reach)
        return self._move(goal[self._driven], rates[self._driven])

    def _move(self, goal: Array, rates: Array) -> Stall | None:
        mechanism, driven = self.mechanism, self._driven
        if (goal == self.positions[driven]).all() and (rates == self.velocities[driven]).all():
            return None
        result = mechanism.solve(goal, velocities=rates)
        if result.converged or mechanism.iterations:  # a fixed count goes on at the next tick
            return None
        rest = np.zeros(len(goal))
        mechanism.solve(self.positions[driven], velocities=rest)
        for _ in range(_HALVINGS):
            halfway = (self.positions[driven] + goal) / 2
            if not mechanism.solve(halfway, velocities=rest).converged:
                goal = halfway
        if not (blame := result.blame):
            return Stall(driven, "")
        return Stall(
            driven,
            self._news(f"The mechanism stopped short at {blame.subject!r}.", f" {blame.message}"),
        )

    def place(self, positions: ByName) -> None:
        result = self.mechanism.solve(positions)
        if not result.converged and result.blame:
            raise InputError(f"Joint {result.blame.subject!r}: {result.blame.message}")

    def restore(self) -> None:
        self.mechanism.solve(start=self._first)
        self._steps = 0
        self._targets, self._rates = self.positions.copy(), np.zeros(len(self.positions))
        for index in self._driven:
            drive = self.model.dofs[index].drive
            if drive and not drive.stiffness:
                self._rates[index] = drive.target_velocity
            elif drive and drive.target is not None:
                self._targets[index] = drive.target

    def expire(self, before: float) -> float:
        return np.inf

    def _news(self, once: str, detail: str = "") -> str:
        told = once in self._told
        self._told.add(once)
        return "" if told else once + detail

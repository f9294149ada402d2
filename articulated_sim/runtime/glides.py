"""Drive targets that move steadily: to the next position of a stream, or at a velocity."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commands import Indices, Kept
from articulated_sim.runtime.motion import ROUND_OFF

if TYPE_CHECKING:
    from articulated_sim.engine.simulation import Simulation

_LONGEST_GAP = 0.055  # between the positions of a stream, which so has 20 Hz or more [s]
_SPAN = 1.5  # periods in which a target gets there, so that a late message finds it still moving
_MOST_LEAD = 0.1  # of a target on a blocked axis that has no effort limit [rad or m]


class Cadence:
    """How often each axis is sent a position."""

    def __init__(self, count: int) -> None:
        self._last, self._period = np.full(count, -math.inf), np.zeros(count)

    def spans(self, dofs: Indices, streamed: NDArray[np.bool_], now: float) -> Array:
        """Note a command, and return the time that each target may take [s]; 0 for no stream."""
        gap, period = np.minimum(now - self._last[dofs], 1.0), self._period[dofs]
        mean = np.where(period > 0, period + (gap - period) / 4, gap)
        period = np.where(gap > ROUND_OFF, mean, period) * (streamed & (gap < _LONGEST_GAP))
        self._last[dofs], self._period[dofs] = np.where(streamed, now, -math.inf), period
        return _SPAN * period


class Glides:
    """Moves targets at every step, and feeds their velocities forward.

    A drive whose target velocity is 0 lags a moving target by its damping over its stiffness, and
    one with no stiffness lets a load creep. With both, it does neither.

    Attributes:
        cruising: The axes whose target goes at a commanded velocity, which may be 0.
    """

    def __init__(self, sim: Simulation) -> None:
        self._sim, count = sim, len(sim.positions)
        self._rates, self._goals = np.zeros(count), np.zeros(count)
        self.cruising = np.zeros(count, bool)

    @property
    def moving(self) -> bool:
        """Whether any target is on its way."""
        return bool(self._rates.any())

    @property
    def targets(self) -> Array:
        """The targets, with those of streams at their ends."""
        return np.where((self._rates != 0) & ~self.cruising, self._goals, self._sim.targets)

    def inherit(self, other: Glides, kept: Kept) -> None:
        """Go on with the glides of the model before an edit."""
        for name in "_rates", "_goals", "cruising":
            kept.copy(getattr(other, name), getattr(self, name))

    def stop(self, dofs: Indices) -> None:
        """Leave these targets where they are."""
        self._rates[dofs], self.cruising[dofs] = 0.0, False

    def aim(self, dofs: Indices, goals: Array, spans: Array) -> None:
        """Bring targets to `goals` in those times [s]."""
        self._rates[dofs], self._goals[dofs] = (goals - self._sim.targets[dofs]) / spans, goals

    def cruise(self, dofs: Indices, velocities: Array) -> None:
        """Move targets at those velocities, as far as the limits."""
        limits = self._sim.parameters
        self._goals[dofs] = np.where(velocities > 0, limits.upper[dofs], limits.lower[dofs])
        self._rates[dofs], self.cruising[dofs] = velocities, True

    def add_to(self, path: Array | None, steps: int) -> Array | None:
        """Return the commands (3, steps, all dofs) of the next steps, with the moving targets."""
        if self.cruising.any():
            self._keep_near(np.flatnonzero(self.cruising))
        if not self.moving:
            return path
        sim, dofs = self._sim, np.flatnonzero(self._rates)
        rates, goals = self._rates[dofs], self._goals[dofs]
        ahead = sim.targets[dofs] + rates * (sim.dt * np.arange(1, steps + 1))[:, None]
        arrived = (ahead - goals) * rates >= 0
        path = np.full((3, steps, len(self._rates)), np.nan) if path is None else path
        path[0][:, dofs], path[1][:, dofs] = np.where(arrived, goals, ahead), rates * ~arrived
        self._rates[dofs[arrived[-1]]] = 0.0
        return path

    def _keep_near(self, dofs: Indices) -> None:
        """Let no target run on past where its drive saturates, or the axis would leap to it."""
        sim, limits = self._sim, self._sim.parameters
        lead = limits.max_effort[dofs] / np.maximum(limits.stiffness[dofs], ROUND_OFF)
        lead = np.where(self._rates[dofs], np.minimum(lead, _MOST_LEAD), lead)
        lead += abs(self._rates[dofs]) * sim.dt  # a stiff drive follows by up to a step
        here = sim.positions[dofs]
        sim.targets[dofs] = np.minimum(np.maximum(sim.targets[dofs], here - lead), here + lead)

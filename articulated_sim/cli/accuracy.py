"""What shows whether a run's step was short enough: drift, penetration, energy, convergence."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from articulated_sim._text import unconverged
from articulated_sim.cli.samples import Samples
from articulated_sim.model.joint import JointType

if TYPE_CHECKING:
    from articulated_sim.engine.simulation import Simulation

_LOOKS = 200  # at the energy and the loops, which change slowly and cost several steps to find


class Accuracy:
    """Watches a simulation from its present state, for a `duration` [s]."""

    def __init__(self, sim: Simulation, duration: float) -> None:
        self._sim, self._period = sim, duration / _LOOKS
        self._first_poses, self._first_energy = sim.link_poses(), sim.energy()
        self._most_energy, self._gap, self._work = self._first_energy, sim.loop_error(), 0.0
        self._depth, self._depth_time = sim.penetration(), sim.time
        self._looked, self._time, self._velocities = sim.time, sim.time, sim.velocities.copy()

    def look(self) -> None:
        """Take in the present state."""
        sim = self._sim
        if sim.model.contact and (depth := sim.penetration()) > self._depth:
            self._depth, self._depth_time = depth, sim.time
        if sim.time >= self._looked + self._period:
            with np.errstate(all="ignore"):  # a motion that diverges is reported by its step
                self._look_closely()

    def add_work(self, samples: Samples) -> None:
        """Count what the actuators did up to the last of these samples."""
        _, velocities, efforts = samples.values.swapaxes(0, 1)
        mean = (np.vstack([self._velocities, velocities[:-1]]) + velocities) / 2
        with np.errstate(all="ignore"):
            self._work += np.diff(samples.times, prepend=self._time) @ (mean * efforts).sum(axis=1)
        self._time, self._velocities = samples.times[-1], velocities[-1]

    def lines(self) -> Iterator[str]:
        """Yield the report."""
        sim, first = self._sim, self._first_energy
        self._look_closely()
        if drifts := list(self._drifts()):
            yield f"Drift: {'; '.join(drifts)}."
        if sim.model.contact:
            when = f", at {self._depth_time:g} s" * (self._depth > 0)
            yield (
                f"Penetration: at most {self._depth:.1e} m{when}; "
                f"{sim.penetration():.1e} m at the end."
            )
        yield (
            f"Energy: {first:.6g} J at the start, {sim.energy() - first:+.3g} J by the end, "
            f"{self._most_energy - first:+.3g} J at most; "
            f"the actuators did {self._work + 0.0:.3g} J of work."
        )
        if sim.unconverged_steps:
            yield f"Unconverged: {unconverged(sim.unconverged_steps)}"

    def _look_closely(self) -> None:
        sim = self._sim
        self._looked, self._most_energy = sim.time, max(self._most_energy, sim.energy())
        if sim.model.tree.loops:
            self._gap = max(self._gap, sim.loop_error())

    def _drifts(self) -> Iterator[str]:
        model = self._sim.model
        if model.tree.loops:
            yield f"the loops opened by at most {self._gap:.1e} m"
        moves = np.linalg.norm((self._sim.link_poses() - self._first_poses)[:, :3, 3], axis=1)
        free = [j.child for j in model.all_joints if j.type is JointType.FREE and j.child]
        if free:
            link = max(free, key=lambda name: moves[model.link_index(name)])
            which = ", the farthest of the free bodies," * (len(free) > 1)
            yield f"{link}{which} ended {moves[model.link_index(link)]:.3g} m from its start"

"""A batch as one plant: the first of the worlds on show answers for all, and all obey."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Iterable

import numpy as np

from articulated_sim.engine.batch import Batch
from articulated_sim.errors import InputError
from articulated_sim.model.findings import Finding
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commands import Indices, Warn
from articulated_sim.runtime.interface import ByName, Live
from articulated_sim.runtime.runner import Runner

_USUAL, _MOST = 16, 256  # worlds on show


class BatchPlant:
    """Steps a `Batch` as it is, with no command of its own.

    Args:
        batch: It may still be read and written directly.
        worlds: The indices of those to show; by default the first 16.
        control: Given the batch before each step.
    """

    def __init__(
        self,
        batch: Batch,
        worlds: Iterable[int] | None,
        control: Callable[[Batch], object] | None,
    ) -> None:
        if batch.device != "cpu":
            raise InputError("A viewer shows a batch on the CPU. Make a small one there to watch.")
        self.batch, self.model, self.dt, self._control = batch, batch.model, batch.dt, control
        self.worlds = _checked(
            range(min(batch.worlds, _USUAL)) if worlds is None else worlds, batch
        )
        self._first = batch.snapshot()

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.batch.findings

    @property
    def time(self) -> float:
        return self.batch.time

    @property
    def positions(self) -> Array:
        return self.batch.positions[self.worlds[0]]

    @property
    def velocities(self) -> Array:
        return self.batch.velocities[self.worlds[0]]

    @property
    def efforts(self) -> Array:
        return self.batch.efforts[self.worlds[0]]

    @property
    def targets(self) -> Array:
        return self.batch.targets[self.worlds[0]]

    def link_poses(self) -> Array:
        return self.shown_poses()[0]

    def shown_poses(self) -> Array:
        """Return the poses in the worlds on show, shape (worlds, links, 4, 4)."""
        return self.batch.link_poses()[self.worlds].astype(float)

    def loop_error(self) -> float:
        return float(self.batch.loop_error()[self.worlds[0]])

    def bounds(self) -> Array:
        limits = self.batch.parameters
        rows = limits.lower, limits.upper, limits.max_velocity, limits.max_effort
        return np.array([row[self.worlds[0]] for row in rows], float)

    def apply(self, dofs: Indices, values: Array, spans: Array | None = None) -> None:
        batch = self.batch
        for array, row in zip(
            (batch.targets, batch.target_velocities, batch.applied_efforts), values, strict=True
        ):
            array[:, dofs[~np.isnan(row)]] = row[~np.isnan(row)]

    def warn_if_idle(self, dofs: Indices, values: Array, warn: Warn) -> None:
        """The viewer commands only what has a drive."""

    def run(self, steps: int, path: Array | None) -> None:
        stride = steps if path is None and not self._control else 1
        for step in range(0, steps, stride):
            if path is not None:
                self.apply(np.arange(path.shape[2]), path[:, step])
            if self._control:
                self._control(self.batch)
            self.batch.step(stride)

    def place(self, positions: ByName) -> None:
        self.batch.set_positions(positions)
        self.batch.velocities[:] = 0.0

    def restore(self) -> None:
        self.batch.restore(self._first)

    def expire(self, before: float) -> float:
        return math.inf


def worlds_of(live: Live) -> BatchPlant | None:
    """Return the batch behind what runs, if there is one."""
    return live.plant if isinstance(live, Runner) and isinstance(live.plant, BatchPlant) else None


def _checked(worlds: Iterable[int], batch: Batch) -> list[int]:
    try:
        shown = [operator.index(world) for world, _ in zip(worlds, range(_MOST + 1), strict=False)]
    except TypeError:
        shown = []
    if not 0 < len(shown) <= _MOST or not 0 <= min(shown) <= max(shown) < batch.worlds:
        raise InputError(
            f"worlds is {worlds!r}. Give up to {_MOST} indices below {batch.worlds}, such as "
            f"range({min(batch.worlds, 9)})."
        )
    return shown

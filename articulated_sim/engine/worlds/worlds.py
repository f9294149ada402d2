"""Some worlds of one model. `Simulation` and `Batch` are two views of this."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from articulated_sim.engine.calls.answers import Question
from articulated_sim.engine.calls.rollouts import Tape
from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.progress import Progress
from articulated_sim.engine.settings import Settings
from articulated_sim.engine.snapshot import Snapshot
from articulated_sim.engine.worlds.settling import settle_named, settle_start
from articulated_sim.engine.worlds.variations import Variations
from articulated_sim.engine.worlds.world import World
from articulated_sim.engine.worlds.wrenches import joint_wrenches
from articulated_sim.model.model import Model
from articulated_sim.model.repairs import repair
from articulated_sim.model.rotations import Array


class Worlds(ABC):
    """Any world can be loaded as a `World`, worked on there, and stored again.

    So each operation is written once, for a `World`. Subclasses say where the worlds are kept, and
    take the shortcuts that this allows: for steps, queries and resets.

    Attributes:
        shape: The leading axes of arrays: none for a `Simulation`, and (worlds,) for a `Batch`.
        world: A world in the model's own layout.
        alone: The worlds that have a `World` to themselves, which may have other joints off.
        state: The `STATE` tables, over all coordinates.
    """

    state: dict[str, Array]

    def __init__(
        self, model: Model, settings: Settings, shape: tuple[int, ...], dtype: Any
    ) -> None:
        self.shape, self.count, self.dtype = shape, int(np.prod(shape)), np.dtype(dtype)
        self.world = world = World(repair(model), settings)
        self.findings = (*world.model.notes, *world.layout.findings(), *settle_start(world))
        self.variations = Variations(world, self.count, self.dtype)
        self.alone: dict[int, World] = {}
        self._start = world.snapshot()

    @property
    @abstractmethod
    def time(self) -> float: ...

    @abstractmethod
    def start_clock(self, time: float) -> None:
        """Say what the time is, before any step."""

    @abstractmethod
    def load(self, index: int, *, alone: bool = False) -> World:
        """Return a world with this one's state and parameters. If `alone`, it may be laid out."""

    @abstractmethod
    def store(self, index: int) -> None:
        """Take back what was done to the world that `load` returned."""

    @abstractmethod
    def array(self, key: str) -> Array:
        """Return "link_wrenches" or a variation, for a user to write to."""

    @abstractmethod
    def remembered(self, name: str) -> Array:
        """Return a copy of a table that a step leaves to the next."""

    @abstractmethod
    def accept(self) -> None:
        """Check the variations that were written to, and put them in force."""

    @abstractmethod
    def compile(self) -> None: ...

    @abstractmethod
    def play(self, tape: Tape, progress: Progress) -> None:
        """Take a step for each row of a tape."""

    @abstractmethod
    def answer(self, question: Question, given: Array | None = None, out: Any = None) -> Array:
        """Return a query's result: a new array, or `out` if the kernels can write to that."""

    @abstractmethod
    def snapshot(self) -> Snapshot: ...

    @abstractmethod
    def restore(self, snapshot: Snapshot) -> None: ...

    @abstractmethod
    def reset(self, chosen: Mask) -> None: ...

    def diverged(self) -> Any:
        return self.remembered("failed")[..., 0] > 0

    def each(self, compute: Callable[[World], Any]) -> list[Any]:
        """Return ``compute(world)`` for each world."""
        self.accept()
        return [compute(self.load(index)) for index in range(self.count)]

    def stacked(self, compute: Callable[[World], Any]) -> Any:
        """Do as `each`, for numbers or arrays."""
        results = self.each(compute)
        return np.array(results, self.dtype) if self.shape else results[0]

    @contextmanager
    def all_or_none(self) -> Iterator[None]:
        """Put every world's state back if a change fails in one. A `World` does so by itself."""
        self.accept()
        yield

    def change(
        self, action: Callable[[World, int], None], indices: Iterable[int], *, alone: bool = False
    ) -> None:
        """Call ``action(world, index)`` for those worlds, and keep what it does."""
        with self.all_or_none():
            for index in indices:
                action(self.load(index, alone=alone), index)
                self.store(index)

    def set_state(self, name: str, values: Array, given: Mask, *, strict: bool) -> None:
        """Write the positions or the velocities, and let the others follow the given ones."""
        rows = values.reshape(self.count, values.shape[-1])
        self._settle_each(name, rows, given, range(self.count), strict=strict)

    def _settle_each(
        self, name: str, rows: Array, given: Mask, indices: Iterable[int], *, strict: bool
    ) -> None:
        self.change(lambda w, i: settle_named(w, name, rows[i], given, strict=strict), indices)

    def joint_wrench(self, joint: str) -> Array:
        return self.stacked(lambda world: joint_wrenches(world)[joint])

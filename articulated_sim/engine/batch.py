"""Many worlds of one model, stepped together in SIMD lanes."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from articulated_sim.engine import inputs
from articulated_sim.engine.controls import Controls
from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.moving import move_link
from articulated_sim.engine.progress import Progress, run_in_calls
from articulated_sim.engine.rollouts import Tape, surely_finite
from articulated_sim.engine.settings import ITERATIONS, Settings
from articulated_sim.engine.settling import follow_ties, settle, settle_named
from articulated_sim.engine.snapshot import Event
from articulated_sim.engine.world import INPUTS, World
from articulated_sim.engine.worlds import saving
from articulated_sim.engine.worlds.bulk import BulkQueries
from articulated_sim.engine.worlds.singles import Singles
from articulated_sim.engine.worlds.tiles import Tiles
from articulated_sim.engine.worlds.variations import Variations
from articulated_sim.engine.worlds.widths import checked_dtype, default_tolerance, target_for
from articulated_sim.model.model import Model
from articulated_sim.model.repairs import repair
from articulated_sim.model.rotations import Array

_FIRST_CALL = 200_000  # in units of `Tiles.work`
_NO_TAPE = Tape(0, {}, {})


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class _Bulk:
    """An array attribute that is made on first use, and that assignment writes into."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, batch: Batch | None, owner: type) -> Any:
        return self if batch is None else batch._bulk(self._name)

    def __set__(self, batch: Batch, value: ArrayLike) -> None:
        inputs.assign(batch._bulk(self._name), value, self._name)


class Batch(BulkQueries, Controls):
    """Independent worlds of one model.

    It has the arrays, setters and queries of `Simulation`, with a leading axis of worlds. A setter
    takes one value for all worlds or one for each. No result depends on `worlds` or `threads`.

    Args:
        worlds: How many.
        threads: The most to use, or None for one on each core.
        dtype: "float64" or "float32", for the arrays and the steps.
        tolerance: As for `Simulation`. None is its default, or 1e-5 in float32.

    Attributes:
        lanes: How many worlds each instruction steps.
        link_wrenches: As for `Simulation`, shape (worlds, links, 6).
        masses: [kg], shape (worlds, links).
        centers: Of mass, in each link's frame [m], shape (worlds, links, 3).
        inertias: About those centres, in each link's axes [kg m^2], shape (worlds, links, 3, 3).
        tendons: `stiffness`, `damping`, `rest_length`, `lower`, `upper`, `limit_stiffness` and
            `limit_damping`, each of shape (worlds, tendons), in the order of `tendons.names`.
    """

    link_wrenches, masses, centers, inertias = _Bulk(), _Bulk(), _Bulk(), _Bulk()

    def __init__(
        self,
        model: Model,
        *,
        worlds: int = 4096,
        dt: float = 0.001,
        gravity: ArrayLike | None = None,
        integrator: str | None = None,
        threads: int | None = None,
        dtype: DTypeLike = "float64",
        iterations: int = ITERATIONS,
        tolerance: float | None = None,
    ) -> None:
        self.dtype = checked_dtype(dtype)
        tolerance = default_tolerance(self.dtype) if tolerance is None else tolerance
        settings = Settings.checked(model, dt, gravity, integrator, "numba", iterations, tolerance)
        self.model, self.worlds, self._steps = model, inputs.count(worlds, "worlds", least=1), 0
        self.threads = inputs.count(_cores() if threads is None else threads, "threads", least=1)
        self._start(World(repair(model), settings, [j.name for j in model.joints if not j.enabled]))
        target = target_for(self._world.layout, self.dtype)
        self.lanes = target.width
        self._tiles = tiles = Tiles(self._world, self.worlds, target, self.threads)
        self._variations = Variations(self._world, tiles)
        self._singles = Singles(model, self._world, tiles, self._variations)
        self._first_state, self._first_memory = tiles.state[:, 0].copy(), tiles.memory_of(0).copy()
        self._reported = np.zeros(self.worlds, bool)
        self.parameters: Any = self._variations.parameters
        self.tendons = self._variations.tendons
        self._expose(tiles.tables)

    def __repr__(self) -> str:
        return f"<Batch of {self.worlds} x {self.model.name!r} at {self.time:.6g} s>"

    def __getstate__(self) -> dict[str, Any]:
        return saving.saved(self)

    def __setstate__(self, saved: dict[str, Any]) -> None:
        saving.restore(self, saved)

    @property
    def time(self) -> float:
        """Since the batch was made [s]. A reset leaves it as it is."""
        return self._steps * self.dt

    @property
    def diverged(self) -> Mask:
        """Whether each world has diverged. It then keeps its last good state until it is reset."""
        return self._remembered("failed")[:, 0] != 0

    @property
    def events(self) -> dict[int, tuple[Event, ...]]:
        """The breaks since each world's reset, for the worlds that have had any."""
        return {
            i: stray.events for i, stray in sorted(self._singles.strays.items()) if stray.events
        }

    def _bulk(self, name: str) -> Array:
        if name != "link_wrenches":
            return self._variations.array(name)
        if name not in self._tiles.varied:
            self._tiles.vary({name: np.zeros((self.worlds, len(self.model.links), 6), self.dtype)})
        return self._tiles.varied[name]

    def compile(self) -> None:
        """Compile or load the kernels now, so that no step waits for them."""
        self._variations.accept()
        self._tiles.compile()

    def reset(self, mask: ArrayLike | None = None) -> None:
        """Put the worlds where `mask` is true, or all, back to the model's start.

        That covers their motion, commands, link wrenches, broken joints and `diverged`. Their
        parameters, tendons and masses stay.
        """
        chosen, tiles = inputs.mask(mask, self.worlds), self._tiles
        rest_lengths = tiles.tables["targets"][chosen, len(self.model.dof_names) :]
        tiles.state[:, chosen] = self._first_state[:, None]
        tiles.tables["targets"][chosen, len(self.model.dof_names) :] = rest_lengths
        tiles.remember(chosen, self._first_memory)
        if "link_wrenches" in tiles.varied:
            self.link_wrenches[chosen] = 0.0
        self._singles.strays = {i: s for i, s in self._singles.strays.items() if not chosen[i]}
        self._singles.mark_settled(chosen)
        self._reported[chosen] = False

    def step(self, steps: int = 1) -> None:
        """Take that many steps in every world. One that diverges gives a `RuntimeWarning`.

        Raises:
            InputError: If a value that was written to an array cannot be used. No step is taken.
        """
        self._run(_NO_TAPE, inputs.count(steps, "steps", least=0), None)

    def _play(self, tape: Tape, progress: Progress) -> None:
        self._run(tape, tape.steps, progress)

    def _run(self, tape: Tape, steps: int, progress: Progress) -> None:
        wrenches = self._tiles.varied.get("link_wrenches", np.zeros((0, 6)))
        if not (surely_finite(self._tiles.state[: len(INPUTS)]) and surely_finite(wrenches)):
            self._refuse_not_finite(wrenches)
        self.compile()
        self._settle_written()
        stride = max(1, _FIRST_CALL // self._tiles.work)
        run_in_calls(partial(self._advance, tape, self._steps), steps, stride, progress)

    def _advance(self, tape: Tape, epoch: int, first: int, stop: int) -> None:
        tiles, singles = self._tiles, self._singles
        tiles.clocks[:] = first
        due = dict.fromkeys(singles.strays, first)
        tiles.clocks[list(due)] = stop

        def run_stray(index: int) -> None:
            singles.run(tape, index, due.pop(index), stop)

        def complete() -> bool:
            eventful = tiles.run(tape, stop - first, stop)
            for index in np.flatnonzero(tiles.clocks < stop).tolist():
                singles.mark_settled(index)
                singles.release(index, (epoch + tiles.clocks[index]) * self.dt)
                due[index], tiles.clocks[index] = int(tiles.clocks[index]), stop
            for future in tiles.start(run_stray, list(due)):
                future.result()
            self._steps = epoch + stop
            singles.mark_settled()
            return eventful or bool(singles.strays)

        try:
            eventful = complete()
        except KeyboardInterrupt:
            tiles.finish()
            complete()  # so that all worlds stop at the same time
            raise
        if eventful and (new := np.flatnonzero(self.diverged & ~self._reported)).size:
            self._reported[new] = True
            message = (
                f"{len(new)} of the worlds diverged by {self.time:.6g} s, and will not move until "
                f"they are reset: see `diverged`. In world {new[0]}, "
                + self._divergence(self._remembered("failed")[new[0], 0])
            )
            warnings.warn(message, RuntimeWarning, stacklevel=5)

    def move_link(
        self, link: str, *, pose: ArrayLike | None = None, velocity: ArrayLike | None = None
    ) -> None:
        """Do as `Simulation.move_link`, with one value for all worlds or one for each."""
        poses = inputs.for_each(pose, self.worlds, (4, 4), "The pose")
        twists = inputs.for_each(velocity, self.worlds, (6,), "The velocity")
        with self._all_or_none():
            for index in range(self.worlds):
                move_link(self._singles.load(index), link, poses[index], twists[index])
                self._singles.store(index)

    @contextmanager
    def _all_or_none(self) -> Iterator[None]:
        """Put every world's state back if a change fails in one."""
        self._variations.accept()
        self._settle_written()
        before = self._tiles.state.copy()
        strays = [(stray, stray.snapshot()) for stray in self._singles.strays.values()]
        try:
            yield
        except BaseException:
            self._tiles.state[:] = before
            self._singles.mark_settled()
            for stray, snapshot in strays:
                stray.restore(snapshot)
            raise

    def _settle_written(self) -> None:
        singles, state, layout = self._singles, self._tiles.state[:2], self._world.layout
        if singles.settled is None or not (written := state != singles.settled).any():
            return
        written[:, list(singles.strays)] = False  # they see to it themselves
        changed = np.flatnonzero(written.any(axis=(0, 2)))
        if layout.looped:
            for index in changed.tolist():
                settle(singles.load(index))
                singles.store(index)
        else:
            for values, given, rates in zip(state, written, (False, True), strict=True):
                follow_ties(
                    layout.constraints.ties, rows := values[changed], given[changed], rates=rates
                )
                values[changed] = rows
        singles.mark_settled()

    def _set_state(self, name: str, values: Array, given: Mask, *, strict: bool) -> None:
        layout, singles, array = self._world.layout, self._singles, getattr(self, name)
        with self._all_or_none():
            # A world that is given what it has stays as it is, to the last bit.
            changed = np.flatnonzero((values != array).any(axis=1))
            alone = [i for i in changed.tolist() if layout.looped or i in singles.strays]
            for index in alone:
                settle_named(singles.load(index), name, values[index], given, strict=strict)
                singles.store(index)
            rest = np.setdiff1d(changed, alone)
            follow_ties(
                layout.constraints.ties, rows := values[rest], given, rates=name != "positions"
            )
            array[rest] = rows
            singles.mark_settled()

    def _remembered(self, name: str) -> Array:
        return self._tiles.remembered(name)

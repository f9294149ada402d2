"""The worlds' arrays, and the threads that step them a tile of SIMD lanes at a time."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

import numpy as np

from articulated_sim.engine.answers import PROBING, Question
from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.memory import Memory, aligned_zeros
from articulated_sim.engine.parameters import Laws, choose_stages, laws_of, locked
from articulated_sim.engine.records import LOAD, STORE
from articulated_sim.engine.rollouts import Tape, channel, channel_table
from articulated_sim.engine.tables import SLOTS
from articulated_sim.engine.target import Target
from articulated_sim.engine.world import INPUTS, STATE, World
from articulated_sim.engine.worlds.masses import body_tables
from articulated_sim.model.rotations import Array

_WORTH_A_THREAD = 1_000  # in units of `Tiles.work`


class Tiles:
    """All worlds, in groups of `lanes`.

    Users' arrays have a row for each world, and kernels transpose them as they go. What only steps
    remember stays in lanes, and a thread's workspace is pointed at it.

    Attributes:
        state: The `STATE` tables, shape (tables, worlds, coordinates).
        memories: Each tile's `Memory.memory`, shape (tiles, numbers, lanes).
        varied: The other tables that differ between worlds, each of shape (worlds, ...).
        clocks: The step that each tile has reached in the present run.
        work: Coordinates in all tiles. A step of one takes about 0.2 microseconds.
    """

    def __init__(self, world: World, worlds: int, target: Target, threads: int) -> None:
        self._target, lanes = target, target.width
        single, tiles, dtype = world.memory, math.ceil(worlds / lanes), np.dtype(target.number)
        self.worlds, self.lanes, self.work = worlds, lanes, tiles * max(single.count, 1)
        self._layout, self._places = world.layout, single.places
        self.state = np.empty((len(STATE), worlds, single.count), dtype)
        self.state[:] = np.array([getattr(single, name)[: single.count] for name in STATE])[:, None]
        self.tables = dict(zip(STATE, self.state, strict=True))
        self.memories = aligned_zeros(tiles * len(single.memory) * lanes, dtype)
        self.memories = self.memories.reshape(tiles, -1, lanes)
        self.memories[:] = single.memory[:, None]
        self.varied: dict[str, Array] = {}
        self.clocks = np.zeros(tiles, np.int64)

        shared = {"options": single.options.copy(), "charted": single.charted.copy()}
        self._workers = [self._workspace(single, shared) for _ in range(min(threads, tiles))]
        self._options, self._locked = shared["options"], world.locked
        self._kernels: list[Any] = []
        self._pool, self._pending = ThreadPoolExecutor(threads), list[Future[Any]]()
        self._own = self._addresses(self.memories)
        self.vary({})

    def _addresses(self, memories: Array) -> Any:
        return np.array(
            [
                (SLOTS[name], memories[0, place].ctypes.data, memories.strides[0])
                for name, place in {**self._places, "memory": slice(None)}.items()
                if memories[0, place].size
            ]
        )

    def _workspace(self, single: Memory, shared: Mapping[str, Any]) -> Memory:
        memory = self._layout.allocate(self._target, shared)
        for name, values in laws_of(single).items():
            memory.numbers(name)[: single.count] = values[:, None]
        links = (values[None] for values in self._layout.mass_properties)
        for name, table in body_tables(self._layout, *links).items():
            fixed = table.reshape(len(single.bodies), -1)[0]  # for the centre of mass
            memory.numbers(name)[: len(fixed)] = fixed[:, None]
        memory.watching[0] = True
        return memory

    def vary(self, tables: Mapping[str, Array]) -> None:
        """Load these tables for each world from now on. The others cost no memory traffic."""
        self.varied.update(tables)
        self._options["link_wrenches"] = "link_wrenches" in self.varied
        loaded = {name: self.tables[name] for name in INPUTS} | self.varied
        stored = {name: self.tables[name] for name in ("positions", "velocities", "efforts")}
        self._channels = channel_table(
            [
                channel(when, name, array.reshape(self.worlds, 1, -1))
                for when, arrays in ((LOAD, loaded), (STORE, stored))
                for name, array in arrays.items()
            ]
        )

    def retune(self, laws: Laws) -> None:
        """Choose the stages that new parameters need, as `World.accept_parameters` does."""
        before = self._options.copy()
        choose_stages(self._workers[0], laws)
        self._options["soft_limits"] |= self.memories[:, self._places["spring_pieces"]].any()
        if self._options["loads"] > before["loads"]:
            self.memories[:, self._places["age"]] = 0.0
        if self._options != before:
            self._kernels = []
        relocked, self._locked = (locked(laws) != self._locked).any(axis=-1), locked(laws)
        self.remember(np.broadcast_to(relocked, self.worlds), 0.0, "leeway")

    def _compiled(self) -> list[Any]:
        if not self._kernels:
            from articulated_sim.engine.compiled import Compiled

            self._kernels = [Compiled(self._layout, memory) for memory in self._workers]
        return self._kernels

    def compile(self) -> list[Callable[..., int]]:
        """Return each thread's kernel for steps."""
        return [each.advance_tiles for each in self._compiled()]

    def run(self, tape: Tape, steps: int, stop: int) -> bool:
        """Step the tiles until their clocks read `stop`, and return whether anything went wrong."""
        channels, clocks, kernels = self._channels, self.clocks[:, None], self.compile()
        if len(tape.channels):
            fed = [channel(STORE, name, self.tables[name][:, None]) for name in tape.inputs]
            channels = np.concatenate([channels, tape.channels, channel_table(fed)])
        shared = self._own, channels, clocks
        return any(self._share(lambda i, *ends: kernels[i](*shared, *ends, stop), steps))

    def answer(self, question: Question, given: Array | None, out: Any) -> Array:
        """Return a query's result for each world. It is `out` if the kernels can write to that."""
        first, dtype = self._compiled()[0].answers[question], self.state.dtype
        whole, shown = (
            a.shape[: -1 if self.lanes > 1 else None] for a in (first.whole.result, first.result)
        )
        shape = self.worlds, *whole
        fits = isinstance(out, np.ndarray) and (out.shape, out.dtype) == (shape, dtype)
        result = out if fits and whole == shown and out.flags.carray else np.empty(shape, dtype)
        values = np.zeros((self.worlds, 0 if given is None else self.state.shape[2]), dtype)
        if given is not None:
            values[:, : given.shape[1]] = given
        arrays = np.array([(a.ctypes.data, a[0].size, a.itemsize) for a in (values, result)])
        memories = self.memories.copy() if question in PROBING else self.memories
        places = self._own if memories is self.memories else self._addresses(memories)
        shared = places, self._channels, arrays
        self._share(lambda i, *ends: self._kernels[i].in_tiles(question)(*shared, *ends), 1)
        return result if whole == shown else result[tuple(map(slice, (self.worlds, *shown)))]

    def _share(self, work: Callable[..., Any], steps: int) -> list[Any]:
        """Call ``work(thread, first_world, stop_world)`` on as many threads as will pay."""
        tiles, most = len(self.clocks), len(self._workers)
        threads = min(max(self.work * steps // _WORTH_A_THREAD, 1), most)
        ends = [min(tiles * i // threads * self.lanes, self.worlds) for i in range(threads + 1)]
        try:
            others = self.start(lambda i: work(i, *ends[i : i + 2]), range(1, threads))
            return [work(0, *ends[:2]), *(future.result() for future in others)]
        except BaseException:
            self.finish()  # they use arrays that are about to go
            raise

    def start(self, work: Callable[[int], Any], items: Any) -> list[Future[Any]]:
        """Start work on the threads, where Ctrl-C cannot cut it short."""
        self._pending = []
        for item in items:
            self._pending.append(self._pool.submit(work, item))
        return self._pending

    def finish(self) -> None:
        """Wait for the work that was started last."""
        wait(self._pending)

    def memory_of(self, world: int) -> Array:
        """Return a view of what one world's steps remember."""
        return self.memories[world // self.lanes, :, world % self.lanes]

    def remembered(self, name: str) -> Array:
        """Return a copy of a table of the memories, shape (worlds, numbers)."""
        table = self.memories[:, self._places[name]]
        rows = table.swapaxes(1, 2).reshape(len(table) * self.lanes, table.shape[1])
        return rows[: self.worlds].copy()

    def recall(self, name: str, values: Array) -> None:
        """Undo `remembered`. The table may have been padded for other lanes."""
        table = self.memories[:, self._places[name]][:, : values.shape[1]]
        rows = np.pad(values[:, : table.shape[1]], ((0, -self.worlds % self.lanes), (0, 0)), "edge")
        table[:] = rows.reshape(len(table), self.lanes, table.shape[1]).swapaxes(1, 2)

    def remember(self, worlds: Mask, values: Any, name: str | None = None) -> None:
        """Write to the memories of some worlds: to one table, or to all."""
        # The spare lanes of the last tile step copies of the last world.
        lanes = np.pad(worlds, (0, -self.worlds % self.lanes), "edge").reshape(-1, self.lanes)
        place = self._places[name] if name else slice(None)
        self.memories.swapaxes(1, 2)[lanes, place] = values

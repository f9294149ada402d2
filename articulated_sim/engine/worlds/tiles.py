"""The worlds' arrays, and the threads that step them a tile of SIMD lanes at a time."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import reduce
from typing import Any

import numpy as np

from articulated_sim.engine.build.parameters import Laws, Tuning, laws_of
from articulated_sim.engine.calls.answers import PROBING, Question
from articulated_sim.engine.calls.rollouts import Tape, channel, channel_table
from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.tables.actuation import ACTUATOR_STATE
from articulated_sim.engine.tables.memory import Memory, aligned_zeros, item_dtype
from articulated_sim.engine.tables.records import CROWDED, LOAD, SINKS, STORE
from articulated_sim.engine.tables.workspace import INPUTS, SLOTS, STATE, TABLES
from articulated_sim.engine.target import Target
from articulated_sim.engine.worlds.world import World
from articulated_sim.model.rotations import Array

_ITEMS = {name: item_dtype(table.item).shape for name, table in TABLES.items()}
_WORTH_A_THREAD = 1_000  # in units of `Tiles.work`


class Tiles:
    """All worlds, in groups of `lanes`.

    Users' arrays have a row for each world, and kernels transpose them as they go. What only steps
    remember stays in lanes, and a thread's workspace is pointed at it.

    Attributes:
        state: The `STATE` tables, shape (tables, worlds, coordinates).
        memories: Each tile's `Memory.memory`, shape (tiles, numbers, lanes).
        actuated: Those of the actuators, if there are any, each of shape (worlds, actuators).
        varied: The other tables that differ between worlds, each of shape (worlds, ...).
        clocks: The step that each tile has reached in the present run.
        work: Coordinates in all tiles. A step of one takes about 0.2 microseconds.
    """

    def __init__(self, world: World, worlds: int, target: Target, threads: int, lanes: int) -> None:
        single, tiles = world.memory, math.ceil(worlds / lanes)
        self.worlds, self.lanes, self.work = worlds, lanes, tiles * max(single.count, 1)
        self._target, self._layout, self._threads = target, world.layout, min(threads, tiles)
        self._laws = {name: values.copy() for name, values in laws_of(single).items()}
        self._shared = {"options": single.options.copy(), "charted": single.charted.copy()}
        self._shared["options"]["sink"] = SINKS[target.number]
        self.state = self.zeros((len(STATE), worlds, single.count), target.number)
        each = self.zeros((len(ACTUATOR_STATE), worlds, len(single.actuators)), target.number)
        self.actuated = dict(zip(ACTUATOR_STATE, each, strict=True)) if each.size else {}
        self.tables = dict(zip(STATE, self.state, strict=True)) | self.actuated
        self.varied: dict[str, Array] = {}
        self.clocks = np.zeros(tiles, np.int64)
        self._pool, self._pending = ThreadPoolExecutor(threads), list[Future[Any]]()
        self._allocate(0)
        self._tuning = Tuning(self._workers[0], self._laws)
        self.write_tables(np.ones(worlds, bool), world.snapshot().tables)
        self.vary({})

    def zeros(self, shape: tuple[int, ...], dtype: Any) -> Any:
        """Return a new array where the worlds are kept."""
        return aligned_zeros(math.prod(shape), np.dtype(dtype)).reshape(shape)

    def _allocate(self, contacts: int) -> None:
        self._workers = [self._workspace(contacts) for _ in range(self._threads)]
        self._kernels: list[Any] = []
        self._places, numbers = self._workers[0].places, len(self._workers[0].memory)
        self.memories = self.zeros((len(self.clocks), numbers, self.lanes), self.state.dtype)
        self._own = self._addresses(self.memories)

    def _make_room(self, contacts: int) -> None:
        old, places = self.memories, self._places
        self._allocate(contacts)
        for name, place in places.items():
            self.memories[:, self._places[name]][:, : place.stop - place.start] = old[:, place]

    @property
    def _room(self) -> int:
        return len(self._workers[0].contacts)

    def _addresses(self, memories: Array) -> Any:
        return np.array(
            [
                (SLOTS[name], memories[0, place].ctypes.data, memories.strides[0])
                for name, place in {**self._places, "memory": slice(None)}.items()
                if memories[0, place].size
            ]
        )

    def _workspace(self, contacts: int) -> Memory:
        memory = self._layout.allocate(self._target, self._shared, contacts)
        for each in memory, *memory.companions:
            for name, values in self._laws.items():
                each.numbers(name)[: each.count] = values[:, None]
        memory.watching[0] = True
        return memory

    def vary(self, tables: Mapping[str, Array]) -> None:
        """Load these tables for each world from now on. The others cost no memory traffic."""
        self.varied.update(tables)
        self._shared["options"]["link_wrenches"] = "link_wrenches" in self.varied
        kept = STATE if self._room else INPUTS  # a step with contacts may be left half done
        loaded = {name: self.tables[name] for name in kept} | self.varied | self.actuated
        stored = {name: self.tables[name] for name in ("positions", "velocities", "efforts")}
        stored |= self.actuated
        self._channels = channel_table(
            [
                channel(when, name, array.reshape(self.worlds, 1, -1))
                for when, arrays in ((LOAD, loaded), (STORE, stored))
                for name, array in arrays.items()
            ]
        )

    def retune(self, laws: Laws, tables: Mapping[str, Array]) -> None:
        """Take new parameters, and the other tables that differ between worlds."""
        self.vary({name: values for name, values in laws.items() if values.ndim > 1} | {**tables})

        def clear(name: str, worlds: Any) -> None:
            self._remember(np.broadcast_to(worlds, self.worlds), 0.0, self._places[name])

        if self._tuning.accept(self._workers[0], laws, clear):
            self._kernels = []

    def _compiled(self) -> list[Any]:
        if not self._kernels:
            from articulated_sim.engine.calls.compiled import Compiled

            self._kernels = [Compiled(self._layout, memory) for memory in self._workers]
        return self._kernels

    def compile(self) -> list[Callable[..., int]]:
        """Return each thread's kernel for steps."""
        return [each.advance_tiles for each in self._compiled()]

    def run(self, tape: Tape, steps: int, stop: int) -> int:
        """Step the tiles until their clocks read `stop`. Return a bit for each status met."""
        channels, clocks, statuses = self._channels, self.clocks[:, None], 0
        if len(tape.channels):
            fed = [channel(STORE, name, self.tables[name][:, None]) for name in tape.inputs]
            channels = np.concatenate([channels, tape.channels, channel_table(fed)])

        def work(thread: int, first: int, end: int) -> int:
            return self._kernels[thread].advance_tiles(
                self._own, channels, clocks, first, end, stop
            )

        while True:
            self.compile()
            met = reduce(operator.or_, self._share(work, steps))
            statuses |= met & ~(1 << CROWDED)
            if not met & 1 << CROWDED:
                return statuses
            self._make_room(self._room + 1)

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
        if any(
            self._share(lambda i, *ends: self._kernels[i].in_tiles(question)(*shared, *ends), 1)
        ):
            self._make_room(self._room + 1)
            return self.answer(question, given, out)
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

    def memory_of(self, world: int) -> dict[str, Array]:
        """Return views of what one world's steps remember."""
        numbers = self.memories[world // self.lanes, :, world % self.lanes]
        return {n: numbers[place].reshape(-1, *_ITEMS[n]) for n, place in self._places.items()}

    def remembered(self, name: str) -> Array:
        """Return a copy of a table of the memories, shape (worlds, numbers)."""
        table = self.memories[:, self._places[name]]
        rows = table.swapaxes(1, 2).reshape(len(table) * self.lanes, table.shape[1])
        return rows[: self.worlds].copy()

    def copy_tables(self) -> dict[str, Array]:
        """Return the `STATE` and `MEMORY` tables, in a form that doesn't depend on the lanes."""
        tables = {name: np.array(rows) for name, rows in self.tables.items()}
        tables["link_wrenches"] = np.zeros((self.worlds, len(self._layout.link_bodies), 6))
        tables["link_wrenches"][:] = self.varied.get("link_wrenches", 0.0)
        counts = self._workers[0].counts | {"contact": self._contacts_kept()}
        for name, place in self._places.items():
            length = (place.stop - place.start) // math.prod(_ITEMS[name])
            rows = self.remembered(name).reshape(self.worlds, length, *_ITEMS[name])
            tables[name] = np.array(rows[:, : counts[TABLES[name].per]])
        return tables

    def _contacts_kept(self) -> int:
        return int(self.memories[:, self._places["old_contact_count"]].max())

    def write_tables(self, worlds: Mask, tables: Mapping[str, Array]) -> None:
        """Undo `copy_tables`, or write one world's tables to some worlds."""
        if (contacts := int(tables["old_contact_count"].max())) > self._room:
            self._make_room(contacts)
        each = tables["positions"].shape[:-1]
        numbers = np.zeros((*each, self.memories.shape[1]))
        for name, place in self._places.items():
            values = tables[name].reshape(*each, tables[name].size // math.prod(each))
            numbers[..., place][..., : values.shape[-1]] = values[..., : place.stop - place.start]
        for name, rows in self.tables.items():
            rows[worlds] = tables[name]
        spare = (0, -self.worlds % self.lanes), (0, 0)
        self._remember(worlds, np.pad(numbers, spare, "edge") if each else numbers, slice(None))

    def _remember(self, worlds: Mask, values: Any, place: slice) -> None:
        # The spare lanes of the last tile step copies of the last world.
        lanes = np.pad(worlds, (0, -self.worlds % self.lanes), "edge").reshape(-1, self.lanes)
        self.memories.swapaxes(1, 2)[lanes, place] = values

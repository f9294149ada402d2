"""The worlds' arrays on a GPU, and the threads that step them there."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from articulated_sim.engine.calls import queries
from articulated_sim.engine.calls.answers import Answers, Question, name_of
from articulated_sim.engine.calls.rollouts import Channel, Tape, channel, channel_table
from articulated_sim.engine.calls.threads import advance_world, answering
from articulated_sim.engine.device.arrays import DeviceArray
from articulated_sim.engine.device.driver import Device
from articulated_sim.engine.device.threads import Threads
from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.tables.records import CROWDED, LOAD, RECORD, STORE
from articulated_sim.engine.target import Target
from articulated_sim.engine.worlds.tiles import Tiles
from articulated_sim.engine.worlds.world import World
from articulated_sim.model.rotations import Array

_RESIDENT = 8  # warps: a step takes all of a thread's 255 registers, and no more of those fit


class DeviceTiles(Tiles):
    """One tile that holds all worlds, so that neighbouring threads read neighbouring numbers.

    Attributes:
        checked: Whether the step, as it is now compiled, has been compared with the CPU's.
    """

    def __init__(self, world: World, worlds: int, target: Target, device: Device) -> None:
        self.device, self._begun = device, 0
        self._answers = Answers(world.layout, lambda *_: bool, target)
        self._uploaded: dict[bytes, DeviceArray] = {}
        self._clocks = DeviceArray.zeros(device, (worlds, 1), np.int64)
        super().__init__(world, worlds, target, 1, lanes=worlds)

    def zeros(self, shape: tuple[int, ...], dtype: Any) -> Any:
        return DeviceArray.zeros(self.device, shape, dtype)

    def _allocate(self, contacts: int) -> None:
        super()._allocate(contacts)
        self._made_for: bytes | None = None

    @property
    def threads(self) -> Threads:
        """Those for the present options and room, which a program is compiled for."""
        if (wanted := b"".join(map(np.ndarray.tobytes, self._shared.values()))) != self._made_for:
            vars(self).pop("_workspaces", None)  # their memory may be needed for the new ones
            self._workspaces = Threads(self.device, self._workers[0], self.worlds, _RESIDENT)
            self._made_for, self.checked = wanted, False
        return self._workspaces

    def vary(self, tables: Mapping[str, Array]) -> None:
        super().vary({name: DeviceArray.of(self.device, x) for name, x in tables.items()})  # type: ignore[misc]

    def compile(self) -> Any:
        self.threads.load(advance_world)

    def _table(self, rows: Any) -> DeviceArray:
        """Return a small table of ints on the device. The last few are kept."""
        if (key := rows.tobytes()) not in self._uploaded:
            self._uploaded = dict([*self._uploaded.items()][-16:])
            self._uploaded[key] = DeviceArray.of(self.device, rows)
        return self._uploaded[key]

    def _channels_with(self, *others: Channel, stores: bool) -> DeviceArray:
        memories = self.memories[0].T[:, None]
        own = [channel(when, "memory", memories) for when in (LOAD, STORE)]
        rows = np.concatenate([self._channels, channel_table([*own, *others])])
        return self._table(rows[stores | (rows[:, 0] != STORE)])

    def run(self, tape: Tape, steps: int, stop: int) -> int:
        fed = [channel(STORE, name, self.tables[name][:, None]) for name in tape.inputs]
        begun, statuses = self._begun - (stop - steps), 0
        while True:
            channels = self._channels_with(*tape.channels, *fed, stores=True)
            given = channels.matrix, self._clocks.matrix, begun, stop
            met = self.threads.run(advance_world, self.worlds, *given)
            statuses |= met & ~(1 << CROWDED)
            if not met & 1 << CROWDED:
                self._begun += steps
                return statuses
            self._make_room(2 * self._room)

    def rehearse(self, worlds: int, steps: int) -> dict[str, Array]:
        """Return the motion that some steps would give the first worlds. Nothing changes."""
        shape = worlds, steps, self.state.shape[2]
        motion = {name: self.zeros(shape, self.state.dtype) for name in ("positions", "velocities")}
        recorded = [channel(RECORD, name, rows) for name, rows in motion.items()]
        channels, clocks = (
            self._channels_with(*recorded, stores=False),
            self.zeros((worlds, 1), int),
        )
        if (
            self.threads.run(advance_world, worlds, channels.matrix, clocks.matrix, 0, steps)
            & 1 << CROWDED
        ):
            self._make_room(2 * self._room)
            return self.rehearse(worlds, steps)
        return {name: np.asarray(rows) for name, rows in motion.items()}

    def answer(self, question: Question, given: Array | None, out: Any) -> Any:
        first, dtype = self._answers[question], self.state.dtype
        values = self.zeros((1 if given is None else self.worlds, self.state.shape[2]), dtype)
        if given is not None:
            values[:, : given.shape[1]] = given
        result = self.zeros((self.worlds, *first.whole.result.shape), dtype)
        rows = [(x.ctypes.data, x.strides[0] * (len(x) > 1)) for x in (values, result)]
        channels, path = self._channels_with(stores=False), self._table(first.whole.path)
        entry = answering(getattr(queries, name_of(question)))
        if self.threads.run(entry, self.worlds, channels.matrix, *rows, path.ctypes.data):
            self._make_room(2 * self._room)
            return self.answer(question, given, out)
        shown = result[tuple(map(slice, (self.worlds, *first.result.shape)))]
        return shown if shown.flags.c_contiguous else shown.copy()

    def _remember(self, worlds: Mask, values: Any, place: slice) -> None:
        self.memories[0, place].T[worlds] = values

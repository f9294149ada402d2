"""Workspaces on a device, one for each thread, and the programs that run in them."""

from __future__ import annotations

import math
import struct
import threading
from typing import Any

import numpy as np

from articulated_sim.engine.compiler import ptx
from articulated_sim.engine.compiler.arena import Arena
from articulated_sim.engine.compiler.numbers import leaves
from articulated_sim.engine.compiler.programs import LAUNCHED, translate_program
from articulated_sim.engine.compiler.workspace import WARP, WORD
from articulated_sim.engine.device.driver import Device
from articulated_sim.engine.physics.language import Kernel
from articulated_sim.engine.tables.memory import Memory

_SHARE = 0.25  # of the device's free memory, at the most


class Threads:
    """Each thread's workspace starts as a copy of `memory`, and serves one index after another.

    So a million worlds need no more scratch than the threads that the card holds at once.

    Args:
        most: The most indices that are worth a thread each.
        resident: The warps that each multiprocessor is to hold.
    """

    def __init__(self, device: Device, memory: Memory, most: int, resident: int) -> None:
        self._device, self._arena, self._lock = device, Arena(memory), threading.Lock()
        self._functions: dict[Kernel, Any] = {}
        shared, warp = self._arena.shared_words(), self._arena.warp_words()
        affordable = max(int(_SHARE * device.free_bytes()) // warp.nbytes, 1)
        self._warps = min(math.ceil(most / WARP), resident * device.multiprocessors, affordable)
        sizes = self._warps * warp.nbytes, shared.nbytes, WORD
        self._blocks = own, tables, outcome = [device.allocate(size) for size in sizes]
        device.upload(tables.address, shared)
        device.upload(own.address, warp)
        device.clear(outcome.address, WORD)
        done = warp.nbytes
        while done < sizes[0]:
            device.copy(own.address + done, own.address, min(done, sizes[0] - done))
            done *= 2

    def load(self, entry: Kernel) -> bool:
        """Compile or load an entry's program, and return whether that had yet to be done."""
        if entry in self._functions:
            return False
        assembly = ptx.assembly(entry.name, translate_program(entry, self._arena))
        self._functions[entry] = self._device.load(assembly, LAUNCHED)
        return True

    def run(self, entry: Kernel, count: int, *arguments: Any) -> int:
        """Call ``entry(w, index, *arguments)`` for `count` indices, and or its results together.

        A matrix is given as its address, its rows and its columns.
        """
        if not count:
            return 0
        self.load(entry)
        given = [*(block.address for block in self._blocks), count, *leaves(arguments)]
        formats = "".join("d" if isinstance(x, float) else "q" for x in given)
        words, outcome = (
            np.frombuffer(struct.pack(formats, *given), np.int64),
            np.zeros(1, np.int64),
        )
        warps = min(self._warps, math.ceil(count / WARP))
        with self._lock:
            self._device.launch(self._functions[entry], warps, WARP, words)
            if entry.function.__annotations__["return"] != "None":
                self._device.download(self._blocks[2].address, outcome)
            if outcome[0]:
                self._device.clear(self._blocks[2].address, WORD)
        return int(outcome[0])

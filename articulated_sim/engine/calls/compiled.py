"""The compiled back end: the entries of the kernels, bound to one memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from articulated_sim.engine.build.layout import Layout
from articulated_sim.engine.calls import channels as worlds
from articulated_sim.engine.calls import queries as bulk
from articulated_sim.engine.calls.answers import Answers, Buffers, Question, name_of
from articulated_sim.engine.calls.drags import find_drags
from articulated_sim.engine.compiler.headers import directly
from articulated_sim.engine.compiler.linker import bind
from articulated_sim.engine.physics import queries
from articulated_sim.engine.physics import step as stepping
from articulated_sim.engine.physics.closure import assembly, continuation
from articulated_sim.engine.physics.collision.search import search
from articulated_sim.engine.physics.language import Kernel
from articulated_sim.engine.physics.probe import probe
from articulated_sim.engine.tables.memory import Memory

Call = Callable[..., Any]

_BRIEF = 100  # coordinates

# The queries that are quick enough to be asked directly, with whether each takes an input.
_DIRECT = {"jacobian": False, "mass_matrix": False, "link_pose": False}
_DIRECT |= {"inverse_dynamics": True, "forward_dynamics": True}


def _addresses(buffers: Buffers) -> list[int]:
    return [buffer.ctypes.data for buffer in buffers]


class Compiled:
    """The kernels for one `Memory`, each compiled on first use."""

    def __init__(self, layout: Layout, memory: Memory) -> None:
        self._layout, self._memory = layout, memory
        self._in_tiles: dict[Question, Call] = {}
        self.answers = Answers(layout, self._query, memory.target)

    def _bind(self, kernel: Kernel, *first: Any, **keywords: Any) -> Call:
        # A user may start to write link wrenches between any two steps.
        return bind(kernel, self._memory, *first, options={"link_wrenches": True}, **keywords)

    def renewed(self) -> Compiled:
        """Return the kernels for new options. A step that was handed out can still be taken."""
        if "advance" in vars(self):
            self._bind(stepping.advance)
        return Compiled(self._layout, self._memory)

    @cached_property
    def advance(self) -> Call:
        return self._bind(stepping.advance)

    @cached_property
    def advance_once(self) -> Call:
        """Do as ``advance(1)``, by a quicker call if the step is too short to let go of the GIL."""
        return self._bind(stepping.advance, 1, holds_gil=self._memory.count <= _BRIEF)

    @cached_property
    def follow(self) -> Call:
        kernel = self._bind(worlds.follow)
        return lambda tape, first, stop: kernel(tape.channels, first, stop)

    @cached_property
    def advance_tiles(self) -> Call:
        return self._bind(worlds.advance_tiles)

    @cached_property
    def probe(self) -> Call:
        return self._bind(probe)

    @cached_property
    def update_bodies(self) -> Call:
        return self._bind(queries.update_bodies)

    @cached_property
    def write_laws(self) -> Call:
        return self._bind(queries.write_laws)

    @cached_property
    def find_drags(self) -> Call:
        return self._bind(find_drags)

    @cached_property
    def search_contacts(self) -> Call:
        return self._bind(search)

    def direct(self, question: Question) -> Call | None:
        """Return a query that takes its input and output arrays, if there is one."""
        name, answer = name_of(question), self.answers[question]
        if name not in _DIRECT:
            return None
        kernel = directly(getattr(bulk, name), takes_input=_DIRECT[name])
        return self._bind(kernel, *answer.whole, answer.given, answer.result, holds_gil=True)

    def in_tiles(self, question: Question) -> Call:
        """Return `bulk.answer_tiles` for that question, which then takes the tiles' arguments."""
        if question not in self._in_tiles:
            query = bulk.BULK.index(getattr(bulk, name_of(question)))
            addresses = _addresses(self.answers[question].whole)
            self._in_tiles[question] = self._bind(bulk.answer_tiles, query, *addresses)
        return self._in_tiles[question]

    def _query(self, name: str, buffers: Buffers) -> Call:
        return self._bind(getattr(bulk, name), *_addresses(buffers))

    @cached_property
    def measure_rows(self) -> Call:
        return self._bind(assembly.measure_rows)

    @cached_property
    def coast(self) -> Call:
        return self._bind(assembly.coast)

    @cached_property
    def linearise_rows(self) -> Call:
        return self._bind(assembly.linearise_rows)

    @cached_property
    def assemble(self) -> Call:
        return self._bind(assembly.assemble)

    @cached_property
    def pursue(self) -> Call:
        memory = self._memory
        directions = np.full((2 * len(memory.rows) + 3, memory.count), np.nan)
        charts = {"charts": len(memory.balls)}  # it charts any ball that it holds
        return bind(continuation.pursue, memory, directions, options=charts)

    @cached_property
    def apply_impulse(self) -> Call:
        return self._bind(assembly.apply_impulse)

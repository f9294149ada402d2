"""The kernels for derivatives, bound to one world's memory."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from articulated_sim._optional import require
from articulated_sim.engine.build.layout import Layout
from articulated_sim.engine.calls import jacobians
from articulated_sim.engine.physics import dynamics_slopes
from articulated_sim.engine.physics.tree_step import parts_of
from articulated_sim.engine.tables.declaration import Life
from articulated_sim.engine.tables.memory import Memory, aligned_zeros, item_dtype, padded
from articulated_sim.engine.tables.records import MIDPOINT, RK4, TREE
from articulated_sim.engine.tables.workspace import PARAMETERS, SLOTS, TABLES
from articulated_sim.engine.target import DUAL
from articulated_sim.model.rotations import Array

Places = NDArray[np.int64]
_FLOAT = np.dtype(float)


def places(parts: Iterable[tuple[str, Iterable[int]]]) -> Places:
    """Return the places of some numbers of some tables."""
    rows = [(SLOTS[table], k) for table, indices in parts for k in indices]
    return np.array(rows, np.int64).reshape(-1, 2)


class Query(NamedTuple):
    """`run` reads `given`, writes `result`, and returns whether the first was finite."""

    run: Callable[[], bool]
    given: Array
    result: Array


class Slopes:
    """Each kernel is compiled on first use."""

    def __init__(self, layout: Layout, memory: Memory) -> None:
        require("llvmlite", purpose="A derivative")
        from articulated_sim.engine.compiler.linker import bind

        self._layout, self._memory, self._bind = layout, memory, bind
        self.queries: dict[str, Query] = {}
        self.plans: dict[Any, Any] = {}  # see worlds/differentiation.py
        size = parts_of(memory.count, len(memory.bodies)).memory + len(memory.memory)
        size += 2 * len(memory.actuators)
        self.room = aligned_zeros(size, _FLOAT)

    @cached_property
    def chain(self) -> Places:
        """See physics/dynamics_slopes.py."""
        rows: list[tuple[int, int, int]] = []
        last = [-1]  # for each body, its row or that of the nearest one above
        for i, body in enumerate(self._memory.bodies[1:], 1):
            last.append(last[body["parent"]])
            for k in range(body["first"], body["first"] + body["slides"] + body["turns"]):
                if self._memory.roles[k] == TREE:
                    rows.append((k, i, last[i]))
                    last[i] = len(rows) - 1
        return np.array(rows, np.int64).reshape(-1, 3)

    def query(self, name: str) -> Query:
        """Bind one of the entries of physics/dynamics_slopes.py."""
        count, public, links = self._memory.count, self._layout.public, len(self._memory.links)
        width = padded(count)
        shape = (count, links, 10) if name == "inertial_regressor" else (count, 3, width)
        whole = aligned_zeros(int(np.prod(shape)), _FLOAT).reshape(shape)
        result = whole[:public]
        if name != "inertial_regressor":
            result = result[..., :public].swapaxes(0, 1)
        given, spare = vectors = np.zeros((2, 2 * count))
        addresses = (array.ctypes.data for array in (self.room, given, spare, whole))
        kernel = getattr(dynamics_slopes, name)
        run = self._bind(kernel, self._memory, self.chain, *addresses, width, holds_gil=True)
        return self.queries.setdefault(name, Query(run, vectors[0, :public], result))

    @cached_property
    def has_closed_form(self) -> bool:
        """Whether nothing but the joints' laws and contact acts; see physics/tree_step.py."""
        memory, option = self._memory, self._memory.option
        balls = memory.bodies[memory.bodies["turns"] == 3]
        return not (
            any(map(option, ("charts", "drag", "loads", "scaled_drives", "second_pass")))
            or option("integrator") == RK4
            or (len(memory.contacts) and option("integrator") != MIDPOINT)
            or (memory.roles[: memory.count] != TREE).any()
            or len(memory.immersed)
            or (balls["sign"] < 0).any()
        )

    @cached_property
    def duals(self) -> Memory:
        memory = self._memory
        shared = {"options": memory.options, "charted": memory.charted}
        duals = self._layout.allocate(DUAL, shared, len(memory.contacts))
        duals.numbers("poses")[:, 1:] = 0.0
        duals.accompany(memory)
        return duals

    def _tables(self, names: Iterable[str]) -> Places:
        counts = self._memory.counts
        sizes = {n: counts[TABLES[n].per] * item_dtype(TABLES[n].item).itemsize // 8 for n in names}
        return np.array([(SLOTS[name], size) for name, size in sizes.items()], np.int64)

    @cached_property
    def differentiate(self) -> Callable[..., int]:
        """That of jacobians.py, from its argument `work` on."""
        memory = self._memory
        constants = [
            n for n in memory.tables(Life.PARAMETER) if n not in (*PARAMETERS, "parameters")
        ]
        variables = [n for n in memory.tables(Life.STATE, Life.MEMORY) if n != "link_wrenches"]
        tables = map(self._tables, (PARAMETERS, [*constants, "link_wrenches"], variables))
        return self._bind(
            jacobians.differentiate,
            self.duals,
            *tables,
            self.chain,
            self.room,
            options={"link_wrenches": True},
        )

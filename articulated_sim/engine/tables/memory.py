"""The tables as NumPy arrays, and the list of their addresses that kernels are given."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import cache
from typing import Any, get_type_hints

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.tables.declaration import Life, Table
from articulated_sim.engine.tables.records import Mat, Number, Spatial, Sym, Vec
from articulated_sim.engine.tables.sensors import NO_SENSORS
from articulated_sim.engine.tables.workspace import PARAMETERS, TABLES, Workspace
from articulated_sim.engine.target import LANES, ONE_WORLD, Target

_SHAPES = {Vec: (3,), Mat: (3, 3), Sym: (6,), Spatial: (6,)}


@cache
def item_dtype(item: Any, target: Target = ONE_WORLD) -> np.dtype[Any]:
    """Return the dtype of a record. A `Mat` reads as its transpose, being stored by columns."""
    if item is int:
        return np.dtype(np.int64)
    if item is float:
        return np.dtype(np.float64)
    if item is Number or item in _SHAPES:
        lanes = (target.lanes,) if target.lanes > 1 else ()
        return np.dtype((target.number, _SHAPES.get(item, ()) + lanes))
    return np.dtype([(name, item_dtype(t, target)) for name, t in get_type_hints(item).items()])


def aligned_zeros(count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Return zeros that start on a cache line."""
    raw = np.zeros(count * dtype.itemsize + 64, np.uint8)
    return np.ndarray(count, dtype, raw.data, -raw.ctypes.data % 64)


def padded(count: int) -> int:
    """Round up to whole SIMD vectors."""
    return LANES * math.ceil(count / LANES)


class Memory(Workspace):
    """The arrays of one world, or of several worlds side by side.

    Args:
        counts: How many there are of each thing that tables are declared `per`.
        target: The kind of its numbers, and how many worlds it holds.
        given: Arrays to use in place of new ones. They may be longer than needed.
    """

    def __init__(
        self,
        counts: Mapping[str, int],
        target: Target = ONE_WORLD,
        given: Mapping[str, Any] | None = None,
    ) -> None:
        self.target, self.count = target, counts["coordinate"]
        self.counts, rows = NO_SENSORS | dict(counts), counts["row"]
        self.counts.update(one=1, world=1, pair=2, row_and_one=rows + 1, row_by_row=rows * rows)
        self.counts["row_by_coordinate"] = rows * self.count
        self.companions: list[Memory] = []
        vars(self).update(given or {})
        if "parameters" not in vars(self):
            room = len(PARAMETERS) * padded(self.count)
            self.parameters = aligned_zeros(room, item_dtype(Number, target))
        self.counts["parameter"] = len(self.parameters)
        vars(self).update(zip(PARAMETERS, np.split(self.parameters, len(PARAMETERS)), strict=True))
        self._divide_memory()
        self.counts["kept_memory"] = self.counts["memory"] if target.width > 1 else 0
        for name, table in TABLES.items():
            if name not in vars(self):
                dtype = item_dtype(table.item, target if table.per_world else ONE_WORLD)
                setattr(self, name, aligned_zeros(self._room(table), dtype))
        self._index = np.array(
            [(getattr(self, n).ctypes.data, self.counts[t.per]) for n, t in TABLES.items()], np.intp
        )
        self.address = int(self._index.ctypes.data)

    @classmethod
    def bare(
        cls, tables: Mapping[str, Any], counts: Mapping[str, int], target: Target = ONE_WORLD
    ) -> Memory:
        """Return memory with these shared tables and sizes of scratch. All others are empty."""
        sizes = {table.per: 0 for table in TABLES.values()}
        sizes |= {TABLES[name].per: len(table) for name, table in tables.items()}
        return cls(sizes | dict(counts), target, tables)

    def _room(self, table: Table) -> int:
        return padded(self.count) if table.per == "coordinate" else self.counts[table.per]

    def _divide_memory(self) -> None:
        tables = {name: table for name, table in TABLES.items() if table.life is Life.MEMORY}
        shapes = {name: (self._room(t), *item_dtype(t.item).shape) for name, t in tables.items()}
        rooms = {name: math.prod(shape) for name, shape in shapes.items()}
        self.counts["memory"], start = sum(rooms.values()), 0
        self.memory = aligned_zeros(self.counts["memory"], item_dtype(Number, self.target))
        self.places: dict[str, slice] = {}
        for name in sorted(rooms, key=lambda name: rooms[name] % LANES):  # keeps most aligned
            self.places[name] = slice(start, start := start + rooms[name])
            shape = *shapes[name], *self.memory.shape[1:]
            setattr(self, name, self.memory[self.places[name]].reshape(shape))

    def accompany(self, companion: Memory) -> None:
        """Give a tile a workspace for one world, for the work that its lanes cannot share."""
        self.companions.append(companion)
        self.companion[0] = companion.address

    def tables(self, *lives: Life) -> dict[str, Any]:
        """Return the arrays that have one of these lives."""
        return {name: getattr(self, name) for name, t in TABLES.items() if t.life in lives}

    def numbers(self, name: str) -> NDArray[Any]:
        """Return a view of a table of the worlds' numbers or records, shape (numbers, lanes)."""
        numbers = getattr(self, name).reshape(-1).view(self.target.number)
        return numbers.reshape(-1, self.target.lanes)

    def option(self, name: str) -> Any:
        """Return a field of the options."""
        return self.options[name].item()

"""Memory as a GPU's threads see it. Each has one world's workspace, at places that are constants.

A warp's 32 workspaces are interleaved, number by number, so that its threads' loads of one number
are one transaction. The tables that all worlds share lie apart, with each field in a word.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.compiler.code import FLOAT, INT, POINTER, Code, Kind, Value
from articulated_sim.engine.compiler.numbers import fieldwise, leaves
from articulated_sim.engine.compiler.workspace import (
    ANYWHERE,
    CONSTANT,
    WARP,
    WORD,
    Item,
    Spacing,
    Table,
    W,
    load,
    shape_of,
)
from articulated_sim.engine.tables.collision import CollisionTables
from articulated_sim.engine.tables.declaration import MEMORY
from articulated_sim.engine.tables.memory import Memory
from articulated_sim.engine.tables.workspace import PARAMETERS, TABLES
from articulated_sim.engine.target import Target

SHARED_TABLES = Value(POINTER, "%shared")


def _whole(name: str) -> str:
    """Return the table that this one is a part of, or its own name."""
    return "memory" if TABLES[name].life is MEMORY else "parameters" if name in PARAMETERS else name


def _is_own(name: str) -> bool:
    return TABLES[name].per_world or TABLES[name].per == "world"


class Arena:
    """The places of a memory's tables, in bytes. Those of a companion follow its owner's.

    Attributes:
        own_size: The bytes of one thread's workspace.
    """

    def __init__(self, memory: Memory, owner: Arena | None = None) -> None:
        self.memory, self.target = memory, Target(memory.target.number, 1, "cuda")
        self._number = Kind("float" if self.target.number == "float32" else "double")
        self.own_size: int = owner.own_size if owner else 0
        self._shared_size: int = owner._shared_size if owner else WORD * len(TABLES)  # the slots
        self._places: dict[str, int] = {}
        # A companion only finds contacts.
        names = [n for n in TABLES if not (owner and _is_own(n)) or n in vars(CollisionTables)]
        self._wholes = [name for name in names if _whole(name) == name]
        for name in self._wholes:
            size = getattr(memory, name).nbytes
            if _is_own(name):
                self._places[name], self.own_size = self.own_size, self.own_size + size
            else:
                self._places[name], self._shared_size = self._shared_size, self._shared_size + size
        for name in set(names) - set(self._wholes):
            part, whole = (getattr(memory, n).ctypes.data for n in (name, _whole(name)))
            self._places[name] = self._places[_whole(name)] + (
                part - whole if self._length(name) else 0
            )
        self.companion = Arena(memory.companions[0], self) if memory.companions else None
        self.own_size = (self.companion or self).own_size

    def _length(self, name: str) -> int:
        return self.memory.counts[TABLES[name].per]

    def _item(self, name: str) -> Item:
        shape = shape_of(TABLES[name].item, self._number)
        if _is_own(name):
            return Item(shape, Spacing.WARP)
        return Item(fieldwise(lambda k: self._number if k == FLOAT else k, shape), Spacing.WORDS)

    def attribute(self, code: Code, name: str) -> Any:
        """Return a table, or the record of one that has only one. Its ints are then constants."""
        base, spread = (W, WARP) if _is_own(name) else (SHARED_TABLES, 1)
        offset = spread * self._places[name]
        address = code.emit(POINTER, f"getelementptr inbounds i8, {base}, i64 {offset}")
        region = CONSTANT if base is SHARED_TABLES else ANYWHERE if name == "memory" else name
        table = Table(address, self._length(name), self._item(name), region)
        if TABLES[name].per != "one":
            return table
        record, known = load(code, table, 0), getattr(self.memory, name)
        whole = [field for field in known.dtype.names or () if known[field].dtype.kind == "i"]
        return record._replace(**{f: known[f].item() for f in whole}) if whole else record

    def table_at(self, code: Code, slot: Any, length: Any) -> Table:
        slots = Table(SHARED_TABLES, len(TABLES), Item(INT), CONSTANT)
        address = code.emit(POINTER, f"getelementptr inbounds i8, {W}, {load(code, slots, slot)}")
        return Table(address, length, Item(self._number, Spacing.WARP), ANYWHERE)

    def _tables(self, *, own: bool) -> Iterator[tuple[int, list[Kind], NDArray[Any]]]:
        """Yield each table's place, the kinds of its fields, and its array."""
        for name in self._wholes:
            if _is_own(name) == own:
                kinds = list(leaves(self._item(name).shape))
                yield self._places[name], kinds, getattr(self.memory, name).reshape(-1)
        if self.companion:
            yield from self.companion._tables(own=own)

    def shared_words(self) -> NDArray[np.int64]:
        """Return the memory that all threads read."""
        words = np.zeros((self.companion or self)._shared_size // WORD, np.int64)
        words[: len(TABLES)] = [WARP * self._places[name] for name in TABLES]
        for place, kinds, table in self._tables(own=False):
            fields = words[place // WORD :][: table.nbytes // WORD].reshape(-1, len(kinds))
            fields[:] = table.view(np.int64).reshape(fields.shape)
            singles = [k for k, kind in enumerate(kinds) if kind.element == "float"]
            with np.errstate(over="ignore"):
                fields[:, singles] = fields[:, singles].view(float).astype("f4").view("u4")
        return words

    def warp_words(self) -> NDArray[np.int32]:
        """Return a warp's workspaces as they are at first. Records of mixed sizes start as 0."""
        words = np.zeros(WARP * self.own_size // 4, np.int32)
        for place, kinds, table in self._tables(own=True):
            if len(sizes := {kind.size for kind in kinds}) == 1:
                spread = table.view(f"u{sizes.pop()}").repeat(WARP).view(np.int32)
                words[WARP * place // 4 :][: len(spread)] = spread
        return words

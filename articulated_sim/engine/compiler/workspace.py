"""Memory as kernels see it. The workspace is one pointer, to each table's address and length."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from articulated_sim.engine.compiler.code import BOOL, FLOAT, INT, POINTER, Code, Kind, Value
from articulated_sim.engine.compiler.numbers import (
    binary,
    convert,
    fieldwise,
    leaves,
)
from articulated_sim.engine.tables.declaration import PARAMETER, SHARED
from articulated_sim.engine.tables.records import Number
from articulated_sim.engine.tables.workspace import SLOTS, TABLES
from articulated_sim.engine.target import LANES

W = Value(POINTER, "%w")
WARP, WORD = 32, 8  # threads, and bytes

# Tables in different regions never overlap, and no kernel writes to a constant one. Knowing that,
# LLVM loads each number where it is used, and doesn't spill it on the way there.
ANYWHERE, CONSTANT = "", "constant"


@cache
def shape_of(annotation: Any, number: Kind) -> Any:
    """Return the shape of a number, a tuple or a record."""
    if kind := {Number: number, float: FLOAT, int: INT, bool: BOOL}.get(annotation):
        return kind
    if get_origin(annotation) is tuple:
        return tuple(shape_of(field, number) for field in get_args(annotation))
    if not hasattr(annotation, "_fields"):
        raise TypeError(f"{annotation} is not a number, a tuple or a record")
    return annotation(*(shape_of(field, number) for field in get_type_hints(annotation).values()))


class Spacing(Enum):
    """How the fields of a table lie."""

    PACKED = auto()  # end to end, as in NumPy
    WORDS = auto()  # each in a word of its own
    WARP = auto()  # each beside the same field of the warp's other threads


@dataclass(frozen=True)
class Item:
    """What a table holds."""

    shape: Any
    spacing: Spacing = Spacing.PACKED

    def room(self, kind: Kind) -> int:
        if self.spacing is Spacing.WORDS:
            return WORD
        return kind.size * (WARP if self.spacing is Spacing.WARP else 1)

    @cached_property
    def size(self) -> int:
        return sum(map(self.room, leaves(self.shape)))


class Table(NamedTuple):
    address: Any
    length: Any
    item: Item
    region: str


class Grid(NamedTuple):
    """A contiguous matrix."""

    address: Any
    length: Any
    columns: Any
    item: Item


@dataclass(frozen=True)
class Tables:
    """The workspace. If `packed`, the lanes hold coordinates of one world.

    If `alone`, it is a tile's companion, which has one world.
    """

    packed: bool = False
    alone: bool = False

    def address(self, code: Code) -> Value:
        if not self.alone:
            return W
        address = load(code, Tables().attribute(code, "companion"), 0)
        return code.emit(POINTER, f"inttoptr {address} to ptr")

    def slots(self, code: Code, region: str) -> Table:
        """Return the workspace as a table of addresses and lengths."""
        return Table(self.address(code), len(TABLES), Item((POINTER, INT)), region)

    def program(self, code: Code) -> Any:
        return code.program.companion if self.alone else code.program

    def number(self, code: Code) -> Kind:
        return Kind("double", LANES) if self.packed else FLOAT if self.alone else code.number

    def attribute(self, code: Code, name: str) -> Any:
        if name == "zero":
            return Value(self.number(code), "zeroinitializer")
        if name not in TABLES:
            raise AttributeError(f"the workspace has no table {name!r}")
        if code.program:
            return self.program(code).arena.attribute(code, name)
        declared = TABLES[name]
        packs = self.packed and declared.per in ("coordinate", "parameter")
        own = self.number(code) if packs or self.alone else code.number
        number = own if packs or declared.per_world else FLOAT
        region = ANYWHERE if declared.per == "memory" else name  # which spans other tables
        if declared.life in (SHARED, PARAMETER) and declared.per != "world":
            region = CONSTANT
        address, length = load(code, self.slots(code, CONSTANT), SLOTS[name])
        length.quantity = f"len({name})"
        if packs:
            length = code.emit(INT, f"udiv {binary(code, 'add', length, LANES - 1)}, {LANES}")
        table = Table(address, length, Item(shape_of(declared.item, number)), region)
        if declared.per != "one":
            return table
        record = load(code, table, 0)
        for field in getattr(record, "_fields", ()):
            if getattr(getattr(record, field), "kind", None) == INT:
                getattr(record, field).quantity = f"{name}.{field}"
        return record


def checked(code: Code, index: Any, length: Any) -> Value:
    """Return an index from the start. Only a constant one may count from the end."""
    if isinstance(index, int) and index < 0:
        index = binary(code, "add", length, index)
    index = convert(code, index, INT)
    if code.checked:
        outside = code.emit(BOOL, f"icmp uge {index}, {convert(code, length, INT).name}")
        code.fail_if(outside, code.error(IndexError, f"{code.place}: an index is out of bounds"))
    return index


def _address(code: Code, table: Table | Grid, index: Value) -> Value:
    items = f"[{table.item.size} x i8]"
    return code.emit(POINTER, f"getelementptr inbounds {items}, {table.address}, {index}")


def _places(code: Code, table: Table, index: Any) -> list[Value]:
    start, offset, places = _address(code, table, checked(code, index, table.length)), 0, []
    for kind in leaves(table.item.shape):
        step = f"getelementptr inbounds i8, {start}, i64 {offset}"
        place = code.emit(POINTER, step) if offset else start
        places.append(
            lane_shift(code, place, kind) if table.item.spacing is Spacing.WARP else place
        )
        offset += table.item.room(kind)
    return places


def lane_shift(code: Code, place: Value, kind: Kind) -> Value:
    """Move a thread's place among a warp's numbers to its place among fields of another size."""
    if kind.size == code.number.size:
        return place
    address = code.emit(INT, f"ptrtoint {W} to i64")
    further = binary(code, "and_", address, WARP * code.number.size - 1)
    return code.emit(POINTER, f"getelementptr inbounds i8, {place}, {further}")


def _marks(kind: Kind, region: str, *, loads: bool) -> str:
    align = f"align {min(kind.size, WORD)}"
    if region == CONSTANT:
        return f"{align}, !invariant.load !{{}}" if loads else align
    if region == ANYWHERE:
        return align
    name = f'!{{!"{region}", !{{!"tables"}}, i64 0}}'
    return f"{align}, !tbaa !{{{name}, {name}, i64 0}}"


def row(code: Code, grid: Grid, index: Any) -> Table:
    first = binary(code, "mul", checked(code, index, grid.length), grid.columns)
    return Table(_address(code, grid, first), grid.columns, grid.item, ANYWHERE)


def load(code: Code, table: Table, index: Any) -> Any:
    places = iter(_places(code, table, index))

    def field(kind: Kind) -> Value:
        marks = _marks(kind, table.region, loads=True)
        return code.emit(kind, f"load {kind}, {next(places)}, {marks}")

    return fieldwise(field, table.item.shape)


def store(code: Code, table: Table, index: Any, value: Any) -> None:
    values = leaves(convert(code, value, table.item.shape))
    for each, place in zip(values, _places(code, table, index), strict=True):
        code.do(f"store {each}, {place}, {_marks(each.kind, table.region, loads=False)}")

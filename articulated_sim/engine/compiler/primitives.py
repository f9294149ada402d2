"""What the words of `physics.language`, and the built-ins that kernels may call, compile to."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce
from typing import Any

from articulated_sim.engine.compiler import duals
from articulated_sim.engine.compiler.code import BOOL, FLOAT, INT, POINTER, Code, Kind, Value
from articulated_sim.engine.compiler.numbers import (
    binary,
    compare,
    convert,
    fieldwise,
    intrinsic,
    kind_of,
    leaves,
    negate,
    select,
    truth,
    value_of,
    widest,
)
from articulated_sim.engine.compiler.workspace import (
    ANYWHERE,
    Grid,
    Item,
    Table,
    Tables,
    load,
    shape_of,
    store,
)
from articulated_sim.engine.physics import language
from articulated_sim.engine.physics.language import Function

PRIMITIVES: dict[Any, Callable[..., Any]] = {}
_OUTSIDE = "outside the workspace"  # a region
_INT32 = Kind("i32")


def _means(word: Any) -> Callable[[Function], Function]:
    return lambda function: PRIMITIVES.setdefault(word, function)  # type: ignore[return-value]


def _real(code: Code, x: Any) -> Any:
    return convert(code, x, FLOAT) if kind_of(x) == INT else x


@_means(language.where)
def _where(code: Code, mask: Any, a: Any, b: Any) -> Any:
    return fieldwise(lambda a, b: select(code, mask, _real(code, a), _real(code, b)), a, b)


@_means(language.anywhere)
def _anywhere(code: Code, mask: Any) -> Any:
    if (width := widest(code, mask).width) == 1:
        return truth(code, mask)
    bits = code.emit(
        Kind(f"i{width}"), f"bitcast {convert(code, mask, Kind('i1', width))} to i{width}"
    )
    return code.emit(BOOL, f"icmp ne {bits}, 0")


@_means(language.lane_bits)
def _lane_bits(code: Code, mask: Value) -> Value:
    bits = Kind(f"i{mask.kind.width}")
    return code.emit(INT, f"zext {code.emit(bits, f'bitcast {mask} to {bits}')} to i64")


def _better(code: Code, test: str, a: Any, b: Any) -> Any:
    wins = compare(code, test, b, a)
    if not isinstance(wins, Value) and kind_of(a) == kind_of(b):
        return b if wins else a
    return select(code, wins, b, a)


def _best_of_fields(test: str, code: Code, a: Any, b: Any) -> Any:
    return fieldwise(lambda a, b: _better(code, test, _real(code, a), _real(code, b)), a, b)


def _best_of_all(test: str, code: Code, *values: Any) -> Any:
    return reduce(partial(_better, code, test), values if len(values) > 1 else values[0])


def _on_fields(name: str, code: Code, x: Any) -> Any:
    return fieldwise(partial(intrinsic, code, name), x)


PRIMITIVES |= {
    language.minimum: partial(_best_of_fields, "lt"),
    language.maximum: partial(_best_of_fields, "gt"),
    min: partial(_best_of_all, "lt"),
    max: partial(_best_of_all, "gt"),
    language.sqrt: partial(_on_fields, "sqrt"),
    math.sqrt: partial(_on_fields, "sqrt"),
    language.rint: partial(_on_fields, "rint"),
    bool: truth,
    isinstance: lambda code, x, record: isinstance(x, record),
    enumerate: lambda code, values, start=0: tuple(enumerate(values, start)),
    zip: lambda code, *values, strict=False: tuple(zip(*values, strict=strict)),
}


@_means(abs)
def _abs(code: Code, x: Any) -> Any:
    if isinstance(x, tuple):
        return fieldwise(partial(_abs, code), x)
    if widest(code, x).is_real:
        return intrinsic(code, "fabs", x)
    return _better(code, "gt", x, negate(code, x))


@_means(len)
def _len(code: Code, values: Any) -> Any:
    return values.length if isinstance(values, Table | Grid) else len(values)


@_means(float)
def _float(code: Code, x: Any) -> Any:
    return convert(code, value_of(code, x), FLOAT) if isinstance(x, Value) else float(x)


@_means(int)
def _int(code: Code, x: Any) -> Any:
    if not isinstance(x, Value):
        return int(x)
    if not (x := value_of(code, x)).kind.is_real:
        return convert(code, x, INT)
    return code.call(INT, "llvm.fptosi.sat.i64.f64", convert(code, x, FLOAT))


@_means(language.polynomial)
def _polynomial(code: Code, x: Any, coefficients: Any) -> Any:
    """Estrin's scheme, for its short latency."""
    parts = list(coefficients)
    while len(parts) > 1:
        pairs = zip(parts[::2], parts[1::2], strict=False)
        odd_one = parts[-1:] if len(parts) % 2 else []
        parts = [binary(code, "add", low, binary(code, "mul", high, x)) for low, high in pairs]
        parts, x = parts + odd_one, binary(code, "mul", x, x)
    return parts[0]


@_means(language.by_precision)
def _by_precision(code: Code, like: Any, double: Any, single: Any) -> Any:
    return _float(code, single if widest(code, like).element == "float" else double)


@_means(language.trailing_zeros)
def _trailing_zeros(code: Code, bits: Any) -> Any:
    return code.call(INT, "llvm.cttz.i64", convert(code, bits, INT), convert(code, False, BOOL))


@_means(language.lane_count)
def _lane_count(code: Code, w: Tables) -> int:
    return code.target.width


@_means(language.tangent_count)
def _tangent_count(code: Code, w: Tables) -> int:
    return code.target.tangents


@_means(language.value_of)
def _value_of(code: Code, x: Any) -> Any:
    return fieldwise(partial(value_of, code), x)


@_means(language.varies)
def _varies(code: Code, x: Any) -> Any:
    each = [duals.varies(code, leaf) for leaf in leaves(x) if kind_of(leaf).tangents]
    return reduce(partial(binary, code, "or_"), each, False)


@_means(language.packed)
def _packed(code: Code, w: Tables) -> Tables:
    if w.alone:
        raise TypeError("a companion can be packed only inside a stage that is called with it")
    return Tables(packed=code.target.lanes == 1 and not code.program)


@_means(language.per_world)
def _per_world(code: Code, c: Tables, x: Any) -> Any:
    if not c.packed:
        return x
    lanes = c.number(code)
    return code.call(FLOAT, f"llvm.vector.reduce.fmax.v{lanes.width}f64", convert(code, x, lanes))


@_means(language.companion)
def _companion(code: Code, w: Tables) -> Tables:
    return Tables(alone=True)


@_means(language.is_lane)
def _is_lane(code: Code, w: Tables, lane: Any) -> Value:
    mask = Kind("i1", width := code.target.width)
    bits = code.emit(Kind(f"i{width}"), f"trunc {binary(code, 'lshift', 1, lane)} to i{width}")
    return code.emit(mask, f"bitcast {bits} to {mask}")


@_means(language.in_lane)
def _in_lane(code: Code, x: Any, lane: Any) -> Any:
    def take(number: Value) -> Value:
        if number.kind.width > 1:
            index = convert(code, lane, INT)
            number = code.emit(Kind(number.kind.element), f"extractelement {number}, {index}")
        return convert(code, number, FLOAT)

    return fieldwise(take, x)


@_means(language.floats)
def _floats(code: Code, table: Table) -> Table:
    length = binary(code, "mul", table.length, table.item.size // FLOAT.size)
    return Table(table.address, length, Item(FLOAT), ANYWHERE)


def pointer(code: Code, address: Any) -> Value:
    return code.emit(POINTER, f"inttoptr {convert(code, address, INT)} to ptr")


@_means(language.numbers_at)
def _numbers_at(code: Code, w: Tables, address: Any, length: Any) -> Table:
    return Table(pointer(code, address), length, Item(w.number(code)), _OUTSIDE)


@_means(language.records_at)
def _records_at(code: Code, w: Tables, record: Any, address: Any, length: Any) -> Table:
    return Table(pointer(code, address), length, Item(shape_of(record, w.number(code))), _OUTSIDE)


@_means(language.address_of)
def _address_of(code: Code, table: Table) -> Value:
    return code.emit(INT, f"ptrtoint {table.address} to i64")


@_means(language.integers_at)
def _integers_at(code: Code, address: Any, length: Any) -> Table:
    return Table(pointer(code, address), length, Item(INT), _OUTSIDE)


@_means(language.table_at)
def _table_at(code: Code, w: Tables, slot: Any, length: Any) -> Table:
    if code.program:
        return code.program.arena.table_at(code, slot, length)
    return Table(
        load(code, w.slots(code, ANYWHERE), slot)[0], length, Item(w.number(code)), ANYWHERE
    )


@_means(language.repoint)
def _repoint(code: Code, w: Tables, slot: Any, address: Any) -> None:
    _, length = load(code, w.slots(code, ANYWHERE), slot)
    store(code, w.slots(code, ANYWHERE), slot, (pointer(code, address), length))


def _lane_places(code: Code, address: Any, stride: Any, last: Any) -> Iterator[tuple[int, Value]]:
    for lane in reversed(range(code.target.width)):
        offset = binary(code, "mul", _better(code, "lt", lane, last), stride) if lane else 0
        yield lane, pointer(code, binary(code, "add", address, offset))


@_means(language.gather)
def _gather(code: Code, w: Tables, address: Any, stride: Any, last: Any) -> Value:
    kind, element = code.number, Kind(code.number.element)
    number = Value(kind, "poison")
    for lane, place in _lane_places(code, address, stride, last):
        one = code.emit(element, f"load {element}, {place}")
        if kind == element:
            return one
        number = code.emit(kind, f"insertelement {number}, {one}, i32 {lane}")
    return number


@_means(language.scatter)
def _scatter(code: Code, w: Tables, number: Any, address: Any, stride: Any, last: Any) -> None:
    number, element = convert(code, number, code.number), Kind(code.number.element)
    for lane, place in _lane_places(code, address, stride, last):
        extraction = f"extractelement {number}, i32 {lane}"
        one = number if number.kind == element else code.emit(element, extraction)
        code.do(f"store {one}, {place}")


@_means(language.prefetch)
def _prefetch(code: Code, address: Any) -> None:
    to_read, second_level, as_data = (Value(_INT32, flag) for flag in "021")
    if not code.program:
        code.call(None, "llvm.prefetch.p0", pointer(code, address), to_read, second_level, as_data)


_ELEMENTS = {"float64": "double", "float32": "float", "int64": "i64", "int32": "i32", "bool": "i8"}


@_means(language.read_as)
def _read_as(code: Code, dtype: str, address: Any) -> Value:
    kind = Kind(_ELEMENTS[dtype])
    x = code.emit(kind, f"load {kind}, {pointer(code, address)}")
    return convert(code, x, FLOAT) if kind.is_real else code.emit(FLOAT, f"sitofp {x} to double")


@_means(language.write_as)
def _write_as(code: Code, dtype: str, address: Any, value: Any) -> None:
    kind, x = Kind(_ELEMENTS[dtype]), convert(code, value, FLOAT)
    if dtype == "bool":
        x = code.emit(kind, f"zext {truth(code, x)} to {kind}")
    x = (
        convert(code, x, kind)
        if kind.is_real or x.kind == kind
        else code.emit(kind, f"fptosi {x} to {kind}")
    )
    code.do(f"store {x}, {pointer(code, address)}")

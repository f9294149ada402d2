"""Arithmetic on constants, scalars, lanes, duals, and tuples of them.

A tuple exists only while compiling: its fields are separate values. A *shape* is such a tuple with
a `Kind` in place of each number.
"""

from __future__ import annotations

import operator
import struct
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

from articulated_sim.engine.compiler import duals
from articulated_sim.engine.compiler.code import BOOL, FLOAT, INT, Code, Kind, Value

_RANKS = {"i1": 0, "i64": 1, "double": 2, "float": 3}  # a float32 world computes in float32
_FUSE = "contract nsz"  # fused multiply-adds, and no care for the sign of zero
_ON_REALS = {"add": f"fadd {_FUSE}", "sub": f"fsub {_FUSE}", "mul": f"fmul {_FUSE}"}
_ON_REALS["truediv"] = "fdiv"
_ON_BITS = {"and_": "and", "or_": "or", "xor": "xor"}
_ON_INTS = {"add": "add", "sub": "sub", "mul": "mul", "lshift": "shl", "rshift": "ashr", **_ON_BITS}
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}
_OPPOSITE = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}


def rebuilt(like: tuple[Any, ...], fields: Iterable[Any]) -> tuple[Any, ...]:
    return tuple.__new__(type(like), fields)


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, tuple):
        for field in value:
            yield from leaves(field)
    else:
        yield value


def fieldwise(function: Callable[..., Any], *operands: Any) -> Any:
    """Apply a function to each field. An operand that is no tuple goes with every field."""
    for like in operands:
        if isinstance(like, tuple):
            rows = [x if isinstance(x, tuple) else (x,) * len(like) for x in operands]
            if any(len(row) != len(like) for row in rows):
                raise TypeError(f"{' and '.join(map(describe, operands))} do not go together")
            return rebuilt(like, [fieldwise(function, *each) for each in zip(*rows, strict=True)])
    return function(*operands)


def kind_of(x: Any) -> Any:
    """Return a number's kind, and anything else as it is."""
    if isinstance(x, Value):
        return x.kind
    if isinstance(x, int):
        return BOOL if isinstance(x, bool) else INT
    return FLOAT if isinstance(x, float) else x


def describe(x: Any) -> str:
    kind = kind_of(x)
    if not isinstance(kind, Kind):
        return f"a {type(x).__name__}"
    if kind.width > 1 or kind.tangents:
        return "a Number" if kind.is_real else "a mask"
    return {BOOL: "a bool", INT: "an int", FLOAT: "a float"}.get(kind, "an address")


def widest(code: Code, *operands: Any) -> Kind:
    """Return the kind that holds all these numbers or kinds."""
    kinds = [kind_of(x) for x in operands]
    for kind in kinds:
        if not isinstance(kind, Kind):
            raise TypeError(f"{describe(kind)} is not a number")
    if any(kind.tangents for kind in kinds):
        return code.number
    kind, width = max(kinds, key=lambda kind: _RANKS[kind.element]), max(k.width for k in kinds)
    return (
        kind if width == 1 else Kind(code.number.element if kind.element != "i1" else "i1", width)
    )


def convert(code: Code, x: Any, shape: Any) -> Any:
    """Widen a value to a shape, copying a number to every lane and every field."""
    if isinstance(shape, tuple):
        fields = x if isinstance(x, tuple) else (x,) * len(shape)
        if len(fields) == len(shape):
            return rebuilt(shape, map(partial(convert, code), fields, shape))
    elif not isinstance(shape, Kind):
        if x == shape or isinstance(shape, str):  # a table may forget its region
            return shape
    elif (kind := kind_of(x)) == shape:
        return x if isinstance(x, Value) else _literal(x)
    elif isinstance(kind, Kind) and (
        widest(code, kind, shape) == shape or (kind, shape) == (Kind("float"), FLOAT)
    ):
        return _widen(code, convert(code, x, kind), shape)
    raise TypeError(f"{describe(x)} is given where {describe(shape)} is needed")


def _literal(x: float) -> Value:
    if isinstance(x, float):
        return Value(FLOAT, "0x" + struct.pack(">d", x).hex())
    return Value(kind_of(x), str(int(x)))


def _widen(code: Code, x: Value, kind: Kind) -> Value:
    if kind.tangents:
        return duals.constant(code, convert(code, x, FLOAT))
    if x.kind.element != kind.element:
        casts = {"i1": "uitofp" if kind.is_real else "zext", "i64": "sitofp", "double": "fptrunc"}
        casts["float"] = "fpext"
        cast = Kind(kind.element, x.kind.width)
        x = code.emit(cast, f"{casts[x.kind.element]} {x} to {cast}")
    if x.kind.width != kind.width:
        first = code.emit(kind, f"insertelement {kind} poison, {x}, i32 0")
        everywhere = f"<{kind.width} x i32> zeroinitializer"
        x = code.emit(kind, f"shufflevector {first}, {kind} poison, {everywhere}")
    return x


def binary(code: Code, name: str, a: Any, b: Any) -> Any:
    """Apply the function of that name in `operator`."""
    if isinstance(a, tuple) or isinstance(b, tuple):
        if tuple in (type(a), type(b)):
            raise TypeError("arithmetic is for numbers and named tuples, and not for plain tuples")
        return fieldwise(partial(binary, code, name), a, b)
    if not isinstance(a, Value) and not isinstance(b, Value):
        with suppress(ArithmeticError):  # which gives an infinity at run time
            return getattr(operator, name)(a, b)
    if name == "pow":
        return _power(code, a, b)
    kind = widest(code, a, b, BOOL if name in _ON_BITS else FLOAT if name == "truediv" else INT)
    if kind.tangents and name in ("mul", "truediv"):
        a, b = (convert(code, x, widest(code, x, FLOAT)) for x in (a, b))
        return (duals.multiply if name == "mul" else duals.divide)(code, a, b)
    a, b = convert(code, a, kind), convert(code, b, kind)
    if kind == INT and name in ("floordiv", "mod"):
        return _divide(code, a, b)[name == "mod"]
    if instruction := (_ON_REALS if kind.is_real else _ON_INTS).get(name):
        return code.emit(kind, f"{instruction} {a}, {b.name}")
    raise TypeError(f"{name.strip('_')} is not defined for {describe(kind)}")


def _power(code: Code, base: Any, exponent: Any) -> Any:
    if isinstance(exponent, int) and exponent > 0:
        return (
            base if exponent == 1 else binary(code, "mul", _power(code, base, exponent - 1), base)
        )
    return intrinsic(code, "pow", base, exponent)


def _divide(code: Code, a: Value, b: Value) -> tuple[Value, Value]:
    """Round down as Python does. A divisor of 0 gives 0, as in NumPy, where the CPU would trap."""
    by_zero = compare(code, "eq", b, 0)
    a, b = select(code, by_zero, 0, a), select(code, by_zero, 1, b)
    quotient, rest = code.emit(INT, f"sdiv {a}, {b.name}"), code.emit(INT, f"srem {a}, {b.name}")
    opposed = compare(code, "lt", binary(code, "xor", rest, b), 0)
    over = binary(code, "and_", opposed, compare(code, "ne", rest, 0))
    return binary(code, "sub", quotient, over), binary(code, "add", rest, select(code, over, b, 0))


def value_of(code: Code, x: Any) -> Any:
    """Return a number without its tangents."""
    return duals.value_of(code, x) if isinstance(x, Value) else x


def compare(code: Code, name: str, a: Any, b: Any) -> Any:
    a, b = value_of(code, a), value_of(code, b)
    kind = widest(code, a, b, INT)
    if not isinstance(a, Value):
        if isinstance(b, Value):
            return compare(code, _MIRRORED[name], b, a)
        return getattr(operator, name)(a, b)
    if kind.is_real:
        test = "fcmp une" if name == "ne" else f"fcmp o{name}"
    else:
        test = f"icmp {name}" if name in ("eq", "ne") else f"icmp s{name}"
    operands = f"{convert(code, a, kind)}, {convert(code, b, kind).name}"
    result = code.emit(Kind("i1", kind.width), f"{test} {operands}")
    if a.quantity and isinstance(b, int):
        result.fact = a.quantity, name, b
    return result


def truth(code: Code, x: Any) -> Any:
    """Return the bool that an `if` tests."""
    if not isinstance(x, Value):
        return bool(x)
    if x.kind.width > 1:
        raise TypeError("this may differ between worlds. Choose with `where`, or ask `anywhere`")
    return x if x.kind == BOOL else compare(code, "ne", x, 0)


def invert(code: Code, x: Any) -> Any:
    result = binary(code, "xor", x, True if widest(code, x).element == "i1" else -1)
    if isinstance(x, Value) and x.fact:
        result.fact = x.fact[0], _OPPOSITE[x.fact[1]], x.fact[2]
    return result


def negate(code: Code, x: Any) -> Any:
    if not isinstance(x, Value):
        return -x
    return code.emit(x.kind, f"fneg {x}") if x.kind.is_real else binary(code, "sub", 0, x)


def select(code: Code, mask: Any, a: Any, b: Any) -> Any:
    """Return ``a if mask else b`` for two numbers, lane by lane."""
    if kind_of(mask) != Kind("i1", widest(code, mask).width):
        raise TypeError(f"{describe(mask)} is given where a mask is needed")
    kind = widest(code, mask, a, b)
    a, b = convert(code, a, kind), convert(code, b, kind)
    return code.emit(kind, f"select {convert(code, mask, kind_of(mask))}, {a}, {b}")


def common(code: Code, a: Any, b: Any) -> Any:
    """Return the shape that holds both of two values or shapes."""

    def both(a: Any, b: Any) -> Any:
        a, b = kind_of(a), kind_of(b)
        if a == b:
            return a
        return "" if isinstance(a, str) else widest(code, a, b)  # two regions give no region

    return fieldwise(both, a, b)


def intrinsic(code: Code, name: str, *operands: Any) -> Value:
    """Call one of LLVM's functions of real numbers."""
    kind = widest(code, *operands, FLOAT)
    if kind.tangents:
        return duals.function(code, name, operands[0])
    lanes = f"v{kind.width}" if kind.width > 1 else ""
    function = f"llvm.{name}.{lanes}f{8 * kind.size // kind.width}"
    return code.call(kind, function, *(convert(code, x, kind) for x in operands))

"""The chain rule. A dual number is a vector: its value in lane 0, then its tangents.

Sums, negation and choices act on the whole vector, and need nothing here. Operands are duals or
floats.
"""

from __future__ import annotations

from articulated_sim.engine.compiler.code import BOOL, FLOAT, Code, Kind, Value

_ZERO, _HALF, _ONE = (Value(FLOAT, text) for text in ("0.0", "0.5", "1.0"))
_INFINITY = Value(FLOAT, "0x7ff0000000000000")


def value_of(code: Code, x: Value) -> Value:
    return code.emit(FLOAT, f"extractelement {x}, i32 0") if x.kind.tangents else x


def constant(code: Code, x: Value) -> Value:
    """Return a float as a dual with no slope."""
    return _with_value(code, Value(code.number, "zeroinitializer"), x)


def varies(code: Code, x: Value) -> Value:
    """Return whether any tangent of a dual is not zero."""
    lanes = 1 + x.kind.tangents
    mask = code.emit(Kind("i1", lanes), f"fcmp une {x}, zeroinitializer")
    bits = code.emit(Kind(f"i{lanes}"), f"bitcast {mask} to i{lanes}")
    return code.emit(BOOL, f"icmp ugt {bits}, 1")


def _with_value(code: Code, x: Value, value: Value) -> Value:
    return code.emit(x.kind, f"insertelement {x}, {value}, i32 0")


def _spread(code: Code, x: Value) -> Value:
    """Return a number's value in every lane."""
    kind = code.number
    if not x.kind.tangents:
        x = _with_value(code, Value(kind, "poison"), x)
    lanes = f"<{1 + kind.tangents} x i32> zeroinitializer"
    return code.emit(kind, f"shufflevector {x}, {kind} poison, {lanes}")


def _apply(code: Code, instruction: str, a: Value, b: Value) -> Value:
    return code.emit(a.kind, f"{instruction} contract nsz {a}, {b.name}")


def _scaled(code: Code, x: Value, factor: Value) -> Value:
    return _apply(code, "fmul", x, _spread(code, factor))


def _joined(code: Code, value: Value, tangents: Value) -> Value:
    """Return the value of one dual with the tangents of another."""
    mask = Kind("i1", 1 + value.kind.tangents)
    first = f"{mask} <i1 1{', i1 0' * value.kind.tangents}>"
    return code.emit(value.kind, f"select {first}, {value}, {tangents}")


def _zero_if(code: Code, test: str, x: Value) -> Value:
    return code.emit(x.kind, f"select {code.emit(BOOL, test)}, {x.kind} zeroinitializer, {x}")


def multiply(code: Code, a: Value, b: Value) -> Value:
    if not (a.kind.tangents and b.kind.tangents):
        return _scaled(code, a, b) if a.kind.tangents else _scaled(code, b, a)
    first = _scaled(code, a, b)
    fused = f"llvm.fmuladd.v{1 + a.kind.tangents}f64"
    return _joined(code, first, code.call(a.kind, fused, _spread(code, a), b, first))


def divide(code: Code, a: Value, b: Value) -> Value:
    """A quotient by infinity, which is how the physics says "no bound", has no slope."""
    divisor = value_of(code, b)
    quotient = code.emit(FLOAT, f"fdiv {value_of(code, a)}, {divisor.name}")
    slope = a if a.kind.tangents else Value(code.number, "zeroinitializer")
    if b.kind.tangents:
        slope = _apply(code, "fsub", slope, _scaled(code, b, quotient))
    slope = _scaled(code, slope, code.emit(FLOAT, f"fdiv {_ONE}, {divisor.name}"))
    size = code.call(FLOAT, "llvm.fabs.f64", divisor)
    return _with_value(code, _zero_if(code, f"fcmp oeq {size}, {_INFINITY.name}", slope), quotient)


def function(code: Code, name: str, x: Value) -> Value:
    """Apply one of LLVM's functions. At 0, ``abs`` has the slope 1, and ``sqrt`` has none."""
    value = value_of(code, x)
    if name == "fabs":
        negative = code.emit(BOOL, f"fcmp olt {value}, {_ZERO.name}")
        return code.emit(x.kind, f"select {negative}, {code.emit(x.kind, f'fneg {x}')}, {x}")
    if name not in ("rint", "sqrt"):
        raise TypeError(f"{name} has no derivative")
    result = code.call(FLOAT, f"llvm.{name}.f64", value)
    if name == "rint":
        return result
    slope = _scaled(code, x, code.emit(FLOAT, f"fdiv {_HALF}, {result.name}"))
    return _with_value(code, _zero_if(code, f"fcmp oeq {result}, {_ZERO.name}", slope), result)

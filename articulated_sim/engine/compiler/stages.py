"""One kernel as a module of LLVM's: its function and, for an entry, one that CPython can call."""

from __future__ import annotations

from functools import partial
from typing import Any

from articulated_sim.engine.compiler.code import BOOL, FLOAT, INT, POINTER, Code, Kind, Value
from articulated_sim.engine.compiler.flow import Flow
from articulated_sim.engine.compiler.headers import data_of, extent_of
from articulated_sim.engine.compiler.numbers import binary, compare, convert, fieldwise, rebuilt
from articulated_sim.engine.compiler.primitives import pointer
from articulated_sim.engine.compiler.signatures import Signature, registers
from articulated_sim.engine.compiler.translator import KernelError, expand
from articulated_sim.engine.compiler.workspace import Grid, Table, Tables, W
from articulated_sim.engine.physics.language import Kernel, Object
from articulated_sim.engine.target import Target


def translate(kernel: Kernel, target: Target, *, checked: bool) -> tuple[str, list[Any]]:
    """Return the module's text, and each stage that it calls with the facts that hold there."""
    code, name = Code(target, "", checked=checked), f"{kernel.name}.{target}"
    try:
        functions = [function_text(code, kernel, name, [W])]
        if kernel.is_entry:
            outer = Code(target, "ptr", checked=False)
            outer.globals = code.globals
            functions.append(_for_python(outer, Signature.of(kernel, code.number), name))
    except TypeError as error:  # in its signature, or what it returns
        where = kernel.function.__code__
        raise KernelError(f"{where.co_filename}:{where.co_firstlineno}: {error}") from error
    calls = sorted((to, alone, sorted(facts)) for to, alone, facts in code.calls)
    return "\n".join([*code.globals, *functions]), calls


def function_text(code: Code, kernel: Kernel, name: str, workspace: list[Value]) -> str:
    """Return a kernel's function. It takes the `workspace`'s pointers before its parameters."""
    signature = Signature.of(kernel, code.number)
    code.result = signature.returned.text

    def parameter(kind: Any) -> Any:
        return code.new_value(kind) if isinstance(kind, Kind) else kind

    arguments = fieldwise(parameter, tuple(signature.parameters.values()))
    for label, value in zip(signature.parameters, arguments, strict=True):
        if isinstance(value, Value) and value.kind == INT:
            value.quantity = f"{kernel.name}({label})"
    signature.give_back(code, expand(Flow(code), kernel.function, *arguments))
    return code.define(name, [*workspace, *registers(arguments)])


def _for_python(code: Code, signature: Signature, name: str) -> str:
    """Write a `METH_FASTCALL` function, whose `self` is a tuple that `linker.bind` makes.

    That has whether to let go of the GIL, the memory to keep alive, and the first arguments.
    """
    owner, given, count = map(code.new_value, (POINTER, POINTER, INT))
    items = code.emit(POINTER, f"getelementptr i8, {owner}, i64 {tuple.__basicsize__}")
    size = code.emit(POINTER, f"getelementptr i8, {owner}, i64 {object.__basicsize__}")
    bound = binary(code, "sub", code.emit(INT, f"load i64, {size}"), 2)
    miscounted = compare(code, "ne", binary(code, "add", bound, count), len(signature.parameters))
    _raise_if(code, miscounted, code.error(TypeError, f"{name} has the wrong number of arguments"))

    flow, arguments = Flow(code), []
    for k, (label, shape) in enumerate(signature.parameters.items()):
        places = _item(code, items, k + 2), _item(code, given, binary(code, "sub", k, bound))
        place = code.emit(
            POINTER, f"select {compare(code, 'gt', bound, k)}, {places[0]}, {places[1]}"
        )
        is_id = signature.annotations[label] == Object
        arguments.append(_unbox(flow, code.emit(POINTER, f"load ptr, {place}"), shape, is_id=is_id))

    releases = code.emit(POINTER, f"load ptr, {items}")
    ends = []
    for paths in (
        forks := flow.fork(code.emit(BOOL, f"icmp eq {releases}, {_constant(code, 'True').name}"))
    ):
        flow.join(paths)
        thread = code.call(POINTER, "PyEval_SaveThread") if paths is forks[0] else None
        flow.variables["outcome"] = signature.call(code, f'@"{name}"', tuple(arguments), [W])
        if thread:
            code.call(None, "PyEval_RestoreThread", thread)
        ends += flow.leave()
    flow.join(ends)
    error, result = flow.read(flow.variables["outcome"])
    _raise_if(code, code.emit(BOOL, f"icmp ne {error}, null"), error)
    boxed = _box(code, result)
    code.block.end = f"ret {boxed}"
    return code.define(f"{name}.python", [owner, given, count])


def _constant(code: Code, name: str) -> Value:
    code.globals[f"@_Py_{name}Struct = external global ptr"] = None
    return Value(POINTER, f"@_Py_{name}Struct")


def _item(code: Code, objects: Value, index: Any) -> Value:
    return code.emit(POINTER, f"getelementptr ptr, {objects}, {convert(code, index, INT)}")


def _raise_if(code: Code, condition: Value, error: Value) -> None:
    failure = code.leave_if(condition)
    onward, code.block, failure.end = code.block, failure, "ret ptr null"
    exception = code.emit(POINTER, f"load ptr, {code.emit(POINTER, f'load ptr, {error}')}")
    code.call(None, "PyErr_SetString", exception, _item(code, error, 1))
    code.block = onward


def _unbox(flow: Flow, thing: Value, shape: Any, *, is_id: bool) -> Any:
    code = flow.code
    address = code.emit(INT, f"ptrtoint {thing} to i64")
    if is_id:
        return address
    if isinstance(shape, Table | Grid):
        extents = [expand(flow, extent_of, address, k) for k in range(1 + isinstance(shape, Grid))]
        data = pointer(code, expand(flow, data_of, address))
        return type(shape)(data, *extents, *shape[1 + len(extents) :])
    if shape == Tables():
        code.do(f"{W.name} = inttoptr {code.call(INT, 'PyLong_AsSsize_t', thing)} to ptr")
        return shape
    if isinstance(shape, tuple):
        places = (_item(code, thing, tuple.__basicsize__ // 8 + k) for k in range(len(shape)))
        fields = [code.emit(POINTER, f"load ptr, {place}") for place in places]
        return rebuilt(shape, map(partial(_unbox, flow, is_id=False), fields, shape))
    if shape not in (BOOL, INT, FLOAT):
        raise TypeError("Python can give an entry only bools, ints, floats, records and arrays")
    kind, function = (FLOAT, "PyFloat_AsDouble") if shape == FLOAT else (INT, "PyLong_AsLongLong")
    value = code.call(kind, function, thing)
    # Either returns -1 if it fails, and only then is it worth asking whether it did.
    suspect = code.leave_if(compare(code, "eq", value, -1))
    onward, code.block = code.block, suspect
    raised = code.emit(BOOL, f"icmp ne {code.call(POINTER, 'PyErr_Occurred')}, null")
    code.leave_if(raised).end = "ret ptr null"
    code.block.end, code.block = f"br label %{onward.label}", onward
    return compare(code, "ne", value, 0) if shape == BOOL else value


def _box(code: Code, result: Any) -> Value:
    if result is None:
        code.call(None, "Py_IncRef", none := _constant(code, "None"))
        return none
    if getattr(result, "kind", None) not in (BOOL, INT, FLOAT):
        raise TypeError("an entry can give Python only None, a bool, an int or a float")
    if result.kind == BOOL:
        return code.call(POINTER, "PyBool_FromLong", convert(code, result, INT))
    function = "PyLong_FromLongLong" if result.kind == INT else "PyFloat_FromDouble"
    return code.call(POINTER, function, result)

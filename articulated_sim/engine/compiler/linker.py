"""Loads the stages that a model can reach, and gives Python a function for an entry.

A stage is compiled and cached alone, and is called through a pointer. So every model and every
integrator shares the same machine code, and a stage that a model doesn't use is never compiled.
"""

from __future__ import annotations

import ctypes
import operator
import sys
import threading
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from functools import cache
from types import SimpleNamespace
from typing import Any, TypeVar

from articulated_sim.engine.compiler import cache as disk
from articulated_sim.engine.compiler import cpu
from articulated_sim.engine.physics.language import Kernel
from articulated_sim.engine.tables.memory import Memory
from articulated_sim.engine.tables.workspace import TABLES
from articulated_sim.engine.target import ONE_WORLD, Target

Record = TypeVar("Record")

_METH_FASTCALL = 0x80
_LOCK = threading.RLock()
_LOADED: dict[tuple[Kernel, Target], list[Any]] = {}  # with the calls that each makes
_new_function = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
)(("PyCFunction_NewEx", ctypes.pythonapi))


class _Method(ctypes.Structure):
    """A `PyMethodDef`."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("code", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


def bind(
    kernel: Kernel,
    memory: Memory,
    *first: Any,
    options: Mapping[str, int] | None = None,
    holds_gil: bool = False,
) -> Callable[..., Any]:
    """Return ``partial(kernel, memory, *first)``, with all that it can reach compiled and loaded.

    Args:
        kernel: An entry.
        memory: Its workspace.
        first: Its next arguments.
        options: Values to link for, in place of those that the memory's options have now.
        holds_gil: For a call so short that letting go would show in its time.
    """
    now = {name: memory.option(name) for name in memory.options.dtype.names} | dict(options or {})
    quantities = {f"options.{name}": value for name, value in now.items()}
    quantities |= {f"len({name})": memory.counts[table.per] for name, table in TABLES.items()}
    parameters = kernel.function.__code__.co_varnames[1:]
    quantities |= {f"{kernel.name}({name})": x for name, x in zip(parameters, first, strict=False)}
    w = SimpleNamespace(**vars(memory) | {"options": SimpleNamespace(**now)})
    with _LOCK:
        _link(kernel, memory.target, quantities, w)
        method = ctypes.addressof(_method(kernel, memory.target))
    return _new_function(method, (not holds_gil, memory, memory.address, *first), None)


def _link(entry: Kernel, own: Target, quantities: Mapping[str, Any], w: Any) -> None:
    def may_hold(quantity: str, test: str, constant: int) -> bool:
        return quantity not in quantities or getattr(operator, test)(quantities[quantity], constant)

    needed, judged, bar = [(entry, own)], {(entry.name, own)}, None
    with ExitStack() as stack:
        for done, (kernel, target) in enumerate(needed):
            if (kernel, target) not in _LOADED:
                if not (compiled := disk.read(disk.stage_path(kernel, target))):
                    bar = _show_progress(stack, bar, done, len(needed))
                    compiled = _compile(kernel, target)
                _load(kernel, target, compiled)
            for name, alone, facts in _LOADED[kernel, target]:
                called = ONE_WORLD if alone else target
                if (name, called) not in judged and all(may_hold(*fact) for fact in facts):
                    judged.add((name, called))
                    module, _, function = name.rpartition(".")
                    stage = getattr(sys.modules[module], function)
                    if stage.when is None or stage.when(w):
                        needed.append((stage, called))


def _compile(kernel: Kernel, target: Target) -> disk.Entry:
    from articulated_sim.engine.compiler.stages import translate  # a warm start does without it

    text, calls = translate(kernel, target, checked=disk.CHECKED)
    compiled = disk.Entry(cpu.object_code(text), calls)
    disk.write(disk.stage_path(kernel, target), compiled)
    return compiled


def _load(kernel: Kernel, target: Target, compiled: disk.Entry) -> None:
    for name, alone, _ in compiled.calls:
        _cell(name, ONE_WORLD if alone else target)
    cpu.load(compiled.code)
    _cell(kernel.name, target).value = cpu.address_of(f"{kernel.name}.{target}")
    _LOADED[kernel, target] = compiled.calls


def _for_ever(record: Record) -> Record:
    """Never free what machine code points to: on exit, a simulation may outlive this module."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(record))
    return record


@cache
def _cell(name: str, target: Target) -> ctypes.c_void_p:
    """Return the pointer through which a stage is called. It is null until that is loaded."""
    cell = _for_ever(ctypes.c_void_p())
    cpu.define(f"{name}.{target}.cell", ctypes.addressof(cell))
    return cell


@cache
def _method(kernel: Kernel, target: Target) -> _Method:
    code = cpu.address_of(f"{kernel.name}.{target}.python")
    return _for_ever(_Method(kernel.name.encode(), code, _METH_FASTCALL))


def _show_progress(stack: ExitStack, bar: Any, done: int, total: int) -> Any:
    """Return the bar, which `stack` closes. Its total grows as stages name those that they call."""
    if not (sys.stderr and sys.stderr.isatty()):
        disk.say_once("compiling kernels. This happens once; later runs load them from a cache.")
        return None
    if bar is None:
        from tqdm import tqdm

        style = "articulated_sim: compiling kernels, once |{bar}| {n}/{total} [{elapsed}]"
        bar = stack.enter_context(tqdm(total=total, bar_format=style, leave=False))
    bar.n, bar.total = done, total
    bar.refresh()
    return bar

"""An entry and all that it reaches as one module of LLVM's, for a GPU.

A thread there cannot afford to ask what the model is. So a program is made for one `Arena`: the
lengths of tables and the choices among stages are constants in it.
"""

from __future__ import annotations

import re
from types import SimpleNamespace
from typing import Any

from articulated_sim.engine.compiler.arena import SHARED_TABLES, Arena
from articulated_sim.engine.compiler.code import BOOL, INT, POINTER, Code, Kind, Value
from articulated_sim.engine.compiler.flow import Flow
from articulated_sim.engine.compiler.numbers import binary, compare, convert, fieldwise
from articulated_sim.engine.compiler.signatures import Signature, registers
from articulated_sim.engine.compiler.stages import function_text
from articulated_sim.engine.compiler.workspace import WARP, W, lane_shift
from articulated_sim.engine.physics.language import Kernel

LAUNCHED = "launched"  # the name of a program's one kernel
_INT32 = Kind("i32")


class _Program:
    """The functions so far. `Code` asks it for tables and for calls, in place of a CPU's linker."""

    def __init__(self, arena: Arena, functions: dict[str, str], globals: dict[str, None]) -> None:
        self.arena, self.functions, self.globals = arena, functions, globals
        self.companion = arena.companion and _Program(arena.companion, functions, globals)
        memory = arena.memory
        options = {name: memory.option(name) for name in memory.options.dtype.names}
        self._tables = SimpleNamespace(**vars(memory) | {"options": SimpleNamespace(**options)})

    def code(self, result: str) -> Code:
        code = Code(self.arena.target, result, checked=False, program=self)
        code.globals = self.globals
        return code

    def call(self, caller: Code, kernel: Kernel, arguments: tuple[Any, ...]) -> Any:
        code = self.code("")
        signature, name = Signature.of(kernel, code.number), f"{kernel.name}.{code.target}"
        if kernel.when and not kernel.when(self._tables):
            caller.call(None, "llvm.trap")
            return fieldwise(lambda kind: kind and Value(kind, "poison"), signature.result)
        if name not in self.functions:
            self.functions[name] = ""
            self.functions[name] = function_text(code, kernel, name, [W, SHARED_TABLES])
        own = lane_shift(caller, W, code.number)
        return signature.call(caller, f'@"{name}"', arguments, [own, SHARED_TABLES])[1]


def translate_program(entry: Kernel, arena: Arena) -> str:
    """Return a module whose kernel calls ``entry(w, index, ...)`` for each index below a count.

    A block is one warp. The kernel's parameters have 8 bytes each: the threads' workspaces, the
    shared tables, a word that all the entry's results are or-ed into, the count, and the entry's.
    """
    program = _Program(arena, {}, {})
    code = program.code("void")
    shapes = list(Signature.of(entry, code.number).parameters.values())
    given = fieldwise(lambda k: code.new_value(k) if isinstance(k, Kind) else k, tuple(shapes[2:]))
    workspaces, outcome, count = map(code.new_value, (POINTER, POINTER, INT))
    lane, warp, warps = (_register(code, name) for name in ("tid", "ctaid", "nctaid"))
    start = binary(code, "mul", warp, WARP * arena.own_size)
    offset = binary(code, "add", start, binary(code, "mul", lane, code.number.size))
    code.do(f"{W.name} = getelementptr inbounds i8, {workspaces}, {offset}")

    flow = Flow(code)
    flow.variables["index"] = binary(code, "add", binary(code, "mul", warp, WARP), lane)

    def turn() -> Any:
        index = flow.read(flow.variables["index"])
        more, done = flow.fork(compare(code, "lt", index, count))
        flow.join(more)
        if (result := program.call(code, entry, (shapes[0], index, *given))) is not None:
            bits = convert(code, result, INT)
            some, none = flow.fork(code.emit(BOOL, f"icmp ne {bits}, 0"))
            flow.join(some)
            code.emit(INT, f"atomicrmw or {outcome}, {bits} monotonic")
            flow.join(none + flow.leave())
        flow.variables["index"] = binary(code, "add", index, binary(code, "mul", warps, WARP))
        return done

    flow.loop(["index"], turn)
    code.block.end = "ret void"
    kernel = code.define(LAUNCHED, [workspaces, SHARED_TABLES, outcome, count, *registers(given)])
    stages = (text.replace("define", "define internal", 1) for text in program.functions.values())
    text = "\n".join([*program.globals, *stages, kernel.replace("define", "define ptx_kernel", 1)])
    return re.sub(r"\bptr\b", "ptr addrspace(1)", text)  # all of them point to global memory


def _register(code: Code, name: str) -> Value:
    return code.emit(INT, f"zext {code.call(_INT32, f'llvm.nvvm.read.ptx.sreg.{name}.x')} to i64")

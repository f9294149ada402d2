"""One function in LLVM's assembly language, while it is being written."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from articulated_sim.engine.target import Target

# Something about the model that holds where a call is made, such as ("len(rows)", "ne", 0).
Fact = tuple[str, str, int]


@dataclass(frozen=True)
class Kind:
    """LLVM's type of a scalar, of a vector of `width` lanes, or of a dual with `tangents`."""

    element: str
    width: int = 1
    tangents: int = 0

    @cached_property
    def text(self) -> str:
        lanes = self.width + self.tangents
        return self.element if lanes == 1 else f"<{lanes} x {self.element}>"

    @property
    def is_real(self) -> bool:
        return self.element in ("double", "float")

    @property
    def size(self) -> int:
        return (self.width + self.tangents) * (4 if self.element == "float" else 8)

    def __str__(self) -> str:
        return self.text


BOOL, INT, FLOAT, POINTER = Kind("i1"), Kind("i64"), Kind("double"), Kind("ptr")


@dataclass(eq=False, slots=True)
class Value:
    """A register or a literal. An int may be a `quantity` of the model, and a bool a `fact`."""

    kind: Kind
    name: str
    quantity: str | None = None
    fact: Fact | None = None

    def __str__(self) -> str:
        return f"{self.kind.text} {self.name}"


@dataclass(eq=False)
class Block:
    """Straight-line code. Lines may still be added after its `end` is known."""

    label: str
    phis: dict[Value, list[str]] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)
    end: str = "unreachable"

    def __str__(self) -> str:
        phis = (f"{v.name} = phi {v.kind} {', '.join(sources)}" for v, sources in self.phis.items())
        return "\n  ".join([f"{self.label}:", *phis, *self.lines, self.end])


class Code:
    """Adds instructions to the current `block`.

    A kernel returns a struct whose first field is null, or points to an exception and its message.

    Attributes:
        checked: Whether indices are checked.
        place: The file and line that are being translated.
        globals: The lines that go outside the function.
        program: On a GPU, the one that the function is a part of.
        calls: Each stage that is called, whether for the companion, and the facts that hold there.
    """

    def __init__(self, target: Target, result: str, *, checked: bool, program: Any = None) -> None:
        self.target, self.result, self.checked, self.place = target, result, checked, ""
        self.program = program
        element = "float" if target.number == "float32" else "double"
        self.number = Kind(element, target.width, target.tangents)
        self.globals: dict[str, None] = {}
        self.calls: set[tuple[str, bool, frozenset[Fact]]] = set()
        self.blocks: list[Block] = []
        self._names = 0
        self.block = self.new_block()

    def new_value(self, kind: Kind) -> Value:
        self._names += 1
        return Value(kind, f"%v{self._names}")

    def new_block(self) -> Block:
        self.blocks.append(Block(f"b{len(self.blocks)}"))
        return self.blocks[-1]

    def do(self, instruction: str) -> None:
        self.block.lines.append(instruction)

    def emit(self, kind: Kind, instruction: str) -> Value:
        value = self.new_value(kind)
        self.do(f"{value.name} = {instruction}")
        return value

    def call(self, kind: Kind | None, function: str, *arguments: Value) -> Any:
        """Call a function of LLVM's or of CPython's. It returns nothing if `kind` is None."""
        head = f"{kind or 'void'} @{function}"
        self.globals[f"declare {head}({', '.join(a.kind.text for a in arguments)})"] = None
        instruction = f"call {head}({', '.join(map(str, arguments))})"
        return self.emit(kind, instruction) if kind else self.do(instruction)

    def leave_if(self, condition: Value) -> Block:
        """Return the block that an unlikely condition leads to, and go on where it is false."""
        unlikely, before, self.block = self.new_block(), self.block, self.new_block()
        weights = '!prof !{!"branch_weights", i32 1, i32 2000}'
        before.end = (
            f"br {condition}, label %{unlikely.label}, label %{self.block.label}, {weights}"
        )
        return unlikely

    def error(self, exception: type[Exception], message: str) -> Value:
        """Return a pointer to a built-in exception's address and a message."""
        text, symbol = message.encode() + b"\0", f"@PyExc_{exception.__name__}"
        name, letters = f"@error{len(self.globals)}", "".join(f"\\{byte:02x}" for byte in text)
        array = f"[{len(text)} x i8]"
        self.globals[f"{symbol} = external global ptr"] = None
        fields = f'{{ptr, {array}}} {{ptr {symbol}, {array} c"{letters}"}}'
        self.globals[f"{name} = private constant {fields}"] = None
        return Value(POINTER, name)

    def fail_if(self, condition: Value, error: Value) -> None:
        failure = self.leave_if(condition)
        failure.lines.append(
            f"%{failure.label}.error = insertvalue {self.result} undef, {error}, 0"
        )
        failure.end = f"ret {self.result} %{failure.label}.error"

    def define(self, name: str, parameters: list[Value]) -> str:
        head = f'define {self.result} @"{name}"({", ".join(map(str, parameters))}) nounwind'
        head += "" if self.program else " noinline"
        return "\n".join([head + " {", *map(str, self.blocks), "}"])

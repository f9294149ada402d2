"""How one kernel calls another: through a pointer, which the linker sets."""

from __future__ import annotations

from typing import Any, NamedTuple, get_type_hints

from articulated_sim.engine.compiler.code import BOOL, FLOAT, INT, POINTER, Code, Kind, Value
from articulated_sim.engine.compiler.numbers import convert, fieldwise, leaves
from articulated_sim.engine.compiler.workspace import (
    ANYWHERE,
    Grid,
    Item,
    Table,
    Tables,
    shape_of,
)
from articulated_sim.engine.physics.language import Integers, Kernel, Matrix, Object, Vector
from articulated_sim.engine.tables.workspace import Workspace
from articulated_sim.engine.target import ONE_WORLD

_SHAPES = {
    type(None): None,
    Workspace: Tables(),
    Object: INT,
    Vector: Table(POINTER, INT, Item(FLOAT), ANYWHERE),
    Matrix: Grid(POINTER, INT, INT, Item(FLOAT)),
    Integers: Grid(POINTER, INT, INT, Item(INT)),
}


class Signature(NamedTuple):
    """The shapes of a kernel's parameters and result, and the annotations that gave them."""

    parameters: dict[str, Any]
    result: Any
    annotations: dict[str, Any]

    @classmethod
    def of(cls, kernel: Kernel, number: Kind) -> Signature:
        annotations = get_type_hints(kernel.function, include_extras=True)
        if len(annotations) != kernel.function.__code__.co_argcount + 1:
            raise TypeError(f"{kernel.name} must annotate each parameter and its result")
        shapes = {
            name: _SHAPES[annotation] if annotation in _SHAPES else shape_of(annotation, number)
            for name, annotation in annotations.items()
        }
        if number.tangents and not kernel.is_entry:  # a stage for one world says `float` for them
            shapes |= {name: number for name, each in annotations.items() if each is float}
        return cls(shapes, shapes.pop("return"), annotations)

    @property
    def returned(self) -> Kind:
        """The struct of an error and the result's numbers."""
        kinds = [kind for kind in leaves((POINTER, self.result)) if isinstance(kind, Kind)]
        return Kind(f"{{{', '.join(map(str, kinds))}}}")

    def call(
        self, code: Code, function: str, arguments: tuple[Any, ...], workspace: list[Value]
    ) -> tuple[Value, Any]:
        """Return the error, which is null if there was none, and the result."""
        values = registers(convert(code, arguments, tuple(self.parameters.values())))
        listed = ", ".join(map(str, [*workspace, *values]))
        returned = code.emit(self.returned, f"call {self.returned} {function}({listed})")
        indices = iter(range(len(list(leaves(self.result))) + 1))

        def take(kind: Any) -> Any:
            return kind and code.emit(kind, f"extractvalue {returned}, {next(indices)}")

        return fieldwise(take, (POINTER, self.result))

    def give_back(self, code: Code, result: Any) -> None:
        returned = Value(self.returned, "zeroinitializer")
        for index, value in enumerate(registers(convert(code, result, self.result)), 1):
            returned = code.emit(self.returned, f"insertvalue {returned}, {value}, {index}")
        code.block.end = f"ret {returned}"


def registers(value: Any) -> list[Value]:
    return [leaf for leaf in leaves(value) if isinstance(leaf, Value)]


def call_stage(code: Code, kernel: Kernel, arguments: tuple[Any, ...], facts: Any) -> Any:
    w, *others = arguments
    given = (Tables(w.packed), *others)
    if code.program:
        return w.program(code).call(code, kernel, given)
    target, number = (ONE_WORLD, FLOAT) if w.alone else (code.target, code.number)
    code.calls.add((kernel.name, w.alone, facts))
    cell = f'@"{kernel.name}.{target}.cell"'
    code.globals[f"{cell} = external global ptr"] = None
    function = code.emit(POINTER, f"load ptr, ptr {cell}")
    missing = code.error(RuntimeError, f"{kernel.name} is not linked: its `when` is wrong")
    code.fail_if(code.emit(BOOL, f"icmp eq {function}, null"), missing)
    error, result = Signature.of(kernel, number).call(code, function.name, given, [w.address(code)])
    code.fail_if(code.emit(BOOL, f"icmp ne {error}, null"), error)
    return result

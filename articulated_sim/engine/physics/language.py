"""The dialect of Python that the physics is written in. `engine.compiler` gives it its meaning.

A `Number` is a float, one for each of several worlds, or a float with tangents. Comparing two gives
a mask, which `&`, `|` and `~` combine. Arithmetic acts on each field of a named tuple. Beside these
there are ints, floats and bools, tuples, and tables with ``table[k]`` and ``len(table)``.

Statements are assignment, `if`, `while`, `for` over a range or a tuple, `break`, `continue` and
`return`. Globals are constants, and a branch that they rule out is not compiled. A variable takes
the widest kind that reaches it: bool, then int, float and `Number`.

Sines and angles are in `rotations.py`, and vectors in `spatial.py`. The bodies below say what each
word means for one world.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, overload

from articulated_sim.engine.tables.records import Number

Function = TypeVar("Function", bound=Callable[..., Any])
Condition = Callable[[Any], object]

# Arguments that come from Python. The arrays are contiguous, and that is not checked.
Vector = Annotated[Any, "vector of floats"]
Matrix = Annotated[Any, "matrix of floats"]
Integers = Annotated[Any, "matrix of ints"]
Object = Annotated[int, "the id of any object"]


@dataclass(frozen=True, eq=False)
class Kernel:
    """A function that is compiled alone. It takes a `Workspace` first, and is fully annotated."""

    function: Any
    name: str
    when: Condition | None = None
    is_entry: bool = False


def inline(function: Function) -> Function:
    """Make a helper that is compiled into each caller, for whatever arguments it is given."""
    vars(function)["inline"] = True
    return function


@overload
def stage(function: Function) -> Function: ...
@overload
def stage(*, when: Condition) -> Callable[[Function], Function]: ...
def stage(function: Any = None, *, when: Condition | None = None) -> Any:
    """Make a kernel for other kernels to call. All models share its machine code.

    It is compiled only for a model that can reach it. The compiler sees that from the callers' own
    tests of an option, or of a table's length, against a constant. Where they test something else,
    `when` may say so: it is given the workspace, with NumPy arrays for tables.
    """
    if function is None:
        return lambda function: Kernel(function, _name(function), when)
    return Kernel(function, _name(function))


def entry(function: Callable[..., Any]) -> Kernel:
    """Make a stage that Python can call too."""
    return Kernel(function, _name(function), is_entry=True)


def _name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"


def matrix_product(*records: Any) -> Callable[[Function], Function]:
    """Make a helper the meaning of ``a @ b``, where `a` is one of these records."""

    def define(function: Function) -> Function:
        for record in records:
            record.__matmul__ = inline(function)
        return function

    return define


def where(mask: Any, a: Any, b: Any) -> Any:
    """Choose for each world, with no branch. Ints become floats."""
    return a if mask else b


def anywhere(mask: Any) -> bool:
    """Return whether a mask is true in any world."""
    return bool(mask)


def lane_bits(mask: Any) -> int:
    """Return a mask with a bit for each lane."""
    return int(mask)


def minimum(a: Any, b: Any) -> Any:
    """Return the lesser, or `a` if either is NaN."""
    return b if b < a else a


def maximum(a: Any, b: Any) -> Any:
    """Return the greater, or `a` if either is NaN."""
    return b if b > a else a


def sqrt(x: Number) -> Number:
    return math.sqrt(x)


def rint(x: Number) -> Number:
    return float(round(x))


def polynomial(x: Number, coefficients: tuple[float, ...]) -> Number:
    return sum(coefficient * x**power for power, coefficient in enumerate(coefficients))


def by_precision(like: Number, double: float, single: float) -> float:
    """Return the constant that suits the precision of the number `like`."""
    return double


def trailing_zeros(bits: int) -> int:
    return (bits & -bits).bit_length() - 1


def lane_count(w: Any) -> int:
    """Return how many worlds a workspace holds, as a constant."""
    return 1


def tangent_count(w: Any) -> int:
    """Return how many derivatives a workspace's numbers carry, as a constant."""
    return 0


def value_of(x: Any) -> Any:
    """Return a number or a record without its tangents."""
    return x


def varies(x: Any) -> bool:
    """Return whether a number or a record has any slope. A shortcut for a zero must ask this."""
    return False


def packed(w: Any) -> Any:
    """See one world's coordinates several at a time, for work that treats them all alike."""
    return w


def per_world(c: Any, x: Number) -> Number:
    """Finish a maximum over the coordinates of the workspace `c`, if they are packed."""
    return x


def companion(w: Any) -> Any:
    """Return a tile's workspace for one world. It serves for tables, and for calling stages."""


def is_lane(w: Any, lane: int) -> Any:
    """Return a mask that is true in one world."""
    return True


def in_lane(x: Any, lane: int) -> Any:
    """Return one world's part of a number or a record, as floats."""
    return x


# Raw memory: how users' arrays get into lanes, and a workspace is pointed at a tile of worlds.


def floats(table: Any) -> Any:
    """See a table as plain floats, with the lanes of each number next to each other."""


def numbers_at(w: Any, address: int, length: int) -> Any:
    """See memory outside the workspace as a table of `Number`s."""


def records_at(w: Any, record: Any, address: int, length: int) -> Any:
    """See memory outside the workspace as a table of records."""


def address_of(table: Any) -> int:
    """Return where a table starts."""
    return 0


def integers_at(address: int, length: int) -> Any:
    """See memory outside the workspace as a table of ints."""


def table_at(w: Any, slot: int, length: int) -> Any:
    """See the start of the table in a slot as that many `Number`s, whatever its records are."""


def repoint(w: Any, slot: int, address: int) -> None:
    """Give a table another address. The calling kernel may then reach it only by `table_at`."""


def gather(w: Any, address: int, stride: int, last: int) -> Number:
    """Read a number for each lane, `stride` bytes apart. Lanes past the `last` repeat it."""


def scatter(w: Any, number: Number, address: int, stride: int, last: int) -> None:
    """Write where `gather` reads. The `last` lane overwrites those past it."""


def prefetch(address: int) -> None:
    """Start to bring an address into the second-level cache. It need not be valid."""


def read_as(dtype: str, address: int) -> float:
    """Read one element of a user's array. `dtype` is a constant, such as "int32"."""
    return 0.0


def write_as(dtype: str, address: int, value: float) -> None:
    """Write where `read_as` reads."""

"""All that reads NumPy's `PyArrayObject` by offset.

A query takes less time than Python takes to check an array's type and shape, or to ask for its
address. So kernels read the header themselves.
"""

from __future__ import annotations

from functools import cache

from articulated_sim.engine.physics.language import (
    Kernel,
    Object,
    inline,
    integers_at,
    numbers_at,
)
from articulated_sim.engine.tables.workspace import Workspace

_TYPE = object.__basicsize__ // 8 - 1  # in words from the object's address
_DATA, _RANK, _DIMENSIONS, _STRIDES, _BASE, _DTYPE, _FLAGS = range(_TYPE + 1, _TYPE + 8)
_PLAIN = 0x501  # C-contiguous, aligned and writable


@inline
def _field(array: Object, field: int) -> int:
    return integers_at(array, _FLAGS + 1)[field]


@inline
def _rank(array: Object) -> int:
    return _field(array, _RANK) & 0xFFFFFFFF  # a C int


@inline
def data_of(array: Object) -> int:
    return _field(array, _DATA)


@inline
def extent_of(array: Object, axis: int) -> int:
    return integers_at(_field(array, _DIMENSIONS), _rank(array))[axis] if axis < _rank(array) else 0


@inline
def _alike(theirs: Object, ours: Object) -> bool:
    """Return whether an object is a contiguous, writable array of the same dtype and shape."""
    return (
        _field(theirs, _TYPE) == _field(ours, _TYPE)
        and _field(theirs, _DTYPE) == _field(ours, _DTYPE)
        and _field(theirs, _FLAGS) & _PLAIN == _PLAIN
        and _rank(theirs) == _rank(ours)
        and extent_of(theirs, 0) == extent_of(ours, 0)
        and extent_of(theirs, 1) == extent_of(ours, 1)
    )


@inline
def _copy(w: Workspace, source: Object, target: Object) -> None:
    """Copy a vector, or a matrix whose rows may be apart, to a contiguous one."""
    rows, length = extent_of(source, 0), extent_of(source, 1)
    if _rank(source) == 1:
        rows, length = 1, rows
    first, apart = data_of(source), integers_at(_field(source, _STRIDES), 1)[0]
    start = data_of(target)
    for row in range(rows):
        values = numbers_at(w, first + row * apart, length)
        out = numbers_at(w, start + 8 * row * length, length)
        for k in range(length):
            out[k] = values[k]


@cache
def directly(query: Kernel, *, takes_input: bool) -> Kernel:
    """Return an entry that runs a query on the user's own arrays, `given` and `out`.

    It returns False for arrays that are not just like the query's own.
    """

    def answer(
        w: Workspace,
        values: Object,
        result: Object,
        path: Object,
        own_given: Object,
        own_result: Object,
        given: Object,
        out: Object,
    ) -> bool:
        if not _alike(out, own_result) or (takes_input and not _alike(given, own_given)):
            return False
        if takes_input:
            _copy(w, given, own_given)
        if not query(w, data_of(values), data_of(result), data_of(path)):  # type: ignore[operator]
            return False
        _copy(w, own_result, out)
        return True

    return Kernel(answer, f"{query.name}.directly", is_entry=True)

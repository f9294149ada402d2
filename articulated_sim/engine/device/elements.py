"""Kernels that take the elements of arrays, a thread to each."""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim.engine.physics.language import entry, inline, read_as, write_as
from articulated_sim.engine.tables.workspace import Workspace

DTYPES = ("float32", "float64", "bool", "int32", "int64")
MOST_AXES = 6
NAN, INFINITE, DIFFERENT = 1, 2, 4

Axes = tuple[int, int, int, int, int, int]  # the last axis first


class Strided(NamedTuple):
    address: int
    dtype: int  # in `DTYPES`
    strides: Axes


@inline
def _address(array: Strided, shape: Axes, index: int) -> int:
    address = array.address
    for extent, stride in zip(shape, array.strides, strict=True):
        if extent > 1:
            rest = index // extent
            address, index = address + (index - rest * extent) * stride, rest
    return address


@inline
def _read(array: Strided, shape: Axes, index: int) -> float:
    address, value = _address(array, shape, index), 0.0
    for code, dtype in enumerate(DTYPES):
        if array.dtype == code:
            value = read_as(dtype, address)
    return value


@entry
def copy_elements(
    w: Workspace, index: int, shape: Axes, target: Strided, source: Strided, mask: Strided
) -> None:
    """Copy where the mask is true, or everywhere if its address is 0."""
    if mask.address and not _read(mask, shape, index):
        return
    address, value = _address(target, shape, index), _read(source, shape, index)
    for code, dtype in enumerate(DTYPES):
        if target.dtype == code:
            write_as(dtype, address, value)


@entry
def survey_elements(w: Workspace, index: int, shape: Axes, array: Strided, other: Strided) -> int:
    """Return `NAN` or `INFINITE` for such an element, and `DIFFERENT` if the other's is not it."""
    value = _read(array, shape, index)
    found = NAN * (value != value) + INFINITE * (abs(value) == math.inf)
    if other.address:
        theirs = _read(other, shape, index)
        found += DIFFERENT * (value != theirs and (value == value or theirs == theirs))
    return found

"""Checks on what users pass to a simulation."""

from __future__ import annotations

import math
import operator
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from articulated_sim.errors import InputError, suggestion
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

Mask = NDArray[np.bool_]
Values = Mapping[str, ArrayLike] | ArrayLike  # by name, or for all of `dof_names`


_HOST, _CUDA = (1, 0), 2  # in DLPack's numbers


def place_of(value: Any) -> tuple[int, int]:
    """Return the kind and the index of the device that a value is on."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return _HOST
    return tuple(value.__dlpack_device__())


def on_device(value: Any) -> bool:
    """Return whether a value is some library's array on a GPU."""
    return place_of(value)[0] == _CUDA


def _known(value: Any) -> Any:
    """Return an array on a GPU as one of ours, and anything else as it is."""
    if not on_device(value):
        return value
    from articulated_sim.engine.device.arrays import DeviceArray

    return DeviceArray.shared(value)


def beside(like: Any, value: Any, what: str) -> Array:
    """Return numbers of the type of an array and on its device, with no copy if they are so."""
    if on_device(like):
        return like.alike(_known(value) if on_device(value) else numbers(value, what))
    if isinstance(value, np.ndarray) and value.dtype == like.dtype and value.flags.aligned:
        return value
    with np.errstate(over="ignore"):
        return numbers(value, what).astype(like.dtype)


def writable(value: Any) -> Any:
    """Return an array that kernels may write to, or None."""
    if on_device(value):
        return _known(value)
    return value if isinstance(value, np.ndarray) and value.flags.behaved else None


def surely_finite(array: Any) -> bool:
    """On the host it asks of the sum of squares, which is the quickest test of a large array."""
    return not array.survey() if on_device(array) else math.isfinite(np.vdot(array, array))


def has_infinity(array: Any) -> bool:
    if on_device(array):
        return array.has_infinity()
    return not surely_finite(array) and bool(np.isinf(array).any())


def numbers(value: Any, what: str) -> Array:
    """Return `value` as an array of floats."""
    value = _known(value)
    try:
        if value is not None:
            return np.asarray(value, float)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{what} is {value!r}. Give numbers.")


def finite(value: Any, shape: tuple[int, ...], what: str) -> Array:
    """Return `value` as finite floats of that shape."""
    array = numbers(value, what)
    if array.shape != shape:
        raise InputError(f"{what} has shape {array.shape}. Give shape {shape}.")
    if not np.isfinite(array).all():
        raise InputError(f"{what} holds {array[~np.isfinite(array)][0]}. Give finite numbers.")
    return array


def finite_anywhere(value: Any, shape: tuple[int, ...], what: str) -> Any:
    """Do as `finite`, but leave an array that is on a GPU where it is."""
    array = _known(value)
    fits = on_device(array) and array.shape == shape and surely_finite(array)
    return array if fits else finite(array, shape, what)


def for_each(value: Any, worlds: tuple[int, ...], shape: tuple[int, ...], what: str) -> Any:
    """Return an item for each world, from one of that shape, one for each, or None."""
    if value is None:
        return [None] * math.prod(worlds)
    each = numbers(value, what).ndim > len(shape)
    items = finite(value, (*worlds, *shape) if each else shape, what)
    return np.broadcast_to(items, (math.prod(worlds), *shape))


def mask(value: Any, worlds: tuple[int, ...]) -> Mask:
    """Return a truth value for each world. None is all of them."""
    array = np.ones(worlds, bool) if value is None else _known(value)
    array = array if on_device(array) else np.asarray(array)
    if array.dtype != bool or array.shape != worlds:
        wanted = f"{worlds[0]} booleans" if worlds else "True or False"
        raise InputError(f"The mask has type {array.dtype} and shape {array.shape}. Give {wanted}.")
    return array


def positive(value: Any, what: str) -> float:
    number = float(finite(value, (), what))
    if not 0 < number < math.inf:
        raise InputError(f"{what} is {number:g}. Give a positive number.")
    return number


def count(value: Any, what: str, *, least: int) -> int:
    try:
        if (number := operator.index(value)) >= least:
            return number
    except TypeError:
        pass
    raise InputError(f"{what} is {value!r}. Give a whole number, {least} or more.")


def choice(value: Any, known: Sequence[str], what: str) -> str:
    if value not in known:
        raise InputError(f"There is no {what} {value!r}. {suggestion(value, known)}")
    return value


def assign(target: Array, value: Any, what: str) -> None:
    """Write `value` into `target`, as NumPy broadcasts it."""
    array = _known(value) if on_device(value) else numbers(value, what)
    try:
        target[...] = array
    except ValueError:
        raise InputError(f"{what} has shape {array.shape}. Give shape {target.shape}.") from None


def refuse(faulty: Mask, values: Array, what: str, names: Sequence[str], cure: str) -> None:
    """Raise InputError for the first faulty value, by its index ([worlds,] names)."""
    if faulty.any():
        *world, k = index = tuple(np.argwhere(faulty)[0])
        where = f"{names[k]!r} in world {world[0]}" if world else repr(names[k])
        value = np.broadcast_to(values, faulty.shape)[index]
        raise InputError(f"{what} is {value:g} for {where}. {cure}")


def refuse_not_finite(array: Array, what: str, names: Sequence[str]) -> None:
    """Raise InputError for the first NaN or infinity in `array`, whose last axis has `names`."""
    refuse(~np.isfinite(array), array, what, names, "Give a finite number.")


def overlay(
    model: Model, old: Array, values: Values, what: str, *, of_actuators: bool = False
) -> tuple[Array, Mask]:
    """Return a copy of `old` with the given values, and which of its entries were given."""
    names = model.actuator_names if of_actuators else model.dof_names
    new, given = old.copy(), np.zeros(old.shape[-1], bool)
    if isinstance(values, Mapping):
        for name, value in values.items():
            k = model.actuator_index(name) if of_actuators else model.dof_index(name)
            assign(new[..., k : k + 1].T[0, ...], value, f"{what} for {name!r}")
            given[k] = True
    else:
        assign(new, values, what)
        given[:] = True
    if not surely_finite(new):
        refuse_not_finite(np.where(given, new, 0.0), what, names)
    return new, given


def deliver(result: Array, out: Any) -> Array:
    """Return `result`, or `out` with its values if that is not None."""
    if out is None:
        return result
    array = writable(out)
    if array is None or array.shape != result.shape or array.dtype.kind != "f":
        raise InputError(
            f"out does not fit. Give a writable array of floats, shape {result.shape}."
        )
    array[...] = result
    return out

"""Checking commands: their names, their lengths and their limits."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from articulated_sim.errors import InputError
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

Indices = NDArray[np.intp]
Warn = Callable[[str], object]

MODES = ("position", "velocity", "effort")
_MOST = 1e9  # of any value in SI units: beyond all machines, and far from an overflow


class Kept:
    """The joint axes that a model still has after an edit."""

    def __init__(self, before: Model, after: Model) -> None:
        names = sorted(set(before.dof_names).intersection(after.dof_names))
        self._before, self._after = dof_indices(before, names), dof_indices(after, names)

    def copy(self, source: NDArray[Any], target: NDArray[Any]) -> None:
        """Copy their entries from an array of the old model to one of the new."""
        target[self._after] = source[self._before]


def dof_indices(model: Model, names: Sequence[str]) -> Indices:
    """Return the places of distinct joint axes in `model.dof_names`."""
    if len(set(names)) != len(names):
        repeated = Counter(names).most_common(1)[0][0]
        raise InputError(f"Joint {repeated!r} is named more than once. Name each joint once.")
    return np.array([model.dof_index(name) for name in names], np.intp)


def _spread(model: Model, names: Sequence[str], interface: str, values: ArrayLike) -> Array:
    """Return one value for each name, NaN where there is none.

    An array may be empty, match `names`, or hold values only for those joints that have this
    ros2_control command `interface`, which is what the topic-based hardware plugin sends.
    """
    try:
        given = np.asarray(values, float).ravel()
    except (TypeError, ValueError):
        raise InputError(f"The {interface} values are {values!r}. Give numbers.") from None
    if len(given) == len(names):
        return given
    full = np.full(len(names), np.nan)
    if len(given):
        takes = [interface in model.dof(name).command_interfaces for name in names]
        if sum(takes) != len(given):
            raise InputError(
                f"There are {len(given)} {interface} values for {len(names)} names, of which "
                f"{sum(takes)} have a ros2_control {interface} command interface. Give one value "
                "for each name, with NaN for those not commanded."
            )
        full[takes] = given
    return full


def read_command(model: Model, names: Sequence[str], *arrays: ArrayLike) -> tuple[Indices, Array]:
    """Return the axes, and the positions, velocities and efforts (3, names), of a command.

    Raises:
        InputError: For an unknown or repeated name, a wrong length or an infinite value.
    """
    dofs = dof_indices(model, names)
    values = np.array([_spread(model, names, *mode) for mode in zip(MODES, arrays, strict=True)])
    if np.isinf(values).any():
        mode, column = np.argwhere(np.isinf(values))[0]
        raise InputError(
            f"The {MODES[mode]} for {names[column]!r} is infinite. Give a finite number."
        )
    return dofs, values


def refuse_huge(values: Array, names: Sequence[str]) -> None:
    """Refuse values, shape (..., names), that no limit has kept within `_MOST`."""
    if (huge := abs(values) > _MOST).any():
        first = tuple(np.argwhere(huge)[0])
        raise InputError(
            f"A value for {names[first[-1]]!r} is {values[first]:g}, and the most is {_MOST:g}. "
            "Give values in SI units."
        )


def clamped(values: Array, bounds: Array, names: Sequence[str], warn: Warn) -> Array:
    """Return commands within their limits.

    Args:
        values: Positions, velocities and efforts, shape (..., 3, names); NaN where there is none.
        bounds: Lower and upper position, maximum velocity and maximum effort, shape (4, names).
        names: The joint axes.
        warn: Told if any value had to change.
    """
    lower, upper = -bounds[1:], bounds[1:]
    lower[0] = bounds[0]
    # Crossed limits lock an axis wherever it is, so no target is outside them.
    beyond = ((values < lower) | (values > upper)) & (lower <= upper)
    if not beyond.any():
        return values
    within = np.where(beyond, np.clip(values, lower, upper), values)
    first = tuple(np.argwhere(beyond)[0])
    others = f", and {beyond.sum() - 1} more with it" if beyond.sum() > 1 else ""
    warn(
        f"The {MODES[first[-2]]} {values[first]:g} for {names[first[-1]]!r} is past its limit, "
        f"and was clamped to {within[first]:g}{others}."
    )
    return within

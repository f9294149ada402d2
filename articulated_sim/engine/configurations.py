"""Adding velocities to positions, and the reverse, where rotation vectors do not simply add."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.engine import inputs
from articulated_sim.errors import InputError
from articulated_sim.model.joint import BALL_TYPES
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array


def integrate(model: Model, positions: ArrayLike, velocities: ArrayLike, dt: float) -> Array:
    start, rates = _checked(model, positions=positions, velocities=velocities)
    moves = inputs.finite(dt, (), "dt") * rates
    return _with_turns(model, start + moves, moves, start)


def difference(model: Model, start: ArrayLike, end: ArrayLike) -> Array:
    first, last = _checked(model, start=start, end=end)
    return _with_turns(model, last - first, last, -first)


def _with_turns(model: Model, sums: Array, outer: Array, inner: Array) -> Array:
    """Put the turn `inner`, then `outer`, in the place of each ball's sum."""
    joints = [joint for joint in model.all_joints if joint.type in BALL_TYPES]
    if balls := [model.dof_index(name) for joint in joints for name in joint.dof_names[-3:]]:
        from scipy.spatial.transform import Rotation  # SciPy is slow to import

        after, before = (Rotation.from_rotvec(x[..., balls].reshape(-1, 3)) for x in (outer, inner))
        sums[..., balls] = (after * before).as_rotvec().reshape(*sums.shape[:-1], -1)
    return sums


def _checked(model: Model, **given: Any) -> tuple[Array, ...]:
    arrays = [inputs.numbers(value, what) for what, value in given.items()]
    try:
        shape = np.broadcast_shapes(*(array.shape for array in arrays))
    except ValueError:
        shape = ()
    for what, array in zip(given, arrays, strict=True):
        if not math.prod(shape[:-1]) or not shape[-1:] == array.shape[-1:] == (len(model.dofs),):
            raise InputError(
                f"{what} has shape {array.shape}. Give both with a last axis of {len(model.dofs)}."
            )
        inputs.finite(array, array.shape, what)
    return tuple(np.broadcast_to(array, shape) for array in arrays)

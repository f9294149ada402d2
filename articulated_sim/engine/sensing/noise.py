"""Adding a sensor's noise to its readings."""

from __future__ import annotations

import hashlib
from functools import cache
from typing import Any

import numpy as np

from articulated_sim.engine.physics.noise import add_noise
from articulated_sim.engine.sensing.binding import bound, workspace
from articulated_sim.model.rotations import Array
from articulated_sim.model.sensors import Sensor


@cache
def _kernel() -> Any:
    return bound(add_noise, workspace({}, {}))


def _stream(*labels: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(labels).encode()).digest()[:7], "little")


def is_noisy(sensor: Sensor, field: str) -> bool:
    return field in sensor.NOISY and any(noise.on in ("", field) for noise in sensor.noise)


def noisy(
    sensor: Sensor, field: str, values: Array, step: int, first_world: int = 0, part: int = 0
) -> Array:
    """Return a field of a reading, which has a leading axis of worlds, with its noise at a step.

    `part` tells apart the pieces of one reading that are given one by one.
    """
    if not is_noisy(sensor, field):
        return values
    rows, axes = np.array(values, float, order="C").reshape(len(values), -1), sensor.NOISY[field]
    for index, noise in enumerate(sensor.noise):
        law = noise.stddev, noise.mean, noise.bias, noise.bias_stddev
        for axis in range(axes) if noise.axis is None else [noise.axis]:
            if noise.on in ("", field):
                stream = _stream(sensor.name, field, index, axis)
                _kernel()(rows, axis, axes, sensor.seed, stream, first_world, step, part, *law)
                if noise.precision:
                    rows[:, axis::axes] = np.rint(rows[:, axis::axes] / noise.precision)
                    rows[:, axis::axes] *= noise.precision
    return rows.reshape(values.shape)

"""Adding a sensor's noise to its readings."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np

from articulated_sim.engine.physics.noise import NoiseLaw, Stream, add_noise
from articulated_sim.engine.sensing.binding import bound
from articulated_sim.engine.tables.memory import Memory
from articulated_sim.model.rotations import Array
from articulated_sim.model.sensors import Sensor


@cache
def _kernel() -> Any:
    return bound(add_noise, Memory.bare({}, {}))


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
    rows = np.array(values, float, order="C").reshape(len(values), -1)
    for stream, law in draws(sensor, field, step, part):
        _kernel()(rows, first_world, stream, law)
    return rows.reshape(values.shape)


def draws(
    sensor: Sensor, field: str, step: int, part: int = 0
) -> Iterator[tuple[Stream, NoiseLaw]]:
    """Yield the noise of each axis of a field."""
    for index, noise in enumerate(sensor.noise):
        if noise.on in ("", field):
            axes = sensor.NOISY[field]
            law = NoiseLaw(*(float(getattr(noise, name) or 0.0) for name in NoiseLaw._fields))
            for axis in range(axes) if noise.axis is None else [noise.axis]:
                number = _stream(sensor.name, field, index, axis)
                yield Stream(axis, axes, sensor.seed, number, step, part), law

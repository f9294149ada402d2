"""Where any library's array is, as DLPack tells it."""

from __future__ import annotations

from typing import Any

import numpy as np

CPU, CUDA = 1, 2  # DLDeviceType


def place_of(value: Any) -> tuple[int, int]:
    """Return the kind and the index of the device that a value is on."""
    if isinstance(value, np.ndarray) or not hasattr(value, "__dlpack_device__"):
        return CPU, 0
    return tuple(value.__dlpack_device__())


def on_device(value: Any) -> bool:
    return place_of(value)[0] == CUDA

"""Vector algebra in NumPy."""

from __future__ import annotations

import numpy as np

from articulated_sim.model.rotations import Array

_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def cross(a: Array, b: Array) -> Array:
    """As `np.cross`, which takes ten times as long on small arrays."""
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)

"""How many worlds of a model share each instruction."""

from __future__ import annotations

from typing import Any

import numpy as np

from articulated_sim.engine.build.layout import Layout
from articulated_sim.engine.settings import TOLERANCE
from articulated_sim.engine.target import DOUBLE_LANES, ONE_WORLD, SINGLE_LANES, Target
from articulated_sim.errors import InputError

_SINGLE_TOLERANCE = 1e-5


def checked_dtype(dtype: Any) -> np.dtype[Any]:
    for known in np.dtype(np.float64), np.dtype(np.float32):
        try:
            if known == dtype:
                return known
        except (TypeError, ValueError):
            break
    raise InputError(f'dtype is {dtype!r}. Give "float64" or "float32".')


def default_tolerance(dtype: np.dtype[Any]) -> float:
    return _SINGLE_TOLERANCE if dtype == np.float32 else TOLERANCE


def target_for(layout: Layout, dtype: np.dtype[Any]) -> Target:
    """Return the target of a tile: one world where each would need its own branches or tree."""
    reasons = [
        f"joint {joint.name!r} can break" for joint in layout.model.joints if joint.breakable
    ]
    if layout.colliders.joins(layout.tables["body_assemblies"]):
        reasons.append("it has separate bodies that may touch each other")
    if dtype == np.float64:
        return ONE_WORLD if reasons else DOUBLE_LANES
    if reasons:
        raise InputError(
            f"float32 is for models that run in SIMD lanes, and {layout.model.name!r} does not: "
            f'{reasons[0]}. Use dtype="float64".'
        )
    return SINGLE_LANES

"""The drive gains that velocity and effort commands switch off, until they are needed again."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commands import Indices, Kept

_ENTRIES = (
    *("stiffness", "damping", "max_effort", "max_velocity", "lower", "upper", "armature"),
    *("viscous_friction", "static_friction", "dynamic_friction"),
)


class Gains:
    """Reads and writes `Simulation.parameters` as if no gain were off."""

    def __init__(self, parameters: Any) -> None:
        self._parameters = parameters
        self._parked = {
            gain: np.full_like(getattr(parameters, gain), np.nan)
            for gain in ("stiffness", "damping")
        }

    def inherit(self, other: Gains, kept: Kept) -> None:
        """Take over the parameters of the model before an edit."""
        for name in _ENTRIES:
            kept.copy(getattr(other._parameters, name), getattr(self._parameters, name))
        for gain, parked in self._parked.items():
            kept.copy(other._parked[gain], parked)

    def get(self, name: str, dof: int) -> float:
        """Return an entry; for a gain that is off, its value when on."""
        return float(self._home(name, dof)[dof])

    def set(self, name: str, dof: int, value: float) -> None:
        """Change an entry, leaving off a gain that is off."""
        self._home(name, dof)[dof] = value

    def switch(self, gain: str, dofs: Indices, on: NDArray[np.bool_]) -> None:
        """Switch the stiffness or the damping of each of `dofs` on or off."""
        live, parked = getattr(self._parameters, gain), self._parked[gain]
        is_on = np.isnan(parked[dofs])
        if (is_on != on).any():
            value = np.where(is_on, live[dofs], parked[dofs])
            live[dofs], parked[dofs] = np.where(on, value, 0.0), np.where(on, np.nan, value)

    def _home(self, name: str, dof: int) -> Array:
        if name in self._parked and not math.isnan(self._parked[name][dof]):
            return self._parked[name]
        return getattr(self._parameters, name)

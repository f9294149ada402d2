"""Telling which of a joint's command interfaces is in use.

ros2_control's topic-based hardware sends every declared interface in each cycle. Those that no
controller has claimed repeat their last value, so the one in use is the one that changed last.
"""

from __future__ import annotations

import math

import numpy as np

from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commands import MODES, Indices

_POSITION, _VELOCITY = 0, 1


class Claims:
    """Follows the commands that give all of an axis's several interfaces."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[list[float], int]] = {}

    def drop_idle(self, model: Model, dofs: Indices, values: Array, positions: Array) -> None:
        """Put NaN in commands (3, dofs) for the interfaces that are not in use."""
        for column, dof in enumerate(dofs.tolist()):
            if len(declared := model.dofs[dof].command_interfaces) < 2:
                continue
            name, new = model.dof_names[dof], values[:, column].tolist()
            given = [not math.isnan(value) for value in new]
            if given != [mode in declared for mode in MODES] or sum(given) < 2:
                self._last.pop(name, None)
                continue
            start = [float(positions[dof]), 0.0, 0.0], given.index(True)
            old, mode = self._last.get(name, start)
            changed = [i for i in range(3) if given[i] and new[i] != old[i]]
            if changed and (changed[0] == _POSITION or new[changed[0]]):
                mode = changed[0]
            self._last[name] = new, mode
            values[:mode, column] = np.nan
            if mode == _POSITION and not new[_VELOCITY]:
                values[_VELOCITY, column] = np.nan

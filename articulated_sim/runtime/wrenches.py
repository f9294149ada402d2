"""Forces and torques that stay on links until they are changed or time out."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commands import refuse_huge

if TYPE_CHECKING:
    from articulated_sim.engine.simulation import Simulation


class Wrenches:
    """One wrench for each link, at its origin, in the world's axes or turning with the link."""

    def __init__(self, sim: Simulation) -> None:
        self._sim = sim
        self._since: dict[int, float] = {}
        self.turning: dict[int, Array] = {}

    def inherit(self, other: Wrenches) -> None:
        """Take over the wrenches on the links that an edit has left."""
        model = self._sim.model
        for old, since in other._since.items():
            if (link := other._sim.model.link_names[old]) in model.link_names:
                self._since[model.link_index(link)] = since
                if old in other.turning:
                    self.turning[model.link_index(link)] = other.turning[old]

    def apply(self, link: str, wrench: ArrayLike, *, link_axes: bool) -> None:
        """Replace a link's wrench: force [N], then torque [N m]."""
        index, values = self._sim.model.link_index(link), np.array(wrench, float)
        if values.shape != (6,) or not np.isfinite(values).all():
            raise InputError(
                f"The wrench on {link!r} is {values.tolist()}. Give six finite numbers: "
                "force, then torque."
            )
        refuse_huge(values[:, None], [link])
        self._remove(index)
        if values.any():
            self._since[index] = self._sim.time
            if link_axes:
                self.turning[index] = values.reshape(2, 3)
            else:
                self._sim.link_wrenches[index] = values

    def turn(self) -> None:
        """Bring the turning wrenches into the world's axes, for the next step."""
        if not self.turning:
            return
        poses = self._sim.link_poses()
        for index, wrench in self.turning.items():
            self._sim.link_wrenches[index] = (wrench @ poses[index, :3, :3].T).ravel()

    def expire(self, before: float) -> float:
        """Remove the wrenches that came by that time; return when the oldest left came."""
        for index in [index for index, since in self._since.items() if since <= before]:
            self._remove(index)
        return min(self._since.values(), default=math.inf)

    def _remove(self, index: int) -> None:
        self._since.pop(index, None)
        self.turning.pop(index, None)
        self._sim.link_wrenches[index] = 0.0

"""The efforts that no drive exerts: friction, armature and springs."""

from __future__ import annotations

import numpy as np

from articulated_sim.mechanism.linkage import Linkage
from articulated_sim.model.rotations import Array

_AT_REST = 1e-9  # of the fastest axis's rate: round-off, in an axis that does not move


class Passive:
    """The laws of a linkage's coordinates. All arrays have shape (coordinates,)."""

    def __init__(self, linkage: Linkage) -> None:
        self._memory, self._count = linkage.world.memory, linkage.count
        dofs = linkage.world.layout.coordinates.dofs
        # Tendons are springs, and so is a drive on an axis that has no actuator.
        self._sprung = np.array(
            [d.passive or k >= linkage.public for k, d in enumerate(dofs)], bool
        )
        self.load_friction = self._table("load_friction")

    def _table(self, name: str) -> Array:
        return getattr(self._memory, name)[: self._count]

    def smooth(self, positions: Array, velocities: Array, accelerations: Array) -> Array:
        """Return the efforts of all but dry friction."""
        table = self._table
        springs = table("stiffness") * (table("targets") - positions)
        springs += table("damping") * (table("target_velocities") - velocities)
        efforts = np.where(self._sprung, springs.clip(-table("max_effort"), table("max_effort")), 0)
        for k, stiffness, rest in self._memory.springs.tolist():
            efforts[k] += stiffness * (rest - positions[k])
        past = positions - positions.clip(table("lower"), table("upper"))
        push = -table("limit_stiffness") * past - table("limit_damping") * velocities
        efforts += np.where(push * past < 0, push, 0.0)  # a soft limit never pulls
        return efforts - table("viscous_friction") * velocities - table("armature") * accelerations

    def dry(self, velocities: Array, accelerations: Array, carried: Array | float) -> Array:
        """Return dry friction: sliding, or breaking away. An axis that stays at rest has none.

        Args:
            velocities: Of the coordinates.
            accelerations: Likewise.
            carried: The size of the force plus that of the torque in each one's joint.
        """
        sliding, starting = _direction(velocities), _direction(accelerations)
        bound = np.where(sliding, self._table("dynamic_friction"), self._table("static_friction"))
        return -np.where(sliding, sliding, starting) * (bound + self.load_friction * carried)


def _direction(rates: Array) -> Array:
    sizes = abs(rates)
    return np.where(sizes > _AT_REST * sizes.max(initial=0.0), np.sign(rates), 0.0)

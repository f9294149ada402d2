"""The equilibrium of a mechanism at one instant: what its drives and its locked axes must exert.

With J the engine's Jacobian of those coordinates, it solves ``J' efforts = needed`` by the singular
values of J. Its null space holds the self-stresses, which rigid-body mechanics cannot determine;
the null space of its transpose holds the motions that nothing resists.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from articulated_sim.engine.analysis import IMPLIED
from articulated_sim.engine.inputs import Mask
from articulated_sim.mechanism.forces.loads import Load, Payload
from articulated_sim.mechanism.linkage import Linkage
from articulated_sim.model.rotations import Array

_SIGNIFICANT = 1e-3  # of a self-stress of unit size

State = tuple[Array, Array, Array]  # positions, velocities and accelerations


class Balance:
    """The linkage, laid out in one state. It is valid until the linkage is used for another.

    Attributes:
        jacobian: From the velocities to the rates that laws act on, (coordinates, coordinates).
        own: The same for each coordinate from its own velocity; it differs only for balls.
        stresses: Efforts (k, coordinates) that balance each other.
        slack: Velocities of the tree (k, coordinates) that no drive or lock resists.
        bearings: The joints, which carry the least that the self-stresses allow.
    """

    def __init__(self, linkage: Linkage, driven: Mask, state: State) -> None:
        self._linkage = linkage
        self.jacobian, self.own = linkage.rate_jacobians(state[0])
        linkage.accelerate(*state)
        self._tree, self._reacting = linkage.in_tree, driven | linkage.locked

        # In natural units an effort is the work of a unit move, so every entry is near 1.
        units = linkage.units
        scaled = (self.jacobian * units / units[:, None])[self._reacting][:, self._tree]
        left, sizes, right = np.linalg.svd(scaled)
        rank = int((sizes > IMPLIED).sum())
        self._inverse = (left[:, :rank] / sizes[:rank]) @ right[:rank]
        self.stresses = self._spread(left[:, rank:].T, self._reacting) / units
        self.slack = self._spread(right[rank:], self._tree) * units
        self.bearings = linkage.bearings(self.stresses)

    def _spread(self, values: Array, mask: Mask) -> Array:
        spread = np.zeros((*values.shape[:-1], len(mask)))
        spread[..., mask] = values
        return spread

    def needs(self, payloads: list[Payload]) -> Array:
        """Return what each link needs against inertia, gravity and drag, about the origin."""
        linkage, needs = self._linkage, self._linkage.needs()
        for load in payloads:
            index = linkage.model.link_index(load.link)
            needs[index] += linkage.carrying(index, load.mass, load.center, np.diag(load.moments))
        return needs

    def applied(self, loads: list[Load]) -> Array:
        """Return what the loads put on each link, about the origin."""
        linkage, applied = self._linkage, np.zeros((len(self._linkage.model.links), 6))
        for load in loads:
            pose = linkage.poses(index := linkage.model.link_index(load.link))
            axes = pose[:3, :3] if load.local else np.eye(3)
            wrench = np.concatenate([axes @ load.force, axes @ load.torque])
            applied[index] += linkage.applied(wrench, pose[:3] @ (*load.point, 1))
        return applied

    def reactions(self, needed: Array) -> Array:
        """Return the least efforts of the drives and the locks that give these on the tree."""
        units = self._linkage.units
        return self._spread(self._inverse @ (needed * units)[self._tree], self._reacting) / units

    @cached_property
    def undetermined(self) -> Mask:
        """The coordinates whose efforts a self-stress changes."""
        return np.linalg.norm(self.stresses * self._linkage.units, axis=0) > _SIGNIFICANT

    def loose_directions(self) -> list[Array]:
        """Return for each joint the orthonormal wrenches (k, 6) that self-stresses can add."""
        if not len(modes := self.bearings.modes):
            return [np.zeros((0, 6))] * len(self.bearings.frames)
        by_joint = modes.reshape(len(modes), -1, 6).swapaxes(0, 1)
        _, sizes, directions = np.linalg.svd(by_joint, full_matrices=False)
        return [rows[size > _SIGNIFICANT] for rows, size in zip(directions, sizes, strict=True)]

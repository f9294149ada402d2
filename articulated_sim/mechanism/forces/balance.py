"""The equilibrium of a mechanism at one instant: what its drives and its locked axes must exert.

With J the engine's Jacobian of those coordinates, it solves ``J' efforts = needed`` by the singular
values of J. Its null space holds the self-stresses, which rigid-body mechanics cannot determine;
the null space of its transpose holds the motions that nothing resists.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.tables.records import IMPLIED, TREE
from articulated_sim.engine.worlds import links, wrenches
from articulated_sim.engine.worlds.linearisation import linearise
from articulated_sim.engine.worlds.links import cross, wrench_about_origin
from articulated_sim.mechanism.forces.loads import Load, Payload
from articulated_sim.mechanism.linkage import Linkage
from articulated_sim.model.rotations import Array

_SIGNIFICANT = 1e-3  # of a self-stress of unit size


class Balance:
    """The linkage, laid out in one state. It is valid until the linkage is used for another.

    Attributes:
        jacobian: From the velocities to the rates that laws act on, (coordinates, coordinates).
        own: The same for each coordinate from its own velocity; it differs only for balls.
        stresses: Efforts (k, coordinates) that balance each other.
        slack: Velocities of the tree (k, coordinates) that no drive or lock resists.
    """

    def __init__(
        self,
        linkage: Linkage,
        driven: Mask,
        positions: Array,
        velocities: Array,
        accelerations: Array,
    ) -> None:
        self._linkage, world = linkage, linkage.world
        world.positions[:], world.velocities[:] = positions, 0.0
        _, self.jacobian, self.own = linearise(world)
        linkage.accelerate(positions, velocities, accelerations)
        self._motion = links.Motion(world)
        self._tree, self._reacting = linkage.roles == TREE, driven | world.locked

        # In natural units an effort is the work of a unit move, so every entry is near 1.
        units = linkage.units
        scaled = (self.jacobian * units / units[:, None])[self._reacting][:, self._tree]
        left, sizes, right = _decomposed(scaled)
        rank = int((sizes > IMPLIED).sum())
        self._inverse = (left[:, :rank] / sizes[:rank]) @ right[:rank]
        self.stresses = self._spread(left[:, rank:].T, self._reacting) / units
        self.slack = self._spread(right[rank:], self._tree) * units

    def _spread(self, values: Array, mask: Mask) -> Array:
        spread = np.zeros((*values.shape[:-1], len(mask)))
        spread[..., mask] = values
        return spread

    def needs(self, payloads: list[Payload]) -> Array:
        """Return what each link needs against inertia, gravity and drag, about the origin."""
        world, motion = self._linkage.world, self._motion
        needs = wrenches.unbalanced(world, motion)
        for payload in payloads:
            index = world.model.link_index(payload.link)
            rotation, spin = motion.poses[index, :3, :3], motion.twists[index, 3:]
            center = motion.poses[index, :3] @ (*payload.center, 1)
            inertia = rotation * payload.moments @ rotation.T
            linear, angular = np.split(links.accelerations_at(world, center, index), 2)
            force = payload.mass * (linear - world.settings.gravity)
            torque = inertia @ angular + cross(spin, inertia @ spin)
            needs[index] += wrench_about_origin(np.concatenate([force, torque]), center)
        return needs

    def applied(self, loads: list[Load]) -> Array:
        """Return what the loads put on each link, about the origin."""
        poses = self._motion.poses
        applied = np.zeros((len(poses), 6))
        for load in loads:
            index = self._linkage.model.link_index(load.link)
            axes = poses[index, :3, :3] if load.local else np.eye(3)
            wrench = np.concatenate([axes @ load.force, axes @ load.torque])
            applied[index] += wrench_about_origin(wrench, poses[index, :3] @ (*load.point, 1))
        return applied

    def on_tree(self, needs: Array) -> Array:
        """Return the efforts on the tree's coordinates that give the links these wrenches."""
        memory, (carried, bodies, slides) = self._linkage.world.memory, self._linkage.support
        total = wrench_about_origin(carried @ needs, -memory.poses["position"][bodies])
        along = np.where(slides[:, None], total[:, :3], total[:, 3:])
        return np.einsum("ki,ki->k", memory.axes[: len(bodies)], along) * self._tree

    def reactions(self, needed: Array) -> Array:
        """Return the least efforts of the drives and the locks that give these on the tree."""
        units = self._linkage.units
        return self._spread(self._inverse @ (needed * units)[self._tree], self._reacting) / units

    @cached_property
    def undetermined(self) -> Mask:
        """The coordinates whose efforts a self-stress changes."""
        return np.linalg.norm(self.stresses * self._linkage.units, axis=0) > _SIGNIFICANT

    @cached_property
    def anchors(self) -> Array:
        """The origin of each joint's child frame, shape (joints, 3)."""
        return wrenches.child_frames(self._linkage.world, self._motion.poses)[:, :3, 3]

    def _transmitted(self, needs: Array, efforts: Array) -> Array:
        world = self._linkage.world
        carried = wrenches.transmit(world, needs, wrenches.on_readings(world, efforts))
        return wrench_about_origin(carried, -self.anchors)

    @cached_property
    def _modes(self) -> Array:
        """An orthonormal basis (k, joints * 6) of the self-stresses' joint wrenches."""
        modes = self._transmitted(np.zeros((len(self._motion.poses), 6)), self.stresses)
        _, sizes, basis = np.linalg.svd(modes.reshape(len(modes), -1), full_matrices=False)
        return basis[sizes > 1e-6 * sizes[0]]

    def bearings(self, needs: Array, efforts: Array) -> Array:
        """Return the least joint wrenches (joints, 6) at the anchors, in world axes."""
        carried = self._transmitted(needs, efforts)
        if len(self.stresses):
            carried -= (self._modes @ carried.ravel() @ self._modes).reshape(-1, 6)
        return carried

    def loose_directions(self) -> list[Array]:
        """Return for each joint the orthonormal wrenches (k, 6) that self-stresses can add."""
        if not len(self.stresses) or not len(self._modes):
            return [np.zeros((0, 6))] * len(self.anchors)
        by_joint = self._modes.reshape(len(self._modes), -1, 6).swapaxes(0, 1)
        _, sizes, directions = np.linalg.svd(by_joint, full_matrices=False)
        return [rows[size > _SIGNIFICANT] for rows, size in zip(directions, sizes, strict=True)]


def _decomposed(matrix: Array) -> tuple[Array, Array, Array]:
    if not matrix.size:
        return np.eye(len(matrix)), np.zeros(0), np.eye(matrix.shape[1])
    return np.linalg.svd(matrix)

"""Carrying motion over to another tree: when a joint is switched, or the model is edited."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from articulated_sim.engine.build.layout import free_coordinates
from articulated_sim.engine.tables.records import FROZEN, MOVED, TREE
from articulated_sim.engine.worlds import links
from articulated_sim.engine.worlds.links import wrench_about_origin
from articulated_sim.engine.worlds.settling import settle_positions, settle_velocities
from articulated_sim.engine.worlds.world import World
from articulated_sim.model.frame import inverse_pose
from articulated_sim.model.joint import BALL_TYPES, Joint, JointType
from articulated_sim.model.rotations import Array, quaternion_from_matrix
from articulated_sim.model.tree import Node


def _identity(joint: Joint) -> tuple[object, ...]:
    """Return what must be the same for a joint's entries to mean the same."""
    return joint.name, joint.type, joint.parent, joint.child


def _nearest_positions(joint: Joint, motion: Array, old: Array) -> Array:
    """Return the entries whose `Joint.motion` is nearest to `motion`, in the turn of `old`."""
    rotation, shift = motion[:3, :3], motion[:3, 3]
    if joint.type in BALL_TYPES:
        return free_coordinates(motion)[-len(old) :]
    *vector, scalar = quaternion_from_matrix(rotation)
    angle = 2 * math.atan2(np.dot(vector, joint.axis), scalar)
    found: Any = {
        JointType.REVOLUTE: [angle],
        JointType.PRISMATIC: [shift @ joint.axis],
        JointType.PLANAR: [shift[0], shift[1], angle],
        JointType.UNIVERSAL: np.arctan2(rotation[[2, 0], [1, 2]], rotation[[1, 0], [1, 0]]),
    }[joint.type]
    return found + math.tau * np.rint((old - found) / math.tau) * joint.turns


class Transfer:
    """What a world's joints and links are doing, by name."""

    def __init__(self, world: World) -> None:
        model, memory = world.model, world.memory
        world.kernels.update_bodies()
        motion = links.Motion(world)
        twists = links.motions_at(world, memory.twists, motion.poses[:, :3, 3])
        momenta = wrench_about_origin(motion.momenta, motion.centers)
        self._poses: dict[Node, Array] = dict(zip(model.link_names, motion.poses, strict=True))
        self._poses[None] = np.eye(4)
        self._twists = dict(zip(model.link_names, twists, strict=True))
        self._momenta = dict(zip(model.link_names, momenta, strict=True))
        self._masses = {link.name: link.inertia for link in model.links}
        self._entries = {}
        for joint in model.all_joints:
            if joint.name not in world.layout.off:
                entries = [model.dof_index(name) for name in joint.dof_names]
                self._entries[_identity(joint)] = (
                    world.positions[entries],
                    world.velocities[entries],
                )

    def apply(self, world: World) -> float:
        """Give a world that motion. Where it has new joints, parts snap together and keep momentum.

        Returns:
            The gap that its loops are left with.
        """
        model, layout, joined = world.model, world.layout, False
        for link, k in layout.free_links.items():
            if link in self._twists:
                world.positions[k : k + 6] = free_coordinates(self._poses[link])
                world.velocities[k : k + 6] = self._twists[link]
        for joint in model.all_joints:
            entries = [model.dof_index(name) for name in joint.dof_names]
            if known := self._entries.get(_identity(joint)):
                world.positions[entries], world.velocities[entries] = known
            elif joint.name not in layout.off and {joint.parent, joint.child} <= self._poses.keys():
                joined = True
                if entries and joint.type is not JointType.DISTANCE:
                    old = world.positions[entries]
                    world.positions[entries] = _nearest_positions(joint, self._motion(joint), old)
        roles, nothing = world.memory.roles[: len(world.positions)], np.zeros_like(world.locked)
        world.velocities[roles == FROZEN] = 0.0
        moved = np.flatnonzero(roles == MOVED)
        world.memory.target_velocities[moved] = world.velocities[moved]
        world.mark_settled()
        gap = settle_positions(world, nothing)
        if joined:
            self._keep_momentum(world)
        if layout.looped:
            world.kernels.apply_impulse()
        else:
            settle_velocities(world, nothing)
        world.mark_settled()
        return gap

    def _motion(self, joint: Joint) -> Array:
        parent = self._poses[joint.parent] @ joint.parent_frame.matrix
        return inverse_pose(parent) @ self._poses[joint.child] @ joint.child_frame.matrix

    def _keep_momentum(self, world: World) -> None:
        """Change the velocities by the impulse that the links' lost momentum amounts to."""
        memory, count = world.memory, world.memory.count
        world.kernels.update_bodies()
        motion = links.Motion(world)
        momenta = wrench_about_origin(motion.momenta, motion.centers)
        lost = np.zeros_like(momenta)
        for index, link in enumerate(world.model.links):
            if self._masses.get(link.name) == link.inertia:
                lost[index] = self._momenta[link.name] - momenta[index]
        impulse = links.generalised(world, lost)
        mass = world.kernels.answers.whole("mass_matrix")
        free = (memory.roles[:count] == TREE) & ~world.locked
        change, *_ = np.linalg.lstsq(mass[free][:, free], impulse[free], rcond=1e-13)
        world.velocities[free] += change

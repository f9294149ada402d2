"""The wrench that each joint of the model carries, with redundant loops sharing the load.

A step knows only bodies, which have no fixed joints, and physics/joint_loads.py has their loads.
"""

from __future__ import annotations

from functools import cached_property

import numpy as np

from articulated_sim.engine.tables.records import CURVED, IMPLIED, MOVED
from articulated_sim.engine.worlds import links
from articulated_sim.engine.worlds.contacts import probed_wrenches
from articulated_sim.engine.worlds.linearisation import linearise
from articulated_sim.engine.worlds.links import wrench_about_origin
from articulated_sim.engine.worlds.world import World
from articulated_sim.model.rotations import Array


def joint_wrenches(world: World) -> dict[str, Array]:
    """Return each joint's force and torque on its child, in its child frame, at this instant.

    Where redundant loops leave them undetermined, they are those with the least sum of squares.
    """
    world.accept_parameters()
    stresses = _loop_stresses(world)
    world.probe()
    motion = links.Motion(world)
    bearings = Bearings(world, motion.poses, stresses)
    needed = unbalanced(world, motion) - probed_wrenches(world)
    halves = bearings.wrenches(needed, world.table("generalised_forces")).reshape(-1, 2, 3)
    wrenches = (halves @ bearings.frames[:, :3, :3]).reshape(-1, 6)
    return {joint.name: w for joint, w in zip(world.model.all_joints, wrenches, strict=True)}


def unbalanced(world: World, motion: links.Motion) -> Array:
    """Return what joints and tendons must add to each link, about the world's origin."""
    memory, model = world.memory, world.model
    needed = motion.needs(np.outer([link.gravity for link in model.links], memory.gravity))
    external = wrench_about_origin(memory.link_wrenches, motion.poses[:, :3, 3])
    return wrench_about_origin(needed, motion.centers) + against_drag(world, motion) - external


def against_drag(world: World, motion: links.Motion) -> Array:
    """Return what each link needs against damping and the last `drags`, about the origin."""
    memory = world.memory
    rates = np.array([(link.linear_damping, link.angular_damping) for link in world.model.links])
    damped = np.minimum(rates, 1 / world.settings.dt).repeat(3, axis=1) * motion.momenta
    needed = wrench_about_origin(damped, motion.centers)
    if len(immersed := memory.immersed):
        origins = memory.poses["position"][immersed["center"]["body"]]
        needed[immersed["link"]] += wrench_about_origin(memory.drags, origins)
    return needed


class Bearings:
    """The joints of a world whose rows are measured. Wrenches are at child frames, in world axes.

    Args:
        poses: Of the links.
        stresses: Efforts (k, coordinates) that balance each other, and so could be of any size.

    Attributes:
        frames: The pose of each joint's child frame, shape (joints, 4, 4).
    """

    def __init__(self, world: World, poses: Array, stresses: Array) -> None:
        carriers, offsets = world.layout.child_frames
        self._world, self._stresses = world, stresses
        self.frames = np.concatenate([poses, [np.eye(4)]])[carriers] @ offsets

    @cached_property
    def modes(self) -> Array:
        """An orthonormal basis (k, joints * 6) of the self-stresses' joint wrenches."""
        if not len(self._stresses):
            return np.zeros((0, 6 * len(self.frames)))
        modes = self._transmit(np.zeros((len(self._world.model.links), 6)), self._stresses)
        _, sizes, basis = np.linalg.svd(modes.reshape(len(modes), -1), full_matrices=False)
        return basis[sizes > 1e-6 * sizes[0]]

    def wrenches(self, needed: Array, efforts: Array) -> Array:
        """Return the least wrenches (joints, 6) that, with the rows' efforts, meet links' needs."""
        carried = self._transmit(needed, efforts)
        return carried - (self.modes @ carried.ravel() @ self.modes).reshape(-1, 6)

    def _on_readings(self, row_efforts: Array) -> Array:
        """Return the efforts (..., coordinates) that rows, ties and tendons put on their terms."""
        rows, terms = self._world.memory.rows, self._world.memory.terms
        owners = rows["coordinate"].repeat(rows["stop_term"] - rows["first_term"])
        efforts = np.zeros_like(row_efforts)
        np.add.at(efforts.T, terms["coordinate"], (row_efforts[..., owners] * terms["weight"]).T)
        return efforts

    def _transmit(self, needed: Array, row_efforts: Array) -> Array:
        """Return what each joint exerts on its child, shape (..., joints, 6)."""
        world, efforts = self._world, self._on_readings(row_efforts)
        model, memory, shape = world.model, world.memory, (*efforts.shape[:-1], 6)
        carried = {joint.name: np.zeros(shape) for joint in model.all_joints}
        rows = zip([None, *model.link_names], np.pad(needed, ((1, 0), (0, 0))), strict=True)
        needs = {link: np.zeros(shape) + row for link, row in rows}
        for each in world.layout.constraints.frame_pairs:
            jacobians = memory.pose_jacobians[each.readings]
            units = np.concatenate([jacobians["force"], jacobians["about_child"]], axis=1)
            units = wrench_about_origin(units, memory.poses["position"][each.places[1].body])
            wrench = efforts[..., each.readings] @ units
            needs[each.links[0]] += wrench
            needs[each.links[1]] -= wrench
            if each.joint:
                carried[each.joint.name] += wrench
        for branch in reversed(world.layout.tree.branches):
            needs[branch.parent] += needs[branch.link]
            if branch.joint:
                carried[branch.joint.name] += (-1 if branch.reversed else 1) * needs[branch.link]
        by_joint = np.moveaxis(np.reshape(list(carried.values()), (len(carried), *shape)), 0, -2)
        return wrench_about_origin(by_joint, -self.frames[:, :3, 3])


def _loop_stresses(world: World) -> Array:
    """Return a basis (modes, coordinates) of efforts on locked loop axes that move nothing."""
    memory, count = world.memory, world.memory.count
    rows = memory.rows[memory.rows["combined"] == 0]
    rows = rows[world.locked[rows["coordinate"]] & (memory.roles[rows["coordinate"]] == CURVED)]
    if not len(rows):
        return np.zeros((0, count))
    _, jacobian, _ = linearise(world)
    movable = ~world.locked & (memory.roles[:count] != MOVED)
    scaled = jacobian[rows["coordinate"]][:, movable] / rows["size"][:, None]
    directions, sizes, _ = np.linalg.svd(scaled)
    idle = directions[:, (sizes > IMPLIED).sum() :].T
    stresses = np.zeros((len(idle), count))
    stresses[:, rows["coordinate"]] = idle / rows["size"]
    return stresses


def most_overloaded(world: World) -> str | None:
    """Return the joint that is farthest past its break force or torque, if any is past it."""
    wrenches, worst, culprit = joint_wrenches(world), 1.0, None
    for joint in world.model.joints:
        force, torque = np.linalg.norm(wrenches[joint.name].reshape(2, 3), axis=1)
        for load, strength in (force, joint.break_force), (torque, joint.break_torque):
            if load > worst * strength:
                worst, culprit = load / max(strength, 1e-100), joint.name
    return culprit

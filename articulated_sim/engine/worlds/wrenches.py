"""The wrench that each joint carries, by Newton's and Euler's laws on the links."""

from __future__ import annotations

import numpy as np

from articulated_sim.engine.tables.records import CURVED, IMPLIED, MOVED
from articulated_sim.engine.worlds import links
from articulated_sim.engine.worlds.contacts import probed_wrenches
from articulated_sim.engine.worlds.linearisation import linearise
from articulated_sim.engine.worlds.links import cross, wrench_about_origin
from articulated_sim.engine.worlds.world import World
from articulated_sim.model.rotations import Array


def joint_wrenches(world: World) -> dict[str, Array]:
    """Return each joint's force and torque on its child, in its child frame, at this instant.

    Where redundant loops leave them undetermined, they are those with the least sum of squares.
    """
    memory = world.memory
    world.accept_parameters()
    stresses = _self_stresses(world)
    world.probe()
    motion = links.Motion(world)
    efforts = on_readings(world, memory.generalised_forces[: memory.count])
    needed = unbalanced(world, motion) - probed_wrenches(world)
    wrenches = _in_child_frames(world, motion.poses, transmit(world, needed, efforts))
    if len(stresses):
        modes = transmit(world, np.zeros((len(motion.poses), 6)), stresses)
        modes = _in_child_frames(world, motion.poses, modes).reshape(len(stresses), -1).T
        wrenches -= (modes @ np.linalg.lstsq(modes, wrenches.ravel(), rcond=None)[0]).reshape(-1, 6)
    return {joint.name: w for joint, w in zip(world.model.all_joints, wrenches, strict=True)}


def on_readings(world: World, row_efforts: Array) -> Array:
    """Return the efforts (..., coordinates) that rows, ties and tendons put on their terms."""
    memory, rows = world.memory, world.memory.rows
    owners = rows["coordinate"].repeat(rows["stop_term"] - rows["first_term"])
    efforts = np.zeros_like(row_efforts)
    shares = row_efforts[..., owners] * memory.terms["weight"]
    np.add.at(efforts.T, memory.terms["coordinate"], shares.T)
    return efforts


def unbalanced(world: World, motion: links.Motion) -> Array:
    """Return what joints and tendons must add to each link, about the world's origin."""
    memory, model, spins = world.memory, world.model, motion.twists[:, 3:]
    accelerations = links.accelerations_at(world, motion.centers)
    accelerations[:, :3] -= np.outer([link.gravity for link in model.links], memory.gravity)
    drags = np.array([(link.linear_damping, link.angular_damping) for link in model.links])
    needed = motion.times_inertia(accelerations)
    needed += np.minimum(drags, 1 / world.settings.dt).repeat(3, axis=1) * motion.momenta
    needed[:, 3:] += cross(spins, motion.momenta[:, 3:])
    external = wrench_about_origin(memory.link_wrenches, motion.poses[:, :3, 3])
    return wrench_about_origin(needed, motion.centers) - external


def transmit(world: World, needed: Array, efforts: Array) -> Array:
    """Return what each joint exerts on its child, about the world's origin, (..., joints, 6).

    Args:
        world: With its rows measured.
        needed: What each link needs, as from `unbalanced`.
        efforts: On the readings of relative poses, shape (..., coordinates).
    """
    model, memory, shape = world.model, world.memory, (*efforts.shape[:-1], 6)
    carried = {joint.name: np.zeros(shape) for joint in model.all_joints}
    rows = zip([None, *model.link_names], np.pad(needed, ((1, 0), (0, 0))), strict=True)
    needs = {link: np.zeros(shape) + row for link, row in rows}
    for each in world.layout.constraints.frame_pairs:
        pose_jacobians = memory.pose_jacobians[each.readings]
        units = np.concatenate([pose_jacobians["force"], pose_jacobians["about_child"]], axis=1)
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
    return np.moveaxis(np.reshape(list(carried.values()), (len(carried), *shape)), 0, -2)


def child_frames(world: World, poses: Array) -> Array:
    """Return the world pose of each joint's child frame, shape (joints, 4, 4)."""
    carriers, offsets = world.layout.child_frames
    return np.concatenate([poses, [np.eye(4)]])[carriers] @ offsets


def _in_child_frames(world: World, poses: Array, wrenches: Array) -> Array:
    frames = child_frames(world, poses)
    at_anchors = wrench_about_origin(wrenches, -frames[:, :3, 3])
    halves = at_anchors.reshape(*wrenches.shape[:-1], 2, 3)
    return (halves @ frames[:, :3, :3]).reshape(wrenches.shape)


def _self_stresses(world: World) -> Array:
    """Return a basis (modes, coordinates) of efforts on locked loop axes that move nothing."""
    memory, count = world.memory, world.memory.count
    rows = memory.rows[memory.rows["combined"] == 0]
    rows = rows[world.locked[rows["coordinate"]] & (memory.roles[rows["coordinate"]] == CURVED)]
    if not len(rows):
        return np.zeros((0, count))
    _, jacobian, _ = linearise(world)
    movable = ~world.locked & (memory.roles[:count] != MOVED)
    directions, sizes, _ = np.linalg.svd(
        jacobian[rows["coordinate"]][:, movable] / rows["size"][:, None]
    )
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

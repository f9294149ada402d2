"""Joint positions and velocities from those of bodies, and back.

A twist is the velocity of the point of a body that is at the world's origin, then its angular
velocity, so that two of them subtract.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from articulated_sim.model.frame import inverse_pose
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array, vector_from_matrix

ByLink = dict[str | None, Array]


def at_point(twist: Array, point: Array) -> Array:
    """Return the velocity of a body at a point. At ``-point`` it undoes that."""
    return np.concatenate([twist[:3] + np.cross(twist[3:], point), twist[3:]])


def center_of(model: Model, link: str, poses: ByLink) -> Array:
    """Return a link's centre of mass in the world."""
    return (poses[link] @ (*model.link(link).inertia.center, 1.0))[:3]


def measured(joint: Joint, poses: ByLink, twists: ByLink) -> Joint:
    """Return the joint, starting as near as it can to how its two bodies lie and move."""
    near, across = _frames(joint, poses)
    offset, turn = across[:3, 3], vector_from_matrix(across[:3, :3])
    positions = _axes(joint, across) @ np.concatenate([offset, turn])
    if joint.type is JointType.UNIVERSAL:
        positions = np.arctan2(across[[2, 0], [1, 2]], across[[1, 0], [1, 0]])
    if joint.type is JointType.REVOLUTE:  # of the turns that look alike, one within the limits
        limit = joint.dofs[0].limit
        turns = positions[0] + math.tau * np.array([0, -1, 1])
        positions[0] = turns[np.maximum(limit.lower - turns, turns - limit.upper).clip(0).argmin()]
    relative = at_point(twists[joint.child] - twists[joint.parent], (near @ across)[:3, 3])
    velocities = _axes(joint, across) @ (relative.reshape(2, 3) @ near[:3, :3]).ravel()
    dofs = []
    for dof, position, velocity in zip(joint.dofs, positions, velocities, strict=True):
        allowed = min(max(position, dof.limit.lower), dof.limit.upper)
        start = allowed if abs(allowed - position) < 1e-5 else round(position, 12)
        speed = 0.0 if dof.limit.locked else round(velocity, 12)
        dofs.append(replace(dof, position=start + 0.0, velocity=speed + 0.0))
    return replace(joint, dofs=tuple(dofs))


def misfit(joint: Joint, poses: ByLink) -> tuple[float, float]:
    """Return how far [m] and by what angle [rad] a joint's start is from how its bodies lie."""
    if joint.type is JointType.DISTANCE:
        return 0.0, 0.0
    motion = joint.motion([dof.position for dof in joint.dofs])
    error = inverse_pose(motion) @ _frames(joint, poses)[1]
    return math.hypot(*error[:3, 3]), math.hypot(*vector_from_matrix(error[:3, :3]))


def start_twists(model: Model, poses: ByLink) -> ByLink:
    """Return the twist of each link at the start."""
    twists: ByLink = {None: np.zeros(6)}
    for branch in model.tree.branches:
        twists[branch.link] = twists[branch.parent]
        if (link := model.link(branch.link)).kinematic:
            twists[link.name] = at_point(np.array(link.velocity), -poses[link.name][:3, 3])
        if (joint := branch.joint) and any(speeds := [dof.velocity for dof in joint.dofs]):
            near, across = _frames(joint, poses)
            local = (speeds @ _axes(joint, across)).reshape(2, 3)
            twist = at_point((local @ near[:3, :3].T).ravel(), -(near @ across)[:3, 3])
            twists[branch.link] = twists[branch.parent] + (-twist if branch.reversed else twist)
    return twists


def _frames(joint: Joint, poses: ByLink) -> tuple[Array, Array]:
    """Return the parent frame in the world, and the child frame in that."""
    near = poses[joint.parent] @ joint.parent_frame.matrix
    return near, inverse_pose(near) @ poses[joint.child] @ joint.child_frame.matrix


def _axes(joint: Joint, across: Array) -> Array:
    """Return a row for each entry: its linear, then its angular direction in the parent frame."""
    if joint.type is JointType.DISTANCE:
        return np.array([[*across[:3, 3] / (math.hypot(*across[:3, 3]) or 1.0), 0, 0, 0]])
    if joint.type is JointType.UNIVERSAL:
        return np.array([[0, 0, 0, 1, 0, 0], [0, 0, 0, *across[:3, 1]]])
    if len(joint.dofs) == 1:
        return np.roll([[*joint.axis, 0, 0, 0]], 3 * joint.turns[0])
    places = {JointType.PLANAR: [0, 1, 5]}.get(joint.type, range(6 - len(joint.dofs), 6))
    return np.eye(6)[list(places)]

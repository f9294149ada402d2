"""Where links lie for given joint positions, by the tree alone: no engine, and no loop solved.

The engine has forward kinematics too. This one stays because the readers need poses while a model
is still being made, and `formats` cannot import the engine.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.model.couplings import Mimic
from articulated_sim.model.frame import IDENTITY, inverse_pose
from articulated_sim.model.model import Model
from articulated_sim.model.repairs import repair_limits
from articulated_sim.model.rotations import Array, Vector3


def tree_poses(model: Model, positions: Array | None = None) -> dict[str | None, Array]:
    """Return the 4x4 world pose of each link, and of None, the world; by default at the start."""
    if positions is None:
        positions = np.array([dof.position for dof in model.dofs])
    poses: dict[str | None, Array] = {None: np.eye(4)}
    for branch in model.tree.branches:
        if (joint := branch.joint) is None:
            poses[branch.link] = (model.link(branch.link).pose or IDENTITY).matrix
            continue
        motion = joint.motion(positions[[model.dof_index(name) for name in joint.dof_names]])
        across = joint.parent_frame.matrix @ motion @ inverse_pose(joint.child_frame.matrix)
        across = inverse_pose(across) if branch.reversed else across
        poses[branch.link] = poses[branch.parent] @ across
    return poses


def anchor_points(model: Model) -> dict[str | None, list[Vector3]]:
    """Return where joints hold each link, in its frame: first those whose child it is."""
    points: dict[str | None, list[Vector3]] = {name: [] for name in (None, *model.link_names)}
    for joint in model.joints:
        points[joint.child].append(joint.child_frame.position)
    for joint in model.joints:
        points[joint.parent].append(joint.parent_frame.position)
    return points


def start_poses(model: Model) -> dict[str | None, Array]:
    """Do as `tree_poses` for the start of a simulation."""
    return tree_poses(model, start_positions(model))


def start_positions(model: Model) -> Array:
    """Return the positions at the start: within limits, and with mimics following."""
    return with_mimics_following(model, [dof.position for dof in repair_limits(model).dofs])


def with_mimics_following(model: Model, positions: ArrayLike) -> Array:
    """Return the positions with each mimic follower where its leader puts it."""
    positions = np.array(positions, float)
    waiting = {tie.follower: tie for tie in model.couplings if isinstance(tie, Mimic)}
    for name in list(waiting):
        chain = []  # a leader may itself follow
        while name in waiting:
            chain.append(waiting.pop(name))
            name = chain[-1].leader
        for mimic in reversed(chain):
            leader = positions[model.dof_index(mimic.leader)]
            positions[model.dof_index(mimic.follower)] = mimic.multiplier * leader + mimic.offset
    return positions

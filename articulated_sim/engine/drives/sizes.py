"""What each axis of the tree has to move and hold, from the model alone."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from articulated_sim.model.joint import AXIS_LABELS, Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.poses import tree_poses
from articulated_sim.model.rotations import Array

_OPEN_TRAVEL = 1.0  # m: how far a slide is taken to go from its start, if its limits allow


class Loads(NamedTuple):
    """By `dof_names`, and zero for the joints that close loops.

    Attributes:
        inertia: A bound, over all poses, on the inertia that the axis moves [kg m^2].
        resistance: A bound, over all poses, on gravity plus dry friction [N m].
        holding: The effort that holds the given pose against gravity [N m].
    """

    inertia: Array
    resistance: Array
    holding: Array


@dataclass
class _Carried:
    """Some links, summed. `moment` and `inertia` are bounds about `point`, over all their poses."""

    point: Array
    mass: float = 0.0
    moment: float = 0.0  # of mass times distance
    inertia: float = 0.0
    weight: Array | float = 0.0  # force, then torque about the world's origin

    def take(self, other: _Carried, travel: float = 0.0) -> None:
        distance = float(np.linalg.norm(other.point - self.point)) + travel
        self.mass += other.mass
        self.moment += other.moment + other.mass * distance
        self.inertia += other.inertia + (2 * other.moment + other.mass * distance) * distance
        self.weight = self.weight + other.weight


def axis_loads(model: Model, positions: Array) -> Loads:
    """Return the loads with the base held still, in one pass out and one pass in."""
    gravity = np.array(model.gravity)
    pull = float(np.linalg.norm(gravity))
    loads = Loads(*np.zeros((3, len(positions))))
    poses = tree_poses(model, positions)
    children: dict[str | None, list[tuple[_Carried, float]]] = defaultdict(list)
    for branch in reversed(model.tree.branches):
        joint, own = branch.joint, _body(model.link(branch.link), poses[branch.link], gravity)
        parts = [(own, 0.0), *children.pop(branch.link, [])]
        if joint is None:
            continue
        if joint.type is JointType.FIXED:
            children[branch.parent] += parts
            continue
        entries = [model.dof_index(name) for name in joint.dof_names]
        near = poses[joint.parent] @ joint.parent_frame.matrix
        far = poses[joint.child] @ joint.child_frame.matrix
        carried = _Carried(far[:3, 3])
        # Walked backwards, a joint turns before it slides.
        before, after = (0.0, _travel(joint))[:: -1 if branch.reversed else 1]
        for part, travel in parts:
            carried.take(part, travel + before)
        force, torque = np.split(np.asarray(carried.weight) * (1 if branch.reversed else -1), 2)
        torque = torque - np.cross(carried.point, force)
        axes = zip(entries, joint.dofs, joint.turns, _directions(joint, near, far), strict=True)
        for entry, dof, turns, direction in axes:
            friction = dof.friction.load_coefficient * pull * (carried.mass + carried.moment)
            weight = pull * (carried.moment if turns else carried.mass)
            loads.inertia[entry] = carried.inertia if turns else carried.mass
            loads.resistance[entry] = weight + friction
            loads.holding[entry] = direction @ (torque if turns else force)
        children[branch.parent].append((carried, after))
    loads.inertia[:] += [dof.armature for dof in model.dofs]
    loads.resistance[:] += [dof.friction.static for dof in model.dofs]
    return loads


def _body(link: Link, pose: Array, gravity: Array) -> _Carried:
    inertia = link.inertia
    center = pose[:3, :3] @ inertia.center + pose[:3, 3]
    force = gravity * inertia.mass * link.gravity
    weight = np.concatenate([force, np.cross(center, force)])
    return _Carried(center, inertia.mass, 0.0, np.linalg.eigvalsh(inertia.matrix)[-1], weight)


def _directions(joint: Joint, near: Array, far: Array) -> list[Array]:
    """Return each axis's direction in the world, given the poses of the joint's two frames."""
    if len(joint.dofs) == 1:
        return [near[:3, :3] @ joint.axis]
    if joint.type is JointType.UNIVERSAL:
        return [near[:3, 0], far[:3, 1]]
    return [near[:3, "xyz".index(label[-1])] for label in AXIS_LABELS[joint.type]]


def _travel(joint: Joint) -> float:
    """Return how far the joint can slide its child from where it starts [m]."""
    reaches = [
        min(max(dof.limit.upper - dof.position, dof.position - dof.limit.lower, 0), _OPEN_TRAVEL)
        for dof, turns in zip(joint.dofs, joint.turns, strict=True)
        if not turns
    ]
    return float(np.linalg.norm(reaches))

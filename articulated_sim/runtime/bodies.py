"""What floats in a scene: robots' bases, and loose objects."""

from __future__ import annotations

from collections.abc import Collection

from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.machines import machines
from articulated_sim.model.model import Model
from articulated_sim.model.tree import Mount


def free_joints(model: Model) -> list[Joint]:
    """Return the free joints that hang a link on the world, or on what is welded to it."""
    fixed: set[str | None] = {None}
    joints = []
    for branch in model.tree.branches:
        kind = branch.joint.type if branch.joint and branch.parent in fixed else None
        if branch.mount is Mount.WELDED or kind is JointType.FIXED:
            fixed.add(branch.link)
        elif branch.joint and kind is JointType.FREE and not branch.reversed:
            joints.append(branch.joint)
    return joints


def main_machine(model: Model, links: Collection[str]) -> tuple[str, ...]:
    """Return the robot among some links: the first machine that has joints to move, or floats."""
    hinged = {j.child for j in model.joints if j.dofs and j.type is not JointType.FREE}
    floats = {joint.child for joint in free_joints(model)}
    own = [machine for machine in machines(model) if machine[0] in links]
    return min(own, key=lambda names: (hinged.isdisjoint(names), floats.isdisjoint(names)))

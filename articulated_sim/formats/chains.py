"""What writers share whose formats hold only a tree of simple joints."""

from __future__ import annotations

from articulated_sim.model.dof import Dof
from articulated_sim.model.joint import AXIS_LABELS, Joint
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Vector3
from articulated_sim.model.tree import Branch

_AXES = {"x": (1.0, 0.0, 0.0), "y": (0.0, 1.0, 0.0), "z": (0.0, 0.0, 1.0)}


def hung_branches(model: Model) -> dict[str, Branch]:
    """Return the branch of each of the model's own joints that is in the tree, by its name."""
    roots = {root.link for root in model.roots}
    return {b.joint.name: b for b in model.tree.branches if b.joint and b.link not in roots}


def single_axes(joint: Joint, *, reverse: bool) -> list[tuple[str, bool, Vector3, Dof]]:
    """Return each axis's name, whether it turns, its direction and its settings.

    With `reverse` the directions are those in which the parent moves, as seen from the child.
    """
    labels = AXIS_LABELS[joint.type]
    directions = [joint.axis] if len(labels) == 1 else [_AXES[label[-1]] for label in labels]
    if reverse:
        directions = [(-x, -y, -z) for x, y, z in directions]
    return list(zip(joint.dof_names, joint.turns, directions, joint.dofs, strict=True))

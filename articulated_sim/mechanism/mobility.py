"""How a mechanism can move, from the rank of its constraints."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from articulated_sim.engine.drives.actuation import independent, tied
from articulated_sim.engine.inputs import Mask
from articulated_sim.mechanism.linkage import Linkage, null_space
from articulated_sim.mechanism.solution import Solution
from articulated_sim.model.rotations import Array


@dataclass(frozen=True)
class Mobility:
    """The counts of a mechanism. In a singular pose they are those of the poses around it.

    Attributes:
        degrees_of_freedom: How many axes it takes to set its pose, apart from idle spins.
        redundant_constraints: How many constraints the others imply: 3 in a plane loop of hinges.
        idle_spins: For each spin that moves no joint, as of a rod between two balls, the link.
        underactuated: How many of its degrees of freedom no drive sets.
        overactuated: How many more drives it has than they set degrees of freedom.
        singular: Whether it can move in more ways just in this pose, its drives held.
    """

    degrees_of_freedom: int
    redundant_constraints: int
    idle_spins: tuple[str, ...]
    underactuated: int
    overactuated: int
    singular: bool

    def __str__(self) -> str:
        count = self.degrees_of_freedom
        parts = [f"{count} degree{'s' * (count != 1)} of freedom"]
        for count, noun in (
            (self.redundant_constraints, "redundant constraint"),
            (len(self.idle_spins), "idle spin"),
        ):
            parts += [f"{count} {noun}{'s' * (count != 1)}"] * bool(count)
        parts += [f"{self.underactuated} not driven"] * bool(self.underactuated)
        parts += [f"over-actuated by {self.overactuated}"] * bool(self.overactuated)
        return ", ".join(parts + ["in a singular pose"] * self.singular)


def mobility(solution: Solution) -> Mobility:
    """Return the counts at a solution, for the axes that drove it."""
    inputs, here = solution._inputs, solution._positions
    linkage, unheld = inputs.linkage, inputs.linkage.movable & ~solution._hold.mask
    positions = inputs.solver.regular(here)
    rows = linkage.rows(positions)
    freedoms = linkage.freedoms(rows, linkage.movable)
    controlled = min(inputs.controlled(solution.driven), freedoms)
    spinners = tuple(idle_spins(linkage, positions, rows, unheld)[1])
    return Mobility(
        degrees_of_freedom=freedoms - len(spinners),
        redundant_constraints=len(rows) - (int(linkage.movable.sum()) - freedoms),
        idle_spins=spinners,
        underactuated=freedoms - len(spinners) - controlled,
        overactuated=len(solution.driven) - controlled,
        singular=linkage.freedoms(solution._rows, unheld) > freedoms - controlled,
    )


def idle_spins(
    linkage: Linkage, positions: Array, rows: Array, free: Mask
) -> tuple[Array, list[str]]:
    """Return the velocities (coordinates, k) in loops that move no joint, and a link for each."""
    model, basis = linkage.model, linkage.freedom(rows, free & tied(rows))
    if not basis.size or not linkage.looped:
        return basis[:, :0], []
    linkage.lay_out(positions)
    poses = linkage.poses()
    anchors = [
        (model.link_index(link), frame)
        for joint in model.joints
        for link, frame in ((joint.parent, joint.parent_frame), (joint.child, joint.child_frame))
        if link is not None and joint.dofs and joint.enabled
    ]
    shifts = [linkage.jacobian(i, poses[i, :3] @ (*f.position, 1))[:3] @ basis for i, f in anchors]
    basis = basis @ null_space(np.vstack(shifts) / linkage.length)
    spins = linkage.spins() @ basis
    return basis, [model.link_names[row // 3] for row in independent(spins, least=0.1, floor=1e-3)]

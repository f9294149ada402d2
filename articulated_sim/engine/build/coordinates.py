"""The list of coordinates, which starts as `Model.dof_names` and grows as a model is laid out."""

from __future__ import annotations

from articulated_sim.engine.tables.records import FROZEN
from articulated_sim.model.dof import Dof
from articulated_sim.model.model import Model


class Coordinates:
    """For each coordinate, its law, role, name and owner, and whether it is an angle."""

    def __init__(self, model: Model) -> None:
        self.dofs, self.names = list(model.dofs), list(model.dof_names)
        self.owners = [joint.name for joint in model.all_joints for _ in joint.dofs]
        self.roles, self.turns = [FROZEN] * len(self.dofs), list(model.dof_turns)
        self.balls: list[int] = []  # the first of each three that are a rotation vector

    def __len__(self) -> int:
        return len(self.dofs)

    def add(self, owner: str, axis: str, dof: Dof, role: float, *, turns: bool) -> int:
        """Add an internal coordinate, and return its index."""
        self.dofs.append(dof)
        self.names.append(f"{owner}/{axis}")
        self.owners.append(owner)
        self.roles.append(role)
        self.turns.append(turns)
        return len(self) - 1

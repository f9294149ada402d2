"""The motions that a mechanism's rows allow."""

from __future__ import annotations

import dataclasses
from typing import Any

import numpy as np

from articulated_sim.engine.analysis import IMPLIED, Multibody
from articulated_sim.engine.drives.actuation import tied
from articulated_sim.engine.inputs import Mask
from articulated_sim.model.couplings import Mimic
from articulated_sim.model.model import Model
from articulated_sim.model.repairs import repair_limits
from articulated_sim.model.rotations import Array


class Linkage(Multibody):
    """A model's coordinates and hard rows, in units that make their ranks plain.

    Attributes:
        units: A natural size for each coordinate, 1 rad or the length of a link, so that ranks do
            not depend on how large the mechanism is.
    """

    def __init__(self, model: Model, gravity: Any = None) -> None:
        super().__init__(_kinematic(model), gravity)
        self.model, self._gravity = model, gravity
        self.units = np.where(self.turns, 1.0, self.length)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self._gravity)

    def rows(self, positions: Array) -> Array:
        """Return C, with ``C @ velocities == 0``, and each row in the units of its coordinate."""
        rows, coordinates = self.hard_rows(positions)
        return rows / self.units[coordinates, None]

    def freedom(self, rows: Array, free: Mask) -> Array:
        """Return the velocities (coordinates, k) that the rows allow when only `free` ones move."""
        allowed = null_space(rows[:, free] * self.units[free])
        basis = np.zeros((self.count, allowed.shape[1]))
        basis[free] = allowed * self.units[free, None]
        return basis

    def freedoms(self, rows: Array, free: Mask) -> int:
        """Return in how many ways the rows let the `free` coordinates move."""
        bound = tied(rows)
        return int((free & ~bound).sum()) + self.freedom(rows, free & bound).shape[1]

    def unit_motions(self, positions: Array, held: Mask) -> Array:
        """Return the velocities (coordinates, held) as each held one moves alone at unit speed."""
        rows, free = self.rows(positions), self.movable & ~held
        motions = np.eye(self.count)[:, held]
        units = self.units[free]
        motions[free] = -units[:, None] * least_squares(rows[:, free] * units, rows[:, held])
        return motions

    def spins(self) -> Array:
        """Return the map (3 * links, coordinates) to the links' angular velocities."""
        return np.vstack([self.jacobian(link)[3:] for link in range(len(self.model.links))])


def null_space(matrix: Array) -> Array:
    """Return an orthonormal basis of what a matrix with entries near 1 takes to almost nothing."""
    _, sizes, directions = np.linalg.svd(matrix)
    return directions[(sizes > IMPLIED).sum() :].T


def least_squares(matrix: Array, right: Array) -> Array:
    """Return the shortest best solution, blind to what `null_space` counts as nothing."""
    outputs, sizes, inputs = np.linalg.svd(matrix, full_matrices=False)
    rank = (sizes > IMPLIED).sum()
    return (inputs[:rank].T / sizes[:rank]) @ (outputs[:, :rank].T @ right)


def _kinematic(model: Model) -> Model:
    """Kinematics knows no forces, so a compliant mimic joint simply follows its leader."""
    if not isinstance(model, Model):
        return model  # for the engine to refuse
    couplings = tuple(
        dataclasses.replace(tie, natural_frequency=0.0) if isinstance(tie, Mimic) else tie
        for tie in model.couplings
    )
    return repair_limits(model.replace(couplings=couplings))

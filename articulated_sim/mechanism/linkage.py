"""The engine's world, used as a bench on which any pose of a mechanism can be laid out."""

from __future__ import annotations

import dataclasses
import re
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.kinematics import Kinematics
from articulated_sim.engine.tables.records import FROZEN, IMPLIED, MOVED
from articulated_sim.engine.worlds import links
from articulated_sim.engine.worlds.linearisation import hard_rows
from articulated_sim.model.couplings import Mimic
from articulated_sim.model.model import Model
from articulated_sim.model.repairs import repair_limits
from articulated_sim.model.rotations import Array

_HIDDEN_ANGLE = re.compile(r"/(locked r.|r.|cone|tie)$")


class Linkage:
    """A model's coordinates and hard rows. It remembers no pose: each use lays one out first.

    Coordinates are `dof_names`, then the engine's own.

    Attributes:
        start: The pose in which a simulation would start.
        movable: The coordinates that have a velocity to solve for.
        units: A natural size for each coordinate, 1 rad or the length of a link, so that ranks do
            not depend on how large the mechanism is.
    """

    def __init__(self, model: Model, gravity: Any = None) -> None:
        self.model, self._gravity = model, gravity
        self._kinematics = Kinematics(_kinematic(model), gravity=gravity)
        self.world = world = self._kinematics.world
        self.count, self.public = world.memory.count, world.layout.public
        self.names, self.owners = world.layout.coordinates.names, world.layout.coordinates.owners
        self.start = world.positions.copy()
        self.roles = world.memory.roles[: self.count]
        self.movable = (self.roles != FROZEN) & (self.roles != MOVED)
        rows = world.memory.rows
        self.movable[rows["coordinate"][rows["coordinate"] >= self.public]] = False
        hidden = (bool(_HIDDEN_ANGLE.search(name)) for name in self.names[self.public :])
        self.turns = np.array([*model.dof_turns, *hidden], bool)
        sizes = rows["size"][rows["size"] != 1.0]
        self.length = float(np.median(sizes)) if len(sizes) else 1.0
        self.units = np.where(self.turns, 1.0, self.length)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self._gravity)

    def lay_out(self, positions: Array, velocities: Array | float = 0.0) -> None:
        """Place and move the bodies."""
        self.world.positions[:], self.world.velocities[:] = positions, velocities
        self.world.kernels.update_bodies()

    def accelerate(self, positions: Array, velocities: Array, accelerations: Array) -> None:
        """Place, move and accelerate the bodies."""
        self.world.positions[:], self.world.velocities[:] = positions, velocities
        self.world.kernels.answers.whole("inverse_dynamics", accelerations)

    @cached_property
    def support(self) -> tuple[Array, NDArray[np.intp], Mask]:
        """For each coordinate: 1 for each link that it moves, its body, and whether it slides."""
        layout = self.world.layout
        moves = np.zeros((self.count, len(layout.link_bodies)))
        bodies, slides = np.zeros(self.count, np.intp), np.zeros(self.count, bool)
        for link, body in enumerate(layout.link_bodies.tolist()):
            columns, its_bodies, its_slides = layout.columns(body)
            moves[columns, link], bodies[columns], slides[columns] = 1.0, its_bodies, its_slides
        return moves, bodies, slides

    def moved(self, positions: Array, delta: Array) -> Array:
        """Return the positions after a second at the velocities `delta`."""
        return self._kinematics.moved(positions, delta)

    def rows(self, positions: Array) -> Array:
        """Return C, with ``C @ velocities == 0``, and each row in the units of its coordinate."""
        self.world.positions[:], self.world.velocities[:] = positions, 0.0
        if not (self.world.layout.looped or self.world.locked.any()):
            return np.zeros((0, self.count))
        _, rows, coordinates = hard_rows(self.world)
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

    def jacobian(self, link: int, point: Array) -> Array:
        """Return the map from velocities to a link's twist at a world point, as last laid out."""
        return links.jacobian(self.world, link, point)


def tied(rows: Array) -> Mask:
    """Return the coordinates that any row binds. The others need no linear algebra."""
    return abs(rows).max(axis=0, initial=0.0) > 1e-9


def null_space(matrix: Array, cutoff: float = IMPLIED) -> Array:
    """Return an orthonormal basis of what a matrix with entries near 1 takes to almost nothing."""
    if not matrix.size:
        return np.eye(matrix.shape[1])
    _, sizes, directions = np.linalg.svd(matrix)
    return directions[(sizes > cutoff).sum() :].T


def least_squares(matrix: Array, right: Array, cutoff: float = IMPLIED) -> Array:
    """Return the shortest best solution, blind to what `null_space` counts as nothing."""
    if not matrix.size:
        return np.zeros((matrix.shape[1], *right.shape[1:]))
    outputs, sizes, inputs = np.linalg.svd(matrix, full_matrices=False)
    rank = (sizes > cutoff).sum()
    return (inputs[:rank].T / sizes[:rank]) @ (outputs[:, :rank].T @ right)


def independent(vectors: Array, *, least: float = 1e-3, floor: float = 1e-7) -> list[int]:
    """Return which rows add a direction: by `least` of their own length, plus `floor`."""
    left, chosen = np.array(vectors), []
    for index, vector in enumerate(vectors):
        share = np.linalg.norm(left[index])
        if share > least * np.linalg.norm(vector) + floor:
            chosen.append(index)
            left -= np.outer(left @ left[index], left[index]) / share**2
    return chosen


def _kinematic(model: Model) -> Model:
    """Kinematics knows no forces, so a compliant mimic joint simply follows its leader."""
    if not isinstance(model, Model):
        return model  # for the engine to refuse
    couplings = tuple(
        dataclasses.replace(tie, natural_frequency=0.0) if isinstance(tie, Mimic) else tie
        for tie in model.couplings
    )
    return repair_limits(model.replace(couplings=couplings))

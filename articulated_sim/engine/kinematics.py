"""A model's poses and constraints, with no masses and no time."""

from __future__ import annotations

from typing import NamedTuple

from numpy.typing import ArrayLike

from articulated_sim.engine.settings import Settings
from articulated_sim.engine.worlds.linearisation import hard_rows
from articulated_sim.engine.worlds.settling import settle_first
from articulated_sim.engine.worlds.world import World
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array


class Linearised(NamedTuple):
    """Gaps that are zero in a closed pose, and their Jacobian on the velocities of `dof_names`."""

    gaps: Array
    jacobian: Array


class Kinematics:
    """A pose of a model, which starts as the nearest closed one to the model's own.

    Attributes:
        positions: A writable view, in the order of `dof_names`.
        gap: What is left open at the start, if the loops cannot close [m or rad].
    """

    def __init__(self, model: Model, *, gravity: ArrayLike | None = None) -> None:
        settings = Settings.checked(model, gravity=gravity)
        self.world = world = World(model.replace(contact=None), settings)
        self.positions = world.positions[: world.layout.public]
        world.velocities[:] = 0.0
        world.mark_settled()
        self.gap = settle_first(world, world.positions != 0)

    def constraints(self) -> Linearised:
        """Return the hard rows: locked axes, ties, and the entries of loop joints."""
        gaps, jacobian, _ = hard_rows(self.world)
        return Linearised(gaps, jacobian[:, : len(self.positions)])

    def moved(self, positions: Array, velocities: Array) -> Array:
        """Return all coordinates after a second at these velocities; rotations are composed."""
        world = self.world
        world.positions[:], world.velocities[:] = positions, velocities
        world.kernels.coast()
        return world.positions.copy()

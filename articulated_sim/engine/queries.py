"""What a `Simulation` and a `Batch` answer about their present state."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.engine import configurations, inputs
from articulated_sim.engine.calls.answers import Question
from articulated_sim.engine.worlds.contacts import penetration
from articulated_sim.engine.worlds.linearisation import widest_gap
from articulated_sim.engine.worlds.links import energy
from articulated_sim.engine.worlds.worlds import Worlds
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

INPUTS: dict[Question, str] = {"inverse_dynamics": "accelerations", "forward_dynamics": "efforts"}


class Queries:
    """Shapes are those of one world; a batch adds a leading axis. `out` takes the result.

    The dynamics are the tree's, ``M a + coriolis + gravity = effort``, with armature in M. The
    entries of a joint that closes a loop, or is off, are zero in all of them.
    """

    model: Model
    positions: Any
    _worlds: Worlds

    def _ask(self, question: Question, out: Array | None, given: Any = None) -> Array:
        """Return what the back end computes, from `given` values by name or in an array."""
        if isinstance(question, tuple):
            self.model.link_index(question[1])
        elif question in INPUTS:
            zeros = np.zeros_like(self.positions)
            given = inputs.overlay(self.model, zeros, given, INPUTS[question])[0]
        result = self._worlds.answer(question, given, out)
        return result if result is out else inputs.deliver(result, out)

    def link_pose(self, link: str, *, out: Array | None = None) -> Array:
        """Return a link's pose in the world, shape (4, 4)."""
        return self._ask(("link_pose", link), out)

    def link_poses(self, *, out: Array | None = None) -> Array:
        """Return every link's pose in the world, shape (links, 4, 4)."""
        return self._ask("link_poses", out)

    def link_velocity(self, link: str, *, out: Array | None = None) -> Array:
        """Return the velocity of a link's origin [m/s], then its spin [rad/s], in world axes."""
        return inputs.deliver(self.link_velocities()[..., self.model.link_index(link), :], out)

    def link_velocities(self, *, out: Array | None = None) -> Array:
        """Return every link's `link_velocity`, shape (links, 6)."""
        return self._ask("link_velocities", out)

    def jacobian(self, link: str, *, out: Array | None = None) -> Array:
        """Return the map from `velocities` to `link_velocity`, shape (6, dofs)."""
        return self._ask(("jacobian", link), out)

    def jacobian_rate(self, link: str, *, out: Array | None = None) -> Array:
        """Return the rate of `jacobian` at the present velocities, shape (6, dofs)."""
        return self._ask(("jacobian_rate", link), out)

    def mass_matrix(self, *, out: Array | None = None) -> Array:
        """Return M, shape (dofs, dofs)."""
        return self._ask("mass_matrix", out)

    def inverse_mass_matrix(self, *, out: Array | None = None) -> Array:
        """Return the map from efforts to the accelerations that they add, shape (dofs, dofs)."""
        return self._ask("inverse_mass_matrix", out)

    def coriolis_matrix(self, *, out: Array | None = None) -> Array:
        """Return C, for which ``C @ velocities`` is `coriolis_forces` and M's rate is C + C'."""
        return self._ask("coriolis_matrix", out)

    def gravity_forces(self, *, out: Array | None = None) -> Array:
        """Return the efforts that hold the tree against gravity [N m or N]."""
        return self._ask("gravity_forces", out)

    def coriolis_forces(self, *, out: Array | None = None) -> Array:
        """Return the efforts that balance Coriolis and centrifugal forces [N m or N]."""
        bias = self.inverse_dynamics(np.zeros_like(self.positions))
        return inputs.deliver(bias - self.gravity_forces(), out)

    def inverse_dynamics(self, accelerations: inputs.Values, *, out: Array | None = None) -> Array:
        """Return the efforts that give these accelerations, with no friction, drag or limit."""
        return self._ask("inverse_dynamics", out, accelerations)

    def forward_dynamics(self, efforts: inputs.Values, *, out: Array | None = None) -> Array:
        """Return the accelerations under these efforts and gravity: `inverse_dynamics` undone."""
        return self._ask("forward_dynamics", out, efforts)

    def joint_wrench(self, joint: str, *, out: Array | None = None) -> Array:
        """Return the force [N], then the torque [N m], of a joint on its child.

        They are in the joint's child frame, and include its drive, limits and friction as they
        would act in a step from the present state.
        """
        if all(joint != each.name for each in self.model.all_joints):
            self.model.joint(joint)
        return inputs.deliver(self._worlds.joint_wrench(joint), out)

    def contact_wrenches(self, *, out: Array | None = None) -> Array:
        """Return the net contact force and torque on each link, as in `link_wrenches`."""
        return self._ask("contact_wrenches", out)

    def contact_wrench(self, link: str, *, out: Array | None = None) -> Array:
        """Return the net contact force [N] and torque [N m] at a link's origin, in world axes."""
        index = self.model.link_index(link)
        return inputs.deliver(self.contact_wrenches()[..., index, :], out)

    def penetration(self) -> Any:
        """Return the deepest overlap of any two shapes that may touch [m]."""
        return self._worlds.stacked(penetration)

    def center_of_mass(self, *, out: Array | None = None) -> Array:
        """Return the centre of mass of all links, in the world [m]."""
        return inputs.deliver(self._worlds.answer("centroid")[..., 6:], out)

    def momentum(self, *, out: Array | None = None) -> Array:
        """Return the linear momentum [kg m/s], then the angular one about the centre of mass."""
        return inputs.deliver(self._worlds.answer("centroid")[..., :6], out)

    def centroidal_matrix(self, *, out: Array | None = None) -> Array:
        """Return the map from `velocities` to `momentum`, shape (6, dofs)."""
        return inputs.deliver(self._worlds.answer("centroidal")[..., :6, :], out)

    def centroidal_matrix_rate(self, *, out: Array | None = None) -> Array:
        """Return the rate of `centroidal_matrix` at the present velocities, shape (6, dofs)."""
        return inputs.deliver(self._worlds.answer("centroidal")[..., 6:, :], out)

    def integrate(self, positions: ArrayLike, velocities: ArrayLike, dt: float = 1.0) -> Array:
        """Return the positions after `dt` [s] at steady velocities, with rotations composed.

        Both have shape (..., dofs). The state stays as it is, and no limit or loop is heeded.
        """
        return configurations.integrate(self.model, positions, velocities, dt)

    def difference(self, start: ArrayLike, end: ArrayLike) -> Array:
        """Return the velocities that `integrate` takes from one of two positions to the other."""
        return configurations.difference(self.model, start, end)

    def energy(self) -> Any:
        """Return the energy of motion, gravity, springs, tendons and soft limits [J]."""
        return self._worlds.stacked(energy)

    def loop_error(self) -> Any:
        """Return the widest gap of any loop [m]."""
        return self._worlds.stacked(widest_gap)

"""A pose that a mechanism was solved for."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from articulated_sim.errors import InputError
from articulated_sim.mechanism import rates
from articulated_sim.model.findings import Finding
from articulated_sim.model.rotations import Array

if TYPE_CHECKING:
    from articulated_sim.mechanism.inputs import Inputs
    from articulated_sim.mechanism.solver import Hold

Self = TypeVar("Self", bound="Solution")


class Solution:
    """A pose and its motion. It never changes, and computes what is asked of it on first use.

    Attributes:
        residual: The widest gap, in a loop or between a driven axis and its value [m or rad].
        blame: The joint or the limit that stopped the solve, or None if it converged.
    """

    def __init__(
        self,
        inputs: Inputs,
        hold: Hold,
        state: Array,
        residual: float,
        blame: Finding | None = None,
        given_rates: Array | None = None,
    ) -> None:
        self._inputs, self._hold, self._state, self._given_rates = inputs, hold, state, given_rates
        self.residual, self.blame = residual, blame

    @property
    def converged(self) -> bool:
        """Whether the residual is within the tolerance."""
        return self.blame is None

    @cached_property
    def iterations(self) -> int:
        """How many Newton steps it took."""
        return self._inputs.linkage.report_in(self._state)[0]

    @property
    def driven(self) -> tuple[str, ...]:
        """The axes that drove it: those that were named, and the drives that stood still."""
        return self._hold.driven

    def checked(self: Self) -> Self:
        """Return it if it converged, and else raise `InputError` with its blame."""
        if self.blame:
            raise InputError(f"{self.blame.subject}: {self.blame.message}")
        return self

    @cached_property
    def positions(self) -> Mapping[str, float]:
        """By name [rad or m]."""
        return self._by_name(self._positions)

    @cached_property
    def velocities(self) -> Mapping[str, float]:
        """By name [rad/s or m/s]."""
        return self._by_name(self._velocities)

    @cached_property
    def accelerations(self) -> Mapping[str, float]:
        """By name [rad/s^2 or m/s^2]."""
        return self._by_name(self._accelerations)

    @property
    def position_array(self) -> Array:
        """Read-only, in the order of `dof_names`."""
        return self._public(self._positions)

    @property
    def velocity_array(self) -> Array:
        """Read-only, in the order of `dof_names`."""
        return self._public(self._velocities)

    @property
    def acceleration_array(self) -> Array:
        """Read-only, in the order of `dof_names`."""
        return self._public(self._accelerations)

    def link_pose(self, link: str) -> Array:
        """Return a link's pose in the world, shape (4, 4)."""
        linkage = self._inputs.linkage
        linkage.lay_out(self._positions)
        return linkage.poses(linkage.model.link_index(link))

    def link_poses(self) -> Array:
        """Return every link's pose in the world, shape (links, 4, 4)."""
        self._inputs.linkage.lay_out(self._positions)
        return self._inputs.linkage.poses()

    def link_velocity(self, link: str) -> Array:
        """Return the velocity of a link's origin, then its angular velocity, in world axes."""
        velocities = self._velocities
        return self._jacobian(link) @ velocities

    def link_acceleration(self, link: str) -> Array:
        """Return the acceleration of a link's origin, then its angular one, in world axes."""
        linkage, index = self._inputs.linkage, self._inputs.linkage.model.link_index(link)
        origin = self.link_pose(link)[:3, 3]
        linkage.accelerate(self._positions, self._velocities, self._accelerations)
        return linkage.accelerations(origin, index)

    def _jacobian(self, link: str) -> Array:
        linkage = self._inputs.linkage
        linkage.lay_out(self._positions)
        return linkage.jacobian(linkage.model.link_index(link))

    @property
    def _positions(self) -> Array:
        return self._inputs.linkage.positions_in(self._state)

    @cached_property
    def _rows(self) -> Array:
        return self._inputs.linkage.rows(self._positions)

    @cached_property
    def _velocities(self) -> Array:
        return self._rates(0, 0.0)

    @cached_property
    def _accelerations(self) -> Array:
        return self._rates(1, rates.drift(self._inputs.linkage, self._positions, self._velocities))

    def _rates(self, order: int, drift: Array | float) -> Array:
        linkage, held = self._inputs.linkage, self._hold.mask
        if self._given_rates is None:
            return np.zeros(linkage.count)
        heading = linkage.heading_in(self._state)
        guess = rates.along_heading(linkage, held, self._given_rates[order], heading)
        return rates.follow(linkage, self._rows, linkage.movable & ~held, guess, drift)

    def _by_name(self, values: Array) -> dict[str, float]:
        return dict(zip(self._inputs.linkage.model.dof_names, values.tolist(), strict=False))

    def _public(self, values: Array) -> Array:
        view = values[: self._inputs.linkage.public]
        view.flags.writeable = False
        return view

    def _summary(self) -> str:
        outcome = f"stopped by {self.blame.subject!r}" if self.blame else "converged"
        return f"{outcome}, residual {self.residual:.2g}"

    def __repr__(self) -> str:
        driven = ", ".join(f"{name}={self.positions[name]:.6g}" for name in self.driven)
        return f"<{type(self).__name__} {driven}: {self._summary()}>"

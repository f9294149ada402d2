"""What a simulation or a mechanism must provide to be commanded and paced."""

from __future__ import annotations

from typing import NamedTuple, Protocol

from articulated_sim.model.findings import Finding
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commands import Indices, Warn
from articulated_sim.runtime.interface import ByName, Moving


class Stall(NamedTuple):
    """The `dofs` that could go no further, and a `warning`, or "" if it is no news."""

    dofs: Indices
    warning: str


class Plant(Moving, Protocol):
    """A state that takes commands and steps of `dt` [s]. `restore` may put its `time` back."""

    model: Model
    dt: float

    @property
    def findings(self) -> tuple[Finding, ...]:
        """All that it assumes about the model."""

    def loop_error(self) -> float:
        """Return the widest gap in a loop [m]."""

    def bounds(self) -> Array:
        """Return lower and upper positions, maximum velocities and efforts, shape (4, dofs)."""

    def apply(self, dofs: Indices, values: Array, spans: Array | None = None) -> None:
        """Take checked positions, velocities and efforts (3, dofs); NaN is not commanded.

        `spans` are the times that targets may take to the positions of a stream [s], or 0.
        """

    def warn_if_idle(self, dofs: Indices, values: Array, warn: Warn) -> None:
        """Warn, once, if a user's command that was just applied can have no effect."""

    def run(self, steps: int, path: Array | None) -> Stall | None:
        """Take steps. `path` (3, steps, all dofs) has the commands for the end of each, or NaN."""

    def place(self, positions: ByName) -> None:
        """Put some axes where told, and stop all motion."""

    def restore(self) -> None:
        """Go back to the first state."""

    def expire(self, before: float) -> float:
        """Remove the loads that came by that time; return when the oldest left came."""

"""The one interface that front ends show and command."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Protocol, runtime_checkable

from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

ByName = Mapping[str, float]


class Moving(Protocol):
    """A mechanism's present state.

    Arrays follow `model.dof_names`. They may be views that the next call changes: read them only.
    """

    @property
    def model(self) -> Model:
        """What moves."""

    @property
    def time(self) -> float:
        """Its clock [s]."""

    @property
    def positions(self) -> Array:
        """[rad or m]."""

    @property
    def velocities(self) -> Array:
        """[rad/s or m/s]."""

    @property
    def efforts(self) -> Array:
        """What each actuator exerts [N m or N]."""

    @property
    def targets(self) -> Array:
        """The position that each drive was last told to reach [rad or m]."""

    def link_poses(self) -> Array:
        """Return the world poses, shape (links, 4, 4), in the order of `model.link_names`."""


@runtime_checkable
class Live(Moving, Protocol):
    """A mechanism that moves as the wall clock runs. No call waits, and none is thread-safe."""

    @property
    def paused(self) -> bool:
        """Whether `advance` leaves it as it is."""

    def advance(self) -> int:
        """Catch up with the wall clock, and return the number of steps taken."""

    def command(
        self,
        *,
        positions: ByName | None = None,
        velocities: ByName | None = None,
        efforts: ByName | None = None,
    ) -> None:
        """Command some joint axes. A bad command raises InputError and changes nothing."""

    def place(self, positions: ByName) -> None:
        """Put some joint axes at once where told, at rest, and hold them there if driven."""

    def pause(self) -> None:
        """Stop the clock."""

    def resume(self) -> None:
        """Start the clock again, without making up for the pause."""

    def reset(self, *, rewind: bool = False) -> None:
        """Go back to the first state and drop all commands; with `rewind`, the clock too."""


def as_arrays(
    positions: ByName | None, velocities: ByName | None, efforts: ByName | None
) -> tuple[list[str], list[float], list[float], list[float]]:
    """Return a command as in a JointState: names, then three arrays with NaN for what is absent."""
    modes = [mode or {} for mode in (positions, velocities, efforts)]
    names = list({name: None for mode in modes for name in mode})
    first, second, third = ([mode.get(name, math.nan) for name in names] for mode in modes)
    return names, first, second, third

"""A trajectory as it is asked for, and how closely it must be followed."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

import numpy as np

from articulated_sim.errors import InputError, UnknownNameError
from articulated_sim.model.rotations import Array

_FIELDS = ("positions", "velocities", "accelerations", "efforts")


class LateTrajectoryError(InputError):
    """A trajectory's start stamp puts its end in the past."""


@dataclass(frozen=True)
class Waypoint:
    """A state at `time` [s] from the start. Each array matches the joints' names, or is empty."""

    time: float
    positions: Sequence[float]
    velocities: Sequence[float] = ()
    accelerations: Sequence[float] = ()
    efforts: Sequence[float] = ()


@dataclass(frozen=True)
class Trajectory:
    """Waypoints for some joint axes, from `start` on the live clock [s], or from now.

    An endless hinge takes its positions in the turn that it is in, if the trajectory `wraps` or
    its first point is at the time 0, and so describes the present.
    """

    names: Sequence[str]
    waypoints: Sequence[Waypoint]
    _: KW_ONLY
    start: float | None = None
    wraps: bool = False

    def times(self) -> Array:
        """Return the waypoints' times, which must rise from 0 or later."""
        if not self.names or not self.waypoints:
            raise InputError("The trajectory has no joints or no points. Give one of each or more.")
        times = [point.time for point in self.waypoints]
        for index, time in enumerate(times):
            if not 0 <= time < math.inf:
                raise InputError(f"Point {index} is at {time:g} s. Give a time from 0 on.")
            if index and time <= times[index - 1]:
                raise InputError(
                    f"Point {index} is at {time:g} s, and the one before at "
                    f"{times[index - 1]:g} s. Give times that rise."
                )
        return np.array(times, float)

    def values(self) -> Array:
        """Return the four arrays of each waypoint, shape (points, 4, names); NaN if not given."""
        values = np.full((len(self.waypoints), len(_FIELDS), len(self.names)), np.nan)
        present = np.zeros((*values.shape[:2], 1), bool)
        for index, point in enumerate(self.waypoints):
            for row, name in enumerate(_FIELDS):
                given = getattr(point, name)
                if row and not len(given):
                    continue
                if len(given) != len(self.names):
                    raise InputError(
                        f"Point {index} has {len(given)} {name} for {len(self.names)} joints. "
                        "Give one for each joint."
                    )
                values[index, row], present[index, row] = given, True
        for index, row, column in np.argwhere(present & ~np.isfinite(values))[:1]:
            raise InputError(
                f"The {_FIELDS[row]} of point {index} have {values[index, row, column]} for "
                f"{self.names[column]!r}. Give finite numbers."
            )
        return values


@dataclass(frozen=True)
class Tolerance:
    """The largest errors allowed to one joint axis [rad, rad/s, rad/s^2]."""

    position: float = math.inf
    velocity: float = math.inf
    acceleration: float = math.inf


@dataclass(frozen=True, kw_only=True)
class Tolerances:
    """When a trajectory has failed or succeeded.

    Attributes:
        path: By joint axis, until the last waypoint's time.
        goal: By joint axis, to be met at that time or later.
        goal_time: How much later [s].
    """

    path: Mapping[str, Tolerance] = field(default_factory=dict)
    goal: Mapping[str, Tolerance] = field(default_factory=dict)
    goal_time: float = math.inf


def tolerance_bounds(tolerances: Mapping[str, Tolerance], names: Sequence[str]) -> Array:
    """Return the bounds on position, velocity and acceleration errors, shape (3, names)."""
    for name in tolerances:
        if name not in names:
            raise UnknownNameError.among("joint of the trajectory", name, names)
    rows = [tolerances.get(name, Tolerance()) for name in names]
    bounds = np.array([(row.position, row.velocity, row.acceleration) for row in rows]).T
    if not (bounds > 0).all():
        row, column = np.argwhere(~(bounds > 0))[0]
        raise InputError(
            f"A tolerance for {names[column]!r} is {bounds[row, column]:g}. Give a positive number."
        )
    return bounds

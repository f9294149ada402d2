"""From waypoints to the samples of a cycle."""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim._fields import Fields
from articulated_sim.errors import ArticulationError, InputError
from articulated_sim.mechanism.motion.move import Move, profile_of
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.motion import Profile
from articulated_sim.model.rotations import Array, Vector3

if TYPE_CHECKING:
    from articulated_sim.mechanism.mechanism import Mechanism

SHORTEST_TIME, _LONGEST_TIME = 1e-9, 1e9  # s
_SAMPLES = 600  # spread over the cycle by time
_SAMPLES_A_MOVE = 60
_LARGEST_STEP = 0.05  # rad or m between samples, so that a move of many turns keeps its peaks
_ASSUMED_DURATION = 1.0  # s
_SMOOTH = np.polynomial.Polynomial([0, 0, 0, 10, -15, 6])  # from 0 to 1 with the least jerk


@dataclass(frozen=True)
class Waypoint:
    """A pose at which a cycle comes to rest: drive positions, or a target for a link.

    Attributes:
        positions: By drive [rad or m]. Drives that are left out stay where they are.
        link: The link to bring to `target`, by `Mechanism.reach`.
        target: A point or a 4x4 pose, in the world.
        point: On the link, in its frame [m].
        duration: Of the move that ends here [s]; with profiles, the least that it takes.
        dwell: The rest here [s].
    """

    positions: Mapping[str, float] = field(default_factory=dict)
    _: KW_ONLY
    link: str | None = None
    target: ArrayLike | None = None
    point: Vector3 = (0.0, 0.0, 0.0)
    duration: float = 0.0
    dwell: float = 0.0

    def __post_init__(self) -> None:
        fields = Fields(self)
        if not isinstance(self.positions, Mapping):
            raise fields.error(f"positions is {self.positions!r}. Map drives to their positions.")
        fields.store("positions", {k: fields.number(k, v) for k, v in self.positions.items()})
        fields.vector("point", 3)
        fields.numbers("duration", "dwell", least=0)
        for name in "duration", "dwell":
            if (time := getattr(self, name)) and not SHORTEST_TIME <= time <= _LONGEST_TIME:
                span = f"{SHORTEST_TIME:g} to {_LONGEST_TIME:g} s"
                raise fields.error(f"{name} is {time:g} s. Give {span}, or 0.")
        if (self.link is None) != (self.target is None) or (self.link and self.positions):
            raise fields.error("give either positions, or a link and its target.")


class _Smooth:
    """A move of the least jerk, or a rest. It answers as a `Move` does."""

    def __init__(self, start: Array, end: Array, duration: float) -> None:
        self._start, self._end, self.duration = start, end, duration
        self.switches = np.array([0, duration])

    def sample(self, times: Array) -> Array:
        phase = times[:, None] / self.duration
        shares = np.array([_SMOOTH.deriv(n)(phase) / self.duration**n for n in range(3)])
        states = shares * (self._end - self._start)
        states[0] += self._start
        return states


def plan(
    mechanism: Mechanism,
    waypoints: Iterable[Waypoint | Mapping[str, float]],
    profiles: Profile | Mapping[str, Profile] | None,
) -> tuple[list[str], Array, Array, tuple[Finding, ...]]:
    """Return the drives, the times, the states (3, samples, drives) and what was assumed."""
    points = [point if isinstance(point, Waypoint) else Waypoint(point) for point in waypoints]
    names, stops = _stops(copy.copy(mechanism), points)
    planner = _Planner(mechanism, names, profiles)
    pieces: list[Move | _Smooth] = []
    for index, (point, end) in enumerate(zip(points, stops, strict=True)):
        start = stops[max(index - 1, 0)]
        if (start != end).any():
            pieces.append(planner.move(start, end, point.duration, f"waypoint {index + 1}"))
        elif point.duration:
            pieces.append(_Smooth(end, end, point.duration))
        if point.dwell:
            pieces.append(_Smooth(end, end, point.dwell))
    if not pieces:
        raise InputError("The cycle takes no time. Give two waypoints that differ, or a dwell.")
    starts = np.cumsum([0.0, *(piece.duration for piece in pieces)])
    local = [_sample_times(piece, starts[-1]) for piece in pieces]
    times = np.concatenate([start + t for start, t in zip(starts, local, strict=False)])
    states = np.concatenate([p.sample(t) for p, t in zip(pieces, local, strict=True)], axis=1)
    rest = np.array([[stops[-1]], [0 * stops[-1]], [0 * stops[-1]]])
    times, distinct = np.unique(np.append(times, starts[-1]), return_index=True)
    return names, times, np.hstack([states, rest])[:, distinct], tuple(planner.findings)


def _stops(mechanism: Mechanism, points: list[Waypoint]) -> tuple[list[str], Array]:
    """Return the drives that the waypoints move, and their positions at each."""
    named = list(dict.fromkeys(name for point in points for name in point.positions))
    if any(point.link for point in points) or not named:
        named = list(dict.fromkeys([*named, *mechanism.driven]))
    poses = []
    for number, point in enumerate(points, 1):
        try:
            poses.append(_visit(mechanism, point))
        except ArticulationError as error:
            raise type(error)(f"Waypoint {number}: {error}") from None
    return named, np.reshape([[pose[name] for name in named] for pose in poses], (-1, len(named)))


def _visit(mechanism: Mechanism, point: Waypoint) -> Mapping[str, float]:
    if point.link is None or point.target is None:
        return mechanism.solve(point.positions).checked().positions
    reach = mechanism.reach(point.link, point.target, point=point.point)
    return reach.checked().positions


def _sample_times(piece: Move | _Smooth, total: float) -> Array:
    """Return times that include both sides of every jump in acceleration, but not the end."""
    travel = abs(np.diff(piece.sample(np.array([0, piece.duration]))[0], axis=0)).max()
    wanted = max(_SAMPLES * piece.duration / total, _SAMPLES_A_MOVE * bool(travel))
    wanted = max(wanted, min(2 * travel / _LARGEST_STEP, 100 * _SAMPLES))
    phases = []
    for start, end in itertools.pairwise(piece.switches):
        count = max(math.ceil(wanted * (end - start) / piece.duration), 4)
        phases.append(np.linspace(start, end - 1e-6 * (end - start), count + 1))
    return np.concatenate(phases)


class _Planner:
    """Chooses each move's law, and notes what it has to assume."""

    def __init__(
        self,
        mechanism: Mechanism,
        names: list[str],
        profiles: Profile | Mapping[str, Profile] | None,
    ) -> None:
        given = profiles if isinstance(profiles, Mapping) else dict.fromkeys(names, profiles)
        for name, profile in given.items():
            mechanism.model.dof_index(name)
            if not isinstance(profile, Profile | None):
                raise InputError(f"The profile of {name!r} is {profile!r}. Give a Profile.")
        dofs = [mechanism.model.dof(name) for name in names]
        self._profiles = [given.get(n) or profile_of(d) for n, d in zip(names, dofs, strict=True)]
        self._speeds = np.array([dof.max_velocity or math.inf for dof in dofs])
        self._names = names
        self.findings: list[Finding] = []

    def move(self, start: Array, end: Array, duration: float, subject: str) -> Move | _Smooth:
        moving = {self._names[i]: self._profiles[i] for i in np.flatnonzero(start != end)}
        if bare := [name for name, profile in moving.items() if profile is None]:
            if not duration:
                least = (_SMOOTH.deriv()(0.5) * abs(end - start) / self._speeds).max()
                duration = max(_ASSUMED_DURATION, float(least))
                message = (
                    f"It has no duration and {bare[0]!r} has no profile, so the move takes "
                    f"{duration:.3g} s. Give one or the other."
                )
                self._warn("duration_assumed", subject, message)
            elif len(bare) < len(moving):
                message = f"{bare[0]!r} has no profile, so this move uses none. Give it one."
                self._warn("profile_unused", subject, message)
            return _Smooth(start, end, duration)
        for name, profile in moving.items():
            if profile and math.isinf(profile.acceleration):
                message = (
                    "Its profile starts and stops at once, and the effort of that is not counted. "
                    "Give the profile an acceleration."
                )
                self._warn("acceleration_unbounded", name, message)
        at_rest = Profile(1.0, 1.0)
        move = Move([p or at_rest for p in self._profiles], start, end, duration=duration)
        if duration and move.duration > duration * (1 + 1e-9):
            message = f"The profiles need {move.duration:.4g} s to get there, not {duration:g} s."
            self._warn("duration_exceeded", subject, f"{message} Raise their limits.")
        return move

    def _warn(self, code: str, subject: str, message: str) -> None:
        if (finding := Finding(code, Severity.WARNING, subject, message)) not in self.findings:
            self.findings.append(finding)

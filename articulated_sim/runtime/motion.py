"""A trajectory while it runs: its targets, its errors and how it ends."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commands import Indices
from articulated_sim.runtime.spline import Spline
from articulated_sim.runtime.trajectory import Tolerances, tolerance_bounds

# Times are sums of steps, so one that should equal a waypoint's may fall just short of it [s].
ROUND_OFF = 1e-9


class Status(Enum):
    """Whether a motion runs, or why it has ended."""

    RUNNING = auto()
    SUCCEEDED = auto()
    CANCELED = auto()
    REPLACED = auto()
    OFF_PATH = auto()
    OFF_GOAL = auto()
    FAILED = auto()


class Lead(NamedTuple):
    """The `spline` of a replaced trajectory, which its axes' `names` follow `until` a time [s]."""

    until: float
    spline: Spline
    names: tuple[str, ...]


class Motion:
    """One trajectory, on the clock of the steps taken.

    Args:
        names: Its joint axes.
        dofs: Their places in the model.
        times: Of the knots [s].
        knots: Positions, velocities, accelerations and efforts, shape (knots, 4, names).
        tolerances: When it fails or succeeds.
        now: When it was asked for [s].
        leads: What its axes follow before it starts, the earliest first.

    Attributes:
        asked: The last positions as they were asked for, before any limit.
        owner: The name of the controller that runs it, if it has one.
        reason: A sentence on why it ended.
        desired: Its latest positions and velocities, shape (2, names).
        errors: Desired less actual position, velocity and acceleration, shape (3, names).
        watcher: Called when it has been compared with the state, and when it has ended.
    """

    def __init__(
        self,
        names: Sequence[str],
        dofs: Indices,
        times: Array,
        knots: Array,
        tolerances: Tolerances,
        now: float,
        leads: Sequence[Lead] = (),
    ) -> None:
        self.leads, self.owner = leads, ""
        self.names, self.dofs = tuple(names), dofs
        self.status, self.reason = Status.RUNNING, ""
        with np.errstate(all="ignore"):
            self.spline = Spline(times, knots[:, :3])
        if not self.spline.finite:
            raise InputError("The trajectory's numbers overflow. Give smaller ones, or more time.")
        self.efforts = None
        if not np.isnan(knots[:, 3]).all():
            efforts = np.full_like(knots[:, :3], np.nan)
            efforts[:, 0] = np.nan_to_num(knots[:, 3])
            self.efforts = Spline(times, efforts)
        self.final_positions = self.asked = knots[-1, 0]
        self.desired = self.sample(np.array([now]))[:, 0]
        self.errors = np.zeros((3, len(dofs)))
        self._path = tolerance_bounds(tolerances.path, names)
        self._goal = tolerance_bounds(tolerances.goal, names)
        self._end = float(times[-1]) - ROUND_OFF
        self._deadline = self._end + tolerances.goal_time
        self._started = self._judged = now
        self.watcher: Callable[[Motion], None] = lambda motion: None

    @property
    def elapsed(self) -> float:
        """The time from when it was asked for to that of `desired` and `errors` [s]."""
        return self._judged - self._started

    def sample(self, times: Array) -> Array:
        """Return the positions and the velocities at rising times, shape (2, times, names)."""
        samples = self.spline.sample(times)
        for until, spline, names in reversed(self.leads):
            if early := int(times.searchsorted(until)):
                theirs = spline.sample(times[:early])
                for name in set(names).intersection(self.names):
                    samples[:, :early, self.names.index(name)] = theirs[:, :, names.index(name)]
        return samples

    def judge(self, now: float, positions: Array, velocities: Array) -> None:
        """Compare the model's state with `desired`, and end if the tolerances say so."""
        errors, before = self.errors, self.errors[1].copy()
        errors[0] = self.desired[0] - positions[self.dofs]
        errors[1] = self.desired[1] - velocities[self.dofs]
        errors[2] = (errors[1] - before) / (now - self._judged)
        self._judged = now
        if now < self._end:
            if excess := self._excess(self._path):
                self.end(Status.OFF_PATH, f"It left the path: {excess}.")
        else:
            errors[0] = self.asked - positions[self.dofs]
            self._judge_goal(now)
        if self.status is Status.RUNNING:
            self.watcher(self)

    def _judge_goal(self, now: float) -> None:
        past_limit = (abs(self.asked - self.final_positions) > self._goal[0]).any()
        if not (excess := self._excess(self._goal)):
            self.end(Status.SUCCEEDED, "It reached the goal.")
        elif past_limit:
            self.end(Status.OFF_GOAL, f"The goal is past a joint's limit: {excess}.")
        elif now > self._deadline:
            self.end(Status.OFF_GOAL, f"It missed the goal: {excess}.")

    def end(self, status: Status, reason: str) -> None:
        """Note why it stopped running."""
        self.status, self.reason = status, reason
        self.watcher(self)

    def _excess(self, bounds: Array) -> str:
        beyond = abs(self.errors) > bounds
        if not beyond.any():
            return ""
        row, column = np.argwhere(beyond)[0]
        return (
            f"the {('position', 'velocity', 'acceleration')[row]} error of {self.names[column]!r} "
            f"is {self.errors[row, column]:.3g}, and the tolerance {bounds[row, column]:g}"
        )

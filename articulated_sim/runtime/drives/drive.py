"""The control loop of a wheeled base."""

from __future__ import annotations

import math

import numpy as np

from articulated_sim.errors import InputError
from articulated_sim.model.joint import Joint
from articulated_sim.model.rotations import Array, matrix_from_vector
from articulated_sim.runtime.commands import dof_indices, refuse_huge
from articulated_sim.runtime.drives.kinematics import Steered
from articulated_sim.runtime.drives.spec import DriveSpec, Source, Turn
from articulated_sim.runtime.motion import ROUND_OFF
from articulated_sim.runtime.runner import Runner

_AT_ONCE = 1e-12  # a period in which only what has no limit changes [s]


class Drive:
    """A `Routine` that takes a base to the last twist within its limits, and counts its way.

    Args:
        live: What it commands.
        spec: The drive.
        prefix: What comes before its joints' names in the model of `live`.
        timeout: After which it brakes, unless `spec` has its own [s].
    """

    def __init__(self, live: Runner, spec: DriveSpec, prefix: str, timeout: float) -> None:
        self._live, self.spec, self._kinematics = live, spec, spec.kinematics
        self._names = [prefix + name for name in spec.interfaces]
        self._count = len(spec.kinematics.wheels)
        self._timeout = timeout if spec.timeout is None else spec.timeout
        self._open_loop = spec.odometry is not None and spec.odometry.source is Source.COMMANDS
        self.look_up()
        self.reset()

    def look_up(self, base: Joint | None = None) -> None:
        """Find its joints in the present model, in which the robot floats by the joint `base`."""
        self._base = base
        self._dofs = dof_indices(self._live.model, self._names)

    def reset(self) -> None:
        self._wanted, self._twist = np.zeros(3), np.zeros(3)
        self._since, self._busy = -math.inf, False
        self._sent = self._revisions = np.full(len(self._dofs), -1.0)
        self._pose = (0.0, 0.0, 0.0)
        self._seen = self._live.positions[self._dofs], self._live.plant.time

    def command(self, twist: Array) -> None:
        """Aim for a speed ahead, a speed to the left [m/s] and a turn to the left [rad/s]."""
        if not (abs(twist) < 1e9).all():
            raise InputError(
                f"The speed is {twist[0]:g} and the turn {twist[2]:g}. Give finite numbers."
            )
        live, dofs = self._live, self._dofs
        taken = live.commander.revisions[dofs] != self._revisions
        present = np.append(live.velocities[dofs[: self._count]], live.targets[dofs[self._count :]])
        if taken.any():
            self._sent = np.where(taken, present, self._sent)
            self._twist = self._kinematics.twist(*np.split(self._sent, [self._count]))
        self._revisions = live.commander.revisions[dofs]
        self._wanted, self._since = twist, live.plant.time
        self._steer(_AT_ONCE)

    def stop(self) -> None:
        """Brake, if it drives."""
        self._busy |= bool(self._wanted.any())
        self._wanted = np.zeros(3)

    def update(self, period: float) -> None:
        live = self._live
        if self.spec.odometry:
            self._pose, self._seen = self.pose(), (live.positions[self._dofs], live.plant.time)
        timeout = min(self._timeout, live.commander.command_timeout)
        if self._since > -math.inf and live.plant.time - self._since >= timeout - ROUND_OFF:
            self._since = -math.inf
            self.stop()
        if self._busy:
            self._steer(period)

    def pose(self) -> tuple[float, float, float]:
        """Return x, y [m] and the heading [rad] by odometry, from where the base started."""
        (before, then), now = self._seen, self._live.positions[self._dofs]
        if self._open_loop:
            way = self._twist * (self._live.plant.time - then)
        else:
            count = self._count
            way = self._kinematics.twist((now - before)[:count], (now + before)[count:] / 2)
        (x, y, heading), (ahead, left, turn) = self._pose, way.tolist()
        chord = math.sin(turn / 2) / (turn / 2) if turn else 1.0  # over the arc
        sin, cos = (chord * part(heading + turn / 2) for part in (math.sin, math.cos))
        return x + ahead * cos - left * sin, y + ahead * sin + left * cos, heading + turn

    def twist(self) -> Array:
        """Return the present twist by odometry."""
        if self._open_loop:
            return self._twist
        wheels, steering = np.split(self._dofs, [self._count])
        return self._kinematics.twist(self._live.velocities[wheels], self._live.positions[steering])

    def _steer(self, period: float) -> None:
        commander, count, before = self._live.commander, self._count, self._twist
        parts = zip(self.spec.limiters, before.tolist(), self._wanted.tolist(), strict=True)
        self._twist = np.array([limiter.toward(now, to, period) for limiter, now, to in parts])
        speeds, angles = self._joints()
        goal = np.append(
            self._within_reach(speeds), self._sent[count:] if angles is None else angles
        )
        refuse_huge(goal, self._names)
        sent = self._approach(goal, period)
        self._busy = period == _AT_ONCE or (self._twist != before).any() or (sent != goal).any()
        self._sent = sent
        # A joint that something else has commanded since is left to that, until the next twist.
        own = np.flatnonzero(commander.revisions[self._dofs] == self._revisions)
        wheel = own < count
        values = np.where(wheel, np.nan, sent[own]), np.where(wheel, sent[own], np.nan)
        commander.command([self._names[index] for index in own], *values)
        self._revisions[own] = commander.revisions[self._dofs[own]]

    def _joints(self) -> tuple[Array, Array | None]:
        kinematics, (speed, _, turn) = self._kinematics, self._twist
        if self.spec.turn is Turn.RATE or not isinstance(kinematics, Steered):
            return kinematics.joints(self._twist)
        turn = -turn if speed < 0 and self.spec.turn is Turn.HEADING else turn
        return kinematics.joints_at(min(max(turn, -kinematics.lock), kinematics.lock), speed)

    def _within_reach(self, speeds: Array) -> Array:
        """If a wheel would pass its velocity limit, slow all alike, which keeps the curve."""
        limits = self._live.plant.bounds()[2, self._dofs[: self._count]]
        if not (over := abs(speeds) > limits).any():
            return speeds
        share = (limits[over] / abs(speeds[over])).min()
        self._live.commander.warn(
            f"The wheels are too slow for that twist, which was scaled by {share:.3g}."
        )
        return (share * speeds).clip(-limits, limits)

    def _approach(self, goal: Array, period: float) -> Array:
        """Return the commands after one period. All wheels go the same share of their way."""
        spec, count, change = self.spec, self._count, goal - self._sent
        slowing = change[:count] @ self._sent[:count] < 0
        most = np.multiply(
            spec.deceleration if spec.deceleration and slowing else spec.acceleration, period
        )
        allowed = change.clip(-spec.steering_rate * period, spec.steering_rate * period)
        allowed[:count] = change[:count] / max(1.0, (abs(change[:count]) / most).max())
        return np.where(allowed == change, goal, self._sent + allowed)


class Slider(Drive):
    """Sets the velocity of the base itself, which still falls, tilts and meets walls."""

    def _steer(self, period: float) -> None:
        live, self._busy = self._live, True
        if self._base and live.sim:
            first = live.model.dof_index(self._base.dof_names[0])
            rotation = matrix_from_vector(live.positions[first + 3 : first + 6])
            own = live.velocities[first : first + 6].reshape(2, 3) @ rotation
            own[0, :2], own[1, 2] = self._wanted[:2], self._wanted[2]
            live.sim.velocities[first : first + 6] = (own @ rotation.T).ravel()

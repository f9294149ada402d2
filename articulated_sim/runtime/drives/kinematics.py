"""How wheels turn for a twist: speeds ahead and to the left, and a rate of turn to the left."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.model.rotations import Array

_NONE = np.zeros(0)


class Kinematics(Protocol):
    """The joints that drive a base and those that steer it."""

    wheels: tuple[str, ...]
    steering: tuple[str, ...]
    sideways: bool

    def joints(self, twist: Array) -> tuple[Array, Array | None]:
        """Return the wheels' speeds [rad/s], and the steering angles or None for any [rad]."""

    def twist(self, speeds: Array, angles: Array) -> Array:
        """Return the twist that fits those best. Given turns [rad], it returns the way gone."""


class Fixed:
    """Wheels that do not steer. `rates` (wheels, 3) are their speeds for each part of a twist."""

    steering: tuple[str, ...] = ()

    def __init__(self, wheels: Sequence[str], rates: ArrayLike) -> None:
        self.wheels, self.rates = tuple(wheels), np.array(rates, float)
        self.sideways = bool(self.rates[:, 1].any()) or not self.wheels
        self._inverse = np.linalg.pinv(self.rates)

    def joints(self, twist: Array) -> tuple[Array, Array | None]:
        return self.rates @ twist, _NONE

    def twist(self, speeds: Array, angles: Array) -> Array:
        return self._inverse @ speeds


WHEELLESS = Fixed((), np.zeros((0, 3)))  # a base that slides as it is told


def differential(
    left: Sequence[str], right: Sequence[str], separation: float, radii: tuple[float, float]
) -> Fixed:
    """Return a differential or skid-steer base, whose left and right wheels have `radii` [m]."""
    rows = np.array([[1, 0, -separation / 2], [1, 0, separation / 2]]) / np.c_[list(radii)]
    return Fixed([*left, *right], np.repeat(rows, [len(left), len(right)], axis=0))


def mecanum(wheels: Sequence[str], radius: float, lever: float) -> Fixed:
    """Return a base of front left, front right, rear left and rear right mecanum wheels.

    `lever` is half the wheelbase plus half the track [m].
    """
    rows = [[1, -1, -lever], [1, 1, lever], [1, 1, -lever], [1, -1, lever]]
    return Fixed(wheels, np.array(rows) / radius)


class Wheel(NamedTuple):
    """A driven wheel: how far `left` of the middle [m], its `radius`, and whether it is steered."""

    left: float
    radius: float
    steered: bool = False


class Steered:
    """A car, a tricycle or a bicycle. Its twist is that of the middle of its fixed axle.

    Args:
        wheels: The driven joints.
        steering: The steering joints, and how far left of the middle each is [m].
        wheelbase: From the fixed axle to the steered one [m]; negative if that is behind.
        lock: The largest angle of a wheel in the middle [rad].
        senses: For each steering joint, 1 if it turns to the left as it rises, or else -1.
    """

    sideways = False

    def __init__(
        self,
        wheels: Mapping[str, Wheel],
        steering: Mapping[str, float],
        wheelbase: float,
        lock: float = math.pi / 2,
        *,
        senses: Sequence[float],
    ) -> None:
        self.wheels, self.steering = tuple(wheels), tuple(steering)
        self.wheelbase, self.lock = wheelbase, min(lock, math.pi / 2)
        self._left, self._radii, self._steered = np.array([*wheels.values()], float).T
        self.senses = np.array(senses)
        self._pins = np.array([*steering.values()], float) / wheelbase

    def joints(self, twist: Array) -> tuple[Array, Array | None]:
        ahead, across = float(twist[0]), float(twist[2]) * self.wheelbase
        pulled = bool(self._steered.all())  # only a steered wheel can turn the base on the spot
        if not ahead and not (pulled and across):
            return np.zeros(len(self.wheels)), None
        sign = -1.0 if ahead < 0 else 1.0
        angle = math.atan2(sign * across, abs(ahead))
        speed = sign * math.hypot(ahead, across)
        if abs(angle) > self.lock:
            angle = math.copysign(self.lock, angle)
            speed = speed if pulled else ahead / math.cos(angle)
        return self.joints_at(angle, speed)

    def joints_at(self, angle: float, speed: float) -> tuple[Array, Array]:
        """Do as `joints` for the angle [rad] and the speed [m/s] of a wheel in the middle."""
        sin, cos = math.sin(angle), math.cos(angle)
        angles = self.senses * np.arctan2(sin, cos - self._pins * sin)
        return speed * self._gearing(sin, cos), angles

    def twist(self, speeds: Array, angles: Array) -> Array:
        sines = self.senses * np.sin(angles)
        angle = float(np.arctan2(sines, np.cos(angles) + self._pins * sines).mean())
        sin, cos = math.sin(angle), math.cos(angle)
        gearing = self._gearing(sin, cos)
        speed = gearing @ speeds / max(float(gearing @ gearing), 1e-12)
        return speed * np.array([cos, 0.0, sin / self.wheelbase])

    def _gearing(self, sin: float, cos: float) -> Array:
        along = cos - self._left * sin / self.wheelbase
        return np.where(self._steered, np.hypot(along, sin), along) / self._radii

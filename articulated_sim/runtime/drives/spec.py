"""All that a plugin, a controller or the node's parameters say about a wheeled base."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from enum import Enum, auto

import numpy as np

from articulated_sim.errors import InputError
from articulated_sim.model.model import Model
from articulated_sim.model.poses import start_poses
from articulated_sim.model.wheels import Axle, axles
from articulated_sim.runtime.drives.kinematics import Kinematics

Range = tuple[float, float]
ANY: Range = (-math.inf, math.inf)


@dataclass(frozen=True)
class Limiter:
    """Bounds on one part of a twist: its `velocity`, and its acceleration `ahead` and `astern`."""

    velocity: Range = ANY
    ahead: Range = ANY
    astern: Range = ANY

    def __post_init__(self) -> None:
        for lower, upper in self.velocity, self.ahead, self.astern:
            if not lower <= 0 <= upper:
                raise InputError(f"A limit is {lower:g} to {upper:g}. Give a range that holds 0.")

    def toward(self, present: float, wanted: float, period: float) -> float:
        """Return the value that may follow `present` after a `period` [s]."""
        wanted = min(max(wanted, self.velocity[0]), self.velocity[1])
        lower, upper = self.ahead if (present or wanted) > 0 else self.astern
        return min(max(wanted, present + lower * period), present + upper * period)


class Turn(Enum):
    """What a twist's angular.z is. Gazebo Classic's steered drives take an angle."""

    RATE = auto()
    ANGLE = auto()  # of the steering
    HEADING = auto()  # the same, negated in reverse, so that the base still turns to the left


class Source(Enum):
    """What odometry is worked out from."""

    WHEELS = auto()
    COMMANDS = auto()
    WORLD = auto()
    PLANE = auto()  # the same, with no height
    LINK = auto()  # the true motion of any link, with its twist in the world's axes


@dataclass(frozen=True, kw_only=True)
class OdometrySpec:
    """Its `topic` or "" for none, its frames, whether TF has it too, and its `rate` [Hz].

    An empty `base_frame` is the robot's base. Covariances are diagonals. A topic is `named` if
    the file gives its name.
    """

    topic: str = "odom"
    named: bool = False
    frame: str = "odom"
    base_frame: str = ""
    tf: bool = True
    rate: float = 50.0
    source: Source = Source.WHEELS
    pose_covariance: tuple[float, ...] = (0.0,) * 6
    twist_covariance: tuple[float, ...] = (0.0,) * 6

    def __post_init__(self) -> None:
        if {len(self.pose_covariance), len(self.twist_covariance)} != {6}:
            raise InputError("A covariance's diagonal has the wrong length. Give six numbers.")


@dataclass(frozen=True, eq=False)
class DriveSpec:
    """A drive, in its robot's own names.

    Attributes:
        kinematics: Its joints.
        topic: Where twists come.
        stamped: Whether they are TwistStamped, until a publisher shows otherwise.
        turn: What their angular.z is.
        timeout: After which it brakes [s], or None for the setting cmd_vel_timeout.
        limiters: For the three parts of a twist.
        acceleration: The most of any wheel [rad/s^2], or of each.
        deceleration: The same as they slow, or None if it is no other.
        steering_rate: The most of a steering joint [rad/s].
        torque: The most of a wheel [N m].
        odometry: What it publishes, or None for the base's true motion.
    """

    kinematics: Kinematics
    _: KW_ONLY
    topic: str = "cmd_vel"
    stamped: bool = False
    turn: Turn = Turn.RATE
    timeout: float | None = None
    limiters: tuple[Limiter, Limiter, Limiter] = (Limiter(), Limiter(), Limiter())
    acceleration: float | tuple[float, ...] = math.inf
    deceleration: float | None = None
    steering_rate: float = math.inf
    torque: float = math.inf
    odometry: OdometrySpec | None = None

    @property
    def interfaces(self) -> dict[str, str]:
        """How it commands each of its joints."""
        wheels, steering = self.kinematics.wheels, self.kinematics.steering
        return dict.fromkeys(wheels, "velocity") | dict.fromkeys(steering, "position")


class Measures:
    """A model's hinges in the frame of their base, for the sizes that a file leaves out."""

    def __init__(self, model: Model) -> None:
        self._model, self._poses = model, start_poses(model)
        self._hinges = {axle.joint.name: axle for axle in axles(model)}

    def _of(self, joint: str) -> Axle:
        if self._model.joint(joint).name not in self._hinges:
            raise InputError(f"{joint!r} is no hinge. Name a wheel or a steering joint.")
        return self._hinges[joint]

    def _center(self, joint: str) -> list[float]:
        hinge = self._of(joint)
        return np.linalg.solve(self._poses[hinge.base], [*hinge.center, 1]).tolist()

    def ahead(self, joint: str) -> float:
        """Return a hinge's x [m]."""
        return self._center(joint)[0]

    def left(self, joint: str) -> float:
        """Return a hinge's y [m]."""
        return self._center(joint)[1]

    def radius(self, joint: str) -> float:
        """Return a wheel's radius [m], or NaN if it has no round collision shape."""
        return self._of(joint).radius

    def senses(self, joints: Iterable[str]) -> list[float]:
        """Return 1 for each steering joint whose axis points up, and -1 for the others."""
        return [math.copysign(1, self._of(joint).axis[2]) for joint in joints]


def length(value: float, what: str) -> float:
    """Return a size that a file or the model has given [m]."""
    if not 1e-6 < abs(value) < math.inf:
        raise InputError(f"Its {what} is not given, and the model shows none. Give it.")
    return value

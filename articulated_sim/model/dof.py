"""What acts on one axis of a joint.

Units are those of a turning axis; for a sliding one read m for rad, N for N m and kg for kg m^2.
"""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass

from articulated_sim._fields import Fields
from articulated_sim.model.findings import Choice
from articulated_sim.model.motion import Behaviour, Profile, RandomPositions, ReturnToZero


@dataclass(frozen=True)
class Limit:
    """A range of motion. It is hard unless it has a stiffness or a damping.

    Attributes:
        lower: [rad]. Equal to `upper`, it locks the axis there; above, it locks it where it is.
        upper: [rad].
        stiffness: Of a soft limit, outside the range [N m/rad].
        damping: Of a soft limit, outside the range [N m s/rad].
        restitution: The share of the approach speed that a hard limit gives back, 0 to 1.
        bounce_threshold: The approach speed below which it does not bounce [rad/s].
    """

    lower: float = -math.inf
    upper: float = math.inf
    _: KW_ONLY
    stiffness: float = 0.0
    damping: float = 0.0
    restitution: float = 0.0
    bounce_threshold: float = 0.0

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.numbers("lower", "upper", infinite=True)
        fields.numbers("stiffness", "damping", "restitution", "bounce_threshold", least=0)
        if self.restitution > 1:
            raise fields.error(f"restitution is {self.restitution:g}. Give 0 to 1.")
        if self.lower == self.upper and math.isinf(self.lower):
            raise fields.error(f"both ends are {self.lower}. Give -inf and inf for no limit.")

    @property
    def soft(self) -> bool:
        """Whether it is a spring and damper."""
        return self.lower <= self.upper and (self.stiffness > 0 or self.damping > 0)

    @property
    def locked(self) -> bool:
        """Whether it allows no motion."""
        return self.lower >= self.upper and not self.soft


class DriveMode(Choice):
    """What a drive's gains ask for."""

    FORCE = "force"
    ACCELERATION = "acceleration"  # the gains are multiplied by the axis's effective inertia


@dataclass(frozen=True, kw_only=True)
class Drive:
    """An actuator: ``stiffness * (target - q) + damping * (target_velocity - v)``.

    Attributes:
        stiffness: [N m/rad], or [1/s^2] in acceleration mode.
        damping: [N m s/rad], or [1/s] in acceleration mode.
        target: [rad], or None for the start position.
        target_velocity: [rad/s].
        mode: What the gains ask for.
    """

    stiffness: float = 0.0
    damping: float = 0.0
    target: float | None = None
    target_velocity: float = 0.0
    mode: DriveMode = DriveMode.FORCE

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.numbers("stiffness", "damping", least=0)
        fields.numbers("target_velocity")
        fields.choice("mode", DriveMode)
        if self.target is not None:
            fields.numbers("target")


@dataclass(frozen=True, kw_only=True)
class Envelope:
    """What an actuator can give at speed.

    ``|effort| <= max_effort - resistance * |v|`` and ``|v| <= max_speed - gradient * |effort|``.

    Attributes:
        resistance: [N m s/rad].
        max_speed: The speed at which it gives no effort [rad/s]. A load can still exceed it.
        gradient: [rad/s per N m].
    """

    resistance: float = 0.0
    max_speed: float = math.inf
    gradient: float = 0.0

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.numbers("resistance", "gradient", least=0)
        fields.numbers("max_speed", least=0, infinite=True)


@dataclass(frozen=True, kw_only=True)
class Friction:
    """Dry friction. Viscous friction is `Dof.damping`.

    Attributes:
        static: The most that it holds at rest [N m].
        dynamic: What it takes while sliding [N m]; at most `static`.
        load_coefficient: Adds this times ``|force| + |torque|`` carried by the joint to both.
    """

    static: float = 0.0
    dynamic: float = 0.0
    load_coefficient: float = 0.0

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.numbers("static", "dynamic", "load_coefficient", least=0)
        if self.static < self.dynamic:
            raise fields.error(
                f"static ({self.static:g}) is below dynamic ({self.dynamic:g}). "
                "Make them equal for plain Coulomb friction."
            )


@dataclass(frozen=True)
class Spring:
    """A passive spring: ``stiffness * (rest - q)``. No effort limit bounds it.

    Attributes:
        stiffness: [N m/rad].
        rest: [rad].
    """

    stiffness: float
    rest: float = 0.0

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.numbers("stiffness", least=0)
        fields.numbers("rest")


UNLIMITED = Limit()
_IDEAL = Envelope()
_FRICTIONLESS = Friction()


@dataclass(frozen=True, kw_only=True)
class Dof:
    """One axis of a joint: one entry of `Model.dof_names`.

    Attributes:
        position: At the start [rad].
        velocity: At the start [rad/s].
        limit: Its range.
        drive: Its actuator's control law, if it has one.
        max_effort: The bound on drive plus applied effort [N m].
        envelope: How that bound falls with speed.
        max_velocity: A hard bound on the axis itself, whatever moves it [rad/s].
        damping: Viscous friction [N m s/rad].
        friction: Dry friction.
        spring: Its passive spring, if it has one.
        armature: Inertia on this axis alone, such as a geared rotor's [kg m^2].
        passive: Whether it has no actuator, so that `with_drives` leaves it out.
        command_interfaces: How ros2_control commands it: "position", "velocity", "effort".
        profile: How its target moves to a commanded position; with None it jumps there.
        behaviours: What commands it from within the model.
    """

    position: float = 0.0
    velocity: float = 0.0
    limit: Limit = UNLIMITED
    drive: Drive | None = None
    max_effort: float = math.inf
    envelope: Envelope = _IDEAL
    max_velocity: float = math.inf
    damping: float = 0.0
    friction: Friction = _FRICTIONLESS
    spring: Spring | None = None
    armature: float = 0.0
    passive: bool = False
    command_interfaces: tuple[str, ...] = ()
    profile: Profile | None = None
    behaviours: tuple[Behaviour, ...] = ()

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.numbers("position", "velocity")
        fields.numbers("max_effort", "max_velocity", least=0, infinite=True)
        fields.numbers("damping", "armature", least=0)
        fields.part("limit", Limit)
        fields.part("drive", Drive, optional=True)
        fields.part("envelope", Envelope)
        fields.part("friction", Friction)
        fields.part("spring", Spring, optional=True)
        fields.parts("command_interfaces", str)
        fields.part("profile", Profile, optional=True)
        fields.parts("behaviours", RandomPositions, ReturnToZero)
        if self.behaviours and self.profile is None:
            raise fields.error("it has behaviours but no profile to move by. Give it a profile.")

    @property
    def driven(self) -> bool:
        """Whether it has a drive with any gain."""
        return self.drive is not None and (self.drive.stiffness > 0 or self.drive.damping > 0)

"""The drive controllers of ros2_control, with the parameters of Humble to Kilted."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

from articulated_sim.errors import InputError
from articulated_sim.model.model import Model
from articulated_sim.runtime.drives.kinematics import Steered, Wheel, differential, mecanum
from articulated_sim.runtime.drives.spec import (
    ANY,
    DriveSpec,
    Limiter,
    Measures,
    OdometrySpec,
    Source,
    length,
)
from articulated_sim.runtime.keys import Keys


def _limiter(keys: Keys, part: str) -> Limiter:
    def bound(name: str, default: float) -> float:
        return keys.number(f"{part}.{name}", default=default)

    fastest, most = bound("max_velocity", math.inf), bound("max_acceleration", math.inf)
    least = bound("min_acceleration", -most)
    velocity = bound("min_velocity", -fastest), fastest
    ahead = -abs(bound("max_deceleration", least)), most
    astern = -abs(bound("max_acceleration_reverse", least)), bound("max_deceleration_reverse", most)
    if not keys.flag(f"{part}.has_velocity_limits", default=True):
        velocity = ANY
    if not keys.flag(f"{part}.has_acceleration_limits", default=True):
        ahead = astern = ANY
    if not keys.flag(f"{part}.has_jerk_limits", default=True):
        keys.accept(f"{part}.*_jerk")
    return Limiter(velocity, ahead, astern)


def _shared(keys: Keys, command: str, odometry: str) -> dict[str, Any]:
    keys.accept("velocity_rolling_window_size", "position_feedback", "wheels_per_side")
    keys.accept_if("tf_frame_prefix_enable", False)
    stamped = keys.flag("use_stamped_vel", default=True)
    spec = OdometrySpec(
        topic=f"~/{odometry}",
        frame=keys.text("odom_frame_id", default="odom"),
        base_frame=keys.text("base_frame_id", default="base_link"),
        tf=keys.flag("enable_odom_tf", default=True),
        rate=keys.size("publish_rate", default=50.0),
        source=Source.COMMANDS if keys.flag("open_loop", default=False) else Source.WHEELS,
        pose_covariance=keys.numbers("pose_covariance_diagonal") or (0.0,) * 6,
        twist_covariance=keys.numbers("twist_covariance_diagonal") or (0.0,) * 6,
    )
    return {
        "topic": f"~/{command}" if stamped else f"~/{command}_unstamped",
        "stamped": stamped,
        "limiters": tuple(_limiter(keys, part) for part in ("linear.x", "linear.y", "angular.z")),
        "odometry": spec,
    }


def _timeout(keys: Keys, name: str, default: float) -> float:
    return max(keys.number(name, default=default), 0.0) or math.inf


def _diff_drive(keys: Keys, measures: Measures) -> DriveSpec:
    left, right = (keys.texts(f"{side}_wheel_names", required=True) for side in ("left", "right"))
    track = keys.size("wheel_separation", default=measures.left(left[0]) - measures.left(right[0]))
    track = length(track, "wheel_separation") * keys.size("wheel_separation_multiplier", default=1)
    radius = length(keys.size("wheel_radius", default=measures.radius(left[0])), "wheel_radius")
    radii = (
        radius * (keys.number("left_wheel_radius_multiplier", default=1) or 1),
        radius * (keys.number("right_wheel_radius_multiplier", default=1) or 1),
    )
    return DriveSpec(
        differential(left, right, track, radii),
        timeout=_timeout(keys, "cmd_vel_timeout", 0.5),
        **_shared(keys, "cmd_vel", "odom"),
    )


def _mecanum_drive(keys: Keys, measures: Measures) -> DriveSpec:
    corners = "front_left", "front_right", "rear_left", "rear_right"
    if keys.texts("front_left_wheel_name"):
        return _husarion_mecanum([keys.text(f"{x}_wheel_name") for x in corners], keys)
    wheels = [keys.text(f"{corner}_wheel_command_joint_name") for corner in corners]
    radius = keys.size("kinematics.wheels_radius", default=measures.radius(wheels[0]))
    lever = sum(way(wheels[0]) - way(wheels[3]) for way in (measures.ahead, measures.left)) / 2
    lever = keys.size("kinematics.sum_of_robot_center_projection_on_X_Y_axis", default=lever)
    return DriveSpec(
        mecanum(wheels, length(radius, "wheels_radius"), length(lever, "wheelbase")),
        timeout=keys.size("reference_timeout", default=0.0) or None,
        **_shared(keys, "reference", "odometry"),
    )


def _husarion_mecanum(wheels: list[str], keys: Keys) -> DriveSpec:
    """Husarion's controller has the stock one's type, and a differential one's topics."""
    radius, wheelbase, track = (
        length(keys.size(key, default=0.0), key) * keys.size(f"{key}_multiplier", default=1)
        for key in ("wheel_radius", "wheel_separation_x", "wheel_separation_y")
    )
    return DriveSpec(
        mecanum(wheels, radius, (wheelbase + track) / 2),
        timeout=_timeout(keys, "cmd_vel_timeout", 0.5),
        **_shared(keys, "cmd_vel", "odom"),
    )


def _tricycle(keys: Keys, measures: Measures) -> DriveSpec:
    wheel, pin = keys.text("traction_joint_name"), keys.text("steering_joint_name")
    radius = length(keys.size("wheel_radius", default=measures.radius(wheel)), "wheel_radius")
    wheelbase = length(keys.size("wheelbase", default=0.0), "wheelbase")
    lock = min(abs(keys.number(f"steering.{end}_position", default=2.0)) for end in ("min", "max"))
    keys.accept_if("odom_only_twist", False)
    speeding = keys.size("traction.max_acceleration", default=math.inf)
    fastest = keys.size("traction.max_velocity", default=math.inf) * radius
    shared = _shared(keys, "cmd_vel", "odom")
    shared["limiters"] = Limiter((-fastest, fastest)), Limiter(), Limiter()
    return DriveSpec(
        Steered(
            {wheel: Wheel(0.0, radius, steered=True)},
            {pin: 0.0},
            wheelbase,
            lock,
            senses=measures.senses([pin]),
        ),
        timeout=_timeout(keys, "cmd_vel_timeout", 500) / 1000,
        acceleration=speeding,
        deceleration=keys.size("traction.max_deceleration", default=speeding),
        steering_rate=keys.size("steering.max_velocity", default=math.inf),
        **shared,
    )


def _steering(counts: tuple[int, int], keys: Keys, measures: Measures) -> DriveSpec:
    """Read a bicycle, a tricycle or a car. The model shows which joint is on which side."""
    in_front = keys.flag("front_steering", default=True)
    steered, driven = ("front", "rear") if in_front else ("rear", "front")
    wheels = keys.texts("traction_joints_names", f"{driven}_wheels_names", required=True)
    pins = keys.texts("steering_joints_names", f"{steered}_wheels_names", required=True)
    if (len(wheels), len(pins)) != counts:
        raise InputError(f"Give it {counts[0]} joints that drive and {counts[1]} that steer.")

    def sides(names: tuple[str, ...], *track_keys: str) -> dict[str, float]:
        right, left = min(names, key=measures.left), max(names, key=measures.left)
        track = keys.size(*track_keys, default=measures.left(left) - measures.left(right))
        return {right: -track / 2, left: track / 2} if len(names) > 1 else {left: 0.0}

    radii = (f"{end}_wheel{s}_radius" for end in ("traction", driven) for s in ("s", ""))
    radius = length(keys.size(*radii, default=measures.radius(wheels[0])), "wheel's radius")
    keys.accept(f"{steered}_wheel*_radius")
    wheelbase = keys.size("wheelbase", default=measures.ahead(pins[0]) - measures.ahead(wheels[0]))
    tracks = "traction_track_width", f"{driven}_wheel_track", "wheel_track"
    steering = sides(pins, "steering_track_width", f"{steered}_wheel_track")
    kinematics = Steered(
        {name: Wheel(left, radius) for name, left in sides(wheels, *tracks).items()},
        steering,
        math.copysign(length(wheelbase, "wheelbase"), 1 if in_front else -1),
        senses=measures.senses(steering),
    )
    timeout = _timeout(keys, "reference_timeout", 1.0)
    return DriveSpec(kinematics, timeout=timeout, **_shared(keys, "reference", "odometry"))


_READERS: dict[str, Callable[[Keys, Measures], DriveSpec]] = {
    "diff_drive_controller/DiffDriveController": _diff_drive,
    "mecanum_drive_controller/MecanumDriveController": _mecanum_drive,
    "tricycle_controller/TricycleController": _tricycle,
    "ackermann_steering_controller/AckermannSteeringController": partial(_steering, (2, 2)),
    "tricycle_steering_controller/TricycleSteeringController": partial(_steering, (2, 1)),
    "bicycle_steering_controller/BicycleSteeringController": partial(_steering, (1, 1)),
}


def controller_drive(kind: str, keys: Keys, model: Model) -> DriveSpec | None:
    """Return the drive of a controller, or None if that type is none.

    Raises:
        InputError: If its parameters do not fit the model.
    """
    return _READERS[kind](keys, Measures(model)) if kind in _READERS else None

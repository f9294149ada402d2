"""The drive plugins of Gazebo and of Gazebo Classic, for ROS 1 and 2."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from articulated_sim.model.model import Model
from articulated_sim.model.plugins import Plugin
from articulated_sim.runtime.drives.kinematics import (
    WHEELLESS,
    Steered,
    Wheel,
    differential,
    mecanum,
)
from articulated_sim.runtime.drives.spec import (
    DriveSpec,
    Limiter,
    Measures,
    OdometrySpec,
    Range,
    Source,
    Turn,
    length,
)
from articulated_sim.runtime.keys import Keys

_UNKNOWN = 1e12  # Classic's variance for the axes out of the plane


class _Reader:
    """Reads one plugin, whose joints have `prefix` before their names in `model`."""

    def __init__(self, keys: Keys, model: Model, prefix: str) -> None:
        self.keys, self.measures, self._prefix = keys, Measures(model), prefix
        self._ros_1 = any("Joint" in key for key in keys.unread)

    def joints(self, *names: str) -> list[str]:
        return [self._prefix + joint for joint in self.keys.texts(*names, required=True)]

    def radius(self, joint: str, *diameters: str) -> float:
        diameter = self.keys.size("wheel_diameter", *diameters, default=math.nan)
        radius = self.measures.radius(joint) if math.isnan(diameter) else diameter / 2
        return length(self.keys.size("wheel_radius", default=radius), "wheel_radius")

    def track(self, left: Sequence[str], right: Sequence[str]) -> float:
        found = abs(self.measures.left(left[0]) - self.measures.left(right[0]))
        return length(self.keys.size("wheel_separation", default=found), "wheel_separation")

    def wheelbase(self, front: str, rear: str) -> float:
        found = self.measures.ahead(front) - self.measures.ahead(rear)
        return length(self.keys.size("wheelbase", default=found), "wheelbase")

    def gazebo(self) -> dict[str, Any]:
        """Return what the new plugins share. Their topics are Gazebo's, which has no namespaces."""
        keys = self.keys
        keys.accept("tf_topic")
        linear, angular = (
            Limiter(self._range(part, "velocity"), *[self._range(part, "acceleration")] * 2)
            for part in ("linear", "angular")
        )
        odometry = OdometrySpec(
            topic=keys.text("odom_topic", default="odom").lstrip("/"),
            named=bool(keys.texts("odom_topic")),
            frame=keys.text("frame_id", default="odom"),
            base_frame=keys.text("child_frame_id", default=""),
            rate=keys.size("odom_publish_frequency", default=50.0),
        )
        topic = keys.text("topic", default="cmd_vel").lstrip("/")
        return {"topic": topic, "limiters": (linear, linear, angular), "odometry": odometry}

    def _range(self, part: str, what: str) -> Range:
        lower = self.keys.number(f"min_{part}_{what}", f"min_{what}", default=-math.inf)
        return lower, self.keys.number(f"max_{part}_{what}", f"max_{what}", default=math.inf)

    def classic(
        self, radius: float, tf_key: str = "publish_odom_tf", *, publishes: bool = False
    ) -> dict[str, Any]:
        """Return what the Classic plugins share, whose accelerations are at a `radius` [m].

        Unless it is told, one for ROS 2 has odometry only if it `publishes`.
        """
        keys, publishes = self.keys, publishes or self._ros_1
        keys.accept("always_on", "ros_debug_level", "legacy_mode", "num_wheel_pairs")
        keys.accept("publish_wheel_tf", "publish_wheel_joint_state")
        x, y = (keys.number(f"covariance_{axis}", default=1e-5) for axis in "xy")
        covariance = x, y, *[_UNKNOWN] * 3, keys.number("covariance_yaw", default=1e-3)
        topic = keys.text("odometry_topic", default="odom")
        by_wheels = keys.text("odometry_source", default="world") in ("encoder", "0")
        odometry = OdometrySpec(
            topic=topic if keys.flag("publish_odom", default=publishes) else "",
            frame=keys.text("odometry_frame", default="odom"),
            base_frame=keys.text("robot_base_frame", default=""),
            tf=keys.flag(tf_key, "broadcast_tf", "publish_tf", default=publishes),
            rate=keys.size("update_rate", default=100.0),
            source=Source.WHEELS if by_wheels else Source.WORLD,
            pose_covariance=covariance,
            twist_covariance=covariance,
        )
        speeding = keys.size("max_wheel_acceleration", "wheel_acceleration", default=math.inf)
        slowing = keys.size("max_wheel_deceleration", "wheel_deceleration", default=speeding)
        return {
            "topic": keys.text("command_topic", default="cmd_vel"),
            "timeout": keys.size("command_timeout", "cmd_timeout", default=0.0) or None,
            "acceleration": speeding / radius,
            "deceleration": slowing / radius,
            "torque": keys.size("max_wheel_torque", "wheel_torque", "torque", default=math.inf),
            "odometry": odometry,
        }


def _diff_drive(read: _Reader) -> DriveSpec:
    left, right = read.joints("left_joint"), read.joints("right_joint")
    radius = read.radius(left[0])
    kinematics = differential(left, right, read.track(left, right), (radius, radius))
    return DriveSpec(kinematics, **read.gazebo())


def _mecanum_drive(read: _Reader) -> DriveSpec:
    corners = "front_left", "front_right", "back_left", "back_right"
    wheels = [read.joints(f"{corner}_joint")[0] for corner in corners]
    lever = (read.track(wheels[:1], wheels[1:]) + read.wheelbase(wheels[0], wheels[2])) / 2
    return DriveSpec(mecanum(wheels, read.radius(wheels[0]), lever), **read.gazebo())


def _ackermann_steering(read: _Reader) -> DriveSpec:
    left, right = read.joints("left_joint"), read.joints("right_joint")
    pins = [read.joints(f"{side}_steering_joint")[0] for side in ("left", "right")]
    track, radius = read.track(left, right), read.radius(left[0])
    rear = min(left, key=read.measures.ahead)
    front = (read.measures.ahead(pins[0]) + read.measures.ahead(rear)) / 2
    wheels = {
        name: Wheel(side * track / 2, radius, read.measures.ahead(name) > front)
        for side, names in ((1, left), (-1, right))
        for name in names
    }
    width = read.keys.size("kingpin_width", default=track)
    steering = {pins[0]: width / 2, pins[1]: -width / 2}
    lock = read.keys.size("steering_limit", default=0.5)
    return DriveSpec(
        Steered(
            wheels, steering, read.wheelbase(pins[0], rear), lock, senses=read.measures.senses(pins)
        ),
        **read.gazebo(),
    )


def _classic_diff_drive(read: _Reader) -> DriveSpec:
    return _classic_sides(read, read.joints("left_joint"), read.joints("right_joint"))


def _classic_skid_steer(read: _Reader) -> DriveSpec:
    left, right = (
        [read.joints(f"{side}_{end}_joint")[0] for end in ("front", "rear")]
        for side in ("left", "right")
    )
    return _classic_sides(read, left, right)


def _classic_sides(read: _Reader, left: Sequence[str], right: Sequence[str]) -> DriveSpec:
    radius = read.radius(left[0])
    kinematics = differential(left, right, read.track(left, right), (radius, radius))
    return DriveSpec(kinematics, **read.classic(radius))


def _classic_ackermann(read: _Reader) -> DriveSpec:
    rear = [read.joints(f"rear_{side}_joint")[0] for side in ("left", "right")]
    pins = [read.joints(f"{side}_steering_joint")[0] for side in ("left", "right")]
    read.keys.accept("front_left_joint", "front_right_joint")
    radius, left = read.radius(rear[0]), read.measures.left
    kinematics = Steered(
        {name: Wheel(left(name), radius) for name in rear},
        {name: left(name) for name in pins},
        read.wheelbase(pins[0], rear[0]),
        read.keys.size("max_steer", default=0.6),
        senses=read.measures.senses(pins),
    )
    fastest = read.keys.size("max_speed", default=20.0)
    limiters = Limiter((-fastest, fastest)), Limiter(), Limiter()
    return DriveSpec(kinematics, turn=Turn.HEADING, limiters=limiters, **read.classic(radius))


def _classic_tricycle(read: _Reader) -> DriveSpec:
    wheel, pin = read.joints("actuated_wheel_joint")[0], read.joints("steering_joint")[0]
    idler = read.joints("encoder_wheel_left_joint")[0]
    read.keys.accept("encoder_wheel_*", "wheel_separation")
    radius = read.radius(wheel, "actuated_wheel_diameter")
    wheelbase = read.wheelbase(pin, idler)
    kinematics = Steered(
        {wheel: Wheel(0.0, radius, steered=True)},
        {pin: 0.0},
        wheelbase,
        senses=read.measures.senses([pin]),
    )
    rate = read.keys.size("max_steering_speed", "steering_speed", default=math.inf)
    return DriveSpec(
        kinematics, turn=Turn.ANGLE, steering_rate=rate, **read.classic(1.0, "publish_odom")
    )


def _classic_planar_move(read: _Reader) -> DriveSpec:
    shared = read.classic(1.0, publishes=True)
    rate = read.keys.size("publish_rate", "odometry_rate", default=20.0)
    shared["odometry"] = replace(shared["odometry"], rate=rate, source=Source.WORLD)
    return DriveSpec(WHEELLESS, **shared)


Readers = dict[str, Callable[[_Reader], DriveSpec]]
_NEW: Readers = {
    "diffdrive": _diff_drive,
    "mecanumdrive": _mecanum_drive,
    "ackermannsteering": _ackermann_steering,
}
_CLASSIC: Readers = {
    "diffdrive": _classic_diff_drive,
    "skidsteerdrive": _classic_skid_steer,
    "ackermanndrive": _classic_ackermann,
    "tricycledrive": _classic_tricycle,
    "planarmove": _classic_planar_move,
}


def plugin_drive(plugin: Plugin, keys: Keys, model: Model) -> DriveSpec | None:
    """Return the drive of a plugin whose settings are `keys`, or None if it is no drive.

    Raises:
        InputError: If its settings do not fit the model.
    """
    read = (_CLASSIC if "gazebo_ros" in plugin.filename else _NEW).get(plugin.kind)
    return read(_Reader(keys, model, plugin.prefix)) if read else None

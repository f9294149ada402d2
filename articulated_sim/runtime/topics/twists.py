"""A wheeled base's topics: the twists that it takes, and its odometry."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.drives.drive import Drive, Slider
from articulated_sim.runtime.drives.spec import DriveSpec
from articulated_sim.runtime.topics.frames import Frames
from articulated_sim.runtime.topics.messages import Topic
from articulated_sim.runtime.topics.odometry import Names, offer_odometry
from articulated_sim.runtime.topics.offers import Host, Moment, Offers

_PLAIN, _STAMPED = "geometry_msgs/msg/Twist", "geometry_msgs/msg/TwistStamped"


def twist_topic(name: str, *, stamped: bool) -> Topic:
    """Return a topic that takes both kinds of twist, and one of them by default."""
    return (
        Topic(name, _STAMPED, other_type=_PLAIN)
        if stamped
        else Topic(name, _PLAIN, other_type=_STAMPED)
    )


class Twists:
    """One drive.

    Args:
        host: The endpoint.
        spec: The drive, whose joints have
        prefix: before their names in the scene.
        names: Of its topics and its frames.
    """

    def __init__(self, host: Host, spec: DriveSpec, prefix: str, names: Names) -> None:
        self._host, self._names = host, names
        kind = Drive if spec.kinematics.wheels else Slider
        self.drive = kind(host.live, spec, prefix, host.settings.cmd_vel_timeout or math.inf)

    def offer(
        self, offers: Offers, frames: Frames, check: Callable[[], None] = lambda: None
    ) -> None:
        """Add its topics. `check` raises InputError while it may take no commands."""
        spec, live = self.drive.spec, self._host.live
        self.drive.look_up(frames.base)
        live.commander.routines.append(self.drive)
        stamped = spec.stamped or self._host.settings.stamped_cmd_vel
        stuck = bool(spec.odometry and not (frames.base and live.model.contact))
        topic = twist_topic(self._names.topic(spec.topic), stamped=stamped)
        offers.take(topic, partial(self._take, check, stuck))
        if spec.odometry:
            offer_odometry(offers, self._host, frames, spec.odometry, self._names, self._by_wheels)

    def _take(self, check: Callable[[], None], stuck: bool, message: Any) -> None:
        check()
        twist, warn = getattr(message, "twist", message), self._host.warn
        linear, angular, sideways = twist.linear, twist.angular, self.drive.spec.kinematics.sideways
        self.drive.command(np.array([linear.x, linear.y if sideways else 0.0, angular.z]))
        if (linear.y and not sideways) or linear.z or angular.x or angular.y:
            parts = "linear.x, linear.y" if sideways else "linear.x"
            warn(f"The base follows only {parts} and angular.z of cmd_vel.")
        if stuck:
            warn("The wheels turn, but the base is fixed or has no floor. Set ground, or world.")

    def _by_wheels(self, moment: Moment) -> Array:
        (x, y, heading), (ahead, left, turn) = self.drive.pose(), self.drive.twist()
        rotation = 0, 0, math.sin(heading / 2), math.cos(heading / 2)
        return np.array([x, y, 0, *rotation, ahead, left, 0, 0, 0, turn])


def refuse(reason: str, message: Any) -> None:
    """Handle a twist for a base that cannot be driven."""
    raise InputError(reason)

"""A wheeled base's topics: the twists that it takes, and its odometry."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from articulated_sim.errors import InputError
from articulated_sim.model.frame import Frame, inverse_pose
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.drives.drive import Drive
from articulated_sim.runtime.drives.spec import DriveSpec, OdometrySpec, Source
from articulated_sim.runtime.topics.frames import (
    ODOMETRY,
    TF,
    Frames,
    TrueMotion,
    odometry_fields,
    tf_fields,
)
from articulated_sim.runtime.topics.messages import Topic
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
        rename: Returns the endpoint's name for one of its topics.
        frame_prefix: What comes before its frames, among the robot's own.
    """

    def __init__(
        self,
        host: Host,
        spec: DriveSpec,
        prefix: str,
        rename: Callable[[str], str],
        frame_prefix: str = "",
    ) -> None:
        self._host, self._rename, self._frame_prefix = host, rename, frame_prefix
        self.drive = Drive(host.live, spec, prefix, host.settings.cmd_vel_timeout or math.inf)

    def offer(
        self, offers: Offers, frames: Frames, check: Callable[[], None] = lambda: None
    ) -> None:
        """Add its topics. `check` raises InputError while it may take no commands."""
        spec, live = self.drive.spec, self._host.live
        self.drive.look_up()
        live.commander.routines.append(self.drive)
        stamped = spec.stamped or self._host.settings.stamped_cmd_vel
        stuck = bool(spec.odometry and not (frames.base and live.model.contact))
        topic = twist_topic(self._rename(spec.topic), stamped=stamped)
        offers.take(topic, partial(self._take, check, stuck))
        if spec.odometry:
            self._offer_odometry(offers, frames, spec.odometry)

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

    def _offer_odometry(self, offers: Offers, frames: Frames, spec: OdometrySpec) -> None:
        model, robot, prefix = frames.model, frames.robot, frames.prefix + self._frame_prefix
        top = frames.name(frames.top)
        names = prefix + spec.frame.lstrip("/"), prefix + spec.base_frame.lstrip("/")
        link = robot.prefix + self._frame_prefix + spec.base_frame.lstrip("/")
        to_top = np.eye(4)
        if not spec.base_frame:
            names = names[0], top
        elif link in robot.links:  # TF allows one parent, so it has to carry the topmost link
            poses = self._host.live.link_poses()
            to_top = (
                inverse_pose(poses[model.link_index(link)]) @ poses[model.link_index(frames.top)]
            )
        else:
            top = names[1]
        if spec.source is Source.WORLD and frames.base:
            values, names, to_top = (
                TrueMotion(model, frames.base).values,
                (names[0], top),
                np.eye(4),
            )
        else:
            values = self._by_wheels

        def transform(moment: Moment) -> Array:
            row = values(moment)
            frame = Frame(tuple(row[:3]), tuple(row[3:7])) @ offset
            return np.array([*frame.position, *frame.rotation])

        offset, is_top = Frame.from_matrix(to_top), np.allclose(to_top, np.eye(4))
        if spec.topic:
            diagonals = spec.pose_covariance, spec.twist_covariance
            layout = partial(odometry_fields, names, diagonals=diagonals)
            offers.publish_doubles(
                Topic(self._rename(spec.topic), ODOMETRY), layout, values, spec.rate
            )
        if spec.tf and self._host.settings.publish_odom_tf:
            pose = (lambda moment: values(moment)[:7]) if is_top else transform
            offers.publish_doubles(TF, partial(tf_fields, [(names[0], top)]), pose, spec.rate)

    def _by_wheels(self, moment: Moment) -> Array:
        (x, y, heading), (ahead, left, turn) = self.drive.pose(), self.drive.twist()
        rotation = 0, 0, math.sin(heading / 2), math.cos(heading / 2)
        return np.array([x, y, 0, *rotation, ahead, left, 0, 0, 0, turn])


def refuse(reason: str, message: Any) -> None:
    """Handle a twist for a base that cannot be driven."""
    raise InputError(reason)

"""All the topics of one robot."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from articulated_sim.errors import InputError
from articulated_sim.formats.urdf.writer import display_urdf
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.rotations import Array
from articulated_sim.model.wheels import wheels
from articulated_sim.runtime.bodies import free_joints
from articulated_sim.runtime.commands import dof_indices
from articulated_sim.runtime.drives.found import found_drive
from articulated_sim.runtime.drives.spec import DriveSpec
from articulated_sim.runtime.robot import Naming, Robot, unread
from articulated_sim.runtime.sensor_topics import ros_name
from articulated_sim.runtime.topics.controllers.manager import Manager
from articulated_sim.runtime.topics.frames import ODOMETRY, Frames, TrueMotion, odometry_fields
from articulated_sim.runtime.topics.inputs import Inputs
from articulated_sim.runtime.topics.messages import Fields, Topic, full_name
from articulated_sim.runtime.topics.odometry import Names, offer_odometry
from articulated_sim.runtime.topics.offers import Host, Moment, Offers
from articulated_sim.runtime.topics.twists import Twists, refuse, twist_topic
from articulated_sim.runtime.topics.wrenches import offer_wrenches

DESCRIPTION = Topic("robot_description", "std_msgs/msg/String", depth=1, latched=True)
_ALWAYS = ("clock", "tf", "tf_static")


class RobotTopics:
    """Holds what outlasts an edit of the scene: the robot's drives and its controllers.

    Attributes:
        description: The URDF on robot_description, or "".
        findings: What its files ask for and do not get.

    Raises:
        InputError: If the settings describe wheels that cannot be driven.
    """

    def __init__(self, host: Host, robot: Robot) -> None:
        if robot.prefix:
            host = replace(host, settings=host.settings.for_other_robots())
        self._host, self._robot, settings = host, robot, host.settings
        self._manager = Manager(host, robot)
        self.findings = (*robot.findings, *robot.plugins.findings, *self._manager.findings)
        self.description = ""
        if settings.publish_description:
            self.description = robot.description or display_urdf(
                robot.model, world=settings.world_frame
            )
        self._refusal = "A kinematic run has no contacts to drive by. Leave kinematic off."
        self._drives = self._own_drives()

    def _own_drives(self) -> list[Twists]:
        """Return the drive that the settings name, or those of plugins, or one that is found."""
        host, robot, settings = self._host, self._robot, self._host.settings
        given: dict[str, Any] = {
            "left": settings.left_wheels,
            "right": settings.right_wheels,
            "radius": settings.wheel_radius,
            "separation": settings.wheel_separation,
        }
        if not any(given.values()) and (robot.plugins.drives or self._manager.drives):
            return [self._of_plugin(*drive) for drive in robot.plugins.drives]
        try:
            if host.live.dynamics:
                acceleration = settings.wheel_acceleration
                spec = found_drive(
                    host.live.model, links=robot.links, acceleration=acceleration, **given
                )
                return [Twists(host, spec, "", Names(robot.topic))]
        except InputError as error:
            self._refusal = str(error)
        if any(given.values()):
            raise InputError(self._refusal)
        return []

    def _of_plugin(self, spec: DriveSpec, naming: Naming, prefix: str) -> Twists:
        robot = self._robot
        if robot.routes.find(naming.topic(spec.topic)).type.endswith("/TwistStamped"):
            spec = replace(spec, stamped=True)
        return Twists(self._host, spec, robot.prefix, self._names(naming, prefix))

    def _names(self, naming: Naming, prefix: str) -> Names:
        tf = self._robot.tf_topic(Naming() if prefix else naming)
        return Names(partial(self._robot.routed, naming=naming), tf, prefix)

    def _is_free(self, name: str, offers: Offers) -> bool:
        full = partial(full_name, namespace=self._host.namespace)
        return all(full(topic.name) != full(name) for topic in offers.outputs())

    def offer(self, offers: Offers) -> None:
        """Add its topics, for the present model."""
        host, robot, settings = self._host, self._robot, self._host.settings
        frames = Frames(host.live.model, robot, settings)
        by_odometry = self._manager.drives or any(x.drive.spec.odometry for x in self._drives)
        self._offer_joint_states(offers)
        if settings.publish_tf:
            carried = by_odometry or any(x.spec.tf for x in robot.plugins.odometers)
            frames.offer_tf(offers, Moment(host.live, 0), with_base=not carried)
        for spec, naming, prefix in robot.plugins.odometers:
            offer_odometry(offers, host, frames, spec, self._names(naming, prefix))
        if frames.base:
            layout = partial(odometry_fields, (frames.name(None), frames.name(frames.top)))
            motion = TrueMotion(frames.model, frames.base)
            for name in ("ground_truth",) if by_odometry else ("odom", "ground_truth"):
                if self._is_free((topic := Topic(robot.topic(name), ODOMETRY)).name, offers):
                    offers.publish_doubles(topic, layout, motion.values)
        offer_wrenches(offers, host, frames)
        if self.description:
            topic = replace(DESCRIPTION, name=robot.topic(DESCRIPTION.name))
            offers.latch(topic, {"data": self.description})
        Inputs(host, frames).offer(offers)
        self._manager.offer(offers, frames)
        for drive in self._drives:
            drive.offer(offers, frames)
        if not (self._drives or by_odometry) and (frames.base or wheels(robot.model)):
            topic = twist_topic(robot.topic("cmd_vel"), stamped=settings.stamped_cmd_vel)
            offers.take(topic, partial(refuse, self._refusal))

    def check_routes(self, offers: Offers) -> None:
        """Once all is offered, note what ros_gz_bridge's file has and the robot does not."""
        robot, full = self._robot, partial(full_name, namespace=self._host.namespace)
        there = {(full(x.name), kind) for x in offers.topics() for kind in (x.type, x.other_type)}
        for route in robot.routes.entries:
            name = full(robot.topic(route.ros))
            if (name, route.type) not in there and route.ros.lstrip("/") not in _ALWAYS:
                message = f"Nothing here has this topic of ros_gz_bridge, as a {route.type}."
                offers.findings.append(Finding("topic_unused", Severity.WARNING, name, message))
            else:
                offers.findings += unread(route.ros, route.unread)

    def abandon(self) -> None:
        """End the goals that run, as the robot has gone."""
        self._manager.abandon()

    def _offer_joint_states(self, offers: Offers) -> None:
        live, robot = self._host.live, self._robot
        # MoveIt logs an error for each name that its URDF lacks; what floats is in TF.
        free = {name for joint in free_joints(robot.model) for name in joint.dof_names}
        names = [name for name in robot.model.dof_names if name not in free]
        dofs = dof_indices(live.model, robot.in_scene(names))

        def layout(stamp: Fields, values: list[float]) -> Fields:
            rows = np.reshape(values, (3, len(names))).tolist()
            arrays = dict(zip(("position", "velocity", "effort"), rows, strict=True))
            return {"header": {"stamp": stamp}, "name": names, **arrays}

        def values(_: Moment) -> Array:
            return np.concatenate([live.positions[dofs], live.velocities[dofs], live.efforts[dofs]])

        for name in map(robot.routed, ["joint_states", *robot.plugins.joint_states]):
            if self._is_free(name := ros_name(name), offers):
                offers.publish_doubles(Topic(name, "sensor_msgs/msg/JointState"), layout, values)

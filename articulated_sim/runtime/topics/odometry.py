"""Odometry as a topic and in TF, from the wheels or from the true motion."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from articulated_sim.model.frame import IDENTITY, Frame, inverse_pose
from articulated_sim.model.rotations import Array, quaternion_from_matrix
from articulated_sim.runtime.drives.spec import OdometrySpec, Source
from articulated_sim.runtime.topics.frames import (
    ODOMETRY,
    TF,
    Frames,
    TrueMotion,
    odometry_fields,
    tf_fields,
)
from articulated_sim.runtime.topics.messages import Topic, time_fields
from articulated_sim.runtime.topics.offers import Host, Moment, Offers

Values = Callable[[Moment], Array]  # a position, a quaternion, a velocity and a spin


class Names(NamedTuple):
    """What returns the endpoint's name for a `topic`, the topic of `tf`, and the frames' `prefix`.

    That prefix is a copy's, and comes after the robot's own.
    """

    topic: Callable[[str], str]
    tf: str = TF.name
    prefix: str = ""


def offer_odometry(
    offers: Offers,
    host: Host,
    frames: Frames,
    spec: OdometrySpec,
    names: Names,
    by_wheels: Values | None = None,
) -> None:
    """Add its topic and its transform."""
    model, robot, settings = frames.model, frames.robot, host.settings
    own = names.prefix + spec.base_frame.lstrip("/")
    parent, top = frames.prefix + names.prefix + spec.frame.lstrip("/"), frames.name(frames.top)
    child = frames.prefix + own if spec.base_frame else top
    # TF allows one parent, so its transform has to be that of the topmost frame.
    carried, offset, link = child, IDENTITY, robot.prefix + own
    if link in robot.links:
        poses = host.live.link_poses()[[model.link_index(x) for x in (link, frames.top)]]
        carried, offset = top, Frame.from_matrix(inverse_pose(poses[0]) @ poses[1])
    values: Values
    if spec.source is Source.LINK:
        values, parent = partial(_in_world_axes, link), spec.frame.lstrip("/")
    elif frames.base and spec.source in (Source.WORLD, Source.PLANE):
        values, child, offset = TrueMotion(model, frames.base).values, carried, IDENTITY
        values = partial(_flat, values) if spec.source is Source.PLANE else values
    else:
        values = by_wheels or partial(_in_world_axes, frames.top)

    def transform(moment: Moment) -> Array:
        row = values(moment)
        if is_top:
            return row[:7]
        frame = Frame(tuple(row[:3]), tuple(row[3:7])) @ offset
        return np.array([*frame.position, *frame.rotation])

    is_top = np.allclose(offset.matrix, np.eye(4))
    if spec.topic:
        diagonals = spec.pose_covariance, spec.twist_covariance
        layout = partial(odometry_fields, (parent, child), diagonals=diagonals)
        offers.publish_doubles(Topic(names.topic(spec.topic), ODOMETRY), layout, values, spec.rate)
    if spec.tf and settings.publish_odom_tf:
        topic = Topic(names.tf, TF.type, depth=TF.depth)
        offers.publish_doubles(topic, partial(tf_fields, [(parent, carried)]), transform, spec.rate)
        if carried != top and settings.publish_tf and not settings.base_tf_only:
            weld = tf_fields([(carried, top)], time_fields(0), [0.0] * 6 + [1.0])
            offers.welds += weld["transforms"]


def _flat(values: Values, moment: Moment) -> Array:
    """Leave out the height, the climb, and the rates of roll and pitch."""
    row = values(moment)
    row[[2, 9, 10, 11]] = 0.0
    return row


def _in_world_axes(link: str, moment: Moment) -> Array:
    pose, sim = moment.poses[moment.live.model.link_index(link)], moment.live.sim
    twist = sim.link_velocity(link) if sim else np.zeros(6)
    return np.concatenate([pose[:3, 3], quaternion_from_matrix(pose[:3, :3]), twist])

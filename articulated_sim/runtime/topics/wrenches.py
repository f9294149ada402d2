"""The topics of the wrenches in chosen joints, and of the contacts on chosen links."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

import numpy as np

from articulated_sim.errors import InputError
from articulated_sim.model.joint import Joint
from articulated_sim.model.rotations import Array, skew
from articulated_sim.runtime.topics.frames import Frames
from articulated_sim.runtime.topics.messages import Fields, Topic, vector_fields
from articulated_sim.runtime.topics.offers import Host, Moment, Offers

WRENCH = "geometry_msgs/msg/WrenchStamped"
Values = Callable[[Moment], Array]


def offer_wrenches(offers: Offers, host: Host, frames: Frames) -> None:
    """Add those that the settings ask for."""
    sim, settings = host.live.sim, host.settings
    for name in dict.fromkeys(settings.wrench_joints):
        joint = frames.model.joint(name)
        if not sim:
            raise InputError("wrench_joints needs a dynamic simulation. Leave it empty.")
        _offer(offers, "joint_wrenches", name, frames.name(joint.child), _in_joint(joint))
    for name in dict.fromkeys(settings.contact_links):
        index = frames.model.link_index(name)
        if not (sim and sim.model.contact):
            raise InputError(
                "contact_links needs a dynamic simulation with contacts. Set ground, or leave it "
                "empty."
            )
        _offer(offers, "contact_wrenches", name, frames.name(name), _on_link(name, index))


def _in_joint(joint: Joint) -> Values:
    R_LC, p_LC = joint.child_frame.matrix[:3, :3], skew(joint.child_frame.position)
    to_link = np.block([[R_LC, np.zeros((3, 3))], [p_LC @ R_LC, R_LC]])
    return lambda now: to_link @ now.probed(lambda sim: sim.joint_wrench(joint.name))


def _on_link(link: str, index: int) -> Values:
    def values(now: Moment) -> Array:
        in_world = now.probed(lambda sim: sim.contact_wrench(link))
        return (in_world.reshape(2, 3) @ now.poses[index, :3, :3]).ravel()

    return values


def _offer(offers: Offers, folder: str, name: str, frame: str, values: Values) -> None:
    token = re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII)
    topic = Topic(f"{folder}/{token}", WRENCH)
    if any(stream.topic == topic for stream in offers.streams):
        raise InputError(f"Two wrenches would share the topic {topic.name}. Rename one.")
    offers.publish_doubles(topic, partial(wrench_fields, frame), values)


def wrench_fields(frame: str, stamp: Fields, values: list[float]) -> Fields:
    """Return a WrenchStamped, given a force and a torque."""
    wrench = {"force": vector_fields(values[:3]), "torque": vector_fields(values[3:])}
    return {"header": {"stamp": stamp, "frame_id": frame}, "wrench": wrench}

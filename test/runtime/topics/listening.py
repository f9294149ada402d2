"""An endpoint with a sink that keeps what it is sent."""

import struct
from collections import defaultdict
from contextlib import suppress
from functools import cache
from types import SimpleNamespace

import numpy as np
from mcap.exceptions import EndOfFile
from mcap.reader import NonSeekingReader
from scipy.spatial.transform import Rotation

from articulated_sim.runtime.loading import first_scene, read_robot
from articulated_sim.runtime.scene import Scene
from articulated_sim.runtime.starting import start_live
from articulated_sim.runtime.topics.endpoint import Endpoint
from articulated_sim.runtime.topics.rosbags_codec import RosbagsCodec
from articulated_sim.runtime.topics.settings import Settings

codec = cache(RosbagsCodec)


class Listener:
    def __init__(self, live, *, scene=None, **settings):
        self.live = live
        self.log, self.sent = [], defaultdict(list)
        self.endpoint = Endpoint(
            live,
            codec(),
            Settings(**settings),
            scene=scene,
            warn=self.log.append,
            report_failure=self.log.append,
        )
        self.player = self.endpoint.player
        self.endpoint.attach(self)

    def wants(self, topic):
        return True

    def send(self, topic, message, stamp):
        self.sent[topic.name].append(codec().decode(topic.type, message))

    def last(self, name):
        self.player.show()
        return self.sent[name][-1]

    def publish(self, topic_name, /, **fields):
        (topic,) = (topic for topic in self.endpoint.inputs if topic.name == topic_name)
        return self.endpoint.receive(topic, codec().message(topic.type, fields))

    def call(self, service_name, /, **request):
        (service,) = (each for each in self.endpoint.services if each.name == service_name)
        return service.answer(nested(request))

    def goal(self, action_name, /, **request):
        return self.endpoint.actions[action_name].start(nested(request))

    def run(self, seconds):
        self.live.step(round(seconds / self.live.dt))

    def position(self, joint):
        return self.live.positions[self.live.model.dof_index(joint)]


def nested(fields):
    """Return a request of a type that rosbags lacks."""
    if isinstance(fields, dict):
        return SimpleNamespace(**{name: nested(value) for name, value in fields.items()})
    return [*map(nested, fields)] if isinstance(fields, list) else fields


def launched(source, *, ground=False, world=None, pose=None, reading=(), starting=(), **settings):
    """Return a listener to a robot that is set up as the node and the bridge do it."""
    robot = read_robot(source, ground=ground, in_world=bool(world), **dict(reading))
    live = start_live(first_scene(robot, pose=pose, ground=ground, world=world), **dict(starting))
    return Listener(live, scene=Scene(live, [robot]), **settings)


def recorded_times(path):
    """Return the time [ns] of each joint state in a recording, which may be cut short."""
    times = []
    with path.open("rb") as file, suppress(EndOfFile, struct.error):
        for *_, message in NonSeekingReader(file).iter_messages(
            "/joint_states", log_time_order=False
        ):
            times.append(message.log_time)
    return times


def points_of(cloud):
    """Return a PointCloud2 as a structured array, by what the message says of its layout."""
    kinds = {4: "<u2", 7: "<f4"}
    layout = {
        "names": [field.name for field in cloud.fields],
        "formats": [kinds[field.datatype] for field in cloud.fields],
        "offsets": [field.offset for field in cloud.fields],
        "itemsize": cloud.point_step,
    }
    assert cloud.row_step == cloud.width * cloud.point_step
    return np.frombuffer(cloud.data, layout).reshape(cloud.height, cloud.width)


def xyz(vector):
    return [vector.x, vector.y, vector.z]


def seconds(stamp):
    return stamp.sec + stamp.nanosec * 1e-9


def world_poses(*messages, world="world"):
    """Chain TF messages into world poses, as tf2 would. Each frame must have one parent."""
    transforms = [each for message in messages for each in message.transforms]
    by_child = {each.child_frame_id: each for each in transforms}
    assert len(by_child) == len(transforms)

    def pose(frame):
        if frame == world:
            return np.eye(4)
        transform, step = by_child[frame].transform, np.eye(4)
        step[:3, :3] = Rotation.from_quat(
            [*xyz(transform.rotation), transform.rotation.w]
        ).as_matrix()
        step[:3, 3] = xyz(transform.translation)
        return pose(by_child[frame].header.frame_id) @ step

    return {frame: pose(frame) for frame in by_child}

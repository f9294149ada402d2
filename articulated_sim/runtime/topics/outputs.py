"""The topics that show the state."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.errors import InputError
from articulated_sim.formats.native.document import write_native
from articulated_sim.model.joint import Joint
from articulated_sim.model.rotations import Array, skew
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics.frames import Odometry, base_joints, frame_name, tf_tree
from articulated_sim.runtime.topics.markers import MARKERS, ContactMarkers
from articulated_sim.runtime.topics.messages import (
    Codec,
    Fields,
    Sink,
    Template,
    Topic,
    time_fields,
    vector_fields,
)
from articulated_sim.runtime.topics.settings import Settings
from articulated_sim.runtime.topics.whole_state import WholeState

CLOCK = Topic("/clock", "rosgraph_msgs/msg/Clock", depth=1)
JOINT_STATES = Topic("joint_states", "sensor_msgs/msg/JointState")
TF = Topic("/tf", "tf2_msgs/msg/TFMessage", depth=100)
TF_STATIC = Topic("/tf_static", TF.type, depth=1, latched=True)
ODOMETRY = Topic("odom", "nav_msgs/msg/Odometry")
DESCRIPTION = Topic("robot_description", "std_msgs/msg/String", depth=1, latched=True)
DIAGNOSTICS = Topic("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
MODEL = Topic("~/model", "std_msgs/msg/String", depth=1, latched=True)
WHOLE_STATE = Topic("~/state", "std_msgs/msg/Float64MultiArray", depth=1)

Poses = Callable[[], Array]


class Outputs:
    """Sends the state to sinks. A message that no sink wants is not made.

    The odometry is that of the link `base`, or else of the first floating one.

    Attributes:
        topics: All that it sends.
        description: The URDF on robot_description, or "".
    """

    def __init__(self, live: Runner, codec: Codec, settings: Settings, base: str | None) -> None:
        self._live, self._codec, self._settings = live, codec, settings
        self.topics = [DIAGNOSTICS]
        self.description = ""
        self.sinks: list[Sink] = []
        self._streams: list[tuple[Topic, Template, Callable[[Poses], ArrayLike]]] = []
        self._latched: dict[Topic, bytes] = {}
        model = live.model

        # The clock goes first, so that no stamp is in a listener's future.
        if settings.publish_clock:
            self._stream(CLOCK, 0, lambda stamp, _: {"clock": stamp}, lambda _: ())
        self._add_joint_states()
        if settings.publish_tf and codec.knows(TF.type):
            self._add_tf()
        for joint in sorted(base_joints(model), key=lambda joint: joint.child != base)[:1]:
            self._add_odometry(Odometry(model, joint, settings))
        for name in dict.fromkeys(settings.wrench_joints):
            self._add_wrench(model.joint(name))
        for name in dict.fromkeys(settings.contact_links):
            self._add_contact_wrench(name)
        self._markers = None
        if live.sim and model.contact and codec.knows(MARKERS.type):
            self._markers = ContactMarkers(live.sim, codec, settings)
            self.topics.append(MARKERS)
        self._stream(
            WHOLE_STATE,
            WholeState.count(model),
            WholeState.layout,
            lambda poses: WholeState.values(live, poses()),
        )
        self._latch(MODEL, {"data": write_native(model, folder=Path("/")).decode()})
        if settings.publish_description:
            from articulated_sim.formats.urdf.writer import display_urdf

            self.description = display_urdf(model, world=settings.world_frame)
            self._latch(DESCRIPTION, {"data": self.description})

    def attach(self, sink: Sink, stamp: int) -> None:
        """Send the latched topics to a sink now, and the others from now on."""
        self.sinks.append(sink)
        for topic, message in self._latched.items():
            sink.send(topic, message, stamp)

    def publish(self, stamp: int) -> None:
        """Send the present state."""
        known: list[Array] = []

        def poses() -> Array:
            if not known:
                known.append(self._live.link_poses())
            return known[0]

        for topic, template, values in self._streams:
            if sinks := [sink for sink in self.sinks if sink.wants(topic)]:
                message = template.fill(stamp, values(poses))
                for sink in sinks:
                    sink.send(topic, message, stamp)
        if self._markers and (self._live.paused or self._markers.due(stamp)):
            sinks = [sink for sink in self.sinks if sink.wants(MARKERS)]
            message = self._markers.message(stamp) if sinks else b""
            for sink in sinks:
                sink.send(MARKERS, message, stamp)

    def send(self, topic: Topic, fields: Fields, stamp: int) -> None:
        """Send a message that is too rare to need a template."""
        for sink in self.sinks:
            if sink.wants(topic):
                sink.send(topic, self._codec.encode(topic.type, fields), stamp)

    def _stream(
        self,
        topic: Topic,
        count: int,
        layout: Callable[[Fields, list[float]], Fields],
        values: Callable[[Poses], ArrayLike],
    ) -> None:
        values(self._live.link_poses)  # compiles what it needs now, before the clock starts
        self.topics.append(topic)
        self._streams.append((topic, Template(self._codec, topic, count, layout), values))

    def _latch(self, topic: Topic, fields: Fields) -> None:
        self.topics.append(topic)
        self._latched[topic] = self._codec.encode(topic.type, fields)

    def _add_joint_states(self) -> None:
        live, model = self._live, self._live.model
        # MoveIt logs an error for each name that its URDF lacks; the base is in TF and odom.
        base = {name for joint in base_joints(model) for name in joint.dof_names}
        names = [name for name in model.dof_names if name not in base]
        dofs = np.array([model.dof_index(name) for name in names], np.intp)

        def layout(stamp: Fields, values: list[float]) -> Fields:
            rows = np.reshape(values, (3, len(names))).tolist()
            arrays = dict(zip(("position", "velocity", "effort"), rows, strict=True))
            return {"header": {"stamp": stamp}, "name": names, **arrays}

        def values(_: Poses) -> Array:
            return np.concatenate([live.positions[dofs], live.velocities[dofs], live.efforts[dofs]])

        self._stream(JOINT_STATES, 3 * len(names), layout, values)

    def _add_tf(self) -> None:
        welded, moving = tf_tree(self._live.model, self._settings)
        if welded.count:
            values = welded.values(self._live.link_poses()).tolist()
            self._latch(TF_STATIC, welded.layout(time_fields(0), values))
        if moving.count:
            self._stream(TF, 7 * moving.count, moving.layout, lambda poses: moving.values(poses()))

    def _add_odometry(self, odometry: Odometry) -> None:
        def values(poses: Poses) -> Array:
            return odometry.values(poses(), self._live.positions, self._live.velocities)

        self._stream(ODOMETRY, odometry.count, odometry.layout, values)

    def _add_wrench(self, joint: Joint) -> None:
        if not (sim := self._live.sim):
            raise InputError("wrench_joints needs a dynamic simulation. Leave it empty.")
        R_LC, p_LC = joint.child_frame.matrix[:3, :3], skew(joint.child_frame.position)
        to_link = np.block([[R_LC, np.zeros((3, 3))], [p_LC @ R_LC, R_LC]])

        def values(_: Poses) -> Array:
            return to_link @ sim.joint_wrench(joint.name)

        self._stream_wrench("joint_wrenches", joint.name, joint.child, values)

    def _add_contact_wrench(self, link: str) -> None:
        sim, index = self._live.sim, self._live.model.link_index(link)
        if not (sim and sim.model.contact):
            raise InputError(
                "contact_links needs a dynamic simulation with contacts. Set ground, or leave it "
                "empty."
            )

        def values(poses: Poses) -> Array:
            return (sim.contact_wrench(link).reshape(2, 3) @ poses()[index, :3, :3]).ravel()

        self._stream_wrench("contact_wrenches", link, link, values)

    def _stream_wrench(
        self, folder: str, name: str, link: str | None, values: Callable[[Poses], Array]
    ) -> None:
        token = re.sub(r"^(?=\d)|\W", "_", name, flags=re.ASCII)
        topic = Topic(f"{folder}/{token}", "geometry_msgs/msg/WrenchStamped")
        if topic in self.topics:
            raise InputError(f"Two wrenches would share the topic {topic.name}. Rename one.")
        frame = frame_name(link, self._settings)

        def layout(stamp: Fields, values: list[float]) -> Fields:
            wrench = {"force": vector_fields(values[:3]), "torque": vector_fields(values[3:])}
            return {"header": {"stamp": stamp, "frame_id": frame}, "wrench": wrench}

        self._stream(topic, 6, layout, values)

"""A client of a running node, which a viewer can show and command as if it ran here."""

from __future__ import annotations

import json
import time
import uuid
from pathlib import Path
from typing import Any

import rclpy
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor

from articulated_sim.errors import InputError, SimulationError
from articulated_sim.formats.native.document import read_native
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.ros.messages import filled, qos, ros_type
from articulated_sim.runtime.commands import MODES, read_command
from articulated_sim.runtime.interface import ByName, as_arrays
from articulated_sim.runtime.topics.inputs import JOINT_COMMANDS, PLACE
from articulated_sim.runtime.topics.messages import NODE_NAME, Topic
from articulated_sim.runtime.topics.outputs import MODEL, WHOLE_STATE
from articulated_sim.runtime.topics.services import TRIGGER
from articulated_sim.runtime.topics.whole_state import WholeState

_SERVICES = ("pause", "resume", "reset", "restart")
_PARTING_TIME = 1.0  # for each of the last commands and requests to arrive [s]


class RemoteNode:
    """A running node's state and commands. A command shows in the state after a later `advance`.

    It has a ROS context of its own and no thread, so it can live beside other ROS code.

    Args:
        namespace: The node's namespace, or None for that of this program's ROS arguments.
        name: The node's name.
        timeout: How long to wait for the node [s].

    Raises:
        SimulationError: If no node answers in that time.
    """

    model: Model

    def __init__(
        self, namespace: str | None = None, *, name: str = NODE_NAME, timeout: float = 10.0
    ) -> None:
        self._name = name
        self._context = rclpy.Context()
        self._context.init(args=None if namespace is None else [])
        self._latest: dict[Topic, Any] = {}
        self._last_call: Any = None
        try:
            self._connect(namespace)
            self._await_node(time.monotonic() + timeout)
        except BaseException:
            self._context.shutdown()
            raise

    @property
    def time(self) -> float:
        return self._state.time

    @property
    def paused(self) -> bool:
        return self._state.paused

    @property
    def positions(self) -> Array:
        return self._state.positions

    @property
    def velocities(self) -> Array:
        return self._state.velocities

    @property
    def efforts(self) -> Array:
        return self._state.efforts

    @property
    def targets(self) -> Array:
        return self._state.targets

    def link_poses(self) -> Array:
        return self._state.link_poses

    def advance(self) -> int:
        """Take the node's newest state, and return 1, or 0 if none has come."""
        self._check_open()
        for _ in range(3):  # each takes one message or reply, or only wakes the executor
            self._executor.spin_once(timeout_sec=0)
        if WHOLE_STATE not in self._latest:
            return 0
        self._state = WholeState.read(self._latest.pop(WHOLE_STATE), self.model)
        return 1

    def command(
        self,
        *,
        positions: ByName | None = None,
        velocities: ByName | None = None,
        efforts: ByName | None = None,
    ) -> None:
        self._send(JOINT_COMMANDS, *as_arrays(positions, velocities, efforts))

    def place(self, positions: ByName) -> None:
        self._send(PLACE, *as_arrays(positions, None, None))

    def pause(self) -> None:
        self._call("pause")

    def resume(self) -> None:
        self._call("resume")

    def reset(self, *, rewind: bool = False) -> None:
        self._call("restart" if rewind else "reset")

    def close(self) -> None:
        """Leave the ROS graph. The node runs on, and gets what was last sent to it."""
        if self._context.ok():
            for publisher in self._publishers.values():
                publisher.wait_for_all_acked(Duration(seconds=_PARTING_TIME))
            if self._last_call:
                self._executor.spin_until_future_complete(self._last_call, _PARTING_TIME)
            self._executor.shutdown()
            self._node.destroy_node()
            self._context.shutdown()

    def __enter__(self) -> RemoteNode:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _connect(self, namespace: str | None) -> None:
        self._node = node = rclpy.create_node(
            f"{NODE_NAME}_client_{uuid.uuid4().hex[:8]}",
            context=self._context,
            namespace=namespace,
            start_parameter_services=False,
        )
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(node)
        for topic in MODEL, WHOLE_STATE:
            self._subscribe(topic)
        self._publishers = {
            topic: node.create_publisher(ros_type(topic.type), self._its(topic.name), qos(topic))
            for topic in (JOINT_COMMANDS, PLACE)
        }
        self._clients: dict[str, Any] = {
            name: node.create_client(ros_type(TRIGGER), self._its(f"~/{name}"))
            for name in _SERVICES
        }

    def _subscribe(self, topic: Topic) -> None:
        self._node.create_subscription(
            ros_type(topic.type),
            self._its(topic.name),
            lambda message: self._latest.update({topic: message}),
            qos(topic, reliable=topic.latched),
        )

    def _its(self, name: str) -> str:
        return name.replace("~", self._name)

    def _await_node(self, deadline: float) -> None:
        while not (
            len(self._latest) == 2
            and all(publisher.get_subscription_count() for publisher in self._publishers.values())
            and all(client.service_is_ready() for client in self._clients.values())
        ):
            if time.monotonic() > deadline:
                raise SimulationError(
                    f"No node answers at {self._node.resolve_topic_name(self._name)}. Start one "
                    "with `articulated-sim node MODEL`, and check the namespace and ROS_DOMAIN_ID."
                )
            self._executor.spin_once(timeout_sec=0.05)
        self.model = read_native(json.loads(self._latest[MODEL].data), folder=Path("/"))
        self.advance()

    def _send(self, topic: Topic, names: list[str], *arrays: list[float]) -> None:
        self._check_open()
        _, values = read_command(self.model, names, *arrays)
        fields = {"name": names, **dict(zip(MODES, values.tolist(), strict=True))}
        self._publishers[topic].publish(filled(ros_type(topic.type)(), fields))

    def _call(self, name: str) -> None:
        self._check_open()
        self._last_call = self._clients[name].call_async(ros_type(TRIGGER).Request())

    def _check_open(self) -> None:
        if not self._context.ok():
            raise InputError("This RemoteNode is closed. Make a new one.")

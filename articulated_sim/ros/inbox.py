"""The command subscriptions, read without rclpy's executor.

For each message the executor builds two wait sets of all that the node has, which takes over a
millisecond: too long for a controller at 1 kHz. This waits as ``rclpy.wait_for_message`` does.
"""

from __future__ import annotations

import threading
import time
from contextlib import ExitStack
from typing import Any

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.serialization import deserialize_message

from articulated_sim.ros.messages import ros_type, with_overrides
from articulated_sim.runtime.topics.endpoint import Endpoint
from articulated_sim.runtime.topics.intake import MOST_BYTES, too_large
from articulated_sim.runtime.topics.messages import Topic

_LONGEST_WAIT = 100_000_000  # [ns]
_LOOK_PERIOD = 0.1  # between looks at the type of a topic's publishers [s]


class _Hidden(MutuallyExclusiveCallbackGroup):
    """Hides subscriptions from the executor, and their QoS events, which each message wakes."""

    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    """Subscribes to an endpoint's inputs, and passes it their messages."""

    def __init__(self, node: Node, endpoint: Endpoint, *, reliable: bool) -> None:
        self._node, self._endpoint, self._reliable = node, endpoint, reliable
        self._lock, self._group = threading.Lock(), _Hidden()
        self._subscriptions: dict[Topic, Any] = {}
        self._inputs: tuple[Topic, ...] | None = None
        self._looked_at = 0.0
        self._follow_inputs()

    def serve(self) -> None:
        """Wait a moment for messages, and pass on those that come."""
        self._follow_inputs()
        if time.monotonic() - self._looked_at > _LOOK_PERIOD:
            self._looked_at = time.monotonic()
            self._follow_types()
        if not self._subscriptions:  # the last robot has been deleted
            time.sleep(_LOOK_PERIOD)
            return
        self._wait_set.clear_entities()
        for subscription in self._subscriptions.values():
            self._wait_set.add_subscription(subscription.handle)
        self._wait_set.wait(_LONGEST_WAIT)
        ready = self._wait_set.get_ready_entities("subscription")
        for topic, subscription in self._subscriptions.items():
            if subscription.handle.pointer in ready:
                self._pass_on(topic)

    def drain(self) -> None:
        """Pass on all that has come, so that a request sent after a command acts after it."""
        for topic in list(self._subscriptions):
            self._pass_on(topic)

    def _follow_inputs(self) -> None:
        if (inputs := self._endpoint.inputs) is self._inputs:
            return
        self._inputs = inputs
        context: Any = self._node.context.handle
        self._wait_set = rclpy_implementation.WaitSet(len(inputs), 0, 0, 0, 0, 0, context)
        for topic in self._subscriptions.keys() - set(inputs):
            self._unsubscribe(topic)
        for topic in inputs:
            if topic not in self._subscriptions:
                self._subscribe(topic, topic.type)

    def _follow_types(self) -> None:
        """Go over to the type that a topic's publishers have. DDS lets a node have only one."""
        for topic in [topic for topic in self._subscriptions if topic.other_type]:
            name = self._subscriptions[topic].topic_name
            kinds = {info.topic_type for info in self._node.get_publishers_info_by_topic(name)}
            kinds &= {topic.type, topic.other_type}
            if len(kinds) > 1:
                heard = self._subscriptions[topic].msg_type.__name__
                self._endpoint.warn(
                    f"{name} has publishers of two types, and only {heard} is heard. Give them one."
                )
            elif kinds and ros_type(kind := kinds.pop()) is not self._subscriptions[topic].msg_type:
                self._unsubscribe(topic)
                self._subscribe(topic, kind)

    def _subscribe(self, topic: Topic, kind: str) -> None:
        profile = with_overrides(self._node, topic, "subscription", reliable=self._reliable)
        self._subscriptions[topic] = self._node.create_subscription(
            ros_type(kind), topic.name, lambda message: None, profile, callback_group=self._group
        )

    def _unsubscribe(self, topic: Topic) -> None:
        with self._lock:
            self._node.destroy_subscription(self._subscriptions.pop(topic))

    def _pass_on(self, topic: Topic) -> None:
        endpoint = self._endpoint
        for _ in range(topic.depth):
            # The lock keeps the messages in order, and is free again while the intake waits.
            with ExitStack() as afterwards, self._lock:
                if not (subscription := self._subscriptions.get(topic)):
                    return
                taken = subscription.handle.take_message(subscription.msg_type, True)  # as bytes
                if taken is None:
                    return
                afterwards.enter_context(endpoint.intake.metered())
                if len(data := taken[0]) <= MOST_BYTES:
                    endpoint.receive(topic, deserialize_message(data, subscription.msg_type))
                else:
                    with endpoint.player.turn():
                        endpoint.reject(topic.name, too_large(len(data)))

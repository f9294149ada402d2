"""The message types and the QoS of the ROS install, by the names that the runtime uses."""

from __future__ import annotations

import importlib
from enum import Enum
from functools import cache
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message

from articulated_sim.errors import InputError, MissingDependencyError
from articulated_sim.runtime.topics.messages import Fields, Topic


@cache
def find_type(name: str) -> Any:
    """Return the class of a type such as ``std_srvs/srv/Trigger``, or None if there is none."""
    module, _, attribute = name.replace("/", ".").rpartition(".")
    try:
        return getattr(importlib.import_module(module), attribute, None)
    except ImportError:
        return None


def ros_type(name: str) -> Any:
    """Return the class of a type that the node cannot do without."""
    if (found := find_type(name)) is None:
        raise MissingDependencyError(
            f"The ROS type {name} is not installed. Run rosdep install in the workspace, or "
            'without ROS, pip install ".[ros]" in the project folder.'
        )
    return found


def filled(message: Any, fields: Fields) -> Any:
    """Write fields into a message, and return it."""
    kinds = message.get_fields_and_field_types()
    for name, value in fields.items():
        if not (kind := kinds.get(name)):  # a later release of ROS has added it
            continue
        if isinstance(value, dict):
            filled(getattr(message, name), value)
        elif "/" in kind:  # a sequence of messages
            item = ros_type(kind.removeprefix("sequence<").rstrip(">").replace("/", "/msg/"))
            setattr(message, name, [filled(item(), entry) for entry in value])
        else:
            setattr(message, name, bytes([value]) if kind == "octet" else value)
    return message


class RosCodec:
    """Offers `Codec` with rclpy."""

    def knows(self, type_name: str) -> bool:
        return find_type(type_name) is not None

    def encode(self, type_name: str, fields: Fields) -> bytes:
        return serialize_message(filled(ros_type(type_name)(), fields))


def qos(topic: Topic, *, reliable: bool = True) -> QoSProfile:
    """Return a topic's QoS. A reliable publisher suits all subscribers, and the reverse."""
    return QoSProfile(
        depth=topic.depth,
        reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT,
        durability=DurabilityPolicy.TRANSIENT_LOCAL if topic.latched else DurabilityPolicy.VOLATILE,
    )


def with_overrides(node: Node, topic: Topic, role: str, *, reliable: bool = True) -> QoSProfile:
    """Return a topic's QoS as ``qos_overrides.TOPIC.ROLE.POLICY`` change it.

    rclpy can do this itself, but only for the topics and policies that it is told to declare.
    """
    profile, prefix = (
        qos(topic, reliable=reliable),
        f"qos_overrides.{node.resolve_topic_name(topic.name)}.{role}",
    )
    for policy, parameter in node.get_parameters_by_prefix(prefix).items():
        value: Any = parameter.value
        try:
            if isinstance(default := getattr(profile, policy), Enum):
                value = type(default)[value.upper()]
            elif isinstance(default, Duration):
                value = Duration(nanoseconds=value)
            elif type(value) is not type(default) or value < 0:
                raise TypeError
            setattr(profile, policy, value)
        except (AttributeError, KeyError, TypeError):
            raise InputError(
                f"The parameter {prefix}.{policy} is {value!r}. Give a QoS policy one of its "
                "values, such as reliability: best_effort, or depth: 5."
            ) from None
    return profile

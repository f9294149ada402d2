"""Declaring ROS parameters with descriptions and ranges, and checking what users give."""

from __future__ import annotations

import dataclasses
import math
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any, TypeVar

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node

from articulated_sim.errors import InputError, suggestion

Group = TypeVar("Group")

_OF_ROS_ITSELF = ("use_sim_time", "start_type_description_service", "qos_overrides.")


@dataclass(frozen=True)
class Spec:
    """One parameter, whose type is its default's."""

    name: str
    default: Any
    description: str
    least: float = -math.inf
    most: float = math.inf

    def checked(self, value: Any) -> Any:
        """Return a value in the parameter's type, which YAML and launch files often miss.

        A whole number serves for a real one, and words with spaces between for a list.
        """
        kind = type(self.default)
        if kind is tuple:
            return self._words(value)
        if kind is str and isinstance(value, str | int | float):
            return str(value).lower() if isinstance(value, bool) else str(value)
        if kind is float and isinstance(value, str):
            value = _number(value)  # YAML 1.1 reads 1e-3 as text
        if kind is float and type(value) is int:
            value = float(value)
        if type(value) is not kind:
            wanted = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
            raise InputError(f"The parameter {self.name} is {value!r}. Give {wanted[kind]}.")
        if not self.least <= value <= self.most:
            raise InputError(
                f"The parameter {self.name} is {value:g}. "
                f"Give a number from {self.least:g} to {self.most:g}."
            )
        return value

    def descriptor(self, *, read_only: bool) -> ParameterDescriptor:
        """Return what ``ros2 param describe`` shows."""
        descriptor = ParameterDescriptor(
            description=self.description, read_only=read_only, dynamic_typing=not read_only
        )
        if type(self.default) is float:
            bounds = FloatingPointRange(from_value=float(self.least), to_value=float(self.most))
            descriptor.floating_point_range = [bounds]
        elif type(self.default) is int:
            most = int(min(self.most, 2**63 - 1))
            descriptor.integer_range = [IntegerRange(from_value=int(self.least), to_value=most)]
        return descriptor

    def _words(self, value: Any) -> tuple[str, ...]:
        try:
            words = shlex.split(str(value)) if isinstance(value, str | int | float) else value
        except ValueError as error:
            raise InputError(f"The parameter {self.name} is {value!r}: {error}.") from None
        return tuple(map(str, words or ()))


class Parameters:
    """A node's parameters. The node must have declared its overrides automatically.

    Args:
        node: The node.
        defaults: Values that count unless ROS arguments give others.
    """

    def __init__(self, node: Node, defaults: Mapping[str, Any]) -> None:
        self._node = node
        self.specs: dict[str, Spec] = {}
        self._given = dict(defaults)
        for name, parameter in node.get_parameters_by_prefix("").items():
            if not name.startswith(_OF_ROS_ITSELF):
                self._given[name] = parameter.value
                node.undeclare_parameter(name)

    def value(self, spec: Spec) -> Any:
        """Return what the user gave for a parameter, checked, or else its default."""
        self.specs[spec.name] = spec
        return spec.checked(self._given[spec.name]) if spec.name in self._given else spec.default

    def read(self, group: type[Group], prefix: str = "") -> Group:
        """Return a dataclass whose fields are made with `setting`, with the user's values."""
        fields = dataclasses.fields(group)  # type: ignore[arg-type]
        specs = [Spec(prefix + field.name, field.default, **field.metadata) for field in fields]
        return group(**{spec.name.removeprefix(prefix): self.value(spec) for spec in specs})

    def declare(self, name: str, value: Any, *, read_only: bool) -> None:
        """Show a parameter that has been read."""
        if isinstance(value, tuple):
            value = list(value) or ""  # an empty list has no type in ROS
        descriptor = self.specs[name].descriptor(read_only=read_only)
        self._node.declare_parameter(name, value, descriptor, ignore_override=True)

    def unknown(self) -> list[str]:
        """Return a warning for each given parameter that nothing has read.

        It is no error, as one file often has the parameters of all a robot's nodes.
        """
        names = [name for name in self._given if name not in self.specs]
        return [
            f"The parameter {name} is not this node's, and is ignored."
            + f" {suggestion(name, self.specs)}" * bool(get_close_matches(name, self.specs, 1, 0.8))
            for name in names
        ]


def _number(text: str) -> float | str:
    try:
        return float(text)
    except ValueError:
        return text

"""How messages pass between an endpoint and its transports.

Outgoing messages are serialised once, to CDR, and the same bytes go to every transport. Incoming
ones are any objects with the attributes of their ROS type.
"""

from __future__ import annotations

import re
import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.errors import InputError

NODE_NAME = "articulated_sim"
NANOSECONDS = 1_000_000_000

Fields = Mapping[str, Any]  # a message as nested dicts and lists; fields left out are defaults
_NAME = re.compile(r"(~?/)?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)
_CDR_HEADER = 4  # alignment counts from its end
_LENGTH = struct.Struct("<I")  # of a sequence


@dataclass(frozen=True)
class Topic:
    """A topic, named as in a node: ``/absolute``, ``relative`` or ``~/private``.

    Attributes:
        name: Its name.
        type: Such as ``sensor_msgs/msg/JointState``.
        depth: How many messages a queue should keep.
        latched: Whether a late subscriber should get the last message.
        other_type: One that an input takes too, if its publishers have that.
        bulky: Whether its messages are images or point clouds.
    """

    name: str
    type: str
    depth: int = 10
    latched: bool = False
    other_type: str = ""
    bulky: bool = False


class Codec(Protocol):
    """A library's message types."""

    def knows(self, type_name: str) -> bool:
        """Whether it has that type."""

    def encode(self, type_name: str, fields: Fields) -> bytes:
        """Return a message in little-endian CDR, with its header."""


class Sink(Protocol):
    """Where outgoing messages go. Both calls hold up the simulation, so neither may wait."""

    def wants(self, topic: Topic) -> bool:
        """Whether anyone listens. Latched topics are sent regardless."""

    def send(self, topic: Topic, message: bytes, stamp: int) -> None:
        """Pass on a message. `stamp` is the present time [ns]."""


class Template:
    """A message in which only stamps and doubles change, which are written into its bytes.

    That is some 30 times as fast as building and serialising the objects of a TF message. The
    codec still lays it out: it encodes random marks once, and their places are looked up.

    Args:
        codec: What encodes it.
        topic: What gives its type.
        count: How many doubles change.
        layout: Returns the message's fields, given a stamp and those doubles.
    """

    def __init__(
        self,
        codec: Codec,
        topic: Topic,
        count: int,
        layout: Callable[[Fields, list[float]], Fields],
    ) -> None:
        random = np.random.default_rng()
        marks, stamp = random.random(count).tolist(), random.integers(2**28, 2**29, 2).tolist()
        fields = layout({"sec": stamp[0], "nanosec": stamp[1]}, marks)
        self._data = data = bytearray(codec.encode(topic.type, fields))
        self._doubles = np.frombuffer(data, "<f8", (len(data) - _CDR_HEADER) // 8, _CDR_HEADER)
        self._words = words = np.frombuffer(data, "<i4", len(data) // 4)
        offsets = np.array([data.index(struct.pack("<d", mark)) for mark in marks], np.intp)
        self._places = (offsets - _CDR_HEADER) // 8
        self._seconds = np.flatnonzero((words[:-1] == stamp[0]) & (words[1:] == stamp[1]))
        self._nanoseconds = self._seconds + 1

    def fill(self, stamp: int, values: ArrayLike) -> bytes:
        """Return the message with that stamp [ns] and those doubles."""
        self._words[self._seconds], self._words[self._nanoseconds] = divmod(stamp, NANOSECONDS)
        self._doubles[self._places] = values
        return bytes(self._data)


class ArrayTemplate:
    """A message in which only stamps and one array change, which no codec then has to copy.

    Args:
        codec: What encodes it.
        topic: What gives its type.
        name: The array's field. What follows it must be aligned whatever its length.
        dtype: That of its items.
        layout: Returns the other fields, given a stamp.
    """

    def __init__(
        self, codec: Codec, topic: Topic, name: str, dtype: str, layout: Callable[[Fields], Fields]
    ) -> None:
        mark = np.random.default_rng().uniform(1, 255, 16).astype(dtype)
        self._template = Template(
            codec, topic, 0, lambda stamp, _: {**layout(stamp), name: mark.tolist()}
        )
        start = self._template.fill(0, ()).index(mark.tobytes())
        self._dtype, self._before, self._after = dtype, start - _LENGTH.size, start + mark.nbytes

    def fill(self, stamp: int, values: ArrayLike) -> bytes:
        """Return the message with that stamp [ns] and those items."""
        rest, items = self._template.fill(stamp, ()), np.ascontiguousarray(values, self._dtype)
        parts = rest[: self._before], _LENGTH.pack(items.size), items.data, rest[self._after :]
        return b"".join(parts)


def check_name(name: str) -> None:
    """Refuse what ROS would not take as the name of a topic or a namespace."""
    if not _NAME.fullmatch(name):
        raise InputError(f"{name!r} is no ROS name. Use letters, digits and _.")


def full_name(name: str, namespace: str = "/") -> str:
    """Return a topic's or a service's name as ROS expands it, without remapping."""
    if name.startswith("/"):
        return name
    return "/".join(["", *filter(None, namespace.split("/")), name.replace("~", NODE_NAME, 1)])


def time_fields(nanoseconds: int) -> Fields:
    """Return a Time or a Duration."""
    return dict(zip(("sec", "nanosec"), divmod(nanoseconds, NANOSECONDS), strict=True))


def nanoseconds_of(time: Any) -> int:
    """Return the length of a Time or a Duration."""
    return int(time.sec) * NANOSECONDS + int(time.nanosec)


def vector_fields(values: Sequence[float]) -> Fields:
    """Return a Vector3, a Point or a Quaternion."""
    return dict(zip("xyzw", values, strict=False))

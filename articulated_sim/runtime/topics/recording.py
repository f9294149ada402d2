"""Recording an endpoint's topics to an MCAP file, which ``ros2 bag`` and Foxglove read."""

from __future__ import annotations

import os
import time
from collections.abc import Callable
from contextlib import suppress

from articulated_sim._optional import require
from articulated_sim.errors import InputError
from articulated_sim.runtime.commands import Warn
from articulated_sim.runtime.topics.messages import Topic, full_name
from articulated_sim.runtime.topics.outputs import WHOLE_STATE
from articulated_sim.runtime.topics.rosbags_codec import RosbagsCodec

_CHUNK_BYTES = 256 * 1024  # compressing a chunk holds up the simulation
_FLUSH_PERIOD = 1.0  # what a killed process loses at most [s of wall time]
# In the numbers that every rosbag2 reads: keep last, reliable, and no time limits.
_QOS = """\
- history: 1
  depth: {depth}
  reliability: 1
  durability: {durability}
  deadline: {{sec: 0, nsec: 0}}
  lifespan: {{sec: 0, nsec: 0}}
  liveliness: 1
  liveliness_lease_duration: {{sec: 0, nsec: 0}}
  avoid_ros_namespace_conventions: false
"""
_TRANSIENT_LOCAL, _VOLATILE = 1, 2


class Recording:
    """A `Sink` that writes a new file. It grows as it goes, so a kill loses only its last second.

    Args:
        path: The file. One that exists is never overwritten.
        report_failure: Told if the disk fails. The recording then ends, and the simulation goes on.
        resolve: Returns a topic's full name.
    """

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        report_failure: Warn,
        resolve: Callable[[str], str] = full_name,
    ) -> None:
        mcap = require("mcap.writer", purpose="Recording", extra="record")
        self._codec = RosbagsCodec()
        self._types = self._codec.typestore
        self._path, self._report_failure, self._resolve = path, report_failure, resolve
        try:
            self._file = open(os.path.expanduser(path), "xb")  # noqa: SIM115 (see `close`)
        except OSError as error:
            raise InputError(
                f"Cannot record to {path}: {error.strerror}. "
                "Name a new file, in a folder that exists and is writable."
            ) from error
        self._writer = mcap.Writer(self._file, chunk_size=_CHUNK_BYTES)
        self._writer.start(profile="ros2", library="articulated_sim")
        self._channels: dict[Topic, int] = {}
        self._sent: set[tuple[Topic, bytes]] = set()  # with the latest stamp
        self._stamp = 0
        self._latest = self._rewound = 0
        self._flushed_at = time.monotonic()

    def wants(self, topic: Topic) -> bool:
        left_out = topic is WHOLE_STATE or topic.bulky  # writing an image would hold up the joints
        return not (self._file.closed or left_out) and self._codec.knows(topic.type)

    def send(self, topic: Topic, message: bytes, stamp: int) -> None:
        if self._file.closed:
            return
        try:
            if stamp != self._stamp:
                self._stamp, self._sent = stamp, set()
            if (topic, message) not in self._sent:  # a paused state is repeated
                self._add(topic, message, stamp)
            if time.monotonic() - self._flushed_at >= _FLUSH_PERIOD:
                self._writer.flush()
                self._flushed_at = time.monotonic()
        except OSError as error:
            self._give_up(error)

    def close(self) -> None:
        """Write the index, and close the file."""
        if not self._file.closed:
            try:
                self._writer.finish()
                self._file.flush()
                os.fsync(self._file.fileno())
                self._file.close()
            except OSError as error:
                self._give_up(error)

    def _add(self, topic: Topic, message: bytes, stamp: int) -> None:
        self._sent.add((topic, message))
        # Players go by the log time, so that carries on when the clock is rewound.
        self._rewound = max(self._rewound, self._latest - stamp)
        self._latest = stamp + self._rewound
        self._writer.add_message(self._channel(topic), self._latest, message, self._latest)

    def _channel(self, topic: Topic) -> int:
        if topic not in self._channels:
            definition, _ = self._types.generate_msgdef(topic.type, ros_version=2)
            schema = self._writer.register_schema(topic.type, "ros2msg", definition.encode())
            durability = _TRANSIENT_LOCAL if topic.latched else _VOLATILE
            metadata = {
                "offered_qos_profiles": _QOS.format(depth=topic.depth, durability=durability),
                "topic_type_hash": self._types.hash_rihs01(topic.type),
            }
            name = self._resolve(topic.name)
            self._channels[topic] = self._writer.register_channel(name, "cdr", schema, metadata)
        return self._channels[topic]

    def _give_up(self, error: OSError) -> None:
        with suppress(OSError):
            self._file.close()
        self._report_failure(
            f"Recording to {self._path} has stopped: {error.strerror}. "
            "`mcap recover` can save what was written."
        )

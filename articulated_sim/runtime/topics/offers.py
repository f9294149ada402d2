"""What an endpoint offers. Each of its parts adds its own topics, services and actions."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from numpy.typing import ArrayLike

from articulated_sim.engine.simulation import Simulation
from articulated_sim.errors import InputError
from articulated_sim.model.findings import Finding
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commands import Warn
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics.messages import Codec, Fields, Template, Topic, check_name
from articulated_sim.runtime.topics.settings import Settings

Layout = Callable[[Fields, list[float]], Fields]
Encode = Callable[[int, Callable[[], Any]], bytes]  # given a stamp [ns], and what reads a sensor


@dataclass(frozen=True)
class Host:
    """What the parts of an endpoint share.

    Attributes:
        live: What they show and command.
        settings: The user's choices.
        namespace: Where relative names lie.
        stamp: Returns the time by which messages are stamped [ns].
        turn: Has the simulation to oneself. Handlers and streams are in a turn; services are not.
        refresh: In a turn, has all offers gathered again, after a change to what there is.
        warn: Logs, though not again and again.
    """

    live: Runner
    settings: Settings
    namespace: str
    stamp: Callable[[], int]
    turn: Callable[[], AbstractContextManager[None]]
    refresh: Callable[[], None]
    warn: Warn


@dataclass
class Moment:
    """The state that messages are made of: its `stamp` [ns], and what several of them need."""

    live: Runner
    stamp: int

    @cached_property
    def poses(self) -> Array:
        """The links' poses in the world."""
        return self.live.link_poses()

    def probed(self, query: Callable[[Simulation], Any]) -> Any:
        """Return forces or accelerations. Only a dynamic run has them."""
        assert self.live.dynamics
        return self.live.dynamics.probed(partial(query, self.live.dynamics.sim))

    def read(self, sensor: str) -> Any:
        """Return the reading of a sensor of the scene."""
        return self.probed(lambda sim: sim.read(sensor))


@dataclass(frozen=True)
class Stream:
    """Messages that `make` serialises, at most at `rate` [Hz] and only while someone listens."""

    topic: Topic
    make: Callable[[Moment], bytes]
    rate: float = math.inf
    active: Callable[[], bool] | None = None  # whether it has anything to say now


@dataclass(frozen=True, eq=False)
class Feed:
    """The topics of one `sensor` of the scene, whose messages share a reading and a stamp.

    Attributes:
        slow: Whether a reading takes so long that the simulation should not wait for it.
    """

    sensor: str
    encoders: Mapping[Topic, Encode]
    rate: float
    slow: bool

    def messages(
        self, topics: Iterable[Topic], stamp: int, read: Callable[[], Any]
    ) -> list[tuple[Topic, bytes]]:
        """Return those of some of its topics. It reads at most once."""
        readings: list[Any] = []

        def once() -> Any:
            if not readings:
                readings.append(read())
            return readings[0]

        return [(topic, self.encoders[topic](stamp, once)) for topic in topics]


@dataclass(frozen=True)
class Service:
    """A service, named as a `Topic` is.

    Attributes:
        name: Its name.
        type: Such as ``std_srvs/srv/Trigger``.
        answer: Takes a request, from any thread, and returns the response's fields.
        slow: Whether an answer can take long, so that other calls should not queue behind it.
    """

    name: str
    type: str
    answer: Callable[[Any], Fields]
    slow: bool = False


class Goal:
    """A goal of an action while it runs. All of it is touched only in a turn.

    Attributes:
        canceled: Whether its sender has ended it.
        feedback: The newest that a transport has not sent.
        result: Once it has ended, and
        succeeded: whether it did.
        watcher: Called when there is feedback or a result.
    """

    def __init__(self, cancel: Callable[[], None]) -> None:
        self._cancel, self._reported = cancel, -math.inf
        self.canceled = self.succeeded = False
        self.feedback: Fields | None = None
        self.result: Fields | None = None
        self.watcher: Callable[[], None] = lambda: None

    def cancel(self) -> None:
        """End it, if it runs."""
        if self.result is None:
            self.canceled = True
            self._cancel()

    def is_feedback_due(self, now: float, period: float) -> bool:
        """Whether a `period` has passed since this was last true [s]."""
        due = now >= self._reported + period
        self._reported = now if due else self._reported
        return due

    def report(self, feedback: Fields) -> None:
        """Say how it goes."""
        self.feedback = feedback
        self.watcher()

    def end(self, result: Fields, *, succeeded: bool) -> None:
        """Say how it went."""
        self.succeeded, self.result = succeeded, result
        self.watcher()


@dataclass(frozen=True)
class Action:
    """An action, named as a `Topic` is.

    Attributes:
        name: Its name.
        type: Such as ``control_msgs/action/GripperCommand``.
        start: In a turn, takes a request. It raises InputError to refuse it.
        refusal: Returns the result for that error.
    """

    name: str
    type: str
    start: Callable[[Any], Goal]
    refusal: Callable[[InputError], Fields] = lambda error: {}


class Offers:
    """Gathers them. A transport serves those whose types it has.

    Attributes:
        codec: What serialises the outgoing messages.
        streams: In the order in which they are sent. Several may share a topic.
        feeds: Sent after those, so that TF is there for their stamps.
        latched: The one message of each latched topic.
        welds: The transforms of /tf_static, which all go in one message.
        inputs: The handler of each topic. It raises InputError to reject a message.
        findings: What was asked for and is not offered.
    """

    def __init__(self, live: Runner, codec: Codec) -> None:
        self._live, self.codec = live, codec
        self.streams: list[Stream] = []
        self.feeds: list[Feed] = []
        self.findings: list[Finding] = []
        self.latched: dict[Topic, bytes] = {}
        self.welds: list[Fields] = []
        self.inputs: dict[Topic, Callable[[Any], None]] = {}
        self.services: dict[str, Service] = {}
        self.actions: dict[str, Action] = {}

    def outputs(self) -> Iterator[Topic]:
        """Yield the topics that are sent, some more than once."""
        yield from (stream.topic for stream in self.streams)
        yield from (topic for feed in self.feeds for topic in feed.encoders)
        yield from self.latched

    def topics(self) -> list[Topic]:
        """Return those that are sent or taken."""
        return [*self.outputs(), *self.inputs]

    def publish(
        self,
        topic: Topic,
        make: Callable[[Moment], bytes],
        rate: float = math.inf,
        active: Callable[[], bool] | None = None,
    ) -> None:
        """Add a `Stream`, if the codec has its type."""
        check_name(topic.name)
        if self.codec.knows(topic.type):
            self.streams.append(Stream(topic, make, rate, active))

    def publish_doubles(
        self,
        topic: Topic,
        layout: Layout,
        values: Callable[[Moment], ArrayLike],
        rate: float = math.inf,
        active: Callable[[], bool] | None = None,
    ) -> None:
        """Add a stream in which only the stamp and some doubles change; see `Template`."""
        if self.codec.knows(topic.type):
            first: Any = values(Moment(self._live, 0))  # it compiles now, before the clock starts
            template = Template(self.codec, topic, len(first), layout)
            self.publish(topic, lambda now: template.fill(now.stamp, values(now)), rate, active)

    def latch(self, topic: Topic, fields: Fields) -> None:
        """Add a message that late subscribers get too."""
        self.latched[topic] = self.codec.encode(topic.type, fields)

    def take(self, topic: Topic, handler: Callable[[Any], None]) -> None:
        """Add a topic that commands."""
        check_name(topic.name)
        if any(topic.name == other.name for other in self.inputs):
            raise InputError(f"Two things would take the topic {topic.name}. Rename one.")
        self.inputs[topic] = handler

    def serve(self, *offers: Service | Action) -> None:
        """Add services and actions."""
        for offer in offers:
            if isinstance(offer, Service):
                self.services[offer.name] = offer
            else:
                self.actions[offer.name] = offer

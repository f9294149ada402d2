"""Sending the state to the transports, and the topics that are the whole simulation's."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from articulated_sim.formats.native.document import write_native
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics.darkroom import Darkroom
from articulated_sim.runtime.topics.messages import NANOSECONDS, Codec, Fields, Sink, Topic
from articulated_sim.runtime.topics.offers import Moment, Offers
from articulated_sim.runtime.topics.whole_state import WholeState

CLOCK = Topic("/clock", "rosgraph_msgs/msg/Clock", depth=1)
DIAGNOSTICS = Topic("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
MODEL = Topic("~/model", "std_msgs/msg/String", depth=1, latched=True)
WHOLE_STATE = Topic("~/state", "std_msgs/msg/Float64MultiArray", depth=1)


def offer_clock(offers: Offers) -> None:
    """Add /clock. It must go first, so that no stamp is in a listener's future."""
    offers.publish_doubles(CLOCK, lambda stamp, _: {"clock": stamp}, lambda _: ())


def offer_whole_state(offers: Offers, live: Runner) -> None:
    """Add what a `RemoteNode` reads."""
    offers.publish_doubles(
        WHOLE_STATE, WholeState.layout, lambda moment: WholeState.values(live, moment.poses)
    )
    offers.latch(MODEL, {"data": write_native(live.model, folder=Path("/")).decode()})


class Outputs:
    """Sends streams and latched topics to sinks. A message that no sink wants is not made."""

    def __init__(self, live: Runner, codec: Codec) -> None:
        self._live, self._offers = live, Offers(live, codec)
        self.sinks: list[Sink] = []
        self._stamp = -1
        self._darkroom: Darkroom | None = None

    def change(self, offers: Offers, stamp: int) -> None:
        """Go over to other offers, and send the latched topics that are new."""
        before, self._offers = self._offers, offers
        self._darkroom = Darkroom(self._live.sim) if self._live.sim and offers.feeds else None
        for topic, message in offers.latched.items():
            for sink in self.sinks if before.latched.get(topic) != message else ():
                sink.send(topic, message, stamp)

    def attach(self, sink: Sink, stamp: int) -> None:
        """Send the latched topics to a sink now, and the others from now on."""
        self.sinks.append(sink)
        for topic, message in self._offers.latched.items():
            sink.send(topic, message, stamp)

    def publish(self, stamp: int) -> None:
        """Send the present state, on the streams that are due. While time stands, all are."""
        moment, before, self._stamp = Moment(self._live, stamp), self._stamp, stamp
        for stream in self._offers.streams:
            if stamp > before and not _is_due(stream.rate, before, stamp):
                continue
            if stream.active and not stream.active():
                continue
            if sinks := [sink for sink in self.sinks if sink.wants(stream.topic)]:
                message = stream.make(moment)
                for sink in sinks:
                    sink.send(stream.topic, message, stamp)
        if self._darkroom:
            for topic, message in self._sense(self._darkroom, moment, before):
                for sink in self.sinks:
                    if sink.wants(topic):
                        sink.send(topic, message, stamp)

    def _sense(
        self, darkroom: Darkroom, moment: Moment, before: int
    ) -> Iterator[tuple[Topic, bytes]]:
        """Yield the sensors' messages. While it is stepped, none is late or left out."""
        stamp, paused = moment.stamp, self._live.paused
        yield from darkroom.collect(stamp, wait=paused)
        for feed in self._offers.feeds:
            if stamp > before and not _is_due(feed.rate, before, stamp):
                continue
            if not (topics := [x for x in feed.encoders if any(y.wants(x) for y in self.sinks)]):
                continue
            if not feed.slow:
                yield from feed.messages(topics, stamp, partial(moment.read, feed.sensor))
            elif paused:
                yield from darkroom.make(feed, topics, moment)
            else:
                darkroom.order(feed, topics, moment)

    def send(self, topic: Topic, fields: Fields, stamp: int) -> None:
        """Send a message that is too rare to need a stream."""
        for sink in self.sinks:
            if sink.wants(topic):
                sink.send(topic, self._offers.codec.encode(topic.type, fields), stamp)


def _is_due(rate: float, before: int, now: int) -> bool:
    """Whether a multiple of the period lies after `before` and by `now` [ns]."""
    if rate == math.inf:
        return True
    period = max(1, int(NANOSECONDS / rate))
    return now // period > before // period

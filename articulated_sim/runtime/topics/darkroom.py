"""Reading cameras and large lidars on a thread, so that the joints do not wait for them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np

from articulated_sim.engine.simulation import Simulation
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.topics.messages import Topic
from articulated_sim.runtime.topics.offers import Feed, Moment

Messages = list[tuple[Topic, bytes]]


class _Shot(NamedTuple):
    stamp: int
    poses: Array
    topics: Sequence[Topic]
    messages: Future[Messages]


class Darkroom:
    """Makes slow feeds' messages from snapshots, in a twin of the simulation. Call it in a turn.

    Its thread and its twin come with the first listener.
    """

    def __init__(self, sim: Simulation) -> None:
        self._twin = cache(lambda: Simulation(sim.model, dt=sim.dt, integrator=sim.integrator))
        self._sim = sim
        self._pending: dict[Feed, _Shot] = {}
        self._last: dict[Feed, _Shot] = {}  # while time stands

    @cached_property
    def _thread(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(1, "darkroom")

    def order(self, feed: Feed, topics: Sequence[Topic], moment: Moment) -> None:
        """Begin on the present state, unless the feed's last is not done: it then skips a frame."""
        if feed not in self._pending:
            self._last.pop(feed, None)
            self._pending[feed] = self._begin(feed, topics, moment)

    def collect(self, stamp: int, *, wait: bool) -> Iterator[tuple[Topic, bytes]]:
        """Yield what has been ordered and is done, unless the clock has since been rewound."""
        for feed, shot in list(self._pending.items()):
            if wait or shot.messages.done():
                del self._pending[feed]
                yield from shot.messages.result() if shot.stamp <= stamp else ()

    def make(self, feed: Feed, topics: Sequence[Topic], moment: Moment) -> Messages:
        """Return the messages of the present state. A repeat of it costs nothing."""
        shot = self._last.get(feed)
        same = shot and (shot.stamp, shot.topics) == (moment.stamp, topics)
        if not (shot and same and np.array_equal(shot.poses, moment.poses)):
            shot = self._last[feed] = self._begin(feed, topics, moment)
        return shot.messages.result()

    def _begin(self, feed: Feed, topics: Sequence[Topic], moment: Moment) -> _Shot:
        state = self._sim.snapshot()

        def read() -> object:
            self._twin().restore(state)
            return self._twin().read(feed.sensor)

        work = self._thread.submit(feed.messages, topics, moment.stamp, read)
        return _Shot(moment.stamp, moment.poses, topics, work)

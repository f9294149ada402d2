"""The path that a point of a link has taken."""

from __future__ import annotations

from collections import deque

from articulated_sim.model.rotations import Array, Vector3
from articulated_sim.viewer.bench.playback import Playback
from articulated_sim.viewer.scene.marks import PURPLE, Line, Wake

_MOST_POINTS = 300


class Trail:
    """Gives the marks of a path: the history up to the time on show, then any jogging since.

    Args:
        playback: What moves.
        link: Its place in `link_names`.
        point: In that link's frame [m].
    """

    def __init__(self, playback: Playback, link: int, point: Vector3) -> None:
        self._playback, self._link, self._point = playback, link, (*point, 1.0)
        self._time = playback.state.time
        self._jogged: deque[Array] = deque(maxlen=_MOST_POINTS)

    def wake(self) -> Wake:
        """Return the same for a page, which has the whole history to draw it from."""
        name = self._playback.live.model.link_names[self._link]
        return Wake(name, self._point[:3], _MOST_POINTS, PURPLE)

    def __call__(self) -> list[Line]:
        history, state = self._playback.history, self._playback.state
        if state.time != self._time:
            self._time = state.time
            self._jogged.clear()
        now = state.link_poses[self._link, :3] @ self._point
        if not self._jogged or (now != self._jogged[-1]).any():
            self._jogged.append(now)
        end = history.index_at(state.time)
        past = (
            history[i].link_poses[self._link, :3] for i in range(max(end - _MOST_POINTS, 0), end)
        )
        return [
            Line([*(pose @ self._point for pose in past), *self._jogged], color=PURPLE, width=2)
        ]

"""Play, pause, step and scrub, in the background of a notebook's event loop."""

from __future__ import annotations

import asyncio
import logging
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from articulated_sim.engine.simulation import Simulation
from articulated_sim.errors import ArticulationError, InputError
from articulated_sim.runtime.interface import Live
from articulated_sim.runtime.runner import Runner
from articulated_sim.viewer._toolkit import traitlets
from articulated_sim.viewer.bench.backlog import Backlog
from articulated_sim.viewer.bench.history import History, State
from articulated_sim.viewer.bench.sensing import Lookout

FRAME_TIME = 1 / 30
# Each widget that changes is a message of its own, so numbers and charts keep a slower beat [s].
_READOUT_TIME = 0.2
_LOG = logging.getLogger(__name__)

# asyncio holds its tasks weakly, and two loops that played one simulation would double its speed.
_tasks: dict[Playback, asyncio.Task[None]] = {}


class Playback(traitlets.HasTraits):
    """Shows a `Live` as it runs, or its history. Observe the traits to follow it.

    Args:
        live: What runs.
        follows: Whether it has a life of its own, such as a ROS node's, and is watched always.

    Attributes:
        state: What is on show. It changes with each frame.
        readout: The same, but a few times a second at most while playing.
        playing: Whether the time on show runs.
        speed: Simulated seconds for each second of the wall clock.
        error: Why the last action or frame failed, or "".
        history: What has been shown.
        backlog: How far the browser is behind.
        lookout: Says which sensors are read for each state.
        skipping: Whether the frame in hand is only recorded, since the browser is behind.
    """

    state = traitlets.Instance(State)
    readout = traitlets.Instance(State)
    playing = traitlets.Bool(False)
    speed = traitlets.Float(1.0)
    error = traitlets.Unicode()

    def __init__(self, live: Live, *, follows: bool) -> None:
        super().__init__()
        self.live, self.follows, self.history = live, follows, History()
        self.backlog, self.skipping, self.lookout = Backlog(), False, Lookout()
        self._loop = _running_loop()
        self._cursor: float | None = None  # the time on show, if that is in the history
        self._borrowed = False  # whether the history was given, rather than played
        if follows and self._loop:
            self._start(self._loop)
        self.redraw()

    @property
    def runner(self) -> Runner | None:
        """`live`, if it runs in this process and so can be stepped."""
        return self.live if isinstance(self.live, Runner) else None

    @property
    def sim(self) -> Simulation | None:
        """The simulation on show, if it is one. `set_model` replaces it."""
        return runner.sim if (runner := self.runner) else None

    @property
    def replaying(self) -> bool:
        """Whether the state on show is from the history, rather than the present."""
        return self._cursor is not None

    def play(self) -> None:
        """Run in the background: the rest of the history if it is on show, else the model."""
        if (loop := _running_loop()) is None:
            raise InputError(
                "A viewer plays only in a notebook or another asyncio loop. "
                "In a script, call run(seconds)."
            )
        self.error = ""
        if self._borrowed and self.state is self.history[-1]:
            self._cursor = self.history[0].time
        if self.follows and not self._borrowed:
            self._cursor = None
        if not self.replaying:
            self.live.resume()
        self._start(loop)
        self.playing = True

    def pause(self) -> None:
        """Stop where it is."""
        if not self.replaying:
            self.live.pause()
        self._halt()
        self.readout = self.state

    def run(self, seconds: float) -> None:
        """Simulate that long now, as fast as can be, and add it to the history."""
        if not (live := self.runner):
            raise InputError("This model keeps its own time, and cannot be stepped from here.")
        if not 0 < seconds < math.inf:
            raise InputError(f"seconds is {seconds!r}. Give a positive number.")
        self.pause()
        self._record()
        steps, stride = (max(round(time / live.dt), 1) for time in (seconds, FRAME_TIME))
        try:
            for done in range(0, steps, stride):
                live.step(min(stride, steps - done))
                self._record()
        finally:
            self.redraw()

    def reset(self) -> None:
        """Go back to the first state, and forget the history."""
        self.live.reset(rewind=not self.follows)
        self.error, self.history = "", History()
        self.redraw()

    def redraw(self) -> None:
        """Show the present state, after a cell has stepped or changed it."""
        if self.follows:
            self.live.advance()
        self.state = self._record()
        self.readout = self.state
        if self.live.paused:
            self._halt()
        else:
            self.playing = self in _tasks

    def scrub(self, time: float) -> None:
        """Stop, and show the history at that time [s]."""
        if not self.follows:
            self.live.pause()
        self._halt()
        self._seek(time)
        self.readout = self.state

    def show_recording(self, states: Iterable[State]) -> None:
        """Put a motion in place of the history, until the model is next moved or reset."""
        if not len(history := History(states)):
            raise InputError("The recording is empty. Give at least one state.")
        self.history, self._borrowed = history, True
        self.scrub(history[0].time)

    def close(self) -> None:
        """Stop the background task. A `Live` with a life of its own goes on."""
        if task := _tasks.pop(self, None):
            task.cancel()

    def action(self, function: Callable[..., Any]) -> Callable[..., None]:
        """Wrap a widget's callback so that its errors are shown, and it runs between frames.

        Jupyter may call from another thread than the one that plays.
        """

        def guarded(*arguments: Any) -> None:
            with self._showing_errors():
                function(*arguments)

        def handed_over(*arguments: Any) -> None:
            loop = self._loop
            if loop is None or loop.is_closed() or loop is _running_loop():
                guarded(*arguments)
            else:
                loop.call_soon_threadsafe(guarded, *arguments)

        return handed_over

    @traitlets.validate("speed")
    def _check_speed(self, proposal: Any) -> float:
        if not 0 < proposal.value < math.inf:
            raise InputError(f"speed is {proposal.value:g}. Give a positive number.")
        if self.runner:
            self.runner.pacer.factor = proposal.value
        return proposal.value

    def _advance(self, elapsed: float) -> None:
        """Let the model run for a frame, of which the last took `elapsed` [s]."""
        self.live.advance()

    def _frame(self, elapsed: float) -> None:
        if self.follows or not self.replaying:
            self._advance(elapsed)
        if self._cursor is None:
            self.state = self._record()
            self.playing = not self.live.paused
        elif self.playing:
            self._seek(self._cursor + elapsed * self.speed)
            if self.state is self.history[-1]:
                self.pause()

    async def _play(self) -> None:
        clock = asyncio.get_running_loop().time
        due = last = read = clock()
        with self._showing_errors():
            while True:
                # Even a model too slow for real time must leave the kernel time for messages.
                due = max(due + FRAME_TIME, clock() + 0.002)
                await asyncio.sleep(due - clock())
                elapsed, last = min(clock() - last, _READOUT_TIME), clock()
                self.skipping = self.playing and not self.backlog.admit()
                try:
                    self._frame(elapsed)
                finally:
                    self.skipping = False
                if last - read >= _READOUT_TIME and not self.backlog.full:
                    self.readout, read = self.state, last
        _tasks.pop(self, None)
        if not self.follows:
            self.live.pause()
        self.playing, self.readout = False, self.state

    def _start(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        for other in list(_tasks):
            if other is not self and not other.follows and self.sim and other.sim is self.sim:
                other.pause()
        if self not in _tasks:
            _tasks[self] = loop.create_task(self._play())

    def _halt(self) -> None:
        if not self.follows:
            Playback.close(self)
        self.playing = False

    def _seek(self, time: float) -> None:
        state = self.history[self.history.index_at(time)]
        at_present = state is self.history[-1] and not (self._borrowed or self.follows)
        self._cursor = None if at_present else max(time, state.time)
        self.state = state

    def _record(self) -> State:
        if self._borrowed:
            self.history, self._borrowed = History(), False
        self._cursor = None
        state = replace(State.of(self.live, self.sim), sensed=self.lookout.look(self.sim))
        self.history.add(state)
        return state

    @contextmanager
    def _showing_errors(self) -> Iterator[None]:
        """Keep an error for the widget to show: raised in a task or a callback, it is unseen."""
        try:
            yield
        except ArticulationError as error:
            self.error = str(error)
        except Exception as error:
            self.error = f"{type(error).__name__}: {error}"
            _LOG.exception("The viewer failed")


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None

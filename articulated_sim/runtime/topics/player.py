"""The loop that keeps a `Runner` moving and shows its state at a steady rate."""

from __future__ import annotations

import queue
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from articulated_sim.errors import ArticulationError, InputError
from articulated_sim.runtime.commands import Warn
from articulated_sim.runtime.runner import Runner

# A state that does not move is sent this often, for those who join late [s of wall time].
_IDLE_PERIOD = 0.1
# States that are later than this are left out, since sending them would be a burst [s].
_TOO_LATE = 0.02
_LATELY = 1.0  # how long it counts as late after it was half that late [s]
# Commands take effect at least this often, however seldom states are sent [simulated s].
_LONGEST_STRIDE = 0.01
# Calls of `step` that may be under way at once. Each holds a thread, for as long as it likes.
_MOST_RUNS = 64


class Player:
    """Steps in one thread, while others take turns to command.

    Args:
        live: What moves.
        rate: States for each simulated second.
        show: Sends the present state.
        report_failure: Told why a step failed. The simulation has then paused.
    """

    def __init__(
        self, live: Runner, rate: float, show: Callable[[], None], report_failure: Warn
    ) -> None:
        self._live, self._show, self._report_failure = live, show, report_failure
        self._steps_per_state = max(1, round(1 / rate / live.dt))
        self._longest_stride = max(1, round(_LONGEST_STRIDE / live.dt))
        self._unshown = 0  # steps
        self._shown_at = -_IDLE_PERIOD
        self._lag, self._late_at = 0.0, -_LATELY
        self._stopped = False
        self._lock, self._turnstile = threading.Lock(), threading.Lock()
        self._runs = threading.Semaphore(_MOST_RUNS)
        # Unlike an Event, it may be signalled from a signal handler.
        self._alarm: queue.SimpleQueue[None] = queue.SimpleQueue()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Have the simulation to oneself. Turns do not nest."""
        # Python's locks are unfair. A waiter stands in the turnstile, so that a loop which runs as
        # fast as it can cannot take the lock straight back.
        with self._turnstile:
            self._lock.acquire()
        try:
            yield
        finally:
            self._lock.release()

    def run(self) -> None:
        """Start the clock, and loop until `stop`."""
        with self.turn():
            self._live.pacer.restart()
            self._show_if_idle()
        while not self._stopped:
            with self.turn():
                delay = self.tick()
            if delay > 0:
                with suppress(queue.Empty):
                    self._alarm.get(timeout=min(delay, _IDLE_PERIOD))

    def late(self) -> bool:
        """Whether it has lately come close to leaving out states."""
        return time.monotonic() - self._late_at < _LATELY

    def wake(self) -> None:
        """Make the loop look at the clock now."""
        if self._alarm.empty():
            self._alarm.put(None)

    def stop(self) -> None:
        """End the loop, from any thread or a signal handler."""
        self._stopped = True
        self.wake()

    def show(self) -> None:
        """In a turn, send the present state."""
        self._unshown, self._shown_at = 0, time.monotonic()
        self._show()

    def tick(self) -> float:
        """In a turn, do what is due, and return how long nothing more will be [s]."""
        try:
            if not self._live.paused:
                return self._keep_pace()
        except ArticulationError as error:
            self._fail(error)
        return self._show_if_idle()

    def step(self, steps: int) -> None:
        """Take steps while paused, with states as in play and at the end. Others get turns between.

        Raises:
            ArticulationError: If it is not paused, or stops being so, or a step fails.
        """
        if not self._runs.acquire(blocking=False):
            raise InputError(f"{_MOST_RUNS} calls to step are under way. Wait for their answers.")
        try:
            self._step_in_turns(steps)
        finally:
            self._runs.release()

    def _step_in_turns(self, steps: int) -> None:
        while True:
            with self.turn():
                if not self._live.paused or self._stopped:
                    why = "is closing" if self._stopped else "is running. Pause it first"
                    raise InputError(f"The simulation {why}.")
                stride = min(steps, self._stride())
                try:
                    self._take(stride)
                except ArticulationError as error:
                    self._fail(error)
                    raise
                if not (steps := steps - stride):
                    if self._unshown:
                        self.show()
                    return

    def _fail(self, error: ArticulationError) -> None:
        self._live.pause()
        self.show()  # the last good state
        self._report_failure(str(error))

    def _keep_pace(self) -> float:
        stride = self._stride()
        lag = self._live.pacer.lag(stride)
        if lag > _TOO_LATE / 2:
            self._late_at = time.monotonic()
        if lag > _TOO_LATE:
            self._count(self._live.advance())
        elif lag >= 0:
            self._live.pacer.spend(stride)
            self._take(stride)
        elif lag == self._lag:  # the clock of another simulator, which is paused
            return self._show_if_idle()
        self._lag = lag
        return -lag

    def _stride(self) -> int:
        return min(self._steps_per_state - self._unshown, self._longest_stride)

    def _take(self, steps: int) -> None:
        self._live.step(steps)
        self._count(steps)

    def _count(self, steps: int) -> None:
        self._unshown += steps
        if self._unshown >= self._steps_per_state:
            self.show()

    def _show_if_idle(self) -> float:
        if time.monotonic() - self._shown_at >= _IDLE_PERIOD:
            self.show()
        return self._shown_at + _IDLE_PERIOD - time.monotonic()

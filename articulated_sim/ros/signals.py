"""Ending a program on a signal, at whatever moment that comes."""

from __future__ import annotations

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Signals:
    """SIGINT and SIGTERM, which interrupt a program until it has a gentler way to stop.

    A compiler's or an import's callback can swallow the KeyboardInterrupt, so it keeps that one
    `came`.
    """

    def __init__(self) -> None:
        self.came = False
        self._stop: Callable[[], None] | None = None

    def handle(self, number: int, frame: object) -> None:
        """Take one. Under ``ros2 launch`` it comes twice, which must not cut the clean-up short."""
        first, self.came = not self.came, True
        if self._stop:
            self._stop()
        elif first:
            raise KeyboardInterrupt

    def check(self) -> None:
        """Interrupt the program, if one has come."""
        if self.came:
            raise KeyboardInterrupt

    def stop_by(self, stop: Callable[[], None]) -> None:
        """Call that from now on, and at once if one has come."""
        self._stop = stop
        if self.came:
            stop()


@contextmanager
def caught_signals() -> Iterator[Signals]:
    """Handle them within the block."""
    signals, numbers = Signals(), (signal.SIGINT, signal.SIGTERM)
    before = {number: signal.signal(number, signals.handle) for number in numbers}
    try:
        yield signals
    finally:
        for number, handler in before.items():
            signal.signal(number, signal.SIG_IGN if signals.came else handler)

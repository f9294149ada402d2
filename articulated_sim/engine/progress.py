"""Long runs, cut into short calls so that they show progress and answer Ctrl-C."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from articulated_sim.errors import InputError

Progress = Callable[[int, int], object] | bool | None

_CALL = 0.1  # s: the length of a call to aim for
_GROWTH = 16  # the most from one call to the next
_QUIET = 2.0  # s before progress is shown unasked


def _watched() -> bool:
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextmanager
def reporter(progress: Progress, unit: str) -> Iterator[Callable[[int, int], object]]:
    """Give a function to call with how many `unit` are done, and their total."""
    if callable(progress):
        yield progress
        return
    if not (progress is None or isinstance(progress, bool)):
        raise InputError(f"progress is {progress!r}. Give True, False, None or a function.")
    if not (_watched() if progress is None else progress):
        yield lambda done, total: None
        return
    from tqdm import tqdm  # only now, so that a script which shows nothing starts sooner

    with tqdm(unit=f" {unit}", delay=0 if progress else _QUIET) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


def run_in_calls(
    call: Callable[[int, int], None], steps: int, stride: int, progress: Progress
) -> None:
    """Run ``call(first, stop)`` over the steps, starting with `stride` of them at a time."""
    if 0 < steps <= stride and progress is None:
        call(0, steps)
        return
    with reporter(progress, "steps") as report:
        done = 0
        while done < steps:
            start, stop = time.perf_counter(), min(done + stride, steps)
            call(done, stop)
            spent = max(time.perf_counter() - start, _CALL / _GROWTH)
            done, stride = stop, max(1, int(stride * _CALL / spent))
            report(done, steps)

"""Timing that holds up on a busy machine, and tables of the results."""

import gc
import math
import os
import platform
import time
import timeit
from contextlib import suppress
from importlib import metadata
from pathlib import Path


def fastest(calls, *, rounds=25, burst=0.004, clock=time.process_time, before=None):
    """Return each call's least time [s], over short bursts in which the calls take turns.

    Load only ever adds time, and taking turns gives every call the same share of it.

    Args:
        calls: A mapping from names to functions of no arguments.
        rounds: The number of bursts for each.
        burst: The time to fill with calls in one burst [s]; a slow call is made once.
        clock: CPU time by default. Use `time.perf_counter` for threads and other processes.
        before: A function to run, untimed, before each round, such as one that resets the state.
    """
    timers = {name: timeit.Timer(call, timer=clock) for name, call in calls.items()}
    counts = {}
    for name, timer in timers.items():
        timer.timeit(1)  # compiles, and fills caches
        counts[name] = 1
        while timer.timeit(counts[name]) < burst / 2:
            counts[name] *= 2
    best = dict.fromkeys(calls, math.inf)
    gc.collect()
    for _ in range(rounds):
        if before:
            before()
        for name, timer in timers.items():
            best[name] = min(best[name], timer.timeit(counts[name]) / counts[name])
    return best


def print_table(title, header, rows):
    """Print a Markdown table, with floats to three significant digits."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print(f"\n### {title}\n")
    for line in lines:
        print("| " + " | ".join(map(str.ljust, line, widths)) + " |", flush=True)


def _cell(value):
    if not isinstance(value, float):
        return str(value)
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e9 else f"{value:.3g}"


def machine():
    """Describe the processor and the versions that the figures depend on."""
    processor = platform.processor() or platform.machine()
    with suppress(OSError, IndexError):
        processor = Path("/proc/cpuinfo").read_text().split("model name")[1].splitlines()[0]
    versions = [f"Python {platform.python_version()}"]
    for package in "numpy", "llvmlite", "mujoco", "pin":
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return f"{processor.split(':')[-1].strip()}, {cores} cores; {', '.join(versions)}"

"""Simulate a model, and print a summary; write a CSV, a plot, a web page or a GLB of the motion."""

from __future__ import annotations

import argparse
import math
import time
from collections.abc import Iterator
from contextlib import ExitStack
from typing import TYPE_CHECKING

import numpy as np

from articulated_sim.cli import options
from articulated_sim.cli.accuracy import Accuracy
from articulated_sim.cli.failures import unwinding_on_termination
from articulated_sim.cli.samples import FIELDS, Film, Samples, csv_file
from articulated_sim.cli.terminal import counted, headline, progress_bar, say
from articulated_sim.errors import InputError, SimulationError

if TYPE_CHECKING:
    from articulated_sim.runtime.runner import Runner

_BLOCK = 250  # samples that are written, and looked at, together
_MOST_STEPS = 1e12
_EFFORT = FIELDS.index("effort")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model_arguments(parser)
    parser.add_argument(
        "--duration",
        type=options.positive,
        default=5.0,
        metavar="S",
        help="the simulated time (default: 5)",
    )
    for flag, meaning in ("--target", "where a joint is driven"), ("--start", "where it starts"):
        parser.add_argument(
            flag,
            action="append",
            default=[],
            metavar="JOINT=VALUE",
            help=f"{meaning}, in rad or m, or with a unit: 90deg, 20mm; may be repeated",
        )
    parser.add_argument(
        "--drop",
        action="append",
        default=[],
        type=_signal_time,
        metavar="SIGNAL=S",
        help="when an enable signal of the model falls; may be repeated",
    )
    options.add_simulation_arguments(parser)
    group = parser.add_argument_group("writing")
    group.add_argument("--out", metavar="FILE.csv", help="positions, velocities and efforts")
    group.add_argument("--plot", metavar="FILE.png", help="the same as a chart; or .svg or .pdf")
    group.add_argument("--html", metavar="FILE.html", help="a page that plays the motion offline")
    group.add_argument("--glb", metavar="FILE.glb", help="the model, with the motion as animation")
    group.add_argument(
        "--sample",
        type=options.positive,
        metavar="S",
        help="the time between samples (default: every step)",
    )


def execute(args: argparse.Namespace) -> int:
    from articulated_sim.cli.summary import summarise

    steps = _steps_in(args.duration, args.dt)
    stride = _steps_in(min(args.sample or args.dt, args.duration), args.dt)
    files = args.out, args.plot, args.html, args.glb
    options.check_distinct(args.model, *files)
    model = options.load_model(args)
    targets = options.joint_values(model, args.target, "--target")
    starts = options.joint_values(model, args.start, "--start")

    # Every output is opened first, so that a wrong name is found before a long run.
    with unwinding_on_termination(), ExitStack() as outputs:
        sinks = []
        if args.out is not None:
            sinks.append(outputs.enter_context(csv_file(args.out, model)))
        if args.plot is not None:
            from articulated_sim.cli.plot import plot_file

            sinks.append(outputs.enter_context(plot_file(args.plot, model, steps // stride)))
        film = None
        for path, written in (args.html, Film.as_page), (args.glb, Film.as_glb):
            if path is not None:
                outputs.enter_context(written(film := film or Film(), path, model))
        live = options.start_simulation(model, args)
        if starts:
            live.place(starts)
        live.command(positions=targets)
        for signal, _ in args.drop:
            live.commander.profiles.listeners(signal, False)  # refuses an unknown one now
        drops = sorted((round(when / args.dt), signal) for signal, when in args.drop)

        accuracy = Accuracy(live.sim, args.duration) if live.sim else None
        sinks += [accuracy.add_work] if accuracy else []
        peaks, started = np.zeros(len(model.dof_names)), time.perf_counter()
        progress = outputs.enter_context(progress_bar(steps, "steps"))
        try:
            for samples in _simulate(live, steps, stride, film, drops, accuracy):
                peaks = np.maximum(peaks, abs(samples.values[:, _EFFORT]).max(axis=0))
                for sink in sinks:
                    sink(samples)
                progress.update(round(live.time / args.dt) - progress.n)
        except SimulationError:
            progress.close()
            say(f"The last good state, at {live.time:.12g} s:")
            summarise(live)
            if any(files) and live.time:
                say(f"Nothing is written. For the motion so far, give --duration {live.time:.12g}.")
            raise
        took = time.perf_counter() - started

    say(headline(model))
    say(
        f"Simulated {live.time:g} s in {counted(steps, 'step')} of {args.dt:g} s, which took "
        f"{took:.2g} s ({live.time / took:,.1f} times real time)."
    )
    summarise(live, peaks)
    for line in accuracy.lines() if accuracy else ():
        say(line)
    for path in filter(None, files):
        say(f"Wrote {path}")
    return 0


def _signal_time(text: str) -> tuple[str, float]:
    signal, when = options.assignment(text)
    return signal, options.positive(when)


def _steps_in(duration: float, dt: float) -> int:
    """Count the steps that cover a duration, of which 0.3 / 0.1 must not lose or gain one."""
    if duration / dt > _MOST_STEPS:
        raise InputError(f"{duration:g} s is too many steps of {dt:g} s. Give a longer --dt.")
    return max(1, math.ceil(duration / dt - 1e-6))


def _simulate(
    live: Runner,
    steps: int,
    stride: int,
    film: Film | None,
    drops: list[tuple[int, str]],
    accuracy: Accuracy | None,
) -> Iterator[Samples]:
    """Take the steps, and yield the state at the start, after each `stride` and at the end."""
    done, count = 0, math.ceil(steps / stride) + 1
    frame_stride = film.stride(steps, live.dt) if film else steps
    if film:
        film.add(live)
    block_size = max(1, _BLOCK // stride)
    for first in range(0, count, block_size):
        size = min(block_size, count - first)
        block = Samples(np.empty(size), np.empty((size, len(FIELDS), len(live.positions))))
        for index, row in enumerate(block.values):
            goal = min((first + index) * stride, steps)
            while done < goal:
                while drops and drops[0][0] <= done:
                    live.commander.set_signal(drops.pop(0)[1], False)
                stop = min(goal, done + frame_stride - done % frame_stride, done + _BLOCK)
                stop = min(stop, drops[0][0]) if drops else stop
                live.step(stop - done)
                done = stop
                if accuracy:
                    accuracy.look()
                if film and (done % frame_stride == 0 or done == steps):
                    film.add(live)
            block.times[index] = live.time
            row[0], row[1], row[2] = live.positions, live.velocities, live.efforts
        yield block

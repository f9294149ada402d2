"""Rollouts that record what no step leaves in a table: sensors, link poses and contact wrenches."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from articulated_sim.engine import inputs
from articulated_sim.engine.calls.rollouts import Tape, checked_out
from articulated_sim.engine.progress import Progress, run_in_calls
from articulated_sim.engine.worlds.worlds import Worlds
from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array

_MOST_BYTES = 2**33

Read = Callable[[Sequence[str]], dict[str, Any]]


def record(
    worlds: Worlds,
    tape: Tape,
    queries: Sequence[str],
    sensors: Sequence[str],
    read: Read,
    out: Mapping[str, Array] | None,
    progress: Progress,
) -> dict[str, Any]:
    """Play a tape, with the `queries` asked after each step and the `sensors` at their rates."""
    model, dt, axes = worlds.world.model, worlds.world.settings.dt, len(worlds.shape)

    def measure(names: Sequence[str]) -> dict[str, Sequence[Any]]:
        answers = {name: [worlds.answer(name)] for name in names if name in queries}
        return answers | read([name for name in names if name not in queries])

    first = measure([*queries, *sensors])
    shares = {name: min((model.sensor(name).rate or math.inf) * dt, 1.0) for name in sensors}
    sizes = (shares.get(n, 1.0) * getattr(x, "nbytes", 8) for n, xs in first.items() for x in xs)
    size = tape.steps * sum(sizes)
    if size > _MOST_BYTES:
        raise InputError(
            f"The record would take {size / 2**30:,.0f} GiB, and the most is "
            f"{_MOST_BYTES >> 30}. Give sensors a lower rate, or record fewer steps at a time."
        )
    times = worlds.time + dt * np.arange(tape.steps + 1)
    due = {name: np.ones(tape.steps, bool) for name in queries}
    for name in sensors:
        due[name] = np.array([*map(model.sensor(name).is_due, times[:-1], times[1:])], bool)
    rows = {name: np.cumsum(steps) - 1 for name, steps in due.items()}

    def room(name: str, like: Any) -> Array:
        like = like if inputs.on_device(like) else np.asarray(like)
        shape = *like.shape[:axes], int(due[name].sum()), *like.shape[axes:]
        given = out is not None and name in queries
        return (
            checked_out(out, name, shape, like)
            if given
            else np.empty_like(like, shape=shape, order="C")
        )

    tracks = {name: [room(name, x) for x in fields] for name, fields in first.items()}
    stops = np.flatnonzero(np.any([*due.values()], axis=0)) + 1

    def play(step: int, last: int) -> None:
        for stop in sorted({*stops[(step < stops) & (stops <= last)].tolist(), last}):
            worlds.play(tape.between(step, stop), False)
            step = stop
            for name, fields in measure([n for n in due if due[n][stop - 1]]).items():
                for track, value in zip(tracks[name], fields, strict=True):
                    track.swapaxes(0, min(axes, np.ndim(value)))[rows[name][stop - 1]] = value

    run_in_calls(play, tape.steps, 1, progress)
    return {n: x[0] if n in queries else type(first[n])(*x) for n, x in tracks.items()}

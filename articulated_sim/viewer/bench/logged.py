"""The log of a fit as a recording."""

from __future__ import annotations

import math

import numpy as np

from articulated_sim.identification.result import Fit
from articulated_sim.model.rotations import Array
from articulated_sim.viewer.bench.history import MOST_FRAMES, State
from articulated_sim.viewer.bench.playback import FRAME_TIME


def clock(fit: Fit) -> Array:
    """Return each sample's time, with one log after another [s]."""
    steps = np.diff(fit.times)
    usual = np.median(steps[steps > 0])
    steps = np.where((steps > 0) & (np.diff(fit.sources) == 0), steps, usual)
    return fit.times[0] + np.append(0, np.cumsum(steps))


def frames(fit: Fit) -> list[State]:
    """Return the logged motion, with the efforts that were measured."""
    model, times = fit.model, clock(fit)
    count = min(math.ceil((times[-1] - times[0]) / FRAME_TIME), MOST_FRAMES)
    wanted = np.linspace(times[0], times[-1], count + 1)
    measured = np.zeros_like(fit.positions)
    for name, axis in fit.axes.items():
        measured[:, model.dof_index(name)] = axis.measured
    positions, velocities, efforts = (
        np.column_stack([np.interp(wanted, times, column) for column in values.T])
        for values in (fit.positions, np.gradient(fit.positions, times, axis=0), measured)
    )
    states = zip(wanted.tolist(), positions, velocities, efforts, strict=True)
    return [State.posed(model, *state) for state in states]

"""From uneven, noisy samples to even, smooth ones with velocities and accelerations."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import interpolate, signal

from articulated_sim.engine.inputs import Mask
from articulated_sim.identification.machine import Motion
from articulated_sim.model.rotations import Array

_KEPT_POWER = 0.95  # of each axis's velocity, below a quarter of the cutoff
_LOWEST_CUTOFF = 2.0  # Hz
_OVERSAMPLING = 12  # samples in a period of the cutoff, for what dry friction adds above it
_EDGE = 1.25  # periods of the cutoff: what a filter spoils at each end
_LONGEST = 20_000  # samples of a stretch that is worked on at once
_FEWEST = 32


class Stretch(NamedTuple):
    """Evenly spaced samples with no gap: `positions` and `efforts` have a row for each."""

    times: Array
    positions: Array
    efforts: Array

    @property
    def rate(self) -> float:
        return float((len(self.times) - 1) / (self.times[-1] - self.times[0]))


def stretches(
    times: Array, positions: Array, efforts: Array, turns: Mask, longest_gap: float
) -> Iterator[Stretch]:
    """Resample each run of a log that has no gap, and in which the clock is not set back.

    A pause counts as a gap if it is longer than both `longest_gap` and a few samples.
    """
    columns, steps = np.hstack([positions, efforts]), np.diff(times)
    known = ~np.isnan(columns)
    pauses = [np.diff(times[rows]) for rows in known.T]
    step = max(float(np.median(each[each > 0])) for each in pauses)
    longest_gap = max(longest_gap, 5 * step)
    ends = np.flatnonzero(steps < -longest_gap) + 1
    for run in np.split(np.arange(len(times)), ends):
        if not (known[run].sum(axis=0) > 1).all():
            continue
        samples = [np.unique(times[run][rows], return_index=True) for rows in known[run].T]
        grid = np.arange(max(t[0] for t, _ in samples), min(t[-1] for t, _ in samples), step)
        even, covered = np.empty((len(grid), columns.shape[1])), np.ones(len(grid), bool)
        for k, (own, rows) in enumerate(samples):
            values = columns[run, k][known[run, k]][rows]
            even[:, k] = np.interp(
                grid, own, np.unwrap(values) if k < len(turns) and turns[k] else values
            )
            covered &= np.diff(own)[np.searchsorted(own[1:-1], grid, side="right")] <= longest_gap
        for part in np.split(np.arange(len(grid)), np.flatnonzero(np.diff(covered)) + 1):
            if len(part) >= _FEWEST and covered[part[0]]:
                yield Stretch(grid[part], *np.hsplit(even[part], [positions.shape[1]]))


def bandwidth(stretch: Stretch) -> float:
    """Return a cutoff that keeps the motion and drops most of the noise [Hz]."""
    length = min(len(stretch.times), round(8 * stretch.rate))
    frequencies, power = signal.welch(stretch.positions, stretch.rate, nperseg=length, axis=0)
    noise = np.median(power[len(power) // 8 :], axis=0)
    rates = np.cumsum(np.where(power > 30 * noise, power, 0.0) * frequencies[:, None] ** 2, axis=0)
    highest = frequencies[np.argmax(rates >= _KEPT_POWER * rates[-1], axis=0)]
    telling = rates[-1] > 1e-4 * rates[-1].max()
    return min(max(4 * highest[telling].max(initial=0.0), _LOWEST_CUTOFF), stretch.rate / 5)


def low_pass(values: Array, cutoff: float, rate: float) -> Array:
    """Filter along the first axis, forwards and back so that nothing lags."""
    sections = signal.butter(4, min(cutoff, 0.45 * rate), fs=rate, output="sos")
    padding = min(len(values) - 1, round(2 * rate / cutoff))
    return signal.sosfiltfilt(sections, values, axis=0, padlen=padding)


def smoothed(stretch: Stretch, cutoff: float) -> Iterator[tuple[Motion, Array]]:
    """Yield the motion and the efforts in parts, with no more samples than the cutoff needs."""
    rate = stretch.rate
    positions, efforts = (low_pass(x, 2 * cutoff, rate) for x in stretch[1:])
    # The noise of an axis that stands still would pass for a motion that takes no effort.
    still = positions.std(axis=0) <= 3 * (stretch.positions - positions).std(axis=0) + 1e-12
    positions[:, still] = positions[:, still].mean(axis=0)
    curve = interpolate.make_interp_spline(stretch.times, positions, k=5)
    edge, stride = round(_EDGE * rate / cutoff), max(int(rate / (_OVERSAMPLING * cutoff)), 1)
    rows = np.arange(edge, len(positions) - edge, stride)
    for part in np.array_split(rows, len(rows) // _LONGEST + 1):
        if len(part) >= _FEWEST // 2:
            times = stretch.times[part]
            rates = (curve(times, order) * ~still for order in (1, 2))
            yield Motion(times, positions[part], *rates), efforts[part]

"""Logs as equations, ``measured = predicted + slopes @ change``, with both sides filtered alike."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from articulated_sim.engine.inputs import Mask
from articulated_sim.errors import InputError
from articulated_sim.identification import signals
from articulated_sim.identification.logs import Log, listed
from articulated_sim.identification.machine import Machine, Motion
from articulated_sim.identification.unknowns import Unknowns
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.rotations import Array

_FEWEST = 30  # equations of each axis, from one log
_FAR_OUTSIDE = 0.1  # of an axis's range


class Equations(NamedTuple):
    """Each array has a row for each sample, and most have a column for each independent axis."""

    logs: Array  # the number of each sample's log
    times: Array
    measured: Array
    predicted: Array
    slopes: Array
    resting: Array
    positions: Array  # of all of `dof_names`
    velocities: Array
    accelerations: Array


def logged(arrays: Sequence[Array]) -> Mask:
    """Return the axes for which every log has samples."""
    return np.all([(~np.isnan(array)).sum(axis=0) > 1 for array in arrays], axis=0)


class Recordings:
    """Logs that have been matched with a machine's axes.

    Attributes:
        pushing: The indices of the axes with an effort.
        measured: Those of the machine's `axes` whose effort is known, if only to be 0.
        balanced: The same as a mask of its `axes`: those that have an equation.
        cutoff: Of the filter [Hz].
    """

    def __init__(
        self, logs: Sequence[Log], machine: Machine, hold: Mapping[str, float], cutoff: float | None
    ) -> None:
        self._logs, self._machine, self._hold, model = logs, machine, hold, machine.model
        self.pushing = np.flatnonzero(logged([log.efforts for log in logs])).tolist()
        self._moving = [k for k in machine.axes if model.dof_names[k] not in hold]
        for log in logs:
            self._check(log)
        self.measured = [k for k in machine.axes if k in self.pushing or model.dofs[k].passive]
        self.balanced = np.isin(machine.axes, self.measured)
        parts = [part for log in logs for part in self._stretches(log, 0.1)]
        longest = sorted(parts, key=lambda part: len(part.times))[-8:]
        self.cutoff = cutoff or max(map(signals.bandwidth, longest), default=1.0)

    def _check(self, log: Log) -> None:
        names, others = self._machine.model.dof_names, ""
        if log.unused:
            others = f" Nothing in the model matches its {listed(log.unused)}."
        if missing := [names[k] for k in self._moving if not logged([log.positions])[k]]:
            raise InputError(
                f"There is no position of {listed(missing)} in {log.name}.{others} Give a column a "
                f"title such as '{missing[0]}.position', map the log's name to the model's "
                "(names=, --name), or say where the joint stood (hold=, --hold)."
            )
        if not self._moving:
            raise InputError("Every axis is held. Hold only those that the log lacks.")
        if not (np.nan_to_num(log.efforts[:, self.pushing]) != 0).any():
            raise InputError(
                f"There are no efforts in {log.name}, or none for the axes that the other logs "
                f"have.{others} Give a column a title such as '{names[self._moving[0]]}.effort'."
            )

    def _stretches(self, log: Log, longest_gap: float) -> Iterator[signals.Stretch]:
        turns = np.array(self._machine.model.dof_turns)[self._moving]
        positions, efforts = log.positions[:, self._moving], log.efforts[:, self.pushing]
        return signals.stretches(log.times, positions, efforts, turns, longest_gap)

    def equations(self, unknowns: Unknowns) -> Equations:
        parts: list[Equations] = []
        for number, log in enumerate(self._logs):
            before = len(parts)
            for stretch in self._stretches(log, 0.25 / self.cutoff):
                for motion, efforts in signals.smoothed(stretch, self.cutoff):
                    parts.append(self._part(number, motion, efforts, unknowns))
            if sum(len(part.times) for part in parts[before:]) < _FEWEST:
                raise InputError(
                    f"There is too little in {log.name}: its stretches without a gap are too short "
                    f"to filter at {self.cutoff:.3g} Hz. Log for longer, or more often."
                )
        return Equations(*map(np.concatenate, zip(*parts, strict=True)))

    def _part(self, number: int, motion: Motion, efforts: Array, unknowns: Unknowns) -> Equations:
        machine, times = self._machine, motion.times
        state = np.zeros((3, len(times), len(machine.axes)))
        state[0] = [self._hold.get(name, 0.0) for name in machine.names]
        state[:, :, [machine.axes.index(k) for k in self._moving]] = motion[1:]
        dynamics = machine.dynamics(Motion(times, *state), unknowns)
        measured = np.einsum("tk,tka->ta", efforts, dynamics.gearing[:, self.pushing])
        rate = 1 / (times[1] - times[0])
        rows = slice(None, None, max(int(rate / (4 * self.cutoff)), 1))
        sides = measured, dynamics.efforts, dynamics.slopes, dynamics.resting
        filtered = (signals.low_pass(side, self.cutoff, rate)[rows] for side in sides)
        columns = [*filtered, dynamics.whole.positions[rows], *state[1:, rows]]
        return Equations(np.full(len(times), number)[rows], times[rows], *columns)

    def findings(self) -> Iterator[Finding]:
        model = self._machine.model
        for log in self._logs:
            if log.unused:
                text = f"Nothing in the model matches its {listed(log.unused)}, which is not used."
                yield Finding("log_unused", Severity.WARNING, log.name, text)
            for k in self._moving:
                limit, positions = model.dofs[k].limit, log.positions[:, k]
                beyond = max(np.nanmax(positions) - limit.upper, limit.lower - np.nanmin(positions))
                if beyond > _FAR_OUTSIDE * (limit.upper - limit.lower):
                    text = (
                        f"In {log.name} it is up to {beyond:.3g} outside its limits. Check its "
                        "zero, and put a unit other than rad or m in the title, as in [deg]."
                    )
                    yield Finding("log_outside_limits", Severity.WARNING, model.dof_names[k], text)
        for name, known in zip(self._machine.names, self.balanced, strict=True):
            if not known and name not in self._hold:
                text = "A log lacks its effort, which is not used. If that is 0, mark it passive."
                yield Finding("log_no_effort", Severity.WARNING, name, text)

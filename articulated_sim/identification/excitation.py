"""A motion from which a fit learns the most, within the joints' limits.

Each axis follows a few sines that fade in and out. A seeded search raises the determinant of the
information that the efforts would hold (D-optimal design).
"""

from __future__ import annotations

import csv
import math
import os
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np
from numpy.polynomial import Polynomial

from articulated_sim._atomic import atomic_path
from articulated_sim._text import cell_text
from articulated_sim.engine import inputs
from articulated_sim.engine.simulation import Simulation
from articulated_sim.errors import InputError
from articulated_sim.identification.machine import (
    Dynamics,
    Machine,
    Motion,
    checked_groups,
    law_sizes,
    with_payload,
)
from articulated_sim.model.model import Model, check_model
from articulated_sim.model.rotations import Array

_HARMONICS = np.array([1.0, 2.0, 3.0, 5.0, 8.0])
_BASE = 0.15  # Hz
_FADE = Polynomial([0, 0, 0, 10, -15, 6])
_LONGEST_FADE = 2.0  # s
_SHARE = 0.9  # of each limit
_USUAL = {True: (math.pi, 2.0), False: (0.5, 0.5)}  # travel and speed, by whether an axis turns
_NOISE = 0.02  # of an axis's effort
_SAMPLES, _TRIALS, _LOOP_TRIALS = 60, 160, 32
_CHECKS = 40.0  # a second
_MOST_SAMPLES = 2_000_000


@dataclass(frozen=True, eq=False)
class Excitation:
    """A motion that starts and ends at rest in the model's start pose.

    Attributes:
        axes: The independent ones, which the columns below follow.
        times: [s].
        positions: Shape (times, axes) [rad or m].
        velocities: Likewise.
        accelerations: Likewise.
    """

    axes: tuple[str, ...]
    times: Array = field(repr=False)
    positions: Array = field(repr=False)
    velocities: Array = field(repr=False)
    accelerations: Array = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a CSV file, with the time and each axis's position, velocity and acceleration."""
        kinds = "position", "velocity", "acceleration"
        titles = [cell_text(f"{axis}.{kind}") for kind in kinds for axis in self.axes]
        rows = np.column_stack([self.times, self.positions, self.velocities, self.accelerations])
        with atomic_path(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([["time", *titles], *(rows.round(9) + 0.0).tolist()])


class _Design:
    """A *shape* has, for each axis, an offset and the sine and cosine of each harmonic."""

    def __init__(
        self,
        model: Model,
        groups: Collection[str],
        load: str | None,
        duration: float,
        speed: float | None,
    ) -> None:
        self.machine = machine = Machine(
            model, [1e-6 if dof.passive else 1.0 for dof in model.dofs]
        )
        dofs, self._duration = [model.dofs[k] for k in machine.axes], duration
        if passive := [name for name, dof in zip(machine.names, dofs, strict=True) if dof.passive]:
            raise InputError(f"{passive[0]!r} has no motor, so it cannot follow a planned motion.")
        self._unknowns = machine.unknowns(groups, load, machine.axes)
        travel, usual = np.array([_USUAL[model.dof_turns[k]] for k in machine.axes]).T
        limits = [
            (d.limit.lower, d.limit.upper) if not d.limit.locked else (-math.inf, math.inf)
            for d in model.dofs
        ]
        self._lower, self._upper = np.transpose(limits)
        self._fastest = np.array([min(d.max_velocity, d.envelope.max_speed) for d in model.dofs])
        self._strongest = np.array([(d.max_effort, d.envelope.resistance) for d in dofs]).T
        self._start = machine.start[machine.axes]
        self._below = _SHARE * np.clip(self._start - self._lower[machine.axes], 0, travel)
        self._above = _SHARE * np.clip(self._upper[machine.axes] - self._start, 0, travel)
        self._speeds = np.minimum(_SHARE * self._fastest[machine.axes], speed or usual)
        self._sim = Simulation(model) if model.contact else None
        self._overlap = self._sim.penetration() + 1e-4 if self._sim else 0.0
        self.dense = np.linspace(0, duration, math.ceil(_CHECKS * duration) + 1)
        self.sparse = np.sort(np.random.default_rng(0).uniform(0, duration, _SAMPLES))
        self._scales: Array | None = None

    def motion(self, shape: Array, times: Array) -> Motion:
        rates, fade = math.tau * _BASE * _HARMONICS, min(_LONGEST_FADE, self._duration / 3)
        rising = times < self._duration / 2
        ramp = np.minimum(np.where(rising, times, self._duration - times) / fade, 1.0)[:, None]
        slope = np.where(rising, 1.0, -1.0)[:, None] / fade
        w0, w1, w2 = (_FADE.deriv(order)(ramp) * slope**order for order in range(3))
        sines, cosines = np.split(shape[1:], 2)
        phases = np.exp(1j * np.outer(times, rates))
        x0, x1, x2 = ((phases * (1j * rates) ** n @ (cosines - 1j * sines)).real for n in range(3))
        x0 += shape[0]
        return Motion(
            times, self._start + w0 * x0, w0 * x1 + w1 * x0, w0 * x2 + 2 * w1 * x1 + w2 * x0
        )

    def stretched(self, raw: Array) -> Array:
        """Return the shape with these proportions that just fits the axes' own limits."""
        room, shape = (
            0.5 * (self._above + self._below),
            raw / np.r_[1, _HARMONICS, _HARMONICS][:, None],
        )
        shape[0] = 0.0
        waves = abs(self.motion(shape, self.dense).positions - self._start).max(axis=0)
        shape *= 0.98 * room / waves  # a peak may lie between two samples
        shape[0] = 0.5 * (self._above - self._below)
        motion = self.motion(shape, self.dense)
        return shape * np.minimum(self._speeds / (abs(motion.velocities).max(axis=0) + 1e-12), 1.0)

    def tried(self, shape: Array, times: Array) -> Dynamics | None:
        """Return the dynamics, or None if a limit of any joint, a loop or a shape is in the way."""
        try:
            dynamics = self.machine.dynamics(self.motion(shape, times), self._unknowns)
        except InputError:
            return None
        _, positions, velocities, _ = dynamics.whole
        most = self._strongest[0] - self._strongest[1] * abs(velocities[:, self.machine.axes])
        if (
            (positions < self._lower - 1e-9).any()
            or (positions > self._upper + 1e-9).any()
            or (abs(velocities) > self._fastest).any()
            or (abs(dynamics.efforts) > _SHARE * most).any()
        ):
            return None
        return dynamics

    def collides(self, dynamics: Dynamics) -> bool:
        for positions in dynamics.whole.positions if self._sim else ():
            self._sim.positions[:] = positions  # type: ignore[union-attr]
            if self._sim.penetration() > self._overlap:  # type: ignore[union-attr]
                return True
        return False

    def shrunk(
        self, shape: Array, times: Array, factor: float, most: int
    ) -> tuple[Array, Dynamics] | None:
        for _ in range(most):
            if (dynamics := self.tried(shape, times)) and not self.collides(dynamics):
                return shape, dynamics
            shape = factor * shape
        return None

    def information(self, dynamics: Dynamics) -> float:
        axes = self.machine.axes
        own = law_sizes(dynamics.efforts, *(x[:, axes] for x in dynamics.whole[2:]))
        if self._scales is None:  # the same for every trial
            sizes = np.ones((3, len(self._lower)))
            sizes[:, axes] = own
            self._scales = self._unknowns.scales(sizes)
        rows = (dynamics.slopes * self._scales / (_NOISE * own[0, :, None])).reshape(
            -1, len(self._scales)
        )
        return float(np.linalg.slogdet(np.eye(rows.shape[1]) + rows.T @ rows)[1])


def excite(
    model: Model,
    *,
    duration: float = 20.0,
    dt: float = 0.01,
    speed: float | None = None,
    fit: Collection[str] | None = None,
    payload: str | None = None,
    seed: int = 0,
) -> Excitation:
    """Design a motion to log for `identify`.

    It keeps to 90% of the limits of position, velocity and effort, as far as the model knows its
    efforts. If the model has contact rules, its shapes stay apart. It knows of no other obstacle.

    Args:
        model: The first guess.
        duration: [s].
        dt: Between its samples [s].
        speed: The most for any axis [rad/s or m/s]. None is 2 rad/s or 0.5 m/s.
        fit: As for `identify`.
        payload: Likewise.
        seed: Another gives another motion.

    Raises:
        InputError: If no motion keeps to the limits.
    """
    check_model(model)
    duration, dt = inputs.positive(duration, "duration"), inputs.positive(dt, "dt")
    if not 1 <= duration / dt <= _MOST_SAMPLES or duration > 3600:
        raise InputError(
            f"A motion lasts from one dt to {_MOST_SAMPLES:,} of them, and at most 3600 s."
        )
    speed = None if speed is None else inputs.positive(speed, "speed")
    groups, (model, load) = checked_groups(fit, payload), with_payload(model, payload)
    if not (groups or load):
        raise InputError("There is nothing to excite. Name what is to be fitted.")
    design, rng = (
        _Design(model, groups, load, duration, speed),
        np.random.default_rng(inputs.count(seed, "seed", least=0)),
    )
    size = 1 + 2 * len(_HARMONICS), len(design.machine.axes)
    best, parent, found, share = -math.inf, np.zeros(size), None, 1.0
    trials = _LOOP_TRIALS if model.tree.loops else _TRIALS
    for trial in range(trials):
        raw = rng.normal(size=size) if trial < trials // 4 else parent + 0.3 * rng.normal(size=size)
        shape = design.stretched(raw)
        fitting = design.shrunk(share * shape, design.sparse, 0.8, 3 if found is not None else 15)
        if fitting is None and found is None and trial >= 3:
            break
        if fitting and (information := design.information(fitting[1])) > best:
            best, parent, found = information, raw, fitting[0]
            share = min(1.25 * abs(found).max() / (abs(shape).max() + 1e-12), 1.0)
    checked = None if found is None else design.shrunk(found, design.dense, 0.9, 30)
    if checked is None:
        raise InputError(
            f"No motion of {model.name!r} keeps to its limits. Check that its motors can hold its "
            "start pose, and that this is inside its limits."
        )
    times = np.linspace(0, duration, round(duration / dt) + 1)
    return Excitation(design.machine.names, *design.motion(checked[0], times))

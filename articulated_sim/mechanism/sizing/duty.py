"""A cycle in the plane of speed and effort, inside its motor's curve: what every chart draws."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from articulated_sim._text import effort_unit, figure
from articulated_sim.mechanism.sizing.motor import Bound, Motor, Verdict
from articulated_sim.model.rotations import Array

RPM = math.tau / 60  # rad/s


class Shaft(NamedTuple):
    """The units in which a motor's figures are shown; `per_si` of `speed` make a rad/s or a m/s."""

    effort: str
    speed: str
    per_si: float

    @classmethod
    def of(cls, motor: Motor | None, *, turns: bool) -> Shaft:
        """Return those of the motor of an axis that `turns`, or else slides."""
        if turns or (motor is not None and motor.gear_ratio != 1):
            return cls(effort_unit(True), "rpm", 1 / RPM)
        return cls(effort_unit(False), "m/s", 1.0)

    def speed_text(self, speed: float) -> str:
        """Return a speed [rad/s or m/s] with its unit."""
        return f"{figure(speed * self.per_si)} {self.speed}"


class Duty(NamedTuple):
    """Points are (speed, effort) at the motor's shaft, in SI units and without their signs.

    Attributes:
        cycle: Shape (2, samples).
        worst: The sample that lies furthest out.
        edge: The motor's envelope, shape (2, points). Where it is open, it runs beyond `view`.
        view: The far corner of a chart that holds them.
    """

    cycle: Array
    worst: Array
    edge: Array
    view: Array

    @classmethod
    def of(cls, verdict: Verdict) -> Duty:
        """Return the picture of a verdict."""
        motor, cycle = verdict.motor, np.abs([verdict.speeds, verdict.efforts])
        along_axes = motor.usage([1, 0], [0, 1])
        reaches = np.divide(1, along_axes, out=np.zeros(2), where=along_axes > 0)
        rated = motor.rated_effort if math.isfinite(motor.rated_effort) else 0.0
        view = 1.1 * np.maximum(reaches, [cycle[0].max() or 1, max(cycle[1].max(), rated) or 1])
        angles = np.linspace(0, math.pi / 2, 1441)
        rays = view[:, None] * [np.sin(angles), np.cos(angles)]
        edge = rays / np.maximum(motor.usage(*rays), 0.1)
        return cls(cycle, cycle[:, motor.usage(*cycle).argmax()], edge, view)


def checks(verdict: Verdict, *, turns: bool) -> list[tuple[str, str, str, str]]:
    """Return what a verdict rests on: rows of a check, the need, the motor's bound, the margin."""
    motor, shaft, margins = verdict.motor, Shaft.of(verdict.motor, turns=turns), verdict.margins
    cycle = np.abs([verdict.speeds, verdict.efforts])
    speed, effort = cycle[:, motor.usages(*cycle)[list(Bound).index(Bound.CURVE)].argmax()]
    effort *= effort > 1e-4 * cycle[1].max()

    def efforts(*values: float) -> list[str]:
        return [f"{figure(value)} {shaft.effort}" for value in values]

    sloping = f"{efforts(effort)[0]} at {shaft.speed_text(speed)}", "its curve"
    peak = efforts(abs(verdict.efforts).max(), motor.max_effort)
    speeds = [shaft.speed_text(x) for x in (abs(verdict.speeds).max(), motor.max_speed)]
    slopes = ", less at speed" * bool(motor.resistance), ", less under load" * bool(motor.gradient)
    figures = {
        Bound.EFFORT: ("peak effort", peak[0], peak[1] + slopes[0]),
        Bound.SPEED: ("speed", speeds[0], speeds[1] + slopes[1]),
        Bound.CURVE: ("curve", *sloping),
        Bound.RMS: ("RMS effort", *efforts(verdict.rms, motor.rated_effort)),
    }
    return [
        (check, need, most, percent(margins[bound]))
        if bound in margins
        else (check, need, "not given", "not checked")
        for bound, (check, need, most) in figures.items()
        if bound in margins or bound is not Bound.CURVE
    ]


def percent(margin: float) -> str:
    """Return a margin, with no sign on one that is zero but for rounding."""
    return f"{round(margin, 9) + 0.0:.0%}"

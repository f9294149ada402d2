"""A motor with its gear, and the verdict on whether it can drive a cycle."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim._fields import LARGEST, Fields
from articulated_sim.model.dof import Dof
from articulated_sim.model.findings import Choice
from articulated_sim.model.rotations import Array


@dataclass(frozen=True)
class Motor:
    """What a motor can give at its own shaft, and the gear between it and its joint.

    Its envelope is a joint's `Envelope`, in all four quadrants:
    ``|effort| <= max_effort - resistance * |speed|`` and
    ``|speed| <= max_speed - gradient * |effort|``, and under `curve` if it has one.

    Attributes:
        max_effort: The peak [N m].
        max_speed: [rad/s].
        rated_effort: What it can give for ever, which bounds the cycle's RMS [N m].
        resistance: [N m s/rad].
        gradient: [rad/s per N m].
        curve: A data sheet's points (speed, effort), by rising speed. It is level before the
            first, and ends at the last.
        gear_ratio: The motor's travel for a unit of the joint's; ``2 pi / lead`` for a screw.
        efficiency: Of the gear, above 0 and at most 1.
        inertia: Of the rotor and the gear's input [kg m^2], on top of the joint's armature.
        name: A label.
    """

    max_effort: float = math.inf
    max_speed: float = math.inf
    _: KW_ONLY
    rated_effort: float = math.inf
    resistance: float = 0.0
    gradient: float = 0.0
    curve: tuple[tuple[float, float], ...] = ()
    gear_ratio: float = 1.0
    efficiency: float = 1.0
    inertia: float = 0.0
    name: str = ""

    def __post_init__(self) -> None:
        fields = Fields(self)
        bounds = ("max_effort", "max_speed", "rated_effort")
        fields.numbers(*bounds, infinite=True)
        fields.numbers("gear_ratio", "efficiency")
        fields.numbers("resistance", "gradient", "inertia", least=0)
        fields.moderate("gear_ratio", "resistance", "gradient", "inertia")
        for field in (*bounds, "gear_ratio", "efficiency"):
            if getattr(self, field) < 1 / LARGEST:
                raise fields.error(f"{field} is {getattr(self, field):g}. Give more than 0.")
        if self.efficiency > 1:
            raise fields.error(f"efficiency is {self.efficiency:g}. Give at most 1: 90% is 0.9.")
        self._check_curve(fields)
        if not self.curve and all(math.isinf(getattr(self, field)) for field in bounds):
            raise fields.error("it has no bounds. Give a max_effort, a max_speed or a curve.")

    def _check_curve(self, fields: Fields) -> None:
        try:
            points = [(fields.number("curve", a), fields.number("curve", b)) for a, b in self.curve]
        except (TypeError, ValueError):
            raise fields.error(f"curve is {self.curve!r}. Give (speed, effort) pairs.") from None
        fields.store("curve", tuple(points))
        if not points:
            return
        speeds, efforts = np.transpose(points)
        rising = (np.diff(speeds) >= 0).all() and (np.diff(np.arctan2(speeds, efforts)) > 0).all()
        sound = 0 <= np.min(points) <= np.max(points) <= LARGEST
        sound &= min(speeds[-1], efforts[0]) >= 1 / LARGEST
        if not rising or not sound:
            raise fields.error(
                f"curve is {self.curve!r}. Give (speed, effort) pairs that are not negative, by "
                "rising speed, with an effort that rises more slowly than the speed, if at all."
            )

    @classmethod
    def of(cls, dof: Dof) -> Motor | None:
        """Return the actuator that a joint axis describes, or None if it is unbounded."""
        envelope = dof.envelope
        speed = min(envelope.max_speed, dof.max_velocity)
        if not 0 < min(dof.max_effort, speed) < math.inf:
            return None
        motor = {"resistance": envelope.resistance, "gradient": envelope.gradient}
        curve: tuple[tuple[float, float], ...] = ()
        if envelope.gradient and speed < envelope.max_speed < math.inf:
            # The joint's own bound on speed cuts the sloping side off.
            curve = ((speed, envelope.max_speed / envelope.gradient),)
        if envelope.gradient and math.isinf(envelope.max_speed):
            motor["gradient"] = 0.0
        speed = envelope.max_speed if curve else speed
        return cls(dof.max_effort, speed, curve=curve, name="the model's limits", **motor)

    def usage(self, speeds: ArrayLike, efforts: ArrayLike) -> Array:
        """Return how far out points lie: 1 on the envelope, and 0.5 half way there from rest."""
        return self.usages(np.abs(speeds), np.abs(efforts)).max(axis=0)

    def usages(self, speeds: Array, efforts: Array) -> Array:
        """Return the usage of each bound but the RMS, in the order of `Bound`."""
        on_curve = np.zeros_like(speeds, float)
        if self.curve:
            corners = np.array([(0, self.curve[0][1]), *self.curve, (self.curve[-1][0], 0)])
            angles, distinct = np.unique(np.arctan2(*corners.T), return_index=True)
            side = angles[1:-1].searchsorted(np.arctan2(speeds, efforts))
            (s0, e0), (s1, e1) = corners[distinct[side]].T, corners[distinct[side + 1]].T
            on_curve = ((e0 - e1) * speeds + (s1 - s0) * efforts) / (e0 * s1 - e1 * s0)
        return np.array(
            [
                (efforts + self.resistance * speeds) / self.max_effort,
                (speeds + self.gradient * efforts) / self.max_speed,
                on_curve,
            ]
        )

    def _worst_usages(self, speeds: Array, efforts: Array, rms: float) -> list[float]:
        peaks = self.usages(abs(speeds), abs(efforts)).max(axis=1)
        return [*peaks.tolist(), rms / self.rated_effort]

    def judge(
        self, times: Array, velocities: Array, accelerations: Array, efforts: Array
    ) -> Verdict:
        """Return the verdict on a joint's samples, each of shape (samples,)."""
        # The gear's losses help a motor that brakes, and hinder one that drives or starts.
        losses = np.where(efforts * velocities < 0, self.efficiency, 1 / self.efficiency)
        ratio = self.gear_ratio
        at_shaft = efforts * losses / ratio + self.inertia * ratio * accelerations
        speeds, rms = ratio * velocities, root_mean_square(times, at_shaft)
        usages = self._worst_usages(speeds, at_shaft, rms)
        worst = int(np.argmax(usages))
        return Verdict(self, float(1 - usages[worst]), list(Bound)[worst], speeds, at_shaft, rms)


Motors = Motor | Mapping[str, Motor] | None


class Bound(Choice):
    """What a motor can run out of."""

    EFFORT = "effort"
    SPEED = "speed"
    CURVE = "curve"
    RMS = "rms"


@dataclass(frozen=True, eq=False)
class Verdict:
    """How a cycle sits in a motor's envelope.

    Attributes:
        motor: The motor that was judged.
        margin: The share of its tightest bound that is left; negative if it does not fit.
        limited_by: That bound.
        speeds: The cycle at the motor's shaft [rad/s], shape (samples,).
        efforts: [N m], shape (samples,).
        rms: Of `efforts`, over time [N m].
    """

    motor: Motor
    margin: float
    limited_by: Bound
    speeds: Array
    efforts: Array
    rms: float

    @property
    def fits(self) -> bool:
        """Whether every sample is inside the envelope, and the RMS within the rated effort."""
        return self.margin >= -1e-9  # a cycle that is planned at a limit meets it to rounding

    @property
    def margins(self) -> dict[Bound, float]:
        """The share that is left of each bound that the motor has."""
        motor = self.motor
        bounds = (
            motor.max_effort,
            motor.max_speed,
            0 if motor.curve else math.inf,
            motor.rated_effort,
        )
        usages = motor._worst_usages(self.speeds, self.efforts, self.rms)
        checked = zip(Bound, usages, bounds, strict=True)
        return {bound: 1 - usage for bound, usage, most in checked if math.isfinite(most)}

    def __str__(self) -> str:
        margin = max(self.margin, 0.0) if self.fits else self.margin
        return f"{'fits' if self.fits else 'does not fit'}, margin {margin:.0%} ({self.limited_by})"


def root_mean_square(times: Array, values: Array) -> float:
    """Return the RMS of samples over the time that they span, by the trapezoid rule."""
    squares, spans = np.square(values), np.diff(times)
    if not spans.any():
        return math.sqrt(squares.mean())
    return math.sqrt(spans @ (squares[:-1] + squares[1:]) / (2 * spans.sum()))

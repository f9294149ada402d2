"""Motors to choose from, and the smallest of them that can drive a cycle."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass, replace

from articulated_sim._fields import Fields
from articulated_sim.errors import InputError
from articulated_sim.mechanism.sizing.motor import Motor, Verdict
from articulated_sim.mechanism.sizing.records import DriveRecord


@dataclass(frozen=True)
class Catalogue:
    """Motors, each with any gear that is built into it.

    Attributes:
        motors: One or more.
        linear: Whether they push [N, m/s] rather than turn [N m, rad/s].
        name: A label.
    """

    motors: tuple[Motor, ...]
    _: KW_ONLY
    linear: bool = False
    name: str = ""

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.parts("motors", Motor)
        if not self.motors:
            raise fields.error("it has no motors. Give at least one.")

    def judge(
        self,
        drive: DriveRecord,
        *,
        gear_ratios: Iterable[float] = (1.0,),
        lead: float | None = None,
        efficiency: float = 1.0,
    ) -> list[Verdict]:
        """Return a verdict on each motor, in the gear that leaves it the most margin.

        The smallest is first: by rated effort, or the peak where there is none, and then by peak.

        Args:
            drive: Of a `Sizing`.
            gear_ratios: Of the gears to try behind each motor.
            lead: How far a slide goes for one turn of its screw or pulley [m].
            efficiency: Of the gear and the screw together.
        """
        if not drive.determined:
            raise InputError("The drive's effort is undetermined, so no motor can be judged.")
        ratios = [ratio * self._screw(drive, lead) for ratio in gear_ratios]
        if not ratios:
            raise InputError("There is no gear ratio. Give at least one; 1 is no gear.")
        if self.linear and ratios != [1]:
            raise InputError("A linear motor has no gear. Leave the ratio at 1.")
        if not 0 < efficiency <= 1:
            raise InputError(f"The efficiency is {efficiency:.0%}. Give more than 0, up to 100%.")

        def geared(motor: Motor, ratio: float) -> Verdict:
            gear = motor.gear_ratio * ratio, motor.efficiency * efficiency
            motor = replace(motor, gear_ratio=gear[0], efficiency=gear[1])
            return motor.judge(drive.times, drive.velocities, drive.accelerations, drive.efforts)

        return [
            max((geared(motor, ratio) for ratio in ratios), key=lambda verdict: verdict.margin)
            for motor in sorted(self.motors, key=_size)
        ]

    def _screw(self, drive: DriveRecord, lead: float | None) -> float:
        """Return the ratio that takes the gear's turning to the drive's motion."""
        if drive.turns and self.linear:
            raise InputError("The drive turns, and a linear motor pushes. Give motors that turn.")
        if drive.turns or self.linear:
            if lead is not None:
                raise InputError("Only a slide with a turning motor has a lead. Leave it out.")
            return 1.0
        if lead is None or not 0 < lead < math.inf:
            raise InputError(
                "The drive slides, and the motor turns. Give the lead: how far the slide goes for "
                "one turn of its screw or pulley."
            )
        return math.tau / lead

    def smallest(
        self,
        drive: DriveRecord,
        *,
        gear_ratios: Iterable[float] = (1.0,),
        lead: float | None = None,
        efficiency: float = 1.0,
        margin: float = 0.0,
    ) -> Verdict | None:
        """Return the first verdict of `judge` that leaves `margin` of every bound, or None."""
        verdicts = self.judge(drive, gear_ratios=gear_ratios, lead=lead, efficiency=efficiency)
        return first_with(margin, verdicts)


def first_with(margin: float, verdicts: Iterable[Verdict]) -> Verdict | None:
    """Return the first that fits with that share of every bound to spare."""
    if not 0 <= margin < 1:
        raise InputError(f"The margin is {margin:.0%}. Give 0 or more, and less than 100%.")
    return next((x for x in verdicts if x.fits and x.margin >= margin - 1e-9), None)


def _size(motor: Motor) -> tuple[float, ...]:
    peak = min(motor.max_effort, motor.curve[0][1] if motor.curve else math.inf)
    return min(motor.rated_effort, peak), peak, motor.max_speed


def data_sheet_motor(
    *, corner_speed: float | None = None, final_effort: float | None = None, **given: float | str
) -> Motor:
    """Return a motor whose peak holds up to `corner_speed`, then falls to `final_effort`."""
    motor = Motor(**given)  # type: ignore[arg-type]
    if corner_speed is None and final_effort is None:
        return motor
    corner, final = corner_speed or 0.0, final_effort or 0.0
    if not (
        0 <= corner <= motor.max_speed < math.inf and 0 <= final <= motor.max_effort < math.inf
    ):
        raise InputError(
            "A curve runs from the peak effort at the corner speed, down to the final effort at "
            "the maximum speed. Give those figures, in that order of size."
        )
    points = dict.fromkeys([(corner, motor.max_effort), (motor.max_speed, final)])
    return replace(motor, curve=tuple(points))

"""How a drive moves to its target, and what sets that target when nobody commands it.

Units are those of a turning axis; for a sliding one read m for rad.
"""

from __future__ import annotations

import math
import re
from dataclasses import KW_ONLY, dataclass

from articulated_sim._fields import Fields

OVERRIDE_CURE = "Give 0.001 to 100, or 0 to pause."


def is_override(factor: float) -> bool:
    """Return whether time can run at this factor; plans scale with its third power."""
    return factor == 0 or 1e-3 <= factor <= 100


@dataclass(frozen=True)
class Profile:
    """The limits of a move: at constant speed, a trapezoid, or with a jerk an S-curve.

    Attributes:
        speed: [rad/s].
        acceleration: [rad/s^2]; infinite for a move at constant speed.
        jerk: [rad/s^3]; infinite for a trapezoid.
        override: How fast this drive's time runs; 0 pauses it.
        wraps: Whether an endless rotary axis takes the short way to a target, modulo one turn.
    """

    speed: float
    acceleration: float = math.inf
    jerk: float = math.inf
    _: KW_ONLY
    override: float = 1.0
    wraps: bool = False

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.numbers("speed", "override", least=0)
        if not is_override(self.override):
            raise fields.error(f"override is {self.override:g}. {OVERRIDE_CURE}")
        fields.numbers("acceleration", "jerk", least=0, infinite=True)
        for field in "speed", "acceleration", "jerk":
            if getattr(self, field) == 0:
                raise fields.error(f"{field} is 0, so it cannot move. Give a positive number.")
        if math.isinf(self.acceleration) and math.isfinite(self.jerk):
            raise fields.error("it has a jerk but no acceleration. An S-curve needs both.")


@dataclass(frozen=True)
class RandomPositions:
    """Moves from one random position to the next, the same ones on every run.

    Attributes:
        lower: The range to draw from, which is cut to the travel limits [rad].
        upper: [rad].
        seed: Chooses the sequence. Axes with the same seed still differ.
        dwell: The rest at each position [s].
    """

    lower: float
    upper: float
    _: KW_ONLY
    seed: int = 0
    dwell: float = 0.0

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.numbers("lower", "upper")
        fields.numbers("dwell", least=0)
        if self.lower > self.upper:
            raise fields.error(
                f"lower ({self.lower:g}) is above upper ({self.upper:g}). Swap them."
            )
        if not isinstance(self.seed, int) or self.seed < 0:
            raise fields.error(f"seed is {self.seed!r}. Give a whole number, 0 or more.")


@dataclass(frozen=True)
class ReturnToZero:
    """Goes to zero, or to the nearest travel limit, when an enable signal falls.

    Attributes:
        signal: The name of the signal, which is high at the start.
    """

    signal: str = "enable"

    def __post_init__(self) -> None:
        # It is also the last part of a topic's name.
        if not re.fullmatch("[A-Za-z](_?[A-Za-z0-9])*", str(self.signal)):
            raise Fields(self).error(f"signal is {self.signal!r}. Give a name such as line_2_on.")


Behaviour = RandomPositions | ReturnToZero

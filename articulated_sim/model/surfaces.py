"""How the surfaces of two shapes make one law of friction and bounce."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from articulated_sim._fields import Fields
from articulated_sim.model.findings import Choice
from articulated_sim.model.rotations import Vector3


class MixingRule(Choice):
    """How two coefficients make one. Between equal ranks, the later rule here decides."""

    AVERAGE = "average"
    MINIMUM = "minimum"
    MULTIPLY = "multiply"
    MAXIMUM = "maximum"
    OWN = "own"  # that of the shape of higher rank, or between equal ranks the greater


@dataclass(frozen=True)
class Mixing:
    """A shape's say in how its coefficient and another shape's make one.

    The rule of the higher rank decides. Between equal ranks it is the later one of average,
    minimum, multiply, maximum and own, which is the order of PhysX.

    Attributes:
        rule: "average", "minimum", "multiply", "maximum", or "own": this shape's coefficient if
            its rank is the higher, else the greater, as with MJCF's priority.
        rank: Any whole number.
    """

    rule: MixingRule
    rank: int = 0

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.choice("rule", MixingRule)
        fields.part("rank", int)
        fields.moderate("rank")


LESSER, GREATER = Mixing(MixingRule.MINIMUM), Mixing(MixingRule.MAXIMUM)


@dataclass(frozen=True)
class FrictionDirection:
    """Friction that differs by direction, as that of a skate or of a mecanum wheel.

    Attributes:
        axis: Along this, as it projects onto the plane of a contact, the shape's `friction` holds.
        across: The coefficient at a right angle to that, in sticking and in sliding.
        link: The link in whose frame `axis` is fixed, or None for the shape's own frame.
    """

    axis: Vector3
    across: float
    _: KW_ONLY
    link: str | None = None

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.unit_vector("axis", 3)
        fields.numbers("across", least=0)
        if self.link is not None:
            fields.names("link")


def mixed(a: float | None, of_a: Mixing, b: float | None, of_b: Mixing) -> float:
    """Return the coefficient between two shapes. None takes the other's, and two Nones give 1."""
    if a is None or b is None:
        return next((given for given in (a, b) if given is not None), 1.0)
    order = list(MixingRule)
    rule = max(of_a, of_b, key=lambda mixing: (mixing.rank, order.index(mixing.rule))).rule
    if rule is MixingRule.OWN and of_a.rank != of_b.rank:
        return a if of_a.rank > of_b.rank else b
    return ((a + b) / 2, min(a, b), a * b, max(a, b), max(a, b))[order.index(rule)]

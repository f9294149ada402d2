"""Actuators that turn one control each into a force, on an axis or on a tendon."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY, dataclass

from articulated_sim._fields import Fields
from articulated_sim.model.findings import Choice

Range = tuple[float, float]
UNBOUNDED = (-math.inf, math.inf)


class Dynamics(Choice):
    """How an actuator's activation follows its control."""

    NONE = "none"  # it is the control
    FILTER = "filter"  # its rate is (control - activation) / time_constant
    INTEGRATOR = "integrator"  # its rate is the control


@dataclass(frozen=True)
class Actuator:
    """``force = gain * activation + bias - stiffness * length - damping * speed``.

    The defaults make a motor. Equal `gain` and `stiffness` make a position servo, and equal `gain`
    and `damping` a velocity servo. With neither `axis` nor `tendon` it takes a control and does
    nothing.

    Attributes:
        name: Unique among the model's actuators.
        axis: The entry of `Model.dof_names` that it acts on.
        tendon: Or the tendon, which has one path.
        gear: Its length is this times the axis's position or the tendon's length, which gets this
            times its force.
        gain_slopes: What the gain rises by, for a unit of length and for a unit of speed.
        control_range: A control is clipped to this.
        force_range: The force is clipped to this.
        dynamics: How the activation follows the control.
        time_constant: Of a filter [s].
        activation_range: The activation is clipped to this.
        control: At the start.
        activation: At the start, if it has dynamics.
    """

    name: str
    axis: str | None = None
    _: KW_ONLY
    tendon: str | None = None
    gear: float = 1.0
    gain: float = 1.0
    gain_slopes: tuple[float, float] = (0.0, 0.0)
    bias: float = 0.0
    stiffness: float = 0.0
    damping: float = 0.0
    control_range: Range = UNBOUNDED
    force_range: Range = UNBOUNDED
    dynamics: Dynamics = Dynamics.NONE
    time_constant: float = 0.0
    activation_range: Range = UNBOUNDED
    control: float = 0.0
    activation: float = 0.0

    def __post_init__(self) -> None:
        fields = Fields(self)
        ends = [end for end in ("axis", "tendon") if getattr(self, end) is not None]
        fields.names("name", *ends)
        if len(ends) == 2:
            raise fields.error("it has both an axis and a tendon. Give one.")
        fields.numbers("gear", "gain", "bias", "stiffness", "damping", "control", "activation")
        fields.vector("gain_slopes", 2)
        fields.numbers("time_constant", least=0)
        fields.choice("dynamics", Dynamics)
        if (self.dynamics is Dynamics.FILTER) != (self.time_constant > 0):
            raise fields.error('a time_constant goes with dynamics="filter". Give both or neither.')
        for field in "control_range", "force_range", "activation_range":
            fields.parts(field, object)
            ends = getattr(self, field)
            bounds = tuple(fields.number(field, end, infinite=True) for end in ends)
            finite = len(bounds) == 2 and 0 <= bounds[1] - bounds[0] < math.inf
            if not finite and bounds != UNBOUNDED:
                raise fields.error(f"{field} is {ends}. Give two finite numbers, the lesser first.")
            fields.store(field, bounds)

    @property
    def feeds_back(self) -> bool:
        """Whether its force depends on its length or its speed."""
        return bool(self.stiffness or self.damping or any(self.gain_slopes))


def greatest_effort(actuator: Actuator) -> float:
    """Return the most that an actuator can put on its axis, either way; inf if it has no bound."""
    low, high = -math.inf, math.inf
    inputs = actuator.control_range
    if actuator.dynamics is Dynamics.INTEGRATOR:
        inputs = actuator.activation_range
    if not actuator.feeds_back and inputs != UNBOUNDED:
        low, high = (actuator.gain * end + actuator.bias for end in inputs)
    least, most = actuator.force_range
    force = max(abs(min(max(end, least), most)) for end in (low, high))
    return force * abs(actuator.gear) if actuator.gear else 0.0

"""The air or the water that a model moves in."""

from __future__ import annotations

from dataclasses import dataclass

from articulated_sim._fields import Fields
from articulated_sim.model.rotations import Vector3


@dataclass(frozen=True, kw_only=True)
class Medium:
    """A fluid that drags each link as it would the box of the same inertia. Nothing floats in it.

    Attributes:
        density: For the drag that rises with the square of the speed [kg/m^3].
        viscosity: For the drag that rises with the speed [Pa s].
        wind: Its velocity, in the world's axes [m/s].
    """

    density: float = 0.0
    viscosity: float = 0.0
    wind: Vector3 = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.numbers("density", "viscosity", least=0)
        fields.vector("wind", 3)

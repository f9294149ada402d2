"""The physics materials of PhysX and of glTF, to and from the surface of a shape."""

from __future__ import annotations

from typing import Any, NamedTuple

from articulated_sim.model.shapes import Shape
from articulated_sim.model.surfaces import Mixing, MixingRule

AVERAGE = Mixing(MixingRule.AVERAGE)


class Material(NamedTuple):
    """What a scene file says of a surface."""

    static: float
    dynamic: float
    restitution: float = 0.0
    friction_mixing: Mixing = AVERAGE
    restitution_mixing: Mixing = AVERAGE

    @classmethod
    def of(cls, shape: Shape) -> Material:
        """Return the nearest to a shape's surface. These formats have no friction of None."""
        dynamic = 1.0 if shape.friction is None else shape.friction
        friction, restitution = (
            Mixing(MixingRule.MAXIMUM) if mixing.rule is MixingRule.OWN else mixing
            for mixing in (shape.friction_mixing, shape.restitution_mixing)
        )
        static = shape.static_friction or dynamic
        return cls(static, dynamic, shape.restitution, friction, restitution)

    @property
    def surface(self) -> dict[str, Any]:
        """The attributes of a `Shape`. As in PhysX, sticking holds at least as well as sliding."""
        return {
            "friction": self.dynamic,
            "static_friction": self.static if self.static > self.dynamic else None,
            "restitution": self.restitution,
            "friction_mixing": self.friction_mixing,
            "restitution_mixing": self.restitution_mixing,
        }


def beyond_materials(shapes: tuple[Shape, ...]) -> dict[str, object]:
    """Return, by name, whether these shapes have each thing that no such material holds."""
    mixings = [x for shape in shapes for x in (shape.friction_mixing, shape.restitution_mixing)]
    return {
        "friction by direction": any(shape.friction_direction for shape in shapes),
        "spinning resistance": any(shape.spinning_resistance for shape in shapes),
        "rolling resistance": any(shape.rolling_resistance for shape in shapes),
        "priority of a surface": any(x.rule is MixingRule.OWN and x.rank for x in mixings),
    }

"""A rigid body."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass

from articulated_sim._fields import Fields
from articulated_sim.model.frame import Frame
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.shapes import Shape

MASSLESS = Inertia()


@dataclass(frozen=True)
class Link:
    """A rigid body, or a massless frame.

    Attributes:
        name: Unique among the model's links.
        inertia: Mass properties in the link's frame.
        visuals: Shapes to draw.
        collisions: Shapes that stand for its volume.
        gravity: Whether gravity pulls on it, or the factor by which it does.
        linear_damping: Drag c [1/s]: a force -c m v at the centre of mass, v in the world.
        angular_damping: Drag c [1/s]: a torque -c I w, w in the world.
        kinematic: Whether the user moves it, with `Simulation.move_link`, and no force does.
        velocity: Of a kinematic link, until `move_link` changes it: that of its origin [m/s], then
            angular [rad/s], in the world's axes.
        self_collision: Whether it asks to collide with the other links of its machine. Two links
            do if either asks, and the contact rules let them.
        pose: Where it starts in the world, if no joint places it: a root or a kinematic link.
        mechanisms: Where a model holds several mechanisms, the names of those that it belongs to.
    """

    name: str
    _: KW_ONLY
    inertia: Inertia = MASSLESS
    visuals: tuple[Shape, ...] = ()
    collisions: tuple[Shape, ...] = ()
    gravity: bool | float = True
    linear_damping: float = 0.0
    angular_damping: float = 0.0
    kinematic: bool = False
    velocity: tuple[float, float, float, float, float, float] = (0.0, 0.0, 0.0, 0.0, 0.0, 0.0)
    self_collision: bool = True
    pose: Frame | None = None
    mechanisms: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.names("name")
        fields.part("inertia", Inertia)
        fields.parts("visuals", Shape)
        fields.parts("collisions", Shape)
        fields.numbers("linear_damping", "angular_damping", least=0)
        if not isinstance(self.gravity, bool):
            fields.numbers("gravity")
        fields.vector("velocity", 6)
        fields.part("pose", Frame, optional=True)
        fields.parts("mechanisms", str)

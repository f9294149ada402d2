"""Named states that a model can start in."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from articulated_sim._fields import Fields
from articulated_sim.model.frame import Frame

Values = tuple[tuple[str, float], ...]


@dataclass(frozen=True)
class Keyframe:
    """A state for `Model.at_keyframe`. Each field is pairs of a name and a value, or a mapping.

    Attributes:
        name: Unique among the model's keyframes.
        positions: Of joint axes [rad or m].
        velocities: Of joint axes [rad/s or m/s].
        controls: Of actuators.
        activations: Of actuators.
        poses: Of kinematic links, in the world.
    """

    name: str
    _: KW_ONLY
    positions: Values = ()
    velocities: Values = ()
    controls: Values = ()
    activations: Values = ()
    poses: tuple[tuple[str, Frame], ...] = ()

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.names("name")
        for field in "positions", "velocities", "controls", "activations":
            pairs = self._pairs(fields, field).items()
            fields.store(field, tuple((a, fields.number(f"{field}[{a!r}]", b)) for a, b in pairs))
        poses = self._pairs(fields, "poses")
        if not all(isinstance(pose, Frame) for pose in poses.values()):
            raise fields.error("poses holds something else than a Frame. Give one for each link.")
        fields.store("poses", tuple(poses.items()))

    def _pairs(self, fields: Fields, field: str) -> Mapping[str, Any]:
        try:
            return dict(getattr(self, field))
        except (TypeError, ValueError):
            raise fields.error(f"{field} is {getattr(self, field)!r}. Give a mapping.") from None

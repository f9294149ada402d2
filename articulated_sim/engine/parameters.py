"""Groups of arrays that may be written between steps."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from articulated_sim.engine import inputs
from articulated_sim.errors import suggestion
from articulated_sim.model.rotations import Array


class Group:
    """Writable arrays with an entry for each of `names`. The next step checks and uses them."""

    names: tuple[str, ...]

    def __init__(self, names: Sequence[str], get: Callable[[str], Array]) -> None:
        vars(self).update(names=tuple(names), _get=get)

    def __dir__(self) -> list[str]:
        return ["names", *type(self).__annotations__]

    def __getattr__(self, field: str) -> Any:
        if field not in (fields := type(self).__annotations__):
            raise AttributeError(f"There is no parameter {field!r}. {suggestion(field, fields)}")
        return vars(self).setdefault(field, self._get(self._key(field)))

    def __setattr__(self, field: str, value: Any) -> None:
        inputs.assign(self.__getattr__(field), value, self._key(field))

    def _key(self, field: str) -> str:
        return f"{type(self).__name__.lower()}.{field}"


class Parameters(Group):
    """Writable arrays in the order of `dof_names`. The next step checks them and uses them.

    Their meanings and units are those of `Dof`, `Drive`, `Envelope`, `Limit` and `Friction`.

    Attributes:
        acceleration_drive: 1 for `DriveMode.ACCELERATION`, else 0.
        gravity: [m/s^2], shape (3,).
        contact_friction: For each link, the friction of all its shapes, or NaN for their own.
    """

    stiffness: Array
    damping: Array
    acceleration_drive: Array
    max_effort: Array
    resistance: Array
    max_speed: Array
    speed_gradient: Array
    lower: Array
    upper: Array
    limit_stiffness: Array
    limit_damping: Array
    restitution: Array
    bounce_threshold: Array
    max_velocity: Array
    viscous_friction: Array
    static_friction: Array
    dynamic_friction: Array
    load_friction: Array
    armature: Array
    gravity: Array
    contact_friction: Array


class Tendons(Group):
    """Writable arrays in the order of `names`, with the meanings and units of `FixedTendon`."""

    rest_length: Array
    stiffness: Array
    damping: Array
    lower: Array
    upper: Array
    limit_stiffness: Array
    limit_damping: Array

"""What a mechanism carries and works against."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass

from articulated_sim._fields import Fields
from articulated_sim.errors import InputError
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Vector3

_ALWAYS = (-math.inf, math.inf)


@dataclass(frozen=True)
class Load:
    """An external force and torque on a link. Results show its share apart.

    Attributes:
        link: The link that it acts on.
        force: [N].
        torque: [N m].
        point: Where the force acts, in the link's frame [m].
        local: Whether force and torque turn with the link, rather than being in world axes.
        during: When it acts in a cycle: from the first time until the second [s].
    """

    link: str
    _: KW_ONLY
    force: Vector3 = (0.0, 0.0, 0.0)
    torque: Vector3 = (0.0, 0.0, 0.0)
    point: Vector3 = (0.0, 0.0, 0.0)
    local: bool = False
    during: tuple[float, float] = _ALWAYS

    def __post_init__(self) -> None:
        fields = _common_fields(self)
        for field in "force", "torque", "point":
            fields.vector(field, 3)
            fields.moderate(field)


@dataclass(frozen=True)
class Payload:
    """A mass that a link carries: it weighs, and it resists acceleration.

    Attributes:
        link: The link that carries it.
        mass: [kg].
        center: Its centre of mass, in the link's frame [m].
        moments: Its inertia about that centre, along the link's axes [kg m^2].
        during: When it is carried in a cycle: from the first time until the second [s].
    """

    link: str
    mass: float
    _: KW_ONLY
    center: Vector3 = (0.0, 0.0, 0.0)
    moments: Vector3 = (0.0, 0.0, 0.0)
    during: tuple[float, float] = _ALWAYS

    def __post_init__(self) -> None:
        fields = _common_fields(self)
        fields.numbers("mass", least=0)
        fields.vector("center", 3)
        fields.vector("moments", 3, least=0)
        fields.moderate("mass", "center", "moments")


Loads = Load | Payload | Iterable[Load | Payload]


def _common_fields(load: Load | Payload) -> Fields:
    fields = Fields(load)
    fields.names("link")
    try:
        start, end = (fields.number("during", time, infinite=True) for time in load.during)
    except (TypeError, ValueError):
        start = end = 0.0
    if start >= end:
        raise fields.error(f"during is {load.during!r}. Give a start and a later end, in seconds.")
    fields.store("during", (start, end))
    return fields


def acts_at(load: Load | Payload, time: float) -> bool:
    """Return whether a load acts at that time of a cycle [s]."""
    return load.during[0] <= time < load.during[1]


def checked_loads(model: Model, loads: Loads) -> tuple[Load | Payload, ...]:
    """Return one load or several as a tuple, having checked that their links exist."""
    items = tuple(loads) if isinstance(loads, Iterable) else (loads,)
    for load in items:
        if not isinstance(load, Load | Payload):
            raise InputError(f"loads holds {load!r}. Give a list of Load and Payload objects.")
        model.link_index(load.link)
    return items

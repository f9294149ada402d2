"""Ties between axes, and tendons. Axes are named as in `Model.dof_names`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

from articulated_sim._fields import Fields
from articulated_sim.model.dof import UNLIMITED, Limit
from articulated_sim.model.rotations import Vector3


@dataclass(frozen=True)
class Mimic:
    """``follower = multiplier * leader + offset``, with force passing both ways.

    PhysX's ``qA + G qB + c = 0`` has ``multiplier = -G`` and ``offset = -c``.

    Attributes:
        natural_frequency: Makes it compliant: its error swings at this rate [rad/s]. 0 is hard.
        damping_ratio: Of that swing.
    """

    follower: str
    leader: str
    _: KW_ONLY
    multiplier: float = 1.0
    offset: float = 0.0
    natural_frequency: float = 0.0
    damping_ratio: float = 0.0

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.names("follower", "leader")
        fields.numbers("multiplier", "offset")
        fields.numbers("natural_frequency", "damping_ratio", least=0)


@dataclass(frozen=True)
class Gear:
    """Gears, or a rack and pinion, meshed at the start pose, for any number of turns.

    Attributes:
        ratio: The follower's travel for a unit of the leader's: negative for two external gears,
            and the pinion's radius [m] where the follower is a rack.
    """

    follower: str
    leader: str
    _: KW_ONLY
    ratio: float

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.names("follower", "leader")
        fields.numbers("ratio")


@dataclass(frozen=True)
class FixedTendon:
    """A spring on the length ``offset + sum(weight * position)``. It pushes as well as pulls.

    Attributes:
        name: Unique among the model's tendons.
        weights: Pairs of an axis and its weight; it may be given as a mapping.
        stiffness: [N/m].
        damping: [N s/m].
        rest_length: [m].
        offset: [m].
        limit: The range of the length, with its own stiffness, or hard.
    """

    name: str
    weights: tuple[tuple[str, float], ...]
    _: KW_ONLY
    stiffness: float = 0.0
    damping: float = 0.0
    rest_length: float = 0.0
    offset: float = 0.0
    limit: Limit = UNLIMITED

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.names("name")
        fields.numbers("stiffness", "damping", least=0)
        fields.numbers("rest_length", "offset")
        fields.part("limit", Limit)
        given: object = self.weights
        try:
            pairs = [
                (a, b) for a, b in (given.items() if isinstance(given, Mapping) else self.weights)
            ]
        except (TypeError, ValueError):
            pairs = []
        if not pairs:
            raise fields.error(f"weights is {given!r}. Map at least one axis to its weight.")
        fields.store(
            "weights", tuple((a, fields.number(f"the weight of {a!r}", b)) for a, b in pairs)
        )


@dataclass(frozen=True)
class Attachment:
    """A point of a spatial tendon: its root, a routing point or a leaf.

    Attributes:
        name: Unique within the tendon.
        link: The link that carries it, or None for the world.
        position: In that link's frame [m].
        parent: The attachment before it, towards the root; None for the root.
        weight: The factor on the length of the segment from its parent.
        rest_length: Of a leaf's path [m], or None for its length at the start.
        limit: The range of a leaf's path length, with its own stiffness, or hard.
    """

    name: str
    link: str | None
    position: Vector3 = (0.0, 0.0, 0.0)
    _: KW_ONLY
    parent: str | None = None
    weight: float = 1.0
    rest_length: float | None = None
    limit: Limit = UNLIMITED

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.names("name")
        fields.vector("position", 3)
        fields.numbers("weight", *(() if self.rest_length is None else ("rest_length",)))
        fields.part("limit", Limit)


@dataclass(frozen=True)
class SpatialTendon:
    """A branching cable: each leaf is a spring on `offset` plus its path's length to the root.

    Attributes:
        name: Unique among the model's tendons.
        attachments: The root first, and every other one after its parent.
        stiffness: [N/m].
        damping: [N s/m].
        offset: [m].
    """

    name: str
    attachments: tuple[Attachment, ...]
    _: KW_ONLY
    stiffness: float = 0.0
    damping: float = 0.0
    offset: float = 0.0

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.names("name")
        fields.parts("attachments", Attachment)
        fields.numbers("stiffness", "damping", least=0)
        fields.numbers("offset")
        if len(self.attachments) < 2:
            raise fields.error("it has fewer than two attachments. Give a root and a leaf.")
        seen: set[str | None] = set()
        for point in self.attachments:
            if point.name in seen:
                raise fields.error(f"two attachments are named {point.name!r}. Rename one.")
            if point.parent not in (seen or {None}):
                raise fields.error(
                    f"attachment {point.name!r} has the parent {point.parent!r}. List the root "
                    "first, with no parent, and every other attachment after its parent."
                )
            seen.add(point.name)
        leaves = {path[-1].name for path in self.paths}
        for point in self.attachments:
            if point.name not in leaves and (point.rest_length, point.limit) != (None, UNLIMITED):
                raise fields.error(
                    f"attachment {point.name!r} has a rest length or a limit, and is no leaf. "
                    "Move them to a leaf."
                )

    @property
    def paths(self) -> tuple[tuple[Attachment, ...], ...]:
        """For each leaf, the attachments from the root to it."""
        paths: dict[str | None, tuple[Attachment, ...]] = {None: ()}
        for point in self.attachments:
            paths[point.name] = (*paths[point.parent], point)
        parents = {point.parent for point in self.attachments}
        return tuple(path for name, path in paths.items() if name not in parents)


Coupling = Mimic | Gear | FixedTendon | SpatialTendon


def coupled_dofs(coupling: Coupling) -> tuple[str, ...]:
    """Return the names of the axes that a coupling ties together."""
    if isinstance(coupling, SpatialTendon):
        return ()
    if isinstance(coupling, FixedTendon):
        return tuple(name for name, _ in coupling.weights)
    return coupling.follower, coupling.leader

"""Geometry to draw or collide. Primitives are centred; cylinders and capsules lie along z."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass, replace

from articulated_sim._fields import Fields
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.rotations import Vector3


def _check_lengths(geometry: object, *names: str) -> None:
    fields = Fields(geometry)
    fields.numbers(*names, least=0)
    fields.moderate(*names)


@dataclass(frozen=True)
class Box:
    """A box with the full edge lengths `size` [m]."""

    size: Vector3

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.vector("size", 3, least=0)
        fields.moderate("size")


@dataclass(frozen=True)
class Sphere:
    """A ball of `radius` [m]."""

    radius: float

    def __post_init__(self) -> None:
        _check_lengths(self, "radius")


@dataclass(frozen=True)
class Cylinder:
    """A cylinder of `radius` and `length` [m]."""

    radius: float
    length: float

    def __post_init__(self) -> None:
        _check_lengths(self, "radius", "length")


@dataclass(frozen=True)
class Capsule:
    """A capsule of `radius` [m], whose `length` [m] leaves out the two caps."""

    radius: float
    length: float

    def __post_init__(self) -> None:
        _check_lengths(self, "radius", "length")


@dataclass(frozen=True)
class Mesh:
    """A reference to a mesh file, which is read only when its triangles are needed.

    Attributes:
        uri: The reference as its author wrote it, such as ``package://arm/base.stl``.
        path: The file on this machine, or None if it was not found.
        scale: Factors along x, y and z; a negative one mirrors.
    """

    uri: str
    _: KW_ONLY
    path: str | None = None
    scale: Vector3 = (1.0, 1.0, 1.0)

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.names("uri")
        fields.vector("scale", 3)
        fields.moderate("scale")
        if self.path is not None:
            fields.store("path", str(self.path))


@dataclass(frozen=True)
class Plane:
    """All that is below z = 0. It has no mass, and is drawn as a square with edges `size` [m]."""

    size: float = 10.0

    def __post_init__(self) -> None:
        _check_lengths(self, "size")


Geometry = Box | Sphere | Cylinder | Capsule | Mesh | Plane


@dataclass(frozen=True)
class Shape:
    """A geometry placed on a link.

    Attributes:
        geometry: What it is.
        frame: Its placement in the link's frame.
        color: Red, green, blue and opacity from 0 to 1, or None for the mesh's own or a default.
        name: An optional label.
        friction: Coulomb's coefficient. Two shapes rub with the lesser of those that they give,
            or with 1 if neither gives one.
        restitution: The share of the approach speed that a bounce returns, from 0 to 1. Two
            shapes bounce with the greater of theirs.
    """

    geometry: Geometry
    _: KW_ONLY
    frame: Frame = IDENTITY
    color: tuple[float, float, float, float] | None = None
    name: str = ""
    friction: float | None = None
    restitution: float = 0.0

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.part("geometry", Box, Sphere, Cylinder, Capsule, Mesh, Plane)
        fields.part("frame", Frame)
        if self.color is not None:
            fields.vector("color", 4, least=0)
        if self.friction is not None:
            fields.numbers("friction", least=0)
        fields.numbers("restitution", least=0)
        if self.restitution > 1:
            raise fields.error(f"restitution is {self.restitution:g}. Give 0 to 1.")

    def bounded(self) -> Shape:
        """Return the shape, or in place of a plane a slab, for formats that have no planes."""
        if not isinstance(self.geometry, Plane):
            return self
        size = self.geometry.size
        below = self.frame @ Frame((0.0, 0.0, -size / 200))
        return replace(self, geometry=Box((size, size, size / 100)), frame=below)

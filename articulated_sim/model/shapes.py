"""Geometry to draw or collide. Primitives are centred; cylinders and capsules lie along z."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim._fields import LARGEST, Fields
from articulated_sim.model.findings import Choice
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.rotations import Array, Vector3
from articulated_sim.model.surfaces import GREATER, LESSER, FrictionDirection, Mixing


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
class Ellipsoid:
    """An ellipsoid with the half-axes `radii` [m] along x, y and z."""

    radii: Vector3

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.vector("radii", 3, least=0)
        fields.moderate("radii")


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


@dataclass(frozen=True, eq=False)
class HeightField:
    """Ground that is given by heights on a grid, centred on its frame in x and y. It has no mass.

    The cell (i, j) is two triangles, split along the diagonal from (i, j) to (i + 1, j + 1).

    Attributes:
        heights: ``heights[i, j]`` is z at the i-th point along x and the j-th along y [m]. It has
            at least 2 by 2 values, and is kept as a read-only copy.
        spacing: The distances between points along x and along y [m].
    """

    heights: Array
    spacing: tuple[float, float] = (0.1, 0.1)

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.vector("spacing", 2)
        fields.moderate("spacing")
        if min(self.spacing) <= 0:
            raise fields.error(f"spacing is {self.spacing}. Give two positive lengths.")
        try:
            heights = np.array(self.heights, float, order="C") + 0.0
        except (TypeError, ValueError, OverflowError):
            raise fields.error("heights is no grid. Give rows of numbers, equally long.") from None
        if heights.ndim != 2 or min(heights.shape) < 2:
            raise fields.error(f"heights has shape {heights.shape}. Give at least 2 by 2 values.")
        limits.TRIANGLES.check(2 * math.prod(n - 1 for n in heights.shape), "A height field")
        if len(wrong := np.argwhere(~(abs(heights) <= LARGEST))):
            i, j = wrong[0]
            raise fields.error(f"heights[{i}, {j}] is {heights[i, j]:g}. Give a height in metres.")
        heights.flags.writeable = False
        fields.store("heights", heights)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, HeightField):
            return NotImplemented
        return self.spacing == other.spacing and np.array_equal(self.heights, other.heights)

    def __hash__(self) -> int:
        return hash((self.spacing, self.heights.shape, self.heights[::16].tobytes()))

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is read-only too."""
        return HeightField, (self.heights, self.spacing)


Geometry = Box | Sphere | Ellipsoid | Cylinder | Capsule | Mesh | Plane | HeightField


class MeshForm(Choice):
    """What a mesh asks to collide as."""

    MESH = "mesh"  # its triangles; if a force moves it, its file's convex objects, else its hull
    PARTS = "parts"  # the same, but a concave mesh that moves is split into convex parts
    HULL = "hull"  # its convex hull, even where it is fixed


@dataclass(frozen=True)
class Shape:
    """A geometry placed on a link. All from `friction` on matters only for a collision shape.

    Attributes:
        geometry: What it is.
        frame: Its placement in the link's frame.
        color: Red, green, blue and opacity from 0 to 1, or None for the mesh's own or a default.
        texture: The path of an image that covers it in place of that colour. It replaces
            a mesh's own texture, and else is stretched over each side.
        name: An optional label.
        friction: Coulomb's coefficient in sliding. With None it takes the other shape's whole
            friction, and two such shapes rub with 1.
        static_friction: The coefficient in sticking, if that is greater.
        friction_direction: An axis along which `friction` holds, with another value across it.
        friction_mixing: How each coefficient of friction makes one with the other shape's: a
            `Mixing`, or the name of its rule. By default it is the lesser.
        restitution: The share of the approach speed that a bounce returns, from 0 to 1.
        restitution_mixing: The same for `restitution`. By default it is the greater.
        spinning_resistance: The most torque about a contact's normal, for each newton that it
            bears [m]. The greater of two shapes' holds.
        rolling_resistance: The same, about the axes across the normal [m].
        collides_as: For a mesh. "mesh" is its triangles on a fixed or kinematic link, and on one
            that moves the convex objects in its file, or else its hull. "parts" splits it in that
            last case, and "hull" is always its hull.
        groups: The names of the contact groups that it is in, beside those of its link.
    """

    geometry: Geometry
    _: KW_ONLY
    frame: Frame = IDENTITY
    color: tuple[float, float, float, float] | None = None
    texture: str = ""
    name: str = ""
    friction: float | None = None
    static_friction: float | None = None
    friction_direction: FrictionDirection | None = None
    friction_mixing: Mixing = LESSER
    restitution: float = 0.0
    restitution_mixing: Mixing = GREATER
    spinning_resistance: float = 0.0
    rolling_resistance: float = 0.0
    collides_as: MeshForm = MeshForm.MESH
    groups: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.part("geometry", *Geometry.__args__)
        fields.part("frame", Frame)
        if self.color is not None:
            fields.vector("color", 4, least=0)
        fields.part("texture", str, os.PathLike)
        fields.store("texture", os.fspath(self.texture))
        self._check_friction(fields)
        fields.numbers("restitution", "spinning_resistance", "rolling_resistance", least=0)
        if self.restitution > 1:
            raise fields.error(f"restitution is {self.restitution:g}. Give 0 to 1.")
        for field in "friction_mixing", "restitution_mixing":
            if not isinstance(rule := getattr(self, field), Mixing):
                fields.store(field, Mixing(rule))
        fields.choice("collides_as", MeshForm)
        fields.parts("groups", str)

    def _check_friction(self, fields: Fields) -> None:
        fields.part("friction_direction", FrictionDirection, optional=True)
        if self.friction is not None:
            fields.numbers("friction", least=0)
            if self.static_friction is not None:
                fields.numbers("static_friction", least=self.friction)
        elif self.static_friction is not None or self.friction_direction:
            raise fields.error("static_friction and friction_direction need a friction. Give one.")

    def bounded(self) -> Shape:
        """Return the shape, or in place of a plane a slab, for formats that have no planes."""
        if not isinstance(self.geometry, Plane):
            return self
        size = self.geometry.size
        below = self.frame @ Frame((0.0, 0.0, -size / 200))
        return replace(self, geometry=Box((size, size, size / 100)), frame=below)


def bare(shape: Shape) -> Shape:
    """Return a shape without what matters only for collisions."""
    looks: dict[str, Any] = {"color": shape.color, "texture": shape.texture, "name": shape.name}
    return Shape(shape.geometry, frame=shape.frame, **looks)


def guiding_links(shapes: Iterable[Shape]) -> list[str]:
    """Return the links in which these shapes' directions of friction are fixed."""
    return [way.link for shape in shapes if (way := shape.friction_direction) and way.link]


def renamed(shape: Shape, new: Callable[[str], str]) -> Shape:
    """Return a shape with each link and group that it names renamed."""
    if (way := shape.friction_direction) and way.link:
        shape = replace(shape, friction_direction=replace(way, link=new(way.link)))
    return replace(shape, groups=tuple(map(new, shape.groups))) if shape.groups else shape

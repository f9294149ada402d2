"""Mass properties of solid shapes."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from articulated_sim.model.inertia import Inertia
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Ellipsoid,
    Geometry,
    HeightField,
    Plane,
    Shape,
    Sphere,
)

WATER_DENSITY = 1000.0  # kg/m^3


def solid_inertia(
    shapes: Iterable[Shape], *, density: float = WATER_DENSITY, mass: float | None = None
) -> Inertia:
    """Return the mass properties of `shapes` as uniform solids, in their link's frame.

    Args:
        shapes: The solids. Where they overlap, the overlap counts twice.
        density: [kg/m^3].
        mass: The total [kg], in place of a density. Shapes with no volume give a point mass.

    Raises:
        ModelError: If a mesh cannot be read.
    """
    unit = Inertia.combined(_unit_inertia(shape.geometry).moved(shape.frame) for shape in shapes)
    if mass is not None:
        density = mass / unit.mass if unit.mass else 0.0
    total = density * unit.mass if mass is None else mass
    return Inertia.from_matrix(total, unit.center, density * unit.matrix)


def _unit_inertia(geometry: Geometry) -> Inertia:
    """Mass properties at a density of 1."""
    if isinstance(geometry, Plane | HeightField):
        return Inertia()
    if isinstance(geometry, Ellipsoid):
        volume, squares = 4 / 3 * math.pi * math.prod(geometry.radii), np.square(geometry.radii)
        return Inertia(volume, moments=(volume / 5 * (squares.sum() - squares)).tolist())
    if isinstance(geometry, Box):
        volume, squares = math.prod(geometry.size), np.square(geometry.size)
        return Inertia(volume, moments=(volume / 12 * (squares.sum() - squares)).tolist())
    if isinstance(geometry, Sphere):
        return _unit_inertia(Capsule(geometry.radius, 0.0))
    if isinstance(geometry, Cylinder | Capsule):
        r, h = geometry.radius, geometry.length
        barrel = math.pi * r * r * h
        caps = 4 / 3 * math.pi * r**3 if isinstance(geometry, Capsule) else 0.0
        along = (barrel / 2 + 0.4 * caps) * r * r
        across = barrel * (3 * r * r + h * h) / 12 + caps * (
            0.4 * r * r + h * h / 4 + 3 * h * r / 8
        )
        return Inertia(barrel + caps, moments=(across, across, along))
    from articulated_sim.model.meshes import mesh_inertia

    return mesh_inertia(geometry)

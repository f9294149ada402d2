"""A body as a scene file gives it: placed in the world, with as much of its mass as is stated."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from articulated_sim.formats.report import Report
from articulated_sim.formats.rigid.placing import Solid, placed
from articulated_sim.model.frame import inverse_pose
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.link import Link
from articulated_sim.model.mass import WATER_DENSITY, solid_inertia
from articulated_sim.model.provenance import Provenance, Source
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import Shape, Sphere

_STAND_IN = Shape(Sphere(0.1))  # as 1 kg, what PhysX gives a body with no collider


class Weight(NamedTuple):
    """What a collider says of its own mass, in its body's frame. A mass comes before a density."""

    mass: float | None = None
    density: float | None = None
    center: Array | None = None
    matrix: Array | None = None

    def of(self, shape: Shape) -> Inertia:
        """Return the collider's mass properties, with the rest from its shape."""
        solid = solid_inertia([shape], mass=self.mass, density=self.density or WATER_DENSITY)
        return Inertia.from_matrix(
            solid.mass,
            solid.center if self.center is None else self.center,
            solid.matrix if self.matrix is None else self.matrix,
        )


@dataclass(eq=False)
class Body:
    """A link in the making.

    Attributes:
        name: Unique among the bodies.
        pose: In the world.
        static: Whether it is fixed in the world.
        mass: [kg]. This, `center` and `matrix` are None where the colliders decide.
        center: The centre of mass, in its frame [m].
        matrix: The inertia about that centre [kg m^2].
        inertia: All of its mass properties, in place of those three.
        velocity: Of its centre of mass, then angular, in the world's axes.
        settings: More attributes of its `Link`.
    """

    name: str
    pose: Array
    static: bool = False
    mass: float | None = None
    center: Array | None = None
    matrix: Array | None = None
    inertia: Inertia | None = None
    velocity: Array = field(default_factory=lambda: np.zeros(6))
    settings: dict[str, Any] = field(default_factory=dict)
    visuals: list[Shape] = field(default_factory=list)
    collisions: list[Shape] = field(default_factory=list)
    _weights: list[Weight] = field(default_factory=list)

    def shape(self, solid: Solid, world: Array, name: str, **looks: Any) -> Shape:
        """Return a solid, whose transform in the world is given, as a shape on this body."""
        return replace(placed(solid, inverse_pose(self.pose) @ world, name), **looks)

    def add_collider(self, shape: Shape, weight: Weight | None = None) -> None:
        """Add a collision shape."""
        self.collisions.append(shape)
        self._weights.append(weight or Weight())

    def link(self, report: Report) -> Link:
        """Return the link, which has no pose yet."""
        shapes: dict[str, Any] = {"visuals": self.visuals, "collisions": self.collisions}
        return Link(self.name, inertia=self._inertia(report), **shapes, **self.settings)

    def _inertia(self, report: Report) -> Inertia:
        if self.inertia is not None:
            return self.inertia
        if self.static and self.mass is None:
            return Inertia()
        given = self.mass, self.center, self.matrix
        solid, source, reason = Inertia(1.0), Source.COMPUTED, ""
        if any(value is None for value in given):
            solid = Inertia.combined(map(Weight.of, self._weights, self.collisions))
        if solid.mass <= 0:
            solid, source = solid_inertia([_STAND_IN], mass=1.0), Source.FILE
            if self.mass is None or self.matrix is None:
                source, reason = Source.ESTIMATED, "it has no collider to be weighed by"
        if reason and not self.settings.get("kinematic"):
            lacking = "mass" if self.mass is None else "inertia"
            message = (
                f"It has no {lacking} and no collider, and is taken as a ball of "
                f"{self.mass or 1:g} kg and 0.1 m radius. Give it a mass and an inertia."
            )
            report.warn(f"{lacking}_assumed", self.name, message)
        solid = solid.scaled((self.mass or solid.mass) / solid.mass)
        mass, center, matrix = (source if value is None else Source.FILE for value in given)
        inertia = Inertia.from_matrix(
            self.mass or solid.mass,
            solid.center if self.center is None else self.center,
            solid.matrix if self.matrix is None else self.matrix,
        )
        record = Provenance(mass=mass, center=center, matrix=matrix, reason=reason)
        return replace(inertia, provenance=record)


def principal(inertia: Inertia) -> tuple[Array, Array]:
    """Return the principal moments, and the 3x3 rotation whose columns are their axes."""
    if not any(inertia.products):
        return np.array(inertia.moments), np.eye(3)
    moments, axes = np.linalg.eigh(inertia.matrix)
    return moments, axes * (1, 1, np.sign(np.linalg.det(axes)))

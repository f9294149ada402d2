"""Mass properties."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim._fields import Fields
from articulated_sim.model.frame import Frame
from articulated_sim.model.provenance import AS_GIVEN, Provenance
from articulated_sim.model.rotations import Array, Vector3, skew


@dataclass(frozen=True)
class Inertia:
    """Mass properties in a link's frame. Impossible values are held, and become findings.

    Attributes:
        mass: [kg].
        center: The centre of mass [m].
        moments: The matrix entries xx, yy and zz about the centre of mass [kg m^2].
        products: The matrix entries xy, xz and yz [kg m^2].
        provenance: Where these values come from.
    """

    mass: float = 0.0
    _: KW_ONLY
    center: Vector3 = (0.0, 0.0, 0.0)
    moments: Vector3 = (0.0, 0.0, 0.0)
    products: Vector3 = (0.0, 0.0, 0.0)
    provenance: Provenance = AS_GIVEN

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.numbers("mass")
        for field in "center", "moments", "products":
            fields.vector(field, 3)
        fields.part("provenance", Provenance)

    @classmethod
    def from_matrix(cls, mass: float, center: ArrayLike, matrix: ArrayLike) -> Inertia:
        """Make mass properties from the 3x3 inertia about the centre of mass."""
        (xx, xy, xz), (_, yy, yz), (_, _, zz) = np.asarray(matrix, float).tolist()
        center = np.asarray(center, float).tolist()
        return cls(mass, center=center, moments=(xx, yy, zz), products=(xy, xz, yz))

    @classmethod
    def combined(cls, parts: Iterable[Inertia]) -> Inertia:
        """Return the mass properties of rigidly joined `parts`, all given in one frame."""
        parts = list(parts)
        mass = sum(part.mass for part in parts)
        moment = sum((part.mass * np.array(part.center) for part in parts), np.zeros(3))
        center = moment / mass if mass else moment
        matrix = sum((part.matrix_about(center) for part in parts), np.zeros((3, 3)))
        return cls.from_matrix(mass, center, matrix)

    @property
    def matrix(self) -> Array:
        """The 3x3 inertia about the centre of mass [kg m^2]."""
        (xx, yy, zz), (xy, xz, yz) = self.moments, self.products
        return np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])

    def principal(self) -> tuple[Array, Array]:
        """Return the principal moments, and a rotation whose columns are their axes.

        Those are the link's own axes, if they will do.
        """
        if max(map(abs, self.products)) <= 1e-9 * max(self.moments):
            return np.array(self.moments), np.eye(3)
        moments, axes = np.linalg.eigh(self.matrix)
        return moments, axes * np.sign(np.linalg.det(axes))

    def matrix_about(self, point: ArrayLike) -> Array:
        """Return the 3x3 inertia about `point` [kg m^2]."""
        arm = skew(np.subtract(self.center, point))
        return self.matrix - self.mass * arm @ arm

    def scaled(self, factor: float) -> Inertia:
        """Return the mass properties of the same body at `factor` times the density."""
        return Inertia.from_matrix(factor * self.mass, self.center, factor * self.matrix)

    def moved(self, frame: Frame) -> Inertia:
        """Return these mass properties, given in B, in A; `frame` is ``X_AB``."""
        pose = frame.matrix
        rotation = pose[:3, :3]
        center = rotation @ self.center + pose[:3, 3]
        return Inertia.from_matrix(self.mass, center, rotation @ self.matrix @ rotation.T)

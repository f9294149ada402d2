"""A rigid placement, as plain data."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim._fields import Fields
from articulated_sim.errors import ModelError
from articulated_sim.model.rotations import (
    Array,
    Quaternion,
    Vector3,
    matrix_from_quaternion,
    quaternion_from_matrix,
)


@dataclass(frozen=True)
class Frame:
    """The placement of one frame in another. ``X_AB @ X_BC`` is ``X_AC``.

    Attributes:
        position: The origin [m].
        rotation: A quaternion (x, y, z, w); it is normalised.
    """

    position: Vector3 = (0.0, 0.0, 0.0)
    rotation: Quaternion = (0.0, 0.0, 0.0, 1.0)

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.vector("position", 3)
        fields.unit_vector("rotation", 4)

    @classmethod
    def from_rpy(cls, position: Vector3 = (0.0, 0.0, 0.0), rpy: Vector3 = (0.0, 0.0, 0.0)) -> Frame:
        """Make a frame from URDF's roll, pitch and yaw [rad]: R = Rz(yaw) Ry(pitch) Rx(roll)."""
        (sr, cr), (sp, cp), (sy, cy) = ((math.sin(a / 2), math.cos(a / 2)) for a in rpy)
        rotation = (
            sr * cp * cy - cr * sp * sy,
            cr * sp * cy + sr * cp * sy,
            cr * cp * sy - sr * sp * cy,
            cr * cp * cy + sr * sp * sy,
        )
        return cls(position, rotation)

    @classmethod
    def from_matrix(cls, matrix: ArrayLike) -> Frame:
        """Make a frame from a 4x4 pose."""
        pose = np.asarray(matrix, float)
        if pose.shape != (4, 4):
            raise ModelError(f"A pose has shape {pose.shape}. Give a 4x4 array.")
        rotation = pose[:3, :3]
        if not abs(rotation.T @ rotation - np.eye(3)).max() < 1e-5 or np.linalg.det(rotation) < 0:
            raise ModelError("A pose scales, shears or mirrors. Give a rotation and a translation.")
        return cls(pose[:3, 3].tolist(), quaternion_from_matrix(rotation).tolist())

    @property
    def matrix(self) -> Array:
        """A new 4x4 pose."""
        pose = np.eye(4)
        pose[:3, :3], pose[:3, 3] = matrix_from_quaternion(self.rotation), self.position
        return pose

    def inverse(self) -> Frame:
        """Return ``X_BA`` for this ``X_AB``."""
        return Frame.from_matrix(inverse_pose(self.matrix))

    def __matmul__(self, other: Frame) -> Frame:
        return Frame.from_matrix(self.matrix @ other.matrix)


IDENTITY = Frame()


def inverse_pose(pose: Array) -> Array:
    """Invert a rigid 4x4 pose."""
    inverse = np.eye(4)
    inverse[:3, :3] = pose[:3, :3].T
    inverse[:3, 3] = -inverse[:3, :3] @ pose[:3, 3]
    return inverse

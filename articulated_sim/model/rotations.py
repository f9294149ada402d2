"""Rotations in plain NumPy. Importing SciPy's would double the time to the first step."""

from __future__ import annotations

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]
Vector3 = tuple[float, float, float]
Quaternion = tuple[float, float, float, float]


def skew(vector: ArrayLike) -> Array:
    """Return the matrix K with ``K @ b == cross(vector, b)``."""
    x, y, z = np.asarray(vector, float).tolist()
    return np.array([[0.0, -z, y], [z, 0.0, -x], [-y, x, 0.0]])


def matrix_from_quaternion(quaternion: ArrayLike) -> Array:
    """Return the 3x3 matrix of a unit quaternion (x, y, z, w)."""
    *vector, w = np.asarray(quaternion, float).tolist()
    k = skew(vector)
    return np.eye(3) + 2 * (w * k + k @ k)


def quaternion_from_matrix(matrix: ArrayLike) -> Array:
    """Return the unit quaternions (x, y, z, w), w >= 0, of rotation matrices (..., 3, 3)."""
    matrix = np.asarray(matrix)
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = matrix.reshape(-1, 3, 3).transpose(1, 2, 0)
    # Each row is the quaternion times one of its components; the largest is well conditioned.
    rows = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    best = rows[rows.diagonal().argmax(axis=1), :, np.arange(len(xx))]
    best = best / np.copysign(np.sqrt((best * best).sum(axis=1)), best[:, 3])[:, None]
    return best.reshape(*matrix.shape[:-2], 4)


def matrix_from_vector(rotation_vector: ArrayLike) -> Array:
    """Return the 3x3 matrix that turns about a vector by its length [rad]."""
    vector = np.asarray(rotation_vector, float)
    half = 0.5 * math.hypot(*vector)
    return matrix_from_quaternion([*(0.5 * np.sinc(half / math.pi) * vector), math.cos(half)])


def vector_from_matrix(matrix: ArrayLike) -> Array:
    """Return the rotation vector, at most pi long, of a 3x3 rotation matrix."""
    quaternion = quaternion_from_matrix(matrix)
    sine = math.hypot(*quaternion[:3])
    return quaternion[:3] * (2 * math.atan2(sine, quaternion[3]) / sine if sine else 2.0)


def matrix_with_z(direction: ArrayLike) -> Array:
    """Return the shortest rotation that takes the z axis to a unit `direction`."""
    x, y, z = np.asarray(direction, float).tolist()
    sideways = x * x + y * y
    if sideways == 0:
        return np.diag([1.0, z, z])
    c = 1 / (1 + z) if z > 0 else (1 - z) / sideways
    return np.array([[1 - c * x * x, -c * x * y, x], [-c * x * y, 1 - c * y * y, y], [-x, -y, z]])


def spin_from_rate(rotation_vector: ArrayLike) -> Array:
    """Return the 3x3 map from the rate of a rotation vector to the angular velocity."""
    k, angle = skew(rotation_vector), math.hypot(*np.asarray(rotation_vector, float))
    series = 1 / 6 - angle**2 / 120 + angle**4 / 5040
    second = (angle - math.sin(angle)) / angle**3 if angle > 0.03 else series
    return np.eye(3) + 0.5 * np.sinc(angle / math.tau) ** 2 * k + second * k @ k

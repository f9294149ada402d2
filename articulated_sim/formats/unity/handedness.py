"""Between Unity's left-handed axes (X right, Y up, Z forward) and ours (X forward, Y left, Z up).

A point has ``ours = C @ unity``. C mirrors, so what turns changes sign as well as axes.
Quaternions are (x, y, z, w) on both sides.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from articulated_sim.model.frame import Frame
from articulated_sim.model.rotations import Quaternion, Vector3

C = np.array([[0.0, 0.0, 1.0], [-1.0, 0.0, 0.0], [0.0, 1.0, 0.0]])


def point_from_unity(point: Sequence[float]) -> Vector3:
    """Convert a point, a velocity, a force or a sliding axis."""
    x, y, z = point
    return z, 0.0 - x, y


def point_to_unity(point: Sequence[float]) -> Vector3:
    """Undo `point_from_unity`."""
    x, y, z = point
    return 0.0 - y, z, x


def turn_from_unity(turn: Sequence[float]) -> Vector3:
    """Convert an angular velocity, a torque or a turning axis; the angle keeps its sign."""
    x, y, z = turn
    return 0.0 - z, x, 0.0 - y


def turn_to_unity(turn: Sequence[float]) -> Vector3:
    """Undo `turn_from_unity`."""
    x, y, z = turn
    return y, 0.0 - z, 0.0 - x


def size_from_unity(size: Sequence[float]) -> Vector3:
    """Convert edge lengths, a scale or principal moments."""
    x, y, z = size
    return z, x, y


def size_to_unity(size: Sequence[float]) -> Vector3:
    """Undo `size_from_unity`."""
    x, y, z = size
    return y, z, x


def quaternion_from_unity(quaternion: Sequence[float]) -> Quaternion:
    """Convert a rotation."""
    return (*turn_from_unity(quaternion[:3]), quaternion[3])


def quaternion_to_unity(quaternion: Sequence[float]) -> Quaternion:
    """Undo `quaternion_from_unity`."""
    return (*turn_to_unity(quaternion[:3]), quaternion[3])


def quaternion_from_unity_euler(degrees: Sequence[float]) -> Quaternion:
    """Convert the inspector's angles, which turn about Unity's fixed Z, then X, then Y."""
    x, y, z = map(math.radians, degrees)
    return Frame.from_rpy(rpy=turn_from_unity((x, y, z))).rotation

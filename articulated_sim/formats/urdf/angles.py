"""From a frame's quaternion to URDF's roll, pitch and yaw."""

from __future__ import annotations

import math

from articulated_sim.model.frame import Frame
from articulated_sim.model.rotations import Vector3, matrix_from_quaternion

_TYPED_DIGITS = (12, 14, 15, 16)


def rpy_of(frame: Frame) -> Vector3:
    """Return angles [rad] for `frame`: those that its author typed, where they can be found."""
    (xx, xy, xz), (yx, yy, yz), (zx, _, _) = matrix_from_quaternion(frame.rotation).tolist()
    level = math.hypot(xx, yx)
    yaw = math.atan2(yx, xx) if level > 1e-15 else 0.0
    pitch = math.atan2(-zx, level)
    # Roll is taken after the yaw is undone, so it makes up for yaw's noise near gimbal lock.
    sine, cosine = math.sin(yaw), math.cos(yaw)
    roll = math.atan2(sine * xz - cosine * yz, cosine * yy - sine * xy)
    over_the_top = (_half_turned(roll), -_half_turned(pitch), _half_turned(yaw))
    for digits in _TYPED_DIGITS:
        for r, p, y in (roll, pitch, yaw), over_the_top:
            typed = round(r, digits), round(p, digits), round(y, digits)
            if Frame.from_rpy(rpy=typed).rotation == frame.rotation:
                return typed
    return roll, pitch, yaw


def _half_turned(angle: float) -> float:
    return angle - math.copysign(math.pi, angle)

"""What sensors and rays give. A batch adds a leading axis to each array."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from articulated_sim.model.rotations import Array

Indices = NDArray[np.integer[Any]]


class ImuReading(NamedTuple):
    """As ``sensor_msgs/Imu``.

    Attributes:
        orientation: In the world, a quaternion (x, y, z, w).
        angular_velocity: In the sensor's axes [rad/s].
        linear_acceleration: Less gravity, in the sensor's axes [m/s^2]. At rest it points up.
        time: [s].
    """

    orientation: Array
    angular_velocity: Array
    linear_acceleration: Array
    time: Any


class FrameReading(NamedTuple):
    """All but `local_velocity` is in the world's frame.

    Attributes:
        position: [m].
        orientation: A quaternion (x, y, z, w).
        linear_velocity: [m/s].
        angular_velocity: [rad/s].
        local_velocity: The linear one in the sensor's own axes [m/s].
        time: [s].
    """

    position: Array
    orientation: Array
    linear_velocity: Array
    angular_velocity: Array
    local_velocity: Array
    time: Any


class EncoderReading(NamedTuple):
    """As one entry of ``sensor_msgs/JointState``.

    Attributes:
        position: [rad or m].
        velocity: [rad/s or m/s].
        effort: Of the actuator, in the last step [N m or N].
        time: [s].
    """

    position: Array
    velocity: Array
    effort: Array
    time: Any


class WrenchReading(NamedTuple):
    """As ``geometry_msgs/Wrench``, in the sensor's frame.

    Attributes:
        force: [N].
        torque: [N m].
        time: [s].
    """

    force: Array
    torque: Array
    time: Any


class TouchReading(NamedTuple):
    """What contacts do to a link, in the sensor's frame.

    Attributes:
        force: [N].
        torque: [N m].
        normal_force: The sum of the sizes of the normal forces [N].
        touching: Whether anything presses on it. It has no noise.
        time: [s].
    """

    force: Array
    torque: Array
    normal_force: Array
    touching: NDArray[np.bool_]
    time: Any


class LidarReading(NamedTuple):
    """As ``sensor_msgs/LaserScan``. The shape is (samples,), or (rows, samples) for several rows.

    Attributes:
        ranges: [m], infinite where nothing is seen.
        points: In the sensor's frame [m], with a last axis of 3, and NaN where nothing is seen.
        links: Indices into `Model.link_names`, or -1.
        time: [s].
    """

    ranges: Array
    points: Array
    links: Indices
    time: Any


class CameraReading(NamedTuple):
    """Images of shape (height, width), from the top left.

    Attributes:
        depth: Along the camera's axis [m], in float32, infinite where nothing is seen.
        color: Red, green and blue in uint8, with a last axis of 3.
        links: Indices into `Model.link_names`, or -1.
        time: [s].
    """

    depth: NDArray[np.float32]
    color: NDArray[np.uint8]
    links: Indices
    time: Any


class RayHits(NamedTuple):
    """What each ray hits first.

    Attributes:
        distances: [m], infinite for a miss.
        links: Indices into `Model.link_names`, or -1.
        normals: Unit vectors in the world that face the ray, or zero, with a last axis of 3.
    """

    distances: Array
    links: Indices
    normals: Array


class Separation(NamedTuple):
    """How near two links are.

    Attributes:
        distance: Between their nearest shapes [m]. In an overlap it is minus the depth.
        points: The nearest or deepest point of each link, in the world [m], shape (2, 3).
        normal: The unit vector along which the second link would get away from the first.
    """

    distance: Any
    points: Array
    normal: Array

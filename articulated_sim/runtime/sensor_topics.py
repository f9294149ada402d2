"""What each sensor sends, and under which name."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from articulated_sim.model.findings import Choice
from articulated_sim.model.sensors import (
    Camera,
    Encoder,
    ForceTorque,
    FrameSensor,
    Imu,
    Lidar,
    Sensor,
    Touch,
)


class Content(Choice):
    """What a topic carries. Each is named as Gazebo ends the name of such a topic."""

    IMU = "imu"
    WRENCH = "forcetorque"
    CONTACT = "contact"
    ODOMETRY = "odometry"
    JOINT = "joint_state"
    SCAN = "scan"
    RANGE = "range"
    POINTS = "points"
    COLOR = "image"
    DEPTH = "depth_image"
    LINKS = "labels_map"
    INFO = "camera_info"


class Outlet(NamedTuple):
    """A topic of a sensor, by the `name` in its file if that is `given`, or else by ours."""

    content: Content
    name: str
    given: bool


_SOLE = {
    Imu: Content.IMU,
    ForceTorque: Content.WRENCH,
    Touch: Content.CONTACT,
    FrameSensor: Content.ODOMETRY,
    Encoder: Content.JOINT,
}
_OF_LIDAR = {"Range": Content.RANGE, "PointCloud2": Content.POINTS, "PointCloud": Content.POINTS}


def outlets(sensor: Sensor) -> Iterator[Outlet]:
    """Yield its topics, the main one first."""

    def outlet(content: Content, given: str, end: str = "") -> Outlet:
        ours = f"{sensor.name.replace('::', '/')}/{end or content.value}"
        return Outlet(content, given or ours, bool(given))

    if isinstance(sensor, Lidar):
        content = _OF_LIDAR.get(sensor.message, Content.SCAN)
        yield (main := outlet(content, sensor.topic, "scan" * (content is Content.RANGE)))
        if not sensor.message:
            yield main._replace(content=Content.POINTS, name=f"{main.name}/points")
    elif isinstance(sensor, Camera):
        if "color" in sensor.images:
            yield outlet(Content.COLOR, sensor.topic)
        if "depth" in sensor.images:
            yield outlet(Content.DEPTH, sensor.depth_topic)
            yield outlet(Content.POINTS, sensor.points_topic)
        if "links" in sensor.images:
            yield outlet(Content.LINKS, sensor.topic * ("color" not in sensor.images))
        yield outlet(Content.INFO, sensor.info_topic)
    else:
        yield outlet(_SOLE[type(sensor)], sensor.topic)


def ros_name(text: str) -> str:
    """Return the nearest name that ROS takes for a topic."""
    parts = (re.sub(r"^(?=\d)|\W", "_", x, flags=re.ASCII) for x in text.split("/") if x)
    return "/" * text.startswith("/") + ("/".join(parts) or "_")

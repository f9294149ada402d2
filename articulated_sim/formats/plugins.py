"""Gazebo's ``<plugin>`` element, which URDF and SDF share."""

from __future__ import annotations

import re
from xml.etree.ElementTree import Element

from articulated_sim.model.plugins import Plugin

# The kinds that leave the motion alone until they are commanded: those that only report, that
# every simulator has in it, or that hand the joints to ros2_control or to cmd_vel.
IDLE = re.compile(
    r"physics|usercommands|scenebroadcaster|contact|navsat|altimeter|magnetometer|airpressure|"
    r"forcetorque|p3d|state|logrecord|label|realsense.*|.*(sensors?|imu|gps|odometry|publisher)|"
    r"(.*ros2?|2)?control|(diff|mecanum|skidsteer|ackermann|tricycle)drive|ackermannsteering|"
    r"planarmove"
)


def read_plugin(element: Element, prefix: str = "") -> Plugin:
    """Return all that a ``<plugin>`` says. The model has `prefix` before the names in it."""
    settings, stack = [], [(child.tag, child) for child in reversed(element)]
    while stack:
        path, inner = stack.pop()
        stack += [(f"{path}/{child.tag}", child) for child in reversed(inner)]
        if not len(inner):
            settings.append((path, (inner.text or "").strip()))
    return Plugin(
        element.get("filename", ""), element.get("name", ""), tuple(settings), prefix=prefix
    )

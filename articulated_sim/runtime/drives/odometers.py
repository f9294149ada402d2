"""The plugins that publish a robot's true motion, and drive nothing."""

from __future__ import annotations

import math

from articulated_sim.errors import InputError
from articulated_sim.model.model import Model
from articulated_sim.model.plugins import Plugin
from articulated_sim.runtime.drives.spec import OdometrySpec, Source
from articulated_sim.runtime.gz_bridge import Routes
from articulated_sim.runtime.keys import Keys


def plugin_odometry(
    plugin: Plugin, keys: Keys, model: Model, routes: Routes
) -> OdometrySpec | None:
    """Return what a plugin with the settings `keys` publishes, or None if it is no such plugin.

    Raises:
        InputError: If its settings do not fit the model.
    """
    if plugin.kind not in ("odometrypublisher", "p3d"):
        return None
    keys.accept_zeros("gaussian_noise", "*_offset", "*_offsets")
    if plugin.kind == "p3d":
        return _p3d(keys, model, plugin.prefix)
    return OdometrySpec(
        topic=keys.text("odom_topic", default="odom").lstrip("/"),
        named=bool(keys.texts("odom_topic")),
        frame=keys.text("odom_frame", default="odom"),
        base_frame=keys.text("robot_base_frame", default=""),
        tf=routes.find(keys.text("tf_topic", default="pose")).ros.strip("/") == "tf",
        rate=keys.size("odom_publish_frequency", default=50.0),
        source=Source.WORLD if keys.number("dimensions", default=2) == 3 else Source.PLANE,
    )


def _p3d(keys: Keys, model: Model, prefix: str) -> OdometrySpec:
    keys.accept("always_on")
    model.link(prefix + (link := keys.text("body_name")))
    if (frame := keys.text("frame_name", default="world").lstrip("/")) not in ("world", "map"):
        raise InputError(f"Its frame_name is {frame!r}. Give world or map.")
    return OdometrySpec(
        topic=keys.text("topic_name", default="odom"),
        frame=frame,
        base_frame=link,
        tf=False,
        rate=keys.size("update_rate", default=math.inf),
        source=Source.LINK,
    )

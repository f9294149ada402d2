"""The YAML file of ros_gz_bridge: the ROS name and type of each of Gazebo's topics."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from articulated_sim.errors import InputError
from articulated_sim.runtime.keys import Keys
from articulated_sim.runtime.yaml_files import Entries, yaml_document

# Gazebo's names for the topics that a file leaves unnamed. Ours are their ends.
_UNNAMED = re.compile(r"(?:world/[^/]+/)?(?:model/[^/]+/)+(?:(?:link|joint)/[^/]+/sensor/)?(.+)")
_OURS = {"odometry": "odom", "joint_state": "joint_states"}
_PLACEHOLDER = re.compile(r"/?<(?:robot_)?namespace>")  # for ReplaceString, of Nav2


class Route(NamedTuple):
    """One entry: a topic's name in Gazebo, its `ros` name and `type`, and any `frame_id` for it."""

    gazebo: str
    ros: str
    type: str
    frame_id: str = ""
    unread: tuple[str, ...] = ()


class Routes:
    """Looks entries up by the names in a robot's file, or by ours where that has none.

    Args:
        entries: Those of a file.
        models: What Gazebo may have called the robot, in case the file is for several.
    """

    def __init__(self, entries: Iterable[Route] = (), models: Iterable[str] = ()) -> None:
        self.entries, own = tuple(entries), [f"model/{name}/" for name in models]
        self._by_name = {route.gazebo.strip("/"): route for route in reversed(self.entries)}
        for route in sorted(self.entries, key=lambda x: not any(y in x.gazebo for y in own)):
            if match := _UNNAMED.fullmatch(route.gazebo.strip("/")):
                self._by_name.setdefault(_OURS.get(match[1], match[1]), route)

    def omits_tf(self, odometry: str) -> bool:
        """Whether it has that topic and no TF, which it thus leaves to a filter such as an EKF."""
        return bool(self.find(odometry).type) and all(
            route.ros.rpartition("/")[2] != "tf" for route in self.entries
        )

    def find(self, name: str) -> Route:
        """Return a topic's entry. One that has none keeps its name, and has no type."""
        return self._by_name.get(name.strip("/"), Route(name, name, ""))


def read_routes(path: str | os.PathLike[str], namespace: str = "/") -> list[Route]:
    """Return the entries of a file, with the `namespace` that a launch file would put in it.

    Raises:
        InputError: If it cannot be read, or an entry lacks a name or a type.
    """
    expand = partial(_PLACEHOLDER.sub, lambda _: namespace.rstrip("/"))
    with yaml_document(path := Path(path).expanduser(), expand) as entries:
        if not (type(entries) is list and all(isinstance(entry, Entries) for entry in entries)):
            raise InputError(f"{path} is no list of topics. Give the YAML file of ros_gz_bridge.")
    return [_route(entry, f"{path}, entry {k}") for k, entry in enumerate(entries, 1)]


def _route(entry: Entries, place: str) -> Route:
    if nested := [key for key, value in entry if isinstance(value, list)]:
        raise InputError(f"{place}: its {nested[0]} holds several values. Give one.")
    keys = Keys((str(key), value) for key, value in entry if value is not None)
    keys.accept("gz_*type_name", "ign_type_name", "direction", "lazy", "*_queue")
    names = "gz_topic_name", "ign_topic_name", "topic_name", "ros_topic_name", "service_name"
    try:
        gazebo, kind = keys.text(*names), keys.text("ros_type_name")
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
    ros, frame_id = keys.text("ros_topic_name", default=gazebo), keys.text("frame_id", default="")
    return Route(gazebo, ros, kind, frame_id.lstrip("/"), tuple(keys.unread))

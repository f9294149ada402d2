"""A ``<sensor>``, with the topics and frames that Gazebo Classic's ROS plugins give it."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim.errors import ModelError
from articulated_sim.formats.sdf.links import frame_in
from articulated_sim.formats.sdf.scopes import Entry
from articulated_sim.formats.sdf.sensor_names import camera_topics, frame_id, plugin_of, topic
from articulated_sim.formats.sdf.tags import Tag
from articulated_sim.model.frame import Frame
from articulated_sim.model.model import Model
from articulated_sim.model.noise import Noise
from articulated_sim.model.sensors import Camera, ForceTorque, Imu, Lidar, Sensor, Touch

Reader = Callable[[Model, Tag, Entry], Iterator[Sensor]]

_COLOR, _DEPTH, _BOTH = ("color",), ("depth",), ("color", "depth")
_IMAGES = {"camera": _COLOR, "multicamera": _COLOR, "rgbd": _BOTH, "rgbd_camera": _BOTH}
_IMAGES |= {"depth": _DEPTH, "depth_camera": _DEPTH}
_IMAGES |= {"segmentation": ("links",), "segmentation_camera": ("links",)}
# What each of Gazebo Classic's plugins publishes of a lidar, unless it is told otherwise.
_MESSAGES = (
    ("_range.", "Range"),
    ("_ray_sensor.", "PointCloud2"),
    ("velodyne", "PointCloud2"),
    ("_block_laser.", "PointCloud"),
)
_DISTORTIONS = ("k1", "k2", "k3", "p1", "p2")


def _common(tag: Tag, link: Entry) -> dict[str, Any]:
    if link.kind != "link":
        raise ModelError(f"it is on a {link.kind}. Put it on a link.")
    return _unplaced(tag) | {"link": link.name, "frame": frame_in(link, tag["pose"])}


def _unplaced(tag: Tag) -> dict[str, Any]:
    plugin = plugin_of(tag)
    of_ros_1 = () if plugin["ros"] else (plugin["updateRate"], plugin["updateRateHZ"])
    given = tag["update_rate"], *of_ros_1
    rate = min((rate for x in given if (rate := x.number(0.0)) > 0), default=None)
    name = tag.get("name") or tag.get("type")
    return {"name": name, "rate": rate, "topic": topic(tag), "frame_id": frame_id(tag)}


def _lacks(tag: Tag, what: str) -> None:
    tag.report.warn("sensor_simplified", tag.subject, f"A sensor's {what} is not simulated.")


def _noise(tag: Tag, on: str, axis: int | None = None) -> Iterator[Noise]:
    if (tag.get("type") or tag["type"].text) == "none":
        return
    if tag["dynamic_bias_stddev"].number(0.0):
        _lacks(tag, "drifting bias")
    stddev, bias, spread, precision = (
        abs(tag[key].number(0.0)) for key in ("stddev", "bias_mean", "bias_stddev", "precision")
    )
    noise = Noise(stddev, mean=tag["mean"].number(0.0), bias=bias, bias_stddev=spread)
    if (noise := replace(noise, precision=precision)) != Noise():
        yield replace(noise, on=on, axis=axis)


def _axis_noises(tag: Tag, on: str) -> list[Noise]:
    noises = [x for k, axis in enumerate("xyz") for x in _noise(tag[f"{axis}/noise"], on, k)]
    alike = {replace(noise, axis=None) for noise in noises}
    return list(alike) if len(noises) == 3 and len(alike) == 1 else noises


def _plugin_noise(tag: Tag) -> list[Noise]:
    keys = "gaussianNoise", "gaussian_noise"
    sizes = (abs(plugin[key].number(0.0)) for plugin in tag.all("plugin") for key in keys)
    return [Noise(size) for size in sizes if size]


def _imu(model: Model, tag: Tag, link: Entry) -> Iterator[Sensor]:
    imu, noise = tag["imu"], _plugin_noise(tag)
    for on, older in ("angular_velocity", "rate"), ("linear_acceleration", "accel"):
        noise += [*_axis_noises(imu[on], on), *_noise(imu[f"noise/{older}"], on)]
    if imu["orientation_reference_frame/localization"].text not in ("", "ENU"):
        _lacks(tag, "<orientation_reference_frame>")
    if plugin_of(tag)["initial_orientation_as_reference"].flag():
        _lacks(tag, "<initial_orientation_as_reference>")
    yield Imu(**_common(tag, link), noise=tuple(noise))


def _sweep(tag: Tag, samples: int) -> tuple[int, float, float]:
    """Return the count of readings, which is the samples times the resolution, and the ends."""
    count = tag["samples"].number(samples)
    count *= tag["resolution"].number(1.0) or 1.0 if count > 1 else 1.0
    limits.RAYS.check(count, "it")
    first, last = tag["min_angle"].number(0.0), tag["max_angle"].number(0.0)
    if round(count) == 1:
        first = last = (first + last) / 2
    return round(count), first, last


def _lidar(model: Model, tag: Tag, link: Entry) -> Iterator[Sensor]:
    lidar = tag["lidar"] or tag["ray"]
    samples, first, last = _sweep(lidar["scan/horizontal"], 640)
    rows, lowest, highest = _sweep(lidar["scan/vertical"], 1)
    limits.RAYS.check(samples * rows, "it")
    plugin = plugin_of(tag)
    message = plugin["output_type"].text.rpartition("/")[2]
    yield Lidar(
        **_common(tag, link),
        samples=samples,
        angle_min=first,
        angle_max=last,
        elevations=tuple(np.linspace(lowest, highest, max(rows, 1))),
        range_min=lidar["range/min"].number(0.0),
        range_max=lidar["range/max"].bound(math.inf),
        visuals=tag.get("type").startswith("gpu_"),
        noise=(*_noise(lidar["noise"], "ranges"), *_plugin_noise(tag)),
        message=message or next((x for key, x in _MESSAGES if key in plugin.get("filename")), ""),
    )


def _cameras(model: Model, tag: Tag, link: Entry) -> Iterator[Sensor]:
    images, cameras = _IMAGES[tag.get("type")], list(tag.all("camera")) or [tag["camera"]]
    if images == _DEPTH and plugin_of(tag):
        images = _BOTH  # as Gazebo Classic's plugins publish
    if stray := ", ".join(f"<{x.element.tag}>" for x in tag.all("horizontal_fov", "image", "clip")):
        message = f"As in Gazebo, a sensor's {stray} counts only inside its <camera>. Put it there."
        tag.report.warn("element_misplaced", tag.subject, message)
    for camera in cameras:
        if (camera["triggered"] or plugin_of(tag)["triggered"]).flag():
            _lacks(tag, "trigger")
        values = _common(tag, link) | _lens(camera)
        values["frame"] @= Frame.from_matrix(camera["pose"].pose())
        values["frame_id"] = camera["optical_frame_id"].text or values["frame_id"]
        eye = camera.get("name") if tag.get("type") == "multicamera" else ""
        values["name"] += f"/{eye}" if eye else ""
        clip = camera["clip"] or camera["depth_camera/clip"]
        on = "depth" if tag.get("type").startswith("depth") else "color"
        values |= camera_topics(tag, camera, images, eye)
        if "depth" in images:
            plugin, own = plugin_of(tag), camera["depth_camera/clip"]
            values["depth_min"] = (plugin["min_depth"] or own["near"]).number(0.0)
            values["depth_max"] = (plugin["max_depth"] or own["far"]).bound(math.inf)
        yield Camera(
            **values,
            range_min=clip["near"].number(0.1),
            range_max=clip["far"].bound(100.0),
            images=images,
            noise=tuple(_noise(camera["noise"], on)),
        )


def _lens(camera: Tag) -> dict[str, Any]:
    if any(camera[f"distortion/{key}"].number(0.0) for key in _DISTORTIONS):
        _lacks(camera, "<distortion>")
    values: dict[str, Any] = {
        "width": round(camera["image/width"].number(320)),
        "height": round(camera["image/height"].number(240)),
        "fov": camera["horizontal_fov"].number(1.047),
    }
    if known := camera["lens/intrinsics"]:
        values["focal_lengths"] = known["fx"].number(277.0), known["fy"].number(277.0)
        # Gazebo counts from the corner of the first pixel, and ROS from its middle.
        values["center"] = known["cx"].number(160.0) - 0.5, known["cy"].number(120.0) - 0.5
    return values


def _force_torque(model: Model, tag: Tag, owner: Entry) -> Iterator[Sensor]:
    """It measures about the joint's origin, whichever axes it names."""
    if owner.name not in model.joint_names:
        raise ModelError(f"it is on a {owner.kind} that is no joint here. Put it on a joint.")
    joint, given = model.joint(owner.name), tag["force_torque"]
    axes = given["frame"].text or "child"
    link, frame = joint.child, joint.child_frame
    if joint.parent is not None and (axes == "parent" or link is None):
        link, frame = joint.parent, joint.parent_frame
    turn = (frame @ Frame.from_matrix(tag["pose"].pose())) if axes == "sensor" else Frame()
    noise = (x for on in ("force", "torque") for x in _axis_noises(given[on], on))
    yield ForceTorque(
        **_unplaced(tag),
        link=str(link),
        frame=Frame(frame.position, turn.rotation),
        joint=joint.name,
        on_child=given["measure_direction"].text == "parent_to_child",
        noise=(*noise, *_plugin_noise(tag)),
    )


def _contact(model: Model, tag: Tag, link: Entry) -> Iterator[Sensor]:
    values = _common(tag, link)
    wanted = [x.text for x in tag["contact"].all("collision")]
    # The SDF that Gazebo makes of a URDF names a welded link's shapes after both links.
    for lumped in (re.fullmatch(r".*_lump__(.*)_collision(_\d+)?", name) for name in wanted):
        if lumped and lumped[1] in model.link_names and lumped[1] != link.name:
            values |= {"link": lumped[1], "frame": Frame()}
    known = {shape.name for shape in model.link(values["link"]).collisions}
    yield Touch(**values, shapes=tuple(wanted) if known >= set(wanted) else ())


SENSORS: dict[str, Reader] = {
    "imu": _imu,
    **dict.fromkeys(("ray", "gpu_ray", "lidar", "gpu_lidar"), _lidar),
    **dict.fromkeys(_IMAGES, _cameras),
    "force_torque": _force_torque,
    "contact": _contact,
}

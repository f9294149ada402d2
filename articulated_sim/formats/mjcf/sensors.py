"""From MJCF's sensors and fixed cameras to ours, each under its own name."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from articulated_sim.errors import ModelError
from articulated_sim.formats.mjcf.compiled import Compiled, frame
from articulated_sim.formats.mjcf.geoms import primitive
from articulated_sim.formats.names import claim_name, unused_name
from articulated_sim.model.frame import Frame
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.noise import Noise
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

# Each kind's sensor here, and the field of its reading that has MuJoCo's value.
_KINDS: dict[str, tuple[Any, str]] = {
    "accelerometer": (Imu, "linear_acceleration"),
    "gyro": (Imu, "angular_velocity"),
    "force": (ForceTorque, "force"),
    "torque": (ForceTorque, "torque"),
    "touch": (Touch, "normal_force"),
    "rangefinder": (Lidar, "ranges"),
    "velocimeter": (FrameSensor, "local_velocity"),
    "framepos": (FrameSensor, "position"),
    "framelinvel": (FrameSensor, "linear_velocity"),
    "frameangvel": (FrameSensor, "angular_velocity"),
    **{f"frame{x}": (FrameSensor, "orientation") for x in ("quat", "xaxis", "yaxis", "zaxis")},
    "jointpos": (Encoder, "position"),
    "jointvel": (Encoder, "velocity"),
    "jointactfrc": (Encoder, "effort"),
}
_AHEAD = Frame(rotation=(-0.5, 0.5, 0.5, 0.5))  # ours in MuJoCo's, which looks along -z with y up
_RESOLUTION = 640, 480  # of a camera that gives none


def with_sensors(source: Compiled, model: Model) -> Model:
    """Return the model with those that it can hold."""
    m, sensors = source.m, []
    for index, name in enumerate(names := source.names("sensor", m.nsensor)):
        try:
            sensors.append(_sensor(source, model, index, name))
        except ModelError as error:
            kind = source.kind("Sensor", m.sensor_type[index])
            source.report.warn("sensor_ignored", name, f"This {kind} sensor is left out: {error}")
    sensors += _cameras(source, set(names))
    world = source.bodies[0]
    if world not in model.link_names and any(getattr(x, "link", "") == world for x in sensors):
        mount = Joint(
            unused_name(f"{world}_mount", model.joint_names), JointType.FIXED, None, world
        )
        model = model.adding(Link(world), mount)
    return model.adding(*sensors)


def _sensor(source: Compiled, model: Model, index: int, name: str) -> Sensor:
    m = source.m
    if (kind := source.kind("Sensor", m.sensor_type[index])) not in _KINDS:
        raise ModelError("that kind is not simulated.")
    if m.sensor_refid[index] >= 0:
        raise ModelError("a sensor here measures in the world, and not in another frame.")
    (make, field), part, stddev = _KINDS[kind], m.sensor_objid[index], m.sensor_noise[index]
    noisy = stddev > 0 and field in make.NOISY
    lacking = {"cutoff": m.sensor_cutoff[index], "delay": m.sensor_delay[index]}
    for what in (
        what for what, given in (lacking | {"noise": stddev and not noisy}).items() if given
    ):
        source.report.warn("sensor_simplified", name, f"A sensor's {what} is not simulated.")
    period = m.sensor_interval[index, 0]
    values: dict[str, Any] = {"rate": 1 / period if period > 0 else None}
    values["noise"] = (Noise(stddev, on=field),) if noisy else ()
    if make is Encoder:
        return Encoder(name, source.joints[part], **values)
    holder = source.kind("Obj", m.sensor_objtype[index])
    link, values["frame"] = _place(source, holder, part)
    if make is ForceTorque:
        if not (joints := [joint.name for joint in model.joints if joint.child == link]):
            raise ModelError("no joint holds its body.")
        values |= {"joint": joints[0], "on_child": True}
    elif make is Touch:
        values["zone"] = primitive(source.kind("Geom", m.site_type[part]), m.site_size[part])
    elif make is Lidar:
        if holder != "site":
            raise ModelError("it is on a camera. Read that camera's depth.")
        values |= {"samples": 1, "elevations": (math.pi / 2,)}
    return make(name, link, **values)


def _place(source: Compiled, kind: str, index: int) -> tuple[str, Frame]:
    m = source.m
    if kind in ("body", "xbody"):
        inertial = frame(m.body_ipos[index], m.body_iquat[index])
        return source.bodies[index], inertial if kind == "body" else Frame()
    if kind == "camera" and m.cam_mode[index]:
        raise ModelError("its camera is not fixed to a body.")
    body, position, rotation = (
        getattr(m, f"{'cam' if kind == 'camera' else kind}_{array}")[index]
        for array in ("bodyid", "pos", "quat")
    )
    return source.bodies[body], frame(position, rotation)


def _cameras(source: Compiled, taken: set[str]) -> Iterator[Camera]:
    """Those that track something are for a viewer."""
    m = source.m
    for c, name in enumerate(source.names("camera", m.ncam)):
        if m.cam_mode[c] or m.cam_projection[c]:
            source.report.skip("<camera>")
            continue
        width, height = m.cam_resolution[c] if m.cam_resolution[c].max() > 1 else _RESOLUTION
        link, place = _place(source, "camera", c)
        try:
            camera = Camera(
                claim_name(name, taken),
                link,
                frame=place @ _AHEAD,
                width=width,
                height=height,
                fov=2 * math.atan(math.tan(math.radians(m.cam_fovy[c]) / 2) * width / height),
                range_min=m.vis.map.znear * m.stat.extent,
                range_max=m.vis.map.zfar * m.stat.extent,
            )
        except ModelError as error:
            source.report.warn("sensor_ignored", name, f"This camera is left out: {error}")
            continue
        if m.cam_sensorsize[c].all():
            fx, fy, x, y = (
                m.cam_intrinsic[c].reshape(2, 2) / m.cam_sensorsize[c] * (width, height)
            ).flat
            center = (width - 1) / 2 - x, (height - 1) / 2 - y
            camera = replace(camera, focal_lengths=(fx, fy), center=center)
        yield camera

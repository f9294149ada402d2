"""Each kind of reading as a message."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from articulated_sim.model.frame import IDENTITY
from articulated_sim.model.rotations import matrix_from_quaternion
from articulated_sim.model.sensors import Camera, Encoder, FrameSensor, Imu, Lidar
from articulated_sim.runtime.sensor_frames import Placement
from articulated_sim.runtime.sensor_topics import Content
from articulated_sim.runtime.topics.frames import ODOMETRY, odometry_fields
from articulated_sim.runtime.topics.messages import (
    ArrayTemplate,
    Codec,
    Fields,
    Template,
    Topic,
    time_fields,
    vector_fields,
)
from articulated_sim.runtime.topics.offers import Encode
from articulated_sim.runtime.topics.wrenches import WRENCH, wrench_fields

IMU, IMAGE, CLOUD = (f"sensor_msgs/msg/{name}" for name in ("Imu", "Image", "PointCloud2"))
COVARIANCES = ("orientation", "angular_velocity", "linear_acceleration")

_UINT16, _FLOAT32 = 4, 7  # of PointField
_POINT = np.dtype([("xyz", "<f4", 3), ("rest", "u1", 4)])


class Form(NamedTuple):
    """What a message is made for: its `frame` and the `world`'s, as TF names them."""

    codec: Codec
    topic: Topic
    frame: str
    world: str
    place: Placement | None

    def header(self, stamp: Fields) -> Fields:
        """Return the field that each message starts with."""
        return {"header": {"stamp": stamp, "frame_id": self.frame}}

    def with_array(self, fields: Fields, array: str, dtype: str) -> ArrayTemplate:
        """Return the template of a message that has these fields, and that array."""
        return ArrayTemplate(
            self.codec, self.topic, array, dtype, lambda stamp: {**self.header(stamp), **fields}
        )


def imu_fields(
    frame: str, covariances: Sequence[Sequence[float]], stamp: Fields, values: list[float]
) -> Fields:
    """Return an Imu, given a quaternion, a spin and an acceleration."""
    parts = zip(COVARIANCES, (values[:4], values[4:7], values[7:]), covariances, strict=True)
    fields: dict[str, Any] = {"header": {"stamp": stamp, "frame_id": frame}}
    for name, vector, covariance in parts:
        fields |= {name: vector_fields(vector), f"{name}_covariance": list(covariance)}
    return fields


def imu_covariances(sensor: Imu) -> list[list[float]]:
    """Return those of its noise. Its orientation has none."""
    variances = (sensor.variances(name) or (0.0,) * 3 for name in COVARIANCES)
    return [np.diag(diagonal).ravel().tolist() for diagonal in variances]


def _imu(sensor: Imu, form: Form) -> Encode:
    known = imu_covariances(sensor)
    template = Template(form.codec, form.topic, 10, lambda *x: imu_fields(form.frame, known, *x))
    return lambda stamp, read: template.fill(stamp, np.concatenate(read()[:3]))


def _wrench(sensor: Any, form: Form) -> Encode:
    template = Template(form.codec, form.topic, 6, lambda *x: wrench_fields(form.frame, *x))
    return lambda stamp, read: template.fill(stamp, np.concatenate(read()[:2]))


def _odometry(sensor: FrameSensor, form: Form) -> Encode:
    of_pose = (*sensor.variances("position"), 0.0, 0.0, 0.0)
    of_twist = (*sensor.variances("linear_velocity"), *sensor.variances("angular_velocity"))

    def layout(stamp: Fields, values: list[float]) -> Fields:
        return odometry_fields((form.world, form.frame), stamp, values, (of_pose, of_twist))

    def encode(stamp: int, read: Callable[[], Any]) -> bytes:
        position, orientation, *twist = read()[:4]
        own = np.array(twist) @ matrix_from_quaternion(orientation)
        return template.fill(stamp, np.concatenate([position, orientation, *own]))

    template = Template(form.codec, form.topic, 13, layout)
    return encode


def _joint(sensor: Encoder, form: Form) -> Encode:
    def layout(stamp: Fields, values: list[float]) -> Fields:
        arrays = zip(("position", "velocity", "effort"), values, strict=True)
        return {**form.header(stamp), "name": [sensor.axis], **{k: [x] for k, x in arrays}}

    template = Template(form.codec, form.topic, 3, layout)
    return lambda stamp, read: template.fill(stamp, read()[:3])


def _scan(sensor: Lidar, form: Form) -> Encode:
    """Of several rows it has the most level. All rays are cast at once, so none lags."""
    fields = {
        "angle_min": sensor.angle_min,
        "angle_max": float(sensor.angles[-1]),  # slam_toolbox counts the rays from these three
        "angle_increment": sensor.angle_increment,
        "scan_time": 1 / sensor.rate if sensor.rate else 0.0,
        "range_min": sensor.range_min,
        "range_max": sensor.range_max,
    }
    template, row = form.with_array(fields, "ranges", "<f4"), np.abs(sensor.elevations).argmin()
    return lambda stamp, read: template.fill(stamp, np.atleast_2d(read().ranges)[row])


def _range(sensor: Lidar, form: Form) -> Encode:
    fields = {
        "field_of_view": float(max(np.ptp(sensor.angles), np.ptp(sensor.elevations))),
        "min_range": sensor.range_min,
        "max_range": sensor.range_max,
        "variance": sensor.variances("ranges")[0],
    }

    def encode(stamp: int, read: Callable[[], Any]) -> bytes:
        nearest = {"range": float(read().ranges.min()), **form.header(time_fields(stamp))}
        return form.codec.encode(form.topic.type, fields | nearest)

    return encode


def _points(sensor: Lidar | Camera, form: Form) -> Encode:
    """It has a point for each ray, in the named frame, and NaN where nothing is seen."""
    if isinstance(sensor, Camera):
        height, width = sensor.height, sensor.width
        last = [("rgb", _FLOAT32)] * ("color" in sensor.images)
    else:
        height, width, last = len(sensor.elevations), sensor.samples, [("ring", _UINT16)]
    layout = enumerate([*((axis, _FLOAT32) for axis in "xyz"), *last])
    fields = {
        "height": height,
        "width": width,
        "fields": [{"name": x, "offset": 4 * k, "datatype": y, "count": 1} for k, (x, y) in layout],
        "point_step": _POINT.itemsize,
        "row_step": _POINT.itemsize * width,
    }
    template = form.with_array(fields, "data", "u1")
    pose = ((form.place and form.place.offset) or IDENTITY).matrix.astype(np.float32)
    rays = cache(lambda: sensor.directions.astype(np.float32) @ pose[:3, :3].T)

    def encode(stamp: int, read: Callable[[], Any]) -> bytes:
        reading, points = read(), np.zeros((height, width), _POINT)
        if isinstance(sensor, Camera):
            lengths, points["rest"][..., :3] = _depth(sensor, reading), reading.color[..., ::-1]
        else:
            lengths = reading.ranges.astype(np.float32)
            points["rest"].view("<u2")[..., 0] = np.arange(height)[:, None]
        points["xyz"] = np.where(np.isfinite(lengths), lengths, np.nan)[..., None] * rays()
        points["xyz"] += pose[:3, 3]
        return template.fill(stamp, points.view("u1"))

    return encode


def _depth(sensor: Camera, reading: Any) -> Any:
    """As REP 117 says, what is too near is -inf, and what is too far is inf."""
    depth = np.where(reading.depth < sensor.depth_min, -math.inf, reading.depth)
    return np.where(depth > sensor.depth_max, math.inf, depth)


def _image(encoding: str, size: int, pixels: Callable[[Camera, Any], Any]) -> Callable[..., Encode]:
    def encoder(sensor: Camera, form: Form) -> Encode:
        shape = {"height": sensor.height, "width": sensor.width, "step": size * sensor.width}
        template = form.with_array({**shape, "encoding": encoding}, "data", "u1")
        return lambda stamp, read: template.fill(stamp, pixels(sensor, read()).view("u1"))

    return encoder


def _info(sensor: Camera, form: Form) -> Encode:
    """A stereo pair's second camera names the first one's frame, and `p` has their baseline."""
    k, place = sensor.intrinsics, form.place
    baseline = place.offset.position[0] if place and place.offset and place.is_aligned else 0.0
    fields = {
        "height": sensor.height,
        "width": sensor.width,
        "distortion_model": "plumb_bob",
        "d": [0.0] * 5,
        "k": k.ravel().tolist(),
        "r": np.eye(3).ravel().tolist(),
        "p": np.c_[k, [0.0 - k[0, 0] * round(baseline, 9), 0.0, 0.0]].ravel().tolist(),
    }
    template = Template(form.codec, form.topic, 0, lambda at, _: {**form.header(at), **fields})
    return lambda stamp, read: template.fill(stamp, ())


# Each content's type, and what returns its encoder for a sensor.
MESSAGES: dict[Content, tuple[str, Callable[[Any, Form], Encode]]] = {
    Content.IMU: (IMU, _imu),
    Content.WRENCH: (WRENCH, _wrench),
    Content.CONTACT: (WRENCH, _wrench),
    Content.ODOMETRY: (ODOMETRY, _odometry),
    Content.JOINT: ("sensor_msgs/msg/JointState", _joint),
    Content.SCAN: ("sensor_msgs/msg/LaserScan", _scan),
    Content.RANGE: ("sensor_msgs/msg/Range", _range),
    Content.POINTS: (CLOUD, _points),
    Content.COLOR: (IMAGE, _image("rgb8", 3, lambda _, reading: reading.color)),
    Content.DEPTH: (IMAGE, _image("32FC1", 4, _depth)),
    Content.LINKS: (IMAGE, _image("32SC1", 4, lambda _, reading: reading.links)),
    Content.INFO: ("sensor_msgs/msg/CameraInfo", _info),
}

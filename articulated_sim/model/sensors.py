"""Sensors as parts of a model. `Simulation.read` gives what they measure."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim._fields import Fields
from articulated_sim.errors import suggestion
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.noise import Noise
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Sphere

OPTICAL = Frame(rotation=(-0.5, 0.5, -0.5, 0.5))  # z ahead and y down, from x ahead and z up
_ON_TIME = 1e-6  # of a period: a sum of steps may fall short of it by round-off


@dataclass(frozen=True)
class Instrument:
    """What all sensors have."""

    # The fields of its reading that can be noisy, with how many axes each has.
    NOISY: ClassVar[dict[str, int]] = {}

    name: str
    _: KW_ONLY
    rate: float | None = None
    noise: tuple[Noise, ...] = ()
    seed: int = 0
    topic: str = ""

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.names("name")
        fields.part("topic", str)
        fields.whole("seed", least=0, most=2**63 - 1)
        if self.rate is not None:
            fields.positive("rate")
        fields.parts("noise", Noise)
        for noise in self.noise:
            if noise.on and noise.on not in self.NOISY:
                raise fields.error(
                    f"a noise is on {noise.on!r}. {suggestion(noise.on, self.NOISY)}"
                )
            if noise.axis is not None and self.NOISY.get(noise.on, min(self.NOISY.values())) == 1:
                raise fields.error("a noise has an axis, and is on no vector. Leave its axis out.")

    def is_due(self, before: float, now: float) -> bool:
        """Return whether its rate asks for a sample after the time `before` and up to `now` [s]."""
        if self.rate is None:
            return now > before
        return math.floor(now * self.rate + _ON_TIME) > math.floor(before * self.rate + _ON_TIME)

    def variances(self, field: str) -> tuple[float, ...]:
        """Return the variance between samples of each axis of a field of its reading."""
        own = [noise for noise in self.noise if noise.on in ("", field)]
        return tuple(
            math.fsum(noise.stddev**2 for noise in own if noise.axis in (None, axis))
            for axis in range(self.NOISY.get(field, 0))
        )


@dataclass(frozen=True)
class Mounted(Instrument):
    """What the sensors on a link have."""

    link: str
    _: KW_ONLY
    frame: Frame = IDENTITY
    frame_id: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        fields = Fields(self)
        fields.names("link")
        fields.part("frame", Frame)
        fields.part("frame_id", str)


@dataclass(frozen=True)
class Imu(Mounted):
    """A gyroscope and an accelerometer. Every sensor has these attributes.

    Attributes:
        name: Unique among the model's sensors.
        link: What it is fixed to.
        frame: Its placement in the link's frame.
        rate: How often it is published and recorded [Hz], or None for at each step.
        noise: One `Noise` or several, which add up.
        seed: With its name, the world and the time, this decides the noise.
        topic: The ROS topic that its file names, if any.
        frame_id: The frame that its file names for its messages, if any.
    """

    NOISY: ClassVar[dict[str, int]] = {"angular_velocity": 3, "linear_acceleration": 3}


@dataclass(frozen=True)
class FrameSensor(Mounted):
    """Gives the pose and the velocity of a frame, as motion capture does. See `Imu`."""

    NOISY: ClassVar[dict[str, int]] = dict.fromkeys(
        ("position", "linear_velocity", "angular_velocity", "local_velocity"), 3
    )


@dataclass(frozen=True)
class Encoder(Instrument):
    """Gives the position, the velocity and the actuator's effort of a joint axis. See `Imu`.

    Attributes:
        axis: One of `Model.dof_names`.
    """

    NOISY: ClassVar[dict[str, int]] = {"position": 1, "velocity": 1, "effort": 1}

    axis: str

    def __post_init__(self) -> None:
        super().__post_init__()
        Fields(self).names("axis")


@dataclass(frozen=True)
class ForceTorque(Mounted):
    """Gives the wrench that a joint carries, about the sensor's frame. See `Imu`.

    Attributes:
        joint: By default, the joint whose child is the sensor's link.
        on_child: Whether it is the parent's wrench on the child. By default it is the child's on
            the parent, so that a hanging load reads as its weight.
    """

    NOISY: ClassVar[dict[str, int]] = {"force": 3, "torque": 3}

    _: KW_ONLY
    joint: str | None = None
    on_child: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        Fields(self).part("joint", str, optional=True)


@dataclass(frozen=True)
class Touch(Mounted):
    """Gives the forces of the contacts of a link. See `Imu`.

    Attributes:
        shapes: The names of the collision shapes that feel. By default all do.
        zone: A solid about the sensor's frame. Only a contact counts that is inside it, or from
            which it lies outwards along the normal.
    """

    NOISY: ClassVar[dict[str, int]] = {"force": 3, "torque": 3, "normal_force": 1}

    _: KW_ONLY
    shapes: tuple[str, ...] = ()
    zone: Box | Sphere | Ellipsoid | Cylinder | Capsule | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        fields = Fields(self)
        fields.parts("shapes", str)
        fields.part("zone", Box, Sphere, Ellipsoid, Cylinder, Capsule, optional=True)


def _check_range(sensor: Lidar | Camera) -> None:
    fields = Fields(sensor)
    fields.numbers("range_min", least=0)
    fields.numbers("range_max", least=sensor.range_min, infinite=True)


@dataclass(frozen=True)
class Lidar(Mounted):
    """A fan of rays about z, anticlockwise from x, in one row or in several. See `Imu`.

    Attributes:
        samples: The rays in a row.
        angle_min: Of the first [rad].
        angle_max: Of the last [rad]. By default the rays share a whole turn.
        elevations: The angle of each row above the plane of x and y [rad].
        range_min: What is nearer is not seen [m].
        range_max: What is farther is not seen [m].
        visuals: Whether it sees visual shapes, and not collision shapes.
        message: The ROS type that its file asks for, such as "PointCloud2" or "Range", if any.
    """

    NOISY: ClassVar[dict[str, int]] = {"ranges": 1}

    _: KW_ONLY
    samples: int = 360
    angle_min: float = -math.pi
    angle_max: float | None = None
    elevations: tuple[float, ...] = (0.0,)
    range_min: float = 0.0
    range_max: float = math.inf
    visuals: bool = True
    message: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        fields = Fields(self)
        fields.whole("samples", least=1)
        limits.RAYS.check(self.samples * np.size(self.elevations), f"Lidar {self.name!r}")
        fields.vector("elevations", max(np.size(self.elevations), 1))
        angles = ["angle_min"] if self.angle_max is None else ["angle_min", "angle_max"]
        fields.numbers(*angles)
        widest = max(map(abs, (getattr(self, name) for name in angles)))
        if widest > 2 * math.tau or max(map(abs, self.elevations)) > math.pi / 2 + 1e-3:
            raise fields.error("an angle is too wide. Give radians.")
        _check_range(self)

    @property
    def angle_increment(self) -> float:
        """From one ray of a row to the next [rad]."""
        if self.angle_max is None:
            return math.tau / self.samples
        return (self.angle_max - self.angle_min) / max(self.samples - 1, 1)

    @property
    def angles(self) -> Array:
        """Of the rays of a row [rad]."""
        return self.angle_min + self.angle_increment * np.arange(self.samples)

    @property
    def directions(self) -> Array:
        """Unit vectors in its frame, shape (samples, 3), or (rows, samples, 3) for several rows."""
        up, around = np.meshgrid(self.elevations, self.angles, indexing="ij")
        rays = np.stack([np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up)], -1)
        return rays if len(rays) > 1 else rays[0]


@dataclass(frozen=True)
class Camera(Mounted):
    """A pinhole that looks along x, with z up, at visual shapes. See `Imu`.

    Attributes:
        width: [pixels].
        height: [pixels].
        fov: The horizontal field of view [rad].
        focal_lengths: Along a row and along a column [pixels], in place of `fov`.
        center: The column and the row that its axis goes through. By default it is the middle.
        range_min: What has less depth is not seen [m].
        range_max: What has more depth is not seen [m].
        images: Those of "color", "depth" and "links" that are published. A reading has all.
        depth_topic: The ROS topic that its file names for depth, if any. `topic` is for colour.
        info_topic: The same, for the intrinsics.
        points_topic: The same, for the point cloud.
        depth_min: Where the depth is less, its topics have -inf and no point [m].
        depth_max: Where it is more, they have inf and no point [m].
    """

    NOISY: ClassVar[dict[str, int]] = {"depth": 1, "color": 1}

    _: KW_ONLY
    width: int = 640
    height: int = 480
    fov: float = math.pi / 3
    focal_lengths: tuple[float, float] | None = None
    center: tuple[float, float] | None = None
    range_min: float = 0.01
    range_max: float = math.inf
    images: tuple[str, ...] = ("color", "depth")
    depth_topic: str = ""
    info_topic: str = ""
    points_topic: str = ""
    depth_min: float = 0.0
    depth_max: float = math.inf

    def __post_init__(self) -> None:
        super().__post_init__()
        fields = Fields(self)
        fields.whole("width", "height", least=1)
        limits.RAYS.check(self.width * self.height, f"Camera {self.name!r}")
        fields.positive("fov")
        if self.fov >= math.pi:
            raise fields.error(f"fov is {self.fov:g}. Give radians, and less than pi.")
        if self.focal_lengths is not None:
            fields.vector("focal_lengths", 2, least=1e-6)
        if self.center is not None:
            fields.vector("center", 2)
        _check_range(self)
        fields.numbers("depth_min", least=0)
        fields.numbers("depth_max", least=self.depth_min, infinite=True)
        fields.parts("images", str)
        for image in set(self.images) - set(known := ("color", "depth", "links")):
            raise fields.error(f"images has {image!r}. {suggestion(image, known)}")

    @property
    def intrinsics(self) -> Array:
        """ROS's matrix K, for `optical_frame`. The middle of the first pixel is at (0, 0)."""
        fx, fy = self.focal_lengths or (0.5 * self.width / math.tan(0.5 * self.fov),) * 2
        cx, cy = self.center or ((self.width - 1) / 2, (self.height - 1) / 2)
        return np.array([[fx, 0.0, cx], [0.0, fy, cy], [0.0, 0.0, 1.0]])

    @property
    def optical_frame(self) -> Frame:
        """In the link's frame: z ahead, x to the right and y down."""
        return self.frame @ OPTICAL

    @property
    def directions(self) -> Array:
        """Each pixel's point at a depth of 1, in `optical_frame`, shape (height, width, 3)."""
        (fx, _, cx), (_, fy, cy), _ = self.intrinsics
        rays = np.ones((self.height, self.width, 3))
        rays[..., 0] = (np.arange(self.width) - cx) / fx
        rays[..., 1] = (np.arange(self.height)[:, None] - cy) / fy
        return rays


Sensor = Imu | Lidar | Camera | ForceTorque | Touch | FrameSensor | Encoder

_NAMES = ("name", "link", "joint", "axis", "frame_id")
_TOPICS = ("topic", "depth_topic", "info_topic", "points_topic")


def renamed_sensor(sensor: Sensor, new: Callable[[str], str]) -> Sensor:
    """Return a sensor with its name, its topics and each part that it names renamed."""
    given: dict[str, Any] = {k: x for k in (*_NAMES, *_TOPICS) if (x := getattr(sensor, k, ""))}
    for key, old in given.items():
        given[key] = f"/{new(old[1:])}" if key in _TOPICS and old[0] == "/" else new(old)
    return replace(sensor, **given)

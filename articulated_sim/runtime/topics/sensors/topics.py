"""The topics and frames of all the sensors in a scene."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from articulated_sim.engine.simulation import Simulation
from articulated_sim.errors import ArticulationError
from articulated_sim.formats.names import unused_name
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.sensors import Camera, Imu, Lidar, Mounted, Sensor
from articulated_sim.runtime.robot import Robot
from articulated_sim.runtime.sensor_frames import Placement, placements
from articulated_sim.runtime.sensor_topics import Content, Outlet, outlets, ros_name
from articulated_sim.runtime.topics.frames import Frames, tf_fields
from articulated_sim.runtime.topics.messages import Topic, full_name, time_fields
from articulated_sim.runtime.topics.offers import Encode, Feed, Host, Moment, Offers
from articulated_sim.runtime.topics.sensors.messages import CLOUD, IMAGE, MESSAGES, Form

_MOST_RAYS_IN_A_TURN = 4096  # which take about a millisecond
_BULKY_DEPTH = 5  # that of ROS's QoS for sensor data
_PICTURES = (Content.COLOR, Content.DEPTH, Content.LINKS)


def offer_sensors(offers: Offers, host: Host, robots: Sequence[Robot]) -> None:
    """Add those of the robots, and the rest, whose links hang on the world's frame in TF.

    It comes after all other offers, whose names a sensor may not take for another type.
    """
    model = host.live.model
    owned = {name for robot in robots for name in robot.in_scene(robot.model.sensor_names)}
    for robot in robots:
        if robot.model.sensors:
            own_tf = host.settings.publish_tf and not host.settings.base_tf_only
            _Sensors(offers, host, robot, own_tf=own_tf).offer(robot.model.sensors)
    if rest := [sensor for sensor in model.sensors if sensor.name not in owned]:
        scenery = _Sensors(offers, host, Robot(model), own_tf=True)
        links = {place.link for place in scenery.offer(rest)}
        scenery.frames.offer_in_world(offers, Moment(host.live, 0), sorted(links))


class _Sensors:
    """Those of one file. With `own_tf`, the frames of its links are published here."""

    def __init__(self, offers: Offers, host: Host, robot: Robot, *, own_tf: bool) -> None:
        self._offers, self._host, self._robot = offers, host, robot
        self.frames = Frames(host.live.model, robot, host.settings)
        self._own_tf = own_tf
        self._welded: set[str] = set()

    def offer(self, sensors: Sequence[Sensor]) -> list[Placement]:
        """Add them, and return where they are."""
        sim, model = self._host.live.sim, self._robot.model
        if not sim or sim.backend == "numpy":
            self._note(
                "sensor_unused",
                model.name,
                "Its sensors are not published. They need a dynamic run on the compiled back end.",
            )
            return []
        mounted = [sensor for sensor in sensors if isinstance(sensor, Mounted)]
        found = placements(model, mounted, own_tf=self._own_tf)
        places = dict(zip((sensor.name for sensor in mounted), found, strict=True))
        for sensor in sorted(sensors, key=lambda sensor: not sensor.topic):  # ours give way
            try:
                self._offer(sim, sensor, places.get(sensor.name))
            except ArticulationError as error:
                self._note("sensor_unused", sensor.name, f"It is not published. {error}")
        self._note_rates(sensors)
        return list(places.values())

    def _offer(self, sim: Simulation, sensor: Sensor, place: Placement | None) -> None:
        offers, name = self._offers, self._robot.prefix + sensor.name
        _prepare(sim, sensor, name)
        frame = self.frames.prefix + place.frame if place else ""
        encoders: dict[Topic, Encode] = {}
        for outlet in self._routed(sensor):
            kind, encoder = MESSAGES[outlet.content]
            topic = self._topic(sensor, outlet, kind)
            form = Form(offers.codec, topic, frame, self._host.settings.world_frame, place)
            encoders[topic] = encoder(sensor, form)
        slow = _rays(sensor) > _MOST_RAYS_IN_A_TURN
        offers.feeds.append(Feed(name, encoders, sensor.rate or math.inf, slow))
        if isinstance(sensor, Mounted) and place:
            self._weld(sensor, place)
            self._check(sensor, place, {topic.type for topic in encoders})

    def _routed(self, sensor: Sensor) -> Iterator[Outlet]:
        """Yield its topics by their ROS names. image_transport wants an info beside each image."""
        routes = self._robot.routes
        found = [x._replace(name=routes.find(x.name.lstrip("/")).ros) for x in outlets(sensor)]
        yield from found
        folders = {
            x.name.lstrip("/").rpartition("/")[0] for x in found if x.content is Content.INFO
        }
        for outlet in found:
            folder, slash, _ = outlet.name.rpartition("/")
            if outlet.content in _PICTURES and folder.lstrip("/") not in folders:
                folders.add(folder.lstrip("/"))
                yield Outlet(Content.INFO, f"{folder}{slash}camera_info", True)

    def _topic(self, sensor: Sensor, outlet: Outlet, kind: str) -> Topic:
        full = partial(full_name, namespace=self._host.namespace)
        taken = {full(topic.name): topic for topic in self._offers.topics()}
        name = self._robot.topic(spelling := ros_name(outlet.name))
        if outlet.given and spelling != outlet.name:
            message = f"ROS takes no topic {outlet.name!r}, so it is named {spelling}."
            self._note("topic_renamed", sensor.name, message)
        if other := taken.get(full(name)):
            if outlet.given and other.type == kind:
                return other
            name = unused_name(full(name), taken)
            message = f"The topic {other.name} is taken, so its own is named {name}."
            self._note("topic_renamed", sensor.name, message)
        topic = Topic(name, kind)
        return replace(topic, depth=_BULKY_DEPTH, bulky=True) if kind in (IMAGE, CLOUD) else topic

    def _weld(self, sensor: Mounted, place: Placement) -> None:
        """A frame that the file names is left to whatever else publishes the links."""
        prefix, ours = self.frames.prefix, self._own_tf or place.frame != sensor.frame_id
        if place.weld and ours and place.frame not in self._welded:
            self._welded.add(place.frame)
            names = [(prefix + place.link, prefix + place.frame)]
            values = [*place.weld.position, *place.weld.rotation]
            self._offers.welds += tf_fields(names, time_fields(0), values)["transforms"]

    def _check(self, sensor: Mounted, place: Placement, kinds: set[str]) -> None:
        if isinstance(sensor, Lidar) and sensor.message == "PointCloud":
            self._note("setting_unused", sensor.name, "Its PointCloud is sent as a PointCloud2.")
        if place.offset is None:
            fault = "moves apart from it"
        elif kinds == {CLOUD}:  # points are given in the frame, wherever that is
            return
        elif not place.is_aligned:
            fault = "has other axes"
            fault += " than an optical frame, with z ahead" * isinstance(sensor, Camera)
        elif not (place.is_near or isinstance(sensor, Imu) or _is_stereo(sensor, place)):
            fault = f"is {math.hypot(*place.offset.position):.3g} m from it"
        else:
            return
        message = f"Its messages name the frame {place.frame!r}, which {fault}."
        self._note("sensor_misplaced", sensor.name, f"{message} Name a new frame, or none.")

    def _note_rates(self, sensors: Sequence[Sensor]) -> None:
        most = self._host.settings.publish_rate
        if names := [sensor.name for sensor in sensors if (sensor.rate or 0) > most]:
            message = f"These sensors publish at {most:g} Hz, and ask for more: {', '.join(names)}."
            self._note("sensor_slowed", self._robot.model.name, f"{message} Raise publish_rate.")

    def _note(self, code: str, subject: str, message: str) -> None:
        self._offers.findings.append(Finding(code, Severity.WARNING, subject, message))


def _prepare(sim: Simulation, sensor: Sensor, name: str) -> None:
    """Compile what it needs now, so that the clock does not wait for its first listener."""
    if _rays(sensor) <= _MOST_RAYS_IN_A_TURN:
        sim.read(name)
    else:
        visuals = not isinstance(sensor, Lidar) or sensor.visuals
        sim.cast_rays((0.0, 0.0, 0.0), (1.0, 0.0, 0.0), visuals=visuals)


def _rays(sensor: Sensor) -> int:
    if isinstance(sensor, Camera):
        return sensor.width * sensor.height
    return sensor.samples * len(sensor.elevations) if isinstance(sensor, Lidar) else 0


def _is_stereo(sensor: Mounted, place: Placement) -> bool:
    """Whether it is a camera beside its frame, which its CameraInfo tells."""
    if not (isinstance(sensor, Camera) and place.offset):
        return False
    across = replace(place.offset, position=(0.0, *place.offset.position[1:]))
    return place._replace(offset=across).is_near

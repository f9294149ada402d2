"""The controllers that publish a sensor."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

import numpy as np

from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array
from articulated_sim.model.sensors import ForceTorque, Imu
from articulated_sim.runtime.keys import Keys
from articulated_sim.runtime.robot import Robot
from articulated_sim.runtime.topics.controllers.base import Controller
from articulated_sim.runtime.topics.frames import Frames
from articulated_sim.runtime.topics.messages import Topic
from articulated_sim.runtime.topics.offers import Host, Layout, Moment, Offers
from articulated_sim.runtime.topics.sensors.messages import (
    COVARIANCES,
    IMU,
    imu_covariances,
    imu_fields,
)
from articulated_sim.runtime.topics.wrenches import WRENCH, wrench_fields

_AXES = [f"{part}.{axis}" for part in ("force", "torque") for axis in "xyz"]


class _Broadcaster(Controller):
    """Publishes at its sensor's rate, while it is active."""

    def __init__(self, host: Host, robot: Robot, name: str, keys: Keys, kind: type) -> None:
        super().__init__(host, robot, name)
        interface = keys.text(*(f"interface_names.{axis}" for axis in _AXES), default="")
        sensor = keys.text("sensor_name", default=interface.rpartition("/")[0] or None)
        if keys.flag("use_namespace_as_sensor_name_prefix", default=False):
            whole = f"{robot.plugins.control.namespace}/{sensor}"
            sensor = whole if whole in robot.model.sensor_names else sensor
        keys.accept_if("tf_frame_prefix_enable", False)
        self._sensor: Any = robot.model.sensor(sensor)
        if type(self._sensor) is not kind:
            raise InputError(f"Its sensor {self._sensor.name!r} is no {kind.__name__}. Name one.")
        if not host.live.sim or host.live.sim.backend == "numpy":
            raise InputError("Sensors need a dynamic run on the compiled back end.")
        self._frame = keys.text("frame_id")

    def _publish(self, offers: Offers, name: str, kind: str, layout: Layout) -> None:
        sensor, rate = self._robot.prefix + self._sensor.name, self._sensor.rate or math.inf

        def values(moment: Moment) -> Array:
            return self._values(moment.read(sensor))

        topic = Topic(self._topic(name), kind)
        offers.publish_doubles(topic, layout, values, rate, active=lambda: self.active)

    def _values(self, reading: Any) -> Array:
        raise NotImplementedError


class ImuBroadcaster(_Broadcaster):
    """A covariance that its file leaves out is that of the sensor's noise."""

    def __init__(self, host: Host, robot: Robot, name: str, keys: Keys) -> None:
        super().__init__(host, robot, name, keys, Imu)
        self._covariances = imu_covariances(self._sensor)
        for index, key in enumerate(f"static_covariance_{part}" for part in COVARIANCES):
            if len(given := keys.numbers(key)) not in (0, 9):
                raise InputError(f"Its {key} has {len(given)} numbers. Give 9.")
            self._covariances[index] = list(given) or self._covariances[index]

    def offer(self, offers: Offers, frames: Frames) -> None:
        layout = partial(imu_fields, frames.prefix + self._frame, self._covariances)
        self._publish(offers, "imu", IMU, layout)

    def _values(self, reading: Any) -> Array:
        return np.concatenate(reading[:3])


class WrenchBroadcaster(_Broadcaster):
    """Adds each axis's offset, and then applies its multiplier."""

    def __init__(self, host: Host, robot: Robot, name: str, keys: Keys) -> None:
        super().__init__(host, robot, name, keys, ForceTorque)
        self._offsets = [keys.number(f"offset.{axis}", default=0.0) for axis in _AXES]
        self._factors = np.array([keys.number(f"multiplier.{x}", default=1.0) for x in _AXES])
        if any(named := [keys.text(f"interface_names.{axis}", default="") for axis in _AXES]):
            self._factors *= np.array(named, bool)
            for axis, interface in zip(_AXES, named, strict=True):
                if interface not in ("", f"{self._sensor.name}/{axis}"):
                    cure = f"Give {self._sensor.name}/{axis}."
                    raise InputError(f"Its interface for {axis} is {interface!r}. {cure}")

    def offer(self, offers: Offers, frames: Frames) -> None:
        layout = partial(wrench_fields, frames.prefix + self._frame)
        self._publish(offers, "wrench", WRENCH, layout)

    def _values(self, reading: Any) -> Array:
        return (np.concatenate(reading[:2]) + self._offsets) * self._factors

"""Which sensor each of ros2_control's broadcasters publishes."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress

from articulated_sim.errors import ArticulationError
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.model import Model
from articulated_sim.model.sensors import ForceTorque, Imu
from articulated_sim.runtime.controllers_file import ControllerSpec
from articulated_sim.runtime.keys import Keys

IMU_BROADCASTER = "imu_sensor_broadcaster/IMUSensorBroadcaster"
WRENCH_BROADCASTER = "force_torque_sensor_broadcaster/ForceTorqueSensorBroadcaster"
WRENCH_AXES = [f"{part}.{axis}" for part in ("force", "torque") for axis in "xyz"]

_KINDS: dict[str, type[Imu | ForceTorque]] = {IMU_BROADCASTER: Imu, WRENCH_BROADCASTER: ForceTorque}


def broadcast_name(keys: Keys) -> str:
    """Return the name of a broadcaster's sensor, which its interfaces may give instead."""
    interface = keys.text(*(f"interface_names.{axis}" for axis in WRENCH_AXES), default="")
    return keys.text("sensor_name", default=interface.rpartition("/")[0] or None)


def with_broadcast_sensors(model: Model, controllers: Iterable[ControllerSpec]) -> Model:
    """Return the model with the sensors that only ``<ros2_control>`` has, as a real arm's does.

    Each is put on the link that its broadcaster names as its frame.
    """
    for spec in (spec for spec in controllers if spec.type in _KINDS):
        with suppress(ArticulationError):  # the controller manager says why it is not loaded
            name, link = broadcast_name(spec.keys()), spec.keys().text("frame_id")
            if name not in model.sensor_names:
                message = f"No <gazebo> tag has this sensor. It is put on {link!r}."
                note = Finding("sensor_assumed", Severity.INFO, name, message)
                model = model.adding(_KINDS[spec.type](name, link))
                model = model.replace(notes=[*model.notes, note])
    return model

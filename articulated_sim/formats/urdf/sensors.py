"""The sensors that ``<ros2_control>`` lists. It names their interfaces, and at most a frame."""

from __future__ import annotations

from xml.etree.ElementTree import Element

from articulated_sim.formats.report import Report
from articulated_sim.model.model import Model
from articulated_sim.model.sensors import ForceTorque, Imu

_OF_IMU = {"orientation", "angular_velocity", "linear_acceleration"}


def with_controlled_sensors(model: Model, robot: Element, report: Report) -> Model:
    """Return `model` with those that no ``<gazebo>`` tag has described already."""
    for entry in robot.findall("ros2_control/sensor[@name]"):
        if not (name := entry.attrib["name"]) or name in model.sensor_names:
            continue
        states = {x.get("name", "").partition(".")[0] for x in entry.findall("state_interface")}
        frame = entry.findtext("param[@name='frame_id']", "").strip()
        held = {joint.child for joint in model.joints}
        link = next((x for x in (frame, name) if x in model.link_names), None)
        if link and states & _OF_IMU:
            model = model.adding(Imu(name, link, frame_id=link))
        elif link and link in held and states & {"force", "torque"}:
            model = model.adding(ForceTorque(name, link, frame_id=link))
        else:
            known = states & {*_OF_IMU, "force", "torque"}
            cure = 'Name its link in <param name="frame_id">.' if known else "Its kind is unknown."
            report.warn("sensor_ignored", name, f"This <ros2_control> sensor is left out. {cure}")
    return model

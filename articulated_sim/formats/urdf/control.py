"""What ``<ros2_control>`` and Drake's transmissions and springs say about a joint's axis."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from articulated_sim.errors import suggestion
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.xml_numbers import read_numbers
from articulated_sim.model.dof import Drive
from articulated_sim.model.model import Model

FORCE_TAGS = ("force_element", "drake:linear_spring_damper", "drake:tendon_constraint")

Settings = Iterator[tuple[str, dict[str, Any]]]  # a joint's name, and values for its `Dof`


def with_actuators(model: Model, robot: Element, report: Report) -> Model:
    """Return `model` with start values, command interfaces, rotor inertias and springs."""
    dofs = dict(zip(model.dof_names, model.dofs, strict=True))
    changed = {}
    for name, values in (
        *_ros2_control(robot, report),
        *_rotors(robot, report),
        *_springs(robot, report),
    ):
        if name in dofs:
            with within(f"joint {name!r}"):
                changed[name] = dofs[name] = dataclasses.replace(dofs[name], **values)
        elif name not in model.joint_names:
            message = (
                "An actuator or a spring names this joint, which does not exist. "
                + suggestion(name, model.dof_names)
            )
            report.warn("control_unknown_joint", name, message)
    return model.with_dofs(changed) if changed else model


def _ros2_control(robot: Element, report: Report) -> Settings:
    entries = defaultdict(list)
    for entry in robot.findall("ros2_control/joint[@name]"):
        entries[entry.attrib["name"]].append(entry)
    for name, listed in entries.items():
        commands = [x for entry in listed for x in entry.findall("command_interface[@name]")]
        interfaces = tuple(dict.fromkeys(command.attrib["name"] for command in commands))
        values: dict[str, Any] = {"command_interfaces": interfaces, "passive": not interfaces}
        for state in "position", "velocity":
            place = f"state_interface[@name='{state}']/param[@name='initial_value']"
            for text in filter(None, (entry.findtext(place, "").strip() for entry in listed)):
                with within(f"<ros2_control> joint {name!r}"):
                    param = Element("param", initial_value=text)
                    (values[state],) = read_numbers(param, "initial_value", (1,), name, report)
        yield name, values


def _rotors(robot: Element, report: Report) -> Settings:
    for transmission in robot.findall("transmission"):
        joint = transmission.find("joint[@name]")
        given = {child.tag: child for child in transmission.findall("actuator/*")}
        if joint is None or "drake:rotor_inertia" not in given:
            report.skip("<transmission>")
            continue
        name = joint.attrib["name"]
        with within(f"the <transmission> of joint {name!r}"):
            inertia, ratio = (
                read_numbers(given[tag], "value", (1,), name, report)[0] if tag in given else 1.0
                for tag in ("drake:rotor_inertia", "drake:gear_ratio")
            )
        yield name, {"armature": inertia * ratio * ratio}


def _springs(robot: Element, report: Report) -> Settings:
    for force in (x for x in robot if x.tag in FORCE_TAGS):
        spring, joint = force.find("torsional_spring"), force.find("torsional_spring/joint[@name]")
        if spring is None or joint is None:
            message = f"This <{force.tag}> is not simulated, so the motion differs from Drake's."
            report.warn("not_simulated", force.get("name") or report.file_name, message)
            continue
        name, numbers = (
            joint.attrib["name"],
            Element(spring.tag, {"rest_angle": "0"} | spring.attrib),
        )
        with within(f"the spring of joint {name!r}"):
            stiffness, rest = (
                read_numbers(numbers, key, (1,), name, report)[0]
                for key in ("stiffness", "rest_angle")
            )
            drive = Drive(stiffness=stiffness, target=rest)
        yield name, {"drive": drive, "passive": True}

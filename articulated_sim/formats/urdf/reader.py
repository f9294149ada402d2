"""From a URDF or xacro document to a model."""

from __future__ import annotations

import dataclasses
import os
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

from articulated_sim import _limits as limits
from articulated_sim.errors import ModelError
from articulated_sim.formats.mesh_paths import note_missing_meshes, with_meshes, with_textures
from articulated_sim.formats.names import claim_name
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.sdf.resources import Resources
from articulated_sim.formats.urdf.control import FORCE_TAGS, with_actuators
from articulated_sim.formats.urdf.extension import EXTENSION, patched, read_patch
from articulated_sim.formats.urdf.gazebo import GazeboTags
from articulated_sim.formats.urdf.joints import JOINT_TAGS, read_joint, usable_mimics
from articulated_sim.formats.urdf.links import LinkReader
from articulated_sim.formats.urdf.loops import (
    LOOP_TAGS,
    closing_joints,
    keep_linkage_ranges,
    read_coupling,
    read_loop,
    started_mid_range,
)
from articulated_sim.formats.urdf.mounting import assemble, with_base
from articulated_sim.formats.urdf.sensors import with_controlled_sensors
from articulated_sim.formats.xacro import expansion
from articulated_sim.formats.xml_names import note_unknown
from articulated_sim.model.couplings import Mimic
from articulated_sim.model.joint import Joint
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.shapes import Mesh

_VERSIONS = ("1.0", "1.1", "1.2")
_OF_MUJOCO = ("compiler", "size", "visual", "asset", "sensor", "statistic")  # these move nothing
_KNOWN = (
    *("name", "version", "link", "material", "transmission", "ros2_control", "coupling", "gazebo"),
    *(*JOINT_TAGS, *LOOP_TAGS, *FORCE_TAGS, EXTENSION),
)


def read_urdf(
    robot: Element,
    *,
    path: Path | None = None,
    floating: bool | None = None,
    package_paths: Iterable[str | os.PathLike[str]] = (),
    xacro_args: Mapping[str, object] | None = None,
) -> Model:
    """Return the model of a URDF or xacro document. No mesh is opened.

    Args:
        robot: Its top element.
        path: Where it lies, for meshes and includes. With None they are sought from the
            working folder.
        floating: Whether the base is free, or None to follow the file.
        package_paths: Packages, or folders that hold packages.
        xacro_args: Values for ``<xacro:arg>``.

    Raises:
        ModelError: If it holds no usable robot.
    """
    report = Report(path.name if path else "the document")
    resources = Resources(path.parent if path else Path.cwd(), package_paths)
    ours = robot.find(EXTENSION) is not None
    if expansion.has_directives(robot) or (expansion.has_substitutions(robot) and not ours):
        robot = expansion.expand(robot, path, resources.packages, xacro_args or {}, report)
    elif xacro_args:
        message = "The file is plain URDF, so it takes no arguments."
        report.warn("xacro_argument_unused", ", ".join(xacro_args), message)
    _check_robot(robot, report)
    robot.attrib["name"] = robot.get("name") or (path.stem if path else "robot")
    model = with_base(_read_extended(robot, resources, report), floating, report)
    note_missing_meshes(model.links, report)
    return model.replace(notes=report.findings)


def _read_extended(robot: Element, resources: Resources, report: Report) -> Model:
    with within(f"<{EXTENSION}>"):
        patch = read_patch(robot)

    @cache
    def locate(uri: str) -> Path | None:
        elsewhere = patch.get("meshes", {}).get(uri)
        found = resources.packages.locate(uri) or resources.file(uri)
        return found or (resources.packages.locate(elsewhere) if elsewhere else None)

    def located(mesh: Mesh, link: str) -> Mesh:
        path = mesh.path or locate(mesh.uri)
        return dataclasses.replace(mesh, path=str(path) if path else None)

    model = read_plain(robot, resources, report)
    with within(f"<{EXTENSION}>"):
        model = patched(model, patch) if patch else model
    for name, changes in patch.get("dofs", {}).items():
        for bound in "effort", "velocity":
            if f"max_{bound}" in changes:
                report.withdraw(f"{bound}_zero", name)
    return with_textures(with_meshes(model, located), locate)


def read_plain(robot: Element, resources: Resources, report: Report) -> Model:
    """Return the model that `robot` describes without our own extension. No mesh is sought."""
    _separate_joint_names(robot, report)
    keep_linkage_ranges(robot, report)
    frames = ("frame",) if any(element.tag in LOOP_TAGS for element in robot) else ()
    note_unknown(robot, (*_KNOWN, *frames), report.file_name, report)
    _note_lacking(robot, report)
    gazebo = GazeboTags(robot, report)
    link_reader = LinkReader(robot, gazebo, report)
    taken = {element.get("name", "") for element in robot if element.tag != "link"}
    parts: list[Link | Joint | Mimic] = []
    for element in robot:
        if element.tag == "link":
            parts.append(link_reader.read(element))
        elif element.tag in JOINT_TAGS:
            parts += read_joint(element, report)
        elif element.tag in LOOP_TAGS:
            parts.append(read_loop(element, robot, taken, report))
    links = [part for part in parts if isinstance(part, Link)]
    joints = [part for part in parts if isinstance(part, Joint)]
    mimics = usable_mimics([part for part in parts if isinstance(part, Mimic)], joints, report)
    model = assemble(robot.attrib["name"], links, joints, report)
    couplings = [read_coupling(element, model, report) for element in robot.findall("coupling")]
    model = model.adding(*closing_joints(model, report), *mimics, *couplings)
    model = with_actuators(gazebo.applied(model, resources), robot, report)
    model = with_controlled_sensors(model, robot, report)
    return started_mid_range(model, report) if any(j.closes_loop for j in joints) else model


def _note_lacking(robot: Element, report: Report) -> None:
    """Name what other simulators read here, and that would change the motion."""
    lacking = [x.tag for x in robot.findall("mujoco/*") if x.tag not in _OF_MUJOCO]
    for tag in lacking + [x.tag for x in robot if x.tag.endswith("collision_filter_group")]:
        message = f"<{tag}> is not simulated, so the motion may differ from its own simulator's."
        report.warn("not_simulated", report.file_name, message)


def _separate_joint_names(robot: Element, report: Report) -> None:
    """Rename a joint whose name is taken, or remove it if it only repeats the first."""
    joints = [x for x in robot if x.tag in JOINT_TAGS and x.get("name")]
    taken = {joint.attrib["name"] for joint in joints}
    first: dict[str, Element] = {}

    def ends(joint: Element) -> list[str | None]:
        return [x.get("link") for tag in ("parent", "child") for x in joint.findall(tag)]

    for joint in joints:
        name = joint.attrib["name"]
        if first.setdefault(name, joint) is joint:
            continue
        if ends(joint) == ends(first[name]):
            robot.remove(joint)
            report.warn(
                "name_repeated", name, "It is given twice, and the first is used. Keep one."
            )
        else:
            joint.set("name", new := claim_name(name, taken))
            message = f"Another joint is named {name!r}, so this one is renamed. Give it its own."
            report.warn("name_repeated", new, message)


def _check_robot(robot: Element, report: Report) -> None:
    if robot.tag != "robot":
        cure = {
            "model": "If it is a model.config, load the SDF file that it names.",
        }.get(robot.tag, "If it is a fragment of a URDF, load the whole, or put it inside <robot>.")
        raise ModelError(
            f"its top element is <{robot.tag}>, not <robot>, <sdf> or <mujoco>. {cure}"
        )
    if robot.find("link") is None:
        held = ", ".join(dict.fromkeys(f"<{child.tag}>" for child in robot)) or "nothing"
        raise ModelError(
            f"it has no <link>: its <robot> holds {held}. It is a fragment, or no rigid "
            "mechanism. Load the file that has the robot's links."
        )
    limits.LINKS.check(len(robot.findall("link")), "it")
    limits.JOINTS.check(sum(x.tag in (*JOINT_TAGS, *LOOP_TAGS) for x in robot), "it")
    if (version := robot.get("version", "1.0")) not in _VERSIONS:
        message = f"It is URDF version {version!r}, and is read as {_VERSIONS[-1]}."
        report.warn("version_unknown", report.file_name, message)

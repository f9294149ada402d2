"""From a model to a URDF document."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from pathlib import Path

from articulated_sim.formats.extracted_meshes import as_meshes, meshed_findings, with_meshes_beside
from articulated_sim.formats.mesh_paths import (
    relative_path,
    with_meshes,
    with_relative_textures,
    with_textures,
)
from articulated_sim.formats.packages import Packages
from articulated_sim.formats.report import Report
from articulated_sim.formats.sdf.resources import Resources
from articulated_sim.formats.urdf.elements import robot_element
from articulated_sim.formats.urdf.extension import EXTENSION, Patch, difference, patch_element
from articulated_sim.formats.urdf.reader import read_plain
from articulated_sim.formats.urdf.standard import standard_model
from articulated_sim.formats.xacro.expansion import has_substitutions
from articulated_sim.formats.xml_text import format_xml
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.joint import BALL_TYPES
from articulated_sim.model.machines import WORLD
from articulated_sim.model.model import Model
from articulated_sim.model.shapes import Mesh, Shape

# Fields that standard URDF says in another way, so that other readers lose nothing.
_RESTATED = (
    *("name", "type", "parent", "child", "parent_frame", "child_frame", "axis"),
    *("pose", "inertia", "visuals", "collisions"),
)
_SURFACE = [
    x.name
    for x in dataclasses.fields(Shape)
    if x.name not in ("geometry", "frame", "color", "name")
]


def write_urdf(
    model: Model, *, folder: Path, name: str = "robot.urdf"
) -> tuple[bytes, tuple[Finding, ...]]:
    """Return the document of a model, to be `name` in `folder`, and what other readers will miss.

    Shapes that URDF lacks are written beside it, as meshes.
    """
    packages, elsewhere = Packages(folder), {}

    def named(mesh: Mesh, link: str) -> Mesh:
        if mesh.path and not mesh.uri.startswith("package://"):
            return Mesh(relative_path(mesh.path, folder), scale=mesh.scale)
        if mesh.path and str(packages.locate(mesh.uri)) != mesh.path:
            elsewhere[mesh.uri] = relative_path(mesh.path, folder)
        return dataclasses.replace(mesh, path=None)

    model = with_relative_textures(model, folder)
    meshed = with_meshes(with_meshes_beside(as_meshes(model), folder / name), named)
    model = with_meshes(model, named)
    robot = robot_element(standard_model(meshed))
    standard = read_plain(robot, Resources(folder, ()), Report(model.name))
    patch = difference(standard, model)
    # The element also tells the reader that a "${" in a name is not xacro.
    if patch or elsewhere or has_substitutions(robot):
        robot.append(patch_element(patch | ({"meshes": elsewhere} if elsewhere else {})))
    return format_xml(robot).encode(), (*_unseen(model, standard, patch), *meshed_findings(model))


def display_urdf(model: Model, *, world: str = WORLD) -> str:
    """Return a URDF for RViz, which draws each link at the TF frame of the same name.

    It has the model's links and no others, but for `world` where parts hang on the world. A joint
    that URDF lacks is floating, and meshes are named by their place on this machine.
    """

    def named(mesh: Mesh, link: str) -> Mesh:
        uri = Path(mesh.path).absolute().as_uri() if mesh.path else mesh.uri
        return Mesh(uri, scale=mesh.scale)

    model = with_textures(model, lambda x: Path(x).as_uri() if Path(x).is_absolute() else None)
    shown = standard_model(with_meshes(as_meshes(model), named), world=world, stand_ins=False)
    return format_xml(robot_element(shown))


def _unseen(model: Model, standard: Model, patch: Patch) -> Iterator[Finding]:
    for joint in model.tree.loops:
        if joint.name not in standard.joint_names:
            message = f"It closes a loop, which readers that ignore <{EXTENSION}> leave open."
            yield Finding("loop_in_extension", Severity.WARNING, joint.name, message)
    for joint in model.joints:
        if joint.type in BALL_TYPES and joint.dof_names[-1] in standard.joint_names:
            message = (
                f"URDF has no {joint.type} joint. Readers that ignore <{EXTENSION}> see one joint "
                "for each axis, whose angles are not a rotation vector."
            )
            yield Finding("joint_split", Severity.WARNING, joint.name, message)
    tables = [patch.get(key, {}).values() for key in ("links", "joints", "dofs")]
    fields = [field for table in tables for part in table for field in part or ()]
    fields += [
        key
        for key in ("floating", "gravity", "medium", "contact", "couplings", "actuators", "sensors")
        if key in patch
    ]
    fields += [
        field
        for link in model.links
        if link.name in standard.link_names
        for field in _SURFACE
        if _values(link.collisions, field) != _values(standard.link(link.name).collisions, field)
    ]
    if listed := ", ".join(field for field in dict.fromkeys(fields) if field not in _RESTATED):
        message = f"Only <{EXTENSION}> holds these, and other readers ignore it: {listed}."
        yield Finding("extension_used", Severity.INFO, model.name, message)


def _values(shapes: tuple[Shape, ...], field: str) -> set[object]:
    return {getattr(shape, field) for shape in shapes}

"""From an SDF model or world to a model."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from articulated_sim.errors import ModelError
from articulated_sim.formats.mesh_paths import note_missing_meshes
from articulated_sim.formats.report import Report
from articulated_sim.formats.rigid.assembly import assemble
from articulated_sim.formats.rigid.body import Body
from articulated_sim.formats.rigid.state import at_point
from articulated_sim.formats.sdf.addons import with_addons
from articulated_sim.formats.sdf.contents import Contents, read_contents, with_contact
from articulated_sim.formats.sdf.documents import missing_models, opened, read_scopes
from articulated_sim.formats.sdf.resources import Resources
from articulated_sim.formats.sdf.scopes import Scope
from articulated_sim.formats.sdf.state import State, read_state
from articulated_sim.formats.sdf.tags import Tag
from articulated_sim.model.contact import ContactRules
from articulated_sim.model.frame import Frame
from articulated_sim.model.joint import Joint
from articulated_sim.model.link import Link
from articulated_sim.model.machines import machines
from articulated_sim.model.model import Model

_GRAVITY = (0.0, 0.0, -9.8)


def read_sdf(
    sdf: Element,
    *,
    path: Path | None = None,
    package_paths: Iterable[str | os.PathLike[str]] = (),
    xacro_args: Mapping[str, object] | None = None,
    articulation: str | None = None,
) -> Model:
    """Return the model of a parsed document. A world's parts are named ``MODEL::PART``.

    Args:
        sdf: Its top element.
        path: Where it lies. With None, what it names is sought from the working folder.
        package_paths: Folders that hold models or packages.
        xacro_args: Values for ``<xacro:arg>``.
        articulation: The one model to read, where it stands and with its own names.

    Raises:
        ModelError: If it holds no usable model.
    """
    report = Report(path.name if path else "the document")
    resources = Resources(path.parent if path else Path.cwd(), package_paths)
    document = opened(sdf, path, resources, xacro_args or {}, report)
    whole = Tag(document.top, report.file_name, report)
    if not (tag := whole["world"] or whole["model"]):
        held = ", ".join(dict.fromkeys(f"<{child.tag}>" for child in document.top)) or "nothing"
        raise ModelError(f"its <sdf> holds {held}. Give a file with a <model> or a <world>.")
    top = Scope(tag, document.version, resources)
    top.alone = articulation
    scopes = read_scopes(top)
    contents, state = _alone(scopes) if articulation else read_contents(scopes), read_state(top)
    if not contents.links:
        raise ModelError(f"it has no <link>. {missing_models(report) or 'Give its models some.'}")
    name = articulation or top.name or (path.stem if path else "model")
    model = _assembled(name, contents, state, report)
    x, y, z = (top.tag["gravity"] or _physics(top.tag)["gravity"]).numbers(*_GRAVITY)
    model = with_addons(model.replace(gravity=(x, y, z)), contents.addons)
    model = with_contact(model, contents.masks, _aloof(model, contents))
    scenery = any(x.collisions and contents.entries[x.name].scope.static for x in contents.links)
    if scenery and not model.contact:  # it is there for a robot to be placed in
        model = model.replace(contact=ContactRules())
    note_missing_meshes(model.links, report)
    return model.replace(notes=report.findings)


def _alone(scopes: list[Scope]) -> Contents:
    """Return one model of a world, with those of the world's own joints that hold it."""
    world = scopes[0]
    chosen = world.find(str(world.alone), ("model",))
    own = [scope for scope in scopes if any(outer.own is chosen for outer in scope.lineage())]
    contents = read_contents(own)
    for joint in world.named["joint"].values():
        if joint.link and joint.link.scope in own:
            contents.read(joint)
    return contents


def _physics(world: Tag) -> Tag:
    return next(world.all("physics"), world["physics"])


def _assembled(name: str, contents: Contents, state: State, report: Report) -> Model:
    bodies = [_body(link, contents, state) for link in contents.links]
    joints = [_moved(joint, contents, state) for joint in contents.joints]
    saved = state.poses.keys() | state.twists.keys()
    stated = {joint.name for joint in joints if saved.isdisjoint((joint.parent, joint.child))}
    zeroed = [replace(j, dofs=tuple(replace(x, position=0.0) for x in j.dofs)) for j in joints]
    model = assemble(name, bodies, zeroed, report, stated=stated)
    starts = {
        axis: {"position": dof.position}
        for joint in joints
        for axis, dof in zip(joint.dof_names, joint.dofs, strict=True)
        if dof.position and joint.name in stated
    }
    known = set(model.dof_names)
    dofs = {
        axis: replace(model.dof(axis), **values)  # type: ignore[arg-type]
        for axis, values in (starts | state.axes).items()
        if axis in known
    }
    return model.with_dofs(dofs).adding(*contents.couplings)


def _body(link: Link, contents: Contents, state: State) -> Body:
    entry = contents.entries[link.name]
    pose, twist = state.pose_of(entry), state.twists.get(link.name, np.zeros(6))
    static = entry.scope.static
    return Body(
        link.name,
        pose,
        static=static,
        inertia=link.inertia,
        velocity=at_point(twist * (not static), pose[:3, :3] @ link.inertia.center),
        visuals=list(link.visuals),
        collisions=list(link.collisions),
        settings={
            "gravity": link.gravity,
            "kinematic": link.kinematic and not static,
            "self_collision": link.self_collision,
        },
    )


def _moved(joint: Joint, contents: Contents, state: State) -> Joint:
    """What holds a model to the world has moved with it."""
    if joint.parent is not None or joint.child is None or not state.moves:
        return joint
    lineage = contents.entries[joint.child].scope.lineage()
    move = next((state.moves[scope] for scope in lineage if scope in state.moves), np.eye(4))
    return replace(joint, parent_frame=Frame.from_matrix(move) @ joint.parent_frame)


def _aloof(model: Model, contents: Contents) -> dict[str, list[str]]:
    """The links of one model do not collide by default, even where no joint connects them."""
    machine = {link: index for index, links in enumerate(machines(model)) for link in links}
    members: dict[Scope, list[str]] = defaultdict(list)
    for link in contents.links:
        scope = contents.entries[link.name].scope
        if link.collisions and not (link.self_collision or scope.static):
            members[scope.outermost_merged()].append(link.name)
    return {
        f"{scope.own.name}_links": links
        for scope, links in members.items()
        if len({machine[link] for link in links}) > 1
    }

"""From a prefab or a scene to a model."""

from __future__ import annotations

import dataclasses
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from articulated_sim import _limits as limits
from articulated_sim.errors import ModelError
from articulated_sim.formats.names import claim_name, renamed_repeats, unused_name
from articulated_sim.formats.unity.hierarchy import Body
from articulated_sim.formats.unity.joints import read_joint
from articulated_sim.formats.unity.reader import read_link
from articulated_sim.formats.unity.scene import omissions
from articulated_sim.formats.unity.scene.bodies import (
    body_record,
    imported_joint_name,
    is_kinematic,
)
from articulated_sim.formats.unity.scene.connections import Connection
from articulated_sim.formats.unity.scene.documents import split
from articulated_sim.formats.unity.scene.machines import (
    Tie,
    chosen,
    find_machines,
    find_ties,
    no_machines,
)
from articulated_sim.formats.unity.scene.nodes import Node, picked, read_nodes
from articulated_sim.formats.unity.scene.objects import Scope
from articulated_sim.formats.unity.scene.project import Project
from articulated_sim.formats.unity.scene.shapes import ShapeReader
from articulated_sim.model.contact import ContactGroup, ContactRules
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.scene import with_roots_named
from articulated_sim.model.scenery import implied_contact
from articulated_sim.model.shapes import Shape


def read_scene(
    data: bytes,
    *,
    path: Path | None = None,
    package_paths: Iterable[str | os.PathLike[str]] = (),
    articulation: str | None = None,
) -> Model:
    """Return the model in a prefab or a scene.

    Args:
        data: The file, serialised as text, in UTF-8.
        path: Where it lies, for the assets that it names. With None, in the working folder.
        package_paths: More folders that hold assets with their ``.meta`` files.
        articulation: The name of the one machine to read, or None for all.

    Raises:
        ModelError: If it holds nothing to simulate, or is damaged.
        UnknownNameError: If it has no such articulation.
    """
    project = Project(path.parent if path else Path.cwd(), package_paths)
    if not (documents := split(data, path.name if path else "the text")):
        raise ModelError("it is YAML, but holds no Unity objects. Give a .prefab or .unity file.")
    nodes = read_nodes(Scope(documents, project))
    ties = find_ties(nodes)
    if not (machines := find_machines(nodes, ties)):
        raise no_machines(nodes)
    name, notes = articulation or (path.stem if path else next(iter(machines))), []
    wanted = [chosen(machines, articulation)] if articulation is not None else machines.values()
    if len(wanted) > 1:
        listed = ", ".join(map(repr, machines))
        message = f"It holds {listed}. To load just one, give articulation (--articulation)."
        notes.append(Finding("several_articulations", Severity.INFO, name, message))
    # The largest comes first: it is the model's base, and keeps its names if they are repeated.
    members = [node for machine in sorted(wanted, key=len, reverse=True) for node in machine]
    whole = articulation is None
    held = set(members)
    members += [node for node in nodes if whole and node.body and node not in held]
    limits.LINKS.check(len(members), "it")
    builder = _Builder(members, ShapeReader(project), notes)
    model = builder.model(name, nodes, [tie for tie in ties if tie.own in builder.names])
    model = builder.with_scenery(model, nodes) if whole else model
    notes += omissions.left_out(nodes, builder.names, everything=whole)
    for settings in project.settings("DynamicsManager.asset"):
        gravity = picked(settings.fields, ("gravity",), notes, "DynamicsManager.asset")
        model = model.replace(gravity=gravity.point("gravity", (0.0, -9.81, 0.0)))
        notes += omissions.settings_lacking(settings.fields)
    model = builder.with_contact(model)
    return model.replace(notes=list(dict.fromkeys(notes)))


class _Builder:
    """Makes the links and the joints of the nodes that have the chosen bodies."""

    def __init__(self, members: list[Node], shapes: ShapeReader, notes: list[Finding]) -> None:
        self._shapes, self._notes = shapes, notes
        self._guessed: list[str] = []
        self.names = _unique({node: node.name for node in members}, "body", notes)
        hung = (node for node in members if node.joined_to)
        joints = _unique({x: imported_joint_name(x) or self.names[x] for x in hung}, "joint", notes)
        self._joint_names = set(joints.values())
        self._in_world = {
            node: dataclasses.replace(
                node.space, record=body_record(node, name, joints.get(node, ""), notes)
            )
            for node, name in self.names.items()
        }

    def model(self, name: str, nodes: list[Node], ties: list[Tie]) -> Model:
        bodies = {node: self._in_parent(node) for node in self.names}
        joints = [read_joint(body, body.parent) for body in bodies.values() if body.parent]
        roots = [bodies[node] for node in bodies if node.articulated and not node.joined_to]
        fixed = [root for root in roots if root.record.flag("immovable", False)]
        base = next(iter(fixed or roots), None)
        for root in fixed[1:]:
            weld = claim_name(root.name, self._joint_names)
            joints.append(Joint(weld, JointType.FIXED, None, root.name, parent_frame=root.frame))
        model = Model(
            name,
            tuple(self._links(nodes, bodies)),
            (*joints, *self._connections(ties)),
            root=base.name if base else None,
            floating=not fixed,
        )
        # Marking kept the articulations' own joints in the tree. Only true loops stay marked.
        loops = {joint.name for joint in model.tree.loops}
        joints = [dataclasses.replace(j, closes_loop=j.name in loops) for j in model.joints]
        floats = not fixed and any(root.joint for root in model.roots)
        return model.replace(joints=joints, floating=floats)

    def with_scenery(self, model: Model, nodes: list[Node]) -> Model:
        """Return the model with a fixed link of the colliders that no body holds, if any."""
        solids = []
        for node in (node for node in nodes if node.active and node.owner is None):
            if (shapes := self._shapes.colliders(node)) and not _is_guessed(node):
                solids += [dataclasses.replace(x, frame=node.space.frame @ x.frame) for x in shapes]
                self._notes += node.notes
        name = unused_name("scenery", model.link_names)
        if missing := self._shapes.missing[None]:
            self._notes.append(omissions.meshes_missing(name, list(missing)))
        if not solids:
            return model
        mount = Joint(claim_name(f"{name}_mount", self._joint_names), JointType.FIXED, None, name)
        return with_roots_named(model).adding(Link(name, collisions=tuple(solids)), mount)

    def with_contact(self, model: Model) -> Model:
        """Return the model with its rules. A collider of unknown size would jam all around it."""
        if not (rules := implied_contact(model)) or not self._guessed:
            return model.replace(contact=rules)
        taken, links = set(model.link_names), tuple(dict.fromkeys(self._guessed))
        guessed = ContactGroup(claim_name("unplaced", taken), links)
        every = ContactGroup(claim_name("everything", taken), model.link_names)
        message = "It has a collider in a missing prefab, of unknown size, so it touches nothing."
        self._notes += [Finding("pose_unknown", Severity.WARNING, link, message) for link in links]
        rules = ContactRules(groups=(guessed, every), exclude=((guessed.name, every.name),))
        return model.replace(contact=rules)

    def _in_parent(self, node: Node) -> Body:
        body = self._in_world[node]
        if node.joined_to is None:
            return body
        parent = self._in_world[node.joined_to]
        return dataclasses.replace(body, parent=parent, frame=parent.frame.inverse() @ body.frame)

    def _links(self, nodes: list[Node], bodies: dict[Node, Body]) -> Iterator[Link]:
        parts = defaultdict(list)
        for node in nodes:
            if node.active:
                parts[node.owner].append(node)
        for owner, body in bodies.items():
            colliders, visuals = [], []
            for node in parts[owner]:
                colliders += (own := _moved(self._shapes.colliders(node), node, owner))
                self._guessed += [body.name] * bool(own and _is_guessed(node))
                visuals += _moved(self._shapes.visuals(node), node, owner)
                self._notes += node.notes
            if missing := self._shapes.missing[owner]:
                self._notes.append(omissions.meshes_missing(body.name, list(missing)))
            link = read_link(body, visuals or colliders, colliders)
            yield dataclasses.replace(link, kinematic=is_kinematic(owner))

    def _connections(self, ties: list[Tie]) -> Iterator[Joint]:
        for tie in ties:
            own = self._in_world[tie.own]
            if tie.lost:
                self._notes.append(omissions.joint_lost(own.name, tie.item.kind))
                continue
            ending = tie.item.kind.removesuffix("Joint").lower()
            name = claim_name(f"{own.name}_{ending}", self._joint_names)
            other = self._in_world[tie.other] if tie.other else None
            joint = Connection(tie.item.fields, name, own, other, self._notes).joint(tie.item.kind)
            yield dataclasses.replace(joint, closes_loop=True)


def _is_guessed(node: Node) -> bool:
    return bool(node.transform.lacking) or not node.transform.placed


def _moved(shapes: list[Shape], node: Node, owner: Node) -> list[Shape]:
    if node is owner or not shapes:
        return shapes
    frame = owner.space.frame.inverse() @ node.space.frame
    return [dataclasses.replace(shape, frame=frame @ shape.frame) for shape in shapes]


def _unique(wished: dict[Node, str], kind: str, notes: list[Finding]) -> dict[Node, str]:
    """Unity allows repeated names. The first keeps its name."""
    nodes, names = list(wished), dict(wished)
    for index, name in renamed_repeats(list(wished.values())):
        message = f"Another {kind} is named {wished[nodes[index]]!r}, so this one is renamed."
        notes.append(Finding("name_repeated", Severity.INFO, name, message))
        names[nodes[index]] = name
    return names

"""From a glTF or GLB file to a model."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim.errors import ModelError
from articulated_sim.formats.gltf.bodies import Bodies
from articulated_sim.formats.gltf.dialects import KHR, OMI_JOINT, PHYSICS
from articulated_sim.formats.gltf.document import Document
from articulated_sim.formats.gltf.entry import Entry
from articulated_sim.formats.gltf.joints import read_joint
from articulated_sim.formats.gltf.materials import DEFAULT
from articulated_sim.formats.names import claim_name
from articulated_sim.formats.parts import as_parts
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.rigid import exact
from articulated_sim.formats.rigid.assembly import assemble
from articulated_sim.formats.rigid.filters import with_filters
from articulated_sim.formats.rigid.placing import unscaled
from articulated_sim.model.frame import Frame, inverse_pose
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.model import Model
from articulated_sim.model.triangles import TriangleMesh, transformed


def read_gltf(data: bytes, *, folder: Path, name: str = "") -> Model:
    """Return the model in a document, whose buffers are sought from `folder`."""
    document = Document(data, folder)
    model, extras = read_standard(document, name or "scene"), document.root.data.get("extras")
    if isinstance(extras, dict) and exact.KEY in extras:
        return exact.restored(model, extras[exact.KEY], DEFAULT)
    return model


def read_standard(document: Document, name: str) -> Model:
    """Return what any program reads in a document. Without physics, that is loose parts."""
    report = Report("glTF", skip_code="gltf_ignored")
    for extension in document.listed("extensionsUsed"):
        physical = "physics" in extension or "collider" in extension
        if extension not in PHYSICS and (physical or extension == "EXT_mesh_gpu_instancing"):
            message = f"The extension {extension} is not read. Export it without, or with {KHR}."
            report.warn("not_simulated", name, message)
    used = {key for node in document.nodes.values() for key in node.entry.part("extensions").data}
    model = _parts(document, name, report) if used.isdisjoint(PHYSICS) else None
    return (model or _mechanism(document, name, report)).replace(notes=report.findings)


def drawn_objects(document: Document) -> Iterator[TriangleMesh]:
    """Yield the triangles of each node in our world, under a name that no other node has."""
    taken: set[str] = set()
    for node in document.nodes.values():
        if "mesh" in node.entry:
            name = claim_name(node.name, taken)
            for part in document.triangles(node.entry):
                yield replace(transformed(part, node.world), name=name)


def _parts(document: Document, name: str, report: Report) -> Model:
    limits.LINKS.check(sum("mesh" in node.entry for node in document.nodes.values()))
    if not (parts := as_parts(drawn_objects(document), name, set())):
        raise ModelError("It holds no triangles and no bodies. Export it with its meshes.")
    message = (
        "It has no physics, so each object is a loose part without mass, and all but the first "
        "would fall. Give them joints and masses, in code or with Builder."
    )
    report.warn("no_physics", name, message)
    return Model(name, tuple(parts))


def _mechanism(document: Document, name: str, report: Report) -> Model:
    bodies = Bodies(document, report)
    if not bodies.all:
        raise ModelError("It holds no bodies. Give a node a motion or a collider.")
    godot = "Godot" in document.root.part("asset").text("generator", "")
    joints, touching, taken = list[Joint](), [], set[str]()
    for index, node in sorted(document.nodes.items()):
        dialect = OMI_JOINT if OMI_JOINT in node.entry.part("extensions") else KHR
        physics = node.entry.extension(dialect)
        if dialect == KHR and "joint" not in physics:
            continue
        limits.JOINTS.check(len(joints) + 1)
        entry = physics.part("joint") if dialect == KHR else physics
        with within(f"Joint {node.name!r}"):
            ends = _ends(document, bodies, index, entry, claim_name(node.name, taken))
            if ends is None:
                message = "Both of its ends are on one body, so it is left out. Move one of them."
                report.warn("joint_unused", node.name, message)
                continue
            kinds = document.root.extension(dialect).parts("physicsJoints")
            settings = entry.pick("joint", kinds, "physicsJoints")
            joints.append(read_joint(ends, settings, report, biased=godot and dialect == OMI_JOINT))
        if entry.flag("enableCollision") and ends.parent and ends.child:
            touching.append((ends.parent, ends.child))
    _note_animations(document, bodies, report)
    model = assemble(name, bodies.all, joints, report)
    return with_filters(model, *bodies.filters(), touching)


def _note_animations(document: Document, bodies: Bodies, report: Report) -> None:
    """An animation moves a kinematic body, or a collider that no body holds."""
    for animation in document.root.parts("animations"):
        for target in (channel.part("target") for channel in animation.parts("channels")):
            index = target.data.get("node")
            body = bodies.of_node.get(index) if isinstance(index, int) else None
            if body and body.collisions and (body.static or body.settings.get("kinematic")):
                message = "Its animation is not played. Move it with Simulation.move_link."
                report.warn("not_simulated", body.name, message)


def _ends(document: Document, bodies: Bodies, index: int, entry: Entry, name: str) -> Joint | None:
    indices = index, document.node_index(entry, "connectedNode")
    parent, child = (bodies.of_node[end] for end in indices)
    if parent is child:
        return None
    near, far = (
        Frame.from_matrix(inverse_pose(body.pose if body else np.eye(4)) @ unscaled(node.world))
        for body, node in zip(
            (parent, child), map(document.nodes.__getitem__, indices), strict=True
        )
    )
    names = (body.name if body else None for body in (parent, child))
    return Joint(name, JointType.FIXED, *names, parent_frame=near, child_frame=far)

"""From a model, and a run of it, to a GLB file."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from articulated_sim.formats.extracted_meshes import as_meshes, meshed_findings
from articulated_sim.formats.gltf.dialects import KHR, KHR_SHAPES
from articulated_sim.formats.gltf.document import Document
from articulated_sim.formats.gltf.draft import Draft
from articulated_sim.formats.gltf.joints import written_joint
from articulated_sim.formats.gltf.losses import note_losses
from articulated_sim.formats.gltf.materials import written_material
from articulated_sim.formats.gltf.reader import read_standard
from articulated_sim.formats.materials import Material
from articulated_sim.formats.report import Report
from articulated_sim.formats.rigid import exact
from articulated_sim.formats.rigid.body import principal
from articulated_sim.formats.rigid.filters import filters_of, jointed_touch
from articulated_sim.formats.rigid.placing import Z_UP
from articulated_sim.formats.rigid.standard import Standard, embedded, standard
from articulated_sim.model.findings import Finding
from articulated_sim.model.frame import Frame
from articulated_sim.model.joint import Joint
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array, quaternion_from_matrix
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Mesh,
    MeshForm,
    Shape,
    Sphere,
)

_Y_UP = Frame.from_matrix(Z_UP.T)
_Filters = Callable[[str, Shape], dict[str, Any]]


def write_glb(
    model: Model, run: tuple[Array, Array] | None = None
) -> tuple[bytes, tuple[Finding, ...]]:
    """Return the file of a model, and what other programs will miss.

    Args:
        model: What to write.
        run: Rising times (n,) [s] and the links' poses (n, links, 4, 4), for an animation.
    """
    report = Report(model.name)
    model = embedded(model, report)
    plain, draft = standard(as_meshes(model), report), Draft(model.name)
    note_losses(model, report)
    draft.extension(KHR)
    filters = _filters(plain.model)
    nodes = {link.name: _body(draft, plain, link, filters) for link in plain.model.links}
    for joint in plain.joints:
        if joint.enabled:
            _joint(draft, joint, nodes, jointed_touch(model, joint.parent, joint.child))
    as_read = read_standard(Document(draft.glb(), Path()), model.name)
    draft.root["extras"] = {exact.KEY: exact.exact_copy(model, as_read)}
    if run:
        _animate(draft, [nodes[name] for name in model.link_names], *run)
    return draft.glb(), (*report.findings, *meshed_findings(model))


def _body(draft: Draft, plain: Standard, link: Link, filters: _Filters) -> int:
    pose, (moments, axes) = plain.poses[link.name], principal(link.inertia)
    linear, angular = (plain.velocities[link.name].reshape(2, 3) @ pose[:3, :3]).tolist()
    motion = {
        "mass": link.inertia.mass,
        "centerOfMass": list(link.inertia.center),
        "inertiaDiagonal": moments.clip(np.finfo(np.float32).tiny).tolist(),
        "inertiaOrientation": quaternion_from_matrix(axes).tolist(),
        **({"linearVelocity": linear, "angularVelocity": angular} if any(linear + angular) else {}),
        **({"isKinematic": True} if link.kinematic else {}),
        **({} if link.gravity == 1 else {"gravityFactor": float(link.gravity)}),
    }
    frame = _Y_UP @ Frame.from_matrix(pose)
    moves = {} if link.name in plain.floors else {"extensions": {KHR: {"motion": motion}}}
    node = draft.node(link.name, frame, None, **moves)
    for shape in link.visuals:
        mesh = draft.mesh(shape.geometry, shape.color)
        draft.node(shape.name or f"{link.name}_visual", shape.frame, node, mesh=mesh)
    for shape in link.collisions:
        frame, collider = _collider(draft, shape, moves=link.name not in plain.unmoved)
        if rule := filters(link.name, shape):
            collider["collisionFilter"] = draft.item("collisionFilters", rule, extension=KHR)
        name = shape.name or f"{link.name}_collider"
        draft.node(name, frame, node, extensions={KHR: {"collider": collider}})
    return node


def _collider(draft: Draft, shape: Shape, *, moves: bool) -> tuple[Frame, dict[str, Any]]:
    solid, frame = shape.geometry, shape.frame
    collider: dict[str, Any] = {}
    if isinstance(solid, Mesh):
        convex = moves or shape.collides_as is MeshForm.HULL
        collider["geometry"] = {"mesh": draft.mesh(solid, None), "convexHull": convex}
    else:
        size: dict[str, Any] = {}
        if isinstance(solid, Box):
            size = {"size": list(solid.size)}
        elif isinstance(solid, Sphere) or (isinstance(solid, Capsule) and not solid.length):
            solid, size = Sphere(solid.radius), {"radius": solid.radius}
        else:
            frame = frame @ _Y_UP.inverse()
            if isinstance(solid, Capsule | Cylinder):
                radii = dict.fromkeys(("radiusBottom", "radiusTop"), solid.radius)
                size = {"height": solid.length, **radii}
        kind = type(solid).__name__.lower()
        index = draft.item("shapes", {"type": kind, kind: size}, extension=KHR_SHAPES)
        collider["geometry"] = {"shape": index}
    material = written_material(Material.of(shape))
    collider["physicsMaterial"] = draft.item("physicsMaterials", material, extension=KHR)
    return frame, collider


def _filters(model: Model) -> _Filters:
    """Return what gives the collision filter of a link's shape, which is empty if it needs none."""
    groups, apart = filters_of(model)
    members = {name: set(links) for name, links in groups.items()}

    def rule(link: str, shape: Shape) -> dict[str, Any]:
        own = [name for name, links in members.items() if link in links or name in shape.groups]
        shunned = sorted({b for pair in apart for a, b in (pair, pair[::-1]) if a in own})
        return {"collisionSystems": own, "notCollideWithSystems": shunned} if own else {}

    return rule


def _joint(draft: Draft, joint: Joint, nodes: dict[str, int], touching: bool) -> None:
    def end(name: str, link: str | None, frame: Frame, **content: Any) -> int:
        if link is None:
            return draft.node(name, _Y_UP @ frame, None, **content)
        return draft.node(name, frame, nodes[link], **content)

    entry = {
        "connectedNode": end(f"{joint.name}_end", joint.child, joint.child_frame),
        "joint": draft.item("physicsJoints", written_joint(joint), extension=KHR),
        **({"enableCollision": True} if touching else {}),
    }
    end(joint.name, joint.parent, joint.parent_frame, extensions={KHR: {"joint": entry}})


def _animate(draft: Draft, nodes: list[int], times: Array, poses: Array) -> None:
    poses = Z_UP.T @ poses
    turns = quaternion_from_matrix(poses[..., :3, :3])
    # Of a rotation's two quaternions, take the one nearer to the frame before.
    flips = np.where((turns[1:] * turns[:-1]).sum(axis=-1) < 0, -1, 1)
    turns[1:] *= flips.cumprod(axis=0)[..., None]
    clock = draft.array((times - times[0])[:, None])
    samplers: list[dict[str, int]] = []
    channels = []
    for index, node in enumerate(nodes):
        for path, rows in ("translation", poses[:, index, :3, 3]), ("rotation", turns[:, index]):
            channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            samplers.append({"input": clock, "output": draft.array(rows)})
    draft.root["animations"] = [{"name": "run", "samplers": samplers, "channels": channels}]

"""From a model to a USD file."""

from __future__ import annotations

import json
import math
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from articulated_sim.formats.extracted_meshes import as_meshes, meshed_findings
from articulated_sim.formats.materials import Material, beyond_materials
from articulated_sim.formats.names import part_name
from articulated_sim.formats.report import Report
from articulated_sim.formats.rigid import exact
from articulated_sim.formats.rigid.body import principal
from articulated_sim.formats.rigid.filters import filters_of, has_margin, jointed_touch
from articulated_sim.formats.rigid.standard import Standard, embedded, note_unseen, standard
from articulated_sim.formats.usd.draft import Draft, apply, identifier, place, put, quaternion
from articulated_sim.formats.usd.library import Usd, UsdUtils
from articulated_sim.formats.usd.prim import DEGREE
from articulated_sim.formats.usd.reader import new_report, read_stage
from articulated_sim.formats.usd.stage import quiet
from articulated_sim.formats.usd.written_couplings import CouplingWriter
from articulated_sim.formats.usd.written_joints import articulations, has_true_cone, write_joint
from articulated_sim.model.couplings import Gear, Mimic
from articulated_sim.model.findings import Finding
from articulated_sim.model.frame import Frame
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import quaternion_from_matrix
from articulated_sim.model.shapes import HeightField, Mesh, MeshForm

_WHERE = "customLayerData"


def write_usd(model: Model, *, suffix: str) -> tuple[bytes, tuple[Finding, ...]]:
    """Return the file of a model in the format of `suffix`, and what other programs will miss."""
    report = Report(model.name)
    model = embedded(model, report)
    with quiet(), tempfile.TemporaryDirectory() as folder:
        stage = _stage(standard(as_meshes(model, (HeightField,)), report), report)
        copy = exact.exact_copy(model, read_stage(stage, model.name, new_report()))
        layer, path = stage.GetRootLayer(), Path(folder, identifier(model.name)[:100] + suffix)
        layer.customLayerData = {exact.KEY: json.dumps(copy, separators=(",", ":"))}
        layer.Export(inner := str(path.with_suffix(".usdc") if suffix == ".usdz" else path))
        if suffix == ".usdz":
            UsdUtils.CreateNewUsdzPackage(inner, str(path))
        return path.read_bytes(), (*report.findings, *meshed_findings(model, (HeightField,)))


def _stage(plain: Standard, report: Report) -> Any:
    model, draft = plain.model, Draft(plain.model.name)
    size = math.hypot(*model.gravity)
    down = tuple(part / size for part in model.gravity) if size else (0.0, 0.0, -1.0)
    world = draft.add(draft.stage.GetPseudoRoot(), "physicsScene", "PhysicsScene")
    put(world, {"gravityDirection": down, "gravityMagnitude": size}, "physics:")

    grouped: dict[str, list[Any]] = defaultdict(list)
    links: dict[str | None, Any] = {x.name: _body(draft, plain, x, grouped) for x in model.links}
    for link in model.links:
        note_unseen(
            report,
            link.name,
            _WHERE,
            beyond_materials(link.collisions) | {"gravity factor": link.gravity not in (0, 1)},
        )
    trees, joints = articulations(plain), {}
    inside = {joint.name for members in trees.values() for joint in members}
    loops = {joint.name for joint in model.tree.loops}
    for joint in plain.joints:
        regular, derived = joint.name not in inside, joint.name in loops
        joints[joint.name] = write_joint(draft, joint, links, regular=regular, derived=derived)
        if jointed_touch(model, joint.parent, joint.child):
            put(joints[joint.name], {"physics:collisionEnabled": True})
        note_unseen(report, joint.name, _WHERE, _features(joint))
        if regular and any(x.armature or x.damping or x.friction.static for x in joint.dofs):
            message = "It cannot be in an articulation, so PhysX ignores its friction and armature."
            report.warn("differs_from_physx", joint.name, message)
    for top, (first, *_) in trees.items():
        fixed = None in (first.parent, first.child)
        (joints[first.name] if fixed else links[top]).AddAppliedSchema("PhysicsArticulationRootAPI")

    writer = CouplingWriter(draft, plain, links, joints)
    for coupling in model.couplings:
        kind = type(coupling).__name__.lower() if isinstance(coupling, Mimic | Gear) else "tendon"
        note_unseen(
            report,
            part_name(coupling),
            _WHERE,
            {f"a {kind} that PhysX lacks": not writer.write(coupling)},
        )
    _filters(draft, model, links, grouped)
    note_unseen(report, model.name, _WHERE, {"contact margin": has_margin(model)})
    return draft.stage


def _body(draft: Draft, plain: Standard, link: Link, grouped: dict[str, list[Any]]) -> Any:
    """Return the prim of a link, and add its colliders to the groups that they name."""
    prim, velocity = draft.add(draft.top, link.name, "Xform"), plain.velocities[link.name]
    place(prim, Frame.from_matrix(plain.poses[link.name]))
    motion = {
        "rigidBodyEnabled": False if link.name in plain.floors else None,
        "kinematicEnabled": link.kinematic or None,
        "velocity": tuple(velocity[:3].tolist()) if velocity.any() else None,
        "angularVelocity": tuple((velocity[3:] / DEGREE).tolist()) if velocity.any() else None,
    }
    apply(prim, "PhysicsRigidBodyAPI", "physics:", motion)
    drag = {"linearDamping": link.linear_damping, "angularDamping": link.angular_damping}
    apply(prim, "PhysxRigidBodyAPI", "physxRigidBody:", drag | {"disableGravity": not link.gravity})
    moments, axes = principal(link.inertia)
    mass = {
        "mass": link.inertia.mass,
        "centerOfMass": link.inertia.center,
        "diagonalInertia": tuple(moments.clip(np.finfo(np.float32).tiny).tolist()),
        "principalAxes": quaternion(quaternion_from_matrix(axes)),
    }
    apply(prim, "PhysicsMassAPI", "physics:", mass)
    for shape in link.visuals:
        draft.shape(prim, shape, "visual")
    for shape in link.collisions:
        collider = draft.shape(prim, shape, "collider")
        apply(collider, "PhysicsCollisionAPI", "", {"purpose": "guide"})
        if isinstance(shape.geometry, Mesh):
            exact_fit = shape.collides_as is MeshForm.MESH and link.name in plain.unmoved
            kind = "convexDecomposition" if shape.collides_as is MeshForm.PARTS else "convexHull"
            approximation = {"approximation": "none" if exact_fit else kind}
            apply(collider, "PhysicsMeshCollisionAPI", "physics:", approximation)
        draft.bind_surface(collider, Material.of(shape))
        for name in shape.groups:
            grouped[name].append(collider)
    return prim


def _filters(
    draft: Draft, model: Model, links: dict[str | None, Any], grouped: dict[str, list[Any]]
) -> None:
    groups, apart = filters_of(model)
    prims = {x: draft.add(draft.scope("Filters"), x, "PhysicsCollisionGroup") for x in groups}
    for name, members in groups.items():
        includes = Usd.CollectionAPI(prims[name], "colliders").CreateIncludesRel()
        includes.SetTargets(
            [x.GetPath() for x in (*map(links.__getitem__, members), *grouped[name])]
        )
    for first, second in apart:
        put(prims[first], {"physics:filteredGroups": prims[second]})


def _features(joint: Joint) -> dict[str, object]:
    dofs, loads = joint.dofs, {dof.friction.load_coefficient for dof in joint.dofs}
    mixed = any(x.friction.load_coefficient and (x.friction.static or x.damping) for x in dofs)
    acting = any(x.driven or x.damping or x.friction.static or x.armature for x in dofs)
    return {
        "a cone beside other limits or drives": joint.cone and not has_true_cone(joint),
        "least distance": joint.distance_limit and joint.distance_limit.lower > 0,
        "drive or friction of a distance": joint.type is JointType.DISTANCE and acting,
        "load friction beside other friction": mixed or len(loads) > 1,
        "motion profile": any(dof.profile for dof in dofs),
        "behaviours": any(dof.behaviours for dof in dofs),
    }

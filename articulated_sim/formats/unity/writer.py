"""A model to Unity JSON, in the form that `JsonUtility` reads: flat, with objects for vectors."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from articulated_sim.formats.chains import hung_branches
from articulated_sim.formats.json_text import format_json
from articulated_sim.formats.materials import Material
from articulated_sim.formats.mesh_paths import relative_path
from articulated_sim.formats.names import claim_name
from articulated_sim.formats.rigid.body import principal
from articulated_sim.formats.unity import handedness
from articulated_sim.formats.unity import vocabulary as unity
from articulated_sim.formats.unity.colliders import DEFAULT_MATERIAL
from articulated_sim.formats.unity.losses import losses, written_mimics
from articulated_sim.formats.unity.stages import Stage, stages
from articulated_sim.model.dof import Dof, DriveMode
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.graph import Partition
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.joint import Joint
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import quaternion_from_matrix
from articulated_sim.model.shapes import Box, Capsule, Cylinder, Mesh, MeshForm, Shape, Sphere
from articulated_sim.model.tree import Branch

Json = dict[str, Any]
_MOST_BODIES = 64  # in one PhysX articulation
_MERGE = "Welded links can be merged: use convert --merge-welded, or merge_welded(model)."


def write_unity(model: Model, *, folder: Path) -> tuple[bytes, tuple[Finding, ...]]:
    """Return the document of a model, to lie in `folder`, and what Unity cannot hold."""
    bodies = list(_bodies(model, folder))
    mimics = written_mimics(model)
    for body in bodies:
        if mimic := mimics.get(body.get("jointName", "")):
            values = mimic.leader, mimic.multiplier, mimic.offset
            body["mimic"] = dict(zip(unity.MIMIC_KEYS, values, strict=True))
    document = {
        "format": unity.FORMAT,
        "version": unity.VERSION,
        "name": model.name,
        "gravity": _object(handedness.point_to_unity(model.gravity)),
        "bodies": bodies,
    }
    return format_json(document), (*losses(model), *_remarks(model, bodies))


def _remarks(model: Model, bodies: list[Json]) -> Iterator[Finding]:
    links = set(model.link_names)
    for body in bodies:
        if body["name"] not in links:
            role = f"the axis {body['jointName']!r}" if "parent" in body else "the world"
            message = f"Unity needs a body to stand for {role}, so this one is added."
            yield Finding("body_added", Severity.INFO, body["name"], message)
    light = [x["name"] for x in bodies if min(x["mass"], *x["inertiaTensor"].values()) <= 0]
    if light:
        message = (
            f"Unity needs a positive mass and inertia, which these lack: {', '.join(light)}. "
            f"Give them some. {_MERGE}"
        )
        yield Finding("mass_needed", Severity.WARNING, model.name, message)
    for root, count in _tree_sizes(bodies).items():
        if count > _MOST_BODIES:
            message = f"Its tree has {count} bodies, and Unity takes {_MOST_BODIES}. {_MERGE}"
            yield Finding("too_many_bodies", Severity.WARNING, root, message)


def _tree_sizes(bodies: list[Json]) -> dict[str, int]:
    """Return the number of bodies in each tree, by its root, which comes first."""
    trees = Partition((body["name"], body["parent"]) for body in bodies if "parent" in body)
    return {names[0]: len(names) for names in trees.sets(body["name"] for body in bodies)}


def _bodies(model: Model, folder: Path) -> Iterator[Json]:
    """Yield the roots, then the other bodies in the joints' order, which `dof_names` keeps."""
    taken = set(model.link_names)
    world = claim_name("world", taken)
    for root in model.roots:
        link = model.link(root.link)
        place = _frame("local", link.pose or IDENTITY)
        yield {"name": link.name, "immovable": not root.joint, **place, **_link(link, folder)}
    hung = hung_branches(model)
    if any(branch.parent is None for branch in hung.values()):
        yield {"name": world, "immovable": True, **_link(Link(world), folder)}
    for joint in model.joints:
        if branch := hung.get(joint.name):
            for link, body in _chain(model, branch, joint, world, taken):
                yield body | _link(link, folder)


def _chain(
    model: Model, branch: Branch, joint: Joint, world: str, taken: set[str]
) -> Iterator[tuple[Link, Json]]:
    """Yield a joint's bodies: a massless one in its frame for each stage but the last."""
    near, far = (joint.parent_frame, joint.child_frame)[:: -1 if branch.reversed else 1]
    parent, chain = branch.parent or world, stages(joint, reverse=branch.reversed)
    for stage in chain:
        if stage is chain[-1]:
            link, frame = model.link(branch.link), far
        else:
            link, frame = Link(claim_name(stage.name.replace("/", "_"), taken)), IDENTITY
        place = _frame("local", near @ frame.inverse()) | _frame("anchor", frame @ stage.anchor)
        yield link, {"name": link.name, "parent": parent, **place, **_joint(stage)}
        parent, near = link.name, IDENTITY


def _joint(stage: Stage) -> Json:
    body: Json = {"jointName": stage.name, "jointType": stage.kind}
    slides = stage.kind == unity.PRISMATIC
    locks = unity.LINEAR_LOCKS if slides else unity.ANGULAR_LOCKS
    if slides:
        body |= dict.fromkeys(locks, unity.LOCKED)
    moving = []
    for dof, lock, drive in zip(stage.dofs, locks, unity.DRIVES, strict=False):
        ends = dof.limit.lower, dof.limit.upper
        if ends == (0, 0) and stage.kind == unity.SPHERICAL:
            body[lock] = unity.LOCKED
            continue
        limited = ends != (-math.inf, math.inf)
        body[lock] = unity.LIMITED if limited else unity.FREE
        body[drive] = _drive(dof, 1.0 if slides else 180 / math.pi, limited)
        moving.append(dof)
    if moving:
        body["jointFriction"] = max(dof.friction.load_coefficient for dof in moving)
        if math.isfinite(fastest := max(dof.max_velocity for dof in moving)):
            body["maxJointVelocity"] = fastest
    for key, field in ("jointPosition", "position"), ("jointVelocity", "velocity"):
        if any(values := [getattr(dof, field) for dof in moving]):
            body[key] = values
    return body


def _drive(dof: Dof, unit: float, limited: bool) -> Json:
    numbers = {"forceLimit": dof.max_effort}
    if limited:
        numbers |= {"lowerLimit": unit * dof.limit.lower, "upperLimit": unit * dof.limit.upper}
    if drive := dof.drive:
        numbers |= {"stiffness": drive.stiffness, "damping": drive.damping}
        numbers["target"] = unit * (dof.position if drive.target is None else drive.target)
        numbers["targetVelocity"] = unit * drive.target_velocity
    data: Json = {key: _tidy(number) for key, number in numbers.items()}
    if drive and drive.mode is DriveMode.ACCELERATION:
        data["driveType"] = unity.ACCELERATION
    return data


def _link(link: Link, folder: Path) -> Json:
    body = {
        **_inertia(link.inertia),
        "useGravity": link.gravity > 0,
        "linearDamping": link.linear_damping,
        "angularDamping": link.angular_damping,
        "colliders": [_shape(shape, folder) | _surface(shape) for shape in link.collisions],
    }
    if link.visuals != link.collisions:
        body["visuals"] = [_shape(shape, folder) for shape in link.visuals]
    return body


def _inertia(inertia: Inertia) -> Json:
    moments, axes = principal(inertia)
    return {
        "mass": inertia.mass,
        "centerOfMass": _object(handedness.point_to_unity(inertia.center)),
        "inertiaTensor": _object(handedness.size_to_unity(moments.tolist())),
        "inertiaTensorRotation": _rotation(quaternion_from_matrix(axes)),
    }


def _shape(shape: Shape, folder: Path) -> Json:
    shape = shape.bounded()
    solid = shape.geometry
    data: Json = {"type": type(solid).__name__.lower()}
    if isinstance(solid, Mesh):
        data["mesh"] = relative_path(solid.path, folder) if solid.path else solid.uri
        data["scale"] = _object(handedness.size_to_unity(solid.scale))
    elif isinstance(solid, Box):
        data["size"] = _object(handedness.size_to_unity(solid.size))
    elif isinstance(solid, Sphere):
        data["radius"] = solid.radius
    elif isinstance(solid, Capsule | Cylinder):
        caps = 2 * solid.radius if isinstance(solid, Capsule) else 0.0
        data |= {"radius": solid.radius, "height": _tidy(solid.length + caps), "direction": 1}
    data["center"] = _object(handedness.point_to_unity(shape.frame.position))
    if shape.frame.rotation != IDENTITY.rotation:
        data["rotation"] = _rotation(shape.frame.rotation)
    if shape.color:
        data["color"] = _object(shape.color, "rgba")
    return {"name": shape.name, **data} if shape.name else data


def _surface(shape: Shape) -> Json:
    data: Json = {"convex": True} if shape.collides_as is MeshForm.HULL else {}
    if (material := Material.of(shape)) == DEFAULT_MATERIAL:
        return data
    numbers = {rule: number for number, rule in enumerate(unity.COMBINE_MODES.values())}
    frictions = {"staticFriction": material.static, "dynamicFriction": material.dynamic}
    data["material"] = ({} if shape.friction is None else frictions) | {
        "bounciness": material.restitution,
        "frictionCombine": numbers[material.friction_mixing.rule],
        "bounceCombine": numbers[material.restitution_mixing.rule],
    }
    return data


def _frame(prefix: str, frame: Frame) -> Json:
    position = _object(handedness.point_to_unity(frame.position))
    return {f"{prefix}Position": position, f"{prefix}Rotation": _rotation(frame.rotation)}


def _rotation(quaternion: Iterable[float]) -> Json:
    return _object(handedness.quaternion_to_unity(list(quaternion)))


def _object(numbers: Iterable[float], labels: str = "xyzw") -> Json:
    return dict(zip(labels, map(_tidy, numbers), strict=False))


def _tidy(number: float) -> float:
    """Drop the round-off that makes 170 degrees 169.99999999999997, and write infinity as Unity."""
    return float(f"{min(max(number, -unity.FLOAT_MAX), unity.FLOAT_MAX):.15g}") + 0.0

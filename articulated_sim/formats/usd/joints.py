"""The joints of a stage, and the articulations that they form."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim.errors import ModelError
from articulated_sim.formats.names import claim_name
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.rigid.axes import LOCKED, narrowed, with_x_along
from articulated_sim.formats.usd.dofs import Axes
from articulated_sim.formats.usd.prim import AXES, DEGREE, SIX_AXES, Prim, turn_of
from articulated_sim.formats.usd.scene import (
    JOINT_INSTANCER,
    Item,
    Scene,
    distinct_names,
    rigid_pose,
)
from articulated_sim.model.dof import UNLIMITED, Dof
from articulated_sim.model.frame import Frame, inverse_pose
from articulated_sim.model.joint import Cone, Joint, JointType
from articulated_sim.model.rotations import Array

JOINTS = tuple(
    f"Physics{kind}Joint"
    for kind in ("Fixed", "Revolute", "Prismatic", "Spherical", "Distance", "")
)


@dataclass(eq=False)
class Tie:
    """A joint prim, or one instance of it.

    Attributes:
        item: The prim, or its instancer.
        prim: What gives its settings.
        joint: A fixed joint with its name, bodies and frames, until `read_joint` has its axes.
        articulated: Whether it is part of an articulation.
    """

    item: Item
    prim: Prim
    joint: Joint
    articulated: bool = False


def find_ties(scene: Scene, report: Report) -> list[Tie]:
    """Return every joint with its two ends."""
    items = [item for item in scene.items if item.prim.type in (*JOINTS, JOINT_INSTANCER)]
    instancers = (item.prim for item in items if item.prim.type == JOINT_INSTANCER)
    copies = sum(len(prim.indices("physics:protoIndices")) for prim in instancers)
    limits.JOINTS.check(len(items) + copies)
    ties, names = [], distinct_names(items)
    taken = set(names.values())
    for item, name in names.items():
        with within(f"Joint {item.prim.path}"):
            if item.prim.type == JOINT_INSTANCER:
                found = [
                    (claim_name(f"{name}_{index}", taken), *instance)
                    for index, instance in enumerate(_instances(scene, item))
                ]
            else:
                sides = [(scene.target(item, f"physics:body{side}"), np.eye(4)) for side in "01"]
                found = [(name, item.prim, sides)]
            for label, prim, sides in found:
                if joint := _ends(scene, label, prim, sides):
                    ties.append(Tie(item, prim, joint))
                else:
                    message = "Its two ends are on one body, so it is left out. Check both."
                    report.warn("joint_unused", label, message)
    return ties


Side = tuple[Item | None, Array]  # what a joint names, and its instance's pose in that


def _instances(scene: Scene, item: Item) -> Iterator[tuple[Prim, list[Side]]]:
    prototypes = scene.prototypes(item.prim, "physics:prototypes", "physics:protoIndices")
    columns = [list(_instance_sides(scene, item, side, len(prototypes))) for side in "01"]
    for usd, *sides in zip(prototypes, *columns, strict=True):
        if (prim := scene.prim(usd)).type not in JOINTS:
            raise ModelError(f"its prototype {prim.path} is no joint. Name a joint.")
        yield prim, sides


def _instance_sides(scene: Scene, item: Item, side: str, count: int) -> Iterator[Side]:
    def column(name: str, *default: int) -> Any:
        name, width = f"physics:{name}", len(default)
        values = item.prim.rows(name, width) if default else item.prim.indices(name)
        if len(values) not in (0, count):
            raise ModelError(f"{name} has {len(values)} items. Give {count}, one for each joint.")
        return values if len(values) else np.array([default or 0] * count)

    role = f"physics:body{side}s"
    targets: dict[int, Item] = dict(
        enumerate(scene.find(path, item, role) for path in item.prim.targets(role))
    )
    if targets and targets[0].prim.type == "PointInstancer":
        targets = {copy.copy[-1][1]: copy for copy in targets[0].children}
    places, turns = column(f"localPos{side}s", 0, 0, 0), column(f"localRot{side}s", 0, 0, 0, 1)
    for index, place, turn in zip(column(f"body{side}Indices"), places, turns, strict=True):
        target = targets.get(int(index))
        if targets and target is None:
            raise ModelError(
                f"physics:body{side}Indices names the missing body {index:g}. Correct it."
            )
        if target and not target.body:  # a prototype may hold its body lower down
            target = next((below for below in target.tree() if below.body), target)
        pose = turn_of(turn)
        pose[:3, 3] = place
        yield target, pose


def _ends(scene: Scene, name: str, prim: Prim, sides: list[Side]) -> Joint | None:
    links, frames = [], []
    for side, (target, instance) in enumerate(sides):
        world, body = (target.world, target.body) if target else (scene.world, None)
        pose = rigid_pose(world) @ instance @ prim.rotation(f"physics:localRot{side}")
        pose[:, 3] = world @ instance @ (*prim.vector(f"physics:localPos{side}"), 1.0)
        links.append(body.name if body else None)
        frames.append(Frame.from_matrix(inverse_pose(body.pose) @ pose if body else pose))
    if links[0] == links[1]:
        return None
    return Joint(
        name,
        JointType.FIXED,
        *links,
        parent_frame=frames[0],
        child_frame=frames[1],
        closes_loop=bool(prim.value("physics:excludeFromArticulation")),
        break_force=prim.number("physics:breakForce", math.inf) * scene.units.effort(False),
        break_torque=prim.number("physics:breakTorque", math.inf) * scene.units.effort(True),
        enabled=bool(prim.value("physics:jointEnabled", True)),
    )


def find_articulations(scene: Scene, ties: list[Tie]) -> dict[Item, list[str]]:
    """Return the links of each articulation by its root, and set `Tie.articulated`."""
    moving = {item.body.name for item in scene.items if item.body and not item.body.static}
    at_link, found = defaultdict(list), {}
    for tie in ties:
        if tie.joint.enabled and not tie.joint.closes_loop:
            for link in tie.joint.parent, tie.joint.child:
                at_link[link].append(tie)
    for root in (item for item in scene.items if item.prim.has("PhysicsArticulationRootAPI")):
        if not root.prim.value("physxArticulation:articulationEnabled", True):
            continue
        below = dict.fromkeys(root.tree())
        seeds = [item.body.name for item in below if item.body]
        seeds += [x for t in ties if t.item in below for x in (t.joint.parent, t.joint.child) if x]
        links = [link for link in dict.fromkeys(seeds) if link in moving]
        unseen = moving - set(links)
        for link in links:
            for tie in at_link[link]:
                tie.articulated = True
                for end in tie.joint.parent, tie.joint.child:
                    if end and end in unseen:
                        unseen.remove(end)
                        links.append(end)
        found[root] = links
    return found


def read_joint(scene: Scene, tie: Tie, report: Report) -> Joint:
    """Return the joint with its type and its axes."""
    prim, ends = tie.prim, tie.joint
    axes = Axes(prim, ends.name, scene.units, tie.articulated, report)
    if tie.articulated and ends.breakable:
        axes.applied_anyway("a break force")
    if prim.type in ("PhysicsRevoluteJoint", "PhysicsPrismaticJoint"):
        return _one_axis(ends, axes, turns=prim.type == "PhysicsRevoluteJoint")
    if prim.type == "PhysicsSphericalJoint":
        return _spherical(ends, axes)
    if prim.type == "PhysicsDistanceJoint":
        return _distance(ends, axes)
    return _six_axes(ends, axes) if prim.type == "PhysicsJoint" else ends


def _axis(prim: Prim) -> int:
    return AXES.index(prim.choice("physics:axis", AXES, "X"))


def _one_axis(ends: Joint, axes: Axes, *, turns: bool) -> Joint:
    prim, label = axes.prim, "angular" if turns else "linear"
    lower, upper = (prim.number(f"physics:{end}Limit") for end in ("lower", "upper"))
    if turns and math.isinf(lower) != math.isinf(upper):
        axes.applied_anyway("a one-sided angle limit")
    dof = axes.dof(label, turns, axes.limit(label, turns, lower, upper))
    kind = JointType.REVOLUTE if turns else JointType.PRISMATIC
    return replace(ends, type=kind, axis=np.eye(3)[_axis(prim)].tolist(), dofs=(dof,))


def _spherical(ends: Joint, axes: Axes) -> Joint:
    axis, cone = _axis(axes.prim), None
    swings = [axes.prim.number(f"physics:coneAngle{index}Limit") for index in "01"]
    ranges = [UNLIMITED] * 3
    if min(swings) >= 0 and not axes.articulated and all(0 < swing < 180 for swing in swings):
        cone = Cone(swings[0] * DEGREE, swings[1] * DEGREE, **axes.softness("cone", True))
    elif min(swings) >= 0:
        ranges[1:] = [axes.limit("cone", True, -x, x) if x < 180 else UNLIMITED for x in swings]
    dofs = [axes.dof(SIX_AXES[3 + (axis + i) % 3], True, ranges[i]) for i in range(3)]
    return replace(with_x_along(ends, axis), type=JointType.SPHERICAL, dofs=tuple(dofs), cone=cone)


def _distance(ends: Joint, axes: Axes) -> Joint:
    prim = axes.prim
    lower, upper = (prim.number(f"physics:{end}Distance") for end in ("min", "max"))
    limit = axes.limit(
        "distance", False, lower if lower >= 0 else -math.inf, upper if upper >= 0 else math.inf
    )
    spring = "physxPhysicsDistanceJoint:spring"
    if prim.value(f"{spring}Enabled"):
        stiffness, damping = (
            prim.number(spring + x) * axes.units.mass for x in ("Stiffness", "Damping")
        )
        limit = replace(limit, stiffness=stiffness, damping=damping)
    return replace(ends, type=JointType.DISTANCE, dofs=(Dof(limit=limit, passive=True),))


def _six_axes(ends: Joint, axes: Axes) -> Joint:
    prim, dofs, distance = axes.prim, [], None
    for label in SIX_AXES:
        turns = label.startswith("rot")
        lower = prim.number(f"limit:{label}:physics:low", -math.inf)
        upper = prim.number(f"limit:{label}:physics:high", math.inf)
        limit = LOCKED.limit if lower > upper else axes.limit(label, turns, lower, upper)
        dofs.append(LOCKED if limit == LOCKED.limit else axes.dof(label, turns, limit))
    if 0 <= (reach := prim.number("limit:distance:physics:high", math.inf)) < math.inf:
        distance = axes.limit("distance", False, -math.inf, reach)
    if axes.articulated and dofs[:3] != [LOCKED] * 3:
        axes.applied_anyway("a D6 joint's translation")
    return narrowed(ends, dofs, distance=distance)

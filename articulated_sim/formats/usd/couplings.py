"""PhysX's mimic joints, gears, racks and tendons, and Newton's mimic joints."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from articulated_sim.errors import ModelError
from articulated_sim.formats.names import claim_name
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.usd.joints import Tie
from articulated_sim.formats.usd.prim import DEGREE, SIX_AXES, Prim
from articulated_sim.formats.usd.scene import Item, Scene
from articulated_sim.model.couplings import (
    Attachment,
    Coupling,
    FixedTendon,
    Gear,
    Mimic,
    SpatialTendon,
)
from articulated_sim.model.dof import UNLIMITED, Limit
from articulated_sim.model.frame import inverse_pose
from articulated_sim.model.joint import AXIS_LABELS, Joint, JointType
from articulated_sim.model.rotations import Array

GEAR, RACK = "PhysxPhysicsGearJoint", "PhysxPhysicsRackAndPinionJoint"
FIXED_ROOT, FIXED_AXIS = "PhysxTendonAxisRootAPI", "PhysxTendonAxisAPI"
SPATIAL_ROOT, SPATIAL_POINT, SPATIAL_LEAF = (
    f"PhysxTendonAttachment{kind}API" for kind in ("Root", "", "Leaf")
)
LABELS = dict(zip(SIX_AXES, AXIS_LABELS[JointType.SIX_AXIS], strict=True))


def rack_side(hinge: Array, slide: Array, pinion_to_rack: Array) -> float:
    """Return 1 if the rack advances as the pinion turns forward, or -1, from world vectors."""
    return -1.0 if np.cross(hinge, pinion_to_rack) @ slide < -1e-9 else 1.0


class Couplings:
    """Reads the couplings between joints that have been read."""

    def __init__(self, scene: Scene, ties: list[Tie], report: Report) -> None:
        self._scene, self._ties, self._report = scene, ties, report
        self._units, self._tendons = scene.units, set[str]()
        self._joints = {tie.item: tie.joint for tie in ties}
        self._poses = {item.body.name: item.body.pose for item in scene.items if item.body}

    def __iter__(self) -> Iterator[Coupling]:
        for item in self._scene.items:
            prim = item.prim
            with within(prim.path):
                if prim.type in (GEAR, RACK) and prim.value("physics:jointEnabled", True):
                    yield self._gear(item)
                for name in prim.instances(SPATIAL_ROOT):
                    if prim.value(f"physxTendon:{name}:tendonEnabled", True):
                        yield self._spatial(item, name)
                if item not in self._joints:
                    continue
                for axis in prim.instances("PhysxMimicJointAPI"):
                    yield self._mimic(item, axis)
                if prim.has("NewtonMimicAPI") and prim.value("newton:mimicEnabled", True):
                    mimics = list(self._newton_mimics(item))  # a stage may say it in both ways
                    yield from () if prim.instances("PhysxMimicJointAPI") else mimics
                for name in prim.instances(FIXED_ROOT):
                    if prim.value(f"physxTendon:{name}:tendonEnabled", True):
                        yield self._fixed(item, name)

    def _joint(self, item: Item, *relationships: str) -> Joint:
        targets = [self._scene.target(item, name) for name in relationships]
        if (target := next(filter(None, targets), None)) not in self._joints:
            raise ModelError(f"{relationships[0]} names no joint. Name one.")
        return self._joints[target]

    def _mimic(self, item: Item, axis: str) -> Mimic:
        prim, prefix = item.prim, f"physxMimicJoint:{axis}:"
        reference = self._joint(item, f"{prefix}referenceJoint")
        follower, own = self._entry(self._joints[item], axis)
        leader, other = self._entry(reference, prim.value(f"{prefix}referenceJointAxis", "rotX"))
        frequency, ratio = (prim.number(prefix + x) for x in ("naturalFrequency", "dampingRatio"))
        soft = frequency > 0 and ratio > 0
        return Mimic(
            follower,
            leader,
            multiplier=-prim.number(f"{prefix}gearing", 1.0) * own / other,
            offset=0.0 - prim.number(f"{prefix}offset") * own,
            natural_frequency=frequency if soft else 0.0,
            damping_ratio=ratio if soft else 0.0,
        )

    def _newton_mimics(self, item: Item) -> Iterator[Mimic]:
        own, other = self._joints[item], self._joint(item, "newton:mimicJoint")
        if len(own.dofs) != len(other.dofs):
            raise ModelError("newton:mimicJoint has another number of axes. Name a joint like it.")
        factor = item.prim.number("newton:mimicCoef1", 1.0)
        offset = item.prim.number("newton:mimicCoef0")
        for index, (follower, leader) in enumerate(
            zip(own.dof_names, other.dof_names, strict=True)
        ):
            unit = self._units.travel(own.turns[index])
            yield Mimic(follower, leader, multiplier=factor, offset=offset * unit)

    def _entry(self, joint: Joint, axis: str = "") -> tuple[str, float]:
        """Return the name of a joint's axis, and the unit of its position."""
        name = joint.name if len(joint.dofs) == 1 else f"{joint.name}/{LABELS.get(axis)}"
        if name not in joint.dof_names:
            raise ModelError(
                f"the {joint.type} joint {joint.name!r} has no {axis or 'single'} axis to couple. "
                "Name a revolute or a prismatic joint."
            )
        return name, self._units.travel(joint.turns[joint.dof_names.index(name)])

    def _gear(self, item: Item) -> Gear:
        prim, signs, points = item.prim, [], []
        keys = ("hinge0", "hinge1") if prim.type == GEAR else ("hinge", "prismatic")
        joints = [self._joint(item, f"physics:{key}", f"physxGearJoint:{key}") for key in keys]
        (leader, turn), (follower, travel) = map(self._entry, joints)
        for side, joint in enumerate(joints):
            target = self._scene.target(item, f"physics:body{side}")
            # The law is about the wheels, and a joint's position is its second body's.
            signs.append(-1 if target and target.body and target.body.name == joint.parent else 1)
            world = target.world if target else self._pose(joint.child)
            points.append((world @ (*prim.vector(f"physics:localPos{side}"), 1.0))[:3])
        if prim.type == GEAR:
            older = prim.number("physxGearJoint:gearRatio", 1.0)
            ratio = -prim.number("physics:gearRatio", older)
        elif degrees := prim.number("physics:ratio", 1.0):
            hinge, slide = (
                (self._pose(j.parent) @ j.parent_frame.matrix)[:3, :3] @ j.axis for j in joints
            )
            ratio = rack_side(hinge, slide, points[1] - points[0]) * travel / (degrees * turn)
        else:
            raise ModelError("physics:ratio is 0. Give the pinion's degrees for a unit of length.")
        return Gear(follower, leader, ratio=ratio * signs[0] * signs[1])

    def _pose(self, link: str | None) -> Array:
        return np.eye(4) if link is None else self._poses[link]

    def _fixed(self, root: Item, name: str) -> FixedTendon:
        prefix, length = f"physxTendon:{name}:", self._units.length
        members = [tie for tie in self._ties if name in tie.prim.instances(FIXED_ROOT, FIXED_AXIS)]
        weights, shares = {}, []
        for tie in _adjoining(members, self._joints[root]):
            entry, travel = self._entry(tie.joint)
            weights[entry] = tie.prim.number(f"{prefix}gearing", 1.0) * length / travel
            share = tie.prim.number(f"{prefix}forceCoefficient", 1.0)
            shares.append(share * length if travel == DEGREE else share)
        # Efforts that are in proportion to the gearing are those of a spring, only scaled.
        gearing = np.array(list(weights.values()))
        scale = shares @ gearing / (gearing @ gearing or 1.0)
        if scale < 0 or not np.allclose(shares, scale * gearing, rtol=1e-4, atol=0):
            message = (
                "Its force coefficients are not in proportion to its gearing, and so would make "
                "energy. It pulls by its gearing. Give coefficients of the gearing per radian."
            )
            self._report.warn("tendon_not_conservative", name, message)
            scale = 1.0
        gain = self._units.mass * (1.0 if math.isclose(scale, 1, rel_tol=1e-6) else scale)
        return FixedTendon(
            claim_name(name, self._tendons),
            tuple(weights.items()),
            rest_length=root.prim.number(f"{prefix}restLength") * length,
            limit=self._range(
                root.prim, prefix, root.prim.number(f"{prefix}limitStiffness") * gain
            ),
            **self._spring(root.prim, prefix, gain),
        )

    def _spring(self, prim: Prim, prefix: str, gain: float) -> dict[str, float]:
        gains = {key: prim.number(prefix + key) * gain for key in ("stiffness", "damping")}
        return gains | {"offset": prim.number(f"{prefix}offset") * self._units.length}

    def _range(self, prim: Prim, prefix: str, stiffness: float) -> Limit:
        lower = prim.number(f"{prefix}lowerLimit", -math.inf) * self._units.length
        upper = prim.number(f"{prefix}upperLimit", math.inf) * self._units.length
        bounded = stiffness and (math.isfinite(lower) or math.isfinite(upper))
        return Limit(lower, upper, stiffness=stiffness) if bounded else UNLIMITED

    def _spatial(self, root: Item, name: str) -> SpatialTendon:
        prefix, taken = f"physxTendon:{name}:", set[str]()
        stiffness = root.prim.number(f"{prefix}limitStiffness") * self._units.mass
        points: list[Attachment] = []
        queue: list[tuple[Item, str, str | None, Array | None, float]] = [
            (root, name, None, None, 0.0)
        ]
        for item, label, parent, before, span in queue:
            prim, own = item.prim, f"physxTendon:{label}:"
            link = item.body.name if item.body else None
            here = item.world @ (*prim.vector(f"{own}localPos"), 1.0)
            weight = 1.0 if before is None else prim.number(f"{own}gearing", 1.0)
            span += 0.0 if before is None else weight * math.dist(here, before)
            position = (inverse_pose(self._pose(link)) @ here)[:3].tolist()
            point = Attachment(
                claim_name(label, taken), link, position, parent=parent, weight=weight
            )
            following = self._following(item, label)
            if not following and before is not None:
                rest = prim.number(f"{own}restLength", -1.0) * self._units.length
                limit = self._range(prim, own, stiffness)
                point = replace(point, rest_length=rest if rest >= 0 else span, limit=limit)
            points.append(point)
            queue += [(*after, point.name, here, span) for after in following]
        spring = self._spring(root.prim, prefix, self._units.mass)
        tendon = SpatialTendon(claim_name(name, self._tendons), tuple(points), **spring)
        if any(len(path) > 2 or path[-1].weight != 1 for path in tendon.paths):
            message = "PhysX pulls only its two ends. Here it pulls every point, by its gearing."
            self._report.inform("differs_from_physx", tendon.name, message)
        return tendon

    def _following(self, item: Item, label: str) -> list[tuple[Item, str]]:
        """Return the attachments whose parent is the given one. A root has no parent."""
        return [
            (other, name)
            for other in self._scene.items
            for name in other.prim.instances(SPATIAL_POINT, SPATIAL_LEAF)
            if name not in other.prim.instances(SPATIAL_ROOT)
            and other.prim.value(f"physxTendon:{name}:parentAttachment") == label
            and self._scene.target(other, f"physxTendon:{name}:parentLink") is item
        ]


def _adjoining(members: list[Tie], root: Joint) -> list[Tie]:
    """Of the joints that carry a tendon's name, leave out those of another tendon of that name."""
    roots = [tie for tie in members if tie.prim.instances(FIXED_ROOT)]
    if len(roots) == 1:
        return members
    links: set[str | None] = {root.parent, root.child} - {None}
    for _ in members:
        touching = [t.joint for t in members if links & {t.joint.parent, t.joint.child}]
        links |= {end for joint in touching for end in (joint.parent, joint.child)} - {None}
    return [tie for tie in members if links & {tie.joint.parent, tie.joint.child}]

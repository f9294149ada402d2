"""From MJCF's bodies to links and joints. Several joints of one body get massless links between."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from articulated_sim.formats.mjcf.compiled import Compiled, frame
from articulated_sim.formats.names import claim_name
from articulated_sim.model.dof import UNLIMITED, Dof, Friction, Limit, Spring
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.provenance import Provenance, Source
from articulated_sim.model.rotations import Array, vector_from_matrix
from articulated_sim.model.shapes import Shape

_TYPES = {
    "free": JointType.FREE,
    "ball": JointType.SPHERICAL,
    "slide": JointType.PRISMATIC,
    "hinge": JointType.REVOLUTE,
}
_NOTHING = Inertia(provenance=Provenance(mass=Source.PINNED))
Shapes = Mapping[int, Sequence[Shape]]  # by body


def read_bodies(source: Compiled, visuals: Shapes, collisions: Shapes) -> Iterator[Link | Joint]:
    """Yield the links and the joints, so that `dof_names` has the order of MuJoCo's ``qvel``."""
    m = source.m
    for body, name in enumerate(source.bodies):
        pose = frame(m.body_pos[body], m.body_quat[body])
        inertia = Inertia(m.body_mass[body], moments=m.body_inertia[body])
        link = Link(
            name,
            inertia=inertia.moved(frame(m.body_ipos[body], m.body_iquat[body])),
            visuals=tuple(visuals.get(body, ())),
            collisions=tuple(collisions.get(body, ())),
            gravity=1 - m.body_gravcomp[body] if m.body_gravcomp[body] else True,
        )
        if m.body_mocapid[body] >= 0:
            yield replace(link, kinematic=True, pose=pose)
        elif body or link.visuals or link.collisions or m.nbody == 1:
            yield link
            yield from _mounting(source, body, pose)


def _mounting(source: Compiled, body: int, pose: Frame) -> Iterator[Link | Joint]:
    m, name = source.m, source.bodies[body]
    parent, first, count = (
        source.link(m.body_parentid[body]),
        m.body_jntadr[body],
        m.body_jntnum[body],
    )
    if not count:
        weld = claim_name(f"{name}_mount", source.joint_names)
        yield Joint(weld, JointType.FIXED, parent, name, parent_frame=pose)
    for j in range(first, first + count):
        child = name
        if j < first + count - 1:
            child = claim_name(f"{name}_{source.joints[j]}", source.link_names)
            yield Link(child, inertia=_NOTHING)
        yield _joint(source, j, parent, child, pose)
        parent, pose = child, IDENTITY


def positions_of(source: Compiled, j: int, qpos: Array) -> Array:
    """Return a joint's entries, from MuJoCo's positions."""
    kind, values = source.kind("Joint", source.m.jnt_type[j]), qpos[source.m.jnt_qposadr[j] :]
    if kind in ("slide", "hinge"):
        return values[:1]
    slides = 3 * (kind == "free")
    rotation = frame((0, 0, 0), values[slides : slides + 4]).matrix[:3, :3]
    return np.concatenate([values[:slides], vector_from_matrix(rotation)])


def _joint(source: Compiled, j: int, parent: str | None, child: str, pose: Frame) -> Joint:
    m, name = source.m, source.joints[j]
    kind, anchor = _TYPES[source.kind("Joint", m.jnt_type[j])], Frame(m.jnt_pos[j])
    starts, rests = (positions_of(source, j, qpos) for qpos in (m.qpos0, m.qpos_spring))
    dofs = tuple(
        _dof(source, j, m.jnt_dofadr[j] + axis, start, rest)
        for axis, (start, rest) in enumerate(zip(starts, rests, strict=True))
    )
    if kind is JointType.FREE:
        if dofs[0].spring and rests[3:].any():
            source.lacks(name, "A free joint's spring about a turned pose", "acts on each entry")
        return Joint(name, kind, parent, child, dofs=dofs)
    joint = Joint(
        name, kind, parent, child, parent_frame=pose @ anchor, child_frame=anchor, dofs=dofs
    )
    if kind is JointType.SPHERICAL:
        if dofs[0].limit != UNLIMITED:
            source.lacks(name, "A limit on a ball's whole angle", "bounds each of its entries")
        return joint
    joint = replace(joint, axis=m.jnt_axis[j])
    if not starts[0]:
        return joint
    # At its `ref`, the joint has the pose as drawn.
    return replace(
        joint, parent_frame=joint.parent_frame @ Frame.from_matrix(joint.motion(-starts))
    )


def _dof(source: Compiled, j: int, k: int, start: float, rest: float) -> Dof:
    m, limit, most = source.m, UNLIMITED, math.inf
    if m.jnt_limited[j] and source.on("constraint", "limit"):
        lower, upper = m.jnt_range[j]
        limit = Limit(-upper if source.kind("Joint", m.jnt_type[j]) == "ball" else lower, upper)
    if m.jnt_actfrclimited[j]:
        most = abs(m.jnt_actfrcrange[j]).max()
        if m.jnt_actfrcrange[j].sum():
            source.lacks(source.joints[j], "A lopsided actuatorfrcrange", f"is taken as {most:g}")
    stiffness = m.jnt_stiffness[j] * source.on("spring")
    grip = m.dof_frictionloss[k] * source.on("constraint", "frictionloss")
    damping, armature = reflected(source, "joint", j)
    return Dof(
        position=start,
        limit=limit,
        max_effort=most,
        damping=(m.dof_damping[k] + damping) * source.on("damper"),
        friction=Friction(static=grip, dynamic=grip),
        spring=Spring(stiffness, rest) if stiffness else None,
        armature=m.dof_armature[k] + armature,
    )


def reflected(source: Compiled, kind: str, index: int) -> tuple[float, float]:
    """Return the damping and the armature that its actuators give a "joint" or a "tendon"."""
    m, total = source.m, np.zeros(2)
    own = (m.actuator_damping != 0) | (m.actuator_armature != 0)
    for a in np.flatnonzero(own & (m.actuator_trnid[:, 0] == index)):
        if source.kind("Trn", m.actuator_trntype[a]).startswith(kind):
            gear = m.actuator_gear[m.actuator_outadr[a], 0]
            total += gear * gear * np.array([m.actuator_damping[a], m.actuator_armature[a]])
    return total[0], total[1]

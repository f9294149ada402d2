"""A joint of ours as the hinges, slides and ball of one MJCF body, which is drawn at its start."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from articulated_sim.formats.mjcf.draft import RIGID, Draft, add, finite, wxyz
from articulated_sim.model.dof import UNLIMITED, Dof, DriveMode, Envelope
from articulated_sim.model.frame import Frame, inverse_pose
from articulated_sim.model.joint import AXIS_LABELS, BALL_TYPES, Joint, JointType
from articulated_sim.model.rotations import Array, matrix_from_vector

Values = Mapping[str, float]  # by axis
Convert = Callable[[Values, Values], tuple[Any, Any]]  # positions and velocities to qpos and qvel


class _Stage(NamedTuple):
    kind: str
    axes: tuple[str, ...]
    direction: Array

    def motion(self, values: Values, sign: float) -> Array:
        pose, entries = np.eye(4), sign * np.array([values[axis] for axis in self.axes])
        if self.kind == "slide":
            pose[:3, 3] = entries * self.direction
        else:
            pose[:3, :3] = matrix_from_vector(entries * self.direction)
        return pose


def is_plain(draft: Draft, joint: Joint) -> bool:
    """Return whether nothing acts on a joint's axes."""
    bare = (replace(dof, position=0.0, velocity=0.0, passive=False) for dof in joint.dofs)
    return all(dof == Dof() for dof in bare) and draft.used.isdisjoint(joint.dof_names)


def write_joint(
    draft: Draft, body: Element, joint: Joint, *, reverse: bool, top: bool
) -> dict[Element, Convert]:
    """Add a joint to the body of its child, or of its parent if `reverse`."""
    if len(joint.dofs) == 6 and top and not reverse and is_plain(draft, joint):
        return {add(body, "freejoint", name=joint.name): lambda q, v: _free_state(joint, q, v)}
    sign, stages = -1.0 if reverse else 1.0, _stages(draft, joint)
    frame, placed = (joint.parent_frame if reverse else joint.child_frame).matrix, []
    for stage in stages if reverse else stages[::-1]:
        placed.append((stage, frame))
        frame = frame @ inverse_pose(stage.motion(draft.start, sign))
    written = {}
    for stage, frame in placed[::-1]:
        dof = draft.model.dof(axis := stage.axes[0])
        if dof.limit.locked and len(stages) > 1 and axis not in draft.used:
            continue
        name, anchor = joint.name if stage.kind == "ball" else axis, frame[:3, 3]
        element = add(body, "joint", name=name, type=stage.kind, pos=anchor, **_passive(dof))
        if stage.kind != "ball":
            _write_axis(draft, element, axis, sign * frame[:3, :3] @ stage.direction)
        written[element] = _converter(stage, frame[:3, :3], sign, draft.start)
    return written


def _stages(draft: Draft, joint: Joint) -> list[_Stage]:
    stages = []
    for label, axis in zip(AXIS_LABELS[joint.type], joint.dof_names, strict=True):
        direction = (
            np.array(joint.axis) if len(joint.dofs) == 1 else np.eye(3)["xyz".index(label[-1])]
        )
        stages.append(_Stage("hinge" if label[0] == "r" else "slide", (axis,), direction))
    if joint.type not in BALL_TYPES:
        return stages
    axes, dofs = joint.dof_names[-3:], joint.dofs[-3:]
    alike = all(_passive(dof) == _passive(dofs[0]) for dof in dofs) and not any(
        dof.limit != UNLIMITED
        or dof.driven
        or (dof.spring and (dof.spring.rest or dof.position))
        or axis in draft.used
        for axis, dof in zip(axes, dofs, strict=True)
    )
    if alike:
        return [*stages[:-3], _Stage("ball", axes, np.ones(3))]
    if sum(not dof.limit.locked for dof in dofs) > 1:
        message = (
            "MJCF's ball has no laws for single axes, so it is written as hinges, whose angles "
            "are not a rotation vector."
        )
        draft.report.warn("joint_split", joint.name, message)
    return stages


def _passive(dof: Dof) -> dict[str, float | None]:
    return {
        "damping": dof.damping or None,
        "armature": dof.armature or None,
        "frictionloss": dof.friction.dynamic or None,
        "stiffness": dof.spring.stiffness if dof.spring else None,
    }


def _write_axis(draft: Draft, element: Element, axis: str, direction: Array) -> None:
    dof, start = draft.model.dof(axis), draft.start[axis]
    limit, most = dof.limit, dof.max_effort
    bounded = not limit.locked and limit.lower < limit.upper
    extra = add(
        Element(""),
        "joint",
        axis=direction,
        ref=start or None,
        springref=dof.spring.rest if dof.spring else None,
        range=finite((limit.lower, limit.upper)) if bounded else None,
        actuatorfrcrange=finite((-most, most)) if most else None,
    )
    element.attrib |= extra.attrib
    if not bounded:
        draft.add("equality", "joint", joint1=axis, **RIGID)
    draft.axes.add(axis)


def _converter(stage: _Stage, axes: Array, sign: float, start: Values) -> Convert:
    def convert(positions: Values, velocities: Values) -> tuple[Any, Any]:
        rates = np.array([velocities[axis] for axis in stage.axes])
        if stage.kind != "ball":
            return [positions[stage.axes[0]]], rates
        drawn, now = (stage.motion(values, sign) for values in (start, positions))
        turn = np.eye(4)
        turn[:3, :3] = axes @ drawn[:3, :3].T @ now[:3, :3] @ axes.T
        spin = now[:3, :3].T @ rates if sign > 0 else -rates
        return wxyz(Frame.from_matrix(turn)), axes @ spin

    return convert


def _free_state(joint: Joint, positions: Values, velocities: Values) -> tuple[Any, Any]:
    q, v = (
        np.array([values[axis] for axis in joint.dof_names]) for values in (positions, velocities)
    )
    anchor = joint.parent_frame.matrix @ joint.motion(q)
    pose = anchor @ inverse_pose(joint.child_frame.matrix)
    velocity, spin = v.reshape(2, 3) @ joint.parent_frame.matrix[:3, :3].T
    velocity = velocity + np.cross(spin, pose[:3, 3] - anchor[:3, 3])
    return [*pose[:3, 3], *wxyz(Frame.from_matrix(pose))], [*velocity, *spin @ pose[:3, :3]]


def note_joint(draft: Draft, joint: Joint) -> None:
    """Name what a joint has that MJCF lacks."""
    dofs = joint.dofs
    draft.lacks(
        joint.name,
        {
            "cone": joint.cone,
            "distance limit": joint.distance_limit,
            "break force": joint.breakable,
            "a limit's own softness or bounce": any(
                x.limit.soft or x.limit.restitution for x in dofs
            ),
            "maximum velocity": any(math.isfinite(x.max_velocity) for x in dofs),
            "performance envelope": any(x.envelope != Envelope() for x in dofs),
            "static or load friction": any(
                x.friction.static != x.friction.dynamic or x.friction.load_coefficient for x in dofs
            ),
            "a drive's gains per unit of inertia": any(
                x.drive and x.drive.mode is DriveMode.ACCELERATION for x in dofs
            ),
            "motion profile": any(x.profile for x in dofs),
            "friction or armature of a distance": joint.type is JointType.DISTANCE
            and (dofs[0].friction.static or dofs[0].armature),
        },
    )

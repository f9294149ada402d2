"""Loops that start open, that cannot close, or that have too many drives."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from articulated_sim._optional import require
from articulated_sim.engine.analysis import WIDEST_MISFIT
from articulated_sim.errors import MissingDependencyError
from articulated_sim.mechanism.checks.diagnosis import Defect, defect, fixable
from articulated_sim.model.couplings import Gear, Mimic
from articulated_sim.model.dof import UNLIMITED
from articulated_sim.model.findings import Severity
from articulated_sim.model.frame import Frame, inverse_pose
from articulated_sim.model.graph import Partition
from articulated_sim.model.joint import AXIS_LABELS, BALL_TYPES, Joint, JointType
from articulated_sim.model.model import Model
from articulated_sim.model.poses import tree_poses
from articulated_sim.model.rotations import Array, matrix_with_z, vector_from_matrix

if TYPE_CHECKING:
    from articulated_sim.mechanism.mechanism import Mechanism

_TOLERANCE = 1e-6  # m or rad, as a mechanism's
# Up to these, the parts lie where they belong and an anchor is sloppy. Beyond, the pose is open.
_SLOPPY_GAP = 0.05  # of the distance across all joints
_SLOPPY_ANGLE = math.radians(15)


class _Misfit(NamedTuple):
    """How a joint's child frame misses the nearest one that the joint allows, at the start."""

    joint: Joint
    shift: Array  # in the child frame
    turn: Array

    @property
    def gap(self) -> float:
        return math.hypot(*self.shift)

    @property
    def angle(self) -> float:
        return math.hypot(*vector_from_matrix(self.turn))


def loop_defects(model: Model) -> Iterator[Defect]:
    """Yield what is wrong with how the joints connect the links."""
    poses = tree_poses(model)
    misfits = [_misfit(joint, poses) for joint in model.tree.loops if joint.enabled]
    misfits = [misfit for misfit in misfits if max(misfit.gap, misfit.angle) > _TOLERANCE]
    loose = {m.joint.name for m in misfits if m.joint.child is None and _is_unplaced(m.joint)}
    yield from _worldly(model, loose)
    if not model.tree.loops:
        yield from _driven_followers(model)
        return
    try:
        require("llvmlite", purpose="articulated_sim.mechanism.Mechanism")
        from articulated_sim.mechanism.mechanism import Mechanism

        mechanism = Mechanism(model)
    except MissingDependencyError as error:
        yield defect("loops_unchecked", model.name, f"Its loops are not checked: {error}")
        return
    anchors = [(poses[j.parent] @ j.parent_frame.matrix)[:3, 3] for j in model.joints]
    size = math.hypot(*np.ptp(anchors, axis=0))
    sloppy = all(m.gap <= _SLOPPY_GAP * size and _is_tilted(m) for m in misfits)
    for misfit in misfits:
        if misfit.joint.name not in loose:
            yield from _open_joint(misfit, mechanism, sloppy=sloppy and not loose)
    yield from _unclosed(mechanism) if mechanism.solution.blame else _overactuated(mechanism)


def _misfit(joint: Joint, poses: dict[str | None, Array]) -> _Misfit:
    near = poses[joint.parent] @ joint.parent_frame.matrix
    found = inverse_pose(near) @ poses[joint.child] @ joint.child_frame.matrix
    rotation, position = found[:3, :3], found[:3, 3]
    return _Misfit(
        joint,
        rotation.T @ (_allowed_position(joint, position) - position),
        rotation.T @ _allowed_rotation(joint, rotation),
    )


def _allowed_position(joint: Joint, position: Array) -> Array:
    if joint.type is JointType.PRISMATIC:
        return np.multiply(joint.axis, position @ joint.axis)
    axes = dict(zip(AXIS_LABELS[joint.type], joint.dofs, strict=True))
    if joint.type is JointType.DISTANCE:
        limit, length = axes["z"].limit, math.hypot(*position)
        direction = position / length if length else np.array([0.0, 0.0, 1.0])
        return limit.lower * direction if limit.locked and limit.lower == limit.upper else position
    allowed = np.zeros(3)
    for index, label in enumerate("xyz"):
        if label in axes:
            limit = axes[label].limit
            allowed[index] = limit.lower if limit.lower == limit.upper else position[index]
    return allowed


def _allowed_rotation(joint: Joint, rotation: Array) -> Array:
    if joint.type in (JointType.REVOLUTE, JointType.PLANAR):
        return _turning(rotation @ joint.axis, np.array(joint.axis)) @ rotation
    if joint.type is JointType.UNIVERSAL:  # the child's y axis is normal to the parent's x axis
        upright = rotation[:, 1] * (0, 1, 1)
        upright = upright / np.linalg.norm(upright) if upright.any() else np.array([0.0, 1, 0])
        return _turning(rotation[:, 1], upright) @ rotation
    if joint.type in BALL_TYPES:
        return joint.motion(_ball_positions(joint, rotation))[:3, :3]
    return rotation if joint.type is JointType.DISTANCE else np.eye(3)


def _ball_positions(joint: Joint, rotation: Array) -> list[float]:
    limits = [dof.limit for dof in joint.dofs[-3:]]
    angles = zip(vector_from_matrix(rotation), limits, strict=True)
    held = [x.lower if x.locked and x.lower == x.upper else angle for angle, x in angles]
    return [0.0] * (len(joint.dofs) - 3) + held


def _turning(source: Array, target: Array) -> Array:
    """Return the shortest rotation that takes one unit vector to another."""
    frame = matrix_with_z(source)
    return frame @ matrix_with_z(frame.T @ target) @ frame.T


def _is_tilted(misfit: _Misfit) -> bool:
    """Whether its axis is only a little off, or only points the other way."""
    reversible = misfit.joint.type is JointType.REVOLUTE and misfit.joint.dofs[0].limit == UNLIMITED
    return misfit.angle <= _SLOPPY_ANGLE or (reversible and misfit.angle >= math.pi - _SLOPPY_ANGLE)


def _is_unplaced(joint: Joint) -> bool:
    return joint.child_frame == Frame()


def _worldly(model: Model, loose: set[str]) -> Iterator[Defect]:
    for joint in model.joints:
        if joint.name in loose:
            message = (
                f"It has no second body, so it pulls {joint.parent} to the world's origin. "
                "Name its child, or place its child frame in the world."
            )
            yield defect("joint_without_body", joint.name, message)
        elif joint.child is None:
            message = f"It has no second body, so it holds {joint.parent} to the world."
            yield defect("joint_without_body", joint.name, message, Severity.INFO)


def _open_joint(misfit: _Misfit, mechanism: Mechanism, *, sloppy: bool) -> Iterator[Defect]:
    joint, child = misfit.joint, misfit.joint.child or "the world"
    faults = []
    if misfit.gap > _TOLERANCE:
        message = f"Its anchors are {1e3 * misfit.gap:.4g} mm apart at the start."
        faults.append(("anchors_apart", message, f"Snap its anchor on {child} to the other.", True))
    if misfit.angle > _TOLERANCE:
        message = f"Its two frames' axes are {math.degrees(misfit.angle):.4g} deg out of line."
        faults.append(
            ("axes_misaligned", message, f"Align its axis on {child} with the other.", False)
        )
    for code, message, cure, moves in faults:
        if sloppy:
            yield fixable(
                code, joint.name, message, cure, partial(_snapped, name=joint.name, moves=moves)
            )
        elif mechanism.solution.converged:
            cure = "Start from the assembled pose; no anchor moves."
            edit = partial(_started_at, positions=mechanism.solution.positions)
            yield fixable(code, joint.name, message, cure, edit)
        else:
            yield defect(code, joint.name, f"{message} Check its frames and the links' lengths.")


def _snapped(model: Model, *, name: str, moves: bool) -> Model:
    joint = model.joint(name)
    misfit, change = _misfit(joint, tree_poses(model)), np.eye(4)
    if moves:
        change[:3, 3] = misfit.shift
    else:
        change[:3, :3] = misfit.turn
    return model.with_joint(name, child_frame=Frame.from_matrix(joint.child_frame.matrix @ change))


def _started_at(model: Model, *, positions: Mapping[str, float]) -> Model:
    names = (name for joint in model.joints for name in joint.dof_names)
    return model.with_dofs(
        {n: dataclasses.replace(model.dof(n), position=positions[n]) for n in names}
    )


def _unclosed(mechanism: Mechanism) -> Iterator[Defect]:
    if (blame := mechanism.solution.blame) is None:
        return
    if blame.code == "limit_reached":
        message = "Its loop closes only outside its limits. Widen them, or start from another pose."
        yield defect("limits_conflict", blame.subject, message, Severity.ERROR)
        return
    gap = mechanism.solution.residual
    message = (
        f"No pose closes its loop: a gap of {gap:.3g} m or rad remains. "
        "Check the links' lengths and the joints' axes."
    )
    # A simulation tolerates the misfit of numbers that were rounded in a file.
    severity = Severity.ERROR if gap > WIDEST_MISFIT else Severity.WARNING
    yield defect("loop_cannot_close", blame.subject, message, severity)


def _overactuated(mechanism: Mechanism) -> Iterator[Defect]:
    if shared := mechanism._inputs.shared(mechanism.driven):
        yield _too_many_drives(mechanism.model, shared)


def _driven_followers(model: Model) -> Iterator[Defect]:
    """In a tree only ties can make drives fight, and finding those needs no solve."""
    pairs = (
        (tie.leader, tie.follower)
        for tie in model.couplings
        if isinstance(tie, Gear) or (isinstance(tie, Mimic) and not tie.natural_frequency)
    )
    for group in Partition(pairs).sets(model.dof_names):
        drives = [name for name in group if model.dof(name).driven and not model.dof(name).passive]
        if len(drives) > 1:
            yield _too_many_drives(model, drives)


def _too_many_drives(model: Model, names: list[str]) -> Defect:
    if len(names) == 1:
        message = "Its loop is rigid, so its drive can move nothing. Check that the axes line up."
    else:
        message = (
            f"The drives of {', '.join(names)} set fewer motions than they number, so they can "
            "fight, and their shares of the load are not determined. Remove one, or mark its axis "
            "passive if it is a spring."
        )
    return defect("overactuated", model.joint_of(names[-1]).name, message)

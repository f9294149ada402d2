"""Any joint of the tree as a chain of Unity's four, from the root outwards."""

from __future__ import annotations

import dataclasses
from typing import NamedTuple

import numpy as np

from articulated_sim.formats.chains import single_axes
from articulated_sim.formats.unity import vocabulary as unity
from articulated_sim.formats.unity.handedness import point_from_unity, turn_from_unity
from articulated_sim.model.dof import Dof
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.joint import BALL_TYPES, Joint, JointType
from articulated_sim.model.rotations import Vector3, matrix_with_z, quaternion_from_matrix


class Stage(NamedTuple):
    """One Unity joint; `anchor` is its anchor's frame in the frame of the model's joint."""

    name: str
    kind: str
    anchor: Frame
    dofs: tuple[Dof, ...]


def stages(joint: Joint, *, reverse: bool) -> list[Stage]:
    """Return joints that move as `joint` does, from its parent, or with `reverse` its child."""
    if joint.type is JointType.FIXED:
        return [Stage(joint.name, unity.FIXED, IDENTITY, ())]
    chain, singles = [], len(joint.dofs) - (3 if joint.type in BALL_TYPES else 0)
    for name, turns, axis, dof in single_axes(joint, reverse=reverse)[:singles]:
        kind = unity.REVOLUTE if turns else unity.PRISMATIC
        chain.append(Stage(name, kind, _anchor_along(kind, axis), (dof,)))
    if ball := joint.dofs[singles:]:
        # No right-handed frame has all three axes reversed, so the entries change sign instead.
        dofs = tuple(map(negated, ball)) if reverse else ball
        chain.append(Stage(joint.name, unity.SPHERICAL, unity.BALL_AXES.inverse(), dofs))
    return chain[::-1] if reverse else chain


def _anchor_along(kind: str, axis: Vector3) -> Frame:
    """Return the least rotation that takes Unity's X, as this kind of joint uses it, to `axis`."""
    convert = turn_from_unity if kind == unity.REVOLUTE else point_from_unity
    home = matrix_with_z(convert((1, 0, 0)))
    rotation = home @ matrix_with_z(np.transpose(home) @ axis) @ home.T
    return Frame(rotation=quaternion_from_matrix(rotation).tolist())


def negated(dof: Dof) -> Dof:
    """Return the same axis, measured the other way."""
    limit = dataclasses.replace(dof.limit, lower=-dof.limit.upper, upper=-dof.limit.lower)
    drive = dof.drive and dataclasses.replace(
        dof.drive,
        target=dof.drive.target and -dof.drive.target,
        target_velocity=-dof.drive.target_velocity,
    )
    return dataclasses.replace(
        dof, position=-dof.position, velocity=-dof.velocity, limit=limit, drive=drive
    )

"""Marks that show a joint: its two anchors, and how far each axis may move."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from articulated_sim.model.dof import Limit
from articulated_sim.model.frame import Frame, inverse_pose
from articulated_sim.model.joint import AXIS_LABELS, Cone, Joint, JointType
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array, matrix_from_vector
from articulated_sim.viewer.scene.marks import AXIS_COLORS, GREEN, INK, RED, Dot, Line, circle

JOINT_KEY = "joint:"
_ORIGIN = np.zeros(3)


def joint_gizmo(model: Model, joint: Joint, size: float) -> list[Dot | Line]:
    """Return the marks of a joint, whose discs have the radius `size` [m].

    Ranges stand on the parent, measured from the joint's zero. A needle on the child points to
    the present angle.
    """
    on_parent: list[Dot | Line] = []
    on_child: list[Dot | Line] = []
    for label, dof in zip(AXIS_LABELS[joint.type], joint.dofs, strict=True):
        if dof.limit.locked or joint.type is JointType.DISTANCE:
            continue
        axis = np.array(joint.axis) if len(joint.dofs) == 1 else np.eye(3)["xyz".index(label[-1])]
        color = AXIS_COLORS[abs(axis).argmax()]
        if not label.startswith("r"):
            # An anchor may lie anywhere along a rail, so the range is that of the part that slides.
            zero = axis * (axis @ _child_center(model, joint)) * (len(joint.dofs) == 1)
            on_parent += _slide(zero, axis, dof.limit, color, size)
            on_child += [Line([_ORIGIN, zero], color=color, width=1)] * bool(zero.any())
        elif not joint.cone or label == "rx":
            zero = size * _zero_direction(model, joint, axis)
            on_parent += _rotation(zero, np.cross(axis, zero), dof.limit, color)
            on_child.append(Line([_ORIGIN, 1.15 * zero], color=color, width=2.5))
    if joint.cone:
        on_parent.append(_cone(joint.cone, size))
        on_child.append(Line([(0, 0, 0), (1.15 * size, 0, 0)], color=GREEN, width=2.5))
    marks = [
        *(_carried(mark, joint.parent, joint.parent_frame) for mark in on_parent),
        *(_carried(mark, joint.child, joint.child_frame) for mark in on_child),
    ]
    return [*marks, *joint_anchors(joint)]


def joint_anchors(joint: Joint, color: str = INK) -> list[Dot | Line]:
    """Return a ring on the parent, a dot on the child, and a line that shows any gap."""
    ends = joint.parent_frame.position, joint.child_frame.position
    key, tip = JOINT_KEY + joint.name, f"{joint.name} ({joint.type})"
    return [
        Line(ends, links=(joint.parent, joint.child), color=color, width=1, style="dashed"),
        Dot(ends[0], link=joint.parent, color=color, size=5, style="hollow", key=key, tip=tip),
        Dot(ends[1], link=joint.child, color=color, size=2, key=key, tip=tip),
    ]


def _rotation(zero: Array, quarter: Array, limit: Limit, color: str) -> Iterator[Dot | Line]:
    if 0 <= limit.upper - limit.lower < 2 * math.pi:
        outline = np.array([_ORIGIN, *circle(_ORIGIN, zero, quarter, limit.lower, limit.upper)])
    else:
        outline = circle(_ORIGIN, zero, quarter)
    yield Line(outline, color=color, fill=0.2)
    yield Line([_ORIGIN, zero], color=color, width=1, style="dashed")
    for name, angle, end_color in _ends(limit):
        point = math.cos(angle) * zero + math.sin(angle) * quarter
        yield Dot(point, color=end_color, tip=f"{name} limit: {math.degrees(angle):.4g}°")


def _slide(zero: Array, axis: Array, limit: Limit, color: str, size: float) -> Iterator[Dot | Line]:
    # An end that is not there, or is absurdly far, is drawn a little way beyond the other.
    lower = limit.lower if limit.lower > -100 * size else min(limit.upper, 0) - 2 * size
    upper = limit.upper if limit.upper < 100 * size else max(limit.lower, 0) + 2 * size
    ends = list(_ends(limit))
    points = zero + np.outer([lower, upper], axis)
    yield Line(points, color=color, width=2.5, style="dotted" if ends else "solid")
    for name, length, end_color in ends:
        yield Dot(zero + length * axis, color=end_color, tip=f"{name} limit: {length:.4g} m")


def _ends(limit: Limit) -> Iterator[tuple[str, float, str]]:
    ends = ("Lower", limit.lower, RED), ("Upper", limit.upper, GREEN)
    return (end for end in ends if math.isfinite(end[1]))


def _cone(cone: Cone, size: float) -> Line:
    swings = circle(_ORIGIN, (0, cone.swing_y, 0), (0, 0, cone.swing_z))
    return Line([size * matrix_from_vector(swing)[:, 0] for swing in swings], color=GREEN, fill=0.2)


def _child_center(model: Model, joint: Joint) -> Array:
    """Return the child's centre of mass in the joint's frame."""
    if joint.child is None:
        return _ORIGIN
    center = (*model.link(joint.child).inertia.center, 1)
    return (inverse_pose(joint.child_frame.matrix) @ center)[:3]


def _zero_direction(model: Model, joint: Joint, axis: Array) -> Array:
    """Return a unit vector across `axis`: for a hinge, the one that points along its child."""
    candidates = list(np.eye(3))
    if joint.type is JointType.REVOLUTE:
        candidates.insert(0, _child_center(model, joint))
    across = ((v, v - axis * (axis @ v)) for v in candidates)
    zero = next(part for v, part in across if np.linalg.norm(part) > 0.3 * np.linalg.norm(v))
    return zero / np.linalg.norm(zero)


def _carried(mark: Dot | Line, link: str | None, frame: Frame) -> Dot | Line:
    """Move a mark from a joint's frame to that of the link which holds the frame."""
    rotation = frame.matrix[:3, :3]
    if isinstance(mark, Dot):
        return replace(mark, point=rotation @ np.asarray(mark.point) + frame.position, link=link)
    return replace(mark, points=np.asarray(mark.points) @ rotation.T + frame.position, link=link)

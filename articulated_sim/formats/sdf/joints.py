"""A ``<joint>``, and the parts that it implies."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.screws import screw
from articulated_sim.formats.sdf.scopes import MODEL, Entry
from articulated_sim.formats.sdf.tags import Tag
from articulated_sim.model.couplings import Coupling, FixedTendon, Gear, Mimic
from articulated_sim.model.dof import UNLIMITED, Dof, Friction, Limit
from articulated_sim.model.frame import Frame, inverse_pose
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.rotations import Array

Part = Link | Joint | Coupling

_ONE_AXIS = ("revolute", "continuous", "prismatic", "screw")
_TWO_AXES = ("universal", "revolute2")
_TYPES = ("fixed", "ball", "gearbox", *_ONE_AXIS, *_TWO_AXES)
_KNOWN = (
    *("name", "type", "parent", "child", "pose", "axis", "axis2", "sensor"),
    *("thread_pitch", "screw_thread_pitch", "gearbox_ratio", "gearbox_reference_body"),
)
_AXIS = ("xyz", "limit", "dynamics", "mimic", "use_parent_model_frame", "initial_position")
_SQUARE = 1e-6  # the cosine below which two axes are at a right angle


def read_joint(entry: Entry) -> Iterator[Part]:
    """Yield a joint, at 0 where the file draws its links, with its springs and its couplings."""
    tag = entry.tag
    tag.expect(_KNOWN)
    if (kind := tag.get("type").lower()) not in _TYPES:
        raise ModelError(f"its type is {tag.get('type')!r}. {suggestion(kind, _TYPES)}")
    ends = weld(entry.name, _end(entry, "parent"), _end(entry, "child"), entry.pose)
    if kind == "gearbox":
        yield from _gear(entry)
    elif kind in _TWO_AXES:
        yield from _two_axes(entry, ends)
    elif kind in _ONE_AXIS:
        form = JointType.PRISMATIC if kind == "prismatic" else JointType.REVOLUTE
        dof = _dof(tag["axis"], endless=kind == "continuous")
        joint = replace(ends, type=form, axis=_direction(entry, "axis").tolist(), dofs=(dof,))
        yield from screw(joint, _pitch(tag), tag.report) if kind == "screw" else [joint]
        yield from _ties(entry, "axis")
    elif kind == "ball":
        damping = max(tag["axis/dynamics/damping"].number(0.0), 0.0)
        yield replace(ends, type=JointType.SPHERICAL, dofs=(Dof(damping=damping),) * 3)
    else:
        yield ends


def weld(name: str, parent: Entry | None, child: Entry | None, pose: Array) -> Joint:
    """Return a fixed joint at a pose in the world, between two links as the file draws them."""
    near, far = (
        Frame.from_matrix(inverse_pose(end.pose) @ pose if end else pose) for end in (parent, child)
    )
    names = (end.name if end else None for end in (parent, child))
    return Joint(name, JointType.FIXED, *names, parent_frame=near, child_frame=far)


def spring(axis: str, stiffness: float, reference: float) -> FixedTendon:
    """Return a joint's spring. As a tendon it acts beside a drive, and beyond the effort limit."""
    return FixedTendon(f"{axis}/spring", ((axis, 1.0),), stiffness=stiffness, rest_length=reference)


def axis_name(joint: Entry, axis: str) -> str:
    """Return the entry of `Model.dof_names` for a joint's "axis" or "axis2"."""
    if joint.tag.get("type").lower() not in _TWO_AXES:
        return joint.name
    return f"{joint.name}/{'ry' if axis == 'axis2' else 'rx'}"


def _end(entry: Entry, which: str) -> Entry | None:
    if not (name := entry.tag[which].text):
        raise ModelError(f"it has no <{which}>. Name a link.")
    return entry.scope.find(name).link


def _direction(entry: Entry, name: str) -> Array:
    """Return an axis in the joint's frame. Up to 1.4 it was given in the model's."""
    axis, scope = entry.tag[name], entry.scope
    direction = np.array(axis["xyz"].numbers(0, 0, 1))
    if not direction.any():
        raise ModelError(f"its <{name}> is zero. Give a direction, such as <xyz>0 0 1</xyz>.")
    in_model = scope.version < (1, 7) and axis["use_parent_model_frame"].flag(
        scope.version < (1, 5)
    )
    if frame := axis["xyz"].get("expressed_in") or (MODEL if in_model else ""):
        direction = entry.pose[:3, :3].T @ scope.find(frame).pose[:3, :3] @ direction
    return direction / math.hypot(*direction)


def _dof(axis: Tag, *, endless: bool = False) -> Dof:
    axis.expect(_AXIS)
    limit, dynamics = axis["limit"], axis["dynamics"]
    limit.expect(("lower", "upper", "effort", "velocity"))
    dynamics.expect(("damping", "friction", "spring_stiffness", "spring_reference"))

    def bound(what: str) -> float:
        if (value := limit[what].bound(math.inf)) == 0:
            message = f"Its {what} limit is 0, and is taken as unlimited. Give the real limit."
            axis.report.warn(f"{what}_zero", axis.subject, message)
        return value if value > 0 else math.inf

    lower, upper = limit["lower"].bound(-math.inf), limit["upper"].bound(math.inf)
    if lower > upper:
        message = f"Its lower limit {lower:g} is above its upper {upper:g}, so it has none."
        axis.report.warn("limit_reversed", axis.subject, f"{message} Swap them.")
    friction = dynamics["friction"].number(0.0)
    return Dof(
        position=axis["initial_position"].number(0.0),
        limit=UNLIMITED if endless or lower > upper else Limit(lower, upper),
        max_effort=bound("effort"),
        max_velocity=bound("velocity"),
        damping=dynamics["damping"].number(0.0),
        friction=Friction(static=friction, dynamic=friction),
        passive=bool(dynamics["spring_stiffness"].number(0.0)),
    )


def _ties(entry: Entry, name: str) -> Iterator[Coupling]:
    axis, own = entry.tag[name], axis_name(entry, name)
    if stiffness := axis["dynamics/spring_stiffness"].number(0.0):
        yield spring(own, stiffness, axis["dynamics/spring_reference"].number(0.0))
    if mimic := axis["mimic"]:
        leader = axis_name(entry.scope.find(mimic.get("joint"), ("joint",)), mimic.get("axis"))
        multiplier = mimic["multiplier"].number(1.0)
        offset = mimic["offset"].number(0.0) - multiplier * mimic["reference"].number(0.0)
        yield Mimic(own, leader, multiplier=multiplier, offset=offset)


def _two_axes(entry: Entry, ends: Joint) -> Iterator[Part]:
    first, second = (_direction(entry, name) for name in ("axis", "axis2"))
    dofs = _dof(entry.tag["axis"]), _dof(entry.tag["axis2"])
    if abs(first @ second) < _SQUARE:
        turn = np.eye(4)
        turn[:3, :3] = np.column_stack([first, second, np.cross(first, second)])
        near, far = (x @ Frame.from_matrix(turn) for x in (ends.parent_frame, ends.child_frame))
        yield replace(ends, type=JointType.UNIVERSAL, parent_frame=near, child_frame=far, dofs=dofs)
    else:
        yield (cross := Link(f"{entry.name}/cross"))
        hinge = replace(ends, type=JointType.REVOLUTE, dofs=dofs[:1], axis=first.tolist())
        yield replace(hinge, name=axis_name(entry, "axis"), child=cross.name, child_frame=Frame())
        hinge = replace(hinge, dofs=dofs[1:], axis=second.tolist(), parent_frame=Frame())
        yield replace(hinge, name=axis_name(entry, "axis2"), parent=cross.name)
    yield from (*_ties(entry, "axis"), *_ties(entry, "axis2"))


def _pitch(tag: Tag) -> float:
    """Return metres a turn. The older tag has radians a metre, of a left-handed thread."""
    if tag["screw_thread_pitch"] or not (older := tag["thread_pitch"].number(0.0)):
        return tag["screw_thread_pitch"].number(1.0)
    return -math.tau / older


def _gear(entry: Entry) -> Iterator[Gear]:
    """A gearbox holds nothing. It ties the hinges by which its two links turn on a third."""
    tag, hinges = entry.tag, []
    carrier = entry.scope.find(tag["gearbox_reference_body"].text).link
    known = [x for x in entry.scope.entries if x.tag.get("type") in ("revolute", "continuous")]
    for end, axis in ("parent", "axis"), ("child", "axis2"):
        wheel, wanted = _end(entry, end), entry.pose[:3, :3] @ _direction(entry, axis)
        for hinge in known:
            ends = _end(hinge, "parent"), _end(hinge, "child")
            along = float(wanted @ hinge.pose[:3, :3] @ _direction(hinge, "axis"))
            if set(ends) == {carrier, wheel} and abs(along) > 0.999:
                hinges.append((hinge.name, round(along) * (1 if ends[1] is wheel else -1)))
                break
    if len(hinges) < 2:
        tag.lacks("A gearbox whose links do not both turn on its reference body")
        return
    (leader, one), (follower, other) = hinges
    yield Gear(follower, leader, ratio=-tag["gearbox_ratio"].number(1.0) * one * other)

"""Reading ``<joint>``, with Bullet's and Drake's further types."""

from __future__ import annotations

import copy
import dataclasses
import math
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.screws import screw
from articulated_sim.formats.urdf.cleaning import RATE_LIMITS, frame_of, name_of, parse
from articulated_sim.formats.xml_numbers import NO_LIMIT, frame_with_z, read_numbers
from articulated_sim.model.couplings import Mimic
from articulated_sim.model.dof import UNLIMITED, Dof, Friction, Limit
from articulated_sim.model.frame import IDENTITY
from articulated_sim.model.graph import Partition
from articulated_sim.model.joint import AXIS_LABELS, Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.motion import Profile
from articulated_sim.model.rotations import Vector3

JOINT_TAGS = ("joint", "drake:joint")
_ANY_SPEED = 1e3  # rad/s or m/s, for a profile on a joint with no velocity limit

_TYPES = {
    "fixed": JointType.FIXED,
    "revolute": JointType.REVOLUTE,
    "continuous": JointType.REVOLUTE,
    "prismatic": JointType.PRISMATIC,
    "planar": JointType.PLANAR,
    "floating": JointType.FREE,
    "spherical": JointType.SPHERICAL,
    "ball": JointType.SPHERICAL,
    "universal": JointType.UNIVERSAL,
    "screw": JointType.REVOLUTE,
}


def read_joint(element: Element, report: Report) -> Iterator[Joint | Link | Mimic]:
    """Yield the joint of a ``<joint>`` or ``<drake:joint>``, and the parts that it implies."""
    name = name_of(element)
    with within(f"joint {name!r}"):
        kind = element.get("type", "").strip().lower()
        if kind not in _TYPES:
            raise ModelError(f"its type is {element.get('type')!r}. {suggestion(kind, _TYPES)}")
        element, dampings = _standard(element, kind, report)
        parsed = parse(element, name, report)
        dof = _dof(element, kind, parsed, report)
        joint = Joint(
            name,
            _TYPES[kind],
            parsed.parent,
            parsed.child,
            parent_frame=frame_of(parsed.origin),
            dofs=tuple(dataclasses.replace(dof, damping=d) for d in dampings) or dof,  # type: ignore[arg-type]
        )
        joint = _aligned(joint, parsed.axis or (1.0, 0.0, 0.0))
        yield from _screw(joint, element, report) if kind == "screw" else [joint]
        if mimic := parsed.mimic:
            multiplier = 1.0 if mimic.multiplier is None else mimic.multiplier
            yield Mimic(name, mimic.joint, multiplier=multiplier, offset=mimic.offset or 0.0)


def _standard(element: Element, kind: str, report: Report) -> tuple[Element, list[float]]:
    """Return it as a ``<joint>``, and the damping of each axis where Drake lists them."""
    if element.tag == "joint" and kind != "planar":
        return element, []
    standard, dampings = copy.deepcopy(element), []
    if element.tag != "joint" and kind == "planar" and element.find("axis") is None:
        standard.append(Element("axis", xyz="0 0 1"))
    standard.tag = "joint"
    dynamics = standard.find("dynamics")
    if dynamics is not None and len(dynamics.get("damping", "").split()) > 1:
        count = len(AXIS_LABELS[_TYPES[kind]])
        dampings = read_numbers(dynamics, "damping", (count,), name_of(element), report)
        del dynamics.attrib["damping"]
    return standard, dampings


def _aligned(joint: Joint, axis: Vector3) -> Joint:
    if joint.type not in (JointType.REVOLUTE, JointType.PRISMATIC, JointType.PLANAR):
        return joint
    if not any(axis):
        raise ModelError('its axis is zero. Give a direction, such as <axis xyz="0 0 1"/>.')
    if joint.type is not JointType.PLANAR:
        return dataclasses.replace(joint, axis=axis)
    if (turn := frame_with_z(axis)) == IDENTITY:
        return joint
    return dataclasses.replace(joint, parent_frame=joint.parent_frame @ turn, child_frame=turn)


def _screw(turn: Joint, element: Element, report: Report) -> list[Joint | Link | Mimic]:
    """Make a screw of a turn, and a slide that follows it."""
    thread = next((x for x in element if x.tag == "drake:screw_thread_pitch"), None)
    if thread is None:
        raise ModelError('a screw needs <drake:screw_thread_pitch value="..."/>, in m a turn.')
    (pitch,) = read_numbers(thread, "value", (1,), turn.name, report)
    return screw(turn, pitch, report)


def _dof(element: Element, kind: str, joint: Any, report: Report) -> Dof:
    if kind == "fixed":
        return Dof()

    def bound(what: str) -> float:
        value: float = getattr(joint.limit, what, math.inf)
        if value > 0:
            return value
        message = (
            f"Its {what} limit is {value:g}, which exporters write for one that was not set. "
            "It is taken as unlimited. Give the real limit."
        )
        report.warn(f"{what}_zero", joint.name, message)
        return math.inf

    def loss(what: str) -> float:
        value: float = getattr(joint.dynamics, what, None) or 0.0
        if value < 0:
            message = f"Its {what} is {value:g}, and is taken as 0. Give 0 or more."
            report.warn(f"{what}_negative", joint.name, message)
        return max(value, 0.0)

    friction, speed = loss("friction"), bound("velocity")
    return Dof(
        limit=_range(element, kind, joint, report),
        max_effort=bound("effort"),
        max_velocity=speed,
        profile=_profile(element.find("limit"), speed, joint.name, report),
        damping=loss("damping"),
        friction=Friction(static=friction, dynamic=friction),
        passive=element.get("independent", "").lower() == "false",  # URDF+
    )


def _profile(limit: Element | None, speed: float, joint: str, report: Report) -> Profile | None:
    """URDF 1.2 bounds how a joint may be commanded, which is what a motion profile does."""
    if limit is None:
        return None
    given = {
        key: value
        for key in RATE_LIMITS
        if limit.get(key, "").strip()
        and 0 < (value := read_numbers(limit, key, (1,), joint, report)[0]) < NO_LIMIT
    }
    jerk = given.pop("jerk", math.inf)
    if len(set(given.values())) > 1:
        message = f"It speeds up and slows down at the lesser limit, {min(given.values()):g}."
        report.warn("acceleration_merged", joint, message)
    if not given and math.isfinite(jerk):
        message = "A jerk limit is not simulated without an acceleration limit. Give one."
        report.warn("not_simulated", joint, message)
    return Profile(min(speed, _ANY_SPEED), min(given.values()), jerk) if given else None


def _range(element: Element, kind: str, joint: Any, report: Report) -> Limit:
    given = element.find("limit")
    stated = given is not None and any(given.get(end, "").strip() for end in ("lower", "upper"))
    lower, upper = (joint.limit.lower, joint.limit.upper) if stated else (0.0, 0.0)
    if kind not in ("revolute", "prismatic"):
        if lower or upper:
            message = f"A {kind} joint has no range, so [{lower:g}, {upper:g}] is ignored."
            cure = " Make it revolute to keep the range." if kind == "continuous" else ""
            report.inform("range_ignored", joint.name, message + cure)
        return UNLIMITED
    if not stated or not (lower or upper or joint.limit.effort or joint.limit.velocity):
        found = "Its <limit> is all zeros" if stated else "It has no lower or upper limit"
        cure = "Give its range" + (", or make it continuous." if kind == "revolute" else ".")
        report.warn("limit_missing", joint.name, f"{found}, so it is taken as unlimited. {cure}")
        return UNLIMITED
    if lower > upper:
        message = (
            f"Its lower limit {lower:g} is above its upper {upper:g}. It is taken as unlimited, "
            "which is what Bullet means by that. Swap them if they are a range."
        )
        report.warn("limit_reversed", joint.name, message)
        return UNLIMITED
    if lower == upper:
        message = f"Both its limits are {lower:g}, so it is locked. Give a range to let it move."
        report.inform("limit_locked", joint.name, message)
    return Limit(lower, upper)


def usable_mimics(mimics: list[Mimic], joints: list[Joint], report: Report) -> list[Mimic]:
    """Return the mimics that tie one moving joint to another, with a finding for each other."""
    axes = dict.fromkeys(name for joint in joints for name in joint.dof_names)
    names = {joint.name for joint in joints}
    kept, chains = [], Partition[str]()
    for mimic in mimics:
        follower, leader = mimic.follower, mimic.leader
        if follower not in axes:
            message = "Its <mimic> is ignored: only a joint with one moving axis can follow."
            report.inform("mimic_ignored", follower, message)
        elif leader not in axes:
            problem = "has no single moving axis" if leader in names else "does not exist"
            advice = suggestion(leader, [name for name in axes if name != follower])
            message = f"It mimics {leader!r}, which {problem}, so it moves on its own. {advice}"
            report.warn("mimic_unknown_leader", follower, message)
        elif not chains.join(follower, leader):
            message = f"It mimics {leader!r}, which follows it in turn, so it leads. Delete one."
            report.warn("mimic_cycle", follower, message)
        else:
            kept.append(mimic)
    return kept

"""Loops and couplings, as Drake, URDF+ and onshape-to-robot declare them."""

from __future__ import annotations

import dataclasses
import math
import re
from collections import Counter
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.names import claim_name
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.urdf.cleaning import frame_of, name_of, parse
from articulated_sim.formats.urdf.joints import read_joint
from articulated_sim.formats.xml_numbers import frame_with_z, read_numbers
from articulated_sim.model.couplings import FixedTendon, Gear
from articulated_sim.model.dof import UNLIMITED, Dof, Limit
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.model import Model

_ENDS = {"loop_joint": ("link1", "link2"), "loop": ("predecessor", "successor")}
_BALL, _DISTANCE = "drake:ball_constraint", "drake:distance_constraint"
_BUSHING = "drake:linear_bushing_rpy"
LOOP_TAGS = (*_ENDS, _BALL, _DISTANCE, _BUSHING)
_PASSIVE = Dof(passive=True)


def read_loop(element: Element, robot: Element, taken: set[str], report: Report) -> Joint:
    """Return the joint of one of `LOOP_TAGS`. One with no name gets one that is not `taken`."""
    name = element.get("name") or claim_name(element.tag.removeprefix("drake:"), taken)
    with within(f"<{element.tag}> {name!r}"):
        if element.tag in _ENDS:
            joint = _loop_joint(element, name, report)
        elif element.tag == _BUSHING:
            joint = _bushing(element, name, robot, report)
        else:
            joint = _point_constraint(element, name, report)
    return dataclasses.replace(joint, closes_loop=True)


def keep_linkage_ranges(robot: Element, report: Report) -> None:
    """In old Drake's files a continuous joint's range says which way its linkage is assembled."""
    if robot.find("loop_joint") is None:
        return
    for joint in robot.findall("joint[@type='continuous']"):
        if joint.find("limit[@lower][@upper]") is not None:
            joint.set("type", "revolute")
            message = "It is continuous, but its range is kept, since the file has <loop_joint>."
            report.inform("range_kept", joint.get("name", ""), message)


def started_mid_range(model: Model, report: Report) -> Model:
    """Where zero is out of range, the middle is the best start from which to close a linkage."""
    moved = {}
    for name, dof in zip(model.dof_names, model.dofs, strict=True):
        lower, upper = dof.limit.lower, dof.limit.upper
        if math.isfinite(middle := (lower + upper) / 2) and not lower <= dof.position <= upper:
            moved[name] = dataclasses.replace(dof, position=middle)
            message = f"Zero is outside its limits, so its loop is closed from {middle:g}."
            report.warn("start_outside_limits", name, message)
    return model.with_dofs(moved)


def _loop_joint(element: Element, name: str, report: Report) -> Joint:
    """Read it as the ``<joint>`` that it would be if its child had no other parent."""
    ends = [_child(element, tag) for tag in _ENDS[element.tag]]
    kind, limit = element.get("type", "continuous"), element.find("limit")
    if kind == "screw":
        raise ModelError("a screw cannot close a loop. Close it at another joint.")
    joint = Element("joint", name=name, type=kind)
    if kind == "revolute" and limit is None:
        joint.set("type", "continuous")
    elif kind == "prismatic" and limit is None:
        joint.append(Element("limit", lower="-inf", upper="inf"))
    joint.extend([child for child in element if child not in ends and child.tag != "mimic"])
    for tag, end in zip(("parent", "child"), ends, strict=True):
        joint.append(Element(tag, link=_text(end, "link")))
    (read,) = read_joint(joint, report)
    assert isinstance(read, Joint)
    near, far = (_placement(end, name, report) for end in ends)
    return dataclasses.replace(
        read,
        parent_frame=near @ read.parent_frame,
        child_frame=far @ read.child_frame,
        dofs=tuple(dataclasses.replace(dof, passive=True) for dof in read.dofs),
    )


def _point_constraint(element: Element, name: str, report: Report) -> Joint:
    def values(suffix: str, count: int) -> list[float]:
        child = _child(element, f"{element.tag}_{suffix}")
        return read_numbers(child, "value", (count,), name, report)

    def gain(suffix: str, default: float) -> float:
        return (
            default if _find(element, f"{element.tag}_{suffix}") is None else values(suffix, 1)[0]
        )

    kind, dof = JointType.SPHERICAL, _PASSIVE
    if element.tag == _DISTANCE:
        (length,), stiffness = values("distance", 1), gain("stiffness", math.inf)
        spring = (stiffness, gain("damping", 0.0)) if stiffness < math.inf else (0.0, 0.0)
        limit = Limit(length, length, stiffness=spring[0], damping=spring[1])
        kind, dof = JointType.DISTANCE, Dof(position=length, limit=limit, passive=True)
    a, b = (_text(_child(element, f"{element.tag}_body_{end}"), "name") for end in "AB")
    near, far = (Frame(values(point, 3)) for point in ("p_AP", "p_BQ"))  # type: ignore[arg-type]
    return Joint(name, kind, a, b, parent_frame=near, child_frame=far, dofs=dof)  # type: ignore[arg-type]


def _bushing(element: Element, name: str, robot: Element, report: Report) -> Joint:
    def gains(gain: str) -> list[float]:
        children = [_child(element, f"drake:bushing_{load}_{gain}") for load in ("force", "torque")]
        return [x for child in children for x in read_numbers(child, "value", (3,), name, report)]

    def end(letter: str) -> tuple[str, Frame]:
        wanted = _text(_child(element, f"drake:bushing_frame{letter}"), "name")
        frame = next((x for x in robot.findall("frame") if x.get("name") == wanted), None)
        if frame is None:  # a link's own frame has the link's name
            return wanted, IDENTITY
        return _text(frame, "link"), _placement(frame, name, report)

    springs = [
        Limit(0.0, 0.0, stiffness=stiffness, damping=damping) if stiffness or damping else UNLIMITED
        for stiffness, damping in zip(gains("stiffness"), gains("damping"), strict=True)
    ]
    message = "It is read as springs on a six_axis joint, which match Drake's for small angles."
    report.inform("bushing_as_springs", name, message)
    (a, near), (c, far) = end("A"), end("C")
    dofs = tuple(Dof(limit=spring, passive=True) for spring in springs)
    return Joint(name, JointType.SIX_AXIS, a, c, parent_frame=near, child_frame=far, dofs=dofs)


def read_coupling(element: Element, model: Model, report: Report) -> Gear | FixedTendon:
    """Return URDF+'s tie: the successor turns `ratio` times as far as the predecessor."""
    name = name_of(element)
    with within(f"<coupling> {name!r}"):
        (ratio,) = read_numbers(_child(element, "ratio"), "value", (1,), name, report)
        driving, driven = (
            _axes_above(model, _text(_child(element, tag), "link")) for tag in _ENDS["loop"]
        )
        # Both are measured from the last link that the two have in common.
        leaders = [axis for axis in driving if axis not in driven]
        followers = [axis for axis in driven if axis not in driving]
        if not leaders or not followers:
            raise ModelError("one of its links carries the other. Name links on two branches.")
    if len(leaders) == len(followers) == 1:
        return Gear(followers[0], leaders[0], ratio=ratio)
    weights = [*((axis, ratio) for axis in leaders), *((axis, -1.0) for axis in followers)]
    return FixedTendon(name, tuple(weights), limit=Limit(0.0, 0.0))


def _axes_above(model: Model, link: str) -> list[str]:
    if link not in model.link_names:
        raise ModelError(f"there is no link {link!r}. {suggestion(link, model.link_names)}")
    return [j.name for j in _joints_above(model, link) if len(j.dofs) == 1]


def _joints_above(model: Model, link: str | None) -> Iterator[Joint]:
    holders = {joint.child: joint for joint in model.joints if not joint.closes_loop}
    while link in holders:
        yield holders[link]
        link = holders[link].parent


def closing_joints(model: Model, report: Report) -> Iterator[Joint]:
    """Yield a joint for each pair of frames ``closing_X_1`` and ``closing_X_2``."""
    matches = (re.fullmatch(r"(closing_.+)_[12]", name) for name in model.link_names)
    taken = {*model.joint_names, *model.dof_names}
    for mate, count in Counter(match[1] for match in matches if match).items():
        ends = f"{mate}_1", f"{mate}_2"
        if count < 2 or any({joint.parent, joint.child} == set(ends) for joint in model.joints):
            continue
        name, (near, far) = claim_name(mate, taken), (_hinge_frame(model, end) for end in ends)
        joint = Joint(name, JointType.SPHERICAL, *ends, dofs=_PASSIVE, closes_loop=True)  # type: ignore[arg-type]
        found = f"The frames {ends[0]!r} and {ends[1]!r} are taken to close a loop"
        if near and far:
            report.inform("loop_from_frames", name, f"{found}, with a hinge.")
            yield dataclasses.replace(
                joint, type=JointType.REVOLUTE, parent_frame=near, child_frame=far, dofs=(_PASSIVE,)
            )
        else:
            cure = "If the mate was fastened, make it fixed with Model.with_joint."
            report.warn("loop_from_frames", name, f"{found}, with a ball joint. {cure}")
            yield joint


def _hinge_frame(model: Model, end: str) -> Frame | None:
    """The frame in `end` whose z axis points at its ``_z`` companion, if it has one."""

    def pose(link: str) -> Frame:
        frame = IDENTITY
        for joint in _joints_above(model, link):
            frame = joint.parent_frame @ joint.child_frame.inverse() @ frame
        return frame

    if f"{end}_z" not in model.link_names:
        return None
    direction = (pose(end).inverse() @ pose(f"{end}_z")).position
    return frame_with_z(direction) if any(direction) else None


def _placement(element: Element, subject: str, report: Report) -> Frame:
    """The frame that an element gives in its own attributes, or in an ``<origin>``."""
    origin = element.find("origin")
    if origin is None:
        origin = Element("origin", {key: element.get(key, "") for key in ("xyz", "rpy")})
    return frame_of(parse(origin, subject, report))


def _find(element: Element, tag: str) -> Element | None:
    """`Element.find` would take a prefix for a namespace to look up."""
    return next((child for child in element if child.tag == tag), None)


def _child(element: Element, tag: str) -> Element:
    if (child := _find(element, tag)) is None:
        raise ModelError(f"it has no <{tag}>. Give it one.")
    return child


def _text(element: Element, attribute: str) -> str:
    if not (text := element.get(attribute)):
        raise ModelError(f'<{element.tag}> has no {attribute}. Give it {attribute}="...".')
    return text

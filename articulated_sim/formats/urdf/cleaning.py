"""Cleaning an element into strict URDF 1.0, and parsing it with `urdf_parser_py`.

That parser refuses much that people write and prints what it does not know, so it is given only
what `_RULES` lists, and the rest becomes findings.
"""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any
from xml.etree.ElementTree import Element, tostring

from urdf_parser_py import urdf

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.report import Report
from articulated_sim.formats.urdf.angles import rpy_of
from articulated_sim.formats.urdf.gazebo import SHAPE_TAGS
from articulated_sim.formats.xml_names import first, note_unknown
from articulated_sim.formats.xml_numbers import NO_LIMIT, read_numbers, spelled
from articulated_sim.model.frame import IDENTITY, Frame

GEOMETRIES = ("box", "sphere", "cylinder", "capsule", "mesh")
RATE_LIMITS = ("acceleration", "deceleration", "drake:acceleration", "jerk")


@dataclass(frozen=True)
class _Rule:
    """What an element may hold."""

    numbers: Mapping[str, tuple[int, ...]] = field(default_factory=dict)  # the counts allowed
    texts: tuple[str, ...] = ()
    children: tuple[str, ...] = ()
    required: tuple[str, ...] = ()  # attributes or children
    defaults: Mapping[str, str] = field(default_factory=dict)  # where the parser has none
    read_elsewhere: tuple[str, ...] = ()


def _scalars(*names: str) -> dict[str, tuple[int, ...]]:
    return dict.fromkeys(names, (1,))


_INERTIA = ("ixx", "ixy", "ixz", "iyy", "iyz", "izz")
_MIRRORED = ("iyx", "izx", "izy")  # some people give all nine entries
_ROUND = _Rule(_scalars("radius", "length"), required=("radius", "length"))
_SHAPE = _Rule(
    children=("origin", "geometry", "material"), required=("geometry",), read_elsewhere=("name",)
)
_END = _Rule(texts=("link",), required=("link",))
_RULES = {
    "origin": _Rule({"xyz": (3,), "rpy": (3,), "quat_xyzw": (4,)}),
    "inertial": _Rule(children=("origin", "mass", "inertia")),
    "mass": _Rule(_scalars("value"), required=("value",)),
    "inertia": _Rule(_scalars(*_INERTIA, *_MIRRORED), defaults=dict.fromkeys(_INERTIA, "0")),
    "visual": _SHAPE,
    "collision": replace(_SHAPE, read_elsewhere=("name", *SHAPE_TAGS)),
    "geometry": _Rule(children=GEOMETRIES),
    "box": _Rule({"size": (3,)}, required=("size",)),
    "sphere": _Rule(_scalars("radius"), required=("radius",)),
    "cylinder": _ROUND,
    "capsule": _ROUND,
    "mesh": _Rule({"scale": (3, 1, 4)}, texts=("filename",), required=("filename",)),
    "material": _Rule(
        texts=("name",), children=("color",), defaults={"name": ""}, read_elsewhere=("texture",)
    ),
    "color": _Rule({"rgba": (4, 3)}, required=("rgba",)),
    "joint": _Rule(
        texts=("name",),
        children=("origin", "parent", "child", "axis", "limit", "dynamics", "mimic"),
        required=("name", "parent", "child"),
        defaults={"type": "unknown"},
        read_elsewhere=("type", "independent", "drake:screw_thread_pitch"),
    ),
    "parent": _END,
    "child": _END,
    "axis": _Rule({"xyz": (3,)}, defaults={"xyz": "1 0 0"}),
    "limit": _Rule(
        _scalars("lower", "upper", "effort", "velocity"),
        defaults={"effort": "inf", "velocity": "inf"},
        read_elsewhere=RATE_LIMITS,
    ),
    "dynamics": _Rule(_scalars("damping", "friction")),
    "mimic": _Rule(_scalars("multiplier", "offset"), texts=("joint",), required=("joint",)),
}
_PARSERS = {
    "origin": urdf.Pose,
    "inertial": urdf.Inertial,
    "visual": urdf.Visual,
    "collision": urdf.Visual,  # the same, and people do give a collision a material
    "material": urdf.LinkMaterial,
    "joint": urdf.Joint,
}


def parse(element: Element, subject: str, report: Report) -> Any:
    """Return `urdf_parser_py`'s object for an element of the link or joint `subject`."""
    return _PARSERS[element.tag].from_xml_string(tostring(_cleaned(element, subject, report)))


def frame_of(origin: Any) -> Frame:
    """Return the frame of a parsed ``<origin>``, which may be None."""
    return IDENTITY if origin is None else Frame.from_rpy(origin.xyz, origin.rpy)


def name_of(element: Element) -> str:
    """Return the name that an element must have."""
    if not (name := element.get("name")):
        raise ModelError(f'a <{element.tag}> has no name. Give it name="...".')
    return name


def _cleaned(element: Element, subject: str, report: Report) -> Element:
    rule = _RULES[element.tag]
    known = (*rule.numbers, *rule.texts, *rule.children, *rule.read_elsewhere)
    note_unknown(element, known, subject, report)
    for name in rule.required:
        if name in rule.children and element.find(name) is None:
            raise ModelError(f"<{element.tag}> has no <{name}>. Give it one.")
        if name not in rule.children and not element.get(name, "").strip():
            raise ModelError(f'<{element.tag}> has no {name}. Give it {name}="...".')
    numbers = {
        name: read_numbers(element, name, counts, subject, report)
        for name, counts in rule.numbers.items()
        if element.get(name, "").strip()
    }
    _mend_numbers(element.tag, numbers, subject, report)
    clean = Element("cylinder" if element.tag == "capsule" else element.tag, dict(rule.defaults))
    clean.attrib.update((name, element.attrib[name]) for name in rule.texts if element.get(name))
    clean.attrib.update((name, spelled(*values)) for name, values in numbers.items())
    children = (first(element, tag, subject, report) for tag in rule.children)
    clean.extend([_cleaned(child, subject, report) for child in children if child is not None])
    if element.tag == "geometry" and len(clean) != 1:
        held = ", ".join(f"<{child.tag}>" for child in element) or "nothing"
        advice = "Give each its own." if len(clean) else suggestion(held, GEOMETRIES)
        raise ModelError(f"<geometry> holds {held}, not one known shape. {advice}")
    if element.tag == "inertial" and clean.find("mass") is None:
        report.warn("inertial_incomplete", subject, "Its <inertial> has no <mass>. Give it one.")
        clean.append(Element("mass", value="0"))
    return clean


def _mend_numbers(tag: str, numbers: dict[str, list[float]], subject: str, report: Report) -> None:
    """Bring other dialects' numbers into the form of URDF 1.0."""
    for name, values in numbers.items():
        if tag != "limit" and not all(map(math.isfinite, values)):
            raise ModelError(f'<{tag} {name}="{spelled(*values)}"> is not finite. Correct it.')
        if tag == "limit" and abs(values[0]) >= NO_LIMIT:
            values[0] = math.copysign(math.inf, values[0])
    for mirrored in _MIRRORED:
        name = f"i{mirrored[2]}{mirrored[1]}"
        if (entry := numbers.pop(mirrored, None)) and numbers.setdefault(name, entry) != entry:
            message = f"Its {mirrored} differs from its {name}, which is used. Make them equal."
            report.warn("inertia_asymmetric", subject, message)
    if "quat_xyzw" in numbers:
        if "rpy" in numbers:
            raise ModelError("<origin> has both rpy and quat_xyzw. Keep one.")
        x, y, z, w = numbers.pop("quat_xyzw")
        numbers["rpy"] = list(rpy_of(Frame(rotation=(x, y, z, w))))
    if len(scale := numbers.get("scale", [1.0] * 3)) != 3:
        numbers["scale"] = (scale * 3)[:3]
        message = f'The mesh scale "{spelled(*scale)}" is read as "{spelled(*numbers["scale"])}".'
        report.inform("number_respelled", subject, f"{message} Give three numbers.")
    if "rgba" in numbers:
        numbers["rgba"] = [*numbers["rgba"], 1.0][:4]
    if tag == "inertia" and (absent := [name for name in _INERTIA if name not in numbers]):
        message = f"Its <inertia> lacks {', '.join(absent)}, taken as 0. Give all six entries."
        report.warn("inertial_incomplete", subject, message)

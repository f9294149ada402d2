"""Children of an XML element that are repeated, or that its format does not know."""

from __future__ import annotations

import difflib
from collections.abc import Collection
from xml.etree.ElementTree import Element

from articulated_sim.formats.report import Report


def first(parent: Element, tag: str, subject: str, report: Report) -> Element | None:
    """Return a child that may appear once. As in ROS and Gazebo, the first of several counts."""
    found = [child for child in parent if child.tag == tag]
    if len(found) > 1:
        note = report.inform if tag in ("material", "color") else report.warn
        message = f"A <{parent.tag}> has {len(found)} <{tag}>, and the first is used. Keep one."
        note("element_repeated", subject, message)
    return found[0] if found else None


def note_unknown(
    element: Element, known: Collection[str], subject: str, report: Report, kind: str = "URDF"
) -> None:
    """Note each attribute and child that is not `known`, with a warning for a likely slip."""
    unknown = [(x.tag, f"<{x.tag}>") for x in element if x.tag not in known]
    unknown += [
        (name, f"<{element.tag} {name}>")
        for name in element.attrib
        if name not in known and not name.startswith(("xmlns", "xsi:"))
    ]
    for name, shown in unknown:
        alike = [other for other in known if sorted(other) == sorted(name.lower())]
        if alike := alike or difflib.get_close_matches(name.lower(), list(known), n=1, cutoff=0.8):
            message = f"{shown} is not {kind}, and is ignored. Did you mean {alike[0]!r}?"
            report.warn("name_misspelled", subject, message)
        else:
            report.skip(shown)

"""A link's friction and restitution, in the tags of Gazebo, Bullet, Drake and early ROS."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from xml.etree.ElementTree import Element

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.report import Report
from articulated_sim.formats.urdf.numbers import read_numbers
from articulated_sim.model.shapes import Shape
from articulated_sim.model.surfaces import FrictionDirection

# Tags that may lie in a <collision>, and in a <link>.
SHAPE_TAGS = ("contact_coefficients", "drake:proximity_properties")
LINK_TAGS = ("contact", "contact_coefficients")

# Of several, the first counts.
_SLIDING = ("mu1", "mu", "lateral_friction", "drake:mu_dynamic")
_FRICTION = (*_SLIDING, "drake:mu_static", "mu2")
_RESTITUTION = ("restitution", "restitution_coefficient")


class SurfaceReader:
    """Reads the surfaces of the links of `robot`."""

    def __init__(self, robot: Element, report: Report) -> None:
        self._report = report
        self._gazebo: dict[str, list[Element]] = {}
        self._links = links = {link.get("name", "") for link in robot.findall("link")}
        for element in robot.findall("gazebo"):
            name = element.get("reference", "")
            used = any(entry.tag in _FRICTION + _RESTITUTION for entry in element.iter())
            if used and name in links:
                self._gazebo.setdefault(name, []).insert(0, element)  # a later one overrides
                for child in element:
                    if not any(entry.tag in _FRICTION + _RESTITUTION for entry in child.iter()):
                        report.skip(f"<gazebo><{child.tag}>")
            elif used and name:
                message = (
                    f"No link has this name, so its friction is unused. {suggestion(name, links)}"
                )
                report.inform("surface_unused", name, message)
            else:
                report.skip("<gazebo>")

    def applied(self, shape: Shape, collision: Element, link: Element) -> Shape:
        """Return a shape with the surface that its own tags give it, or else its link's."""
        name = link.attrib["name"]
        holders = [
            *(child for child in collision if child.tag in SHAPE_TAGS),
            *self._gazebo.get(name, ()),
            *(child for child in link if child.tag in LINK_TAGS),
        ]

        def values(*tags: str, most: float = math.inf) -> list[float]:
            return list(self._values(holders, tags, most, name))

        friction = next(iter(values(*_FRICTION)), None)
        static, across = (next(iter(values(tag)), friction) for tag in ("drake:mu_static", "mu2"))
        direction = None
        if friction is not None and across is not None and across != friction:
            direction = self._direction(holders, across, name)
        used = {friction, static, direction.across if direction else friction}
        if not used.issuperset(frictions := values(*_FRICTION)):
            listed = ", ".join(f"{friction:g}" for friction in dict.fromkeys(frictions))
            message = f"It gives the frictions {listed}. The first holds, in all directions."
            self._report.warn("friction_simplified", name, message)
        return replace(
            shape,
            friction=friction,
            static_friction=static if (static or 0.0) > (friction or 0.0) else None,
            friction_direction=direction,
            restitution=next(iter(values(*_RESTITUTION, most=1.0)), 0.0),
            spinning_resistance=next(iter(values("spinning_friction")), 0.0),
            rolling_resistance=next(iter(values("rolling_friction")), 0.0),
        )

    def _direction(
        self, holders: Iterable[Element], across: float, link: str
    ) -> FrictionDirection | None:
        for element in (x for holder in holders for x in holder.iter("fdir1")):
            frame = next((x for key, x in element.items() if key.endswith("expressed_in")), None)
            text = Element("fdir1", value=element.get("value", element.text or "").strip())
            try:
                x, y, z = read_numbers(text, "value", (3,), link, self._report)
                if frame is not None and frame not in self._links:
                    cure = suggestion(frame, self._links)
                    raise ModelError(f"<fdir1> is expressed in {frame!r}, no link. {cure}")
                return FrictionDirection((x, y, z), across, link=frame) if x or y or z else None
            except ModelError as error:
                self._report.warn("surface_unused", link, f"A value is ignored: {error}")
        return None

    def _values(
        self, holders: Iterable[Element], tags: tuple[str, ...], most: float, link: str
    ) -> Iterator[float]:
        for tag, text in (entry for holder in holders for entry in _entries(holder, tags)):
            try:
                (value,) = read_numbers(Element(tag, value=text), "value", (1,), link, self._report)
                if not 0 <= value <= most or math.isinf(value):
                    wanted = "a finite number, 0 or more" if math.isinf(most) else f"0 to {most:g}"
                    raise ModelError(f"<{tag}> is {value:g}. Give {wanted}.")
            except ModelError as error:
                self._report.warn("surface_unused", link, f"A value is ignored: {error}")
            else:
                yield value


def _entries(holder: Element, tags: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """A number may be an attribute, an element's text, or an element's ``value``."""
    for tag in tags:
        if tag in holder.attrib:
            yield tag, holder.attrib[tag]
        for element in holder.iter():
            if element.tag == tag:
                yield tag, element.get("value", element.text or "").strip()

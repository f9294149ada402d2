"""The surface of a collision shape, from Gazebo's tags and from those that a URDF has beside."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from articulated_sim.errors import ModelError
from articulated_sim.formats.sdf.tags import Tag
from articulated_sim.model.rotations import Array
from articulated_sim.model.surfaces import FrictionDirection

# From the name of a frame to the link that it is fixed to, and its 3x3 rotation there.
Guides = Callable[[str], tuple[str, Array]]

_OTHER_ENGINES = ("bullet", "torsional", "dart")  # their tags have the same names
NO_SLIP = 10.0  # above this, the other shape's friction decides
_SOFT = 1e5  # N/m: under a stiffness below this, a robot sinks by a millimetre or more
_ALL_BITS = 0xFFFF


class Dialect(NamedTuple):
    """The tags that give each coefficient, of which the first counts, and the default friction."""

    sliding: tuple[str, ...] = ("mu1", "mu")
    static: tuple[str, ...] = ()
    restitution: tuple[str, ...] = ("restitution_coefficient",)
    spinning: tuple[str, ...] = ()
    rolling: tuple[str, ...] = ()
    stiffness: tuple[str, ...] = ("kp",)
    friction: float | None = 1.0


def read_surface(holders: Sequence[Tag], dialect: Dialect, guides: Guides) -> dict[str, Any]:
    """Return attributes of a `Shape`, from the elements that hold its tags, foremost first."""

    def first(*names: str, most: float = math.inf, default: Any = 0.0) -> Any:
        return next(_values(holders, names, most), default)

    sources = *dialect.sliding, *dialect.static, *(["mu2"] if dialect.friction is None else [])
    friction = first(*sources, default=dialect.friction)
    static = first(*dialect.static, default=friction)
    across = first("mu2", default=dialect.friction or friction)
    direction = _direction(holders, across, guides) if across != friction else None
    given = set(_values(holders, (*sources, "mu2"), math.inf)) | {friction}
    unused = given - {friction, static, across if direction else friction}
    if unused and min(given) < NO_SLIP:
        listed = ", ".join(f"{value:g}" for value in (friction, *sorted(unused)))
        message = f"It gives the frictions {listed}. The first holds, in all directions."
        holders[0].report.warn("friction_simplified", holders[0].subject, message)
    if first("slip1") or first("slip2"):
        holders[0].lacks("The slip that grows with force, <slip1> and <slip2>,")
    if 0 < first(*dialect.stiffness) < _SOFT or any(_tags(holders, "soft_contact")):
        holders[0].lacks("The softness of its contact")
    return {
        "friction": friction,
        "static_friction": static if (static or 0.0) > (friction or 0.0) else None,
        "friction_direction": direction,
        "restitution": first(*dialect.restitution, most=1.0),
        "spinning_resistance": first(*dialect.spinning) or _spinning(holders),
        "rolling_resistance": first(*dialect.rolling),
    }


def read_masks(holders: Sequence[Tag]) -> tuple[int, int]:
    """Return a shape's category and what it collides with. No bits are a shape that is a sensor."""

    def bits(name: str, default: int) -> int:
        text = next((tag.text for tag in _tags(holders, name) if tag.text), str(default))
        try:
            return int(text, 16 if text.lower().startswith("0x") else 10) & _ALL_BITS
        except ValueError:
            raise ModelError(f"<{name}> is {text[:40]!r}. Give a number such as 0x01.") from None

    if any(tag.flag() for tag in _tags(holders, "collide_without_contact")):
        return 0, 0
    mask = bits("collide_bitmask", _ALL_BITS)
    return bits("category_bitmask", mask), mask


def _spinning(holders: Sequence[Tag]) -> float:
    """Gazebo's torque is 3 pi / 16 times the coefficient, the patch's radius and the force."""
    if not (torsional := next(_tags(holders, "torsional"), None)):
        return 0.0
    if not torsional["use_patch_radius"].flag(True) and torsional["surface_radius"].number(0.0):
        torsional.lacks("Torsional friction by <surface_radius>")
        return 0.0
    radius = torsional["patch_radius"].number(0.0)
    return 3 * math.pi / 16 * torsional["coefficient"].number(1.0) * radius


def _direction(holders: Sequence[Tag], across: float, guides: Guides) -> FrictionDirection | None:
    if not (tag := next(_tags(holders, "fdir1"), None)):
        return None
    try:
        axis = np.array(tag.numbers(0, 0, 0))
        frame = next((x for key, x in tag.element.items() if key.endswith("expressed_in")), "")
        link, rotation = guides(frame) if frame else (None, np.eye(3))
    except ModelError as error:
        tag.report.warn("surface_unused", tag.subject, f"<fdir1> is ignored: {error}")
        return None
    return FrictionDirection((rotation @ axis).tolist(), across, link=link) if axis.any() else None


def _values(holders: Sequence[Tag], names: Sequence[str], most: float) -> Iterator[float]:
    for tag in _tags(holders, *names):
        try:
            if not 0 <= (value := tag.bound(-1.0)) <= most or math.isinf(value):
                wanted = "a finite number, 0 or more" if math.isinf(most) else f"0 to {most:g}"
                raise ModelError(f"<{tag.element.tag}> is {tag.text!r}. Give {wanted}.")
        except ModelError as error:
            tag.report.warn("surface_unused", tag.subject, f"A value is ignored: {error}")
        else:
            yield value


def _tags(holders: Sequence[Tag], *names: str) -> Iterator[Tag]:
    """Yield the elements of these names at any depth, and such attributes of a holder."""
    for holder in holders:
        elements = [Element(key, value=text) for key, text in holder.element.items()]
        elements += holder.element
        for element in elements:
            elements += element if element.tag not in (*_OTHER_ENGINES, "sensor", "plugin") else ()
        for name in names:
            yield from (Tag(x, holder.subject, holder.report) for x in elements if x.tag == name)

"""An MJCF document while it is being written."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from articulated_sim.errors import ModelError
from articulated_sim.formats.names import claim_name
from articulated_sim.formats.report import Report
from articulated_sim.model.couplings import coupled_dofs
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.model import Model
from articulated_sim.model.poses import start_positions, tree_poses

STEP = 0.001  # s
FAR = 1e9  # stands for the open end of a range
# As rigid as MuJoCo's constraints soundly are at that step.
RIGID = {"solref": (2 * STEP, 1), "solimp": (0.99, 0.999, 0.001)}
_SECTIONS = ("asset", "worldbody", "contact", "equality", "tendon", "actuator", "keyframe")


def add(parent: Element, tag: str, **attributes: Any) -> Element:
    """Add a child, less the attributes that are None."""
    texts = {key: _text(value) for key, value in attributes.items() if value is not None}
    return SubElement(parent, tag, texts)


def _text(value: Any) -> str:
    if isinstance(value, str | bool):
        return value if isinstance(value, str) else str(value).lower()
    numbers = np.ravel(value).astype(float) + 0.0
    if not np.isfinite(numbers).all():
        raise ModelError("A number is too large for MJCF. Check the model's sizes and gains.")
    return " ".join(repr(number).removesuffix(".0") for number in numbers.tolist())


def wxyz(frame: Frame) -> Any:
    return np.roll(frame.rotation, 1)


def placed(frame: Frame) -> dict[str, Any]:
    """Return the attributes of a frame."""
    turned = frame.rotation != IDENTITY.rotation
    position = frame.position if any(frame.position) else None
    return {"pos": position, "quat": wxyz(frame) if turned else None}


def finite(ends: Iterable[float]) -> Any:
    """Return the attribute of a range, or None if it has no end."""
    values = np.array([*ends])
    return values.clip(-FAR, FAR) if np.isfinite(values).any() else None


class Draft:
    """The document, and what its parts need to know of each other.

    Attributes:
        start: Each axis's position as the bodies are drawn, which is its ``ref``.
        poses: Each link's pose then, in the world.
        bodies: The element of each link, and of None.
        axes: The axes that are hinges or slides of the same name.
        used: The axes that couplings and actuators name.
    """

    def __init__(self, model: Model, report: Report) -> None:
        self.model, self.report = model, report
        self.sections = {tag: Element(tag) for tag in _SECTIONS}
        positions = start_positions(model)
        self.start = dict(zip(model.dof_names, positions.tolist(), strict=True))
        self.poses = tree_poses(model, positions)
        self.bodies: dict[str | None, Element] = {None: self.sections["worldbody"]}
        self.axes: set[str] = set()
        self.used = {axis for coupling in model.couplings for axis in coupled_dofs(coupling)}
        self.used.update(actuator.axis for actuator in model.actuators if actuator.axis)
        self._sites: set[str] = set()

    def add(self, section: str, tag: str, **attributes: Any) -> Element:
        return add(self.sections[section], tag, **attributes)

    def site(self, name: str, link: str | None, frame: Frame) -> str:
        """Add a hidden site, and return its name."""
        name = claim_name(name, self._sites)
        self.bodies[link].insert(0, add(Element(""), "site", name=name, **placed(frame), group=4))
        return name

    def lacks(self, subject: str, features: Mapping[str, object]) -> None:
        """Warn of those features that are present."""
        if listed := ", ".join(name for name, present in features.items() if present):
            message = f"The MJCF file is written without: {listed}."
            self.report.warn("not_written", subject, f"{message} Save as .json to keep them.")

"""The values in an SDF element."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from xml.etree.ElementTree import Element

import numpy as np

from articulated_sim._fields import LARGEST
from articulated_sim.errors import ModelError
from articulated_sim.formats.report import Report
from articulated_sim.formats.xml_names import first, note_unknown
from articulated_sim.formats.xml_numbers import NO_LIMIT, read_numbers
from articulated_sim.model.frame import Frame
from articulated_sim.model.rotations import Array

_FLAGS = {"true": True, "1": True, "false": False, "0": False}


@dataclass(frozen=True)
class Tag:
    """An element of the part named `subject`. One that the file lacks is empty, and false."""

    element: Element
    subject: str
    report: Report
    given: bool = True

    def __bool__(self) -> bool:
        return self.given

    def __getitem__(self, path: str) -> Tag:
        """Return the element at a path such as ``limit/lower``."""
        found: Element | None = self.element
        for name in path.split("/"):
            found = None if found is None else first(found, name, self.subject, self.report)
        element = Element(name) if found is None else found
        return Tag(element, self.subject, self.report, found is not None)

    def all(self, *names: str) -> Iterator[Tag]:
        """Yield the children of these names, in the file's order."""
        return (Tag(x, self.subject, self.report) for x in self.element if x.tag in names)

    def get(self, attribute: str) -> str:
        """Return an attribute, or nothing."""
        return self.element.get(attribute, "").strip()

    @property
    def text(self) -> str:
        """Its text. Gazebo's own tags in a URDF may have it as ``value``."""
        return self.element.get("value", self.element.text or "").strip()

    def expect(self, known: Collection[str]) -> None:
        """Note each child and attribute that is not `known`."""
        note_unknown(self.element, known, self.subject, self.report, "SDF")

    def lacks(self, what: str) -> None:
        """Note something that would change the motion, and that is left out."""
        message = f"{what} is not simulated, so the motion differs from Gazebo's."
        self.report.warn("not_simulated", self.subject, message)

    def flag(self, default: bool = False, attribute: str = "") -> bool:
        """Return its text, or an attribute, as a truth value."""
        text = self.get(attribute) if attribute else self.text
        if text and text.lower() not in _FLAGS:
            place = f"{self.element.tag} {attribute}".strip()
            raise ModelError(f"<{place}> is {text[:40]!r}. Give true or false.")
        return _FLAGS.get(text.lower(), default)

    def numbers(self, *default: float, counts: tuple[int, ...] = ()) -> list[float]:
        """Return as many finite numbers as the default has, or one of `counts`."""
        values = self._read(default, counts or (len(default),))
        if max(map(abs, values), default=0) > LARGEST:
            raise ModelError(f"<{self.element.tag}> is {self.text[:60]!r}. Give a smaller number.")
        return values

    def number(self, default: float) -> float:
        """Return one finite number."""
        return self.numbers(default)[0]

    def bound(self, default: float) -> float:
        """Return a limit, which may be infinite."""
        (value,) = self._read((default,), (1,))
        return math.copysign(math.inf, value) if abs(value) >= NO_LIMIT else value

    def pose(self) -> Array:
        """Return a ``<pose>`` as a 4x4 matrix."""
        if self.get("rotation_format") not in ("", "euler_rpy", "quat_xyzw"):
            given = self.get("rotation_format")
            raise ModelError(f"a rotation_format is {given!r}. Give euler_rpy or quat_xyzw.")
        if self.get("rotation_format") == "quat_xyzw":
            x, y, z, i, j, k, w = self.numbers(0, 0, 0, 0, 0, 0, 1)
            return Frame((x, y, z), (i, j, k, w)).matrix
        x, y, z, *angles = self.numbers(0, 0, 0, 0, 0, 0)
        roll, pitch, yaw = np.radians(angles) if self.flag(attribute="degrees") else angles
        return Frame.from_rpy((x, y, z), (roll, pitch, yaw)).matrix

    def _read(self, default: tuple[float, ...], counts: tuple[int, ...]) -> list[float]:
        if not self.text:
            return list(default)
        holder = Element(self.element.tag)
        holder.text = self.text
        return read_numbers(holder, None, counts, self.subject, self.report)

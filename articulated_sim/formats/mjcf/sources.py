"""The files of an MJCF model, found and held to our limits before MuJoCo's compiler sees them."""

from __future__ import annotations

import math
import os
import re
from pathlib import Path
from xml.etree.ElementTree import Element

from articulated_sim import _limits as limits
from articulated_sim._encoding import to_utf8
from articulated_sim.errors import ModelError
from articulated_sim.formats.mesh_paths import existing_file
from articulated_sim.formats.report import Report, unreadable_text, within
from articulated_sim.formats.xml_text import parse_xml

_REPEATERS = ("replicate", "composite", "flexcomp")
_Count = tuple[float, float]  # of bodies, and of all elements


class Sources:
    """Walks a document and what it includes.

    Attributes:
        texts: Each included file as UTF-8, by the name that includes it.
    """

    def __init__(self, top: Element, folder: Path, report: Report) -> None:
        self.texts: dict[str, bytes] = {}
        self._folder, self._report, self._opened, self._size = folder, report, 0, 0
        self._attached: _Count = (0, 0)  # the most of any model that may be attached
        self._ambiguous: set[str] = set()
        self._count(top, folder, 1, 0)
        for name in self._ambiguous:  # MuJoCo finds those on disk
            del self.texts[name]

    def _count(self, element: Element, folder: Path, level: int, depth: int) -> _Count:
        """Return how much an element will be once it is expanded."""
        limits.NESTING.check(level, "it")
        _check_arrays(element)
        bodies, elements = float(element.tag in ("body", *_REPEATERS[1:])), 1.0
        if element.tag in ("include", "model") and (name := element.get("file")):
            bodies, elements = self._follow(name, folder, level, depth + 1)
            if element.tag == "model":
                self._attached = max(self._attached[0], bodies), max(self._attached[1], elements)
        elif element.tag == "attach":
            bodies, elements = self._attached
        for child in sorted(element, key=lambda x: x.tag != "asset"):
            inner = self._count(child, folder, level + 1, depth)
            bodies, elements = bodies + inner[0], elements + inner[1]
        copies = _product(element, "count") if element.tag in _REPEATERS else 1
        limits.LINKS.check(copies * bodies, "it")
        limits.OBJECTS.check(copies * elements, "it")
        return copies * bodies, copies * elements

    def _follow(self, name: str, folder: Path, level: int, depth: int) -> _Count:
        self._opened += 1
        limits.INCLUDES.check(self._opened, "it")
        limits.INCLUDE_DEPTH.check(depth, "it")
        path = existing_file(self._folder / name) or existing_file(folder / name)
        if path is None:
            raise ModelError(f"it includes {name!r}, which is not in {folder}. Correct the path.")
        if path.suffix.lower() in (".mjb", ".mjz", ".zip"):
            raise ModelError(f"it includes {name!r}, which is not text. Give it as XML.")
        try:
            text = to_utf8(limits.read_bytes(path, name))
        except OSError as error:
            raise ModelError(f"{name} cannot be read: {error.strerror}. Check the file.") from None
        self._size += len(text)
        limits.check_size(self._size, "it")
        for finding in unreadable_text(text, os.path.basename(name)):
            self._report.add(finding)
        if self.texts.setdefault(name, text) != text:
            self._ambiguous.add(name)
        with within(name):
            top = parse_xml(text)
        return self._count(top, path.parent, level - 1, depth)


def _product(element: Element, *attributes: str) -> float:
    """Multiply the whole numbers in some attributes. What else they hold is MuJoCo's to refuse."""
    text = " ".join(element.get(name, "") for name in attributes)
    return math.prod(max(float(digits), 1.0) for digits in re.findall("[0-9]+", text))


def _check_arrays(element: Element) -> None:
    if element.tag == "hfield":
        limits.TRIANGLES.check(2 * _product(element, "nrow", "ncol"), "a height field")
    elif element.tag in ("size", "numeric"):
        for name in element.attrib.keys() - {
            "memory",
            "nstack",
            "njmax",
            "nconmax",
            "data",
            "name",
        }:
            limits.ARRAY.check(_product(element, name), f"<{element.tag} {name}>")

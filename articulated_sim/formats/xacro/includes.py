"""The packages and files that xacro opens, found and read as the main file is.

xacro has no hooks for this, so names in its modules are replaced while it runs.
"""

from __future__ import annotations

import glob
import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from xml.etree.ElementTree import Element, tostring

import yaml

from articulated_sim import _limits as limits
from articulated_sim._encoding import to_utf8
from articulated_sim._optional import require
from articulated_sim.errors import ModelError
from articulated_sim.formats.mesh_paths import existing_file
from articulated_sim.formats.packages import Packages
from articulated_sim.formats.report import Report, unreadable_text
from articulated_sim.formats.xml_text import parse_xml

# A missing package stops the expansion only if a file in it is included. Meshes and plugin
# settings can wait, so `$(find)` answers with a path that shows what it stands for.
NOT_FOUND = "/package-not-found/"


class Includes:
    """Opens the files of one expansion."""

    def __init__(self, packages: Packages, report: Report) -> None:
        self._xacro: Any = require("xacro", purpose="Reading xacro")
        self._packages, self._report = packages, report
        self._parse, self._count = self._xacro.parse, 0

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """Let xacro use them."""
        arguments: Any = require("xacro.substitution_args", purpose="Reading xacro")
        replacements = [
            (vars(arguments), "_eval_find", self._find),  # xacro's own needs ROS
            (arguments._eval_dict, "find", self._find),
            (vars(self._xacro), "parse", self._include),
            (vars(self._xacro), "open", self._open_yaml),
            (vars(self._xacro), "glob", SimpleNamespace(glob=_matching)),
        ]
        originals = [(names, name, names.get(name, open)) for names, name, _ in replacements]
        try:
            for names, name, value in replacements:
                names[name] = value
            yield
        finally:
            for names, name, value in originals:
                names[name] = value

    def document(self, top: Element) -> Any:
        """Return an element as xacro takes it, with each of its prefixes declared."""
        names = {name for element in top.iter() for name in (element.tag, *element.attrib)}
        for prefix in {name.partition(":")[0] for name in names if ":" in name} - {"xml", "xmlns"}:
            top.attrib.setdefault(f"xmlns:{prefix}", f"urn:{prefix}")
        return self._parse(tostring(top, encoding="unicode"))

    def _find(self, name: str) -> str:
        return str(self._packages.find(name) or NOT_FOUND + name)

    def _include(self, _: None, filename: str) -> Any:
        self._count += 1
        limits.INCLUDES.check(self._count, "it")
        limits.INCLUDE_DEPTH.check(len(self._xacro.filestack), "it")
        try:
            data = self._read(filename)
        except OSError as error:  # in the form by which xacro passes over an optional include
            self._xacro.filestack.pop()
            raise self._xacro.XacroException(f"{error.strerror}: {filename}", exc=error) from None
        return self.document(parse_xml(data))

    def _open_yaml(self, filename: str) -> io.StringIO:
        text = self._read(filename).decode()
        _check_aliases(text, filename)
        return io.StringIO(text)

    def _read(self, filename: str) -> bytes:
        path = self._packages.folder / filename
        path = existing_file(path) or path
        if os.path.exists(path) and not os.path.isfile(path):
            raise ModelError(f"{path} is not a file. Name one.")
        data = to_utf8(limits.read_bytes(path, str(path)))
        for finding in unreadable_text(data, path.name):
            self._report.add(finding)
        return data


def _matching(pattern: str) -> list[str]:
    """xacro takes the name of a folder such as ``arm [v2]`` for a pattern."""
    path = Path(pattern)
    if found := existing_file(path):
        return [str(found)]
    folder = next(above for above in path.parents if os.path.isdir(above))
    return glob.glob(os.path.join(glob.escape(str(folder)), path.relative_to(folder)))


def _check_aliases(text: str, filename: str) -> None:
    """Count each alias as all that it stands for, which merging or printing it spells out."""
    count, sizes, opened = 0, dict[str | None, int](), []
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        count += sizes.get(event.anchor, 1) if isinstance(event, yaml.AliasEvent) else 1
        if isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, count))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = count - start
        limits.NESTING.check(len(opened), filename)
        limits.VALUES.check(count, filename)

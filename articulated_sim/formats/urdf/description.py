"""A user's own URDF, as robot_description should carry it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree.ElementTree import tostring
from xml.sax.saxutils import escape

from articulated_sim._encoding import to_utf8
from articulated_sim.formats.packages import Packages
from articulated_sim.formats.report import Report
from articulated_sim.formats.syntax import syntax_of
from articulated_sim.formats.urdf.extension import EXTENSION
from articulated_sim.formats.xacro import expansion
from articulated_sim.formats.xml_text import parse_xml


def own_urdf(
    data: bytes,
    *,
    path: Path | None = None,
    package_paths: Iterable[str | os.PathLike[str]] = (),
    xacro_args: Mapping[str, object] | None = None,
) -> str:
    """Return the text of a document that `load` reads, or "" if it is no URDF or xacro.

    Xacro is expanded, and a mesh that RViz would not find is named by its place on this machine.
    """
    if syntax_of(data, "") != "xml" or (robot := parse_xml(data := to_utf8(data))).tag != "robot":
        return ""
    packages, text = Packages(path.parent if path else Path.cwd(), package_paths), data.decode()
    ours = robot.find(EXTENSION) is not None
    if expansion.has_directives(robot) or (expansion.has_substitutions(robot) and not ours):
        robot = expansion.expand(robot, path, packages, xacro_args or {}, Report(""))
        text = f'<?xml version="1.0"?>\n{tostring(robot, encoding="unicode")}\n'
    for uri in {mesh.get("filename", "") for mesh in robot.iter("mesh")}:
        if not _ros_finds(uri) and (found := packages.locate(uri)):
            for quote in "\"'":
                text = text.replace(f"{quote}{escape(uri)}{quote}", f'"{found.as_uri()}"')
    return text


def _ros_finds(uri: str) -> bool:
    scheme, _, rest = uri.partition("://")
    if scheme == "package":
        prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
        return any(os.path.isfile(os.path.join(prefix, "share", rest)) for prefix in prefixes)
    return scheme == "file" and os.path.isabs(rest)

"""Expanding xacro without ROS."""

from __future__ import annotations

import io
import os
import re
import threading
from collections.abc import Mapping
from contextlib import redirect_stderr
from pathlib import Path
from xml.etree.ElementTree import Element

from articulated_sim._optional import require
from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.mesh_paths import PACKAGE_PATHS, names_in
from articulated_sim.formats.packages import Packages
from articulated_sim.formats.report import Report
from articulated_sim.formats.xacro.includes import NOT_FOUND, Includes
from articulated_sim.formats.xml_text import parse_xml

_DIRECTIVES = frozenset(
    f"xacro:{name}"
    for name in ("arg", "attribute", "call", "element", "if", "insert_block", "property", "unless")
)
_SUBSTITUTION = re.compile(r"\$\{|\$\((?!find )")
_ONE_AT_A_TIME = threading.Lock()  # xacro keeps its state in module variables


class _Arguments(dict[str, str]):
    """xacro's arguments, which remember the names that the file asked for."""

    def __init__(self, given: Mapping[str, object]) -> None:
        super().__init__(
            (name, str(value).lower() if isinstance(value, bool) else str(value))
            for name, value in given.items()
        )
        self.asked: set[str] = set()

    def __contains__(self, name: object) -> bool:
        self.asked.add(str(name))
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self.asked.add(name)
        return super().__getitem__(name)


def has_directives(robot: Element) -> bool:
    """Whether it holds any xacro element."""
    return any(element.tag.startswith("xacro:") for element in robot.iter())


def has_substitutions(robot: Element) -> bool:
    """Whether a link or joint holds ``${...}`` or ``$(...)``; a mesh's ``$(find)`` aside."""
    parts = (element for part in robot if part.tag in ("link", "joint") for element in part.iter())
    return any(_SUBSTITUTION.search(text) for part in parts for text in part.attrib.values())


def expand(
    robot: Element,
    path: Path | None,
    packages: Packages,
    given: Mapping[str, object],
    report: Report,
) -> Element:
    """Return the document that the xacro document `robot`, read from `path`, makes."""
    xacro = require("xacro", purpose="Reading xacro")
    if path is None or path.suffix.lower() != ".xacro":
        _remove_leftover_calls(robot, report)
    defined = [macro.get("name", "") for macro in robot.iter("xacro:macro")]
    arguments, printed, includes = _Arguments(given), io.StringIO(), Includes(packages, report)
    with _ONE_AT_A_TIME, includes.in_use(), redirect_stderr(printed):
        xacro.init_stacks(str(packages.folder / (path.name if path else "document")))
        try:
            document = includes.document(robot)
            xacro.process_doc(document, mappings=arguments)
            text = document.toxml()
        except Exception as error:  # an expression can raise anything
            inner = [file for file in xacro.filestack[1:] if file]
            place = f"in {inner[-1]}, " if inner else ""
            cause = _explained(error, arguments)
            raise ModelError(f"its xacro cannot be expanded: {place}{cause}") from None
    if said := " ".join(printed.getvalue().split()):
        report.inform("xacro_message", report.file_name, f"xacro said: {said}")
    for name in given:
        if name not in arguments.asked:
            advice = suggestion(name, sorted(arguments.asked))
            report.warn("xacro_argument_unused", name, f"The file has no such argument. {advice}")
    text = re.sub(f"(file://)?{NOT_FOUND}", "package://", text)
    expanded = parse_xml(text.encode(errors="replace"))
    if defined and expanded.find(".//link") is None and expanded.find(".//include") is None:
        raise ModelError(
            f"it is a xacro fragment: it defines the macro {defined[-1]!r} and makes no links. "
            "Load the file that includes it and calls the macro."
        )
    return expanded


def _remove_leftover_calls(robot: Element, report: Report) -> None:
    """Remove the calls that an old xacro left in its output, where it knew no such macro."""
    tags = {element.tag for element in robot.iter()}
    if "link" not in tags or tags & {"xacro:macro", "xacro:include"}:
        return
    for parent in list(robot.iter()):
        for call in [x for x in parent if x.tag.startswith("xacro:") and x.tag not in _DIRECTIVES]:
            parent.remove(call)
            message = (
                f"<{call.tag}> is unexpanded xacro, whose macro is not defined here, so what it "
                "would make is missing. Include its definition, or delete it."
            )
            report.warn("xacro_leftover", parent.get("name") or report.file_name, message)


def _explained(error: Exception, arguments: Mapping[str, str]) -> str:
    text = " ".join(str(error).split()) or type(error).__name__
    if isinstance(error, ModelError):
        return text
    if "maximum recursion depth" in text:
        return (
            "its macros call one another without end, or a few hundred deep. End the recursion, "
            "or call the macro once for each part."
        )
    if missing := re.search(f"{NOT_FOUND}([^/ ']+)", text):
        return (
            f"the package {missing[1]!r} was not found. Give the folder that holds it in "
            f"{PACKAGE_PATHS}, or source its workspace."
        )
    if argument := re.search(r"Undefined substitution argument (\S+)", text):
        return f"the argument {argument[1]!r} has no value. Give it in {_option(argument[1])}."
    if absent := re.search(r"No such file or directory: '?(.+?)'?(?: \[Errno| when |$)", text):
        return f"it includes {absent[1]}, which does not exist. {_cure(Path(absent[1]), arguments)}"
    if "is not defined" in text or "unknown macro name" in text:
        return (
            f"{text}. This is unexpanded xacro that needs definitions from another file, or an "
            f"argument: load the file that includes it, or give {_option('NAME')}."
        )
    return f"{text}. Correct the file, or its arguments."


def _cure(absent: Path, arguments: Mapping[str, str]) -> str:
    """Vendors choose a model's folder by an argument, whose default may be a placeholder."""
    lacking = next((x for x in (absent, *absent.parents) if os.path.isdir(x.parent)), absent)
    for name, value in arguments.items():
        if value and value in (lacking.name, lacking.stem):
            beside = map(Path, names_in(lacking.parent))
            others = ", ".join(other.stem for other in beside if other.suffix == lacking.suffix)
            return (
                f"{value!r} is the value of the argument {name}. Give another in {_option(name)}. "
                f"There are: {others or 'none'}."
            )
    return (
        "If its package is laid out another way once installed, build it and give its install "
        f"folder in {PACKAGE_PATHS}."
    )


def _option(name: str) -> str:
    return f"xacro_args (--xacro-arg {name}=VALUE)"

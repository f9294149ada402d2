"""From an SDF document, and all that it includes, to scopes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

from articulated_sim import _limits as limits
from articulated_sim._encoding import to_utf8
from articulated_sim.errors import ModelError
from articulated_sim.formats.report import Report, unreadable_text, within
from articulated_sim.formats.sdf.resources import Resources, built_in, cure_for, version_of
from articulated_sim.formats.sdf.scopes import Scope
from articulated_sim.formats.sdf.tags import Tag
from articulated_sim.formats.xacro import expansion
from articulated_sim.formats.xml_text import parse_xml

OLDEST, NEWEST = (1, 4), (1, 12)
MODEL_MISSING = "model_missing"

_SHARED = ("name", "link", "joint", "frame", "model", "include", "plugin")
_KNOWN = {
    "world": (*_SHARED, "gravity", "state"),
    "model": (*_SHARED, "pose", "static", "self_collide", "canonical_link", "placement_frame"),
}
_INCLUDE = ("uri", "name", "pose", "static", "placement_frame", "merge", "plugin")
_MOVING = ("population", "gripper", "model_state")
_EDITS = "experimental:params"


class Document(NamedTuple):
    """The ``<sdf>`` of one file."""

    top: Element
    version: tuple[int, ...]
    resources: Resources


def opened(
    top: Element,
    path: Path | None,
    resources: Resources,
    xacro_args: Mapping[str, object],
    report: Report,
) -> Document:
    """Return a parsed file, with its xacro expanded."""
    if expansion.has_directives(top) or "xmlns:xacro" in top.attrib:
        top = expansion.expand(top, path, resources.packages, xacro_args, report)
    elif xacro_args:
        message = "The file is plain SDF, so it takes no arguments."
        report.warn("xacro_argument_unused", ", ".join(xacro_args), message)
    version = version_of(given := top.get("version", "").strip())
    if not OLDEST <= version <= NEWEST:
        version = OLDEST if version and version < OLDEST else NEWEST
        message = f"It is SDF version {given!r}, and is read as {version[0]}.{version[1]}."
        report.warn("version_unknown", path.name if path else report.file_name, message)
    return Document(top, version, resources)


def read_scopes(top: Scope) -> list[Scope]:
    """Return a scope and all within it, outer ones first, with every frame placed."""
    scopes, includes = [top], _Includes(top.tag.report)
    links = joints = 0
    for scope in scopes:
        limits.NESTING.check(sum(1 for _ in scope.lineage()), "with its includes it")
        with within(scope.own.label):
            scopes += _fill(scope, includes)
        links += sum(entry.kind == "link" for entry in scope.entries)
        joints += sum(entry.kind == "joint" for entry in scope.entries)
        limits.LINKS.check(links, "it")
        limits.JOINTS.check(joints, "it")
    try:
        for scope in reversed(scopes):
            scope.place()
    except ModelError as error:  # a missing model may be why a frame is missing
        raise ModelError(f"{error} {missing_models(top.tag.report)}".rstrip()) from None
    return scopes


def missing_models(report: Report) -> str:
    """Return what was said of the first few models that were not found."""
    missing = [note for note in report.findings if note.code == MODEL_MISSING]
    return " ".join(f"{note.subject}: {note.message}" for note in missing[:3])


def _fill(scope: Scope, includes: _Includes) -> Iterator[Scope]:
    tag = scope.tag
    tag.expect((*_KNOWN[tag.element.tag], *_MOVING))
    for lacking in tag.all(*_MOVING):
        tag.lacks(f"Its <{lacking.element.tag}>")
    children = list(tag.all("link", "joint", "frame", "model", "include"))
    children += tag["state/insertions"].all("model", "joint")
    deleted = {name.text for name in tag["state/deletions"].all("name")}
    for child in children:
        if (kind := child.element.tag) == "include":
            if found := includes.model(child, scope):
                model, document = found
                if (child["name"].text or model.get("name")) not in deleted:
                    inner = Scope(model, document.version, document.resources, scope, child)
                    includes.entered(inner)
                    yield inner
        elif kind != "model":
            scope.add(kind, child, child.get("name"))
        elif child.get("name") not in deleted:
            yield Scope(child, scope.version, scope.resources, scope)


class _Includes:
    """Opens each included file once, and counts every use of it against the limits."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._found: dict[tuple[str, Resources], Path | None] = {}
        self._documents: dict[Path, Document] = {}
        self._included: set[Scope] = set()
        self._count = self._elements = 0

    def entered(self, scope: Scope) -> None:
        self._included.add(scope)
        limits.INCLUDE_DEPTH.check(sum(x in self._included for x in scope.lineage()), "it")
        self._elements += sum(1 for _ in scope.tag.element.iter())
        limits.OBJECTS.check(self._elements, "with its includes it")

    def model(self, include: Tag, scope: Scope) -> tuple[Tag, Document] | None:
        """Return the ``<model>`` of an ``<include>``, if it is found and is one."""
        self._count += 1
        limits.INCLUDES.check(self._count, "it")
        include.expect((*_INCLUDE, _EDITS))
        if not (uri := include["uri"].text):
            raise ModelError("an <include> has no <uri>. Give one, such as model://table.")
        if any(edit.tag != "visual" for edit in include[_EDITS].element):
            include.lacks(f"What <{_EDITS}> changes in {uri}")
        if (key := (uri, scope.resources)) not in self._found:
            self._found[key] = scope.resources.model(uri)
        if path := self._found[key]:
            document = self._document(path, scope.resources)
        elif text := built_in(uri):
            document = opened(parse_xml(text), None, scope.resources, {}, self._report)
        else:
            message = f"This model was not found, and is left out. {cure_for(uri)}"
            self._report.warn(MODEL_MISSING, uri, message)
            return None
        if model := Tag(document.top, include.subject, self._report)["model"]:
            return model, document
        if document.top.find("light") is None and document.top.find("actor") is None:
            message = f"{path} holds no SDF <model>, and is left out. Load it, and use place."
            self._report.warn(MODEL_MISSING, uri, message)
        return None

    def _document(self, path: Path, resources: Resources) -> Document:
        if path not in self._documents:
            with within(str(path)):
                try:
                    text = to_utf8(limits.read_bytes(path))
                except OSError as error:
                    raise ModelError(f"it cannot be read: {error.strerror}. Check it.") from None
                for finding in unreadable_text(text, path.name):
                    self._report.add(finding)
                top, own = parse_xml(text), resources.of(path)
                sdf = top.tag == "sdf"
                self._documents[path] = (
                    opened(top, path, own, {}, self._report) if sdf else Document(top, NEWEST, own)
                )
        return self._documents[path]

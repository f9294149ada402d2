"""A file's text to XML elements and back, forgiving what URDF's other readers forgive."""

from __future__ import annotations

import re
from collections import Counter
from xml.etree.ElementTree import Element, TreeBuilder, indent, tostring
from xml.parsers import expat

from articulated_sim import _limits as limits
from articulated_sim.errors import ModelError

_NOT_XML = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_DECLARATION = re.compile(r"<\?xml\s[^<>]*>", re.IGNORECASE)
_COMMENT_OR_DATA = re.compile(r"<!--.*?(?:-->|\Z)|(<!\[CDATA\[.*?(?:]]>|\Z))", re.DOTALL)
_REFERENCE = re.compile(r"&(?!#|(?:amp|lt|gt|quot|apos);)([^\s&;]+);")


def parse_xml(data: bytes) -> Element:
    """Return the top element of UTF-8 text. Prefixes stay in the tags, declared or not."""
    # Misplaced declarations and "--" in comments are common, and neither holds any of the robot.
    text = _COMMENT_OR_DATA.sub(lambda match: match[1] or _line_breaks(match), data.decode())
    text = _DECLARATION.sub(_line_breaks, text)
    if not text.strip():
        raise ModelError("it is empty. Give a file that starts with <robot>, <sdf> or <mujoco>.")
    limits.OBJECTS.check(text.count("<") - text.count("</"), "it")
    tree, parser = _Tree(text), expat.ParserCreate()
    parser.StartElementHandler = tree.start
    parser.EndElementHandler = tree.end
    parser.CharacterDataHandler = tree.builder.data
    parser.EntityDeclHandler = tree.declare
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise ModelError(_syntax_message(error, text)) from None
    return tree.builder.close()


def format_xml(top: Element) -> str:
    """Return the text of a document, indented."""
    indent(top)
    text = tostring(top, encoding="unicode")
    if found := _NOT_XML.search(text):
        around = text[max(found.start() - 30, 0) : found.end() + 10]
        raise ModelError(f"XML cannot hold the character {found[0]!r} in {around!r}. Rename it.")
    return f'<?xml version="1.0"?>\n{text}\n'


class _Tree:
    """Builds the elements of `text`, within the limits."""

    def __init__(self, text: str) -> None:
        self.builder = TreeBuilder()
        self._uses = Counter(match[1] for match in _REFERENCE.finditer(text))
        self._depth = self._expanded = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        limits.NESTING.check(self._depth, "it")
        self.builder.start(tag, attributes)

    def end(self, tag: str) -> None:
        self._depth -= 1
        self.builder.end(tag)

    def declare(self, name: str, _: object, value: str | None, *__: object) -> None:
        if value is None or _REFERENCE.search(value):
            held = "a file" if value is None else "other entities"
            raise ModelError(
                f"its entity {name!r} stands for {held}, which is not read. Write it out, or use "
                "xacro."
            )
        self._expanded += len(value) * self._uses[name]
        limits.ENTITY_TEXT.check(self._expanded, "it")


def _line_breaks(match: re.Match[str]) -> str:
    """Stand in for removed text, so that errors keep their line numbers."""
    return "\n" * match[0].count("\n")


def _syntax_message(error: expat.ExpatError, text: str) -> str:
    lines = text.split("\n")
    line = lines[min(error.lineno, len(lines)) - 1]
    excerpt = line[max(error.offset - 40, 0) : error.offset + 40].strip()
    cure = "Correct the XML there."
    if error.code == expat.errors.codes[expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT]:
        cure = "If it is a fragment, put all of it inside one <robot> element."
    elif error.code == expat.errors.codes[expat.errors.XML_ERROR_NO_ELEMENTS]:
        cure = "The file ends early: check that it is whole, and that every tag is closed."
    place = f"line {error.lineno}" + (f", near {excerpt!r}" if excerpt else "")
    return f"{place}: it is not well-formed XML ({expat.ErrorString(error.code)}). {cure}"

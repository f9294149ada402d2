"""JSON text, read as people save it and written for people to read."""

from __future__ import annotations

import json
from collections import Counter
from typing import Any

from articulated_sim import _limits as limits
from articulated_sim.errors import ModelError

_WIDTH = 100


def parse_json(data: bytes | str) -> Any:
    """Parse UTF-8, UTF-16 or UTF-32 text, with or without a byte-order mark.

    Raises:
        ModelError: With the line and the column of a syntax error, or a key that is given twice.
    """
    try:
        text = data if isinstance(data, str) else data.decode(json.detect_encoding(data))
        limits.VALUES.check(limits.check_brackets(text.encode(errors="replace")))
        return json.loads(text.lstrip("\ufeff"), object_pairs_hook=_without_repeats)
    except ModelError:
        raise
    except json.JSONDecodeError as error:
        raise ModelError(
            f"It is not valid JSON at line {error.lineno}, column {error.colno}: "
            f"{error.msg.removesuffix(' at')}. {_syntax_cure(error)}"
        ) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ModelError(f"Line {line} is not {error.encoding} text. Save it as UTF-8.") from None
    except ValueError:
        raise ModelError("It has a number with too many digits. Shorten it.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = dict(pairs)
    if len(table) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        owner = f"the object named {shown(table['name'])}" if "name" in table else "one object"
        raise ModelError(f"The key {shown(key)} is repeated in {owner}. Keep one.")
    return table


def _syntax_cure(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not after.strip():
        return "The text ends early: check that it is whole, and that every bracket is closed."
    if after.startswith(("//", "/*", "#")):
        return "JSON has no comments: remove this one."
    if "trailing comma" in error.msg or (before.endswith(",") and after[0] in "]}"):
        return "Remove the comma after the last item."
    return f"Check the text at {after.splitlines()[0][:30]!r}."


def shown(value: Any) -> str:
    """Return a parsed value as JSON, cut short enough for a message."""
    text = json.dumps(value, ensure_ascii=False, default=repr)
    return text if len(text) <= 60 else f"{text[:57]}..."


def check_version(version: Any, newest: int) -> None:
    """Refuse a document's `version` unless it is one from 1 to `newest`."""
    if type(version) not in (int, float) or version % 1 or version < 1:
        raise ModelError(f'Its version is {shown(version)}. Write "version": {newest}.')
    if version > newest:
        raise ModelError(
            f"It has version {shown(version)} of the format, and this release reads up to version "
            f"{newest}. Upgrade articulated_sim."
        )


def format_json(data: Any) -> bytes:
    """Return strict JSON in UTF-8, with each value on one line where it fits."""
    # A lone surrogate, from an undecodable file name, becomes the escape that JSON has for it.
    return f"{_laid_out(data, '', 0)}\n".encode(errors="backslashreplace")


def _laid_out(value: Any, indent: str, column: int) -> str:
    line = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if column + len(line) < _WIDTH or not isinstance(value, dict | list) or not value:
        return line
    if len(value) > 6 and all(type(item) is float for item in value):  # a row of a height field
        return line
    inner = indent + "  "
    if isinstance(value, dict):
        items = [(f"{inner}{json.dumps(k, ensure_ascii=False)}: ", v) for k, v in value.items()]
    else:
        items = [(inner, item) for item in value]
    body = ",\n".join(start + _laid_out(item, inner, len(start)) for start, item in items)
    return f"{line[0]}\n{body}\n{indent}{line[-1]}"

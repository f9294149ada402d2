"""The JSON Schema of our format, made from the model's fields and docstrings.

``python -m articulated_sim.formats.native.schema`` prints it, for ``schemas/model.schema.json``.
"""

from __future__ import annotations

import dataclasses
import inspect
import re
import sys
import typing
from enum import Enum
from types import NoneType
from typing import Any

from articulated_sim.formats.json_text import format_json
from articulated_sim.formats.native.codec import (
    FACTOR,
    INFINITIES,
    TAG,
    alternatives,
    encode,
    members,
    tagged,
)
from articulated_sim.formats.native.document import FORMAT, VERSION
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

Schema = dict[str, Any]


def model_schema() -> Schema:
    """Return the schema. It checks a document's shape; `load` also checks ranges and names."""
    definitions: Schema = {"Number": {"anyOf": [{"type": "number"}, {"enum": list(INFINITIES)}]}}
    header = {"format": {"const": FORMAT}, "version": {"const": VERSION}}
    model = _part(Model, header, definitions)
    model["properties"]["$schema"] = {"type": "string"}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"{FORMAT} model, version {VERSION}",
        **model,
        "$defs": dict(sorted(definitions.items())),
    }


def _part(cls: Any, constants: Schema, definitions: Schema) -> Schema:
    doc = inspect.getdoc(cls) or ""
    described = dict(re.findall(r"^    (\w+): (.*(?:\n {8}.*)*)", doc, re.MULTILINE))
    properties, required = dict(constants), list(constants)
    for name, member in members(cls).items():
        properties[name] = field = _value(member.kind, definitions)
        if name in described:
            field["description"] = " ".join(described[name].split())
        if member.required:
            required.append(name)
        else:
            field["default"] = encode(member.default, member.kind)
    return {
        "description": doc.splitlines()[0],
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


def _value(kind: Any, definitions: Schema) -> Schema:
    if kind == FACTOR:
        return {"type": ["boolean", "number"]}
    tags = {cls: tag for tag, cls in tagged(kind).items()}
    options = [_single(option, tags.get(option), definitions) for option in alternatives(kind)]
    return options[0] if len(options) == 1 else {"anyOf": options}


def _single(kind: Any, tag: str | None, definitions: Schema) -> Schema:
    if kind == Array:
        return {"type": "array", "items": {"type": "array", "items": {"type": "number"}}}
    if typing.get_origin(kind) is tuple:
        kinds = typing.get_args(kind)
        items = [_value(item, definitions) for item in kinds if item is not ...]
        size = {} if kinds[-1] is ... else {"minItems": len(kinds), "maxItems": len(kinds)}
        alike = all(item == items[0] for item in items)
        return {
            "type": "array",
            **({"items": items[0]} if alike else {"prefixItems": items}),
            **size,
        }
    if dataclasses.is_dataclass(kind):
        name = typing.cast(type, kind).__name__
        if name not in definitions:
            definitions[name] = _part(kind, {TAG: {"const": tag}} if tag else {}, definitions)
        return {"$ref": f"#/$defs/{name}"}
    if issubclass(kind, Enum):
        return {"enum": [option.value for option in kind]}
    if kind is float:
        return {"$ref": "#/$defs/Number"}
    return {"type": {NoneType: "null", bool: "boolean", int: "integer", str: "string"}[kind]}


if __name__ == "__main__":
    sys.stdout.buffer.write(format_json(model_schema()))

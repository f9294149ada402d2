"""Any part of a model to and from plain JSON data, by the fields and types of its dataclass.

A part is an object with its field names as keys, less those that hold their default. Where a field
can hold several kinds of part, a "type" key says which. An infinity is the text "inf" or "-inf".
"""

from __future__ import annotations

import dataclasses
import math
import re
import typing
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, NamedTuple

import numpy as np

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.json_text import shown
from articulated_sim.model.rotations import Array

TAG = "type"
FACTOR = bool | float
INFINITIES = {"inf": math.inf, "-inf": -math.inf}


class Member(NamedTuple):
    """A field of a dataclass: its annotation, and its default or `dataclasses.MISSING`."""

    kind: Any
    default: Any

    @property
    def required(self) -> bool:
        """Whether it has no default."""
        return self.default is dataclasses.MISSING


@cache
def members(cls: Any) -> dict[str, Member]:
    """Return the fields of a dataclass, in order."""
    # Python 3.10 evaluates annotations only if all are types, which KW_ONLY is not.
    kinds = typing.get_type_hints(cls, localns={"KW_ONLY": object})
    return {f.name: Member(kinds[f.name], f.default) for f in dataclasses.fields(cls)}


def alternatives(kind: Any) -> tuple[Any, ...]:
    """Return the types that an annotation allows, `NoneType` included."""
    union = typing.get_origin(kind) in (UnionType, typing.Union)
    return typing.get_args(kind) if union else (kind,)


def tagged(kind: Any) -> dict[str, Any]:
    """Return the classes of a union by their tags, or nothing if it allows only one."""
    classes = [cls for cls in alternatives(kind) if cls is not NoneType]
    if len(classes) == 1:
        return {}
    return {re.sub(r"\B([A-Z])", r"_\1", cls.__name__).lower(): cls for cls in classes}


def encode(part: Any, kind: Any = None) -> Any:
    """Return `part` as data that `json.dumps` writes as strict JSON.

    Args:
        part: A model, or any part of one.
        kind: The annotation that it will be decoded as, if that is not its own class: a union
            such as `Coupling`, or a tuple such as ``tuple[Dof, ...]``.
    """
    if part is None:
        return None
    if isinstance(part, np.ndarray):
        return part.tolist()
    if kind == FACTOR:
        return part
    kind = kind or type(part)
    for tag, cls in tagged(kind).items():
        if isinstance(part, cls):
            return {TAG: tag, **_encode_fields(part, cls)}
    kind = alternatives(kind)[0]
    if dataclasses.is_dataclass(kind):
        return _encode_fields(part, kind)
    if typing.get_origin(kind) is tuple:
        return [encode(x, k) for x, k in zip(part, _item_kinds(kind, len(part)), strict=True)]
    if isinstance(part, Enum):
        return part.value
    return str(part) if kind is float and math.isinf(part) else kind(part)


def _encode_fields(part: Any, cls: Any) -> dict[str, Any]:
    data = {}
    for name, member in members(cls).items():
        value = getattr(part, name)
        if not member.required and value == member.default:
            continue
        data[name] = encoded = encode(value, member.kind)
        # Blank items that the part makes for itself, as a joint does its axes, say nothing.
        blank = member.default == () and all(item == {} for item in encoded)
        if blank and dataclasses.replace(part, **{name: ()}) == part:
            del data[name]
    return data


def decode(kind: Any, data: Any, *, where: str = "") -> Any:
    """Return the part that `encode` turned into `data`.

    Args:
        kind: A dataclass of the model, or any annotation that its fields use.
        data: Parsed JSON.
        where: The place of `data` in its document, for messages.

    Raises:
        ModelError: Naming the place of the fault, such as ``joints['elbow'].dofs[0].limit``.
    """
    if data is None and NoneType in alternatives(kind):
        return None
    if kind == FACTOR:
        return data if isinstance(data, bool) else _decode_number(data, where)
    if kind == Array:
        return _decode_grid(data, where)
    if classes := tagged(kind):
        return _decode_tagged(classes, data, where)
    kind = alternatives(kind)[0]
    if dataclasses.is_dataclass(kind):
        return _decode_fields(kind, data, where)
    if typing.get_origin(kind) is tuple:
        return _decode_items(kind, data, where)
    if issubclass(kind, Enum):
        return kind(_one_of([option.value for option in kind], data, where))
    if kind is float:
        return _decode_number(data, where)
    if kind is int and type(data) is float and data.is_integer():
        return int(data)
    if type(data) is not kind:
        wanted = {bool: "true or false", str: "a text in quotes", int: "a whole number"}[kind]
        raise _wrong(where, data, f"Give {wanted}.")
    return data


def _decode_tagged(classes: dict[str, Any], data: Any, where: str) -> Any:
    if not isinstance(data, dict) or TAG not in data:
        raise _wrong(where, data, f'Give an object whose "{TAG}" is one of {", ".join(classes)}.')
    cls = classes[_one_of(list(classes), data[TAG], _inside(where, TAG))]
    return _decode_fields(cls, {key: data[key] for key in data if key != TAG}, where)


def _decode_fields(cls: Any, data: Any, where: str) -> Any:
    known, place = members(cls), where or "The document"
    if not isinstance(data, dict):
        raise _wrong(where, data, f"Give an object with keys such as {next(iter(known))!r}.")
    for key in data:
        if key not in known:
            raise ModelError(f"{place} has the unknown key {shown(key)}. {suggestion(key, known)}")
    for key, member in known.items():
        if member.required and key not in data:
            raise ModelError(f'{place} lacks the key "{key}". Add it.')
    values = {key: decode(known[key].kind, data[key], where=_inside(where, key)) for key in data}
    try:
        return cls(**values)
    except ModelError as error:
        raise ModelError(f"{where}: {error}" if where else str(error)) from None


def _decode_items(kind: Any, data: Any, where: str) -> tuple[Any, ...]:
    if not isinstance(data, list):
        raise _wrong(where, data, "Give a list in square brackets.")
    kinds = _item_kinds(kind, len(data))
    if len(kinds) != len(data):
        raise _wrong(where, data, f"Give a list of {len(kinds)}.")
    items = []
    for index, item in enumerate(data):
        named = isinstance(item, dict) and isinstance(item.get("name"), str)
        label = item["name"] if named else index
        items.append(decode(kinds[index], item, where=f"{where}[{label!r}]"))
    return tuple(items)


def _decode_grid(data: Any, where: str) -> Any:
    if not isinstance(data, list):
        raise _wrong(where, data, "Give a list of rows of numbers.")
    for index, row in enumerate(data):
        if not isinstance(row, list) or not set(map(type, row)) <= {int, float}:
            raise _wrong(f"{where}[{index}]", row, "Give a list of numbers.")
    return data


def _decode_number(data: Any, where: str) -> float:
    if isinstance(data, str) and data in INFINITIES:
        return INFINITIES[data]
    if type(data) not in (int, float):
        raise _wrong(where, data, 'Give a number without quotes, or "inf" or "-inf".')
    return data


def _item_kinds(kind: Any, count: int) -> tuple[Any, ...]:
    kinds = typing.get_args(kind)
    return kinds[:1] * count if kinds[-1] is ... else kinds


def _one_of(options: list[str], data: Any, where: str) -> str:
    if data not in options:
        raise _wrong(where, data, suggestion(data, options))
    return data


def _inside(where: str, key: str) -> str:
    return f"{where}.{key}" if where else key


def _wrong(where: str, data: Any, cure: str) -> ModelError:
    return ModelError(f"{where or 'The document'} is {shown(data)}. {cure}")

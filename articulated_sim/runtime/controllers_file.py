"""ros2_control's YAML files: which controllers there are, and their parameters."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from articulated_sim.errors import InputError
from articulated_sim.runtime.keys import Keys
from articulated_sim.runtime.yaml_files import Entries, yaml_document

MANAGER = "controller_manager"
_PARAMETERS = "ros__parameters"
_MOST_KEYS = 100_000  # aliases can make a short file stand for any number


@dataclass(frozen=True)
class ControllerSpec:
    """A controller as a file gives it. Its parameters have dotted names."""

    name: str
    type: str
    parameters: Mapping[str, Any]

    def keys(self) -> Keys:
        """Return its parameters, none of them read yet."""
        return Keys(self.parameters.items())


def read_controllers(
    paths: Iterable[str | os.PathLike[str]],
    *,
    namespace: str = "/",
    variables: Mapping[str, str] | None = None,
    types: Mapping[str, str] | None = None,
) -> list[ControllerSpec]:
    """Return the controllers of some files, in their order. A later file's values win.

    Args:
        paths: The files.
        namespace: The controller manager's. Sections for other namespaces are left out.
        variables: For ``$(var NAME)``. One that is not given is empty.
        types: Of controllers whose type the files may lack, by name.

    Raises:
        InputError: If a file cannot be read, or has nothing for that namespace.
    """
    nodes: dict[str, dict[str, Any]] = {}
    for path in paths:
        entries = [
            (node, key, value)
            for space, node, key, value in _entries(Path(path).expanduser(), variables or {})
            if not space or fnmatchcase(namespace.strip("/"), space)
        ]
        if not entries:
            raise InputError(
                f"{path} has no {_PARAMETERS} for the namespace {namespace}. Give the YAML file "
                f"of a {MANAGER}."
            )
        for node, key, value in entries:
            nodes.setdefault(node, {})[key] = value
    shared, manager = nodes.pop("**", {}) | nodes.pop("*", {}), nodes.pop(MANAGER, {})
    kinds = {key[: -len(".type")]: x for key, x in manager.items() if key.endswith(".type")}
    kinds |= {name: keys.pop("type") for name, keys in nodes.items() if "type" in keys}
    return [
        ControllerSpec(name, str(kind), shared | nodes.get(name, {}))
        for name, kind in {**kinds, **(types or {})}.items()
    ]


def _entries(path: Path, variables: Mapping[str, str]) -> Iterator[tuple[str, str, str, Any]]:
    """Yield each parameter's namespace, node, name and value."""
    expand = partial(re.sub, r"\$\(var (\w+)\)", lambda match: variables.get(match[1], ""))
    with yaml_document(path, expand) as document:
        leaves = list(islice(_leaves(document, ()), _MOST_KEYS + 1))
    if len(leaves) > _MOST_KEYS:
        raise InputError(f"{path} has over {_MOST_KEYS:,} parameters. Give a smaller file.")
    for keys, value in leaves:
        if _PARAMETERS in keys:
            at = keys.index(_PARAMETERS)
            space, _, node = "/".join(key.strip("/") for key in keys[:at]).rpartition("/")
            yield space, node, ".".join(keys[at + 1 :]), value


def _leaves(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, Entries):
        for key, inner in value:
            yield from _leaves(inner, (*keys, str(key)))
    elif isinstance(value, list) and any(isinstance(item, list) for item in value):
        raise ValueError(f"{'.'.join(keys)} holds more than names and numbers, which ROS refuses.")
    elif value is not None:
        yield keys, value

"""Reading a user's YAML file."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from articulated_sim import _limits as limits
from articulated_sim._encoding import to_utf8
from articulated_sim.errors import InputError


class Entries(list[tuple[Any, Any]]):
    """A mapping's keys and values. A key may come again, as ``/**`` does in ROS's files."""


class _Loader(yaml.SafeLoader):
    def entries(self, node: yaml.MappingNode) -> Iterator[Entries]:
        yield (entries := Entries())  # before it is filled, as an alias may lie within it
        self.flatten_mapping(node)
        entries += self.construct_pairs(node)


_Loader.add_constructor("tag:yaml.org,2002:map", _Loader.entries)


@contextmanager
def yaml_document(path: Path, expand: Callable[[str], str] = str) -> Iterator[Any]:
    """Give what a file holds once its text is expanded. A ValueError in the block is the file's."""
    try:
        yield yaml.load(expand(to_utf8(limits.read_bytes(path, str(path))).decode()), _Loader)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the file.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split()).replace('in "<unicode string>", ', "at ")
        raise InputError(f"{path} is not YAML: {cause} Correct it.") from None

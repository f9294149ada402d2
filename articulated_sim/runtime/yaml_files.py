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


@contextmanager
def yaml_document(path: Path, expand: Callable[[str], str] = str) -> Iterator[Any]:
    """Give what a file holds once its text is expanded. A ValueError in the block is the file's."""
    try:
        yield yaml.safe_load(expand(to_utf8(limits.read_bytes(path, str(path))).decode()))
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the file.") from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        cause = " ".join(str(error).split()).replace('in "<unicode string>", ', "at ")
        raise InputError(f"{path} is not YAML: {cause} Correct it.") from None

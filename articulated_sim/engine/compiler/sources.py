"""The text that kernels are made from, read once so that a cache's key and its code agree."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).parents[2]
_IMPORT = re.compile(rf"^from {_PACKAGE.name}\.(\S+) import (.*)", re.MULTILINE)


@cache
def source(file: str) -> str:
    return Path(file).read_text("utf-8")


@cache
def _imported_by(file: str) -> list[str]:
    files = []
    for module, names in _IMPORT.findall(source(file)):
        stem = _PACKAGE.joinpath(*module.split("."))
        files += [stem / name for name in names.split(", ")] if stem.is_dir() else [stem]
    return [f"{stem}.py" for stem in files if Path(f"{stem}.py").exists()]


def with_imports(files: Iterable[str]) -> list[str]:
    """Return the text of some files, and of all in the package that they import."""
    found = list(files)
    for file in found:
        found += [other for other in _imported_by(file) if other not in found]
    return [source(file) for file in found]

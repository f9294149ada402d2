"""Object code on disk, kept so that no stale or damaged entry is ever run.

An entry's name has a hash of all that it was made from, so installs can share the folder. One that
nothing has used for a month is removed.
"""

from __future__ import annotations

import hashlib
import json
import os
import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from articulated_sim._atomic import atomic_path
from articulated_sim.engine.compiler import cpu
from articulated_sim.engine.compiler.sources import with_imports
from articulated_sim.engine.physics.language import Kernel
from articulated_sim.engine.target import LANES, Target

CHECKED = os.environ.get("NUMBA_BOUNDSCHECK", "0") not in ("", "0")  # whether indices are checked

_UNUSED = 30 * 24 * 3600.0  # s
_SUFFIXES = (".kernel", ".nbc", ".nbi", ".lock")  # the last three are Numba's, from before
_CHECKSUM = hashlib.sha256().digest_size


class Entry(NamedTuple):
    """A kernel's object code, and each stage that it calls with the facts that hold there."""

    code: bytes
    calls: list[Any]


def folder() -> Path:
    """Return a folder of the user's, since an install may be read-only."""
    root = os.environ.get("NUMBA_CACHE_DIR") or os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.expanduser(root), "articulated_sim")


def _hash(*texts: str) -> str:
    return hashlib.sha256("".join(texts).encode()).hexdigest()[:16]


@cache
def _compiler_hash() -> str:
    files = sorted(map(str, Path(__file__).parent.glob("*.py")))
    return _hash(cpu.identity(), str((LANES, CHECKED)), *with_imports(files))


@cache
def _file_hash(file: str) -> str:
    return _hash(_compiler_hash(), *with_imports([file]))


def _path(kernel: Kernel, target: Target) -> Path:
    name, file = kernel.name.removeprefix("articulated_sim.engine."), kernel.function.__code__
    return folder() / f"{name}.{target}.{_file_hash(file.co_filename)}.kernel"


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


def read(kernel: Kernel, target: Target) -> Entry | None:
    """Return an entry, unless it is missing or damaged."""
    path = _path(kernel, target)
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    if stored[:_CHECKSUM] != _checksum(path, content := stored[_CHECKSUM:]):
        return None
    with suppress(OSError):  # a cache may be read-only
        os.utime(path)
    calls, _, code = content.partition(b"\n")
    return Entry(code, json.loads(calls))


def write(kernel: Kernel, target: Target, entry: Entry) -> None:
    path, content = _path(kernel, target), json.dumps(entry.calls).encode() + b"\n" + entry.code
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_path(path) as scratch:
        scratch.write_bytes(_checksum(path, content) + content)
    _remove_unused(path.parent)


@cache
def _remove_unused(parent: Path) -> None:
    for path in parent.iterdir():
        with suppress(OSError):  # another process may have been quicker
            if path.suffix in _SUFFIXES and path.stat().st_mtime < time.time() - _UNUSED:
                path.unlink()

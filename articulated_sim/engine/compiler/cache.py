"""Object code on disk, kept so that no stale or damaged entry is ever run.

An entry's name has a hash of all that it was made from, so installs can share the folder. One that
nothing has used for a month is removed.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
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
from articulated_sim.errors import InputError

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


def path_of(name: str, *inputs: str) -> Path:
    """Return where an entry is kept that was made from these texts."""
    return folder() / f"{name.removeprefix('articulated_sim.engine.')}.{_hash(*inputs)}.kernel"


def stage_path(kernel: Kernel, target: Target) -> Path:
    return path_of(f"{kernel.name}.{target}", _file_hash(kernel.function.__code__.co_filename))


def _checksum(path: Path, content: bytes) -> bytes:
    return hashlib.sha256(path.name.encode() + content).digest()


def read(path: Path) -> Entry | None:
    """Return an entry, unless it is missing or damaged."""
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


def write(path: Path, entry: Entry) -> None:
    """Keep an entry, or say that it cannot be kept."""
    content = json.dumps(entry.calls).encode() + b"\n" + entry.code
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_path(path) as scratch:
            scratch.write_bytes(_checksum(path, content) + content)
        _remove_unused(path.parent)
    except (OSError, InputError):
        say_once(
            f"cannot cache kernels in {folder()}. "
            "Set NUMBA_CACHE_DIR to a folder that you can write to."
        )


@cache
def say_once(message: str) -> None:
    print(f"articulated_sim: {message}", file=sys.stderr, flush=True)


@cache
def _remove_unused(parent: Path) -> None:
    for path in parent.iterdir():
        with suppress(OSError):  # another process may have been quicker
            if path.suffix in _SUFFIXES and path.stat().st_mtime < time.time() - _UNUSED:
                path.unlink()

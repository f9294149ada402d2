"""The most that a file may hold. Each is checked before the memory or the time for it is spent."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

import numpy as np

from articulated_sim.errors import ModelError

_QUOTED = re.compile(rb'"[^"\\\n]*(?:\\.[^"\\\n]*)*"?')
_OPENING, _CLOSING = b"([{", b")]}"
_STEPS = bytes(1 if code in _OPENING else 255 for code in range(256))
_NO_BRACKETS = bytes(code for code in range(256) if code not in _OPENING + _CLOSING)
_CHUNK = 2**20


@dataclass
class Ceiling:
    """The `most` of `what` that is read, and the `cure` for a file that has more."""

    most: int
    what: str
    cure: str

    def check(self, count: float, subject: str = "It") -> None:
        """Refuse a `count` that is over the limit."""
        if count > self.most:
            raise ModelError(f"{subject} is over the limit of {self}. {self.cure}")

    def __str__(self) -> str:
        return f"{self.most:,} {self.what}"


_ONE_MACHINE = "Export the machine alone, without its surroundings."

FILE_SIZE = Ceiling(512, "MiB", "Export only the machine, with coarser meshes.")
NESTING = Ceiling(256, "levels of nesting", "Flatten it: bodies can be listed side by side.")
VALUES = Ceiling(10_000_000, "values", _ONE_MACHINE)
OBJECTS = Ceiling(1_000_000, "objects", _ONE_MACHINE)
LINKS = Ceiling(10_000, "links", "Merge the parts that move together.")
JOINTS = Ceiling(20_000, "joints", _ONE_MACHINE)
COLLIDERS = Ceiling(5_000, "colliding geoms", "Give the small ones no contype or conaffinity.")
ARRAY = Ceiling(100_000, "entries", "Reserve less.")
TRIANGLES = Ceiling(5_000_000, "triangles", "Export coarser meshes, or fewer copies.")
RAYS = Ceiling(20_000_000, "rays or pixels", "Give a lower resolution.")
CORNERS = Ceiling(1_000, "corners", "Give the shape as a mesh.")
ENTITY_TEXT = Ceiling(10_000_000, "characters from XML entities", "Write them out.")
INCLUDES = Ceiling(2_000, "includes", "Include each file once.")
INCLUDE_DEPTH = Ceiling(50, "files within one another", "Check that none includes itself.")
STAGE_MEMORY = Ceiling(1024, "MiB to open a stage", _ONE_MACHINE)
STAGE_TIME = Ceiling(60, "seconds to open a stage", _ONE_MACHINE)


def read_bytes(path: str | os.PathLike[str], subject: str = "It") -> bytes:
    """Return the content of a file, or of a pipe, that is within `FILE_SIZE`."""
    with open(path, "rb") as file:
        check_size(size := os.fstat(file.fileno()).st_size, subject)
        chunks = [file.read(size)]
        while chunk := file.read(_CHUNK):  # a pipe has no size
            chunks.append(chunk)
            check_size(size := size + len(chunk), subject)
    return b"".join(chunks)


def check_size(size: int, subject: str = "It") -> None:
    """Refuse a file of `size` bytes if that is over `FILE_SIZE`."""
    FILE_SIZE.check(size / 2**20, subject)


def check_brackets(text: bytes) -> int:
    """Refuse JSON or USD text that is over `NESTING`, and return about how many values it has."""
    bare = _QUOTED.sub(b"", text)
    steps = np.frombuffer(bare.translate(_STEPS, _NO_BRACKETS), np.int8)
    depth = 0
    for start in range(0, len(steps), _CHUNK):
        depths = depth + steps[start : start + _CHUNK].cumsum()
        NESTING.check(depths.max())
        depth = depths[-1]
    return bare.count(b",") + len(steps) // 2

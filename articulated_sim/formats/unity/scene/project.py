"""The Unity project around a file: its assets, by the guids in their ``.meta`` files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from articulated_sim import _limits as limits
from articulated_sim._encoding import to_utf8
from articulated_sim.errors import ModelError
from articulated_sim.formats.syntax import FORCE_TEXT
from articulated_sim.formats.unity.scene.documents import Document, split

_GUID = re.compile(rb"guid: *([0-9a-f]{32})")
_ASSET_FOLDERS = ("Assets", "Packages", "Library/PackageCache")
_TEXT_ASSETS = (".prefab", ".asset", ".mesh", ".mat", ".physicmaterial", ".physicsmaterial")
_LOOSE_DEPTH = 2  # folders below one that is no part of a project, which could be the whole disk
ABSENT = "is not in the project"


class MissingAssetError(ModelError):
    """A guid leads to nothing that can be read. The message is a clause for a finding."""


class Project:
    """The assets that a file in `folder` can name; `more` are further folders that hold some."""

    def __init__(self, folder: Path, more: Iterable[str | os.PathLike[str]] = ()) -> None:
        above = [(folder := Path(os.path.abspath(folder))), *folder.parents]
        self._root = next((x for x in above if _is_project(x, folder)), None)
        places: list[tuple[Path, int | None]] = [(Path(x).expanduser(), None) for x in more]
        if self._root:
            places += [(self._root / name, None) for name in _ASSET_FOLDERS]
        elif os.path.isfile(f"{folder}.meta"):  # in a package, whose top folder has no .meta
            places.append((next(x for x in above if not os.path.isfile(f"{x}.meta")), None))
        places.insert(0, (folder, _LOOSE_DEPTH))
        self._unread = (meta for place, depth in places for meta in _metas(place, depth))
        self._paths: dict[str, Path] = {}
        self._assets: dict[str, list[Document]] = {}

    def documents(self, guid: str) -> list[Document]:
        """Return the objects of a text asset.

        Raises:
            MissingAssetError: If it is not in the project, or is not a text asset.
        """
        if guid not in self._assets:
            if (path := self._find(guid)) is None:
                raise MissingAssetError(f"guid {guid} {ABSENT}")
            self._assets[guid] = _read(path)
        return self._assets[guid]

    def settings(self, name: str) -> list[Document]:
        """Return the objects of a file in ``ProjectSettings``, if it can be read."""
        with suppress(MissingAssetError):
            return _read(self._root / "ProjectSettings" / name) if self._root else []
        return []

    def _find(self, guid: str) -> Path | None:
        """Read no more ``.meta`` files than it takes: a project has tens of thousands."""
        while guid not in self._paths and (meta := next(self._unread, None)):
            with suppress(OSError), open(meta, "rb") as file:
                if found := _GUID.search(to_utf8(file.read(512))):
                    self._paths.setdefault(found[1].decode(), Path(meta).with_suffix(""))
        return self._paths.get(guid)


def _is_project(candidate: Path, folder: Path) -> bool:
    inside = any(folder.is_relative_to(candidate / name) for name in _ASSET_FOLDERS)
    return inside and os.path.isdir(candidate / "Assets")


def _metas(top: Path, depth: int | None) -> Iterator[str]:
    seen = set()
    for folder, folders, files in os.walk(top, followlinks=True):
        real = os.path.realpath(folder)
        deepest = real in seen or len(Path(folder).relative_to(top).parts) == depth
        seen.add(real)
        # Unity itself passes over names that start with a dot or end with a tilde.
        folders[:] = [] if deepest else sorted(x for x in folders if x[0] != "." and x[-1] != "~")
        paths = (
            os.path.join(folder, name) for name in sorted(files) if name.lower().endswith(".meta")
        )
        yield from filter(os.path.isfile, paths)


def _read(path: Path) -> list[Document]:
    if path.suffix.lower() not in _TEXT_ASSETS:
        raise MissingAssetError(f"{path.name} is a model file, which only Unity's importer reads")
    try:
        data = limits.read_bytes(path, path.name) if path.is_file() else b""
    except OSError as error:
        raise MissingAssetError(f"{path.name} cannot be read ({error.strerror})") from None
    if documents := split(to_utf8(data), path.name):
        return documents
    if b"\0" in data[:64]:
        raise MissingAssetError(f"{path.name} is serialised as binary ({FORCE_TEXT})")
    raise MissingAssetError(f"{path.name} is absent, or holds no objects (is it in Git LFS?)")

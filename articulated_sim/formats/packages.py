"""Finding ROS packages, and the files in them, without ROS."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from articulated_sim import _limits as limits
from articulated_sim._encoding import to_utf8
from articulated_sim.errors import ModelError
from articulated_sim.formats.mesh_paths import existing_file, names_in
from articulated_sim.formats.xml_text import parse_xml

_IN_PACKAGE = re.compile(
    r"(?:package|model)://+(?P<name>[^/]+)/+|(?:file://)?\$\(find +(?P<found>[^ )]+) *\)/*"
)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_SEARCH_DEPTH = 4  # folders below a search path, as in workspace/src/repository/group/package
_NEIGHBOURHOOD = 4  # folders above a file that lies in no package


class Packages:
    """The packages that a file in `folder` can name.

    They are sought in `package_paths`, then around the file, then in the ament index and
    ``ROS_PACKAGE_PATH``.
    """

    def __init__(self, folder: Path, package_paths: Iterable[str | os.PathLike[str]] = ()) -> None:
        self.folder = _absolute(folder)
        self._paths = [_absolute(Path(path).expanduser()) for path in package_paths]
        self._found: dict[str, Path | None] = {}
        self._below: dict[Path, dict[str, Path]] = {}

    def find(self, name: str) -> Path | None:
        """Return the folder of the package `name`, if there is one."""
        if name not in self._found:
            self._found[name] = next(self._candidates(name), None)
        return self._found[name]

    def locate(self, uri: str) -> Path | None:
        """Return the file that a mesh's ``filename`` means, if there is one."""
        spellings = dict.fromkeys([uri, unquote(uri).strip().replace("\\", "/")])
        places = (place for spelling in spellings for place in self._places(spelling))
        return next((_absolute(found) for found in map(existing_file, places) if found), None)

    def _places(self, uri: str) -> Iterator[Path]:
        if match := _IN_PACKAGE.match(uri):
            name, rest = match["name"] or match["found"], uri[match.end() :]
            if package := self.find(name):
                yield package / rest
            # A download is often renamed, or has lost its package.xml.
            for folder in self.surroundings:
                yield from (folder / name / rest, folder / rest)
        else:
            relative = uri.removeprefix("file://")
            yield from (folder / relative for folder in self.surroundings)
            yield from self._relocated(relative)

    def _relocated(self, path: str) -> Iterator[Path]:
        """Yield the places here of a file in another machine's install tree or workspace."""
        if not _ABSOLUTE.match(path):
            return
        names, own = path.split("/"), _declared_name(self.surroundings[-1])
        for index, name in reversed(list(enumerate(names[1:-1], 1))):
            likely = name == own or names[index - 1] in ("share", "src")
            if likely and (package := self.find(name)):
                yield package.joinpath(*names[index + 1 :])

    @cached_property
    def surroundings(self) -> list[Path]:
        """The file's folder and those above it, as far as its package's."""
        above = [self.folder, *self.folder.parents]
        for count, folder in enumerate(above, 1):
            if _declared_name(folder):
                return above[:count]
        return above[:_NEIGHBOURHOOD]

    def _candidates(self, name: str) -> Iterator[Path]:
        for path in self._paths:
            yield from self._under(path, name)
        above = [self.folder, *self.folder.parents]
        yield from (folder for folder in above if _declared_name(folder) == name)
        yield from (folder / name for folder in above if _declared_name(folder / name) == name)
        for folder in above:
            if folder.name == "src":  # a workspace
                yield from self._under(folder, name)
        yield from (folder for folder in above if folder.name == name)
        if _declared_name(own := self.surroundings[-1]):
            yield from self._under(own.parent, name, depth=1)
        for prefix in path_variable("AMENT_PREFIX_PATH"):
            if os.path.isfile(prefix / "share/ament_index/resource_index/packages" / name):
                yield prefix / "share" / name
        for path in path_variable("ROS_PACKAGE_PATH"):
            yield from self._under(path, name)
        nearby = (folder / name for folder in [*self.surroundings, self.surroundings[-1].parent])
        yield from filter(os.path.isdir, nearby)

    def _under(self, path: Path, name: str, depth: int = _SEARCH_DEPTH) -> Iterator[Path]:
        """Yield the package if `path` is it, or holds it."""
        if _declared_name(path / name) == name:
            yield path / name
        if path not in self._below:
            self._below[path] = dict(reversed(list(_packages_below(path, depth))))
        if name in self._below[path]:
            yield self._below[path][name]
        if depth == _SEARCH_DEPTH:
            plain = [path / name, path / "share" / name, *([path] if path.name == name else [])]
            yield from filter(os.path.isdir, plain)


def _packages_below(folder: Path, depth: int) -> Iterator[tuple[str, Path]]:
    if name := _declared_name(folder):
        yield name, folder
    elif depth:
        for child in map(folder.joinpath, names_in(folder)):
            visible = not child.name.startswith(".") and os.path.isdir(child)
            if visible and not os.path.exists(child / "COLCON_IGNORE"):
                yield from _packages_below(child, depth - 1)


def _declared_name(folder: Path) -> str | None:
    try:
        text = to_utf8(limits.read_bytes(folder / "package.xml"))
        return parse_xml(text).findtext("name", "").strip() or folder.name
    except ModelError:
        return folder.name
    except (OSError, ValueError):
        return None


def _absolute(path: Path) -> Path:
    """Keep symbolic links: a symlinked install has the layout that its files expect."""
    return Path(os.path.abspath(path))


def path_variable(name: str) -> list[Path]:
    """Return the folders that an environment variable lists."""
    return [_absolute(Path(entry)) for entry in os.environ.get(name, "").split(os.pathsep) if entry]

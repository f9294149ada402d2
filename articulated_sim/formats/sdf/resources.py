"""Finding the models and the files that SDF names, as Gazebo does, but with no download."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import unquote

from articulated_sim import _limits as limits
from articulated_sim._encoding import to_utf8
from articulated_sim.formats.mesh_paths import PACKAGE_PATHS, existing_file, folded, names_in
from articulated_sim.formats.packages import Packages, path_variable
from articulated_sim.formats.report import within
from articulated_sim.formats.xml_text import parse_xml

_VARIABLES = ("GZ_SIM_RESOURCE_PATH", "IGN_GAZEBO_RESOURCE_PATH", "GAZEBO_MODEL_PATH", "SDF_PATH")
_MODEL = re.compile(r"(?:model|package)://+(?P<name>[^/]+)/*(?P<rest>.*)", re.DOTALL)
_FUEL = re.compile(
    r"https?://[^/]+/(?:[\d.]+/)?(?P<owner>[^/]+)/models/(?P<name>[^/]+)"
    r"(?:/(?P<version>\d+|tip))?(?:/files)?/*(?P<rest>.*)",
    re.DOTALL,
)
_GROUND = """<model name="ground_plane"><static>true</static><link name="link">
<collision name="collision"><geometry><plane><size>100 100</size></plane></geometry>
<surface><friction><ode><mu>100</mu></ode></friction></surface></collision></link></model>"""
_BUILT_IN = {"ground_plane": _GROUND, "sun": '<light name="sun"/>'}
_EMPTY_WORLDS = ("empty.sdf", "empty.world", "worlds/empty.world")  # these come with Gazebo


class Resources:
    """What a file in `folder` can name."""

    def __init__(self, folder: Path, package_paths: Iterable[str | os.PathLike[str]]) -> None:
        self._given = [Path(os.path.abspath(os.path.expanduser(path))) for path in package_paths]
        self.packages = Packages(folder, self._given)
        self._outer: list[Path] = []

    def of(self, included: Path) -> Resources:
        """Return what an included file can name, which is also all that this one can."""
        inner = Resources(included.parent, self._given)
        inner._outer = list(dict.fromkeys([*self._near(), *self._outer]))
        return inner

    def file(self, uri: str) -> Path | None:
        """Return a mesh or an image."""
        found = next(filter(None, map(existing_file, self._places(uri))), None)
        return found or self.packages.locate(uri)

    def model(self, uri: str) -> Path | None:
        """Return the document of an ``<include>``, which may name its folder."""
        for place in self._places(uri):
            if found := existing_file(place) or _document_in(place):
                return found
        return None

    def _near(self) -> list[Path]:
        return [x for folder in self.packages.surroundings for x in (folder, folder / "models")]

    def _places(self, uri: str) -> Iterator[Path]:
        uri = uri.replace("\\", "/")
        if not (match := _MODEL.fullmatch(uri) or _FUEL.fullmatch(uri)):
            relative = unquote(uri.removeprefix("file://"))
            yield from (x / relative for x in (self.packages.folder, *self._roots()))
            return
        name, rest = unquote(match["name"]), unquote(match["rest"])
        if match.re is _FUEL:
            yield from (x / rest for x in _cached(unquote(match["owner"]), name, match["version"]))
        yield from (root / name / rest for root in self._roots())
        if package := self.packages.find(name):
            yield package / rest

    def _roots(self) -> Iterator[Path]:
        yield from (x for path in self._given for x in (path, path / "models"))
        yield from (path for variable in _VARIABLES for path in path_variable(variable))
        yield from (*self._near(), *self._outer, Path(os.path.expanduser("~/.gazebo/models")))


def find_world(name: str, package_paths: Iterable[str | os.PathLike[str]]) -> str | bytes:
    """Return what `load` takes for a world, which Gazebo would also seek by its name alone."""
    if os.path.exists(name) or not name.endswith((".sdf", ".world")):
        return name
    if found := Resources(Path.cwd(), package_paths).file(name):
        return str(found)
    empty = f'<sdf version="1.7"><world name="empty">{_GROUND}</world></sdf>'
    return empty.encode() if name in _EMPTY_WORLDS else name


def built_in(uri: str) -> bytes | None:
    """Return the document of the ground plane or of the sun, which worlds take for granted."""
    match = _MODEL.fullmatch(uri) or _FUEL.fullmatch(uri)
    text = _BUILT_IN.get(unquote(match["name"]).lower().replace(" ", "_")) if match else None
    return f'<sdf version="1.7">{text}</sdf>'.encode() if text else None


def cure_for(uri: str) -> str:
    """Return how to come by a model that was not found."""
    if _FUEL.fullmatch(uri):
        return f"Nothing is downloaded here. Fetch it once: gz fuel download -u {uri!r}."
    return f"Give the folder that holds it in {PACKAGE_PATHS}, or in GZ_SIM_RESOURCE_PATH."


def version_of(text: str) -> tuple[int, ...]:
    """Return a version such as 1.10 in a form that sorts, or nothing if it is none."""
    return tuple(map(int, text.split("."))) if re.fullmatch(r"\d{1,9}(\.\d{1,9})*", text) else ()


def _cached(owner: str, name: str, version: str | None) -> Iterator[Path]:
    """Yield a model's folders in Fuel's cache, newest first. Its servers have changed names."""

    def inside(folders: Iterable[Path], wanted: str) -> list[Path]:
        return [f / x for f in folders for x in names_in(f) if folded(unquote(x)) == folded(wanted)]

    homes = (Path(os.path.expanduser(f"~/{folder}/fuel")) for folder in (".gz", ".ignition"))
    for cache in *path_variable("GZ_FUEL_CACHE_PATH"), *homes:
        servers = map(cache.joinpath, names_in(cache))
        for model in inside(inside(inside(servers, owner), "models"), name):
            held = sorted(names_in(model), key=version_of, reverse=True)
            yield from (model / x for x in held if version in (None, "tip", x))


def _document_in(folder: Path) -> Path | None:
    """Return the newest document that a folder's ``model.config`` lists."""
    names = ["model.sdf"]
    if config := existing_file(folder / "model.config"):
        with within(str(config)):
            listed = parse_xml(to_utf8(limits.read_bytes(config))).findall("sdf")
        listed.sort(key=lambda entry: version_of(entry.get("version", "")), reverse=True)
        names[:0] = [(entry.text or "").strip() for entry in listed]
    return next(filter(None, (existing_file(folder / name) for name in names)), None)

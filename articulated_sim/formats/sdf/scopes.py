"""Models within models, the frames that they name, and where each of those lies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.names import unused_name
from articulated_sim.formats.report import within
from articulated_sim.formats.sdf.resources import Resources
from articulated_sim.formats.sdf.tags import Tag
from articulated_sim.model.frame import inverse_pose
from articulated_sim.model.machines import WORLD
from articulated_sim.model.rotations import Array

MODEL = "__model__"
KINDS = ("link", "model", "frame", "joint")  # before 1.7 they could share a name: the first wins


@dataclass(eq=False)
class Entry:
    """A link, a model, a frame or a joint, each of which is a frame.

    Attributes:
        kind: One of `KINDS`, or "world".
        name: In the whole model, such as ``cart::wheel``.
        tag: Its element.
        scope: In which the names in its element are meant.
        inner: What a model holds.
        base: The frame in which `offset` is its pose. With None it is the world.
    """

    kind: str
    name: str
    tag: Tag
    scope: Scope
    inner: Scope | None = None
    base: Entry | None = None
    offset: Array = field(default_factory=lambda: np.eye(4))
    _pose: Array | None = None

    @property
    def label(self) -> str:
        """What a message calls it."""
        return f"{self.kind} {self.name!r}"

    @property
    def pose(self) -> Array:
        """In the world, as the file draws it."""
        if self._pose is not None:
            return self._pose
        chain = self._chain(None)
        top = chain[-1].base
        pose = top.pose if top else np.eye(4)
        for entry in reversed(chain):
            entry._pose = pose = pose @ entry.offset
        return pose

    def fix(self, pose: Array) -> None:
        """Give it a pose in the world, whatever its element says."""
        self._pose = pose

    def pose_in(self, model: Entry) -> Array:
        """Return its pose in a model that holds it, which need not be placed yet."""
        pose = np.eye(4)
        for entry in self._chain(model):
            pose = entry.offset @ pose
        return pose

    def _chain(self, end: Entry | None) -> list[Entry]:
        chain: dict[Entry, None] = {}
        entry: Entry | None = self
        while entry and entry is not end and entry._pose is None:
            if entry in chain:
                raise ModelError(f"the pose of {entry.label} is relative to itself. Correct it.")
            chain[entry], entry = None, entry.base
        return list(chain)

    @property
    def link(self) -> Entry | None:
        """The link that it is fixed to, or None for the world."""
        seen: set[Entry] = set()
        entry: Entry | None = self
        while entry and entry.kind != "link":
            if entry in seen:
                raise ModelError(f"{entry.label} is attached to itself. Attach it to a link.")
            seen.add(entry)
            entry = entry._holder()
        return entry

    def _holder(self) -> Entry | None:
        if self.kind == "frame":
            return self.scope.find(self.tag.get("attached_to"))
        if self.kind == "joint":
            return self.scope.find(self.tag["child"].text)
        if self.inner is None or self.kind == WORLD:
            return None
        if canonical := self.inner.tag.get("canonical_link"):
            return self.inner.find(canonical)
        links, models = (self.inner.named[kind].values() for kind in ("link", "model"))
        return next(iter((*links, *models)), None)


class Scope:
    """A world or a model.

    Attributes:
        tag: Its element.
        version: Of the file that holds it.
        resources: What that file can name.
        parent: What holds it.
        placing: The ``<include>`` that brought it, or else its own element.
        own: Its own frame.
        prefix: What comes before its names in the whole model.
        entries: What its element holds.
        named: What it can name, by kind. That includes what merged models hold.
        alone: The name of a model in it that is read by itself, and so has no prefix.
    """

    def __init__(
        self,
        tag: Tag,
        version: tuple[int, ...],
        resources: Resources,
        parent: Scope | None = None,
        include: Tag | None = None,
    ) -> None:
        self.version, self.resources, self.parent = version, resources, parent
        self.merged = include is not None and include.flag(attribute="merge")
        self.name = (include["name"].text if include else "") or tag.get("name")
        self.entries: list[Entry] = []
        self.named: dict[str, dict[str, Entry]] = {kind: {} for kind in KINDS}
        self.own = Entry(tag.element.tag, self.name, include or tag, parent or self, self)
        self.alone: str | None = None
        self.prefix: str = parent.prefix if parent else ""
        if parent and not self.merged:
            self.own = parent.add("model", include or tag, self.name)
            self.own.inner = self
            self.prefix = "" if self.own.name == parent.alone else f"{self.own.name}::"
        self.tag = Tag(tag.element, self.own.name, tag.report)
        self.placing = self.own.tag
        static = self.placing["static"] or self.tag["static"]
        with within(self.own.label):
            self.static: bool = static.flag() or bool(parent and parent.static)

    def add(self, kind: str, tag: Tag, name: str) -> Entry:
        """Return a new entry. One whose name is taken gets another."""
        if not name:
            raise ModelError(f'a <{kind}> has no name. Give it name="...".')
        table = self.outermost_merged().named[kind]
        if (new := unused_name(name, table)) != name:
            message = f"Another {kind} is named {name!r}, so this one is renamed. Give it its own."
            tag.report.warn("name_repeated", self.prefix + new, message)
        whole = self.prefix + new
        self.entries.append(entry := Entry(kind, whole, Tag(tag.element, whole, tag.report), self))
        table[new] = entry
        self.named[kind].setdefault(name, entry)
        return entry

    def outermost_merged(self) -> Scope:
        """Return the scope among whose names its own are."""
        return next(scope for scope in self.lineage() if not scope.merged)

    def lineage(self) -> Iterator[Scope]:
        """Yield it, then each that holds it."""
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def find(self, name: str, kinds: tuple[str, ...] = KINDS) -> Entry:
        """Return the frame of a name such as ``arm::hand``. No name is the scope's own frame."""
        # Gazebo Classic also took names as they are seen from outside.
        for scope in self.lineage():
            inside = name if scope.parent else name.removeprefix(f"{scope.name}::")
            found = scope.look_up(name, kinds) or scope.look_up(inside, kinds)
            if found and (scope is self or "::" in name):
                return found
        if name == WORLD and "frame" in kinds:
            return Entry(WORLD, WORLD, self.tag, self)
        what = kinds[0] if len(kinds) == 1 else "link or frame"
        cure = suggestion(name, [known for kind in kinds for known in self.named[kind]])
        raise ModelError(f"there is no {what} named {name!r}. {cure}")

    def look_up(self, name: str, kinds: tuple[str, ...] = KINDS) -> Entry | None:
        """Do as `find`, but only within this scope, and with None for no such frame."""
        scope: Scope | None = self
        while scope:
            if name in ("", MODEL) and "model" in kinds:
                return scope.own
            if found := next((scope.named[k][name] for k in kinds if name in scope.named[k]), None):
                return found
            head, _, name = name.partition("::")
            scope = model.inner if name and (model := scope.named["model"].get(head)) else None
        return None

    def base_of(self, pose: Tag) -> Entry | None:
        """Return the frame that a ``<pose>`` says that it is in, if it does."""
        name = pose.get("relative_to") or pose.get("frame")
        return self.find(name) if name else None

    def place(self) -> None:
        """Tie its frames to those that they are given in, once the models inside are placed."""
        for entry in (entry for entry in self.entries if entry.kind != "model"):
            with within(entry.label):
                pose = entry.tag["pose"]
                usual = {"joint": entry.tag["child"].text, "frame": entry.tag.get("attached_to")}
                entry.base = self.base_of(pose) or self.find(usual.get(entry.kind, ""))
                entry.offset = pose.pose()
        with within(self.own.label):
            pose = self.placing["pose"] or self.tag["pose"]
            self.own.offset = pose.pose()
            if self.parent:
                self.own.base = self.parent.base_of(pose) or self.parent.own
            if frame := self.placing["placement_frame"].text or self.tag.get("placement_frame"):
                self.own.offset = self.own.offset @ inverse_pose(self.find(frame).pose_in(self.own))

"""The hierarchy of GameObjects, each with its components and its place in the world."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from articulated_sim.errors import ModelError
from articulated_sim.formats.unity.hierarchy import Body
from articulated_sim.formats.unity.record import Record
from articulated_sim.formats.unity.scene.documents import file_id, tables
from articulated_sim.formats.unity.scene.objects import TRANSFORMS, Item, Scope
from articulated_sim.model.findings import Finding

BODIES = ("ArticulationBody", "Rigidbody")

_USED = ("Collider", "ConstantForce", "Joint", "MeshFilter", "MeshRenderer", *BODIES)
_SCRIPT_FIELDS = ("\n  jointName:", "\n  useUrdfData:")  # those of URDF-Importer
_PLACE = ("localPosition", "localRotation", "localScale")


@dataclass(eq=False)
class Node:
    """A GameObject.

    Attributes:
        name: As in the editor; it need not be unique.
        transform: Its Transform.
        parent: The node above it.
        components: Those that matter here, disabled ones included.
        active: Whether it and all above it are.
        body: Its enabled ArticulationBody or Rigidbody, if it is active.
        owner: The nearest node with a body, at or above it.
        joined_to: For an ArticulationBody, the nearest node with one above it.
        notes: Findings about reading it, which count only if it is part of the model.
    """

    name: str
    transform: Item
    parent: Node | None
    components: list[Item]
    active: bool
    body: Item | None = None
    owner: Node | None = None
    joined_to: Node | None = None
    notes: list[Finding] = field(default_factory=list)

    @property
    def articulated(self) -> bool:
        """Whether its body is an ArticulationBody."""
        return self.body is not None and self.body.kind == "ArticulationBody"

    def lineage(self) -> Iterator[Node]:
        """Yield it, then each node above it."""
        node: Node | None = self
        while node:
            yield node
            node = node.parent

    @cached_property
    def space(self) -> Body:
        """Its frame in the world, and the scale within that frame."""
        unplaced = []
        for node in self.lineage():
            if "space" in node.__dict__:
                break
            unplaced.append(node)
        for node in reversed(unplaced):  # from the top, since a long chain is too deep to recurse
            record = picked(node.transform.fields, _PLACE, node.notes, node.name)
            above = node.parent.space if node.parent else Body(record)
            local = above.placed(record, "localPosition", "localRotation")
            stretch = above.stretch_in(local) * record.size("localScale")
            node.__dict__["space"] = Body(record, None, above.frame @ local, stretch)
        return self.__dict__["space"]


def picked(
    fields: Mapping[str, Any], keys: tuple[str, ...], notes: list[Finding], subject: str
) -> Record:
    """Return the record of those `keys` that are saved, as ``key`` or as ``m_Key``."""
    values = {key: fields.get(f"m_{key[0].upper()}{key[1:]}", fields.get(key)) for key in keys}
    return Record(values, keys, notes, subject)


def read_nodes(scope: Scope) -> list[Node]:
    """Return every GameObject that is not removed, in the order of the editor's hierarchy."""
    components: dict[Item | None, list[Item]] = defaultdict(list)
    children: dict[Item | None, list[Item]] = defaultdict(list)
    for item in scope.items:
        if item.kind in TRANSFORMS:
            children[_father(item)].append(item)
        elif not item.removed and _matters(item):
            components[item.linked("m_GameObject")].append(item)
    _check_rooted(children)
    nodes: list[Node] = []
    stack: list[tuple[Item, Node | None, Node | None]] = [
        (top, None, None) for top in reversed(children[None])
    ]
    while stack:
        transform, parent, articulated = stack.pop()
        if (thing := transform.linked("m_GameObject")) is None:
            raise _broken(transform, "has no GameObject")
        if thing.removed:
            continue
        name = str(thing.fields.get("m_Name") or "") or _unnamed(parent)
        active = thing.enabled and (parent is None or parent.active)
        nodes.append(node := Node(name, transform, parent, components[thing], active))
        bodies = (x for x in node.components if active and x.kind in BODIES and x.enabled)
        node.body = next(bodies, None)
        node.owner = node if node.body else parent and parent.owner
        if node.articulated:
            node.joined_to, articulated = articulated, node
        listed = [transform.follow(x) for x in tables(transform.fields, "m_Children")]
        places = {child: index for index, child in enumerate(listed)}
        below = sorted(children[transform], key=lambda child: places.get(child, len(places)))
        stack += [(child, node, articulated) for child in reversed(below)]
    return nodes


def _check_rooted(children: Mapping[Item | None, list[Item]]) -> None:
    reached: list[Item | None] = [None]
    for transform in reached:
        reached += children.get(transform, ())
    rooted = set(reached)
    for transform in (x for below in children.values() for x in below if x not in rooted):
        raise _broken(transform, "has parents that run in a circle, or end in no Transform")


def _father(transform: Item) -> Item | None:
    father = transform.linked("m_Father")
    if father is None and file_id(transform.fields.get("m_Father")):
        raise _broken(transform, "has a parent that is not in the file")
    return father


def _matters(item: Item) -> bool:
    if item.kind == "MonoBehaviour" and item.document:
        return any(name in item.document.text for name in _SCRIPT_FIELDS)
    return item.kind.endswith(_USED)


def _unnamed(parent: Node | None) -> str:
    return f"{parent.name}_part" if parent else "part"


def _broken(item: Item, problem: str) -> ModelError:
    place = f"the {item.kind} at {item.document.place}" if item.document else "a nested prefab"
    return ModelError(f"{place} {problem}. Check that the file is whole.")

"""Every prim of a stage in its place, with instances spelled out, and the bodies among them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.names import claim_name
from articulated_sim.formats.report import within
from articulated_sim.formats.rigid.body import Body
from articulated_sim.formats.rigid.filters import Collider
from articulated_sim.formats.rigid.placing import Z_UP, unscaled
from articulated_sim.formats.usd.library import Usd, UsdGeom
from articulated_sim.formats.usd.prim import START, Prim, Units
from articulated_sim.model.rotations import Array

JOINT_INSTANCER = "PhysxPhysicsJointInstancer"

Copy = tuple[tuple[str, int], ...]  # the path and the index of each point instancer above a prim

_PROXIES = Usd.TraverseInstanceProxies()


@dataclass(eq=False)
class Item:
    """A prim, or one copy of a point instancer's prototype.

    Attributes:
        prim: What it is.
        world: Its transform in our world, which also scales the stage's lengths to metres.
        parent: The item above it.
        copy: Which copy it belongs to.
        shown: Whether it is drawn.
        body: What it is fixed to, once the bodies are read; None for the world.
        collider: The collision shape that it became, if any.
    """

    prim: Prim
    world: Array
    parent: Item | None = None
    copy: Copy = ()
    shown: bool = True
    body: Body | None = None
    collider: Collider | None = None
    children: list[Item] = field(default_factory=list)

    def tree(self) -> Iterator[Item]:
        """Yield it and all below it, parents first."""
        stack = [self]
        while stack:
            yield (item := stack.pop())
            stack += item.children[::-1]

    def ancestry(self) -> Iterator[Item]:
        """Yield it and all above it."""
        item: Item | None = self
        while item:
            yield item
            item = item.parent


class Scene:
    """The items of a stage.

    Attributes:
        units: The stage's.
        world: The transform from the stage's coordinates to ours.
        turn: Its 3x3 rotation.
        items: Parents first.
        physics_scenes: The prims of that type.
    """

    def __init__(self, stage: Any) -> None:
        self.units = Units(
            *(stage.GetMetadata(key) for key in ("metersPerUnit", "kilogramsPerUnit"))
        )
        if not all(1e-20 < unit < 1e20 for unit in self.units):
            given = "metersPerUnit is {:g} and kilogramsPerUnit {:g}".format(*self.units)
            raise ModelError(f"{given}. Give numbers from 1e-20 to 1e20.")
        up = Z_UP if UsdGeom.GetStageUpAxis(stage) == "Y" else np.eye(4)
        self.turn, self.world = up[:3, :3], up * (*[self.units.length] * 3, 1)
        self.stage, self._prims = stage, dict[str, Prim]()
        top = Item(self.prim(stage.GetPseudoRoot()), self.world)
        self._check_size()
        pending = [top]
        for item in pending:
            with within(item.prim.path):
                item.children = list(self._children(item))
            pending += item.children
        self.items = list(top.tree())
        self.physics_scenes = [x.prim for x in self.items if x.prim.type == "PhysicsScene"]
        self._by_path = {(item.copy, item.prim.path): item for item in self.items}

    def prim(self, usd: Any) -> Prim:
        """Return the one `Prim` of an OpenUSD prim."""
        if (path := str(usd.GetPath())) not in self._prims:
            self._prims[path] = Prim(usd)
        return self._prims[path]

    def unread(self) -> Iterator[tuple[Prim, str]]:
        """Yield each physics property that nothing has read, after its prim."""
        return ((prim, name) for prim in self._prims.values() for name in prim.unread())

    def find(self, path: str, seen_from: Item, role: str) -> Item:
        """Return the item that a relationship names: of the same copy, if there is one."""
        for depth in range(len(seen_from.copy), -1, -1):
            if item := self._by_path.get((seen_from.copy[:depth], path)):
                return item
        known = (item.prim.path for item in self.items if item.prim.has("PhysicsRigidBodyAPI"))
        cure = suggestion(path, known) if "body" in role else "Correct the path."
        raise ModelError(f"{role} is {path}, which is missing from the stage. {cure}")

    def target(self, item: Item, relationship: str) -> Item | None:
        """Return what a relationship names first, if anything."""
        paths = item.prim.targets(relationship)
        return self.find(paths[0], item, relationship) if paths else None

    def prototypes(self, instancer: Prim, relationship: str, indices: str) -> list[Any]:
        """Return the OpenUSD prim of each of an instancer's instances."""
        prims = []
        for path in instancer.targets(relationship):
            prims.append(self.stage.GetPrimAtPath(path))
            if not prims[-1]:
                raise ModelError(f"its prototype {path} is missing from the stage. Correct it.")
            if instancer.usd.GetPath().HasPrefix(path):
                raise ModelError(f"its prototype {path} holds it, which is cyclic. Move it.")
        chosen = instancer.indices(indices).tolist()
        if not all(0 <= index < len(prims) for index in chosen):
            raise ModelError(f"{indices} names more than its {len(prims)} prototypes. Correct it.")
        return [prims[index] for index in chosen]

    def _check_size(self) -> None:
        """Instances of instances multiply, so count all copies before making any."""
        level = Counter([self.stage.GetPseudoRoot()])
        depth = objects = triangles = 0
        while level:
            below: Counter[Any] = Counter()
            for usd, copies in level.items():
                children = (usd.GetPrototype() or usd).GetFilteredChildren(_PROXIES)
                with within(str(usd.GetPath())):
                    if usd.GetTypeName() == "Mesh":
                        corners = Prim(usd).indices("faceVertexCounts")
                        triangles += copies * int((corners - 2).clip(0).sum())
                    elif usd.GetTypeName() == "PointInstancer":
                        children = self.prototypes(Prim(usd), "prototypes", "protoIndices")
                below.update({child: copies * n for child, n in Counter(children).items()})
            level, depth, objects = below, depth + 1, objects + below.total()
            limits.NESTING.check(depth)
            limits.OBJECTS.check(objects, "With all its instances it")
            limits.TRIANGLES.check(triangles, "With all its instances it")

    def _children(self, item: Item) -> Iterator[Item]:
        if item.prim.type == "PointInstancer":
            instancer = UsdGeom.PointInstancer(item.prim.usd)
            prototypes = self.prototypes(item.prim, "prototypes", "protoIndices")
            options = instancer.ExcludeProtoXform, instancer.IgnoreMask
            places = instancer.ComputeInstanceTransformsAtTime(START, START, *options)
            if len(places) != len(prototypes):
                raise ModelError("its arrays differ in length. Give one item for each instance.")
            active = list(instancer.ComputeMaskAtTime(START)) or [True] * len(places)
            for index in np.flatnonzero(active).tolist():
                above = item.world @ np.array(places[index]).T
                yield self._item(
                    prototypes[index], above, item, (*item.copy, (item.prim.path, index))
                )
        elif item.prim.type != JOINT_INSTANCER:
            for child in item.prim.usd.GetFilteredChildren(_PROXIES):
                yield self._item(child, item.world, item, item.copy)

    def _item(self, usd: Any, above: Array, parent: Item, copy: Copy) -> Item:
        prim = self.prim(usd)
        if xformable := UsdGeom.Xformable(usd):
            above = self.world if xformable.GetResetXformStack() else above
            above = above @ np.array(xformable.GetLocalTransformation(START)).T
        hidden = prim.value("visibility") == "invisible" or prim.value("purpose") in (
            "guide",
            "proxy",
        )
        return Item(prim, above, parent, copy, parent.shown and not hidden)


def rigid_pose(world: Array) -> Array:
    """Return a transform without its scale. OpenUSD takes a mirror out along all three axes."""
    return unscaled(world, (-1, -1, -1))


def distinct_names(items: list[Item]) -> dict[Item, str]:
    """Name items by their prims. Those that would share a name take those above them too."""

    def name(item: Item, depth: int) -> str:
        above = [x.prim.name for x in item.ancestry() if x.parent][:depth]
        return "_".join([*above[::-1], *(str(index) for _, index in item.copy)])

    depths = dict.fromkeys(items, 1)
    while True:
        counts = Counter(name(item, depth) for item, depth in depths.items())
        alike = [
            x for x, d in depths.items() if counts[name(x, d)] > 1 and name(x, d + 1) != name(x, d)
        ]
        if not alike:
            taken: set[str] = set()
            return {item: claim_name(name(item, depth), taken) for item, depth in depths.items()}
        depths |= {item: depths[item] + 1 for item in alike}

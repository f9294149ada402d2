"""From the joint graph, in any order and direction, to a spanning tree and its loops."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum, auto

from articulated_sim.model.couplings import coupled_dofs
from articulated_sim.model.dof import Dof
from articulated_sim.model.frame import IDENTITY
from articulated_sim.model.graph import Partition
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.parts import Parts
from articulated_sim.model.rotations import vector_from_matrix

Node = str | None  # a link's name, or None for the world


class Mount(Enum):
    """What holds a link in the tree."""

    JOINT = auto()  # a joint of the model, or a floating root's free joint
    WELDED = auto()  # a fixed base
    KINEMATIC = auto()
    FREED = auto()  # nothing, since a joint is off; its coordinates are internal


@dataclass(frozen=True)
class Branch:
    """A link and the way that it hangs in the tree. Only `Mount.JOINT` has a parent or a joint."""

    link: str
    mount: Mount
    parent: Node = None
    joint: Joint | None = None

    @property
    def reversed(self) -> bool:
        """Whether the tree runs from the joint's child to its parent."""
        return self.joint is not None and self.joint.child != self.link


@dataclass(frozen=True)
class Tree:
    """Every link, depth first with parents before children, and the joints that close loops."""

    branches: tuple[Branch, ...]
    loops: tuple[Joint, ...]


class _Graph:
    """Links and the joints between them."""

    def __init__(self, joints: Iterable[Joint]) -> None:
        self.edges: dict[Node, list[tuple[Joint, Node]]] = defaultdict(list)
        for joint in joints:
            self.edges[joint.parent].append((joint, joint.child))
            self.edges[joint.child].append((joint, joint.parent))

    def depths(self, sources: Iterable[Node]) -> dict[Node, int]:
        """Count the joints from the nearest source to each node that one reaches, nearest first."""
        depths = dict.fromkeys(sources, 0)
        queue = list(depths)
        for node in queue:
            for _, other in self.edges[node]:
                if other not in depths:
                    depths[other] = depths[node] + 1
                    queue.append(other)
        return depths

    def islands(self, links: Sequence[Link], held: Iterable[Node]) -> list[list[Link]]:
        """Return each connected set of links that no `held` node reaches."""
        reached = self.depths(held)
        loose: dict[Node, Link] = {link.name: link for link in links if link.name not in reached}
        parts = Partition((name, other) for name in loose for _, other in self.edges[name])
        return [[loose[name] for name in names] for names in parts.sets(loose)]

    def center(self, island: list[Link]) -> Link:
        """Return the first link of least eccentricity.

        The distance from any link is a lower bound on it, so a tree takes only a few searches.
        """
        bounds = dict.fromkeys((link.name for link in island), 0)
        while True:
            best = min(island, key=lambda link: bounds[link.name])
            farthest, eccentricity = self.depths([best.name]).popitem()
            if eccentricity == bounds[best.name]:
                return best
            depths = self.depths([farthest])
            bounds = {name: max(bound, depths[name]) for name, bound in bounds.items()}

    def top(self, island: list[Link]) -> Link:
        """Return the first link that is no joint's child, or else the first."""
        return min(island, key=lambda x: any(j.child == x.name for j, _ in self.edges[x.name]))


def find_roots(model: Parts) -> tuple[Branch, ...]:
    """Return the links that hang on no joint of the model: kinematic ones and the roots."""
    graph = _Graph(joint for joint in model.joints if joint.type is not JointType.DISTANCE)
    roots = [Branch(link.name, Mount.KINEMATIC) for link in model.links if link.kinematic]
    grounded = bool(roots) or any(None in (joint.parent, joint.child) for joint in model.joints)
    if base := next((x for x in model.links if x.name == model.root and not x.kinematic), None):
        roots.append(_floating(base, "root") if model.floating else Branch(base.name, Mount.WELDED))
        grounded = True
    for island in graph.islands(model.links, [None, *(root.link for root in roots)]):
        if not grounded and not model.floating:
            roots.append(Branch(graph.top(island).name, Mount.WELDED))
            grounded = True
        else:
            link = next((link for link in island if link.pose), None) or graph.center(island)
            first = not any(root.joint for root in roots)
            roots.append(_floating(link, "root" if first else f"{link.name}_root"))
    return tuple(roots)


def _floating(link: Link, name: str) -> Branch:
    pose = (link.pose or IDENTITY).matrix
    start = [*pose[:3, 3], *vector_from_matrix(pose[:3, :3])]
    dofs = tuple(Dof(position=position) for position in start)
    return Branch(
        link.name, Mount.JOINT, None, Joint(name, JointType.FREE, None, link.name, dofs=dofs)
    )


def span(model: Parts, *, off: Collection[str] = (), cut: Collection[str] = ()) -> Tree:
    """Choose the tree with the joints named in `off` left out, and those in `cut` always loops."""
    joints = [joint for joint in model.joints if joint.name not in off]
    usable = [j for j in joints if j.type is not JointType.DISTANCE and j.name not in cut]
    graph, roots = _Graph(usable), list(find_roots(model))
    held: list[Node] = [None, *(root.link for root in roots)]
    for island in graph.islands(model.links, held):
        roots.append(Branch(graph.top(island).name, Mount.FREED))
    held = [None, *(root.link for root in roots)]

    # Kruskal's method. Cutting at the joint with the most axes leaves the fewest loop rows, and
    # cutting far from the roots keeps the branches short.
    depths = graph.depths(held)
    coupled = {name for coupling in model.couplings for name in coupled_dofs(coupling)}

    def readiness_to_cut(joint: Joint) -> tuple[bool, bool, int, bool, int]:
        idle = not any(dof.driven for dof in joint.dofs) and coupled.isdisjoint(joint.dof_names)
        depth = depths[joint.parent] + depths[joint.child]
        return joint.closes_loop, not joint.enabled, len(joint.dofs), idle, depth

    parts: Partition[Node] = Partition((node, None) for node in held)
    kept = {j.name for j in sorted(usable, key=readiness_to_cut) if parts.join(j.parent, j.child)}

    def below(node: Node, above: Joint | None) -> list[Branch]:
        return [
            Branch(other, Mount.JOINT, node, joint)
            for joint, other in graph.edges[node]
            if other is not None and joint.name in kept and joint is not above
        ]

    branches, stack = [], [*roots, *below(None, None)][::-1]
    while stack:
        branches.append(branch := stack.pop())
        stack += below(branch.link, branch.joint)[::-1]
    return Tree(tuple(branches), tuple(joint for joint in joints if joint.name not in kept))

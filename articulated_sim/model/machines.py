"""Which links belong together, as contact filtering sees it."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from articulated_sim.model.graph import Partition
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.parts import Parts
from articulated_sim.model.tree import Mount, find_roots

WORLD = "world"


def world_links(model: Parts) -> set[str]:
    """Return the fixed links that stand for the world: ``world``, and its copies with a prefix."""
    named = {
        link.name
        for link in model.links
        if link.name == WORLD or (link.name.endswith(WORLD) and not link.inertia.mass)
    }
    if not named:
        return named
    fixed = {root.link for root in find_roots(model) if root.mount is Mount.WELDED}
    welds = (joint for joint in model.joints if joint.type is JointType.FIXED)
    return named & (fixed | {joint.child for joint in welds if joint.parent is None})


def built_ties(model: Parts) -> list[Joint]:
    """Return the joints that hold two links together, of which one may stand for the world."""
    return [
        joint
        for joint in model.joints
        if joint.type is not JointType.FREE and None not in (joint.parent, joint.child)
    ]


def ties(model: Parts, off: Collection[str] = ()) -> list[Joint]:
    """Return the joints that make machines. A free joint and the world hold nothing together."""
    world = world_links(model)
    return [
        joint
        for joint in built_ties(model)
        if joint.name not in off and world.isdisjoint((joint.parent, joint.child))
    ]


def connected(model: Parts, joints: Iterable[Joint]) -> list[int]:
    """Return, for each link, the index of the first link that these joints connect it to."""
    firsts = {link: links[0] for links in _sets(model, joints) for link in links}
    return [model.link_index(firsts[link]) for link in model.link_names]


def machines(model: Parts) -> list[tuple[str, ...]]:
    """Return the links of each machine: a robot, say, a piece of scenery or one loose object."""
    return [tuple(links) for links in _sets(model, ties(model))]


def _sets(model: Parts, joints: Iterable[Joint]) -> list[list[str]]:
    pairs = ((str(joint.parent), str(joint.child)) for joint in joints)
    return Partition(pairs).sets(model.link_names)

"""Which joint axes get a slider, and over what range."""

from __future__ import annotations

import dataclasses
import math
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from articulated_sim.engine.drives.actuation import actuated_axes
from articulated_sim.model.joint import JointType
from articulated_sim.model.link import Link
from articulated_sim.model.machines import machines
from articulated_sim.model.model import Model
from articulated_sim.model.poses import anchor_points, start_poses
from articulated_sim.model.scenery import unmoved_links

_NO_PLAY = 1e-6  # rad or m; files lock an axis with limits that differ by round-off


@dataclass(frozen=True)
class Axis:
    """One entry of `Model.dof_names`.

    Attributes:
        name: That entry; `index` is its place.
        turns: Whether it is an angle [rad] rather than a length [m].
        joint: The name of its joint.
        lower: The end of its range; so is `upper`.
    """

    name: str
    index: int
    turns: bool
    joint: str
    lower: float
    upper: float


def all_axes(model: Model) -> list[Axis]:
    """Return every axis, with those of free joints last."""
    return [
        Axis(name, model.dof_index(name), turns, joint.name, dof.limit.lower, dof.limit.upper)
        for joint in sorted(model.all_joints, key=lambda joint: joint.type is JointType.FREE)
        for name, dof, turns in zip(joint.dof_names, joint.dofs, joint.turns, strict=True)
    ]


def movable_axes(model: Model, *, travel: float) -> list[Axis]:
    """Return the axes that can be moved by themselves, each with a finite range.

    Followers and locked axes are left out. Of a loop's axes only the driven ones count, or
    those that `with_drives` would drive. An unlimited axis goes half a turn, or `travel` [m],
    each way. Loose objects are left out too, if there are more than two.
    """
    in_loops, loose = (
        _loop_joints(model),
        {links[0] for links in machines(model) if len(links) == 1},
    )
    pile = {j.name for j in model.all_joints if j.type is JointType.FREE and j.child in loose}
    inputs = actuated_axes(model) if in_loops else ()
    return [
        _bounded(axis, model.dofs[axis.index].position, travel)
        for axis in all_axes(model)
        if (axis.joint not in in_loops or axis.name in inputs)
        and axis.name not in model.followers
        and (axis.joint not in pile or len(pile) <= 2)
        and axis.upper - axis.lower > _NO_PLAY
    ]


def span(model: Model) -> float:
    """Return the size of what moves, at its start [m]: a length for axes with no limit."""
    poses, points, moving = start_poses(model), [], set(model.link_names) - unmoved_links(model)
    for name, anchors in anchor_points(model).items():
        if name is not None and (mass := (inertia := model.link(name).inertia).mass) > 0:
            radius = math.sqrt(max(sum(inertia.moments), 0) / mass)
            anchors = [*anchors, *np.add(inertia.center, [[-radius], [radius]]).tolist()]
        points += [poses[name][:3] @ (*point, 1) for point in anchors if name in moving]
    return (float(np.ptp(points, axis=0).max()) if points else 0.0) or 1.0


def _bounded(axis: Axis, start: float, travel: float) -> Axis:
    middle, half = (0.0, math.pi) if axis.turns else (start, travel)
    # Files often write "no limit" as a huge number, which would make a slider useless.
    if axis.upper - axis.lower < 200 * half:
        return axis
    middle = min(max(middle, axis.lower), axis.upper)
    lower, upper = max(axis.lower, middle - half), min(axis.upper, middle + half)
    return dataclasses.replace(axis, lower=lower, upper=upper)


def outermost_link(model: Model) -> str:
    """Return the link that a user most likely wants to steer: a tool frame, a hand, a platform."""
    # The moving joints between each link and the ground, by the shortest way round any loop.
    depths = dict.fromkeys([None, *(root.link for root in model.roots)], 0)
    neighbours = defaultdict(list)
    for joint in model.joints:
        neighbours[joint.parent].append((joint.child, bool(joint.dofs)))
        neighbours[joint.child].append((joint.parent, bool(joint.dofs)))
    for name in (queue := list(depths)):
        for other, moves in neighbours[name]:
            if other not in depths:
                depths[other] = depths[name] + moves
                queue.append(other)

    def rank(link: Link) -> tuple[float, int]:
        joints, depth = len(neighbours[link.name]), depths.get(link.name, 0)
        is_tool = depth > 0 and joints == 1 and not (link.visuals or link.collisions)
        return depth + 1.5 * is_tool, joints  # a tool frame beats the fingers beside it

    return max(reversed(model.links), key=rank).name


def _loop_joints(model: Model) -> set[str]:
    """Return the names of the joints that lie on a closed loop."""
    branches = {branch.link: branch for branch in model.tree.branches}

    def path_to_world(link: str | None) -> set[str]:
        path = set()
        while link is not None:
            if joint := branches[link].joint:
                path.add(joint.name)
            link = branches[link].parent
        return path

    names = set()
    for joint in model.tree.loops:
        names |= {joint.name} | (path_to_world(joint.parent) ^ path_to_world(joint.child))
    return names

"""From the tree of links to the table of bodies, with welded links merged."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.tables.memory import item_dtype
from articulated_sim.engine.tables.records import Body
from articulated_sim.model.frame import IDENTITY, inverse_pose
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.rotations import Array, matrix_with_z
from articulated_sim.model.tree import Branch, Mount, Node

SYMMETRIC = ([0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2])  # the order of `Sym`
# Bodies that have no inertia about some axis get this share of the inertia that they carry.
_LEAST_SHARE = 1e-10
_STRONG_PULL = 100.0  # m/s^2: ten times gravity, as an estimate of the greatest tension
_JERK = 1e3  # m/s^2: the hardest pull that inertia is added for
_HEAVY = 20.0  # times a body's own mass: a load whose tension may be too much for the step


class Place(NamedTuple):
    """A frame, given by its pose in a body."""

    body: int
    pose: Array

    def then(self, pose: Array) -> Place:
        return Place(self.body, self.pose @ pose)

    def record(self) -> tuple[int, tuple[Array, Array]]:
        return self.body, (self.pose[:3, :3].T, self.pose[:3, 3])


class _Stage(NamedTuple):
    """A part of a joint's motion that one body can make, in the axes `turn`."""

    offset: int  # of its first coordinate among the joint's
    slides: int
    turns: int
    turn: Array = np.eye(4)


def turned_to(axis: Sequence[float]) -> Array:
    """Return a pose whose z axis is `axis`."""
    pose = np.eye(4)
    pose[:3, :3] = matrix_with_z(axis)
    return pose


def _stages(joint: Joint, *, reverse: bool) -> list[_Stage]:
    if joint.type is JointType.REVOLUTE:
        return [_Stage(0, 0, 1, turned_to(joint.axis))]
    if joint.type is JointType.PRISMATIC:
        return [_Stage(0, 1, 0, turned_to(joint.axis)[:, [2, 0, 1, 3]])]
    if joint.type is JointType.UNIVERSAL:
        stages = [_Stage(0, 0, 1, turned_to((1, 0, 0))), _Stage(1, 0, 1, turned_to((0, 1, 0)))]
        return stages[::-1] if reverse else stages
    turns = sum(joint.turns)
    slides = len(joint.dofs) - turns
    if reverse and slides:
        return [_Stage(slides, 0, turns), _Stage(0, slides, 0)]
    return [_Stage(0, slides, turns)]


@dataclass
class Draft:
    """A body while links are still being merged into it."""

    mount: Place
    first: int = 0
    slides: int = 0
    turns: int = 0
    sign: float = 1.0
    joint: Joint | None = None
    link: Link | None = None  # the first that has any inertia: its gravity and drag count
    mass: float = 0.0
    moment: Array = field(default_factory=lambda: np.zeros(3))
    inertia: Array = field(default_factory=lambda: np.zeros((3, 3)))
    reach: float = 0.0  # to the farthest place where something pulls on it
    swing: float = 0.0  # the same, from its hinge's axis if it has one

    @property
    def coordinates(self) -> range:
        return range(self.first, self.first + self.slides + self.turns)

    def across(self, point: Array) -> float:
        """Return how far a point is from where the body turns."""
        return float(np.linalg.norm(point[:2] if self.turns == 1 else point))

    def accepts(self, link: Link) -> bool:
        """Return whether gravity and drag act on the two as they would on one body."""
        if self.link is None or not _has_inertia(link):
            return True
        dragged = any(x.linear_damping or x.angular_damping for x in (link, self.link))
        return link.gravity == self.link.gravity and not dragged

    def merge(self, link: Link, pose: Array) -> None:
        if _has_inertia(link):
            rotation, mass = pose[:3, :3], link.inertia.mass
            center = rotation @ link.inertia.center + pose[:3, 3]
            self.link, self.mass = self.link or link, self.mass + mass
            self.moment += mass * center
            self.inertia += rotation @ link.inertia.matrix @ rotation.T
            self.inertia += mass * (center @ center * np.eye(3) - np.outer(center, center))

    def is_singular(self) -> bool:
        """Return whether it could turn about some axis with no inertia."""
        if self.mass == 0:
            return True
        shift = (
            self.moment @ self.moment * np.eye(3) - np.outer(self.moment, self.moment)
        ) / self.mass
        return np.linalg.eigvalsh(self.inertia - shift)[0] <= 1e-12 * self.inertia.trace()


def _has_inertia(link: Link) -> bool:
    return link.inertia.mass != 0 or any(link.inertia.moments)


class Bodies:
    """The bodies, parents first, and the place of each link on them.

    Args:
        measured: Joints that have a body of their own even if they are fixed.
    """

    def __init__(self, measured: Collection[str] = ()) -> None:
        self._measured = measured
        self.drafts = [Draft(Place(0, np.eye(4)))]
        self.places: dict[Node, Place] = {None: Place(0, np.eye(4))}

    def hang(self, link: Link, branch: Branch, first: int) -> None:
        """Add a link whose coordinates, if it has any, start at `first`."""
        place, joint = self.places[branch.parent], branch.joint
        if branch.mount is Mount.WELDED:
            place = place.then((link.pose or IDENTITY).matrix)
        elif joint is None:
            place = self._add(Draft(place, first, 3, 3))
        else:
            near, far = (joint.parent_frame, joint.child_frame)[:: -1 if branch.reversed else 1]
            place = place.then(near.matrix)
            merges = place.body == 0 or self.drafts[place.body].accepts(link)
            if joint.dofs or joint.breakable or joint.name in self._measured or not merges:
                sign = -1.0 if branch.reversed else 1.0
                for offset, slides, turns, turn in _stages(joint, reverse=branch.reversed):
                    draft = Draft(place.then(turn), first + offset, slides, turns, sign, joint)
                    place = self._add(draft).then(turn.T)
            place = place if far == IDENTITY else place.then(inverse_pose(far.matrix))
        self.places[link.name] = place
        if place.body:
            self.drafts[place.body].merge(link, place.pose)

    def _add(self, draft: Draft) -> Place:
        self.attach(draft.mount)
        self.drafts.append(draft)
        return Place(len(self.drafts) - 1, np.eye(4))

    def attach(self, place: Place) -> None:
        """Note that something pulls on a body at that place."""
        draft = self.drafts[place.body]
        draft.reach = max(draft.reach, float(np.linalg.norm(place.pose[:3, 3])))
        draft.swing = max(draft.swing, draft.across(place.pose[:3, 3]))

    def ancestry(self, body: int) -> Iterator[int]:
        """Yield a body and all that carry it, but for the world."""
        while body:
            yield body
            body = self.drafts[body].mount.body

    def depth(self) -> int:
        """Return the most coordinates that move any one body."""
        depths = [0]
        for draft in self.drafts[1:]:
            depths.append(depths[draft.mount.body] + len(draft.coordinates))
        return max(depths)

    def _carried_masses(self) -> list[float]:
        carried = [draft.mass for draft in self.drafts]
        for index in range(len(carried) - 1, 0, -1):
            carried[self.drafts[index].mount.body] += carried[index]
        return carried

    def least_inertias(self) -> dict[int, float]:
        """Return a floor on the inertia of each coordinate that might have none."""
        moving, floors = self.drafts[1:], {}
        squares = [max(d.reach**2, d.inertia.trace() / d.mass if d.mass else 0) for d in moving]
        area = max(squares, default=0.0) or 0.01
        for draft, mass in zip(moving, self._carried_masses()[1:], strict=True):
            if draft.is_singular():
                for offset, k in enumerate(draft.coordinates):
                    floors[k] = (
                        _LEAST_SHARE * (mass or 1.0) * (1 if offset < draft.slides else area)
                    )
        return floors

    def steadied(self, reaches: Array, dt: float, gravity: float) -> Iterator[tuple[Joint, float]]:
        """Yield each joint whose hanging load will add inertia to it, and about how much."""
        for draft, reach, load in zip(self.drafts, reaches, self._carried_masses(), strict=True):
            if draft.joint and (lack := dt**2 * reach * load * gravity - draft.inertia.trace()) > 0:
                yield draft.joint, lack

    def table(self, dt: float, *, looped: bool) -> NDArray[Any]:
        """Return the `Body` records. In a `looped` model, any body may bear any other."""
        carried = self._carried_masses()
        parents = [draft.mount.body for draft in self.drafts]
        youngest = {parent: index for index, parent in enumerate(parents)}
        records, fragile = [], []
        for index, draft in enumerate(self.drafts):
            link, joint = draft.link or Link("massless"), draft.joint
            load = carried[0 if looped else index]
            needed = dt * dt * _STRONG_PULL * load * draft.swing
            fragile.append(load > _HEAVY * draft.mass and 0 < draft.inertia.trace() / 2 < needed)
            reach = draft.swing * fragile[index]
            if fragile[parents[index]] and draft.mass:  # on a light link, it rocks about its centre
                reach = max(reach, draft.across(draft.moment) / draft.mass)
            records.append(
                (
                    *(parents[index], draft.first, draft.slides, draft.turns),
                    *(index in youngest, youngest[parents[index]] == index, draft.sign),
                    draft.mount.record()[1],
                    link.gravity,
                    # Drag is explicit, so it may at most stop the body in one step.
                    *(min(link.linear_damping, 1 / dt), min(link.angular_damping, 1 / dt)),
                    *(reach if draft.turns else 0.0, _JERK * load),
                    *((joint.break_force, joint.break_torque) if joint else (np.inf, np.inf)),
                    *(np.inf, 0.0),
                )
            )
        return np.array(records, item_dtype(Body))

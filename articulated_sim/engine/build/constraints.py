"""From loop joints, cones, mimic joints, gears and tendons to relative poses and rows."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Mapping
from functools import cached_property
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.build.bodies import Bodies, Place, turned_to
from articulated_sim.engine.build.coordinates import Coordinates
from articulated_sim.engine.tables import records
from articulated_sim.engine.tables.memory import item_dtype
from articulated_sim.engine.tables.records import (
    BALL,
    CARDAN,
    CONE,
    CURVED,
    DISTANCE,
    FROZEN,
    LINEAR,
)
from articulated_sim.model.couplings import (
    Attachment,
    Coupling,
    FixedTendon,
    Gear,
    Mimic,
    SpatialTendon,
)
from articulated_sim.model.dof import Dof, Drive, DriveMode, Limit
from articulated_sim.model.frame import Frame
from articulated_sim.model.joint import AXIS_LABELS, BALL_TYPES, Joint, JointType
from articulated_sim.model.model import Model
from articulated_sim.model.poses import tree_poses
from articulated_sim.model.rotations import Array
from articulated_sim.model.tree import Node

_LOCKED = Dof(limit=Limit(0.0, 0.0))
_SIX = AXIS_LABELS[JointType.FREE]
# A universal joint is measured with its locked axis in the middle, far from gimbal lock.
_UNIVERSAL_AXES = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


class FramePair(NamedTuple):
    """Two frames whose relative pose is measured, with their links and their joint."""

    kind: int
    links: tuple[Node, Node]
    places: tuple[Place, Place]
    readings: list[int]
    joint: Joint | None


class Tie(NamedTuple):
    """``follower = multiplier * leader + offset``, by coordinates."""

    follower: int
    leader: int
    multiplier: float
    offset: float
    hard: bool


class _Sum(NamedTuple):
    coordinate: int
    weights: Mapping[int, float]
    offset: float = 0.0


class Constraints:
    """All that is solved as rows. It adds their coordinates to `coordinates`."""

    def __init__(self, model: Model, bodies: Bodies, coordinates: Coordinates) -> None:
        self._model, self._bodies, self._coordinates = model, bodies, coordinates
        self.frame_pairs: list[FramePair] = []
        self.ties: list[Tie] = []
        self.tie_rows: list[int] = []  # the coordinate of each one's error
        self.sums: list[_Sum] = []
        self.tendon_lengths: dict[str, int] = {}  # the coordinate of each one's last path

    def close_loop(self, joint: Joint) -> None:
        """Measure a joint that is not in the tree, and lock the axes that it lacks."""
        entries = [self._model.dof_index(name) for name in joint.dof_names]
        for k in entries:
            self._coordinates.roles[k] = CURVED
        if joint.type is JointType.DISTANCE:
            self._measure_joint(DISTANCE, joint, entries)
            return
        labels, axes = AXIS_LABELS[joint.type], turned_to(joint.axis)
        if joint.type is JointType.UNIVERSAL:
            labels, axes = ("rx", "rz"), _UNIVERSAL_AXES
        free = dict(zip(labels, entries, strict=True))
        readings = [
            free[axis]
            if axis in free
            else self._add(joint.name, f"locked {axis}", _LOCKED, turns=k > 2)
            for k, axis in enumerate(_SIX)
        ]
        if joint.type in BALL_TYPES:
            self._coordinates.balls.append(readings[3])
        self._measure_joint(BALL if joint.type in BALL_TYPES else CARDAN, joint, readings, axes)

    def limit(self, joint: Joint) -> None:
        """Add a joint's cone and distance limit, if it has them."""
        if cone := joint.cone:
            spring = {k: v for k, v in dataclasses.asdict(cone).items() if "swing" not in k}
            dof = Dof(limit=Limit(upper=0.0, **spring))
            self._measure_joint(CONE, joint, [self._add(joint.name, "cone", dof, turns=True)])
        if joint.distance_limit:
            dof = Dof(limit=joint.distance_limit)
            self._measure_joint(DISTANCE, joint, [self._add(joint.name, "distance", dof)])

    def couple(self, coupling: Coupling) -> None:
        if isinstance(coupling, SpatialTendon):
            self._route(coupling)
        elif isinstance(coupling, FixedTendon):
            weights: dict[int, float] = {}
            for name, weight in coupling.weights:
                k = self._model.dof_index(name)
                weights[k] = weights.get(k, 0.0) + weight
            dof = _spring(coupling, coupling.rest_length, coupling.limit)
            self._sum(coupling.name, "length", dof, weights, coupling.offset)
        else:
            self._tie(coupling)
        if isinstance(coupling, FixedTendon | SpatialTendon):
            self.tendon_lengths[coupling.name] = self.sums[-1].coordinate

    def duplicate(self, k: int, owner: str, axis: str) -> int:
        """Add a coordinate that always equals another and has no law yet, and return its index."""
        _, weights, offset = next((x for x in self.sums if x.coordinate == k), _Sum(k, {k: 1.0}))
        return self._sum(
            owner, axis, Dof(), dict(weights), offset, turns=self._coordinates.turns[k]
        )

    def _add(self, owner: str, axis: str, dof: Dof, *, turns: bool = False) -> int:
        return self._coordinates.add(owner, axis, dof, CURVED, turns=turns)

    def _sum(
        self,
        owner: str,
        axis: str,
        dof: Dof,
        weights: dict[int, float],
        offset: float,
        *,
        turns: bool = False,
    ) -> int:
        curved = any(self._coordinates.roles[k] == CURVED for k in weights)
        k = self._coordinates.add(owner, axis, dof, CURVED if curved else LINEAR, turns=turns)
        self.sums.append(_Sum(k, weights, offset))
        return k

    def _measure_joint(
        self, kind: int, joint: Joint, readings: list[int], axes: Array | None = None
    ) -> None:
        frames = joint.parent_frame.matrix, joint.child_frame.matrix
        parent, child = (frame if axes is None else frame @ axes for frame in frames)
        self._measure(kind, (joint.parent, joint.child), (parent, child), readings, joint)

    def _measure(
        self,
        kind: int,
        links: tuple[Node, Node],
        frames: tuple[Array, Array],
        readings: list[int],
        joint: Joint | None = None,
    ) -> None:
        parent, child = (self._bodies.places[x].then(f) for x, f in zip(links, frames, strict=True))
        self._bodies.attach(parent)
        self._bodies.attach(child)
        self.frame_pairs.append(FramePair(kind, links, (parent, child), readings, joint))

    def _tie(self, tie: Mimic | Gear) -> None:
        follower, leader = self._model.dof_index(tie.follower), self._model.dof_index(tie.leader)
        if FROZEN in (self._coordinates.roles[follower], self._coordinates.roles[leader]):
            return
        dof, dofs = _LOCKED, self._model.dofs
        if isinstance(tie, Gear):
            ratio, offset = tie.ratio, dofs[follower].position - tie.ratio * dofs[leader].position
        else:
            ratio, offset = tie.multiplier, tie.offset
            if rate := tie.natural_frequency:
                gains = {"stiffness": rate * rate, "damping": 2 * tie.damping_ratio * rate}
                dof = Dof(drive=Drive(**gains, target=0.0, mode=DriveMode.ACCELERATION))
        self.ties.append(Tie(follower, leader, ratio, offset, dof is _LOCKED))
        weights, turns = {follower: 1.0, leader: -ratio}, self._coordinates.turns[follower]
        self.tie_rows.append(self._sum(tie.follower, "tie", dof, weights, -offset, turns=turns))

    @cached_property
    def _start_poses(self) -> dict[Node, Array]:
        return tree_poses(self._model)

    def _start_length(self, a: Attachment, b: Attachment) -> float:
        return math.dist(*((self._start_poses[p.link] @ [*p.position, 1]) for p in (a, b)))

    def _route(self, tendon: SpatialTendon) -> None:
        segments: dict[str, int] = {}
        for path in tendon.paths:
            for a, b in pairwise(path):
                if b.name not in segments:
                    segments[b.name] = k = self._add(tendon.name, f"to {b.name}", Dof())
                    frames = Frame(a.position).matrix, Frame(b.position).matrix
                    self._measure(DISTANCE, (a.link, b.link), frames, [k])
            leaf, rest = path[-1], path[-1].rest_length
            if rest is None:
                rest = sum(b.weight * self._start_length(a, b) for a, b in pairwise(path))
            weights = {segments[point.name]: point.weight for point in path[1:]}
            dof = _spring(tendon, rest, leaf.limit)
            self._sum(tendon.name, leaf.name, dof, weights, tendon.offset)

    def _loop_size(self, pair: FramePair) -> float:
        """Return the size of the loop that a pair of frames closes [m]."""
        a, b = (set(self._bodies.ancestry(place.body)) for place in pair.places)
        return max((self._bodies.drafts[body].reach for body in a ^ b), default=0.0) or 1.0

    def tables(self) -> dict[str, NDArray[Any]]:
        """Return the tables of relative poses and rows."""
        relative_poses, readings, sizes = [], list[int](), {}
        pose_of = {k: g for g, each in enumerate(self.frame_pairs) for k in each.readings}
        for each in self.frame_pairs:
            joint, cone = each.joint, each.joint and each.joint.cone
            span = len(readings), len(readings) + len(each.readings)
            swings = (cone.swing_y, cone.swing_z) if cone else (0.0, 0.0)
            breaks = (joint.break_force, joint.break_torque) if joint else (math.inf, math.inf)
            relative_poses.append(
                (each.kind, *(p.record() for p in each.places), *span, *swings, *breaks)
            )
            readings += each.readings
            if each.kind in (CARDAN, BALL):
                sizes.update(dict.fromkeys(each.readings[:3], self._loop_size(each)))

        drafts = self._bodies.drafts
        body_of = {k: index for index, draft in enumerate(drafts) for k in draft.coordinates}
        rows, terms, bodies, columns = [], list[Any](), list[int](), list[int]()
        for k, weights, offset in [*(_Sum(k, {k: 1.0}) for k in readings), *self.sums]:
            ends = [body_of[j] for j in weights if j in body_of]
            ends += [
                p.body for j in weights if j in pose_of for p in self.frame_pairs[pose_of[j]].places
            ]
            loaded = sorted({b for end in ends for b in self._bodies.ancestry(end)}, reverse=True)
            starts = len(terms), len(bodies), len(columns)
            terms += [(j, pose_of.get(j, -1), weight) for j, weight in weights.items()]
            bodies += loaded
            columns += [j for body in loaded for j in drafts[body].coordinates]
            stops = len(terms), len(bodies), len(columns)
            spans = [end for span in zip(starts, stops, strict=True) for end in span]
            rows.append((k, k not in pose_of, offset, sizes.get(k, 1.0), *spans))
        return {
            "relative_poses": np.array(relative_poses, item_dtype(records.RelativePose)),
            "readings": np.array(readings, np.int64),
            "rows": np.array(rows, item_dtype(records.Row)),
            "terms": np.array(terms, item_dtype(records.Term)),
            "row_bodies": np.array(bodies, np.int64),
            "row_columns": np.array(columns, np.int64),
        }


def _spring(tendon: FixedTendon | SpatialTendon, rest: float, limit: Limit) -> Dof:
    drive = Drive(stiffness=tendon.stiffness, damping=tendon.damping, target=rest)
    return Dof(drive=drive, limit=limit)

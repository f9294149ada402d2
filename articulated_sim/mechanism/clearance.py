"""The gaps that a posture has to leave: to obstacles, and between the mechanism's own links."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from articulated_sim.engine.analysis import Gauge
from articulated_sim.mechanism.linkage import Linkage
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.machines import connected, ties
from articulated_sim.model.rotations import Array

_SPARE = 2e-4  # m: a descent aims for this much more, since it meets a gap's limit as a spring
_NOTICE = 0.1  # m: a gap that has more to spare is left out of a step


class Gaps(NamedTuple):
    """The pairs of links that are near, with how much wider each gap is than a descent aims for."""

    pairs: list[tuple[int, int]]
    distances: Array
    slacks: Array
    points: Array
    normals: Array

    @property
    def are_clear(self) -> bool:
        return bool((self.slacks >= -_SPARE).all())

    @property
    def crowding(self) -> float:
        """The sum of the squares of what they lack."""
        return float(np.square(self.slacks.clip(max=0.0)).sum())

    def rates(self, linkage: Linkage) -> Array:
        """Return the map from velocities to their widening, in the pose that is laid out."""
        rows = [
            normal @ (linkage.jacobian(b, on_b) - linkage.jacobian(a, on_a))[:3]
            for (a, b), (on_a, on_b), normal in zip(
                self.pairs, self.points, self.normals, strict=True
            )
        ]
        return np.reshape(rows, (len(rows), linkage.count))

    def obstacle(self, linkage: Linkage, miss: str) -> Finding | None:
        """Return a finding about the tightest gap, if any is at its limit."""
        if self.slacks.min(initial=np.inf) > _SPARE:
            return None
        k = int(self.slacks.argmin())
        fixed_first = sorted(self.pairs[k], key=lambda link: linkage.carriers(link).sum())
        blocker, link = (linkage.model.link_names[index] for index in fixed_first)
        gap = self.distances[k]
        how = f"{gap:.3g} m from" if gap >= 0 else f"{-gap:.3g} m inside"
        message = f"{miss} from its target, with {link} {how} {blocker}."
        return Finding("reach_blocked", Severity.WARNING, blocker, message)


NO_GAPS = Gaps([], np.zeros(0), np.zeros(0), np.zeros((0, 2, 3)), np.zeros((0, 3)))


class Surroundings:
    """The pairs of links that could collide."""

    def __init__(self, linkage: Linkage) -> None:
        self._linkage, self._gauge = linkage, Gauge.of_collisions(linkage.model)
        machine = connected(linkage.model, ties(linkage.model))
        own = np.array([machine[a] == machine[b] for a, b in self._gauge.pairs], bool)
        linkage.lay_out(linkage.start)
        self._as_built = np.where(own, self._gauge.measure(linkage.poses()).distance, np.inf)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._linkage,)

    def gaps(self, clearance: float) -> Gaps:
        """Measure the pose that is laid out. Own links built nearer than that may stay so."""
        aims = np.where(self._as_built < clearance + _SPARE, 0.0, clearance) + _SPARE
        distances, points, normals = self._gauge.measure(self._linkage.poses(), aims + _NOTICE)
        near = np.flatnonzero(distances < aims + _NOTICE)
        pairs = [self._gauge.pairs[k] for k in near.tolist()]
        return Gaps(pairs, distances[near], (distances - aims)[near], points[near], normals[near])

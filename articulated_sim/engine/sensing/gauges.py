"""Signed distances between the collision shapes of links, at any poses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from articulated_sim.engine.build.colliders import Colliders
from articulated_sim.engine.build.layout import Layout
from articulated_sim.engine.calls.gaps import GAP_SIZE, measure_gaps
from articulated_sim.engine.sensing.binding import bound
from articulated_sim.engine.sensing.readings import Separation
from articulated_sim.engine.tables.memory import Memory
from articulated_sim.engine.tables.shapes import MESH, MOST_VERTICES, PLANE
from articulated_sim.errors import InputError
from articulated_sim.model.contact import ContactRules
from articulated_sim.model.model import Model
from articulated_sim.model.repairs import repair
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import MeshForm

_SCRATCH = {"contact": 1, "polytope_corner": MOST_VERTICES, "polytope_facet": 2 * MOST_VERTICES}


class Gauge:
    """Measures pairs of links, by their indices, with the `colliders` of a layout."""

    def __init__(
        self, layout: Layout, colliders: Colliders, pairs: Sequence[tuple[int, int]]
    ) -> None:
        self.pairs, shapes = pairs, colliders.shapes.copy()
        offsets, pose = layout.link_offsets[shapes["link"]], shapes["pose"]
        pose["position"] = np.einsum(
            "sj,sji->si", pose["position"] - offsets[:, :3, 3], offsets[:, :3, :3]
        )
        pose["rotation"] = pose["rotation"] @ offsets[:, :3, :3]
        rows, kinds = [], shapes["kind"].tolist()
        owned = [
            np.flatnonzero(shapes["link"] == k).tolist() for k in range(len(layout.link_bodies))
        ]
        for index, (first, second) in enumerate(pairs):
            for a, b in product(owned[first], owned[second]):
                if _can_measure(kinds[a], kinds[b]):
                    rows.append((a, b, index, 0) if kinds[a] <= kinds[b] else (b, a, index, 1))
        self._rows = np.array(rows, np.int64).reshape(-1, 4)
        memory = Memory.bare(colliders.tables() | {"shapes": shapes}, _SCRATCH)
        self._kernel = bound(measure_gaps, memory)

    @classmethod
    def between(cls, layout: Layout, first: str, second: str) -> Gauge:
        """Return the gauge of one pair, whatever the rules of contact say."""
        model = layout.model
        pair = model.link_index(first), model.link_index(second)
        if first == second:
            raise InputError(f"Both links are {first!r}. Name two links.")
        links = [x if k in pair else replace(x, collisions=()) for k, x in enumerate(model.links)]

        def built() -> Colliders:
            alone = model.replace(links=links, sensors=(), contact=ContactRules())
            return Colliders(alone, layout.bodies, layout.off, layout.dynamic_bodies())

        shapes = (colliders := built()).shapes
        own = [shapes[shapes["link"] == link] for link in pair]
        for name, found in zip((first, second), own, strict=True):
            if not len(found):
                raise InputError(f"Link {name!r} has no collision shape to measure. Give it one.")
        if not all(_can_measure(*kinds) for kinds in product(own[0]["kind"], own[1]["kind"])):
            sizes = [np.where(x["kind"] == PLANE, np.inf, x["swing"]).max() for x in own]
            smaller = links[index := pair[np.argmin(sizes)]]
            hulls = tuple(replace(x, collides_as=MeshForm.HULL) for x in smaller.collisions)
            links[index] = replace(smaller, collisions=hulls)
            colliders = built()
        gauge = cls(layout, colliders, [pair])
        if not len(gauge._rows):
            raise InputError(f"{first!r} and {second!r} are endless planes. Name a solid link.")
        return gauge

    @classmethod
    def of_collisions(cls, model: Model) -> Gauge:
        """Return the gauge of all links that could collide, if self-collision were on.

        Links that a joint ties, that a rule excludes or that overlap as built are left out.
        """
        rules = replace(model.contact or ContactRules(), self_collision=True)
        links = [replace(link, self_collision=True) for link in model.links]
        off = [joint.name for joint in model.joints if not joint.enabled]
        model = repair(model.replace(links=links, contact=rules))
        layout = Layout(model, off=off, gravity=np.zeros(3), dt=1e-3)
        owners = layout.colliders.shapes["link"][np.argwhere(layout.colliders.pairs)]
        pairs = np.unique(np.sort(owners), axis=0).tolist()
        return cls(layout, layout.colliders, [(a, b) for a, b in pairs])

    def measure(self, link_poses: Array, reach: Array | float = np.inf) -> Separation:
        """Return arrays of shape (..., pairs), from poses (..., links, 4, 4).

        A pair that is no nearer than its `reach` has that as its distance, and no points.
        """
        gaps = np.zeros((*link_poses.shape[:-3], len(self.pairs), GAP_SIZE))
        gaps[..., 0], worlds = reach, int(np.prod(link_poses.shape[:-3]))
        poses = np.ascontiguousarray(link_poses, float).reshape(worlds, -1)
        self._kernel(poses, self._rows, gaps.reshape(worlds, gaps.size // worlds))
        points = gaps[..., 1:7].reshape(*gaps.shape[:-1], 2, 3)
        return Separation(gaps[..., 0], points, gaps[..., 7:])


def _can_measure(a: int, b: int) -> bool:
    """One of the two has to be a convex solid."""
    return PLANE < a < MESH or PLANE < b < MESH

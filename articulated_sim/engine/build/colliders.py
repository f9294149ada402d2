"""A model's collision shapes and the pairs of them that may touch, as tables."""

from __future__ import annotations

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.build.bodies import Bodies, Place
from articulated_sim.engine.build.filtering import Mask, alike, may_touch
from articulated_sim.engine.build.hulls import Hulls, hull_of
from articulated_sim.engine.tables.memory import item_dtype
from articulated_sim.engine.tables.shapes import (
    BOX,
    CAPSULE,
    CYLINDER,
    HULL,
    MOST_POINTS,
    MOST_VERTICES,
    PLANE,
    RIM_POINTS,
    SPHERE,
    WORD,
    Collider,
    ShapePair,
)
from articulated_sim.errors import ArticulationError, SimulationError
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import Frame
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.model import Model
from articulated_sim.model.shapes import Box, Capsule, Cylinder, Mesh, Plane, Shape, Sphere
from articulated_sim.model.triangles import CONVEX

_KINDS = {Plane: PLANE, Sphere: SPHERE, Capsule: CAPSULE, Box: BOX, Cylinder: CYLINDER, Mesh: HULL}
_FIRST_ROOM, _MOST_CONTACTS = 64, 2_000_000  # the last take about 3 GB
_THINNEST = 1e-9  # m: half of a box or a cylinder that was given no thickness


class Colliders:
    """The shapes of a model. With no contact rules there are none.

    Args:
        model: Any model.
        bodies: Its bodies, with the joints in `off` left out.
        off: The joints that are switched off.
        dynamic: For each body, whether a force can move it.

    Attributes:
        shapes: The `Collider` records, sorted by kind.
        pairs: Whether shape a may touch the later shape b.
        wide: Whether its contacts can be found in SIMD lanes: those of primitives with planes.
        findings: What was assumed.
    """

    def __init__(
        self, model: Model, bodies: Bodies, off: Collection[str], dynamic: NDArray[np.bool_]
    ) -> None:
        self._model, self._hulls = model, Hulls()
        self.findings: list[Finding] = []
        records = [
            record
            for index, link in enumerate(model.links if model.contact else ())
            for shape in link.collisions
            if (record := self._record(shape, index, bodies.places[link.name]))
        ]
        self.shapes = np.array(sorted(records, key=lambda r: r[0]), item_dtype(Collider))
        self.pairs = np.zeros((0, 0), bool)
        if model.contact and records:
            moves, solid = dynamic[self.shapes["body"]], self.shapes["kind"] != PLANE
            self.pairs = self.by_shape(may_touch(model, model.contact, off))
            self.pairs &= np.logical_or.outer(moves, moves) & ~alike(self.shapes["body"])
            self.pairs = np.triu(self.pairs & solid)

    def by_shape(self, links: Mask) -> Mask:
        """Spread a mask of pairs of links over their shapes."""
        return links[np.ix_(self.shapes["link"], self.shapes["link"])]

    def leave_out(self, links: Mask) -> None:
        """Stop pairs of links from colliding, because they overlap at the start."""
        self.pairs &= ~self.by_shape(links)
        names = self._model.link_names
        for link in np.flatnonzero(np.triu(links).any(axis=1)):
            others = ", ".join(repr(names[k]) for k in np.flatnonzero(links[link]) if k > link)
            message = (
                f"At the start it overlaps {others}, so they never collide. To have them collide, "
                "start them apart, or name the pair in ContactRules.include."
            )
            self._warn("overlap_at_start", names[link], message)

    @property
    def wide(self) -> bool:
        first, second = (self.shapes["kind"][self.pairs.any(axis)] for axis in (1, 0))
        return bool((first == PLANE).all() and (second != HULL).all())

    def _record(self, shape: Shape, link: int, place: Place) -> tuple[Any, ...] | None:
        solid, place = shape.geometry, place.then(shape.frame.matrix)
        half, radius, first_vertex = np.zeros(3), 0.0, 0
        if isinstance(solid, Mesh):
            name = self._model.link_names[link]
            try:
                hull = hull_of(shape_meshes(solid))
            except ArticulationError as error:
                self._warn("collision_mesh_missing", name, f"A shape touches nothing. {error}")
                return None
            if hull.fill < CONVEX:
                message = (
                    f"The mesh {solid.uri!r} is concave, and collides as its convex hull, of which "
                    f"it fills {hull.fill:.0%}. If its hollows matter, use with_convex_parts."
                )
                self._warn("mesh_concave", name, message)
            place = place.then(Frame(hull.center.tolist()).matrix)
            half, first_vertex = abs(hull.vertices).max(axis=0), self._hulls.add(hull)
        elif isinstance(solid, Box):
            half = np.maximum(np.multiply(solid.size, 0.5), _THINNEST)
        elif isinstance(solid, Cylinder):
            half = np.maximum([solid.radius, solid.radius, solid.length / 2], _THINNEST)
        elif isinstance(solid, Sphere | Capsule):
            radius, half[2] = solid.radius, solid.length / 2 if isinstance(solid, Capsule) else 0.0
        swing = math.hypot(*(half[1:] if isinstance(solid, Cylinder) else half))
        friction = math.inf if shape.friction is None else shape.friction
        return (
            *(_KINDS[type(solid)], place.body, link, place.record()[1]),
            *(half, radius, swing, first_vertex, friction, shape.restitution),
        )

    def _warn(self, code: str, link: str, message: str) -> None:
        if (finding := Finding(code, Severity.WARNING, link, message)) not in self.findings:
            self.findings.append(finding)

    def tables(self) -> dict[str, NDArray[Any]]:
        """Return the shared tables."""
        planes = (self.shapes["kind"] == PLANE)[:, None]
        solid, count = self.pairs & ~planes, len(self.shapes)
        bits = np.zeros((count if solid.any() else 0, WORD * math.ceil(count / WORD)), bool)
        bits[:, :count] = solid[: len(bits)]
        plane_pairs = [*map(tuple, np.argwhere(self.pairs & planes))]
        return {
            "margin": np.array([self._model.contact.margin if self._model.contact else 0.0]),
            "shapes": self.shapes,
            "plane_pairs": np.array(plane_pairs, item_dtype(ShapePair)),
            "solids": np.flatnonzero(solid.any(axis=0) | solid.any(axis=1)).astype(np.int64),
            "allowed": np.packbits(bits.ravel(), bitorder="little").view("<i8"),
            **self._hulls.tables(),
        }

    def counts(self, contacts: int) -> dict[str, int]:
        """Return the sizes of the scratch tables, with room to spare for that many contacts."""
        if contacts > _MOST_CONTACTS:
            raise SimulationError(
                f"{contacts} points of {self._model.name!r} are in contact at once, and the most "
                f"is {_MOST_CONTACTS}. Start the shapes apart, or exclude pairs of them."
            )
        scalar, most = not self.wide, (MOST_POINTS + 1) * self.pairs.sum().item()
        return {
            "contact": max(min(most, _FIRST_ROOM), 3 * contacts // 2),
            # Three parts, each with room for one polygon clipped by another.
            "outline_point": scalar * 3 * 2 * (max(self._hulls.most_corners, RIM_POINTS) + 1),
            "polytope_corner": scalar * MOST_VERTICES,
            "polytope_facet": scalar * 2 * MOST_VERTICES,
        }

"""A model's collision shapes and the pairs of them that may touch, as tables."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from itertools import groupby
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.build.bodies import Bodies, Place
from articulated_sim.engine.build.hulls import Hulls, hull_of
from articulated_sim.engine.build.surfaces import surface_record
from articulated_sim.engine.build.trees import TriangleTrees, tree_over
from articulated_sim.engine.tables import shapes as kinds
from articulated_sim.engine.tables.memory import item_dtype
from articulated_sim.engine.tables.records import Span
from articulated_sim.engine.tables.shapes import PLANE, WORD, Collider, ShapePair, Surface
from articulated_sim.errors import ArticulationError, SimulationError
from articulated_sim.model.colliding import collision_triangles, convex_parts
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import Frame
from articulated_sim.model.model import Model
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Ellipsoid,
    HeightField,
    Mesh,
    Plane,
    Shape,
    Sphere,
)
from articulated_sim.model.touching import Mask, collision_shapes, may_touch
from articulated_sim.model.triangles import TriangleMesh, hull_fill, is_closed

_KINDS = {Plane: PLANE, Sphere: kinds.SPHERE, Capsule: kinds.CAPSULE, Box: kinds.BOX}
_KINDS |= {Cylinder: kinds.CYLINDER, Ellipsoid: kinds.ELLIPSOID}
_FIRST_ROOM, _MOST_CONTACTS = 48, 2_000_000  # the last take about 3 GB
_THINNEST = 1e-9  # m: half of a solid that was given no thickness

Core = tuple[int, Place, Any, float, int, int]  # its kind, place, half, radius, first and nodes


class Colliders:
    """The shapes of a model. With no contact rules there are none.

    Args:
        model: Any model.
        bodies: Its bodies, with the joints in `off` left out.
        off: The joints that are switched off.
        dynamic: For each body, whether a force can move it.

    Attributes:
        shapes: The `Collider` records: planes, then solids that move, tree by tree, then scenery.
        sources: The place of each in `collision_shapes`.
        pairs: Whether shape a may touch the later shape b.
        findings: What was assumed.
    """

    def __init__(
        self, model: Model, bodies: Bodies, off: Collection[str], dynamic: NDArray[np.bool_]
    ) -> None:
        self._model, self._bodies = model, bodies
        self._hulls, self._meshes = Hulls(), TriangleTrees()
        self.findings: list[Finding] = []
        records, surfaces, sources = [], [], []
        for row, (link, shape) in enumerate(collision_shapes(model) if model.contact else ()):
            place = bodies.places[model.link_names[link]].then(shape.frame.matrix)
            for kind, at, half, radius, *rest in self._cores(shape, link, place, dynamic):
                swing = math.hypot(*(half[1:] if kind == kinds.CYLINDER else half))
                records.append((kind, at.body, link, at.record()[1], half, radius, swing, *rest))
                surfaces.append(surface_record(shape, place, bodies))
                sources.append(row)
        order = self._arrange(np.array(records, item_dtype(Collider)))
        self.shapes = np.array(records, item_dtype(Collider))[order]
        self._surfaces = np.array(surfaces, item_dtype(Surface))[order]
        self.sources = np.array(sources, int)[order]
        self.pairs = np.zeros((0, 0), bool)
        if records:
            body, sort = self.shapes["body"], self.shapes["kind"]
            self.pairs = self.spread(may_touch(model, off))
            self.pairs &= np.logical_or.outer(dynamic[body], dynamic[body])
            self.pairs &= ~np.equal.outer(body, body) & (sort != PLANE)
            self.pairs &= ~np.outer(sort == PLANE, sort >= kinds.MESH)
            self.pairs = np.triu(self.pairs)

    def _arrange(self, shapes: NDArray[Any]) -> list[int]:
        solid = shapes["kind"] != PLANE
        moving = np.flatnonzero(solid & (shapes["body"] != 0)).tolist()
        roots = {k: [*self._bodies.ancestry(int(shapes["body"][k]))][-1] for k in moving}
        moving.sort(key=lambda k: (roots[k], shapes["kind"][k]))
        sizes = [len([*group]) for _, group in groupby(moving, roots.get)]
        self._stops = np.cumsum([(~solid).sum(), *sizes]).tolist()
        fixed = np.flatnonzero(solid & (shapes["body"] == 0))
        pose, half = shapes["pose"][fixed], shapes["half"][fixed]
        extents = np.einsum("sij,si->sj", abs(pose["rotation"]), half)
        extents += shapes["radius"][fixed, None] + 0.5 * self._margin
        lows, highs = pose["position"] - extents, pose["position"] + extents
        lows[shapes["kind"][fixed] == kinds.TERRAIN] -= kinds.SOIL
        places, self._scenery = tree_over(lows, highs, 1)
        self._leaves = np.where(places < 0, -1, self._stops[-1] + np.cumsum(places >= 0) - 1)
        return [*np.flatnonzero(~solid), *moving, *fixed[places[places >= 0]]]

    @property
    def _margin(self) -> float:
        return self._model.contact.margin if self._model.contact else 0.0

    def spread(self, mask: Mask) -> Mask:
        """Spread a mask of the model's collision shapes over their parts here."""
        return mask[np.ix_(self.sources, self.sources)]

    def leave_out(self, links: Mask) -> None:
        """Stop pairs of links from colliding, because they overlap at the start."""
        self.pairs &= ~links[np.ix_(self.shapes["link"], self.shapes["link"])]
        names = self._model.link_names
        for link in np.flatnonzero(np.triu(links).any(axis=1)):
            others = ", ".join(repr(names[k]) for k in np.flatnonzero(links[link]) if k > link)
            message = (
                f"At the start it overlaps {others}, so they never collide. To have them collide, "
                "start them apart, or name the pair in ContactRules.include."
            )
            self._warn("overlap_at_start", names[link], message)

    def joins(self, assemblies: NDArray[Any]) -> bool:
        """Return whether any pair is of two assemblies, given each body's. Scenery is in none."""
        own = assemblies[self.shapes["body"]]
        return bool((self.pairs & np.not_equal.outer(own, own) & np.outer(own > 0, own > 0)).any())

    def thicknesses(self, assemblies: NDArray[Any]) -> tuple[Any, Any]:
        """Return how deep each body's thinnest solid is at its centre, and how far any reaches.

        Only those count that a blow could send through a shape of another assembly.
        """
        thinnest, widest = np.full(len(assemblies), np.inf), np.zeros(len(assemblies))
        kind, own = self.shapes["kind"], assemblies[self.shapes["body"]]
        passable = (kind != PLANE) & (kind != kinds.TERRAIN)
        pairs = (self.pairs | self.pairs.T) & np.not_equal.outer(own, own)
        meets = pairs[:, passable].any(axis=1) & passable
        shapes = self.shapes[meets & (self.shapes["body"] != 0)]
        depths = np.maximum(shapes["half"].min(axis=1) + shapes["radius"], self._margin)
        reaches = np.linalg.norm(shapes["pose"]["position"], axis=1) + shapes["swing"]
        np.minimum.at(thinnest, shapes["body"], depths)
        np.maximum.at(widest, shapes["body"], reaches)
        return thinnest, widest

    def _cores(self, shape: Shape, link: int, place: Place, dynamic: Any) -> Iterator[Core]:
        solid, half, radius = shape.geometry, np.zeros(3), 0.0
        if isinstance(solid, Mesh | HeightField):
            name = self._model.link_names[link]
            try:
                yield from self._mesh_cores(shape, name, place, moves=dynamic[place.body])
            except ArticulationError as error:
                self._warn("collision_mesh_missing", name, f"A shape touches nothing. {error}")
            return
        if isinstance(solid, Box):
            half = np.maximum(np.multiply(solid.size, 0.5), _THINNEST)
        elif isinstance(solid, Ellipsoid):
            half = np.maximum(solid.radii, _THINNEST)
        elif isinstance(solid, Cylinder):
            half = np.maximum([solid.radius, solid.radius, solid.length / 2], _THINNEST)
        elif isinstance(solid, Sphere | Capsule):
            radius, half[2] = solid.radius, solid.length / 2 if isinstance(solid, Capsule) else 0.0
        yield _KINDS[type(solid)], place, half, radius, 0, 0

    def _mesh_cores(self, shape: Shape, link: str, place: Place, *, moves: bool) -> Iterator[Core]:
        is_field = isinstance(shape.geometry, HeightField)
        mesh = None if moves else collision_triangles(shape)
        if mesh is not None and (is_field or not _is_convex_solid(mesh)):
            tree, first = self._meshes.add(mesh)
            kind, half = kinds.TERRAIN if is_field else kinds.MESH, abs(tree.vertices).max(axis=0)
            yield kind, _shifted(place, tree.center), half, 0.0, first, len(tree.nodes)
            return
        parts, loss = convex_parts(shape)
        if loss:
            what = "The height field" if is_field else f"The mesh {shape.geometry.uri!r}"  # type: ignore[union-attr]
            self._warn("mesh_concave", link, f"{what} {loss}")
        for part in parts:
            hull = hull_of((part,))
            half = abs(hull.vertices).max(axis=0)
            yield kinds.HULL, _shifted(place, hull.center), half, 0.0, self._hulls.add(hull), 0

    def _warn(self, code: str, link: str, message: str) -> None:
        if (finding := Finding(code, Severity.WARNING, link, message)) not in self.findings:
            self.findings.append(finding)

    def tables(self) -> dict[str, NDArray[Any]]:
        """Return the shared tables."""
        planes, stop, count = self._stops[0], self._stops[-1], len(self.shapes)
        rows = self.pairs[planes:stop] if self.pairs[planes:].any() else self.pairs[:0]
        bits = np.pad(rows, ((0, 0), (0, -count % WORD)))
        groups = [*zip(self._stops, self._stops[1:], strict=False)] if len(rows) else []
        plane_pairs = [*map(tuple, np.argwhere(self.pairs[:planes]))]
        return {
            "margin": np.array([self._margin]),
            "shapes": self.shapes,
            "surfaces": self._surfaces,
            "plane_pairs": np.array(plane_pairs, item_dtype(ShapePair)),
            "solids": np.arange(planes, planes + len(rows)),
            "solid_groups": np.array(groups, item_dtype(Span)),
            "allowed": np.packbits(bits.ravel(), bitorder="little").view("<i8"),
            "scenery_nodes": self._scenery[: len(self._scenery) * (stop < count)],
            "scenery_leaves": self._leaves.astype(np.int64),
            **self._hulls.tables(),
            **self._meshes.tables(),
        }

    def counts(self, contacts: int) -> dict[str, int]:
        """Return the sizes of the scratch tables, with room to spare for that many contacts."""
        if contacts > _MOST_CONTACTS:
            raise SimulationError(
                f"{contacts} points of {self._model.name!r} are in contact at once, and the most "
                f"is {_MOST_CONTACTS}. Start the shapes apart, or exclude pairs of them."
            )
        pairs = self.pairs.sum().item()
        corners = max(self._hulls.most_corners, kinds.RIM_POINTS)
        return {
            "contact": max(min(2 * kinds.MOST_POINTS * pairs, _FIRST_ROOM), 3 * contacts // 2),
            # Three parts, each with room for one polygon clipped by another.
            "outline_point": bool(pairs) * 3 * 2 * (corners + 1),
            "polytope_corner": bool(pairs) * kinds.MOST_VERTICES,
            "polytope_facet": bool(pairs) * 2 * kinds.MOST_VERTICES,
            "candidate": bool((self.shapes["kind"] >= kinds.MESH).any()) * kinds.MOST_CANDIDATES,
        }


def _shifted(place: Place, center: Any) -> Place:
    return place.then(Frame(center.tolist()).matrix)


def _is_convex_solid(mesh: TriangleMesh) -> bool:
    """Such a mesh collides as its hull, which also knows its inside."""
    return is_closed(mesh.vertices[mesh.faces]) and abs(hull_fill([mesh]) - 1) < 1e-6

"""The bodies of a glTF scene, with their shapes and their collision filters."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim.formats.gltf.dialects import KHR, KHR_SHAPES, OMI_BODY, OMI_SHAPES
from articulated_sim.formats.gltf.document import Document, Node, rotation_of
from articulated_sim.formats.gltf.entry import Entry
from articulated_sim.formats.gltf.materials import DEFAULT, read_material
from articulated_sim.formats.names import claim_name
from articulated_sim.formats.report import Report, within
from articulated_sim.formats.rigid.body import Body
from articulated_sim.formats.rigid.filters import Collider
from articulated_sim.formats.rigid.placing import Z_UP, Solid, tapered, unscaled
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import Box, MeshForm, Plane, Sphere
from articulated_sim.model.triangles import TriangleMesh, joined, transformed

_FAR = 1e4  # m: the length of a sheet that has no end
_ENDLESS = 1e9  # times the mass, in place of an infinite moment [m^2]


class Bodies:
    """Reads every node's motion, collider and mesh.

    Attributes:
        all: The bodies. What no body holds and only shows is in one named "scenery".
        of_node: The body that each node is fixed to, or None for the world.
    """

    def __init__(self, document: Document, report: Report) -> None:
        self.all: list[Body] = []
        self.of_node: dict[int | None, Body | None] = {None: None}
        self._document, self._report = document, report
        self._taken: set[str] = set()
        self._filters: dict[str, tuple[Entry, list[Collider]]] = {}
        scenery = Body("scenery", np.eye(4), static=True)
        for index, node in document.nodes.items():
            with within(f"Node {node.name!r}"):
                self.of_node[index] = body = self._read(node)
                for part in document.triangles(node.entry) if "mesh" in node.entry else ():
                    host = body or scenery
                    host.visuals.append(host.shape(part, node.world, node.name))
        if scenery.visuals:
            scenery.name = claim_name(scenery.name, self._taken)
            self.all.append(scenery)

    def filters(self) -> tuple[dict[str, list[Collider]], list[tuple[str, str]]]:
        """Return the shapes that have each filter, and the pairs of filters that do not collide."""

        def shuns(own: Entry, other: Entry) -> bool:
            systems = _systems(other, "collisionSystems")
            if "collideWithSystems" in own:
                return not systems & _systems(own, "collideWithSystems")
            return bool(systems & _systems(own, "notCollideWithSystems"))

        pairs = combinations_with_replacement(self._filters.items(), 2)
        apart = [(a, b) for (a, (x, _)), (b, (y, _)) in pairs if shuns(x, y) or shuns(y, x)]
        return {name: shapes for name, (_, shapes) in self._filters.items()}, apart

    def _read(self, node: Node) -> Body | None:
        dialect = OMI_BODY if OMI_BODY in node.entry.part("extensions") else KHR
        physics, body = node.entry.extension(dialect), self.of_node[node.parent]
        if "motion" in physics or (body is None and self._is_static(node, physics)):
            limits.LINKS.check(len(self.all) + 1, "the scene")
            body = Body(claim_name(node.name, self._taken), unscaled(node.world), static=True)
            self.all.append(body)
            if "motion" in physics:
                self._move(body, physics.part("motion"), node, dialect)
        if body and "collider" in physics:
            self._collide(body, physics.part("collider"), node, dialect)
        for key in physics.data.keys() - {"motion", "collider", "joint", "extras"}:
            self._report.skip(f"{dialect}.{key}")
        return body

    def _is_static(self, node: Node, physics: Entry) -> bool:
        """A collider that no body holds is one, and so is a node that only groups such shapes."""
        if "collider" in physics:
            return True
        nodes = self._document.nodes
        children = [nodes[int(index)].entry for index in node.entry.data.get("children", [])]
        kinds = {key for child in children for key in child.extension(KHR).data}
        return kinds == {"collider"} and not any("children" in child for child in children)

    def _move(self, body: Body, motion: Entry, node: Node, dialect: str) -> None:
        omi = dialect == OMI_BODY
        kind = "kinematic" if motion.flag("isKinematic") else "dynamic"
        if omi and (kind := motion.choice("type", ["static", "kinematic", "dynamic"])) == "static":
            return
        body.static, body.mass = False, motion.number("mass", 1.0 if omi else None)
        if body.mass == 0:
            body.mass, kind = None, "kinematic"
            message = "A mass of 0 is infinite, so it is kinematic. Give a mass to let it move."
            self._report.warn("mass_infinite", body.name, message)
        if "centerOfMass" in motion:
            stretch = body.pose[:3, :3].T @ node.world[:3, :3]
            body.center = stretch @ motion.vector("centerOfMass", (0, 0, 0))
        moments = motion.vector("inertiaDiagonal", (0, 0, 0))
        if moments.any() if omi else "inertiaDiagonal" in motion:
            if not moments.all():
                moments[moments == 0] = _ENDLESS * (body.mass or 1.0)
                message = f"A moment of 0 is infinite, and is taken as {moments.max():g} kg m^2."
                self._report.warn("inertia_infinite", body.name, message)
            axes = rotation_of(motion, "inertiaOrientation")[:3, :3]
            body.matrix = axes @ np.diag(moments) @ axes.T
        rates = [motion.vector(key, (0, 0, 0)) for key in ("linearVelocity", "angularVelocity")]
        body.velocity = (np.array(rates) @ body.pose[:3, :3].T).ravel()
        factor = motion.number("gravityFactor", 1.0, signed=True)
        gravity = bool(factor) if factor in (0, 1) else factor
        body.settings = {"kinematic": kind == "kinematic", "gravity": gravity}

    def _collide(self, body: Body, collider: Entry, node: Node, dialect: str) -> None:
        shared, material = self._document.root.extension(dialect), DEFAULT
        if "physicsMaterial" in collider:
            materials = shared.parts("physicsMaterials")
            material = read_material(collider.pick("physicsMaterial", materials, "materials"))
        rule, name = Entry({}), "unfiltered"
        if "collisionFilter" in collider:
            rules = shared.parts("collisionFilters")
            index = collider.index("collisionFilter", len(rules), "filters")
            rule, name = rules[index], f"filter{index}"
        geometry = collider if dialect == OMI_BODY else collider.part("geometry")
        for solid, transform, convex in self._solids(geometry, dialect):
            form = MeshForm.HULL if convex and isinstance(solid, TriangleMesh) else MeshForm.MESH
            self._filters.setdefault(name, (rule, []))[1].append((body.name, len(body.collisions)))
            pose, surface = node.world @ transform, material.surface
            body.add_collider(body.shape(solid, pose, node.name, collides_as=form, **surface))

    def _solids(self, geometry: Entry, dialect: str) -> Iterator[tuple[Solid, Array, bool]]:
        """Yield a collider's solid, if it has one, its pose in the node, and if it is a hull."""
        document, parts, convex = self._document, [], geometry.flag("convexHull")
        if "node" in geometry:  # as drafts before 2025 name a mesh
            top = geometry.index("node", len(document.root.parts("nodes")), "nodes")
            for entry, transform in document.below(top):
                found = document.triangles(entry) if "mesh" in entry else []
                parts += [transformed(part, transform) for part in found]
        elif "mesh" in geometry:
            parts = document.triangles(geometry)
        elif dialect == KHR or geometry.data.get("shape", -1) != -1:
            shapes = document.root.extension(KHR_SHAPES if dialect == KHR else OMI_SHAPES)
            shape = geometry.pick("shape", shapes.parts("shapes"), "shapes")
            kinds = "box", "sphere", "capsule", "cylinder", "plane", "convex", "trimesh"
            if (kind := shape.choice("type", kinds)) in ("convex", "trimesh"):
                parts, convex = document.triangles(shape.part(kind)), kind == "convex"
            else:
                yield *_primitive(kind, shape.part(kind)), True
        if parts:
            yield joined(parts), np.eye(4), convex


def _primitive(kind: str, size: Entry) -> tuple[Solid, Array]:
    """Return a shape, and its pose in a node, where it lies along y."""
    if kind == "box":
        return Box(size.vector("size", (1, 1, 1)).tolist()), np.eye(4)
    if kind == "sphere":
        return Sphere(size.number("radius", 0.5)), np.eye(4)
    if kind == "plane":
        if "sizeX" not in size and "sizeZ" not in size and not size.flag("doubleSided"):
            return Plane(), Z_UP.T
        return Box((size.number("sizeX", _FAR), 0.0, size.number("sizeZ", _FAR))), np.eye(4)
    radius, height = size.number("radius", 0.25), size.number("height", 0.5)
    if kind == "capsule" and "radius" in size:  # in OMI's first draft the height has the caps in it
        height = max(height - 2 * radius, 0.0)
    bottom, top = (size.number(key, radius) for key in ("radiusBottom", "radiusTop"))
    return tapered(bottom, top, height, capped=kind == "capsule"), Z_UP.T


def _systems(rule: Entry, key: str) -> set[str]:
    names: Any = rule.data.get(key, [])
    if not isinstance(names, list):
        raise rule.wrong(key, "Give a list of names.")
    return set(map(str, names))

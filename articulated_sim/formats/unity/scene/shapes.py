"""A GameObject's colliders and drawn meshes, as shapes in its own frame."""

from __future__ import annotations

import dataclasses
from collections import defaultdict
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from articulated_sim.formats.extracted_meshes import extracted
from articulated_sim.formats.unity.colliders import DEFAULT_MATERIAL, read_shapes, with_material
from articulated_sim.formats.unity.record import Record, plain
from articulated_sim.formats.unity.scene.documents import Document, Fields, file_id, table, tables
from articulated_sim.formats.unity.scene.nodes import Node
from articulated_sim.formats.unity.scene.objects import Item
from articulated_sim.formats.unity.scene.project import MissingAssetError, Project
from articulated_sim.formats.unity.scene.triangles import hull, read_triangles
from articulated_sim.formats.unity.vocabulary import MATERIAL_KEYS
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Ellipsoid,
    Geometry,
    Mesh,
    MeshForm,
    Shape,
    Sphere,
)
from articulated_sim.model.triangles import Color

_PRIMITIVES = {"BoxCollider": "box", "SphereCollider": "sphere", "CapsuleCollider": "capsule"}
_DIMENSIONS = ("m_Center", "m_Size", "m_Radius", "m_Height", "m_Direction")
_BUILT_IN = "0000000000000000e000000000000000"
_BUILT_IN_MESHES: dict[int, Geometry] = {
    10202: Box((1.0, 1.0, 1.0)),
    10206: Cylinder(0.5, 2.0),
    10207: Sphere(0.5),
    10208: Capsule(0.5, 1.0),
    10209: Box((10.0, 10.0, 0.0)),
    10210: Box((0.0, 1.0, 1.0)),
}
_EQUAL = 1e-5  # of scales, which are single precision


class ShapeReader:
    """Reads shapes, and collects the meshes that are missing.

    Attributes:
        missing: For each body's node, why each of its missing meshes is.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._meshes: dict[tuple[Document, bool], Mesh] = {}
        self.missing: dict[Node | None, dict[str, None]] = defaultdict(dict)

    def colliders(self, node: Node) -> list[Shape]:
        """Return the enabled colliders that are no triggers."""
        shapes = []
        for item in node.components:
            if not item.enabled or item.fields.get("m_IsTrigger") == "1":
                continue
            if item.kind == "MeshCollider":
                meshed = self._meshed(node, item, convex=item.fields.get("m_Convex") == "1")
                record = Record(self._material(node, item), ("material",), node.notes, node.name)
                shapes += [with_material(shape, record, DEFAULT_MATERIAL) for shape in meshed]
            elif item.kind in _PRIMITIVES:
                saved = {key: item.fields.get(key) for key in _DIMENSIONS} | self._material(
                    node, item
                )
                listed = {"colliders": [{"type": _PRIMITIVES[item.kind], **saved}]}
                record = Record(listed, ("colliders",), node.notes, node.name)
                body = dataclasses.replace(node.space, record=record)
                shapes += read_shapes(body, "colliders", Path())
        return shapes

    def visuals(self, node: Node) -> list[Shape]:
        """Return what an enabled MeshRenderer draws."""
        parts = {item.kind: item for item in node.components if item.enabled}
        if "MeshFilter" not in parts or "MeshRenderer" not in parts:
            return []
        color = self._color(parts["MeshRenderer"])
        shapes = self._meshed(node, parts["MeshFilter"], convex=False)
        return [dataclasses.replace(shape, color=color) for shape in shapes]

    def _material(self, node: Node, collider: Item) -> Fields:
        """Return a collider's physics material, as Unity JSON has it."""
        if not file_id(reference := table(collider.fields, "m_Material")):
            return {}
        try:
            saved = self._referred(collider, reference, "PhysicMaterial", "PhysicsMaterial").fields
        except MissingAssetError as error:
            message = f"Its physics material is left out, so it has Unity's default: {error}."
            node.notes.append(Finding("material_missing", Severity.WARNING, node.name, message))
            return {}
        known = set(map(plain, MATERIAL_KEYS[1:]))
        return {"material": {key: saved[key] for key in saved if plain(key) in known}}

    def _meshed(self, node: Node, item: Item, *, convex: bool) -> list[Shape]:
        reference = table(item.fields, "m_Mesh")
        if not file_id(reference):
            return []
        scale = node.space.stretch.diagonal()
        if reference.get("guid") == _BUILT_IN and file_id(reference) in _BUILT_IN_MESHES:
            return [Shape(_scaled(_BUILT_IN_MESHES[file_id(reference)], scale), name=node.name)]
        try:
            mesh = self._mesh(self._referred(item, reference, "Mesh"), convex, node.name)
        except MissingAssetError as error:
            self.missing[node.owner][str(error)] = None
            return []
        mesh = dataclasses.replace(mesh, scale=scale.tolist())
        return [Shape(mesh, name=node.name, collides_as=MeshForm.HULL if convex else MeshForm.MESH)]

    def _mesh(self, document: Document, convex: bool, name: str) -> Mesh:
        if (document, convex) not in self._meshes:
            triangles = read_triangles(document)
            self._meshes[document, convex] = extracted(
                hull(triangles) if convex else triangles, name
            )
        return self._meshes[document, convex]

    def _referred(self, item: Item, reference: Fields, *kinds: str) -> Document:
        if "guid" in reference:
            documents = self._project.documents(str(reference["guid"]))
            found = next((x for x in documents if x.id == file_id(reference)), None)
        else:
            found = embedded.document if (embedded := item.follow(reference)) else None
        if found is None or found.kind not in kinds:
            source = f"guid {reference['guid']}" if "guid" in reference else "the file"
            raise MissingAssetError(f"{source} has no {kinds[0]} with fileID {file_id(reference)}")
        return found

    def _color(self, renderer: Item) -> Color | None:
        """That of the first material. Without it a shape is drawn in the default colour."""
        with suppress(MissingAssetError, LookupError, ValueError, TypeError):
            first = tables(renderer.fields, "m_Materials")[0]
            saved = table(self._referred(renderer, first, "Material").fields, "m_SavedProperties")
            colors: dict[str, Any] = {k: v for x in tables(saved, "m_Colors") for k, v in x.items()}
            color = colors.get("_BaseColor") or colors["_Color"]
            red, green, blue, opacity = (min(max(0.0, float(color[k])), 1.0) for k in "rgba")
            return red, green, blue, opacity
        return None


def _scaled(solid: Any, scale: np.ndarray) -> Geometry:
    """Return a built-in mesh as a primitive, unless its scale makes it something else."""
    x, y, z = abs(scale).tolist()
    if isinstance(solid, Box):
        return Box(abs(scale * solid.size).tolist())
    if abs(x - y) <= _EQUAL * x:
        if isinstance(solid, Cylinder):
            return Cylinder(x * solid.radius, z * solid.length)
        if abs(x - z) <= _EQUAL * x:
            return type(solid)(*(x * size for size in dataclasses.astuple(solid)))
    if isinstance(solid, Sphere):
        return Ellipsoid((x * solid.radius, y * solid.radius, z * solid.radius))
    mesh = extracted(shape_meshes(solid)[0], type(solid).__name__.lower())
    return dataclasses.replace(mesh, scale=(x, y, z))

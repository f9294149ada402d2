"""A stage in the making, in metres and kilograms with z up."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from articulated_sim.formats.materials import Material
from articulated_sim.formats.names import claim_name
from articulated_sim.formats.usd.library import Gf, Sdf, Usd, UsdGeom, UsdShade, Vt
from articulated_sim.formats.usd.materials import RULES
from articulated_sim.formats.usd.prim import NAME, Units
from articulated_sim.model.frame import Frame
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Ellipsoid,
    Mesh,
    Plane,
    Shape,
    Sphere,
)

SI = Units(1.0, 1.0)
_TYPES = Sdf.ValueTypeNames


class Draft:
    """Adds prims below `top`, the default prim of `stage`."""

    def __init__(self, name: str) -> None:
        self.stage = Usd.Stage.CreateInMemory()
        for key, value in ("upAxis", "Z"), ("metersPerUnit", 1.0), ("kilogramsPerUnit", 1.0):
            self.stage.SetMetadata(key, value)
        self._names: dict[Any, set[str]] = defaultdict(set)
        self._shared: dict[Any, Any] = {}
        self.top = self.add(self.stage.GetPseudoRoot(), name, "Xform")
        Usd.ModelAPI(self.top).SetKind("component")
        self.stage.SetDefaultPrim(self.top)

    def add(self, parent: Any, name: str, kind: str) -> Any:
        """Return a new prim. A name that no prim may have is kept in its custom data."""
        valid = claim_name(identifier(name), self._names[parent.GetPath()])
        prim = self.stage.DefinePrim(parent.GetPath().AppendChild(valid), kind)
        if valid != name:
            prim.SetCustomDataByKey(NAME, name)
        return prim

    def scope(self, name: str) -> Any:
        """Return the scope of that name."""
        if name not in self._shared:
            self._shared[name] = self.add(self.top, name, "Scope")
        return self._shared[name]

    def shape(self, parent: Any, shape: Shape, name: str) -> Any:
        """Return a new prim of that geometry."""
        solid = shape.geometry
        kind = {Box: "Cube", Ellipsoid: "Sphere"}.get(type(solid), type(solid).__name__)
        prim = self.add(parent, shape.name or name, kind)
        place(prim, shape.frame)
        if isinstance(solid, Mesh):
            (part,), mesh = shape_meshes(solid), UsdGeom.Mesh(prim)
            mesh.CreatePointsAttr(Vt.Vec3fArray.FromNumpy(part.vertices.astype(np.float32)))
            mesh.CreateFaceVertexCountsAttr([3] * len(part.faces))
            mesh.CreateFaceVertexIndicesAttr(part.faces.ravel().tolist())
            mesh.CreateSubdivisionSchemeAttr("none")
        elif isinstance(solid, Box):
            put(prim, {"size": 1.0})
            UsdGeom.Xformable(prim).AddScaleOp(UsdGeom.XformOp.PrecisionDouble).Set(solid.size)
        elif isinstance(solid, Ellipsoid):
            put(prim, {"radius": 1.0})
            UsdGeom.Xformable(prim).AddScaleOp(UsdGeom.XformOp.PrecisionDouble).Set(solid.radii)
        elif isinstance(solid, Plane):
            put(prim, {"width": solid.size, "length": solid.size})
        elif isinstance(solid, Sphere | Cylinder | Capsule):
            height = {} if isinstance(solid, Sphere) else {"height": solid.length}
            put(prim, {"radius": solid.radius, **height})
        bounded = UsdGeom.Boundable(prim)
        bounded.CreateExtentAttr(bounded.ComputeExtentFromPlugins(bounded, Usd.TimeCode.Default()))
        if shape.color:
            UsdGeom.Gprim(prim).CreateDisplayColorAttr([shape.color[:3]])
            UsdGeom.Gprim(prim).CreateDisplayOpacityAttr([shape.color[3]])
        return prim

    def bind_surface(self, prim: Any, key: Material) -> None:
        """Give a collider a physics material."""
        if key not in self._shared:
            self._shared[key] = self.add(self.scope("Materials"), "surface", "Material")
            values = {
                "staticFriction": key.static,
                "dynamicFriction": key.dynamic,
                "restitution": key.restitution,
            }
            apply(self._shared[key], "PhysicsMaterialAPI", "physics:", values)
            tokens = {rule: token for token, rule in RULES.items()}
            rules = {
                "frictionCombineMode": tokens[key.friction_mixing.rule],
                "restitutionCombineMode": tokens[key.restitution_mixing.rule],
            }
            apply(self._shared[key], "PhysxMaterialAPI", "physxMaterial:", rules)
        material = UsdShade.Material(self._shared[key])
        UsdShade.MaterialBindingAPI.Apply(prim).Bind(material, materialPurpose="physics")


def identifier(name: str) -> str:
    """Return the nearest name that every version of USD allows."""
    return re.sub(r"^(?=\d)|^$", "_", re.sub(r"[^A-Za-z0-9_]", "_", name))


def place(prim: Any, frame: Frame) -> None:
    """Give a prim its transform."""
    xformable, (*vector, real) = UsdGeom.Xformable(prim), frame.rotation
    xformable.AddTranslateOp().Set(frame.position)
    xformable.AddOrientOp(UsdGeom.XformOp.PrecisionDouble).Set(Gf.Quatd(real, *vector))


def quaternion(rotation: Any) -> Any:
    """Return a quaternion (x, y, z, w) as USD's physics takes it."""
    *vector, real = map(float, rotation)
    return Gf.Quatf(real, *vector)


def apply(prim: Any, schema: str, prefix: str, values: Mapping[str, Any]) -> None:
    """Apply a schema, which OpenUSD need not know, and do as `put`."""
    prim.AddAppliedSchema(schema)
    put(prim, values, prefix)


def put(prim: Any, values: Mapping[str, Any], prefix: str = "") -> None:
    """Set attributes, and for values that are prims relationships. None sets nothing."""
    kinds = {bool: _TYPES.Bool, str: _TYPES.Token, tuple: _TYPES.Point3f, list: _TYPES.FloatArray}
    for name, value in values.items():
        if isinstance(value, Usd.Prim):
            prim.CreateRelationship(prefix + name, False).AddTarget(value.GetPath())
        elif value is not None:
            attribute = prim.GetAttribute(prefix + name)
            kind = kinds.get(type(value), _TYPES.Float)
            attribute = attribute or prim.CreateAttribute(prefix + name, kind, False)
            attribute.Set(float(value) if isinstance(value, np.floating) else value)

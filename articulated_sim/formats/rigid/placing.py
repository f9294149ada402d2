"""Shapes under the transforms of a scene graph, which may scale, mirror and shear them."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from articulated_sim.errors import ModelError
from articulated_sim.formats.extracted_meshes import extracted
from articulated_sim.model.frame import Frame
from articulated_sim.model.meshes import shape_meshes, turned
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Ellipsoid,
    Geometry,
    Plane,
    Shape,
    Sphere,
)
from articulated_sim.model.triangles import TriangleMesh, transformed

Solid = Geometry | TriangleMesh

# Takes the coordinates of a world with y up to ours, and a shape along y to one along z.
Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
_ROUNDING = 1e-5  # relative; transforms are mostly stored in single precision


def cycled(steps: int) -> Array:
    """Return the 4x4 rotation whose x, y and z are the axes `steps` further on."""
    pose = np.eye(4)
    pose[:3, :3] = np.roll(np.eye(3), steps, axis=0)
    return pose


def unscaled(transform: Array, mirror: tuple[int, int, int] = (-1, 1, 1)) -> Array:
    """Return the rigid pose nearest to a transform. One that mirrors has that scale taken out."""
    if not np.isfinite(transform).all():
        raise ModelError("its transform is not finite. Correct its position, rotation and scale.")
    linear = transform[:3, :3] * (mirror if np.linalg.det(transform[:3, :3]) < 0 else 1)
    lengths = np.linalg.norm(linear, axis=0)
    rotation = linear / np.where(lengths > 0, lengths, 1)
    if abs(rotation.T @ rotation - np.eye(3)).max() > 1e-14:
        left, _, right = np.linalg.svd(rotation)
        rotation = left @ np.diag([1, 1, np.linalg.det(left @ right)]) @ right
    pose = transform.copy()
    pose[:3, :3] = rotation
    return pose


def tapered(bottom: float, top: float, length: float, *, capped: bool = False) -> Solid:
    """Return a cylinder or a capsule along z, as triangles if its two radii differ."""
    if bottom == top:
        return Capsule(top, length) if capped else Cylinder(top, length)
    half = length / 2
    if not capped:
        return turned([(0.0, -half), (bottom, -half), (top, half), (0.0, half)])
    angles = np.linspace(0, math.pi / 2, 9)
    lower = [(bottom * math.sin(a), -half - bottom * math.cos(a)) for a in angles]
    return turned(lower + [(top * math.sin(a), half + top * math.cos(a)) for a in angles[::-1]])


def placed(solid: Solid, transform: Array, name: str) -> Shape:
    """Return a solid under a transform. A primitive that it distorts becomes a mesh."""
    pose = unscaled(transform)
    stretch = pose[:3, :3].T @ transform[:3, :3]
    sheared = abs(stretch - np.diag(stretch.diagonal())).max() > _ROUNDING * abs(stretch).max()
    geometry = None
    if not isinstance(solid, TriangleMesh) and (isinstance(solid, Plane) or not sheared):
        geometry = _scaled(solid, *(float(f"{abs(x):.14g}") for x in stretch.diagonal()))
    color = solid.color if isinstance(solid, TriangleMesh) else None
    if geometry is None:
        mesh = solid if isinstance(solid, TriangleMesh) else shape_meshes(solid)[0]
        distortion = np.eye(4)
        distortion[:3, :3] = stretch
        if not np.allclose(stretch, np.eye(3), rtol=0, atol=1e-12):
            mesh = transformed(mesh, distortion)
        geometry = extracted(mesh, name)
    return Shape(geometry, frame=Frame.from_matrix(pose), color=color, name=name)


def _scaled(solid: Geometry, x: float, y: float, z: float) -> Geometry | None:
    round_, even = (math.isclose(x, other, rel_tol=_ROUNDING) for other in (y, z))
    if isinstance(solid, Plane):
        return Plane(solid.size * max(x, y))
    if isinstance(solid, Box):
        return Box((solid.size[0] * x, solid.size[1] * y, solid.size[2] * z))
    if isinstance(solid, Sphere):
        radii = solid.radius * x, solid.radius * y, solid.radius * z
        return Sphere(radii[0]) if round_ and even else Ellipsoid(radii)
    if isinstance(solid, Cylinder | Capsule) and round_ and (even or isinstance(solid, Cylinder)):
        return replace(solid, radius=solid.radius * x, length=solid.length * z)
    return None

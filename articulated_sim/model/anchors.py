"""Unity's "snap anchor to closest contact", as an edit of a model."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim._optional import require
from articulated_sim.errors import ModelError
from articulated_sim.model.frame import Frame, inverse_pose
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.model import Model, check_model
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import (
    Box,
    Capsule,
    Cylinder,
    Ellipsoid,
    Geometry,
    HeightField,
    Mesh,
    Plane,
    Shape,
)


def snap_anchor(model: Model, joint: str, *, match: bool = True) -> Model:
    """Move a joint to the point of its child's surface nearest its parent's centre of mass.

    The surface is that of the child's collision shapes, or of its visuals if it has none, with
    the joint at zero. The joint's axes keep their directions.

    Args:
        model: What to edit.
        joint: The joint's name.
        match: Whether the anchor on the parent follows, so that the child stays where it is. If
            not it stays, and the child moves up to it.

    Raises:
        ModelError: If an end is the world, the child has no shape, or a mesh cannot be read.
    """
    check_model(model)
    old = model.joint(joint)
    if old.parent is None or old.child is None:
        raise ModelError(
            f"Joint {joint!r} ends on the world, which has no surface or centre of mass. "
            "Set its frames with Model.with_joint."
        )
    child = model.link(old.child)
    if not (shapes := child.collisions or child.visuals):
        raise ModelError(f"Link {child.name!r} has no shape to snap {joint!r} to. Give it one.")
    child_in_parent = old.parent_frame @ old.child_frame.inverse()
    center = _placed(inverse_pose(child_in_parent.matrix), model.link(old.parent).inertia.center)
    nearest = _nearest_of([_nearest_on(shape, center) for shape in shapes], center)
    anchor = Frame(nearest.tolist(), old.child_frame.rotation)
    parent_frame = child_in_parent @ anchor if match else old.parent_frame
    return model.with_joint(joint, parent_frame=parent_frame, child_frame=anchor)


def _placed(pose: Array, point: ArrayLike) -> Array:
    return pose[:3, :3] @ np.asarray(point, float) + pose[:3, 3]


def _nearest_of(candidates: ArrayLike, point: Array) -> Array:
    points = np.asarray(candidates, float)
    return points[np.nanargmin(np.linalg.norm(points - point, axis=1))]


def _nearest_on(shape: Shape, point: Array) -> Array:
    pose = shape.frame.matrix
    local = _placed(inverse_pose(pose), point)
    return _placed(pose, _nearest_of(_face_points(shape.geometry, local), local))


def _face_points(solid: Geometry, point: Array) -> Array:
    """Return the nearest point of each face, which serves inside the solid as well as outside."""
    if isinstance(solid, Mesh | Ellipsoid | HeightField):
        trimesh = require("trimesh", purpose="Snapping an anchor to a mesh")
        faces = np.concatenate([part.vertices[part.faces] for part in shape_meshes(solid)])
        return trimesh.triangles.closest_point(faces, np.tile(point, (len(faces), 1)))
    if isinstance(solid, Plane):
        return np.array([point * (1, 1, 0)])
    if isinstance(solid, Box):
        half = np.multiply(solid.size, 0.5)
        return np.where(np.eye(3), np.copysign(half, point), point.clip(-half, half))
    half_length = solid.length / 2 if isinstance(solid, Cylinder | Capsule) else 0.0
    on_axis = np.array([0.0, 0.0, np.clip(point[2], -half_length, half_length)])
    away = point * (1, 1, 0) if isinstance(solid, Cylinder) else point - on_axis
    distance = float(np.linalg.norm(away))
    outwards = away / distance if distance else np.array([1.0, 0.0, 0.0])
    points = [on_axis + solid.radius * outwards]
    if isinstance(solid, Cylinder):
        cap = np.array([0.0, 0.0, np.copysign(half_length, point[2])])
        points.append(cap + min(distance, solid.radius) * outwards)
    return np.array(points)

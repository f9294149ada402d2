"""Arrays of triangles: their volume, their hull, and binary STL."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from articulated_sim.model.inertia import Inertia
from articulated_sim.model.rotations import Array

Color = tuple[float, float, float, float]

CONVEX = 0.98  # a mesh that fills this share of its hull counts as convex

_STL_HEADER = 84  # bytes, of which the last four count the facets
_STL_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("spare", "<u2")])


@dataclass(frozen=True, eq=False)
class Picture:
    """A file, or an image of Pillow's, that is decoded only when it is first shown."""

    source: Any

    def open(self, pillow: Any) -> Any:
        return pillow.open(self.source) if isinstance(self.source, Path) else self.source


class Texture(NamedTuple):
    """An `image`, and where on it the `corners` of each face are, from its lower left (m, 3, 2)."""

    image: Picture
    corners: Array


@dataclass(frozen=True, eq=False)
class TriangleMesh:
    """Triangles of one colour. The arrays are shared between callers, so they are read-only.

    Attributes:
        vertices: In the shape's frame [m], shape (n, 3).
        faces: Indices of vertices, anticlockwise from outside, shape (m, 3).
        color: Red, green, blue and opacity from 0 to 1, if the file gives them.
        name: Of the object in the file that they belong to, if the file names it.
        texture: What is shown in place of the colour, if the file gives one.
    """

    vertices: Array
    faces: NDArray[np.int64]
    color: Color | None = None
    name: str = ""
    texture: Texture | None = None

    def __post_init__(self) -> None:
        self.vertices.flags.writeable = self.faces.flags.writeable = False


def enclosed_inertia(corners: Array) -> Inertia:
    """Return the mass properties, at a density of 1, inside closed triangles (m, 3, 3)."""
    # Each face makes a signed tetrahedron with an apex. A distant apex would lose digits.
    apex = corners.mean(axis=(0, 1))
    edges = corners - apex
    volumes, sums = np.linalg.det(edges) / 6, edges.sum(axis=1)
    if (volume := volumes.sum()) <= 1e-12 * abs(edges).max() ** 3:
        return Inertia()
    center = volumes @ sums / (4 * volume)
    points = np.concatenate([edges, sums[:, None]], axis=1)
    spread = np.einsum("f,fci,fcj->ij", volumes / 20, points, points)
    spread -= volume * np.outer(center, center)
    return Inertia.from_matrix(volume, apex + center, spread.trace() * np.eye(3) - spread)


def convex_hull(points: Array) -> TriangleMesh | None:
    """Return the convex hull of points (n, 3), or None if they are flat."""
    from scipy.spatial import ConvexHull, QhullError  # SciPy is slow to import

    try:
        hull = ConvexHull(points)
    except (QhullError, ValueError):
        return None
    faces = hull.simplices
    inward = np.linalg.det(points[faces] - points[hull.vertices].mean(axis=0)) < 0
    return indexed(points, np.where(inward[:, None], faces[:, ::-1], faces), None)


def hull_fill(parts: Sequence[TriangleMesh]) -> float:
    """Return the share of its convex hull that a mesh encloses, or 1 if it is flat."""
    if (hull := convex_hull(np.concatenate([part.vertices for part in parts]))) is None:
        return 1.0
    center = hull.vertices.mean(axis=0)
    own, whole = (np.linalg.det(corners_of(x) - center).sum() for x in (parts, [hull]))
    return float(abs(own) / whole)


def stl_bytes(mesh: TriangleMesh) -> bytes:
    """Return a binary STL file."""
    facets = np.zeros(len(mesh.faces), _STL_FACET)
    facets["corners"] = corners = corners_of([mesh])
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    facets["normal"] = normals / np.linalg.norm(normals, axis=1, keepdims=True).clip(1e-300)
    return bytes(_STL_HEADER - 4) + len(facets).to_bytes(4, "little") + facets.tobytes()


def stl_count(data: bytes) -> int | None:
    """Return how many triangles a binary STL file has, or None if `data` is something else."""
    count = int.from_bytes(data[_STL_HEADER - 4 : _STL_HEADER], "little")
    return count if len(data) == _STL_HEADER + count * _STL_FACET.itemsize else None


def from_stl(data: bytes) -> TriangleMesh:
    """Return the triangles of a binary STL file."""
    return merged(np.frombuffer(data, _STL_FACET, offset=_STL_HEADER)["corners"].astype(float))


def indexed(vertices: ArrayLike, faces: ArrayLike, color: Color | None) -> TriangleMesh:
    """Keep only the vertices that `faces` use: the parts of a file often share one list."""
    used, renumbered = np.unique(np.asarray(faces, np.int64), return_inverse=True)
    return TriangleMesh(np.asarray(vertices, float)[used], renumbered.reshape(-1, 3), color)


def transformed(mesh: TriangleMesh, transform: Array) -> TriangleMesh:
    """Return a mesh under a 4x4 transform; its faces stay outward if that mirrors."""
    linear = transform[:3, :3]
    mesh = flipped(mesh) if np.linalg.det(linear) < 0 else mesh
    return replace(mesh, vertices=mesh.vertices @ linear.T + transform[:3, 3])


def flipped(mesh: TriangleMesh) -> TriangleMesh:
    """Return a mesh whose faces look the other way."""
    texture = mesh.texture and mesh.texture._replace(corners=mesh.texture.corners[:, ::-1])
    return replace(mesh, faces=mesh.faces[:, ::-1].copy(), texture=texture)


def joined(meshes: Sequence[TriangleMesh]) -> TriangleMesh:
    """Return several meshes as one, without a colour."""
    starts = np.cumsum([0, *(len(mesh.vertices) for mesh in meshes)])
    faces = [mesh.faces + start for mesh, start in zip(meshes, starts, strict=False)]
    return TriangleMesh(np.concatenate([mesh.vertices for mesh in meshes]), np.concatenate(faces))


def corners_of(parts: Sequence[TriangleMesh]) -> Array:
    """Return the corners of all the triangles, shape (m, 3, 3)."""
    return np.concatenate([part.vertices[part.faces] for part in parts])


def merged(corners: Array) -> TriangleMesh:
    """Return triangles (m, 3, 3) as a mesh in which corners that coincide are one vertex."""
    points = np.ascontiguousarray(corners.reshape(-1, 3) + 0.0)  # adding zero turns -0 into 0
    _, first, faces = np.unique(points.view("V24"), return_index=True, return_inverse=True)
    return TriangleMesh(points[first], faces.reshape(-1, 3).astype(np.int64))


def is_closed(corners: Array) -> bool:
    """Whether each edge of triangles (m, 3, 3) is run as often one way as the other."""
    faces = merged(corners).faces
    ends, count = np.roll(faces, 1, axis=1), faces.size
    return np.array_equal(np.sort(faces * count + ends, None), np.sort(ends * count + faces, None))

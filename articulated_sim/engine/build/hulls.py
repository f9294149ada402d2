"""The convex hulls of meshes, as tables of vertices and of flat faces."""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.tables.memory import item_dtype
from articulated_sim.engine.tables.shapes import HullFace, HullVertex
from articulated_sim.model.rotations import Array
from articulated_sim.model.triangles import TriangleMesh, hull_fill

_FLAT = 1e-6  # of a hull's size. Most mesh files hold single precision, which has 7 digits.


@dataclass(frozen=True, eq=False)
class Hull:
    """A convex polyhedron about the centre of its bounding box.

    Attributes:
        center: In the mesh's frame.
        vertices: The first six are where searches start: copies of the farthest along each axis.
        neighbours: Of each vertex. A copy's only neighbour is its original.
        faces: The vertices around each, anticlockwise from outside.
        covered: The vertices of each face, with those inside it.
        fill: The share of its volume that the mesh encloses.
    """

    center: Array
    vertices: Array
    neighbours: list[list[int]]
    faces: list[list[int]]
    covered: list[list[int]]
    normals: Array
    fill: float


@lru_cache(maxsize=256)
def hull_of(parts: tuple[TriangleMesh, ...]) -> Hull:
    """Return the hull of a mesh. A flat one is given a little thickness."""
    from scipy.spatial import ConvexHull  # SciPy is slow to import

    points = np.unique(np.concatenate([part.vertices for part in parts]), axis=0)
    center = (points.min(axis=0) + points.max(axis=0)) / 2
    points, flat = points - center, _FLAT * max(np.ptp(points, axis=0).max(), 1e-6)
    axes = np.linalg.eigh(np.cov(points.T, bias=True))[1].T
    thin = [axis for axis in axes if np.ptp(points @ axis) < flat]
    for axis in thin:
        points = np.concatenate([points - 2 * flat * axis, points + 2 * flat * axis])
    hull = ConvexHull(points)
    vertices = points[hull.vertices]
    order = np.array([*vertices.argmin(axis=0), *vertices.argmax(axis=0), *range(len(vertices))])
    numbers = np.zeros(len(points), int)
    numbers[hull.vertices] = 6 + np.arange(len(vertices))
    vertices, triangles = vertices[order], numbers[hull.simplices]
    around: list[set[int]] = [set() for _ in vertices]
    for triangle in triangles.tolist():
        for i, j in itertools.permutations(triangle, 2):
            around[i].add(j)
    neighbours = [*([6 + i] for i in order[:6].tolist()), *map(sorted, around[6:])]
    faces = _faces(vertices, triangles, hull.neighbors.tolist(), hull.equations, flat)
    fill = 1.0 if thin else hull_fill(parts)
    return Hull(center, vertices, neighbours, *faces, fill)


def _faces(
    vertices: Array, triangles: NDArray[Any], beside: list[list[int]], planes: Array, flat: float
) -> tuple[list[list[int]], list[list[int]], Array]:
    """Grow each face from its largest triangle, over all that lie in its plane."""
    corners = vertices[triangles]
    sides = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    inward = np.einsum("tx,tx->t", sides, planes[:, :3]) < 0
    turned = np.where(inward[:, None], triangles[:, ::-1], triangles).tolist()
    faces, covered, seeds, taken = [], [], [], set()
    for seed in np.argsort(-np.linalg.norm(sides, axis=1), kind="stable").tolist():
        if seed in taken:
            continue
        taken.add(seed)
        members, normal, offset = [seed], planes[seed, :3], planes[seed, 3]
        for member in members:
            for other in beside[member]:
                if other not in taken and (corners[other] @ normal).min() + offset > -flat:
                    taken.add(other)
                    members.append(other)
        several = len(members) > 1
        faces.append(_rim(vertices, triangles[members], normal) if several else turned[seed])
        covered.append(sorted({i for member in members for i in turned[member]}))
        seeds.append(seed)
    return faces, covered, planes[seeds, :3]


def _rim(vertices: Array, triangles: NDArray[Any], normal: Array) -> list[int]:
    """Return the convex polygon around triangles that lie in one plane."""
    from scipy.spatial import ConvexHull, QhullError

    used = np.unique(triangles)
    across = np.cross(normal, np.eye(3)[abs(normal).argmin()])
    points = vertices[used] @ np.array([across, np.cross(normal, across)]).T
    try:
        return used[ConvexHull(points).vertices].tolist()
    except QhullError:  # slivers on one line
        return used[ConvexHull(points, qhull_options="QJ").vertices].tolist()


class Hulls:
    """The hulls of a model, each stored once however many shapes use it."""

    def __init__(self) -> None:
        self._starts: dict[Hull, int] = {}
        self._vertices: list[Any] = []
        self._faces: list[Any] = []
        self._indices: list[int] = []
        self.most_corners = 0  # of any face

    def add(self, hull: Hull) -> int:
        """Return the index of the hull's first vertex."""
        if hull not in self._starts:
            self._starts[hull] = start = len(self._vertices)
            touching: list[list[int]] = [[] for _ in hull.vertices]
            for face, covered, normal in zip(hull.faces, hull.covered, hull.normals, strict=True):
                for vertex in covered:
                    touching[vertex].append(len(self._faces))
                self._faces.append((normal, *self._span([start + i for i in face])))
                self.most_corners = max(self.most_corners, len(face))
            for position, around, faces in zip(
                hull.vertices, hull.neighbours, touching, strict=True
            ):
                first, middle = self._span([start + i for i in around])
                self._vertices.append((position, first, middle, self._span(faces)[1]))
        return self._starts[hull]

    def _span(self, indices: list[int]) -> tuple[int, int]:
        self._indices += indices
        return len(self._indices) - len(indices), len(self._indices)

    def tables(self) -> dict[str, NDArray[Any]]:
        return {
            "hull_vertices": np.array(self._vertices, item_dtype(HullVertex)),
            "hull_faces": np.array(self._faces, item_dtype(HullFace)),
            "hull_indices": np.array(self._indices, np.int64),
        }

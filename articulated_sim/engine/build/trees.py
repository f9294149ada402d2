"""Bounding-volume trees, over the triangles of a mesh and over the shapes that never move.

A tree is complete and binary: node 1 is its root, node i has the children 2i and 2i + 1, and the
second half of its nodes are the leaves. So it needs no pointers, and a walk needs no stack.
"""

from __future__ import annotations

import math
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.tables.memory import item_dtype
from articulated_sim.engine.tables.shapes import LEAF, Bounds, Triangle
from articulated_sim.model.rotations import Array
from articulated_sim.model.triangles import TriangleMesh


class Tree(NamedTuple):
    """The items in the order of the leaves, with -1 for a spare place, and the nodes' `Bounds`."""

    order: NDArray[np.int64]
    nodes: NDArray[Any]


def tree_over(lows: Array, highs: Array, leaf: int) -> Tree:
    """Halve the items, given by their boxes, along their widest spread until `leaf` are left."""
    count = len(lows)
    levels = math.ceil(math.log2(max(count / leaf, 1)))
    # Spare places are spread evenly, so that each split is at the median.
    taken = np.zeros(leaf << levels, bool)
    taken[np.arange(count) * len(taken) // max(count, 1)] = True
    ranks, centers = np.concatenate([[0], np.cumsum(taken)]), lows + highs
    order = np.arange(count)
    for level in range(levels):
        starts = ranks[: -1 : len(taken) >> level]
        owners = np.repeat(np.arange(len(starts)), np.diff(starts, append=count))
        own = centers[order]
        least, most = np.minimum.reduceat(own, starts), np.maximum.reduceat(own, starts)
        axes = (most - least).argmax(axis=1)[owners]
        along = own[np.arange(count), axes] - least[owners, axes]
        order = order[
            np.argsort(owners + along / (2 * (most - least).max(axis=1) + 1e-300)[owners])
        ]
    places = np.full(len(taken), -1)
    places[taken] = order
    nodes = np.zeros(2 << levels, item_dtype(Bounds))
    for side, ends, merge, spare in ("low", lows, np.min, np.inf), ("high", highs, np.max, -np.inf):
        level_ends = np.vstack([ends, np.full(3, spare)])[places]
        for level in range(levels, -1, -1):
            level_ends = merge(level_ends.reshape(1 << level, -1, 3), axis=1)
            nodes[side][1 << level : 2 << level] = level_ends
    return Tree(places, nodes)


class TriangleTree(NamedTuple):
    """A mesh about the centre of its bounding box. Spare places among its `faces` hold -1.

    `sources` has each one's index in the mesh.
    """

    center: Array
    vertices: Array
    faces: NDArray[np.int64]
    nodes: NDArray[Any]
    sources: NDArray[np.int64]


@lru_cache(maxsize=64)
def triangle_tree(mesh: TriangleMesh) -> TriangleTree:
    center = (mesh.vertices.min(axis=0) + mesh.vertices.max(axis=0)) / 2
    vertices = mesh.vertices - center
    corners = vertices[mesh.faces]
    sides = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    solid = np.linalg.norm(sides, axis=1) > 1e-12 * np.ptp(corners, axis=1).max(axis=1) ** 2
    order, nodes = tree_over(corners[solid].min(axis=1), corners[solid].max(axis=1), LEAF)
    sources = np.append(np.flatnonzero(solid), -1)[order]
    faces = np.vstack([mesh.faces, [-1] * 3])[sources]
    return TriangleTree(center, vertices, faces, nodes, sources)


class TriangleTrees:
    """The meshes of a model, each stored once however many shapes use it."""

    def __init__(self) -> None:
        self._trees: dict[TriangleMesh, tuple[TriangleTree, int]] = {}

    def add(self, mesh: TriangleMesh) -> tuple[TriangleTree, int]:
        """Return the mesh's tree, and the index of its node 0."""
        if mesh not in self._trees:
            first = sum(len(tree.nodes) for tree, _ in self._trees.values())
            self._trees[mesh] = triangle_tree(mesh), first
        return self._trees[mesh]

    def tables(self) -> dict[str, NDArray[Any]]:
        """A tree of n nodes has ``LEAF * n / 2`` places for triangles: one index serves both."""
        trees = [tree for tree, _ in self._trees.values()]
        starts = np.cumsum([0, *(len(tree.vertices) for tree in trees)])
        faces = [
            np.where(t.faces < 0, -1, t.faces + k) for t, k in zip(trees, starts, strict=False)
        ]
        faces.append(np.zeros((0, 3), np.int64))
        return {
            "mesh_nodes": np.concatenate(
                [*(t.nodes for t in trees), np.zeros(0, item_dtype(Bounds))]
            ),
            "mesh_vertices": np.vstack([*(tree.vertices for tree in trees), np.zeros((0, 3))]),
            "mesh_triangles": np.vstack(faces).astype(np.int64).view(item_dtype(Triangle))[:, 0],
        }

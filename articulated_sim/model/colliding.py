"""What a mesh collides as: its triangles where no force moves it, else convex parts."""

from __future__ import annotations

import hashlib
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from articulated_sim._atomic import atomic_path
from articulated_sim._cache import cache_folder
from articulated_sim._optional import require
from articulated_sim.errors import MissingDependencyError
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.shapes import MeshForm, Shape
from articulated_sim.model.triangles import (
    CONVEX,
    TriangleMesh,
    convex_hull,
    corners_of,
    hull_fill,
    indexed,
    is_closed,
    joined,
    merged,
)

TOLERANCE = 0.05  # of a split, in halves of the mesh's longest side

Meshes = tuple[TriangleMesh, ...]


class ConvexParts(NamedTuple):
    """Meshes that each collide as their hull, and what that loses, if it is worth a finding."""

    parts: Meshes
    loss: str = ""


def collision_triangles(shape: Shape) -> TriangleMesh | None:
    """Return what a mesh or a height field collides as on a fixed or a kinematic link.

    Corners that coincide are one vertex. A shape that asks for its hull gives None.

    Raises:
        ModelError: If a mesh file is missing or cannot be read.
    """
    return None if shape.collides_as is MeshForm.HULL else _whole(shape_meshes(shape.geometry))


def convex_parts(shape: Shape) -> ConvexParts:
    """Return what a mesh collides as on a link that moves, or where it asks for its hull.

    That is the convex objects that its file holds, or else a split if it asks for one, or else the
    whole. The same shape gives the same objects again, so they may key a cache.

    Raises:
        ModelError: If a mesh file is missing or cannot be read.
    """
    return _convex_parts(shape_meshes(shape.geometry), shape.collides_as)


@lru_cache(maxsize=256)
def _whole(meshes: Meshes) -> TriangleMesh:
    return merged(corners_of(meshes))


@lru_cache(maxsize=256)
def _convex_parts(meshes: Meshes, form: MeshForm) -> ConvexParts:
    whole = (joined(meshes),)
    if form is MeshForm.HULL or (fill := hull_fill(meshes)) >= CONVEX:
        return ConvexParts(whole)
    if held := convex_objects(meshes):
        return ConvexParts(held)
    cure = "If its hollows matter, use with_convex_parts."
    if form is MeshForm.PARTS:
        try:
            return ConvexParts(split(meshes, TOLERANCE))
        except MissingDependencyError as error:
            cure = f"Its file asks for convex parts. {error}"
    loss = f"is concave, and collides as its convex hull, of which it fills {fill:.0%}. {cure}"
    return ConvexParts(whole, loss)


def convex_objects(meshes: Meshes) -> Meshes:
    """Return the objects of a file if it has several and each is a convex solid, else none."""
    named = defaultdict(list)
    for mesh in meshes:
        named[mesh.name].append(mesh)
    objects = tuple(map(joined, named.values()))
    solids = len(objects) > 1 and all(
        is_closed(corners_of([x])) and convex_hull(x.vertices) and hull_fill([x]) >= CONVEX
        for x in objects
    )
    return objects if solids else ()


@lru_cache(maxsize=64)
def split(meshes: Meshes, tolerance: float) -> Meshes:
    """Return convex parts by CoACD (Wei and others, 2022). That is slow, so they are kept."""
    from articulated_sim.model.solids import welded  # SciPy is slow to import

    coacd = require("coacd", purpose="Splitting a concave mesh", extra="decomposition")
    digest = hashlib.sha256(corners_of(meshes).tobytes() + repr(tolerance).encode()).hexdigest()
    if not (path := cache_folder("parts") / f"{digest[:32]}.npz").is_file():
        coacd.set_log_level("error")
        whole = welded(meshes)
        found = coacd.run_coacd(coacd.Mesh(whole.vertices.copy(), whole.faces), threshold=tolerance)
        with atomic_path(path) as scratch, scratch.open("wb") as file:
            np.savez(file, *(array for part in found for array in part))
    with np.load(path) as stored:
        arrays = list(stored.values())
    return tuple(indexed(*part, None) for part in zip(arrays[::2], arrays[1::2], strict=True))

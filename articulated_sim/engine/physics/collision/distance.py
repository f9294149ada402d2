"""The distance between two convex cores, by the method of Gilbert, Johnson and Keerthi (1988)."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.collision.contacts import fineness, unit
from articulated_sim.engine.physics.collision.support import (
    nearest_on_triangle,
    try_normal,
    witness,
)
from articulated_sim.engine.physics.language import inline, stage
from articulated_sim.engine.physics.spatial import cross, dot, norm
from articulated_sim.engine.tables.records import Vec
from articulated_sim.engine.tables.shapes import MESH, Contact
from articulated_sim.engine.tables.workspace import Workspace

_ITERATIONS = 100  # polyhedra need a few; the rim of a cylinder converges only linearly


@inline
def _encloses_origin(p: Vec, q: Vec, r: Vec, s: Vec) -> bool:
    first, second = cross(p, q), cross(r, s)
    volumes = dot(q, second), -dot(p, second), dot(first, s), -dot(first, r)
    return min(volumes) > 0.0 or max(volumes) < 0.0


@inline
def _nearest_side(w: Workspace, count: int) -> tuple[int, int, Vec, Vec]:
    """Of the triangles that the new corner makes with the `count` old ones, find the nearest."""
    corners, nearest = w.corners, Vec(math.inf, 0.0, 0.0)
    best = 0, 0, nearest, nearest
    for i in range(3 if count == 3 else 1):
        j = (i + 1) % count
        weights, point = nearest_on_triangle(
            corners[3].offset, corners[i].offset, corners[j].offset
        )
        if dot(point, point) < dot(nearest, nearest):
            best, nearest = (i, j, weights, point), point
    return best


@stage
def find_distance(w: Workspace, a: int, b: int, reach: float, thin: bool) -> None:
    """Write the cores' gap, normal and nearest point of b to `w.closest`.

    If they overlap, or are more than `reach` apart, the gap is only a lower bound.
    """
    corners, fine = w.corners, fineness(w, a, b)
    center = w.placed[b].pose.position
    if w.shapes[b].kind >= MESH:
        center = w.triangle[0] @ Vec(1 / 3, 1 / 3, 1 / 3)
    normal = unit(center - w.placed[a].pose.position, Vec(0.0, 0.0, 1.0))
    w.closest[0] = Contact(center, normal, -math.inf)
    try_normal(w, a, b, 0, normal, thin)
    witness(w, corners[0])
    count, point = 1, corners[0].offset
    for _ in range(_ITERATIONS):
        distance = norm(point)
        if distance < 0.1 * fine or w.closest[0].gap > reach:
            return
        if try_normal(w, a, b, 3, (-1.0 / distance) * point, thin) > distance - 1e-6 * fine:
            return
        new = corners[3]
        if count == 3 and _encloses_origin(
            corners[0].offset, corners[1].offset, corners[2].offset, new.offset
        ):
            return
        i, j, weights, point = _nearest_side(w, count)
        if not norm(point) < distance:  # round-off has the last word
            return
        first, second = corners[i], corners[j]
        witness(w, weights.x * new + weights.y * first + weights.z * second)
        corners[0], count = new, 1
        if weights.y > 0.0:
            corners[count], count = first, count + 1
        if weights.z > 0.0:
            corners[count], count = second, count + 1

"""The depth to which two convex cores overlap, by an expanding polytope (van den Bergen, 2001).

The polytope need not hold the origin at first: a facet that has it outside is expanded first. So
shapes that barely touch, as all do at rest, are no special case.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.collision.contacts import fineness, perpendicular, unit
from articulated_sim.engine.physics.collision.support import (
    nearest_on_triangle,
    try_normal,
    witness,
)
from articulated_sim.engine.physics.language import inline, stage
from articulated_sim.engine.physics.spatial import TINY, cross, dot, norm
from articulated_sim.engine.tables.records import Vec
from articulated_sim.engine.tables.shapes import Facet, ShapePair
from articulated_sim.engine.tables.workspace import Workspace


@stage
def _set_facet(w: Workspace, slot: int, i: int, j: int, k: int) -> None:
    point = w.corners[i].offset
    normal = cross(w.corners[j].offset - point, w.corners[k].offset - point)
    area = norm(normal)
    normal *= 1.0 / (area + TINY)
    w.facets[slot] = Facet(i, j, k, normal, dot(normal, point) if area > TINY else math.inf)


@inline
def _step_off(w: Workspace, a: int, b: int, slot: int, direction: Vec) -> None:
    """Find the corner that is farthest from the first, one way or the other along a direction."""
    level = dot(direction, w.corners[0].offset)
    ahead = -try_normal(w, a, b, slot, direction, False) - level
    if level - try_normal(w, a, b, slot + 1, -direction, False) > ahead:
        w.corners[slot] = w.corners[slot + 1]


@inline
def _start(w: Workspace, a: int, b: int) -> None:
    """Make a tetrahedron."""
    corners, direction = w.corners, w.closest[0].normal
    try_normal(w, a, b, 0, direction, False)
    try_normal(w, a, b, 1, -direction, False)
    edge = corners[1].offset - corners[0].offset
    _step_off(w, a, b, 2, perpendicular(edge))
    direction = unit(cross(edge, corners[2].offset - corners[0].offset), direction)
    _step_off(w, a, b, 3, direction)
    if dot(direction, corners[3].offset - corners[0].offset) > 0.0:
        corners[1], corners[2] = corners[2], corners[1]
    for slot, (i, j, k) in enumerate(((0, 1, 2), (0, 3, 1), (1, 3, 2), (2, 3, 0))):
        _set_facet(w, slot, i, j, k)


@inline
def _toggle_edge(w: Workspace, edges: int, i: int, j: int) -> int:
    """Add an edge to the horizon, unless the facet on its other side has gone too."""
    for k in range(edges):
        if w.horizon[k].a == j and w.horizon[k].b == i:
            w.horizon[k] = w.horizon[edges - 1]
            return edges - 1
    w.horizon[edges] = ShapePair(i, j)
    return edges + 1


@inline
def _expand(w: Workspace, count: int, corner: int, level: float) -> int:
    """Replace the facets that a corner is above with a fan to it, and return the new count."""
    point, kept, edges = w.corners[corner].offset, 0, 0
    for slot in range(count):
        facet = w.facets[slot]
        if dot(facet.normal, point) - facet.distance > level and edges + 3 <= len(w.horizon):
            for i, j in (facet.i, facet.j), (facet.j, facet.k), (facet.k, facet.i):
                edges = _toggle_edge(w, edges, i, j)
        else:
            w.facets[kept], kept = facet, kept + 1
    edges = min(edges, len(w.facets) - kept)
    for k in range(edges):
        _set_facet(w, kept + k, w.horizon[k].a, w.horizon[k].b, corner)
    return kept + edges


@inline
def _find_witness(w: Workspace, count: int) -> None:
    """Take the point of the surface nearest the origin: of facets in one plane, only one has it."""
    least = math.inf
    for slot in range(count):
        facet = w.facets[slot]
        if facet.distance < least:
            p, q, r = w.corners[facet.i], w.corners[facet.j], w.corners[facet.k]
            weights, point = nearest_on_triangle(p.offset, q.offset, r.offset)
            if norm(point) < least:
                least = norm(point)
                witness(w, weights.x * p + weights.y * q + weights.z * r)


@stage
def find_depth(w: Workspace, a: int, b: int) -> None:
    """Improve `w.closest` to the shortest way out of an overlap."""
    tolerance, count = 1e-4 * fineness(w, a, b), 4
    _start(w, a, b)
    for corner in range(4, len(w.corners)):
        nearest = 0
        for slot in range(1, count):
            if w.facets[slot].distance < w.facets[nearest].distance:
                nearest = slot
        facet = w.facets[nearest]
        if facet.distance == math.inf:
            break
        if -try_normal(w, a, b, corner, facet.normal, False) < facet.distance + tolerance:
            break
        count = _expand(w, count, corner, 1e-3 * tolerance)
    _find_witness(w, count)

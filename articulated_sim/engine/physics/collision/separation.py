"""The signed distance of two placed shapes, however far apart. The first is no mesh."""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim.engine.physics.collision.contacts import fineness
from articulated_sim.engine.physics.collision.depth import find_depth
from articulated_sim.engine.physics.collision.distance import find_distance
from articulated_sim.engine.physics.collision.meshes import is_over
from articulated_sim.engine.physics.collision.support import top_point
from articulated_sim.engine.physics.collision.walking import walk
from articulated_sim.engine.physics.language import inline, maximum, stage
from articulated_sim.engine.physics.spatial import cross, dot, norm, transpose
from articulated_sim.engine.tables.records import Mat, Span, Vec
from articulated_sim.engine.tables.shapes import LEAF, MESH, PLANE, TERRAIN, Bounds, Contact
from articulated_sim.engine.tables.workspace import Workspace


class _Query(NamedTuple):
    a: int
    b: int
    box: Bounds  # around a, in the frame of b


@inline
def _keep(w: Workspace, on_b: Vec, normal: Vec, gap: float) -> None:
    if gap < w.contacts[0].gap:
        w.contacts[0] = Contact(on_b, normal, gap)


@stage
def _between_convex(w: Workspace, a: int, b: int) -> None:
    radii = w.shapes[a].radius + w.shapes[b].radius
    find_distance(w, a, b, max(w.contacts[0].gap + radii, 0.0), False)
    if w.closest[0].gap < -1e-3 * fineness(w, a, b):
        find_depth(w, a, b)
    position, normal, gap = w.closest[0]
    _keep(w, position - w.shapes[b].radius * normal, normal, gap - radii)


@inline
def _to_plane(w: Workspace, s: int, up: Vec, origin: Vec) -> tuple[Vec, float]:
    """Return a shape's lowest point, and its height."""
    lowest = top_point(w, s, -up, False) - w.shapes[s].radius * up
    return lowest, dot(up, lowest - origin)


@inline
def _box_gap(w: Workspace, node: Bounds, query: _Query) -> float:
    gaps = maximum(maximum(node.low - query.box.high, query.box.low - node.high), 0.0)
    if w.shapes[query.b].kind == TERRAIN:  # all that is under it is inside it
        gaps = Vec(gaps.x, gaps.y, max(query.box.low.z - node.high.z, 0.0))
    if norm(gaps) > max(w.contacts[0].gap, 0.0):
        return math.inf
    return norm(gaps) + 1e-3 * norm(node.low + node.high - query.box.low - query.box.high)


@inline
def _to_triangles(w: Workspace, leaf: int, query: _Query) -> None:
    a, b, _ = query
    (rotation, center), first = w.placed[b].pose, LEAF * (w.shapes[b].first // 2 + leaf)
    for t in range(first, first + LEAF):
        i, j, k = w.mesh_triangles[t]
        if i < 0:
            continue
        own = Mat(w.mesh_vertices[i], w.mesh_vertices[j], w.mesh_vertices[k])
        w.triangle[0] = corners = rotation @ own + Mat(center, center, center)
        up, middle = cross(corners.y - corners.x, corners.z - corners.x), w.placed[a].pose.position
        under = w.shapes[b].kind == TERRAIN and dot(up, middle - corners.x) < 0.0
        if under and is_over(corners, rotation.z, middle):
            up *= 1.0 / norm(up)
            lowest, height = _to_plane(w, a, up, corners.x)
            _keep(w, lowest - height * up, -up, height)
        else:
            _between_convex(w, a, b)


@stage(when=lambda w: len(w.mesh_nodes))
def _to_mesh(w: Workspace, a: int, b: int) -> None:
    pose, mesh, back = w.placed[a].pose, w.shapes[b], transpose(w.placed[b].pose.rotation)
    extent = abs(back @ pose.rotation) @ w.shapes[a].half + w.shapes[a].radius
    center = back @ (pose.position - w.placed[b].pose.position)
    query = _Query(a, b, Bounds(center - extent, center + extent))
    tree = Span(mesh.first, mesh.first + mesh.nodes)
    walk(w, w.mesh_nodes, tree, _box_gap, _to_triangles, query)


@inline
def separate(w: Workspace, a: int, b: int) -> None:
    """Put b's nearest point, the normal from a and the gap in ``w.contacts[0]``, if nearer."""
    first, second, ((_, _, up), origin) = w.shapes[a], w.shapes[b], w.placed[a].pose
    reach = first.swing + first.radius + second.swing + second.radius
    if first.kind == PLANE:
        lowest, height = _to_plane(w, b, up, origin)
        _keep(w, lowest, up, height)
    elif second.kind >= MESH:
        _to_mesh(w, a, b)
    elif norm(w.placed[b].pose.position - origin) - reach < w.contacts[0].gap:
        _between_convex(w, a, b)

"""The first thing that a ray hits: `place_sight` for each moving shape, `refit`, then `cast`."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from articulated_sim.engine.physics.collision.walking import walk
from articulated_sim.engine.physics.language import (
    anywhere,
    by_precision,
    inline,
    maximum,
    minimum,
    stage,
    where,
)
from articulated_sim.engine.physics.rays.solids import (
    GRAZE,
    ray_in,
    slopes_of,
    solid_normal,
    through_box,
    through_solid,
)
from articulated_sim.engine.physics.rays.terrain import through_terrain
from articulated_sim.engine.physics.spatial import cross, dot, norm, sign
from articulated_sim.engine.tables.records import Number, Pose, Span, Vec
from articulated_sim.engine.tables.sensors import Hit, Ray
from articulated_sim.engine.tables.shapes import LEAF, MESH, TERRAIN, Bounds
from articulated_sim.engine.tables.workspace import Workspace


class _Query(NamedTuple):
    ray: Ray
    slopes: Vec
    among: Any  # a mesh, or the shape of each leaf


@inline
def place_sight(w: Workspace, s: int, link: Pose) -> None:
    own = w.sight_shapes[s].pose
    w.sight_poses[s] = Pose(
        link.rotation @ own.rotation, link.position + link.rotation @ own.position
    )


@stage
def refit(w: Workspace) -> None:
    """Bound the moving shapes where they now are."""
    leaves = len(w.moving_leaves)
    for leaf in range(leaves):
        s = w.moving_leaves[leaf]
        if s < 0:
            w.moving_nodes[leaves + leaf] = Bounds(math.inf, -math.inf)
        else:
            rotation, center = w.sight_poses[s]
            extent = abs(rotation) @ w.sight_shapes[s].half + GRAZE
            w.moving_nodes[leaves + leaf] = Bounds(center - extent, center + extent)
    for node in range(leaves - 1, 0, -1):
        a, b = w.moving_nodes[2 * node], w.moving_nodes[2 * node + 1]
        w.moving_nodes[node] = Bounds(minimum(a.low, b.low), maximum(a.high, b.high))


@inline
def _enters(w: Workspace, box: Bounds, query: _Query) -> Number:
    """Return where a ray enters a box, or infinity if that is not before its hit so far."""
    enters, leaves = through_box(box.low, box.high, query.ray.origin, query.slopes)
    last = minimum(leaves, w.hit[0].distance)
    return where(maximum(enters, query.ray.start) <= last, enters, math.inf)


@inline
def pose_of(w: Workspace, s: int) -> Pose:
    return w.sight_poses[s] if s < len(w.sight_poses) else w.sight_shapes[s].pose


@inline
def _is_nearer(w: Workspace, ray: Ray, distance: Number) -> Number:
    return (distance >= ray.start) & (distance < w.hit[0].distance)


@inline
def _hit_triangles(w: Workspace, leaf: int, query: _Query) -> None:
    """By the method of Moller and Trumbore (1997). The normal is left in the mesh's frame.

    Each triangle is a little wider, so that no seam lets a ray by.
    """
    ray, _, s = query
    first, slack = LEAF * (w.sight_shapes[s].first // 2 + leaf), by_precision(w.zero, 1e-10, 1e-5)
    for t in range(first, first + LEAF):
        i, j, k = w.mesh_triangles[t]
        if i < 0:
            continue
        corner = w.mesh_vertices[i]
        along, across = w.mesh_vertices[j] - corner, w.mesh_vertices[k] - corner
        normal, offset = cross(along, across), ray.origin - corner
        scale, lever = -1.0 / dot(ray.direction, normal), cross(offset, ray.direction)
        u, v = scale * dot(across, lever), -scale * dot(along, lever)
        distance = scale * dot(offset, normal)
        hits = (u >= -slack) & (v >= -slack) & (u + v <= 1.0 + slack)
        hits &= _is_nearer(w, ray, distance) & ((scale > 0.0) | (w.sight_shapes[s].hollow != 0))
        if anywhere(hits):
            w.hit[0] = where(hits, Hit(distance, s, normal, Vec(t, u, v)), w.hit[0])


@stage(when=lambda w: len(w.mesh_nodes))
def _hit_mesh(w: Workspace, s: int, ray: Ray) -> None:
    shape = w.sight_shapes[s]
    tree, query = (
        Span(shape.first, shape.first + shape.nodes),
        _Query(ray, slopes_of(ray.direction), s),
    )
    walk(w, w.mesh_nodes, tree, _enters, _hit_triangles, query)
    distance, found, normal, spot = w.hit[0]
    if anywhere(found == s):
        normal = where(found == s, pose_of(w, s).rotation @ normal, normal)
        w.hit[0] = Hit(distance, found, normal, spot)


@stage(when=lambda w: len(w.sight_heights))
def _hit_terrain(w: Workspace, s: int, ray: Ray) -> None:
    distance, normal = through_terrain(w, w.sight_shapes[s], ray, w.hit[0].distance)
    hits = _is_nearer(w, ray, distance)
    w.hit[0] = where(hits, Hit(distance, s, pose_of(w, s).rotation @ normal, 0.0), w.hit[0])


@inline
def hit_shape(w: Workspace, s: int, ray: Ray) -> None:
    """Take a hit on a solid, if it is nearer than the one so far."""
    shape, pose = w.sight_shapes[s], pose_of(w, s)
    own = ray_in(pose, ray)
    if shape.kind == MESH:
        _hit_mesh(w, s, own)
        return
    if shape.kind == TERRAIN:
        _hit_terrain(w, s, own)
        return
    enters, exits = through_solid(shape.kind, shape.half, own)
    distance = where((enters < ray.start) & (shape.hollow != 0), exits, enters)
    hits = (enters <= exits) & _is_nearer(w, ray, distance)
    if anywhere(hits):
        normal = solid_normal(shape.kind, shape.half, own.origin + distance * own.direction)
        w.hit[0] = where(hits, Hit(distance, s, pose.rotation @ normal, 0.0), w.hit[0])


@inline
def _hit_leaf(w: Workspace, leaf: int, query: _Query) -> None:
    if query.among[leaf] >= 0:
        hit_shape(w, query.among[leaf], query.ray)


@stage
def _hit_fixed(w: Workspace, ray: Ray) -> None:
    query = _Query(ray, slopes_of(ray.direction), w.fixed_leaves)
    walk(w, w.fixed_nodes, Span(0, len(w.fixed_nodes)), _enters, _hit_leaf, query)


@stage
def _hit_moving(w: Workspace, ray: Ray) -> None:
    query = _Query(ray, slopes_of(ray.direction), w.moving_leaves)
    walk(w, w.moving_nodes, Span(0, len(w.moving_nodes)), _enters, _hit_leaf, query)


@inline
def start_cast(w: Workspace, ray: Ray, reach: Number) -> None:
    """Forget the last ray's hit, and try the planes."""
    w.hit[0] = Hit(reach, -1.0, 0.0, 0.0)
    for k in range(len(w.sight_planes)):
        s = w.sight_planes[k]
        (_, _, up), center = pose_of(w, s)
        fall = -dot(up, ray.direction)
        distance = dot(up, ray.origin - center) / fall
        hits = (fall > 0.0) & _is_nearer(w, ray, distance)
        w.hit[0] = where(hits, Hit(distance, s, up, 0.0), w.hit[0])


@inline
def end_cast(w: Workspace, ray: Ray) -> None:
    distance, shape, normal, spot = w.hit[0]
    scale = where(shape < 0.0, 0.0, -sign(dot(normal, ray.direction)) / norm(normal))
    w.hit[0] = Hit(where(shape < 0.0, math.inf, distance), shape, scale * normal, spot)


@inline
def cast(w: Workspace, ray: Ray, reach: Number) -> None:
    """Put the first hit before `reach` in ``w.hit[0]``, with a unit normal that faces the ray."""
    start_cast(w, ray, reach)
    if len(w.fixed_leaves):
        _hit_fixed(w, ray)
    if len(w.moving_leaves):
        _hit_moving(w, ray)
    end_cast(w, ray)

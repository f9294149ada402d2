"""The first thing that a ray hits: `place_sight` for each moving shape, `refit`, then `cast`."""

from __future__ import annotations

import math
from typing import Any

from articulated_sim.engine.physics.language import (
    anywhere,
    by_precision,
    inline,
    maximum,
    minimum,
    stage,
    trailing_zeros,
    where,
)
from articulated_sim.engine.physics.rays.solids import (
    ray_in,
    slopes_of,
    solid_normal,
    through_box,
    through_solid,
)
from articulated_sim.engine.physics.spatial import cross, dot, norm, sign
from articulated_sim.engine.tables.records import Number, Pose, Vec
from articulated_sim.engine.tables.sensors import Hit, Ray
from articulated_sim.engine.tables.shapes import LEAF, MESH, Bounds
from articulated_sim.engine.tables.workspace import Workspace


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
            extent = abs(rotation) @ w.sight_shapes[s].half
            w.moving_nodes[leaves + leaf] = Bounds(center - extent, center + extent)
    for node in range(leaves - 1, 0, -1):
        a, b = w.moving_nodes[2 * node], w.moving_nodes[2 * node + 1]
        w.moving_nodes[node] = Bounds(minimum(a.low, b.low), maximum(a.high, b.high))


@inline
def _slack(like: Number) -> float:
    """Return the share by which boxes and triangles are widened, so that no seam lets rays by."""
    return by_precision(like, 1e-10, 1e-5)


@inline
def _enters(w: Workspace, box: Bounds, ray: Ray, slopes: Vec) -> Number:
    """Return where a ray enters a box, or infinity if that is not before its hit so far."""
    enters, leaves = through_box(box.low, box.high, ray.origin, slopes)
    last = minimum(leaves, w.hit[0].distance) * (1.0 + _slack(w.zero))
    return where(maximum(enters, ray.start) <= last, enters, math.inf)


@inline
def _walk(w: Workspace, nodes: Any, tree: Any, ray: Ray, visit: Any, given: Any) -> None:
    """Call ``visit(w, leaf, ray, given)`` for the leaves on a ray, the nearer child first.

    `tree` is its node 0 and its count of leaves. The stack is a bit for each level, which says
    that a sibling is still to come.
    """
    (first, leaves), slopes, node, waiting = tree, slopes_of(ray.direction), 1, 0
    while True:
        if node < leaves:
            a = _enters(w, nodes[first + 2 * node], ray, slopes)
            b = _enters(w, nodes[first + 2 * node + 1], ray, slopes)
            left, right = anywhere(a < math.inf), anywhere(b < math.inf)
            if left | right:
                behind = anywhere((b < a) & (a < math.inf))
                node, waiting = 2 * node + (behind | (not left)), 2 * waiting + (left & right)
                continue
        else:
            visit(w, node - leaves, ray, given)
        if not waiting:
            return
        up = trailing_zeros(waiting)
        node, waiting = (node >> up) ^ 1, (waiting >> up) ^ 1


@inline
def _pose_of(w: Workspace, s: int) -> Pose:
    return w.sight_poses[s] if s < len(w.sight_poses) else w.sight_shapes[s].pose


@inline
def _is_nearer(w: Workspace, ray: Ray, distance: Number) -> Number:
    return (distance >= ray.start) & (distance < w.hit[0].distance)


@inline
def _hit_triangles(w: Workspace, leaf: int, ray: Ray, s: int) -> None:
    """By the method of Moller and Trumbore (1997). The normal is left in the mesh's frame."""
    first, slack = LEAF * (w.sight_shapes[s].first // 2 + leaf), _slack(w.zero)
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
    _walk(w, w.mesh_nodes, (shape.first, shape.nodes // 2), ray, _hit_triangles, s)
    distance, found, normal, spot = w.hit[0]
    if anywhere(found == s):
        normal = where(found == s, _pose_of(w, s).rotation @ normal, normal)
        w.hit[0] = Hit(distance, found, normal, spot)


@inline
def _hit_shape(w: Workspace, leaf: int, ray: Ray, leaves: Any) -> None:
    s = leaves[leaf]
    if s < 0:
        return
    shape, pose = w.sight_shapes[s], _pose_of(w, s)
    own = ray_in(pose, ray)
    if shape.kind == MESH:
        _hit_mesh(w, s, own)
        return
    enters, exits = through_solid(shape.kind, shape.half, own)
    distance = where((enters < ray.start) & (shape.hollow != 0), exits, enters)
    hits = (enters <= exits) & _is_nearer(w, ray, distance)
    if anywhere(hits):
        normal = solid_normal(shape.kind, shape.half, own.origin + distance * own.direction)
        w.hit[0] = where(hits, Hit(distance, s, pose.rotation @ normal, 0.0), w.hit[0])


@stage
def _hit_fixed(w: Workspace, ray: Ray) -> None:
    _walk(w, w.fixed_nodes, (0, len(w.fixed_leaves)), ray, _hit_shape, w.fixed_leaves)


@stage
def _hit_moving(w: Workspace, ray: Ray) -> None:
    _walk(w, w.moving_nodes, (0, len(w.moving_leaves)), ray, _hit_shape, w.moving_leaves)


@inline
def cast(w: Workspace, ray: Ray, reach: Number) -> Hit:
    """Return the first hit before `reach`, with a unit normal that faces the ray."""
    w.hit[0] = Hit(reach, -1.0, 0.0, 0.0)
    for k in range(len(w.sight_planes)):
        s = w.sight_planes[k]
        (_, _, up), center = _pose_of(w, s)
        fall = -dot(up, ray.direction)
        distance = dot(up, ray.origin - center) / fall
        hits = (fall > 0.0) & _is_nearer(w, ray, distance)
        w.hit[0] = where(hits, Hit(distance, s, up, 0.0), w.hit[0])
    if len(w.fixed_leaves):
        _hit_fixed(w, ray)
    if len(w.moving_leaves):
        _hit_moving(w, ray)
    distance, shape, normal, spot = w.hit[0]
    scale = where(shape < 0.0, 0.0, -sign(dot(normal, ray.direction)) / norm(normal))
    return Hit(where(shape < 0.0, math.inf, distance), shape, scale * normal, spot)

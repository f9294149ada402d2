"""A convex shape against the triangles of a mesh or of terrain.

Each triangle near the shape gives its own points. Those on an edge within a level stretch are
dropped, and each set that has one normal is cut to four. So a level mesh acts as a plane does.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.collision.broad import next_node, overlap, swept
from articulated_sim.engine.physics.collision.contacts import (
    FACING,
    FLUSH,
    emit,
    fill_line,
    fineness,
    reach_along,
)
from articulated_sim.engine.physics.collision.manifold import ACCEPT, emit_manifold
from articulated_sim.engine.physics.collision.meetings import meshes_meet
from articulated_sim.engine.physics.collision.passing import touch_in_passing
from articulated_sim.engine.physics.collision.support import top_point
from articulated_sim.engine.physics.language import inline, maximum, minimum, stage
from articulated_sim.engine.physics.spatial import cross, dot, norm, transpose
from articulated_sim.engine.tables.records import Mat, Vec
from articulated_sim.engine.tables.shapes import (
    LEAF,
    SOIL,
    SPHERE,
    TERRAIN,
    Bounds,
    Candidate,
    Contact,
)
from articulated_sim.engine.tables.workspace import Workspace

_ALIKE = 0.999  # the cosine above which two normals are of one set
_CLEARLY_MORE = 1.0 + 1e-9  # so that round-off doesn't choose between corners
_SPARE = 8  # places that one triangle may need


@inline
def is_over(corners: Mat, normal: Vec, point: Vec) -> bool:
    """Return whether a point is in the prism over a triangle."""
    a, b, c = corners - Mat(point, point, point)
    sides = dot(normal, cross(a, b)), dot(normal, cross(b, c)), dot(normal, cross(c, a))
    return min(sides) >= 0.0 or max(sides) <= 0.0


@inline
def _touch_triangle(w: Workspace, a: int, b: int, corners: Mat) -> Vec:
    """Add a triangle's contacts, and return the normal of its face, from the shape to it."""
    center, radius = w.placed[a].pose.position, w.shapes[a].radius
    normal = cross(corners.z - corners.x, corners.y - corners.x)
    normal *= 1.0 / norm(normal)
    buried = dot(normal, corners.x - center) < 0.0
    if buried and w.shapes[b].kind != TERRAIN:  # a mesh has two sides
        normal, buried = -normal, False
    lowest = top_point(w, a, normal, False) + radius * normal
    gap, reach = dot(normal, corners.x - lowest), reach_along(w, a, b, normal)
    if gap > reach:
        return normal
    w.triangle[0] = corners
    if buried:
        if is_over(corners, w.placed[b].pose.rotation.z, center):
            emit(w, a, b, center + dot(normal, corners.x - center) * normal, normal, gap, reach)
    elif is_over(corners, normal, lowest) or abs(gap) < FLUSH * fineness(w, a, b):
        if w.shapes[a].kind != SPHERE:
            w.closest[0] = Contact(lowest, normal, gap)
            emit_manifold(w, a, b, ACCEPT)
        elif is_over(corners, normal, lowest):
            emit(w, a, b, lowest + gap * normal, normal, gap, reach)
    else:
        touch_in_passing(w, a, b)
    return normal


@inline
def _collect(w: Workspace, first: int, count: int, face: Vec) -> int:
    """Move the contacts from `first` on to the candidates, and return how many those now are."""
    for c in range(first, w.contact_count[0]):
        position, normal, gap = w.contacts[c]
        on_face = dot(normal, face) > FACING
        w.candidates[count] = Candidate(position + (0.5 * gap) * normal, normal, gap, on_face)
        count += 1
    w.contact_count[0] = first
    return count


@inline
def _is_covered(w: Workspace, count: int, edge: Candidate, fine: float) -> bool:
    """Return whether a point on an edge lies in the plane of a face that is at least as near."""
    for k in range(count):
        face = w.candidates[k]
        level = abs(dot(face.normal, edge.point - face.point)) < FLUSH * fine
        if face.on_face and level and face.gap <= edge.gap + fine:
            return True
    return False


@inline
def _farthest(w: Workspace, first: int, stop: int, origin: Vec, side: Vec, most_gap: float) -> int:
    """Return the candidate farthest from a point: along `side`, unless that is zero."""
    best, widest = -1, 0.0
    for k in range(first, stop):
        offset = w.candidates[k].point - origin
        width = dot(offset, side) if dot(side, side) else norm(offset)
        if width > _CLEARLY_MORE * widest and w.candidates[k].gap <= most_gap:
            best, widest = k, width
    return best


@inline
def _emit_set(w: Workspace, a: int, b: int, first: int, stop: int, fine: float) -> None:
    """Add the deepest candidate, the farthest from it, and the farthest on each side of those."""
    deepest, nothing = first, Vec(0.0, 0.0, 0.0)
    for k in range(first + 1, stop):
        deepest = k if w.candidates[k].gap < w.candidates[deepest].gap else deepest
    point, normal, gap, _ = w.candidates[deepest]
    start = _farthest(w, first, stop, point, nothing, gap + 1e-3 * fine)
    chosen, origin, side = start if start >= 0 else deepest, point, nothing
    for index in range(4):
        if index:
            chosen = _farthest(w, first, stop, origin, side, math.inf)
        if chosen >= 0:
            found = w.candidates[chosen]
            offset = found.point - origin
            if index == 0 or (dot(offset, side) if index > 1 else norm(offset)) > FLUSH * fine:
                emit(w, a, b, found.point, found.normal, found.gap, math.inf)
            elif index == 1:
                return
            if index == 0:
                origin = found.point
            elif index == 1:
                side = (1.0 / norm(offset)) * cross(normal, offset)
        elif index == 1:
            return
        side = -side


@stage(when=meshes_meet)
def _emit_candidates(w: Workspace, a: int, b: int, count: int) -> None:
    fine, kept = fineness(w, a, b), count
    for k in range(count - 1, -1, -1):
        if not w.candidates[k].on_face and _is_covered(w, kept, w.candidates[k], fine):
            kept -= 1
            w.candidates[k] = w.candidates[kept]
    first = 0
    while first < kept:
        stop, listed = first + 1, w.contact_count[0]
        for k in range(first + 1, kept):
            if dot(w.candidates[k].normal, w.candidates[first].normal) > _ALIKE:
                w.candidates[k], w.candidates[stop] = w.candidates[stop], w.candidates[k]
                stop += 1
        _emit_set(w, a, b, first, stop, fine)
        if w.shapes[a].kind != SPHERE:
            fill_line(w, listed)
        first = stop


@inline
def _bounds_in(w: Workspace, a: int, b: int) -> Bounds:
    """Return a box around all that shape a may sweep, in the frame of b."""
    (pose, shift, slack), mesh = w.placed[a], w.placed[b]
    back = transpose(mesh.pose.rotation)
    extent = abs(back @ pose.rotation) @ w.shapes[a].half
    extent += w.shapes[a].radius + w.margin + slack + mesh.slack
    low, high = swept(
        back @ (pose.position - mesh.pose.position), extent, back @ (shift - mesh.shift)
    )
    return Bounds(low, high + Vec(0.0, 0.0, SOIL if w.shapes[b].kind == TERRAIN else 0.0))


@inline
def _touch_leaf(
    w: Workspace, a: int, b: int, leaf: int, box: Bounds, first: int, count: int
) -> int:
    rotation, center = w.placed[b].pose
    for t in range(LEAF * leaf, LEAF * (leaf + 1)):
        i, j, k = w.mesh_triangles[t]
        if i < 0:
            continue
        p, q, r = w.mesh_vertices[i], w.mesh_vertices[j], w.mesh_vertices[k]
        if overlap(box, Bounds(minimum(minimum(p, q), r), maximum(maximum(p, q), r))):
            face = _touch_triangle(w, a, b, rotation @ Mat(p, q, r) + Mat(center, center, center))
            if w.contact_count[0] > len(w.contacts):
                break
            count = _collect(w, first, count, face)
    return count


@stage(when=meshes_meet)
def touch_mesh(w: Workspace, a: int, b: int) -> None:
    mesh, box, first = w.shapes[b], _bounds_in(w, a, b), w.contact_count[0]
    node, count, leaves = 1, 0, mesh.nodes // 2
    while True:
        if overlap(box, w.mesh_nodes[mesh.first + node]):
            if node < leaves:
                node *= 2
                continue
            count = _touch_leaf(w, a, b, mesh.first // 2 + node - leaves, box, first, count)
            if count > len(w.candidates) - LEAF * _SPARE and w.contact_count[0] == first:
                _emit_candidates(w, a, b, count)
                count = 0
                if w.contact_count[0] <= min(len(w.contacts), first + len(w.candidates) // 2):
                    count = _collect(w, first, 0, w.contacts[first].normal)
                first = w.contact_count[0]
            if w.contact_count[0] > len(w.contacts):
                return
        node = next_node(node)
        if node == 1:
            break
    if count:
        _emit_candidates(w, a, b, count)

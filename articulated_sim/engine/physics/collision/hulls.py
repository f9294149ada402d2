"""Walking over a hull, and a hull against a plane."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.collision.meetings import hulls_meet_planes
from articulated_sim.engine.physics.collision.reduction import emit_outline
from articulated_sim.engine.physics.language import inline, stage
from articulated_sim.engine.physics.spatial import dot, transpose
from articulated_sim.engine.tables.records import Vec
from articulated_sim.engine.tables.shapes import MOST_POINTS
from articulated_sim.engine.tables.workspace import Workspace


@inline
def top_vertex(w: Workspace, first: int, direction: Vec) -> int:
    """Return a hull's farthest vertex along a direction in its own axes, by climbing to it."""
    top, height = first, -math.inf
    for seed in range(first, first + 6):
        rise = dot(w.hull_vertices[seed].position, direction)
        if rise > height:
            top, height = seed, rise
    here, top = -1, w.hull_indices[w.hull_vertices[top].first]
    while top != here:
        here = top
        for k in range(w.hull_vertices[here].first, w.hull_vertices[here].middle):
            beside = w.hull_indices[k]
            rise = dot(w.hull_vertices[beside].position, direction)
            if rise > height:
                top, height = beside, rise
    return top


@inline
def top_face(w: Workspace, first: int, direction: Vec) -> int:
    """Return the face at that vertex that points most along the direction."""
    vertex = w.hull_vertices[top_vertex(w, first, direction)]
    top, cosine = w.hull_indices[vertex.middle], -math.inf
    for k in range(vertex.middle, vertex.stop):
        face = w.hull_indices[k]
        facing = dot(w.hull_faces[face].normal, direction)
        if facing > cosine:
            top, cosine = face, facing
    return top


@inline
def _next_vertex(w: Workspace, first: int, direction: Vec) -> int:
    """Return the farthest neighbour of the triangle at `w.hull_indices[first]`."""
    own = w.hull_indices[first], w.hull_indices[first + 1], w.hull_indices[first + 2]
    top, height = own[0], -math.inf
    for vertex in own:
        for k in range(w.hull_vertices[vertex].first, w.hull_vertices[vertex].middle):
            beside = w.hull_indices[k]
            rise = dot(w.hull_vertices[beside].position, direction)
            if rise > height and beside != own[0] and beside != own[1] and beside != own[2]:
                top, height = beside, rise
    return top


@stage(when=hulls_meet_planes)
def touch_plane_with_hull(w: Workspace, a: int, b: int) -> None:
    """Use the lowest face, and with a triangle also the vertex that would land next."""
    (rotation, foot), normal, reach = w.placed[a]
    center, down = w.placed[b].pose.position, -(transpose(rotation) @ normal)
    height = dot(normal, center - foot)
    face = w.hull_faces[top_face(w, w.shapes[b].first, down)]
    count = max(face.stop - face.first, MOST_POINTS)
    for k in range(count):
        own = face.first + k < face.stop
        vertex = w.hull_indices[face.first + k] if own else _next_vertex(w, face.first, down)
        point = w.hull_vertices[vertex].position
        w.outline[k], w.outline_gaps[k] = center + rotation @ point, height - dot(down, point)
    emit_outline(w, a, b, 0, count, normal, reach)

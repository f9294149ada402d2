"""From the normal between two shapes to their contact points.

Each shape shows the other an outline: a point, a segment, or a face. One is clipped to the other
as seen along the normal, and each corner that is left gets the gap between the two there.
`w.outline` has three equal parts: one for each outline, with its normal last, and a spare.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.collision.contacts import fineness, reach_along, unit
from articulated_sim.engine.physics.collision.hulls import top_face
from articulated_sim.engine.physics.collision.planes import END_ON, box_face, ellipsoid_top, radial
from articulated_sim.engine.physics.collision.reduction import emit_outline
from articulated_sim.engine.physics.language import inline, stage
from articulated_sim.engine.physics.spatial import cross, dot, norm, sign, transpose
from articulated_sim.engine.tables.records import Vec
from articulated_sim.engine.tables.shapes import (
    BOX,
    CAPSULE,
    CYLINDER,
    ELLIPSOID,
    MESH,
    RIM_POINTS,
    SPHERE,
)
from articulated_sim.engine.tables.workspace import Workspace

WITNESS, REFUSE, ACCEPT = range(3)

_COSINE, _SINE = math.cos(math.tau / RIM_POINTS), math.sin(math.tau / RIM_POINTS)
_STEEPEST = 0.1  # the cosine to the normal below which a face is no use for measuring gaps
_PARALLEL = 0.01  # the sine of the angle below which two segments lie along each other


@inline
def outline_normal(w: Workspace, start: int) -> Vec:
    return w.outline[start + len(w.outline) // 3 - 1]


@stage
def write_outline(w: Workspace, s: int, start: int, side: float) -> int:
    """Write a shape's outline towards `side` times the normal, and return its number of points."""
    shape, (rotation, center), points = w.shapes[s], w.placed[s].pose, w.outline
    normal = direction = side * w.closest[0].normal
    end, cosine = shape.half.z * rotation.z, dot(rotation.z, direction)
    if shape.kind == BOX:
        face, u, v = box_face(rotation, shape.half, direction)
        normal, count = unit(face, direction), 4
        middle, u = center + face, sign(dot(cross(u, v), face)) * u
        points[start], points[start + 1] = middle - u - v, middle + u - v
        points[start + 2], points[start + 3] = middle + u + v, middle - u + v
    elif shape.kind <= CAPSULE:
        middle, count = center + shape.radius * direction, 1 if shape.kind == SPHERE else 2
        points[start], points[start + 1] = middle - end, middle + end
    elif shape.kind == ELLIPSOID:
        top = ellipsoid_top(shape.half, transpose(rotation) @ direction)
        points[start], count = center + rotation @ top, 1
    elif shape.kind >= MESH:
        p, q, r = w.triangle[0]
        normal, count = unit(cross(q - p, r - p), direction), 3
        if dot(normal, direction) < 0.0:
            normal, q, r = -normal, r, q
        points[start], points[start + 1], points[start + 2] = p, q, r
    elif shape.kind == CYLINDER and abs(cosine) <= END_ON:
        middle, count = center + shape.half.x * radial(rotation, direction), 2
        points[start], points[start + 1] = middle - end, middle + end
    elif shape.kind == CYLINDER:
        normal, count = sign(cosine) * rotation.z, RIM_POINTS
        middle, rim = center + sign(cosine) * end, shape.half.x * radial(rotation, direction)
        for k in range(count):
            points[start + k], rim = middle + rim, _COSINE * rim + _SINE * cross(normal, rim)
    else:
        facet = w.hull_faces[top_face(w, shape.first, transpose(rotation) @ direction)]
        normal, count = rotation @ facet.normal, facet.stop - facet.first
        for k in range(count):
            vertex = w.hull_vertices[w.hull_indices[facet.first + k]]
            points[start + k] = center + rotation @ vertex.position
    points[start + len(points) // 3 - 1] = normal
    return count


@inline
def _cut(
    w: Workspace, start: int, count: int, target: int, origin: Vec, outward: Vec, band: float
) -> int:
    """Copy what of an outline is behind a plane. Points within `band` of it stay as they are."""
    kept, last = 0, w.outline[start + count - 1]
    before = dot(outward, last - origin)
    for k in range(count):
        point = w.outline[start + k]
        beyond = dot(outward, point - origin)
        if min(before, beyond) < -band and max(before, beyond) > band and (k or count > 2):
            w.outline[target + kept] = last + (before / (before - beyond)) * (point - last)
            kept += 1
        if beyond <= band:
            w.outline[target + kept] = point
            kept += 1
        last, before = point, beyond
    return kept


@inline
def _clip(
    w: Workspace, face: int, sides: int, start: int, count: int, direction: Vec, fine: float
) -> tuple[int, int]:
    """Clip an outline to the prism over a face. Return where it now starts, and its count."""
    spare, last = 2 * (len(w.outline) // 3), w.outline[face + sides - 1]
    for side in range(sides):
        corner = w.outline[face + side]
        outward = cross(corner - last, direction)
        band = fine * (abs(outward.x) + abs(outward.y) + abs(outward.z))
        farthest, last = -math.inf, corner
        for k in range(count):
            farthest = max(farthest, dot(outward, w.outline[start + k] - corner))
        if farthest > band:
            count = _cut(w, start, count, spare, corner, outward, band)
            start, spare = spare, start
    return start, count


@inline
def _clip_to_segment(w: Workspace, second: int, normal: Vec, fine: float) -> int:
    """Clip b's segment to a's if they lie along each other, and write the gaps."""
    low, high, spare = w.outline[0], w.outline[1], 2 * second
    along, other = high - low, w.outline[second + 1] - w.outline[second]
    flat = along - dot(along, normal) * normal
    skew = abs(dot(cross(along, other), normal)) > _PARALLEL * norm(flat) * norm(other)
    if skew or norm(flat) <= _STEEPEST * norm(along):
        return 0
    count = _cut(w, second, 2, spare, high, flat, fine * norm(flat))
    count = _cut(w, spare, count, second, low, -flat, fine * norm(flat)) if count else 0
    for k in range(count):
        offset = w.outline[second + k] - low
        w.outline_gaps[k] = dot(normal, offset - (dot(offset, flat) / dot(flat, flat)) * along)
    return count


@stage
def emit_manifold(w: Workspace, a: int, b: int, lacking: int) -> bool:
    """Add the contacts along the normal of `w.closest`.

    `lacking` says what to do if they lack its gap: WITNESS adds its position too, as a point of b.
    REFUSE adds nothing, unless they overlap, and returns False. ACCEPT adds them as they are.
    """
    witness, normal, gap = w.closest[0]
    second, fine = len(w.outline) // 3, fineness(w, a, b)
    count_a, count_b = write_outline(w, a, 0, 1.0), write_outline(w, b, second, -1.0)
    facing_a = dot(outline_normal(w, 0), normal) if count_a > 2 else 0.0
    facing_b = -dot(outline_normal(w, second), normal) if count_b > 2 else 0.0
    start, count = second, 0
    if max(facing_a, facing_b) > _STEEPEST:
        on_a = facing_a >= 0.5 * facing_b  # a tie must not flicker
        face, sides, direction = (0, count_a, normal) if on_a else (second, count_b, -normal)
        start, count = (second, count_b) if on_a else (0, count_a)
        origin, slope = w.outline[face], outline_normal(w, face)
        slope *= 1.0 / dot(slope, direction)
        start, count = _clip(w, face, sides, start, count, direction, fine)
        for k in range(count):
            w.outline_gaps[k] = height = dot(slope, w.outline[start + k] - origin)
            if not on_a:
                w.outline[start + k] += height * normal
    elif count_a == 2 and count_b == 2:
        count = _clip_to_segment(w, second, normal, fine)
    least = math.inf
    for k in range(count):
        least = min(least, w.outline_gaps[k])
    if least > gap + fine:
        if lacking == WITNESS:
            w.outline[start + count], w.outline_gaps[count] = witness, gap
            count += 1
        elif lacking == REFUSE and (gap > 0.0 or count == 0):
            return False
    emit_outline(w, a, b, start, count, normal, reach_along(w, a, b, normal))
    return True

"""The set ``a - b`` of two cores, known by its farthest point in any direction."""

from __future__ import annotations

from articulated_sim.engine.physics.collision.contacts import unit
from articulated_sim.engine.physics.collision.hulls import top_vertex
from articulated_sim.engine.physics.collision.planes import ellipsoid_top
from articulated_sim.engine.physics.language import inline, stage
from articulated_sim.engine.physics.spatial import TINY, clip, cross, dot, sign, transpose
from articulated_sim.engine.tables.records import Vec
from articulated_sim.engine.tables.shapes import CYLINDER, ELLIPSOID, HULL, MESH, Contact, Corner
from articulated_sim.engine.tables.workspace import Workspace


@inline
def top_point(w: Workspace, s: int, direction: Vec, thin: bool) -> Vec:
    """Return the farthest point of a core along a direction. A mesh is its triangle in hand."""
    shape, (rotation, center) = w.shapes[s], w.placed[s].pose
    if shape.kind >= MESH:
        x, y, z = transpose(w.triangle[0]) @ direction
        return w.triangle[0][0 if x >= max(y, z) else 1 if y >= z else 2]
    x, y, z = local = transpose(rotation) @ direction
    if shape.kind == HULL:
        point = w.hull_vertices[top_vertex(w, shape.first, local)].position
    elif shape.kind == ELLIPSOID:
        point = ellipsoid_top(shape.half, local)
    elif shape.kind == CYLINDER:
        outward = unit(Vec(x, y, 0.0), Vec(1.0, 0.0, 0.0))
        point = (0.0 if thin else shape.half.x) * outward + Vec(0.0, 0.0, sign(z) * shape.half.z)
    else:
        point = Vec(sign(x), sign(y), sign(z)) * shape.half
    return center + rotation @ point


@stage
def _find_corner(
    w: Workspace, a: int, b: int, slot: int, x: float, y: float, z: float, thin: bool
) -> None:
    on_a = top_point(w, a, Vec(x, y, z), thin)
    w.corners[slot] = Corner(on_a - top_point(w, b, Vec(-x, -y, -z), thin), on_a)


@inline
def gap_along(w: Workspace, a: int, b: int, slot: int, normal: Vec, thin: bool) -> float:
    """Return the gap between the cores along a unit normal, and keep the corner that sets it.

    No normal gives more than the true gap. If `thin`, a cylinder's core is only its axis.
    """
    _find_corner(w, a, b, slot, normal.x, normal.y, normal.z, thin)
    return -dot(w.corners[slot].offset, normal)


@inline
def try_normal(w: Workspace, a: int, b: int, slot: int, normal: Vec, thin: bool) -> float:
    """Do as `gap_along`, and put the normal in `w.closest` if it is the best so far."""
    gap = gap_along(w, a, b, slot, normal, thin)
    if gap > w.closest[0].gap:
        w.closest[0] = Contact(w.closest[0].position, normal, gap)
    return gap


@inline
def witness(w: Workspace, corner: Corner) -> None:
    """Put a corner's point of b in `w.closest`."""
    _, normal, gap = w.closest[0]
    w.closest[0] = Contact(corner.on_a - corner.offset, normal, gap)


@inline
def _on_edge(p: Vec, q: Vec) -> tuple[float, Vec]:
    share = clip(dot(p, p - q) / (dot(p - q, p - q) + TINY), 0.0, 1.0)
    return share, p + share * (q - p)


@inline
def nearest_on_triangle(p: Vec, q: Vec, r: Vec) -> tuple[Vec, Vec]:
    """Return the weights of the point nearest the origin, and the point. Corners may coincide."""
    normal = cross(q - p, r - p)
    area = dot(normal, normal)
    weights = Vec(
        dot(normal, cross(q, r - q)), dot(normal, cross(r, p - r)), dot(normal, cross(p, q - p))
    )
    if min(weights) > 0.0 and area > 1e-20 * dot(q - p, q - p) * dot(r - p, r - p):
        # Along the normal, which keeps its direction however near the origin is.
        return (1.0 / (weights.x + weights.y + weights.z)) * weights, (
            dot(normal, p) / area
        ) * normal
    share, point = _on_edge(p, q)
    weights = Vec(1.0 - share, share, 0.0)
    share, other = _on_edge(p, r)
    if dot(other, other) < dot(point, point):
        weights, point = Vec(1.0 - share, 0.0, share), other
    share, other = _on_edge(q, r)
    if dot(other, other) < dot(point, point):
        weights, point = Vec(0.0, 1.0 - share, share), other
    return weights, point

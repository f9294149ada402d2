"""Rays over a height field, cell by cell. That needs no tree, and leaves no seams."""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim.engine.physics.language import (
    anywhere,
    in_lane,
    inline,
    is_lane,
    lane_count,
    maximum,
    minimum,
    where,
)
from articulated_sim.engine.physics.rays.solids import GRAZE, slopes_of, through_box
from articulated_sim.engine.tables.records import Number, Vec
from articulated_sim.engine.tables.sensors import Ray, SightShape
from articulated_sim.engine.tables.workspace import Workspace


class _Course(NamedTuple):
    """A ray where each cell is a unit square, from where it enters the field's box."""

    ray: Ray
    stop: Number
    slopes: Vec


@inline
def _in_cell(corners: tuple[float, ...], ray: Ray, stop: float) -> tuple[float, Vec]:
    """The cell is at the origin. On each of its triangles, the ray's height over it is linear."""
    (h00, h01, h10, h11), (origin, direction, start) = corners, ray
    nearest, normal = math.inf, origin
    for side, along, across in (1.0, h10 - h00, h11 - h10), (-1.0, h11 - h01, h01 - h00):
        height = origin.z - h00 - along * origin.x - across * origin.y
        distance = height / (along * direction.x + across * direction.y - direction.z)
        beyond = side * (origin.x - origin.y + distance * (direction.x - direction.y))
        hits = (beyond >= -GRAZE) & (distance >= start) & (distance <= min(stop, nearest))
        nearest, normal = where(hits, (distance, Vec(-along, -across, 1.0)), (nearest, normal))
    return nearest, normal


@inline
def _cell_of(field: SightShape, point: Vec) -> tuple[int, int]:
    return min(max(int(point.x), 0), field.rows - 2), min(max(int(point.y), 0), field.nodes - 2)


@inline
def _march(w: Workspace, field: SightShape, course: _Course) -> tuple[float, Vec]:
    (origin, direction, start), stop, slopes = course
    i, j = _cell_of(field, origin + start * direction)
    last_i, last_j = _cell_of(field, origin + stop * direction)
    di, dj, heights, columns = (
        2 * (last_i > i) - 1,
        2 * (last_j > j) - 1,
        w.sight_heights,
        field.nodes,
    )
    x, y = (di > 0) - origin.x, (dj > 0) - origin.y
    while True:
        to_x = where(i == last_i, math.inf, (i + x) * slopes.x)
        to_y = where(j == last_j, math.inf, (j + y) * slopes.y)
        end, k = min(to_x, to_y, stop), field.first + i * columns + j
        corners = heights[k], heights[k + 1], heights[k + columns], heights[k + columns + 1]
        if origin.z + (end if direction.z < 0.0 else start) * direction.z <= max(corners) + GRAZE:
            own = Ray(origin - Vec(i, j, 0.0), direction, max(start - GRAZE, course.ray.start))
            distance, normal = _in_cell(corners, own, end + GRAZE)
            if distance < math.inf:
                return distance, normal
        if (i == last_i) & (j == last_j):
            return math.inf, origin
        i, j, start = i + di * (to_x <= to_y), j + dj * (to_x > to_y), end


@inline
def through_terrain(w: Workspace, field: SightShape, ray: Ray, reach: Number) -> tuple[Number, Vec]:
    """Return the distance and a normal of the first hit, for rays in the field's own frame.

    Rays soon part ways there, so each lane goes by itself.
    """
    half = field.half
    scale = Vec(0.5 * (field.rows - 1) / half.x, 0.5 * (field.nodes - 1) / half.y, 1.0)
    origin, direction = scale * (ray.origin + Vec(half.x, half.y, 0.0)), scale * ray.direction
    low, high = Vec(0.0, 0.0, -half.z), Vec(field.rows - 1.0, field.nodes - 1.0, half.z)
    slopes = slopes_of(direction)
    start, stop = through_box(low - GRAZE, high + GRAZE, origin, slopes)
    start, stop = maximum(start, ray.start), minimum(stop, reach + GRAZE)
    course, distance, normal = (
        _Course(Ray(origin, direction, start), stop, slopes),
        math.inf,
        origin,
    )
    for lane in range(lane_count(w)):
        own = is_lane(w, lane) if lane_count(w) > 1 else True
        if anywhere(own & (start <= stop)):
            found = _march(w, field, in_lane(course, lane))
            distance, normal = where(own, found, (distance, normal))
    return distance, scale * normal

"""From a polygon of candidate points to the four that bear best."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.collision.contacts import emit, fineness
from articulated_sim.engine.physics.language import inline, stage
from articulated_sim.engine.physics.spatial import cross, dot
from articulated_sim.engine.tables.records import Vec
from articulated_sim.engine.tables.shapes import MOST_POINTS
from articulated_sim.engine.tables.workspace import Workspace

_CLEARLY_LESS = 0.99  # so that round-off doesn't choose between the corners of a regular polygon


@inline
def _least_corner(w: Workspace, start: int, count: int, first: int, stop: int, kept: int) -> int:
    """Return which of the corners `first` to `stop`, but for `kept`, adds the least area."""
    least, area = first, math.inf
    for k in range(first, stop):
        point = w.outline[start + k]
        before = w.outline[start + (k - 1 if k else count - 1)]
        after = w.outline[start + (k + 1 if k + 1 < count else 0)]
        ear = cross(point - before, after - point)
        if k != kept and dot(ear, ear) < _CLEARLY_LESS * area:
            least, area = k, dot(ear, ear)
    return least


@stage
def _reduce(w: Workspace, start: int, count: int, fine: float) -> None:
    """Drop the corners that add least area, but keep one that is clearly the deepest."""
    gaps, deepest, widest = w.outline_gaps, 0, -math.inf
    for k in range(count):
        deepest, widest = k if gaps[k] < gaps[deepest] else deepest, max(widest, gaps[k])
    kept, first = deepest if gaps[deepest] < widest - fine else -1, 0
    while count > MOST_POINTS:
        if count > 2 * MOST_POINTS:  # one of each two, so that a round of them halves the polygon
            first = first if first + 1 < count else 0
            dropped = _least_corner(w, start, count, first, first + 2, kept)
            first += 1
        else:
            dropped = _least_corner(w, start, count, 0, count, kept)
        count, kept = count - 1, kept - (kept > dropped)
        for k in range(dropped, count):
            w.outline[start + k], gaps[k] = w.outline[start + k + 1], gaps[k + 1]


@inline
def emit_outline(
    w: Workspace, a: int, b: int, start: int, count: int, normal: Vec, reach: float
) -> None:
    """Add contacts from the points of b at ``w.outline[start:]``, and `w.outline_gaps`."""
    near = 0
    for k in range(count):
        if w.outline_gaps[k] <= reach:
            w.outline[start + near], w.outline_gaps[near] = w.outline[start + k], w.outline_gaps[k]
            near += 1
    if near > MOST_POINTS:
        _reduce(w, start, near, fineness(w, a, b))
    for k in range(min(near, MOST_POINTS)):
        emit(w, a, b, w.outline[start + k], normal, w.outline_gaps[k], reach)

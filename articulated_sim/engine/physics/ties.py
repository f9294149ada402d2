"""Leaving out the limits of a follower that its leader's already keep.

A gripper's fingers usually repeat one range and one top speed. All would be held at once, with
any share of the force, and the solver could not settle on one.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.language import by_precision, maximum, minimum, stage, where
from articulated_sim.engine.physics.spatial import sign
from articulated_sim.engine.tables.workspace import Workspace

_SAME = 1e-7, 1e-3  # rad/s: bounds that are this near differ only by the tie's round-off


@stage
def drop_implied_limits(w: Workspace) -> None:
    slack = by_precision(w.zero, _SAME[0], _SAME[1]) / w.options.dt
    for r in range(len(w.rows)):
        row = w.rows[r]
        if not row.combined or row.stop_term != row.first_term + 2:
            continue
        follower, leader = w.terms[row.first_term], w.terms[row.first_term + 1]
        if follower.relative >= 0 or leader.relative >= 0 or follower.weight * leader.weight == 0.0:
            continue
        k, j, gap = follower.coordinate, leader.coordinate, w.lowest[row.coordinate]
        free = (gap == w.highest[row.coordinate]) & (w.lowest[k] < w.highest[k])
        a = (gap - leader.weight * w.lowest[j]) / follower.weight
        b = (gap - leader.weight * w.highest[j]) / follower.weight
        below = free & (minimum(a, b) > w.lowest[k] - slack)
        above = free & (maximum(a, b) < w.highest[k] + slack)
        w.lowest[k] = where(below, -math.inf, w.lowest[k])
        w.highest[k] = where(above, math.inf, w.highest[k])
        active = w.friction_limit_set[k]
        gone = (below & (active == -2.0)) | (above & (active == 2.0))
        w.friction_limit_set[k] = where(gone, sign(active), active)

"""Bodies that a step sends farther than its search for contacts foresaw, as a blow does."""

from __future__ import annotations

from articulated_sim.engine.physics.collision.contacts import LOOKAHEAD
from articulated_sim.engine.physics.language import inline, stage, where
from articulated_sim.engine.physics.spatial import clip, dot, norm, tiny
from articulated_sim.engine.tables.records import Number, Vec
from articulated_sim.engine.tables.workspace import Workspace


@inline
def _beyond(before: Vec, change: Vec) -> Number:
    """Return how far a new velocity is from any share of the one before."""
    slowing = clip(dot(before, change) / (dot(before, before) + tiny(before.x)), -1.0, 0.0)
    return norm(change - slowing * before)


@stage
def find_lunges(w: Workspace) -> Number:
    """Widen the search around each body that might pass through something. Return if any might."""
    h, found = w.options.dt, w.zero
    for i in range(1, len(w.bodies)):
        body, twist, change = w.bodies[i], w.twists[i], h * w.added_accelerations[i]
        lunge = h * _beyond(twist.linear, change.linear)
        lunge += h * body.extent * _beyond(twist.angular, change.angular)
        passes = lunge > w.lunges[i] + body.thickness
        w.lunges[i], found = (
            where(passes, LOOKAHEAD * lunge, w.lunges[i]),
            where(passes, 1.0, found),
        )
    return found

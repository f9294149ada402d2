"""Bodies that a step sends farther than its search for contacts foresaw, as a blow does."""

from __future__ import annotations

from articulated_sim.engine.physics.collision.broad import list_scenery, overlap
from articulated_sim.engine.physics.collision.contacts import LOOKAHEAD
from articulated_sim.engine.physics.language import anywhere, inline, stage, where
from articulated_sim.engine.physics.spatial import clip, dot, norm, tiny
from articulated_sim.engine.tables.records import Number, Vec
from articulated_sim.engine.tables.shapes import Bounds
from articulated_sim.engine.tables.workspace import Workspace

_DEEPEST = 0.4  # of its thickness: a body that rattles in a closing gap goes in farther each time


@inline
def _beyond(before: Vec, change: Vec) -> Number:
    """Return how far a new velocity is from any share of the one before."""
    slowing = clip(dot(before, change) / (dot(before, before) + tiny(before.x)), -1.0, 0.0)
    return norm(change - slowing * before)


@inline
def _near_scenery(w: Workspace, center: Vec, reach: Number) -> Number:
    box, near = Bounds(center - reach, center + reach), w.zero != 0.0
    for index in range(list_scenery(w, box)):
        near |= overlap(box, w.scenery_nodes[w.near_scenery[index]])
    return near


@stage
def is_jolted(w: Workspace) -> bool:
    """Return whether any body's motion changes enough for `find_lunges` to be worth asking."""
    h, found = w.options.dt, w.zero != 0.0
    for i in range(1, len(w.bodies)):
        body, change = w.bodies[i], w.added_accelerations[i]
        most = h * h * (norm(change.linear) + body.extent * norm(change.angular))
        found |= most > w.lunges[i] + _DEEPEST * body.thickness
    return anywhere(found)


@stage
def find_lunges(w: Workspace) -> Number:
    """Widen the search around each body that might pass through something. Return if any might.

    The twists must be those of the step's start, as the search had them.
    """
    h, found = w.options.dt, w.zero
    for i in range(1, len(w.bodies)):
        body, twist, change = w.bodies[i], w.twists[i], h * w.added_accelerations[i]
        lunge = h * _beyond(twist.linear, change.linear)
        lunge += h * body.extent * _beyond(twist.angular, change.angular)
        passes = lunge > w.lunges[i] + _DEEPEST * body.thickness
        if len(w.solid_groups) == 1 and len(w.scenery_nodes) and anywhere(passes):
            travel = h * (norm(twist.linear) + body.extent * norm(twist.angular)) + lunge
            passes &= _near_scenery(w, w.poses[i].position, body.extent + LOOKAHEAD * travel)
        w.lunges[i], found = (
            where(passes, LOOKAHEAD * lunge, w.lunges[i]),
            where(passes, 1.0, found),
        )
    return found

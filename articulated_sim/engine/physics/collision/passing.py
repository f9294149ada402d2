"""Two convex shapes that move past each other.

A contact that is still open bounds the motion along its normal. Near a corner, the normal of now
would deflect a shape that is going to clear it. So the shapes are advanced to where they would
meet, and the normal is taken there (conservative advancement: Mirtich, 1996).
"""

from __future__ import annotations

from articulated_sim.engine.physics.collision.boxes import touch_boxes
from articulated_sim.engine.physics.collision.contacts import FLUSH, fineness
from articulated_sim.engine.physics.collision.convex import touch_convex
from articulated_sim.engine.physics.collision.meetings import solids_meet
from articulated_sim.engine.physics.collision.rounds import touch_rounds
from articulated_sim.engine.physics.language import inline, stage
from articulated_sim.engine.physics.spatial import cross, dot
from articulated_sim.engine.tables.records import Pose, Vec
from articulated_sim.engine.tables.shapes import BOX, Contact, Placed, is_round
from articulated_sim.engine.tables.workspace import Workspace

_ADVANCES = 4
_HEAD_ON = 1e-4  # the squared sine below which a shape comes straight at its contact

_is_round = inline(is_round)


@inline
def _touch_now(w: Workspace, a: int, b: int) -> None:
    first, second = w.shapes[a].kind, w.shapes[b].kind
    if _is_round(first, second):
        touch_rounds(w, a, b)
    elif first == BOX and second == BOX:
        touch_boxes(w, a, b)
    else:
        touch_convex(w, a, b)


@inline
def _nearest(w: Workspace, first: int) -> Contact:
    nearest = first
    for c in range(first + 1, w.contact_count[0]):
        nearest = c if w.contacts[c].gap < w.contacts[nearest].gap else nearest
    return w.contacts[nearest]


@inline
def _take_back(w: Workspace, first: int, advance: Vec, follows_a: bool) -> None:
    """Give the contacts the gaps of now, and put them on the smaller shape. Drop those passed."""
    kept = first
    for c in range(first, w.contact_count[0]):
        position, normal, gap = w.contacts[c]
        opening = dot(normal, advance)
        if opening >= 0.0 or gap + opening >= 0.0:
            position -= advance - 0.5 * opening * normal if follows_a else 0.5 * opening * normal
            w.contacts[kept], kept = Contact(position, normal, gap + opening), kept + 1
    w.contact_count[0] = kept


@stage(when=solids_meet)
def touch_in_passing(w: Workspace, a: int, b: int) -> None:
    placed, first, flush, done = w.placed[a], w.contact_count[0], FLUSH * fineness(w, a, b), 0.0
    shift = placed.shift - w.placed[b].shift
    for advances in range(_ADVANCES + 1):
        _touch_now(w, a, b)
        if not first < w.contact_count[0] <= len(w.contacts):
            break
        _, normal, gap = _nearest(w, first)
        closing, across = dot(normal, shift), cross(normal, shift)
        decided = gap <= flush or gap >= (1.0 - done) * closing or advances == _ADVANCES
        if decided or dot(across, across) < _HEAD_ON * closing * closing:
            if done:
                sizes = (
                    w.shapes[a].swing + w.shapes[a].radius,
                    w.shapes[b].swing + w.shapes[b].radius,
                )
                _take_back(w, first, done * shift, sizes[0] <= sizes[1])
            break
        done, w.contact_count[0] = done + gap / closing, first
        pose = Pose(placed.pose.rotation, placed.pose.position + done * shift)
        w.placed[a] = Placed(pose, placed.shift, placed.slack)
    w.placed[a] = placed

"""The whole search for contacts."""

from __future__ import annotations

from articulated_sim.engine.physics.collision.boxes import touch_boxes
from articulated_sim.engine.physics.collision.broad import bound_solids, overlap
from articulated_sim.engine.physics.collision.contacts import fill_line
from articulated_sim.engine.physics.collision.convex import touch_convex
from articulated_sim.engine.physics.collision.hulls import touch_plane_with_hull
from articulated_sim.engine.physics.collision.planes import touch_planes
from articulated_sim.engine.physics.collision.rounds import touch_rounds
from articulated_sim.engine.physics.language import entry, inline, stage, trailing_zeros
from articulated_sim.engine.tables.shapes import BOX, CAPSULE, HULL, SPHERE, WORD
from articulated_sim.engine.tables.workspace import Workspace


@inline
def _touch(w: Workspace, a: int, b: int) -> None:
    """Choose as `pair_features` does."""
    first, second = w.shapes[a].kind, w.shapes[b].kind
    if second <= CAPSULE or (first == SPHERE and second != HULL):
        touch_rounds(w, a, b)
    elif first == BOX and second == BOX:
        touch_boxes(w, a, b)
    else:
        touch_convex(w, a, b)


@stage
def _touch_solids(w: Workspace) -> None:
    bound_solids(w)
    words = len(w.nearby) // len(w.shapes)
    for index in range(len(w.solids)):
        a = w.solids[index]
        for word in range(a // WORD, words):
            bits = w.nearby[a * words + word]
            while bits:
                b = word * WORD + trailing_zeros(bits)
                bits &= bits - 1
                if overlap(w.bounds[a], w.bounds[b]):
                    listed = w.contact_count[0]
                    _touch(w, a, b)
                    fill_line(w, listed)


@stage
def find_contacts(w: Workspace) -> None:
    """List the contacts, sorted by pair, from the bodies' poses and twists."""
    w.contact_count[0] = 0
    index = touch_planes(w, 0)
    while index < len(w.plane_pairs):
        (a, b), listed = w.plane_pairs[index], w.contact_count[0]
        touch_plane_with_hull(w, a, b)
        fill_line(w, listed)
        index = touch_planes(w, index + 1)
    if len(w.solids):
        _touch_solids(w)


@entry
def search(w: Workspace) -> int:
    """Do as `find_contacts`, and return how many there are."""
    find_contacts(w)
    return w.contact_count[0]

"""Contact points from one step to the next: their axes, their velocities and their forces."""

from __future__ import annotations

import math

from articulated_sim.engine.kernels.algebra import (
    cross,
    dot,
    fill,
    motion_at,
    norm,
    sign,
    transpose,
)
from articulated_sim.engine.kernels.language import anywhere, inline, stage, where
from articulated_sim.engine.records import Mat, Number, Vec
from articulated_sim.engine.tables import Workspace

_HAIR = 1e-5  # m
# m/s and rad/s. Faster contact is solved less exactly, and must find its way back down.
_SLIDING, _ROLLING = 1e-3, 1e-2


@inline
def contact_count(w: Workspace) -> int:
    return min(w.contact_count[0], len(w.contacts))


@inline
def contact_bodies(w: Workspace, c: int) -> tuple[int, int]:
    return w.shapes[w.contact_pairs[c].a].body, w.shapes[w.contact_pairs[c].b].body


@inline
def relative_motion(w: Workspace, c: int, motions: Number) -> Vec:
    """Return b's velocity or added acceleration at a contact, less a's, in the contact's axes."""
    (a, b), point = contact_bodies(w, c), w.contacts[c].position
    on_a = motion_at(motions[a], point - w.poses[a].position).linear
    on_b = motion_at(motions[b], point - w.poses[b].position).linear
    return transpose(w.contact_axes[c]) @ (on_b - on_a)


@inline
def _axes(normal: Vec) -> Mat:
    """Complete a unit vector to a frame with no branch (Duff et al., 2017)."""
    side = sign(normal.z)
    slant = -normal.x / (side + normal.z)
    tangent = Vec(1.0 + side * slant * normal.x, side * slant * normal.y, -side * normal.x)
    return Mat(normal, tangent, cross(normal, tangent))


@inline
def _pair(w: Workspace, c: int) -> float:
    return float(w.contact_pairs[c].a * len(w.shapes) + w.contact_pairs[c].b)


@inline
def _inherit(w: Workspace, old: int, first: int, stop: int, same_pair: Number) -> None:
    """Give an old contact's force to the nearest of the new ones in that range."""
    nearest, heir = w.zero + math.inf, w.zero - 1.0
    for c in range(first, stop):
        offset = w.contacts[c].position - w.old_points[old]
        distance = where(w.contacts[c].gap < math.inf, dot(offset, offset), math.inf)
        nearest, heir = (
            where(distance < nearest, distance, nearest),
            where(distance < nearest, c, heir),
        )
    for c in range(first, stop):
        force = transpose(w.contact_axes[c]) @ w.old_forces[old]
        w.contact_starts[c] += where(same_pair & (heir == c), force, 0.0)


@inline
def _find_rooms(w: Workspace, first: int, stop: int) -> None:
    """Say how far each of a pair's points may close.

    An impact leaves flat faces a little askew. A gripped block would then be wedged between two
    corners, and swing about them for ever. So beside a point that bears, a hair's gap is closed.
    """
    (a, b), bearing = contact_bodies(w, first), w.zero
    spin = w.twists[a].angular - w.twists[b].angular
    for c in range(first, stop):
        bearing += where(w.contact_starts[c].x > 0.0, 1.0, 0.0)
    for c in range(first, stop):
        others, gap = bearing - where(w.contact_starts[c].x > 0.0, 1.0, 0.0), w.contacts[c].gap
        rests = (others > 0.0) & (norm(w.contact_rates[c]) < _SLIDING) & (norm(spin) < _ROLLING)
        w.contact_rooms[c] = where(gap > where(rests, _HAIR, 0.0), gap, 0.0)


@stage
def prepare_contacts(w: Workspace) -> None:
    """Measure the contacts that were found, and start them from the last step's forces."""
    count = contact_count(w)
    for c in range(count):
        w.contact_axes[c], w.contact_starts[c] = _axes(w.contacts[c].normal), 0.0
        w.contact_rates[c] = relative_motion(w, c, w.twists)
    old = first = 0
    while first < count:  # both lists are sorted by pair
        stop, pair = first + 1, _pair(w, first)
        while stop < count and _pair(w, stop) == pair:
            stop += 1
        while anywhere(old < w.old_contact_count[0]):
            known = old < w.old_contact_count[0]  # a lane that was reset has none
            if not anywhere(known & (w.old_pairs[old] <= pair)):
                break
            _inherit(w, old, first, stop, known & (w.old_pairs[old] == pair))
            old += 1
        _find_rooms(w, first, stop)
        first = stop


@stage
def remember_contacts(w: Workspace) -> None:
    """Keep the forces of the contacts and the rows, for the next step to start from."""
    kept = 0
    for c in range(contact_count(w)):
        if anywhere(w.bond_efforts[c].x > 0.0):
            w.old_pairs[kept], w.old_points[kept] = _pair(w, c), w.contacts[c].position
            w.old_forces[kept] = w.contact_axes[c] @ w.bond_efforts[c]
            kept += 1
    w.old_contact_count[0] = kept
    fill(w.old_row_efforts, 0.0)
    for j in range(w.active_rows[len(w.rows)]):
        r = w.active_rows[j]
        w.old_row_efforts[r] = where(w.row_dependent[j] != 0.0, 0.0, w.needs[w.rows[r].coordinate])

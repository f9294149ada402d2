"""Contact points from one step to the next: their axes, their velocities and their forces."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.contact.surfaces import contact_axes
from articulated_sim.engine.physics.islands import contact_bodies, contact_count, touches
from articulated_sim.engine.physics.language import anywhere, inline, lane_count, stage, where
from articulated_sim.engine.physics.spatial import (
    copy,
    cross,
    dot,
    motion_at,
    tiny,
    transpose,
)
from articulated_sim.engine.tables.records import Number, Spatial, Vec
from articulated_sim.engine.tables.shapes import POINT
from articulated_sim.engine.tables.workspace import Workspace


@inline
def relative_in_world(w: Workspace, c: int, motions: Number) -> Vec:
    """Return b's velocity or added acceleration at a contact, less a's."""
    (a, b), point = contact_bodies(w, c), w.contacts[c].position
    if w.contact_kinds[c] != POINT:
        return motions[b].angular - motions[a].angular
    on_a = motion_at(motions[a], point - w.poses[a].position).linear
    return motion_at(motions[b], point - w.poses[b].position).linear - on_a


@inline
def relative_motion(w: Workspace, c: int, motions: Number) -> Vec:
    """Do as `relative_in_world`, in the contact's axes."""
    return transpose(w.contact_axes[c]) @ relative_in_world(w, c, motions)


@inline
def contact_wrench(w: Workspace, c: int, force: Vec, about: Vec) -> Spatial:
    """Return what a contact's force, in its axes, does to b about a point."""
    world = w.contact_axes[c] @ force
    if w.contact_kinds[c] != POINT:
        return Spatial(0.0 * world, world)
    return Spatial(world, cross(w.contacts[c].position - about, world))


@inline
def pair_key(w: Workspace, c: int) -> float:
    """Return a number that rises along the list, and is shared by one kind of one pair."""
    a, b = w.contact_pairs[c]
    return float((min(a, b) * len(w.shapes) + max(a, b)) * 3 + w.contact_kinds[c])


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
        inherits = same_pair & (heir == c)
        if anywhere(inherits):
            x, y, z = axes = w.contact_axes[c]
            force = transpose(axes) @ w.old_forces[old]
            force /= Vec(dot(x, x), dot(y, y), dot(z, z)) + tiny(w.zero)
            w.contact_forces[c] += where(inherits, force, 0.0)


@stage
def prepare_contacts(w: Workspace) -> None:
    """Measure the contacts that were found, and start them from the last step's forces."""
    count = contact_count(w)
    for c in range(count):
        w.contact_axes[c], w.contact_forces[c] = contact_axes(w, c), 0.0
        w.contact_rates[c] = relative_motion(w, c, w.twists)
    old, first, borne = 0, 0, w.zero
    while first < count:  # both lists are sorted by pair
        stop, pair = first + 1, pair_key(w, first)
        while stop < count and pair_key(w, stop) == pair:
            stop += 1
        old = old if lane_count(w) == 1 else 0  # each lane has its own list
        while anywhere(old < w.old_contact_count[0]):
            known = old < w.old_contact_count[0]
            if not anywhere(known & (w.old_pairs[old] <= pair)):
                break
            if anywhere(known & (w.old_pairs[old] == pair)):
                _inherit(w, old, first, stop, known & (w.old_pairs[old] == pair))
            old += 1
        if w.contact_kinds[first] == POINT:
            borne = w.zero
            for c in range(first, stop if w.options.resistances else 0):
                borne += w.contact_forces[c].x
        else:  # a resistance is bounded by what its pair bore in the last step
            _, y, z = w.contact_forces[first]
            w.contact_forces[first] = Vec(borne, y, z)
        first = stop


@stage(when=touches)
def press_bodies(w: Workspace, loaded: bool) -> None:
    """Add the contact forces to the bias forces: to new ones if `loaded`, else for the last."""
    if loaded:
        copy(w.bias_forces, w.unpressed_forces)
    else:
        copy(w.unpressed_forces, w.bias_forces)
    for c in range(contact_count(w)):
        (a, b), own = contact_bodies(w, c), w.contact_forces[c]
        if anywhere(dot(own, own) != 0.0):
            w.bias_forces[a] += contact_wrench(w, c, own, w.poses[a].position)
            w.bias_forces[b] -= contact_wrench(w, c, own, w.poses[b].position)


@stage
def remember_contacts(w: Workspace) -> None:
    """Keep the forces of the contacts, for the next step to start from."""
    kept = 0
    for c in range(contact_count(w)):
        if anywhere(w.borne_forces[c].x > 0.0):
            w.old_pairs[kept], w.old_points[kept] = pair_key(w, c), w.contacts[c].position
            w.old_forces[kept] = w.contact_axes[c] @ w.borne_forces[c]
            kept += 1
    w.old_contact_count[0] = kept

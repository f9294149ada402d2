"""Trial steps, which find the present accelerations and forces for queries and sensors."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.collision.search import find_contacts
from articulated_sim.engine.physics.contact.law import write_contact_laws
from articulated_sim.engine.physics.contact.points import pair_key, relative_in_world
from articulated_sim.engine.physics.integrators import prepare_instant, solve_prepared
from articulated_sim.engine.physics.islands import contact_count, is_crowded
from articulated_sim.engine.physics.kinematics import move_bodies, place_bodies
from articulated_sim.engine.physics.language import entry, packed, stage, where
from articulated_sim.engine.physics.motion import displace
from articulated_sim.engine.physics.spatial import copy, dot, transpose
from articulated_sim.engine.physics.step import begin_step
from articulated_sim.engine.tables.contact import Ahead
from articulated_sim.engine.tables.records import MIDPOINT, Vec
from articulated_sim.engine.tables.workspace import Workspace


@stage
def _look_ahead(w: Workspace) -> int:
    """Note the contacts half a step on, where the midpoint rule finds them. Return their count."""
    c = packed(w)
    displace(w, c.velocities, 0.5 * w.options.dt)
    place_bodies(w)
    move_bodies(w)
    find_contacts(w)
    for k in range(contact_count(w)):
        (position, normal, gap), rate = w.contacts[k], relative_in_world(w, k, w.twists)
        position = where(gap < math.inf, position, math.inf)
        w.contacts_ahead[k] = Ahead(int(pair_key(w, k)), position, rate, dot(normal, rate))
    copy(c.start_positions, c.positions)
    return contact_count(w)


@stage
def _take_rates_ahead(w: Workspace, count: int) -> None:
    """Give each contact the rates of the nearest of its pair's points ahead.

    A rolling contact's force comes of how far its rate has drifted since it was last solved, and
    at the present pose that is only half a step ago.
    """
    first = 0
    for k in range(contact_count(w)):  # both lists are sorted by pair
        least, key = w.zero + math.inf, int(pair_key(w, k))
        while first < count and w.contacts_ahead[first].pair < key:
            first += 1
        for j in range(first, count):
            ahead = w.contacts_ahead[j]
            if ahead.pair != key:
                break
            apart = ahead.position - w.contacts[k].position
            nearer = dot(apart, apart) < least
            _, y, z = transpose(w.contact_axes[k]) @ ahead.rate
            least = where(nearer, dot(apart, apart), least)
            w.contact_rates[k] = where(nearer, Vec(ahead.parting, y, z), w.contact_rates[k])
    write_contact_laws(w)


@entry
def probe(w: Workspace) -> None:
    """Solve for the present accelerations, which scratch then holds. It spoils the state."""
    begin_step(w)
    count = _look_ahead(w) if len(w.contacts) and w.options.integrator == MIDPOINT else 0
    for _ in range(3 if w.options.loads else 1):
        if count and is_crowded(w):
            break
        prepare_instant(w)
        if len(w.contacts) and count and not is_crowded(w):
            _take_rates_ahead(w, count)
        solve_prepared(w)
    w.charting[0] = 0

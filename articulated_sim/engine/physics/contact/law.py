"""The force of a contact, with u its velocity at the end of the step, and k and T its island's.

    normal = max(0, k (depth - T u))                     a spring and a damper
    shear  = the last step's - k T u, cut to mu normal   an elastic anchor, which cannot creep

All contacts of an island have the same k, so they share a load as the parts of a real body do.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim.engine.physics.contact.points import press_bodies, relative_motion
from articulated_sim.engine.physics.contact.surfaces import contact_surface
from articulated_sim.engine.physics.islands import body_island, contact_bodies, is_pile, touches
from articulated_sim.engine.physics.language import (
    by_precision,
    inline,
    maximum,
    minimum,
    sqrt,
    stage,
    where,
)
from articulated_sim.engine.physics.smoothing import Branch, constant, greater, per_rest
from articulated_sim.engine.physics.spatial import clip, dot, tiny
from articulated_sim.engine.tables.contact import SLOP, ContactLaw, ContactState
from articulated_sim.engine.tables.records import Mat, Number, Vec
from articulated_sim.engine.tables.shapes import POINT
from articulated_sim.engine.tables.workspace import Workspace

G = 9.81  # m/s^2: weighs an island, whatever the world's gravity
_OVERLOAD = 5.0  # sinks: a blow or a grip that would press farther stiffens the island,
_STIFFEST = 1e4  # by up to this
_DAMPING = 30.0  # the least ``k T h`` over the island's mass: no step is short enough to ring
_BOUNCE_THRESHOLD = 0.1  # m/s: slower impacts don't bounce, so that bodies come to rest
_LEAST_MASS = 1e-4  # of the island's: for a link that is next to massless

# A contact may miss its law by a share of its island's speed, if that is a share of its force too.
_LEEWAY, _LATE_LEEWAY = 1e-4, 1e-2  # the last for a pile, or an impact that needs several trials
_ROUND_OFF = 1e-14, 1e-6  # of the island's greatest force


@inline
def _reduced_mass(w: Workspace, c: int, least: Number) -> Number:
    (a, b), inverse = contact_bodies(w, c), w.zero
    for i in a, b:
        if w.body_assemblies[i]:
            inverse += 1.0 / maximum(w.masses[i], least)
    return 1.0 / inverse


@inline
def _clearance(w: Workspace, c: int, relaxation: float) -> Number:
    """Return the speed of approach at which a contact begins to press."""
    gap, slop = w.contacts[c].gap, SLOP * w.options.sink
    return where(
        gap > 0.0, minimum(gap, 1e3) / w.options.dt, where(gap > -slop, gap / relaxation, 0.0)
    )


@inline
def _relaxation(w: Workspace) -> float:
    """Return T."""
    h = w.options.dt
    return max(h, _DAMPING * w.options.sink / (G * h))


@inline
def _write_island_laws(w: Workspace, island: int) -> None:
    h, span, mass = w.options.dt, w.island_contacts[island], w.island_masses[island] + tiny(w.zero)
    relaxation, hardest, fastest = _relaxation(w), w.zero, w.zero
    for j in range(span.first, span.stop):
        c = w.listed_contacts[j]
        rate, last = w.contact_rates[c], w.contact_forces[c].x
        w.contact_masses[c] = rho = _reduced_mass(w, c, _LEAST_MASS * mass)
        blow = -(rate.x + _clearance(w, c, math.inf)) * rho / h
        hardest = maximum(hardest, maximum(last, blow))
        fastest = maximum(fastest, where((last > 0.0) | (blow > 0.0), dot(rate, rate), 0.0))
    w.island_speeds[island], w.island_forces[island] = sqrt(fastest), hardest
    load = clip(hardest / _OVERLOAD, G * mass, _STIFFEST * G * mass)
    softness = w.options.sink / (load * relaxation * h)
    for j in range(span.first, span.stop):
        c = w.listed_contacts[j]
        friction, restitution = contact_surface(w, c)
        rate, last, own = w.contact_rates[c], w.contact_forces[c], softness / w.contact_weights[c]
        clearance = _clearance(w, c, relaxation)
        bounces = (rate.x < -maximum(clearance, _BOUNCE_THRESHOLD)) & (restitution > 0.0)
        approach = rate.x + where(bounces, restitution * rate.x, clearance)
        pressing = -approach / h if w.contact_kinds[c] == POINT else own * last.x
        rest = Vec(pressing, own * last.y - rate.y / h, own * last.z - rate.z / h)
        w.contact_laws[c] = ContactLaw(rest, where(bounces, 0.0, own), own, w.zero + friction)
        w.island_bounces[island] = where(bounces, 1.0, w.island_bounces[island])


@stage
def write_contact_laws(w: Workspace) -> None:
    """Give each contact its law for this step. The islands must have been found."""
    for island in range(w.island_count[0]):
        w.island_masses[island] = w.island_bounces[island] = 0.0
    for i in range(1, len(w.bodies)):
        w.island_masses[body_island(w, i)] += w.masses[i]
    for island in range(w.island_count[0]):
        _write_island_laws(w, island)


@stage(when=touches)
def stop_bouncing(w: Workspace, island: int, due: Number) -> None:
    """Make an island's impacts inelastic. Wedged bodies cannot all rebound as each would alone."""
    span = w.island_contacts[island]
    for j in range(span.first, span.stop):
        c = w.listed_contacts[j]
        law, approach = w.contact_laws[c], w.contact_rates[c].x + _clearance(w, c, _relaxation(w))
        pressing = -approach / w.options.dt if w.contact_kinds[c] == POINT else law.rest.x
        rest = Vec(pressing, law.rest.y, law.rest.z)
        inelastic = ContactLaw(rest, law.softness, law.softness, law.friction)
        w.contact_laws[c] = where(due != 0.0, inelastic, law)


class Tangent(NamedTuple):
    """A point of a contact's law, and how fast the force falls with the acceleration there."""

    point: ContactState
    stiffness: Mat


@inline
def touch_law(
    w: Workspace, c: int, state: ContactState, smoothing: Number, lagged: Number = False
) -> Tangent:
    """Return the point of the rounded law that has the same z as a state; see `smoothing.py`.

    The stiffness of a sliding contact is not symmetric, since pressing harder also drags harder.
    Where `lagged`, that is left out.
    """
    law, rho, zero = w.contact_laws[c], w.contact_masses[c], w.zero
    rounding = where(w.contacts[c].gap < math.inf, 4.0 * rho * smoothing, 0.0)
    z = state.force - rho * state.acceleration
    wanted, rate = z + rho * law.rest, 1.0 / (1.0 + rho * law.normal_softness)
    spring = Branch(rate * wanted.x, rate, rate * rho * law.normal_softness)
    normal, rate = greater(spring, constant(zero), rounding), 1.0 / (1.0 + rho * law.softness)

    # The anchor's pull, of length n, is cut to the grip r: (|n + r| - |n - r|) / 2, rounded.
    n, r = (
        rate * sqrt(wanted.y * wanted.y + wanted.z * wanted.z + tiny(zero)),
        law.friction * normal.force,
    )
    outer = sqrt((n + r) * (n + r) + rounding)
    inner = sqrt((n - r) * (n - r) + rounding) + tiny(zero)
    share = 2.0 * r / (outer + inner)
    force = Vec(normal.force, share * rate * wanted.y, share * rate * wanted.z)

    by_pull = 0.5 * ((n + r) / outer - (n - r) / inner)
    by_grip = 0.5 * ((n + r) / outer + (n - r) / inner)
    y, z_, rest = rate * wanted.y / n, rate * wanted.z / n, rate * rho * law.softness
    firmness = per_rest(rest + rate * (1.0 - by_pull))
    pressing = rho * normal.rate * per_rest(normal.rest)
    along = rho * rate * by_pull * firmness
    around = rho * rate * share * per_rest(rest + rate * (1.0 - share))
    dragging, more = (
        law.friction * by_grip * firmness * pressing * where(lagged, 0.0, 1.0),
        along - around,
    )
    stiffness = Mat(
        Vec(pressing, dragging * y, dragging * z_),
        Vec(zero, around + more * y * y, more * y * z_),
        Vec(zero, more * y * z_, around + more * z_ * z_),
    )
    return Tangent(ContactState(force, (1.0 / rho) * (force - z)), stiffness)


@inline
def within_cone(force: Vec, friction: Number) -> Vec:
    normal = maximum(force.x, 0.0)
    shear = sqrt(force.y * force.y + force.z * force.z + tiny(normal))
    share = minimum(1.0, friction * normal / shear)
    return Vec(normal, share * force.y, share * force.z)


@inline
def trial_state(w: Workspace, c: int) -> ContactState:
    return ContactState(w.contact_forces[c], w.contact_accelerations[c])


@stage(when=touches)
def judge_contacts(w: Workspace, island: int, trial: int, spare: Number) -> Number:
    """Return the speed by which an island's trial misses, beyond its leeway and `spare`.

    It also notes the misfit. The first trial has the last step's forces, and no leeway: a steady
    slide would not answer to a small change of its state.
    """
    h, span, worst, total = w.options.dt, w.island_contacts[island], w.zero, w.zero
    noise = by_precision(worst, _ROUND_OFF[0], _ROUND_OFF[1]) * w.island_forces[island]
    speed, pile = w.island_speeds[island], is_pile(w, island)
    share = _LATE_LEEWAY if trial > 2 else _LEEWAY if trial == 2 else 0.0
    for j in range(span.first, span.stop):
        c = w.listed_contacts[j]
        w.contact_accelerations[c] = relative_motion(w, c, w.added_accelerations)
        law, force, per_mass = w.contact_laws[c], w.contact_forces[c], 1.0 / w.contact_masses[c]
        lawful = touch_law(w, c, trial_state(w, c), w.zero).point.force
        w.borne_forces[c] = where(lawful.x > 0.0, within_cone(force, law.friction), 0.0)
        error = force - lawful
        leeway = _LATE_LEEWAY * speed if pile else share * minimum(speed, h * lawful.x * per_mass)
        miss = h * per_mass * (sqrt(dot(error, error)) - noise) - leeway - spare
        rebound = where(law.normal_softness == 0.0, h * per_mass * (abs(error.x) - noise), 0.0)
        worst = maximum(
            worst, where(miss == miss, miss if pile else maximum(miss, rebound), math.inf)
        )
        total += per_mass * dot(error, error)
    w.contact_misfit[0] = total
    return worst


@inline
def _between(w: Workspace, c: int, share: Number) -> ContactState:
    iterate, trial = w.contact_iterates[c], trial_state(w, c)
    moved = where(share == 1.0, trial, iterate + share * (trial - iterate))
    return where(share == 0.0, iterate, moved)


@stage(when=touches)
def contact_misfit(w: Workspace, island: int, share: Number, smoothing: Number) -> Number:
    """Return the sum of ``|f - P(z)|^2 / rho``, that share of the way from iterate to trial."""
    span, total = w.island_contacts[island], w.zero
    for j in range(span.first, span.stop):
        c = w.listed_contacts[j]
        state = _between(w, c, share)
        error = state.force - touch_law(w, c, state, smoothing).point.force
        total += dot(error, error) / w.contact_masses[c]
    return total


@stage(when=touches)
def move_contacts(w: Workspace, island: int, share: Number) -> None:
    span = w.island_contacts[island]
    for j in range(span.first, span.stop):
        c = w.listed_contacts[j]
        w.contact_iterates[c] = _between(w, c, share)


@stage(when=touches)
def project_contacts(w: Workspace, island: int, due: Number) -> None:
    """Where `due`, give an island's contacts the forces in their cones nearest to the iterate."""
    span = w.island_contacts[island]
    for j in range(span.first, span.stop):
        c = w.listed_contacts[j]
        force = within_cone(w.contact_iterates[c].force, w.contact_laws[c].friction)
        w.contact_forces[c] = where(due != 0.0, force, w.contact_forces[c])
    press_bodies(w, False)

"""Keeping the books of energy, for the steps in which a solve or the integrator may not.

Over a step, an island's energy should change by the work of its forces at the mean velocity, and
contacts, limits and friction should do none. A step that ended short of the tolerance, a rebound,
or a turn of a tenth of a radian can break that. Then the island's velocities are scaled to fit.
If even that is not enough, the island stays where it was, at rest.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.aba import is_set
from articulated_sim.engine.physics.islands import body_island, find_islands
from articulated_sim.engine.physics.kinematics import load_bodies, move_bodies, place_bodies
from articulated_sim.engine.physics.language import (
    anywhere,
    inline,
    maximum,
    minimum,
    packed,
    sqrt,
    stage,
    where,
)
from articulated_sim.engine.physics.motion import displace
from articulated_sim.engine.physics.spatial import (
    clip,
    copy,
    dot,
    fill,
    power,
    rigid_force,
    tiny,
)
from articulated_sim.engine.tables.contact import SLOP
from articulated_sim.engine.tables.records import MIDPOINT, TREE, Energy, Number
from articulated_sim.engine.tables.workspace import Workspace

FAST = 0.1  # rad in a step: the midpoint rule then errs by about 1e-4 of the energy
UNSETTLED = 2e-4  # rad in a step: about as much, if the mean velocity is off by this
_JARRED = 4e-5  # the same with contacts, whose blows come step after step
_MOST_SCALE = 1.05
_SLIGHT = 1e-3  # rad or m in a step
_WILD = 1.0  # rad in a step: what moves this fast, and misses by as much, has no books to keep
_RECKONED = 0.01  # of the speed at the end: scaling mends a wild one, until round-off has the say
_ABSURD = 1e15  # N or N m: such an input is left to diverge, which is an error
_ROUND_OFF = 1e-5  # of the energy of flight


@inline
def most_lag(w: Workspace) -> float:
    return _JARRED if len(w.contacts) else UNSETTLED


@inline
def is_pushed_off(w: Workspace, island: int) -> Number:
    """Return whether an island's contacts do work, as on what still parts from the last impact."""
    h, contacts = w.options.dt, w.island_contacts[island]
    work = -0.5 * w.island_masses[island] * h * h * dot(w.gravity[0], w.gravity[0])
    for j in range(contacts.first, contacts.stop):
        c = w.listed_contacts[j]
        force, rate = w.contact_forces[c], w.contact_rates[c]
        work += h * dot(force, rate + 0.5 * h * w.contact_accelerations[c])
        work -= w.options.sink * force.x  # what its spring may give back
    return work > 0.0


@inline
def _open_account(w: Workspace, island: int, due: Number) -> None:
    """Say whether an island is audited, and take off the work that its passive forces did."""
    h, span, contacts = w.options.dt, w.island_coordinates[island], w.island_contacts[island]
    before = after = driving = w.zero  # powers, at the step's start and at its end
    doubtful, fastest = w.miss[0] > w.options.tolerance, w.zero
    if w.options.integrator == MIDPOINT and len(w.contacts):
        doubtful |= is_pushed_off(w, island)
    for j in range(span.first, span.stop):
        k = w.listed_coordinates[j]
        start = w.start_velocities[k]
        end = start + h * w.accelerations[k]
        passive = w.friction_limit_efforts[k] + w.drive_efforts[k] - w.efforts[k]
        before, after = before + passive * start, after + passive * end
        driving, fastest = driving + w.efforts[k] * end, maximum(fastest, abs(start))
        fastest = maximum(fastest, _RECKONED * abs(end))
        due = where(minimum(abs(w.drive_pushes[k]), w.max_effort[k]) < _ABSURD, due, 0.0)
        doubtful |= (w.restitution[k] > 0.0) & (w.friction_limit_efforts[k] != 0.0)
        if w.options.integrator == MIDPOINT and w.roles[k] == TREE:
            turn = h * w.unrest[k] * maximum(abs(start), abs(end))
            lag = abs(0.5 * (start + end) - w.velocities[k])
            doubtful |= (turn > FAST) | (h * lag > most_lag(w))
    bears = w.zero
    for j in range(contacts.first, contacts.stop):
        c = w.listed_contacts[j]
        force, rate = w.contact_forces[c], w.contact_rates[c]
        before += dot(force, rate)
        after += dot(force, rate + h * w.contact_accelerations[c])
        bears = where(force.x > 0.0, 1.0, bears)
        doubtful |= w.contact_laws[c].normal_softness == 0.0
    w.audited[island] = where(doubtful, due, 0.0)
    passive = 0.5 * (before + after)
    if w.options.integrator != MIDPOINT:
        passive = minimum(passive, after)  # Euler's rule moves with the velocity at the end
    wild = h * minimum(fastest, minimum(w.miss[0], w.island_misses[island])) > _WILD
    w.excesses[island], w.flights[island] = where(wild, math.inf, h * maximum(passive, 0.0)), 0.0
    w.drive_works[island], w.bearing[island] = 0.5 * h * driving, bears
    w.braking_works[island] = 0.5 * h * minimum(after + maximum(before, 0.0), 0.0)
    w.unparted[island] = math.nan


@stage
def audit_work(w: Workspace, due: Number) -> None:
    """After a solve, where `due`, note the work each island was given. It spoils velocities."""
    c, h = packed(w), w.options.dt
    if not len(w.contacts):
        find_islands(w)
    for j in range(len(w.links) if w.options.link_wrenches else 0):
        due = where(power(w.link_wrenches[j], w.link_wrenches[j]) < _ABSURD**2, due, 0.0)
    for island in range(w.island_count[0]):
        _open_account(w, island, due)
    w.auditing[0] = 1
    if w.options.integrator != MIDPOINT:
        return
    load_bodies(w)
    for k in range(len(c.positions)):
        c.velocities[k] = c.start_velocities[k] + 0.5 * h * c.accelerations[k]
    move_bodies(w)
    for i in range(1, len(w.bodies)):
        force = w.bias_forces[i] + rigid_force(w.masses[i], w.moments[i], w.added_accelerations[i])
        w.excesses[body_island(w, i)] -= h * power(w.twists[i], force)
        weight = (w.masses[i] * w.bodies[i].gravity) * w.gravity[0]
        w.flights[body_island(w, i)] += h * (force.linear + weight)


@stage
def _measure_energies(w: Workspace) -> None:
    place_bodies(w)
    load_bodies(w)
    fill(w.energies, 0.0)
    for i in range(1, len(w.bodies)):
        mass, moments, twist = w.masses[i], w.moments[i], w.twists[i]
        momentum = rigid_force(mass, moments, twist)
        height = dot(mass * w.poses[i].position + moments.first, w.bodies[i].gravity * w.gravity[0])
        kinetic = 0.5 * power(twist, momentum)
        w.energies[body_island(w, i)] += Energy(kinetic, -height, mass, momentum.linear)


@stage
def note_heights(w: Workspace, due: Number) -> None:
    """Before overlaps are parted where `due`, note the move and the potential energy."""
    copy(packed(w).accelerations, packed(w).partings)
    _measure_energies(w)
    for island in range(w.island_count[0]):
        w.unparted[island] = where(due != 0.0, w.energies[island].potential, math.nan)


@inline
def _scale(work: Number, excess: Number) -> Number:
    """Drives do less work on a slower motion, so solve ``s^2 - 1 + excess = work (s - 1)``."""
    work = clip(work, 0.0, 1.0)
    root = sqrt(maximum((2.0 - work) * (2.0 - work) - 4.0 * excess, 0.0))
    return where(excess < 1.0 - work + 0.25 * work * work, 0.5 * (work + root), 0.0)


@inline
def _forget(w: Workspace, island: int, worlds: Number) -> None:
    """Leave the next step none of the forces that an island was halted for."""
    span, contacts = w.island_coordinates[island], w.island_contacts[island]
    for j in range(span.first, span.stop):
        k = w.listed_coordinates[j]
        for table in w.last_accelerations, w.loads, w.efforts, w.limit_efforts, w.friction_efforts:
            table[k] = where(worlds, 0.0, table[k])
    for j in range(contacts.first, contacts.stop):
        c = w.listed_contacts[j]
        w.borne_forces[c] = where(worlds, 0.0, w.borne_forces[c])


@inline
def _keep_parting(w: Workspace, island: int, worlds: Number) -> None:
    """In those worlds, write a short parting of an island's true overlaps to `tangents`."""
    span, contacts = w.island_coordinates[island], w.island_contacts[island]
    gap, longest = w.zero, w.zero + FAST
    for j in range(contacts.first, contacts.stop):
        gap = minimum(gap, w.contacts[w.listed_contacts[j]].gap)
    worlds &= is_set(w.unparted[island]) & (gap < -SLOP * w.options.sink)
    for j in range(span.first, span.stop):
        longest = maximum(longest, abs(w.partings[w.listed_coordinates[j]]))
    for j in range(span.first, span.stop):
        k = w.listed_coordinates[j]
        move = FAST / longest * w.partings[k]
        w.tangents[k] = where(worlds & (abs(move) < math.inf), move, 0.0)


@inline
def _rescale(w: Workspace, island: int) -> None:
    """Take an island's excess away. In free flight, its centre of mass keeps to Newton's law."""
    span, members = w.island_coordinates[island], w.island_assemblies[island]
    energy, assembly = w.energies[island], w.listed_assemblies[members.first]
    flies = w.assemblies[assembly].floats != 0 and members.stop == members.first + 1
    per_mass = where(flies & (w.bearing[island] == 0.0), 1.0 / (energy.mass + tiny(w.zero)), 0.0)
    drift = due_drift = per_mass * energy.momentum
    if w.options.integrator == MIDPOINT:
        due_drift = per_mass * w.flights[island]
    excess = w.excesses[island] + 0.5 * energy.mass * dot(due_drift - drift, due_drift + drift)
    kinetic, most = energy.kinetic - 0.5 * dot(drift, energy.momentum), w.zero + _MOST_SCALE
    driving, travel, due = w.zero, w.zero, w.audited[island] != 0.0
    missed, stirred = w.miss[0] > w.options.tolerance, w.zero != 0.0
    for j in range(span.first, span.stop):
        k = w.listed_coordinates[j]
        driving += 0.5 * w.options.dt * w.efforts[k] * w.velocities[k]
        kinetic += 0.5 * w.armature[k] * w.velocities[k] * w.velocities[k]
        travel = maximum(travel, abs(w.positions[k] - w.start_positions[k]))
        stirred |= w.start_velocities[k] != 0.0
        most = minimum(most, w.max_velocity[k] / abs(w.velocities[k]))
    finite = abs(kinetic) + abs(excess) < math.inf
    kinetic = maximum(kinetic, tiny(kinetic))
    if w.options.charts:  # a torque's work in a chart is too rough to add energy by
        most = where(driving != 0.0, minimum(most, 1.0), most)
    excess += maximum(w.drive_works[island] - driving, 0.0)  # limits and loops have had their say
    driving = minimum(driving, maximum(driving + w.braking_works[island], 0.0))
    # What parting has lifted is paid for if it can be, and else is free after a sound solve.
    lift = where(is_set(w.unparted[island]) & ~missed, energy.potential - w.unparted[island], 0.0)
    excess -= where(_scale(driving / kinetic, excess / kinetic) > 0.0, 0.0, maximum(lift, 0.0))
    scale = minimum(_scale(driving / kinetic, excess / kinetic), most)
    fall = w.options.dt * w.options.dt * dot(w.gravity[0], w.gravity[0])
    slack = energy.mass * (0.25 * fall + _ROUND_OFF * dot(due_drift, due_drift))
    flung = (travel > _WILD) & (scale < 0.5)  # by a motion that it is not to keep
    overdrawn = finite & (scale == 0.0) & (excess + driving > kinetic + slack)
    # A halt from rest would come again in every step. So a slight, sound step stands, and so does
    # the parting of an overlap that may be what jams it.
    halts = ((~finite | flung) & missed) | (overdrawn & (missed | stirred | (travel > _SLIGHT)))
    halts &= due
    due &= finite
    for j in range(span.first, span.stop):
        k, velocity = w.listed_coordinates[j], w.velocities[w.listed_coordinates[j]]
        scaled = scale * velocity
        if w.drifting[k]:
            scaled += dot(w.axes[k], due_drift - scale * drift)
        w.velocities[k] = where(halts, 0.0, where(due, scaled, velocity))
        w.positions[k] = where(halts, w.start_positions[k], w.positions[k])
        w.residual[0] = maximum(w.residual[0], where(halts, abs(velocity), 0.0))
    if anywhere(halts):
        _forget(w, island, halts)
        _keep_parting(w, island, halts & ~stirred)


@stage
def balance_energy(w: Workspace) -> None:
    """At the end of an audited step, give each island the energy that it should have."""
    c = packed(w)
    if w.options.integrator == MIDPOINT:
        for k in range(len(c.positions)):
            c.saved[k], c.positions[k] = c.positions[k], c.start_positions[k]
            c.tangents[k], c.velocities[k] = c.velocities[k], c.start_velocities[k]
        _measure_energies(w)
        for island in range(w.island_count[0]):
            w.excesses[island] -= w.energies[island].kinetic + w.energies[island].potential
            w.flights[island] += w.energies[island].momentum
        copy(c.saved, c.positions)
        copy(c.tangents, c.velocities)
    _measure_energies(w)
    fill(c.tangents, 0.0)
    for island in range(1, w.island_count[0]):
        if w.options.integrator == MIDPOINT:
            w.excesses[island] += w.energies[island].kinetic + w.energies[island].potential
        if anywhere(w.audited[island] != 0.0):
            _rescale(w, island)
    if len(w.contacts):
        displace(w, c.tangents, 1.0)

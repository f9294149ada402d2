"""Solving every island, putting the forces on the bodies, and pushing overlaps apart."""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim.engine.contact.tables import Bond
from articulated_sim.engine.kernels.algebra import cross, dot, fill
from articulated_sim.engine.kernels.articulated import accelerate_tree, is_set, reload_tree
from articulated_sim.engine.kernels.contact.bonds import build_bonds, sum_shifts
from articulated_sim.engine.kernels.contact.newton import newton_island
from articulated_sim.engine.kernels.contact.points import (
    contact_bodies,
    contact_count,
    relative_motion,
)
from articulated_sim.engine.kernels.contact.sweeps import sweep_island
from articulated_sim.engine.kernels.language import (
    anywhere,
    by_precision,
    inline,
    lane_count,
    maximum,
    minimum,
    packed,
    sqrt,
    stage,
    where,
)
from articulated_sim.engine.kernels.laws import lead
from articulated_sim.engine.kernels.motion import displace
from articulated_sim.engine.kernels.rows import solve_rows
from articulated_sim.engine.records import Number, Spatial, Vec
from articulated_sim.engine.tables import Workspace

_SWEEPS = 32
_SHARE_OF_SPEED = 0.01  # an island in motion may miss by this share of its fastest contact
# Of its greatest force, which matters where a heavy body rests on a light one.
_ROUND_OFF = 1e-14, 1e-6
_SLOP = 2e-5  # m: an overlap that is left alone
_PARTING_SPEED = 1.0  # m/s: how fast a deeper one is pushed apart
_PARTING_SWEEPS = 4

# On a pile, Newton's method costs hundreds of sweeps. While one moves, its sweeps carry on from
# step to step, and Newton's is kept for a miss that would sink a contact by `_DEEPEST` in a step.
_PILE = 100  # contacts
_PILE_SWEEPS = 12
_STILL = 1e-6  # m/s
_DEEPEST = 5e-4  # m


class _Survey(NamedTuple):
    contacts: int
    speed: Number  # of the fastest contact that touches
    noise: Number  # the velocity that round-off leaves


@inline
def _survey(w: Workspace, island: int) -> _Survey:
    contacts, fastest, hardest, b = 0, w.zero, w.zero, w.first_bonds[island]
    while 0 <= b < contact_count(w):
        rate = w.contact_rates[b]
        touches = (w.contact_starts[b].x > 0.0) | (w.contacts[b].gap < -w.options.dt * rate.x)
        fastest = maximum(fastest, where(touches, dot(rate, rate), 0.0))
        hardest = maximum(hardest, w.contact_starts[b].x * w.bonds[b].response.xx)
        contacts, b = contacts + 1, w.next_bonds[b]
    round_off = by_precision(hardest, _ROUND_OFF[0], _ROUND_OFF[1])
    return _Survey(contacts, sqrt(fastest), round_off * w.options.dt * hardest)


@inline
def _solve_island(w: Workspace, island: int) -> Number:
    """Return the velocity by which the island misses its laws, beyond what its speed allows."""
    h, survey, sweeps = w.options.dt, _survey(w, island), _SWEEPS
    leeway = _SHARE_OF_SPEED * survey.speed + survey.noise
    aim = bearable = (w.options.tolerance + leeway) / h
    if lane_count(w) == 1 and survey.contacts > _PILE:
        sweeps, bearable = _PILE_SWEEPS, where(survey.speed > _STILL, _DEEPEST / (h * h), 100 * aim)
    sum_shifts(w, island)
    miss = sweep_island(w, island, aim, sweeps)
    if anywhere(miss > bearable):
        aim = where(miss > bearable, where(survey.speed > _STILL, bearable, aim), math.inf)
        newton_island(w, island, aim)
        sum_shifts(w, island)
        miss = where(aim < math.inf, sweep_island(w, island, aim, sweeps), miss)
    return h * miss - leeway


@stage
def lift_contact_forces(w: Workspace) -> None:
    """Take the last solve's contact forces out of the bias forces again."""
    for i in range(len(w.bodies)):
        w.bias_forces[i] = w.unpressed_forces[i]


@stage
def solve_contacts(w: Workspace, restart: bool) -> None:
    """Find the contact forces on the factored tree, and load the tree with them."""
    build_bonds(w, restart)
    count, miss = contact_count(w), w.zero
    for island in range(len(w.islands)):
        if 0 <= w.first_bonds[island] < count:
            miss = maximum(miss, _solve_island(w, island))
    w.contact_miss[0] = miss
    for i in range(len(w.bodies)):
        w.unpressed_forces[i] = w.bias_forces[i]
    for c in range(count):
        (a, b), point = contact_bodies(w, c), w.contacts[c].position
        force = w.contact_axes[c] @ w.bond_efforts[c]
        w.bias_forces[a] += Spatial(force, cross(point - w.poses[a].position, force))
        w.bias_forces[b] -= Spatial(force, cross(point - w.poses[b].position, force))
    reload_tree(w)


@inline
def _aim_bond(w: Workspace, b: int, gap: Number) -> None:
    bond = w.bonds[b]
    bias = Vec(gap, w.zero, w.zero)
    w.bonds[b] = Bond(bias, bond.least, bond.softness, w.zero, bond.response, bond.inverse)
    w.bond_efforts[b] = 0.0


@stage
def part_overlaps(w: Workspace) -> None:
    """After a step, move overlapping shapes apart along its bonds. No velocity is added."""
    h, count, overlapping = w.options.dt, contact_count(w), False
    for b in range(count):
        rate = w.contact_rates[b].x + h * relative_motion(w, b, w.added_accelerations).x
        gap = w.contacts[b].gap + (h - lead(w)) * rate
        overlapping |= anywhere(gap < -_SLOP)
        parting = maximum(gap + 0.5 * _SLOP, -h * _PARTING_SPEED)
        w.slips[b] = Vec(where(gap < -_SLOP, parting, minimum(maximum(gap, 0.0), 1e20)), 0.0, 0.0)
    if not overlapping:
        return
    for b in range(count + w.active_rows[len(w.rows)]):
        _aim_bond(w, b, w.slips[b].x if b < count else w.zero)
    c = packed(w)
    fill(c.shifts, 0.0)
    for island in range(len(w.islands)):
        if 0 <= w.first_bonds[island] < count:
            sweep_island(w, island, w.zero + 0.1 * _SLOP, _PARTING_SWEEPS)
    for k in range(len(c.positions)):
        c.frees[k] = c.root_compliances[k] * c.shifts[k]
        c.pins[k], c.pushes[k], c.drifts[k] = where(is_set(c.pins[k]), 0.0, math.nan), 0.0, 0.0
    if len(w.rows):
        solve_rows(w, w.options.tolerance)
    accelerate_tree(w)
    displace(w, c.accelerations, 1.0)

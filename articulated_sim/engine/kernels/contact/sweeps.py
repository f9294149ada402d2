"""Projected Gauss-Seidel: each bond in turn takes the force that its law asks, given the rest.

A sweep is cheap, and leaves every force in its cone. So sweeps serve moving piles, close islands
that have run out of iterations, and part overlaps.
"""

from __future__ import annotations

import math

from articulated_sim.engine.contact.tables import Bond
from articulated_sim.engine.kernels.algebra import dense, dot, outer, reciprocal, tiny, upper
from articulated_sim.engine.kernels.articulated import accelerate_tree, is_set
from articulated_sim.engine.kernels.contact.bonds import bond_contact, bond_rows, exert, shifted
from articulated_sim.engine.kernels.contact.law import SLOP
from articulated_sim.engine.kernels.language import (
    anywhere,
    by_precision,
    inline,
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
from articulated_sim.engine.records import Number, Sym, Vec
from articulated_sim.engine.tables import Workspace

_SWEEPS, _MORE_SWEEPS = 12, 60
_SETTLED = 1e-3  # of an island's speed: a change that is not worth another sweep
_LEAST_RESPONSE = 1e-9, 1e-5  # of a bond's inverse mass
_PARTING_SPEED = 1.0  # m/s
_PARTING_SWEEPS = 4
_PARTING_SOFTNESS = 1e-4  # of the inverse mass: bounds the move of a point on a hinge's axis


@inline
def _write_bond(w: Workspace, b: int, bias: Vec, law: Vec, lightness: Number) -> None:
    """`law` is the bond's least normal force, its softness and its friction."""
    zero, span = w.zero, w.bond_spans[b]
    own = law.y + by_precision(zero, _LEAST_RESPONSE[0], _LEAST_RESPONSE[1]) * lightness
    response = Sym(own, own, own, zero, zero, zero)
    for j in range(span.first, span.stop):
        response += upper(outer(w.bond_traces[j], w.bond_traces[j]))
    w.bonds[b] = Bond(bias, law.x, law.y, law.z, response, upper(reciprocal(dense(response))))


@inline
def _write_rows(w: Workspace, island: int) -> int:
    zero, count = w.zero, bond_rows(w, island)
    for b in range(count):
        index = w.bond_owners[b]
        lightness = 1.0 / w.inertias[w.rows[w.active_rows[index]].coordinate]
        softness = minimum(w.row_softness[index], 1e9 * lightness)
        least = where(w.row_compliances[index] != 0.0, -math.inf, math.nan)
        _write_bond(w, b, Vec(zero, zero, zero), Vec(least, softness, zero), lightness)
        w.bond_forces[b] = 0.0
    return count


@inline
def _relaxed(bond: Bond, force: Vec, slip: Vec) -> Vec:
    """Return the force that stops a bond's slip, if friction can. If not, step to its law."""
    stuck = force - bond.inverse @ slip
    grip = bond.friction * stuck.x
    holds = (grip > 0.0) & (stuck.y * stuck.y + stuck.z * stuck.z <= grip * grip)
    if not anywhere(~holds):
        return stuck
    response = bond.response
    # Pressing harder also drags harder, which may lift the contact too.
    drag = bond.friction * (abs(response.xy) + abs(response.xz))
    normal = maximum(force.x - slip.x / (response.xx + drag), bond.least)
    pressed, step = normal - force.x, 1.0 / (maximum(response.yy, response.zz) + abs(response.yz))
    y = force.y - step * (slip.y + response.xy * pressed)
    z = force.z - step * (slip.z + response.xz * pressed)
    share = minimum(1.0, bond.friction * abs(normal) / sqrt(y * y + z * z + tiny(y)))
    return where(holds, stuck, Vec(normal, share * y, share * z))


@stage
def _sweep(w: Workspace, bonds: int, allowed: Number, most: int) -> Number:
    """Sweep until no bond's slip changes by more than `allowed`, and return the last change."""
    miss, busy = w.zero, allowed < math.inf
    for _ in range(most):
        if not anywhere(busy):
            break
        worst = w.zero
        for b in range(bonds):
            bond, force = w.bonds[b], w.bond_forces[b]
            slip = bond.bias + bond.softness * force + shifted(w, b)
            new = where(busy & is_set(bond.least), _relaxed(bond, force, slip), force)
            change = new - force
            if anywhere(dot(change, change) != 0.0):
                w.bond_forces[b], effect = new, bond.response @ change
                exert(w, b, change)
                worst = maximum(worst, dot(effect, effect))
        miss = where(busy, sqrt(worst), miss)
        busy &= miss > allowed
    return miss


@stage
def sweep_contacts(w: Workspace, island: int, due: Number, bearable: float) -> None:
    """Where `due`, improve an island's forces. It goes on for longer above a `bearable` speed."""
    h, span = w.options.dt, w.island_contacts[island]
    rows = count = _write_rows(w, island)
    for j in range(span.first, span.stop):
        c = w.listed_contacts[j]
        bond_contact(w, count, c)
        law, force = w.contact_laws[c], w.contact_forces[c]
        bias, lightness = w.bond_accelerations[count] - law.rest, 1.0 / w.contact_masses[c]
        _write_bond(w, count, bias, Vec(w.zero, law.softness, law.friction), lightness)
        w.bond_forces[count] = force
        count += 1
    allowed = (w.options.tolerance + _SETTLED * w.island_speeds[island]) / h
    miss = _sweep(w, count, where(due != 0.0, allowed, math.inf), _SWEEPS)
    _sweep(w, count, where(miss > bearable / h, bearable / h, math.inf), _MORE_SWEEPS)
    for b in range(rows, count):
        w.contact_forces[w.bond_owners[b]] = w.bond_forces[b]


@inline
def _final_gap(w: Workspace, c: int) -> Number:
    h = w.options.dt
    rate = w.contact_rates[c].x + h * w.contact_accelerations[c].x
    return w.contacts[c].gap + (h - lead(w)) * rate


@inline
def _part_island(w: Workspace, island: int, due: Number) -> None:
    zero, span, slop = w.zero, w.island_contacts[island], by_precision(w.zero, SLOP[0], SLOP[1])
    count = _write_rows(w, island)
    for j in range(span.first, span.stop):
        c = w.listed_contacts[j]
        gap, lightness = _final_gap(w, c), 1.0 / w.contact_masses[c]
        parting = maximum(gap, -w.options.dt * _PARTING_SPEED)
        room = Vec(where(gap < -slop, parting, minimum(maximum(gap, 0.0), 1e3)), zero, zero)
        bond_contact(w, count, c)
        _write_bond(w, count, room, Vec(zero, _PARTING_SOFTNESS * lightness, zero), lightness)
        w.bond_forces[count] = 0.0
        count += 1
    _sweep(w, count, where(due, 0.1 * slop, math.inf), _PARTING_SWEEPS)


@stage
def part_overlaps(w: Workspace) -> None:
    """After a step, move shapes that overlap deeply apart. No velocity is added."""
    c, slop, parted = packed(w), by_precision(w.zero, SLOP[0], SLOP[1]), w.zero != 0.0
    for island in range(w.island_count[0]):
        span, deep = w.island_contacts[island], w.zero != 0.0
        for j in range(span.first, span.stop):
            deep |= _final_gap(w, w.listed_contacts[j]) < -slop
        if anywhere(deep):
            if not anywhere(parted):
                for k in range(len(c.positions)):
                    c.shifts[k] = 0.0
            _part_island(w, island, deep)
            parted |= deep
    if not anywhere(parted):
        return
    for k in range(len(c.positions)):
        c.frees[k] = sqrt(c.compliances[k]) * c.shifts[k]
        c.pins[k], c.pushes[k], c.drifts[k] = where(is_set(c.pins[k]), 0.0, math.nan), 0.0, 0.0
    if len(w.rows):
        solve_rows(w, w.options.tolerance)
    accelerate_tree(w)
    displace(w, c.accelerations, 1.0)

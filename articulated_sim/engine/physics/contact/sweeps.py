"""Projected Gauss-Seidel: each block in turn takes the force that its law asks, given the rest.

A sweep is cheap, and leaves every force in its cone. So sweeps serve moving piles, close islands
that have run out of iterations, and part overlaps.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.aba import accelerate_tree, is_set
from articulated_sim.engine.physics.constraints import solve_rows
from articulated_sim.engine.physics.contact.blocks import (
    add_contact_block,
    add_row_blocks,
    added_acceleration,
    exert,
)
from articulated_sim.engine.physics.energy import note_heights
from articulated_sim.engine.physics.joint_laws import lead
from articulated_sim.engine.physics.language import (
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
from articulated_sim.engine.physics.motion import displace
from articulated_sim.engine.physics.spatial import dense, dot, outer, reciprocal, tiny, upper
from articulated_sim.engine.tables.contact import SLOP, Block
from articulated_sim.engine.tables.records import Number, Sym, Vec
from articulated_sim.engine.tables.workspace import Workspace

_SWEEPS, _MORE_SWEEPS = 12, 60
_SETTLED = 1e-3  # of an island's speed: a change that is not worth another sweep
_LEAST_RESPONSE = 1e-9, 1e-5  # of a block's inverse mass
_PARTING_SPEED = 1.0  # m/s
_PARTING_SWEEPS = 4
_PARTING_SOFTNESS = 1e-4  # of the inverse mass: bounds the move of a point on a hinge's axis


@inline
def _write_block(w: Workspace, b: int, bias: Vec, law: Vec, inverse_mass: Number) -> None:
    """`law` is the block's least normal force, its softness and its friction."""
    zero, span = w.zero, w.block_spans[b]
    own = law.y + by_precision(zero, _LEAST_RESPONSE[0], _LEAST_RESPONSE[1]) * inverse_mass
    response = Sym(own, own, own, zero, zero, zero)
    for j in range(span.first, span.stop):
        response += upper(outer(w.block_Y[j], w.block_Y[j]))
    w.blocks[b] = Block(bias, law.x, law.y, law.z, response, upper(reciprocal(dense(response))))


@inline
def _write_rows(w: Workspace, island: int) -> int:
    zero, count = w.zero, add_row_blocks(w, island)
    for b in range(count):
        index = w.block_owners[b]
        inverse_mass = 1.0 / w.inertias[w.rows[w.active_rows[index]].coordinate]
        softness = minimum(w.row_softness[index], 1e9 * inverse_mass)
        least = where(w.row_D_inv[index] != 0.0, -math.inf, math.nan)
        _write_block(w, b, Vec(zero, zero, zero), Vec(least, softness, zero), inverse_mass)
        w.block_forces[b] = 0.0
    return count


@inline
def _relaxed(block: Block, force: Vec, slip: Vec) -> Vec:
    """Return the force that stops a block's slip, if friction can. If not, step to its law."""
    stuck = force - block.inverse @ slip
    grip = block.friction * stuck.x
    holds = (grip > 0.0) & (stuck.y * stuck.y + stuck.z * stuck.z <= grip * grip)
    if not anywhere(~holds):
        return stuck
    response = block.response
    # Pressing harder also drags harder, which may lift the contact too.
    drag = block.friction * (abs(response.xy) + abs(response.xz))
    normal = maximum(force.x - slip.x / (response.xx + drag), block.least)
    pressed, step = normal - force.x, 1.0 / (maximum(response.yy, response.zz) + abs(response.yz))
    y = force.y - step * (slip.y + response.xy * pressed)
    z = force.z - step * (slip.z + response.xz * pressed)
    share = minimum(1.0, block.friction * abs(normal) / sqrt(y * y + z * z + tiny(y)))
    return where(holds, stuck, Vec(normal, share * y, share * z))


@stage
def _sweep(w: Workspace, blocks: int, allowed: Number, most: int) -> Number:
    """Sweep until no block's slip changes by more than `allowed`, and return the last change."""
    miss, busy = w.zero, allowed < math.inf
    for _ in range(most):
        if not anywhere(busy):
            break
        worst = w.zero
        for b in range(blocks):
            block, force = w.blocks[b], w.block_forces[b]
            slip = block.bias + block.softness * force + added_acceleration(w, b)
            new = where(busy & is_set(block.least), _relaxed(block, force, slip), force)
            change = new - force
            if anywhere(dot(change, change) != 0.0):
                w.block_forces[b], effect = new, block.response @ change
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
        add_contact_block(w, count, c)
        law, force = w.contact_laws[c], w.contact_forces[c]
        bias, inverse_mass = w.block_accelerations[count] - law.rest, 1.0 / w.contact_masses[c]
        _write_block(w, count, bias, Vec(w.zero, law.softness, law.friction), inverse_mass)
        w.block_forces[count] = force
        count += 1
    allowed = (w.options.tolerance + _SETTLED * w.island_speeds[island]) / h
    miss = _sweep(w, count, where(due != 0.0, allowed, math.inf), _SWEEPS)
    _sweep(w, count, where(miss > bearable / h, bearable / h, math.inf), _MORE_SWEEPS)
    for b in range(rows, count):
        w.contact_forces[w.block_owners[b]] = w.block_forces[b]


@inline
def _final_gap(w: Workspace, c: int) -> Number:
    h = w.options.dt
    rate = w.contact_rates[c].x + h * w.contact_accelerations[c].x
    return w.contacts[c].gap + (h - lead(w)) * rate


@inline
def _part_island(w: Workspace, island: int, due: Number) -> None:
    zero, span, slop = w.zero, w.island_contacts[island], SLOP * w.options.sink
    count = _write_rows(w, island)
    for j in range(span.first, span.stop):
        c = w.listed_contacts[j]
        gap, inverse_mass = _final_gap(w, c), 1.0 / w.contact_masses[c]
        parting = maximum(gap, -w.options.dt * _PARTING_SPEED)
        room = Vec(where(gap < -slop, parting, minimum(maximum(gap, 0.0), 1e3)), zero, zero)
        add_contact_block(w, count, c)
        _write_block(
            w, count, room, Vec(zero, _PARTING_SOFTNESS * inverse_mass, zero), inverse_mass
        )
        w.block_forces[count] = 0.0
        count += 1
    _sweep(w, count, where(due, 0.1 * slop, math.inf), _PARTING_SWEEPS)


@stage
def part_overlaps(w: Workspace) -> None:
    """After a step, move shapes that overlap deeply apart. No velocity is added."""
    c, slop, parted = packed(w), SLOP * w.options.sink, w.zero != 0.0
    for island in range(w.island_count[0]):
        span, deep = w.island_contacts[island], w.zero != 0.0
        for j in range(span.first, span.stop):
            deep |= _final_gap(w, w.listed_contacts[j]) < -slop
        if anywhere(deep):
            if not anywhere(parted):
                for k in range(len(c.positions)):
                    c.y[k] = 0.0
            _part_island(w, island, deep)
            parted |= deep
    if not anywhere(parted):
        return
    for k in range(len(c.positions)):
        c.D_inv_u[k] = sqrt(c.D_inv[k]) * c.y[k]
        c.prescribed[k], c.pushes[k], c.drifts[k] = (
            where(is_set(c.prescribed[k]), 0.0, math.nan),
            0.0,
            0.0,
        )
    if len(w.rows):
        solve_rows(w, w.options.tolerance)
    accelerate_tree(w)
    if w.auditing[0]:
        note_heights(w, where(parted, 1.0, 0.0))
    displace(w, c.accelerations, 1.0)

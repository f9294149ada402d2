"""Projected Gauss-Seidel: each bond in turn takes the efforts that its law asks, given the rest."""

from __future__ import annotations

import math

from articulated_sim.engine.contact.tables import Bond
from articulated_sim.engine.kernels.algebra import dot, tiny
from articulated_sim.engine.kernels.contact.bonds import exert, slip
from articulated_sim.engine.kernels.language import (
    anywhere,
    inline,
    maximum,
    minimum,
    sqrt,
    stage,
    where,
)
from articulated_sim.engine.records import Number, Vec
from articulated_sim.engine.tables import Workspace


@inline
def _relaxed(bond: Bond, efforts: Vec, rate: Vec) -> Vec:
    """Return the efforts that stop a contact, if friction can. If not, take a step to its law."""
    stuck = efforts - bond.inverse @ rate
    grip = bond.friction * stuck.x
    holds = (grip > 0.0) & (stuck.y * stuck.y + stuck.z * stuck.z <= grip * grip)
    if not anywhere(~holds):
        return stuck
    response = bond.response
    # Pressing harder also drags harder, which may lift the contact too.
    drag = bond.friction * (abs(response.xy) + abs(response.xz))
    lightness = response.xx + drag + bond.softness
    normal = efforts.x - (rate.x + bond.softness * efforts.x) / lightness
    normal = maximum(normal, bond.least)
    pressed, step = normal - efforts.x, 1.0 / (maximum(response.yy, response.zz) + abs(response.yz))
    y = efforts.y - step * (rate.y + response.xy * pressed)
    z = efforts.z - step * (rate.z + response.xz * pressed)
    share = minimum(1.0, bond.friction * abs(normal) / sqrt(y * y + z * z + tiny(y)))
    return where(holds, stuck, Vec(normal, share * y, share * z))


@stage
def sweep_island(w: Workspace, island: int, allowed: Number, most: int) -> Number:
    """Sweep until no bond's slip changes by more than `allowed`, and return the last change.

    It gives up early where it converges too slowly to get there in the `most` sweeps.
    """
    miss, earlier = w.zero + math.inf, w.zero + math.inf
    busy = allowed < math.inf
    for sweep in range(1, most + 1):
        worst, b = w.zero, w.first_bonds[island]
        while b >= 0:
            bond, efforts = w.bonds[b], w.bond_efforts[b]
            new = where(busy, _relaxed(bond, efforts, slip(w, b)), efforts)
            change = new - efforts
            effect = bond.response @ change
            if anywhere(dot(change, change) != 0.0):
                w.bond_efforts[b] = new
                exert(w, b, change)
            worst, b = maximum(worst, dot(effect, effect)), w.next_bonds[b]
        miss = where(busy, sqrt(worst), miss)
        busy &= miss > allowed
        if sweep % 4 == 0:
            foreseen = miss
            for _ in range((most - sweep) // 4):
                foreseen *= miss / earlier
            busy, earlier = busy & (foreseen < 10.0 * allowed), miss
        if not anywhere(busy):
            break
    return miss

"""Newton's method with multiplier updates, for islands where sweeps converge too slowly.

Each bond is made slightly soft about its last efforts, and held in its friction cone. The shifts
then minimise a convex cost, and the efforts that they give are the next to start from. Such a cone
would lift a sliding contact, so the last lift is taken off its slip (de Saxce and Feng, 1998). The
softness sets only how fast this converges: its fixed point is hard Coulomb contact.
"""

from __future__ import annotations

import math

from articulated_sim.engine.kernels.algebra import dot, outer, tiny, upper
from articulated_sim.engine.kernels.contact.bonds import slip
from articulated_sim.engine.kernels.contact.points import contact_count
from articulated_sim.engine.kernels.contact.skyline import (
    lay_out_hessian,
    make_identity,
    solve_hessian,
)
from articulated_sim.engine.kernels.language import (
    anywhere,
    by_precision,
    inline,
    maximum,
    sqrt,
    stage,
    where,
)
from articulated_sim.engine.records import Number, Sym, Vec
from articulated_sim.engine.tables import Workspace

_SOFTEST, _HARDEST = 1e-3, (1e-9, 3e-5)  # as shares of a bond's own response
_HARDENING = 0.03
_MOST_ITERATIONS = 60
_MOST_TRIALS = 20  # in a line search


@inline
def _sideways(v: Vec) -> Number:
    return sqrt(v.y * v.y + v.z * v.z + tiny(v.y))


@inline
def _give(w: Workspace, b: int, softness: Number) -> Number:
    response = w.bonds[b].response
    return softness * (response.xx + response.yy + response.zz)


@inline
def _soft_law(w: Workspace, b: int, rate: Vec, softness: Number) -> tuple[Vec, Sym]:
    """Return a softened bond's efforts at a slip, and how fast they fall with it."""
    bond, give, zero = w.bonds[b], _give(w, b, softness), w.zero
    friction, firmness = bond.friction, 1.0 / (give + bond.softness)
    wanted = firmness * (give * w.bond_efforts[b] - Vec(rate.x + w.lifts[b], rate.y, rate.z))
    sideways = _sideways(wanted)
    inside = (sideways < friction * wanted.x) | (bond.least < 0.0)
    # The nearest point of the friction cone is on this line of its surface, or is its tip.
    y, z, scale = wanted.y / sideways, wanted.z / sideways, 1.0 / (1.0 + friction * friction)
    edge = Vec(zero + 1.0, friction * y, friction * z)
    normal, around = scale * dot(edge, wanted), Vec(zero, -z, y)
    turning = friction * normal / sideways
    slopes = upper(outer(scale * edge, edge) + outer(turning * around, around))
    slopes = where(inside, Sym(1.0, 1.0, 1.0, 0.0, 0.0, 0.0), where(normal > 0.0, slopes, 0.0))
    return where(inside, wanted, maximum(normal, 0.0) * edge), firmness * slopes


@stage
def _find_gradient(w: Workspace, island: int, size: int, softness: Number) -> None:
    for slot in range(size):
        w.gradient[slot] = w.shifts[w.slot_columns[slot]]
    b = w.first_bonds[island]
    while b >= 0:
        w.slips[b] = slip(w, b)
        w.trial_efforts[b] = efforts = _soft_law(w, b, w.slips[b], softness)[0]
        for j in range(w.bond_spans[b].first, w.bond_spans[b].stop):
            w.gradient[w.slots[w.bond_columns[j]]] -= dot(w.bond_traces[j], efforts)
        b = w.next_bonds[b]


@stage
def _find_hessian(w: Workspace, island: int, size: int, softness: Number) -> None:
    make_identity(w, size)
    b = w.first_bonds[island]
    while b >= 0:
        span, slopes = w.bond_spans[b], _soft_law(w, b, w.slips[b], softness)[1]
        if anywhere(slopes.xx + slopes.yy + slopes.zz != 0.0):
            for i in range(span.first, span.stop):
                slot, pull = w.slots[w.bond_columns[i]], slopes @ w.bond_traces[i]
                for j in range(span.first, i + 1):
                    other = w.slots[w.bond_columns[j]]
                    entry = w.profile[max(slot, other)].stop + min(slot, other)
                    w.hessian[entry] += dot(pull, w.bond_traces[j])
        b = w.next_bonds[b]


@inline
def _through_traces(w: Workspace, b: int, by_slots: Number) -> Vec:
    total = Vec(w.zero, w.zero, w.zero)
    for j in range(w.bond_spans[b].first, w.bond_spans[b].stop):
        total += by_slots[w.slots[w.bond_columns[j]]] * w.bond_traces[j]
    return total


@stage
def _search_line(w: Workspace, island: int, size: int, softness: Number) -> Number:
    """Move the shifts to the least cost along the descent, and return the most a slip moved."""
    start = lean = curve = longest = w.zero
    for slot in range(size):
        step = w.descent[slot]
        start += step * w.gradient[slot]
        lean, curve = lean + step * w.shifts[w.slot_columns[slot]], curve + step * step
    b = w.first_bonds[island]
    while b >= 0:
        w.slip_steps[b] = move = _through_traces(w, b, w.descent)
        longest, b = maximum(longest, dot(move, move)), w.next_bonds[b]

    length, short, long = w.zero + 1.0, w.zero, w.zero + math.inf
    busy = start < 0.0
    for _ in range(_MOST_TRIALS):
        slope, bend, b = lean + length * curve, curve, w.first_bonds[island]
        while b >= 0:
            move = w.slip_steps[b]
            efforts, slopes = _soft_law(w, b, w.slips[b] + length * move, softness)
            slope, bend = slope - dot(move, efforts), bend + dot(move, slopes @ move)
            b = w.next_bonds[b]
        busy &= abs(slope) > -0.01 * start
        if not anywhere(busy):
            break
        short, long = where(slope < 0.0, length, short), where(slope < 0.0, long, length)
        guess = length - slope / bend
        guess = where((short < guess) & (guess < long), guess, 0.5 * (short + long))
        length = where(busy & (guess < math.inf), guess, length)
    for slot in range(size):
        w.shifts[w.slot_columns[slot]] += length * w.descent[slot]
    return length * sqrt(longest)


@stage
def _imbalance(w: Workspace, island: int) -> Number:
    """Return the most that the gradient would change a slip."""
    worst, b = w.zero, w.first_bonds[island]
    while b >= 0:
        change = _through_traces(w, b, w.gradient)
        worst, b = maximum(worst, dot(change, change)), w.next_bonds[b]
    return sqrt(worst)


@stage
def _renew(w: Workspace, island: int, renewed: Number, doubt: Number) -> Number:
    """Where `renewed` is not 0, start each bond again from its trial efforts and its sliding.

    Sliding of less than `doubt` is taken for softness, and gets no lift.

    Returns:
        The most that a contact lifts off or sinks in under the trial efforts.
    """
    worst, b = w.zero, w.first_bonds[island]
    while b >= 0:
        rate, efforts = w.slips[b], w.trial_efforts[b]
        lift = w.bonds[b].friction * maximum(_sideways(rate) - doubt, 0.0)
        w.bond_efforts[b] = where(renewed != 0.0, efforts, w.bond_efforts[b])
        w.lifts[b] = where(renewed != 0.0, lift, w.lifts[b])
        miss = where(efforts.x > 0.0, abs(rate.x), -rate.x)
        worst, b = maximum(worst, where(w.bonds[b].least < 0.0, 0.0, miss)), w.next_bonds[b]
    return worst


@stage
def _yielding(w: Workspace, island: int, softness: Number) -> Number:
    """Return the most that softness changes a slip."""
    worst, b = w.zero, w.first_bonds[island]
    while b >= 0:
        given = _give(w, b, softness) * (w.trial_efforts[b] - w.bond_efforts[b])
        worst, b = maximum(worst, dot(given, given)), w.next_bonds[b]
    return sqrt(worst)


@stage
def newton_island(w: Workspace, island: int, allowed: Number) -> None:
    """Improve an island's efforts where `allowed` is finite. The shifts are left out of date."""
    size = lay_out_hessian(w, island)
    if size == 0:
        return
    b = w.first_bonds[island]
    while b >= 0:
        sliding = _sideways(w.contact_rates[b]) if b < contact_count(w) else w.zero
        w.lifts[b] = w.bonds[b].friction * sliding / w.options.dt
        b = w.next_bonds[b]
    softness, busy, goal = w.zero + _SOFTEST, allowed < math.inf, 0.5 * allowed
    _find_gradient(w, island, size, softness)
    before, tries = w.zero + math.inf, w.zero
    hardest = by_precision(softness, _HARDEST[0], _HARDEST[1])
    for _ in range(_MOST_ITERATIONS):
        _find_hessian(w, island, size, softness)
        solve_hessian(w, size)
        moved = _search_line(w, island, size, softness)
        _find_gradient(w, island, size, softness)
        yielding, tries = _yielding(w, island, softness), tries + 1.0
        balanced = (_imbalance(w, island) <= maximum(yielding, goal)) | (moved < 1e-3 * goal)
        balanced &= busy
        if not anywhere(balanced):
            continue
        miss = maximum(yielding, _renew(w, island, where(balanced, 1.0, 0.0), 3 * yielding))
        too_soft = yielding > 0.1 * miss  # else it is the lifts that have yet to settle
        hopeless = too_soft & (softness <= hardest) & (yielding > 0.9 * before)
        busy &= ~(balanced & ((miss < goal) | hopeless))
        if not anywhere(busy):
            break
        hardens = balanced & too_soft & ((yielding > 0.25 * before) | (tries == 1.0))
        softness = where(hardens, maximum(_HARDENING * softness, hardest), softness)
        before, tries = where(balanced, yielding, before), where(balanced, 0.0, tries)
        _find_gradient(w, island, size, softness)

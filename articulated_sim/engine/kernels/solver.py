"""The accelerations of one step: linear solves, until every law is on the right piece.

This is block principal pivoting (Judice and Pires, 1994), started from the last step's pieces.
So the usual step is one solve, and its answer is exact: nothing is a penalty, and nothing creeps.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim.engine.kernels.algebra import along, wrench_from, zero_spatial
from articulated_sim.engine.kernels.articulated import (
    accelerate_tree,
    factor_tree,
    is_set,
    last_coordinate,
    reload_tree,
)
from articulated_sim.engine.kernels.contact.forces import lift_contact_forces, solve_contacts
from articulated_sim.engine.kernels.language import (
    anywhere,
    by_precision,
    inline,
    lane_count,
    maximum,
    minimum,
    packed,
    stage,
    where,
)
from articulated_sim.engine.kernels.laws import linearise_laws
from articulated_sim.engine.kernels.pieces import judge_pieces, revise_pieces
from articulated_sim.engine.kernels.rows import accelerate_rows, factor_rows, solve_rows, trace_row
from articulated_sim.engine.records import EULER, MOVED, Number
from articulated_sim.engine.tables import Workspace

_PATIENCE = 4.0  # solves that may fail to lower the count of missed pieces before one at a time
_HARDEST = 1e-10, 1e-5  # the least softness, as a share of the lightest row's own response
_HARDENING = 0.1  # from one stage to the next


@inline
def _factor(w: Workspace, refactor: bool, softness: Number) -> None:
    if not refactor:
        reload_tree(w)
        return
    factor_tree(w)
    if len(w.rows):
        factor_rows(w, softness)


@inline
def solve_linear(w: Workspace, refactor: bool, slack: float) -> None:
    """Solve for the present pushes, slopes and pins, with no contacts."""
    _factor(w, refactor, w.zero)
    _substitute(w, slack)


@inline
def _substitute(w: Workspace, slack: float) -> None:
    if len(w.rows):
        solve_rows(w, slack)
    accelerate_tree(w)
    if len(w.rows):
        accelerate_rows(w)


class Give(NamedTuple):
    """How far pinned rows give way, for a solve that has more pins than mobility.

    Pivots wander then. So the rows are made soft, and hardened by stages until they are exact. If
    that stalls too they keep the `least` softness, with which Murty's rule must end.
    """

    softness: Number
    least: Number
    easings: Number  # how often they were made soft


@inline
def _next_give(w: Workspace, give: Give, stalled: Number, hardens: Number) -> Give:
    softness, least, easings = give
    hardest = by_precision(softness, _HARDEST[0], _HARDEST[1])
    for j in range(w.active_rows[len(w.rows)]):
        k = w.rows[w.active_rows[j]].coordinate
        counts = is_set(w.pins[k]) & (softness == 0.0)
        least = maximum(least, where(counts, hardest / w.inertias[k], 0.0))
    eases = stalled & (softness == 0.0) & (least > 0.0)
    softness = where(hardens, where(softness > least, _HARDENING * softness, 0.0), softness)
    softness = where(eases, where(easings == 0.0, least / hardest, least), softness)
    return Give(softness, least, easings + where(eases, 1.0, 0.0))


@stage
def solve(w: Workspace, refactor: bool) -> None:
    """Solve the prepared laws. Without `refactor`, only bias forces are new since the last call."""
    h, tolerance = w.options.dt, w.options.tolerance
    fewest, stalls, miss = w.zero + math.inf, w.zero, w.zero
    give = Give(w.zero, w.zero, w.zero)
    # A lane that is solved goes round again with its neighbours, and must get the same bits.
    reloads = lane_count(w) > 1 and not refactor
    if reloads and len(w.contacts):
        refactor, reloads = True, False
    for iteration in range(1, w.options.iterations + 1):
        if refactor:
            linearise_laws(w)
        if iteration > 1 and len(w.contacts):
            lift_contact_forces(w)
        _factor(w, refactor, give.softness)
        if refactor and reloads:
            reload_tree(w)
        if len(w.contacts):
            solve_contacts(w, refactor)
        _substitute(w, tolerance / h)
        miss = judge_pieces(w)
        hardens = (miss <= tolerance) & (give.softness > 0.0) & (give.easings < 2.0)
        if iteration == w.options.iterations or not anywhere((miss > tolerance) | hardens):
            break
        count, refactor = revise_pieces(w, where(stalls < _PATIENCE, 0.0, 1.0)), True
        fewest, stalls = minimum(fewest, count), where(count < fewest, 0.0, stalls + 1)
        before, give = give, _next_give(w, give, (count > 0.0) & (stalls >= _PATIENCE), hardens)
        afresh = give.softness != before.softness
        fewest, stalls = where(afresh, math.inf, fewest), where(afresh, 0.0, stalls)
    for j in range(w.active_rows[len(w.rows)]):
        k = w.rows[w.active_rows[j]].coordinate
        miss = maximum(miss, where(is_set(w.pins[k]), h * abs(w.accelerations[k] - w.pins[k]), 0.0))
    w.residual[0] = maximum(maximum(w.residual[0], miss), w.contact_miss[0])


@stage
def drop_laws(w: Workspace) -> None:
    """Leave only the armature in the linear solve, and the pins of kinematic links."""
    c = packed(w)
    for k in range(len(c.positions)):
        c.pushes[k], c.slopes[k] = 0.0, c.armature[k]
        c.pins[k] = where(c.roles[k] == MOVED, 0.0, math.nan)


@inline
def _tree_lightness(w: Workspace, i: int, last: int) -> Number:
    lightness, force, own = w.zero, zero_spatial(w.zero), 1.0
    while i:
        body = w.bodies[i]
        for k in range(last, body.first - 1, -1):
            effort, own = own + along(w.axes[k], k < body.first + body.slides, force), 0.0
            lightness += effort * effort * w.compliances[k]
            force -= (effort * w.compliances[k]) * w.responses[k]
        force, i = wrench_from(force, w.arms[i]), body.parent
        last = last_coordinate(w.bodies[i])
    return lightness


@stage(when=lambda w: w.options.integrator != EULER or w.options.scaled_drives)
def weigh_coordinates(w: Workspace, every: Number) -> None:
    """Find ``J M^-1 J'`` on the loaded tree, for acceleration drives, or all where `every`."""
    drop_laws(w)
    factor_tree(w)
    for i in range(1, len(w.bodies)):
        for k in range(w.bodies[i].first, last_coordinate(w.bodies[i]) + 1):
            due = every + w.acceleration_drive[k] != 0.0
            if anywhere(due):
                w.lightness[k] = where(due, _tree_lightness(w, i, k), w.lightness[k])
    for r in range(len(w.rows)):
        row, lightness = w.rows[r], w.zero
        due = every + w.acceleration_drive[row.coordinate] != 0.0
        if anywhere(due):
            trace_row(w, r)
            for j in range(row.first_column, row.stop_column):
                effort = w.traces[r * len(w.positions) + w.row_columns[j]]
                lightness += effort * effort * w.compliances[w.row_columns[j]]
            w.lightness[row.coordinate] = where(due, lightness, w.lightness[row.coordinate])

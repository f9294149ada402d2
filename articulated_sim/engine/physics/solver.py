"""The accelerations of one step: drives, limits, friction, couplings, loops and contacts at once.

    M a + bias = sum of J' f,    with each force f on its law at the acceleration J a

Each iteration replaces every law by a straight line, and solves for a trial. The first takes the
last step's pieces and contact forces, and is usually the answer. The next few move each law that
was missed to its neighbouring piece, which is exact as soon as the pieces are right. If they still
are not, the laws' corners are rounded, and sharpened again as Newton's method follows them with a
line search. An island that runs out of iterations is closed with forces that its laws allow.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.aba import is_set
from articulated_sim.engine.physics.active_set import check_active_set, update_active_set
from articulated_sim.engine.physics.ball_torques import bound_ball_torques
from articulated_sim.engine.physics.constraints import row_inertia
from articulated_sim.engine.physics.contact.law import (
    contact_misfit,
    judge_contacts,
    move_contacts,
    project_contacts,
    stop_bouncing,
)
from articulated_sim.engine.physics.contact.newton import newton_island
from articulated_sim.engine.physics.contact.points import press_bodies
from articulated_sim.engine.physics.contact.sweeps import sweep_contacts
from articulated_sim.engine.physics.islands import contact_count, find_islands, is_pile, touches
from articulated_sim.engine.physics.joint_laws import linearise_laws
from articulated_sim.engine.physics.lanes import leave_behind
from articulated_sim.engine.physics.language import (
    anywhere,
    by_precision,
    inline,
    lane_count,
    maximum,
    sqrt,
    stage,
    tangent_count,
    where,
)
from articulated_sim.engine.physics.linear import solve_linear
from articulated_sim.engine.physics.rounded_laws import (
    adopt_trial,
    axis_misfit,
    round_laws,
    solved_state,
)
from articulated_sim.engine.physics.spatial import clip
from articulated_sim.engine.tables.records import Number, Search
from articulated_sim.engine.tables.workspace import Workspace

SHARP = 8  # trials on the laws as they are
_PATIENCE = 6  # trials in a tile with contacts
_CLOSING = 4  # trials after the last iteration, to keep within the limits
_HALVINGS = 6  # of a step, in the line search
_ESCAPES = 10.0, 2.0  # steps out of a stall: with lagged friction bounds, and with true ones
_CLIMB = 100.0  # the most that the misfit may grow in one of those
_SHARPENING = 0.2  # the most that the smoothing keeps of itself, after a good step
_IMPEDANCE = 3.0  # rho, over the articulated inertia: neighbours that are held add to that
_ROUNDED_LEEWAY = 1e-4  # of the speed of an impact: rounded laws are not sharpened beyond that
_STALE = 1e-3  # of the tolerance: for the last step's contact forces, which would keep their error
_ROUND_OFF = 1e-13, 1e-6  # of an effort
_ROW_ROUND_OFF = 1e-14, 1e-7  # less, since rows that conflict have huge ones

# An iteration on a pile costs hundreds of sweeps, so a pile that moves gets those first.
_STILL = 1e-3  # m/s
_DEEPEST = 5e-4  # m: what sweeps may leave a contact to sink in a step
_AFFORDABLE = 150.0  # coordinates: above this, a pile's iterations fall with their square
_FEWEST, _WORTHWHILE = 3, 12  # iterations: for any pile, and to begin on one that moves


@inline
def _solve_lines(w: Workspace, refactor: bool) -> None:
    slack = w.options.tolerance / w.options.dt
    # A lane that is solved goes round again with its neighbours, and must get the same bits.
    solve_linear(w, refactor or lane_count(w) > 1, slack)


@inline
def solve(w: Workspace, due: Number, refactor: bool) -> Number:
    """Solve the prepared laws where `due`, and return how many trials that took.

    Without `refactor`, only the bias forces are new since the last call.
    """
    if len(w.contacts):
        press_bodies(w, True)
    trials = _solve(w, due, refactor)
    for attempt in range(len(w.balls) + 1 if w.options.charts else 0):  # one may overload the next
        again = due * bound_ball_torques(w, due, attempt > 0)
        if not anywhere(again != 0.0):
            break
        trials = where(again != 0.0, _solve(w, again, True), trials)
    return trials


@stage
def _solve(w: Workspace, due: Number, refactor: bool) -> Number:
    if refactor:
        linearise_laws(w)
    _solve_lines(w, refactor)
    miss, trials = check_active_set(w), w.zero + 1.0
    if contact_count(w) or anywhere((due != 0.0) & (miss > w.options.tolerance)):
        trials = _iterate(w, due)
    else:
        w.miss[0] = where(due != 0.0, miss, w.miss[0])
    for j in range(w.active_rows[len(w.rows)]):  # hard rows that conflict
        k = w.rows[w.active_rows[j]].coordinate
        noise = by_precision(w.zero, _ROW_ROUND_OFF[0], _ROW_ROUND_OFF[1]) / w.inertias[k]
        miss = abs(w.accelerations[k] - w.prescribed[k]) - noise * abs(w.generalised_forces[k])
        miss = where(is_set(w.prescribed[k]), w.options.dt * miss, 0.0)
        w.miss[0] = maximum(w.miss[0], miss)
    return trials


@inline
def _patience(w: Workspace) -> int:
    """Return the trial after which a tile leaves its busy worlds to its companion, or 0."""
    return _PATIENCE if lane_count(w) > 1 and len(w.contacts) and w.stepping[0] else 0


@stage
def _iterate(w: Workspace, due: Number) -> Number:
    if not len(w.contacts):
        find_islands(w)
    zero, trials = w.zero, w.zero + 1.0
    for island in range(w.island_count[0]):
        w.searches[island] = Search(
            due, zero, zero + math.inf, zero, zero + _SHARPENING, zero, zero + 1.0
        )
    for trial in range(1, w.options.iterations + _CLOSING + 1):
        busy = zero
        for island in range(w.island_count[0]):
            if anywhere(w.searches[island].busy != 0.0):
                _review(w, island, trial)
                busy = maximum(busy, w.searches[island].busy)
        if not anywhere(busy != 0.0):
            break
        if trial == _patience(w):
            leave_behind(w, busy)
            break
        trials += busy
        if update_active_set(w) or w.rounding[0]:
            linearise_laws(w)
            _solve_lines(w, True)
        if contact_count(w):
            _improve_contacts(w, trial)
            press_bodies(w, False)
            _solve_lines(w, False)
        check_active_set(w)
    miss = zero
    for island in range(w.island_count[0]):
        miss = maximum(miss, w.island_misses[island])
    w.miss[0] = where(due != 0.0, miss, w.miss[0])
    return trials


@inline
def _last_iteration(w: Workspace, island: int) -> int:
    most, (first, stop) = w.options.iterations, w.island_coordinates[island]
    if not is_pile(w, island):
        return most
    return min(most, max(_FEWEST, int(most * (_AFFORDABLE / (stop - first)) ** 2)))


@inline
def _is_swept(w: Workspace, island: int) -> bool:
    return is_pile(w, island) and anywhere(w.island_speeds[island] > _STILL)


@stage(when=touches)
def _improve_contacts(w: Workspace, trial: int) -> None:
    for island in range(w.island_count[0]):
        search, contacts = w.searches[island], w.island_contacts[island]
        if contacts.first == contacts.stop or not anywhere(search.busy != 0.0):
            continue
        last = _last_iteration(w, island)
        if trial >= last or (_is_swept(w, island) and (trial == 1 or last < _WORTHWHILE)):
            sweep_contacts(w, island, search.busy, _DEEPEST / w.options.dt)
        else:
            newton_island(w, island, search.busy, trial == 1, trial >= SHARP)


@inline
def _judge_axes(w: Workspace, island: int, rounded: bool) -> tuple[Number, Number]:
    """Return the worst miss of an island's coordinates, and the sum of their misfits."""
    h, span, worst, total = w.options.dt, w.island_coordinates[island], w.zero, w.zero
    for j in range(span.first, span.stop):
        k = w.listed_coordinates[j]
        if rounded:
            w.axis_trials[k] = state = solved_state(w, k)
            misfit, rho = axis_misfit(w, k, w.zero + 1.0, w.zero), w.impedances[k]
            noise = by_precision(rho, _ROUND_OFF[0], _ROUND_OFF[1])
            noise *= abs(state.acceleration) + (abs(state.drive) + abs(state.friction_limit)) / rho
            miss = h * (sqrt(misfit / rho) - noise)
        else:
            miss = w.violations[k]
            misfit = (w.inertias[k] + w.armature[k]) * (miss / h) * (miss / h)
        worst, total = maximum(worst, miss), total + misfit
    return worst, total


@stage
def _review(w: Workspace, island: int, trial: int) -> None:
    """Judge an island's trial, and if it misses, prepare the laws for the next."""
    search, span, last = (
        w.searches[island],
        w.island_coordinates[island],
        _last_iteration(w, island),
    )
    tolerance, was_busy, touches = w.options.tolerance, search.busy != 0.0, contact_count(w) > 0
    axis_miss, misfit = _judge_axes(w, island, trial > min(SHARP, last))
    contact_miss = w.zero
    if touches:
        spare = (_ROUNDED_LEEWAY if trial > SHARP else 0.0) * w.island_speeds[island]
        axis_miss, contact_miss = axis_miss - spare, judge_contacts(w, island, trial, spare)
        misfit += w.contact_misfit[0]
    axis_miss = where(misfit == misfit, axis_miss, math.inf)
    miss, bearable = maximum(axis_miss, contact_miss), tolerance
    if trial == 1 and not is_pile(w, island):
        bearable *= by_precision(w.zero, _STALE, 1.0)
    if 1 < trial <= min(SHARP, last) and _is_swept(w, island):
        bearable = _DEEPEST / w.options.dt if last >= _WORTHWHILE else math.inf
    busy = was_busy & ((axis_miss > tolerance) | (contact_miss > bearable))
    if tangent_count(w) and trial == 1 and touches:
        busy = was_busy  # the last step's forces may still serve, but their slopes do not
    if trial > last:
        busy = was_busy & (_hold_to_limits(w, island, search.busy, trial < last + _CLOSING) != 0.0)
    w.island_misses[island] = where(was_busy, miss, w.island_misses[island])
    due, done = where(busy, 1.0, 0.0), where(was_busy & ~busy, 1.0, 0.0)
    w.searches[island] = search._replace(busy=due)
    if trial > min(SHARP, last) and anywhere(done != 0.0):
        for j in range(span.first, span.stop):
            adopt_trial(w, w.listed_coordinates[j], done, w.zero + (trial > last))
    if trial > last or not anywhere(busy) or trial == _patience(w):
        return
    if trial == 1 and trial < last:
        for j in range(span.first, span.stop):  # stale contact forces say nothing about pieces
            k = w.listed_coordinates[j]
            w.violations[k] = where(contact_miss > tolerance, 0.0, w.violations[k])
    elif trial <= SHARP:
        _keep_if_best(w, island, misfit)
    else:
        _search_line(w, island, misfit)
    if touches and trial == last // 2 and trial >= SHARP:
        stop_bouncing(w, island, due)
    if trial == min(SHARP, last):
        _begin_rounding(w, island)
    if trial >= min(SHARP, last):
        closes = w.zero + (trial == last)
        smoothing = (1.0 - closes) * w.searches[island].smoothing
        for j in range(span.first, span.stop):
            round_laws(w, w.listed_coordinates[j], due, smoothing, closes)
        if touches and trial == last:
            project_contacts(w, island, due)


@inline
def _move_iterate(w: Workspace, island: int, share: Number) -> None:
    span = w.island_coordinates[island]
    for j in range(span.first, span.stop):
        k = w.listed_coordinates[j]
        iterate, trial = w.axis_iterates[k], w.axis_trials[k]
        moved = where(share == 1.0, trial, iterate + share * (trial - iterate))
        w.axis_iterates[k] = where(share == 0.0, iterate, moved)
    if contact_count(w):
        move_contacts(w, island, share)


@stage
def _keep_if_best(w: Workspace, island: int, misfit: Number) -> None:
    search, span = w.searches[island], w.island_coordinates[island]
    better = (misfit < search.best) | (search.best == math.inf)
    for j in range(span.first, span.stop):
        k = w.listed_coordinates[j]
        w.axis_trials[k] = solved_state(w, k)
    _move_iterate(w, island, where(better, 1.0, 0.0))
    w.searches[island] = search._replace(best=where(better, misfit, search.best))


@stage
def _begin_rounding(w: Workspace, island: int) -> None:
    search, span, contacts = (
        w.searches[island],
        w.island_coordinates[island],
        w.island_contacts[island],
    )
    due, terms = search.busy != 0.0, w.zero + 2.0 * (span.stop - span.first)
    for j in range(span.first, span.stop):
        k = w.listed_coordinates[j]
        inertia = row_inertia(w, w.row_numbers[k]) if w.row_numbers[k] >= 0 else w.inertias[k]
        w.impedances[k] = where(due, _IMPEDANCE * (inertia + w.armature[k]), w.impedances[k])
    for j in range(contacts.first, contacts.stop):
        terms += where(w.contacts[w.listed_contacts[j]].gap < math.inf, 3.0, 0.0)
    smoothing = _misfit(w, island, w.zero, w.zero) / terms
    w.searches[island] = search._replace(smoothing=smoothing, terms=terms)
    w.rounding[0] = 1


@stage
def _misfit(w: Workspace, island: int, share: Number, smoothing: Number) -> Number:
    span, total = w.island_coordinates[island], w.zero
    for j in range(span.first, span.stop):
        total += axis_misfit(w, w.listed_coordinates[j], share, smoothing)
    if contact_count(w):
        total += contact_misfit(w, island, share, smoothing)
    return total


@stage
def _search_line(w: Workspace, island: int, sharp_misfit: Number) -> None:
    """Move the iterate towards the trial while that lowers its misfit, and sharpen the laws."""
    search = w.searches[island]
    smoothing, climbing = search.smoothing, search.escape > 0.0
    start = misfit = _misfit(w, island, w.zero, smoothing)
    share, searching = w.zero + 1.0, search.busy != 0.0
    for _ in range(_HALVINGS):
        misfit = where(searching, _misfit(w, island, share, smoothing), misfit)
        searching &= ~(misfit <= where(climbing, _CLIMB * start, start))
        if not anywhere(searching):
            break
        share = where(searching, 0.5 * share, share)
    _move_iterate(w, island, where(misfit < math.inf, search.busy * share, 0.0))
    # A run of whole steps sharpens ever faster, as far as the sharp laws are met.
    whole = (share == 1.0) & ~climbing
    drop = where(whole, _SHARPENING * search.drop, _SHARPENING)
    sharper = clip(sharp_misfit / search.terms, drop * smoothing, _SHARPENING * smoothing)
    smoothing = where(whole | (misfit < search.terms * smoothing), sharper, smoothing)
    # Jammed friction has its answer beyond a ridge of the misfit. Climb it, two ways by turns.
    stalled = (share < 0.3) & (misfit > 0.9 * start) & ~climbing
    lagging = where(stalled, 1.0 - search.lagging, search.lagging)
    escape = where(stalled, where(lagging != 0.0, *_ESCAPES), maximum(search.escape - 1.0, 0.0))
    w.searches[island] = search._replace(
        smoothing=smoothing, drop=drop, escape=escape, lagging=lagging
    )


@stage
def _hold_to_limits(w: Workspace, island: int, due: Number, may_hold: bool) -> Number:
    """Hold each coordinate of a closed island that passes a hard limit. Return whether any did."""
    span, passed = w.island_coordinates[island], w.zero
    for j in range(span.first, span.stop if may_hold else 0):
        k = w.listed_coordinates[j]
        allowed = clip(w.accelerations[k], w.lowest[k], w.highest[k])
        passes = (due != 0.0) & ~is_set(w.prescribed[k]) & (allowed != w.accelerations[k])
        w.prescribed[k], passed = (
            where(passes, allowed, w.prescribed[k]),
            where(passes, 1.0, passed),
        )
    return passed

"""Moving a mechanism by its driven axes, in strides short enough to keep its assembly branch.

Each stride is predicted along the last one, which carries it through a singular pose, and is then
corrected by Newton's method. A stride that reverses a row is halved, so a branch that only comes
close to another is followed round its corner, and a true crossing is taken in one tiny stride.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.aba import is_set
from articulated_sim.engine.physics.closure.assembly import aim, correct, factor, forget_forces
from articulated_sim.engine.physics.closure.branches import (
    clearance,
    has_reversed,
    keep_directions,
    kept_directions,
    orient,
)
from articulated_sim.engine.physics.joint_laws import is_locked, within_limits
from articulated_sim.engine.physics.language import (
    Matrix,
    Vector,
    entry,
    inline,
    maximum,
    packed,
    per_world,
    stage,
    where,
)
from articulated_sim.engine.physics.motion import displace, enter_charts, largest, leave_charts
from articulated_sim.engine.tables.pursuit import (
    AT_LIMIT,
    CLEARANCE,
    FRESH_CLEARANCE,
    HEADING,
    ITERATIONS,
    POSITIONS,
    REPORT,
    STAY,
    WIDEST,
)
from articulated_sim.engine.tables.records import FROZEN, LINEAR
from articulated_sim.engine.tables.workspace import Workspace

_LONGEST_STRIDE, _SHORTEST_STRIDE = 0.5, 2e-3  # rad or m, of any coordinate
_HARMLESS = 0.15  # of the clearance: a stride this short needs no look at its branch
_MOST_ITERATIONS = 60  # of one stride
_MOST_STRIDES = 200_000
_POLISH = 1e-6  # of the tolerance: one more quadratic step, so that results are at round-off
_ROUND_OFF = 1e-13
_BRISK = 0.03  # while a step leaves less than this share of the gap, the next keeps its factor
_BORROWED = 2.0  # in `charted`: a ball that is charted only while one of its axes is held


@inline
def _chart_held_balls(w: Workspace) -> None:
    for b in range(len(w.balls)):
        k = w.balls[b]
        held = is_set(w.tangents[k]) or is_set(w.tangents[k + 1]) or is_set(w.tangents[k + 2])
        if held and w.charted[k] == 0.0:
            w.charted[k] = _BORROWED


@inline
def _release_charts(w: Workspace) -> None:
    for b in range(len(w.balls)):
        if w.charted[w.balls[b]] == _BORROWED:
            w.charted[w.balls[b]] = 0.0


@inline
def _worst_overrun(w: Workspace) -> tuple[int, float]:
    """Return the free coordinate that is farthest past a hard limit, and by how much."""
    c = packed(w)
    widest = c.zero
    for k in range(len(c.positions)):
        past = abs(c.positions[k] - within_limits(c, k, c.positions[k]))
        c.violations[k] = where(is_set(c.goals[k]) | (c.roles[k] == FROZEN), 0.0, past)
        widest = maximum(widest, c.violations[k])
    excess = per_world(c, widest)
    for k in range(len(w.positions)):
        if w.violations[k] == excess:
            return k, excess
    return -1, 0.0


@stage
def _close(w: Workspace, state: Matrix, iterations: int, damping: float, enough: float) -> float:
    """Iterate towards the goals, adding up the moves in `mean_velocities`; return the gap."""
    c, gap, before, stalls = packed(w), aim(w), 0.0, 0
    for _ in range(iterations or _MOST_ITERATIONS):
        if not iterations and (gap <= enough or stalls > 2):
            break
        if iterations or gap > _BRISK * before:
            factor(w, (damping * gap) ** 2)
            state[REPORT, FRESH_CLEARANCE] = clearance(w, gap)
        longest = correct(w, _ROUND_OFF)
        for k in range(len(c.positions)):
            c.mean_velocities[k] += c.accelerations[k]
        before, gap = gap, aim(w)
        stalls += not gap < (0.9 if longest < _LONGEST_STRIDE else 1.0) * before
        state[REPORT, ITERATIONS] += 1
    return gap


@stage
def _settle(
    w: Workspace, state: Matrix, iterations: int, damping: float, tolerance: float, enough: float
) -> float:
    """Close the loops, stopping free coordinates at their limits; note what is to blame."""
    gap = _close(w, state, iterations, damping, enough)
    state[REPORT, AT_LIMIT] = state[REPORT, WIDEST] = -1
    while gap <= tolerance:
        k, excess = _worst_overrun(w)
        if excess <= 0.5 * tolerance:
            return gap
        state[REPORT, AT_LIMIT], w.goals[k] = k, within_limits(w, k, w.positions[k])
        gap = excess + tolerance if iterations else _close(w, state, 0, damping, enough)
    widest = 0.0
    for k in range(len(w.positions)):
        if w.roles[k] >= LINEAR and abs(w.prescribed[k]) > widest:
            state[REPORT, WIDEST], widest = k, abs(w.prescribed[k])
    return gap


@inline
def _forecast(w: Workspace, state: Matrix) -> tuple[float, float]:
    """Return how much of the heading the travel that is left holds, and its largest move."""
    overlap, square, steepest, farthest = 0.0, 1e-8, 0.0, 0.0
    for k in range(len(w.positions)):
        heading = state[HEADING, k]
        if w.roles[k] < LINEAR:
            steepest = max(steepest, abs(heading))
        if is_set(w.tangents[k]) and not is_locked(w, k):
            travel = w.tangents[k] - state[POSITIONS, k]
            overlap, square = overlap + heading * travel, square + heading * heading
            farthest = max(farthest, abs(travel))
    return overlap / square, max(farthest, abs(overlap / square) * steepest)


@inline
def _predict(w: Workspace, state: Matrix, along: float, share: float) -> None:
    """Go this share of the way from the last closed pose, and set the goals there."""
    c = packed(w)
    for k in range(len(w.positions)):
        w.positions[k], w.mean_velocities[k] = state[POSITIONS, k], state[HEADING, k]
    if len(w.balls):
        enter_charts(w)
    for k in range(len(c.positions)):
        travel = where(is_locked(c, k), 0.0, c.tangents[k] - c.positions[k])
        c.goals[k] = c.tangents[k] - (1.0 - share) * travel
        c.mean_velocities[k] = share * where(is_set(travel), travel, along * c.mean_velocities[k])
    displace(w, c.mean_velocities, 1.0)


@inline
def _keep(w: Workspace, state: Matrix, moved: float, closed: bool) -> None:
    if len(w.balls):
        leave_charts(w, False)
    for k in range(len(w.positions)):
        if w.roles[k] >= LINEAR:  # measured, so it went where the tree took it, or else wrapped
            change = w.positions[k] - state[POSITIONS, k]
            w.mean_velocities[k] = change if abs(change) < math.pi and not is_locked(w, k) else 0.0
        state[POSITIONS, k] = w.positions[k]
        if not closed:
            state[HEADING, k] = 0.0
        elif moved > 1e-9 and len(w.relative_poses):
            state[HEADING, k] = w.mean_velocities[k] * (1.0 / moved)


@stage
def _look(w: Workspace, state: Matrix, directions: Matrix, half: int) -> None:
    """Note the rows' directions and their clearance, in a closed pose that has been aimed."""
    factor(w, 0.0)
    orient(w, directions, half * len(w.rows))
    state[REPORT, FRESH_CLEARANCE] = clearance(w, 0.0)


@entry
def pursue(
    w: Workspace,
    directions: Matrix,
    state: Matrix,
    wanted: Vector,
    iterations: int,
    damping: float,
    tolerance: float,
) -> float:
    """Move `state` as far towards the `wanted` positions as loops and limits allow.

    Of those, NaN is free, and `STAY` is replaced by the present position.
    A fixed number of `iterations` takes one stride. With 0, it takes as many as are needed.
    `directions` has shape (2 * rows + 3, coordinates), starts as NaN, and only saves work.

    Returns:
        The widest gap that is left, in a loop or to a wanted position.
    """
    c, count = packed(w), len(w.positions)
    for k in range(count):
        w.start_positions[k] = state[POSITIONS, k]
        wanted[k] = state[POSITIONS, k] if wanted[k] == STAY else wanted[k]
        w.tangents[k] = wanted[k]
    for k in range(len(c.positions)):
        c.tangents[k] = within_limits(c, k, c.tangents[k])
    state[REPORT, ITERATIONS] = 0
    _chart_held_balls(w)
    forget_forces(w)
    residual, caution, strides = 0.0, math.inf, not iterations and len(w.relative_poses) > 0
    known = -1  # the half of `directions` that belongs to the last closed pose
    for _ in range(_MOST_STRIDES):
        (along, distance), room = _forecast(w, state), state[REPORT, CLEARANCE]
        safe = min(max(4.0 * room, _SHORTEST_STRIDE), _LONGEST_STRIDE) if strides else math.inf
        stride = min(distance, caution, safe)
        harmless = max(_HARMLESS * room, 1.2 * _SHORTEST_STRIDE) if strides else math.inf
        if stride > 0.8 * harmless and known < 0:
            known = kept_directions(w, directions, state[POSITIONS])
            if known < 0:
                _predict(w, state, 0.0, 0.0)
                aim(w)
                _look(w, state, directions, 0)
                known = 0
        last, least = stride == distance, stride < tolerance
        _predict(w, state, along, 1.0 if last else stride / distance)
        state[REPORT, FRESH_CLEARANCE] = room
        enough = min(max(_POLISH * tolerance, _ROUND_OFF), tolerance) if last else tolerance
        gap = _settle(w, state, iterations, damping, tolerance, enough)
        moved = largest(c, c.mean_velocities)
        good = gap <= tolerance and (moved <= harmless or least)
        looks = gap <= tolerance and known >= 0 and moved <= 1.5 * safe
        if looks:
            _look(w, state, directions, 1 - known)
            good = good or not has_reversed(w, directions)
        if iterations or good:
            _keep(w, state, moved if stride > 1e-9 else 0.0, gap <= tolerance)
            # In a singular pose a row looks redundant, so the clearance may only grow by degrees.
            state[REPORT, CLEARANCE] = min(state[REPORT, FRESH_CLEARANCE], room + 2.0 * moved)
            residual, caution, known = gap, 1.5 * caution, 1 - known if looks else -1
            if last:
                break
        elif least:
            residual = gap
            if distance < tolerance:  # it has nowhere to go, and this is as near as it closes
                _keep(w, state, 0.0, False)
            break
        else:
            caution = 0.5 * stride
    if len(w.relative_poses):
        half = known if state[REPORT, AT_LIMIT] < 0 else -1
        keep_directions(w, directions, half, state[POSITIONS])
    w.charting[0] = 0
    _release_charts(w)
    return _shortfall(w, state, wanted, residual, tolerance)


@inline
def _shortfall(w: Workspace, state: Matrix, wanted: Vector, gap: float, tolerance: float) -> float:
    """Widen a gap by what the held coordinates lack; blame a limit that they were sent past."""
    for k in range(len(w.positions)):
        if abs(wanted[k] - w.tangents[k]) > tolerance and state[REPORT, WIDEST] < 0:
            state[REPORT, AT_LIMIT] = k
        if is_set(wanted[k]):
            gap = max(gap, abs(wanted[k] - state[POSITIONS, k]))
    return gap

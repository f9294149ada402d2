"""Putting the state back on its loops after a step, with the least change in kinetic energy.

Prescribed coordinates stay where the step put them, so stuck joints don't creep and limits hold.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.aba import is_set
from articulated_sim.engine.physics.joint_laws import is_locked, lead, within_limits
from articulated_sim.engine.physics.kinematics import load_bodies
from articulated_sim.engine.physics.language import (
    anywhere,
    by_precision,
    inline,
    lane_count,
    maximum,
    minimum,
    packed,
    per_world,
    stage,
    where,
)
from articulated_sim.engine.physics.linear import drop_laws, solve_linear
from articulated_sim.engine.physics.motion import displace, largest, observe
from articulated_sim.engine.physics.spatial import copy, fill, zero_spatial
from articulated_sim.engine.tables.records import FROZEN, LINEAR, MOVED, Number
from articulated_sim.engine.tables.workspace import Workspace

_MOST_ITERATIONS = 20
_TOO_FAST, _FORCED = 1.0 + 1e-7, 1.5  # times a speed limit. Only a kinematic link forces that much
_LONGEST_MOVE = 0.2  # rad or m, in one iteration


@inline
def unload(w: Workspace) -> None:
    load_bodies(w)
    fill(w.bias_forces, zero_spatial(w.zero))


@inline
def _prescribe_goals(c: Workspace) -> Number:
    """Give a goal to what is past a hard limit, prescribe all goals; return the widest gap."""
    gap = c.zero
    for k in range(len(c.positions)):
        position, goal = c.positions[k], c.goals[k]
        allowed = within_limits(c, k, position)
        counts = (c.redundant[k] == 0.0) & (c.roles[k] != FROZEN)
        c.goals[k] = goal = where(counts & ~is_set(goal) & (allowed != position), allowed, goal)
        c.prescribed[k] = goal - position
        gap = maximum(gap, abs(goal - position))
    return per_world(c, gap)


@inline
def _count_goals(c: Workspace) -> Number:
    count = c.zero
    for k in range(len(c.positions)):
        count += where(is_set(c.goals[k]), 1.0, 0.0)
    return count


@inline
def _keep_only_locks(c: Workspace, worlds: Number) -> None:
    for k in range(len(c.positions)):
        kept = is_locked(c, k) | (c.roles[k] == MOVED)
        c.goals[k] = where(worlds, where(kept, c.goals[k], math.nan), c.goals[k])


@inline
def _factor_serves(c: Workspace, last_move: Number, allowed: float) -> bool:
    """Return whether the factor from before the last move will do for the velocities too."""
    if lane_count(c) > 1:
        return False  # a tile's last factor may be for a neighbour's iteration
    for k in range(len(c.positions)):
        newly_held = (c.roles[k] < LINEAR) & (c.D_inv[k] > 0)
        error = last_move * abs(c.tangents[k] - c.velocities[k])
        if anywhere(is_set(c.goals[k]) & (newly_held | (error > allowed))):
            return False
    return True


@stage
def project_velocities(w: Workspace, refactor: bool) -> None:
    """Give each coordinate that has a goal the velocity in `tangents`, by an impulse."""
    c = packed(w)
    for k in range(len(c.positions)):
        c.prescribed[k] = where(is_set(c.goals[k]), c.tangents[k] - c.velocities[k], math.nan)
    if refactor:
        unload(w)
    solve_linear(w, refactor, w.options.tolerance)
    for k in range(len(c.positions)):
        c.velocities[k] += where(c.roles[k] == FROZEN, 0.0, c.accelerations[k])


@stage
def _slow_down(w: Workspace) -> None:
    """Scale a mechanism's motion, which keeps its loops, if closing them passed a speed limit."""
    for index in range(len(w.assemblies)):
        members, scale = w.assemblies[index], w.zero + 1.0
        for j in range(members.first, members.stop):
            k = w.assembly_coordinates[j]
            speed, most = abs(w.velocities[k]), w.max_velocity[k]
            passes = (speed > _TOO_FAST * most) & (speed < _FORCED * most)
            scale = where(passes, minimum(scale, most / speed), scale)
        for j in range(members.first, members.stop):
            k = w.assembly_coordinates[j]
            w.velocities[k] *= where((w.drifting[k] != 0) | (w.roles[k] == MOVED), 1.0, scale)


@stage
def project(w: Workspace) -> None:
    """Close the loops by Newton's method, then make the velocities agree with them."""
    c, h = packed(w), w.options.dt
    target = by_precision(w.zero, 0.01, 0.1) * w.options.tolerance
    copy(c.velocities, c.tangents)
    for k in range(len(c.positions)):
        travel = lead(c) * c.start_velocities[k] + (h - lead(c)) * c.velocities[k]
        meant = where(c.roles[k] >= LINEAR, c.start_positions[k] + travel, c.positions[k])
        held = (abs(c.friction_limit_set[k]) != 1.0) & (c.roles[k] != FROZEN)
        c.goals[k] = where(held, within_limits(c, k, meant), math.nan)
        c.drifts[k] = 0.0
    drop_laws(w)
    observe(w)
    gap, last_move, released = _prescribe_goals(c), w.zero, w.zero != 0.0
    busy = gap > target
    for _ in range(_MOST_ITERATIONS):
        if not anywhere(busy):
            break
        unload(w)
        solve_linear(w, True, target)
        longest = largest(c, c.accelerations)
        displace(w, c.accelerations, where(busy, minimum(1.0, _LONGEST_MOVE / longest), 0.0))
        observe(w)
        goals = _count_goals(c)
        before, gap, last_move = gap, _prescribe_goals(c), longest
        stalled = busy & (gap > maximum(0.5 * before, target)) & (longest < _LONGEST_MOVE)
        stalled &= per_world(c, _count_goals(c) - goals) == 0.0  # a limit that is met is progress
        conflicts = stalled & ~released & (gap >= w.options.tolerance)  # the goals, with the loops
        if anywhere(conflicts):
            _keep_only_locks(c, conflicts)
            gap, last_move, released = _prescribe_goals(c), w.zero, released | conflicts
        busy &= (gap > target) & (conflicts | ~stalled)
    project_velocities(w, not (anywhere(last_move > 0.0) and _factor_serves(c, last_move, target)))
    w.residual[0] = maximum(w.residual[0], gap)
    excess = c.zero
    for k in range(len(c.positions)):
        excess = maximum(excess, abs(c.velocities[k]) - _TOO_FAST * c.max_velocity[k])
    if anywhere(per_world(c, excess) > 0.0):
        _slow_down(w)

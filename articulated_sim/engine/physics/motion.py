"""Moving the coordinates, and seeing where that puts everything else.

A ball joint's velocity is an angular velocity, and moves it by composing rotations. Its limits and
springs, though, act on its rotation vector. So a ball that has such laws is charted: for the
length of a step its velocity is the rate of that vector, and its laws are on the diagonal too.
"""

from __future__ import annotations

from articulated_sim.engine.physics.constraints import combine_rows
from articulated_sim.engine.physics.kinematics import in_chart, move_bodies, place_bodies
from articulated_sim.engine.physics.language import (
    by_precision,
    inline,
    maximum,
    packed,
    per_world,
    stage,
    varies,
    where,
)
from articulated_sim.engine.physics.relative_poses import measure_relative_poses
from articulated_sim.engine.physics.rotations import chart, exp, log, product, wrapped
from articulated_sim.engine.physics.spatial import (
    dot,
    put_vec,
    reciprocal,
    transpose,
    vec_at,
)
from articulated_sim.engine.tables.records import CURVED, FROZEN, MOVED, TREE, Number, Vec
from articulated_sim.engine.tables.workspace import Workspace


@inline
def largest(c: Workspace, table: Number) -> Number:
    """Return the largest size in a table of the coordinates that are the tree's own."""
    size = c.zero
    for k in range(len(table)):
        own = (c.roles[k] == TREE) | (c.roles[k] == MOVED)
        size = maximum(size, where(own, abs(table[k]), 0.0))
    return per_world(c, size)


@inline
def displace(w: Workspace, rates: Number, time: Number) -> None:
    """Move the positions for a time at some rates, which are a table of the packed workspace."""
    c = packed(w)
    for k in range(len(c.positions)):
        c.moves[k] = where(c.roles[k] == FROZEN, 0.0, time * rates[k])
    if len(w.balls):
        _compose_rotations(w)
    for k in range(len(c.positions)):
        c.positions[k] += c.moves[k]


@stage
def _compose_rotations(w: Workspace) -> None:
    for b in range(len(w.balls)):
        k = w.balls[b]
        if in_chart(w, k):
            continue
        if w.roles[k] != CURVED:  # a loop joint's will be measured
            r, turn = vec_at(w.positions, k), vec_at(w.moves, k)
            still = (dot(turn, turn) == 0.0) & ~varies(turn)
            put_vec(w.positions, k, where(still, r, log(product(exp(turn), exp(r)))))
        put_vec(w.moves, k, Vec(0.0, 0.0, 0.0))


@inline
def measure(w: Workspace) -> None:
    """Bring the rows up to date with bodies that have been placed and moved."""
    if len(w.relative_poses):
        measure_relative_poses(w)
    if len(w.rows):
        combine_rows(w)


@inline
def observe(w: Workspace) -> None:
    """Bring the bodies and the rows up to date with the tree's coordinates."""
    place_bodies(w)
    move_bodies(w)
    measure(w)


@stage
def enter_charts(w: Workspace) -> None:
    w.charting[0] = 1
    for b in range(len(w.balls)):
        k = w.balls[b]
        if in_chart(w, k):
            r = wrapped(vec_at(w.positions, k))
            to_spin = chart(r)
            to_rate = transpose(reciprocal(to_spin))
            put_vec(w.positions, k, r)
            put_vec(w.velocities, k, to_rate @ vec_at(w.velocities, k))
            put_vec(w.wanted_velocities, k, to_rate @ vec_at(w.target_velocities, k))
            put_vec(w.wanted_efforts, k, transpose(to_spin) @ vec_at(w.applied_efforts, k))


@stage
def leave_charts(w: Workspace, with_efforts: bool) -> None:
    for b in range(len(w.balls)):
        k = w.balls[b]
        if in_chart(w, k):
            r = vec_at(w.positions, k)
            put_vec(w.velocities, k, chart(r) @ vec_at(w.velocities, k))
            put_vec(w.positions, k, wrapped(r))
            if with_efforts:
                to_torque = reciprocal(chart(vec_at(w.start_positions, k)))
                for table in w.efforts, w.limit_efforts, w.friction_efforts:
                    put_vec(table, k, to_torque @ vec_at(table, k))
    w.charting[0] = 0


@stage
def find_drifts(w: Workspace) -> None:
    """Find the rows' accelerations at steady tree velocities, by a central difference."""
    c = packed(w)
    move = by_precision(c.zero, 2e-5, 1e-2)  # balances truncation and round-off
    time = move / maximum(largest(c, c.velocities), 1e-6)
    for k in range(len(c.positions)):
        c.saved[k], c.goals[k], c.drifts[k] = c.positions[k], c.velocities[k], 0.0
    for step in time, -time:
        displace(w, c.velocities, step)
        observe(w)
        for k in range(len(c.positions)):
            c.drifts[k] += c.velocities[k] * (0.5 / step)
            c.positions[k], c.velocities[k] = c.saved[k], c.goals[k]

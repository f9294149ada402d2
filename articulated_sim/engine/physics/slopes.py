"""A step on dual numbers, between states whose slopes are those of independent axes.

A rotation's slope is a small turn in the axes of its velocity, and not a change of its vector.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.closure.projection import project_velocities, unload
from articulated_sim.engine.physics.joint_laws import is_locked
from articulated_sim.engine.physics.language import Vector, inline, stage, value_of, where
from articulated_sim.engine.physics.linear import drop_laws, solve_linear
from articulated_sim.engine.physics.motion import displace, leave_charts, observe
from articulated_sim.engine.physics.rotations import chart
from articulated_sim.engine.physics.spatial import put_vec, reciprocal, transpose, vec_at
from articulated_sim.engine.physics.step import begin_step
from articulated_sim.engine.tables.records import FROZEN, MOVED, Number
from articulated_sim.engine.tables.workspace import Workspace


@stage
def convert_rotations(w: Workspace, to_turns: bool) -> None:
    """Make the slopes of rotation vectors those of turns, or the other way round."""
    for b in range(len(w.balls)):
        r = vec_at(w.positions, w.balls[b])
        matrix = chart(value_of(r))
        if not to_turns:
            matrix = transpose(reciprocal(matrix))
        put_vec(w.positions, w.balls[b], value_of(r) + matrix @ _slope(r))


@inline
def _slope(x: Number) -> Number:
    return x - value_of(x)


@stage
def follow_axes(w: Workspace, independent: Vector) -> None:
    """Give the other coordinates the slopes that keep ties and loops closed. No value changes."""
    begin_step(w)
    for k in range(len(w.positions)):
        locked = is_locked(w, k) & (w.redundant[k] == 0.0) & (w.roles[k] != FROZEN)
        own = independent[k] != 0.0
        w.goals[k] = where(locked | (w.roles[k] == MOVED), 0.0, math.nan)
        w.goals[k] = where(own, _slope(w.positions[k]), w.goals[k])
        w.mean_velocities[k], w.drifts[k] = where(own, _slope(w.velocities[k]), 0.0), 0.0
    drop_laws(w)
    observe(w)
    for k in range(len(w.positions)):
        w.prescribed[k] = w.goals[k] - _slope(w.positions[k])
    unload(w)
    solve_linear(w, True, w.options.tolerance)
    displace(w, w.accelerations, 1.0)
    observe(w)
    for k in range(len(w.positions)):
        w.tangents[k] = value_of(w.velocities[k]) + w.mean_velocities[k]
    project_velocities(w, False)
    if w.options.charts:
        leave_charts(w, False)

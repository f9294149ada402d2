"""Making a state that was set by hand agree with the loops, by geometry alone.

`aim`, `factor` and `correct` are the one Gauss-Newton step. `assemble` jumps with it to the nearest
closed pose, and continuation.py walks with it along a branch. Neither needs masses, as the
projection after a step does.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.aba import accelerate_tree, is_set
from articulated_sim.engine.physics.closure.projection import project_velocities
from articulated_sim.engine.physics.closure.redundancy import find_redundant_rows, forget_inertia
from articulated_sim.engine.physics.constraints import (
    accelerate_rows,
    factor_jacobian,
    factor_rows,
    solve_rows,
)
from articulated_sim.engine.physics.joint_laws import is_locked
from articulated_sim.engine.physics.kinematics import place_bodies
from articulated_sim.engine.physics.language import (
    entry,
    inline,
    maximum,
    packed,
    per_world,
    stage,
    where,
)
from articulated_sim.engine.physics.linear import drop_laws
from articulated_sim.engine.physics.motion import (
    displace,
    enter_charts,
    largest,
    leave_charts,
    measure,
    observe,
)
from articulated_sim.engine.physics.spatial import copy, fill
from articulated_sim.engine.tables.records import FROZEN, MOVED
from articulated_sim.engine.tables.workspace import Workspace

_LONGEST_MOVE = 0.3  # rad or m, in one iteration


@entry
def measure_rows(w: Workspace) -> None:
    """Write the positions and velocities of all that is measured."""
    observe(w)


@entry
def coast(w: Workspace) -> None:
    """Move the positions as the velocities would in a second."""
    displace(w, packed(w).velocities, 1.0)


@entry
def linearise_rows(w: Workspace) -> None:
    """Measure the rows, and write their Jacobians to `row_Y`, both in the charts."""
    if w.options.charts:
        enter_charts(w)
    observe(w)
    forget_inertia(w)
    for r in range(len(w.rows)):
        factor_jacobian(w, r)
    w.charting[0] = 0


@inline
def forget_forces(w: Workspace) -> None:
    """Make the tree's solve a matter of geometry alone, for `aim` and `correct`."""
    c = packed(w)
    forget_inertia(w)
    fill(c.drifts, 0.0)
    fill(c.pushes, 0.0)


@stage
def aim(w: Workspace) -> float:
    """Measure the pose, prescribe the move to each goal, and return the widest gap."""
    c = packed(w)
    place_bodies(w)
    measure(w)
    widest = c.zero
    for k in range(len(c.positions)):
        c.prescribed[k] = move = c.goals[k] - c.positions[k]
        c.D_inv[k] = where(is_set(move), 0.0, 1.0)
        c.D_inv_u[k] = where(is_set(move), move, 0.0)
        widest = maximum(widest, abs(move))
    return per_world(c, widest)


@inline
def factor(w: Workspace, softness: float) -> None:
    """Factor the prescribed rows at this pose, for `correct`; `softness` damps its steps."""
    if len(w.rows):
        factor_rows(w, softness + 1e-14)


@stage
def correct(w: Workspace, slack: float) -> float:
    """Take a Gauss-Newton step of least length, and leave it in `accelerations`."""
    c = packed(w)
    if len(w.rows):
        solve_rows(w, slack)
    accelerate_tree(w)
    if len(w.rows):
        accelerate_rows(w)
    longest = largest(c, c.accelerations)
    share = min(1.0, _LONGEST_MOVE / longest) if len(w.relative_poses) else 1.0
    for k in range(len(c.positions)):
        c.accelerations[k] *= share
    displace(w, c.accelerations, 1.0)
    return longest


@entry
def assemble(w: Workspace, iterations: int, damping: float, tolerance: float) -> float:
    """Move to the `goals`, and return the widest gap."""
    gap = math.inf
    if w.options.charts:
        enter_charts(w)
    forget_forces(w)
    for iteration in range(iterations + 1):
        gap = aim(w)
        if gap <= tolerance or iteration == iterations:
            break
        factor(w, damping * gap * gap)  # fades, so the end is still quadratic
        if correct(w, tolerance) < 0.01 * tolerance:
            break
    observe(w)
    if w.options.charts:
        leave_charts(w, False)
    return gap


@entry
def apply_impulse(w: Workspace) -> None:
    """Stop all locked coordinates, and give kinematic links their velocities, at once."""
    c = packed(w)
    if w.options.charts:
        enter_charts(w)
    observe(w)
    if len(w.relative_poses):
        find_redundant_rows(w)
    drop_laws(w)
    copy(c.target_velocities, c.tangents)
    for k in range(len(c.positions)):
        locked = is_locked(c, k) & (c.redundant[k] == 0.0) & (c.roles[k] != FROZEN)
        c.goals[k] = where(locked | (c.roles[k] == MOVED), 0.0, math.nan)
        c.tangents[k], c.drifts[k] = where(locked, 0.0, c.tangents[k]), 0.0
    project_velocities(w, True)
    if w.options.charts:
        leave_charts(w, False)

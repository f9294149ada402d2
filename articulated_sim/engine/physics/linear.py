"""One linear solve of the tree and its rows, and the inverse inertias that follow from it."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.aba import (
    accelerate_tree,
    factor_tree,
    last_coordinate,
    reload_tree,
)
from articulated_sim.engine.physics.constraints import (
    accelerate_rows,
    factor_jacobian,
    factor_rows,
    held_by_rows,
    solve_rows,
)
from articulated_sim.engine.physics.joint_laws import is_locked
from articulated_sim.engine.physics.language import (
    anywhere,
    by_precision,
    inline,
    maximum,
    packed,
    stage,
    where,
)
from articulated_sim.engine.physics.spatial import along, fill, wrench_from, zero_spatial
from articulated_sim.engine.tables.records import EULER, FROZEN, MOVED, Number
from articulated_sim.engine.tables.workspace import Workspace

_IMMOBILE = 1e-9, 1e-5  # of the tree's own inverse inertia: what is left where loops allow none


@inline
def solve_linear(w: Workspace, refactor: bool, slack: float) -> None:
    """Solve for the lines and prescribed values. Without `refactor`, only forces are new."""
    if refactor:
        factor_tree(w)
    else:
        reload_tree(w)
    if len(w.rows):
        if refactor:
            factor_rows(w, w.zero)
        solve_rows(w, slack)
    accelerate_tree(w)
    if len(w.rows):
        accelerate_rows(w)


@stage
def drop_laws(w: Workspace) -> None:
    """Leave only the armature in the linear solve, and the motion of kinematic links."""
    c = packed(w)
    for k in range(len(c.positions)):
        c.pushes[k], c.slopes[k] = 0.0, c.armature[k]
        c.prescribed[k] = where(c.roles[k] == MOVED, 0.0, math.nan)


@inline
def _pass_effort_inward(w: Workspace, i: int, last: int) -> Number:
    """Return ``y' D^-1 y`` for a unit effort y of body i, passed inward. `saved` gets D^-1 y."""
    inverse_mass, force, own = w.zero, zero_spatial(w.zero), 1.0
    while i:
        body = w.bodies[i]
        for k in range(last, body.first - 1, -1):
            effort, own = own + along(w.axes[k], k < body.first + body.slides, force), 0.0
            w.saved[k] = effort * w.D_inv[k]
            inverse_mass += effort * w.saved[k]
            force -= w.saved[k] * w.U[k]
        force, i = wrench_from(force, w.arms[i]), body.parent
        last = last_coordinate(w.bodies[i])
    return inverse_mass


@inline
def _note_inverse_mass(w: Workspace, k: int, due: Number, inverse_mass: Number) -> None:
    if len(w.rows):
        least = by_precision(inverse_mass, _IMMOBILE[0], _IMMOBILE[1]) * inverse_mass
        inverse_mass = maximum(inverse_mass - held_by_rows(w), least)
        fill(packed(w).saved, 0.0)
    w.inverse_mass[k] = where(due, inverse_mass, w.inverse_mass[k])


@stage(when=lambda w: w.options.integrator != EULER or w.options.scaled_drives)
def weigh_coordinates(w: Workspace, every: Number) -> None:
    """Find ``J M^-1 J'`` with locks, couplings and loops in force, so that no cut of a loop shows.

    That is for the acceleration drives, or where `every`, for all coordinates.
    """
    c = packed(w)
    drop_laws(w)
    for k in range(len(c.positions)):
        holds = is_locked(c, k) & (c.redundant[k] == 0.0) & (c.roles[k] != FROZEN)
        c.prescribed[k] = where(holds, 0.0, c.prescribed[k])
    factor_tree(w)
    if len(w.rows):
        factor_rows(w, w.zero)
        fill(c.saved, 0.0)
    for i in range(1, len(w.bodies)):
        for k in range(w.bodies[i].first, last_coordinate(w.bodies[i]) + 1):
            due = every + w.acceleration_drive[k] != 0.0
            if anywhere(due):
                _note_inverse_mass(w, k, due, _pass_effort_inward(w, i, k))
    for r in range(len(w.rows)):
        row, inverse_mass = w.rows[r], w.zero
        due = (every + w.acceleration_drive[row.coordinate] != 0.0) & ~is_locked(w, row.coordinate)
        if anywhere(due):
            factor_jacobian(w, r)
            for j in range(row.first_column, row.stop_column):
                k = w.row_columns[j]
                effort = w.row_Y[r * len(w.positions) + k]
                w.saved[k] = effort * w.D_inv[k]
                inverse_mass += effort * w.saved[k]
            _note_inverse_mass(w, row.coordinate, due, inverse_mass)

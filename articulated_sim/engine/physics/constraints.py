"""Laws on coordinates outside the tree, as a low-rank update of the tree's solve.

With the tree factored as ``L D L'``, a row's factored Jacobian is ``Y = J L^-T``: its unit effort
passed inward. The rows answer each other's efforts by ``A = Y D^-1 Y'``, which is small and dense.
"""

from __future__ import annotations

from articulated_sim.engine.physics.aba import is_set, last_coordinate
from articulated_sim.engine.physics.language import (
    anywhere,
    by_precision,
    inline,
    maximum,
    stage,
    varies,
    where,
)
from articulated_sim.engine.physics.relative_poses import pose_rate
from articulated_sim.engine.physics.spatial import along, tiny, wrench_from, zero_spatial
from articulated_sim.engine.tables.records import Number, Row, Spatial, Vec
from articulated_sim.engine.tables.workspace import Workspace

_DEPENDENT = 1e-12, 1e-6  # a pivot below this share of its row's own size is round-off
_ROUND_OFF = 1e-14, 1e-6  # so is one below this share of what was cancelled to give it


@stage
def combine_rows(w: Workspace) -> None:
    """Sum the positions and the velocities of mimic errors and tendon lengths."""
    for r in range(len(w.rows)):
        row = w.rows[r]
        if row.combined:
            position, velocity = w.zero + row.offset, w.zero
            for t in range(row.first_term, row.stop_term):
                term = w.terms[t]
                position += term.weight * w.positions[term.coordinate]
                velocity += term.weight * w.velocities[term.coordinate]
            w.positions[row.coordinate], w.velocities[row.coordinate] = position, velocity


@inline
def pull_bodies(w: Workspace, g: int, k: int, effort: Number) -> None:
    """Add the wrenches of an effort on coordinate k of relative pose g to `child_forces`."""
    relative, jacobian = w.relative_poses[g], effort * w.pose_jacobians[k]
    w.child_forces[relative.child.body] += Spatial(jacobian.force, jacobian.about_child)
    w.child_forces[relative.parent.body] -= Spatial(jacobian.force, jacobian.about_parent)


@stage
def factor_jacobian(w: Workspace, r: int) -> None:
    """Pass a row's unit effort inward. With U = 0, that gives its plain Jacobian."""
    row, start, nothing = w.rows[r], r * len(w.positions), zero_spatial(w.zero)
    w.child_forces[0] = nothing
    for b in range(row.first_body, row.stop_body):
        w.child_forces[w.row_bodies[b]] = nothing
    for j in range(row.first_column, row.stop_column):
        w.row_Y[start + w.row_columns[j]] = w.zero
    for t in range(row.first_term, row.stop_term):
        term = w.terms[t]
        if term.relative < 0:
            w.row_Y[start + term.coordinate] += term.weight
        else:
            pull_bodies(w, term.relative, term.coordinate, term.weight)
    for b in range(row.first_body, row.stop_body):
        i = w.row_bodies[b]
        body, force = w.bodies[i], w.child_forces[i]
        for k in range(last_coordinate(body), body.first - 1, -1):
            effort = w.row_Y[start + k] + along(w.axes[k], k < body.first + body.slides, force)
            w.row_Y[start + k] = effort
            force -= (effort * w.D_inv[k]) * w.U[k]
        if body.parent:
            w.child_forces[body.parent] += wrench_from(force, w.arms[i])


@inline
def _row_product(w: Workspace, row: Row, r: int, values: Number) -> Number:
    """Return the dot product of a row's Y with a table of the coordinates."""
    total, start = w.zero, r * len(w.positions)
    for j in range(row.first_column, row.stop_column):
        k = w.row_columns[j]
        total += w.row_Y[start + k] * values[k]
    return total


@inline
def _multiply_rows(w: Workspace, row: Row, last: int) -> None:
    """Write `saved` times the active rows up to `last` to `row_efforts`, three to a pass."""
    width = len(w.positions)
    for i in range(0, last + 1, 3):
        j, k = min(i + 1, last), min(i + 2, last)
        a, b, c = width * w.active_rows[i], width * w.active_rows[j], width * w.active_rows[k]
        total = Vec(w.zero, w.zero, w.zero)
        for index in range(row.first_column, row.stop_column):
            column = w.row_columns[index]
            entries = Vec(w.row_Y[a + column], w.row_Y[b + column], w.row_Y[c + column])
            total += w.saved[column] * entries
        w.row_efforts[i], w.row_efforts[j], w.row_efforts[k] = total


@stage
def row_inertia(w: Workspace, r: int) -> Number:
    """Find a row's Y, and return about its effective inertia. `saved` gets D^-1 Y."""
    row, inverse_mass = w.rows[r], w.zero + 1e-30
    factor_jacobian(w, r)
    for j in range(row.first_column, row.stop_column):
        k = w.row_columns[j]
        effort = w.row_Y[r * len(w.positions) + k]
        w.saved[k] = effort * w.D_inv[k]
        inverse_mass += effort * effort / (w.inertias[k] + w.slopes[k])
    return 1.0 / inverse_mass


@stage
def factor_rows(w: Workspace, softness: Number) -> None:
    """Factor ``A + 1 / slopes`` for the rows that exert anything; hard ones get `softness`."""
    size, count = len(w.rows), 0
    for r in range(size):
        row = w.rows[r]
        held, slope = is_set(w.prescribed[row.coordinate]), w.slopes[row.coordinate]
        w.inertias[row.coordinate], w.generalised_forces[row.coordinate] = 1.0, 0.0
        push = w.pushes[row.coordinate]
        exerts = held | (slope != 0.0) | (push != 0.0) | varies(push)
        if not anywhere(exerts):
            continue
        inertia = row_inertia(w, r)
        w.inertias[row.coordinate] = where(exerts, inertia, 1.0)
        w.row_softness[count] = where(held, softness, 1.0 / maximum(slope, tiny(slope)))
        w.active_rows[count] = r

        # One more row of L D L', in which `row_efforts` holds the row of L D for now.
        _multiply_rows(w, row, count)
        pivot = w.row_efforts[count] + w.row_softness[count]
        noise = 1.0 / inertia
        for j in range(count):
            entry = w.row_efforts[j]
            for i in range(j):
                entry -= w.row_efforts[i] * w.row_factor[j * size + i]
            w.row_efforts[j] = entry
            w.row_factor[count * size + j] = factor = entry * w.row_D_inv[j]
            pivot, noise = pivot - entry * factor, noise + factor * factor * w.row_noises[j]
        # A row that held coordinates make dependent stays a little soft, to push them loose.
        least = by_precision(pivot, _DEPENDENT[0], _DEPENDENT[1]) / inertia
        rounding = by_precision(pivot, _ROUND_OFF[0], _ROUND_OFF[1])
        w.row_noises[count] = noise = maximum(noise, pivot * (-100.0 / rounding))
        least = maximum(least, rounding * noise)
        w.row_dependent[count] = where(pivot < least, 1.0, 0.0)
        w.row_D_inv[count] = where(exerts, 1.0 / maximum(pivot, least), 0.0)
        count += 1
    w.active_rows[size] = count


@stage
def held_by_rows(w: Workspace) -> Number:
    """Return how much of ``y' D^-1 y`` the factored rows take away, with ``D^-1 y`` in `saved`."""
    size, held = len(w.rows), w.zero
    for j in range(w.active_rows[size]):
        r = w.active_rows[j]
        coupling = _row_product(w, w.rows[r], r, w.saved)
        for i in range(j):
            coupling -= w.row_factor[j * size + i] * w.row_efforts[i]
        w.row_efforts[j] = coupling = where(w.row_dependent[j] != 0.0, 0.0, coupling)
        held += coupling * coupling * w.row_D_inv[j]
    return held


@stage
def solve_rows(w: Workspace, slack: float) -> None:
    """Find the rows' efforts and add them to the tree's. Conflicts below `slack` are ignored."""
    size, count = len(w.rows), w.active_rows[len(w.rows)]
    for j in range(count):
        r = w.active_rows[j]
        row = w.rows[r]
        k = row.coordinate
        wanted = where(is_set(w.prescribed[k]), w.prescribed[k], w.pushes[k] * w.row_softness[j])
        lack = wanted - w.drifts[k] - _row_product(w, row, r, w.D_inv_u)
        for i in range(j):
            lack -= w.row_factor[j * size + i] * w.row_efforts[i]
        w.row_efforts[j] = where((w.row_dependent[j] != 0.0) & (abs(lack) < slack), 0.0, lack)
    for j in range(count):
        w.row_efforts[j] *= w.row_D_inv[j]
    for j in range(count - 1, -1, -1):
        r, effort = w.active_rows[j], w.row_efforts[j]
        for i in range(j):
            w.row_efforts[i] -= w.row_factor[j * size + i] * effort
        row = w.rows[r]
        w.generalised_forces[row.coordinate] = effort
        for column in range(row.first_column, row.stop_column):
            k = w.row_columns[column]
            share = effort * w.row_Y[r * len(w.positions) + k]
            w.D_inv_u[k] += w.D_inv[k] * share
            w.bias_efforts[k] -= share


@stage
def accelerate_rows(w: Workspace) -> None:
    """Find the rows' accelerations from the tree's."""
    for r in range(len(w.rows)):
        row = w.rows[r]
        acceleration = w.drifts[row.coordinate]
        for t in range(row.first_term, row.stop_term):
            k, g, weight = w.terms[t]
            if g < 0:
                acceleration += weight * w.accelerations[k]
            else:
                parent = w.added_accelerations[w.relative_poses[g].parent.body]
                child = w.added_accelerations[w.relative_poses[g].child.body]
                acceleration += weight * pose_rate(w.pose_jacobians[k], parent, child)
        w.accelerations[row.coordinate] = acceleration

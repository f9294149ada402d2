"""An island's contacts and rows as constraint blocks, each with a sparse factored Jacobian.

With the tree factored as ``L D L'``, that is ``Y = D^-1/2 L^-1 J'``. More force f on the blocks
changes the tree's scaled accelerations by ``y = Y f``, which adds ``Y' y`` to the blocks' own.
"""

from __future__ import annotations

from articulated_sim.engine.physics.aba import last_coordinate
from articulated_sim.engine.physics.islands import contact_bodies
from articulated_sim.engine.physics.language import anywhere, inline, sqrt, stage
from articulated_sim.engine.physics.spatial import cross_columns, dot, outer, transpose
from articulated_sim.engine.tables.records import Mat, Span, Vec
from articulated_sim.engine.tables.shapes import POINT
from articulated_sim.engine.tables.workspace import Workspace


@inline
def added_acceleration(w: Workspace, b: int) -> Vec:
    """Return what y adds to a block's acceleration."""
    total, span = Vec(w.zero, w.zero, w.zero), w.block_spans[b]
    for j in range(span.first, span.stop):
        total += w.y[w.block_columns[j]] * w.block_Y[j]
    return total


@inline
def exert(w: Workspace, b: int, force: Vec) -> None:
    """Add the effect of more force on a block to y."""
    span = w.block_spans[b]
    for j in range(span.first, span.stop):
        w.y[w.block_columns[j]] += dot(w.block_Y[j], force)


@inline
def _next_entry(w: Workspace, b: int) -> int:
    return w.block_spans[b - 1].stop if b else 0


@inline
def _scale(w: Workspace, b: int, stop: int) -> None:
    """Scale a new block's entries, drop the prescribed ones, and note its acceleration."""
    first = kept = _next_entry(w, b)
    acceleration = Vec(w.zero, w.zero, w.zero)
    for j in range(first, stop):
        k, Y = w.block_columns[j], w.block_Y[j]
        acceleration += w.D_inv_u[k] * Y
        if anywhere(w.D_inv[k] != 0.0):
            w.block_columns[kept], w.block_Y[kept] = k, w.D_inv_sqrt[k] * Y
            kept += 1
    w.block_spans[b], w.block_accelerations[b] = Span(first, kept), acceleration


@inline
def _pass_through_joint(
    w: Workspace, i: int, j: int, forces: Mat, torques: Mat
) -> tuple[int, Mat, Mat]:
    """Pass three wrenches through a body's joint to its parent, writing their Y from j on."""
    body = w.bodies[i]
    for k in range(last_coordinate(body), body.first - 1, -1):
        efforts = transpose(forces if k < body.first + body.slides else torques) @ w.axes[k]
        gain = w.D_inv[k] * w.U[k]
        w.block_columns[j], w.block_Y[j] = k, efforts
        forces, torques = (
            forces - outer(gain.linear, efforts),
            torques - outer(gain.angular, efforts),
        )
        j += 1
    return j, forces, torques + cross_columns(w.arms[i], forces)


@inline
def _factor_jacobian(w: Workspace, c: int, j: int) -> int:
    (i, other), point, forces = contact_bodies(w, c), w.contacts[c].position, -w.contact_axes[c]
    torques = cross_columns(point - w.poses[i].position, forces)
    other_forces = -forces
    other_torques = cross_columns(point - w.poses[other].position, other_forces)
    if w.contact_kinds[c] != POINT:
        forces, torques, other_forces, other_torques = 0.0 * forces, forces, 0.0 * forces, -forces
    while True:
        i, other = i * (w.body_assemblies[i] > 0), other * (w.body_assemblies[other] > 0)
        if i == other:  # the two sides have met
            forces, torques, other = forces + other_forces, torques + other_torques, 0
        elif i < other:
            i, forces, torques, other, other_forces, other_torques = (
                other, other_forces, other_torques, i, forces, torques
            )  # fmt: skip
        if i == 0:
            return j
        j, forces, torques = _pass_through_joint(w, i, j, forces, torques)
        i = w.bodies[i].parent


@stage
def add_contact_block(w: Workspace, b: int, c: int) -> None:
    """Make contact c the next block, which is b."""
    w.block_owners[b] = c
    _scale(w, b, _factor_jacobian(w, c, _next_entry(w, b)))


@stage
def add_row_blocks(w: Workspace, island: int) -> int:
    """Clear an island's y, and make the rows that exert anything its first blocks.

    Their owners are their places in `active_rows`. Returns how many there are.
    """
    span, count = w.island_coordinates[island], 0
    for j in range(span.first, span.stop):
        k = w.listed_coordinates[j]
        w.y[k], w.D_inv_sqrt[k] = 0.0, sqrt(w.D_inv[k])
    for index in range(w.active_rows[len(w.rows)]):
        r = w.active_rows[index]
        row, j = w.rows[r], _next_entry(w, count)
        if w.assembly_islands[w.coordinate_assemblies[row.coordinate]] != island:
            continue
        for column in range(row.first_column, row.stop_column):
            k = w.block_columns[j] = w.row_columns[column]
            w.block_Y[j], j = Vec(w.row_Y[r * len(w.positions) + k], w.zero, w.zero), j + 1
        w.block_owners[count] = index
        _scale(w, count, j)
        count += 1
    return count

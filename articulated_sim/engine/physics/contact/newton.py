"""A Newton step on an island's contact forces.

Each law is replaced by its tangent, so that the force changes by ``d - G Y' y``; see `blocks.py`.
Then ``(I + Y G Y') y = Y d``. Rows are in balance already, and only resist y.
"""

from __future__ import annotations

from articulated_sim.engine.physics.contact.blocks import (
    add_contact_block,
    add_row_blocks,
    added_acceleration,
    exert,
)
from articulated_sim.engine.physics.contact.law import G, touch_law, trial_state
from articulated_sim.engine.physics.contact.skyline import lay_out_matrix, solve_matrix
from articulated_sim.engine.physics.language import anywhere, by_precision, inline, stage, where
from articulated_sim.engine.physics.spatial import dot, transpose
from articulated_sim.engine.tables.contact import ContactState, Entry
from articulated_sim.engine.tables.records import Mat, Number, Vec
from articulated_sim.engine.tables.workspace import Workspace

_RIGID = 1e-10, 1e-5  # of a row's inverse inertia: the softness that stands for none


@inline
def _guess(w: Workspace, c: int) -> ContactState:
    """Return a state to start from: the last step's force, and no change of velocity.

    With no last step, whatever touches is taken to rest, or a stack would close a layer at a time.
    """
    falling = where(w.age[0] == 0.0, -G, 0.0)
    return ContactState(w.contact_forces[c], Vec(falling, w.zero, w.zero))


@inline
def _add_to_matrix(w: Workspace, b: int) -> None:
    """Add ``Y G Y'`` to the matrix."""
    span, stiffness = w.block_spans[b], w.block_stiffnesses[b]
    for i in range(span.first, span.stop):
        slot, Y = w.slots[w.block_columns[i]], w.block_Y[i]
        left, right = transpose(stiffness) @ Y, stiffness @ Y
        for j in range(span.first, i + 1):
            other = w.slots[w.block_columns[j]]
            own, mirrored = dot(left, w.block_Y[j]), dot(right, w.block_Y[j])
            if other <= slot:
                w.matrix[w.profile[slot].stop + other] += Entry(own, mirrored)
            else:
                w.matrix[w.profile[other].stop + slot] += Entry(mirrored, own)


@stage
def newton_island(w: Workspace, island: int, due: Number, first: bool, rounded: bool) -> None:
    """Where `due`, step from a guess if `first`, the iterate if `rounded`, else the last trial."""
    zero, span = w.zero, w.island_contacts[island]
    nothing, smoothing = Vec(zero, zero, zero), w.searches[island].smoothing
    lagged = w.searches[island].escape * w.searches[island].lagging != 0.0
    rows = count = add_row_blocks(w, island)
    for b in range(rows):
        index = w.block_owners[b]
        inertia = w.inertias[w.rows[w.active_rows[index]].coordinate]
        softness = w.row_softness[index] + by_precision(zero, _RIGID[0], _RIGID[1]) / inertia
        stiffness = where(w.row_D_inv[index] != 0.0, 1.0 / softness, 0.0)
        w.block_stiffnesses[b] = Mat(Vec(stiffness, zero, zero), nothing, nothing)
    for j in range(span.first, span.stop):
        c = w.listed_contacts[j]
        state = _guess(w, c) if first else w.contact_iterates[c] if rounded else trial_state(w, c)
        (point, stiffness), force = touch_law(w, c, state, smoothing, lagged), w.contact_forces[c]
        if anywhere((due != 0.0) & (stiffness.x.x + dot(force, force) != 0.0)):
            add_contact_block(w, count, c)
            lack = point.acceleration - w.block_accelerations[count]
            closed = (due != 0.0) & (stiffness.x.x != 0.0)
            change = where(closed, point.force + stiffness @ lack, 0.0) - force
            w.block_forces[count] = change = where(due != 0.0, change, 0.0)
            w.block_stiffnesses[count] = where(closed, stiffness, 0.0)
            exert(w, count, change)
            count += 1
    size = lay_out_matrix(w, island, count)
    if size < 0:
        return
    for b in range(count):
        _add_to_matrix(w, b)
    solve_matrix(w, size)
    for b in range(rows, count):
        change = w.block_forces[b] - w.block_stiffnesses[b] @ added_acceleration(w, b)
        w.contact_forces[w.block_owners[b]] += where(due != 0.0, change, 0.0)

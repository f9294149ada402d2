"""Which locked rows the others already imply.

Within a step the bodies are slightly off their loops, where redundant rows look independent and
would jam the mechanism. So they are found between steps, from geometry alone, and found again
before the mechanism has moved far enough for the answer to change.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.constraints import factor_jacobian
from articulated_sim.engine.physics.joint_laws import is_locked
from articulated_sim.engine.physics.language import (
    anywhere,
    by_precision,
    inline,
    minimum,
    sqrt,
    stage,
    where,
)
from articulated_sim.engine.physics.spatial import fill, zero_spatial
from articulated_sim.engine.tables.records import IMPLIED, MOVED, Number
from articulated_sim.engine.tables.workspace import Workspace

_MOST_LEEWAY = 0.1  # rad or m


@inline
def forget_inertia(w: Workspace) -> None:
    """Make the tree's factor the identity, so that the rows' Y are their Jacobians."""
    fill(w.U, zero_spatial(w.zero))
    fill(w.D_inv, 1.0)
    fill(w.inertias, 1.0)
    fill(w.slopes, 0.0)


@inline
def _list_locked_rows(w: Workspace) -> int:
    """Find their Jacobians, with squared lengths in `row_efforts`, and mark all as redundant."""
    width, count = len(w.positions), 0
    for r in range(len(w.rows)):
        row, square = w.rows[r], w.zero
        locked = is_locked(w, row.coordinate)
        w.redundant[row.coordinate] = where(locked, 1.0, 0.0)
        if anywhere(locked):
            factor_jacobian(w, r)
            for j in range(row.first_column, row.stop_column):
                k = w.row_columns[j]
                held = is_locked(w, k) | (w.roles[k] == MOVED)
                entry = w.row_Y[r * width + k] * where(held, 0.0, 1.0 / row.size)
                w.row_Y[r * width + k], square = entry, square + entry * entry
            w.active_rows[count], w.row_efforts[r] = r, square
            count += 1
    return count


@inline
def _take_longest(w: Workspace, count: int) -> Number:
    """Copy each world's longest row that is still marked into `saved`, and return its index."""
    width, longest, chosen = len(w.positions), w.zero - math.inf, w.zero - 1.0
    for j in range(count):
        r = w.active_rows[j]
        longer = (w.redundant[w.rows[r].coordinate] != 0.0) & (w.row_efforts[r] > longest)
        longest, chosen = where(longer, w.row_efforts[r], longest), where(longer, r, chosen)
    fill(w.saved, 0.0)
    for j in range(count):
        r = w.active_rows[j]
        if anywhere(chosen == r):
            for k in range(width):
                w.saved[k] = where(chosen == r, w.row_Y[r * width + k], w.saved[k])
    return chosen


@inline
def _keep_saved(w: Workspace, r: int, chosen: Number, square: Number, worlds: Number) -> None:
    """Unmark a row if it is the chosen one, of that squared length. Else make it normal to that."""
    width, product, coordinate = len(w.positions), w.zero, w.rows[r].coordinate
    marked = where(worlds & (chosen == r), 0.0, w.redundant[coordinate])
    w.redundant[coordinate], left = marked, worlds & (marked > 0.0)
    if not anywhere(left):
        return
    for k in range(width):
        product += w.row_Y[r * width + k] * w.saved[k]
    share = where(left, product / square, 0.0)
    w.row_efforts[r] -= share * product
    if anywhere(share != 0.0):
        for k in range(width):
            w.row_Y[r * width + k] -= share * w.saved[k]


@stage
def find_redundant_rows(w: Workspace) -> None:
    """Mark the implied rows, by Gram-Schmidt with pivoting. The rows must have been measured."""
    forget_inertia(w)
    count, weakest, busy = _list_locked_rows(w), w.zero + math.inf, w.zero == 0.0
    least = by_precision(weakest, IMPLIED, 10 * IMPLIED)
    for _ in range(count):
        chosen, square = _take_longest(w, count), w.zero
        for k in range(len(w.positions)):
            square += w.saved[k] * w.saved[k]
        busy &= square >= least * least
        if not anywhere(busy):
            break
        weakest = where(busy, sqrt(square), weakest)
        for j in range(count):
            _keep_saved(w, w.active_rows[j], chosen, square, busy)
    fill(w.row_Y, 0.0)
    # The leeway starts small and doubles, in case this pose is a singular one.
    travelled = w.leeway[1] - w.leeway[0]
    w.leeway[0] = w.leeway[1] = minimum(minimum(_MOST_LEEWAY, 0.25 * weakest), 2.0 * travelled)

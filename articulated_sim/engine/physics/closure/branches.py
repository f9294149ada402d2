"""Telling whether a move has left its assembly branch.

The factor of the rows makes them orthogonal, one after another. Along a branch each of those
directions turns smoothly. Across a singular pose, or over to a neighbouring branch, one reverses.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.aba import is_set
from articulated_sim.engine.physics.language import Matrix, Vector, inline, stage
from articulated_sim.engine.tables.records import IMPLIED
from articulated_sim.engine.tables.workspace import Workspace


@inline
def _new_share(w: Workspace, j: int, gap: float) -> float:
    """Return the squared share of factored row j that is new, or 0 if it is redundant."""
    pivot, size = 1.0 / w.row_D_inv[j], w.rows[w.active_rows[j]].size
    noise = max(IMPLIED * size, 4.0 * gap)  # a gap makes redundant rows look new
    return pivot / (size * size) if pivot > noise * noise else 0.0


@inline
def clearance(w: Workspace, gap: float) -> float:
    """Return the least share of a factored row that is new: about the way to a singular pose."""
    least = 1.0
    for j in range(w.active_rows[len(w.rows)]):
        share = _new_share(w, j, gap)
        least = min(least, share) if share else least
    return math.sqrt(least)


@stage
def orient(w: Workspace, directions: Matrix, first: int) -> None:
    """Write the factored rows' own directions, from row `first` on; 0 for redundant ones."""
    size, columns, count = len(w.rows), w.assembly_coordinates, w.active_rows[len(w.rows)]
    width = len(columns)
    for r in range(first, first + size):
        for k in range(width):
            directions[r, k] = 0.0
    for j in range(count):
        if _new_share(w, j, 0.0):
            r = w.active_rows[j]
            own = directions[first + r]
            for k in range(width):
                own[k] = w.row_Y[r * len(w.positions) + columns[k]] * w.D_inv[columns[k]]
            for i in range(j):
                overlap, earlier = w.row_factor[j * size + i], directions[first + w.active_rows[i]]
                for k in range(width):
                    own[k] -= overlap * earlier[k]


@inline
def keep_directions(w: Workspace, directions: Matrix, half: int, positions: Vector) -> None:
    """Note that this half belongs to these positions and to the axes that are now held."""
    pose, held = directions[2 * len(w.rows)], directions[2 * len(w.rows) + 1]
    for k in range(len(w.positions) if half >= 0 else 0):
        pose[k], held[k] = positions[k], is_set(w.tangents[k])
    directions[2 * len(w.rows) + 2, 0] = half


@inline
def kept_directions(w: Workspace, directions: Matrix, positions: Vector) -> int:
    """Return the half that the last call kept, if it is for the same again, or else -1."""
    pose, held = directions[2 * len(w.rows)], directions[2 * len(w.rows) + 1]
    for k in range(len(w.positions)):
        if pose[k] != positions[k] or held[k] != is_set(w.tangents[k]):
            return -1
    return int(directions[2 * len(w.rows) + 2, 0])


@inline
def has_reversed(w: Workspace, directions: Matrix) -> bool:
    """Return whether any row's two directions, in the two halves of the array, are opposed."""
    size = len(w.rows)
    for j in range(w.active_rows[size]):
        r, agreement = w.active_rows[j], 0.0
        for k in range(len(w.assembly_coordinates)):
            agreement += directions[r, k] * directions[size + r, k]
        if agreement < 0.0:
            return True
    return False

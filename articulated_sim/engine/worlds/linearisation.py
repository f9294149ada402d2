"""The hard rows of a world as dense matrices, for analysis in NumPy."""

from __future__ import annotations

import numpy as np

from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.tables.records import CURVED, DISTANCE, FROZEN, IMPLIED, LINEAR
from articulated_sim.engine.worlds.world import World
from articulated_sim.model.rotations import Array, spin_from_rate

_SWEEP = 20.0  # rad: a whole turn, with room for a pose in which a misfit grows slowly


def linearise(world: World) -> tuple[Array, Array, Array]:
    """Return the coordinates' positions as the tree gives them, and two Jacobians of their rates.

    Rates are those that laws act on, so for a charted ball they are its rotation vector's. The
    first Jacobian has them from the tree's velocities, and the second each from its own.
    """
    memory, count = world.memory, world.memory.count
    world.accept_parameters()
    own = np.eye(count)
    with world.borrowed():
        if len(memory.rows):
            world.kernels.linearise_rows()
        positions = world.positions.copy()
    for k in memory.balls[memory.charted[memory.balls] != 0]:
        own[k : k + 3, k : k + 3] = np.linalg.inv(spin_from_rate(positions[k : k + 3]))
    jacobian = own.copy()
    jacobian[memory.rows["coordinate"]] = memory.row_Y.reshape(len(memory.rows), count) @ own
    return positions, jacobian, own


def hard_rows(world: World) -> tuple[Array, Array, list[int]]:
    """Return the gaps that must be zero, their Jacobian, and the coordinate of each.

    There is a row for each locked coordinate, and one that ties each entry of a loop joint to the
    tree. Columns are all coordinates; those of hidden rows are zero.
    """
    positions, jacobian, own = linearise(world)
    roles, lower, upper = map(world.table, ("roles", "lower", "upper"))
    locks = np.flatnonzero(world.locked & (roles != FROZEN))
    entries = np.flatnonzero(roles[: world.layout.public] == CURVED)
    lock_gaps = np.where(lower == upper, positions - np.where(world.locked, lower, 0.0), 0.0)
    gaps = np.concatenate([lock_gaps[locks], (positions - world.positions)[entries]])
    rows = np.concatenate([jacobian[locks], (jacobian - own)[entries]])
    return gaps, rows, [*locks.tolist(), *entries.tolist()]


def misfit(world: World) -> float:
    """Return how far the loops may open as they move from this pose, however well they are solved.

    Where a file's numbers are rounded, a redundant row is not quite implied by the others. What is
    new in it is the rate at which its gap grows [m or rad per rad].
    """
    if not world.layout.tree.loops:
        return 0.0
    _, rows, coordinates = hard_rows(world)
    sizes = np.ones(world.memory.count)
    sizes[world.memory.rows["coordinate"]] = world.memory.rows["size"]
    rates = np.linalg.svd(rows[:, rows.any(axis=0)] / sizes[coordinates, None], compute_uv=False)
    return float(_SWEEP * rates[rates < IMPLIED].max(initial=0.0) * sizes.max(initial=1.0))


def widest_gap(world: World) -> float:
    """Return the greatest distance by which any loop joint is apart [m]."""
    widest = 0.0
    if not world.layout.tree.loops:
        return widest
    with world.borrowed():
        world.kernels.measure_rows()
        excess = world.overruns() * world.hard
    for each in world.layout.constraints.frame_pairs:
        if each.kind == DISTANCE or len(each.readings) == 6:
            widest = max(widest, float(np.linalg.norm(excess[each.readings[:3]])))
    return widest


def is_row(world: World) -> Mask:
    """Return which coordinates follow from the tree's."""
    return world.table("roles") >= LINEAR

"""The Jacobian of a step, a few columns at a time, in a workspace of dual numbers.

Its companion is the world itself, which is only read. A *place* is a table's slot, and the index
of a number in it.
"""

from __future__ import annotations

from articulated_sim.engine.physics.language import (
    Integers,
    Matrix,
    Vector,
    anywhere,
    companion,
    entry,
    floats,
    inline,
    stage,
    table_at,
    tangent_count,
)
from articulated_sim.engine.physics.slopes import convert_rotations, follow_axes
from articulated_sim.engine.physics.spatial import power
from articulated_sim.engine.physics.step import is_past_limits, refusal, take_step
from articulated_sim.engine.physics.tree_step import (
    BY_INPUT,
    BY_INVERSE_MASS,
    BY_POSITION,
    BY_VELOCITY,
    differentiate_laws,
    differentiate_step,
    try_step,
    undo_step,
)
from articulated_sim.engine.tables.records import DONE
from articulated_sim.engine.tables.workspace import Workspace

# What to do between the seeds and the readings: a sum of these.
FROM_AXES, STEP, TO_AXES = 1, 2, 4
IN_CLOSED_FORM = 8  # try that first, with all the three above


@stage
def _refusal(w: Workspace) -> int:
    return refusal(w)


@inline
def _load(w: Workspace, tables: Integers) -> None:
    for t in range(len(tables)):
        own, given = (
            table_at(w, tables[t, 0], tables[t, 1]),
            table_at(companion(w), tables[t, 0], tables[t, 1]),
        )
        for k in range(len(own)):
            own[k] = given[k]


@inline
def _tangents(w: Workspace, place: Vector) -> tuple[Vector, int]:
    """Return a table as floats, and where the tangents of a place start in it."""
    return floats(table_at(w, place[0], place[1] + 1)), place[1] * (tangent_count(w) + 1) + 1


@inline
def _seed(w: Workspace, seeds: Integers, first: int, count: int, slope: float) -> None:
    for lane in range(count):
        numbers, start = _tangents(w, seeds[first + lane])
        numbers[start + lane] = slope


@stage
def _is_disturbed(w: Workspace) -> bool:
    """Return whether a link is pushed, or a joint was put past its limits."""
    total = 0.0
    for j in range(len(w.links) if w.options.link_wrenches else 0):
        total += power(w.link_wrenches[j], w.link_wrenches[j])
    return total != 0.0 or anywhere(is_past_limits(w))


@inline
def _differentiate_tree(
    w: Workspace, chain: Integers, room: Vector, seeds: Integers, readings: Integers, out: Matrix
) -> bool:
    """Do the work of a whole step in closed form, if this is one that `tree_step` covers."""
    one, count = companion(w), len(w.positions)
    covered = try_step(one, room)
    if covered:
        positions, velocities = floats(w.positions), floats(w.velocities)
        # A law knows only its own coordinate, so all can share the lanes.
        for column in range(len(readings), len(seeds)):
            inputs, start = _tangents(w, seeds[column])
            inputs[start + BY_INPUT] = 1.0
        for k in range(count):
            start = k * (tangent_count(w) + 1) + 1
            positions[start + BY_POSITION] = velocities[start + BY_VELOCITY] = 1.0
            w.inverse_mass[k] = one.inverse_mass[k]
            floats(w.inverse_mass)[start + BY_INVERSE_MASS] = 1.0
        differentiate_laws(w, room)
        covered = differentiate_step(one, chain, room, seeds, readings, out)
    undo_step(one, room)
    return covered


@entry
def differentiate(
    w: Workspace,
    laws: Integers,
    constants: Integers,
    variables: Integers,
    chain: Integers,
    room: Vector,
    work: int,
    independent: Vector,
    seeds: Integers,
    readings: Integers,
    out: Matrix,
) -> int:
    """Write the slope of each place in `readings` by each in `seeds`, and return the status.

    `laws`, `constants` and `variables` have the slot and the length of each table to take from the
    world: the coordinates' parameters, the rest that a step only reads, and those that it writes.
    """
    status = _refusal(companion(w))
    if status != DONE:
        return status
    _load(w, laws)
    if not len(w.rows) and work & IN_CLOSED_FORM and not _is_disturbed(companion(w)):
        _load(w, variables)
        if _differentiate_tree(w, chain, room, seeds, readings, out):
            return DONE
    _load(w, constants)
    for first in range(0, len(seeds), tangent_count(w)):
        count = min(tangent_count(w), len(seeds) - first)
        _load(w, variables)
        _seed(w, seeds, first, count, 1.0)
        if work & FROM_AXES and len(w.balls):
            convert_rotations(w, False)
        if work & FROM_AXES and len(w.rows):
            follow_axes(w, independent)
        status = take_step(w) if work & STEP else DONE
        if status != DONE:
            return status
        if work & TO_AXES and len(w.balls):
            convert_rotations(w, True)
        for row in range(len(readings)):
            numbers, start = _tangents(w, readings[row])
            for lane in range(count):
                out[row, first + lane] = numbers[start + lane]
        _seed(w, seeds, first, count, 0.0)
    return DONE

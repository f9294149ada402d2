"""The Jacobians of one world's step, and of its tree's dynamics."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from articulated_sim.engine import inputs
from articulated_sim.engine.calls.jacobians import FROM_AXES, IN_CLOSED_FORM, STEP, TO_AXES
from articulated_sim.engine.calls.slopes import Places, Query, Slopes, places
from articulated_sim.engine.tables.records import CROWDED, DIVERGED, DONE, TREE
from articulated_sim.engine.worlds.axes import independent_axes, indices_of
from articulated_sim.engine.worlds.running import divergence, see_to
from articulated_sim.engine.worlds.settling import settle
from articulated_sim.engine.worlds.world import World
from articulated_sim.errors import InputError, SimulationError
from articulated_sim.model.rotations import Array

CONTROLS = ("applied_efforts", "targets", "target_velocities", "controls")
Names = tuple[str, ...]


class Plan(NamedTuple):
    """How to linearize for one choice of axes and inputs."""

    axes: Names
    inputs: Names
    shape: tuple[int, int]
    parts: tuple[Any, Any]  # the indices of A and B in an array of that shape
    kernel: Callable[[Array], int]
    mixing: Array | None  # see `unit_seeds`


def slopes_of(world: World) -> Slopes:
    if world.slopes is None:
        world.slopes = Slopes(world.layout, world.memory)
    return world.slopes


def query(world: World, name: str) -> Query:
    slopes = slopes_of(world)
    return slopes.queries.get(name) or slopes.query(name)


def _see_to(world: World, status: int) -> None:
    duals = slopes_of(world).duals
    if status == DIVERGED:
        cause = divergence(world, duals.failed[0, 0])
        raise SimulationError(f"The step from {world.time:.6g} s diverges, where {cause}")
    if status == CROWDED:
        world.make_room(duals.contact_count[0])
    else:
        see_to(world, status)


def _marks(world: World, independent: Sequence[int]) -> Array:
    return np.isin(np.arange(world.memory.count), independent).astype(float)


def jacobian(
    world: World, work: int, seeds: Places, readings: Places, independent: Sequence[int] = ()
) -> Array:
    """Return the slopes of `readings` by `seeds`; see calls/jacobians.py."""
    out = np.empty((len(readings), len(seeds)))
    marks = _marks(world, independent) if work & FROM_AXES else np.empty(0)
    while True:
        status = slopes_of(world).differentiate(work, marks, seeds, readings, out)
        if status == DONE:
            return out
        _see_to(world, status)


def state_places(coordinates: Sequence[int]) -> Places:
    return places([("positions", coordinates), ("velocities", coordinates)])


def unit_seeds(world: World, independent: Sequence[int], count: int) -> Array | None:
    """Return the mix of seeds that moves each of the first `count` axes alone, if one seed doesn't.

    Closing the loops holds a ball's rotation vector, which is not its turn, if it is charted or
    is itself a loop joint.
    """
    memory = world.memory
    odd = [k for k in memory.balls if memory.charted[k] or memory.roles[k] != TREE]
    if not (len(memory.rows) and any(0 <= j - k < 3 for k in odd for j in independent)):
        return None
    state, half = state_places(independent), len(independent)
    moved = jacobian(world, FROM_AXES | TO_AXES, state, state, independent)
    return np.asarray(np.linalg.inv(moved), float)[:, [*range(count), *range(half, half + count)]]


def ready(world: World) -> None:
    """Do what a step would before it starts."""
    world.accept_parameters()
    state, memory = np.array([world.positions, world.velocities]), world.memory
    inputs.refuse_not_finite(state[0], "positions", world.layout.coordinates.names)
    inputs.refuse_not_finite(state[1], "velocities", world.layout.coordinates.names)
    settled = memory.settled_positions[: memory.count], memory.settled_velocities[: memory.count]
    if (state != settled).any():
        settle(world)


def _inputs(
    world: World, control: str, columns: Names | None, axes: list[int]
) -> tuple[Names, list[int]]:
    """Return the names of a control's entries, and the indices of those that B has."""
    model = world.model
    if inputs.choice(control, CONTROLS, "control") != "controls":
        own = [k for k in axes if k < len(model.dofs)]
        return model.dof_names, own if columns is None else indices_of(
            columns, model.dof_names, "axis"
        )
    if not (names := model.actuator_names):
        raise InputError(f"{model.name!r} has no actuators. Choose another control.")
    return names, indices_of(names if columns is None else columns, names, "actuator")


def _plan(world: World, axes: Names | None, control: str, columns: Names | None) -> Plan:
    ready(world)
    names, independent = world.layout.coordinates.names, independent_axes(world, axes)
    shown = independent[: None if axes is None else len(axes)]
    known, fed = _inputs(world, control, columns, shown)
    mixing = unit_seeds(world, independent, len(shown))
    state = state_places(shown if mixing is None else independent)
    seeds, slopes = np.concatenate([state, places([(control, fed)])]), slopes_of(world)
    driven = world.memory.actuators["coordinate"][fed].tolist() if control == "controls" else fed
    one_each = len(set(driven) - {-1}) == len(fed)
    work = FROM_AXES | STEP | TO_AXES | IN_CLOSED_FORM * (slopes.has_closed_form and one_each)
    kernel = partial(
        slopes.differentiate, work, _marks(world, independent), seeds, state_places(shown)
    )
    labels = tuple(names[k] for k in shown), tuple(known[k] for k in fed)
    parts = np.s_[:, : len(state)], np.s_[:, len(state) :]
    return Plan(*labels, (2 * len(shown), len(seeds)), parts, kernel, mixing)


def linearize(
    world: World, axes: Names | None, control: str, columns: Names | None
) -> tuple[Array, Array, Names, Names]:
    """Return A and B, with the names of the axes and of the inputs."""
    while True:
        plan = world.slopes and world.slopes.plans.get((axes, control, columns))
        if not plan:
            plan = _plan(world, axes, control, columns)
            if not world.layout.looped:  # else the pose has a say
                world.slopes.plans[axes, control, columns] = plan
        shown, fed, shape, (by_state, by_input), kernel, mixing = plan
        out = np.empty(shape)
        if (status := kernel(out)) == DONE:
            return (
                out[by_state] if mixing is None else out[by_state] @ mixing,
                out[by_input],
                shown,
                fed,
            )
        _see_to(world, status)

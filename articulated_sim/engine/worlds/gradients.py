"""The gradient of a cost along one world's rollout, by the adjoint of each step, last step first.

The state that is carried back has all that a step remembers and that moves with its inputs.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from articulated_sim.engine.build.bodies import SYMMETRIC
from articulated_sim.engine.calls.jacobians import FROM_AXES, STEP
from articulated_sim.engine.calls.rollouts import Tape
from articulated_sim.engine.calls.slopes import Places, places
from articulated_sim.engine.tables.records import EULER
from articulated_sim.engine.worlds.axes import independent_axes
from articulated_sim.engine.worlds.differentiation import (
    Names,
    jacobian,
    ready,
    slopes_of,
    state_places,
    unit_seeds,
)
from articulated_sim.engine.worlds.running import run
from articulated_sim.engine.worlds.variations import MASSES, SURROUNDINGS
from articulated_sim.engine.worlds.world import World
from articulated_sim.errors import SimulationError
from articulated_sim.model.rotations import Array

Tables = dict[str, Array]
_ONE_STEP = Tape(1, {}, {})


def _replay(world: World, tape: Tape) -> list[Tables]:
    """Return the tables before each step, with its inputs, and after the last."""
    layout, history = world.layout, []
    for step in range(tape.steps):
        for name, rows in tape.inputs.items():
            table = getattr(world.memory, name)[: rows.shape[1]]
            np.copyto(table, rows[step], where=~np.isnan(rows[step]))
        history.append(world.snapshot().tables)
        run(world, _ONE_STEP, 0, 1)
        if world.layout is not layout:
            raise SimulationError(
                f"A joint breaks in step {step}, and a break has no derivative. "
                "End the rollout before it, or make the joint stronger."
            )
    return [*history, world.snapshot().tables]


def _carried(world: World, tables: Tables) -> Places:
    """Return the places of the state: positions and velocities first, and the anchors last."""
    names, option = ["positions", "velocities"], world.memory.option
    names += ["last_accelerations", "inverse_mass"] * (option("integrator") != EULER)
    names += ["loads", "tension_inertia"] * option("loads")
    parts = [(name, range(world.memory.count)) for name in names]
    parts += [(name, range(tables[name].size)) for name in ("activations", "old_forces")]
    return places(parts)


def _parameter_sizes(world: World, parameters: Sequence[str]) -> dict[str, int]:
    """Return how many numbers of each table stand for these parameters."""
    sizes = {}
    for name in parameters:
        for table in ("masses", "own_moments") if name in MASSES else (name,):
            whole = name in MASSES or name in SURROUNDINGS
            sizes[table] = len(world.memory.numbers(table)) if whole else world.layout.public
    return sizes


def _by_links(world: World, by_tables: Tables) -> Tables:
    """Return the slopes by each link's mass, centre and inertia, from those by its body's sums."""
    (bodies, poses, _), (masses, centers, _) = world.layout.welding, world.mass_properties
    rotations, moments = poses[:, :3, :3], by_tables["own_moments"].reshape(-1, 9)[bodies]
    second = np.zeros((len(bodies), 3, 3))
    second[(slice(None), *SYMMETRIC)] = moments[:, 3:]
    second = 0.5 * (second + second.swapaxes(1, 2))
    arms = np.einsum("lij,lj->li", rotations, centers) + poses[:, :3, 3]
    spread = np.einsum("lii,lj->lj", second, arms) - np.einsum("lij,lj->li", second, arms)
    by_arms = masses[:, None] * (moments[:, :3] + 2 * spread)
    return {
        "masses": by_tables["masses"][bodies] + (arms * (moments[:, :3] + spread)).sum(axis=1),
        "centers": np.einsum("lji,lj->li", rotations, by_arms),
        "inertias": rotations.swapaxes(1, 2) @ second @ rotations,
    }


def _by_start(world: World, adjoint: Array, axes: Names | None) -> tuple[Names, Tables]:
    independent = independent_axes(world, axes)
    shown = independent[: None if axes is None else len(axes)]
    mixing = unit_seeds(world, independent, len(shown))
    seeds = state_places(shown if mixing is None else independent)
    whole = state_places(range(world.memory.count))
    slopes = adjoint[: len(whole)] @ jacobian(world, FROM_AXES, seeds, whole, independent)
    positions, velocities = np.split(slopes if mixing is None else slopes @ mixing, 2)
    names = tuple(world.layout.coordinates.names[k] for k in shown)
    return names, {"positions": positions, "velocities": velocities}


def _sweep_back(
    world: World, history: list[Tables], tape: Tape, partials: Mapping[str, Array], varied: Places
) -> tuple[Array, Array]:
    """Return the slopes by the first state, and those by the `varied` places in each step."""
    recorded = places((name, range(rows.shape[1])) for name, rows in partials.items())
    after, by_varied = _carried(world, history[-1]), np.zeros((tape.steps, len(varied)))
    adjoint = np.zeros(len(after))
    for step in reversed(range(tape.steps)):
        world.recall(history[step])
        before, readings = _carried(world, history[step]), np.concatenate([after, recorded])
        slopes = jacobian(world, STEP, np.concatenate([before, varied]), readings)
        anchors = history[step + 1]["old_forces"].size
        if 3 * slopes_of(world).duals.old_contact_count[0, 0] != anchors:
            adjoint[len(adjoint) - anchors :] = 0.0  # a kink: a contact is just opening or closing
        weights = np.concatenate([adjoint, *(rows[step] for rows in partials.values())])
        adjoint, by_varied[step] = np.split(weights @ slopes, [len(before)])
        after = before
    return adjoint, by_varied


def gradient(
    world: World,
    tape: Tape,
    partials: Mapping[str, Array],
    parameters: Sequence[str],
    axes: Names | None,
) -> tuple[Names, Tables]:
    """Return the start's axes, and the slopes by the start, the tape's inputs and the parameters.

    `partials` has the cost's slopes by what is recorded. The world stays as it is.
    """
    ready(world)
    start, sizes = world.snapshot(), {name: rows.shape[1] for name, rows in tape.inputs.items()}
    sizes |= _parameter_sizes(world, parameters)
    varied = places((name, range(size)) for name, size in sizes.items())
    try:
        adjoint, by_varied = _sweep_back(world, _replay(world, tape), tape, partials, varied)
    finally:
        world.restore(start)
    names, slopes = _by_start(world, adjoint, axes)
    by_tables = dict(
        zip(
            sizes,
            np.split(by_varied, np.cumsum([*sizes.values()], dtype=int), axis=1),
            strict=False,
        )
    )
    for name, rows in tape.inputs.items():
        by_rows = slopes[name] = by_tables.pop(name).copy()
        for step in reversed(np.flatnonzero(np.isnan(rows).any(axis=1))):
            kept = np.isnan(rows[step])  # so the row before it acts again
            by_rows[step - 1, kept] += by_rows[step, kept] * (step > 0)
            by_rows[step, kept] = 0.0
    totals = {name: rows.sum(axis=0) for name, rows in by_tables.items()}
    if "masses" in totals:
        totals |= _by_links(world, totals)
    if "contact_friction" in totals:
        totals["contact_friction"] += 0.0 * world.memory.contact_friction  # NaN where it is unset
    return names, slopes | {name: totals[name] for name in parameters}

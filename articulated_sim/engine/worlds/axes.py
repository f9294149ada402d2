"""Independent axes: as many as a world has freedoms, so that ties and loops fix all the others."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.engine.tables.records import CURVED, IMPLIED, TREE
from articulated_sim.engine.worlds.linearisation import hard_rows
from articulated_sim.engine.worlds.world import World
from articulated_sim.errors import InputError, UnknownNameError, suggestion
from articulated_sim.model.rotations import Array

_DRIVEN, _UNLIKELY = 1e3, 1e-2  # how much a driven axis, and a follower, are preferred


def indices_of(names: str | Sequence[str], known: Sequence[str], what: str) -> list[int]:
    """Return where each name is among those known."""
    names = [names] if isinstance(names, str) else list(names)
    for name in names:
        if name not in known:
            raise UnknownNameError(f"There is no {what} {name!r}. {suggestion(name, known)}")
        if names.count(name) > 1:
            raise InputError(f"The {what} {name!r} is named twice. Name it once.")
    return [known.index(name) for name in names]


def _freedoms(world: World) -> Array:
    """Return an orthonormal basis of the possible velocities, shape (coordinates, freedoms)."""
    memory, count = world.memory, world.memory.count
    roles = memory.roles[:count]
    movable = (roles == TREE) | ((roles == CURVED) & (np.arange(count) < world.layout.public))
    if not len(memory.rows):
        return np.eye(count)[:, movable & ~world.locked]
    _, rows, coordinates = hard_rows(world)
    sizes = np.ones(count)
    sizes[memory.rows["coordinate"]] = memory.rows["size"]
    _, rates, directions = np.linalg.svd(rows[:, movable] / sizes[coordinates, None])
    return np.eye(count)[:, movable] @ directions[np.count_nonzero(rates > IMPLIED) :].T


def independent_axes(
    world: World, wanted: Sequence[str] | None, preference: ArrayLike = 1.0
) -> list[int]:
    """Return the `wanted` coordinates, then as many more as leave no freedom.

    Of those, driven ones go first, but for a `preference`: a factor for each of `dof_names`.
    """
    names, model, basis = world.layout.coordinates.names, world.model, _freedoms(world)
    given = [] if wanted is None else indices_of(wanted, names, "axis")
    liking = np.where(world.memory.roles[: len(names)] == TREE, 1.0, 0.5)
    for k, dof in enumerate(model.dofs):
        liking[k] *= _UNLIKELY if names[k] in model.followers else _DRIVEN if dof.driven else 1.0
    liking[: len(model.dofs)] *= preference
    chosen: list[int] = []
    while len(chosen) < max(basis.shape[1], len(given)):
        sizes = np.linalg.norm(basis, axis=1)
        sizes[sizes < IMPLIED] = 0.0
        k = given[len(chosen)] if len(chosen) < len(given) else int(np.argmax(sizes * liking))
        if not sizes[k]:
            raise InputError(
                f"The axis {names[k]!r} is not independent here: a lock, a loop, a coupling or "
                "the axes before it fix it. Leave it out, or move away from a singular pose."
            )
        basis = basis - np.outer(basis @ basis[k], basis[k] / sizes[k] ** 2)
        chosen.append(k)
    return given + sorted(chosen[len(given) :])

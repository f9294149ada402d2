"""A world's contacts, as users see them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.tables.shapes import POINT
from articulated_sim.engine.worlds import links
from articulated_sim.engine.worlds.world import World
from articulated_sim.model.rotations import Array

_TOUCHING = 1e-6  # m


@dataclass(frozen=True, eq=False)
class Contacts:
    """The points at which links touch or press on each other, in the world.

    Attributes:
        links: The names of the two links at each point.
        positions: [m], shape (points, 3).
        normals: From the first link to the second, shape (points, 3).
        forces: On the second link [N], shape (points, 3). The first gets the opposite.
        gaps: The distance between the surfaces, negative in overlap [m], shape (points,).
    """

    links: tuple[tuple[str, str], ...]
    positions: Array
    normals: Array
    forces: Array
    gaps: Array

    def __len__(self) -> int:
        return len(self.links)


def _solved(world: World) -> tuple[NDArray[np.int64], NDArray[Any], Array]:
    """Return the two links, the record and the force of each contact of the last probe."""
    memory = world.memory
    count = min(int(memory.contact_count[0]), len(memory.contacts))
    pairs = memory.contact_pairs[:count]
    touching = memory.shapes["link"][np.column_stack([pairs["a"], pairs["b"]])]
    forces = np.einsum("cij,ci->cj", memory.contact_axes[:count], memory.borne_forces[:count])
    return touching, memory.contacts[:count], forces


def _are_points(world: World, count: int) -> NDArray[np.bool_]:
    """Return which contacts have a force. The others have a torque in its place."""
    return world.memory.contact_kinds[:count] == POINT


def find_contacts(world: World) -> Contacts:
    if world.layout.touches:
        world.probe()
    touching, found, forces = _solved(world)
    keep = (forces.any(axis=1) | (found["gap"] < _TOUCHING)) & _are_points(world, len(found))
    names = world.model.link_names
    pairs = tuple((names[a], names[b]) for a, b in touching[keep].tolist())
    found = found[keep]
    return Contacts(
        pairs, found["position"].copy(), found["normal"].copy(), forces[keep], found["gap"].copy()
    )


def probed_wrenches(world: World) -> Array:
    """Return the last probe's net contact wrench on each link, about the world's origin."""
    touching, found, forces = _solved(world)
    wrenches = np.hstack([forces, links.cross(found["position"], forces)])
    resists = ~_are_points(world, len(found))
    wrenches[resists] = np.pad(forces[resists], ((0, 0), (3, 0)))
    total = np.zeros((len(world.model.links), 6))
    np.add.at(total, touching[:, 1], wrenches)
    np.subtract.at(total, touching[:, 0], wrenches)
    return total


def penetration(world: World) -> float:
    if not world.layout.touches:
        return 0.0
    world.kernels.update_bodies()
    while world.make_room(count := world.kernels.search_contacts()):
        world.kernels.update_bodies()
    return max(0.0, -float(world.memory.contacts["gap"][:count].min(initial=0.0)))

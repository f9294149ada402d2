"""Moving a kinematic link."""

from __future__ import annotations

import numpy as np

from articulated_sim.engine.build.layout import free_coordinates
from articulated_sim.engine.worlds.settling import settle, settle_named
from articulated_sim.engine.worlds.world import World
from articulated_sim.errors import InputError
from articulated_sim.model.frame import Frame
from articulated_sim.model.rotations import Array


def move_link(world: World, link: str, pose: Array | None, twist: Array | None) -> None:
    """Make a kinematic link jump to a 4x4 pose, give it a twist, or both."""
    if not world.model.link(link).kinematic:
        raise InputError(f"Link {link!r} is not kinematic. Give it kinematic=True.")
    own = slice(first := world.layout.free_links[link], first + 6)
    if pose is not None:
        values, given = world.positions.copy(), np.zeros(len(world.positions), bool)
        values[own], given[own] = free_coordinates(Frame.from_matrix(pose).matrix), True
        settle_named(world, "positions", values, given, strict=True)
    if twist is not None:
        world.accept_parameters()
        settle(world)
        world.memory.target_velocities[own] = twist
        world.kernels.apply_impulse()
        world.mark_settled()

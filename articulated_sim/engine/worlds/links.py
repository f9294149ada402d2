"""The poses, twists and momenta of links, from those of the bodies that carry them."""

from __future__ import annotations

from typing import Any

import numpy as np

from articulated_sim.engine.tables.records import FROZEN
from articulated_sim.engine.vectors import cross
from articulated_sim.engine.worlds.world import World
from articulated_sim.model.rotations import Array


def wrench_about_origin(wrenches: Array, points: Array) -> Array:
    """Move wrenches or momenta (..., 6), each given at a point, to the world's origin."""
    torques = wrenches[..., 3:] + cross(points, wrenches[..., :3])
    return np.concatenate([wrenches[..., :3], torques], axis=-1)


def twists_at(twists: Array, arms: Array) -> Array:
    """Move twists or accelerations (..., 6) to points that are this far from their own."""
    moved = twists.copy()
    moved[..., :3] += cross(twists[..., 3:], arms)
    return moved


def poses(world: World, links: Any = slice(None)) -> Array:
    """Return the 4x4 poses of the links with these indices."""
    return world.kernels.answers.whole("link_poses")[links].copy()


def motions_at(world: World, motions: Array, points: Array, links: Any = slice(None)) -> Array:
    """Move the bodies' twists or accelerations to a point on each link."""
    bodies = world.layout.link_bodies[links]
    return twists_at(motions[bodies], points - world.memory.poses["position"][bodies])


def accelerations_at(world: World, points: Array, links: Any = slice(None)) -> Array:
    """Return the acceleration of a point on each link, then the link's angular acceleration."""
    memory, bodies = world.memory, world.layout.link_bodies[links]
    result = motions_at(
        world, memory.bias_accelerations + memory.added_accelerations, points, links
    )
    spins, arms = memory.twists[bodies, 3:], points - memory.poses["position"][bodies]
    result[..., :3] += cross(spins, cross(spins, arms))
    return result


def generalised(world: World, wrenches: Array) -> Array:
    """Return the efforts that wrenches on the links, about the origin, put on the tree."""
    moves, bodies, slides = world.layout.support
    carried = moves[world.layout.link_bodies].T
    total = wrench_about_origin(carried @ wrenches, -world.memory.poses["position"][bodies])
    along = np.where(slides[:, None], total[:, :3], total[:, 3:])
    return np.einsum("ki,ki->k", world.table("axes"), along)


class Motion:
    """Links, or other masses on them, each at its centre. The bodies must be up to date."""

    def __init__(
        self, world: World, links: Any = slice(None), masses: tuple[Array, ...] = ()
    ) -> None:
        self._world, self._links, self.poses = world, links, poses(world, links)
        self.masses, centers, inertias = masses or world.mass_properties
        rotations = self.poses[:, :3, :3]
        self.centers = self.poses[:, :3, 3] + np.einsum("lij,lj->li", rotations, centers)
        self.inertias = rotations @ inertias @ rotations.swapaxes(1, 2)
        self.twists = motions_at(world, world.memory.twists, self.centers, links)
        self.momenta = self._times_inertia(self.twists)

    def _times_inertia(self, motions: Array) -> Array:
        angular = np.einsum("lij,lj->li", self.inertias, motions[:, 3:])
        return np.concatenate([self.masses[:, None] * motions[:, :3], angular], axis=1)

    def needs(self, gravity: Array) -> Array:
        """Return the wrench at each centre that its acceleration takes, by Newton and Euler."""
        accelerations = accelerations_at(self._world, self.centers, self._links)
        accelerations[:, :3] -= gravity
        needed = self._times_inertia(accelerations)
        needed[:, 3:] += cross(self.twists[:, 3:], self.momenta[:, 3:])
        return needed


def energy(world: World) -> float:
    """Return the energy of motion, gravity, springs, tendons and soft limits [J]."""
    world.kernels.update_bodies()
    memory, motion, count = world.memory, Motion(world), world.memory.count
    gravities = memory.bodies["gravity"][world.layout.link_bodies, None] * memory.gravity
    weights = (motion.masses * (world.layout.link_bodies != 0))[:, None] * gravities
    energy = 0.5 * np.vdot(motion.twists, motion.momenta) - np.vdot(weights, motion.centers)
    with world.borrowed():
        if memory.stiffness[world.layout.public :].any() or memory.limit_stiffness.any():
            world.kernels.measure_rows()
        q, excess = world.positions, world.overruns()
        hidden = np.arange(count) >= world.layout.public
        tendon = hidden & (memory.acceleration_drive[:count] == 0)
        stored = tendon * memory.stiffness[:count] * (q - memory.targets[:count]) ** 2
        stored += memory.limit_stiffness[:count] * excess**2
        for k, stiffness, rest in memory.springs.tolist():
            stored[k] += stiffness * (q[k] - rest) ** 2
        stored += memory.armature[:count] * world.velocities**2
    return float(energy + 0.5 * stored[memory.roles[:count] != FROZEN].sum())

"""The poses, twists, Jacobians and momenta of links, from those of the bodies that carry them."""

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


def poses(world: World, links: Any = slice(None)) -> Array:
    """Return the 4x4 poses of the links with these indices. The bodies must be up to date."""
    carriers = world.memory.poses[world.layout.link_bodies[links]]
    frames = np.zeros((*carriers.shape, 4, 4))
    frames[..., :3, :3] = carriers["rotation"].swapaxes(-1, -2)
    frames[..., :3, 3], frames[..., 3, 3] = carriers["position"], 1.0
    return frames @ world.layout.link_offsets[links]


def motions_at(world: World, motions: Array, points: Array, links: Any = slice(None)) -> Array:
    """Move the bodies' twists or accelerations to a point on each link."""
    bodies = world.layout.link_bodies[links]
    moved = motions[bodies].copy()
    moved[..., :3] += cross(moved[..., 3:], points - world.memory.poses["position"][bodies])
    return moved


def accelerations_at(world: World, points: Array, links: Any = slice(None)) -> Array:
    """Return the acceleration of a point on each link, then the link's angular acceleration."""
    memory, bodies = world.memory, world.layout.link_bodies[links]
    result = motions_at(
        world, memory.bias_accelerations + memory.added_accelerations, points, links
    )
    spins, arms = memory.twists[bodies, 3:], points - memory.poses["position"][bodies]
    result[..., :3] += cross(spins, cross(spins, arms))
    return result


def jacobian(world: World, link: int, point: Array) -> Array:
    """Return the map (6, coordinates) from velocities to a link's twist at a point."""
    memory = world.memory
    columns, bodies, slides = world.layout.columns(int(world.layout.link_bodies[link]))
    axes, result = memory.axes[columns], np.zeros((6, memory.count))
    swings = cross(axes, point - memory.poses["position"][bodies])
    result[:3, columns] = np.where(slides, axes.T, swings.T)
    result[3:, columns] = np.where(slides, 0.0, axes.T)
    return result


class Motion:
    """Each link at its centre of mass, in world axes. The bodies must be up to date."""

    def __init__(self, world: World) -> None:
        self.poses = poses(world)
        self.masses, centers, inertias = world.mass_properties
        rotations = self.poses[:, :3, :3]
        self.centers = self.poses[:, :3, 3] + np.einsum("lij,lj->li", rotations, centers)
        self.inertias = rotations @ inertias @ rotations.swapaxes(1, 2)
        self.twists = motions_at(world, world.memory.twists, self.centers)
        self.momenta = self.times_inertia(self.twists)

    def times_inertia(self, motions: Array) -> Array:
        angular = np.einsum("lij,lj->li", self.inertias, motions[:, 3:])
        return np.concatenate([self.masses[:, None] * motions[:, :3], angular], axis=1)

    @property
    def center_of_mass(self) -> Array:
        return self.masses @ self.centers / (self.masses.sum() or 1.0)


def energy(world: World) -> float:
    """Return the energy of motion, gravity, tendons and soft limits [J]."""
    world.kernels.update_bodies()
    memory, motion, count = world.memory, Motion(world), world.memory.count
    gravities = memory.bodies["gravity"][world.layout.link_bodies, None] * memory.gravity
    weights = (motion.masses * (world.layout.link_bodies != 0))[:, None] * gravities
    energy = 0.5 * np.vdot(motion.twists, motion.momenta) - np.vdot(weights, motion.centers)
    with world.borrowed():
        if memory.stiffness[world.layout.public :].any() or memory.limit_stiffness.any():
            world.kernels.measure_rows()
        q, lower, upper = world.positions, memory.lower[:count], memory.upper[:count]
        excess = np.where(lower <= upper, q - np.clip(q, lower, upper), 0.0)
        hidden = np.arange(count) >= world.layout.public
        tendon = hidden & (memory.acceleration_drive[:count] == 0)
        stored = tendon * memory.stiffness[:count] * (q - memory.targets[:count]) ** 2
        stored += memory.limit_stiffness[:count] * excess**2
        stored += memory.armature[:count] * world.velocities**2
    return float(energy + 0.5 * stored[memory.roles[:count] != FROZEN].sum())

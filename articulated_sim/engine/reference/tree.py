"""Rigid-body dynamics from Jacobians: ``M = sum(J' I J)``, and the bias forces likewise."""

from __future__ import annotations

import numpy as np

from articulated_sim.engine.build.layout import Layout
from articulated_sim.engine.tables.memory import Memory
from articulated_sim.engine.vectors import cross
from articulated_sim.model.rotations import Array, matrix_from_vector

_SYMMETRIC = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])  # from the order of `Sym`


def apply(matrices: Array, vectors: Array) -> Array:
    return (matrices @ vectors[..., None])[..., 0]


class DenseTree:
    """The bodies at the state in `memory`, each in world axes at its own origin."""

    def __init__(self, layout: Layout, memory: Memory) -> None:
        self._layout, self._memory = layout, memory
        moves, self._body, slides = layout.support
        self._moves, self._slides = moves[..., None], slides[:, None]
        self._parent = memory.bodies["parent"][self._body]

    def _place(self) -> None:
        m, poses = self._memory, [np.eye(4)]
        for draft in self._layout.bodies.drafts[1:]:
            pose, k = poses[draft.mount.body] @ draft.mount.pose, draft.first + draft.slides
            axes = draft.sign * pose[:3, :3].T
            if draft.slides:
                m.axes[draft.first : k] = axes[: draft.slides]
                pose[:3, 3] += m.positions[draft.first : k] @ axes[: draft.slides]
            if draft.turns == 1:
                sine, cosine = np.sin(draft.sign * m.positions[k]), np.cos(m.positions[k])
                pose[:3, :2], m.axes[k] = pose[:3, :2] @ [[cosine, -sine], [sine, cosine]], axes[2]
            elif draft.turns:
                pose[:3, :3] = pose[:3, :3] @ matrix_from_vector(
                    draft.sign * m.positions[k : k + 3]
                )
                m.axes[k : k + 3] = axes if draft.sign > 0 else -pose[:3, :3].T
            poses.append(pose)
        self._poses = np.array(poses)
        self._rotations, m.poses["position"] = self._poses[:, :3, :3], self._poses[:, :3, 3]
        m.poses["rotation"] = self._rotations.swapaxes(1, 2)

    def _columns(self, axes: Array, swings: Array) -> Array:
        """Return (bodies, coordinates, 6): an axis if it slides, else its swing and itself."""
        linear = np.where(self._slides, axes, swings)
        angular = np.broadcast_to(np.where(self._slides, 0.0, axes), linear.shape)
        return self._moves * np.concatenate([linear, angular], axis=-1)

    def update_bodies(self) -> None:
        """Find the poses, the twists ``J v`` and the bias accelerations ``J-dot v``."""
        self._place()
        m, origins = self._memory, self._memory.poses["position"]
        axes, velocities = m.axes[: m.count], m.velocities[: m.count]
        arms = origins[:, None] - origins[self._body]
        self.jacobians = self._columns(axes, cross(axes, arms))
        m.twists[:] = velocities @ self.jacobians
        turning = cross(m.twists[self._parent, 3:], axes)
        stretching = m.twists[:, None, :3] - m.twists[self._body, :3]
        swings = cross(turning, arms) + cross(axes, stretching)
        m.bias_accelerations[:] = velocities @ self._columns(turning, swings)

    def update(self) -> None:
        """Also find the mass matrix, without armature, and each body's bias force."""
        self.update_bodies()
        m, bodies, rotations = self._memory, self._memory.bodies, self._rotations
        first = apply(rotations, m.own_moments["first"])
        second = rotations @ m.own_moments["second"][:, _SYMMETRIC] @ rotations.swapaxes(1, 2)
        self.inertias = np.zeros((len(bodies), 6, 6))
        self.inertias[:, :3, :3] = m.masses[:, None, None] * np.eye(3)
        self.inertias[:, :3, 3:] = cross(first[:, None], np.eye(3))
        self.inertias[:, 3:, :3], self.inertias[:, 3:, 3:] = -self.inertias[:, :3, 3:], second
        self.mass = (self.jacobians @ self.inertias @ self.jacobians.swapaxes(1, 2)).sum(axis=0)
        felt, spins = m.bias_accelerations.copy(), m.twists[:, 3:]
        felt[:, :3] -= bodies["gravity"][:, None] * m.gravity
        self.forces = apply(self.inertias, felt)
        self.forces[:, :3] += cross(spins, cross(spins, first))
        self.forces[:, 3:] += cross(spins, apply(second, spins))
        self._centers = first / np.maximum(m.masses, 1e-100)[:, None]

    def add_surroundings(self) -> None:
        """Add drag and the links' wrenches to the bias forces."""
        m, carriers = self._memory, self._layout.link_bodies
        if m.option("drag"):
            linear, angular = (m.bodies[name][:, None] for name in ("linear_drag", "angular_drag"))
            momenta = apply(self.inertias, m.twists)
            orbit = cross(self._centers, momenta[:, :3])
            self.forces[:, :3] += linear * momenta[:, :3]
            self.forces[:, 3:] += linear * orbit + angular * (momenta[:, 3:] - orbit)
        if m.option("link_wrenches"):
            wrenches = m.link_wrenches.copy()
            arms = apply(self._rotations[carriers], self._layout.link_offsets[:, :3, 3])
            wrenches[:, 3:] += cross(arms, wrenches[:, :3])
            np.subtract.at(self.forces, carriers, wrenches)

    @property
    def bias(self) -> Array:
        return apply(self.jacobians, self.forces).sum(axis=0)

    @property
    def weight(self) -> Array:
        """The part of `bias` that holds the bodies against gravity."""
        forces = apply(
            self.inertias[..., :3], -self._memory.bodies["gravity"][:, None] * self._memory.gravity
        )
        return apply(self.jacobians, forces).sum(axis=0)

    @property
    def centroid(self) -> Array:
        """The momentum about the centre of mass, then that centre."""
        m, origins = self._memory, self._memory.poses["position"]
        center = m.masses @ (origins + self._centers) / (m.masses.sum() or 1.0)
        linear, angular = np.hsplit(apply(self.inertias, m.twists), 2)
        angular += cross(origins - center, linear)
        return np.concatenate([linear.sum(axis=0), angular.sum(axis=0), center])

    def link_answer(self, name: str, link: int) -> Array:
        """Return the links' poses or twists, or one link's pose or Jacobian."""
        self.update_bodies()
        carriers, offsets = self._layout.link_bodies, self._layout.link_offsets
        poses = self._poses[carriers] @ offsets
        if name.startswith("link_pose"):
            return poses[link] if name == "link_pose" else poses
        jacobians, arms = self.jacobians[carriers], (poses - self._poses[carriers])[:, None, :3, 3]
        jacobians[..., :3] += cross(jacobians[..., 3:], arms)
        velocities = self._memory.velocities[: self._memory.count]
        return jacobians[link].T if name == "jacobian" else velocities @ jacobians

    def accelerate(self, accelerations: Array) -> None:
        """Record the bodies' accelerations, and the load on each coordinate's joint."""
        m = self._memory
        m.added_accelerations[:] = accelerations @ self.jacobians
        if m.option("loads"):
            needs, origins = (
                self.forces + apply(self.inertias, m.added_accelerations),
                m.poses["position"],
            )
            forces = self._moves[..., 0].T @ needs[:, :3]
            torques = self._moves[..., 0].T @ (needs[:, 3:] + cross(origins, needs[:, :3]))
            torques -= cross(origins[self._body], forces)
            m.loads[: m.count] = np.linalg.norm(forces, axis=1) + np.linalg.norm(torques, axis=1)

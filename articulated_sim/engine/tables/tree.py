"""The tree's kinematics, and its articulated-body factor in Featherstone's symbols."""

from __future__ import annotations

from articulated_sim.engine.tables.declaration import SCRATCH, table
from articulated_sim.engine.tables.records import Moments, Pose, Spatial, SpatialInertia, Vec


class TreeTables:
    """A body's quantities are in world axes, about its own origin."""

    sines = table(SCRATCH)
    cosines = table(SCRATCH)
    axes = table(SCRATCH, "coordinate", Vec)  # S
    poses = table(SCRATCH, "body", Pose)
    arms = table(SCRATCH, "body", Vec)  # from the parent's origin [m]
    twists = table(SCRATCH, "body", Spatial)  # [m/s, rad/s]
    moments = table(SCRATCH, "body", Moments)  # [kg m, kg m^2]
    bias_accelerations = table(SCRATCH, "body", Spatial)  # c: with no coordinate accelerating
    bias_forces = table(SCRATCH, "body", Spatial)  # p: what those need [N, N m]
    added_accelerations = table(SCRATCH, "body", Spatial)  # J a [m/s^2, rad/s^2]
    child_inertias = table(SCRATCH, "body", SpatialInertia)  # the sum of the children's I^a
    child_forces = table(SCRATCH, "body", Spatial)  # and of their p^a

    U = table(SCRATCH, "coordinate", Spatial)  # I^A S
    inertias = table(SCRATCH)  # S' U [kg m^2]
    D_inv = table(SCRATCH)  # 1 / (S' U + slope), or 0 where the acceleration is prescribed
    bias_efforts = table(SCRATCH)  # S' p^A [N m]
    D_inv_u = table(SCRATCH)  # the acceleration if the parent had no added one [rad/s^2]
    accelerations = table(SCRATCH)  # a [rad/s^2]
    generalised_forces = table(SCRATCH)  # tau: what gives that acceleration [N m]

"""What a world is at one time: the arrays that users write, and what a step leaves to the next."""

from __future__ import annotations

from articulated_sim.engine.tables.declaration import MEMORY, SCRATCH, SHARED, STATE, table
from articulated_sim.engine.tables.records import Spatial


class StateTables:
    """A snapshot holds the `STATE` and `MEMORY` tables, by name."""

    steps = table(SHARED, "world", int)
    charting = table(SHARED, "world", int)  # whether charted balls now hold chart rates
    companion = table(SHARED, "world", int)  # the address of a tile's workspace for one world
    stepping = table(SHARED, "world", int)  # whether a step is being taken, and not tried
    watching = table(SHARED, "world", int)  # whether a step stops for an overloaded joint

    positions = table(STATE)  # q [rad]
    velocities = table(STATE)  # v [rad/s]
    targets = table(STATE)  # q* [rad]
    target_velocities = table(STATE)  # v* [rad/s]
    applied_efforts = table(STATE)  # [N m]
    efforts = table(STATE)  # the actuator's [N m]
    link_wrenches = table(STATE, "link", Spatial)  # [N, N m]

    limit_efforts = table(MEMORY)  # [N m]
    friction_efforts = table(MEMORY)  # [N m]
    drive_set = table(MEMORY)  # the active set; see physics/joint_laws.py
    spring_set = table(MEMORY)
    friction_limit_set = table(MEMORY)
    last_accelerations = table(MEMORY)  # [rad/s^2]
    inverse_mass = table(MEMORY)  # J M^-1 J' [1/(kg m^2)]
    loads = table(MEMORY)  # |force| + |torque| on the coordinate's joint
    tension_inertia = table(MEMORY)  # [kg m^2]
    redundant = table(MEMORY)  # a locked row that the others imply
    leeway = table(MEMORY, "pair")  # the travel left before that is judged again, and at first
    age = table(MEMORY, "world")  # steps since these were cleared
    residual = table(MEMORY, "world")  # [rad/s or rad]
    unconverged_steps = table(MEMORY, "world")
    failed = table(MEMORY, "world")  # 1 + the coordinate that diverged
    behind = table(MEMORY, "world")  # whether its tile has left this step to its companion
    settled_positions = table(MEMORY)  # as the last step left them, if the model has rows
    settled_velocities = table(MEMORY)
    memory = table(SCRATCH, "memory")  # all MEMORY tables, end to end
    kept_memory = table(SCRATCH, "kept_memory")  # a copy, for lanes that sit a stage out

    start_positions = table(SCRATCH)  # q0 and v0 of this step
    start_velocities = table(SCRATCH)
    wanted_velocities = table(SCRATCH)  # target velocities and applied efforts, in the charts
    wanted_efforts = table(SCRATCH)
    mean_velocities = table(SCRATCH)  # over the stages of a step
    mean_accelerations = table(SCRATCH)
    moves = table(SCRATCH)  # [rad]
    goals = table(SCRATCH)  # positions to hold while loops are closed, or NaN
    saved = table(SCRATCH)  # these two are for any stage's own use
    tangents = table(SCRATCH)

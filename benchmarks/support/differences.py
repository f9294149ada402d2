"""A step's Jacobians by central differences, through the public interface alone."""

import numpy as np
from scipy.spatial.transform import Rotation

from articulated_sim.model.joint import BALL_TYPES


def balls(model):
    """Return the indices of each rotation vector."""
    joints = (joint for joint in model.all_joints if joint.type in BALL_TYPES)
    return [[model.dof_index(name) for name in joint.dof_names[-3:]] for joint in joints]


def moved(model, positions, change):
    """Return the positions after a change, in which a ball's part is a turn."""
    new = positions + change
    for ball in balls(model):
        turn, old = Rotation.from_rotvec([change[ball], positions[ball]])
        new[ball] = (turn * old).as_rotvec()
    return new


def change_between(model, old, new):
    change = new - old
    for ball in balls(model):
        before, after = Rotation.from_rotvec([old[ball], new[ball]])
        change[ball] = (after * before.inv()).as_rotvec()
    return change


def nudge(sim, axes, table, name, size):
    """Change one entry. Of the state, hold the other `axes` and let the rest follow."""
    model = sim.model
    change = size * (
        np.array(model.actuator_names if table == "controls" else model.dof_names) == name
    )
    positions, velocities = sim.positions.copy(), sim.velocities.copy()
    if table == "positions":
        positions = moved(model, positions, change)
    elif table == "velocities":
        velocities += change
    else:
        getattr(sim, table)[:] += change
        return
    if len(axes) == len(change):
        sim.positions, sim.velocities = positions, velocities
    else:
        sim.set_positions({axis: positions[model.dof_index(axis)] for axis in axes})
        sim.set_velocities({axis: velocities[model.dof_index(axis)] for axis in axes})


def central_differences(sim, linear, control="applied_efforts", size=1e-6, effort_size=1e-4):
    """Return A and B for the axes and the inputs of a `Linearization`."""
    start, rows = sim.snapshot(), [sim.model.dof_index(axis) for axis in linear.axes]

    def column(table, name):
        ends, by = [], effort_size if table == "applied_efforts" else size
        for side in -by, by:
            nudge(sim, linear.axes, table, name, side)
            sim.step()
            ends.append((sim.positions.copy(), sim.velocities.copy()))
            sim.restore(start)
        (q0, v0), (q1, v1) = ends
        return np.concatenate([change_between(sim.model, q0, q1)[rows], (v1 - v0)[rows]]) / (2 * by)

    by_state = [
        column(table, axis) for table in ("positions", "velocities") for axis in linear.axes
    ]
    return np.transpose(by_state), np.transpose([column(control, name) for name in linear.inputs])


def disagreement(ours, theirs):
    """Return the greatest difference, over the greatest entry."""
    return abs(ours - theirs).max() / abs(theirs).max()

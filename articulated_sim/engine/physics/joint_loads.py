"""What the joints carried in a step: for friction that grows with load, breaks and tension."""

from __future__ import annotations

from articulated_sim.engine.physics.aba import last_coordinate
from articulated_sim.engine.physics.constraints import pull_bodies
from articulated_sim.engine.physics.language import anywhere, inline, maximum, minimum, sqrt, stage
from articulated_sim.engine.physics.spatial import (
    cross,
    dot,
    norm,
    rigid_force,
    tiny,
    wrench_from,
    zero_spatial,
)
from articulated_sim.engine.tables.records import Number, Spatial, Vec
from articulated_sim.engine.tables.workspace import Workspace

_FADING = 30.0  # s: an added inertia that followed each swing's tension would pump energy in


@inline
def _spread_row_efforts(w: Workspace) -> None:
    """Sum into `saved` the effort on each measured coordinate, tendons and mimic ties included."""
    for j in range(len(w.readings)):
        w.saved[w.readings[j]] = 0.0
    for r in range(len(w.rows)):
        row = w.rows[r]
        for t in range(row.first_term, row.stop_term):
            term = w.terms[t]
            if term.relative >= 0:
                w.saved[term.coordinate] += term.weight * w.generalised_forces[row.coordinate]


@inline
def _relative_wrench(w: Workspace, g: int) -> Spatial:
    """Take a relative pose's wrench off its two bodies, and return it at its child anchor."""
    relative, (force, torque) = w.relative_poses[g], zero_spatial(w.zero)
    for j in range(relative.first, relative.stop):
        k = w.readings[j]
        pull_bodies(w, g, k, -w.saved[k])
        force += w.saved[k] * w.pose_jacobians[k].force
        torque += w.saved[k] * w.pose_jacobians[k].about_child
    arm = w.poses[relative.child.body].rotation @ relative.child.pose.position
    return Spatial(force, torque - cross(arm, force))


@inline
def _rocking_inertia(w: Workspace, i: int) -> Number:
    """Return a rod's inertia across it: about a pivot in the world, else about its centre."""
    body, (first, second) = w.bodies[i], w.own_moments[i]
    inertia = 0.5 * (second.xx + second.yy + second.zz)
    if body.parent or body.slides:
        inertia -= dot(first, first) / (w.masses[i] + tiny(w.zero))
    return maximum(inertia, 0.0)


@inline
def _steady(w: Workspace, i: int, k: int, force: Vec) -> None:
    """A link rocks at ``omega^2 = tension * reach / inertia``. Keep ``omega^2 h^2`` below 2.

    Only the tension across an axis, and the reach from it, can rock the link about it.
    """
    h, tension = w.options.dt, minimum(w.bodies[i].most_tension, norm(cross(w.axes[k], force)))
    lack = h * h * w.bodies[i].reach * tension - 2.0 * _rocking_inertia(w, i)
    w.tension_inertia[k] = maximum(lack, (1.0 - h / _FADING) * w.tension_inertia[k])


@stage
def find_loads(w: Workspace) -> bool:
    """Record the solved joint loads, and return whether any joint might break under them."""
    overloaded, squares, shared = False, w.zero, False
    for i in range(len(w.bodies)):
        inertial = rigid_force(w.masses[i], w.moments[i], w.added_accelerations[i])
        w.child_forces[i] = w.bias_forces[i] + inertial
    _spread_row_efforts(w)
    for g in range(len(w.relative_poses)):
        relative, wrench = w.relative_poses[g], _relative_wrench(w, g)
        force, torque = norm(wrench.linear), norm(wrench.angular)
        overloaded |= anywhere((force > relative.break_force) | (torque > relative.break_torque))
        squares += force * force + torque * torque
        for j in range(relative.first, relative.stop):
            w.loads[w.readings[j]] = force + torque
            shared |= anywhere(w.redundant[w.readings[j]] != 0.0)
    for i in range(len(w.bodies) - 1, 0, -1):
        body, wrench = w.bodies[i], w.child_forces[i]
        w.child_forces[body.parent] += wrench_from(wrench, w.arms[i])
        force, torque = norm(wrench.linear), norm(wrench.angular)
        overloaded |= anywhere((force > body.break_force) | (torque > body.break_torque))
        squares += force * force + torque * torque
        for k in range(body.first, last_coordinate(body) + 1):
            w.loads[k] = force + torque
            if k >= body.first + body.slides:
                _steady(w, i, k, wrench.linear)
    # Redundant joints may share the load in another way, but with no greater sum of squares.
    return anywhere(sqrt(squares) > w.options.weakest) if shared else overloaded

"""What the joints carried in a step: for friction that grows with load, breaks and tension."""

from __future__ import annotations

from articulated_sim.engine.kernels.algebra import (
    cross,
    dot,
    norm,
    rigid_force,
    tiny,
    wrench_from,
    zero_spatial,
)
from articulated_sim.engine.kernels.articulated import last_coordinate
from articulated_sim.engine.kernels.language import anywhere, inline, maximum, sqrt, stage
from articulated_sim.engine.kernels.rows import pull_bodies
from articulated_sim.engine.records import Number, Spatial
from articulated_sim.engine.tables import Workspace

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
            if term.gauge >= 0:
                w.saved[term.coordinate] += term.weight * w.needs[row.coordinate]


@inline
def _gauge_wrench(w: Workspace, g: int) -> Spatial:
    """Take a gauge's wrench off its two bodies, and return it at its child anchor."""
    gauge, (force, torque) = w.gauges[g], zero_spatial(w.zero)
    for j in range(gauge.first, gauge.stop):
        k = w.readings[j]
        pull_bodies(w, g, k, -w.saved[k])
        force += w.saved[k] * w.levers[k].force
        torque += w.saved[k] * w.levers[k].about_child
    arm = w.poses[gauge.child.body].rotation @ gauge.child.pose.position
    return Spatial(force, torque - cross(arm, force))


@inline
def _rocking_inertia(w: Workspace, i: int) -> Number:
    """Return a rod's inertia across it: about a pivot in the world, else about its centre."""
    body, (first, second) = w.bodies[i], w.own_moments[i]
    inertia = 0.5 * (second.xx + second.yy + second.zz)
    if body.parent or body.slides:
        inertia -= dot(first, first) / (w.masses[i] + tiny(w.zero))
    return maximum(inertia, 0.0)


@stage
def find_loads(w: Workspace) -> bool:
    """Record the solved joint loads, and return whether any joint might break under them."""
    h, overloaded, squares, shared = w.options.dt, False, w.zero, False
    for i in range(len(w.bodies)):
        inertial = rigid_force(w.masses[i], w.moments[i], w.added_accelerations[i])
        w.passed_forces[i] = w.bias_forces[i] + inertial
    _spread_row_efforts(w)
    for g in range(len(w.gauges)):
        gauge, wrench = w.gauges[g], _gauge_wrench(w, g)
        force, torque = norm(wrench.linear), norm(wrench.angular)
        overloaded |= anywhere((force > gauge.break_force) | (torque > gauge.break_torque))
        squares += force * force + torque * torque
        for j in range(gauge.first, gauge.stop):
            w.loads[w.readings[j]] = force + torque
            shared |= anywhere(w.redundant[w.readings[j]] != 0.0)
    for i in range(len(w.bodies) - 1, 0, -1):
        body, wrench = w.bodies[i], w.passed_forces[i]
        w.passed_forces[body.parent] += wrench_from(wrench, w.arms[i])
        force, torque = norm(wrench.linear), norm(wrench.angular)
        overloaded |= anywhere((force > body.break_force) | (torque > body.break_torque))
        squares += force * force + torque * torque
        # A link rocks at omega^2 = tension * reach / inertia, so this keeps omega^2 h^2 < 2.
        lack = h * h * body.reach * force - 2.0 * _rocking_inertia(w, i)
        for k in range(body.first, last_coordinate(body) + 1):
            w.loads[k] = force + torque
            if k >= body.first + body.slides:
                w.tension_inertia[k] = maximum(lack, (1.0 - h / _FADING) * w.tension_inertia[k])
    # Redundant joints may share the load in another way, but with no greater sum of squares.
    return anywhere(sqrt(squares) > w.options.weakest) if shared else overloaded

"""Featherstone's articulated-body algorithm, with each coordinate's law on the diagonal.

It solves ``(M + diag(slopes)) a + bias = pushes`` for the coordinates that are not prescribed, in
time linear in their number. A joint with several axes is eliminated one axis at a time.
"""

from __future__ import annotations

from articulated_sim.engine.physics.language import inline, maximum, stage, where
from articulated_sim.engine.physics.spatial import (
    along,
    inertia_from,
    motion_at,
    outer,
    plus_along,
    power,
    response,
    rigid_inertia,
    upper,
    wrench_from,
)
from articulated_sim.engine.tables.records import Body, Number, Spatial, SpatialInertia
from articulated_sim.engine.tables.workspace import Workspace


@inline
def is_set(value: Number) -> Number:
    """Return whether a prescribed acceleration or a goal is a number, since NaN stands for none."""
    return value == value


@inline
def last_coordinate(body: Body) -> int:
    return body.first + body.slides + body.turns - 1


@inline
def _release(
    w: Workspace, k: int, bias_effort: Number, D_inv: Number, unit: Spatial, force: Spatial
) -> Spatial:
    """Let a coordinate give way to the bias force, and return what is left for its parent."""
    free = where(is_set(w.prescribed[k]), w.prescribed[k], D_inv * (w.pushes[k] - bias_effort))
    w.bias_efforts[k], w.D_inv_u[k] = bias_effort, free
    return force + free * unit


@inline
def _pass_force(w: Workspace, body: Body, force: Spatial) -> None:
    if not body.youngest:
        force += w.child_forces[body.parent]
    w.child_forces[body.parent] = force


@inline
def _eliminate(
    w: Workspace, k: int, slides: bool, m: SpatialInertia, force: Spatial
) -> tuple[SpatialInertia, Spatial]:
    """Return the inertia and the bias force that are felt through a coordinate."""
    axis = w.axes[k]
    unit = response(m, axis, slides)
    inertia = maximum(along(axis, slides, unit) + w.tension_inertia[k], w.least_inertia[k])
    D_inv = where(is_set(w.prescribed[k]), 0.0, 1.0) / (inertia + w.slopes[k])
    w.U[k], w.inertias[k], w.D_inv[k] = unit, inertia, D_inv
    force = _release(w, k, along(axis, slides, force), D_inv, unit, force)
    gain = D_inv * unit
    given_way = SpatialInertia(
        upper(outer(gain.linear, unit.linear)),
        outer(gain.angular, unit.linear),
        upper(outer(gain.angular, unit.angular)),
    )
    return m - given_way, force


@inline
def _pass_inward(w: Workspace, i: int, m: SpatialInertia, force: Spatial) -> None:
    body, arm = w.bodies[i], w.arms[i]
    if body.parent:
        _pass_force(w, body, wrench_from(force, arm))
        if body.youngest:
            w.child_inertias[body.parent] = inertia_from(m, arm)
        else:
            w.child_inertias[body.parent] += inertia_from(m, arm)


@inline
def _gathered(w: Workspace, i: int) -> tuple[SpatialInertia, Spatial]:
    own, force = rigid_inertia(w.masses[i], w.moments[i], w.zero), w.bias_forces[i]
    if w.bodies[i].children:
        force += w.child_forces[i]
    return own + w.child_inertias[i], force


@stage
def _factor_joint(w: Workspace, i: int) -> None:
    body, (m, force) = w.bodies[i], _gathered(w, i)
    for k in range(last_coordinate(body), body.first - 1, -1):
        m, force = _eliminate(w, k, k < body.first + body.slides, m, force)
    _pass_inward(w, i, m, force)


@stage
def factor_tree(w: Workspace) -> None:
    """Pass inertias and forces inward."""
    for i in range(len(w.bodies) - 1, 0, -1):
        body = w.bodies[i]
        if body.turns == 1 and not body.slides:  # with no inner loop, far less leaves the registers
            m, force = _gathered(w, i)
            m, force = _eliminate(w, body.first, False, m, force)
            _pass_inward(w, i, m, force)
        else:
            _factor_joint(w, i)


@stage
def reload_tree(w: Workspace) -> None:
    """Pass new forces inward, with the inertias, slopes and prescribed set as before."""
    for i in range(len(w.bodies) - 1, 0, -1):
        body, force = w.bodies[i], w.bias_forces[i]
        if body.children:
            force += w.child_forces[i]
        for k in range(last_coordinate(body), body.first - 1, -1):
            bias_effort = along(w.axes[k], k < body.first + body.slides, force)
            force = _release(w, k, bias_effort, w.D_inv[k], w.U[k], force)
        if body.parent:
            _pass_force(w, body, wrench_from(force, w.arms[i]))


@stage
def accelerate_tree(w: Workspace) -> None:
    """Pass accelerations outward, and find the effort that each coordinate needs for its own."""
    for i in range(1, len(w.bodies)):
        body = w.bodies[i]
        added = motion_at(w.added_accelerations[body.parent], w.arms[i])
        for k in range(body.first, last_coordinate(body) + 1):
            carried = power(w.U[k], added)
            acceleration = w.D_inv_u[k] - w.D_inv[k] * carried
            w.accelerations[k] = acceleration
            w.generalised_forces[k] = w.inertias[k] * acceleration + carried + w.bias_efforts[k]
            added = plus_along(added, w.axes[k], k < body.first + body.slides, acceleration)
        w.added_accelerations[i] = added

"""Featherstone's articulated-body algorithm, with each coordinate's law on the diagonal.

It solves ``(M + diag(slopes)) a + bias = pushes`` for the coordinates that are not pinned, in time
linear in their number. A joint with several axes is eliminated one axis at a time.
"""

from __future__ import annotations

from articulated_sim.engine.kernels.algebra import (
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
from articulated_sim.engine.kernels.language import inline, maximum, stage, where
from articulated_sim.engine.records import Body, Number, Spatial, SpatialInertia
from articulated_sim.engine.tables import Workspace


@inline
def is_set(pin: Number) -> Number:
    """Return whether a pin or a goal is a number, since NaN stands for none."""
    return pin == pin


@inline
def last_coordinate(body: Body) -> int:
    return body.first + body.slides + body.turns - 1


@inline
def _release(
    w: Workspace, k: int, burden: Number, compliance: Number, unit: Spatial, force: Spatial
) -> Spatial:
    """Let a coordinate give way to the bias force, and return what is left for its parent."""
    free = where(is_set(w.pins[k]), w.pins[k], compliance * (w.pushes[k] - burden))
    w.burdens[k], w.frees[k] = burden, free
    return force + free * unit


@inline
def _pass_force(w: Workspace, body: Body, force: Spatial) -> None:
    if not body.youngest:
        force += w.passed_forces[body.parent]
    w.passed_forces[body.parent] = force


@inline
def _eliminate(
    w: Workspace, k: int, slides: bool, m: SpatialInertia, force: Spatial
) -> tuple[SpatialInertia, Spatial]:
    """Return the inertia and the bias force that are felt through a coordinate."""
    axis = w.axes[k]
    unit = response(m, axis, slides)
    inertia = maximum(along(axis, slides, unit) + w.tension_inertia[k], w.least_inertia[k])
    compliance = where(is_set(w.pins[k]), 0.0, 1.0) / (inertia + w.slopes[k])
    w.responses[k], w.inertias[k], w.compliances[k] = unit, inertia, compliance
    force = _release(w, k, along(axis, slides, force), compliance, unit, force)
    gain = compliance * unit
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
            w.passed_inertias[body.parent] = inertia_from(m, arm)
        else:
            w.passed_inertias[body.parent] += inertia_from(m, arm)


@inline
def _gathered(w: Workspace, i: int) -> tuple[SpatialInertia, Spatial]:
    own, force = rigid_inertia(w.masses[i], w.moments[i], w.zero), w.bias_forces[i]
    if w.bodies[i].children:
        force += w.passed_forces[i]
    return own + w.passed_inertias[i], force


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
    """Pass new forces inward, where the inertias, the slopes and the pinned set are as before."""
    for i in range(len(w.bodies) - 1, 0, -1):
        body, force = w.bodies[i], w.bias_forces[i]
        if body.children:
            force += w.passed_forces[i]
        for k in range(last_coordinate(body), body.first - 1, -1):
            burden = along(w.axes[k], k < body.first + body.slides, force)
            force = _release(w, k, burden, w.compliances[k], w.responses[k], force)
        if body.parent:
            _pass_force(w, body, wrench_from(force, w.arms[i]))


@stage
def accelerate_tree(w: Workspace) -> None:
    """Pass accelerations outward, and find the effort that each coordinate needs for its own."""
    for i in range(1, len(w.bodies)):
        body = w.bodies[i]
        added = motion_at(w.added_accelerations[body.parent], w.arms[i])
        for k in range(body.first, last_coordinate(body) + 1):
            carried = power(w.responses[k], added)
            acceleration = w.frees[k] - w.compliances[k] * carried
            w.accelerations[k] = acceleration
            w.needs[k] = w.inertias[k] * acceleration + carried + w.burdens[k]
            added = plus_along(added, w.axes[k], k < body.first + body.slides, acceleration)
        w.added_accelerations[i] = added

"""One step: semi-implicit Euler, the midpoint rule, or the classical Runge-Kutta method."""

from __future__ import annotations

from articulated_sim.engine.kernels.algebra import copy, cross, fill, put_vec, vec_at
from articulated_sim.engine.kernels.collision.search import find_contacts
from articulated_sim.engine.kernels.contact.points import prepare_contacts
from articulated_sim.engine.kernels.contact.tumbling import steady_tumbling
from articulated_sim.engine.kernels.language import anywhere, inline, packed, rint, stage, where
from articulated_sim.engine.kernels.laws import prepare_laws, record_efforts
from articulated_sim.engine.kernels.loads import find_loads
from articulated_sim.engine.kernels.motion import displace, find_drifts, largest, measure
from articulated_sim.engine.kernels.solver import solve, weigh_coordinates
from articulated_sim.engine.kernels.tree import (
    add_drag,
    add_link_wrenches,
    in_chart,
    load_bodies,
    place_bodies,
)
from articulated_sim.engine.records import EULER, FROZEN, Number
from articulated_sim.engine.tables import Workspace

_SETTLED = 1e-3  # of the fastest velocity: a mean that moves more than this is solved again
_MOST_PASSES = 8
_REWEIGH = 256.0  # steps between estimates of how stiff each spring is for its inertia


@inline
def _load(w: Workspace) -> None:
    load_bodies(w)
    if w.options.drag:
        add_drag(w)
    if w.options.link_wrenches:
        add_link_wrenches(w)


@inline
def _evaluate(w: Workspace) -> None:
    """Prepare the bodies, the rows and the laws at the present positions and velocities."""
    place_bodies(w)
    _load(w)
    measure(w)
    every = w.zero
    if w.options.integrator != EULER:
        every = where(w.age[0] == _REWEIGH * rint(w.age[0] / _REWEIGH), 1.0, 0.0)
    if anywhere(every != 0.0) or w.options.scaled_drives:
        weigh_coordinates(w, every)
    prepare_laws(w)
    if len(w.contacts):
        find_contacts(w)
        prepare_contacts(w)


@inline
def _accelerate(c: Workspace, accelerations: Number, time: float) -> None:
    for k in range(len(c.positions)):
        velocity = c.start_velocities[k] + time * accelerations[k]
        c.velocities[k] = where(c.roles[k] == FROZEN, 0.0, velocity)


@inline
def _overloaded(w: Workspace) -> bool:
    return w.options.loads != 0 and find_loads(w)


@stage
def solve_instant(w: Workspace) -> bool:
    """Solve for the accelerations at this very state; return whether a joint might break."""
    if len(w.gauges):
        find_drifts(w)
    _evaluate(w)
    solve(w, True)
    return _overloaded(w)


@stage
def euler(w: Workspace) -> bool:
    c, h = packed(w), w.options.dt
    if len(w.gauges):
        fill(c.drifts, 0.0)
    _evaluate(w)
    if len(w.contacts):
        steady_tumbling(w)
    solve(w, True)
    record_efforts(w, 0.0, 1.0)
    _accelerate(c, c.accelerations, h)
    displace(w, c.velocities, h)
    return _overloaded(w)


@stage
def midpoint(w: Workspace) -> bool:
    """Solve at the half-step pose: with the old velocities, then with the mean ones."""
    c, h = packed(w), w.options.dt
    displace(w, c.velocities, 0.5 * h)
    _evaluate(w)
    for k in range(len(c.positions)):
        c.drifts[k] = (c.velocities[k] - c.start_velocities[k]) * (2.0 / h)
    solve(w, True)
    unsettled = w.zero == 0.0
    for _ in range(_MOST_PASSES):
        for k in range(len(c.positions)):
            mean = c.start_velocities[k] + 0.5 * h * c.accelerations[k]
            c.velocities[k] = where(unsettled & (c.roles[k] != FROZEN), mean, c.velocities[k])
            c.mean_accelerations[k] = c.accelerations[k]
        _load(w)
        solve(w, False)
        for k in range(len(c.positions)):
            c.mean_accelerations[k] -= c.accelerations[k]
        change = h * largest(c, c.mean_accelerations)
        unsettled &= change > _SETTLED * (largest(c, c.velocities) + 1.0)
        if not anywhere(unsettled):
            break
    record_efforts(w, 0.0, 1.0)
    _accelerate(c, c.accelerations, h)
    displace(w, c.velocities, 0.5 * h)
    return _overloaded(w)


@inline
def _take_tangents(w: Workspace, time: float) -> None:
    """Turn the velocities into rates of the move since the step's start (Munthe-Kaas)."""
    c = packed(w)
    copy(c.tangents, c.saved)
    copy(c.velocities, c.tangents)
    for b in range(len(w.balls)):
        k = w.balls[b]
        if not in_chart(w, k):
            turned, spin = time * vec_at(w.saved, k), vec_at(w.velocities, k)
            lag = cross(turned, spin)
            put_vec(w.tangents, k, spin - 0.5 * lag + (1 / 12) * cross(turned, lag))


@stage
def rk4(w: Workspace) -> bool:
    c, h, overloaded = packed(w), w.options.dt, False
    for table in c.tangents, c.mean_velocities, c.mean_accelerations:
        fill(table, 0.0)
    for time, weight in (0.0, 1 / 6), (0.5 * h, 1 / 3), (0.5 * h, 1 / 3), (h, 1 / 6):
        if time > 0.0:
            copy(c.start_positions, c.positions)
            displace(w, c.tangents, time)
            _accelerate(c, c.accelerations, time)
        overloaded |= solve_instant(w)
        record_efforts(w, 1.0 if time > 0.0 else 0.0, weight)
        _take_tangents(w, time)
        for k in range(len(c.positions)):
            c.mean_velocities[k] += weight * c.tangents[k]
            c.mean_accelerations[k] += weight * c.accelerations[k]
    copy(c.start_positions, c.positions)
    displace(w, c.mean_velocities, h)
    _accelerate(c, c.mean_accelerations, h)
    return overloaded

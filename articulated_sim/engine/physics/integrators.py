"""One step: semi-implicit Euler, the midpoint rule, or the classical Runge-Kutta method."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.actuators import add_servos, record_actuators
from articulated_sim.engine.physics.collision.lunges import find_lunges, is_jolted
from articulated_sim.engine.physics.collision.search import find_contacts
from articulated_sim.engine.physics.contact.law import write_contact_laws
from articulated_sim.engine.physics.contact.points import prepare_contacts
from articulated_sim.engine.physics.contact.tumbling import steady_tumbling
from articulated_sim.engine.physics.energy import (
    FAST,
    UNSETTLED,
    audit_work,
    is_pushed_off,
    most_lag,
)
from articulated_sim.engine.physics.islands import find_islands, is_crowded
from articulated_sim.engine.physics.joint_laws import prepare_laws, record_efforts
from articulated_sim.engine.physics.joint_loads import find_loads
from articulated_sim.engine.physics.kinematics import (
    add_drag,
    add_link_wrenches,
    in_chart,
    load_bodies,
    move_bodies,
    place_bodies,
)
from articulated_sim.engine.physics.lanes import leave_behind
from articulated_sim.engine.physics.language import (
    anywhere,
    by_precision,
    inline,
    lane_count,
    maximum,
    packed,
    per_world,
    rint,
    stage,
    tangent_count,
    varies,
    where,
)
from articulated_sim.engine.physics.linear import weigh_coordinates
from articulated_sim.engine.physics.motion import displace, find_drifts, measure
from articulated_sim.engine.physics.passive import add_medium, add_springs, discount_springs
from articulated_sim.engine.physics.solver import SHARP, solve
from articulated_sim.engine.physics.spatial import clip, copy, cross, fill, put_vec, vec_at
from articulated_sim.engine.physics.ties import drop_implied_limits
from articulated_sim.engine.tables.records import EULER, FROZEN, MIDPOINT, TREE, Number
from articulated_sim.engine.tables.workspace import Workspace

# The mean velocity is foreseen from the last step. That slowly feeds a spin of more than `_BRISK`.
_BRISK, _BRISK_UNSETTLED = 0.02, 4e-6  # rad in a step
_JOLT = 0.2  # rad/s: an impact that was not foreseen, however short the step
_AT_REST = 1e-13, 0.0  # rad/s or m/s
_MOST_PASSES, _MOST_SEARCHES = 8, 3
REWEIGH = 256.0  # steps between estimates of how stiff each spring is for its inertia


@inline
def write_laws(w: Workspace) -> None:
    prepare_laws(w)
    if len(w.rows):
        drop_implied_limits(w)
    if len(w.servos):
        add_servos(w)
    if len(w.springs):
        add_springs(w)


@inline
def _record(w: Workspace, kept: float, weight: float) -> None:
    record_efforts(w, kept, weight)
    if len(w.actuators):
        record_actuators(w, kept, weight)
    if len(w.springs):
        discount_springs(w, weight)


@inline
def _load(w: Workspace) -> None:
    load_bodies(w)
    if w.options.drag:
        add_drag(w)
    if len(w.immersed):
        add_medium(w)
    if w.options.link_wrenches:
        add_link_wrenches(w)


@stage
def _measure_contacts(w: Workspace) -> None:
    find_contacts(w)
    prepare_contacts(w)
    find_islands(w)
    write_contact_laws(w)


@stage
def _follow_lunges(w: Workspace) -> None:
    """After a solve, search farther and solve again while a body might pass through something."""
    c = packed(w)
    for _ in range(_MOST_SEARCHES):
        if not is_jolted(w):
            break
        copy(c.velocities, c.tangents)
        copy(c.start_velocities, c.velocities)
        move_bodies(w)
        lunges = find_lunges(w)
        found = anywhere(lunges != 0.0)
        if found:
            if lane_count(w) > 1:
                leave_behind(w, lunges)
            else:
                _measure_contacts(w)
        copy(c.tangents, c.velocities)
        if lane_count(w) > 1 or not found or is_crowded(w):
            break
        _load(w)
        write_laws(w)
        solve(w, w.zero + 1.0, True)
    fill(w.lunges, 0.0)


@inline
def _measure(w: Workspace) -> None:
    """Find the rows and the contacts of bodies that have been placed and moved."""
    measure(w)
    if len(w.contacts):
        _measure_contacts(w)


@inline
def _prepare_laws(w: Workspace) -> None:
    every = w.zero
    if w.options.integrator != EULER:
        every = where(w.age[0] == REWEIGH * rint(w.age[0] / REWEIGH), 1.0, 0.0)
    if anywhere(every != 0.0) or w.options.scaled_drives:
        weigh_coordinates(w, every)
    write_laws(w)


@inline
def _evaluate(w: Workspace) -> None:
    """Prepare the bodies, the rows and the laws at the present positions and velocities."""
    place_bodies(w)
    _load(w)
    _measure(w)
    _prepare_laws(w)


@inline
def _accelerate(c: Workspace, accelerations: Number, time: float) -> None:
    for k in range(len(c.positions)):
        velocity = c.start_velocities[k] + time * accelerations[k]
        c.velocities[k] = where(c.roles[k] == FROZEN, 0.0, velocity)


@inline
def _overloaded(w: Workspace) -> bool:
    return w.options.loads != 0 and find_loads(w)


@stage
def _finish(w: Workspace, doubtful: Number, time: float) -> bool:
    """Take the solved step, and move for that time. Return whether a joint might break."""
    c, h = packed(w), w.options.dt
    if w.options.lunges:
        _follow_lunges(w)
    if is_crowded(w):
        return False
    _record(w, 0.0, 1.0)
    overloaded, w.residual[0], bounces = _overloaded(w), w.miss[0], c.zero
    if w.options.rebounds:
        for k in range(len(c.positions)):
            bounces = maximum(bounces, c.restitution[k] * abs(c.friction_limit_efforts[k]))
    doubtful += per_world(c, bounces) + where(w.miss[0] > w.options.tolerance, 1.0, 0.0)
    for island in range(w.island_count[0] if len(w.contacts) else 0):
        doubtful += w.island_bounces[island]
        if w.options.integrator == MIDPOINT:
            doubtful += where(is_pushed_off(w, island), 1.0, 0.0)
    doubtful = where(w.behind[0] != 0.0, 0.0, doubtful)
    if anywhere(doubtful != 0.0):
        audit_work(w, where(doubtful != 0.0, 1.0, 0.0))
    # What rests on contacts stops dead, so that the same forces serve again, to the last bit.
    least = by_precision(w.zero, _AT_REST[0], _AT_REST[1]) if len(w.contacts) else 0.0
    for k in range(len(c.positions)):
        acceleration = c.accelerations[k]
        if w.rounding[0]:
            most, start = c.max_velocity[k], c.start_velocities[k]  # for a follower; see ties.py
            allowed = clip(acceleration, (-most - start) / h, (most - start) / h)
            allowed = clip(allowed, c.lowest[k], c.highest[k])
            acceleration = where(c.rounded[k] != 0.0, allowed, acceleration)
        velocity = c.start_velocities[k] + h * acceleration
        stops = (c.roles[k] == FROZEN) | ((abs(velocity) < least) & ~varies(velocity))
        c.velocities[k] = where(stops, 0.0, velocity)
    displace(w, c.velocities, time)
    return overloaded


@stage
def prepare_instant(w: Workspace) -> None:
    if len(w.relative_poses):
        find_drifts(w)
    _evaluate(w)


@inline
def solve_instant(w: Workspace) -> bool:
    """Solve for the accelerations at this very state; return whether a joint might break."""
    prepare_instant(w)
    return solve_prepared(w)


@stage
def solve_prepared(w: Workspace) -> bool:
    if is_crowded(w):
        return False
    solve(w, w.zero + 1.0, True)
    w.residual[0] = maximum(w.residual[0], w.miss[0])
    return _overloaded(w)


@stage
def euler(w: Workspace) -> bool:
    if len(w.relative_poses):
        fill(packed(w).drifts, 0.0)
    _evaluate(w)
    if is_crowded(w):
        return False
    if len(w.contacts):
        steady_tumbling(w)
    solve(w, w.zero + 1.0, True)
    return _finish(w, w.zero, w.options.dt)


@inline
def _compare_means(c: Workspace) -> tuple[Number, Number, Number]:
    """Return how far the solved mean is from the one assumed, the widest turn, and its unrest."""
    h, lag, speed, unrest = c.options.dt, c.zero, c.zero, c.zero
    for k in range(len(c.positions)):
        start, change = c.start_velocities[k], h * c.accelerations[k]
        own = c.roles[k] == TREE
        lag = maximum(lag, where(own, abs(start + 0.5 * change - c.velocities[k]), 0.0))
        own_speed = where(own, maximum(abs(start), abs(start + change)), 0.0)
        speed, unrest = maximum(speed, own_speed), maximum(unrest, c.unrest[k] * own_speed)
    return h * per_world(c, lag), h * per_world(c, speed), h * per_world(c, unrest)


@stage
def midpoint(w: Workspace) -> bool:
    """Solve at the half-step pose, with the bias forces of the step's mean velocity."""
    c, h = packed(w), w.options.dt
    displace(w, c.velocities, 0.5 * h)
    place_bodies(w)
    if len(w.relative_poses) or len(w.contacts):
        move_bodies(w)
    _measure(w)
    if is_crowded(w):
        return False
    for k in range(len(c.positions) if len(w.rows) else 0):
        c.drifts[k] = (c.velocities[k] - c.start_velocities[k]) * (2.0 / h)
    _accelerate(c, c.last_accelerations, 0.0 if w.options.second_pass else 0.5 * h)
    _load(w)
    _prepare_laws(w)
    smooth = w.zero == 0.0
    due, before = smooth, w.zero + math.inf
    for index in range(_MOST_PASSES):
        trials = solve(w, where(due, 1.0, 0.0), index == 0)
        lag, turn, unrest = _compare_means(c)
        if index == 0:  # among impacts another pass gains little, and the audit keeps the energy
            smooth = lag < UNSETTLED
            due &= smooth | (len(w.contacts) == 0) | (w.options.second_pass != 0)
        allowed = where(smooth & (turn > _BRISK), _BRISK_UNSETTLED, min(UNSETTLED, h * _JOLT))
        if index == 0 and w.options.second_pass:
            allowed = (
                -1.0 if tangent_count(w) else 0.0
            )  # the states around one with no lag have some
        due &= (lag > allowed) & (lag < before)
        due &= (trials <= SHARP) & (w.miss[0] <= w.options.tolerance)  # no hard solve is repeated
        if index == _MOST_PASSES - 1 or not anywhere(due):
            break
        for k in range(len(c.positions)):
            mean = c.start_velocities[k] + 0.5 * h * c.accelerations[k]
            c.velocities[k] = where(due & (c.roles[k] != FROZEN), mean, c.velocities[k])
        _load(w)
        before = lag
    return _finish(w, where((unrest > FAST) | (lag > most_lag(w)), 1.0, 0.0), 0.5 * h)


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
        _record(w, 1.0 if time > 0.0 else 0.0, weight)
        _take_tangents(w, time)
        for k in range(len(c.positions)):
            c.mean_velocities[k] += weight * c.tangents[k]
            c.mean_accelerations[k] += weight * c.accelerations[k]
    copy(c.start_positions, c.positions)
    displace(w, c.mean_velocities, h)
    _accelerate(c, c.mean_accelerations, h)
    return overloaded

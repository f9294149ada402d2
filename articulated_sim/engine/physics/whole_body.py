"""Further queries, for whole-body control. physics/queries.py has their arguments."""

from __future__ import annotations

from articulated_sim.engine.physics.aba import accelerate_tree, last_coordinate, reload_tree
from articulated_sim.engine.physics.kinematics import move_bodies, place_bodies, world_moments
from articulated_sim.engine.physics.language import entry, inline, integers_at, numbers_at
from articulated_sim.engine.physics.queries import forward_dynamics, put_column
from articulated_sim.engine.physics.spatial import (
    cross,
    fill,
    motion_at,
    power,
    rigid_force,
    tiny,
    wrench_from,
    zero_spatial,
)
from articulated_sim.engine.tables.records import Number, Spatial, Vec
from articulated_sim.engine.tables.workspace import Workspace


@inline
def weigh_bodies(w: Workspace) -> tuple[Number, Vec, Spatial]:
    """Place and move the bodies. Return their mass, its centre, and the momentum about that.

    Body 0 has the fixed links.
    """
    place_bodies(w)
    move_bodies(w)
    mass, total = w.zero + tiny(w.zero), zero_spatial(w.zero)
    center = total.linear
    for i in range(len(w.bodies)):
        w.moments[i] = world_moments(w, i)
        mass += w.masses[i]
        center += w.moments[i].first + w.masses[i] * w.poses[i].position
    center *= 1.0 / mass
    for i in range(1, len(w.bodies)):
        own = rigid_force(w.masses[i], w.moments[i], w.twists[i])
        total += wrench_from(own, w.poses[i].position - center)
    return mass, center, total


@inline
def _column(w: Workspace, i: int, k: int, point: Vec, velocity: Vec) -> tuple[Spatial, Spatial]:
    """Return the twist at a moving point for a unit rate of body i's coordinate k, and its rate."""
    body, axis = w.bodies[i], w.axes[k]
    if k < body.first + body.slides:
        turning = cross(w.twists[body.parent].angular, axis)
        return Spatial(axis, 0.0 * axis), Spatial(turning, 0.0 * axis)
    turning = cross(w.twists[body.parent if body.sign > 0 else i].angular, axis)
    arm, growth = point - w.poses[i].position, velocity - w.twists[i].linear
    rate = Spatial(cross(turning, arm) + cross(axis, growth), turning)
    return Spatial(cross(axis, arm), axis), rate


@inline
def _add_column(out: Number, first: int, count: int, column: Spatial) -> None:
    for row, number in enumerate((*column.linear, *column.angular)):
        out[first + row * count] += number


@entry
def jacobian_rate(w: Workspace, given: int, result: int, path: int) -> bool:
    place_bodies(w)
    move_bodies(w)
    (i, pose), count = w.links[integers_at(path, 1)[0]], len(w.positions)
    out, arm = numbers_at(w, result, 6 * count), w.poses[i].rotation @ pose.position
    point, velocity = w.poses[i].position + arm, motion_at(w.twists[i], arm).linear
    while i:
        for k in range(w.bodies[i].first, last_coordinate(w.bodies[i]) + 1):
            rate = _column(w, i, k, point, velocity)[1]
            put_column(out, k, count, rate.linear)
            put_column(out, 3 * count + k, count, rate.angular)
        i = w.bodies[i].parent
    return True


@entry
def centroidal(w: Workspace, given: int, result: int, path: int) -> bool:
    """The map from velocities to the momentum about the centre of mass, then its rate."""
    (mass, center, momentum), count = weigh_bodies(w), len(w.positions)
    out = numbers_at(w, result, 12 * count)
    fill(out, 0.0)
    for i in range(1, len(w.bodies)):
        (first, second), (velocity, spin), j = w.moments[i], w.twists[i], i
        arm, growth = w.poses[i].position - center, velocity - (1.0 / mass) * momentum.linear
        swing = cross(spin, first)
        while j:
            for k in range(w.bodies[j].first, last_coordinate(w.bodies[j]) + 1):
                unit, rate = _column(w, j, k, w.poses[i].position, velocity)
                own = rigid_force(w.masses[i], w.moments[i], unit)
                turned = cross(spin, second @ unit.angular) - second @ cross(spin, unit.angular)
                change = rigid_force(w.masses[i], w.moments[i], rate) + Spatial(
                    cross(unit.angular, swing),
                    turned + cross(swing, unit.linear) + cross(growth, own.linear),
                )
                _add_column(out, k, count, wrench_from(own, arm))
                _add_column(out, 6 * count + k, count, wrench_from(change, arm))
            j = w.bodies[j].parent
    return True


@inline
def _add_efforts(w: Workspace, out: Number, column: int, i: int, wrench: Spatial) -> None:
    """Add what a wrench at body i's origin does to each coordinate that carries it."""
    point = w.poses[i].position
    while i:
        for k in range(w.bodies[i].first, last_coordinate(w.bodies[i]) + 1):
            out[k * len(w.positions) + column] += power(_column(w, i, k, point, point)[0], wrench)
        i = w.bodies[i].parent


@entry
def coriolis_matrix(w: Workspace, given: int, result: int, path: int) -> bool:
    """That of Christoffel's symbols, summed over the bodies (Echeandia and Wensing, 2021)."""
    weigh_bodies(w)
    out = numbers_at(w, result, len(w.positions) * len(w.positions))
    fill(out, 0.0)
    for i in range(1, len(w.bodies)):
        (first, second), (velocity, spin), j = w.moments[i], w.twists[i], i
        half_trace = 0.5 * (second.xx + second.yy + second.zz)
        while j:
            for k in range(w.bodies[j].first, last_coordinate(w.bodies[j]) + 1):
                (_, turn), rate = _column(w, j, k, w.poses[i].position, velocity)
                whirl = Spatial(
                    cross(turn, cross(spin, first)), cross(spin, second @ turn - half_trace * turn)
                )
                _add_efforts(w, out, k, i, rigid_force(w.masses[i], w.moments[i], rate) + whirl)
            j = w.bodies[j].parent
    return True


@entry
def inverse_mass_matrix(w: Workspace, given: int, result: int, path: int) -> bool:
    """By the articulated-body factor, with a unit effort at a time. Its input must be zero."""
    count = len(w.positions)
    out = numbers_at(w, result, count * count)
    forward_dynamics(w, given, result, path)
    fill(w.bias_forces, 0.0)
    for k in range(count):
        w.pushes[k] = 1.0
        reload_tree(w)
        accelerate_tree(w)
        w.pushes[k] = 0.0
        for other in range(count):
            out[k * count + other] = w.accelerations[other]
    return True

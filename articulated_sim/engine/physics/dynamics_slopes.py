"""The derivatives of the tree's inverse and forward dynamics, and its inertial regressor.

Moving coordinate j carries all beyond it rigidly along its axis S. With v and a the motion of the
last frame that stays, ``S' = v x S`` and ``S'' = a x S + v x S'``, each body's wrench f changes by

    S x* f + I S'' + B S',    where B x = I (x x v) + x x* I v + v x* I x, with the body's own v.

Sums of I, B and f over subtrees then give each entry by a dot product (Carpentier and Mansard,
2018; Singh, Russell and Wensing, 2022). Spatial vectors here are all about one point.

`chain` has a row for each coordinate that a force can move, parents first: the coordinate, its
body, and the row of its parent or -1. A result has a row for each coordinate, of `BLOCKS` parts
that are `width` long. Entries that are always zero are never written.
"""

from __future__ import annotations

from typing import NamedTuple

from articulated_sim.engine.physics.language import (
    Integers,
    entry,
    inline,
    maximum,
    numbers_at,
    packed,
    records_at,
    stage,
)
from articulated_sim.engine.physics.queries import forward_dynamics, inverse_dynamics
from articulated_sim.engine.physics.relative_poses import anchor_pose
from articulated_sim.engine.physics.spatial import (
    cross,
    cross_columns,
    dense,
    dot,
    fill,
    motion_at,
    outer,
    plus_cross,
    power,
    put_vec,
    rigid_force,
    transpose,
    upper,
    wrench_from,
)
from articulated_sim.engine.tables.memory import item_dtype
from articulated_sim.engine.tables.records import Mat, Moments, Number, Spatial, Sym, Vec
from articulated_sim.engine.tables.workspace import Workspace
from articulated_sim.engine.target import LANES

BLOCKS = 3  # by position, by velocity, and by the input
_NOTHING = Vec(0.0, 0.0, 0.0)


class Subtree(NamedTuple):
    """Sums over a body and all beyond it."""

    mass: Number
    moments: Moments
    momentum: Spatial
    inertia_rate: Sym
    weighed_mass: Number  # as much of the mass and the first moment as gravity acts on
    weighed_moment: Vec


class Axis(NamedTuple):
    """A coordinate's S, and what it adds to accelerations beyond it."""

    motion: Spatial
    turning: Vec  # the angular part of S'
    by_position: Spatial  # S''
    by_velocity: Spatial
    tilt: Vec  # of gravity, as the bodies beyond see it


SUBTREE_BYTES, AXIS_BYTES = item_dtype(Subtree).itemsize, item_dtype(Axis).itemsize


@inline
def _symmetric(m: Mat) -> Sym:
    """Return ``m + m'``."""
    return upper(m + transpose(m))


@inline
def _minus_crosses(a: Vec, b: Vec) -> Sym:
    """Return ``-[a][b] - [b][a]``."""
    twice = 2.0 * dot(a, b)
    return Sym(twice, twice, twice, 0.0, 0.0, 0.0) - _symmetric(outer(a, b))


@inline
def _place(w: Workspace, i: int) -> Vec:
    """Return a body's origin from the common point, which is near it to spare round-off."""
    return w.poses[i].position - w.poses[1].position


@inline
def _acceleration(w: Workspace, i: int) -> Spatial:
    return w.bias_accelerations[i] + w.added_accelerations[i]


@inline
def own_sums(w: Workspace, i: int) -> Subtree:
    mass, (first, second), place = w.masses[i], w.moments[i], _place(w, i)
    second += _minus_crosses(first + (0.5 * mass) * place, place)
    moments, twist = Moments(first + mass * place, second), motion_at(w.twists[i], -place)
    rate = _symmetric(cross_columns(twist.angular, dense(second)))
    rate += _minus_crosses(moments.first, twist.linear)
    share = w.bodies[i].gravity
    momentum = rigid_force(mass, moments, twist)
    return Subtree(mass, moments, momentum, rate, share * mass, share * moments.first)


@inline
def axis_motion(w: Workspace, i: int, k: int) -> Spatial:
    """Return S."""
    slides = k < w.bodies[i].first + w.bodies[i].slides
    axis = w.axes[k]
    return Spatial(axis, _NOTHING) if slides else Spatial(cross(_place(w, i), axis), axis)


@inline
def _axis(w: Workspace, i: int, k: int) -> Axis:
    body, axis, back = w.bodies[i], w.axes[k], -_place(w, i)
    above, growth = w.twists[body.parent].angular, _acceleration(w, body.parent).angular
    if k < body.first + body.slides:
        swing = cross(above, axis)
        by_position = Spatial(plus_cross(cross(growth, axis), above, swing), _NOTHING)
        by_velocity = Spatial(2.0 * swing, _NOTHING)
        return Axis(axis_motion(w, i, k), _NOTHING, by_position, by_velocity, _NOTHING)
    (velocity, spin), acceleration = w.twists[i], _acceleration(w, i)
    by_velocity = Spatial(2.0 * cross(velocity, axis), cross(above + spin, axis))
    if body.sign > 0:  # the joint's own axes stay
        above, growth = spin, acceleration.angular
    turning = cross(above, axis)
    by_position = Spatial(
        cross(acceleration.linear, axis) + 2.0 * cross(velocity, turning),
        plus_cross(cross(growth, axis), above, turning),
    )
    return Axis(
        axis_motion(w, i, k),
        turning,
        motion_at(by_position, back),
        motion_at(by_velocity, back),
        cross(axis, w.gravity[0]),
    )


@inline
def _wrench_slope(sums: Subtree, acceleration: Spatial, spin: Vec) -> Spatial:
    """Return ``I acceleration + B spin``; B takes nothing from a linear motion."""
    force, torque = rigid_force(sums.mass, sums.moments, acceleration)
    return Spatial(
        plus_cross(force, 2.0 * spin, sums.momentum.linear),
        plus_cross(torque + sums.inertia_rate @ spin, spin, sums.momentum.angular),
    )


@stage
def write_slopes(w: Workspace, chain: Integers, scratch: int, result: int, width: int) -> None:
    """Write the slopes of the inverse dynamics that were just computed."""
    subtrees = records_at(w, Subtree, scratch, len(w.bodies))
    axes = records_at(w, Axis, scratch + SUBTREE_BYTES * len(w.bodies), len(chain))
    stride = BLOCKS * width
    out = numbers_at(w, result, len(w.positions) * stride)
    for i in range(1, len(w.bodies)):
        subtrees[i] = own_sums(w, i)
    for i in range(len(w.bodies) - 1, 0, -1):
        if w.bodies[i].parent:
            subtrees[w.bodies[i].parent] += subtrees[i]
    for row in range(len(chain)):
        k, i = chain[row, 0], chain[row, 1]
        own = axes[row] = _axis(w, i, k)
        body, sums, motion = w.bodies[i], subtrees[i], own.motion
        force, torque = wrench_from(w.bias_forces[i], _place(w, i))
        torque = plus_cross(cross(motion.angular, torque), motion.linear, force)
        carried = Spatial(cross(motion.angular, force), torque)  # S x* f
        weight = Spatial(sums.weighed_mass * own.tilt, cross(sums.weighed_moment, own.tilt))
        by_position = carried + weight + _wrench_slope(sums, own.by_position, own.turning)
        by_velocity = _wrench_slope(sums, own.by_velocity, motion.angular)
        inertial = rigid_force(sums.mass, sums.moments, motion)
        gyroscopic = plus_cross(
            sums.inertia_rate @ motion.angular, sums.momentum.angular, motion.angular
        )
        gyroscopic = plus_cross(gyroscopic, sums.momentum.linear, 2.0 * motion.linear)
        weighed = plus_cross(sums.weighed_mass * motion.linear, motion.angular, sums.weighed_moment)
        above = row
        while above >= 0:
            j, other = chain[above, 0], axes[above]
            down, up = k * stride + j, j * stride + k
            mine = power(inertial, other.by_position) + dot(gyroscopic, other.turning)
            mine, theirs = mine + dot(weighed, other.tilt), power(other.motion, by_position)
            if body.turns == 3 and chain[above, 1] == i and j >= body.first + body.slides:
                moved = power(other.motion, carried)  # a ball's axes all stay, or all turn
                mine, theirs = (mine - moved, theirs) if body.sign > 0 else (mine, theirs - moved)
            out[down], out[up] = mine, theirs
            out[down + width] = power(inertial, other.by_velocity) + dot(
                gyroscopic, other.motion.angular
            )
            out[up + width] = power(other.motion, by_velocity)
            out[down + 2 * width] = out[up + 2 * width] = power(inertial, other.motion)
            above = chain[above, 2]
        out[k * stride + 2 * width + k] += w.armature[k]


@entry
def inverse_dynamics_derivatives(
    w: Workspace, chain: Integers, scratch: int, given: int, efforts: int, result: int, width: int
) -> bool:
    finite = inverse_dynamics(w, given, efforts, 0)
    write_slopes(w, chain, scratch, result, width)
    return finite


@inline
def _subtract_row(rows: Number, length: int, target: int, factor: Number, source: int) -> None:
    for c in range(length):
        rows[target * length + c] -= factor * rows[source * length + c]


@inline
def take_mass_matrix(w: Workspace, chain: Integers, out: Number, width: int, mass: Number) -> None:
    """Move M from a result's last block to a square table, and leave -1 on its diagonal there."""
    count, stride = len(w.positions), BLOCKS * width
    for row in range(len(chain)):
        k, above = chain[row, 0], row
        while above >= 0:
            j, above = chain[above, 0], chain[above, 2]
            mass[k * count + j] = out[k * stride + 2 * width + j]
            out[k * stride + 2 * width + j] = out[j * stride + 2 * width + k] = -1.0 * (j == k)


@stage
def divide_by_mass(w: Workspace, chain: Integers, matrix: int, result: int, stride: int) -> None:
    """Multiply rows of that length by ``-M^-1``. M becomes its factor, as sparse as the tree."""
    count, length = len(w.positions), stride // LANES
    mass, rows = numbers_at(w, matrix, count * count), numbers_at(packed(w), result, count * length)
    for row in range(len(chain) - 1, -1, -1):
        k, above = chain[row, 0], chain[row, 2]
        per_pivot = 1.0 / maximum(mass[k * count + k], w.least_inertia[k] + w.armature[k])
        while above >= 0:
            j, higher = chain[above, 0], above
            factor = mass[k * count + j] * per_pivot
            while higher >= 0:
                mass[j * count + chain[higher, 0]] -= factor * mass[k * count + chain[higher, 0]]
                higher = chain[higher, 2]
            mass[k * count + j], above = factor, chain[above, 2]
            _subtract_row(rows, length, j, factor, k)
        for c in range(k * length, (k + 1) * length):
            rows[c] *= -per_pivot
    for row in range(len(chain)):
        k, above = chain[row, 0], chain[row, 2]
        while above >= 0:
            _subtract_row(rows, length, k, mass[k * count + chain[above, 0]], chain[above, 0])
            above = chain[above, 2]


@entry
def forward_dynamics_derivatives(
    w: Workspace, chain: Integers, scratch: int, given: int, spare: int, result: int, width: int
) -> bool:
    """Solve ``M x = (-slopes of the inverse dynamics, 1)``."""
    count, stride = len(w.positions), BLOCKS * width
    finite = forward_dynamics(w, given, spare, 0)
    inverse_dynamics(w, spare, spare + 8 * count, 0)
    fill(numbers_at(packed(w), result, count * stride // LANES), 0.0)
    write_slopes(w, chain, scratch, result, width)
    out, mass = numbers_at(w, result, count * stride), numbers_at(w, scratch, count * count)
    take_mass_matrix(w, chain, out, width, mass)
    divide_by_mass(w, chain, scratch, result, stride)
    return finite


@inline
def _put_force(
    out: Number, start: int, along: Vec, torque: Vec, felt: Vec, growth: Vec, spin: Vec
) -> None:
    """Write the power of a unit mass and of unit first moments, whose `torque` has its own."""
    out[start] = dot(along, felt)
    put_vec(out, start + 1, plus_cross(plus_cross(torque, along, growth), spin, cross(spin, along)))


@entry
def inertial_regressor(
    w: Workspace, chain: Integers, scratch: int, given: int, efforts: int, result: int, width: int
) -> bool:
    """Write each coordinate's effort for a unit of each link's mass, first moments and inertia."""
    finite, links = inverse_dynamics(w, given, efforts, 0), len(w.links)
    out = numbers_at(w, result, len(w.positions) * links * 10)
    for link in range(links):
        i = w.links[link].body
        rotation, position = anchor_pose(w, w.links[link])
        back, arm, spin = transpose(rotation), position - w.poses[i].position, w.twists[i].angular
        felt, growth = motion_at(_acceleration(w, i), arm)
        felt = plus_cross(felt, spin, cross(spin, arm)) - w.bodies[i].gravity * w.gravity[0]
        felt, growth, spin = back @ felt, back @ growth, back @ spin
        while i:
            body = w.bodies[i]
            turning = body.first + body.slides
            for k in range(body.first, turning):
                _put_force(
                    out, 10 * (k * links + link), back @ w.axes[k], _NOTHING, felt, growth, spin
                )
            for k in range(turning, turning + body.turns):
                along = back @ cross(w.axes[k], position - w.poses[i].position)
                about, start = back @ w.axes[k], 10 * (k * links + link)
                _put_force(out, start, along, cross(felt, about), felt, growth, spin)
                swung = cross(about, spin)
                second = _symmetric(outer(about, growth) + outer(swung, spin))
                put_vec(out, start + 4, about * growth + swung * spin)
                put_vec(out, start + 7, Vec(second.xy, second.xz, second.yz))
            i = body.parent
    return finite

"""The Jacobian of the usual step of a tree in closed form, many times faster than by dual numbers.

With q and v at the middle of the step, it solved ``M(q) a + bias(q, v) = laws``. The left side has
the slopes of `dynamics_slopes.py`. The laws' come from one pass over them with dual numbers. A step
whose accelerations do not meet that equation has done something more, and is not covered.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim.engine.physics.aba import is_set
from articulated_sim.engine.physics.dynamics_slopes import (
    AXIS_BYTES,
    BLOCKS,
    SUBTREE_BYTES,
    axis_motion,
    divide_by_mass,
    own_sums,
    take_mass_matrix,
    write_slopes,
)
from articulated_sim.engine.physics.integrators import REWEIGH, write_laws
from articulated_sim.engine.physics.joint_laws import is_locked, lead, linearise_laws
from articulated_sim.engine.physics.language import (
    Integers,
    Matrix,
    Vector,
    address_of,
    companion,
    floats,
    inline,
    numbers_at,
    packed,
    records_at,
    stage,
    tangent_count,
    where,
)
from articulated_sim.engine.physics.motion import displace
from articulated_sim.engine.physics.queries import inverse_dynamics
from articulated_sim.engine.physics.rotations import chart, exp, matrix
from articulated_sim.engine.physics.spatial import (
    copy,
    cross,
    dot,
    fill,
    put_vec,
    rigid_force,
    transpose,
    vec_at,
    zero_spatial,
)
from articulated_sim.engine.physics.step import begin_step, take_step
from articulated_sim.engine.tables.records import DONE, EULER, Number, Spatial, Vec
from articulated_sim.engine.tables.workspace import SLOTS, Workspace
from articulated_sim.engine.target import LANES

BY_POSITION, BY_VELOCITY, BY_INPUT, BY_INVERSE_MASS = range(4)  # the tangents of the laws
_HELD = 1e30  # kg m^2: the inertia that stands for a prescribed acceleration
_ROUND_OFF = 1e-10  # of the greatest effort
_POSITIONS, _VELOCITIES, _CONTROLS = (
    SLOTS[name] for name in ("positions", "velocities", "controls")
)


class Law(NamedTuple):
    """A coordinate's effort, less its armature's, with its slopes."""

    effort: float
    inertia: float  # how it falls with the acceleration
    by_position: float
    by_velocity: float
    by_input: float
    by_inverse_mass: float


class Parts(NamedTuple):
    """Where each array starts in the room, in floats. Each starts on a whole SIMD vector."""

    rows: int  # the slopes of the velocities, then those of the positions
    inverse: int  # M^-1
    mass: int
    factor: int
    laws: int
    efforts: int  # those before the step, then the inverse dynamics
    lanes: int  # each body's twist and momentum, for several velocities at once
    scratch: int
    memory: int  # as before the step, and then the actuators' activations and forces


@inline
def row_width(count: int) -> int:
    return (count + LANES - 1) // LANES * LANES


@inline
def parts_of(count: int, bodies: int) -> Parts:
    width = row_width(count)
    inverse = 2 * count * BLOCKS * width
    laws = inverse + 3 * count * width
    lanes = laws + 8 * width
    scratch = lanes + 12 * LANES * bodies
    memory = scratch + (SUBTREE_BYTES * bodies + AXIS_BYTES * count) // 8
    mass = inverse + count * width
    return Parts(
        0, inverse, mass, mass + count * width, laws, laws + 6 * width, lanes, scratch, memory
    )


@inline
def _addresses(w: Workspace, room: Vector) -> Parts:
    return 8 * parts_of(len(w.positions), len(w.bodies)) + address_of(room)


@stage
def try_step(w: Workspace, room: Vector) -> bool:
    """Take a step for `undo_step` to take back, and return whether it seems to be a usual one."""
    at = _addresses(w, room)
    copy(w.memory, numbers_at(w, at.memory, len(w.memory)))
    copy(w.efforts, numbers_at(w, at.efforts, len(w.efforts)))
    kept = numbers_at(w, at.memory + 8 * len(w.memory), 2 * len(w.actuators))
    for a in range(len(w.actuators)):
        kept[2 * a], kept[2 * a + 1] = w.activations[a], w.actuator_forces[a]
    return take_step(w) == DONE and not (w.auditing[0] or w.rounding[0] or w.contact_count[0])


@stage
def undo_step(w: Workspace, room: Vector) -> None:
    at, c = _addresses(w, room), packed(w)
    copy(numbers_at(w, at.memory, len(w.memory)), w.memory)
    copy(numbers_at(w, at.efforts, len(w.efforts)), w.efforts)
    kept = numbers_at(w, at.memory + 8 * len(w.memory), 2 * len(w.actuators))
    for a in range(len(w.actuators)):
        w.activations[a], w.actuator_forces[a] = kept[2 * a], kept[2 * a + 1]
    copy(c.start_positions, c.positions)
    copy(c.start_velocities, c.velocities)


@stage
def differentiate_laws(w: Workspace, room: Vector) -> None:
    """Write the laws of seeded coordinates, on the pieces that the companion's step ended on."""
    one, count = companion(w), len(w.positions)
    begin_step(w)
    for k in range(count):
        w.positions[k] += lead(w) * w.velocities[k]
    write_laws(w)
    for k in range(count):
        w.drive_set[k], w.spring_set[k] = one.drive_set[k], one.spring_set[k]
        w.friction_limit_set[k] = one.friction_limit_set[k]
    linearise_laws(w)
    laws, numbers = records_at(one, Law, _addresses(w, room).laws, count), floats(w.saved)
    for k in range(count):
        held, inertia = is_set(w.prescribed[k]), w.slopes[k] - w.armature[k]
        w.saved[k] = where(
            held, _HELD * w.prescribed[k], w.pushes[k] - inertia * one.accelerations[k]
        )
        start = k * (tangent_count(w) + 1)
        slopes = (*vec_at(numbers, start + 1), numbers[start + 1 + BY_INVERSE_MASS])
        laws[k] = Law(
            math.nan if held else numbers[start], _HELD if held else float(inertia), *slopes
        )


@inline
def _go_to_middle(w: Workspace, at: Parts) -> bool:
    """Take the inverse dynamics where the step solved. Return whether they meet the laws."""
    c, count, h = packed(w), len(w.positions), w.options.dt
    laws, usual = records_at(w, Law, at.laws, count), True
    copy(c.velocities, c.tangents)
    copy(c.positions, c.goals)
    copy(c.start_positions, c.positions)
    displace(w, c.start_velocities, lead(w))
    copy(c.positions, c.mean_velocities)
    displace(w, c.tangents, h - lead(w))
    kept = numbers_at(w, at.memory + address_of(w.last_accelerations) - address_of(w.memory), count)
    for k in range(count):
        usual &= abs(w.positions[k] - w.goals[k]) < 1e-12  # else a limit has put it back
        w.positions[k] = w.mean_velocities[k]
        w.velocities[k] = w.start_velocities[k] + lead(w) * kept[k]
        w.mean_accelerations[k] = w.accelerations[k]
    inverse_dynamics(w, address_of(w.mean_accelerations), at.efforts + 8 * count, 0)
    needed, greatest, miss = numbers_at(w, at.efforts + 8 * count, count), 0.0, 0.0
    for k in range(count):
        greatest = max(greatest, abs(needed[k]), abs(w.bias_efforts[k]), abs(w.pushes[k]))
        miss = max(miss, abs(needed[k] - laws[k].effort))
    return usual and miss <= _ROUND_OFF * greatest


@inline
def _turning(axis: Spatial, twist: Spatial, momentum: Spatial) -> Number:
    """Return the power of ``twist x axis`` on a momentum."""
    linear = cross(twist.angular, axis.linear) + cross(twist.linear, axis.angular)
    return dot(linear, momentum.linear) + dot(cross(twist.angular, axis.angular), momentum.angular)


@stage
def _add_reweighing(w: Workspace, chain: Integers, room: Vector) -> None:
    """Add the slopes that the laws have by way of ``inverse_mass``, in a step that finds it anew.

    With x a column of ``M^-1``, that has the slope ``-x' (dM/dq) x``: twice a kinetic energy's.
    """
    at, c, count, bodies = _addresses(w, room), packed(w), len(w.positions), len(w.bodies)
    width, laws = row_width(count), records_at(w, Law, at.laws, count)
    length, out = width // LANES, numbers_at(w, at.rows, count * BLOCKS * width)
    inverse, slopes = (
        numbers_at(c, at.inverse, count * length),
        numbers_at(w, at.inverse, count * width),
    )
    factor = numbers_at(w, at.factor, count * count)
    copy(numbers_at(w, at.mass, count * count), factor)
    fill(inverse, 0.0)
    for k in range(count):
        slopes[k * width + k] = -1.0
        factor[k * count + k] += where(is_locked(w, k), _HELD, 0.0)
    divide_by_mass(w, chain, at.factor, at.inverse, width)
    twists = records_at(c, Spatial, at.lanes, bodies)
    momenta = records_at(c, Spatial, at.lanes + 48 * LANES * bodies, bodies)
    for part in range(length):
        twists[0] = zero_spatial(c.zero)
        for i in range(1, bodies):
            body, sums = w.bodies[i], own_sums(w, i)
            twist = twists[body.parent]
            for k in range(body.first, body.first + body.slides + body.turns):
                twist += inverse[k * length + part] * axis_motion(w, i, k)
            twists[i], momenta[i] = twist, rigid_force(sums.mass, sums.moments, twist)
        for i in range(bodies - 1, 0, -1):
            body = w.bodies[i]
            momenta[body.parent] = momenta[body.parent] + momenta[i] if body.parent else momenta[i]
            for k in range(body.first, body.first + body.slides + body.turns):
                stays = twists[body.parent if k < body.first + body.slides else i]
                inverse[k * length + part] = _turning(axis_motion(w, i, k), stays, momenta[i])
    for k in range(count):
        for j in range(count):
            out[k * BLOCKS * width + j] += 2.0 * laws[k].by_inverse_mass * slopes[j * width + k]


@inline
def _refer_to_start(w: Workspace, out: Number, width: int) -> None:
    """Turn slopes by the middle's positions into those by the start's positions and velocities."""
    count, stride = len(w.positions), BLOCKS * width
    for k in range(count):
        for j in range(k * stride, k * stride + count):
            out[j + width] += lead(w) * out[j]
    for b in range(len(w.balls)):
        turn = lead(w) * vec_at(w.start_velocities, w.balls[b])
        back, by_spin = transpose(matrix(exp(turn))), transpose(chart(turn))
        for j in range(w.balls[b], count * stride, stride):
            slope = vec_at(out, j)
            put_vec(out, j, back @ slope)
            put_vec(out, j + width, vec_at(out, j + width) + lead(w) * (by_spin @ slope - slope))


@inline
def _integrate(w: Workspace, out: Number, width: int) -> None:
    """Turn the accelerations' slopes into the velocities', and add the positions' after them."""
    count, stride, h = len(w.positions), BLOCKS * width, w.options.dt
    below = count * stride
    for j in range(below):
        out[j] *= h
        out[below + j] = (h - lead(w)) * out[j]
    for k in range(count):
        own = k * stride + k
        out[own + width] += 1.0
        out[below + own + width] += h - lead(w)
    for b in range(len(w.balls)):
        k = w.balls[b]
        first, second = (
            lead(w) * vec_at(w.start_velocities, k),
            (h - lead(w)) * vec_at(w.tangents, k),
        )
        by_spin, rotation = chart(second), matrix(exp(second))
        by_turn, by_start = rotation @ matrix(exp(first)), lead(w) * (rotation @ chart(first))
        for column in range(stride):
            j = below + k * stride + column
            slope = by_spin @ Vec(out[j], out[j + stride], out[j + 2 * stride])
            if k <= column < k + 3:
                slope += by_turn[column - k]
            elif k <= column - width < k + 3:
                slope += by_start[column - width - k]
            out[j], out[j + stride], out[j + 2 * stride] = slope
    for i in range(1, len(w.bodies)):
        body = w.bodies[i]
        for k in range(body.first, body.first + body.slides + body.turns % 3):
            out[below + k * stride + k] += 1.0
            out[below + k * stride + k + width] += lead(w)


@stage
def differentiate_step(
    w: Workspace, chain: Integers, room: Vector, seeds: Integers, readings: Integers, result: Matrix
) -> bool:
    """After `try_step` and `differentiate_laws`, write the Jacobian if the step is covered."""
    at, count = _addresses(w, room), len(w.positions)
    if not _go_to_middle(w, at):
        return False
    width, laws = row_width(count), records_at(w, Law, at.laws, count)
    stride = BLOCKS * width
    out, mass = numbers_at(w, at.rows, 2 * count * stride), numbers_at(w, at.mass, count * count)
    fill(numbers_at(packed(w), at.rows, count * stride // LANES), 0.0)
    write_slopes(w, chain, at.scratch, at.rows, width)
    take_mass_matrix(w, chain, out, width, mass)
    if w.options.integrator != EULER and (int(w.age[0]) - 1) % int(REWEIGH) == 0:
        _add_reweighing(w, chain, room)
    _refer_to_start(w, out, width)
    for k in range(count):
        law, own = laws[k], k * stride + k
        mass[k * count + k] += law.inertia
        out[own] -= law.by_position
        out[own + width] -= law.by_velocity
        out[own + 2 * width] = -law.by_input
    divide_by_mass(w, chain, at.mass, at.rows, stride)
    _integrate(w, out, width)
    for column in range(len(seeds)):
        slot, first = seeds[column, 0], seeds[column, 1]
        first = w.actuators[first].coordinate if slot == _CONTROLS else first
        first += 0 if slot == _POSITIONS else width if slot == _VELOCITIES else 2 * width
        for row in range(len(readings)):
            k = readings[row, 1] + count * (readings[row, 0] == _POSITIONS)
            result[row, column] = out[k * stride + first]
    return True

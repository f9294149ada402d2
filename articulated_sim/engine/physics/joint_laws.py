"""The one force law of a coordinate, as straight lines in its acceleration over a step.

The law is the sum of viscous friction and three parts, each of them piecewise linear. The active
set says which piece each is on:

- the drive: 0 as its gains ask, or held to its envelope, with the sign of its effort: 1 by a
  constant, 2 by the resistance, 3 by the speed gradient, 4 to zero;
- the soft limit: -1 below, 0 slack, 1 above;
- dry friction with the hard limits: -2 held at the lowest velocity, -1 sliding back,
  0 stuck, 1 sliding on, 2 held at the highest.

`c` is a packed workspace and `k` one of its items, so one world's laws also fill the SIMD lanes.
"""

from __future__ import annotations

import math

from articulated_sim.engine.physics.language import (
    anywhere,
    by_precision,
    inline,
    maximum,
    minimum,
    packed,
    stage,
    varies,
    where,
)
from articulated_sim.engine.physics.spatial import clip, sign
from articulated_sim.engine.tables.records import (
    AT_REST,
    EULER,
    FROZEN,
    LINEAR,
    MIDPOINT,
    MOVED,
    Line,
    Number,
)
from articulated_sim.engine.tables.workspace import Workspace

_STEEPEST = 1e-9  # the least speed gradient: a sheer drop would need a hard limit of its own


@inline
def effort_at(line: Line, acceleration: Number) -> Number:
    return line.push - line.slope * acceleration


@inline
def lead(c: Workspace) -> float:
    """Return for how long the old velocity moves a position in one step."""
    return 0.0 if c.options.integrator == EULER else 0.5 * c.options.dt


@inline
def _negligible(speed: Number) -> Number:
    return speed < by_precision(speed, AT_REST, 1e-5)


@inline
def is_hard(c: Workspace, k: int) -> Number:
    return (c.limit_stiffness[k] + c.limit_damping[k] == 0.0) | (c.lower[k] > c.upper[k])


@inline
def is_locked(c: Workspace, k: int) -> Number:
    return is_hard(c, k) & (c.lower[k] >= c.upper[k])


@inline
def within_limits(c: Workspace, k: int, position: Number) -> Number:
    """Return the nearest position that the hard limits allow in this step."""
    allowed = where(is_hard(c, k), clip(position, c.lower[k], c.upper[k]), position)
    return where(c.lower[k] > c.upper[k], c.start_positions[k], allowed)


@inline
def spring_line(
    c: Workspace, k: int, stiffness: Number, damping: Number, rest: Number, rate: Number
) -> Line:
    """Return ``stiffness * (rest - q) + damping * (rate - v)``, timed as the integrator needs."""
    h, velocity = c.options.dt, c.start_velocities[k]
    position = c.start_positions[k] + (lead(c) + h) * velocity
    slope = h * (h * stiffness + damping)
    implicit = Line(stiffness * (rest - position) + damping * (rate - velocity), slope)
    if c.options.integrator == EULER:
        return implicit
    # Looking ahead calms a spring that the step can't resolve, but would drain one that it can.
    stiff = slope * c.inverse_mass[k]
    elastic = stiffness * (rest - c.positions[k])
    if c.options.integrator == MIDPOINT:
        if not c.stepping[0]:  # a trial step has not moved half-way
            elastic -= stiffness * lead(c) * velocity
        trapezoid = Line(
            elastic + damping * (rate - velocity), h * (h * stiffness + 2 * damping) / 4
        )
        return implicit + (1.0 / (1.0 + stiff * stiff)) * (trapezoid - implicit)
    return where(stiff > 1.0, implicit, Line(elastic + damping * (rate - c.velocities[k]), 0.0))


@inline
def _allowed_velocities(c: Workspace, k: int) -> tuple[Number, Number]:
    per_step, velocity = 1.0 / c.options.dt, c.start_velocities[k]
    position, hard = c.start_positions[k] + lead(c) * velocity, is_hard(c, k)
    low = where(hard, (c.lower[k] - position) * per_step, -math.inf)
    high = where(hard, (c.upper[k] - position) * per_step, math.inf)
    # A lock holds still. Only a linear row also takes back its error, which no projection will.
    held = where((c.roles[k] == LINEAR) & (c.lower[k] == c.upper[k]), high, 0.0)
    held = where(c.roles[k] == MOVED, c.target_velocities[k], held)

    low, high, fastest = minimum(low, 0.0), maximum(high, 0.0), c.max_velocity[k]
    if c.options.rebounds:
        bounces = (c.restitution[k] > 0.0) & (abs(velocity) > c.bounce_threshold[k])
        rebound = -c.restitution[k] * velocity
        low, high = (
            where(bounces & (velocity < low), minimum(rebound, high), low),
            where(bounces & (velocity > high), maximum(rebound, low), high),
        )
    fixed = is_locked(c, k) | (c.roles[k] == MOVED)
    idle = (c.redundant[k] != 0.0) | (c.roles[k] == FROZEN)
    return (
        where(idle, -math.inf, where(fixed, held, clip(low, -fastest, fastest))),
        where(idle, math.inf, where(fixed, held, clip(high, -fastest, fastest))),
    )


@inline
def _prepare_friction_limit(c: Workspace, k: int) -> None:
    per_step, velocity = 1.0 / c.options.dt, c.start_velocities[k]
    low, high = _allowed_velocities(c, k)
    c.lowest[k], c.highest[k] = (low - velocity) * per_step, (high - velocity) * per_step
    resting = _negligible(abs(velocity))
    grip = where(resting, c.static_friction[k], c.dynamic_friction[k])
    grip += c.load_friction[k] * c.loads[k]
    c.friction_bounds[k] = grip
    # Start from the last step's piece, unless that piece is gone or the joint has been set moving.
    active = c.friction_limit_set[k]
    gone = abs(where(active < 0.0, low, high)) == math.inf
    sliding = (abs(active) < 2.0) & ~(resting & (active == 0.0) & (grip > 0.0))
    active = where(sliding | (gone & (abs(active) == 2.0)), sign(velocity), active)
    c.friction_limit_set[k] = where(low >= high, 2.0, active)


@inline
def _prepare_soft_limit(c: Workspace, k: int) -> None:
    soft, position, narrow = ~is_hard(c, k), c.positions[k], c.lower[k] == c.upper[k]
    for side in (-1.0, 1.0):
        end = c.lower[k] if side < 0 else c.upper[k]
        outside = (side * (position - end) > 0.0) | narrow
        damping = where(outside, c.limit_damping[k], 0.0)
        line = spring_line(c, k, c.limit_stiffness[k], damping, end, 0.0)
        line = where(soft & (abs(end) < math.inf), line, Line(0.0, 0.0))
        if side < 0:
            c.lower_pushes[k], c.lower_slopes[k] = line
        else:
            c.upper_pushes[k], c.upper_slopes[k] = line


@inline
def _foresee_release(c: Workspace, k: int) -> None:
    """Start a drive unsaturated if it would be so at its last acceleration, which saves a solve."""
    active = c.drive_set[k]
    if anywhere(active != 0.0):
        wanted = Line(c.drive_pushes[k], c.drive_slopes[k])
        excess = active * effort_at(wanted - drive_line(c, k), c.last_accelerations[k])
        c.drive_set[k] = where(excess < 0.0, 0.0, active)


@stage
def prepare_laws(w: Workspace) -> None:
    """Write each law's lines for this step."""
    c = packed(w)
    for k in range(len(c.positions)):
        scale, c.effort_bounds[k] = c.zero + 1.0, c.max_effort[k]
        if c.options.scaled_drives:
            scaled = (c.acceleration_drive[k] != 0.0) & (c.inverse_mass[k] > 0.0)
            scale = where(scaled, 1.0 / c.inverse_mass[k], 1.0)
        stiffness, damping = scale * c.stiffness[k], scale * c.damping[k]
        drive = spring_line(c, k, stiffness, damping, c.targets[k], c.wanted_velocities[k])
        c.drive_pushes[k], c.drive_slopes[k] = drive.push + c.wanted_efforts[k], drive.slope
        _foresee_release(c, k)
        viscous, viscosity = Line(c.zero, c.zero), c.zero + c.viscous_friction[k]
        if anywhere(viscosity != 0.0) or varies(viscosity):
            viscous = spring_line(c, k, c.zero, viscosity, c.zero, c.zero)
        c.passive_pushes[k], c.passive_slopes[k] = viscous
        _prepare_friction_limit(c, k)
        c.rounded[k] = 0.0
    w.rounding[0] = 0
    if c.options.soft_limits:
        _prepare_soft_limits(w)


@stage
def _prepare_soft_limits(w: Workspace) -> None:
    c = packed(w)
    for k in range(len(c.positions)):
        _prepare_soft_limit(c, k)


@inline
def envelope(c: Workspace, k: int, side: Number) -> tuple[Line, Line, Line]:
    """Return the three bounds on ``side * effort``, as lines in ``side * acceleration``."""
    h, speed, most = c.options.dt, side * c.start_velocities[k], c.effort_bounds[k]
    resistance, top, gradient = c.resistance[k], c.max_speed[k], c.speed_gradient[k]
    # The bound on braking rises with the velocity, so it is taken at the old one.
    spare = top * (1.0 + 1e-9) + speed
    braking = minimum(most + resistance * speed, spare / maximum(gradient, 1e-30))
    steepness = 1.0 / maximum(gradient, _STEEPEST)
    return (
        Line(where(speed < 0.0, maximum(braking, 0.0), most), c.zero),
        Line(most - resistance * speed, c.zero + h * resistance),
        Line((top - speed) * steepness, c.zero + h * steepness),
    )


@inline
def drive_line(c: Workspace, k: int) -> Line:
    active = c.drive_set[k]
    side, bound = sign(active), Line(c.effort_bounds[k], c.zero)
    if c.options.envelopes:
        constant, resisted, falling = envelope(c, k, side)
        bound = where(abs(active) < 2.0, constant, where(abs(active) < 3.0, resisted, falling))
        bound = where(abs(active) == 4.0, Line(0.0, 0.0), bound)
    held = (active != 0.0) & (bound.push < math.inf)
    wanted = Line(c.drive_pushes[k], c.drive_slopes[k])
    return where(held, Line(side * bound.push, bound.slope), wanted)


@inline
def soft_limit_line(c: Workspace, k: int) -> Line:
    if not c.options.soft_limits:
        return Line(c.zero, c.zero)
    below = Line(c.lower_pushes[k], c.lower_slopes[k])
    above = Line(c.upper_pushes[k], c.upper_slopes[k])
    active = c.spring_set[k]
    return where(active == 0.0, Line(0.0, 0.0), where(active < 0.0, below, above))


@inline
def stopping(c: Workspace, k: int) -> Number:
    """Return the acceleration that friction would have."""
    return clip(c.start_velocities[k] * (-1.0 / c.options.dt), c.lowest[k], c.highest[k])


@inline
def reaction(c: Workspace, k: int) -> Number:
    """Return the effort that a prescribed acceleration needs beside the rest of the law."""
    return c.generalised_forces[k] - effort_at(Line(c.pushes[k], c.slopes[k]), c.accelerations[k])


@stage
def linearise_laws(w: Workspace) -> None:
    """Sum the pieces that the laws are on, for the linear solve."""
    c = packed(w)
    for k in range(len(c.positions)):
        line = drive_line(c, k) + soft_limit_line(c, k)
        active = c.friction_limit_set[k]
        sliding = abs(active) == 1.0
        push = line.push + c.passive_pushes[k] - where(sliding, active * c.friction_bounds[k], 0.0)
        slope = line.slope + c.passive_slopes[k] + c.armature[k]
        fixed = where(active == 0.0, stopping(c, k), where(active < 0.0, c.lowest[k], c.highest[k]))
        sharp = c.rounded[k] == 0.0
        c.pushes[k], c.slopes[k] = where(sharp, push, c.pushes[k]), where(sharp, slope, c.slopes[k])
        c.prescribed[k] = where(sharp, where(sliding, math.nan, fixed), c.prescribed[k])


@inline
def solved_drive(c: Workspace, k: int) -> Number:
    effort, most = effort_at(drive_line(c, k), c.accelerations[k]), c.effort_bounds[k]
    return where(c.rounded[k] == 0.0, clip(effort, -most, most), c.drive_efforts[k])


@stage
def record_efforts(w: Workspace, kept: float, weight: float) -> None:
    """Set the reported efforts to `kept` times themselves plus `weight` times the solved ones."""
    c = packed(w)
    for k in range(len(c.positions)):
        a, active, grip = c.accelerations[k], c.friction_limit_set[k], c.friction_bounds[k]
        sharp, drive = c.rounded[k] == 0.0, solved_drive(c, k)
        spring = where(sharp, effort_at(soft_limit_line(c, k), a), c.spring_efforts[k])
        friction_limit = where(abs(active) == 1.0, -active * grip, reaction(c, k))
        friction_limit = where(sharp, friction_limit, c.friction_limit_efforts[k])
        c.drive_efforts[k], c.friction_limit_efforts[k] = drive, friction_limit
        dry = where(abs(active) == 2.0, -sign(active) * grip, clip(friction_limit, -grip, grip))
        dry = where(c.lowest[k] < c.highest[k], dry, 0.0)
        friction = dry + effort_at(Line(c.passive_pushes[k], c.passive_slopes[k]), a)
        wall = where(sharp & (abs(active) < 2.0), 0.0, friction_limit - dry)
        # At its maximum velocity an actuator eases off, and does not push against a brake.
        side, speed = sign(active), abs(c.start_velocities[k] + c.options.dt * a)
        eased = side * maximum(minimum(side * drive, -side * wall), 0.0)
        eased = where(_negligible(c.max_velocity[k] - speed), eased, 0.0)
        limit = wall + eased + spring
        share, c.last_accelerations[k] = where(c.roles[k] == FROZEN, 0.0, weight), a
        c.efforts[k] = kept * c.efforts[k] + share * (drive - eased)
        c.limit_efforts[k] = kept * c.limit_efforts[k] + share * limit
        c.friction_efforts[k] = kept * c.friction_efforts[k] + share * friction

"""The laws of `joint_laws.py` as functions ``P(z)``; see `smoothing.py`."""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim.engine.physics.aba import is_set
from articulated_sim.engine.physics.joint_laws import (
    drive_line,
    effort_at,
    envelope,
    reaction,
    soft_limit_line,
    stopping,
)
from articulated_sim.engine.physics.language import anywhere, inline, maximum, stage, where
from articulated_sim.engine.physics.smoothing import (
    Branch,
    constant,
    greater,
    lesser,
    on_line,
    tangent,
    upright,
)
from articulated_sim.engine.physics.spatial import sign
from articulated_sim.engine.tables.records import AxisState, Line, Number, Tangents
from articulated_sim.engine.tables.workspace import Workspace


class _Branches(NamedTuple):
    drive: Branch
    spring: Branch
    friction_limit: Branch


@inline
def _drive(w: Workspace, k: int, z: Number, rounding: Number) -> Branch:
    rho, most, zero = w.impedances[k], w.effort_bounds[k], constant(w.zero)
    drive = on_line(Line(w.drive_pushes[k], w.drive_slopes[k]), z, rho)
    if not w.options.envelopes:
        return greater(lesser(drive, constant(most), rounding), constant(-most), rounding)
    above, below = envelope(w, k, w.zero + 1.0), envelope(w, k, w.zero - 1.0)
    for index in range(3):
        high = greater(on_line(above[index], z, rho), zero, rounding)
        low = lesser(on_line(Line(-below[index].push, below[index].slope), z, rho), zero, rounding)
        drive = greater(lesser(drive, high, rounding), low, rounding)
    return drive


@inline
def _soft_limit(w: Workspace, k: int, z: Number, rounding: Number) -> Branch:
    spring, rho = constant(w.zero), w.impedances[k]
    if w.options.soft_limits:
        below = Line(w.lower_pushes[k], w.lower_slopes[k])
        above = Line(w.upper_pushes[k], w.upper_slopes[k])
        pressed = lesser(on_line(above, z, rho), spring, rounding)
        spring = where(abs(above.push) + above.slope > 0.0, pressed, spring)
        pressed = greater(on_line(below, z, rho), spring, rounding)
        spring = where(abs(below.push) + below.slope > 0.0, pressed, spring)
    return spring


@inline
def _friction_limit(w: Workspace, k: int, z: Number, rounding: Number) -> Branch:
    rho, grip, friction_limit = w.impedances[k], w.friction_bounds[k], constant(w.zero)
    if anywhere(grip > 0.0):
        dry = lesser(upright(stopping(w, k), z, rho), constant(grip), rounding)
        friction_limit = where(grip > 0.0, greater(dry, constant(-grip), rounding), friction_limit)
    low, high = upright(w.lowest[k], z, rho), upright(w.highest[k], z, rho)
    friction_limit = greater(lesser(friction_limit, high, rounding), low, rounding)
    return where(w.lowest[k] < w.highest[k], friction_limit, low)


@inline
def _branches(w: Workspace, k: int, state: AxisState, smoothing: Number) -> _Branches:
    rounding, inertial = 4.0 * w.impedances[k] * smoothing, w.impedances[k] * state.acceleration
    return _Branches(
        _drive(w, k, state.drive - inertial, rounding),
        _soft_limit(w, k, state.spring - inertial, rounding),
        _friction_limit(w, k, state.friction_limit - inertial, rounding),
    )


@inline
def solved_state(w: Workspace, k: int) -> AxisState:
    """Return what the last linear solve gave a coordinate."""
    a, lines, rounded = w.accelerations[k], w.tangent_lines[k], w.rounded[k] != 0.0
    dry = where(
        abs(w.friction_limit_set[k]) == 1.0, -w.friction_limit_set[k] * w.friction_bounds[k], 0.0
    )
    active_lines = Tangents(drive_line(w, k), soft_limit_line(w, k), Line(dry, w.zero))
    drive, spring, friction_limit = where(rounded, lines, active_lines)
    held = where(is_set(w.prescribed[k]), reaction(w, k), 0.0)
    return AxisState(
        a, effort_at(drive, a), effort_at(spring, a), effort_at(friction_limit, a) + held
    )


@stage
def axis_misfit(w: Workspace, k: int, share: Number, smoothing: Number) -> Number:
    """Return ``|f - P(z)|^2 / rho``, that share of the way from the iterate to the trial."""
    state = w.axis_iterates[k] + share * (w.axis_trials[k] - w.axis_iterates[k])
    state = where(share == 1.0, w.axis_trials[k], state)
    drive, spring, friction_limit = _branches(w, k, state, smoothing)
    a, b, c = (
        state.drive - drive.force,
        state.spring - spring.force,
        state.friction_limit - friction_limit.force,
    )
    return (a * a + b * b + c * c) / w.impedances[k]


@stage
def round_laws(w: Workspace, k: int, due: Number, smoothing: Number, flat: Number) -> None:
    """Where `due`, replace a coordinate's laws by their tangents at the iterate.

    Where `flat`, they become the constant efforts nearest to it that the laws allow.
    """
    state, rho = w.axis_iterates[k], w.impedances[k]
    (drive, spring, friction_limit), inertial = (
        _branches(w, k, state, smoothing),
        rho * state.acceleration,
    )
    lines = Tangents(
        tangent(drive, state.drive - inertial, rho),
        tangent(spring, state.spring - inertial, rho),
        tangent(friction_limit, state.friction_limit - inertial, rho),
    )
    efforts = Tangents(
        Line(drive.force, w.zero), Line(spring.force, w.zero), Line(friction_limit.force, w.zero)
    )
    drive_part, spring_part, friction_limit_part = where(flat != 0.0, efforts, lines)
    locked, chosen = w.lowest[k] >= w.highest[k], due != 0.0
    lines = Tangents(drive_part, spring_part, where(locked, Line(0.0, 0.0), friction_limit_part))
    total = lines.drive + lines.spring + lines.friction_limit
    total += Line(w.passive_pushes[k], w.passive_slopes[k] + w.armature[k])
    w.tangent_lines[k] = where(chosen, lines, w.tangent_lines[k])
    w.pushes[k], w.slopes[k] = where(chosen, total, Line(w.pushes[k], w.slopes[k]))
    w.prescribed[k] = where(chosen, where(locked, w.lowest[k], math.nan), w.prescribed[k])
    w.rounded[k] = maximum(w.rounded[k], due)


@stage
def adopt_trial(w: Workspace, k: int, due: Number, flat: Number) -> None:
    """Where `due`, take a solve on rounded laws as the answer, and note which pieces it is on."""
    state, rho, grip = w.axis_trials[k], w.impedances[k], w.friction_bounds[k]
    (drive, spring, friction_limit), inertial = (
        _branches(w, k, state, w.zero),
        rho * state.acceleration,
    )
    efforts = AxisState(state.acceleration, drive.force, spring.force, friction_limit.force)
    efforts, chosen = where(flat != 0.0, state, efforts), due != 0.0
    w.drive_efforts[k] = where(chosen, efforts.drive, w.drive_efforts[k])
    w.spring_efforts[k] = where(chosen, efforts.spring, w.spring_efforts[k])
    w.friction_limit_efforts[k] = where(chosen, efforts.friction_limit, w.friction_limit_efforts[k])

    wanted = on_line(Line(w.drive_pushes[k], w.drive_slopes[k]), state.drive - inertial, rho).force
    active = where(abs(wanted) > abs(drive.force), sign(wanted), 0.0)
    w.drive_set[k] = where(chosen, active, w.drive_set[k])
    active = where(spring.force == 0.0, 0.0, -sign(spring.force))
    w.spring_set[k] = where(chosen, active, w.spring_set[k])
    force = friction_limit.force
    active = where(abs(force) < grip, 0.0, where(abs(force) > grip, -2.0, -1.0) * sign(force))
    active = where(w.lowest[k] < w.highest[k], active, 2.0)
    w.friction_limit_set[k] = where(chosen, active, w.friction_limit_set[k])

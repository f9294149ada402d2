"""Whether each law was solved on the right piece, and which piece to try next.

A piece only ever moves to a neighbour, so no solve jumps over a stiff drive's narrow linear range
or over sticking. Each miss is measured as a velocity, so that one tolerance serves all.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim.engine.physics.joint_laws import (
    drive_line,
    effort_at,
    envelope,
    reaction,
    stopping,
)
from articulated_sim.engine.physics.language import (
    anywhere,
    inline,
    maximum,
    minimum,
    packed,
    per_world,
    stage,
    where,
)
from articulated_sim.engine.physics.spatial import sign
from articulated_sim.engine.tables.records import FROZEN, Line, Number
from articulated_sim.engine.tables.workspace import Workspace


class Verdict(NamedTuple):
    miss: Number  # positive if the solution is off the piece
    active: Number  # the one to try then


@inline
def _judge_drive(c: Workspace, k: int, to_speed: Number) -> Verdict:
    a, active = c.accelerations[k], c.drive_set[k]
    wanted = effort_at(Line(c.drive_pushes[k], c.drive_slopes[k]), a)
    side = sign(where(active == 0.0, wanted, active))
    given = side * effort_at(drive_line(c, k), a)
    least, tightest = c.effort_bounds[k], c.zero + 1.0
    if c.options.envelopes:
        lines = envelope(c, k, side)
        least = c.zero + math.inf
        for index in range(3):
            bound = effort_at(lines[index], side * a)
            least, tightest = minimum(least, bound), where(bound < least, index + 1.0, tightest)
    verdict = Verdict(given - maximum(least, 0.0), side * tightest)
    if c.options.envelopes:
        bounded = (active != 0.0) & (abs(active) < 4.0)
        lowered = Verdict(given - least, side * tightest)
        verdict = where(abs(active) == 4.0, Verdict(least, side * tightest), verdict)
        verdict = where(
            bounded, where(given > least, lowered, Verdict(-given, 4.0 * side)), verdict
        )
    verdict = where(given > side * wanted, Verdict(given - side * wanted, 0.0), verdict)
    return Verdict(verdict.miss * to_speed, verdict.active)


@inline
def _judge_soft_limit(c: Workspace, k: int, to_speed: Number) -> Verdict:
    if not c.options.soft_limits:
        return Verdict(c.zero, c.zero)
    a, active = c.accelerations[k], c.spring_set[k]
    below = effort_at(Line(c.lower_pushes[k], c.lower_slopes[k]), a) * to_speed
    above = -effort_at(Line(c.upper_pushes[k], c.upper_slopes[k]), a) * to_speed
    engaged = where(below > above, Verdict(below, -1.0), Verdict(above, 1.0))
    # A piece with no line left is slack, and must not hide the other side.
    pulling = maximum(-where(active < 0.0, below, above), where(active < 0.0, above, below))
    return where(active == 0.0, engaged, Verdict(pulling, 0.0))


@inline
def _judge_friction_limit(c: Workspace, k: int, to_speed: Number) -> Verdict:
    h, a, active, grip = (
        c.options.dt,
        c.accelerations[k],
        c.friction_limit_set[k],
        c.friction_bounds[k],
    )
    side, holding = sign(active), reaction(c, k)
    over, under, back = a - c.highest[k], c.lowest[k] - a, side * (stopping(c, k) - a)
    sliding = where(over > under, Verdict(h * over, 2.0), Verdict(h * under, -2.0))
    sliding = where((grip > 0.0) & (back > 0.0), Verdict(h * back, 0.0), sliding)
    stuck = Verdict((abs(holding) - grip) * to_speed, -sign(holding))
    pulling = where(c.lowest[k] < c.highest[k], (side * holding + grip) * to_speed, 0.0)
    return where(active == 0.0, stuck, where(abs(active) == 1.0, sliding, Verdict(pulling, side)))


@inline
def _judge(c: Workspace, k: int) -> tuple[Verdict, Verdict, Verdict]:
    to_speed = c.options.dt / (c.inertias[k] + c.armature[k])
    return (
        _judge_friction_limit(c, k, to_speed),
        _judge_soft_limit(c, k, to_speed),
        _judge_drive(c, k, to_speed),
    )


@stage
def check_active_set(w: Workspace) -> Number:
    """Write by how much each coordinate misses its law, and return the worst."""
    c = packed(w)
    worst = c.zero
    for k in range(len(c.positions)):
        friction_limit, spring, drive = _judge(c, k)
        miss = maximum(maximum(maximum(0.0, friction_limit.miss), spring.miss), drive.miss)
        miss = c.violations[k] = where((c.roles[k] == FROZEN) | (c.rounded[k] != 0.0), 0.0, miss)
        worst = maximum(worst, miss)
    return per_world(c, worst)


@stage
def update_active_set(w: Workspace) -> bool:
    """Move the pieces that were missed, and return whether there were any."""
    c, tolerance, revised = packed(w), w.options.tolerance, False
    for k in range(len(c.positions)):
        missed = (c.violations[k] > tolerance) & (c.rounded[k] == 0.0)
        if not anywhere(missed):
            continue
        (friction_limit, spring, drive), revised = _judge(c, k), True
        c.friction_limit_set[k] = where(
            missed & (friction_limit.miss > tolerance),
            friction_limit.active,
            c.friction_limit_set[k],
        )
        moves = missed & (spring.miss > tolerance)
        c.spring_set[k] = where(moves, spring.active, c.spring_set[k])
        c.drive_set[k] = where(missed & (drive.miss > tolerance), drive.active, c.drive_set[k])
    return revised

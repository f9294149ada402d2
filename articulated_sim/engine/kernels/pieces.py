"""Whether each law was solved on the right piece, and which piece to try next.

A piece only ever moves to a neighbour, so no solve jumps over a stiff drive's narrow linear range
or over sticking. Each miss is measured as a velocity, so that one tolerance serves all.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim.engine.kernels.algebra import sign
from articulated_sim.engine.kernels.language import (
    anywhere,
    inline,
    maximum,
    minimum,
    packed,
    per_world,
    stage,
    where,
)
from articulated_sim.engine.kernels.laws import (
    drive_line,
    effort_at,
    envelope,
    reaction,
    stopping,
)
from articulated_sim.engine.records import FROZEN, Line, Number
from articulated_sim.engine.tables import Workspace


class Verdict(NamedTuple):
    miss: Number  # positive if the solution is off the piece
    piece: Number  # the one to try then


@inline
def _judge_drive(c: Workspace, k: int, to_speed: Number) -> Verdict:
    a, piece = c.accelerations[k], c.drive_pieces[k]
    wanted = effort_at(Line(c.drive_pushes[k], c.drive_slopes[k]), a)
    side = sign(where(piece == 0.0, wanted, piece))
    given = side * effort_at(drive_line(c, k), a)
    least, tightest = c.zero + c.max_effort[k], c.zero + 1.0
    if c.options.envelopes:
        lines = envelope(c, k, side)
        least = c.zero + math.inf
        for index in range(3):
            bound = effort_at(lines[index], side * a)
            least, tightest = minimum(least, bound), where(bound < least, index + 1.0, tightest)
    verdict = Verdict(given - maximum(least, 0.0), side * tightest)
    if c.options.envelopes:
        bounded = (piece != 0.0) & (abs(piece) < 4.0)
        lowered = Verdict(given - least, side * tightest)
        verdict = where(abs(piece) == 4.0, Verdict(least, side * tightest), verdict)
        verdict = where(
            bounded, where(given > least, lowered, Verdict(-given, 4.0 * side)), verdict
        )
    verdict = where(given > side * wanted, Verdict(given - side * wanted, 0.0), verdict)
    return Verdict(verdict.miss * to_speed, verdict.piece)


@inline
def _judge_soft_limit(c: Workspace, k: int, to_speed: Number) -> Verdict:
    if not c.options.soft_limits:
        return Verdict(c.zero, c.zero)
    a, piece = c.accelerations[k], c.spring_pieces[k]
    below = effort_at(Line(c.lower_pushes[k], c.lower_slopes[k]), a) * to_speed
    above = -effort_at(Line(c.upper_pushes[k], c.upper_slopes[k]), a) * to_speed
    engaged = where(below > above, Verdict(below, -1.0), Verdict(above, 1.0))
    # A piece with no line left is slack, and must not hide the other side.
    pulling = maximum(-where(piece < 0.0, below, above), where(piece < 0.0, above, below))
    return where(piece == 0.0, engaged, Verdict(pulling, 0.0))


@inline
def _judge_stair(c: Workspace, k: int, to_speed: Number) -> Verdict:
    h, a, piece, grip = c.options.dt, c.accelerations[k], c.stair_pieces[k], c.grips[k]
    side, pin = sign(piece), reaction(c, k)
    over, under, back = a - c.highest[k], c.lowest[k] - a, side * (stopping(c, k) - a)
    sliding = where(over > under, Verdict(h * over, 2.0), Verdict(h * under, -2.0))
    sliding = where((grip > 0.0) & (back > 0.0), Verdict(h * back, 0.0), sliding)
    stuck = Verdict((abs(pin) - grip) * to_speed, -sign(pin))
    pulling = where(c.lowest[k] < c.highest[k], (side * pin + grip) * to_speed, 0.0)
    return where(piece == 0.0, stuck, where(abs(piece) == 1.0, sliding, Verdict(pulling, side)))


@inline
def _judge(c: Workspace, k: int) -> tuple[Verdict, Verdict, Verdict]:
    to_speed = c.options.dt / (c.inertias[k] + c.armature[k])
    return (
        _judge_stair(c, k, to_speed),
        _judge_soft_limit(c, k, to_speed),
        _judge_drive(c, k, to_speed),
    )


@stage
def judge_pieces(w: Workspace) -> Number:
    """Write by how much each coordinate misses its law, and return the worst."""
    c = packed(w)
    worst = c.zero
    for k in range(len(c.positions)):
        stair, spring, drive = _judge(c, k)
        miss = maximum(maximum(maximum(0.0, stair.miss), spring.miss), drive.miss)
        miss = c.violations[k] = where((c.roles[k] == FROZEN) | (c.rounded[k] != 0.0), 0.0, miss)
        worst = maximum(worst, miss)
    return per_world(c, worst)


@stage
def revise_pieces(w: Workspace) -> bool:
    """Move the pieces that were missed, and return whether there were any."""
    c, tolerance, revised = packed(w), w.options.tolerance, False
    for k in range(len(c.positions)):
        missed = (c.violations[k] > tolerance) & (c.rounded[k] == 0.0)
        if not anywhere(missed):
            continue
        (stair, spring, drive), revised = _judge(c, k), True
        c.stair_pieces[k] = where(missed & (stair.miss > tolerance), stair.piece, c.stair_pieces[k])
        moves = missed & (spring.miss > tolerance)
        c.spring_pieces[k] = where(moves, spring.piece, c.spring_pieces[k])
        c.drive_pieces[k] = where(missed & (drive.miss > tolerance), drive.piece, c.drive_pieces[k])
    return revised

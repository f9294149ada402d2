"""Laws with rounded corners, on which Newton's method does not cycle.

A law is a falling curve of the force f against the acceleration a, with flat and upright parts.
Along it, ``z = f - rho a`` rises for any inertia rho, so the law is a function ``f = P(z)`` with a
slope between 0 and 1 (Alart and Curnier, 1991). P is made of straight lines by min and max, and
those are rounded so that ``force * slack = smoothing`` at each corner (Chen and Harker, 1993).
"""

from __future__ import annotations

from typing import NamedTuple

from articulated_sim.engine.physics.language import (
    by_precision,
    inline,
    maximum,
    minimum,
    sqrt,
    where,
)
from articulated_sim.engine.physics.spatial import tiny
from articulated_sim.engine.tables.records import Line, Number

_STEEPEST = 1e9, 1e4  # times rho: a tangent that is steeper would lose its forces to round-off
_STEEPEST_JOINT = 1e6  # joints in a loop lose them sooner, in the rows' factor


class Branch(NamedTuple):
    """P at some z."""

    force: Number
    rate: Number  # dP / dz
    rest: Number  # 1 - rate, which is kept apart since it can be tiny


@inline
def on_line(line: Line, z: Number, rho: Number) -> Branch:
    share = 1.0 / (rho + line.slope)
    return share * Branch(rho * line.push + line.slope * z, line.slope, rho)


@inline
def constant(force: Number) -> Branch:
    zero = where(force == force, 0.0, 0.0)
    return Branch(force, zero, zero + 1.0)


@inline
def upright(acceleration: Number, z: Number, rho: Number) -> Branch:
    return Branch(z + rho * acceleration, 0.0 * rho + 1.0, 0.0 * rho)


@inline
def greater(a: Branch, b: Branch, rounding: Number) -> Branch:
    """Return the rounded maximum. `rounding` is ``4 rho smoothing``. One force may be infinite."""
    apart = abs(a.force - b.force)
    root = sqrt(apart * apart + rounding) + tiny(rounding)
    excess = 0.5 * rounding / (root + apart)
    share, first = excess / root, a.force >= b.force
    high, low = where(first, a, b), where(first, b, a)
    return Branch(
        high.force + excess,
        high.rate + share * (low.rate - high.rate),
        high.rest + share * (low.rest - high.rest),
    )


@inline
def _negated(a: Branch) -> Branch:
    return Branch(-a.force, a.rate, a.rest)


@inline
def lesser(a: Branch, b: Branch, rounding: Number) -> Branch:
    return _negated(greater(_negated(a), _negated(b), rounding))


@inline
def per_rest(rest: Number) -> Number:
    return 1.0 / maximum(rest, 1.0 / by_precision(rest, _STEEPEST[0], _STEEPEST[1]))


@inline
def tangent(branch: Branch, z: Number, rho: Number) -> Line:
    """Return the straight line that touches the law there."""
    steepness = branch.rate * minimum(per_rest(branch.rest), _STEEPEST_JOINT)
    return Line(branch.force + steepness * (branch.force - z), steepness * rho)

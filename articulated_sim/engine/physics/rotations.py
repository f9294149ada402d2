"""Rotations with no library call, so that they run in SIMD lanes."""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim.engine.physics.language import (
    anywhere,
    inline,
    maximum,
    polynomial,
    rint,
    sqrt,
    where,
)
from articulated_sim.engine.physics.spatial import cross, dot, norm, sign, tiny
from articulated_sim.engine.tables.records import Mat, Number, Vec


def _series(first_factorial: int, terms: int) -> tuple[float, ...]:
    return tuple((-1) ** k / math.factorial(2 * k + first_factorial) for k in range(terms))


def _derivative(series: tuple[float, ...]) -> tuple[float, ...]:
    return tuple(k * coefficient for k, coefficient in enumerate(series))[1:]


# Taylor series in the square of the angle t, each exact to round-off where it is used.
_COS, _SINC = _series(0, 11), _series(1, 11)
_A, _B = _series(2, 18), _series(3, 18)  # (1 - cos t) / t^2 and (t - sin t) / t^3
_A_SLOPE, _B_SLOPE = _derivative(_A), _derivative(_B)
_ATAN = tuple((-1) ** k / (2 * k + 1) for k in range(20))


class Quaternion(NamedTuple):
    vector: Vec
    scalar: Number


@inline
def sincos(x: Number) -> tuple[Number, Number]:
    half_turns = rint(x * (1 / math.pi))
    x = (x - half_turns * 3.140625) - half_turns * 9.67653589793238462643e-4  # pi in two parts
    flip = 1.0 - 2.0 * abs(half_turns - 2.0 * rint(0.5 * half_turns))
    return flip * x * polynomial(x * x, _SINC), flip * polynomial(x * x, _COS)


@inline
def arctangent(y: Number, x: Number) -> Number:
    """Return ``atan2(y, x)``."""
    wide = abs(y) >= 1e-6 * x
    if not anywhere(wide):  # as locked axes are, where the series would take most of the time
        return y / x
    half = y / (sqrt(x * x + y * y) + abs(x) + tiny(x))
    quarter = half / (1.0 + sqrt(1.0 + half * half))
    acute = 4.0 * quarter * polynomial(quarter * quarter, _ATAN)
    return where(wide, where(x < 0.0, sign(y) * math.pi - acute, acute), y / x)


@inline
def exp(r: Vec) -> Quaternion:
    angle = sqrt(dot(r, r) + tiny(r.x))
    sine, cosine = sincos(0.5 * angle)
    return Quaternion((sine / angle) * r, cosine)


@inline
def log(q: Quaternion) -> Vec:
    """Return the rotation vector, at most pi long, of a unit quaternion."""
    # Two halvings give the tangent of an eighth of the angle, where the series is short.
    divisor = 1.0 + abs(q.scalar)
    tangent = (sign(q.scalar) / (divisor + sqrt(2.0 * divisor))) * q.vector
    return (8.0 * polynomial(dot(tangent, tangent), _ATAN)) * tangent


@inline
def product(a: Quaternion, b: Quaternion) -> Quaternion:
    vector = a.scalar * b.vector + b.scalar * a.vector + cross(a.vector, b.vector)
    return Quaternion(vector, a.scalar * b.scalar - dot(a.vector, b.vector))


@inline
def wrapped(r: Vec) -> Vec:
    """Return the same rotation as a vector at most pi long."""
    angle = norm(r) + tiny(r.x)
    return (1.0 - math.tau * rint(angle * (1 / math.tau)) / angle) * r


@inline
def _quadratic(r: Vec, a: Number, b: Number) -> Mat:
    """Return ``I + a K + b K K``, where K is the cross product with r."""
    odd, even, diagonal = a * r, b * r, 1.0 - b * dot(r, r)
    return Mat(
        r.x * even + Vec(diagonal, odd.z, -odd.y),
        r.y * even + Vec(-odd.z, diagonal, odd.x),
        r.z * even + Vec(odd.y, -odd.x, diagonal),
    )


@inline
def matrix(q: Quaternion) -> Mat:
    return _quadratic(q.vector, 2.0 * q.scalar, 2.0)


@inline
def quaternion(m: Mat) -> Quaternion:
    """Undo `matrix`, with a scalar that is not negative. The largest entry sets the others."""
    x, y, z = m
    spin, xy, xz, yz = Vec(y.z - z.y, z.x - x.z, x.y - y.x), x.y + y.x, x.z + z.x, y.z + z.y
    size = 1.0 + x.x + y.y + z.z
    best = Quaternion(spin, size)
    for k, (row, scalar) in enumerate(
        (
            (Vec(1.0 + x.x - y.y - z.z, xy, xz), spin.x),
            (Vec(xy, 1.0 - x.x + y.y - z.z, yz), spin.y),
            (Vec(xz, yz, 1.0 - x.x - y.y + z.z), spin.z),
        )
    ):
        best, size = where(row[k] > size, Quaternion(row, scalar), best), maximum(size, row[k])
    return (0.5 * sign(best.scalar) / sqrt(size)) * best


@inline
def chart(r: Vec) -> Mat:
    """Return the map from the rate of a rotation vector to the angular velocity."""
    return _quadratic(r, polynomial(dot(r, r), _A), polynomial(dot(r, r), _B))


@inline
def chart_drift(r: Vec, rate: Vec) -> Vec:
    """Return the angular acceleration while a rotation vector changes at a steady rate."""
    square, growth, normal = dot(r, r), 2.0 * dot(r, rate), cross(r, rate)
    bend = polynomial(square, _A_SLOPE) * normal + polynomial(square, _B_SLOPE) * cross(r, normal)
    return growth * bend + polynomial(square, _B) * cross(rate, normal)

"""Vectors, matrices and spatial quantities. ``+``, ``-`` and ``*`` act on each number in them."""

from __future__ import annotations

from typing import Any

from articulated_sim.engine.physics.language import (
    by_precision,
    inline,
    matrix_product,
    maximum,
    minimum,
    sqrt,
    where,
)
from articulated_sim.engine.tables.records import (
    Mat,
    Moments,
    Number,
    Spatial,
    SpatialInertia,
    Sym,
    Vec,
)

TINY = 1e-100  # keeps a divisor from zero, and can still be squared


@matrix_product(Mat, Sym)
def _times(a: Any, b: Any) -> Any:
    if isinstance(b, Mat):
        return Mat(a @ b.x, a @ b.y, a @ b.z)
    if isinstance(a, Sym):
        return dense(a) @ b
    return b.x * a.x + b.y * a.y + b.z * a.z


@inline
def tiny(like: Number) -> float:
    """Return `TINY`, or what serves as that in float32."""
    return by_precision(like, TINY, 1e-18)


@inline
def clip(x: Number, low: Number, high: Number) -> Number:
    return minimum(maximum(x, low), high)


@inline
def sign(x: Number) -> Number:
    """Return -1 or 1, never 0."""
    return where(x < 0.0, -1.0, 1.0)


@inline
def vec_at(table: Any, k: int) -> Vec:
    return Vec(table[k], table[k + 1], table[k + 2])


@inline
def put_vec(table: Any, k: int, v: Vec) -> None:
    table[k], table[k + 1], table[k + 2] = v.x, v.y, v.z


@inline
def fill(table: Any, value: Any) -> None:
    for k in range(len(table)):
        table[k] = value


@inline
def copy(source: Any, target: Any) -> None:
    for k in range(len(target)):
        target[k] = source[k]


@inline
def zero_spatial(zero: Number) -> Spatial:
    return Spatial(Vec(zero, zero, zero), Vec(zero, zero, zero))


@inline
def dot(a: Vec, b: Vec) -> Number:
    return a.x * b.x + a.y * b.y + a.z * b.z


@inline
def norm(a: Vec) -> Number:
    return sqrt(dot(a, a))


@inline
def cross(a: Vec, b: Vec) -> Vec:
    return Vec(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inline
def plus_cross(c: Vec, a: Vec, b: Vec) -> Vec:
    """Return ``c + a x b``, in the order that makes it six fused multiply-adds."""
    return Vec(
        c.x + a.y * b.z - a.z * b.y, c.y + a.z * b.x - a.x * b.z, c.z + a.x * b.y - a.y * b.x
    )


@inline
def cross_columns(r: Vec, m: Mat) -> Mat:
    return Mat(cross(r, m.x), cross(r, m.y), cross(r, m.z))


@inline
def plus_cross_columns(c: Mat, r: Vec, m: Mat) -> Mat:
    return Mat(plus_cross(c.x, r, m.x), plus_cross(c.y, r, m.y), plus_cross(c.z, r, m.z))


@inline
def skew(v: Vec, zero: Number) -> Mat:
    return Mat(Vec(zero, v.z, -v.y), Vec(-v.z, zero, v.x), Vec(v.y, -v.x, zero))


@inline
def outer(a: Vec, b: Vec) -> Mat:
    return Mat(b.x * a, b.y * a, b.z * a)


@inline
def transpose(m: Mat) -> Mat:
    return Mat(Vec(m.x.x, m.y.x, m.z.x), Vec(m.x.y, m.y.y, m.z.y), Vec(m.x.z, m.y.z, m.z.z))


@inline
def reciprocal(m: Mat) -> Mat:
    """Return the transposed inverse: each column is normal to the other two of `m`."""
    first = cross(m.y, m.z)
    return (1.0 / dot(m.x, first)) * Mat(first, cross(m.z, m.x), cross(m.x, m.y))


@inline
def dense(s: Sym) -> Mat:
    return Mat(Vec(s.xx, s.xy, s.xz), Vec(s.xy, s.yy, s.yz), Vec(s.xz, s.yz, s.zz))


@inline
def upper(m: Mat) -> Sym:
    """Keep one triangle; the compiler drops the work that fed the other."""
    return Sym(m.x.x, m.y.y, m.z.z, m.y.x, m.z.x, m.z.y)


@inline
def power(a: Spatial, b: Spatial) -> Number:
    return dot(a.linear, b.linear) + dot(a.angular, b.angular)


@inline
def along(axis: Vec, slides: bool, wrench: Spatial) -> Number:
    """Return the effort that a wrench puts on a sliding or a turning axis."""
    return dot(axis, wrench.linear) if slides else dot(axis, wrench.angular)


@inline
def plus_along(motion: Spatial, axis: Vec, slides: bool, rate: Number) -> Spatial:
    """Add the motion of a sliding or a turning axis."""
    if slides:
        return Spatial(motion.linear + rate * axis, motion.angular)
    return Spatial(motion.linear, motion.angular + rate * axis)


@inline
def motion_at(motion: Spatial, arm: Vec) -> Spatial:
    """Move a twist or an added acceleration to the end of `arm`."""
    return Spatial(plus_cross(motion.linear, motion.angular, arm), motion.angular)


@inline
def wrench_from(wrench: Spatial, arm: Vec) -> Spatial:
    """Move a wrench from the end of `arm` to its start."""
    return Spatial(wrench.linear, plus_cross(wrench.angular, arm, wrench.linear))


@inline
def inertia_from(m: SpatialInertia, arm: Vec) -> SpatialInertia:
    """Move an inertia from the end of `arm` to its start."""
    coupling = plus_cross_columns(m.coupling, arm, dense(m.linear))
    angular = transpose(plus_cross_columns(dense(m.angular), arm, transpose(m.coupling)))
    angular = plus_cross_columns(angular, arm, transpose(coupling))
    return SpatialInertia(m.linear, coupling, upper(angular))


@inline
def rigid_inertia(m: Number, moments: Moments, zero: Number) -> SpatialInertia:
    return SpatialInertia(Sym(m, m, m, zero, zero, zero), skew(moments.first, zero), moments.second)


@inline
def rigid_force(mass: Number, moments: Moments, acceleration: Spatial) -> Spatial:
    """Return the wrench that accelerates a body at rest."""
    return Spatial(
        plus_cross(mass * acceleration.linear, acceleration.angular, moments.first),
        plus_cross(moments.second @ acceleration.angular, moments.first, acceleration.linear),
    )


@inline
def response(m: SpatialInertia, axis: Vec, slides: bool) -> Spatial:
    """Return the wrench that gives a sliding or a turning axis a unit acceleration."""
    if slides:
        return Spatial(m.linear @ axis, m.coupling @ axis)
    coupling = m.coupling
    force = Vec(dot(coupling.x, axis), dot(coupling.y, axis), dot(coupling.z, axis))
    return Spatial(force, m.angular @ axis)

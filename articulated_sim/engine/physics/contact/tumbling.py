"""The gyroscopic torque of loose bodies, in a form that keeps their energy under Euler's rule.

An impact can spin a body by a tenth of a turn in a step. Taken at the step's start, the torque
then feeds the spin, and the body jumps higher at each bounce.
"""

from __future__ import annotations

from articulated_sim.engine.physics.language import by_precision, stage
from articulated_sim.engine.physics.spatial import (
    cross,
    cross_columns,
    dense,
    reciprocal,
    skew,
    tiny,
    transpose,
)
from articulated_sim.engine.tables.records import Spatial, Sym
from articulated_sim.engine.tables.workspace import Workspace


@stage
def steady_tumbling(w: Workspace) -> None:
    """Use ``L x m``, which does no work on the mean spin m, with ``I m = I w + h/2 L x m``."""
    for i in range(1, len(w.bodies)):
        body = w.bodies[i]
        if body.children or body.slides + body.turns != 6:
            continue
        (first, second), spin, zero = w.moments[i], w.twists[i].angular, w.zero
        least = by_precision(zero, 1e-12, 1e-6) * (second.xx + second.yy + second.zz)
        least += by_precision(zero, 1e-30, 1e-12)  # a point mass has no inverse
        inertia = dense(second + Sym(least, least, least, zero, zero, zero))
        inertia += cross_columns((1.0 / (w.masses[i] + tiny(zero))) * first, skew(first, zero))
        start, mean = inertia @ spin, spin
        momentum = start
        for _ in range(2):  # the second has L at the middle of the step too
            momentum = inertia @ mean
            lagged = inertia - skew((0.5 * w.options.dt) * momentum, zero)
            mean = transpose(reciprocal(lagged)) @ start
        force, torque = w.bias_forces[i]
        w.bias_forces[i] = Spatial(force, torque + cross(mean, momentum) - cross(spin, start))

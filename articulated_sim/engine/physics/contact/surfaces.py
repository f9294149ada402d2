"""How two surfaces make the friction and the restitution of a contact, and its axes.

Friction that differs by direction has an elliptical cone. Shortening each tangent by its share of
the greater coefficient makes that round, so the law need not know of it.
"""

from __future__ import annotations

from articulated_sim.engine.physics.language import anywhere, inline, maximum, minimum, sqrt, where
from articulated_sim.engine.physics.spatial import cross, dot, sign, tiny
from articulated_sim.engine.tables.records import Mat, Number, Vec
from articulated_sim.engine.tables.shapes import DEFAULT_FRICTION, POINT, RULES, SPINNING
from articulated_sim.engine.tables.workspace import Workspace

_SLIDING = 1e-4  # m/s: slower than this, friction is static


@inline
def _mixed(a: Number, say_a: int, b: Number, say_b: int) -> Number:
    """Do as `model.surfaces.mixed`, with NaN for None."""
    rule, ranks = max(say_a, say_b) % RULES, say_a // RULES - say_b // RULES
    both = maximum(a, b)
    if rule < 3:
        both = 0.5 * (a + b) if rule == 0 else minimum(a, b) if rule == 1 else a * b
    elif rule == 4 and ranks:
        both = a if ranks > 0 else b
    return where(a == a, where(b == b, both, a), where(b == b, b, DEFAULT_FRICTION))


@inline
def _friction(w: Workspace, c: int, of_a: Number, of_b: Number) -> Number:
    """Mix one of two shapes' coefficients, or what a user gave their links."""
    a, b = w.contact_pairs[c]
    given_a, given_b = w.contact_friction[w.shapes[a].link], w.contact_friction[w.shapes[b].link]
    of_a, of_b = where(given_a == given_a, given_a, of_a), where(given_b == given_b, given_b, of_b)
    return _mixed(of_a, w.surfaces[a].friction_say, of_b, w.surfaces[b].friction_say)


@inline
def _lever(w: Workspace, c: int) -> float:
    """Return the length that makes a resisting torque a force."""
    a, b = w.shapes[w.contact_pairs[c].a], w.shapes[w.contact_pairs[c].b]
    return min(a.swing + a.radius, b.swing + b.radius) if a.kind else b.swing + b.radius


@inline
def _frame(normal: Vec) -> Mat:
    """Complete a unit vector to a frame with no branch (Duff et al., 2017)."""
    side = sign(normal.z)
    slant = -normal.x / (side + normal.z)
    tangent = Vec(1.0 + side * slant * normal.x, side * slant * normal.y, -side * normal.x)
    return Mat(normal, tangent, cross(normal, tangent))


@inline
def contact_axes(w: Workspace, c: int) -> Mat:
    """Return the world force for a unit of each of a contact's three. For a resistance, torque."""
    a, b = w.surfaces[w.contact_pairs[c].a], w.surfaces[w.contact_pairs[c].b]
    normal, tangent, other = frame = _frame(w.contacts[c].normal)
    if w.contact_kinds[c] != POINT:
        spins, nothing = w.contact_kinds[c] == SPINNING, 0.0 * normal
        return _lever(w, c) * (
            Mat(nothing, normal, nothing) if spins else Mat(nothing, tangent, other)
        )
    if a.guide < 0 and b.guide < 0:
        return frame
    guided = a if a.guide >= 0 else b
    axis = w.poses[guided.guide].rotation @ (w.zero + guided.axis)
    axis -= dot(axis, normal) * normal
    size = sqrt(dot(axis, axis))
    along, across = _friction(w, c, a.static, b.static), _friction(w, c, a.across, b.across)
    axis *= 1.0 / ((size + tiny(size)) * (maximum(along, across) + tiny(size)))
    return where(size > 1e-6, Mat(normal, along * axis, across * cross(normal, axis)), frame)


@inline
def contact_surface(w: Workspace, c: int) -> tuple[Number, Number]:
    """Return the coefficients of friction, for the contact's axes, and of restitution."""
    a, b = w.surfaces[w.contact_pairs[c].a], w.surfaces[w.contact_pairs[c].b]
    if w.contact_kinds[c] != POINT:
        spins = w.contact_kinds[c] == SPINNING
        length = max(a.spinning, b.spinning) if spins else max(a.rolling, b.rolling)
        return w.zero + length / _lever(w, c), w.zero
    friction = sliding = _friction(w, c, a.sliding, b.sliding)
    if a.static > a.sliding or b.static > b.sliding:
        rate, last = w.contact_rates[c], w.contact_forces[c]
        slides = (rate.y * rate.y + rate.z * rate.z > _SLIDING**2) & (
            sqrt(last.y * last.y + last.z * last.z) >= 0.99 * sliding * last.x
        )
        friction = where(slides, sliding, _friction(w, c, a.static, b.static))
    if a.guide >= 0 or b.guide >= 0:
        across = _friction(w, c, a.across, b.across)
        friction = where(across > _friction(w, c, a.static, b.static), across, friction)
    restitution = w.zero
    if anywhere(a.restitution + b.restitution > 0.0):
        restitution += _mixed(a.restitution, a.restitution_say, b.restitution, b.restitution_say)
    return friction, restitution

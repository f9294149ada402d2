"""What all kinds of pair share: where a shape is, how far it may move, and the list of contacts."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.language import anywhere, inline, stage, where
from articulated_sim.engine.physics.spatial import TINY, cross, dot, norm
from articulated_sim.engine.tables.records import Number, Pose, Vec
from articulated_sim.engine.tables.shapes import (
    POINT,
    ROLLING,
    SPINNING,
    Contact,
    Placed,
    ShapePair,
)
from articulated_sim.engine.tables.workspace import Workspace

FLUSH = 100.0  # times the fineness: how closely two faces lie in one plane to slide past
FACING = 1.0 - 1e-12  # the cosine above which a normal is that of a face
LOOKAHEAD = 1.5  # steps: the midpoint rule looks from half-way through one to the end of the next


@inline
def place_shape(w: Workspace, s: int) -> Placed:
    shape, time = w.shapes[s], LOOKAHEAD * w.options.dt
    body, twist = w.poses[shape.body], w.twists[shape.body]
    arm = body.rotation @ shape.pose.position
    pose = Pose(body.rotation @ shape.pose.rotation, body.position + arm)
    shift = time * (twist.linear + cross(twist.angular, arm))
    fall = (
        time * time * abs(w.bodies[shape.body].gravity) * norm(w.gravity[0]) if shape.body else 0.0
    )
    return Placed(
        pose, shift, time * shape.swing * norm(twist.angular) + fall + w.lunges[shape.body]
    )


@inline
def emit(w: Workspace, a: int, b: int, on_b: Vec, normal: Vec, gap: Number, reach: Number) -> None:
    """Add the contact at a point of b, if it is within reach in any world."""
    near = gap <= reach
    if anywhere(near):
        count = w.contact_count[0]
        w.contact_count[0] = count + 1
        if count < len(w.contacts):
            w.contact_pairs[count], w.contact_kinds[count] = ShapePair(a, b), POINT
            w.contact_weights[count] = 1.0
            position = on_b - (0.5 * gap) * normal
            w.contacts[count] = Contact(position, normal, where(near, gap, math.inf))


@inline
def fill_line(w: Workspace, first: int) -> None:
    """If the pair that was listed from `first` on has two points, add the middle of that line.

    With weights of 1, 2 and 1, the three have the scrub torque of an even pressure.
    """
    stop = w.contact_count[0]
    if stop < first + 2 or stop > len(w.contacts):
        return
    count, total = w.zero, Contact(Vec(w.zero, w.zero, w.zero), Vec(w.zero, w.zero, w.zero), w.zero)
    for c in range(first, stop):
        near = w.contacts[c].gap < math.inf
        count, total = count + where(near, 1.0, 0.0), total + where(near, w.contacts[c], 0.0)
    if anywhere(count == 2.0):
        w.contact_count[0] = stop + 1
        if stop < len(w.contacts):
            gap = where(count == 2.0, 0.5 * total.gap, math.inf)
            w.contact_pairs[stop], w.contact_kinds[stop] = w.contact_pairs[first], POINT
            w.contact_weights[stop] = 2.0
            w.contacts[stop] = Contact(0.5 * total.position, w.contacts[first].normal, gap)


@inline
def add_resistances(w: Workspace, first: int) -> None:
    """Let the pair that was listed from `first` on resist spinning and rolling, if it should."""
    if w.options.resistances and first < w.contact_count[0] <= len(w.contacts):
        _add_resistances(w, first)


@stage
def _add_resistances(w: Workspace, first: int) -> None:
    nearest, pair = w.contacts[first], w.contact_pairs[first]
    for c in range(first + 1, w.contact_count[0]):
        nearest = where(w.contacts[c].gap < nearest.gap, w.contacts[c], nearest)
    a, b = w.surfaces[pair.a], w.surfaces[pair.b]
    for kind, length in (SPINNING, a.spinning + b.spinning), (ROLLING, a.rolling + b.rolling):
        c = w.contact_count[0]
        w.contact_count[0] += length > 0.0
        if length > 0.0 and c < len(w.contacts):
            w.contact_pairs[c], w.contact_kinds[c], w.contact_weights[c] = pair, kind, 1.0
            gap = where(nearest.gap < math.inf, 0.0, math.inf)
            w.contacts[c] = Contact(nearest.position, nearest.normal, gap)


@inline
def farthest_reach(w: Workspace, a: int, b: int) -> float:
    """Return the widest gap that two placed shapes may close, in any direction."""
    first, second = w.placed[a], w.placed[b]
    return w.margin + first.slack + second.slack + norm(first.shift - second.shift)


@inline
def reach_along(w: Workspace, a: int, b: int, normal: Vec) -> float:
    """Return the widest gap that two placed shapes may close along a normal from a to b."""
    first, second = w.placed[a], w.placed[b]
    closing = max(dot(normal, first.shift - second.shift), 0.0)
    return w.margin + first.slack + second.slack + closing


@inline
def fineness(w: Workspace, a: int, b: int) -> float:
    """Return the length below which two shapes' geometry makes no difference, as round-off may."""
    first, second = w.shapes[a], w.shapes[b]
    return 1e-6 * min(first.swing + first.radius, second.swing + second.radius) + 1e-12


@inline
def unit(v: Vec, otherwise: Vec) -> Vec:
    """Return a vector's direction, or `otherwise` if it has none."""
    length = norm(v)
    return (1.0 / length) * v if length > TINY else otherwise


@inline
def perpendicular(v: Vec) -> Vec:
    """Return some unit vector across `v`."""
    across = Vec(v.y, -v.x, 0.0) if abs(v.x) > abs(v.z) else Vec(0.0, v.z, -v.y)
    return unit(across, Vec(1.0, 0.0, 0.0))

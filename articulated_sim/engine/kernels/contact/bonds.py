"""Contacts and rows as bonds: sparse traces on the tree's factor, grouped into islands."""

from __future__ import annotations

import math

from articulated_sim.engine.contact.tables import Bond, Span
from articulated_sim.engine.kernels.algebra import (
    cross_columns,
    dense,
    dot,
    fill,
    outer,
    reciprocal,
    tiny,
    transpose,
    upper,
)
from articulated_sim.engine.kernels.articulated import is_set, last_coordinate
from articulated_sim.engine.kernels.collision.contacts import pair_surface
from articulated_sim.engine.kernels.contact.points import contact_bodies, contact_count
from articulated_sim.engine.kernels.language import (
    by_precision,
    inline,
    maximum,
    minimum,
    packed,
    sqrt,
    stage,
    where,
)
from articulated_sim.engine.records import Mat, Sym, Vec
from articulated_sim.engine.tables import Workspace

_BOUNCE_THRESHOLD = 0.1  # m/s: slower impacts don't bounce, so that bodies come to rest
_LEAST_RESPONSE = 1e-12, 1e-6  # of what it would be with nothing pinned


@inline
def slip(w: Workspace, b: int) -> Vec:
    """Return a bond's acceleration beyond what it allows, under the present efforts."""
    total, span = w.bonds[b].bias, w.bond_spans[b]
    for j in range(span.first, span.stop):
        total += w.shifts[w.bond_columns[j]] * w.bond_traces[j]
    return total


@inline
def exert(w: Workspace, b: int, efforts: Vec) -> None:
    """Add the effect of more efforts on a bond to the shifts."""
    span = w.bond_spans[b]
    for j in range(span.first, span.stop):
        w.shifts[w.bond_columns[j]] += dot(w.bond_traces[j], efforts)


@inline
def _finish_bond(w: Workspace, b: int, span: Span, bias: Vec, law: Vec) -> None:
    """Scale a bond's traces and write its record. `law` is its least, softness and friction."""
    zero, lightness = w.zero, w.zero + 1e-30
    response = Sym(zero, zero, zero, zero, zero, zero)
    for j in range(span.first, span.stop):
        k, trace = w.bond_columns[j], w.bond_traces[j]
        bias += w.frees[k] * trace
        lightness += dot(trace, trace) * w.saved[k]
        trace *= w.root_compliances[k]
        w.bond_traces[j] = trace
        response += upper(outer(trace, trace))
    floor = by_precision(zero, _LEAST_RESPONSE[0], _LEAST_RESPONSE[1]) * lightness
    response += Sym(floor, floor, floor, zero, zero, zero)
    w.bond_spans[b] = span
    w.bonds[b] = Bond(bias, law.x, law.y, law.z, response, upper(reciprocal(dense(response))))


@inline
def _trace_body(w: Workspace, i: int, j: int, forces: Mat, torques: Mat) -> tuple[int, Mat, Mat]:
    """Pass three wrenches through a body's joint to its parent, writing their traces from j on."""
    body = w.bodies[i]
    for k in range(last_coordinate(body), body.first - 1, -1):
        efforts = transpose(forces if k < body.first + body.slides else torques) @ w.axes[k]
        gain = w.compliances[k] * w.responses[k]
        w.bond_columns[j], w.bond_traces[j] = k, efforts
        forces, torques = (
            forces - outer(gain.linear, efforts),
            torques - outer(gain.angular, efforts),
        )
        j += 1
    return j, forces, torques + cross_columns(w.arms[i], forces)


@inline
def _trace_contact(w: Workspace, c: int, j: int) -> int:
    (i, other), point, forces = contact_bodies(w, c), w.contacts[c].position, -w.contact_axes[c]
    torques = cross_columns(point - w.poses[i].position, forces)
    other_forces = -forces
    other_torques = cross_columns(point - w.poses[other].position, other_forces)
    while True:
        i, other = i * (w.body_trees[i] >= 0), other * (w.body_trees[other] >= 0)
        if i == other:  # the two sides have met
            forces, torques, other = forces + other_forces, torques + other_torques, 0
        elif i < other:
            i, forces, torques, other, other_forces, other_torques = (
                other, other_forces, other_torques, i, forces, torques
            )  # fmt: skip
        if i == 0:
            return j
        j, forces, torques = _trace_body(w, i, j, forces, torques)
        i = w.bodies[i].parent


@inline
def _contact_bias(w: Workspace, c: int, restitution: float) -> Vec:
    """Return the slip with no acceleration: it may close the gap in this step, and no more."""
    per_step, rate = 1.0 / w.options.dt, w.contact_rates[c]
    room = minimum(w.contact_rooms[c] * per_step, 1e20)
    bounces = (rate.x < -maximum(room, _BOUNCE_THRESHOLD)) & (restitution > 0.0)
    room = where(bounces, restitution * rate.x, room)
    return per_step * Vec(rate.x + room, rate.y, rate.z)


@inline
def _add_row(w: Workspace, index: int, b: int, j: int) -> int:
    r, first, zero = w.active_rows[index], j, w.zero
    row, softness = w.rows[r], w.row_softness[index]
    bias = w.drifts[row.coordinate]
    for column in range(row.first_column, row.stop_column):
        k = w.row_columns[column]
        if w.column_trees[k] >= 0:
            w.bond_columns[j], w.bond_traces[j] = (
                k,
                Vec(w.traces[r * len(w.positions) + k], zero, zero),
            )
            j += 1
    pin = w.pins[row.coordinate]
    bias -= where(is_set(pin), pin, w.pushes[row.coordinate] * softness)
    softness = where(w.row_dependent[index] != 0.0, 1.0 / tiny(zero), softness)
    _finish_bond(w, b, Span(first, j), Vec(bias, zero, zero), Vec(zero - math.inf, softness, zero))
    w.bond_efforts[b] = Vec(w.old_row_efforts[r], zero, zero)
    return j


@inline
def _island(w: Workspace, tree: int) -> int:
    while w.islands[tree] != tree:
        w.islands[tree] = w.islands[w.islands[tree]]
        tree = w.islands[tree]
    return tree


@inline
def _find_islands(w: Workspace, count: int) -> None:
    for tree in range(len(w.islands)):
        w.islands[tree], w.first_bonds[tree], w.first_trees[tree] = tree, -1, -1
    for b in range(count):
        span = w.bond_spans[b]
        for j in range(span.first + 1, span.stop):
            one, other = w.column_trees[w.bond_columns[j - 1]], w.column_trees[w.bond_columns[j]]
            if one != other:
                w.islands[_island(w, one)] = _island(w, other)
    for b in range(count - 1, -1, -1):
        span = w.bond_spans[b]
        if span.first < span.stop:
            island = _island(w, w.column_trees[w.bond_columns[span.first]])
            w.next_bonds[b], w.first_bonds[island] = w.first_bonds[island], b
        else:
            w.bond_efforts[b] = 0.0
    for tree in range(len(w.islands) - 1, -1, -1):
        island = _island(w, tree)
        w.next_trees[tree], w.first_trees[island] = w.first_trees[island], tree


@stage
def build_bonds(w: Workspace, restart: bool) -> None:
    """Trace the contacts and the rows on the tree's factor, and group them.

    With `restart`, the contacts' efforts go back to those of the last step.
    """
    c, count, j = packed(w), contact_count(w), 0
    for k in range(len(c.positions)):
        c.root_compliances[k] = sqrt(c.compliances[k])
        c.saved[k] = 1.0 / (c.inertias[k] + c.slopes[k])
    fill(c.shifts, 0.0)
    for b in range(count):
        friction, restitution = pair_surface(w, w.contact_pairs[b].a, w.contact_pairs[b].b)
        first, j = j, _trace_contact(w, b, j)
        law = Vec(w.zero, w.zero, w.zero + friction)
        _finish_bond(w, b, Span(first, j), _contact_bias(w, b, restitution), law)
        if restart:
            w.bond_efforts[b] = w.contact_starts[b]
    rows = w.active_rows[len(w.rows)]
    for index in range(rows):
        j = _add_row(w, index, count + index, j)
    _find_islands(w, count + rows)


@stage
def sum_shifts(w: Workspace, island: int) -> None:
    """Make an island's shifts those of its bonds' efforts."""
    tree = w.first_trees[island]
    while tree >= 0:
        for j in range(w.tree_spans[tree].first, w.tree_spans[tree].stop):
            w.shifts[w.tree_columns[j]] = 0.0
        tree = w.next_trees[tree]
    b = w.first_bonds[island]
    while b >= 0:
        exert(w, b, w.bond_efforts[b])
        b = w.next_bonds[b]

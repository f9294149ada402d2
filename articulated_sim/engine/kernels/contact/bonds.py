"""An island's contacts and rows as bonds: sparse columns ``Y = D^-1/2 L^-1 J'``.

With the tree factored as ``L D L'``, more force f on the bonds shifts the tree by ``y = Y f``, and
that adds ``Y' y`` to their accelerations.
"""

from __future__ import annotations

from articulated_sim.engine.kernels.algebra import cross_columns, dot, outer, transpose
from articulated_sim.engine.kernels.articulated import last_coordinate
from articulated_sim.engine.kernels.islands import contact_bodies
from articulated_sim.engine.kernels.language import anywhere, inline, sqrt, stage
from articulated_sim.engine.records import Mat, Span, Vec
from articulated_sim.engine.tables import Workspace


@inline
def shifted(w: Workspace, b: int) -> Vec:
    """Return what the shifts add to a bond's acceleration."""
    total, span = Vec(w.zero, w.zero, w.zero), w.bond_spans[b]
    for j in range(span.first, span.stop):
        total += w.shifts[w.bond_columns[j]] * w.bond_traces[j]
    return total


@inline
def exert(w: Workspace, b: int, force: Vec) -> None:
    """Add the effect of more force on a bond to the shifts."""
    span = w.bond_spans[b]
    for j in range(span.first, span.stop):
        w.shifts[w.bond_columns[j]] += dot(w.bond_traces[j], force)


@inline
def _next_entry(w: Workspace, b: int) -> int:
    return w.bond_spans[b - 1].stop if b else 0


@inline
def _scale(w: Workspace, b: int, stop: int) -> None:
    """Scale a new bond's entries, drop those that are pinned, and note its acceleration."""
    first = kept = _next_entry(w, b)
    acceleration = Vec(w.zero, w.zero, w.zero)
    for j in range(first, stop):
        k, trace = w.bond_columns[j], w.bond_traces[j]
        acceleration += w.frees[k] * trace
        if anywhere(w.compliances[k] != 0.0):
            w.bond_columns[kept], w.bond_traces[kept] = k, w.root_compliances[k] * trace
            kept += 1
    w.bond_spans[b], w.bond_accelerations[b] = Span(first, kept), acceleration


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
        i, other = i * (w.body_assemblies[i] > 0), other * (w.body_assemblies[other] > 0)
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


@stage
def bond_contact(w: Workspace, b: int, c: int) -> None:
    """Make contact c the next bond, which is b."""
    w.bond_owners[b] = c
    _scale(w, b, _trace_contact(w, c, _next_entry(w, b)))


@stage
def bond_rows(w: Workspace, island: int) -> int:
    """Clear an island's shifts, and make the rows that exert anything its first bonds.

    Their owners are their places in `active_rows`. Returns how many there are.
    """
    span, count = w.island_coordinates[island], 0
    for j in range(span.first, span.stop):
        k = w.listed_coordinates[j]
        w.shifts[k], w.root_compliances[k] = 0.0, sqrt(w.compliances[k])
    for index in range(w.active_rows[len(w.rows)]):
        r = w.active_rows[index]
        row, j = w.rows[r], _next_entry(w, count)
        if w.assembly_islands[w.coordinate_assemblies[row.coordinate]] != island:
            continue
        for column in range(row.first_column, row.stop_column):
            k = w.bond_columns[j] = w.row_columns[column]
            w.bond_traces[j], j = Vec(w.traces[r * len(w.positions) + k], w.zero, w.zero), j + 1
        w.bond_owners[count] = index
        _scale(w, count, j)
        count += 1
    return count

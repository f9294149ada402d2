"""The arrays of the contact solver. `Workspace` has them all."""

from __future__ import annotations

from typing import NamedTuple

from articulated_sim.engine.tables.declaration import MEMORY, SCRATCH, table
from articulated_sim.engine.tables.records import Mat, Number, Span, Spatial, Sym, Vec

_LARGEST_MATRIX = 20_000_000  # entries; an island that needs more gets only sweeps

SLOP = 20.0  # sinks: a deeper overlap is no spring's doing, and is parted after the step


class ContactLaw(NamedTuple):
    """``force = (rest - acceleration) / softness``, cut to the cone, in the contact's axes."""

    rest: Vec
    normal_softness: Number  # 0 for a rebound, whose speed is given
    softness: Number
    friction: Number


class ContactState(NamedTuple):
    force: Vec
    acceleration: Vec


class Ahead(NamedTuple):
    """A contact half a step on. Its position is infinite in a world that does not have it."""

    pair: int
    position: Vec
    rate: Vec  # in the world
    parting: Number  # along its normal


class Block(NamedTuple):
    """A contact or a row, for sweeps. It slips by ``bias + softness force + Y' y``."""

    bias: Vec
    least: Number  # the least normal force: 0 for a contact, -inf for a row, NaN if it is idle
    softness: Number
    friction: Number
    response: Sym  # the slip for a unit force
    inverse: Sym


class Entry(NamedTuple):
    """An entry of a matrix below its diagonal, and the one that mirrors it."""

    lower: Number
    upper: Number


class ContactTables:
    old_contact_count = table(MEMORY, "world")
    old_pairs = table(MEMORY, "contact")  # see physics/contact/points.py
    old_points = table(MEMORY, "contact", Vec)
    old_forces = table(MEMORY, "contact", Vec)

    contact_axes = table(SCRATCH, "contact", Mat)  # the normal, then two tangents
    contact_rates = table(SCRATCH, "contact", Vec)  # b's velocity less a's, in those axes
    contact_masses = table(SCRATCH, "contact")  # rho: the reduced mass of the two bodies
    contact_laws = table(SCRATCH, "contact", ContactLaw)
    contact_forces = table(SCRATCH, "contact", Vec)  # the trial's
    contact_accelerations = table(SCRATCH, "contact", Vec)
    contact_iterates = table(SCRATCH, "contact", ContactState)
    borne_forces = table(SCRATCH, "contact", Vec)  # the trial's, with no round-off past the cone
    contacts_ahead = table(SCRATCH, "contact", Ahead)
    contact_misfit = table(SCRATCH, "world")
    unpressed_forces = table(SCRATCH, "body", Spatial)  # the bias forces with no contact

    island_masses = table(SCRATCH, "assembly")
    island_speeds = table(SCRATCH, "assembly")  # of its fastest contact that touches
    island_forces = table(SCRATCH, "assembly")  # the greatest that is expected
    island_bounces = table(SCRATCH, "assembly")

    block_owners = table(SCRATCH, "block", int)
    block_spans = table(SCRATCH, "block", Span)  # in the two tables below
    block_columns = table(SCRATCH, "block_entry", int)
    block_Y = table(SCRATCH, "block_entry", Vec)  # Y
    block_accelerations = table(SCRATCH, "block", Vec)  # at y = 0
    block_forces = table(SCRATCH, "block", Vec)
    block_stiffnesses = table(SCRATCH, "block", Mat)  # G
    blocks = table(SCRATCH, "block", Block)
    D_inv_sqrt = table(SCRATCH)
    y = table(SCRATCH)  # y

    slots = table(SCRATCH, "coordinate", int)  # each column's place in the matrix
    slot_columns = table(SCRATCH, "coordinate", int)
    profile = table(SCRATCH, "coordinate", Span)  # a row's first column, and where its 0 would be
    matrix = table(SCRATCH, "matrix_entry", Entry)
    solution = table(SCRATCH)


def solver_counts(counts: dict[str, int], depth: int) -> dict[str, int]:
    """Return the lengths of these tables, given the others' and the most axes that move a body."""
    if not counts["contact"]:
        return {"block": 0, "block_entry": 0, "matrix_entry": 0}
    columns = counts["member"]
    return {
        "block": counts["contact"] + counts["row"],
        "block_entry": counts["contact"] * min(2 * depth, columns) + counts["row_column"],
        "matrix_entry": min(columns * (columns + 1) // 2, _LARGEST_MATRIX),
    }

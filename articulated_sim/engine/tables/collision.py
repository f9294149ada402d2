"""The arrays of collision detection. `Workspace` has them all."""

from __future__ import annotations

from articulated_sim.engine.tables.declaration import SCRATCH, SHARED, table
from articulated_sim.engine.tables.records import Vec
from articulated_sim.engine.tables.shapes import (
    Bounds,
    Collider,
    Contact,
    Corner,
    Facet,
    HullFace,
    HullVertex,
    Placed,
    ShapePair,
)


class CollisionTables:
    """A table of bits has a row of words for each shape `a`, with a bit for each later `b`."""

    margin = table(SHARED, "one", float)
    shapes = table(SHARED, "shape", Collider)
    plane_pairs = table(SHARED, "plane_pair", ShapePair)
    solids = table(SHARED, "solid", int)  # the shapes that may touch any but a plane
    allowed = table(SHARED, "word", int)  # bits: the pairs of those that may touch
    hull_vertices = table(SHARED, "hull_vertex", HullVertex)
    hull_faces = table(SHARED, "hull_face", HullFace)
    hull_indices = table(SHARED, "hull_index", int)

    contact_count = table(SCRATCH, "world", int)  # more than there is room for, on overflow
    contact_pairs = table(SCRATCH, "contact", ShapePair)
    contacts = table(SCRATCH, "contact", Contact)
    contact_weights = table(SCRATCH, "contact", float)  # how many springs each stands for

    placed = table(SCRATCH, "shape", Placed)
    bounds = table(SCRATCH, "shape", Bounds)  # around all that a shape may sweep
    # These three outlast a step to save work. They never change what is found.
    loose_bounds = table(SCRATCH, "shape", Bounds)
    nearby = table(SCRATCH, "word", int)  # bits: the allowed pairs whose loose bounds overlap
    sweep_order = table(SCRATCH, "solid", int)
    sweep_bounds = table(SCRATCH, "solid", Bounds)

    closest = table(SCRATCH, "world", Contact)  # of the pair in hand
    outline = table(SCRATCH, "outline_point", Vec)  # the polygons that make its manifold
    outline_gaps = table(SCRATCH, "outline_point")
    corners = table(SCRATCH, "polytope_corner", Corner)
    facets = table(SCRATCH, "polytope_facet", Facet)
    horizon = table(SCRATCH, "polytope_facet", ShapePair)  # edges, as pairs of corners

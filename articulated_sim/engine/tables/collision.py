"""The arrays of collision detection. `Workspace` has them all."""

from __future__ import annotations

from articulated_sim.engine.tables.declaration import SCRATCH, SHARED, table
from articulated_sim.engine.tables.records import Mat, Span, Vec
from articulated_sim.engine.tables.shapes import (
    Bounds,
    Candidate,
    Collider,
    Contact,
    Corner,
    Facet,
    HullFace,
    HullVertex,
    Placed,
    ShapePair,
    Surface,
    Triangle,
)


class CollisionTables:
    """A table of bits has a row of words for each of `solids`, with a bit for each shape."""

    margin = table(SHARED, "one", float)
    shapes = table(SHARED, "shape", Collider)
    plane_pairs = table(SHARED, "plane_pair", ShapePair)
    surfaces = table(SHARED, "shape", Surface)
    solids = table(SHARED, "solid", int)  # the shapes that move, if any may touch more than planes
    solid_groups = table(SHARED, "solid_group", Span)  # of shapes: those of one tree
    allowed = table(SHARED, "word", int)  # bits: the later shapes that each may touch
    scenery_nodes = table(SHARED, "scenery_node", Bounds)  # see build/trees.py
    scenery_leaves = table(SHARED, "scenery_leaf", int)  # the shape of each
    mesh_nodes = table(SHARED, "mesh_node", Bounds)
    mesh_triangles = table(SHARED, "mesh_triangle", Triangle)
    mesh_vertices = table(SHARED, "mesh_vertex", Vec)
    hull_vertices = table(SHARED, "hull_vertex", HullVertex)
    hull_faces = table(SHARED, "hull_face", HullFace)
    hull_indices = table(SHARED, "hull_index", int)

    contact_count = table(SCRATCH, "world", int)  # more than there is room for, on overflow
    contact_pairs = table(SCRATCH, "contact", ShapePair)
    contacts = table(SCRATCH, "contact", Contact)
    contact_kinds = table(SCRATCH, "contact", int)
    contact_weights = table(SCRATCH, "contact")  # how many springs each stands for

    placed = table(SCRATCH, "shape", Placed)
    lunges = table(SCRATCH, "body")  # how much farther than foreseen each may move [m]
    bounds = table(SCRATCH, "solid", Bounds)  # around all that a solid may sweep
    near_scenery = table(SCRATCH, "scenery_leaf", int)  # nodes
    # These three outlast a step to save work. They never change what is found.
    loose_bounds = table(SCRATCH, "solid", Bounds)
    nearby = table(SCRATCH, "word", int)  # bits: the allowed pairs whose loose bounds overlap
    sweep_order = table(SCRATCH, "solid", int)
    sweep_keys = table(SCRATCH, "solid")

    triangle = table(SCRATCH, "world", Mat)  # the corners that stand for a mesh, in the world
    candidates = table(SCRATCH, "candidate", Candidate)
    closest = table(SCRATCH, "world", Contact)  # of the pair in hand
    outline = table(SCRATCH, "outline_point", Vec)  # the polygons that make its manifold
    outline_gaps = table(SCRATCH, "outline_point")
    corners = table(SCRATCH, "polytope_corner", Corner)
    facets = table(SCRATCH, "polytope_facet", Facet)
    horizon = table(SCRATCH, "polytope_facet", ShapePair)  # edges, as pairs of corners

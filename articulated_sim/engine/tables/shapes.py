"""The records that describe shapes to the kernels, and contacts to the solver."""

from __future__ import annotations

from typing import NamedTuple

from articulated_sim.engine.tables.records import Number, Pose, Vec

# The kinds of shape. Shapes are sorted by kind, so a pair's first is never the later kind.
PLANE, SPHERE, CAPSULE, BOX, CYLINDER, HULL = range(6)

DEFAULT_FRICTION = 1.0  # between two shapes of which neither gives one
WORD = 64  # shapes in each entry of a table of bits
MOST_POINTS = 4  # of one pair
RIM_POINTS = 16  # of the polygon that stands for the end of a cylinder
MOST_VERTICES = 128  # of the polytope that finds a depth; it has twice as many facets


class Collider(NamedTuple):
    """A convex core, centred in the box `half` and grown by `radius`.

    A sphere's core is a point and a capsule's a segment along z. Other kinds have no radius.
    """

    kind: int
    body: int
    link: int
    pose: Pose  # in the body
    half: Vec
    radius: float
    swing: float  # from the centre to the farthest point of the core
    first_vertex: int  # of a hull
    friction: float  # infinite if it takes the other shape's
    restitution: float


class HullVertex(NamedTuple):
    """``hull_indices[first:middle]`` are its neighbours, and ``[middle:stop]`` its faces."""

    position: Vec
    first: int
    middle: int
    stop: int


class HullFace(NamedTuple):
    """``hull_indices[first:stop]`` are its vertices, anticlockwise from outside."""

    normal: Vec
    first: int
    stop: int


class ShapePair(NamedTuple):
    a: int
    b: int


class Contact(NamedTuple):
    """Where two shapes touch or may soon, in the world."""

    position: Vec  # half-way between the two surfaces
    normal: Vec  # from a to b
    gap: Number  # negative in overlap


class Placed(NamedTuple):
    """A shape in the world, and how far it may move before the next search."""

    pose: Pose
    shift: Vec  # of its centre
    slack: Number  # the most that turning and gravity add


class Bounds(NamedTuple):
    """A box along the world's axes."""

    low: Vec
    high: Vec


class Corner(NamedTuple):
    """A point of the set ``a - b`` of two cores, and the point of `a` that gave it."""

    offset: Vec
    on_a: Vec


class Facet(NamedTuple):
    """A triangle of corners, anticlockwise from outside."""

    i: int
    j: int
    k: int
    normal: Vec
    distance: Number  # of its plane from the origin, negative if that is outside

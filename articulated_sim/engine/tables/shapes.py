"""The records that describe shapes to the kernels, and contacts to the solver."""

from __future__ import annotations

from typing import NamedTuple

from articulated_sim.engine.tables.records import Number, Pose, Vec

# The kinds of shape. A pair's first is never the later kind.
PLANE, SPHERE, CAPSULE, BOX, CYLINDER, ELLIPSOID, HULL, MESH, TERRAIN = range(9)
# The kinds of contact: a point, or a pair's resistance to spinning or to rolling.
POINT, SPINNING, ROLLING = range(3)

DEFAULT_FRICTION = 1.0  # between two shapes of which neither gives one
WORD = 64  # shapes in each entry of a table of bits
MOST_POINTS = 4  # of one pair
RIM_POINTS = 16  # of the polygon that stands for the end of a cylinder
MOST_VERTICES = 128  # of the polytope that finds a depth; it has twice as many facets
MOST_CANDIDATES = 128  # points on a mesh that are held before they are thinned out
LEAF = 2  # triangles in a leaf of a mesh's tree
SOIL = 1.0  # m: what is less deep under terrain is pushed up
RULES = 8  # a surface's say in mixing is this times its rank, plus the number of its rule


def is_round(a: int, b: int) -> bool:
    """Return whether a pair of these kinds has a closed form."""
    return b <= CAPSULE or (a == SPHERE and not ELLIPSOID <= b <= HULL)


class Collider(NamedTuple):
    """A convex core or a mesh, centred in the box `half` and grown by `radius`.

    A sphere's core is a point and a capsule's a segment along z. Other kinds have no radius.
    """

    kind: int
    body: int
    link: int
    pose: Pose  # in the body
    half: Vec
    radius: float
    swing: float  # from the centre to the farthest point of the core
    first: int  # a hull's first vertex, or node 0 of a mesh's tree
    nodes: int  # of that tree


class Surface(NamedTuple):
    """A coefficient of friction is NaN if the shape takes the other's."""

    sliding: float
    static: float
    across: float
    guide: int  # the body in which `axis` is fixed, or -1 if friction has no direction
    axis: Vec
    restitution: float
    friction_say: int
    restitution_say: int
    spinning: float  # [m]
    rolling: float  # [m]


class Triangle(NamedTuple):
    i: int
    j: int
    k: int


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


class Candidate(NamedTuple):
    """A contact that a triangle offers."""

    point: Vec  # on the mesh
    normal: Vec
    gap: Number
    on_face: int  # whether the normal is the triangle's own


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

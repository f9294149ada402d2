"""The small values that kernels compute with, and the records that describe a model to them."""

from __future__ import annotations

from typing import Any, NamedTuple

# A float, or one float for each SIMD lane. In the tables of a model it is always a float.
Number = Any


class Vec(NamedTuple):
    x: Number
    y: Number
    z: Number


class Mat(NamedTuple):
    """A 3x3 matrix, by columns."""

    x: Vec
    y: Vec
    z: Vec


class Sym(NamedTuple):
    """A symmetric 3x3 matrix."""

    xx: Number
    yy: Number
    zz: Number
    xy: Number
    xz: Number
    yz: Number


class Spatial(NamedTuple):
    """A twist, an acceleration or a wrench, in world axes at a body's origin."""

    linear: Vec
    angular: Vec


class SpatialInertia(NamedTuple):
    """``force = linear a + coupling' alpha`` and ``torque = coupling a + angular alpha``."""

    linear: Sym
    coupling: Mat
    angular: Sym


class Pose(NamedTuple):
    rotation: Mat
    position: Vec


class Moments(NamedTuple):
    """A body's mass times its centre of mass, and its inertia, both about its origin."""

    first: Vec
    second: Sym


class Body(NamedTuple):
    """Rigidly joined links, and the joint that they hang on. Body 0 is the world.

    From `mount`, its frame slides along the first `slides` of x, y and z. It then turns about z
    if `turns` is 1, or by a rotation vector if that is 3.
    """

    parent: int
    first: int  # its first coordinate; the others follow
    slides: int
    turns: int
    children: int
    youngest: int  # whether it is its parent's last child
    sign: float  # -1 where the tree runs from the joint's child to its parent
    mount: Pose  # in the parent body
    gravity: float  # how much of it acts
    linear_drag: float
    angular_drag: float
    reach: float  # to the farthest joint on it, if tension could make it unstable
    most_tension: float  # that counts for that [N]: more is a passing blow
    break_force: float
    break_torque: float
    thickness: float  # of its thinnest shape that might pass through another, from its centre [m]
    extent: float  # of those shapes, from its origin [m]


class Anchor(NamedTuple):
    """A frame on a body."""

    body: int
    pose: Pose


# What is read from the pose of its child anchor in its parent anchor.
CARDAN = 0  # x, y, z, and the angles of Rx Ry Rz
BALL = 1  # x, y, z, and the rotation vector
DISTANCE = 2
CONE = 3  # how far the child's x axis is outside an elliptical cone


class RelativePose(NamedTuple):
    """Measures coordinates that are not the tree's: those of a loop joint, say."""

    kind: int
    parent: Anchor
    child: Anchor
    first: int  # its readings are `readings[first:stop]`
    stop: int
    swing_y: float
    swing_z: float
    break_force: float
    break_torque: float


class PoseJacobian(NamedTuple):
    """What a unit effort on a measured coordinate does: the child's side gets +, the parent's -."""

    force: Vec
    about_parent: Vec  # the torque about the parent body's origin
    about_child: Vec


class Term(NamedTuple):
    coordinate: int
    relative: int  # -1 for a coordinate of the tree
    weight: float


class Row(NamedTuple):
    """A coordinate that is `offset` plus a sum of terms. A pose's reading is its own one term."""

    coordinate: int
    combined: int  # whether it has terms other than itself
    offset: float
    size: float  # a typical entry of its Jacobian
    first_term: int
    stop_term: int
    first_body: int  # in `row_bodies`: those that it loads, children first
    stop_body: int
    first_column: int  # in `row_columns`: their coordinates
    stop_column: int


class Span(NamedTuple):
    first: int
    stop: int


class Assembly(NamedTuple):
    """Bodies that joints, couplings and loops hold together."""

    first: int  # in `assembly_coordinates`: leaves before their parents, then the rows
    stop: int
    root: int  # one of its bodies
    floats: int  # whether nothing but contact ties it to the world


class Line(NamedTuple):
    """``effort = push - slope * acceleration``."""

    push: Number
    slope: Number


class Tangents(NamedTuple):
    drive: Line
    spring: Line
    friction_limit: Line


class AxisState(NamedTuple):
    """A coordinate's acceleration, and the efforts of its three laws."""

    acceleration: Number
    drive: Number
    spring: Number
    friction_limit: Number


class Search(NamedTuple):
    """How far an island's solve has come."""

    busy: Number
    smoothing: Number
    best: Number  # the least misfit of any trial on the sharp laws
    terms: Number  # how many forces its misfit sums
    drop: Number  # the least that the smoothing may keep of itself
    escape: Number  # how many steps are left of a climb out of a stall
    lagging: Number  # whether the last climb held the friction bounds


class Energy(NamedTuple):
    kinetic: Number
    potential: Number
    mass: Number
    momentum: Vec


# The roles of coordinates.
FROZEN = 0.0  # of a joint that is off
TREE = 1.0
MOVED = 2.0  # of a kinematic link
LINEAR = 3.0  # a row that is linear in the tree's coordinates, so that it needs no projection
CURVED = 4.0

EULER, MIDPOINT, RK4 = range(3)

SINKS = {"float64": 1e-6, "float32": 5e-6}  # m: see `Options`
AT_REST = 1e-9  # rad/s or m/s: below this, friction is static
FASTEST = 1e12  # rad/s or m/s: anything faster has diverged
IMPLIED = 1e-4  # a row is redundant if less of it is new: files give angles to about five digits

# Why a kernel stopped stepping.
DONE = 0
NOT_FINITE = 1  # an input is NaN or infinite
RETUNED = 2  # the parameters were written to
EDITED = 3  # positions or velocities were written to, and others have to follow
OVERLOADED = 4  # a joint may break in this step
DIVERGED = 5
CROWDED = 6  # there are more contacts than there is room for
STATUSES = 7
ALONE = -1.0  # in `failed`: the world is stepped elsewhere

# When a channel moves numbers between a user's array and a table; see calls/channels.py.
LOAD, FEED, RECORD, STORE = range(4)


class Options(NamedTuple):
    """The settings of a simulation, and which optional stages its steps need."""

    dt: float
    tolerance: float
    sink: float  # [m]: how far an island's whole weight presses one contact in
    iterations: int
    integrator: int
    charts: int  # some ball joint moves by the rate of its rotation vector
    envelopes: int
    soft_limits: int
    rebounds: int
    scaled_drives: int
    resistances: int  # some surface resists spinning or rolling
    lunges: int  # some shape might pass through another
    drag: int
    second_pass: int  # loops and heavy drag solve for the mean velocity, and foresee none
    link_wrenches: int
    loads: int  # joint loads are needed: for friction, for breaks or against tension
    weakest: float  # the least break force or torque

"""The arrays of sensors and rays. Without sensors, and until a ray is cast, they are empty."""

from __future__ import annotations

from typing import NamedTuple

from articulated_sim.engine.tables.declaration import SCRATCH, SHARED, table
from articulated_sim.engine.tables.records import Anchor, Number, Pose, Vec
from articulated_sim.engine.tables.shapes import Bounds

MOTION_SIZE, TOUCH_SIZE = 22, 7  # the numbers that physics/sensors.py gives for one of each
EVERYWHERE = -1  # in place of the kind of a zone


class Pad(NamedTuple):
    """A touch sensor. ``pad_shapes[first:stop]`` are the colliders that feel."""

    anchor: Anchor
    first: int
    stop: int
    kind: int  # of its zone
    half: Vec


class SightShape(NamedTuple):
    """What a ray can hit, centred in the box `half`. A capsule's radius is ``half.x``."""

    kind: int
    link: int
    pose: Pose  # in its link if it moves, else in the world
    half: Vec
    first: int  # node 0 of a mesh's tree, or a field's first height
    nodes: int  # or a field's heights along y
    rows: int  # a field's heights along x
    hollow: int  # whether it can be seen from inside


class Ray(NamedTuple):
    """The points ``origin + t * direction``, from ``t = start`` on."""

    origin: Vec
    direction: Vec
    start: Number


class Hit(NamedTuple):
    distance: Number  # t
    shape: Number  # -1 for none
    normal: Vec  # in the world, of any length, and to either side
    spot: Vec  # on a mesh: the triangle, and the weights of its second and third corners


class SensorTables:
    """The two trees are those of build/trees.py. That of the moving shapes is refitted to them."""

    mounts = table(SHARED, "mount", Anchor)  # of IMUs and frame sensors
    pads = table(SHARED, "pad", Pad)
    pad_shapes = table(SHARED, "pad_shape", int)

    sight_shapes = table(SHARED, "sight_shape", SightShape)  # those that move come first
    sight_planes = table(SHARED, "sight_plane", int)
    sight_heights = table(SHARED, "sight_height", float)
    fixed_nodes = table(SHARED, "fixed_node", Bounds)
    fixed_leaves = table(SHARED, "fixed_leaf", int)
    moving_leaves = table(SHARED, "moving_leaf", int)
    moving_nodes = table(SCRATCH, "moving_node", Bounds)
    sight_poses = table(SCRATCH, "moving_shape", Pose)
    hit = table(SCRATCH, "ray", Hit)
    packet = table(SCRATCH, "ray", Vec)  # where rays are gathered into lanes


NO_SENSORS = {x.per: 0 for name, x in vars(SensorTables).items() if not name.startswith("_")}

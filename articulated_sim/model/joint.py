"""A joint: ``parent_pose @ parent_frame @ motion(q) == child_pose @ child_frame``."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim._fields import Fields
from articulated_sim.errors import suggestion
from articulated_sim.model.dof import Dof, Limit
from articulated_sim.model.findings import Choice
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.rotations import Array, Vector3, matrix_from_vector


class JointType(Choice):
    """How a joint lets its child move. Axes are those of the joint's parent frame."""

    FIXED = "fixed"
    REVOLUTE = "revolute"  # about `Joint.axis`
    PRISMATIC = "prismatic"  # along `Joint.axis`
    UNIVERSAL = "universal"  # about x, then about the turned y
    PLANAR = "planar"  # along x and y, then about z
    SPHERICAL = "spherical"  # a rotation vector: twist rx, swings ry and rz
    FREE = "free"  # along x, y and z, then as a spherical joint
    SIX_AXIS = "six_axis"  # as a free joint, but meant to be limited, locked or driven
    DISTANCE = "distance"  # its one entry is the distance between the two frames' origins


_SIX = ("x", "y", "z", "rx", "ry", "rz")
AXIS_LABELS: Mapping[JointType, tuple[str, ...]] = {
    JointType.FIXED: (),
    JointType.REVOLUTE: ("rz",),
    JointType.PRISMATIC: ("z",),
    JointType.UNIVERSAL: ("rx", "ry"),
    JointType.PLANAR: ("x", "y", "rz"),
    JointType.SPHERICAL: ("rx", "ry", "rz"),
    JointType.FREE: _SIX,
    JointType.SIX_AXIS: _SIX,
    JointType.DISTANCE: ("z",),
}
BALL_TYPES = frozenset({JointType.SPHERICAL, JointType.FREE, JointType.SIX_AXIS})


@dataclass(frozen=True)
class Cone:
    """An elliptical cone that holds the child frame's x axis, whatever the twist.

    Attributes:
        swing_y: The half-angle for a swing about y [rad].
        swing_z: The half-angle for a swing about z [rad].
        stiffness: As for `Limit`; so are `damping`, `restitution` and `bounce_threshold`.
    """

    swing_y: float
    swing_z: float
    _: KW_ONLY
    stiffness: float = 0.0
    damping: float = 0.0
    restitution: float = 0.0
    bounce_threshold: float = 0.0

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.numbers("swing_y", "swing_z")
        fields.numbers("stiffness", "damping", "restitution", "bounce_threshold", least=0)
        if not (0 < self.swing_y < math.pi and 0 < self.swing_z < math.pi):
            raise fields.error(
                f"the half-angles are {self.swing_y:g} and {self.swing_z:g}. "
                "Give angles between 0 and pi; lock a swing with its own limit."
            )
        if self.restitution > 1:
            raise fields.error(f"restitution is {self.restitution:g}. Give 0 to 1.")


@dataclass(frozen=True)
class Joint:
    """A joint between two links, or between a link and the world.

    Attributes:
        name: Unique among the model's joints.
        type: How the child may move.
        parent: A link's name, or None for the world.
        child: A link's name, or None for the world.
        parent_frame: The joint's frame in the parent link's frame.
        child_frame: The joint's frame in the child link's frame.
        axis: The direction of a revolute or prismatic joint, in the joint's frame.
        dofs: One `Dof` for each axis, in the order of `dof_names`. It may be given as a single
            `Dof` for all axes, or as a mapping such as ``{"rx": Dof(...)}``.
        cone: An elliptical limit on both swings of a spherical or six-axis joint.
        distance_limit: A limit on the distance between a six-axis joint's two origins [m].
        closes_loop: Whether a loop through this joint is cut here rather than where chosen.
        break_force: It breaks when the force that it carries is above this [N].
        break_torque: It breaks when the torque that it carries is above this [N m].
        enabled: Whether it holds at the start.
    """

    name: str
    type: JointType
    parent: str | None
    child: str | None
    _: KW_ONLY
    parent_frame: Frame = IDENTITY
    child_frame: Frame = IDENTITY
    axis: Vector3 = (0.0, 0.0, 1.0)
    dofs: tuple[Dof, ...] = ()
    cone: Cone | None = None
    distance_limit: Limit | None = None
    closes_loop: bool = False
    break_force: float = math.inf
    break_torque: float = math.inf
    enabled: bool = True

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.names(
            "name", *(end for end in ("parent", "child") if getattr(self, end) is not None)
        )
        fields.choice("type", JointType)
        fields.part("parent_frame", Frame)
        fields.part("child_frame", Frame)
        fields.unit_vector("axis", 3)
        fields.numbers("break_force", "break_torque", least=0, infinite=True)
        fields.part("cone", Cone, optional=True)
        fields.part("distance_limit", Limit, optional=True)
        self._spread_dofs(fields)
        if self.parent == self.child:
            end = "the world" if self.parent is None else repr(self.parent)
            raise fields.error(f"both ends are {end}. Join two different bodies.")
        if self.axis != (0, 0, 1) and self.type not in (JointType.REVOLUTE, JointType.PRISMATIC):
            raise fields.error(f"a {self.type} joint has no axis. Turn its two frames instead.")
        if self.cone and self.type not in (JointType.SPHERICAL, JointType.SIX_AXIS):
            raise fields.error(f"a {self.type} joint has no cone. Use spherical or six_axis.")
        if self.distance_limit and self.type is not JointType.SIX_AXIS:
            raise fields.error("only six_axis takes a distance_limit. Use a limit on its Dof.")

    def _spread_dofs(self, fields: Fields) -> None:
        labels = AXIS_LABELS[self.type]
        given: object = self.dofs
        if isinstance(given, Mapping):
            for label in given:
                if label not in labels:
                    raise fields.error(f"it has no axis {label!r}. {suggestion(label, labels)}")
            fields.store("dofs", [given.get(label, Dof()) for label in labels])
        elif isinstance(given, Dof) or not given:
            fields.store("dofs", [given or Dof()] * len(labels))
        fields.parts("dofs", Dof)
        if len(self.dofs) != len(labels):
            raise fields.error(
                f"dofs has {len(self.dofs)} items. A {self.type} joint has {len(labels)} axes."
            )

    @property
    def dof_names(self) -> tuple[str, ...]:
        """Its entries: its own name for one axis, else ``name/x``, ``name/rx`` and so on."""
        labels = AXIS_LABELS[self.type]
        return (self.name,) if len(labels) == 1 else tuple(f"{self.name}/{a}" for a in labels)

    @property
    def turns(self) -> tuple[bool, ...]:
        """For each entry, whether it is an angle [rad] rather than a length [m]."""
        return tuple(label.startswith("r") for label in AXIS_LABELS[self.type])

    @property
    def breakable(self) -> bool:
        """Whether it has a break force or torque."""
        return math.isfinite(self.break_force) or math.isfinite(self.break_torque)

    def motion(self, positions: ArrayLike) -> Array:
        """Return the 4x4 pose of the child frame in the parent frame, for this joint's entries."""
        q, pose = np.atleast_1d(np.asarray(positions, float)), np.eye(4)
        if self.type is JointType.REVOLUTE:
            pose[:3, :3] = matrix_from_vector(q * self.axis)
        elif self.type in (JointType.PRISMATIC, JointType.DISTANCE):
            pose[:3, 3] = q * self.axis
        elif self.type is JointType.UNIVERSAL:
            pose[:3, :3] = matrix_from_vector([q[0], 0, 0]) @ matrix_from_vector([0, q[1], 0])
        elif self.type is JointType.PLANAR:
            pose[:2, 3], pose[:3, :3] = q[:2], matrix_from_vector([0, 0, q[2]])
        elif self.type in BALL_TYPES:
            pose[: len(q) - 3, 3], pose[:3, :3] = q[:-3], matrix_from_vector(q[-3:])
        return pose

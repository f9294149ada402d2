"""A model's wheels, found from its geometry at the start, with z up."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np

from articulated_sim.model.extents import reach
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.poses import start_poses
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import Sphere

UP = np.array([0.0, 0.0, 1.0])
_TILT = 0.35  # the sine of the most that an axle may slope, or a swivel lean
_ROUND = 0.05  # of the radius: how much a wheel's rim may vary
_LIFTED = 0.5  # of the radius: how far above its machine's lowest point a wheel may be
_TRAIL = 0.1  # of the radius: the least by which a caster's wheel trails its swivel
_FEWEST_ROLLERS = 3
_TURNING = (JointType.REVOLUTE, JointType.UNIVERSAL, JointType.SPHERICAL)


class Steering(Enum):
    """What sets a wheel's heading."""

    NONE = auto()
    CASTER = auto()
    STEERED = auto()


@dataclass(frozen=True, eq=False)
class Axle:
    """A hinge, as it lies in the world at the start.

    Attributes:
        joint: The hinge.
        base: The link at the top of its machine.
        center: The middle of what it turns [m].
        axis: About which that turns as the joint's position rises.
        radius: Of what it turns [m], or NaN if that has no round collision shape.
        rolls: Whether it is a wheel: endless, level, round and at the bottom of its machine.
        steering: What sets its heading.
        swivel: The joint by which it does.
        rollers: The hinges round its rim, if it is an omni or a mecanum wheel.
    """

    joint: Joint
    base: str
    center: Array
    axis: Array
    radius: float
    rolls: bool
    steering: Steering
    swivel: Joint | None
    rollers: tuple[Joint, ...]


class _Chassis:
    """How a model's links hang together at the start. A body is links that are welded together."""

    def __init__(self, model: Model) -> None:
        self.poses = start_poses(model)
        self.joints: list[Joint] = []  # those that move, and run from parent to child
        self.bases: dict[str | None, str] = {}
        self.swivels: dict[str | None, Joint | None] = {None: None}
        self._bodies: dict[str | None, str] = {}
        self._machines: dict[str, list[Link]] = defaultdict(list)
        self._welded: dict[str, list[Link]] = defaultdict(list)
        self._mounted: dict[str, list[Joint]] = defaultdict(list)
        self._bottoms: dict[str, float] = {}
        for branch in model.tree.branches:
            link, parent, joint = branch.link, branch.parent, branch.joint
            if parent is None or joint is None or joint.type is JointType.FREE:
                self.bases[link], self._bodies[link], self.swivels[link] = link, link, None
            else:
                self.bases[link], self.swivels[link] = self.bases[parent], self.swivels[parent]
                self._bodies[link] = link if joint.dofs else self._bodies[parent]
                if joint.dofs and not branch.reversed:
                    self.joints.append(joint)
                    self._mounted[self._bodies[parent]].append(joint)
                    if self._is_upright(joint) and not joint.dofs[0].limit.locked:
                        self.swivels[link] = joint
            self._machines[self.bases[link]].append(model.link(link))
            self._welded[self._bodies[link]].append(model.link(link))

    def _is_upright(self, joint: Joint) -> bool:
        axis = _line(joint, self.poses)[1]
        return joint.type is JointType.REVOLUTE and math.hypot(*axis[:2]) < _TILT

    def turned_by(self, joint: Joint) -> list[Link]:
        return self._welded[self._bodies[joint.child]]

    def mounted_on(self, joint: Joint) -> list[Joint]:
        return self._mounted[self._bodies[joint.child]]

    def is_at_bottom(self, joint: Joint, center: Array, radius: float) -> bool:
        if (base := self.bases[joint.child]) not in self._bottoms:
            self._bottoms[base] = -reach(self._machines[base], self.poses, -UP)
        return center[2] - radius - self._bottoms[base] < _LIFTED * radius

    def rollers(self, hub: Joint) -> tuple[list[Joint], float]:
        """Return the rollers round an omni or mecanum wheel, and its radius; or none, and NaN."""
        (center, axis), rollers, radii = _line(hub, self.poses), self.mounted_on(hub), []
        for roller in rollers:
            point, direction = _line(roller, self.poses)
            # Its frame may lie anywhere on its axis, but the common normal points at its middle.
            spoke = np.cross(axis, direction)
            if not _spins(roller) or self.mounted_on(roller) or np.linalg.norm(spoke) < _TILT:
                return [], math.nan
            spoke *= math.copysign(1 / np.linalg.norm(spoke), spoke @ (point - center))
            radii.append(reach(self.turned_by(roller), self.poses, spoke) - center @ spoke)
        if len(radii) < _FEWEST_ROLLERS or not min(radii) > (1 - _ROUND) * max(radii) > 0:
            return [], math.nan
        return rollers, float(np.mean(radii))

    def ball_caster(self, first: Joint) -> list[Joint]:
        """Return the joints, from this one on, that let a ball on the floor roll every way."""
        chain = [first]
        while len(following := self.mounted_on(chain[-1])) == 1:
            chain += following
        shapes = [(link, shape) for link in self.turned_by(chain[-1]) for shape in link.collisions]
        if following or len(shapes) != 1 or not isinstance(ball := shapes[0][1].geometry, Sphere):
            return []
        center = (self.poses[shapes[0][0].name] @ shapes[0][1].frame.matrix)[:3, 3]
        for joint in chain:
            point, axis = _line(joint, self.poses)
            off = np.cross(center - point, axis) if len(joint.dofs) == 1 else center - point
            centred = np.linalg.norm(off) < _TRAIL * ball.radius
            if not (centred and joint.type in _TURNING and _is_endless(joint)):
                return []
        # A swivel and one axle are a steered wheel, whatever its shape.
        ways = sum(len(joint.dofs) for joint in chain) - self._is_upright(first)
        return chain if ways > 1 and self.is_at_bottom(first, center, ball.radius) else []

    @cached_property
    def ball_casters(self) -> dict[str, Joint]:
        return {joint.name: joint for first in self.joints for joint in self.ball_caster(first)}

    def axles(self) -> Iterator[Axle]:
        rollers: set[str] = set()
        for joint in self.joints:
            if joint.type is JointType.REVOLUTE:
                axle = self._axle(joint, may_roll=joint.name not in rollers)
                rollers.update(roller.name for roller in axle.rollers)
                yield axle

    def _axle(self, joint: Joint, *, may_roll: bool) -> Axle:
        center, axis = _line(joint, self.poses)
        radius, swivel = math.nan, self.swivels[joint.parent]
        rollers: list[Joint] = []
        if may_roll and abs(axis[2]) < _TILT and _is_endless(joint):
            rollers, radius = self.rollers(joint)
            if not rollers:
                center, radius = _disc(self.turned_by(joint), self.poses, center, axis)
        rolls = radius > 0 and self.is_at_bottom(joint, center, radius)
        steering = Steering.NONE
        if swivel:
            trail = abs((center - _line(swivel, self.poses)[0]) @ np.cross(axis, UP))
            trails = _is_endless(swivel) and trail > _TRAIL * radius
            steering = Steering.CASTER if trails else Steering.STEERED
        if joint.name in self.ball_casters:
            steering = Steering.CASTER
        base = self.bases[joint.child]
        return Axle(joint, base, center, axis, radius, rolls, steering, swivel, tuple(rollers))


def axles(model: Model) -> Iterator[Axle]:
    """Yield every hinge of the tree that runs from parent to child."""
    return _Chassis(model).axles()


def wheels(model: Model) -> list[Axle]:
    """Return the axles that roll."""
    return [axle for axle in axles(model) if axle.rolls] if any(map(_spins, model.joints)) else []


def with_free_idlers(model: Model) -> Model:
    """Return the model with its idlers passive, but for those with a drive or an interface.

    Idlers are casters, rollers, and the wheels that a file leaves out where it commands others.
    """
    if not any(joint.type in _TURNING and _is_endless(joint) for joint in model.joints):
        return model
    chassis = _Chassis(model)
    rolling = [axle for axle in chassis.axles() if axle.rolls]
    commanded = {wheel.base for wheel in rolling if wheel.joint.dofs[0].command_interfaces}
    idlers = list(chassis.ball_casters.values())
    for wheel in rolling:
        idlers += wheel.rollers
        if wheel.steering is Steering.CASTER and wheel.joint.name not in chassis.ball_casters:
            idlers += filter(None, (wheel.swivel, wheel.joint))
        elif wheel.base in commanded:
            idlers.append(wheel.joint)
    dofs = {
        name: replace(dof, passive=True)
        for joint in idlers
        for name, dof in zip(joint.dof_names, joint.dofs, strict=True)
        if not (dof.passive or dof.driven or dof.command_interfaces)
    }
    if not dofs:
        return model
    message = f"These are casters, rollers or idle wheels, so they get no drive: {', '.join(dofs)}."
    note = Finding("casters_free", Severity.INFO, model.name, message)
    return model.with_dofs(dofs).replace(notes=[*model.notes, note])


def _line(joint: Joint, poses: dict[str | None, Array]) -> tuple[Array, Array]:
    frame = poses[joint.child] @ joint.child_frame.matrix
    return frame[:3, 3], frame[:3, :3] @ joint.axis


def _is_endless(joint: Joint) -> bool:
    return all(dof.limit.upper - dof.limit.lower > 100 * math.tau for dof in joint.dofs)


def _spins(joint: Joint) -> bool:
    return joint.type is JointType.REVOLUTE and _is_endless(joint)


def _disc(
    links: list[Link], poses: dict[str | None, Array], hub: Array, axis: Array
) -> tuple[Array, float]:
    """Return the middle and the radius of some links' shapes, if they are round about an axis."""
    ahead = np.cross(axis, UP) / math.hypot(*axis[:2])
    angles = np.arange(8) * math.tau / 8
    spokes = np.outer(np.cos(angles), ahead) + np.outer(np.sin(angles), np.cross(ahead, axis))
    radii = np.array([reach(links, poses, spoke) - hub @ spoke for spoke in spokes])
    if not radii.min() > (1 - _ROUND) * radii.max() > 0:
        return hub, math.nan
    middle = (reach(links, poses, axis) - reach(links, poses, -axis)) / 2
    return hub + (middle - hub @ axis) * axis, float(radii.mean())

"""The differential or skid-steer drive of a model that names none, from its geometry."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence

import numpy as np

from articulated_sim.errors import InputError, UnknownNameError
from articulated_sim.model.joint import JointType
from articulated_sim.model.model import Model
from articulated_sim.model.poses import start_poses
from articulated_sim.model.rotations import Array
from articulated_sim.model.wheels import UP, Axle, Steering, axles, wheels
from articulated_sim.runtime.drives.kinematics import Fixed
from articulated_sim.runtime.drives.spec import DriveSpec

_PARALLEL = math.cos(math.radians(3))
_NARROWEST = 1e-3  # m
_OTHERWISE = "Command its joints on joint_commands, or set left_wheels and right_wheels."


def found_drive(
    model: Model,
    *,
    links: Collection[str] | None = None,
    left: Sequence[str] = (),
    right: Sequence[str] = (),
    radius: float = 0.0,
    separation: float = 0.0,
    acceleration: float = 1.0,
) -> DriveSpec:
    """Return the drive of a base. What is not given is found from the model.

    Args:
        model: With contacts on. Of several wheeled machines, the first that is free is taken.
        links: Those among which to look, or None for all.
        left: The joints of the wheels on the left, and
        right: those on the right.
        radius: Of the wheels [m], or 0.
        separation: Between the two sides [m], or 0.
        acceleration: The most at any wheel's rim [m/s^2], or 0 for no limit. A sudden start
            topples a tall robot.

    Raises:
        InputError: If the base cannot be driven so.
    """
    free = {joint.child for joint in model.all_joints if joint.type is JointType.FREE}
    driven = _named(model, left, right) if left or right else _found(model, free, links)
    base, names = driven[0].base, tuple(wheel.joint.name for wheel in driven)
    if base not in free:
        raise InputError(f"The base {base!r} is fixed. Set floating, to free it.")
    if not model.contact:
        raise InputError("The wheels have nothing to roll on. Set ground, to add a floor.")
    for wheel in driven:
        if {shape.friction for shape in model.link(str(wheel.joint.child)).collisions} == {0}:
            raise InputError(
                f"The wheel {wheel.joint.child!r} has a friction of 0, so it cannot drive. "
                "Give its collision shape some."
            )

    centers = np.array([wheel.center for wheel in driven])
    if left:
        toward = centers[: len(left)].mean(axis=0) - centers[len(left) :].mean(axis=0)
    else:
        # Ahead is the base's x, or its y if the axles lie along x.
        sides = np.cross(UP, start_poses(model)[base][:3, :3].T)
        toward = next(side for side in sides if abs(side @ _level(driven[0].axis)) > 0.5)
    leftward = np.copysign(1, toward @ driven[0].axis) * _level(driven[0].axis)
    senses = np.array([_level(wheel.axis) @ leftward for wheel in driven])
    if abs(senses).min() < _PARALLEL:
        raise InputError(
            f"The axles of {names[0]!r} and {names[abs(senses).argmin()]!r} are not "
            f"parallel, so the base is not differential or skid steer. {_OTHERWISE}"
        )
    offsets = centers @ leftward
    offsets -= (offsets.max() + offsets.min()) / 2
    if 2 * offsets.max() < _NARROWEST:
        raise InputError(
            f"The wheels {', '.join(names)} run in one track, so they cannot turn the "
            f"base. {_OTHERWISE}"
        )
    if separation:
        offsets *= separation / (2 * offsets.max())
    radii = np.array([radius or wheel.radius for wheel in driven])
    if np.isnan(radii).any():
        name = names[np.isnan(radii).argmax()]
        raise InputError(f"{name!r} turns no round collision shape. Set wheel_radius.")
    speeds = np.column_stack([np.ones(len(driven)), np.zeros(len(driven)), -offsets])
    kinematics = Fixed(names, speeds * (np.sign(senses) / radii)[:, None])
    return DriveSpec(kinematics, acceleration=tuple((acceleration or math.inf) / radii))


def _level(axis: Array) -> Array:
    return np.array([axis[0], axis[1], 0.0]) / math.hypot(*axis[:2])


def _found(model: Model, free: set[str | None], links: Collection[str] | None) -> list[Axle]:
    rolling = [wheel for wheel in wheels(model) if wheel.steering is not Steering.CASTER]
    rolling = [wheel for wheel in rolling if links is None or wheel.base in links]
    rolling.sort(key=lambda wheel: wheel.base not in free)
    rolling = [wheel for wheel in rolling if wheel.base == rolling[0].base]
    for wheel in rolling:
        if wheel.swivel:
            raise InputError(
                f"The wheel {wheel.joint.name!r} is steered by {wheel.swivel.name!r}, so the base "
                f"is not differential or skid steer. {_OTHERWISE}"
            )
    driven = [
        wheel
        for wheel in rolling
        if not wheel.joint.dofs[0].passive and wheel.joint.name not in model.followers
    ]
    if not driven:
        raise InputError(
            f"{model.name!r} has no wheel to drive: an endless, level hinge that turns a round "
            "collision shape at the bottom of the machine. Set left_wheels and right_wheels."
        )
    return driven


def _named(model: Model, left: Sequence[str], right: Sequence[str]) -> list[Axle]:
    names = [*left, *right]
    if not (left and right) or len(set(names)) < len(names):
        raise InputError("Give both left_wheels and right_wheels, and name each wheel once.")
    level = {axle.joint.name: axle for axle in axles(model) if abs(axle.axis[2]) < 0.5}
    for name in names:
        if name not in level:
            raise UnknownNameError.among("level hinge", name, level)
        if level[name].base != level[names[0]].base:
            raise InputError(f"{names[0]!r} and {name!r} are on two machines. Name one's wheels.")
    return [level[name] for name in names]

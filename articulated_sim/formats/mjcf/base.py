"""Freeing or fixing the base of an MJCF model, which always hangs on a joint to the world."""

from __future__ import annotations

from dataclasses import replace

from articulated_sim.formats.report import Report
from articulated_sim.model.dof import Dof, Limit
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.keyframes import Keyframe
from articulated_sim.model.machines import machines
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import vector_from_matrix


def with_base(model: Model, floating: bool, report: Report) -> Model:
    """Return the model with the machine that has the most links free, or else not free."""
    sizes = {link: len(links) for links in machines(model) for link in links}
    mounts = [x for x in model.joints if x.parent is None and x.child != "world"]
    mount = max(mounts, key=lambda x: sizes[str(x.child)], default=None)
    if mount and mount.type is JointType.FREE and not floating:
        pose = Frame.from_matrix(mount.motion([dof.position for dof in mount.dofs]))
        weld = Joint(mount.name, JointType.FIXED, None, mount.child, parent_frame=pose)
        return model.replace(
            joints=[weld if joint is mount else joint for joint in model.joints],
            keyframes=[_without(key, mount.dof_names) for key in model.keyframes],
        )
    if mount and mount.type is JointType.FIXED and floating:
        place = mount.parent_frame.matrix
        dofs = [Dof(position=x) for x in (*place[:3, 3], *vector_from_matrix(place[:3, :3]))]
        return model.with_joint(mount.name, type=JointType.FREE, parent_frame=IDENTITY, dofs=dofs)
    if mount and not floating and (axes := _planar_base(model, mount)):
        held = {name: model.dof(name).position for name in axes}
        locks = {name: replace(model.dof(name), limit=Limit(x, x)) for name, x in held.items()}
        keys = [_without(key, axes) for key in model.keyframes]
        return model.with_dofs(locks).replace(keyframes=keys)
    if floating and not (mount and mount.type is JointType.FREE):
        message = "Joints or kinematic links tie it to the world, so it cannot float. Remove them."
        report.warn("floating_unused", model.name, message)
    return model


def _planar_base(model: Model, mount: Joint) -> tuple[str, ...]:
    """Return the axes of a first body that moves freely on three or more, as Hopper's does."""
    chain = [mount]
    while not model.link(str(chain[-1].child)).inertia.mass:
        after = [joint for joint in model.joints if joint.parent == chain[-1].child]
        if len(after) != 1:
            break
        chain += after
    axes = tuple(name for joint in chain for name in joint.dof_names)
    slides = any(joint.type is JointType.PRISMATIC for joint in chain)
    idle = all(actuator.axis not in axes for actuator in model.actuators)
    return axes if len(axes) >= 3 and slides and idle else ()


def _without(key: Keyframe, axes: tuple[str, ...]) -> Keyframe:
    positions, velocities = (
        tuple(pair for pair in pairs if pair[0] not in axes)
        for pairs in (key.positions, key.velocities)
    )
    return replace(key, positions=positions, velocities=velocities)

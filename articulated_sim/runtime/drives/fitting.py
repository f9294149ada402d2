"""Fitting a model with what its drives need."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from articulated_sim.model.contact import ContactGroup, ContactRules
from articulated_sim.model.dof import Dof
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import Frame
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.machines import machines
from articulated_sim.model.model import Model
from articulated_sim.model.poses import start_poses
from articulated_sim.model.rotations import matrix_from_vector
from articulated_sim.model.shapes import Shape, Sphere
from articulated_sim.model.wheels import Axle, axles, wheels
from articulated_sim.runtime.drives.kinematics import Steered
from articulated_sim.runtime.drives.spec import DriveSpec

_ROLLERS = 12
_OFFSET = 0.2  # of a roller's centre from the hub, by the wheel's radius, which then varies by 0.7%
_ROLLER_MASS = 0.01  # of the wheel's


def fitted(model: Model, drives: Iterable[DriveSpec]) -> Model:
    """Return the model with its drives' interfaces and torques, so that other wheels run free."""
    for drive in drives:
        dofs = {}
        for name, interface in drive.interfaces.items():
            dof = model.dof(name)
            most = min(dof.max_effort, drive.torque if interface == "velocity" else math.inf)
            interfaces = dof.command_interfaces or (interface,)
            dofs[name] = replace(dof, passive=False, command_interfaces=interfaces, max_effort=most)
        model = model.with_dofs(dofs)
        if isinstance(steered := drive.kinematics, Steered) and min(steered.senses) < 0:
            message = "A steering axis points down. Its angle is negated, so that left is left."
            note = Finding("steering_reversed", Severity.WARNING, model.name, message)
            model = model.replace(notes=[*model.notes, note])
        if not drive.kinematics.wheels:
            idle = (wheel.joint.name for wheel in wheels(model))
            model = model.with_dofs({x: replace(model.dof(x), passive=True) for x in idle})
        elif drive.kinematics.sideways:
            model = _with_rollers(model, drive)
    return model


def _with_rollers(model: Model, drive: DriveSpec) -> Model:
    """Give rollers to mecanum wheels that have neither those nor a one-way friction."""
    hinges = {axle.joint.name: axle for axle in axles(model)}
    speeds, _ = drive.kinematics.joints(np.array([0.0, 1.0, 0.0]))
    own = set(model.link_names)
    for name, sideways in zip(drive.kinematics.wheels, speeds, strict=True):
        wheel = hinges[name]
        slides = any(x.friction_direction for x in model.link(str(wheel.joint.child)).collisions)
        if not (wheel.rollers or slides) and wheel.radius > 0:
            parts = list(_rollers(model, wheel, math.copysign(1, sideways)))
            message = f"This mecanum wheel has no rollers, so it is given {_ROLLERS}."
            notes = [*model.notes, Finding("rollers_assumed", Severity.INFO, name, message)]
            model = model.with_link(str(wheel.joint.child), collisions=())
            model = model.adding(*parts).replace(notes=notes)
    if rollers := tuple(name for name in model.link_names if name not in own):
        # Like the wheels that they stand for, they may reach into the chassis.
        rules, stem = model.contact or ContactRules(), drive.kinematics.wheels[0]
        machine = next(links for links in machines(model) if rollers[0] in links)
        groups = ContactGroup(f"{stem}_rollers", rollers), ContactGroup(f"{stem}_machine", machine)
        exclude = *rules.exclude, (groups[0].name, groups[1].name)
        model = model.replace(
            contact=replace(rules, groups=(*rules.groups, *groups), exclude=exclude)
        )
    return model


def _rollers(model: Model, wheel: Axle, hand: float) -> Iterator[Link | Joint]:
    """Yield overlapping balls, each on a free axle that lies at 45 degrees where it touches."""
    poses, hub = start_poses(model), model.link(str(wheel.joint.child))
    to_hub, base = np.linalg.inv(poses[hub.name]), poses[wheel.base][:3, :3]
    # An axle slopes as it passes under the hub, which takes this share from its reach ahead.
    ahead = (math.pi / _ROLLERS) / math.sin(math.pi / _ROLLERS)
    radius, mass = (1 - _OFFSET) * wheel.radius, _ROLLER_MASS * hub.inertia.mass
    inertia = Inertia(mass, moments=(0.4 * mass * radius**2,) * 3)
    for index in range(_ROLLERS):
        turn = matrix_from_vector(wheel.axis * math.tau * index / _ROLLERS) @ base
        center = to_hub @ [*(wheel.center - _OFFSET * wheel.radius * turn[:, 2]), 1]
        axis = to_hub[:3, :3] @ turn @ [ahead, hand, 0]
        name = f"{hub.name}_roller_{index}"
        yield Link(name, inertia=inertia, collisions=(Shape(Sphere(radius)),))
        yield Joint(
            name,
            JointType.REVOLUTE,
            hub.name,
            name,
            parent_frame=Frame(tuple(center[:3])),
            axis=tuple(axis),
            dofs=(Dof(passive=True),),
        )

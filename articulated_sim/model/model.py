"""The one model that readers make, the engine runs and front ends show."""

from __future__ import annotations

import dataclasses
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, TypeVar

from articulated_sim._fields import Fields
from articulated_sim.errors import InputError, ModelError, UnknownNameError, suggestion
from articulated_sim.model.actuators import Actuator
from articulated_sim.model.assumptions import assumptions_for
from articulated_sim.model.contact import ContactRules
from articulated_sim.model.couplings import (
    Coupling,
    FixedTendon,
    Gear,
    Mimic,
    SpatialTendon,
    coupled_dofs,
)
from articulated_sim.model.dof import Dof
from articulated_sim.model.findings import Finding
from articulated_sim.model.joint import Joint
from articulated_sim.model.keyframes import Keyframe
from articulated_sim.model.link import Link
from articulated_sim.model.medium import Medium
from articulated_sim.model.plugins import Plugin
from articulated_sim.model.rotations import Vector3
from articulated_sim.model.sensors import Encoder, ForceTorque, Sensor, Touch
from articulated_sim.model.shapes import guiding_links
from articulated_sim.model.tree import Branch, Tree, find_roots, span
from articulated_sim.model.version_1 import upgrades

Part = TypeVar("Part")


@dataclass(frozen=True, repr=False)
class Model:
    """An immutable mechanism. Every edit returns a new one.

    Attributes:
        name: A label.
        links: The bodies.
        joints: In any order and direction; those that close loops are found.
        couplings: Mimic joints, gears and tendons.
        actuators: What `Simulation.controls` commands, in that order.
        keyframes: Named states; see `at_keyframe`.
        sensors: What `Simulation.read` reads.
        root: The base link. With None, a model that no joint ties to the world is rooted at its
            first link that is no joint's child, or, if it floats, at its most central link.
        floating: Whether the base is free, with entries ``root/x`` to ``root/rz``, or fixed.
        gravity: [m/s^2].
        medium: The fluid that drags on its links, or None for a vacuum.
        contact: Which links collide. With None, nothing does.
        plugins: What its file asks of Gazebo's plugins, for the ROS node and the bridge.
        notes: The findings of whatever read or edited it; see `findings` for all.
    """

    name: str
    links: tuple[Link, ...]
    joints: tuple[Joint, ...] = ()
    _: KW_ONLY
    couplings: tuple[Coupling, ...] = ()
    actuators: tuple[Actuator, ...] = ()
    keyframes: tuple[Keyframe, ...] = ()
    sensors: tuple[Sensor, ...] = ()
    root: str | None = None
    floating: bool = False
    gravity: Vector3 = (0.0, 0.0, -9.81)
    medium: Medium | None = None
    contact: ContactRules | None = None
    plugins: tuple[Plugin, ...] = ()
    notes: tuple[Finding, ...] = dataclasses.field(default=(), compare=False)

    def __post_init__(self) -> None:
        fields = Fields(self)
        fields.parts("links", Link)
        fields.parts("joints", Joint)
        fields.parts("couplings", Mimic, Gear, FixedTendon, SpatialTendon)
        fields.parts("plugins", Plugin)
        fields.parts("actuators", Actuator)
        fields.parts("keyframes", Keyframe)
        fields.part("medium", Medium, optional=True)
        fields.parts("sensors", *Sensor.__args__)
        fields.parts("notes", Finding)
        fields.vector("gravity", 3)
        fields.part("contact", ContactRules, optional=True)
        if not self.links:
            raise fields.error("it has no links. Give at least one.")
        _check_unique("links", self.link_names)
        _check_unique("joints", self.joint_names)
        _check_known("The root", "link", [self.root], self._links)
        for joint in self.joints:
            _check_known(f"Joint {joint.name!r}", "link", (joint.parent, joint.child), self._links)
        _check_unique("joint axes", self.dof_names)
        self._check_couplings()
        self._check_actuators()
        self._check_keyframes()
        self._check_sensors()
        for link in self.links:
            subject = f"The friction of link {link.name!r}"
            _check_known(subject, "link", guiding_links(link.collisions), self._links)
        if self.contact:
            self._check_contact(self.contact)

    def _check_contact(self, rules: ContactRules) -> None:
        names = [*self.link_names, *(group.name for group in rules.groups)]
        _check_unique("links and contact groups", names)
        for group in rules.groups:
            _check_known(f"Contact group {group.name!r}", "link", group.links, self._links)
        names += [name for link in self.links for x in link.collisions for name in x.groups]
        paired = [name for pair in (*rules.exclude, *rules.include) for name in pair]
        _check_known("A contact rule", "link or group", paired, dict.fromkeys(names, 0))

    def _check_couplings(self) -> None:
        tendons = [c for c in self.couplings if isinstance(c, FixedTendon | SpatialTendon)]
        _check_unique("tendons", [tendon.name for tendon in tendons])
        for coupling in self.couplings:
            name = coupling.follower if isinstance(coupling, Mimic | Gear) else coupling.name
            subject = f"{type(coupling).__name__} {name!r}"
            _check_known(subject, "joint axis", coupled_dofs(coupling), self._dof_indices)
            if isinstance(coupling, SpatialTendon):
                _check_known(subject, "link", [a.link for a in coupling.attachments], self._links)
            elif isinstance(coupling, Mimic | Gear) and coupling.follower == coupling.leader:
                raise ModelError(f"{subject} follows itself. Name another axis as its leader.")

    def _check_actuators(self) -> None:
        _check_unique("actuators", self.actuator_names)
        tendons = {
            c.name: 0
            for c in self.couplings
            if isinstance(c, FixedTendon) or (isinstance(c, SpatialTendon) and len(c.paths) == 1)
        }
        for actuator in self.actuators:
            subject = f"Actuator {actuator.name!r}"
            _check_known(subject, "joint axis", [actuator.axis], self._dof_indices)
            _check_known(subject, "unbranched tendon", [actuator.tendon], tendons)

    def _check_keyframes(self) -> None:
        _check_unique("keyframes", [key.name for key in self.keyframes])
        for key in self.keyframes:
            subject = f"Keyframe {key.name!r}"
            axes, actuators = key.positions + key.velocities, key.controls + key.activations
            _check_known(subject, "joint axis", dict(axes), self._dof_indices)
            _check_known(subject, "actuator", dict(actuators), self._actuators)
            _check_known(subject, "link", dict(key.poses), self._links)

    def _check_sensors(self) -> None:
        _check_unique("sensors", self.sensor_names)
        for sensor in self.sensors:
            subject = f"{type(sensor).__name__} {sensor.name!r}"
            if isinstance(sensor, Encoder):
                _check_known(subject, "joint axis", [sensor.axis], self._dof_indices)
                continue
            _check_known(subject, "link", [sensor.link], self._links)
            if isinstance(sensor, ForceTorque):
                _check_known(subject, "joint", [sensor.joint], self._joints)
                self.measured_joint(sensor)
            elif isinstance(sensor, Touch):
                shapes = {shape.name: 0 for shape in self.link(sensor.link).collisions}
                _check_known(subject, "collision shape", sensor.shapes, shapes)

    def __repr__(self) -> str:
        counts = f"{len(self.links)} links, {len(self.joints)} joints, {len(self.dof_names)} dofs"
        return f"<Model {self.name!r}: {counts}, {self.total_mass:.4g} kg>"

    def __getstate__(self) -> dict[str, Any]:
        """Leave what is cached out of pickles, so that a later version may derive it otherwise."""
        state = {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}
        return state | {"version": 2}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if vars(self).pop("version", 1) == 1:
            vars(self).update(upgrades(self))

    @cached_property
    def link_names(self) -> tuple[str, ...]:
        """The links' names, in order."""
        return tuple(link.name for link in self.links)

    @cached_property
    def joint_names(self) -> tuple[str, ...]:
        """The joints' names, in order, fixed ones included."""
        return tuple(joint.name for joint in self.joints)

    @cached_property
    def sensor_names(self) -> tuple[str, ...]:
        """The sensors' names, in order."""
        return tuple(sensor.name for sensor in self.sensors)

    @cached_property
    def dof_names(self) -> tuple[str, ...]:
        """The one index of positions, velocities, efforts, gains and matrices."""
        return tuple(name for joint in self.all_joints for name in joint.dof_names)

    @cached_property
    def actuator_names(self) -> tuple[str, ...]:
        """The index of controls, activations and actuators' forces."""
        return tuple(actuator.name for actuator in self.actuators)

    @cached_property
    def dofs(self) -> tuple[Dof, ...]:
        """What acts on each entry of `dof_names`."""
        return tuple(dof for joint in self.all_joints for dof in joint.dofs)

    @cached_property
    def dof_turns(self) -> tuple[bool, ...]:
        """For each entry of `dof_names`, whether it is an angle [rad] rather than a length [m]."""
        return tuple(turns for joint in self.all_joints for turns in joint.turns)

    @cached_property
    def all_joints(self) -> tuple[Joint, ...]:
        """The free joints of floating roots, then `joints`."""
        return (*(root.joint for root in self.roots if root.joint), *self.joints)

    @cached_property
    def followers(self) -> frozenset[str]:
        """The entries that follow another through a mimic or a gear."""
        return frozenset(c.follower for c in self.couplings if isinstance(c, Mimic | Gear))

    @cached_property
    def total_mass(self) -> float:
        """The sum of the links' masses as given [kg]."""
        return sum(link.inertia.mass for link in self.links)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """All that was assumed in reading it, and that a simulation of it has to assume."""
        return assumptions_for(self, self.tree, self.notes).notes

    @cached_property
    def roots(self) -> tuple[Branch, ...]:
        """The links that hang on none of `joints`."""
        return find_roots(self)

    @cached_property
    def tree(self) -> Tree:
        """The spanning tree and the loop-closing joints, with every joint switched on."""
        return span(self)

    def link(self, name: str) -> Link:
        """Return the link of that name."""
        return self.links[self.link_index(name)]

    def joint(self, name: str) -> Joint:
        """Return the joint of that name."""
        return self.joints[_look_up("joint", name, self._joints)]

    def dof(self, name: str) -> Dof:
        """Return the joint axis of that name."""
        return self.dofs[self.dof_index(name)]

    def sensor(self, name: str) -> Sensor:
        """Return the sensor of that name."""
        return self.sensors[_look_up("sensor", name, self._sensors)]

    def measured_joint(self, sensor: ForceTorque) -> Joint:
        """Return the joint whose wrench a sensor gives."""
        if sensor.joint is not None:
            return self.joint(sensor.joint)
        if holders := [joint for joint in self.all_joints if joint.child == sensor.link]:
            return min(holders, key=lambda joint: bool(joint.closes_loop))
        raise ModelError(
            f"ForceTorque {sensor.name!r}: its link {sensor.link!r} is no joint's child. "
            "Name a joint, or put it on another link."
        )

    def joint_of(self, axis: str) -> Joint:
        """Return the joint that has the axis of that name."""
        return self._owners[self.dof_index(axis)]

    def link_index(self, name: str) -> int:
        """Return a link's place in `link_names`."""
        return _look_up("link", name, self._links)

    def dof_index(self, name: str) -> int:
        """Return a joint axis's place in `dof_names`."""
        return _look_up("joint axis", name, self._dof_indices)

    def actuator_index(self, name: str) -> int:
        """Return an actuator's place in `actuator_names`."""
        return _look_up("actuator", name, self._actuators)

    def replace(self, **changes: Any) -> Model:
        """Return a copy with other values for the given attributes."""
        return _changed(self, changes)

    def with_link(self, name: str, /, **changes: Any) -> Model:
        """Return a copy in which that link has other values for the given attributes."""
        old = self.link(name)
        return self.replace(links=[_changed(x, changes) if x is old else x for x in self.links])

    def with_joint(self, name: str, /, **changes: Any) -> Model:
        """Return a copy in which that joint has other values for the given attributes."""
        old = self.joint(name)
        return self.replace(joints=[_changed(x, changes) if x is old else x for x in self.joints])

    def with_sensor(self, name: str, /, **changes: Any) -> Model:
        """Return a copy in which that sensor has other values for the given attributes."""
        old = self.sensor(name)
        return self.replace(sensors=[_changed(x, changes) if x is old else x for x in self.sensors])

    def with_dof(self, name: str, /, **changes: Any) -> Model:
        """Return a copy in which that joint axis has other values for the given attributes."""
        return self.with_dofs({name: _changed(self.dof(name), changes)})

    def with_dofs(self, dofs: Mapping[str, Dof]) -> Model:
        """Return a copy with the named joint axes replaced."""
        for name in dofs:
            if self.dof_index(name) < 6 * (len(self.all_joints) - len(self.joints)):
                raise ModelError(
                    f"{name!r} belongs to a floating root, which has no settings. Set its link's "
                    "pose, or tie the link to the world with a free or six_axis joint."
                )

        def edited(joint: Joint) -> Joint:
            new = tuple(
                dofs.get(n, dof) for n, dof in zip(joint.dof_names, joint.dofs, strict=True)
            )
            return joint if new == joint.dofs else dataclasses.replace(joint, dofs=new)

        return self.replace(joints=[edited(joint) for joint in self.joints])

    def with_actuator(self, name: str, /, **changes: Any) -> Model:
        """Return a copy in which that actuator has other values for the given attributes."""
        old = self.actuators[self.actuator_index(name)]
        edited = [_changed(x, changes) if x is old else x for x in self.actuators]
        return self.replace(actuators=edited)

    def at_keyframe(self, name: str) -> Model:
        """Return a copy that starts, and is reset, in the state of that keyframe."""
        indices = {key.name: index for index, key in enumerate(self.keyframes)}
        key = self.keyframes[_look_up("keyframe", name, indices)]
        dofs: dict[str, Dof] = {}
        for field, values in ("position", key.positions), ("velocity", key.velocities):
            for axis, value in values:
                dofs[axis] = _changed(dofs.get(axis, self.dof(axis)), {field: value})
        actuators = list(self.actuators)
        for field, values in ("control", key.controls), ("activation", key.activations):
            for actuator, value in values:
                index = self.actuator_index(actuator)
                actuators[index] = _changed(actuators[index], {field: value})
        poses = dict(key.poses)
        links = [_changed(link, {"pose": poses.get(link.name, link.pose)}) for link in self.links]
        return self.with_dofs(dofs).replace(links=links, actuators=actuators)

    def adding(self, *parts: Link | Joint | Coupling | Actuator | Keyframe | Sensor) -> Model:
        """Return a copy with more links, joints, couplings, actuators, keyframes and sensors."""
        others = Link | Joint | Actuator | Keyframe | Sensor
        return self.replace(
            links=[*self.links, *(part for part in parts if isinstance(part, Link))],
            joints=[*self.joints, *(part for part in parts if isinstance(part, Joint))],
            couplings=[*self.couplings, *(p for p in parts if not isinstance(p, others))],
            actuators=[*self.actuators, *(part for part in parts if isinstance(part, Actuator))],
            keyframes=[*self.keyframes, *(part for part in parts if isinstance(part, Keyframe))],
            sensors=[*self.sensors, *(part for part in parts if isinstance(part, Sensor))],
        )

    @cached_property
    def _links(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.link_names)}

    @cached_property
    def _joints(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.joint_names)}

    @cached_property
    def _actuators(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.actuator_names)}

    @cached_property
    def _sensors(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.sensor_names)}

    @cached_property
    def _owners(self) -> tuple[Joint, ...]:
        return tuple(joint for joint in self.all_joints for _ in joint.dofs)

    @cached_property
    def _dof_indices(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.dof_names)}


def check_model(given: object) -> None:
    """Refuse what is no model, as the name of its file often is."""
    if not isinstance(given, Model):
        raise InputError(f"The model is {given!r}. Give a Model, such as load() returns.")


def _look_up(kind: str, name: str, indices: Mapping[str, int]) -> int:
    try:
        return indices[name]
    except (KeyError, TypeError):
        raise UnknownNameError.among(kind, name, indices) from None


def _changed(part: Part, changes: Mapping[str, Any]) -> Part:
    instance: Any = part
    known = [field.name for field in dataclasses.fields(instance)]
    for key in changes:
        if key not in known:
            raise UnknownNameError.among(f"{type(part).__name__} attribute", key, known)
    return dataclasses.replace(instance, **changes)


def _check_unique(kind: str, names: Iterable[str]) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise ModelError(f"{count} {kind} are named {name!r}. Give each its own name.")


def _check_known(
    subject: str, kind: str, names: Iterable[str | None], known: Mapping[str, int]
) -> None:
    for name in names:
        if name is not None and name not in known:
            raise ModelError(
                f"{subject} names the {kind} {name!r}, which the model lacks. "
                f"{suggestion(name, known)}"
            )

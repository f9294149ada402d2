"""Putting one model into another, any number of times."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.errors import InputError, ModelError
from articulated_sim.model.actuators import Actuator
from articulated_sim.model.contact import ContactGroup, ContactRules
from articulated_sim.model.couplings import Coupling, FixedTendon, SpatialTendon
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.keyframes import Keyframe, Values
from articulated_sim.model.link import Link
from articulated_sim.model.machines import machines
from articulated_sim.model.model import Model
from articulated_sim.model.sensors import Sensor, renamed_sensor
from articulated_sim.model.shapes import renamed
from articulated_sim.model.tree import Branch, Mount


def place(
    scene: Model | None,
    model: Model,
    *,
    prefix: str = "",
    pose: Frame | ArrayLike | None = None,
    on: str | None = None,
    floating: bool | None = None,
) -> Model:
    """Return `scene` with a copy of `model` in it, whose entries follow the scene's own.

    A fixed base gets the fixed joint ``PREFIXmount``, and a floating one the free joint
    ``PREFIXroot``. Joints and tendons that `model` ties to the world are tied to `on` instead.

    Args:
        scene: What is there already, or None to start an empty scene.
        model: What to add.
        prefix: Put before the name of each of its parts, and before its sensors' topics.
        pose: Where its world frame lies in the frame of `on`: a `Frame` or a 4x4 pose.
        on: The link of the scene that carries it, or None for the world.
        floating: Whether its base is free, or None to keep it as it is.

    Raises:
        ModelError: If a name is taken, or the model cannot be held as asked.
    """
    if not isinstance(model, Model) or not isinstance(scene, Model | None):
        raise InputError("place takes a Model or None, then a Model. Read a file with load first.")
    if on is not None:
        if scene is None:
            raise InputError(f"An empty scene has no link {on!r} to place on. Leave `on` out.")
        scene.link(on)
    guest = _guest(model, _Copy(prefix, as_frame(pose), on), _roots(model, floating))
    try:
        return _joined(scene, [guest])
    except ModelError as error:
        raise ModelError(f"Cannot place {model.name!r}: {error} Give it another prefix.") from None


def as_frame(pose: Frame | ArrayLike | None) -> Frame:
    """Return a `Frame`, a 4x4 pose or None as a `Frame`."""
    if pose is None:
        return IDENTITY
    return pose if isinstance(pose, Frame) else Frame.from_matrix(pose)


def compose(*models: Model, name: str = "scene") -> Model:
    """Return one model of robots and loose objects, each where it stands, with contacts on.

    It does as `place` for each in turn, in time linear in their number. To rename or move a robot
    first, give ``place(None, robot, prefix=..., pose=...)``.

    Raises:
        ModelError: If two of them use the same name.
    """
    if not models or not all(isinstance(model, Model) for model in models):
        raise InputError("compose takes one or more Models. Unpack a list of them with *.")
    guests = [_guest(model, _Copy("", IDENTITY, None), model.roots) for model in models[1:]]
    try:
        scene = _joined(models[0], guests)
    except ModelError as error:
        raise ModelError(f"Cannot compose: {error} Use place to give a model a prefix.") from None
    return scene.replace(name=name, contact=scene.contact or ContactRules())


class _Guest(NamedTuple):
    """A model, and its parts as they are to be in the scene."""

    model: Model
    rename: Callable[[str], str]
    links: list[Link]
    others: list[Joint | Coupling | Actuator | Keyframe | Sensor]


def _guest(model: Model, copy: _Copy, roots: Sequence[Branch]) -> _Guest:
    holders = [_holder(model, root) for root in roots if root.mount is not Mount.KINEMATIC]
    joints = map(copy.joint, (*holders, *model.joints))
    links = [copy.link(link) for link in model.links]
    guest = _Guest(model, copy.name, links, [*joints, *map(copy.coupling, model.couplings)])
    guest.others.extend(map(copy.actuator, model.actuators))
    guest.others.extend(map(copy.keyframe, model.keyframes))
    guest.others.extend(renamed_sensor(sensor, copy.name) for sensor in model.sensors)
    return guest


def _joined(scene: Model | None, guests: Sequence[_Guest]) -> Model:
    links = [link for guest in guests for link in guest.links]
    others = [part for guest in guests for part in guest.others]
    named = [(guest.model, guest.rename) for guest in guests]
    if scene is None:
        first = guests[0].model
        scene = Model("scene", tuple(links), gravity=first.gravity, medium=first.medium)
        scene = scene.adding(*others)
    else:
        named.insert(0, (scene, str))
        scene = with_roots_named(scene).adding(*links, *others)
    notes, plugins = list(scene.notes), list(scene.plugins)
    for model, rename, *_ in guests:
        notes += [replace(note, subject=rename(note.subject)) for note in model.notes]
        plugins += [replace(plugin, prefix=rename(plugin.prefix)) for plugin in model.plugins]
        if model.gravity != scene.gravity:
            message = f"Its gravity {model.gravity} gives way to the scene's {scene.gravity}."
            notes.append(Finding("gravity_differs", Severity.WARNING, rename(model.name), message))
        if model.medium and model.medium != scene.medium:
            message = f"Its medium gives way to the scene's, which is {scene.medium or 'none'}."
            notes.append(Finding("medium_differs", Severity.WARNING, rename(model.name), message))
    return scene.replace(notes=notes, plugins=plugins, contact=_joined_rules(named))


def _joined_rules(models: Sequence[tuple[Model, Callable[[str], str]]]) -> ContactRules | None:
    """Return rules under which each model that has any collides with itself as it did."""
    ruled = [(model, model.contact, rename) for model, rename in models if model.contact]
    if not ruled:
        return None
    self_collision = any(
        model.contact.self_collision if model.contact else len(machines(model)) < len(model.links)
        for model, _ in models
    )
    groups: list[ContactGroup] = []
    exclude: list[tuple[str, str]] = []
    include: list[tuple[str, str]] = []
    for model, rules, rename in ruled:
        own = rules.renamed(rename)
        groups += own.groups
        exclude += own.exclude
        include += own.include
        for links in machines(model) if self_collision and not rules.self_collision else ():
            if len(links) > 1:
                groups.append(ContactGroup(rename(f"{links[0]}_machine"), (*map(rename, links),)))
                exclude.append((groups[-1].name, groups[-1].name))
    return ContactRules(
        self_collision=self_collision,
        groups=tuple(groups),
        exclude=tuple(exclude),
        include=tuple(include),
        margin=max(rules.margin for _, rules, _ in ruled),
    )


def _roots(model: Model, floating: bool | None) -> tuple[Branch, ...]:
    """Return the model's roots, with the first, its base, fixed or floating as asked."""
    bases = [root for root in model.roots if root.mount is not Mount.KINEMATIC]
    if floating is None or (not floating and not bases):
        return model.roots
    if not bases:
        raise ModelError(
            f"Model {model.name!r} is tied to the world or to kinematic links, so it cannot "
            "float. Give it a base link."
        )
    return model.replace(root=bases[0].link, floating=floating).roots


def _holder(model: Model, root: Branch) -> Joint:
    """Return a joint that holds a root as the model does without one."""
    if root.joint:
        return root.joint
    name, pose = "mount", model.link(root.link).pose or IDENTITY
    while name in model.joint_names:  # a scene within a scene
        name += "_"
    return Joint(name, JointType.FIXED, None, root.link, parent_frame=pose)


def with_roots_named(scene: Model) -> Model:
    """Pin down the roots that a scene only implies, which new parts would otherwise change."""
    bases = [root for root in scene.roots if root.mount is not Mount.KINEMATIC]
    if not bases:
        return scene
    loose = {root.link for root in bases[1:]}
    links = [replace(x, pose=x.pose or IDENTITY) if x.name in loose else x for x in scene.links]
    return scene.replace(links=links, root=bases[0].link, floating=bool(bases[0].joint))


class _Copy:
    """Renames parts, and moves what they fix in the world to `frame` in the link `on`."""

    def __init__(self, prefix: str, frame: Frame, on: str | None) -> None:
        self._prefix, self._frame, self._on = prefix, frame, on

    def name(self, name: str) -> str:
        return self._prefix + name

    def link(self, link: Link) -> Link:
        if link.kinematic and self._on is not None:
            raise ModelError(
                f"The kinematic link {link.name!r} cannot ride on {self._on!r}. Leave `on` out."
            )
        pose = self._frame @ (link.pose or IDENTITY) if link.kinematic else None
        if any(link.velocity):
            turned = np.reshape(link.velocity, (2, 3)) @ self._frame.matrix[:3, :3].T
            link = replace(link, velocity=turned.ravel().tolist())
        shapes = tuple(renamed(shape, self.name) for shape in link.collisions)
        return replace(link, name=self._prefix + link.name, pose=pose, collisions=shapes)

    def joint(self, joint: Joint) -> Joint:
        parent, parent_frame = self._end(joint.parent, joint.parent_frame)
        child, child_frame = self._end(joint.child, joint.child_frame)
        return replace(
            joint,
            name=self._prefix + joint.name,
            parent=parent,
            child=child,
            parent_frame=parent_frame,
            child_frame=child_frame,
        )

    def coupling(self, coupling: Coupling) -> Coupling:
        prefix = self._prefix
        if isinstance(coupling, FixedTendon):
            weights = tuple((prefix + axis, weight) for axis, weight in coupling.weights)
            return replace(coupling, name=prefix + coupling.name, weights=weights)
        if isinstance(coupling, SpatialTendon):
            points = []
            for point in coupling.attachments:
                link, frame = self._end(point.link, Frame(point.position))
                points.append(replace(point, link=link, position=frame.position))
            return replace(coupling, name=prefix + coupling.name, attachments=tuple(points))
        follower, leader = prefix + coupling.follower, prefix + coupling.leader
        return replace(coupling, follower=follower, leader=leader)

    def actuator(self, actuator: Actuator) -> Actuator:
        axis, tendon = (end and self.name(end) for end in (actuator.axis, actuator.tendon))
        return replace(actuator, name=self.name(actuator.name), axis=axis, tendon=tendon)

    def keyframe(self, key: Keyframe) -> Keyframe:
        def renamed(values: Values) -> Values:
            return tuple((self.name(name), value) for name, value in values)

        return Keyframe(
            self.name(key.name),
            positions=renamed(key.positions),
            velocities=renamed(key.velocities),
            controls=renamed(key.controls),
            activations=renamed(key.activations),
            poses=tuple((self.name(link), self._frame @ pose) for link, pose in key.poses),
        )

    def _end(self, link: str | None, frame: Frame) -> tuple[str | None, Frame]:
        return (self._on, self._frame @ frame) if link is None else (self._prefix + link, frame)

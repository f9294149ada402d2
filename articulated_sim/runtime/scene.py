"""The robots and objects of a live simulation, which may come, move and go."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from articulated_sim.engine.drives.tuning import with_drives
from articulated_sim.errors import InputError, UnknownNameError
from articulated_sim.model.couplings import FixedTendon, SpatialTendon, coupled_dofs
from articulated_sim.model.frame import IDENTITY, Frame, inverse_pose
from articulated_sim.model.machines import machines, world_links
from articulated_sim.model.model import Model
from articulated_sim.model.poses import start_poses
from articulated_sim.model.rotations import Array, vector_from_matrix
from articulated_sim.model.sensors import Encoder
from articulated_sim.model.tree import Branch
from articulated_sim.runtime.bodies import free_joints, main_machine
from articulated_sim.runtime.loading import joined
from articulated_sim.runtime.robot import Robot
from articulated_sim.runtime.runner import Runner


class Scene:
    """Names the entities of a live simulation, and edits it.

    An entity is a robot, a spawned model, or any other set of links that joints hold together.

    Args:
        live: The simulation.
        robots: Those in it. By default its whole model is one.
        passive: Whether spawned models go without drives.

    Attributes:
        robots: Those that have topics.
        spawned: The names of what has come since the start.
    """

    def __init__(
        self, live: Runner, robots: Sequence[Robot] | None = None, *, passive: bool = False
    ) -> None:
        self.live, self._passive = live, passive
        self.robots = [Robot(live.model)] if robots is None else list(robots)
        self._files = {robot.name or robot.model.name: robot for robot in self.robots}
        self.spawned: list[str] = []
        self._list_entities()

    def _list_entities(self) -> None:
        model = self.live.model
        named = {main_machine(model, robot.links): name for name, robot in self._files.items()}
        order = {branch.link: index for index, branch in enumerate(model.tree.branches)}
        bare = [(link,) for link in world_links(model) if not model.link(link).collisions]
        found = [links for links in machines(model) if links in named or links not in bare]
        owners = Counter(links[0].partition("::")[0] for links in found)  # in an SDF world
        self.entities: dict[str, Branch] = {}
        self._machines: dict[str, tuple[str, ...]] = {}
        for links in sorted(found, key=lambda links: links not in named):
            top = model.tree.branches[min(order[link] for link in links)]
            owner = top.link.partition("::")[0]
            name = named.get(links, owner if owners[owner] == 1 else top.link)
            while name in self.entities:
                name += "_"
            self.entities[name], self._machines[name] = top, links

    def top(self, name: str) -> Branch:
        """Return the link by which an entity hangs in the world."""
        if name not in self.entities:
            raise UnknownNameError.among("entity", name, self.entities)
        return self.entities[name]

    def spawn(self, robot: Robot, pose: Frame) -> None:
        """Add a named model. It gets topics if it has a namespace."""
        model = joined(self.live.model, robot, pose)
        self.live.remodel(model if self._passive or not robot.namespace else with_drives(model))
        self._files[robot.name] = robot
        self.spawned.append(robot.name)
        self.robots += [robot] if robot.namespace else []
        self._list_entities()

    def delete(self, name: str) -> None:
        """Remove an entity; a robot goes with all that its file holds."""
        model, top = self.live.model, self.top(name)
        links = set(self._machines[name])
        if robot := self._files.get(name):
            own = (machine for machine in machines(model) if robot.links.intersection(machine))
            links = {link for machine in own for link in machine}
        elif owners := [other for other, file in self._files.items() if top.link in file.links]:
            raise InputError(
                f"{name!r} is in the file of {owners[0]!r}. Delete that, or put it in the world."
            )
        if len(links) == len(model.links):
            raise InputError(f"{name!r} is all that there is. Spawn something else first.")
        self.live.remodel(without(model, links))
        self._files.pop(name, None)
        self.robots = [other for other in self.robots if other is not robot]
        self.spawned = [other for other in self.spawned if other != name]
        self._list_entities()

    def state(self, name: str) -> tuple[Array, Array]:
        """Return an entity's 4x4 pose, and its velocity and spin in the world's axes."""
        link, sim = self.top(name).link, self.live.sim
        pose = self.live.link_poses()[self.live.model.link_index(link)]
        return pose, sim.link_velocity(link) if sim else np.zeros(6)

    def move(self, name: str, pose: Array, twist: Array) -> None:
        """Put an entity at a 4x4 pose with a twist, as `state` gives them. Its joints stay."""
        top, model, sim = self.top(name), self.live.model, self.live.sim
        if not sim:
            raise InputError("A kinematic run has no entities to move. Leave kinematic off.")
        poses, joint = sim.link_poses(), top.joint
        above = np.eye(4) if top.parent is None else poses[model.link_index(top.parent)]
        if model.link(top.link).kinematic:
            sim.move_link(top.link, pose=pose, velocity=twist)
        elif joint and joint in free_joints(model):
            to_joint = inverse_pose(above @ joint.parent_frame.matrix)
            motion = to_joint @ pose @ joint.child_frame.matrix
            lever = pose[:3, :3] @ joint.child_frame.position
            twists = np.array([twist[:3] + np.cross(twist[3:], lever), twist[3:]])
            positions = [*motion[:3, 3], *vector_from_matrix(motion[:3, :3])]
            velocities = (twists @ to_joint[:3, :3].T).ravel()
            sim.set_positions(dict(zip(joint.dof_names, positions, strict=True)))
            sim.set_velocities(dict(zip(joint.dof_names, velocities, strict=True)))
        elif twist.any():
            raise InputError(f"{name!r} is fixed, so it cannot have a twist. Give zeros.")
        else:
            shift = Frame.from_matrix(pose @ inverse_pose(poses[model.link_index(top.link)]))
            self.live.remodel(_shifted(model, self._machines[name], shift))
            self._list_entities()


def _shifted(model: Model, links: Collection[str], shift: Frame) -> Model:
    """Return the model with all that fixes those links in the world moved."""
    for root in model.roots:
        if root.link in links:
            model = model.with_link(
                root.link, pose=shift @ (model.link(root.link).pose or IDENTITY)
            )
    poses = start_poses(model)
    for joint in model.joints:
        for end, own, other in (
            ("parent", joint.child, joint.parent),
            ("child", joint.parent, joint.child),
        ):
            if own in links and other not in links:
                holder = Frame.from_matrix(poses[other])
                frame = holder.inverse() @ shift @ holder @ getattr(joint, f"{end}_frame")
                model = model.with_joint(joint.name, **{f"{end}_frame": frame})
    return model


def without(model: Model, links: set[str]) -> Model:
    """Return a model without some links, and all that needs them."""
    joints = [joint for joint in model.joints if links.isdisjoint((joint.parent, joint.child))]
    kept = [link for link in model.links if link.name not in links]
    axes = {name for joint in joints for name in joint.dof_names}
    couplings = [
        coupling
        for coupling in model.couplings
        if axes.issuperset(coupled_dofs(coupling))
        if not isinstance(coupling, SpatialTendon)
        or links.isdisjoint(point.link for point in coupling.attachments)
    ]
    if rules := model.contact:
        groups = [
            replace(g, links=(*(x for x in g.links if x not in links),)) for g in rules.groups
        ]
        left = {name for link in kept for shape in link.collisions for name in shape.groups}
        left |= {link.name for link in kept} | {group.name for group in groups if group.links}
        rules = replace(
            rules,
            groups=tuple(group for group in groups if group.links),
            exclude=tuple(filter(left.issuperset, rules.exclude)),
            include=tuple(filter(left.issuperset, rules.include)),
        )
    sensors = [
        sensor
        for sensor in model.sensors
        if (sensor.axis in axes if isinstance(sensor, Encoder) else sensor.link not in links)
    ]
    tendons = {x.name for x in couplings if isinstance(x, FixedTendon | SpatialTendon)}
    rootless = {"root": None, "floating": False} if model.root in links else {}
    return model.replace(
        links=kept,
        joints=joints,
        couplings=couplings,
        actuators=[x for x in model.actuators if x.axis in axes or x.tendon in tendons],
        keyframes=(),
        sensors=sensors,
        contact=rules,
        **rootless,
    )

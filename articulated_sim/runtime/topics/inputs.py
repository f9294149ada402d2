"""The topics that command a robot's joints and links, with no controller between."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from articulated_sim.engine.drives.actuation import actuated_axes
from articulated_sim.errors import InputError
from articulated_sim.runtime.commands import MODES, dof_indices, read_command
from articulated_sim.runtime.dynamic import DynamicPlant
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics.frames import Frames
from articulated_sim.runtime.topics.messages import Topic
from articulated_sim.runtime.topics.offers import Host, Offers

# Its queue is deep, since each message of a burst may be for another joint.
JOINT_COMMANDS = Topic("joint_commands", "sensor_msgs/msg/JointState", depth=100)
PLACE = Topic("~/place", JOINT_COMMANDS.type)
ARRAY = "std_msgs/msg/Float64MultiArray"
_GAINS = ("stiffness", "damping", "max_effort")  # in a JointState's three arrays
_WRENCH = "geometry_msgs/msg/WrenchStamped"


class Inputs:
    """Turns messages into commands. A handler raises InputError to reject one."""

    def __init__(self, host: Host, frames: Frames) -> None:
        self._live, self._settings, self._frames = host.live, host.settings, frames
        self._commander, self._robot = host.live.commander, frames.robot

    def offer(self, offers: Offers) -> None:
        """Add the topics that the robot can obey."""
        robot, model = self._robot, self._live.model

        def take(name: str, kind: str, handler: Callable[[Any], None]) -> None:
            offers.take(Topic(robot.topic(name), kind), handler)

        commands = replace(JOINT_COMMANDS, name=robot.topic(JOINT_COMMANDS.name))
        offers.take(commands, self._take_joint_state)
        if not robot.prefix:
            offers.take(PLACE, self._take_place)
        own = set(robot.in_scene(robot.model.dof_names))
        actuated = [name for name in actuated_axes(model) if name in own]
        for mode in MODES:
            names = getattr(self._settings, f"{mode}_joints") or self._with(mode) or actuated
            dof_indices(model, names)
            cure = f"Give one for each, or set {mode}_joints."
            take(f"{mode}_commands", ARRAY, partial(take_array, self._live, mode, names, cure))
        if (profiles := self._commander.profiles).names:
            take("speed_override", "std_msgs/msg/Float64", self._take_override)
            take("joint_speed_overrides", JOINT_COMMANDS.type, self._take_overrides)
            for signal in profiles.signals:
                take(f"signals/{signal}", "std_msgs/msg/Bool", partial(self._take_signal, signal))
        if plant := self._live.dynamics:
            take("joint_gains", JOINT_COMMANDS.type, partial(self._take_gains, plant))
            for name, link_axes in ("link_wrench", True), ("link_wrench_world", False):
                take(name, _WRENCH, partial(self._take_wrench, plant, link_axes))

    def _with(self, interface: str) -> list[str]:
        model = self._robot.model
        axes = zip(model.dof_names, model.dofs, strict=True)
        names = (name for name, dof in axes if interface in dof.command_interfaces)
        return self._robot.in_scene(name for name in names if name not in model.followers)

    def _take_joint_state(self, message: Any) -> None:
        names = self._robot.in_scene(message.name)
        self._commander.command(names, message.position, message.velocity, message.effort)

    def _take_place(self, message: Any) -> None:
        self._live.place(self._by_name(message, "position"))

    def _by_name(self, message: Any, mode: str) -> dict[str, float]:
        names = self._robot.in_scene(message.name)
        arrays = (getattr(message, mode) if mode == other else () for other in MODES)
        values = read_command(self._live.model, names, *arrays)[1][MODES.index(mode)].tolist()
        return {name: x for name, x in zip(names, values, strict=True) if not math.isnan(x)}

    def _take_gains(self, plant: DynamicPlant, message: Any) -> None:
        changes = [
            (gain, name, value)
            for gain, mode in zip(_GAINS, MODES, strict=True)
            for name, value in self._by_name(message, mode).items()
        ]
        for gain, name, value in changes:
            if value < 0:
                raise InputError(f"The {gain} of {name!r} is {value:g}. Give 0 or more.")
        for gain, name, value in changes:
            plant.gains.set(gain, plant.model.dof_index(name), value)

    def _take_override(self, message: Any) -> None:
        self._commander.profiles.override = message.data

    def _take_overrides(self, message: Any) -> None:
        self._commander.profiles.set_overrides(self._by_name(message, "velocity"))

    def _take_signal(self, signal: str, message: Any) -> None:
        self._commander.set_signal(signal, message.data)

    def _take_wrench(self, plant: DynamicPlant, link_axes: bool, message: Any) -> None:
        link = message.header.frame_id
        if (
            own := self._robot.prefix + link.removeprefix(self._frames.prefix)
        ) in self._robot.links:
            link = own
        force, torque = message.wrench.force, message.wrench.torque
        wrench = [force.x, force.y, force.z, torque.x, torque.y, torque.z]
        plant.push(link, wrench, link_axes=link_axes)


def take_array(live: Runner, mode: str, names: Sequence[str], cure: str, message: Any) -> None:
    """Obey a Float64MultiArray of positions, velocities or efforts for those joints."""
    if len(message.data) != len(names):
        raise InputError(
            f"There are {len(message.data)} values for the {len(names)} joints "
            f"{', '.join(names)}. {cure}"
        )
    live.commander.command(names, *(message.data if mode == other else () for other in MODES))

"""The topics that command."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from articulated_sim.engine.drives.actuation import actuated_axes
from articulated_sim.errors import InputError
from articulated_sim.model.model import Model
from articulated_sim.runtime.commands import MODES, dof_indices, read_command
from articulated_sim.runtime.dynamic import DynamicPlant
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics.messages import NANOSECONDS, Topic, nanoseconds_of
from articulated_sim.runtime.topics.settings import Settings
from articulated_sim.runtime.trajectory import Trajectory, Waypoint

# Its queue is deep, since each message of a burst may be for another joint.
JOINT_COMMANDS = Topic("joint_commands", "sensor_msgs/msg/JointState", depth=100)
PLACE = Topic("~/place", JOINT_COMMANDS.type)
_OVERRIDE = Topic("speed_override", "std_msgs/msg/Float64")
_OVERRIDES = Topic("joint_speed_overrides", JOINT_COMMANDS.type)
_TRAJECTORY = "trajectory_msgs/msg/JointTrajectory"
_WRENCH = "geometry_msgs/msg/WrenchStamped"
_MOST_POINTS = 50_000  # of a trajectory, for whose planning the simulation waits


class Inputs:
    """Turns messages into commands.

    Args:
        live: What takes them.
        settings: What names the joints of the array topics, and the controllers.
        stamp: Returns the time by which messages are stamped [ns].

    Attributes:
        handlers: For each topic that `live` can obey. One raises InputError to reject a message.
    """

    def __init__(self, live: Runner, settings: Settings, stamp: Callable[[], int]) -> None:
        self._live, self._settings, self._stamp = live, settings, stamp
        self._commander = live.commander
        self.handlers: dict[Topic, Callable[[Any], None]] = {
            JOINT_COMMANDS: self._take_joint_state,
            PLACE: self._take_place,
        }
        actuated = actuated_axes(live.model)
        for mode in MODES:
            named = getattr(settings, f"{mode}_joints")
            names = named or _with_interface(live.model, mode) or actuated
            dof_indices(live.model, names)
            topic = Topic(f"{mode}_commands", "std_msgs/msg/Float64MultiArray")
            self.handlers[topic] = partial(self._take_array, mode, names)
        for name in controller_names(settings, "joint_trajectory"):
            self.handlers[Topic(name, _TRAJECTORY)] = self._take_trajectory
        if (profiles := live.commander.profiles).names:
            self.handlers[_OVERRIDE] = self._take_override
            self.handlers[_OVERRIDES] = self._take_overrides
            for signal in profiles.signals:
                topic = Topic(f"signals/{signal}", "std_msgs/msg/Bool")
                self.handlers[topic] = partial(self._take_signal, signal)
        if plant := live.dynamics:
            for name, link_axes in ("link_wrench", True), ("link_wrench_world", False):
                self.handlers[Topic(name, _WRENCH)] = partial(self._take_wrench, plant, link_axes)

    def trajectory(self, message: Any) -> Trajectory:
        """Return the trajectory in a JointTrajectory, with its start on the live clock."""
        if len(message.points) > _MOST_POINTS:
            raise InputError(
                f"The trajectory has {len(message.points):,} points, and the most is "
                f"{_MOST_POINTS:,}. Send it in parts, or with fewer points and their velocities."
            )
        waypoints = [
            Waypoint(
                nanoseconds_of(point.time_from_start) / NANOSECONDS,
                point.positions,
                point.velocities,
                point.accelerations,
                point.effort,
            )
            for point in message.points
        ]
        stamp = nanoseconds_of(message.header.stamp)
        start = self._live.time + (stamp - self._stamp()) / NANOSECONDS if stamp else None
        return Trajectory(list(message.joint_names), waypoints, start=start)

    def _take_joint_state(self, message: Any) -> None:
        self._commander.command(
            list(message.name), message.position, message.velocity, message.effort
        )

    def _take_array(self, mode: str, names: Sequence[str], message: Any) -> None:
        if len(message.data) != len(names):
            raise InputError(
                f"There are {len(message.data)} values for the {len(names)} joints "
                f"{', '.join(names)}. Give one for each, or set {mode}_joints."
            )
        self._commander.command(names, *(message.data if mode == other else () for other in MODES))

    def _take_place(self, message: Any) -> None:
        self._live.place(self._by_name(list(message.name), "position", message.position))

    def _by_name(self, names: Sequence[str], mode: str, array: Sequence[float]) -> dict[str, float]:
        arrays = (array if mode == other else () for other in MODES)
        values = read_command(self._live.model, names, *arrays)[1][MODES.index(mode)].tolist()
        return {name: x for name, x in zip(names, values, strict=True) if not math.isnan(x)}

    def _take_trajectory(self, message: Any) -> None:
        if len(message.points):
            self._live.follow(self.trajectory(message))
        else:
            self._commander.cancel(list(message.joint_names) or None)

    def _take_override(self, message: Any) -> None:
        self._commander.profiles.override = message.data

    def _take_overrides(self, message: Any) -> None:
        self._commander.profiles.set_overrides(
            self._by_name(list(message.name), "velocity", message.velocity)
        )

    def _take_signal(self, signal: str, message: Any) -> None:
        self._commander.set_signal(signal, message.data)

    def _take_wrench(self, plant: DynamicPlant, link_axes: bool, message: Any) -> None:
        link = message.header.frame_id
        if (bare := link.removeprefix(self._settings.frame_prefix)) in plant.model.link_names:
            link = bare
        force, torque = message.wrench.force, message.wrench.torque
        wrench = [force.x, force.y, force.z, torque.x, torque.y, torque.z]
        plant.push(link, wrench, link_axes=link_axes)


def controller_names(settings: Settings, name: str) -> list[str]:
    """Return a topic's or an action's name, and the same in each controller's namespace."""
    return [name, *(f"{controller}/{name}" for controller in dict.fromkeys(settings.controllers))]


def _with_interface(model: Model, mode: str) -> list[str]:
    axes = zip(model.dof_names, model.dofs, strict=True)
    return [
        name for name, dof in axes if mode in dof.command_interfaces and name not in model.followers
    ]

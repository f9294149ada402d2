"""What all controllers share, and those that are little more."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

from articulated_sim.errors import InputError
from articulated_sim.runtime.commands import MODES, dof_indices
from articulated_sim.runtime.drives.spec import DriveSpec
from articulated_sim.runtime.keys import Keys
from articulated_sim.runtime.robot import Robot
from articulated_sim.runtime.topics.frames import Frames
from articulated_sim.runtime.topics.inputs import ARRAY, take_array
from articulated_sim.runtime.topics.messages import Topic
from articulated_sim.runtime.topics.odometry import Names
from articulated_sim.runtime.topics.offers import Host, Offers
from articulated_sim.runtime.topics.twists import Twists


class Controller:
    """A controller under its own name. This one, which does nothing, is the state broadcaster.

    Attributes:
        interfaces: The joints that it commands, by the robot's own names, and how.
        active: Whether it takes commands.
    """

    def __init__(self, host: Host, robot: Robot, name: str) -> None:
        self._host, self._robot, self.name = host, robot, name
        self.interfaces: dict[str, Sequence[str]] = {}
        self.active = False

    def offer(self, offers: Offers, frames: Frames) -> None:
        """Add its topics and actions, for the present model."""

    def stop(self) -> None:
        """Let go of its joints, which stay where they are."""
        self._host.live.commander.hold(self._robot.in_scene(self.interfaces))

    def abandon(self) -> None:
        """End its goal, if the commander does not, and touch nothing else."""

    def _claim(self, joints: Sequence[str], interfaces: Sequence[str]) -> None:
        dof_indices(self._robot.model, joints)
        self.interfaces = dict.fromkeys(joints, interfaces)

    def _topic(self, name: str) -> str:
        """Return the endpoint's name for one of its own, which may start with ``~/``."""
        own = f"{self.name}/{name.removeprefix('~/')}".lstrip("/")
        return self._robot.topic(own, self._robot.plugins.control if self.name else None)

    def _check_active(self) -> None:
        if not self.active:
            raise InputError(f"The controller {self.name!r} is not active. Switch to it first.")


def broadcaster(host: Host, robot: Robot, name: str, keys: Keys) -> Controller:
    """Return the joint state broadcaster. Its topic, with every joint, is there regardless."""
    keys.accept("extra_joints", "use_urdf_to_filter")
    keys.accept_if("use_local_topics", False)
    return Controller(host, robot, name)


class Forward(Controller):
    """Passes on an array of positions, velocities or efforts."""

    def __init__(self, host: Host, robot: Robot, name: str, keys: Keys, mode: str = "") -> None:
        super().__init__(host, robot, name)
        keys.accept("command_interfaces", "state_interfaces")
        self._mode = keys.text("interface_name", default=mode or None)
        if self._mode not in MODES:
            raise InputError(f"Its interface is {self._mode!r}. Give one of {', '.join(MODES)}.")
        self._claim(keys.texts("joints", required=True), [self._mode])

    def offer(self, offers: Offers, frames: Frames) -> None:
        names = self._robot.in_scene(self.interfaces)
        offers.take(Topic(self._topic("commands"), ARRAY), partial(self._take, names))

    def _take(self, names: Sequence[str], message: Any) -> None:
        self._check_active()
        take_array(self._host.live, self._mode, names, "Give one for each.", message)


class Driving(Controller):
    """Drives a wheeled base."""

    def __init__(self, host: Host, robot: Robot, name: str, spec: DriveSpec) -> None:
        super().__init__(host, robot, name)
        dof_indices(robot.model, list(spec.interfaces))
        self.interfaces = {joint: [mode] for joint, mode in spec.interfaces.items()}
        names = Names(self._topic, robot.tf_topic(robot.plugins.control))
        self._twists = Twists(host, spec, robot.prefix, names)

    def offer(self, offers: Offers, frames: Frames) -> None:
        self._twists.offer(offers, frames, self._check_active)

    def stop(self) -> None:
        self._twists.drive.stop()

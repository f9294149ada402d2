"""The node's own parameters, and the model and the simulation that they ask for."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace

from articulated_sim.errors import InputError
from articulated_sim.model.frame import Frame
from articulated_sim.model.model import Model
from articulated_sim.runtime.commands import Warn
from articulated_sim.runtime.loading import first_scene, joined, read_robot
from articulated_sim.runtime.robot import Robot
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.starting import start_live
from articulated_sim.runtime.topics.messages import check_name, full_name
from articulated_sim.runtime.topics.settings import setting
from articulated_sim.runtime.world import World

_FLOATING = {"auto": None, "true": True, "false": False}


@dataclass(frozen=True, kw_only=True)
class RobotOptions:
    """How one robot is read. Each field carries its description."""

    model: str = setting("", "A file, an example or a world's model. If empty, robot_description.")
    articulation: str = setting("", "Which one of a Unity scene or an SDF world. If empty, all.")
    floating: str = setting("auto", "Whether the base is free: true, false, or auto for the file.")
    base_pose: tuple[str, ...] = setting((), "Where the model stands: x y z [roll pitch yaw].")
    xacro_args: tuple[str, ...] = setting((), "A xacro file's arguments, as name:=value.")
    variants: tuple[str, ...] = setting((), "A USD stage's variants, as set:=name.")
    controllers_file: str = setting(
        "", "ros2_control's YAML. If empty, the one that a plugin names."
    )
    gz_bridge_file: str = setting("", "The YAML of ros_gz_bridge, which renames Gazebo's topics.")

    def __post_init__(self) -> None:
        if self.floating.lower() not in _FLOATING:
            raise InputError(f"floating is {self.floating!r}. Give true, false or auto.")


@dataclass(frozen=True, kw_only=True)
class Options(RobotOptions):
    """Those of the first robot, and the rest. The topics' parameters are those of `Settings`."""

    robot_description: str = setting("", "If model is empty, its text; or else see the topic.")
    world: str = setting("", "A file of what surrounds the robot, in any model format.")
    ground: bool = setting(False, "Add a floor, and start the model resting on it.")
    robots: tuple[str, ...] = setting(
        (), "More robots, each with NAME.model, NAME.base_pose and so on."
    )
    package_paths: tuple[str, ...] = setting((), "More folders in which to look for packages.")
    passive: bool = setting(False, "Add no drives: joints without one swing freely.")
    kinematic: bool = setting(False, "Move the joints as commanded, with no masses or forces.")
    dt: float = setting(0.001, "The step [s].", least=1e-7, most=1.0)
    integrator: str = setting("", "euler, midpoint or rk4. If empty, midpoint; on numpy, euler.")
    backend: str = setting("", "numba or numpy. If empty, numba where llvmlite is installed.")
    real_time_factor: float = setting(
        1.0, "Simulated seconds for each wall second; 0 is as fast as possible.", least=0
    )
    command_timeout: float = setting(
        0.0, "When a velocity, effort or wrench stops if not renewed [s]; 0 is never.", least=0
    )
    speed_override: float = setting(1.0, "Scales the speed of motion profiles.", least=0)
    paused: bool = setting(False, "Start paused.")
    reliable_commands: bool = setting(True, "If false, best-effort publishers are heard too.")
    record: str = setting("", "A new MCAP file to record the published topics to.")
    bridge_port: int = setting(0, "The Unity bridge's TCP port; 0 is none.", least=0, most=65535)
    bridge_host: str = setting("127.0.0.1", "The address on which the Unity bridge listens.")


def read_scene(
    options: Options, source: str | bytes, others: Mapping[str, RobotOptions], namespace: str
) -> tuple[Model, list[Robot]]:
    """Return the model of all that the options ask for, and the robots in it.

    Args:
        options: The node's.
        source: The first robot's file or text.
        others: The other robots, by name.
        namespace: The node's.
    """

    world = World(options.world, options.package_paths)

    def read(own: RobotOptions, source: str | bytes, namespace: str) -> Robot:
        inside = world.hand_over(source)
        robot = read_robot(
            world.source if inside else source,
            floating=_FLOATING[own.floating.lower()],
            ground=options.ground,
            in_world=bool(options.world),
            controllers_files=[own.controllers_file] if own.controllers_file else [],
            gz_bridge_file=own.gz_bridge_file,
            namespace=namespace,
            articulation=inside or own.articulation or None,
            package_paths=options.package_paths,
            xacro_args=_assignments("xacro_args", own.xacro_args),
            variants=_assignments("variants", own.variants),
        )
        return world.own_notes(robot) if inside else robot

    robots = [read(options, source, namespace)]
    for name, own in others.items():
        check_name(name)
        if not own.model:
            raise InputError(f"The robot {name!r} has no file. Set {name}.model.")
        robot = read(own, own.model, full_name(name, namespace))
        robots.append(replace(robot, name=name, prefix=f"{name}/", namespace=name))
    pose = _pose(options.base_pose)
    model = first_scene(robots[0], pose=pose, ground=options.ground, world=world.model)
    for robot, own in zip(robots[1:], others.values(), strict=True):
        model = joined(model, robot, _pose(own.base_pose))
    return model, robots


def _assignments(parameter: str, words: tuple[str, ...]) -> dict[str, str]:
    for word in words:
        if ":=" not in word:
            raise InputError(f"{parameter} has {word!r}. Write name:=value.")
    return dict(word.split(":=", 1) for word in words)


def _pose(words: tuple[str, ...]) -> Frame | None:
    if not words:
        return None
    try:
        x, y, z, roll, pitch, yaw = [*map(float, words), *[0.0] * 3 * (len(words) == 3)]
        return Frame.from_rpy((x, y, z), (roll, pitch, yaw))
    except ValueError:
        raise InputError(
            f"base_pose is {' '.join(words)!r}. Give x y z, or x y z roll pitch yaw, in m and rad."
        ) from None


def start(options: Options, model: Model, clock: Callable[[], float], warn: Warn) -> Runner:
    """Return the live simulation, not yet compiled."""
    return start_live(
        model,
        kinematic=options.kinematic,
        passive=options.passive,
        dt=options.dt,
        integrator=options.integrator or None,
        backend=options.backend or None,
        speed_override=options.speed_override,
        real_time_factor=options.real_time_factor or math.inf,
        command_timeout=options.command_timeout or math.inf,
        clock=clock,
        warn=warn,
    )

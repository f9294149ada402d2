"""The node's own parameters, and the model and the simulation that they ask for."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

from articulated_sim.errors import InputError
from articulated_sim.formats.files import load
from articulated_sim.model.frame import Frame
from articulated_sim.model.ground import with_ground
from articulated_sim.model.model import Model
from articulated_sim.model.scene import place
from articulated_sim.runtime.commands import Warn
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.starting import start_live
from articulated_sim.runtime.topics.settings import setting

_FLOATING = {"auto": None, "true": True, "false": False}


@dataclass(frozen=True, kw_only=True)
class Options:
    """Each field carries its description. The topics' parameters are those of `Settings`."""

    model: str = setting("", "A file or an example. If empty, robot_description is used.")
    robot_description: str = setting("", "If model is empty, its text; or else see the topic.")
    articulation: str = setting("", "Which one of a Unity scene to load. If empty, all.")
    floating: str = setting("auto", "Whether the base is free: true, false, or auto for the file.")
    ground: bool = setting(False, "Add a floor, and start the model resting on it.")
    base_pose: tuple[str, ...] = setting((), "Where the model stands: x y z [roll pitch yaw].")
    xacro_args: tuple[str, ...] = setting((), "A xacro file's arguments, as name:=value.")
    variants: tuple[str, ...] = setting((), "A USD stage's variants, as set:=name.")
    package_paths: tuple[str, ...] = setting((), "More folders in which to look for packages.")
    passive: bool = setting(False, "Add no drives: joints without one swing freely.")
    kinematic: bool = setting(False, "Move the joints as commanded, with no masses or forces.")
    dt: float = setting(0.001, "The step [s].", least=1e-7, most=1.0)
    integrator: str = setting("", "euler, midpoint or rk4. If empty, chosen for the model.")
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

    def __post_init__(self) -> None:
        if self.floating.lower() not in _FLOATING:
            raise InputError(f"floating is {self.floating!r}. Give true, false or auto.")


def read_model(options: Options, source: str | bytes) -> Model:
    """Return the model in a file or a text, as the options want it read and placed."""
    model = load(
        source,
        floating=_FLOATING[options.floating.lower()],
        articulation=options.articulation or None,
        package_paths=options.package_paths,
        xacro_args=_assignments("xacro_args", options.xacro_args),
        variants=_assignments("variants", options.variants),
    )
    if options.base_pose:
        model = place(None, model, pose=_pose(options.base_pose)).replace(name=model.name)
    return with_ground(model) if options.ground else model


def _assignments(parameter: str, words: tuple[str, ...]) -> dict[str, str]:
    for word in words:
        if ":=" not in word:
            raise InputError(f"{parameter} has {word!r}. Write name:=value.")
    return dict(word.split(":=", 1) for word in words)


def _pose(words: tuple[str, ...]) -> Frame:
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

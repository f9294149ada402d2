"""The arguments that commands share, and what they lead to: a model, and a simulation of it."""

from __future__ import annotations

import argparse
import math
import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from articulated_sim._text import ANGLES, LENGTHS, amount
from articulated_sim.cli.terminal import tell, tell_warnings
from articulated_sim.errors import InputError
from articulated_sim.formats.examples import example_paths
from articulated_sim.formats.files import load
from articulated_sim.model.ground import with_ground
from articulated_sim.model.model import Model

if TYPE_CHECKING:
    from articulated_sim.runtime.runner import Runner

# What `add_simulation_arguments` adds; `start_live` and the node have the same names for them.
SIMULATION_FLAGS = ("dt", "passive", "kinematic", "speed_override", "integrator", "backend")


def number(text: str) -> float:
    """Return the number in a text, or NaN if it is none."""
    try:
        return float(text)
    except ValueError:
        return math.nan


def positive(text: str) -> float:
    """The type of an argument that is a finite number above zero."""
    if not 0 < (value := number(text)) < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive number, such as 0.5")
    return value


def assignment(text: str) -> tuple[str, str]:
    """The type of a NAME=VALUE argument; ROS's NAME:=VALUE is the same."""
    name, sign, value = text.partition(":=" if ":=" in text else "=")
    if not (name and sign):
        raise argparse.ArgumentTypeError(f"{text!r} is not of the form NAME=VALUE")
    return name, value


def add_model_arguments(parser: argparse.ArgumentParser, metavar: str = "MODEL") -> None:
    """Add the model, and the options of reading it."""
    parser.add_argument(
        "model", metavar=metavar, help=f"a file, or an example: {', '.join(example_paths())}"
    )
    group = parser.add_argument_group("reading the model")
    base = group.add_mutually_exclusive_group()
    for flag, value, effect in ("--floating", True, "free"), ("--fixed", False, "fix"):
        base.add_argument(
            flag,
            dest="floating",
            action="store_const",
            const=value,
            help=f"{effect} the base, whatever the file says",
        )
    group.add_argument(
        "--ground",
        action="store_true",
        help="add a floor and rest the model on it; to stand or drive, a URDF needs --floating too",
    )
    group.add_argument(
        "--package-path",
        action="append",
        default=[],
        metavar="FOLDER",
        help="where else to look for ROS packages or Unity assets; may be repeated",
    )
    group.add_argument(
        "--xacro-arg",
        action="append",
        default=[],
        type=assignment,
        metavar="NAME=VALUE",
        help="an argument of a xacro file; may be repeated",
    )
    group.add_argument(
        "--articulation", metavar="NAME", help="the one to read of a Unity scene or an SDF world"
    )
    group.add_argument(
        "--variant",
        action="append",
        default=[],
        type=assignment,
        metavar="SET=NAME",
        help="the variant to choose in a USD stage; may be repeated",
    )


def load_model(args: argparse.Namespace) -> Model:
    """Return the model that `add_model_arguments` asked for."""
    model = load(args.model, **reading_options(args))
    return with_ground(model) if args.ground else model


def reading_options(args: argparse.Namespace) -> dict[str, Any]:
    """Return the keywords of `load` that `add_model_arguments` asked for."""
    return {
        "floating": args.floating,
        "package_paths": args.package_path,
        "xacro_args": dict(args.xacro_arg),
        "articulation": args.articulation,
        "variants": dict(args.variant),
    }


def add_robot_arguments(parser: argparse.ArgumentParser) -> None:
    """Add what surrounds and controls a robot that has topics."""
    parser.add_argument("--world", metavar="FILE", help="what surrounds it, in any model format")
    parser.add_argument(
        "--base-pose", metavar="POSE", help="where it stands: 'x y z' or 'x y z roll pitch yaw'"
    )
    parser.add_argument(
        "--controllers-file",
        metavar="FILE",
        help="ros2_control's YAML (default: the one that the model's plugin names)",
    )
    parser.add_argument(
        "--gz-bridge-file", metavar="FILE", help="ros_gz_bridge's YAML, which renames topics"
    )


def scene_parameters(args: argparse.Namespace) -> dict[str, Any]:
    """Return those of the node's parameters that the model's and the robot's arguments give."""
    same = "model", "articulation", "ground", "world", "controllers_file", "gz_bridge_file"
    parameters = {name: getattr(args, name) for name in same} | {
        "base_pose": args.base_pose and tuple(args.base_pose.split()),
        "floating": args.floating is not None and str(args.floating).lower(),
        "package_paths": tuple(args.package_path),
        "xacro_args": tuple(f"{name}:={value}" for name, value in args.xacro_arg),
        "variants": tuple(f"{name}:={value}" for name, value in args.variant),
    }
    return {name: value for name, value in parameters.items() if value}


def add_fit_arguments(parser: argparse.ArgumentParser) -> Any:
    """Add the choice of what to identify, and return its group."""
    group = parser.add_argument_group("what is fitted")
    group.add_argument(
        "--fit",
        metavar="WHAT",
        help="any of inertia,friction,armature, or none (default: all; with a payload, no inertia)",
    )
    group.add_argument("--payload", metavar="LINK", help="the link that carries an unknown load")
    return group


def fit_options(args: argparse.Namespace) -> dict[str, Any]:
    words = None if args.fit is None else args.fit.replace(",", " ").split()
    return {"fit": [] if words == ["none"] else words, "payload": args.payload}


def add_simulation_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of the engine."""
    group = parser.add_argument_group("simulating")
    group.add_argument(
        "--dt", type=positive, default=0.001, metavar="S", help="the step (default: 0.001)"
    )
    mode = group.add_mutually_exclusive_group()
    mode.add_argument(
        "--passive", action="store_true", help="add no drives: joints without one swing freely"
    )
    mode.add_argument(
        "--kinematic",
        action="store_true",
        help="move the driven joints as commanded, with no masses or forces",
    )
    group.add_argument(
        "--speed-override",
        type=float,
        default=1.0,
        metavar="X",
        help="how fast time runs for the model's motion profiles; 0 pauses them (default: 1)",
    )
    group.add_argument(
        "--integrator",
        choices=("euler", "midpoint", "rk4"),
        help="default: midpoint, or euler on the NumPy back end",
    )
    group.add_argument(
        "--backend", choices=("numba", "numpy"), help="default: numba, if llvmlite is installed"
    )


def start_simulation(model: Model, args: argparse.Namespace, **options: Any) -> Runner:
    """Return the compiled simulation that the arguments ask for, and print what it assumes."""
    from articulated_sim.runtime.starting import start_live

    options |= {name: getattr(args, name) for name in SIMULATION_FLAGS}
    live = start_live(model, warn=lambda text: tell(f"warning: {text}"), **options)
    tell_warnings(live.plant.findings)
    if live.sim:
        live.sim.compile()
    return live


def joint_values(model: Model, texts: Iterable[str], flag: str) -> dict[str, float]:
    """Return JOINT=VALUE arguments by name, in rad or m; a value may end in a unit."""
    values = {}
    for text in texts:
        name, sign, value = text.rpartition("=")
        if not sign:
            raise InputError(f"{flag} is {text!r}. Write JOINT=VALUE.")
        if name in values:
            raise InputError(f"{flag} names {name!r} twice. Give it one value.")
        turns = model.dof_turns[model.dof_index(name)]
        values[name] = amount(value, turns=turns)
        if not math.isfinite(values[name]):
            raise InputError(
                f"{flag} for {name!r} is {value!r}. Give a finite number such as 0.5, "
                f"which may end in a unit: {', '.join(ANGLES if turns else LENGTHS)}."
            )
    return values


def check_distinct(source: str, *outputs: str | None) -> None:
    """Refuse outputs that would overwrite the `source` file or each other."""
    taken = {os.path.realpath(example_paths().get(source, source)), os.path.realpath(source)}
    for output in filter(None, outputs):
        if (path := os.path.realpath(output)) in taken:
            raise InputError(f"{output} is already an input or an output. Choose another name.")
        taken.add(path)

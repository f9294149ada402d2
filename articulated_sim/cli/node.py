"""Run a model as a ROS 2 node."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from articulated_sim.cli import options
from articulated_sim.cli.failures import guarded


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model_arguments(parser)
    options.add_robot_arguments(parser)
    parser.add_argument(
        "--bridge-port", type=int, metavar="N", help="serve Unity too; its default port is 10000"
    )
    options.add_simulation_arguments(parser)
    parser.epilog = "ROS's arguments come last, and set any parameter: --ros-args -p paused:=true"
    parser.set_defaults(ros_args=[])


def execute(args: argparse.Namespace) -> int:
    flags = {name: getattr(args, name) for name in ("bridge_port", *options.SIMULATION_FLAGS)}
    given = {name: value for name, value in flags.items() if value is not None}
    return _start(args.ros_args, options.scene_parameters(args) | given)


def sim_node() -> int:
    """The executable that launch files start. It takes ROS's arguments."""
    return guarded(lambda: _start(sys.argv[1:], {}))


def demo_node() -> int:
    """The executable that swings the joints in demo.launch.xml."""
    from articulated_sim.ros.demo import run_demo

    return guarded(lambda: run_demo(sys.argv[1:]))


def _start(ros_args: Sequence[str], parameters: Mapping[str, Any]) -> int:
    from articulated_sim.bridge.server import Bridge
    from articulated_sim.ros.program import run_node

    return run_node(ros_args, parameters, Bridge)

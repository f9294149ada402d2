"""Running a node as a program: ROS's arguments, and signals."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from articulated_sim._optional import require
from articulated_sim.errors import InputError
from articulated_sim.ros.signals import Signals, caught_signals

if TYPE_CHECKING:
    from articulated_sim.ros.node import Bridge


def run_node(argv: Sequence[str], parameters: Mapping[str, Any], bridge: Bridge) -> int:
    """Run the node until it is interrupted, and return the exit status.

    Args:
        argv: ROS's arguments, which may follow a model.
        parameters: Values that count unless `argv` gives others.
        bridge: What starts the Unity bridge, if the parameter bridge_port asks for it.
    """

    def serve(signals: Signals, words: list[str]) -> None:
        from articulated_sim.ros.node import SimNode

        if len(words) > 1 or any(word.startswith("-") for word in words):
            raise InputError(
                f"Cannot use the arguments {' '.join(words)}. "
                "Give [MODEL] [--ros-args -p NAME:=VALUE ...], or run: articulated-sim node --help"
            )
        with SimNode({**parameters, **dict(zip(["model"], words, strict=False))}) as node:
            node.open(bridge, signals).player.run()

    return run_program(argv, serve)


def run_program(argv: Sequence[str], body: Callable[[Signals, list[str]], None]) -> int:
    """Call `body` with ROS started, and return 0 once it ends or is interrupted.

    It gets the arguments that are not ROS's.
    """
    with suppress(KeyboardInterrupt), caught_signals() as signals, _ros_started(argv) as words:
        body(signals, words)
    return 0


def require_rclpy() -> Any:
    """Return rclpy, or say how to get it."""
    return require("rclpy", purpose="ROS 2, unless a ROS install is sourced,", extra="ros")


@contextmanager
def _ros_started(argv: Sequence[str]) -> Iterator[list[str]]:
    rclpy = require_rclpy()
    args = ["sim_node", *argv]
    try:
        rclpy.init(args=args, signal_handler_options=rclpy.SignalHandlerOptions.NO)
    except RuntimeError as error:
        reason = re.sub(r", at \S+:\d+", "", str(error))
        raise InputError(f"ROS cannot start with these arguments: {reason}") from None
    try:
        yield rclpy.utilities.remove_ros_args(args)[1:]
    finally:
        rclpy.shutdown()

"""Run a model for Unity's ROS-TCP-Connector, with no ROS install."""

from __future__ import annotations

import argparse
import dataclasses
import math
import signal
from typing import Any

from articulated_sim.cli import options
from articulated_sim.cli.terminal import headline, say, tell, tell_warnings
from articulated_sim.errors import InputError
from articulated_sim.runtime.topics.settings import Settings

_UNITY_TICK = 0.02  # Unity's default fixed timestep [s]
_SETTINGS = [field for field in dataclasses.fields(Settings) if field.name != "steps_per_call"]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_model_arguments(parser)
    options.add_robot_arguments(parser)
    parser.add_argument(
        "--port", type=int, default=10000, metavar="N", help="default: 10000; 0 takes a free one"
    )
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        metavar="ADDRESS",
        help="default: 127.0.0.1, this machine only; the protocol has no authentication",
    )
    group = parser.add_argument_group("time")
    pace = group.add_mutually_exclusive_group()
    pace.add_argument(
        "--lock-step", action="store_true", help="move only when a client calls the step service"
    )
    pace.add_argument(
        "--real-time-factor",
        type=_unbounded_at_zero,
        default=1.0,
        metavar="X",
        help="default: 1; 0 is as fast as possible",
    )
    group.add_argument(
        "--tick",
        type=options.positive,
        metavar="S",
        help=f"how far one step call goes (default: one step; in lock-step {_UNITY_TICK})",
    )
    group.add_argument(
        "--command-timeout",
        type=_unbounded_at_zero,
        default=math.inf,
        metavar="S",
        help="stop a velocity, effort or wrench that is not repeated for this long; 0 is never",
    )
    options.add_simulation_arguments(parser)
    group = parser.add_argument_group("topics")
    for field in _SETTINGS:
        flag, meaning = f"--{field.name.replace('_', '-')}", field.metadata["description"]
        group.add_argument(flag, help=meaning, **_flag_kind(field.default))


def execute(args: argparse.Namespace) -> int:
    from articulated_sim.bridge.catalog import make_codec
    from articulated_sim.bridge.server import Bridge
    from articulated_sim.ros.options import Options, read_scene
    from articulated_sim.runtime.scene import Scene
    from articulated_sim.runtime.topics.endpoint import Endpoint

    settings, codec = _settings(args), make_codec()
    model, robots = read_scene(Options(**options.scene_parameters(args)), args.model, {}, "/")
    live = options.start_simulation(
        model, args, real_time_factor=args.real_time_factor, command_timeout=args.command_timeout
    )
    if args.lock_step:
        live.pause()
    endpoint = Endpoint(
        live,
        codec,
        settings,
        scene=Scene(live, robots, passive=args.passive),
        warn=lambda text: tell(f"warning: {text}"),
        report_failure=lambda text: tell(f"error: {text}"),
    )
    tell_warnings(endpoint.findings)
    with Bridge(endpoint, host=args.host, port=args.port) as bridge:
        for number in signal.SIGINT, signal.SIGTERM:
            signal.signal(number, lambda *_: endpoint.player.stop())
        pace = f", in lock-step ticks of {settings.steps_per_call * args.dt:g} s" * args.lock_step
        say(headline(model))
        print(f"Listening on {bridge.host}, port {bridge.port}{pace}. Ctrl-C stops.", flush=True)
        endpoint.player.run()
    return 0


def _unbounded_at_zero(text: str) -> float:
    """The type of an argument that is positive, or 0 for no bound as in the node's parameters."""
    return math.inf if options.number(text) == 0 else options.positive(text)


def _flag_kind(default: object) -> dict[str, Any]:
    if isinstance(default, bool):
        return {"action": argparse.BooleanOptionalAction}
    if isinstance(default, tuple):
        return {
            "type": lambda text: tuple(filter(None, map(str.strip, text.split(",")))),
            "metavar": "NAME,NAME",
        }
    if isinstance(default, str):
        return {"metavar": "TEXT"}
    return {"type": float, "metavar": "X"}  # `Settings` checks its range


def _settings(args: argparse.Namespace) -> Settings:
    tick = args.tick or (_UNITY_TICK if args.lock_step else args.dt)
    steps = tick / args.dt
    if not 0.5 < steps < 1e9 or abs(steps - round(steps)) > 1e-6:
        raise InputError(
            f"A tick of {tick:g} s is {steps:g} steps of {args.dt:g} s. "
            "Give a --tick that is a whole number of steps, or another --dt."
        )
    values: dict[str, Any] = {"publish_rate": 1 / tick} if args.lock_step else {}
    for field in _SETTINGS:
        if (value := getattr(args, field.name)) is not None:
            values[field.name] = value
    return Settings(steps_per_call=round(steps), **values)

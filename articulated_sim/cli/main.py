"""The ``articulated-sim`` command.

A command is a module of this package. The first line of its docstring is its help, and it has
``add_arguments(parser)`` and ``execute(args)``, which returns the exit code. Every command is
imported to build the parser, so each imports its heavy parts inside `execute`.
"""

from __future__ import annotations

import argparse
import importlib
import sys
from collections.abc import Sequence

from articulated_sim import __version__
from articulated_sim.cli.failures import WRONG_CALL, guarded

COMMANDS = ("run", "check", "convert", "size", "identify", "excite", "node", "bridge", "mcp")


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command; return 0, 1 for a model or run that fails, or 2 for a wrong call."""
    parser = make_parser()
    words = list(sys.argv[1:] if argv is None else argv)
    if not words:
        parser.print_help(sys.stderr)
        return WRONG_CALL
    # ROS has a grammar of its own, from its flag to the end of the line.
    own = words.index("--ros-args") if "--ros-args" in words[1:] else len(words)
    args = parser.parse_args(words[:own])
    if words[own:]:
        if not hasattr(args, "ros_args"):
            parser.error("only the node command takes --ros-args")
        args.ros_args = words[own:]
    return guarded(lambda: args.execute(args))


def make_parser() -> argparse.ArgumentParser:
    """Return the parser of every command."""
    parser = argparse.ArgumentParser(
        prog="articulated-sim",
        description="Simulate machines from URDF, SDF, xacro, MJCF, Unity, USD, glTF and JSON.",
        epilog="Try: articulated-sim run arm --target elbow=45deg",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        module = importlib.import_module(f"articulated_sim.cli.{name}")
        summary = (module.__doc__ or "").partition("\n")[0]
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    return parser

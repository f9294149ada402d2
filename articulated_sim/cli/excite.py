"""Design a motion to log for identify, within the joints' limits."""

from __future__ import annotations

import argparse

from articulated_sim.cli.options import (
    add_fit_arguments,
    add_model_arguments,
    check_distinct,
    fit_options,
    load_model,
    positive,
)
from articulated_sim.cli.terminal import say, tell_warnings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("out", metavar="OUT", help="the CSV file to write")
    add_fit_arguments(parser)
    group = parser.add_argument_group("the motion")
    for flag, default, unit, text in (
        ("--duration", 20.0, "S", "how long it lasts (default: 20)"),
        ("--dt", 0.01, "S", "between its rows (default: 0.01)"),
        ("--speed", None, "X", "the most for any axis (default: 2 rad/s or 0.5 m/s)"),
    ):
        group.add_argument(flag, type=positive, default=default, metavar=unit, help=text)
    group.add_argument("--seed", type=int, default=0, help="another gives another motion")


def execute(args: argparse.Namespace) -> int:
    from articulated_sim.identification.excitation import excite

    check_distinct(args.model, args.out)
    model = load_model(args)
    tell_warnings(model.notes)
    options = {name: getattr(args, name) for name in ("duration", "dt", "speed", "seed")}
    excite(model, **options, **fit_options(args)).save(args.out)
    say(f"Wrote {args.out}")
    return 0

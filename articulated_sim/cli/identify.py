"""Fit a model's inertias, friction and payload to logs of the real machine."""

from __future__ import annotations

import argparse
import json

from articulated_sim._optional import require
from articulated_sim.cli.options import (
    add_fit_arguments,
    add_model_arguments,
    assignment,
    check_distinct,
    fit_options,
    joint_values,
    load_model,
    positive,
)
from articulated_sim.cli.terminal import paragraph, say, tell, tell_warnings
from articulated_sim.formats.files import save


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("logs", nargs="+", metavar="LOG", help="a CSV or MCAP file, or a ROS bag")
    group = add_fit_arguments(parser)
    group.add_argument(
        "--held-out",
        type=positive,
        default=0.25,
        metavar="SHARE",
        help="the end of each log that judges the fit, and is not fitted (default: 0.25)",
    )
    group = parser.add_argument_group("reading the logs")
    group.add_argument(
        "--name",
        action="append",
        default=[],
        type=assignment,
        metavar="LOGGED=JOINT",
        help="a joint that the log calls otherwise; may be repeated",
    )
    group.add_argument(
        "--hold",
        action="append",
        default=[],
        metavar="JOINT=VALUE",
        help="where a joint that the log lacks stood; may be repeated",
    )
    group.add_argument("--topic", help="the one to read of a bag (default: its joint_states)")
    group.add_argument(
        "--cutoff", type=positive, metavar="HZ", help="above this is noise (default: by the motion)"
    )
    group = parser.add_argument_group("results")
    group.add_argument("--out", metavar="FILE", help="the fitted model, in any format of convert")
    group.add_argument("--report", metavar="FILE", help="a .html file with charts, or a .json file")
    group.add_argument("--json", action="store_true", help="print JSON, for programs")


def execute(args: argparse.Namespace) -> int:
    from articulated_sim.identification.fitting import identify
    from articulated_sim.identification.result import check_ending

    for source in args.model, *args.logs:
        check_distinct(source, args.out, args.report)
    if args.report and check_ending(args.report) == ".html":
        require("matplotlib", purpose="An HTML report", extra="plot")
    model = load_model(args)
    tell_warnings(model.notes)
    fit = identify(
        model,
        args.logs,
        **fit_options(args),
        names=dict(args.name),
        hold=joint_values(model, args.hold, "--hold"),
        topic=args.topic,
        held_out=args.held_out,
        cutoff=args.cutoff,
    )
    for finding in fit.findings:
        tell(paragraph(finding))
    if args.json:
        print(json.dumps(fit.to_dict(), indent=2))
    else:
        say(fit.table() + "\n" * bool(args.out or args.report))
    wrote = tell if args.json else say
    if args.out:
        for loss in save(fit.model, args.out):
            tell(paragraph(loss))
        wrote(f"Wrote {args.out}")
    if args.report:
        fit.save(args.report)
        wrote(f"Wrote {args.report}")
    return 0

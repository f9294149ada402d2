"""Size a mechanism's drives for a cycle of motion."""

from __future__ import annotations

import argparse
import json
import math
import os
from typing import TYPE_CHECKING

from articulated_sim._text import file_stem
from articulated_sim.cli.options import add_model_arguments, check_distinct, load_model
from articulated_sim.cli.terminal import paragraph, progress_bar, say, tell
from articulated_sim.errors import InputError, MissingDependencyError

if TYPE_CHECKING:
    from articulated_sim.mechanism.forces.loads import Load, Payload
    from articulated_sim.mechanism.sizing.motor import Motor

_ENDINGS = (".csv", ".json", ".html")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument(
        "--cycle", required=True, metavar="FILE", help="waypoints in JSON or CSV, or a timed CSV"
    )
    group = parser.add_argument_group("conditions, on top of the cycle's own")
    for flag, metavar, text in (
        ("--payload", "LINK=KG", "a mass at a link's origin"),
        ("--load", "LINK=X,Y,Z", "a force at a link's origin, in world axes [N]"),
        ("--motor", "[JOINT=]FILE", "a motor and its gear in JSON, for one drive or for all"),
    ):
        group.add_argument(
            flag, action="append", default=[], metavar=metavar, help=f"{text}; may be repeated"
        )
    group.add_argument("--gravity", metavar="X,Y,Z", help="in place of the model's [m/s^2]")
    group = parser.add_argument_group("results")
    group.add_argument("--bearings", action="store_true", help="add every joint's bearing load")
    group.add_argument("--json", action="store_true", help="print JSON, for programs")
    files = group.add_mutually_exclusive_group()
    files.add_argument(
        "--out",
        action="append",
        metavar="FILE",
        help="a .csv, .json or .html file, or a folder or a name without an ending for all three; "
        "may be repeated (default: the model's name, then _sizing)",
    )
    files.add_argument("--no-files", action="store_true", help="only print")


def execute(args: argparse.Namespace) -> int:
    from dataclasses import replace

    from articulated_sim.mechanism import Mechanism, read_cycle, size

    model = load_model(args)
    outputs = [] if args.no_files else _outputs(args.out, model.name)
    for source in args.model, args.cycle, *(text.rpartition("=")[2] for text in args.motor):
        check_distinct(source, *outputs)
    mechanism = Mechanism(model)
    cycle = read_cycle(args.cycle, mechanism)
    if args.gravity:
        cycle = replace(cycle, gravity=_numbers("--gravity", args.gravity, 3))
    with progress_bar(len(cycle.times), "samples") as bar:
        sizing = size(
            mechanism,
            cycle,
            loads=_loads(args),
            motors=_motors(args.motor, mechanism.driven),
            bearings=args.bearings,
            progress=lambda _: bar.update(),
        )
    for finding in sizing.findings:
        tell(paragraph(finding))
    if args.json:
        print(json.dumps(sizing.to_dict(), indent=2))
    else:
        say(sizing.table() + "\n" * bool(outputs))
    for path in outputs:
        sizing.save(path)
        (tell if args.json else say)(f"Wrote {path}")
    return 0 if all(drive.determined for drive in sizing.drives.values()) else 1


def _outputs(given: list[str] | None, model_name: str) -> list[str]:
    from articulated_sim.mechanism.sizing.export import writer_for

    default = file_stem(model_name) + "_sizing"
    paths = []
    for name in given or [default]:
        if given and (os.path.isdir(name) or name.endswith(os.sep)):
            name = os.path.join(name, default)
        if os.path.splitext(name)[1]:
            writer_for(name)
            paths.append(name)
            continue
        for path in (name + ending for ending in _ENDINGS):
            try:
                writer_for(path)
                paths.append(path)
            except MissingDependencyError as error:
                tell(f"warning: {path} is not written. {error}")
    return paths


def _loads(args: argparse.Namespace) -> list[Load | Payload]:
    from articulated_sim.mechanism import Load, Payload

    loads: list[Load | Payload] = []
    for flag, texts in ("--payload", args.payload), ("--load", args.load):
        for text in texts:
            link, _, value = text.rpartition("=")
            if not link:
                raise InputError(f"{flag} is {text!r}. Put the link's name and = before the value.")
            if flag == "--load":
                loads.append(Load(link, force=_numbers(flag, value, 3)))
            else:
                loads.append(Payload(link, *_numbers(flag, value.removesuffix("kg"), 1)))
    return loads


def _motors(texts: list[str], drives: tuple[str, ...]) -> dict[str, Motor]:
    from articulated_sim.mechanism.sizing.cycle_file import read_motor

    common, named = {}, {}
    for text in texts:
        name, _, path = ("", "", text) if os.path.isfile(text) else text.partition("=")
        if name and path:
            named[name] = read_motor(path)
        else:
            common = dict.fromkeys(drives, read_motor(text))
    return {**common, **named}


def _numbers(flag: str, text: str, count: int) -> tuple:
    try:
        numbers = tuple(float(word) for word in text.split(","))
    except ValueError:
        numbers = ()
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        example = "0,0,-9.81" if count == 3 else "2.5"
        raise InputError(f"{flag} has the value {text!r}. Give one such as {example}.")
    return numbers

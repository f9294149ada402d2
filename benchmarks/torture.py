"""Other people's robots are dropped, left lying, driven into their limits, and shaken.

Each takes every scenario at 1, 2 and 5 ms, alone and in MuJoCo, and at one of those in a batch.
"""

import argparse
import sys
from collections import Counter
from itertools import product
from pathlib import Path

import mujoco
import numpy as np

from benchmarks.support.mujoco_torture import in_mujoco
from benchmarks.support.timing import print_table
from benchmarks.support.torture import KINDS, SCENARIOS, STEPS, Trial, robots

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
HEADER = [
    "Robot",
    "Bad runs",
    *(kind.capitalize() for kind in KINDS),
    "Unconverged",
    "Penetration, m",
    "Worst step, medians",
    "MuJoCo's bad runs",
]
TOTALS = ["Engine", "Runs", "Bad", "Not finite", "Gained in a step", "Gained over the run"]


def arguments():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.torture", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a part of a robot's path")
    parser.add_argument("--data", type=Path, default=DATA, help="the folder of robots")
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=SCENARIOS)
    parser.add_argument("--steps", nargs="+", type=float, default=STEPS, metavar="S")
    parser.add_argument("--seconds", type=float, default=0.4, help="of each run (default: 0.4)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--replays", type=int, default=1, help="to time the steps (default: 1)")
    parser.add_argument("--no-batch", action="store_true")
    parser.add_argument("--no-mujoco", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="describe each bad run at once")
    return parser.parse_args()


def torture(robot, args):
    """Return the outcomes of one robot's runs: alone, in a batch, and in MuJoCo."""
    alone, batched, theirs = [], [], []
    for (i, scenario), (k, dt) in product(enumerate(args.scenarios), enumerate(args.steps)):
        trial = Trial(robot, scenario, dt, args.seconds, args.seed)
        runs = [("alone", alone, trial.alone(args.replays))]
        if not args.no_batch and (i + len(robot.name)) % len(args.steps) == k:
            runs.append(("in a batch", batched, trial.in_batch()))
        for how, outcomes, outcome in runs:
            outcomes.append(outcome)
            if args.verbose and outcome.bad:
                print(f"{trial.name}, {how}: {outcome}", file=sys.stderr)
        if not args.no_mujoco and (outcome := in_mujoco(trial)):
            theirs.append(outcome)
    return alone, batched, theirs


def share_bad(outcomes):
    return f"{sum(bool(o.bad) for o in outcomes)} of {len(outcomes)}" if outcomes else ""


def row(name, alone, batched, theirs):
    ours, times = alone + batched, np.concatenate([outcome.times for outcome in alone])
    bad = sum((outcome.bad for outcome in ours), Counter())
    return [
        name,
        share_bad(ours),
        *(bad[kind] for kind in KINDS),
        sum(outcome.unconverged for outcome in ours),
        f"{max(outcome.penetration for outcome in ours):.1e}",
        float(times.max() / np.median(times)),
        share_bad(theirs),
    ]


def totals(engine, outcomes):
    flags = [(o.bad, o.bad["finite"], o.bad["energy"], o.surplus) for o in outcomes]
    return [engine, len(outcomes), *(sum(map(bool, column)) for column in zip(*flags, strict=True))]


def main():
    args = arguments()
    mujoco.set_mju_user_warning(lambda _: None)  # they are counted, and would fill a log file
    results = {robot.name: torture(robot, args) for robot in robots(args.data, args.names)}
    if not results:
        sys.exit(f"No such robot is in {args.data}. Give --data, or other names.")
    rows = [row(name, *outcomes) for name, outcomes in results.items()]
    print_table(f"Torture, in runs of {args.seconds:g} s: bad steps by kind", HEADER, rows)
    engines = ("ours, alone", "ours, in a batch", "MuJoCo")
    pooled = [[o for found in results.values() for o in found[k]] for k in range(len(engines))]
    rows = [totals(*pair) for pair in zip(engines, pooled, strict=True) if pair[1]]
    print_table(f"Torture: the runs of all {len(results)} robots", TOTALS, rows)


if __name__ == "__main__":
    main()

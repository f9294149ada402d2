"""Derivatives: their time beside MuJoCo's and Pinocchio's, and their error."""

from functools import partial

import mujoco
import numpy as np

from articulated_sim import Simulation
from benchmarks.support.differences import central_differences, disagreement
from benchmarks.support.linearized import CASES
from benchmarks.support.mujoco_twin import MujocoTwin
from benchmarks.support.pinocchio_slopes import PinocchioSlopes
from benchmarks.support.robots import ROBOTS, robot
from benchmarks.support.timing import fastest, print_table


def beside_mujoco(name, steps, *, plain=True):
    """Both give A, and B by the drives' targets. MuJoCo takes its quicker, one-sided way."""
    model = robot(name, plain=plain)
    sim, twin = Simulation(model), MujocoTwin(model)
    driven = tuple(twin.driven)
    twin.data.ctrl += np.random.default_rng(0).uniform(-0.02, 0.02, len(driven))
    sim.set_targets(dict(zip(driven, twin.data.ctrl, strict=True)))
    sim.step(steps)
    for _ in range(steps):
        mujoco.mj_step(twin.model, twin.data)
    states = 2 * twin.model.nv
    by_state, by_input = np.empty((states, states)), np.empty((states, twin.model.nu))
    arguments = twin.model, twin.data, 1e-6, False, by_state, by_input, None, None
    calls = {
        "ours": partial(sim.linearize, control="targets", inputs=driven),
        "theirs": partial(mujoco.mjd_transitionFD, *arguments),
    }
    ours, theirs = (1e6 * time for time in fastest(calls).values())
    return ours, theirs, theirs / ours


def beside_pinocchio(name):
    both = PinocchioSlopes(name)
    for query, error in both.disagreements().items():
        times = fastest({"ours": both.ours[query], "theirs": both.theirs[query]})
        ours, theirs = (1e6 * time for time in times.values())
        yield name, query, ours, theirs, theirs / ours, error


def beside_differences(name):
    make, size = CASES[name]
    sim = make()
    linear = sim.linearize()
    (by_state, by_input), unit = central_differences(sim, linear, size=size), np.eye(len(linear.A))
    errors = disagreement(linear.A - unit, by_state - unit), disagreement(linear.B, by_input)
    return name, len(linear.axes), 1e6 * fastest({"ours": sim.linearize})["ours"], *errors


def main():
    rows = [(name, *beside_mujoco(name, 20), *beside_mujoco(name, 0)) for name in ROBOTS]
    rows.append(
        (
            "Panda with its mimic joint",
            *(x for n in (20, 0) for x in beside_mujoco("Panda", n, plain=False)),
        )
    )
    header = ["Robot", "Moving", "MuJoCo", "Ratio", "First step", "MuJoCo", "Ratio"]
    print_table("linearize beside mjd_transitionFD, in us", header, rows)
    header = ["Robot", "Derivative", "Ours", "Pinocchio", "Ratio", "Disagreement"]
    rows = [row for name in ROBOTS for row in beside_pinocchio(name)]
    print_table("Derivatives of the dynamics, in us", header, rows)
    header = ["Model", "Axes", "Time [us]", "A - I", "B"]
    rows = [beside_differences(name) for name in CASES]
    print_table("linearize beside central differences", header, rows)


if __name__ == "__main__":
    main()

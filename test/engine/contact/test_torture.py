"""No step is unsafe, however other people's robots are treated."""

from itertools import product

import numpy as np
import pytest

import articulated_sim as asim
from benchmarks.support import torture

CASES = list(product(torture.SCENARIOS, torture.STEPS))
SECONDS = 0.4


@pytest.fixture(scope="module")
def robots(shared_data):
    return list(torture.robots(shared_data))


def bad_runs(robots, case, run, *, stride, shift=0):
    """Give a case to every robot whose turn it is, and describe the runs that had bad steps."""
    share = robots[(CASES.index(case) + shift) % stride :: stride]
    trials = (torture.Trial(robot, *case, SECONDS) for robot in share)
    return "\n".join(f"{trial.name}: {outcome}" for trial in trials if (outcome := run(trial)).bad)


def test_robots_of_every_format_take_part(robots):
    assert {robot.name.split("/")[0] for robot in robots} == set(torture.FOLDERS)
    assert len(robots) >= 130


@pytest.mark.parametrize(("scenario", "dt"), CASES)
def test_every_step_is_safe(robots, scenario, dt):
    # Each robot gets three of the twelve cases: three scenarios, each at another step.
    assert not (bad := bad_runs(robots, (scenario, dt), torture.Trial.alone, stride=4)), bad


@pytest.mark.parametrize(("scenario", "dt"), CASES)
def test_every_step_of_a_batch_is_safe(robots, scenario, dt):
    bad = bad_runs(robots, (scenario, dt), torture.Trial.in_batch, stride=12, shift=1)
    assert not bad, bad


@pytest.mark.parametrize("start", ["past its limits", "in the floor"])
def test_no_robot_is_frozen_by_a_start_that_it_cannot_keep(robots, start):
    frozen = []
    for robot in robots[1::6]:
        sim = asim.Simulation(robot.model("driven"), dt=2e-3)
        lower, upper = sim.parameters.lower, sim.parameters.upper
        if start == "in the floor":
            sim.positions[[name.endswith("/z") for name in sim.model.dof_names]] -= 0.05
        else:
            ranged = upper - lower < 20
            sim.positions[ranged] = upper[ranged] + 0.3 * (upper - lower)[ranged]
        sim.step(200)
        before = sim.positions.copy()
        sim.step(10)
        halted = not sim.converged and (sim.positions == before).all()
        if halted or (sim.positions > upper + 1e-3).any():
            frozen.append(robot.name)
    assert not frozen


class Faulty(asim.Simulation):
    """Writes a wrong value after its third step."""

    fault = None

    def step(self, steps=1):
        super().step(steps)
        if self.fault and round(self.time / self.dt) == 3:
            getattr(self, self.fault[0])[0] = self.fault[1]


@pytest.mark.parametrize(
    ("fault", "kinds"),
    [
        (None, set()),
        (("efforts", 2.001), {"effort"}),
        (("velocities", 1.0), {"energy"}),
        (("velocities", 3.001), {"energy", "speed"}),
    ],
)
def test_the_checks_find_a_planted_fault(fault, kinds):
    dof = asim.Dof(max_effort=2.0, max_velocity=3.0)
    slide = asim.Joint("slide", "prismatic", None, "cart", axis=(1, 0, 0), dofs=dof)
    cart = asim.Link("cart", inertia=asim.Inertia(1.0, moments=(1.0, 1.0, 1.0)))
    sim = Faulty(asim.Model("cart", [cart], [slide]))
    sim.fault = fault
    script = torture.Script(sim.positions, sim.velocities, np.zeros((3, 1)), np.ones((3, 1)))
    assert set(torture.judge(sim, script, lambda _: 0.0).bad) == kinds


def test_wheels_that_jam_in_the_floor_are_still_lifted_out_of_it(robots):
    (mir,) = (robot for robot in robots if robot.name.endswith("ds__mir.urdf"))  # friction 200
    sim = asim.Simulation(mir.model("driven"), dt=2e-3)
    sim.step(20)
    sim.positions += np.random.default_rng(0).uniform(-0.1, 0.1, len(sim.positions))
    sim.step(250)
    assert sim.penetration() < 1e-4

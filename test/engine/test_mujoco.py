"""Driven trajectories against MuJoCo's discrete integrator, which is our `euler`."""

import math

import numpy as np
import pytest
from engine.rigs import random_tree, with_each_dof
from numpy.testing import assert_allclose

from articulated_sim import Drive, Limit, Simulation
from benchmarks.support.mujoco_twin import MujocoTwin
from benchmarks.support.robots import ROBOTS, robot


def assert_same_trajectory(model, seed):
    sim, twin = Simulation(model, integrator="euler"), MujocoTwin(model, integrator="DISCRETE")
    entries = [model.dof_index(name) for name in twin.driven]
    start = sim.positions[entries]
    reach = np.random.default_rng(seed).uniform(-0.3, 0.3, len(entries))
    for share in np.sin(np.linspace(0.5, 3, 10)):
        twin.data.ctrl = sim.targets[entries] = start + share * reach
        sim.step(20)
        twin.step(20)
        theirs = [twin.data.joint(name).qpos[0] for name in twin.driven]
        assert_allclose(sim.positions[entries], theirs, rtol=0, atol=1e-8)
    assert abs(sim.positions[entries] - start).max() > 0.05
    if model.floating:
        assert_allclose(sim.positions[:3], twin.data.qpos[:3], rtol=0, atol=1e-8)


@pytest.mark.parametrize("name", ROBOTS)
def test_robots(name):
    unbounded = {"limit": Limit(), "max_effort": math.inf, "max_velocity": math.inf}
    assert_same_trajectory(with_each_dof(robot(name), lambda _: unbounded), 0)


@pytest.mark.parametrize("seed", range(6))
def test_random_trees_with_damping_and_armature(seed):
    rng = np.random.default_rng(seed)

    def laws(_):
        drive = Drive(stiffness=10 ** rng.uniform(1, 5), damping=rng.uniform(1, 100))
        return {"drive": drive, "damping": rng.uniform(0, 2), "armature": rng.uniform(0, 0.1)}

    model = random_tree(seed, types=("revolute", "prismatic", "universal", "fixed"))
    assert_same_trajectory(with_each_dof(model, laws), seed)

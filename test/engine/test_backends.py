"""The NumPy back end, against the kernels of a single world."""

import subprocess
import sys

import pytest
from engine.rigs import TREE_TYPES, busy_tree, random_tree, run
from numpy.testing import assert_allclose

from articulated_sim import (
    ArticulationError,
    Simulation,
    load,
    with_drives,
)
from benchmarks.support.mechanisms import crank_rocker

RESULTS = ("positions", "velocities", "efforts", "limit_efforts", "friction_efforts")


TREES = {
    "hinges and slides": lambda seed: busy_tree(seed),
    "floating": lambda seed: busy_tree(seed, floating=True),
    "mimic": lambda seed: busy_tree(seed, mimic=True),
    "every joint": lambda seed: busy_tree(seed, TREE_TYPES[1:]),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("tree", TREES)
def test_numpy_agrees_with_the_kernels(tree, seed):
    model = TREES[tree](seed)
    plain, compiled = Simulation(model, backend="numpy"), Simulation(model, integrator="euler")
    assert (plain.backend, compiled.backend) == ("numpy", "numba")
    limited = saturated = False
    for _ in range(8):
        run(plain, 0.02), run(compiled, 0.02)
        assert_allclose(plain.positions, compiled.positions, rtol=0, atol=1e-9)
        assert_allclose(plain.velocities, compiled.velocities, rtol=0, atol=1e-9)
        assert_allclose(plain.efforts, compiled.efforts, rtol=0, atol=1e-9 / plain.dt)
        limited |= plain.limit_efforts.any()
        saturated |= plain.saturated.any()
    assert limited
    assert saturated


def test_numpy_answers_queries_as_the_kernels_do():
    model = random_tree(5, floating=True)
    sims = [Simulation(model, backend=b, integrator="euler") for b in ("numpy", "numba")]
    for sim in sims:
        sim.link_wrenches[3] = 1, 2, 3, 4, 5, 6
        sim.step(10)
    queries = "link_poses mass_matrix gravity_forces coriolis_forces momentum energy"
    for query in queries.split():
        assert_allclose(*(getattr(sim, query)() for sim in sims), rtol=0, atol=1e-9, err_msg=query)
    assert_allclose(*(sim.jacobian("link8") for sim in sims), rtol=0, atol=1e-9)
    assert_allclose(*(sim.joint_wrench("joint2") for sim in sims), rtol=0, atol=1e-9)


def test_numpy_refuses_a_loop_and_says_what_to_use():
    with pytest.raises(ArticulationError, match=r"(?is)loop.*llvmlite"):
        Simulation(crank_rocker(), backend="numpy")


def test_without_llvmlite_a_urdf_runs_on_numpy_with_a_warning():
    script = """
import sys
sys.modules.update(llvmlite=None, trimesh=None)
import articulated_sim as asim
sim = asim.Simulation(asim.with_drives(asim.load("arm")))
sim.targets[0] += 0.1
sim.step(50)
print(sim.backend, sim.positions[0], *sim.findings)
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    compiled = Simulation(with_drives(load("arm")), integrator="euler")
    compiled.targets[0] += 0.1
    compiled.step(50)
    backend, position, *_ = done.stdout.split()
    assert (backend, float(position)) == ("numpy", pytest.approx(compiled.positions[0], abs=1e-9))
    assert "llvmlite" in (done.stderr + done.stdout).lower()

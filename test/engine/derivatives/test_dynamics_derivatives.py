"""The derivatives of the tree's dynamics, against Pinocchio's and against central differences."""

import numpy as np
import pinocchio as pin
import pytest
from engine.pinocchio_twin import PinocchioTwin
from engine.rigs import TREE_TYPES, random_tree, with_each_dof
from numpy.testing import assert_allclose

import articulated_sim as asim
from benchmarks.support.differences import disagreement, moved
from benchmarks.support.pinocchio_slopes import PinocchioSlopes
from benchmarks.support.robots import ROBOTS


@pytest.mark.parametrize("name", ROBOTS)
def test_the_benchmark_robots_agree_with_pinocchio(name):
    assert max(PinocchioSlopes(name).disagreements().values()) < 1e-9


@pytest.mark.parametrize("seed", range(4))
def test_random_trees_agree_with_pinocchio(seed):
    model = random_tree(seed, types=("revolute", "prismatic", "universal", "planar", "fixed"))
    sim, twin = asim.Simulation(model), PinocchioTwin.build(model)
    given, T = np.cos(np.arange(len(model.dofs))), twin.set_state(sim.positions, sim.velocities).T
    for ours, theirs in (
        (sim.inverse_dynamics_derivatives, pin.computeRNEADerivatives),
        (sim.forward_dynamics_derivatives, pin.computeABADerivatives),
    ):
        by_q, by_v, by_input = theirs(twin.model, twin.data, twin.q, twin.v, T @ given)
        by_input = np.triu(by_input) + np.triu(by_input, 1).T
        assert disagreement(ours(given), T.T @ np.array([by_q, by_v, by_input]) @ T) < 1e-9


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("query", ["inverse_dynamics", "forward_dynamics"])
def test_every_kind_of_joint_agrees_with_differences(seed, query):
    model = random_tree(seed, count=7, types=(*TREE_TYPES, "free"), floating=bool(seed % 2))
    model = with_each_dof(model, lambda dof: {"armature": 0.1}).with_link("link3", gravity=False)
    sim, size = asim.Simulation(model), 1e-5
    q, v, given = sim.positions.copy(), sim.velocities.copy(), np.sin(np.arange(len(model.dofs)))

    def result(change):
        sim.positions, sim.velocities = moved(model, q, change[0]), v + change[1]
        return getattr(sim, query)(given + change[2])

    ours = getattr(sim, f"{query}_derivatives")(given)
    changes = size * np.eye(3 * len(q)).reshape(-1, 3, len(q))
    slopes = np.array([result(change) - result(-change) for change in changes]) / (2 * size)
    assert disagreement(ours, slopes.reshape(3, len(q), -1).swapaxes(1, 2)) < 1e-8


@pytest.mark.parametrize("seed", range(4))
def test_the_regressor_times_the_inertias_is_the_inverse_dynamics(seed):
    model = random_tree(seed, types=(*TREE_TYPES, "free"), floating=bool(seed % 2))
    sim, given = asim.Simulation(model), np.sin(np.arange(len(model.dofs)))
    entries = (0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)
    values = [
        [x.mass, *np.multiply(x.mass, x.center), *x.matrix_about((0, 0, 0))[entries]]
        for x in (link.inertia for link in model.links)
    ]
    twin = PinocchioTwin.build(model).set_state(sim.positions, sim.velocities)
    efforts = np.tensordot(sim.inertial_regressor(given), values)
    assert_allclose(efforts, twin.inverse_dynamics(given), atol=1e-10)


def test_a_batch_has_each_worlds_own():
    model = asim.load("double_pendulum")
    batch, sim = asim.Batch(model, worlds=3), asim.Simulation(model)
    batch.positions, batch.velocities, given = np.random.default_rng(0).normal(size=(3, 3, 2)) / 2
    batch.masses[2] *= 2
    sim.positions, sim.velocities, sim.masses = (
        batch.positions[2],
        batch.velocities[2],
        batch.masses[2],
    )
    assert_allclose(
        batch.forward_dynamics_derivatives(given)[2], sim.forward_dynamics_derivatives(given[2])
    )


def test_bad_input_is_named():
    sim = asim.Simulation(asim.load("arm"))
    with pytest.raises(asim.InputError, match="accelerations is nan for 'shoulder_pan'"):
        sim.inverse_dynamics_derivatives(np.full(len(sim.positions), np.nan))
    with pytest.raises(asim.InputError, match=r"efforts has shape \(2,\)"):
        sim.forward_dynamics_derivatives(np.zeros(2))

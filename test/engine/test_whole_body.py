"""The queries of whole-body control, against Pinocchio."""

import numpy as np
import pinocchio as pin
import pytest
from engine.pinocchio_twin import PinocchioTwin
from engine.rigs import TREE_TYPES, random_tree
from numpy.testing import assert_allclose

import articulated_sim as asim

QUERIES = "coriolis_matrix", "inverse_mass_matrix", "centroidal_matrix", "centroidal_matrix_rate"


def assert_agrees(ours, theirs):
    """To 1e-10, of the largest entry where that is above 1."""
    assert_allclose(ours, theirs, rtol=0, atol=1e-10 * max(1, np.abs(theirs).max()))


@pytest.fixture(params=range(6))
def tree(request):
    """A floating tree with every type of joint, its twin, and the rate of the twin's `T`."""
    model = random_tree(request.param, count=10, types=(*TREE_TYPES, "free"), floating=True)
    sim, rng = asim.Simulation(model), np.random.default_rng(request.param)
    sim.positions[:], sim.velocities[:] = rng.uniform(-1.5, 1.5, (2, len(model.dofs)))
    twin = PinocchioTwin.build(model).set_state(sim.positions, sim.velocities)
    turning = np.zeros_like(twin.T)
    for joint in twin.model.joints[1:]:
        rows = slice(joint.idx_v, joint.idx_v + joint.nv)
        if joint.nv == 3 and np.linalg.det(twin.T[rows][:, twin.T[rows].any(axis=0)]) > 0:
            turning[rows] = -pin.skew(twin.v[rows]) @ twin.T[rows]  # it has the parent's axes
    return sim, twin, turning


def test_the_rate_of_each_jacobian(tree):
    sim, twin, turning = tree
    pin.computeJointJacobiansTimeVariation(twin.model, twin.data, twin.q, twin.v)
    pin.updateFramePlacements(twin.model, twin.data)
    for link in sim.model.link_names:
        given = (
            twin.model,
            twin.data,
            twin.model.getFrameId(link, pin.BODY),
            pin.LOCAL_WORLD_ALIGNED,
        )
        rate, jacobian = pin.getFrameJacobianTimeVariation(*given), pin.getFrameJacobian(*given)
        assert_agrees(sim.jacobian_rate(link), rate @ twin.T + jacobian @ turning)


def test_the_centroidal_matrix_and_its_rate(tree):
    sim, twin, turning = tree
    rate = pin.dccrba(twin.model, twin.data, twin.q, twin.v)
    assert_agrees(sim.centroidal_matrix(), twin.data.Ag @ twin.T)
    assert_agrees(sim.centroidal_matrix_rate(), rate @ twin.T + twin.data.Ag @ turning)


def test_the_coriolis_and_the_inverse_mass_matrix(tree):
    sim, twin, turning = tree
    coriolis = twin.T.T @ pin.computeCoriolisMatrix(twin.model, twin.data, twin.q, twin.v) @ twin.T
    assert_agrees(sim.coriolis_matrix(), coriolis + twin.mass_matrix() @ twin.T.T @ turning)
    inverse = pin.computeMinverse(twin.model, twin.data, twin.q)
    assert_agrees(sim.inverse_mass_matrix(), twin.T.T @ inverse @ twin.T)


def test_integrating_and_differencing(tree):
    sim, twin, _ = tree
    theirs = pin.integrate(twin.model, twin.q, 0.7 * twin.v)
    moved = sim.integrate(sim.positions, sim.velocities, 0.7)
    assert_agrees(pin.difference(twin.model, twin.set_state(moved, sim.velocities).q, theirs), 0)
    both = sim.difference(sim.positions, [moved, sim.positions])
    assert_agrees(both, [0.7 * sim.velocities, 0 * moved])
    with pytest.raises(asim.InputError, match="velocities has shape"):
        sim.integrate(moved, [1.0])


@pytest.mark.parametrize("name", ["quadruped", "four_bar"])
def test_a_batch_gives_each_world_its_own(name):
    sim, batch = asim.Simulation(model := asim.load(name)), asim.Batch(model, worlds=9)
    batch.positions[:], batch.velocities[:] = np.random.default_rng(0).uniform(
        -1, 1, (2, *batch.positions.shape)
    )
    sim.positions[:], sim.velocities[:] = batch.positions[-1], batch.velocities[-1]
    for query in QUERIES:
        assert_agrees(getattr(batch, query)()[-1], getattr(sim, query)())
    link = model.link_names[-2]
    assert_agrees(batch.jacobian_rate(link)[-1], sim.jacobian_rate(link))
    efforts = np.arange(len(model.dofs), dtype=float)
    added = sim.forward_dynamics(efforts) - sim.forward_dynamics(0 * efforts)
    assert_agrees(sim.inverse_mass_matrix() @ efforts, added)

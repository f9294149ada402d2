"""Queries, and the accelerations of a step, against Pinocchio."""

from dataclasses import replace

import numpy as np
import pinocchio as pin
import pytest
from engine.pinocchio_twin import PinocchioTwin
from engine.rigs import TREE_TYPES, random_tree
from numpy.testing import assert_allclose

from articulated_sim import Simulation
from articulated_sim.model.repairs import repair


def assert_agrees(ours, theirs, what=""):
    """To 1e-10, of the largest entry where that is above 1."""
    scale = max(1, np.abs(theirs).max(initial=0))
    assert_allclose(ours, theirs, rtol=0, atol=1e-10 * scale, err_msg=what)


def assert_same_kinematics_and_dynamics(sim, twin, rng, what=""):
    for index, link in enumerate(sim.model.link_names):
        jacobian = twin.jacobian(link)
        assert_agrees(sim.link_pose(link), twin.link_pose(link), f"{what} {link}")
        assert_agrees(sim.link_poses()[index], twin.link_pose(link), f"{what} {link}")
        assert_agrees(sim.jacobian(link), jacobian, f"{what} {link}")
        assert_agrees(sim.link_velocity(link), jacobian @ sim.velocities, f"{what} {link}")
    armature = np.array([dof.armature for dof in sim.model.dofs])
    a = rng.uniform(-1, 1, len(armature))
    assert_agrees(sim.mass_matrix(), twin.mass_matrix() + np.diag(armature), what)
    assert_agrees(sim.gravity_forces(), twin.gravity_forces(), what)
    bias = twin.inverse_dynamics(0 * a)
    assert_agrees(sim.coriolis_forces(), bias - twin.gravity_forces(), what)
    assert_agrees(sim.inverse_dynamics(a), twin.inverse_dynamics(a) + armature * a, what)


def test_the_corpus_files_that_need_no_repair(corpus):
    rng, compared = np.random.default_rng(0), 0
    for path, model in corpus.items():
        if not model.dofs or model.tree.loops or repair(model).links != model.links:
            continue
        try:
            twin = PinocchioTwin.read(path, model)
        except ValueError:
            continue  # Pinocchio refuses the file
        if twin.model.nv != len(model.dofs):
            continue  # it has a floating joint, which we were told to fix
        links = [replace(link, gravity=True) for link in model.links]  # it reads no <gazebo> tag
        sim = Simulation(model.replace(couplings=(), links=links))
        sim.positions[:], sim.velocities[:] = rng.uniform(-1, 1, (2, len(model.dofs)))
        twin.set_state(sim.positions, sim.velocities)
        assert_same_kinematics_and_dynamics(sim, twin, rng, path.name)
        compared += 1
    assert compared >= 100


@pytest.fixture(params=range(12))
def tree(request):
    """A simulation of a random tree with every type of joint, its twin, and a generator."""
    seed = request.param
    floating = bool(seed % 2)
    model = random_tree(seed, count=10, types=(*TREE_TYPES, "free"), floating=floating)
    sim, rng = Simulation(model, dt=1e-3), np.random.default_rng(seed)
    sim.positions[:], sim.velocities[:] = rng.uniform(-1.5, 1.5, (2, len(model.dofs)))
    return sim, PinocchioTwin.build(model).set_state(sim.positions, sim.velocities), rng


def test_random_trees(tree):
    assert_same_kinematics_and_dynamics(*tree)


def test_forward_dynamics(tree):
    sim, twin, rng = tree
    efforts = rng.uniform(-5, 5, len(sim.positions))
    assert_agrees(sim.forward_dynamics(efforts), twin.forward_dynamics(efforts))


@pytest.mark.parametrize("tree", [1, 3, 5], indirect=True)
def test_momentum_centre_of_mass_and_energy_of_a_floating_tree(tree):
    sim, twin, _ = tree
    assert_agrees(sim.momentum(), twin.momentum())
    assert_agrees(sim.center_of_mass(), twin.center_of_mass())
    assert_agrees(sim.energy(), twin.energy())


def test_an_euler_step_takes_the_acceleration_of_efforts_and_link_wrenches(tree):
    start, twin, rng = tree
    sim = Simulation(start.model, integrator="euler")
    sim.restore(start.snapshot())
    sim.applied_efforts[:] = rng.uniform(-5, 5, len(sim.positions))
    sim.link_wrenches[:] = rng.uniform(-5, 5, sim.link_wrenches.shape)
    jacobians = np.array([twin.jacobian(link) for link in sim.model.link_names])
    efforts = sim.applied_efforts + np.einsum("lwn,lw->n", jacobians, sim.link_wrenches)
    before = sim.velocities.copy()
    sim.step()
    assert_agrees((sim.velocities - before) / sim.dt, twin.forward_dynamics(efforts))


def test_each_joint_carries_what_the_links_beyond_it_take(tree):
    sim, twin, rng = tree
    model = sim.model
    sim.applied_efforts[:] = rng.uniform(-5, 5, len(sim.positions))
    accelerations = twin.forward_dynamics(sim.applied_efforts)
    taken = {link.name: twin.body_wrench(link, accelerations) for link in model.links}
    for branch in reversed(model.tree.branches[1:]):
        joint = branch.joint
        frame = pin.SE3(twin.link_pose(joint.child) @ joint.child_frame.matrix)
        expected = frame.actInv(taken[branch.link]).vector * (-1 if branch.reversed else 1)
        assert_agrees(sim.joint_wrench(joint.name), expected, f"{joint.type} {branch.reversed}")
        taken[branch.parent] += taken[branch.link]


def test_queries_fill_the_array_that_they_are_given(tree):
    sim, _, rng = tree
    vector = rng.uniform(-1, 1, len(sim.positions))
    calls = {
        "link_pose": ["link3"],
        "link_poses": [],
        "link_velocity": ["link3"],
        "jacobian": ["link3"],
        "mass_matrix": [],
        "gravity_forces": [],
        "coriolis_forces": [],
        "inverse_dynamics": [vector],
        "forward_dynamics": [vector],
        "momentum": [],
        "center_of_mass": [],
    }
    for name, arguments in calls.items():
        query = getattr(sim, name)
        fresh = query(*arguments)
        out = np.full_like(fresh, np.nan)
        assert query(*arguments, out=out) is out, name
        assert (out == fresh).all(), name
        assert not np.shares_memory(fresh, query(*arguments)), name

"""A batch's queries against a simulation's, which other tests hold to Pinocchio."""

import numpy as np
import pytest
from engine.rigs import TREE_TYPES, G, busy_tree
from numpy.testing import assert_allclose, assert_array_equal

import articulated_sim as asim
from articulated_sim import Batch, Simulation

MODELS = {"mimic": busy_tree(0, mimic=True), "floating": busy_tree(0, TREE_TYPES, floating=True)}


def questions(model):
    values = np.linspace(-1, 1, len(model.dofs))
    yield from ((name, "link5") for name in ("link_pose", "link_velocity", "jacobian"))
    yield from ((name, values) for name in ("inverse_dynamics", "forward_dynamics"))
    yield from (("joint_wrench", joint.name) for joint in model.all_joints)
    for name in "link_poses", "mass_matrix", "gravity_forces", "coriolis_forces", "momentum":
        yield (name,)
    yield ("center_of_mass",)


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_each_world_answers_as_a_simulation_and_is_not_disturbed(model):
    batch, unasked, sim = Batch(model, worlds=11), Batch(model, worlds=11), Simulation(model)
    batch.targets = unasked.targets = batch.targets + np.linspace(-0.1, 0.1, 11)[:, None]
    sim.targets = batch.targets[9]
    for each in batch, unasked, sim:
        each.step(50)
    for name, *arguments in questions(model):
        ours = getattr(batch, name)(*arguments)
        assert_allclose(ours[9], getattr(sim, name)(*arguments), rtol=0, atol=1e-7, err_msg=name)
        out = np.empty(ours.shape)
        assert getattr(batch, name)(*arguments, out=out) is out
        assert_array_equal(out, ours)
        with pytest.raises(asim.InputError, match="out does not fit"):
            getattr(batch, name)(*arguments, out=out[1:])
    batch.step(20), unasked.step(20)
    assert_array_equal(batch.velocities, unasked.velocities)


def test_the_ground_bears_each_worlds_weight():
    box = asim.solid_object("box", asim.Box((0.2, 0.2, 0.2)), pose=asim.Frame((0, 0, 0.1)), mass=1)
    batch = Batch(asim.with_ground(box), worlds=1001, threads=2)
    batch.masses[:, 0] = masses = np.linspace(0.5, 2, 1001)
    batch.step(100)
    assert_allclose(batch.contact_wrench("box"), np.outer(G * masses, np.eye(6)[2]), atol=1e-5)
    assert_allclose(batch.contact_wrench("ground")[:, 2], -G * masses, rtol=1e-6)

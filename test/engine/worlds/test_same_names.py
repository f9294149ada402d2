"""A simulation is the one-world case of a batch."""

import pickle
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pytest import approx

import articulated_sim as asim

G = 9.81
KINDS = [asim.Simulation, partial(asim.Batch, worlds=3)]


def hanging():
    """A 2 kg lump on a vertical rail with a spring, and a 1 kg one welded to it."""
    links = [
        asim.Link(n, inertia=asim.Inertia(m, moments=(1, 1, 1))) for n, m in [("a", 2), ("b", 1)]
    ]
    spring = asim.Dof(drive=asim.Drive(stiffness=3e3, damping=300))
    rail = asim.Joint("rail", "prismatic", None, "a", axis=(0, 0, 1), dofs=spring)
    return asim.Model("hanging", links, [rail, asim.Joint("hook", "fixed", "a", "b")])


def test_they_have_the_same_names():
    single, many = ({n for n in dir(make(hanging())) if n[0] != "_"} for make in KINDS)
    assert many ^ single == {"worlds", "threads", "lanes", "device"}


@pytest.mark.parametrize("make", KINDS)
def test_a_write_to_no_array_is_refused_with_the_nearest(make):
    sim = make(hanging())
    for wrong, right in ("target", "targets"), ("mass", "masses"), ("position", "positions"):
        with pytest.raises(AttributeError, match=f"{wrong} does not exist.*'{right}'"):
            setattr(sim, wrong, 1.0)
    for name in "model", "parameters", "time", "step":
        with pytest.raises(AttributeError, match="cannot be replaced"):
            setattr(sim, name, 1.0)


@pytest.mark.parametrize("make", KINDS)
def test_masses_and_gravity_can_be_written_and_outlast_a_reset_and_a_pickle(make):
    sim = make(hanging())
    sim.step()
    sim.masses[..., 1], sim.parameters.gravity = 4, (0, 0, -5)
    sim.reset()
    for each in sim, pickle.loads(pickle.dumps(sim)):
        each.step(3000)
        assert each.positions == approx(-6 * 5 / 3e3)
        assert each.joint_wrench("hook")[..., 2] == approx(4 * 5)


@pytest.mark.parametrize("make", KINDS)
def test_a_reset_and_a_restore_replay_bit_for_bit(make):
    sim = make(asim.load("quadruped"))
    sim.step(50)
    first, middle = sim.positions.copy(), sim.snapshot()
    sim.step(50)
    second = sim.positions.copy()
    sim.reset()
    sim.step(50)
    assert_array_equal(sim.positions, first)
    sim.restore(pickle.loads(pickle.dumps(middle)))
    sim.step(50)
    assert_array_equal(sim.positions, second)
    assert sim.time == approx(0.1)


@pytest.mark.parametrize("off", [(), ("hook",)])
def test_a_snapshot_goes_to_every_world_and_comes_back_from_any(off):
    sim, batch = (make(hanging()) for make in KINDS)
    for joint in off:
        sim.disable_joint(joint)
    sim.step(20)
    batch.restore(sim.snapshot())
    batch.step(30)
    sim.restore(batch.snapshot().of_world(2))
    sim.step(30), batch.step(30)
    assert batch.link_poses() == approx(np.array([sim.link_poses()] * 3), abs=1e-12)
    assert (batch.time, batch.disabled_joints) == (approx(0.08), (off,) * 3)
    with pytest.raises(asim.InputError, match=r"3 worlds.*of_world"):
        sim.restore(batch.snapshot())


def test_a_joint_can_be_switched_in_chosen_worlds():
    batch = asim.Batch(hanging(), worlds=11)
    batch.step(3000)
    batch.disable_joint("hook", chosen := np.arange(11) % 3 == 1)
    batch.step(3000)
    assert batch.positions[:, 0] == approx(np.where(chosen, -2, -3) * G / 3e3)
    assert batch.link_velocity("b")[:, 2] == approx(-3 * G * chosen, abs=1e-9)
    assert (list(batch.events), batch.diverged.any()) == ([1, 4, 7, 10], False)
    batch.reset(chosen)
    batch.step(3000)
    assert batch.positions[:, 0] == approx(-3 * G / 3e3)


def test_an_edited_batch_goes_on_with_each_world_s_motion():
    batch = asim.Batch(hanging(), worlds=3)
    batch.targets[:, 0] = 1, 2, 3
    batch.step(10)
    other = batch.edited(batch.model.with_link("b", gravity=False))
    assert (other.time, other.velocities) == (batch.time, approx(batch.velocities))
    other.step(4000)
    assert other.positions[:, 0] == approx(np.array([1, 2, 3]) - 2 * G / 3e3)


def test_friction_differs_by_world():
    model = asim.with_ground(asim.solid_object("box", asim.Box((0.4, 0.4, 0.1))))
    batch, frictions = asim.Batch(model, worlds=3), np.array([0.2, 0.5, 0.8])
    batch.parameters.contact_friction[:, model.link_index("box")] = frictions
    batch.velocities[:, 0] = 1
    batch.step(600)
    assert batch.positions[:, 0] == approx(1 / (2 * G * frictions), abs=1e-5)
    assert [len(contacts) for contacts in batch.contacts()] == [4] * 3

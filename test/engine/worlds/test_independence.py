"""Each world of a batch is a simulation, and takes no notice of the others."""

import pickle

import numpy as np
import pytest
from engine.rigs import TREE_TYPES, ball, busy_tree, held, random_ring, with_each_dof
from numpy.testing import assert_allclose, assert_array_equal

import articulated_sim as asim
from articulated_sim import Batch, Simulation
from benchmarks.support.mechanisms import bricard, crank_rocker


def on_the_ground():
    """A box with a leg, which drops a little and topples."""
    links = [
        ball("trunk", collisions=[asim.Shape(asim.Box((0.3, 0.2, 0.1)))]),
        ball("leg", collisions=[asim.Shape(asim.Sphere(0.08))]),
    ]
    dof = asim.Dof(drive=asim.Drive(stiffness=200, damping=5))
    frames = {"parent_frame": asim.Frame((0.3, 0, 0)), "child_frame": asim.Frame((-0.2, 0, 0))}
    hip = asim.Joint("hip", "revolute", "trunk", "leg", axis=(0, 1, 0), dofs=dof, **frames)
    return asim.with_ground(asim.Model("hopper", links, [hip], floating=True))


def sticky_ring():
    def laws(dof):
        friction = asim.Friction(static=1, dynamic=0.3, load_coefficient=0.001)
        return {"limit": asim.Limit(-0.05, 0.05), "friction": friction}

    return with_each_dof(random_ring(0), laws)


MODELS = {
    "hinges and slides": lambda: busy_tree(0),
    "mimic": lambda: busy_tree(0, mimic=True),
    "every joint": lambda: busy_tree(0, TREE_TYPES[1:], floating=True),
    "four-bar": crank_rocker,
    "redundant loop": bricard,
    "ball in a loop": lambda: random_ring(1, "spherical"),
    "sticky loop": sticky_ring,
    "cone": lambda: held("spherical", cone=asim.Cone(0.002, 0.004), center=(0.3, 0, 0)),
    "ground": on_the_ground,
}
each_model = pytest.mark.parametrize("build", MODELS.values(), ids=MODELS)


def stirred(model, worlds, **options):
    """Return a batch in which world k is pushed in the same way, however many there are."""
    batch = Batch(model, worlds=worlds, **options)
    noise = np.random.default_rng(0).uniform(-1, 1, (worlds, 2, len(model.dofs)))
    batch.targets += 0.1 * noise[:, 0]
    batch.applied_efforts = 3 * noise[:, 1]
    return batch


def state(batch):
    return np.stack([batch.positions, batch.velocities, batch.efforts, batch.limit_efforts], 1)


@each_model
def test_each_world_is_a_simulation(build):
    """Eleven worlds leave a tile of lanes partly empty, and differ in which limits they hit."""
    batch = stirred(model := build(), 11)
    assert batch.lanes > 1
    batch.step(150)
    batch.step()
    for world in range(11):
        sim = Simulation(model)
        sim.targets, sim.applied_efforts = batch.targets[world], batch.applied_efforts[world]
        sim.step(151)
        # Round-off, and the solver's tolerance of 1e-10 in each step.
        assert_allclose(batch.positions[world], sim.positions, rtol=0, atol=1e-8)
        assert_allclose(batch.velocities[world], sim.velocities, rtol=0, atol=1e-7)
        assert_allclose(batch.efforts[world], sim.efforts, rtol=0, atol=1e-6)
    assert batch.time == sim.time


@each_model
def test_no_bit_depends_on_the_worlds_the_threads_or_the_calls(build, integrator):
    many = stirred(model := build(), 43, threads=3, integrator=integrator)
    many.step(300)
    for world in 0, 5, 42:
        alone = Batch(model, worlds=1, threads=1, integrator=integrator)
        alone.targets, alone.applied_efforts = many.targets[world], many.applied_efforts[world]
        for _ in range(3):
            alone.step(100)
        assert_array_equal(state(alone)[0], state(many)[world])


@each_model
def test_a_reset_world_starts_afresh_and_the_others_go_on(build):
    batch, undisturbed, fresh = (stirred(build(), 11) for _ in range(3))
    mask = np.arange(11) % 3 == 1
    batch.step(140)
    batch.reset(mask)
    assert_array_equal(batch.positions[mask], fresh.positions[mask])
    assert not batch.applied_efforts[mask].any()
    batch.targets, batch.applied_efforts = fresh.targets, fresh.applied_efforts
    batch.step(140), undisturbed.step(280), fresh.step(140)
    assert_array_equal(state(batch)[mask], state(fresh)[mask])
    assert_array_equal(state(batch)[~mask], state(undisturbed)[~mask])


@each_model
def test_a_world_that_diverges_is_flagged_and_spoils_no_other(build):
    batch, clean = stirred(build(), 19, threads=1), stirred(build(), 19)
    batch.step(20)
    batch.link_wrenches[2] = 1e150
    batch.parameters.max_velocity[2] = np.inf
    batch.parameters.lower[2], batch.parameters.upper[2] = -np.inf, np.inf
    with pytest.warns(RuntimeWarning, match="In world 2"):
        batch.step(30)
    assert np.flatnonzero(batch.diverged).tolist() == [2]
    last = batch.positions[2].copy()
    batch.link_wrenches = 0
    batch.step(30), clean.step(80)
    assert_allclose(batch.positions[2], last, rtol=0, atol=1e-12)
    assert_array_equal(state(batch)[~batch.diverged], state(clean)[~batch.diverged])
    batch.reset(batch.diverged)
    batch.step(10)
    assert not batch.diverged.any()
    assert np.isfinite(state(batch)).all()


@each_model
def test_a_pickled_batch_goes_on_bit_for_bit(build):
    batch = stirred(build(), 11)
    batch.parameters.armature += np.linspace(0, 0.1, 11)[:, None]
    batch.masses *= np.linspace(1, 2, 11)[:, None]
    batch.link_wrenches[3, 0, 1] = 2
    batch.step(100)
    twin = pickle.loads(pickle.dumps(batch))
    batch.step(100), twin.step(100)
    assert_array_equal(state(twin), state(batch))
    assert twin.time == batch.time


@pytest.mark.parametrize("name", ["mimic", "four-bar", "ground"])
def test_float32_stays_near_float64(name):
    single, double = (stirred(MODELS[name](), 19, dtype=t) for t in ("float32", "float64"))
    assert single.positions.dtype == np.float32
    assert single.lanes == 2 * double.lanes or single.device != "cpu"
    single.step(300), double.step(300)
    # Each step may miss by 1e-5 m/s, and a moving contact by 1% of its speed.
    assert_allclose(single.positions, double.positions, atol=1e-3 if name == "ground" else 1e-4)
    assert not single.diverged.any()


def test_a_nan_is_named_with_its_world_and_no_step_is_taken():
    model = busy_tree(1)
    batch = Batch(model, worlds=20)
    before = batch.positions.copy()
    batch.targets[13, 2] = np.nan
    with pytest.raises(asim.InputError, match=f"{model.dof_names[2]}' in world 13"):
        batch.step()
    assert (batch.positions == before).all()
    assert batch.time == 0

"""Noise that repeats, and rollouts that record sensors."""

import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from scipy import stats

import articulated_sim as asim
from articulated_sim import Link, Model, Noise, Shape

KINDS = [asim.Simulation, partial(asim.Batch, worlds=3)]


def dome(*sensors):
    """The link "eye" is in the middle of a grey ball of 2 m."""
    links = Link("eye"), Link("dome", visuals=Shape(asim.Sphere(2), color=(0.5, 0.5, 0.5, 1)))
    return Model("dome", links, sensors=sensors, gravity=(0, 0, 0))


def dog():
    return asim.load("quadruped").adding(
        asim.Imu("imu", "trunk", noise=Noise(0.1, bias=0.2)),
        asim.Lidar("lidar", "trunk", rate=100, elevations=(-0.5,), noise=Noise(0.01)),
        asim.Camera("camera", "trunk", rate=40, width=8, height=6, noise=Noise(0.01)),
    )


def assert_same(first, second):
    for a, b in zip(first, second, strict=True):
        assert_array_equal(a, b)


def test_noise_is_gaussian_and_independent_between_rays_steps_worlds_and_seeds():
    noise = Noise(0.01, mean=0.1)
    lidars = [asim.Lidar(name, "eye", samples=50_001, noise=noise) for name in "ab"]
    batch = asim.Batch(model := dome(*lidars), worlds=2)
    rows = [*batch.read("a").ranges, batch.read("b").ranges[0]]
    batch.step()
    rows.append(batch.read("a").ranges[0])
    rows.append(asim.Simulation(model.with_sensor("a", seed=1)).read("a").ranges)
    errors = (np.array(rows) - 2.1) / 0.01
    assert stats.kstest(errors.ravel(), "norm").pvalue > 0.01
    assert (abs(errors) > 3).mean() == approx(0.0027, rel=0.15)  # four of its own deviations
    shifted = [np.roll(errors[0], k) for k in (1, 2, 2**14)]
    assert_allclose(np.corrcoef([*errors, *shifted]), np.eye(8), atol=4 / 50_001**0.5)


def test_each_world_keeps_its_own_bias_on_the_axis_that_has_one():
    bias = Noise(bias=1.0, bias_stddev=0.1, on="angular_velocity", axis=1)
    steps = Noise(3.0, precision=0.5, on="linear_acceleration")
    batch = asim.Batch(dome(asim.Imu("imu", "eye", noise=(bias, steps))), worlds=4000)
    _, spin, force, _ = batch.read("imu")
    assert not spin[:, [0, 2]].any()
    assert (spin[:, 1] > 0).mean() == approx(0.5, abs=0.03)
    assert (abs(spin[:, 1]).mean(), abs(spin[:, 1]).std()) == approx((1.0, 0.1), abs=0.006)
    assert not (force % 0.5).any()
    assert force.var(axis=0) == approx(
        batch.model.sensor("imu").variances("linear_acceleration"), rel=0.1
    )
    batch.step()
    assert_array_equal(batch.read("imu").angular_velocity, spin)


@pytest.mark.parametrize("make", KINDS)
def test_a_restored_run_repeats_its_noise_and_reading_changes_nothing(make):
    sim, blind = make(dog()), make(dog())
    sim.step(20)
    snapshot, copy = sim.snapshot(), pickle.loads(pickle.dumps(sim))
    sim.read()
    sim.step(5)
    first = sim.read()
    blind.step(25)
    assert_array_equal(sim.positions, blind.positions)
    sim.restore(snapshot)
    for again in sim, copy:
        again.step(5)
        for name, reading in again.read().items():
            assert_same(reading, first[name])


def test_a_world_reads_the_same_in_any_batch():
    many, few = asim.Batch(dog(), worlds=100, threads=2), asim.Batch(dog(), worlds=50, threads=1)
    for name, reading in few.read().items():
        assert_same(reading[:-1], (field[:50] for field in many.read(name)[:-1]))


@pytest.mark.parametrize("make", KINDS)
def test_a_rollout_records_what_stepping_and_reading_would_give(make):
    sim, stepped = make(dog()), make(dog())
    targets = sim.targets[..., None, :] + np.linspace(0, 0.1, 52)[:, None]
    names = "positions", "link_poses", "contact_wrenches", "imu", "lidar", "camera"
    record, axis = sim.rollout(targets, record=names), sim.positions.ndim - 1
    assert record["lidar"].time == approx([0.01, 0.02, 0.03, 0.04, 0.05])
    assert record["camera"].time == approx([0.025, 0.05])
    for step in range(52):
        stepped.targets = targets[..., step, :]
        stepped.step()
        assert_array_equal(record["positions"].take(step, axis), stepped.positions)
        assert_array_equal(record["link_poses"].take(step, axis), stepped.link_poses())
        assert_array_equal(record["contact_wrenches"].take(step, axis), stepped.contact_wrenches())
        for name, period in ("imu", 1), ("lidar", 10), ("camera", 25):
            if (step + 1) % period == 0:
                kept = (field.take(step // period, axis) for field in record[name][:-1])
                assert_same(kept, stepped.read(name)[:-1])
    assert sim.time == stepped.time
    again = sim.rollout(targets, record=names, out=record)
    assert again["link_poses"] is record["link_poses"]


def test_what_is_absurd_is_refused_before_any_step():
    sim = asim.Simulation(dome(asim.Camera("camera", "eye")))
    with pytest.raises(asim.InputError, match=r"GiB.*lower rate"):
        sim.rollout(steps=10**10, record="camera")
    with pytest.raises(asim.InputError, match="Did you mean 'camera'"):
        sim.rollout(steps=1, record="camara")
    assert sim.time == 0
    with pytest.raises(asim.InputError, match="307,200,000 rays"):
        asim.Batch(sim.model, worlds=1000).read("camera")
    with pytest.raises(asim.UnknownNameError, match="Did you mean 'camera'"):
        sim.read("camara")


def test_a_model_without_sensors_loads_and_compiles_nothing_of_them():
    code = """
import sys, articulated_sim as asim
from articulated_sim.engine.compiler import linker
sim = asim.Simulation(asim.load("quadruped"))
sim.step()
sim.rollout(steps=2)
loaded = " ".join(kernel.name for kernel, _ in linker._LOADED)
assert "step" in loaded and not any(word in loaded for word in ("sens", "rays", "noise"))
assert "articulated_sim.engine.sensing.senses" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)

"""Orders of convergence, conservation, and stability where other engines lose it."""

from itertools import pairwise

import numpy as np
import pytest
from engine.rigs import (
    MASS,
    MOMENT,
    G,
    Y,
    held,
    integrated,
    random_ring,
    random_tree,
    run,
    slider,
    watch,
    with_each_dof,
)
from numpy.testing import assert_allclose
from pytest import approx

from articulated_sim import Dof, Drive, Frame, Inertia, Joint, Link, Model, Simulation, load
from benchmarks.support.mechanisms import bricard, crank_rocker

ORDERS = {"euler": 1, "midpoint": 2, "rk4": 4}


def pendulum(**dof):
    dofs = Dof(position=2, **dof)
    return held("revolute", axis=Y, center=(0, 0, -0.5), gravity=(0, 0, -G), dofs=dofs)


def test_the_default_is_midpoint_where_the_back_end_has_it():
    assert Simulation(pendulum()).integrator == Simulation(crank_rocker()).integrator == "midpoint"
    assert Simulation(pendulum(), backend="numpy").integrator == "euler"


@pytest.mark.parametrize("integrator", ORDERS)
@pytest.mark.parametrize(("stiffness", "damping"), [(0, 0), (5, 0), (5, 0.5)])
def test_the_order_of_convergence_to_scipys_pendulum(integrator, stiffness, damping):
    def acceleration(q, v):
        return -(G * np.sin(q) + stiffness * q + 2 * damping * v) / (MOMENT + MASS / 4)

    exact = np.array(integrated(acceleration, 2, 0, np.array([1.0])))
    model = pendulum(drive=Drive(stiffness=stiffness, damping=damping, target=0), damping=damping)
    sims = [run(Simulation(model, dt=dt, integrator=integrator), 1) for dt in (1e-2, 5e-3)]
    coarse, fine = (np.linalg.norm(np.append(s.positions, s.velocities) - exact) for s in sims)
    assert np.log2(coarse / fine) == approx(ORDERS[integrator], abs=0.2)


@pytest.mark.parametrize("integrator", ORDERS)
@pytest.mark.parametrize(
    "build", [crank_rocker, bricard, lambda: random_tree(0, floating=True)], ids="abc"
)
def test_the_order_of_convergence_with_loops_and_ball_joints(integrator, build):
    longest = 2e-3 if integrator == "midpoint" else 5e-3  # at which no step needs an audit
    coarse, middle, fine = (
        run(Simulation(build(), dt=dt, integrator=integrator), 0.6).link_poses()
        for dt in longest * np.array([1, 0.5, 0.25])
    )
    ratio = abs(coarse - middle).max() / abs(middle - fine).max()
    assert np.log2(ratio) > ORDERS[integrator] - 0.2


def drifts(model, dt):
    """Return the largest changes of energy and momentum; a floating model gets no gravity."""
    sim = Simulation(model, dt=dt, integrator="midpoint", gravity=(0, 0, -G * (not model.floating)))
    if model.floating:
        sim.set_velocities({"root/x": 1, "root/ry": 2, "joint1": 2} if model.tree.loops else {})

    def conserved(sim):
        return np.array([sim.energy(), *sim.momentum()])

    start = conserved(sim)
    change = abs(watch(sim, 0.4, conserved, every=round(0.02 / dt))[1] - start)
    return np.array([change[:, 0].max(), change[:, 1:].max()])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("floating", [False, True])
@pytest.mark.parametrize("build", [random_tree, random_ring])
def test_midpoints_drift_falls_fourfold_when_the_step_halves(build, floating, seed):
    model = build(seed, floating=floating)
    ratios = (drifts(model, 5e-4) / drifts(model, 2.5e-4))[: 1 + floating]
    assert (ratios > 3.6).all(), ratios


@pytest.mark.parametrize("build", [pendulum, crank_rocker, bricard])
def test_there_is_no_hidden_damping(build):
    """Over 100 s, the energy stays within a ten-thousandth of the swing's."""
    sim = Simulation(build(), integrator="midpoint")
    start = sim.energy()

    def energies(sim):
        return sim.energy(), sim.velocities @ sim.mass_matrix() @ sim.velocities / 2

    total, kinetic = watch(sim, 100, energies, every=173)[1].T
    assert abs(total - start).max() < 1e-4 * kinetic.max()


def test_euler_keeps_a_pendulum_swinging():
    sim = Simulation(pendulum())
    start = sim.energy()
    _, energies = watch(sim, 100, Simulation.energy, every=173)
    assert abs(energies - start).max() < 2 * MASS * G * 0.5 * 3.2 * sim.dt  # 2 m g l omega h


def heavy_chain(tip_mass, kind):
    """Five links of 0.2 m and 1 kg, held out at 1 rad, with a small, heavy tip."""
    rod = Inertia(1, center=(0, 0, -0.1), moments=(0.0034, 0.0034, 1e-4))
    tip = Inertia(tip_mass, center=(0, 0, -0.2), moments=[1e-4 * tip_mass] * 3)
    names = [f"link{i}" for i in range(5)]
    links = [Link(name, inertia=rod) for name in names[:-1]] + [Link(names[-1], inertia=tip)]
    axis = Y if kind == "revolute" else (0, 0, 1)
    joints = [
        Joint(child, kind, parent, child, axis=axis, parent_frame=Frame((0, 0, -0.2)))
        for parent, child in pairwise([None, *names])
    ]
    model = Model("chain", links, joints)
    return model.with_dof("link0" if kind == "revolute" else "link0/ry", position=1)


@pytest.mark.parametrize("kind", ["revolute", "spherical"])
@pytest.mark.parametrize("dt", [1e-3, 2e-2])
def test_a_chain_swings_a_tip_a_million_times_its_links_mass(integrator, kind, dt):
    """It swings as a simple pendulum of 1 m."""
    sim = Simulation(heavy_chain(1e6, kind), dt=dt, integrator=integrator)
    times, seen = watch(sim, 10, lambda sim: sim.center_of_mass()[0], every=round(0.02 / dt))
    angle, _ = integrated(lambda q, v: -G * np.sin(q), 1, 0, times)
    assert abs(seen).max() < np.sin(1) + 3 * dt
    assert_allclose(seen[:100], -np.sin(angle[:100]), rtol=0, atol=10 * dt)


@pytest.mark.parametrize("dt", [1e-3, 2e-2])
@pytest.mark.parametrize("damping", [0, 1e6])
def test_a_stiffness_of_1e12_settles(integrator, dt, damping):
    def stiff(dof):
        return {"drive": Drive(stiffness=1e12, damping=damping, target=dof.position + 0.01)}

    sim = Simulation(with_each_dof(random_tree(1), stiff), dt=dt, integrator=integrator)
    sim.step(100)
    assert_allclose(sim.positions, sim.targets, rtol=0, atol=1e-9)
    assert abs(sim.velocities).max() < 1e-8


@pytest.mark.parametrize("build", [pendulum, crank_rocker, bricard])
def test_a_step_of_20_ms_is_stable(build):
    sim = Simulation(build(), dt=0.02)
    start = sim.energy()
    _, seen = watch(sim, 60, lambda sim: (sim.energy(), sim.loop_error()))
    assert seen[:, 0].max() - start < 0.05 * sim.model.total_mass * G
    assert seen[:, 1].max() <= 1e-9


@pytest.mark.parametrize("integrator", ORDERS)
def test_time_counts_steps_without_drift(integrator):
    sim = Simulation(slider(), dt=0.001, integrator=integrator)
    sim.step(0)
    for _ in range(1000):
        sim.step()
    sim.step(9000)
    assert sim.time == approx(10, abs=1e-13)


@pytest.mark.parametrize("start", [(0, 0), (3, 0.1)])
def test_a_whirling_double_pendulum_keeps_its_energy_at_20_ms(start):
    sim = Simulation(load("double_pendulum"), dt=0.02, integrator="midpoint")
    sim.set_positions((np.pi / 2, 0))
    one = sim.energy()
    sim.set_positions((-np.pi / 2, 0))
    span = abs(sim.energy() - one)  # from hanging to upright
    sim.set_positions(start)
    before = sim.energy()
    for _ in range(60):
        sim.step(50)
        assert abs(sim.energy() - before) < 0.1 * span

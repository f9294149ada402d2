"""Hard, soft and bouncing limits, locks and the maximum velocity."""

import numpy as np
import pytest
from engine.rigs import (
    MASS,
    G,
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

from articulated_sim import (
    Batch,
    Dof,
    Drive,
    FixedTendon,
    Friction,
    Inertia,
    Joint,
    Limit,
    Link,
    Mimic,
    Model,
    Simulation,
    load,
)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_hard_limit_stops_a_fall_dead_and_carries_the_weight(simulate, sign):
    sim = simulate(slider(pull=sign * G, velocity=sign * 30, limit=Limit(-0.5, 0.5)))
    _, seen = watch(sim, 0.2)
    assert abs(seen).max() <= 0.5 + 1e-12
    assert (sim.positions[0], sim.velocities[0]) == approx((sign * 0.5, 0), abs=1e-12)
    assert sim.limit_efforts[0] == approx(-sign * MASS * G, rel=1e-9)


def test_a_limit_never_pulls(simulate):
    sim = run(simulate(slider(pull=G, limit=Limit(0, 100))), 0.5)
    assert sim.velocities[0] == approx(G / 2, rel=1e-12)
    assert sim.limit_efforts[0] == 0


@pytest.mark.parametrize("stiffness", [1e3, 1e12])
def test_a_limit_beats_a_drive(simulate, stiffness):
    sim = simulate(slider(limit=Limit(-1, 0.25), drive=Drive(stiffness=stiffness, target=1)))
    _, seen = watch(sim, 0.5)
    assert seen.max() <= 0.25 + 1e-12
    assert sim.positions[0] == approx(0.25, abs=1e-12)
    assert (sim.efforts[0], -sim.limit_efforts[0]) == approx([0.75 * stiffness] * 2, rel=1e-9)


@pytest.mark.parametrize(("limit", "place"), [(Limit(1, -1), 0.3), (Limit(0.1, 0.1), 0.1)])
def test_a_locked_axis_stays(simulate, limit, place):
    drive = Drive(stiffness=1e3, target=2)
    _, seen = watch(simulate(slider(pull=-G, position=0.3, limit=limit, drive=drive)), 0.2)
    assert_allclose(seen, place, rtol=0, atol=1e-12)


def test_a_soft_limit_is_a_spring_and_damper_outside_the_range(simulate, dt):
    def acceleration(q, v):
        return G - (q > 0.1) * np.maximum(400 * (q - 0.1) + 8 * v, 0) / MASS

    sim = simulate(slider(pull=G, limit=Limit(-1, 0.1, stiffness=400, damping=8)))
    times, seen = watch(sim, 0.5)
    q, v = integrated(acceleration, 0, 0, times)
    assert_allclose(seen, q, rtol=0, atol=3 * abs(v).max() * dt)
    assert run(sim, 15).positions[0] == approx(0.1 + MASS * G / 400, abs=1e-10)
    assert sim.limit_efforts[0] == approx(-MASS * G, rel=1e-8)


@pytest.mark.parametrize("restitution", [0.5, 1])
def test_a_limit_gives_back_its_share_of_the_speed(simulate, dt, restitution):
    sim = simulate(slider(velocity=-3, limit=Limit(-0.3333, 5, restitution=restitution)))
    _, seen = watch(sim, 0.5)
    assert seen.min() >= -0.3333 - 1e-12
    assert sim.velocities[0] == approx(3 * restitution, rel=1e-9)
    assert seen[-1] == approx(-0.3333 + restitution * (1.5 - 0.3333), abs=2 * 3 * dt)


def test_a_bounce_rises_to_the_square_of_the_restitution_and_ends(simulate, dt):
    sim = simulate(slider(pull=-G, position=1, limit=Limit(0, 5, restitution=0.6)))
    _, seen = watch(run(sim, 0.5), 0.4)
    assert seen.max() == approx(0.36, abs=2 * np.sqrt(2 * G) * dt)
    assert run(sim, 3).positions[0] == approx(0, abs=G * dt**2)


def test_no_bounce_below_the_threshold(simulate):
    sim = simulate(slider(velocity=1, limit=Limit(-1, 0.1, restitution=1, bounce_threshold=1.1)))
    run(sim, 0.3)
    assert (sim.positions[0], sim.velocities[0]) == approx((0.1, 0), abs=1e-12)


def test_a_limit_can_be_added_moved_and_locked_while_running(simulate):
    sim = run(simulate(slider(pull=G)), 0.1)
    sim.parameters.upper[0] = 0.2
    assert run(sim, 0.5).positions[0] == approx(0.2, abs=1e-12)
    sim.parameters.upper[0] = np.inf
    place = run(sim, 0.2).positions[0]
    assert place > 0.3
    sim.parameters.lower[0], sim.parameters.upper[0] = 1, -1
    assert run(sim, 0.2).positions[0] == approx(place, abs=2 * sim.dt)  # it was at 2 m/s
    assert abs(sim.velocities[0]) < 1e-12


def test_a_limit_moved_past_the_joint_brings_it_back_without_a_kick(simulate):
    sim = simulate(slider(position=0.5))
    sim.parameters.upper[0] = 0.2
    run(sim, 2)
    assert (sim.positions[0], sim.velocities[0]) == approx((0.2, 0), abs=1e-6)


def test_the_maximum_velocity_beats_a_drive(simulate, dt):
    sim = simulate(slider(max_velocity=0.5, drive=Drive(stiffness=1e9, damping=1e7, target=-9)))
    _, speeds = watch(sim, 1, lambda sim: sim.velocities[0])
    assert_allclose(speeds, -0.5, rtol=1e-12)
    assert sim.positions[0] == approx(-0.5, abs=0.5 * dt)


@pytest.mark.parametrize("backend", ["numba", "numpy"])
@pytest.mark.parametrize(("pull", "effort", "brake"), [(-3, 3, 0), (3, 0, -3)])
def test_an_actuator_at_the_maximum_velocity_gives_only_what_keeps_it(backend, pull, effort, brake):
    drive = Drive(stiffness=1e4, damping=100, target=9)
    model = slider(pull=pull, max_velocity=0.5, max_effort=50, drive=drive)
    sim = Simulation(model, backend=backend)
    sim.step(200)
    weight = model.total_mass
    assert (sim.efforts[0], sim.limit_efforts[0]) == approx((effort * weight, brake * weight))


def assert_limits_hold(model, integrator, reach):
    def limited(dof):
        return {"limit": Limit(dof.position - reach, dof.position + reach)}

    sim = Simulation(with_each_dof(model, limited), integrator=integrator)
    start = sim.positions.copy()
    _, seen = watch(sim, 1, lambda sim: [*abs(sim.positions - start), sim.loop_error()])
    assert seen[:, :-1].max() == approx(reach, abs=1e-9)
    assert seen[:, -1].max() <= 1e-9


@pytest.mark.parametrize("seed", range(6))
def test_limits_hold_in_random_trees(seed, integrator):
    assert_limits_hold(random_tree(seed, speed=3), integrator, 0.2)


@pytest.mark.parametrize("seed", range(6))
def test_limits_hold_in_random_loops(seed):
    assert_limits_hold(random_ring(seed, count=9), "midpoint", 0.15)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("drive", [None, Drive(stiffness=1e5, damping=1e3, target=0.3)])
def test_a_loop_with_more_joints_stuck_or_stopped_than_its_mobility(seed, drive):
    laws = {"limit": Limit(-0.2, 0.2), "friction": Friction(static=1, dynamic=0.3)}
    laws |= {"drive": drive, "max_effort": 20}
    sim = Simulation(with_each_dof(random_ring(seed), lambda _: laws))
    _, seen = watch(sim, 1.5, lambda sim: (sim.residual, abs(sim.positions).max()))
    assert seen[:, 0].max() <= 1e-9
    assert seen[:, 1].max() == approx(0.2, abs=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_hitting_limits_keeps_a_floating_trees_linear_momentum(seed):
    model = random_tree(seed, types=["revolute"], floating=True, speed=2)
    model = with_each_dof(model, lambda dof: {"limit": Limit(-0.6, 0.6)})
    sim = Simulation(model, dt=1e-4, gravity=(0, 0, 0), integrator="midpoint")
    before, energy = sim.momentum(), sim.energy()
    run(sim, 0.5)
    assert sim.energy() < 0.99 * energy
    assert_allclose(sim.momentum(), before, rtol=0, atol=2 * sim.dt * abs(before).max())


@pytest.mark.parametrize("name", ["quadruped", "grasp", "delta"])
def test_joints_written_far_past_their_limits_are_put_on_them_and_go_on(name):
    model = load(name)
    sim, batch, untouched = Simulation(model), Batch(model, worlds=2), Simulation(model)
    lower, upper = sim.parameters.lower, sim.parameters.upper
    ranged = np.isfinite(upper - lower) & (lower < upper)
    sim.positions[ranged] = batch.positions[0, ranged] = (upper + 0.3 * (upper - lower))[ranged]
    for engine in sim, batch, untouched:
        engine.step(300)
        assert (engine.positions <= upper + 1e-9).all()
        assert np.all(engine.unconverged_steps <= 3)
    assert_allclose(batch.positions[1], untouched.positions, atol=1e-8)


def test_a_follower_that_is_past_its_limit_comes_back_to_its_leader_without_a_kick():
    def finger(name, most):
        dof = Dof(limit=Limit(0, most), max_velocity=0.1)
        return Joint(name, "prismatic", None, name, axis=(1, 0, 0), dofs=dof)

    links = [Link(name, inertia=Inertia(1.0, moments=(1, 1, 1))) for name in "ab"]
    joints = [finger("a", 0.5), finger("b", 0.6)]
    sim = Simulation(Model("m", links, joints, couplings=[Mimic("b", "a")]))
    sim.positions[:] = 0.8
    sim.step()
    assert sim.converged
    assert [*sim.positions, *sim.velocities] == approx([0.5, 0.5, 0, 0], abs=1e-9)


def test_slopes_past_a_limit_are_those_of_the_step_and_change_nothing():
    sim = Simulation(slider(limit=Limit(-0.5, 0.5)))
    sim.positions[0], sim.velocities[0] = 0.7, -1.0
    assert_allclose(sim.linearize()[0][:, 0], 0, atol=1e-12)
    assert sim.positions[0] == 0.7


def test_a_kinematic_link_that_starts_out_of_reach_is_brought_within_it():
    links = [Link("rod", inertia=Inertia(1.0, moments=(1, 1, 1))), Link("hand", kinematic=True)]
    slide = Dof(position=0.3, limit=Limit(0.2, 1.0))
    joints = [
        Joint("slide", "prismatic", None, "rod", axis=(1, 0, 0), dofs=slide),
        Joint("grip", "fixed", "hand", "rod", closes_loop=True),
    ]
    sim = Simulation(Model("m", links, joints))
    assert "kinematic" in next(x.message for x in sim.findings if x.code == "loop_open")
    sim.step(10)
    assert sim.unconverged_steps == 0
    assert [sim.link_pose(x)[0, 3] for x in ("rod", "hand")] == approx([0.2, 0.2])


def test_fingers_that_repeat_their_leader_s_limits_converge_and_keep_them():
    signs, dof = [1, 1, -1, 1, -1], Dof(limit=Limit(-0.1, 0.1), max_velocity=2.0)
    links = [Link(f"f{k}", inertia=Inertia(0.01, moments=(10.0**-k,) * 3)) for k in range(2, 7)]
    joints = [Joint(x.name, "revolute", None, x.name, dofs=dof) for x in links]
    ties = [Mimic(x.name, "f2", multiplier=m) for x, m in zip(links[1:], signs[1:], strict=True)]
    sim, rng = Simulation(Model("hand", links, joints, couplings=ties)), np.random.default_rng(0)
    for _ in range(20):
        sim.applied_efforts = rng.uniform(-500, 500, 5)
        _, speeds = watch(sim, 0.12, lambda sim: sim.velocities.copy())
        side = np.sign(sim.applied_efforts @ signs)
        assert abs(speeds).max() <= 2 + 1e-7
        assert sim.positions == approx(0.1 * side * np.array(signs), abs=1e-9)
    assert sim.unconverged_steps == 0


@pytest.mark.parametrize("limit", [Limit(0, 0), Limit(-0.1, 0)])
def test_a_tendon_that_is_written_past_its_length_is_put_right_without_a_kick(limit):
    masses = {"a": 1.0, "b": 3.0}
    links = [Link(name, inertia=Inertia(m, moments=(1, 1, 1))) for name, m in masses.items()]
    joints = [Joint(name, "prismatic", None, name, axis=(1, 0, 0)) for name in masses]
    cord = FixedTendon("cord", {"a": 1, "b": -1}, limit=limit)
    sim = Simulation(Model("m", links, joints, couplings=[cord]))
    sim.positions[0] = 0.2
    sim.step(10)
    assert sim.unconverged_steps == 0
    assert [*sim.positions, *sim.velocities] == approx([0.05, 0.05, 0, 0], abs=1e-9)

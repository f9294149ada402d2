"""Features together, judged by what physics conserves or by a simpler model of the same thing."""

import numpy as np
import pytest
from engine.rigs import (
    MASS,
    G,
    X,
    ball,
    held,
    random_ring,
    random_tree,
    run,
    slider,
    sliders,
    watch,
    with_each_dof,
)
from numpy.testing import assert_allclose
from pytest import approx
from scipy.spatial.transform import Rotation

from articulated_sim import (
    Attachment,
    Batch,
    Dof,
    Drive,
    Envelope,
    FixedTendon,
    Frame,
    Friction,
    Gear,
    Joint,
    Limit,
    Mimic,
    Simulation,
    SpatialTendon,
)
from benchmarks.support.mechanisms import crank_rocker, slider_crank

BUILDS = [random_tree, random_ring]


def strung(model, seed):
    """Add tendons, a gear and a soft limit, on any axes and links; none takes energy."""
    rng = np.random.default_rng(seed)
    a, b, c, d, e = map(str, rng.choice(model.dof_names[6:], 5, replace=False))
    links = list(map(str, rng.choice(model.link_names, 4, replace=False)))
    points = [
        Attachment(name, link, tuple(rng.uniform(-0.2, 0.2, 3)), parent=parent)
        for name, link, parent in zip("pqrs", links, [None, *"pqq"], strict=True)
    ]
    start = model.dof(e).position
    return model.with_dof(e, limit=Limit(start + 0.1, start + 9, stiffness=5)).adding(
        FixedTendon("fixed", {a: 1, b: -0.6}, stiffness=8, rest_length=0.3),
        SpatialTendon("cable", points, stiffness=20, offset=0.05),
        Gear(c, d, ratio=0.7),
    )


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("build", BUILDS)
def test_couplings_on_any_axes_keep_energy_and_momentum(build, seed):
    model = strung(build(seed, floating=True), seed)
    sim = Simulation(model, dt=5e-4, gravity=(0, 0, 0), integrator="rk4")
    start = [sim.energy(), *sim.momentum()]
    _, seen = watch(sim, 0.4, lambda sim: [sim.energy(), *sim.momentum()], every=100)
    assert abs(sim.velocities).max() > 0.1
    assert abs(seen - start).max() < 1e-6


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("build", BUILDS)
def test_drives_friction_and_limits_keep_a_floating_models_momentum(build, seed):
    def laws(dof):
        return {
            "drive": Drive(stiffness=30, damping=1, target=dof.position + 0.5),
            "friction": Friction(static=0.4, dynamic=0.2),
            "limit": Limit(dof.position - 0.2, dof.position + 0.2),
            "max_effort": 5,
        }

    def drift(dt):
        model = with_each_dof(build(seed, floating=True), laws)
        sim = Simulation(model, dt=dt, gravity=(0, 0, 0), integrator="midpoint")
        before = sim.momentum()
        return abs(run(sim, 0.4).momentum() - before).max()

    # An impact costs first order, where a force on the whole would leave a drift at any step.
    assert drift(4e-6) < drift(2e-3) / 50


@pytest.mark.parametrize(
    "model",
    [
        slider(pull=G, limit=Limit(-1, 0.3)),
        slider(velocity=3, limit=Limit(-1, 0.3, restitution=0.5)),
        slider(pull=1, velocity=1, friction=Friction(static=10, dynamic=6)),
        slider(pull=G, max_velocity=1),
        slider(drive=Drive(stiffness=1e8, damping=2e7, target=0.2), max_effort=20),
        slider(drive=Drive(damping=1e3, target_velocity=9), envelope=Envelope(max_speed=1)),
    ],
    ids=["limit", "bounce", "friction", "speed", "saturation", "envelope"],
)
def test_rk4_also_obeys_the_laws_that_are_not_smooth(model, dt):
    rk4, euler = (
        run(Simulation(model, dt=step, integrator=name), 0.7)
        for name, step in (("rk4", dt), ("euler", 1e-5))
    )
    assert rk4.positions[0] == approx(euler.positions[0], abs=2 * 3 * dt)
    assert rk4.velocities[0] == approx(euler.velocities[0], abs=G * dt)
    assert rk4.limit_efforts[0] == approx(euler.limit_efforts[0], abs=1e-4)


@pytest.mark.parametrize("integrator", ["euler", "midpoint", "rk4"])
def test_a_stiff_drive_follows_a_ramp_within_a_steps_travel(integrator, dt):
    model = slider(velocity=2, drive=Drive(stiffness=1e9, damping=4e7))
    sim = Simulation(model, dt=dt, integrator=integrator)
    times = dt * np.arange(1, round(1 / dt) + 1)[:, None]
    sim.rollout(2 * times, target_velocities=np.full_like(times, 2))
    assert sim.positions[0] == approx(2, abs=1.01 * 2 * dt)
    assert sim.velocities[0] == approx(2, abs=1e-6)


def test_a_wheel_keeps_its_pose_after_a_million_radians():
    sim = Simulation(held("revolute", dofs=Dof(position=1e6)))
    assert sim.link_pose("body")[1, 0] == approx(np.sin(1e6), abs=1e-10)


def test_a_ball_with_friction_spins_on_through_pi(simulate, dt):
    """Friction makes it move by the rate of its rotation vector, which has to wrap."""
    friction = Friction(static=0.5, dynamic=0.5)
    sim = simulate(held("spherical", dofs={"ry": Dof(velocity=8, friction=friction)}))
    turned = Rotation.from_rotvec(run(sim, 2).positions) * Rotation.from_rotvec((0, -14, 0))
    assert turned.magnitude() < 2 * dt
    assert_allclose(sim.velocities, (0, 6, 0), rtol=0, atol=1e-9)


def test_a_ball_drive_reaches_a_target_near_a_half_turn(simulate):
    target = np.array([2, -2, 1]) * 1.03
    dofs = [Dof(drive=Drive(stiffness=200, damping=30, target=each)) for each in target]
    sim = run(simulate(held("spherical", dofs=dofs)), 5)
    assert_allclose(sim.positions, target, rtol=0, atol=1e-9)


def test_a_gear_on_a_joint_that_closes_a_loop_turns_without_end():
    model = crank_rocker().with_joint("a", closes_loop=True)
    model = model.with_dof("a", drive=Drive(damping=50, target_velocity=20))
    wheel = Joint("wheel", "revolute", None, "wheel")
    sim = run(Simulation(model.adding(ball("wheel"), wheel, Gear("wheel", "a", ratio=-0.1))), 2)
    assert sim.positions[0] > 10 * np.pi
    assert sim.positions[4] == approx(-0.1 * sim.positions[0], abs=1e-9)
    assert sim.positions[:3].sum() == approx(sim.positions[3], abs=1e-9)


def test_a_bouncing_loop_gains_no_energy():
    sim = Simulation(crank_rocker().with_dof("d", limit=Limit(-0.1, 0.1, restitution=1)), dt=2e-4)
    start = sim.energy()
    _, seen = watch(sim, 3, lambda sim: (sim.energy(), sim.velocities[3]), every=50)
    assert np.ptp(np.sign(seen[:, 1])) == 2
    assert_allclose(seen[:, 0], start, rtol=1e-3)


def test_a_loop_that_breaks_swings_on_as_a_tree():
    model = crank_rocker().with_joint("c", break_force=12)
    sim = Simulation(model, dt=2e-4)
    start = sim.energy()
    run(sim, 2)
    assert [(event.kind, event.joint) for event in sim.events] == [("broke", "c")]
    assert sim.events[0].time > 0.1
    assert sim.energy() == approx(start, abs=1e-3)
    assert sim.loop_error() == 0


def test_only_the_weaker_of_two_joints_in_series_breaks(simulate):
    hook = Joint("hook", "fixed", "body", "load", break_force=10)
    model = held("fixed", gravity=(0, 0, -G), break_force=1.5 * MASS * G).adding(ball("load"), hook)
    assert run(simulate(model), 0.1).disabled_joints == ("hook",)


def test_a_mimic_lets_go_while_its_follower_is_off(simulate):
    sim = simulate(sliders(Mimic("b", "a"), a=(1, Dof(velocity=1)), b=(1, Dof())))
    sim.disable_joint("b")
    sim.applied_efforts[0] = 1
    assert run(sim, 1).velocities[0] == approx(2, rel=1e-9)
    assert_allclose(sim.link_velocity("b")[:3], X, rtol=0, atol=1e-12)


def test_a_loop_far_from_the_origin_stays_closed():
    model = slider_crank()
    for joint in model.joints:
        if joint.parent is None:
            far = Frame((1e3, -2e3, 5e2)) @ joint.parent_frame
            model = model.with_joint(joint.name, parent_frame=far)
    far, near = run(Simulation(model), 1), run(Simulation(slider_crank()), 1)
    assert far.converged
    assert_allclose(far.positions, near.positions, rtol=0, atol=1e-7)


@pytest.mark.parametrize("scale", [1e-6, 1e6])
def test_the_motion_does_not_depend_on_the_unit_of_mass(scale):
    def motion(scale):
        model = random_ring(1)
        for link in model.links:
            body = link.inertia
            scaled = body.from_matrix(scale * body.mass, body.center, scale * body.matrix)
            model = model.with_link(link.name, inertia=scaled)
        laws = {"limit": Limit(-0.2, 0.2), "friction": Friction(static=scale, dynamic=scale / 2)}
        return run(Simulation(with_each_dof(model, lambda _: laws)), 0.6).positions

    assert_allclose(motion(scale), motion(1), rtol=0, atol=1e-8)


def test_a_batch_has_the_rarer_laws_and_the_queries_too():
    def laws(dof):
        return {
            "drive": Drive(stiffness=300, damping=9, target=0, mode="acceleration"),
            "envelope": Envelope(resistance=2, max_speed=2, gradient=0.1),
            "limit": Limit(dof.position - 0.1, dof.position + 0.1, stiffness=90, damping=1),
            "friction": Friction(load_coefficient=0.01),
            "max_effort": 20,
        }

    model = with_each_dof(random_tree(3), laws).with_link("link5", linear_damping=1)
    batch, sim = Batch(model, worlds=3), Simulation(model)
    batch.link_wrenches[1, 4] = sim.link_wrenches[4] = 1, 2, 3, 4, 5, 6
    run(batch, 0.2), run(sim, 0.2)
    assert_allclose(batch.positions[1], sim.positions, rtol=0, atol=1e-9)
    assert abs(batch.positions[0] - sim.positions).max() > 1e-3
    assert_allclose(batch.jacobian("link5")[1], sim.jacobian("link5"), rtol=0, atol=1e-9)
    assert_allclose(batch.joint_wrench("joint2")[1], sim.joint_wrench("joint2"), rtol=0, atol=1e-6)
    assert batch.energy()[1] == approx(sim.energy(), abs=1e-8)

"""Free motion keeps its energy, and no step adds any: with default settings, or cut short."""

import math

import numpy as np
import pytest
from engine.rigs import G, watch
from pytest import approx

import articulated_sim as asim
from articulated_sim import Dof, Drive, Frame, Inertia, Joint, Link, Model, Simulation
from benchmarks.support.mechanisms import crank_rocker

X, Y, Z = np.eye(3).tolist()


def lump(name, mass, moment, center=(0, 0, 0)):
    return Link(name, inertia=Inertia(mass, center=center, moments=np.broadcast_to(moment, 3)))


@pytest.mark.parametrize("offset", [0.0, 0.3])
@pytest.mark.parametrize("speed", [10, 100, 1000])
def test_a_tumbling_box_keeps_its_energy(offset, speed):
    brick = asim.Shape(asim.Box((0.1, 0.2, 0.4)), frame=Frame((offset, 0, 0)))
    sim = Simulation(asim.solid_object("brick", brick), gravity=(0, 0, 0))
    sim.velocities[3:] = speed * np.array([0.3, 1, 0.2])
    start = sim.energy()
    assert watch(sim, 10, Simulation.energy, every=500)[1] == approx(start, rel=1e-3)


def test_a_fast_top_precesses_at_its_rate_and_stays_up():
    arm, spin, axial = 0.05, 300.0, 2e-3
    top = lump("top", 1.0, (1e-3, 1e-3, axial), (0, 0, arm))
    sim = Simulation(Model("top", [top], [Joint("tip", "spherical", None, "top")]))
    sim.set_positions([0.3, 0, 0])
    sim.set_velocities(spin * sim.link_pose("top")[:3, 2])
    times, axes = watch(sim, 5, lambda sim: sim.link_pose("top")[:3, 2], every=10)
    assert np.arccos(axes[:, 2]) == approx(0.3, abs=0.01)
    turned = np.unwrap(np.arctan2(axes[:, 1], axes[:, 0]))
    assert np.polyfit(times, turned, 1)[0] == approx(G * arm / (axial * spin), rel=0.02)


def test_an_undamped_spring_keeps_its_swing():
    dof = Dof(position=0.1, drive=Drive(stiffness=1000, target=0))
    sim = Simulation(
        Model("m", [lump("a", 2, 1)], [Joint("j", "prismatic", None, "a", axis=X, dofs=dof)])
    )
    sim.step(10_000)
    assert math.hypot(sim.positions[0], sim.velocities[0] / 500**0.5) == approx(0.1, rel=1e-3)


def test_a_light_limb_that_whirls_gains_nothing():
    links = [lump("thigh", 1.0, 5e-3, (0.1, 0, 0)), lump("calf", 0.05, 1e-4, (0.1, 0, 0))]
    knee = Joint("knee", "revolute", "thigh", "calf", axis=Y, parent_frame=Frame((0.2, 0, 0)))
    model = Model("leg", links, [Joint("hip", "revolute", None, "thigh", axis=Z), knee])
    sim = Simulation(model, dt=2e-3)
    sim.set_velocities([20, 200])
    start = sim.energy()
    assert watch(sim, 2, Simulation.energy)[1] == approx(start, rel=1e-6)


@pytest.mark.parametrize("iterations", [1, 3, 50])
def test_a_flailing_quadruped_gains_only_what_its_motors_give(iterations):
    model = asim.load("quadruped")
    model = model.replace(contact=asim.ContactRules(self_collision=True))
    sim, rng = Simulation(model, dt=2e-3, iterations=iterations), np.random.default_rng(0)
    sim.parameters.stiffness = sim.parameters.damping = 0
    most = np.where(np.isfinite(sim.parameters.max_effort), sim.parameters.max_effort, 0)
    for step in range(600):
        if step % 25 == 0:
            sim.applied_efforts = most * rng.uniform(-1.5, 1.5, len(most))
        energy, before, depth = sim.energy(), sim.velocities.copy(), sim.penetration()
        sim.step()
        work = sim.dt * np.maximum(sim.efforts * (before + sim.velocities) / 2, 0).sum()
        lift = model.total_mass * G * (G * sim.dt**2 + depth)
        assert sim.energy() - energy <= work + lift + 1e-4 * energy
        assert (abs(sim.efforts) <= most * (1 + 1e-9)).all()
    assert sim.unconverged_steps > 0 if iterations == 1 else sim.unconverged_steps < 600


def test_bouncy_objects_in_a_bin_never_gain_energy():
    rng = np.random.default_rng(1)
    wall = asim.Box((0.1, 0.6, 2.0))
    parts = [
        asim.solid_object(f"wall{k}", wall, pose=turn @ Frame((0.3, 0, 1)), fixed=True)
        for k, turn in enumerate(Frame.from_rpy((0, 0, 0), (0, 0, k * np.pi / 2)) for k in range(4))
    ]
    for k, solid in enumerate([asim.Sphere(0.08), asim.Box((0.2, 0.1, 0.05))] * 4):
        pose = Frame.from_rpy((*rng.uniform(-0.1, 0.1, 2), 0.2 + 0.25 * k), rng.normal(size=3))
        parts.append(asim.solid_object(f"it{k}", asim.Shape(solid, restitution=0.9), pose=pose))
    sim = Simulation(asim.with_ground(asim.compose(*parts)), dt=2e-3)
    start = sim.energy()
    assert watch(sim, 3, Simulation.energy, every=5)[1].max() <= start * (1 + 1e-4)


def test_a_ball_joint_s_torque_keeps_its_limits_in_any_pose():
    dofs = [Dof(drive=Drive(stiffness=1e4, damping=10, target=t), max_effort=2) for t in (1, -2, 1)]
    ball = Joint("ball", "spherical", None, "a", dofs=dofs)
    _, efforts = watch(Simulation(Model("m", [lump("a", 1, 0.1)], [ball])), 2, lambda s: +s.efforts)
    assert abs(efforts).max() == approx(2, rel=1e-8)


def test_a_table_s_feet_share_its_weight_and_push_nowhere():
    corners = [(x, y, 0) for x in (-0.5, 0.5) for y in (-0.3, 0.3)]
    feet = [asim.Shape(asim.Sphere(0.02), frame=Frame(corner)) for corner in corners]
    table = Link(
        "table", inertia=Inertia(20, center=(0, 0, 0.6), moments=(1, 2, 2)), collisions=feet
    )
    sim = Simulation(asim.with_ground(Model("table", [table], [], floating=True)))
    sim.step(500)
    assert abs(sim.contacts().forces) == approx(np.array([[0, 0, 5 * G]] * 4), abs=1e-6)


def test_a_pole_that_nearly_touches_rails_swings_as_if_they_were_not_there():
    pole = asim.Shape(asim.Box((0.02, 0.02, 1.0)), frame=Frame((0, 0, 0.5)))
    link = Link("pole", inertia=asim.solid_inertia([pole], density=1000), collisions=[pole])
    hinge = Joint("j", "revolute", None, "pole", axis=Y, dofs=Dof(position=0.1))
    alone = Model("pole", [link], [hinge])
    rails = [
        asim.solid_object(f"rail{y}", asim.Box((2, 0.02, 0.02)), pose=Frame((0, y, 0)), fixed=True)
        for y in (-0.0205, 0.0205)
    ]
    sims = Simulation(alone), Simulation(asim.compose(alone, *rails))
    for sim in sims:
        sim.step(700)
    assert sims[1].velocities == approx(sims[0].velocities, rel=1e-9)
    assert not sims[1].contact_wrenches().any()


def gratings():
    def grating(name, turn):
        places = [Frame((0, (i + 0.5) / 20 - 0.5, 0)) for i in range(20)]
        slats = [asim.Shape(asim.Box((1, 0.01, 0.01)), frame=place) for place in places]
        inertia, pose = asim.solid_inertia(slats, density=700), Frame.from_rpy((0, 0, 0), turn)
        link = Link(name, inertia=inertia, collisions=slats, pose=pose)
        return Model(name, [link], [], floating=name == "top")

    top = asim.place(None, grating("top", (0, 0, np.pi / 2)), pose=Frame((0, 0, 0.0102)))
    return asim.compose(grating("bottom", (0, 0, 0)), top)


@pytest.mark.parametrize("make", [Simulation, lambda model: asim.Batch(model, worlds=2)])
def test_there_is_room_for_any_number_of_contacts(make):
    asked, sim = make(model := gratings()), make(model)
    assert asked.contact_wrench("top") == approx(0)  # still falling, with 1,600 points in reach
    asked.step(100), sim.step(100)
    assert sim.link_pose("top")[..., 2, 3] == approx(0.01, abs=1e-8)
    assert sim.contact_wrench("top")[..., 2] == approx(G * model.link("top").inertia.mass)
    assert sim.positions.tobytes() == asked.positions.tobytes()
    (fresh := make(model)).restore(sim.snapshot())
    fresh.step(5), sim.step(5)
    assert sim.positions.tobytes() == fresh.positions.tobytes()


def hoist(axis, load):
    links = [lump("spindle", 0.1, 1e-5), lump("load", load, 0.01 * load)]
    below = Joint(
        "bearing", "revolute", "spindle", "load", axis=Z, parent_frame=Frame((0, 0, -0.1))
    )
    return Model("hoist", links, [Joint("motor", "revolute", None, "spindle", axis=axis), below])


@pytest.mark.parametrize("load", [10, 1000])
def test_a_load_that_cannot_rock_a_spindle_adds_no_inertia(load):
    sim = Simulation(hoist(Z, load))
    sim.set_applied_efforts({"motor": 1e-4})
    sim.step(1000)
    assert sim.velocities[0] == approx(10)
    assert not sim.findings


def test_inertia_that_has_to_be_added_is_a_finding():
    assert [(f.code, f.subject) for f in Simulation(hoist(X, 1000)).findings] == [
        ("inertia_added", "motor")
    ]


def test_an_acceleration_drive_in_a_loop_has_its_own_frequency():
    model = crank_rocker()
    crank = model.dof_names[0]
    drive = Drive(stiffness=400, damping=40, mode="acceleration")
    sim = Simulation(model.with_dof(crank, drive=drive), gravity=(0, 0, 0))
    sim.set_velocities({crank: 0})
    start = sim.positions[0]
    sim.set_targets({crank: start + 1e-3})
    sim.step(100)
    assert (sim.positions[0] - start) / 1e-3 == approx(1 - 3 * math.exp(-2), rel=1e-3)


@pytest.mark.parametrize("coefficient", [0.001, 0.02])
def test_load_friction_on_every_axis_of_the_delta_only_takes_energy(coefficient):
    sim = Simulation(asim.load("delta"))
    sim.parameters.load_friction = coefficient
    driven = sim.parameters.stiffness > 0
    sim.targets += 0.2 * driven

    def power(sim):
        """A step that is counted as unconverged may leave a stuck axis its residual as a speed."""
        slip = 0.0 if sim.converged else sim.residual
        return sim.friction_efforts @ sim.velocities - slip * abs(sim.friction_efforts).sum()

    assert watch(sim, 1, power)[1].max() <= 1e-9
    assert sim.positions[driven] == approx(sim.targets[driven], abs=1e-3)
    assert sim.loop_error() < 1e-10


@pytest.mark.parametrize("dt", [1e-4, 2e-3])
@pytest.mark.parametrize("depth", [1e-5, 1e-3, 2e-2])
def test_a_robot_that_starts_in_the_floor_comes_out_and_stands(depth, dt):
    model = asim.load("quadruped")
    sim, batch = Simulation(model, dt=dt), asim.Batch(model, worlds=2, dt=dt)
    sim.positions[2] -= depth
    batch.positions[0, 2] -= depth
    for engine in sim, batch:
        engine.step(round(3 / dt))
        assert np.all(engine.unconverged_steps == 0)
        assert np.all(engine.penetration() < 1e-6)
        assert engine.contact_wrench("ground")[..., 2] == approx(-model.total_mass * G, rel=0.02)


def test_a_ball_joint_that_reaches_its_limit_of_effort_is_borne_by_the_floor_once():
    dofs = [Dof(drive=Drive(stiffness=1e3, target=t), max_effort=0.5) for t in (1, -2, 1)]
    block = asim.solid_object("block", asim.Box((1, 1, 0.1)), mass=20.0)
    ball = Joint("ball", "spherical", "block", "rotor", dofs=dofs, parent_frame=Frame((0, 0, 0.5)))
    model = block.replace(links=[*block.links, lump("rotor", 1, 0.1)], joints=[*block.joints, ball])
    sim = Simulation(asim.with_ground(model))
    _, seen = watch(sim, 1, lambda sim: (sim.positions[2], sim.contact_wrench("block")[2]))
    assert np.ptp(seen[:, 0]) < 2e-6
    assert seen[10:, 1] == approx(21 * G, rel=1e-3)

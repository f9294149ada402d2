"""Actuators, springs and the medium, against closed forms, in every way that a model is run."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import articulated_sim as asim
from articulated_sim.gym import BatchEnv

MASS = 2.0


def slider(*actuators, **dof):
    link = asim.Link("cart", inertia=asim.Inertia(MASS, moments=(1, 1, 1)))
    joint = asim.Joint("x", "prismatic", None, "cart", axis=(1, 0, 0), dofs=asim.Dof(**dof))
    return asim.Model("slider", [link], [joint], actuators=actuators)


def lagging():
    servo = {"gain": 50, "stiffness": 50, "damping": 5, "force_range": (-3, 8)}
    return slider(
        asim.Actuator("servo", "x", dynamics="filter", time_constant=0.05, control=0.1, **servo),
        asim.Actuator("ramp", "x", dynamics="integrator", control_range=(-1, 2)),
    )


@pytest.mark.parametrize("integrator", ["euler", "midpoint", "rk4"])
def test_a_motor_is_geared_and_clipped(integrator):
    motor = asim.Actuator("m", "x", gear=-3, gain=2, control_range=(-1, 1), force_range=(-0.5, 9))
    sim = asim.Simulation(slider(motor), integrator=integrator)
    for control, force in (5, 2), (-1, -0.5):
        sim.reset()
        sim.set_controls({"m": control})
        sim.step(100)
        assert_allclose(sim.velocities, -3 * force / MASS * 0.1)
        assert_allclose([sim.actuator_forces, sim.efforts], [[force], [-3 * force]])


@pytest.mark.parametrize("integrator", ["euler", "midpoint"])
@pytest.mark.parametrize("gain", [1e3, 1e7, 1e12])
@pytest.mark.parametrize("drive", [None, asim.Drive(damping=1e-9)], ids=["alone", "own row"])
def test_a_servo_is_stable_at_any_gain_and_keeps_its_range(gain, drive, integrator):
    law = {"gain": gain, "stiffness": gain, "damping": gain / 5, "force_range": (-4, 10)}
    sim = asim.Simulation(
        slider(asim.Actuator("s", "x", **law), drive=drive), dt=0.01, integrator=integrator
    )
    sim.applied_efforts = 1.0
    run = sim.rollout(controls=np.full((600, 1), 0.5), record=("velocities", "actuator_forces"))
    forces = MASS * np.diff(run["velocities"][:, 0], prepend=0) / 0.01 - 1
    assert (forces.min(), forces.max()) == pytest.approx((-4, 10), abs=1e-5)
    assert_allclose(run["actuator_forces"][:, 0], forces, atol=1e-3)
    assert_allclose(sim.positions, 0.5 + 1 / gain, atol=1e-7)
    assert_allclose(sim.friction_efforts, 0, atol=1e-12)


def test_activations_are_exact_at_any_step():
    sim = asim.Simulation(lagging(), dt=0.02)
    sim.controls = 1, 5
    sim.step(5)
    assert_allclose(sim.activations, (1 - math.exp(-2), 0.2))


def test_a_spring_swings_at_its_frequency_beyond_the_effort_limit():
    sim = asim.Simulation(slider(spring=asim.Spring(50, rest=0.2), max_effort=0.1))
    sim.step(400)
    assert_allclose(sim.positions, 0.2 * (1 - math.cos(5 * 0.4)), atol=2e-6)
    assert_allclose([sim.efforts, sim.friction_efforts], 0, atol=1e-12)
    assert sim.energy() == pytest.approx(50 * 0.2**2 / 2)
    assert asim.Mechanism(sim.model).holding_forces()["x"] == pytest.approx(-50 * 0.2)


def test_a_joint_bears_the_wind():
    flag = asim.solid_object("flag", asim.Box((0.1, 0.1, 0.1)), mass=1).links
    hinge = asim.Joint("pole", "revolute", None, "flag", parent_frame=asim.Frame((0, 3, 1)))
    model = asim.Model("flag", flag, [hinge], medium=asim.Medium(density=2, wind=(10, 0, 0)))
    assert_allclose(asim.Simulation(model).joint_wrench("pole"), (-1, 0, 9.81, 0, 0, 0), atol=1e-9)


def test_a_cube_falls_at_the_terminal_speed_of_its_face():
    cube = asim.solid_object("cube", asim.Box((0.1, 0.1, 0.1)), mass=1)
    sim = asim.Simulation(cube.replace(medium=asim.Medium(density=1000, wind=(0, 0, 0.5))))
    sim.step(3000)
    assert sim.velocities[2] == pytest.approx(0.5 - math.sqrt(9.81 / (500 * 0.01)))


@pytest.mark.parametrize("worlds", [None, 5])
def test_the_state_survives_snapshots_pickles_edits_and_resets(worlds):
    model = lagging()
    sim = asim.Batch(model, worlds=worlds) if worlds else asim.Simulation(model)
    sim.controls = np.random.default_rng(0).uniform(-1, 1, sim.controls.shape)
    sim.step(30)
    snapshot, copy = sim.snapshot(), pickle.loads(pickle.dumps(sim))
    edited = sim.edited(model.replace(actuators=model.actuators[::-1]))
    for each in sim, copy, edited:
        each.step(30)
    assert_array_equal(copy.positions, sim.positions)
    assert_allclose(edited.activations[..., ::-1], sim.activations)
    sim.reset()
    assert (sim.controls == (0.1, 0)).all()
    assert not sim.activations.any()
    sim.restore(snapshot)
    sim.step(30)
    assert_array_equal(copy.positions, sim.positions)


@pytest.mark.parametrize("case", ["free", "breaking", "touching", "float32"])
def test_a_batch_rolls_out_as_single_worlds_do(case):
    model = lagging()
    if case == "breaking":
        model = model.with_joint("x", break_force=20.5)
    if case == "touching":
        ball = asim.solid_object("ball", asim.Box((0.1, 0.1, 0.1)), mass=1)
        model = asim.with_ground(asim.compose(model, ball))
    tape = np.random.default_rng(1).uniform(-1, 2, (5, 1, 2)).repeat(150, axis=1)
    batch = asim.Batch(model, worlds=5, dtype="float32" if case == "float32" else "float64")
    if case == "touching":
        batch.velocities[:, 1:] = np.random.default_rng(2).uniform(-3, 3, (5, 6))
    starts, record = batch.velocities.copy(), ("activations", "actuator_forces")
    runs = batch.rollout(controls=tape, record=record)
    assert bool(batch.events) == (case == "breaking")
    for world, controls in enumerate(tape):
        sim = asim.Simulation(model)
        sim.velocities = starts[world]
        for name, rows in sim.rollout(controls=controls, record=record).items():
            assert_allclose(runs[name][world], rows, atol=1e-3 if case == "float32" else 1e-9)
    assert_allclose(batch.controls, tape[:, -1], atol=1e-6)


def test_a_linearization_sees_servos_and_springs():
    servo = asim.Actuator("s", "x", gain=30, stiffness=30)
    sim = asim.Simulation(slider(servo, spring=asim.Spring(20)), dt=1e-5)
    linear = sim.linearize(control="controls")
    assert linear.inputs == ("s",)
    assert_allclose([linear.A[1, 0], linear.B[1, 0]], np.divide([-50e-5, 30e-5], MASS), rtol=1e-6)
    assert_allclose(sim.linearize().A, linear.A)


def test_a_gradient_passes_through_activations():
    sim, tape = asim.Simulation(lagging(), dt=0.01), np.full((20, 2), 0.05)

    def cost(seen):
        return seen["positions"].sum(), {"positions": np.ones((20, 1))}

    def run(controls):
        sim.reset()
        return cost(sim.rollout(controls=controls))[0]

    slopes = sim.rollout_gradient(cost, controls=tape).inputs["controls"]
    for entry in (0, 0), (3, 1), (15, 0):
        nudge = np.zeros_like(tape)
        nudge[entry] = 1e-5
        assert slopes[entry] == pytest.approx((run(tape + nudge) - run(tape - nudge)) / 2e-5)


def test_an_environment_acts_on_the_controls():
    batch = asim.Batch(lagging(), worlds=2)
    env = BatchEnv(batch, observe=lambda b: b.activations, reward=lambda b, _: b.positions[:, 0])
    assert env.single_action_space.high.tolist() == [math.inf, 2]
    env.reset()
    assert_allclose(env.step([[0, 9], [0, -0.5]])[0][:, 1], (0.002, -0.0005))


def test_placing_twice_keeps_each_copy_its_own():
    model = lagging().adding(asim.Keyframe("out", positions={"x": 1}, controls={"ramp": 2}))
    scene = asim.place(asim.place(None, model, prefix="a_"), model, prefix="b_")
    sim = asim.Simulation(scene.at_keyframe("b_out"))
    assert (sim.positions.tolist(), sim.controls.tolist()) == ([0, 1], [0.1, 0, 0.1, 2])


def test_a_new_drive_takes_over_from_a_servo():
    sim = asim.Simulation(asim.with_drives(lagging()))
    sim.set_targets({"x": 1.0})
    sim.step(1000)
    assert_allclose(sim.positions, 1, atol=1e-7)


def test_bad_input_is_named():
    for sim in asim.Simulation(lagging()), asim.Batch(lagging(), worlds=2):
        sim.controls[..., 1] = math.nan
        with pytest.raises(asim.InputError, match="controls is nan for 'ramp'"):
            sim.step()
        with pytest.raises(asim.UnknownNameError, match="servo"):
            sim.set_controls({"srevo": 1})
    with pytest.raises(asim.InputError, match="no actuators"):
        asim.Simulation(slider()).rollout(controls=[[1.0]])
    with pytest.raises(asim.ModelError, match=r"NumPy back end .* actuators"):
        asim.Simulation(lagging(), backend="numpy")
    with pytest.raises(asim.ModelError, match="names the joint axis 'y'"):
        slider(asim.Actuator("m", "y"))
    with pytest.raises(asim.ModelError, match="two finite numbers"):
        asim.Actuator("m", "x", force_range=(0, math.inf))

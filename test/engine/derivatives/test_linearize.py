"""A step's Jacobians, against central differences of the step and against closed forms."""

import numpy as np
import pytest
from engine.rigs import TREE_TYPES, busy_tree, random_ring, random_tree, slider, with_each_dof
from numpy.testing import assert_allclose

import articulated_sim as asim
from benchmarks.support.differences import central_differences, disagreement
from benchmarks.support.linearized import CASES


def assert_differences_agree(sim, control="applied_efforts", axes=None, **sizes):
    """To 1e-6 of each matrix's greatest entry; the differences are good to about 1e-8."""
    before, linear = sim.snapshot(), sim.linearize(axes, control)
    for name, table in sim.snapshot().tables.items():
        assert np.array_equal(table, before.tables[name]), f"{name} has changed"
    by_state, by_input = central_differences(sim, linear, control, **sizes)
    unit = np.eye(len(by_state))
    assert disagreement(linear.A - unit, by_state - unit) < 1e-6
    assert disagreement(linear.B, by_input) < 1e-6


@pytest.mark.parametrize("name", CASES)
def test_the_examples(name):
    make, size = CASES[name]
    assert_differences_agree(make(), size=size)


def test_a_damped_spring_has_the_matrices_of_implicit_euler():
    h, mass, k, d = 0.01, 2.0, 300.0, 5.0
    model = slider(drive=asim.Drive(stiffness=k, damping=d))
    sim = asim.Simulation(model, dt=h, integrator="euler")
    sim.masses[0], inertia = mass, mass + h * d + h * h * k
    dv = np.array([-h * k, mass]) / inertia
    linear = sim.linearize(control="targets")
    assert_allclose(linear.A, [[1, 0] + h * dv, dv], rtol=1e-12)
    assert_allclose(linear.B, np.array([[h], [1]]) * h * k / inertia, rtol=1e-12)


@pytest.mark.parametrize("steps", [0, 3])
@pytest.mark.parametrize("seed", range(4))
def test_trees_with_stiff_drives_and_loose_balls(seed, steps, integrator):
    model = random_tree(seed, count=6, types=(*TREE_TYPES, "free"), floating=bool(seed % 2))
    hinges = [joint.name for joint in model.joints if joint.type in ("revolute", "prismatic")]
    for name in hinges:
        model = model.with_dof(name, drive=asim.Drive(stiffness=1e3, damping=300.0))
    sim = asim.Simulation(model, integrator=integrator)
    sim.step(steps)
    assert_differences_agree(sim, size=1e-5)


@pytest.mark.parametrize("control", ["applied_efforts", "targets", "target_velocities"])
@pytest.mark.parametrize("seed", range(4))
def test_saturated_drives_friction_limits_and_mimics(seed, control):
    sim = asim.Simulation(busy_tree(seed, mimic=bool(seed % 2)))
    sim.step(40)
    linear = sim.linearize(control=control)
    ours = np.hstack([linear.A, linear.B])
    theirs = np.hstack(central_differences(sim, linear, control, size=1e-7))
    moving = abs(sim.velocities[[sim.model.dof_index(axis) for axis in linear.axes]]) > 1e-6
    smooth = [*moving, *moving, *[True] * len(moving)]  # what sticks or is stopped is at a kink
    assert moving.any()
    assert disagreement(ours[:, smooth], theirs[:, smooth]) < 1e-6


def test_charted_balls_drag_and_wrenches_under_runge_kutta():
    model = random_tree(3, count=3, types=("spherical",))
    model = with_each_dof(model, lambda dof: {"drive": asim.Drive(stiffness=5.0, damping=1.0)})
    sim = asim.Simulation(model.with_link("link1", linear_damping=0.3), integrator="rk4")
    sim.link_wrenches[2] = 1, 2, 3, 4, 5, 6
    assert_differences_agree(sim, size=1e-5)


def test_a_body_at_rest_turns():
    sim = asim.Simulation(random_tree(1, count=1, types=("free",), speed=0.0), gravity=(0, 0, 0))
    sim.link_wrenches[1, 0] = 1e-200  # for dual numbers
    assert_differences_agree(sim, size=1e-5)


def test_a_loop_in_the_axes_that_are_asked_for():
    sim = asim.Simulation(random_ring(0), tolerance=1e-12)
    sim.step(50)
    axes = ["closure", *sim.linearize().axes[:-1]]
    assert sim.linearize(axes).axes == tuple(axes)
    assert_differences_agree(sim, axes=axes, size=1e-5)


def test_a_four_bar_has_its_crank_for_a_state():
    sim = asim.Simulation(asim.with_drives(asim.load("four_bar")))
    linear = sim.linearize(inputs=sim.model.dof_names)
    assert linear.axes == ("crank",)
    assert linear.B.shape == (2, len(sim.model.dofs))
    sim.set_velocities({"crank": 1.0})  # at rest, an effort does as much as it would do work
    assert_allclose(linear.B[1] / linear.B[1, sim.model.dof_index("crank")], sim.velocities, 1e-3)
    with pytest.raises(asim.InputError, match="is not independent here"):
        sim.linearize(sim.model.dof_names[:2])


def test_at_a_kink_it_has_the_side_that_the_step_is_on():
    sim = asim.Simulation(slider(friction=asim.Friction(static=2.0, dynamic=1.0)))
    assert abs(sim.linearize().B).max() < 1e-20
    sim.applied_efforts[0] = 2.5
    assert_allclose(sim.linearize().B[1], sim.dt / sim.model.total_mass)


def test_a_joint_that_is_pressed_on_its_limit_comes_back_to_it():
    model = slider(pull=5.0, limit=asim.Limit(-1, 0))
    sim = asim.Simulation(model, integrator="euler")
    sim.step()
    assert_allclose(sim.linearize().A, [[0, 0], [-1 / sim.dt, 0]], atol=1e-9)


def test_a_batch_has_each_worlds_own():
    model = asim.with_drives(asim.load("four_bar"))
    batch, sim = asim.Batch(model, worlds=3), asim.Simulation(model)
    batch.set_velocities({"crank": [1.0, 2.0, 3.0]})
    batch.parameters.viscous_friction[1] = sim.parameters.viscous_friction = 0.1
    sim.set_velocities({"crank": 2.0})
    linear = batch.linearize()
    assert linear.A.shape == (3, 2, 2)
    assert_allclose(linear.A[1], sim.linearize().A, rtol=1e-9)
    assert abs(linear.A[0] - linear.A[1]).max() > 1e-5


def test_bad_input_is_named():
    sim = asim.Simulation(asim.load("arm"))
    with pytest.raises(asim.UnknownNameError, match=r"elbo'.*elbow"):
        sim.linearize(["elbo"])
    with pytest.raises(asim.InputError, match="no control 'torque'"):
        sim.linearize(control="torque")
    sim.velocities[2] = np.nan
    with pytest.raises(asim.InputError, match="velocities is nan for 'elbow'"):
        sim.linearize()


@pytest.mark.parametrize("shared", [False, True])
def test_controls_of_motors_servos_and_filters(shared):
    model = asim.load("double_pendulum")
    first, second = model.dof_names
    actuators = [
        asim.Actuator("servo", first, gain=30.0, stiffness=30.0, damping=1.0, gear=2.0),
        asim.Actuator("motor", first if shared else second, dynamics="filter", time_constant=0.01),
    ]
    sim = asim.Simulation(
        model.with_dof(second, spring=asim.Spring(2.0)).replace(actuators=actuators)
    )
    sim.controls = 0.1, 0.5
    sim.step(5)
    assert sim.linearize(control="controls").inputs == ("servo", "motor")
    assert_differences_agree(sim, "controls", size=1e-5)

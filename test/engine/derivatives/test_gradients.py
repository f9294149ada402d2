"""The gradient along a rollout, against central differences of whole rollouts."""

import numpy as np
import pytest
from engine.rigs import held, random_tree, with_each_dof
from numpy.testing import assert_allclose
from pytest import approx

import articulated_sim as asim
from benchmarks.support.differences import nudge
from benchmarks.support.linearized import sliding


def cost(record):
    """A weighted sum of all that was recorded."""
    weights = {
        n: np.cos(np.arange(np.prod(a.shape[-2:]))).reshape(a.shape[-2:]) for n, a in record.items()
    }
    value = sum((weights[name] * rows).sum(axis=(-2, -1)) for name, rows in record.items())
    return value, {name: np.broadcast_to(weights[name], record[name].shape) for name in record}


def difference(sim, change, size, **rollout):
    """Return the cost's slope along ``change(size)``, which must undo itself with -size."""
    start, ends = sim.snapshot(), []
    for side in size, -size:
        change(side)
        ends.append(cost(sim.rollout(**rollout))[0])
        change(-side)
        sim.restore(start)
    return (ends[0] - ends[1]) / (2 * size)


def along(array, direction):
    return lambda size: np.add(array, size * direction, out=array)


def assert_start_agrees(sim, gradient, size, rel, **rollout):
    for table in "positions", "velocities":
        changes = (
            lambda by, a=axis, t=table: nudge(sim, gradient.axes, t, a, by)
            for axis in gradient.axes
        )
        slopes = [difference(sim, change, size, **rollout) for change in changes]
        assert_allclose(getattr(gradient, table), slopes, atol=rel * np.abs(slopes).max())


def test_controls_the_start_and_parameters_of_a_floating_tree():
    model = random_tree(1, count=5, types=("revolute", "prismatic", "fixed"), floating=True)
    laws = {"drive": asim.Drive(stiffness=500.0, damping=100.0), "damping": 0.1, "armature": 0.01}
    laws["friction"] = asim.Friction(static=0.2, dynamic=0.1)
    sim, rng = asim.Simulation(with_each_dof(model, lambda dof: laws)), np.random.default_rng(0)
    targets, efforts = sim.positions + 0.1 * rng.normal(size=(2, 12, len(model.dofs)))
    targets[[0, 4, 5], -1] = np.nan
    rollout = {
        "targets": targets,
        "applied_efforts": efforts,
        "record": ("positions", "velocities", "efforts"),
    }
    names = "stiffness", "damping", "viscous_friction", "dynamic_friction", "armature", "gravity"
    before = sim.positions.copy()
    gradient = sim.rollout_gradient(
        cost, parameters=(*names, "masses", "centers", "inertias"), **rollout
    )
    assert (sim.time, list(sim.positions)) == (0, list(before))
    assert_start_agrees(sim, gradient, 1e-6, 1e-6, **rollout)
    for name, slopes in (gradient.inputs | gradient.parameters).items():
        array = (
            rollout[name]
            if name in rollout
            else getattr(sim.parameters if name in names else sim, name)
        )
        direction = rng.normal(size=array.shape) * np.nan_to_num(array, nan=1.0)
        direction = direction + direction.swapaxes(1, 2) if name == "inertias" else direction
        expected = difference(sim, along(array, direction), 1e-5, **rollout)
        assert (slopes * direction).sum() == approx(expected, rel=1e-5), name


def test_the_start_of_a_loop():
    sim = asim.Simulation(asim.load("four_bar"), tolerance=1e-12)
    sim.set_velocities({"crank": 2.0})
    assert_start_agrees(sim, sim.rollout_gradient(cost, steps=30), 1e-5, 1e-6, steps=30)


def test_friction_and_targets_through_contact_and_its_anchors():
    sim = sliding()
    targets = np.tile(sim.targets, (10, 1))
    gradient = sim.rollout_gradient(cost, targets, parameters=["contact_friction"])
    expected = difference(sim, along(sim.parameters.contact_friction, 1.0), 1e-6, targets=targets)
    assert gradient.parameters["contact_friction"].sum() == approx(expected, rel=1e-5)
    sim.step(3000)  # it stands, on its anchors
    slopes = sim.rollout_gradient(cost, targets).inputs["targets"]
    direction = np.random.default_rng(0).normal(size=targets.shape)
    expected = difference(sim, along(targets, direction), 1e-6, targets=targets)
    assert (slopes * direction).sum() == approx(expected, rel=1e-5)


def test_a_batch_has_each_worlds_own():
    model = asim.load("double_pendulum")
    batch, sim = asim.Batch(model, worlds=3), asim.Simulation(model)
    efforts = np.random.default_rng(0).normal(size=(3, 5, 2))
    ours = batch.rollout_gradient(cost, applied_efforts=efforts, parameters=["masses"])
    alone = sim.rollout_gradient(cost, applied_efforts=efforts[1], parameters=["masses"])
    assert batch.time == 0
    assert_allclose(ours.inputs["applied_efforts"][1], alone.inputs["applied_efforts"])
    assert_allclose(ours.parameters["masses"][1], alone.parameters["masses"])


def test_a_break_and_a_wrong_cost_are_refused():
    sim = asim.Simulation(held("prismatic", axis=(1, 0, 0), gravity=(0, 0, -10), break_force=1.0))
    with pytest.raises(asim.SimulationError, match="A joint breaks in step 0"):
        sim.rollout_gradient(cost, steps=3)
    assert not sim.events
    with pytest.raises(asim.InputError, match="Return its value and its slopes"):
        sim.rollout_gradient(lambda record: 1.0, steps=3)


def test_controls_through_an_actuators_own_state():
    model = asim.load("double_pendulum")
    motor = asim.Actuator("motor", model.dof_names[0], dynamics="filter", time_constant=0.01)
    sim, controls = asim.Simulation(model.replace(actuators=[motor])), np.ones((10, 1))
    slopes = sim.rollout_gradient(cost, controls=controls).inputs["controls"]
    expected = difference(sim, along(controls[:1], 1.0), 1e-3, controls=controls)
    assert slopes[0, 0] == approx(expected, rel=1e-6)

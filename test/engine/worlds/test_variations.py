"""Worlds that differ: against closed forms, and against simulations of edited models."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from engine.rigs import MASS, MOMENT, G, X, ball, busy_tree, held, random_tree, run, slider
from numpy.testing import assert_allclose, assert_array_equal

import articulated_sim as asim
from articulated_sim import Batch, Simulation

SCALES = np.linspace(0.5, 2, 11)
# Over the busy tree's own values, or in place of those that it leaves at their defaults.
LAWS = {
    "stiffness": 300, "damping": 4, "max_effort": 8, "resistance": 5, "max_speed": 0.4,
    "speed_gradient": 0.1, "lower": -0.6, "upper": 0.6, "limit_stiffness": 400, "limit_damping": 3,
    "restitution": 0.4, "bounce_threshold": 0.01, "max_velocity": 0.5, "viscous_friction": 2,
    "static_friction": 9, "dynamic_friction": 0.01, "load_friction": 0.02, "armature": 0.2,
    "acceleration_drive": 1,
}  # fmt: skip


def test_each_spring_sags_by_its_own_weight_over_its_own_stiffness():
    batch = Batch(slider(pull=G, drive=asim.Drive(stiffness=1, damping=100)), worlds=11)
    batch.parameters.stiffness = 900 * SCALES[:, None]
    batch.masses[:, 0] = SCALES[::-1]
    assert_allclose(run(batch, 6).positions[:, 0], SCALES[::-1] * G / (900 * SCALES), rtol=1e-9)


@pytest.mark.parametrize("name", LAWS)
def test_a_parameter_of_one_world_acts_there_as_in_a_simulation(name):
    model = busy_tree(2)
    batch, sim, plain = Batch(model, worlds=11), Simulation(model), Simulation(model)
    view = getattr(batch.parameters, name)
    for each in batch, sim, plain:
        each.step(30)
    view[9] = getattr(sim.parameters, name)[:] = LAWS[name]
    for each in batch, sim, plain:
        each.step(120)
    assert_allclose(batch.positions[9], sim.positions, rtol=0, atol=1e-9)
    assert_allclose(batch.positions[8], plain.positions, rtol=0, atol=1e-9)


def test_masses_centres_and_inertias_act_as_those_of_an_edited_model():
    model, donor = random_tree(1, floating=True), random_tree(2)
    edited = model.replace(
        links=[replace(x, inertia=donor.link(x.name).inertia) for x in model.links]
    )
    batch, sim = Batch(model, worlds=11), Simulation(edited)
    batch.masses[9] = [link.inertia.mass for link in edited.links]
    batch.centers[9] = [link.inertia.center for link in edited.links]
    batch.inertias[9] = [link.inertia.matrix for link in edited.links]
    batch.step(100), sim.step(100)
    assert_allclose(batch.positions[9], sim.positions, rtol=0, atol=1e-10)
    assert abs(batch.positions[8] - sim.positions).max() > 1e-4
    for query in "mass_matrix", "gravity_forces", "momentum", "center_of_mass", "energy":
        assert_allclose(getattr(batch, query)()[9], getattr(sim, query)(), atol=1e-9, err_msg=query)
    assert_allclose(batch.joint_wrench("joint1")[9], sim.joint_wrench("joint1"), atol=1e-8)


@pytest.mark.parametrize("kind", ["fixed", "spatial"])
def test_each_tendon_stretches_by_its_own_law(kind):
    points = [
        asim.Attachment("root", None, (-1, 0, 0)),
        asim.Attachment("length", "body", parent="root"),
    ]
    tendon = asim.SpatialTendon("cord", points, stiffness=1)
    if kind == "fixed":
        tendon = asim.FixedTendon("cord", {"joint": 1}, offset=1, stiffness=1)
    batch = Batch(slider(pull=G).adding(tendon), worlds=11)
    assert batch.tendons.names == ("cord/length",)
    batch.tendons.stiffness, batch.tendons.damping = 900 * SCALES[:, None], 100
    batch.tendons.rest_length[:, 0] = SCALES
    batch.tendons.upper[10] = 1.5
    batch.step()
    batch.reset()
    lengths = np.append((SCALES + MASS * G / (900 * SCALES))[:10], 1.5)
    assert_allclose(run(batch, 6).positions[:, 0] + 1, lengths, rtol=1e-8)


def test_each_world_has_its_own_link_wrenches():
    batch = Batch(held("revolute", axis=X), worlds=11)
    batch.link_wrenches[:, 0, 3] = SCALES
    assert_allclose(run(batch, 1).velocities[:, 0], SCALES / MOMENT, rtol=1e-12)


def tethered():
    """A ball on a rail, with a second one welded to it by a joint that bears 10 N."""
    weld = asim.Joint("weld", "fixed", "body", "load", break_force=10)
    return slider().adding(ball("load"), weld)


@pytest.mark.parametrize("threads", [1, 3])
def test_joints_break_world_by_world(threads):
    """The weld passes on the load's share of a force that grows by 0.1 N a step."""
    batch, steps = Batch(tethered(), worlds=11, threads=threads), 300
    batch.masses[:, 1] = loads = 2 * SCALES
    forces = 0.1 * np.arange(1, steps + 1) - 0.013
    seen = batch.rollout(applied_efforts=forces[:, None])
    for world, load in enumerate(loads):
        broken = forces * load / (MASS + load) > 10
        velocities = np.cumsum(forces / np.where(broken, MASS, MASS + load)) * batch.dt
        assert_allclose(seen["velocities"][world, :, 0], velocities, rtol=1e-9)
        times = [event.time for event in batch.events.get(world, ())]
        assert_allclose(times, np.flatnonzero(broken)[:1] * batch.dt)
    assert 0 < len(batch.events) < 11
    left_behind = batch.link_velocity("load")[10, 0]
    twin = pickle.loads(pickle.dumps(batch))
    batch.step(50), twin.step(50)
    assert_array_equal(twin.positions, batch.positions)
    assert twin.events == batch.events
    assert batch.link_velocity("load")[10, 0] == pytest.approx(left_behind)
    assert batch.mass_matrix()[[0, 10], 0, 0] == pytest.approx([MASS + loads[0], MASS])
    batch.reset(np.arange(11) == 10)
    assert 10 not in batch.events
    assert batch.mass_matrix()[10, 0, 0] == pytest.approx(MASS + loads[10])


def test_each_world_moves_its_kinematic_link():
    links = [asim.Link("hand", kinematic=True), ball()]
    model = asim.Model("held", links, [asim.Joint("pin", "spherical", "hand", "body")])
    batch = Batch(model, worlds=11)
    batch.move_link(
        "hand", pose=asim.Frame((0, 0, 1)).matrix, velocity=np.outer(SCALES, np.eye(6)[0])
    )
    places = np.column_stack([SCALES, np.zeros(11), np.ones(11)])
    assert_allclose(run(batch, 1).link_pose("body")[:, :3, 3], places, atol=1e-9)
    batch.reset(SCALES > 1)
    places[SCALES > 1] = 0
    places[:, 0] *= 2
    assert_allclose(run(batch, 1).link_pose("body")[:, :3, 3], places, atol=1e-9)


def test_solids_that_touch_each_other_run_world_by_world():
    cubes = [
        asim.solid_object(name, asim.Box((0.2, 0.2, 0.2)), pose=asim.Frame((0, 0, z)), mass=1)
        for name, z in (("low", 0.1), ("high", 0.3))
    ]
    model = asim.with_ground(asim.compose(*cubes))
    batch = Batch(model, worlds=11, threads=2)
    batch.masses[:, 1] = SCALES
    assert batch.lanes == 1 or batch.device != "cpu"
    assert_allclose(run(batch, 0.1).contact_wrench("ground")[:, 2], -G * (1 + SCALES), rtol=1e-6)
    with pytest.raises(asim.InputError, match="float64"):
        Batch(model, dtype="float32")


@pytest.mark.parametrize(
    ("array", "value", "message"),
    [
        (lambda b: b.parameters.damping, -1, "parameters.damping is -1 for 'joint' in world 3"),
        (lambda b: b.parameters.dynamic_friction, 1, "static_friction is 0 for 'joint' in world 3"),
        (lambda b: b.masses, -2, "masses is -2 for 'body' in world 3"),
        (lambda b: b.centers, math.nan, "centers is nan for 'body' in world 3"),
        (lambda b: b.inertias, -np.eye(3), "least moment of inertias is -1 for 'body' in world 3"),
        (lambda b: b.inertias, np.tri(3), "symmetric"),
        (lambda b: b.link_wrenches, math.inf, "link_wrenches is inf for 'body' in world 3"),
    ],
)
def test_a_bad_value_is_named_and_can_be_mended(array, value, message):
    batch = Batch(slider(pull=1), worlds=5)
    array(batch)[3] = value
    for _ in range(2):
        with pytest.raises(asim.InputError, match=message):
            batch.step()
    array(batch)[3] = array(batch)[0]
    assert_allclose(run(batch, 1).velocities, 1)


@pytest.mark.parametrize(
    "misuse",
    [
        lambda batch: batch.reset([0, 1]),
        lambda batch: batch.reset(np.ones(4, bool)),
        lambda batch: setattr(batch, "masses", np.ones(3)),
        lambda batch: setattr(batch.parameters, "damping", "high"),
        lambda batch: batch.move_link("body", velocity=np.zeros(6)),
        lambda batch: Batch(batch.model, dtype="float16"),
        lambda batch: Batch(batch.model, dtype="single precision"),
    ],
)
def test_misuse_is_refused(misuse):
    with pytest.raises(asim.InputError):
        misuse(Batch(slider(), worlds=2))

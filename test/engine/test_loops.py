"""Joints that close loops: any type, with its laws, and the same motion wherever the cut is."""

from dataclasses import replace

import numpy as np
import pytest
from engine.rigs import MASS, TREE_TYPES, G, ball, held, point, random_ring, run, slider, watch
from numpy.testing import assert_allclose
from pytest import approx

from articulated_sim import (
    Cone,
    Drive,
    Frame,
    Friction,
    InputError,
    Joint,
    Limit,
    ModelError,
    Simulation,
    load,
    place,
)
from benchmarks.support.mechanisms import crank_rocker


def cut_at(model, name):
    return model.replace(joints=[replace(j, closes_loop=j.name == name) for j in model.joints])


@pytest.mark.parametrize("kind", TREE_TYPES)
def test_any_joint_moves_alike_in_the_tree_and_closing_the_loop(kind):
    closing = random_ring(3, kind)
    sims = [
        Simulation(model, dt=5e-4, integrator="rk4")
        for model in (closing, cut_at(closing, "joint4"))
    ]
    for sim in sims:
        sim.applied_efforts[:] = np.linspace(-1, 1, len(sim.positions))
        run(sim, 0.25)
    assert abs(sims[0].positions).max() > 0.1
    assert_allclose(sims[0].positions, sims[1].positions, rtol=0, atol=1e-7)
    assert_allclose(sims[0].velocities, sims[1].velocities, rtol=0, atol=1e-6)
    assert_allclose(*(sim.joint_wrench("closure") for sim in sims), rtol=0, atol=1e-4)
    joint, poses = closing.joint("closure"), sims[0].link_pose
    across = joint.parent_frame.matrix @ joint.motion(sims[0].positions[8:])
    expected = poses(joint.child) @ joint.child_frame.matrix
    assert_allclose(poses(joint.parent) @ across, expected, rtol=0, atol=1e-9)


LAWS = {
    "drive": {"drive": Drive(stiffness=5, damping=0.3, target=0.3)},
    "saturated drive": {"drive": Drive(stiffness=500, damping=50, target=-0.15), "max_effort": 2},
    "limit": {"limit": Limit(-0.2, 0.2)},
    "soft limit": {"limit": Limit(-0.1, 0.1, stiffness=30, damping=0.5)},
    "friction": {"friction": Friction(static=0.03, dynamic=0.03), "damping": 0.05},
    "armature": {"armature": 0.2},
    "maximum velocity": {"max_velocity": 0.3},
}


@pytest.mark.parametrize("law", LAWS)
def test_a_law_acts_alike_in_the_tree_and_closing_the_loop(law, dt):
    model = crank_rocker().with_dof("c", **LAWS[law])
    closing, inside, lawless = (
        watch(Simulation(model, dt=dt), 0.6, lambda sim: sim.positions, every=10)[1]
        for model in (cut_at(model, "c"), cut_at(model, "b"), crank_rocker())
    )
    assert abs(inside - lawless).max() > 0.1
    assert_allclose(closing, inside, rtol=0, atol=5 * dt)


def test_a_cone_holds_on_a_joint_that_closes_a_loop():
    sim = Simulation(random_ring(1, "spherical").with_joint("closure", cone=Cone(0.3, 0.3)))
    joint = sim.model.joint("closure")
    _, cosines = watch(sim, 1, lambda sim: joint.motion(sim.positions[8:])[0, 0])
    assert np.arccos(cosines.min()) == approx(0.3, abs=1e-9)


def test_a_loop_follows_a_set_position_and_a_set_velocity():
    sim = Simulation(crank_rocker())
    sim.set_positions({"a": 0.8})
    sim.set_velocities({"a": 2})
    assert (sim.positions[0], sim.velocities[0]) == approx((0.8, 2), abs=1e-12)
    pin = (0.34, 0, 0.29)
    assert_allclose(point(sim, "coupler", pin), point(sim, "rocker", pin), rtol=0, atol=1e-10)
    a, b, c, d = np.array([sim.positions, sim.velocities]).T
    assert_allclose(a + b + c, d, rtol=0, atol=1e-10)
    speeds = [sim.link_velocity(link) for link in ("coupler", "rocker")]
    arms = [sim.link_pose(link)[:3, :3] @ pin for link in ("coupler", "rocker")]
    ends = [v[:3] + np.cross(v[3:], arm) for v, arm in zip(speeds, arms, strict=True)]
    assert_allclose(*ends, rtol=0, atol=1e-10)


def test_loop_error_is_the_gap_of_a_state_written_through_the_view():
    sim = Simulation(cut_at(crank_rocker(), "c"))
    sim.positions[3] = 0.1
    assert sim.loop_error() == approx(2 * np.hypot(0.06, 0.29) * np.sin(0.05), rel=1e-12)
    sim.step()
    assert sim.loop_error() <= 1e-9
    assert abs(sim.velocities).max() < 0.1  # closing it adds no speed


def test_a_closing_joints_rows_of_the_mass_matrix_are_zero():
    matrix = Simulation(cut_at(crank_rocker(), "c")).mass_matrix()
    assert not matrix[2].any()
    assert not matrix[:, 2].any()
    assert (np.delete(matrix.diagonal(), 2) > 0).all()


def test_a_loop_that_cannot_close_is_refused_by_name():
    model = cut_at(crank_rocker(), "c").with_joint("d", parent_frame=Frame((4, 0, 0)))
    with pytest.raises(ModelError, match="'c'"):
        Simulation(model)


@pytest.mark.parametrize(("share", "holds"), [(1.02, True), (0.98, False)])
def test_friction_holds_a_loop_or_lets_it_go(share, holds):
    kinematic = Simulation(crank_rocker())
    energies = []
    for angle in -1e-5, 1e-5:
        kinematic.set_positions({"a": angle})
        energies.append(kinematic.energy())
    bound = share * abs(np.diff(energies)[0]) / 2e-5
    sim = Simulation(crank_rocker().with_dof("a", friction=Friction(static=bound, dynamic=bound)))
    moved = abs(run(sim, 2).positions[0])
    assert moved < 1e-12 if holds else moved > 0.01


def test_a_weld_joins_two_articulations_and_reports_its_load():
    arm = slider(pull=-G, drive=Drive(stiffness=1e3, damping=200))
    scene = place(arm, held("prismatic", axis=(0, 1, 0)), prefix="tool_", floating=False)
    scene = scene.with_joint("tool_joint", type="free", axis=(0, 0, 1), dofs=())
    sim = Simulation(scene.adding(Joint("grip", "fixed", "body", "tool_body", closes_loop=True)))
    assert run(sim, 5).positions[:2] == approx([-2 * MASS * G / 1e3] * 2, abs=1e-9)
    assert_allclose(sim.joint_wrench("grip"), (MASS * G, 0, 0, 0, 0, 0), rtol=0, atol=1e-6)


def test_two_hinges_on_one_axis_share_a_door_between_them():
    """The loop is wholly redundant, and the weight along the axis has no unique split."""
    hinges = [
        Joint(name, "revolute", None, "door", parent_frame=Frame(at), child_frame=Frame(at))
        for name, at in (("low", (0, 0, 0)), ("high", (0, 0, 1)))
    ]
    model = slider().replace(
        links=[ball("door", center=(0.5, 0, 0.5))], joints=hinges, gravity=(0, 0, -G)
    )
    sim = Simulation(model)
    sim.set_applied_efforts({"high": 1})
    assert run(sim, 1).velocities == approx([1, 1], rel=1e-9)
    assert sum(sim.joint_wrench(name)[2] for name in ("low", "high")) == approx(MASS * G, rel=1e-8)


def test_each_step_reports_its_residual_against_the_options():
    drive = Drive(stiffness=1e4, damping=10, target=0.3)
    model = crank_rocker().with_dof("a", drive=drive, max_effort=5, friction=Friction(static=2))
    model = model.with_dof("d", friction=Friction(static=1, dynamic=1))

    def reports(**options):
        sim = Simulation(model, dt=5e-3, **options)
        return watch(sim, 1, lambda sim: (sim.residual, sim.converged))[1].T

    residuals, converged = reports(tolerance=1e-10)
    assert converged.all()
    assert residuals.max() <= 1e-10
    residuals, converged = reports(tolerance=1e-10, iterations=1)
    assert not converged.all()
    assert residuals[converged == 0].min() > 1e-10


def test_a_set_position_does_not_take_a_loop_past_its_limits():
    model = load("four_bar")
    crank, _, rocker, _ = model.dof_names
    free = Simulation(model)
    free.set_positions({crank: 2.5})
    reached = free.positions[2]
    sim = Simulation(model.with_dof(rocker, limit=Limit(-abs(reached) / 2, abs(reached) / 2)))
    before = sim.positions.copy()
    with pytest.raises(InputError, match="within reach and limits"):
        sim.set_positions({crank: 2.5})
    assert_allclose(sim.positions, before, atol=0)

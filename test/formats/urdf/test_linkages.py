"""The corpus's loops, ball joints and linkage grippers, simulated as they are imported."""

import dataclasses
import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import articulated_sim as asim


def position(sim, name):
    return sim.positions[sim.model.dof_index(name)]


def driven_to(model, targets, steps=3000):
    sim = asim.Simulation(asim.with_drives(model))
    sim.set_targets(targets)
    for _ in range(steps // 100):
        sim.step(100)
        assert sim.loop_error() < 1e-9
    assert_allclose([position(sim, name) for name in targets], list(targets.values()), atol=1e-3)
    return sim


def test_the_four_bar_s_rocker_follows_its_crank(corpus_models):
    """Its sides are 0.5, 1, 0.5 and 1 m: a parallelogram, which starts flat."""
    sim = driven_to(corpus_models["grbda__four_bar.urdf"], {"joint1": 0.8})
    crank = position(sim, "joint1")
    assert_allclose([position(sim, "joint2"), position(sim, "joint3")], [-crank, crank], atol=1e-9)


def test_the_leg_s_linkage_keeps_its_foot_parallel_to_its_thigh(corpus_models):
    targets = {"base_to_thigh": 0.3, "thigh_to_driver": 0.8}
    sim = driven_to(corpus_models["grbda__planar_leg_linkage.urdf"], targets)
    assert_allclose(sim.link_pose("foot")[:3, :3], sim.link_pose("thigh")[:3, :3], atol=1e-9)


def test_rotors_turn_six_times_as_far_as_their_links(corpus_models):
    sim = driven_to(corpus_models["grbda__revolute_rotor_chain.urdf"], {"joint2": 0.2})
    assert position(sim, "joint2r") == pytest.approx(6 * position(sim, "joint2"), abs=1e-9)


def test_the_three_finger_gripper_assembles_within_its_ranges_and_moves(corpus_models):
    model = corpus_models["ds__robotiq.urdf"]
    lower, upper = np.array([(dof.limit.lower, dof.limit.upper) for dof in model.dofs]).T
    sim = asim.Simulation(model)
    assert len(model.tree.loops) == 9
    assert ((lower < sim.positions) & (sim.positions < upper)).all()
    turned = ("finger_1_joint_0", "finger_1_fourbar_0_joint_0")
    driven_to(model, {name: position(sim, name) + 0.5 for name in turned}, steps=1500)
    heavy = [dataclasses.replace(link, gravity=True) for link in model.links]  # its file says no
    sim = asim.Simulation(model.replace(links=heavy), gravity=(0, 9.81, 3))
    start = sim.positions.copy()
    for _ in range(10):
        sim.step(100)
        assert sim.loop_error() < 1e-9
        assert ((lower - 1e-6 < sim.positions) & (sim.positions < upper + 1e-6)).all()
    assert abs(sim.positions - start).max() > 0.1


def test_a_ball_joint_swings_about_any_axis_and_keeps_its_energy(corpus_models):
    model = corpus_models["bullet__hinge.urdf"]
    ball = next(joint for joint in model.joints if joint.type == "spherical")
    sim = asim.Simulation(model, integrator="rk4")
    sim.set_velocities(dict(zip(ball.dof_names, (1, 2, 3), strict=True)))
    energy = sim.energy()
    sim.step(300)
    assert min(abs(position(sim, name)) for name in ball.dof_names) > 0.05
    assert sim.energy() == pytest.approx(energy, abs=1e-7)
    ends = (ball.parent, ball.parent_frame), (ball.child, ball.child_frame)
    assert_allclose(*((sim.link_pose(link) @ at.matrix)[:3, 3] for link, at in ends), atol=1e-12)


@pytest.mark.parametrize(
    ("name", "leader", "target", "pads"),
    [
        ("ds__robotiq_arg2f_85_model", "finger_joint", 0.7, "{}_inner_finger"),
        ("bullet__xarm6_with_gripper", "drive_joint", 0.7, "{}_finger"),
        ("mycobot__new_mycobot_pro_320_m5_2022_gripper", "gripper_controller", -0.4, "gripper_{}1"),
        ("mycobot__pro_320_m5_2022_force_gripper", "gripper_controller", 0.4, "gripper_{}1"),
    ],
)
def test_a_linkage_gripper_moves_its_pads_in_parallel(corpus_models, name, leader, target, pads):
    def between(sim):
        left, right = (sim.link_pose(pads.format(side)) for side in ("left", "right"))
        return np.linalg.inv(left) @ right

    model = corpus_models[f"{name}.urdf"]
    before, after = between(asim.Simulation(model)), between(driven_to(model, {leader: target}))
    assert_allclose(after[:3, :3], before[:3, :3], atol=1e-5)  # the files round their angles
    assert math.dist(after[:3, 3], before[:3, 3]) > 0.02

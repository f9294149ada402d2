import math

import numpy as np
import pytest
from formats.samples import codes, poses
from numpy.testing import assert_allclose

import articulated_sim as asim
from benchmarks.support.scenes import Arm, Asset, ref

MOTIONS = [f"m_{axis}Motion" for axis in ("X", "Y", "Z", "AngularX", "AngularY", "AngularZ")]
SPRING = {"positionSpring": 100, "positionDamper": 5, "maximumForce": 30}


def held(kind, motions="", **fields):
    """A Rigidbody one metre up, with a joint to the world."""
    asset = Asset()
    bob = asset.node("bob", at=(0, 1, 0))
    asset.rigidbody(bob)
    asset.add("SphereCollider", bob, m_Radius=0.1)
    asset.add(kind, bob, **dict(zip(MOTIONS, motions, strict=False)), **fields)
    return asim.load(asset.text)


def in_unity(model, positions, point=(0, 0, 0)):
    """Where a point of the bob is, with both in Unity's axes."""
    x, y, z, _ = poses(model, positions)["bob"] @ (point[2], -point[0], point[1], 1)
    return -y, z, x


def at_targets(model):
    named = zip(model.dof_names, model.dofs, strict=True)
    return {name: dof.drive.target for name, dof in named if dof.drive}


def test_a_hinge_turns_its_own_body_about_its_axis():
    limits = {"min": -30, "max": 90, "bounciness": 0.5, "bounceMinVelocity": 0.2}
    model = held(
        "HingeJoint",
        m_Anchor=(0, 1, 0),
        m_Axis=(0, 0, 1),
        m_UseLimits=1,
        m_Limits=limits,
        m_UseSpring=1,
        m_Spring={"spring": 8, "damper": 1, "targetPosition": 90},
        m_BreakForce=500,
        m_BreakTorque="Infinity",
    )
    (joint,) = model.joints
    assert (joint.type, joint.parent, joint.child) == ("revolute", None, "bob")
    assert (joint.break_force, joint.break_torque, model.floating) == (500, math.inf, False)
    dof = joint.dofs[0]
    assert dof.drive == asim.Drive(stiffness=8, damping=1, target=math.pi / 2)
    assert dof.limit == asim.Limit(-math.pi / 6, math.pi / 2, restitution=0.5, bounce_threshold=0.2)
    assert_allclose(in_unity(model, {}), (0, 1, 0), atol=1e-12)
    # A quarter turn about Unity's Z takes its down to its right.
    assert_allclose(in_unity(model, at_targets(model)), (1, 2, 0), atol=1e-12)


def test_a_motor_holds_a_speed_within_its_force():
    model = held("HingeJoint", m_UseMotor=1, m_Motor={"targetVelocity": 180, "force": 4})
    (dof,) = model.dofs
    assert (dof.drive.stiffness, dof.drive.target_velocity, dof.max_effort) == (0, math.pi, 4)
    assert held("HingeJoint").dofs[0].passive


def test_a_connected_anchor_that_was_typed_places_the_body():
    model = held("HingeJoint", m_AutoConfigureConnectedAnchor=0, m_ConnectedAnchor=(3, 4, 5))
    assert_allclose(in_unity(model, {}), (3, 4, 5))


@pytest.mark.parametrize(
    ("motions", "kind"),
    [
        ("000000", "fixed"),
        ("010000", "prismatic"),
        ("000002", "revolute"),
        ("000212", "spherical"),
        ("201210", "six_axis"),
    ],
)
def test_a_configurable_joint_becomes_the_simplest_kind(motions, kind):
    model = held("ConfigurableJoint", motions, m_Axis=(0, 0, 1), m_SecondaryAxis=(1, 0, 0))
    assert model.joints[0].type == kind
    assert_allclose(poses(model)["bob"], asim.Frame((0, 0, 1)).matrix, atol=1e-12)


@pytest.mark.parametrize("motions", ["020000", "222222"])
@pytest.mark.parametrize(("swap", "moved"), [(0, -0.25), (1, 0.25)])
def test_a_target_position_moves_the_body_the_other_way_unless_swapped(motions, swap, moved):
    model = held(
        "ConfigurableJoint",
        motions,
        m_Axis=(0, 0, 1),
        m_SecondaryAxis=(1, 0, 0),
        m_YDrive=SPRING,
        m_TargetPosition=(0, 0.25, 0),
        m_SwapBodies=swap,
    )
    assert_allclose(in_unity(model, at_targets(model)), (moved, 1, 0), atol=1e-12)


@pytest.mark.parametrize("motions", ["000020", "000222"])
def test_a_target_rotation_turns_the_body_the_other_way(motions):
    quarter = (0, math.sqrt(0.5), 0, math.sqrt(0.5))
    drives = {"m_RotationDriveMode": 1, "m_SlerpDrive": SPRING, "m_TargetRotation": quarter}
    model = held("ConfigurableJoint", motions, **drives)
    assert {dof.max_effort for dof in model.dofs} == {30}
    assert_allclose(in_unity(model, at_targets(model), (0, 0, 1)), (-1, 1, 0), atol=1e-12)


def test_limits_of_several_axes_are_a_ball_and_a_cone():
    model = held(
        "ConfigurableJoint",
        "111111",
        m_LinearLimit={"limit": 0.2},
        m_LinearLimitSpring={"spring": 50, "damper": 2},
        m_LowAngularXLimit={"limit": -45},
        m_HighAngularXLimit={"limit": 90},
        m_AngularYLimit={"limit": 30},
        m_AngularZLimit={"limit": 60},
    )
    (joint,) = model.joints
    assert joint.distance_limit == asim.Limit(upper=0.2, stiffness=50, damping=2)
    assert joint.cone == asim.Cone(math.pi / 6, math.pi / 3)
    assert joint.dofs[3].limit == asim.Limit(-math.pi / 4, math.pi / 2)


def parallelogram():
    """Two hanging cranks of an articulation, and a Rigidbody coupler hinged to both."""
    asset = Asset()
    frame = asset.node("frame")
    asset.body(frame, m_Immovable=1)
    coupler = asset.node("coupler", at=(0, -1, 0.5))
    asset.rigidbody(coupler)
    asset.add("BoxCollider", coupler, m_Size=(0.1, 0.1, 1))
    for name, z in ("near", 0), ("far", 1):
        crank = asset.node(name, frame, at=(0, -0.5, z))
        body = ref(asset.body(crank, 2, m_AnchorPosition=(0, 0.5, 0)))
        asset.add("BoxCollider", crank, m_Size=(0.1, 1, 0.1))
        asset.add("HingeJoint", coupler, m_ConnectedArticulationBody=body, m_Anchor=(0, 0, z - 0.5))
    return asim.load(asset.text)


def test_a_rigidbody_closes_a_loop_of_an_articulation():
    model = parallelogram()
    (loop,) = model.tree.loops
    assert [joint.name for joint in model.joints if joint.closes_loop] == [loop.name]
    pose = poses(model, {"near": 0.4, "far": 0.4, "coupler_hinge": -0.4})
    ends = pose[loop.parent] @ loop.parent_frame.matrix, pose[loop.child] @ loop.child_frame.matrix
    assert_allclose(ends[0] @ loop.motion(-0.4), ends[1], atol=1e-12)
    assert_allclose(pose["coupler"][:3, 3], (0.5 - np.sin(0.4), 0, -np.cos(0.4)), atol=1e-12)


def test_a_kinematic_rigidbody_is_a_kinematic_link():
    asset = Asset()
    hook = ref(asset.rigidbody(asset.node("hook", at=(0, 2, 0)), m_IsKinematic=1))
    bob = asset.node("bob", at=(0, 1, 0))
    asset.rigidbody(bob, m_Drag=0.5)
    asset.add("FixedJoint", bob, m_ConnectedBody=hook)
    model = asim.load(asset.text)
    assert [link.kinematic for link in model.links] == [True, False]
    assert (model.dof_names, model.link("bob").linear_damping) == ((), 0.5)
    assert_allclose(in_unity(model, {}), (0, 1, 0))


def test_what_is_not_simulated_is_reported():
    arm = Arm()
    arm.add("SpringJoint", arm.upper)
    arm.add("FixedJoint", arm.upper, m_ConnectedBody=ref(77))
    arm.rigidbody(arm.node("crate"))
    model = asim.load(arm.text)
    assert model.joint_names == ("upper",)
    assert codes(model) == {"not_simulated", "joint_unresolved", "inertia_assumed"}
    assert "crate" in model.link_names


def test_that_loop_swings_as_one_pendulum():
    sim = asim.Simulation(parallelogram())
    sim.set_positions({"near": 0.01})
    # Two 1 kg bars of 1 m by 0.1 m on their ends, and 1 kg that stays level, 1 m down.
    period = math.tau * math.sqrt((2 * (1.01 / 12 + 0.25) + 1) / (2 * 9.81))
    sim.step(round(period / 2 / sim.dt))
    assert sim.positions[sim.model.dof_index("far")] == pytest.approx(-0.01, abs=1e-7)
    assert sim.loop_error() < 1e-9


@pytest.mark.parametrize("motions", ["020000", "222222"])
def test_a_configurable_spring_sags_by_its_weight(motions):
    sim = asim.Simulation(
        held("ConfigurableJoint", motions, m_YDrive=SPRING | {"positionDamper": 20})
    )
    sim.step(3000)
    assert_allclose(sim.link_pose("bob")[:3, 3], (0, 0, 1 - 9.81 / 100), atol=1e-9)

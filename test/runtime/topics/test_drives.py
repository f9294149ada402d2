"""Drive plugins. Expected values follow from rolling without slip."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from runtime.topics.bases import RADIUS, WHEELBASE, base
from runtime.topics.listening import Listener, launched, seconds, world_poses

import articulated_sim as asim
from articulated_sim.runtime.starting import start_live

SIDES = "left_joint=rl right_joint=rr"
DIFF = "gz-sim-diff-drive-system"
PINS = "left_steering_joint=fl_pin right_steering_joint=fr_pin"
GENTLE = "max_acceleration=1 min_acceleration=-1"
CORNERS = "front_left_joint=fl front_right_joint=fr back_left_joint=rl back_right_joint=rr"


def drive(robot, twist, seconds, topic="cmd_vel"):
    ahead, left, turn = twist
    for _ in range(round(seconds * 10)):
        fields = {"linear": {"x": ahead, "y": left}, "angular": {"z": turn}}
        stamped = any(t.name == topic and "Stamped" in t.type for t in robot.endpoint.inputs)
        assert robot.publish(topic, **({"twist": fields} if stamped else fields)) == ""
        robot.run(0.1)


def twist_of(odometry):
    twist = odometry.twist.twist
    return twist.linear.x, twist.linear.y, twist.angular.z


def place_of(odometry):
    at, turned = odometry.pose.pose.position, odometry.pose.pose.orientation
    return np.array([at.x, at.y, 2 * math.atan2(turned.z, turned.w)])


def by_angle(speed, angle):
    return speed * math.cos(angle), 0, speed * math.sin(angle) / WHEELBASE


@pytest.mark.parametrize(
    ("chassis", "plugin", "settings", "sent", "expected"),
    [
        ("differential", DIFF, f"{SIDES} {GENTLE}", (0.4, 0, 0.5), None),
        ("differential", "libignition-gazebo6-diff-drive-system.so", SIDES, (-0.2, 0, 0.5), None),
        ("differential", DIFF, f"{SIDES} max_linear_velocity=0.1", (0.4, 0, 0.2), (0.1, 0, 0.2)),
        ("four", DIFF, f"{SIDES} left_joint=fl right_joint=fr", (0.3, 0, 0), None),
        ("four", "gz-sim-mecanum-drive-system", f"{CORNERS} {GENTLE}", (0, 0.3, 0), None),
        ("four", "gz-sim-mecanum-drive-system", f"{CORNERS} {GENTLE}", (0.2, -0.2, 0.4), None),
        (
            "car",
            "gz-sim-ackermann-steering-system",
            f"{SIDES} {PINS} {GENTLE}",
            (0.5, 0, 0.3),
            None,
        ),
        (
            "car",
            "gz-sim-ackermann-steering-system",
            f"{SIDES} {PINS} steering_limit=0.2",
            (-0.3, 0, 2.0),
            (-0.3, 0, 0.3 * math.tan(0.2) / WHEELBASE),
        ),
        (
            "differential",
            "libgazebo_ros_diff_drive.so",
            "leftJoint=rl rightJoint=rr wheelDiameter=0.2 wheelAcceleration=1 "
            "odometrySource=encoder",
            (0.3, 0, -0.4),
            None,
        ),
        (
            "four",
            "libgazebo_ros_skid_steer_drive.so",
            "leftFrontJoint=fl rightFrontJoint=fr leftRearJoint=rl rightRearJoint=rr",
            (0.3, 0, 0),
            None,
        ),
        (
            "car",
            "libgazebo_ros_ackermann_drive.so",
            f"rear_left_joint=rl rear_right_joint=rr {PINS} publish_odom=true",
            (-0.3, 0, 0.3),
            by_angle(-0.3, -0.3),
        ),
        (
            "tricycle",
            "libgazebo_ros_tricycle_drive.so",
            "actuated_wheel_joint=front steering_joint=front_pin encoder_wheel_left_joint=rl "
            "publish_odom=true",
            (0.3, 0, 0.6),
            by_angle(0.3, 0.6),
        ),
    ],
)
def test_a_plugin_drives_its_base_and_the_odometry_agrees(
    chassis, plugin, settings, sent, expected
):
    robot = launched(base(chassis, plugin, settings), ground=True)
    drive(robot, sent, 2)
    true, odometry = robot.last("ground_truth"), robot.last("odom")
    assert_allclose(twist_of(true), expected or sent, atol=0.015)  # rollers make it vary by 4%
    assert_allclose(twist_of(odometry), expected or sent, atol=0.005)
    assert_allclose(place_of(odometry), place_of(true), atol=0.03)  # a sudden start slips
    assert robot.endpoint.findings == robot.log == []


def test_odometry_comes_from_the_wheels_and_carries_the_base_in_tf():
    settings = (
        f"{SIDES} {GENTLE} wheel_radius={2 * RADIUS} frame_id=start odom_publish_frequency=20"
    )
    robot = launched(base("differential", DIFF, settings), ground=True, frame_prefix="a/")
    drive(robot, (0.4, 0, 0), 2)
    odometry = robot.last("odom")
    assert (odometry.header.frame_id, odometry.child_frame_id) == ("a/start", "a/base_link")
    assert place_of(odometry)[0] == pytest.approx(0.4 * 2 - 0.4**2 / 2, abs=0.005)
    assert place_of(robot.last("ground_truth"))[0] == pytest.approx(0.36, abs=0.005)
    poses = world_poses(*robot.sent["/tf"][-2:], *robot.sent["/tf_static"], world="a/start")
    assert set(poses) == {"a/base_link", "a/rl", "a/rr", "a/caster"}
    robot.live.pause()
    robot.sent.clear()
    robot.player.step(1000)
    assert_allclose(
        np.diff([seconds(m.header.stamp) for m in robot.sent["odom"]]), 0.05, atol=0.0021
    )
    robot.live.reset()
    assert_allclose(place_of(robot.last("odom")), 0)


@pytest.mark.parametrize(("settings", "timeout"), [({}, 0.5), ({"cmd_vel_timeout": 1.0}, 1.0)])
def test_one_twist_drives_until_the_time_out(settings, timeout):
    robot = Listener(start_live(asim.load("rover")), **settings)
    robot.publish("cmd_vel", linear={"x": 0.3})
    robot.run(3)
    assert place_of(robot.last("odom"))[0] == pytest.approx(0.3 * timeout, abs=0.005)


def test_classic_remappings_and_namespaces_name_the_topics():
    ros = "<ros><namespace>/demo</namespace><remapping>cmd_vel:=go</remapping></ros>"
    robot = launched(
        base("differential", "libgazebo_ros_diff_drive.so", f"{SIDES} publish_odom=1 {ros}")
    )
    drive(robot, (0.1, 0, 0), 0.1, "demo/go")
    assert robot.last("demo/odom")
    assert "the base is fixed" in robot.log[0]


def test_what_is_not_honoured_is_named_once():
    text = base("differential", DIFF, f"{SIDES} max_jerk=3").replace(
        b"</gazebo></robot>",
        b'<plugin filename="libwind.so"/><plugin filename="libgazebo_ros_state.so"/>'
        b'<plugin filename="gz-sim-joint-state-publisher-system"/>'
        b'<plugin filename="gz-sim-diff-drive-system"><left_joint>lr</left_joint>'
        b"<right_joint>rr</right_joint></plugin></gazebo></robot>",
    )
    robot = launched(text)
    warnings = (
        x for x in (*robot.live.plant.findings, *robot.endpoint.findings) if x.severity != "info"
    )
    wind, jerk, broken, idle = (finding.message for finding in warnings)
    assert "libwind.so" in wind
    assert jerk == "These settings have no effect: max_jerk."
    assert "no joint named 'lr'" in broken
    assert idle == "These plugins are not run: libgazebo_ros_state.so."


@pytest.mark.parametrize("suffix", [".json", ".urdf", ".glb", ".usda"])
def test_plugins_are_saved_and_follow_a_copy_into_a_scene(tmp_path, suffix):
    model = asim.place(
        None, asim.load(base("differential", DIFF, SIDES), floating=True), prefix="b/"
    )
    asim.save(asim.with_ground(model), path := tmp_path / f"scene{suffix}")
    assert asim.load(path).plugins == model.plugins == pickle.loads(pickle.dumps(model)).plugins
    robot = launched(str(path))
    drive(robot, (0.2, 0, 0), 0.5, "b/cmd_vel")
    assert twist_of(robot.last("ground_truth"))[0] == pytest.approx(0.2, abs=0.005)
    assert robot.last("b/odom").header.frame_id == "b/odom"


def test_turtlebot_4_drives_a_loop_by_its_own_plugin(shared_data):
    package = shared_data / "gazebo/nav2_minimal/nav2_minimal_tb4_description"
    robot = launched(str(package / "urdf/standard/turtlebot4.urdf.xacro"), ground=True)
    drive(robot, (0.9, 0, 1.0), 6.5)  # its plugin allows 0.5 m/s
    odometry = robot.last("odom")
    assert_allclose(twist_of(odometry), (0.5, 0, 1), atol=0.005)
    assert np.hypot(*place_of(odometry)[:2]) < 0.1
    assert twist_of(robot.last("ground_truth"))[0] == pytest.approx(0.5, abs=0.02)


def test_turtlebot_3_drives_in_its_world_by_its_own_sdf(shared_data):
    package = shared_data / "gazebo/turtlebot3/turtlebot3_gazebo"
    paths = {"package_paths": [package / "models"]}
    world = asim.load(package / "worlds/turtlebot3_world.world", **paths)
    source = str(package / "models/turtlebot3_burger/model.sdf")
    robot = launched(source, world=world, pose=asim.Frame((-2, -0.5, 0.01)), reading=paths)
    drive(robot, (0.2, 0, 0), 2)
    odometry = robot.last("odom")
    assert (odometry.header.frame_id, odometry.child_frame_id) == ("odom", "base_footprint")
    assert_allclose(place_of(odometry), (0.38, 0, 0), atol=0.005)
    assert_allclose(place_of(robot.last("ground_truth")), (-2 + 0.38, -0.5, 0), atol=0.01)
    assert {"wheel_left_joint", "wheel_right_joint"} <= set(robot.last("joint_states").name)

"""Other people's Gazebo projects, with their files unchanged, over DDS."""

from ros.harness import LATCHED, by_name, trajectory  # isort: split

import math
import re
from collections import defaultdict

import numpy as np
import pytest
from control_msgs.action import FollowJointTrajectory
from geometry_msgs.msg import Twist, TwistStamped, Vector3, WrenchStamped
from nav_msgs.msg import Odometry
from numpy.testing import assert_allclose
from rclpy.qos import QoSProfile, ReliabilityPolicy
from ros.test_set_ups import achieve
from runtime.topics.listening import points_of, seconds, world_poses, xyz
from runtime.topics.test_drives import place_of, twist_of
from runtime.topics.test_sensors import BROADCASTERS, CRANE, in_world
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CameraInfo, Image, Imu, JointState, LaserScan, PointCloud2
from simulation_interfaces.srv import StepSimulation
from std_msgs.msg import Float64MultiArray
from tf2_msgs.msg import TFMessage

SENSOR_DATA = QoSProfile(depth=50, reliability=ReliabilityPolicy.BEST_EFFORT)  # as Nav2's costmaps
DEMOS = "gazebo/gz_ros2_control/gz_ros2_control_demos/urdf/test_{}.xacro.urdf"
TB3, NAV2 = "turtlebot3/turtlebot3_gazebo", "nav2_minimal/nav2_minimal"
TURTLEBOTS = {
    3: {
        "model": f"{TB3}/models/turtlebot3_burger/model.sdf",
        "world": f"{TB3}/worlds/turtlebot3_world.world",
        "gz_bridge_file": f"{TB3}/params/turtlebot3_burger_bridge.yaml",
        "package_paths": f"{TB3}/models",
    },
    4: {  # its own worlds are made of models from Fuel
        "model": f"{NAV2}_tb4_description/urdf/standard/turtlebot4.urdf.xacro",
        "world": f"{NAV2}_tb3_sim/worlds/tb3_sandbox.sdf.xacro",
        "gz_bridge_file": f"{NAV2}_tb4_sim/configs/tb4_bridge.yaml",
        "package_paths": f"{NAV2}_tb3_sim/models",
    },
}
SPEED, TURN = 0.33, 0.6  # a circle round the middle pillar

# The plan of turtlebot3_world, from its SDF and its meshes, which are in inches: nine pillars, and
# hexagons with a corner on x, each by its centre and the distance of its corners.
PILLARS = [complex(x, y) for x in (-1.1, 0, 1.1) for y in (-1.1, 0, 1.1)]
HEXAGONS = [(0, 461.88 * 0.0254 * 0.25), (3.5, 57.735 * 0.0254 * 0.8)]
HEXAGONS += [(complex(x, y), 57.735 * 0.0254 * 0.55) for x in (-1.8, 1.8) for y in (-2.7, 2.7)]


def distances_in_plan(start, angles):
    """Return how far rays go from a point, which is a complex number."""
    turn = np.exp(-1j * angles)[:, None]  # lays each ray along the real axis
    middles = (np.array(PILLARS) - start) * turn
    corners = np.array([x + size * np.exp(1j * np.arange(7) * np.pi / 3) for x, size in HEXAGONS])
    a, b = ((ends.ravel() - start) * turn for ends in (corners[:, :-1], corners[:, 1:]))
    with np.errstate(invalid="ignore", divide="ignore"):
        pillars = middles.real - np.sqrt(0.15**2 - middles.imag**2)
        walls = (a + (b - a) * a.imag / (a.imag - b.imag)).real
    hits = np.c_[pillars, np.where(a.imag * b.imag <= 0, walls, np.nan)]
    return np.where(hits > 0, hits, np.inf).min(axis=1)


def pose_of(odometry):
    pose, matrix = odometry.pose.pose, np.eye(4)
    matrix[:3, :3] = Rotation.from_quat([*xyz(pose.orientation), pose.orientation.w]).as_matrix()
    matrix[:3, 3] = xyz(pose.position)
    return matrix


def stamp_of(message):
    return seconds(message.header.stamp)


def step(client, duration, commands=()):
    """Repeat the commands at 5 Hz of simulated time, which stands between."""
    for count in range(round(duration * 5)):
        for topic, message in dict(commands).items():
            client.publish(topic, message, confirmed=not count)
        client.call(StepSimulation, "step_simulation", steps=200)


def heard(client, **topics):
    """Return the messages of each topic by their stamps, once each has one."""
    messages = defaultdict(dict)
    for topic, (kind, qos) in topics.items():
        keep = messages[topic].__setitem__
        client.node.create_subscription(kind, topic, lambda x, keep=keep: keep(stamp_of(x), x), qos)
    client.until(lambda: all(messages.values()))
    return messages


def start_turtlebot(stage, shared_data, number, **arguments):
    files = {key: shared_data / "gazebo" / path for key, path in TURTLEBOTS[number].items()}
    (process,) = stage.launch(**files, base_pose="0 -0.55 0.01", publish_rate=50, **arguments)
    return process, stage.client()


@pytest.mark.parametrize(
    ("number", "base", "laser", "noise"),
    [(3, "base_footprint", "base_scan", 0.01), (4, "base_link", "rplidar_link", 0.0)],
)
def test_a_turtlebot_drives_a_loop_and_scans_the_walls(
    stage, shared_data, number, base, laser, noise
):
    process, client = start_turtlebot(stage, shared_data, number, paused="true")
    step(client, 0.4)
    got = heard(
        client,
        scan=(LaserScan, SENSOR_DATA),
        imu=(Imu, 1000),
        odom=(Odometry, 1000),
        ground_truth=(Odometry, 1000),
    )
    tf = client.listen(TFMessage, "/tf", 1000)
    fixed = client.next(TFMessage, "/tf_static", qos=LATCHED).transforms
    twist = Twist(linear=Vector3(x=SPEED), angular=Vector3(z=TURN))
    step(client, 10.6, {"cmd_vel": TwistStamped(twist=twist) if number == 3 else twist})
    client.until(lambda: all(max(messages) > 10.99 for messages in got.values()))
    assert not re.search(r"\[(plugin_|topic_|sensor_(unused|misplaced))", process.log)

    odometry, truth = got["odom"][11.0], got["ground_truth"]
    way = np.array([xyz(x.pose.pose.position)[:2] for x in truth.values()])
    assert np.ptp(np.unwrap(np.arctan2(way[:, 1], way[:, 0]))) == pytest.approx(math.tau, abs=0.3)
    assert_allclose(twist_of(odometry), (SPEED, 0, TURN), atol=0.005)
    # The wheels slip a little, as they do on a real floor.
    assert_allclose(place_of(odometry)[:2] - (0, 0.55), way[-1], atol=0.15)

    steady = [imu for stamp, imu in got["imu"].items() if stamp > 2]
    spin = np.mean([xyz(imu.angular_velocity) for imu in steady], axis=0)
    true_spin = [xyz(x.twist.twist.angular) for stamp, x in truth.items() if stamp > 2]
    assert_allclose(spin, np.mean(true_spin, axis=0), atol=1e-3)
    assert spin[2] == pytest.approx(TURN, rel=0.02)
    assert np.mean([imu.linear_acceleration.z for imu in steady]) == pytest.approx(9.8, abs=0.02)

    # slam_toolbox, AMCL and the costmaps look each scan's frame up in odom, at its stamp.
    def of_odom():
        return [x for each in tf for x in each.transforms if x.header.frame_id == "odom"]

    of_base = client.until(lambda: stamp_of((found := of_odom())[-1]) > 10.99 and found)
    assert {x.child_frame_id for x in of_base} == {base}
    mount = world_poses(TFMessage(transforms=fixed), world=base)[laser]
    assert mount[2, 3] > 0.15  # a costmap leaves out what is at the floor
    misses = []
    for stamp, scan in got["scan"].items():
        assert scan.header.frame_id == laser
        assert stamp_of(of_base[0]) <= stamp <= stamp_of(of_base[-1]) or stamp < 0.5
        count = round((scan.angle_max - scan.angle_min) / scan.angle_increment) + 1
        assert len(scan.ranges) == count == 360  # or slam_toolbox drops it
        at, angles = pose_of(truth[stamp]) @ mount, np.linspace(0, 6.28, 360)
        ways = complex(*at[:2, 0]) * np.cos(angles) + complex(*at[:2, 1]) * np.sin(angles)
        expected = distances_in_plan(complex(*at[:2, 3]), np.angle(ways)) / abs(ways)
        fall = -(at[2, 0] * np.cos(angles) + at[2, 1] * np.sin(angles))  # it rocks as it sets off
        expected = np.minimum(expected, at[2, 3] / np.maximum(fall, 1e-9))
        ranges, seen = np.array(scan.ranges), expected < scan.range_max - 0.05
        assert np.isposinf(ranges[expected > scan.range_max + 0.05]).all()
        misses += [*(ranges[seen] - expected[seen])]
    assert len(got["scan"]) >= 50
    assert np.sqrt(np.mean(np.square(misses))) == pytest.approx(noise, abs=5e-4)


def test_a_depth_camera_gives_what_moveit_and_the_costmaps_read_while_it_runs(stage, shared_data):
    _, client = start_turtlebot(stage, shared_data, 4)
    kinds = {"depth_image": Image, "camera_info": CameraInfo, "points": PointCloud2}
    got = heard(client, **{f"rgbd_camera/{x}": (kind, SENSOR_DATA) for x, kind in kinds.items()})
    got |= heard(client, ground_truth=(Odometry, 1000))
    # image_transport pairs an image with the camera_info beside it, by equal stamps.
    stamp = max(
        client.until(lambda: [x for x in set.intersection(*map(set, got.values())) if x > 1])
    )
    depth, info, cloud, truth = (messages[stamp] for messages in got.values())
    assert (depth.encoding, depth.header.frame_id) == ("32FC1", "oakd_rgb_camera_optical_frame")
    assert_allclose(info.k[[0, 2, 5]], [160 / math.tan(0.625), 159.5, 119.5])
    fixed = world_poses(client.next(TFMessage, "/tf_static", qos=LATCHED), world="base_link")
    at, points = pose_of(truth) @ fixed[cloud.header.frame_id], points_of(cloud)
    lengths = np.frombuffer(depth.data, "<f4").reshape(240, 320)
    assert_allclose(points["z"], np.where(np.isinf(lengths), np.nan, lengths), atol=2e-3)
    seen = in_world(at, np.dstack([points[axis] for axis in "xyz"]))
    assert_allclose(seen[-1, 100:220, 2], 0, atol=1e-3)  # the floor
    start = complex(*at[:2, 3])
    level = seen[120, :, 0] + 1j * seen[120, :, 1] - start
    assert_allclose(abs(level), distances_in_plan(start, np.angle(level)), atol=2e-3)


def start_demo(stage, shared_data, name, **arguments):
    model = shared_data / DEMOS.format(name)
    (process,) = stage.launch(model=model, publish_rate=10, **arguments)
    return process, stage.client()


def last(client, kind, topic, duration):
    return client.next(kind, topic, lambda message: stamp_of(message) > duration - 1e-6)


@pytest.mark.parametrize("name", ["cart_position", "pendulum_position"])
def test_gz_ros2_controls_carts_follow_a_trajectory(stage, shared_data, name):
    _, client = start_demo(stage, shared_data, name, real_time_factor=20)
    plan = trajectory(["slider_to_cart"], (4.0, [-1.0], [0.0]))
    action = "joint_trajectory_controller/follow_joint_trajectory"
    achieve(client, FollowJointTrajectory, action, trajectory=plan)
    assert by_name(client.state())["slider_to_cart"] == pytest.approx(-1, abs=1e-3)


@pytest.mark.parametrize(
    ("name", "controller", "joint", "field", "value"),
    [
        ("cart_velocity", "velocity", "slider_to_cart", "velocity", 1.0),
        ("cart_effort", "effort", "slider_to_cart", "effort", 10.0),
        ("pendulum_effort", "effort", "slider_to_cart", "effort", 10.0),
        ("gripper_mimic_joint_position", "gripper", "left_finger_joint", "position", 0.3),
        ("gripper_mimic_joint_effort", "gripper", "right_finger_joint", "effort", 0.1),
    ],
)
def test_gz_ros2_controls_forward_controllers(
    stage, shared_data, name, controller, joint, field, value
):
    process, client = start_demo(stage, shared_data, name, paused="true")
    start = by_name(client.state())[joint]
    step(client, 1, {f"{controller}_controller/commands": Float64MultiArray(data=[value])})
    state = last(client, JointState, "joint_states", 1)
    assert by_name(state, field)[joint] == pytest.approx(value, rel=1e-3)
    assert by_name(state)[joint] > start + 1e-3
    assert "is not loaded" not in process.log
    if name == "cart_velocity":
        imu = last(client, Imu, "imu_sensor_broadcaster/imu", 1)
        assert imu.header.frame_id == "imu"
        assert_allclose(xyz(imu.linear_acceleration)[1:], [0, 9.81], atol=1e-6)
        assert abs(imu.linear_acceleration.x) < 1e-3


@pytest.mark.parametrize(
    ("name", "command", "odometry"),
    [
        ("diff_drive", "diff_drive_base_controller/cmd_vel", "odom"),
        ("tricycle_drive", "tricycle_controller/cmd_vel", "odom"),
        ("ackermann_drive", "ackermann_steering_controller/reference", "odometry"),
    ],
)
def test_gz_ros2_controls_bases_drive_and_time_out(stage, shared_data, name, command, odometry):
    _, client = start_demo(stage, shared_data, name, ground="true", paused="true")
    odometry = f"{command.split('/')[0]}/{odometry}"
    twist = Twist(linear=Vector3(x=0.5), angular=Vector3(z=0.1))
    step(client, 4, {command: TwistStamped(twist=twist)})
    assert_allclose(twist_of(last(client, Odometry, odometry, 4)), (0.5, 0, 0.1), atol=0.005)
    speed, _, turn = twist_of(last(client, Odometry, "ground_truth", 4))
    assert (speed, turn) == (pytest.approx(0.5, rel=0.05), pytest.approx(0.1, rel=0.15))
    step(client, 3)
    assert_allclose(twist_of(last(client, Odometry, "ground_truth", 7)), 0, atol=0.005)
    assert place_of(last(client, Odometry, odometry, 7))[0] > 1.8


def test_a_force_torque_broadcaster_weighs_a_load(stage, tmp_path):
    """Our own robot, since the demos at hand have none with such a sensor."""
    (model := tmp_path / "crane.urdf").write_bytes(CRANE)
    (controllers := tmp_path / "controllers.yaml").write_text(BROADCASTERS)
    stage.launch(model=model, controllers_file=controllers, paused="true")
    wrench = stage.client().next(WrenchStamped, "load/wrench")
    assert (wrench.header.frame_id, wrench.wrench.force.z) == ("hook", pytest.approx(20))

"""Sensors as topics. Expected values follow from a wall, a floor and gravity."""

import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose
from runtime.topics.bases import BALL, link
from runtime.topics.listening import launched, points_of, seconds, world_poses, xyz
from runtime.topics.test_controllers import switch
from runtime.topics.test_drives import drive
from runtime.topics.test_world import OK, ROVER, pose, room, spawn

import articulated_sim as asim
from articulated_sim.runtime.topics.offers import Feed

WALL = 1.9  # the face of the room's wall, along x
FAN = (
    "<scan><horizontal><samples>41</samples><min_angle>-0.5</min_angle><max_angle>0.5</max_angle>"
    "</horizontal>{}</scan><range><min>0.1</min><max>9</max></range>"
)
ROWS = (
    "<vertical><samples>3</samples><min_angle>-0.1</min_angle><max_angle>0.1</max_angle></vertical>"
)
LENS = (
    "<camera><horizontal_fov>0.5</horizontal_fov><image><width>96</width><height>64</height>"
    "</image></camera>"
)


def sensor(kind, body="", name="eye", at="0.4 0 0.4 0 0 0", rate=10):
    start = (
        f'<sensor name="{name}" type="{kind}"><pose>{at}</pose><update_rate>{rate}</update_rate>'
    )
    return f"{start}{body}</sensor>"


def classic(library, body):
    return f'<plugin name="ros" filename="libgazebo_ros_{library}.so">{body}</plugin>'


def rover(*sensors):
    tags = f'<gazebo reference="base_link">{"".join(sensors)}</gazebo></robot>'
    return ROVER.replace(b"</robot>", tags.encode())


def in_room(*sensors, **options):
    return launched(rover(*sensors), world=room(), **options)


def frame_of(robot, message, top="base_link"):
    """Return the true pose of a message's frame, by the robot's TF."""
    fixed = world_poses(robot.sent["/tf_static"][-1], world=top)
    return world_poses(robot.last("/body_poses"))[top] @ fixed[message.header.frame_id]


def in_world(pose, points):
    return points @ pose[:3, :3].T + pose[:3, 3]


def scan_points(scan):
    angles = scan.angle_min + scan.angle_increment * np.arange(len(scan.ranges))
    return scan.ranges[:, None] * np.c_[np.cos(angles), np.sin(angles), 0 * angles]


def warnings(robot):
    return [(finding.code, finding.subject) for finding in robot.endpoint.findings]


def play(robot, duration):
    robot.live.pause()
    robot.player.step(round(duration / robot.live.dt))


LIDAR = sensor("gpu_lidar", f"<topic>/scan</topic><lidar>{FAN.format('')}</lidar>")
RGBD = sensor("rgbd_camera", f"<topic>cam</topic>{LENS}", name="cam")


def test_a_scan_and_its_cloud_lie_on_the_wall_in_a_frame_that_tf_has():
    turned = f"<topic>scan</topic><gz_frame_id>laser</gz_frame_id><lidar>{FAN.format(ROWS)}</lidar>"
    robot = in_room(sensor("gpu_lidar", turned, at="0.4 0.1 0.4 0 0 0.2"))
    play(robot, 0.5)
    scan, cloud = robot.sent["scan"][-1], robot.sent["scan/points"][-1]
    assert [seconds(x.header.stamp) for x in robot.sent["scan"][1:]] == pytest.approx(
        [0.1, 0.2, 0.3, 0.4, 0.5]
    )
    assert (scan.header.frame_id, scan.scan_time) == ("laser", pytest.approx(0.1))
    seen = in_world(frame_of(robot, scan), scan_points(scan))
    assert_allclose(seen[:, 0], WALL, atol=1e-5)
    assert_allclose(seen[:, 2], 0.5, atol=1e-4)  # of three rows, it is the level one
    points = points_of(cloud)
    assert (points["ring"] == [[0], [1], [2]]).all()
    seen = in_world(frame_of(robot, cloud), np.dstack([points[axis] for axis in "xyz"]))
    assert_allclose(seen[..., 0], WALL, atol=1e-5)
    assert warnings(robot) == []


def test_a_camera_has_optical_axes_and_its_cloud_is_its_depth_by_its_intrinsics():
    robot = in_room(RGBD.replace("0.4 0 0.4", "0.4 0 0.7"))
    play(robot, 0.1)
    color, depth, cloud, info = (
        robot.sent[f"cam/{name}"][-1] for name in ("image", "depth_image", "points", "camera_info")
    )
    assert color.header == depth.header == cloud.header == info.header
    assert (color.encoding, color.step, depth.encoding, depth.step) == ("rgb8", 288, "32FC1", 384)
    optical = frame_of(robot, depth)
    assert_allclose(optical[:3, :3], [[0, 0, 1], [-1, 0, 0], [0, -1, 0]], atol=1e-4)
    assert_allclose(info.k[[0, 4]], 48 / np.tan(0.25))
    assert_allclose(info.p.reshape(3, 4), np.c_[info.k.reshape(3, 3), [0, 0, 0]])
    rows, columns = np.mgrid[:64, :96]
    rays = np.dstack([columns, rows, 0 * rows + 1]) @ np.linalg.inv(info.k.reshape(3, 3)).T
    on_wall = 0.8 - 1.5 * rays[..., 1] < 1  # it is 1 m high
    assert 0 < on_wall.mean() < 1
    lengths, points = depth.data.view("<f4").reshape(64, 96), points_of(cloud)
    assert_allclose(lengths, np.where(on_wall, 1.5, np.inf), atol=1e-4)
    expected = np.where(on_wall[..., None], 1.5 * rays, np.nan)
    assert_allclose(np.dstack([points[axis] for axis in "xyz"]), expected, atol=1e-4)
    packed = points["rgb"].view("<u4")[..., None] >> [16, 8, 0] & 255
    assert (packed == color.data.reshape(64, 96, 3)).all()


def test_the_joints_go_on_while_a_camera_works_and_it_rests_while_nobody_listens(monkeypatch):
    begun, gate, messages = [], threading.Event(), Feed.messages

    def slow(feed, topics, stamp, read):
        begun.append(stamp)
        assert gate.wait(60)
        return messages(feed, topics, stamp, read)

    monkeypatch.setattr(Feed, "messages", slow)
    robot = in_room(RGBD)

    def run(duration):
        for _ in range(round(duration / 0.02)):
            robot.publish("cmd_vel", linear={"x": 0.5})
            robot.run(0.02)
            robot.player.show()

    robot.wants = lambda topic: not topic.name.startswith("cam/")
    run(0.58)
    assert not begun
    del robot.wants
    run(0.5)
    assert seconds(robot.sent["joint_states"][-1].header.stamp) == pytest.approx(1.08)
    assert robot.sent["cam/image"] == robot.sent["cam/camera_info"] == []
    gate.set()
    robot.live.pause()
    robot.player.show()
    robot.player.show()
    assert begun == [600_000_000, 1_080_000_000]  # those between are skipped, and a repeat is kept
    depth, info = robot.sent["cam/depth_image"][0], robot.sent["cam/camera_info"][0]
    (then,) = (x for x in robot.sent["ground_truth"] if x.header.stamp == depth.header.stamp)
    assert info.header.stamp == depth.header.stamp
    middle = depth.data.view("<f4").reshape(64, 96)[32, 48]
    assert middle == pytest.approx(WALL - 0.4 - then.pose.pose.position.x, abs=1e-3)


def test_classics_plugins_name_topics_frames_and_types():
    def ray(name, body):
        remapped = f"<ros><namespace>/bot</namespace><remapping>~/out:={name}</remapping></ros>"
        plugin = classic("ray_sensor", remapped + body)
        return sensor("ray", f"<ray>{FAN.format('')}</ray>{plugin}", name)

    noise = "<noise type='gaussian'><stddev>0.01</stddev></noise>"
    eyes = LENS.replace("<camera>", '<camera name="left">')
    eyes += LENS.replace("<camera>", '<camera name="right"><pose>0 -0.1 0 0 0 0</pose>')
    robot = in_room(
        ray("sonar", "<output_type>sensor_msgs/Range</output_type>"),
        ray("cloud", "<frame_name>base_link</frame_name>"),
        sensor("depth", LENS + classic("camera", "<camera_name>kinect</camera_name>"), "kinect"),
        sensor("multicamera", eyes + classic("camera", "<frame_name>pair</frame_name>"), "pair"),
        sensor("imu", f"<imu><angular_velocity><z>{noise}</z></angular_velocity></imu>", "imu"),
    )
    play(robot, 0.2)
    sonar = robot.last("bot/sonar")
    assert (sonar.range, sonar.field_of_view) == pytest.approx((1.5, 1.0), abs=1e-4)
    assert_allclose(points_of(robot.last("bot/cloud"))["x"], WALL, atol=1e-4)  # in base_link
    assert robot.last("kinect/depth/camera_info").header == robot.last("kinect/image_raw").header
    right = robot.last("pair/right/camera_info")
    assert (right.header.frame_id, right.p[3]) == ("pair", pytest.approx(-0.1 * right.p[0]))
    imu = robot.last("imu/imu")
    assert_allclose(xyz(imu.linear_acceleration), [0, 0, 9.81], atol=1e-3)
    assert_allclose(imu.angular_velocity_covariance, [0] * 8 + [1e-4])
    assert warnings(robot) == []


def test_what_cannot_be_as_the_file_says_is_named_once():
    scan = f"<lidar>{FAN.format('')}</lidar>"
    robot = in_room(
        sensor("gpu_lidar", f"<topic>a-b</topic><frame_id>base_link</frame_id>{scan}", "off"),
        sensor("imu", "<topic>odom</topic>", "quick", rate=1000),
    )
    assert warnings(robot) == [
        ("topic_renamed", "off"),
        ("topic_renamed", "off"),  # its cloud
        ("sensor_misplaced", "off"),
        ("topic_renamed", "quick"),
        ("sensor_slowed", "differential"),
    ]
    assert len(robot.last("a_b").ranges) == 41
    assert robot.last("/odom_2").orientation.w == pytest.approx(1)
    spawn(robot, "ball", f'<robot name="ball">{link("ball", 1, BALL)}</robot>')
    assert robot.log == []


def test_a_kinematic_run_says_that_it_has_no_sensors():
    robot = launched(rover(LIDAR), starting={"kinematic": True})
    assert warnings(robot) == [("sensor_unused", "differential")]


def test_an_sdf_links_frame_goes_to_the_sensor_that_names_it():
    named = LIDAR.replace("<topic>", "<gz_frame_id>laser</gz_frame_id><topic>")
    model = (
        '<sdf version="1.9"><model name="post"><link name="foot"/>'
        f'<link name="laser">{named}</link>'
        '<joint name="a" type="fixed"><parent>world</parent><child>foot</child></joint>'
        '<joint name="b" type="fixed"><parent>foot</parent><child>laser</child></joint>'
        "</model></sdf>"
    )
    robot = launched(model.encode(), world=room())
    scan = robot.last("scan")
    at = world_poses(robot.sent["/tf_static"][-1])[scan.header.frame_id]
    assert_allclose(at[:3, 3], [0.4, 0, 0.4])
    assert_allclose(in_world(at, scan_points(scan))[:, 0], WALL, atol=1e-5)


def test_sensors_of_the_world_and_of_spawned_models_come_and_go():
    watch = asim.Lidar("watch", "wall", frame=asim.Frame((-0.2, 0, 0)), samples=4, topic="guard")
    robot = launched(rover(LIDAR), world=room().adding(watch))
    spawn(robot, "b", rover(LIDAR, RGBD).decode(), pose(-1, -1, 0.1))
    ball = f'<robot name="x">{link("ball", 1, BALL)}<gazebo reference="ball">{sensor("imu")}'
    spawn(robot, "probe", f"{ball}</gazebo></robot>", pose(-3, 0, 5))
    play(robot, 0.2)
    scan = robot.last("b/scan")
    assert scan.header.frame_id == "b/eye_frame"
    assert scan.ranges[20] == pytest.approx(WALL + 1 - 0.4, abs=1e-4)
    assert robot.last("scan").ranges[20] == pytest.approx(WALL - 0.4, abs=1e-4)
    assert robot.last("b/cam/image").header.frame_id == "b/cam_optical_frame"
    assert robot.last("guard").ranges[2] == pytest.approx(0.1)  # the one along x
    falling = robot.last("probe/eye/imu")
    assert_allclose(xyz(falling.linear_acceleration), 0, atol=1e-9)
    parents = {
        each.child_frame_id: each.header.frame_id
        for message in (*robot.sent["/tf"], robot.sent["/tf_static"][-1])
        for each in message.transforms
    }
    for message in falling, robot.last("guard"):
        assert parents[parents[message.header.frame_id]] == "world"
    for name in "b", "probe", "wall":
        assert robot.call("delete_entity", entity=name)["result"]["result"] == OK
    assert not {"b/scan", "probe/eye/imu", "guard"} & {x.name for x in robot.endpoint.outputs}
    assert np.isinf(robot.last("scan").ranges).all()


def test_the_other_sensors_of_a_model(tmp_path):
    box = asim.solid_object("box", asim.Box((0.2,) * 3), pose=asim.Frame((1, 2, 0.1)), mass=2.0)
    model = asim.compose(asim.load("arm"), box).adding(
        asim.Touch("skin", "box"),
        asim.FrameSensor("mocap", "box"),
        asim.Encoder("angle", "elbow"),
        asim.Camera("cam", "box", width=3, height=3, images=("links",)),
    )
    asim.save(model, path := tmp_path / "cell.json")
    robot = launched(str(path), ground=True)
    play(robot, 0.2)
    assert_allclose(xyz(robot.last("skin/contact").wrench.force), [0, 0, 2 * 9.81], atol=1e-3)
    assert_allclose(xyz(robot.last("mocap/odometry").pose.pose.position), [1, 2, 0.1], atol=1e-4)
    assert robot.last("angle/joint_state").position == [robot.position("elbow")]
    labels = robot.last("cam/labels_map").data.view("<i4").reshape(3, 3)
    assert (labels[::2] >= 0).tolist() == [[False] * 3, [True] * 3]  # the sky, and the floor


ROUTES = """
- {ros_topic_name: front/scan, gz_topic_name: /scan, ros_type_name: sensor_msgs/msg/LaserScan,
   gz_type_name: gz.msgs.LaserScan, direction: GZ_TO_ROS, frame_id: laser, lazy: true}
- {ros_topic_name: other, gz_topic_name: /model/other/cmd_vel,
   ros_type_name: geometry_msgs/msg/Twist}
- {ros_topic_name: go, gz_topic_name: /model/differential/cmd_vel,
   ros_type_name: geometry_msgs/msg/TwistStamped}
- {ros_topic_name: wheel/odom, gz_topic_name: /model/differential/odometry,
   ros_type_name: nav_msgs/msg/Odometry, qos_profile: SENSOR_DATA}
- {ros_topic_name: imu/data, ros_type_name: sensor_msgs/msg/Imu,
   gz_topic_name: /world/w/model/differential/link/base_link/sensor/gyro/imu}
- {topic_name: /clock, ros_type_name: rosgraph_msgs/msg/Clock}
"""


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_of_ros_gz_bridge_renames_topics(tmp_path, encoding):
    (path := tmp_path / "bridge.yaml").write_text(ROUTES, encoding, newline="\r\n")
    robot = in_room(LIDAR, sensor("imu", name="gyro"), reading={"gz_bridge_file": str(path)})
    assert robot.publish("go", twist={"linear": {"x": 0.1}}) == ""
    play(robot, 0.3)
    assert robot.last("wheel/odom").twist.twist.linear.x == pytest.approx(0.1, abs=0.005)
    assert robot.last("front/scan").header.frame_id == "laser"
    assert robot.last("imu/data").linear_acceleration.z == pytest.approx(9.81, abs=0.01)
    assert not {"scan", "odom", "gyro/imu"} & {topic.name for topic in robot.endpoint.outputs}
    assert warnings(robot) == [("topic_unused", "/other"), ("setting_unused", "wheel/odom")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("- [", " is not YAML"),
        ("a: {ros__parameters: {}}", " is no list of topics"),
        ("- {topic_name: a}", ", entry 1: It has no ros_type_name"),
        ("- {topic_name: &a [*a]}", ", entry 1: its topic_name holds several values"),
    ],
)
def test_a_bad_file_of_ros_gz_bridge_is_refused_by_name(tmp_path, text, cause):
    (path := tmp_path / "bridge.yaml").write_text(text)
    with pytest.raises(asim.InputError, match=f"bridge.yaml{cause}"):
        launched("arm", reading={"gz_bridge_file": str(path)})


CRANE = (
    f'<robot name="crane"><link name="world"/>{link("hook", 3)}<joint name="cable" type="fixed">'
    '<parent link="world"/><child link="hook"/></joint><gazebo>'
    + classic("ft_sensor", "<ros><namespace>/crane</namespace></ros><joint_name>cable</joint_name>")
    + '</gazebo><ros2_control><sensor name="declared"><param name="frame_id">hook</param>'
    + '<state_interface name="orientation.x"/></sensor></ros2_control></robot>'
).encode()
TRAVEL = b'<limit lower="0" upper="9" effort="1000" velocity="9"/>'
BROADCASTERS = """
load: {ros__parameters: {type: force_torque_sensor_broadcaster/ForceTorqueSensorBroadcaster,
  sensor_name: cable_wrench, frame_id: hook, offset.force.z: 9.43, multiplier.force.z: -1.0}}
tilt: {ros__parameters: {type: imu_sensor_broadcaster/IMUSensorBroadcaster, sensor_name: declared,
  frame_id: hook, static_covariance_orientation: [1, 0, 0, 0, 2, 0, 0, 0, 3]}}
lost: {ros__parameters: {type: imu_sensor_broadcaster/IMUSensorBroadcaster, sensor_name: none}}
"""


def test_a_hanging_load_is_weighed_by_a_plugin_and_by_a_broadcaster(tmp_path):
    (path := tmp_path / "controllers.yaml").write_text(BROADCASTERS)
    robot = launched(CRANE, reading={"controllers_files": [path]})
    weight = robot.last("crane/wrench")
    assert (weight.header.frame_id, weight.wrench.force.z) == ("hook", pytest.approx(-3 * 9.81))
    assert robot.last("load/wrench").wrench.force.z == pytest.approx(20)
    imu = robot.last("tilt/imu")
    assert (imu.linear_acceleration.z, imu.orientation_covariance[8]) == pytest.approx((9.81, 3))
    assert warnings(robot) == [("controller_unused", "lost")]
    switch(robot, deactivate=["tilt"])
    assert robot.last("tilt/imu") is imu


INTEGRATORS = ["euler", "midpoint"]


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_forces_and_accelerations_are_right_while_a_target_moves(integrator):
    lift = CRANE.replace(b'"fixed">', b'"prismatic"><axis xyz="0 0 1"/>' + TRAVEL)
    lift = lift.replace(
        b"<gazebo>", f'<gazebo reference="hook">{sensor("imu")}</gazebo><gazebo>'.encode()
    )
    robot = launched(lift, starting={"integrator": integrator}, wrench_joints=("cable",))
    robot.publish("joint_commands", name=["cable"], velocity=[1.0])
    robot.run(2)
    assert robot.last("eye/imu").linear_acceleration.z == pytest.approx(9.81, abs=1e-3)
    for topic in "crane/wrench", "joint_wrenches/cable":
        assert abs(robot.last(topic).wrench.force.z) == pytest.approx(3 * 9.81, abs=3e-3)


@pytest.mark.parametrize("integrator", INTEGRATORS)
def test_an_imu_on_a_base_that_turns_feels_it(integrator):
    imu = sensor("imu", at="0 0 0 0 0 0")
    robot = launched(rover(imu), ground=True, starting={"integrator": integrator})
    drive(robot, (0.4, 0, 0.5), 2)
    assert robot.last("eye/imu").linear_acceleration.y == pytest.approx(0.4 * 0.5, abs=0.002)

"""What Gazebo projects take for granted, each on a small robot of our own."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from runtime.topics.bases import BALL, RADIUS, TRACK, WHEELBASE, base, link
from runtime.topics.listening import Listener, launched, points_of, world_poses, xyz
from runtime.topics.test_controllers import states
from runtime.topics.test_drives import CORNERS, DIFF, GENTLE, SIDES, drive, place_of, twist_of
from runtime.topics.test_sensors import FAN, LENS, classic, in_room, play, sensor
from runtime.topics.test_world import LOOSE, ROVER, entities, move, pose, room, spawn, where

import articulated_sim as asim
from articulated_sim.ros.options import Options, RobotOptions, read_scene
from articulated_sim.runtime.scene import Scene
from articulated_sim.runtime.starting import start_live

SHOWN = "<ros><namespace>/a</namespace><remapping>/tf:=tf</remapping></ros>"


def with_tags(robot, tags):
    return robot.replace(b"</robot>", f"{tags}</robot>".encode())


def plugin(library, body):
    return f'<gazebo><plugin name="p" filename="{library}">{body}</plugin></gazebo>'


def started(source, others=(), **options):
    model, robots = read_scene(Options(**options), source, dict(others), "/")
    live = start_live(model)
    return Listener(live, scene=Scene(live, robots))


def outputs(robot):
    return {topic.name for topic in robot.endpoint.outputs}


def parents(robot, child, topic="/tf"):
    robot.player.show()
    transforms = (each for message in robot.sent[topic] for each in message.transforms)
    return {each.header.frame_id for each in transforms if each.child_frame_id == child}


def written(folder, name, text):
    (path := folder / name).write_text(text)
    return str(path)


def test_a_key_that_a_controllers_file_repeats_adds_to_the_first(tmp_path):
    text = """
/**: {controller_manager: {ros__parameters: {jog.type: position_controllers/JointGroupPositionController}}}
/**: {jog: {ros__parameters: {joints: [gripper]}}}
/**: {jog: {ros__parameters: {joints: [elbow]}}}
"""  # noqa: E501
    robot = started("arm", controllers_file=written(tmp_path, "c.yaml", text))
    assert states(robot) == {"jog": "active"}
    robot.publish("jog/commands", data=np.array([0.3]))
    robot.run(1)
    assert robot.position("elbow") == pytest.approx(0.3, abs=1e-3)


def test_a_namespace_of_ros2_control_holds_the_joints_the_transform_and_the_bridged_topics(
    tmp_path,
):
    sizes = f"wheel_radius: {RADIUS}, wheel_separation_x: {WHEELBASE}, wheel_separation_y: {TRACK}"
    text = f"""
/**/base:
  ros__parameters: {{type: mecanum_drive_controller/MecanumDriveController, {sizes},
    front_left_wheel_name: fl, front_right_wheel_name: fr, rear_left_wheel_name: rl,
    rear_right_wheel_name: rr, tf_frame_prefix_enable: false}}
/**/gyro:
  ros__parameters: {{type: imu_sensor_broadcaster/IMUSensorBroadcaster, sensor_name: imu,
    frame_id: base_link, use_namespace_as_sensor_name_prefix: true}}
"""
    route = "- {gz_topic_name: <robot_namespace>/raw, ros_topic_name: <robot_namespace>/imu,\n"
    route += "   ros_type_name: sensor_msgs/msg/Imu}"
    imu = sensor("imu", "<topic>a/raw</topic>", "a/imu")
    tags = f'<gazebo reference="base_link">{imu}</gazebo>{plugin("gz_ros2_control-system", SHOWN)}'
    robot = started(
        with_tags(base("four"), tags),
        ground=True,
        controllers_file=written(tmp_path, "c.yaml", text),
        gz_bridge_file=written(tmp_path, "b.yaml", route),
    )
    drive(robot, (0, 0.2, 0.3), 1, "a/base/cmd_vel")
    assert_allclose(twist_of(robot.last("ground_truth")), (0, 0.2, 0.3), atol=0.015)  # on rollers
    assert {"a/joint_states", "a/base/odom", "a/gyro/imu", "/a/imu"} <= outputs(robot)
    assert (parents(robot, "base_link", "a/tf"), parents(robot, "base_link")) == ({"odom"}, set())
    assert robot.endpoint.findings == []


def test_mecanum_wheels_keep_a_one_way_friction_of_their_own():
    tags = "".join(
        f'<gazebo reference="{name}"><mu1>1</mu1><mu2>0</mu2>'
        f'<fdir1 gz:expressed_in="base_link">1 {hand} 0</fdir1></gazebo>'
        for name, hand in (("fl", -1), ("fr", 1), ("rl", 1), ("rr", -1))
    )
    text = with_tags(base("four", "gz-sim-mecanum-drive-system", f"{CORNERS} {GENTLE}"), tags)
    robot = launched(text, ground=True)
    drive(robot, (0.3, -0.3, 0), 1)
    assert_allclose(twist_of(robot.last("ground_truth")), (0.3, -0.3, 0), atol=1e-3)


def test_planar_move_slides_a_base_in_its_own_axes_until_a_wall_stops_it():
    slippery = "".join(
        f'<gazebo reference="{x}"><mu1>0</mu1></gazebo>' for x in ("fl", "fr", "rl", "rr")
    )
    text = with_tags(base("four", "libgazebo_ros_planar_move.so"), slippery)
    robot = launched(text, world=room(), pose=asim.Frame.from_rpy((0, 0, 0), (0, 0, math.pi / 2)))
    drive(robot, (0, -1, 0), 1)
    assert_allclose(place_of(robot.last("odom")), (1, 0, math.pi / 2), atol=1e-3)
    drive(robot, (0, -1, 0), 1)
    assert place_of(robot.last("odom"))[0] == pytest.approx(1.9 - TRACK / 2 - RADIUS, abs=2e-3)
    drive(robot, (0, 0.5, 0), 1)
    drive(robot, (0.1, 0, 0.4), 0.5)
    assert_allclose(twist_of(odometry := robot.last("odom")), (0.1, 0, 0.4), atol=1e-3)
    assert_allclose(odometry.twist.covariance[::7], [1e-5, 1e-5, 1e12, 1e12, 1e12, 1e-3])
    robot.run(1)
    assert_allclose(twist_of(robot.last("odom")), 0, atol=1e-6)


@pytest.mark.parametrize(
    ("of_drive", "of_publisher", "speed", "frame"),
    [
        ("", "<odom_topic>/odom</odom_topic><tf_topic>/tf</tf_topic>", 0.2, "true"),
        ("", "", 0.2, "odom"),
        ("odom_topic=odom", "", 0.4, "odom"),
    ],
)
def test_true_odometry_and_a_drives_never_share_a_topic_or_the_base(
    of_drive, of_publisher, speed, frame
):
    text = base("differential", DIFF, f"{SIDES} {GENTLE} wheel_radius={2 * RADIUS} {of_drive}")
    body = f"{of_publisher}<odom_frame>true</odom_frame><gaussian_noise>0.0</gaussian_noise>"
    robot = launched(with_tags(text, plugin("gz-sim-odometry-publisher-system", body)), ground=True)
    drive(robot, (0.4, 0, 0), 1)
    robot.sent.clear()
    assert parents(robot, "base_link") == {frame}
    (odometry,) = robot.sent["odom"]
    assert twist_of(odometry)[0] == pytest.approx(speed, abs=1e-3)
    assert odometry.pose.pose.position.z == 0
    assert robot.endpoint.findings == []


def test_p3d_follows_any_link_in_the_worlds_axes():
    body = "<ros><remapping>odom:=p3d</remapping></ros><body_name>caster</body_name>"
    text = with_tags(ROVER, plugin("libgazebo_ros_p3d.so", f"{body}<frame_name>map</frame_name>"))
    robot = launched(text, ground=True, pose=asim.Frame.from_rpy((1, 0, 0), (0, 0, math.pi / 2)))
    drive(robot, (0.2, 0, 0), 1)
    true = robot.last("p3d")
    assert (true.header.frame_id, true.child_frame_id) == ("map", "caster")
    assert_allclose(xyz(true.pose.pose.position), (1, 0.3 + 0.18, RADIUS), atol=3e-3)
    assert_allclose(twist_of(true), (0, 0.2, 0), atol=1e-3)


@pytest.mark.parametrize(("more", "expected"), [("", set()), ("tf", {"odom"})])
def test_a_bridge_file_with_odometry_and_no_tf_leaves_that_to_a_filter(tmp_path, more, expected):
    text = "".join(
        f"- {{gz_topic_name: /model/m/{name}, ros_topic_name: {name}, ros_type_name: any}}\n"
        for name in f"odometry {more}".split()
    )
    robot = started(ROVER, ground=True, gz_bridge_file=written(tmp_path, "b.yaml", text))
    assert parents(robot, "base_link") == expected


def test_a_base_frame_that_is_no_link_carries_the_links():
    robot = launched(base("differential", DIFF, f"{SIDES} child_frame_id=foot"), ground=True)
    robot.player.show()
    frames = world_poses(*robot.sent["/tf"][-2:], *robot.sent["/tf_static"], world="odom")
    assert set(frames) == {"foot", "base_link", "rl", "rr", "caster"}


def test_classic_names_its_sensors_topics_by_ros_2s_rules():
    rules = "/tf:=tf", "/a/eye/image_raw:=/rgb", "eye/points:=cloud"
    ros = "".join(f"<remapping>{rule}</remapping>" for rule in rules)
    ros = f"<ros><namespace>a</namespace>{ros}</ros>"
    robot = in_room(
        sensor("depth", LENS + classic("camera", ros)),
        sensor("imu", classic("imu_sensor", f"{ros}<updateRateHZ>2</updateRateHZ>"), "imu"),
        sensor("ray", f"<ray>{FAN.format('')}</ray>{classic('ray_sensor', '')}", "ray"),
    )
    assert {"rgb", "a/cloud", "a/eye/depth/image_raw", "a/ros/out", "ros/out"} <= outputs(robot)
    assert robot.live.model.sensor("imu").rate == 10


@pytest.mark.parametrize(
    ("inside", "after", "depth"),
    [
        ("", classic("camera", "<min_depth>1.6</min_depth>"), -math.inf),
        ("", classic("camera", "<min_depth>1.4</min_depth><max_depth>1.6</max_depth>"), 1.5),
        ("<clip/><depth_camera><clip><far>1.4</far></clip></depth_camera>", "", math.inf),
    ],
)
def test_limits_on_depth_leave_the_colours_alone(inside, after, depth):
    lens = LENS.replace("</camera>", f"{inside}</camera>")
    robot = in_room(sensor("rgbd_camera", lens + after))
    play(robot, 0.1)
    image = robot.last("eye/depth/image_raw" if after else "eye/depth_image")
    assert image.data.view("<f4").reshape(64, 96)[32, 48] == pytest.approx(depth, abs=1e-4)
    assert np.isnan(points_of(robot.last("eye/points"))["z"][32, 48]) == math.isinf(depth)
    assert robot.live.sim.read("eye").depth[32, 48] == pytest.approx(1.5, abs=1e-4)


def test_a_cameras_stray_settings_and_its_trigger_are_named():
    body = "<image><width>9</width></image><camera><triggered>true</triggered></camera>"
    notes = in_room(sensor("camera", body)).live.model.notes
    assert {"element_misplaced", "sensor_simplified"} <= {note.code for note in notes}


@pytest.mark.parametrize(("asks", "reached"), [("", 1.0), ("<self_collide>1</self_collide>", 0.3)])
def test_a_robot_with_a_plugin_meets_itself_only_if_it_asks_to(asks, reached):
    def slide(name, parent, x, shape):
        return link(name, 1, shape) + (
            f'<joint name="{name}" type="prismatic"><parent link="{parent}"/><child link="{name}"/>'
            f'<origin xyz="{x} 0 1"/><limit lower="0" upper="1" effort="50" velocity="9"/></joint>'
        )

    stop = BALL.replace("<geometry>", '<origin xyz="0.5 0 2"/><geometry>')
    text = link("post", 1, stop) + slide("a", "post", 0, "") + slide("b", "a", 0, BALL)
    text += f"<gazebo>{asks}</gazebo>{plugin('gz-sim-joint-state-publisher-system', '')}"
    robot = started(f'<robot name="r">{text}</robot>'.encode(), world="empty.sdf", floating="false")
    robot.publish("joint_commands", name=["b"], position=np.array([1.0]))
    robot.run(2)
    assert robot.position("a") + robot.position("b") == pytest.approx(reached, abs=2e-3)


def test_a_shape_with_no_friction_has_1_on_gazebos_ground():
    block = '<collision><geometry><box size="1 1 0.1"/></geometry></collision>'
    text = LOOSE.replace(BALL, block)
    robot = started(text.encode(), world="empty.sdf", floating="true", base_pose=("0", "5", "0.05"))
    spawn(robot, "second", text, pose(0, 0, 0.05))
    for name, y in ("ball", 5), ("second", 0):
        move(robot, name, pose(0, y, 0.05), 2.0)
    robot.run(0.4)
    assert_allclose([where(robot, x)[0] for x in ("ball", "second")], 2**2 / (2 * 9.8), atol=2e-3)


def cart(name, y):
    def part(link, x, y):
        ball = "<geometry><sphere><radius>0.1</radius></sphere></geometry>"
        grip = f"<surface><friction><ode><mu>{int(not x)}</mu></ode></friction></surface>"
        return (
            f'<link name="{link}"><pose>{x} {y} 0 0 0 0</pose><inertial auto="true"/>'
            f'<collision name="c">{ball}{grip}</collision></link>'
        )

    joints = "".join(
        f'<joint name="{x}" type="continuous"><parent>body</parent><child>{x}_wheel</child>'
        "<axis><xyz>0 1 0</xyz></axis></joint>"
        for x in ("left", "right")
    )
    links = part("body", 0.3, 0) + part("left_wheel", 0, 0.25) + part("right_wheel", 0, -0.25)
    keys = "<left_joint>left</left_joint><right_joint>right</right_joint>"
    keys += "<max_acceleration>1</max_acceleration>"
    return (
        f'<model name="{name}"><pose>0 {y} 0.1 0 0 0</pose>{links}{joints}'
        f'<plugin name="d" filename="{DIFF}">{keys}</plugin></model>'
    )


def yard(*models):
    crate = '<model name="crate"><pose>5 5 0 0 0 0</pose><link name="body"><gravity>0</gravity>'
    crate += f"{sensor('imu', '<topic>watch</topic>')}</link></model>"
    ground = "<include><uri>model://ground_plane</uri></include>"
    return f'<sdf version="1.9"><world name="w">{ground}{crate}{"".join(models)}</world></sdf>'


def test_robots_in_a_worlds_file_are_named_and_keep_their_places_and_names(tmp_path, monkeypatch):
    written(tmp_path, "yard.sdf", yard(cart("blue", 1), cart("green", -1), cart("red", 3)))
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", str(tmp_path))
    robot = started("blue", {"b": RobotOptions(model="green")}, world="yard.sdf")
    assert sorted(entities(robot)) == ["b", "blue", "crate", "ground_plane", "red"]
    assert [(x.code, x.subject) for x in robot.live.model.notes if "plugin" in x.code] == [
        ("plugin_unused", "red")
    ]
    for space, y in ("", 1), ("b/", -1):
        drive(robot, (0.2, 0, 0), 1, f"{space}cmd_vel")
        assert robot.last(f"{space}joint_states").name == ["left", "right"]
        true = robot.last(f"{space}ground_truth")
        assert_allclose(place_of(true), (0.3 + 0.18, y, 0), atol=5e-3)


def test_a_world_with_a_loose_object_keeps_its_names_beside_a_robot_that_is_placed(tmp_path):
    robot = started(ROVER, world=written(tmp_path, "w.sdf", yard()), base_pose=("1", "0", "0"))
    assert "crate" in entities(robot)
    assert "watch" in outputs(robot)


def test_a_model_that_a_world_lacks_is_refused_with_those_that_it_has():
    with pytest.raises(asim.ModelError, match=r"no model named 'bleu'.*blue"):
        asim.load(yard(cart("blue", 1)).encode(), articulation="bleu")

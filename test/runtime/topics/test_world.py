"""A robot apart from its world, and entities that come, move and go."""

import math
from xml.etree import ElementTree

import numpy as np
import pytest
from numpy.testing import assert_allclose
from runtime.topics.bases import BALL, base, link
from runtime.topics.listening import launched, world_poses, xyz
from runtime.topics.test_controllers import plan
from runtime.topics.test_drives import DIFF, GENTLE, SIDES, drive, place_of

import articulated_sim as asim
from articulated_sim.formats.examples import example_paths

OK, NOT_FOUND, FAILED = 1, 2, 4
LOOSE = f'<robot name="ball">{link("ball", 1, BALL)}</robot>'
ROVER = base("differential", DIFF, f"{SIDES} {GENTLE}")


def room():
    return asim.compose(
        asim.solid_object("floor", asim.Plane(), fixed=True),
        asim.solid_object("wall", asim.Box((0.2, 4, 1)), pose=asim.Frame((2, 0, 0.5)), fixed=True),
        asim.solid_object("crate", asim.Box((0.2,) * 3), pose=asim.Frame((0, 2, 0.1))),
    )


def pose(x=0.0, y=0.0, z=0.0, yaw=0.0):
    rotation = {"x": 0.0, "y": 0.0, "z": math.sin(yaw / 2), "w": math.cos(yaw / 2)}
    return {"position": {"x": x, "y": y, "z": z}, "orientation": rotation}


def spawn(robot, name, text, at=None, **more):
    request = {"uri": "", "resource_string": text, "entity_namespace": "", "allow_renaming": False}
    where = {"header": {"frame_id": ""}, "pose": at or pose(-2, 0, 0.1)}
    return robot.call("spawn_entity", **request | more, name=name, initial_pose=where)


def move(robot, entity, at, speed=0.0):
    rest = dict.fromkeys("xyz", 0.0)
    twist = {"linear": rest | {"x": speed}, "angular": rest}
    state = {"header": {"frame_id": "world"}, "pose": at, "twist": twist}
    return robot.call("set_entity_state", entity=entity, state=state)["result"]["result"]


def where(robot, entity):
    return [*robot.call("get_entity_state", entity=entity)["state"]["pose"]["position"].values()]


def entities(robot, pattern=""):
    rest = {"categories": [], "tags": {"tags": []}, "bounds": {"type": 0}}
    return robot.call("get_entities", filters={"filter": pattern, **rest})["entities"]


def test_the_robots_topics_hold_the_robot_alone_and_a_wall_stops_it():
    robot = launched(ROVER, world=room())
    assert robot.last("robot_description").data == ROVER.decode()
    drive(robot, (0.8, 0, 0), 3)
    assert robot.last("joint_states").name == ["rl", "rr"]
    frames = world_poses(*robot.sent["/tf"][-2:], *robot.sent["/tf_static"], world="odom")
    assert set(frames) == {"base_link", "rl", "rr", "caster"}
    bodies = world_poses(robot.last("/body_poses"))
    assert set(bodies) == {"base_link", "crate"}
    assert_allclose(bodies["crate"][:3, 3], [0, 2, 0.1], atol=1e-3)
    assert bodies["base_link"][0, 3] == pytest.approx(1.9 - 0.4, abs=0.01)
    assert place_of(robot.last("odom"))[0] > 2  # the wheels spin on


def test_a_world_may_have_the_robots_names_and_its_joints_get_no_drive():
    robot = launched("double_pendulum", world=asim.load("double_pendulum"))
    own = asim.load("double_pendulum").dof_names
    assert robot.last("joint_states").name == list(own)
    assert [dof.driven for dof in robot.live.model.dofs] == [True, True, False, False]


def test_the_description_is_the_users_own_with_xacro_expanded(shared_data):
    path = shared_data / "xacro/ur_description/urdf/ur_mocked.urdf.xacro"
    reading = {"xacro_args": {"name": "ur", "ur_type": "ur5e"}}
    robot = launched(str(path), ground=True, pose=asim.Frame((1, 2, 0)), reading=reading)
    text = ElementTree.fromstring(robot.last("robot_description").data)
    assert text.find("ros2_control/hardware") is not None
    poses = world_poses(robot.last("/tf"), *robot.sent["/tf_static"])
    assert {each.get("name") for each in text.findall("link")} == {"world", *poses}
    assert_allclose(poses["base_link"][:3, 3], [1, 2, 0])


def test_a_mesh_that_rviz_would_not_find_is_named_by_its_place(tmp_path):
    (tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    mesh = "<visual><geometry><mesh filename='a.obj'/></geometry></visual>"
    (path := tmp_path / "r.urdf").write_text(f"<robot name='r'>{link('a', 1, mesh)}</robot>")
    assert (
        f'"{(tmp_path / "a.obj").as_uri()}"' in launched(str(path)).last("robot_description").data
    )


def test_a_fixed_arm_has_no_odometry_for_a_loose_box_in_its_file():
    top = asim.load("arm").roots[0].link
    ends = f'<parent link="{top}"/><child link="box"/>'
    loose = f'{link("box", 1, BALL)}<joint name="box" type="floating">{ends}</joint>'
    text = example_paths()["arm"].read_text().replace("</robot>", f"{loose}</robot>")
    robot = launched(text.encode())
    assert {"odom", "ground_truth"}.isdisjoint(topic.name for topic in robot.endpoint.outputs)
    assert list(world_poses(robot.last("/body_poses"))) == ["box"]


def test_an_object_is_spawned_moved_and_deleted_while_a_trajectory_runs():
    robot = launched("arm", world=room())
    robot.live.dynamics.gains.set("armature", robot.live.model.dof_index("elbow"), 0.25)
    robot.publish("joint_trajectory", **plan(2, shoulder_pan=1.0))
    robot.run(0.5)
    assert spawn(robot, "ball", LOOSE, pose(-2, 0, 2))["entity_name"] == "ball"
    robot.run(0.5)
    assert_allclose(where(robot, "ball"), [-2, 0, 2 - 9.81 * 0.5**2 / 2], atol=1e-3)
    assert robot.position("shoulder_pan") == pytest.approx(0.5, abs=1e-3)
    assert robot.call("delete_entity", entity="crate")["result"]["result"] == OK
    assert move(robot, "ball", pose(-3, 1, 5, 1.0), 2.0) == OK
    assert move(robot, "wall", pose(5, 0, 0.5), 1.0) == FAILED
    assert move(robot, "wall", pose(5, 0, 0.5)) == OK
    robot.run(0.5)
    assert_allclose(where(robot, "ball"), [-2, 1, 5 - 9.81 * 0.5**2 / 2], atol=1e-3)
    assert_allclose(where(robot, "wall"), [5, 0, 0.5])
    assert list(world_poses(robot.last("/body_poses"))) == ["ball"]
    robot.run(1)
    assert (robot.live.time, robot.position("shoulder_pan")) == pytest.approx((2.5, 1), abs=1e-3)
    assert robot.live.dynamics.gains.get("armature", robot.live.model.dof_index("elbow")) == 0.25
    robot.call("~/reset")
    assert_allclose([*where(robot, "ball"), robot.position("shoulder_pan")], [-2, 0, 2, 0])
    assert entities(robot, "all$") == ["ball", "wall"]
    robot.call("reset_simulation", scope=0)
    assert entities(robot, "all$") == ["wall"]


def test_two_robots_have_their_own_topics_and_frames_and_one_pushes_the_other():
    robot = launched(ROVER, ground=True)
    spawn(robot, "second", ROVER.decode(), pose(1.2, 0, 0, math.pi), entity_namespace="/b")
    drive(robot, (0.3, 0, 0), 1, "b/cmd_vel")
    assert_allclose(place_of(robot.last("b/odom")), [0.3 - 0.3**2 / 2, 0, 0], atol=0.005)
    assert_allclose(place_of(robot.last("odom")), 0, atol=1e-4)
    assert robot.last("b/joint_states").name == ["rl", "rr"]
    assert robot.last("b/odom").child_frame_id == "b/base_link"
    welded = {each.child_frame_id for each in robot.last("/tf_static").transforms}
    assert welded == {"caster", "b/caster"}
    drive(robot, (0.3, 0, 0), 1.5, "b/cmd_vel")
    first, second = (xyz(robot.last(f"{x}ground_truth").pose.pose.position) for x in ("", "b/"))
    assert np.hypot(*np.subtract(second, first)[:2]) > 0.6  # it would be 0.5 without a touch
    assert robot.call("delete_entity", entity="differential")["result"]["result"] == OK
    assert "cmd_vel" not in [topic.name for topic in robot.endpoint.inputs]
    drive(robot, (-0.2, 0, 0), 1, "b/cmd_vel")
    assert robot.last("b/ground_truth").twist.twist.linear.x == pytest.approx(-0.2, abs=0.005)


def test_bad_requests_get_the_standards_codes_and_change_nothing():
    robot = launched("arm")
    assert spawn(robot, "ball", LOOSE)["result"]["result"] == OK
    model = robot.live.model
    for code, answer in {
        101: spawn(robot, "ball", LOOSE),
        104: spawn(robot, "a", ""),
        105: spawn(robot, "a", LOOSE, entity_namespace="no good"),
        106: spawn(robot, "a", "<robot"),
        109: spawn(robot, "a", LOOSE, pose(math.nan)),
        NOT_FOUND: robot.call("delete_entity", entity="bal"),
    }.items():
        assert answer["result"]["result"] == code, answer
    assert robot.live.model is model
    assert spawn(robot, "ball", LOOSE, allow_renaming=True)["entity_name"] == "ball_1"

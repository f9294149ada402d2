"""Clients that do what Nav2, slam_toolbox, MoveIt and the spawner do. None of those is run."""

from ros.harness import LATCHED, by_name, trajectory  # isort: split

import json
from importlib import metadata

import pytest
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory, GripperCommand
from control_msgs.msg import GripperCommand as Grip
from controller_manager_msgs.srv import ConfigureController, ListControllers, SwitchController
from geometry_msgs.msg import Point, Pose, PoseStamped, Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from numpy.testing import assert_allclose
from rclpy.action import ActionClient
from rclpy.qos import ReliabilityPolicy
from rosgraph_msgs.msg import Clock
from runtime.topics.listening import seconds, xyz
from runtime.topics.test_world import LOOSE, ROVER, room
from scipy.optimize import least_squares
from simulation_interfaces.msg import EntityState, Result
from simulation_interfaces.srv import DeleteEntity, GetEntityState, SetEntityState, SpawnEntity
from std_msgs.msg import String
from tf2_msgs.msg import TFMessage

import articulated_sim as asim

ARM = [f"panda_joint{number}" for number in range(1, 8)]
PANDA = {
    "controller_manager": {
        "ros__parameters": {
            "arm": {"type": "joint_trajectory_controller/JointTrajectoryController"},
            "hand": {"type": "position_controllers/GripperActionController"},
        }
    },
    "arm": {"ros__parameters": {"joints": ARM, "command_interfaces": ["position"]}},
    "hand": {"ros__parameters": {"joint": "panda_finger_joint1", "allow_stalling": True}},
}


def achieve(client, kind, name, **goal):
    action = ActionClient(client.node, kind, name)
    client.until(action.server_is_ready)
    answer = client.result(
        client.result(action.send_goal_async(kind.Goal(**goal))).get_result_async()
    )
    action.destroy()
    assert answer.status == GoalStatus.STATUS_SUCCEEDED, answer.result
    return answer.result


def where(client, entity):
    return xyz(client.call(GetEntityState, "get_entity_state", entity=entity).state.pose.position)


def steer(client, topic, message, odometry, speed):
    """Repeat a twist, as a controller does, until the odometry has that speed."""
    publisher = client.node.create_publisher(type(message), topic, 10)

    def reached(message_back):
        publisher.publish(message)
        return message_back.twist.twist.linear.x == pytest.approx(speed, abs=0.005)

    found = client.next(Odometry, odometry, reached, qos=10)
    client.node.destroy_publisher(publisher)
    return found


def test_panda_picks_a_block(stage, tmp_path):
    files = metadata.files("example-robot-data")
    model = next(file.locate() for file in files if file.name == "panda.urdf")
    table = asim.solid_object(
        "table", asim.Box((0.4, 0.8, 0.2)), pose=asim.Frame((0.6, 0, 0.1)), fixed=True
    )
    block = asim.solid_object(
        "block", asim.Box((0.04,) * 3), pose=asim.Frame((0.5, 0, 0.22)), mass=0.2
    )
    asim.save(asim.compose(table, block), world := tmp_path / "cell.json")
    (controllers := tmp_path / "controllers.yaml").write_text(json.dumps(PANDA))
    stage.launch(
        model=model, world=world, controllers_file=controllers, real_time_factor=4, publish_rate=50
    )
    client, sim = stage.client(), asim.Simulation(asim.load(model))

    for name in "arm", "hand":  # the spawner finds each loaded, and goes on from there
        assert client.call(
            ConfigureController, "controller_manager/configure_controller", name=name
        ).ok
        request = {"activate_controllers": [name], "strictness": SwitchController.Request.STRICT}
        assert client.call(SwitchController, "controller_manager/switch_controller", **request).ok
    arm, hand = client.call(ListControllers, "controller_manager/list_controllers").controller
    assert (arm.state, arm.claimed_interfaces) == ("active", [f"{x}/position" for x in ARM])
    assert hand.required_command_interfaces == ["panda_finger_joint1/position"]
    assert "table" not in client.next(String, "robot_description", qos=LATCHED).data
    assert client.state().name == [*ARM, "panda_finger_joint1", "panda_finger_joint2"]

    def go(height, duration):
        """Move the point between the fingers above the block, with the hand pointing down."""

        def posture(angles):
            return [0.0, angles[0], 0.0, angles[1], 0.0, angles[0] - angles[1], 0.785398]

        def miss(angles):
            sim.set_positions(dict(zip(ARM, posture(angles), strict=True)))
            return (sim.link_pose("panda_hand") @ (0, 0, 0.1034, 1))[[0, 2]] - (0.5, height)

        now, goal = by_name(client.state()), posture(least_squares(miss, [0, -2.0]).x.tolist())
        plan = trajectory(ARM, (0.0, [now[x] for x in ARM], [0.0] * 7), (duration, goal, [0.0] * 7))
        achieve(client, FollowJointTrajectory, "arm/follow_joint_trajectory", trajectory=plan)

    def grip(position):
        command = Grip(position=position, max_effort=20.0)
        return achieve(client, GripperCommand, "hand/gripper_cmd", command=command)

    go(0.4, 3.0)
    assert grip(0.04).reached_goal
    go(0.225, 1.0)
    held = grip(0.0)
    assert (held.stalled, held.reached_goal) == (True, False)
    go(0.425, 1.0)
    assert_allclose(where(client, "block"), [0.5, 0, 0.42], atol=0.003)


def test_a_navigation_stack_gets_its_frames_and_stamps_and_drives_by_either_twist(stage, tmp_path):
    (model := tmp_path / "rover.urdf").write_bytes(ROVER)
    asim.save(room(), world := tmp_path / "room.json")
    stage.launch(model=model, world=world, publish_rate=50)
    client, stamped = stage.client(), TwistStamped(twist=Twist(linear=Vector3(x=0.2)))
    odometry = steer(client, "cmd_vel", stamped, "odom", 0.2)
    assert (odometry.header.frame_id, odometry.child_frame_id) == ("odom", "base_link")
    tf = client.next(TFMessage, "/tf", lambda m: m.transforms[0].header.frame_id == "odom", qos=100)
    assert tf.transforms[0].child_frame_id == "base_link"
    assert seconds(tf.transforms[0].header.stamp) <= seconds(client.next(Clock, "/clock").clock)
    client.next(Odometry, "odom", lambda m: abs(m.twist.twist.linear.x) < 1e-3)  # it times out
    steer(client, "cmd_vel", Twist(linear=Vector3(x=-0.1)), "odom", -0.1)


def test_robots_and_objects_come_and_go(stage, tmp_path):
    (model := tmp_path / "rover.urdf").write_bytes(ROVER)
    second = {"robots": "b", "b.model": str(model), "b.base_pose": "0 2 0"}
    stage.node(model=str(model), ground=True, publish_rate=50, **second)
    client, ahead = stage.client(), Twist(linear=Vector3(x=0.2))
    assert steer(client, "b/cmd_vel", ahead, "b/odom", 0.2).child_frame_id == "b/base_link"

    def spawn(name, y, **request):
        pose = PoseStamped(pose=Pose(position=Point(y=y, z=0.1)))
        answer = client.call(SpawnEntity, "spawn_entity", name=name, initial_pose=pose, **request)
        assert answer.result.result == Result.RESULT_OK, answer

    spawn("c", -2.0, uri=model.as_uri())
    spawn("ball", 4.0, resource_string=LOOSE)
    steer(client, "c/cmd_vel", ahead, "c/odom", 0.2)
    state = EntityState(pose=Pose(position=Point(x=5.0, z=0.1)))
    client.call(SetEntityState, "set_entity_state", entity="ball", state=state)
    assert_allclose(where(client, "ball"), [5, 0, 0.1], atol=1e-3)
    assert client.call(DeleteEntity, "delete_entity", entity="b").result.result == Result.RESULT_OK
    client.until(lambda: not client.node.count_subscribers("b/cmd_vel"))
    bodies = client.next(TFMessage, "/body_poses").transforms
    assert [each.child_frame_id for each in bodies] == ["base_link", "c/base_link", "ball"]
    steer(client, "c/cmd_vel", Twist(linear=Vector3(x=-0.2)), "c/odom", -0.2)


def test_a_shared_parameter_file_is_taken_with_its_qos_overrides(stage, tmp_path):
    parameters = {
        "use_sim_time": True,
        "robot_name": "bot1",
        "publish_rat": 5,
        "qos_overrides./joint_states.publisher.reliability": "best_effort",
        "qos_overrides./joint_commands.subscription.reliability": "best_effort",
    }
    (path := tmp_path / "all.yaml").write_text(json.dumps({"/**": {"ros__parameters": parameters}}))
    (process,), client = stage.launch(model="arm", params_file=path), stage.client()
    client.state()
    ends = client.until(
        lambda: (
            len(
                found := client.node.get_publishers_info_by_topic("/joint_states")
                + client.node.get_subscriptions_info_by_topic("/joint_commands")
            )
            == 2
            and found
        )
    )
    assert {end.qos_profile.reliability for end in ends} == {ReliabilityPolicy.BEST_EFFORT}
    assert "robot_name is not this node's, and is ignored.\n" in process.log
    assert "Did you mean 'publish_rate'?" in process.log

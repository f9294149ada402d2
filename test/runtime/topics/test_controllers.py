"""The built-in controllers and their manager, set up by ros2_control's YAML."""

import pytest
from numpy.testing import assert_allclose
from rosbags.typesys import get_types_from_msg
from runtime.topics.bases import base
from runtime.topics.listening import codec, launched
from runtime.topics.test_drives import drive, twist_of

import articulated_sim as asim
from articulated_sim.runtime.topics.rosbags_codec import RosbagsCodec

ARM = """
/**/controller_manager:
  ros__parameters:
    update_rate: 100
    states: {type: joint_state_broadcaster/JointStateBroadcaster}
    arm: {type: joint_trajectory_controller/JointTrajectoryController}
    hand: {type: position_controllers/GripperActionController}
    jog: {type: velocity_controllers/JointGroupVelocityController}
    soft: {type: my/Admittance}
arm:
  ros__parameters:
    joints: ["$(var prefix)shoulder_pan", elbow]
    constraints: {goal_time: 0.2, shoulder_pan: {trajectory: 0.2, goal: 0.01}}
    gains.elbow.p: 10
hand:
  ros__parameters: {joint: gripper, goal_tolerance: 0.001, stall_timeout: 0.2}
jog:
  ros__parameters: {joints: [elbow]}
/other/jog:
  ros__parameters: {joints: [shoulder_pan]}
"""


@pytest.fixture
def with_file(tmp_path):
    def start(text, source="arm", encoding="utf-8", **options):
        (path := tmp_path / "controllers.yaml").write_text(text, encoding)
        return launched(source, reading={"controllers_files": [path]}, **options)

    return start


def plan(seconds, speed=0.0, **positions):
    point = {
        "positions": list(positions.values()),
        "velocities": [speed] * len(positions),
        "time_from_start": {"sec": int(seconds), "nanosec": round(seconds % 1 * 1e9)},
    }
    return {"joint_names": list(positions), "points": [point]}


def send(robot, controller, trajectory):
    return robot.goal(
        f"{controller}/follow_joint_trajectory",
        trajectory=codec().message("trajectory_msgs/msg/JointTrajectory", trajectory),
        multi_dof_trajectory={"points": []},
        path_tolerance=[],
        goal_tolerance=[],
        goal_time_tolerance={"sec": 0, "nanosec": 0},
    )


def states(robot):
    listed = robot.call("controller_manager/list_controllers")["controller"]
    return {each["name"]: each["state"] for each in listed}


def switch(robot, activate=(), deactivate=()):
    names = {"activate_controllers": activate, "deactivate_controllers": deactivate}
    return robot.call("controller_manager/switch_controller", **names, strictness=2)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_controllers_start_if_their_joints_are_free_and_the_rest_is_named(with_file, encoding):
    robot = with_file(ARM, encoding=encoding)
    assert states(robot) == {
        "states": "active",
        "arm": "active",
        "hand": "active",
        "jog": "inactive",
    }
    assert [(finding.subject, finding.message) for finding in robot.endpoint.findings] == [
        ("arm", "These settings have no effect: gains.elbow.p."),
        (
            "soft",
            "It is not loaded. Its type, my/Admittance, is not built in.",
        ),
    ]
    arm = robot.call("controller_manager/list_controllers")["controller"][1]
    assert arm["claimed_interfaces"] == ["shoulder_pan/position", "elbow/position"]


@pytest.mark.parametrize(
    ("trajectory", "code"),
    [
        (plan(1, shoulder_pan=0.5, elbow=0.2), 0),
        (plan(0.05, shoulder_pan=2.0, elbow=0.0), -4),
        (plan(3, shoulder_pan=4.0, elbow=0.0), -5),
    ],
)
def test_a_goal_is_judged_by_the_files_constraints(with_file, trajectory, code):
    robot = with_file(ARM)
    goal = send(robot, "arm", trajectory)
    robot.run(3.3)
    assert (goal.result["error_code"], goal.succeeded) == (code, not code)


@pytest.mark.parametrize(
    ("trajectory", "cause"),
    [
        (plan(1, shoulder_pan=0.5, elbow=0.2, gripper=0.0), "no joint of 'arm' named 'gripper'"),
        (plan(1, elbow=0.2), "It lacks 'shoulder_pan'"),
        (plan(1, 0.1, shoulder_pan=0.5, elbow=0.2), "End it at rest"),
    ],
)
def test_a_trajectory_controller_refuses_what_the_stock_one_does(with_file, trajectory, cause):
    assert cause in with_file(ARM).publish("arm/joint_trajectory", **trajectory)


def test_controllers_that_are_only_named_keep_to_their_own_goals():
    robot = launched("arm", controllers=("arm", "hand"))
    goal = send(robot, "arm", plan(1, elbow=0.5))
    robot.publish("hand/joint_trajectory")
    assert "trajectory of 'arm'" in robot.publish("hand/joint_trajectory", **plan(1, elbow=0.0))
    robot.run(1.2)
    assert goal.succeeded
    goal = send(robot, "arm", plan(1, elbow=0.0))
    robot.publish("arm/joint_trajectory")
    assert goal.result["error_string"] == "It was canceled."


def test_a_gripper_arrives_stalls_and_is_preempted(with_file):
    robot = with_file(ARM)

    def grip(position, most=0.0):
        return robot.goal("hand/gripper_cmd", command={"position": position, "max_effort": most})

    first, second = grip(0.01), grip(0.03)
    robot.run(1)
    assert (first.succeeded, second.succeeded, second.result["reached_goal"]) == (False, True, True)
    for kind in "static", "dynamic":
        robot.live.dynamics.gains.set(
            f"{kind}_friction", robot.live.model.dof_index("gripper"), 3.0
        )
    weak = grip(0.0, 2.0)
    robot.run(0.5)
    assert (weak.succeeded, weak.result["stalled"]) == (False, True)
    assert weak.result["effort"] == pytest.approx(-2)
    strong = grip(0.0)
    robot.run(1)
    assert strong.succeeded


def test_the_parallel_gripper_speaks_in_joint_states(with_file):
    robot = with_file(
        ARM.replace("position_controllers/Grip", "parallel_gripper_action_controller/Grip")
    )
    goal = robot.goal("hand/gripper_cmd", command={"position": [0.03], "effort": []})
    robot.run(1)
    assert (goal.succeeded, goal.result["state"]["name"]) == (True, ["gripper"])
    assert goal.result["state"]["position"] == pytest.approx([0.03], abs=0.001)


def test_a_trajectory_controller_shows_its_state(with_file, monkeypatch):
    own, point = RosbagsCodec(), "trajectory_msgs/JointTrajectoryPoint"
    fields = (
        f"Header header\nstring[] joint_names\n{point} reference\n{point} feedback\n{point} error"
    )
    own.typestore.register(
        get_types_from_msg(fields, "control_msgs/msg/JointTrajectoryControllerState")
    )
    monkeypatch.setattr("runtime.topics.listening.codec", lambda: own)
    robot = with_file(ARM)
    robot.publish("arm/joint_trajectory", **plan(2, shoulder_pan=1.0, elbow=0.0))
    robot.run(1)
    state = robot.last("arm/controller_state")
    assert state.joint_names == ["shoulder_pan", "elbow"]
    assert (state.reference.positions[0], state.reference.velocities[0]) == pytest.approx(
        (0.5, 0.75)
    )
    assert_allclose(state.error.positions, state.reference.positions - state.feedback.positions)


def test_beside_a_real_controller_manager_the_plugin_is_left_alone():
    hardware = "<hardware><plugin>topic_based_ros2_control/TopicBasedSystem</plugin></hardware>"
    text = base("differential", "gz_ros2_control-system")
    real = text.replace(b"</robot>", f"<ros2_control>{hardware}</ros2_control></robot>".encode())
    for source, offered in (text, True), (real, False):
        names = [service.name for service in launched(source).endpoint.services]
        assert ("controller_manager/list_controllers" in names) == offered


def test_the_spawners_calls_have_the_last_word(with_file, tmp_path):
    robot = with_file(ARM)
    assert "not active" in robot.publish("jog/commands", data=[0.1])
    assert switch(robot, ["jog"])["ok"]  # the arm's was active only by default
    assert robot.publish("jog/commands", data=[0.1]) == ""
    assert "needs joints that 'jog' has" in switch(robot, ["arm"])["message"]
    assert not switch(robot, ["arm", "nobody"], ["jog"])["ok"]
    robot.run(1)
    assert switch(robot, ["arm"], ["jog"])["ok"]
    robot.run(1)
    assert robot.position("elbow") == pytest.approx(
        asim.load("arm").dof("elbow").position + 0.1, abs=2e-3
    )
    assert robot.call("controller_manager/configure_controller", name="hand")["ok"]
    assert states(robot)["hand"] == "inactive"  # as after `spawner --inactive`

    (path := tmp_path / "more.yaml").write_text(
        "lift: {ros__parameters: {joints: [shoulder_lift], "
        "type: position_controllers/JointGroupPositionController}}"
    )
    assert not robot.call("controller_manager/load_controller", name="lift")["ok"]
    files = {"name": "lift.params_file", "value": {"string_array_value": [str(path)]}}
    robot.call("controller_manager/set_parameters", parameters=[files])
    assert robot.call("controller_manager/load_controller", name="lift")["ok"]
    assert switch(robot, ["lift"])["ok"]
    assert robot.publish("lift/commands", data=[0.1]) == ""
    assert not robot.call("controller_manager/unload_controller", name="lift")["ok"]
    switch(robot, deactivate=["lift"])
    assert robot.call("controller_manager/unload_controller", name="lift")["ok"]
    assert "lift/commands" not in [topic.name for topic in robot.endpoint.inputs]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("a: [", "is not YAML"), ("", "has no ros__parameters"), ("a: &a {b: *a}", "is not YAML")],
)
def test_a_bad_file_is_refused_by_name(with_file, text, cause):
    with pytest.raises(asim.InputError, match=f"controllers.yaml {cause}"):
        with_file(text)


@pytest.mark.parametrize(
    ("chassis", "kind", "parameters", "twist"),
    [
        (
            "four",
            "mecanum_drive_controller/MecanumDriveController",
            "front_left_wheel_command_joint_name: fl, front_right_wheel_command_joint_name: fr, "
            "rear_left_wheel_command_joint_name: rl, rear_right_wheel_command_joint_name: rr",
            (0.1, 0.2, 0),
        ),
        (
            "tricycle",
            "tricycle_steering_controller/TricycleSteeringController",
            "traction_joints_names: [rr, rl], steering_joints_names: [front_pin]",
            (0.3, 0, 0.2),
        ),
    ],
)
def test_the_other_drive_controllers(with_file, chassis, kind, parameters, twist):
    text = f"base: {{ros__parameters: {{type: {kind}, {parameters}}}}}"
    robot = with_file(text, base(chassis), ground=True)
    drive(robot, twist, 1, "base/reference")
    assert_allclose(twist_of(robot.last("ground_truth")), twist, atol=0.015)
    assert_allclose(twist_of(robot.last("base/odometry")), twist, atol=0.005)

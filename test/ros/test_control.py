"""One installed node, and its services, its action and its `Live` client."""

from ros.harness import by_name, command, duration, trajectory  # isort: split

import math

import pytest
from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTolerance
from numpy.testing import assert_allclose
from rclpy.action import ActionClient
from runtime.topics.listening import seconds
from simulation_interfaces.msg import Result, SimulationState, SimulatorFeatures
from simulation_interfaces.srv import (
    GetSimulationState,
    GetSimulatorFeatures,
    ResetSimulation,
    SetSimulationState,
    StepSimulation,
)

import articulated_sim as asim
from articulated_sim.ros import RemoteNode
from articulated_sim.runtime.interface import Live

Outcome = FollowJointTrajectory.Result


@pytest.fixture(scope="module")
def client(shared_stage):
    shared_stage.launch(model="arm", controllers="hand", real_time_factor=4, publish_rate=50)
    client = shared_stage.client()
    client.actions = {
        name: ActionClient(client.node, FollowJointTrajectory, f"{name}/follow_joint_trajectory")
        for name in ("", "hand")
    }
    yield client
    for action in client.actions.values():
        action.destroy()


@pytest.fixture
def arm(client):
    client.trigger("reset")
    client.trigger("resume")
    return client


def now(client):
    return seconds(client.state().header.stamp)


def set_state(client, state):
    request = {"state": SimulationState(state=state)}
    return client.call(SetSimulationState, "set_simulation_state", **request).result.result


def get_state(client):
    return client.call(GetSimulationState, "get_simulation_state").state.state


def send(client, plan, controller="", on_feedback=None, **tolerances):
    action = client.actions[controller]
    client.until(action.server_is_ready)
    goal = FollowJointTrajectory.Goal(trajectory=plan, **tolerances)
    return client.result(action.send_goal_async(goal, on_feedback))


def outcome(client, handle):
    answer = client.result(handle.get_result_async())
    return answer.status, answer.result.error_code, answer.result.error_string


def test_pause_step_reset_and_restart(arm):
    arm.publish("joint_commands", command(shoulder_pan=0.5))
    arm.arrival({"shoulder_pan": 0.5})
    assert not arm.trigger("step").success
    arm.trigger("pause")
    paused_at = now(arm)
    assert arm.trigger("step").success
    assert now(arm) == pytest.approx(paused_at + 0.001, abs=2e-9)
    arm.trigger("reset")
    assert arm.state().position[0] == 0
    assert now(arm) == pytest.approx(paused_at + 0.001, abs=2e-9)
    arm.trigger("restart")
    assert now(arm) == 0
    arm.trigger("resume")
    arm.state(lambda state: seconds(state.header.stamp) > 0)


def test_the_standard_services(arm):
    features = arm.call(GetSimulatorFeatures, "get_simulator_features").features.features
    assert SimulatorFeatures.STEP_SIMULATION_MULTIPLE in features
    assert SimulatorFeatures.SPAWNING in features
    assert get_state(arm) == SimulationState.STATE_PLAYING
    assert (
        arm.call(StepSimulation, "step_simulation").result.result == Result.RESULT_OPERATION_FAILED
    )
    assert set_state(arm, SimulationState.STATE_STOPPED) == Result.RESULT_OK
    assert (get_state(arm), now(arm)) == (SimulationState.STATE_STOPPED, 0)
    assert set_state(arm, SimulationState.STATE_PAUSED) == Result.RESULT_OK
    already = SetSimulationState.Response.ALREADY_IN_TARGET_STATE
    assert set_state(arm, SimulationState.STATE_PAUSED) == already
    assert set_state(arm, 9) == Result.RESULT_FEATURE_UNSUPPORTED

    def reset(scope):
        return arm.call(ResetSimulation, "reset_simulation", scope=scope).result.result

    def step(steps):
        assert (
            arm.call(StepSimulation, "step_simulation", steps=steps).result.result
            == Result.RESULT_OK
        )

    arm.publish("articulated_sim/place", command(shoulder_pan=0.5))
    arm.state(lambda state: state.position[0] == 0.5)
    step(250)
    assert now(arm) == 0.25
    assert reset(ResetSimulation.Request.SCOPE_TIME) == Result.RESULT_OK
    assert (now(arm), round(arm.state().position[0], 3)) == (0, 0.5)
    step(500)
    assert reset(ResetSimulation.Request.SCOPE_STATE) == Result.RESULT_OK
    assert (now(arm), arm.state().position[0]) == (0.5, 0)
    assert reset(8) == Result.RESULT_FEATURE_UNSUPPORTED
    assert (reset(0), now(arm)) == (Result.RESULT_OK, 0)


def test_a_resume_ends_a_run_of_steps_that_would_never_end(arm):
    arm.trigger("pause")
    before = now(arm)
    stepping = arm.call_later(StepSimulation, "step_simulation", steps=2**63)
    arm.state(lambda state: seconds(state.header.stamp) > before)
    arm.trigger("resume")
    assert arm.result(stepping).result.result == Result.RESULT_OPERATION_FAILED


def test_goals_for_the_arm_and_the_hand_succeed_side_by_side_with_feedback(arm):
    feedback = []
    plan = trajectory(["elbow"], (4.0, [-1.0], [0.0]))
    tolerance = [JointTolerance(name="elbow", position=1e-3, velocity=-1.0)]
    goals = [
        send(arm, plan, on_feedback=feedback.append, goal_tolerance=tolerance),
        send(arm, trajectory(["gripper"], (1.0, [0.03])), "hand"),
    ]
    for goal in goals:
        assert outcome(arm, goal)[:2] == (GoalStatus.STATUS_SUCCEEDED, Outcome.SUCCESSFUL)
    positions = by_name(arm.state())
    assert_allclose([positions["elbow"], positions["gripper"]], [-1, 0.03], atol=1e-3)
    report = feedback[-1].feedback
    assert report.joint_names == ["elbow"]
    desired, actual, error = (p.positions[0] for p in (report.desired, report.actual, report.error))
    assert error == pytest.approx(desired - actual, abs=1e-12)
    assert abs(error) < 0.01


def test_a_goal_is_replaced_mid_move_and_the_next_is_canceled_while_paused(arm):
    first = send(arm, trajectory(["shoulder_pan"], (1000.0, [2.0])))
    arm.state(lambda state: state.position[0] > 1e-4)
    second = send(arm, trajectory(["shoulder_pan"], (1000.0, [-2.0])))
    status, _, reason = outcome(arm, first)
    assert (status, reason) == (GoalStatus.STATUS_ABORTED, "Another trajectory replaced it.")
    arm.trigger("pause")
    stopped_at = arm.state().position[0]
    assert arm.result(second.cancel_goal_async()).goals_canceling
    assert outcome(arm, second)[0] == GoalStatus.STATUS_CANCELED
    arm.trigger("resume")
    arm.arrival({"shoulder_pan": stopped_at}, 1e-5)


TOO_FAST = trajectory(["shoulder_pan"], (0.1, [2.5]))
TIGHT = [JointTolerance(name="shoulder_pan", position=0.05)]
LATE = trajectory(["elbow"], (0.0, [0.0]))
LATE.header.stamp.nanosec = 1


@pytest.mark.parametrize(
    ("plan", "tolerances", "code", "cause"),
    [
        (TOO_FAST, {"path_tolerance": TIGHT}, Outcome.PATH_TOLERANCE_VIOLATED, "'shoulder_pan'"),
        (
            TOO_FAST,
            {"goal_tolerance": TIGHT, "goal_time_tolerance": duration(0.1)},
            Outcome.GOAL_TOLERANCE_VIOLATED,
            "tolerance 0.05",
        ),
        (trajectory(["elbo"], (1.0, [0.0])), {}, Outcome.INVALID_JOINTS, "Did you mean 'elbow'"),
        (trajectory(["elbow"], (1.0, [math.inf])), {}, Outcome.INVALID_GOAL, "finite"),
        (LATE, {}, Outcome.OLD_HEADER_TIMESTAMP, "s ago"),
    ],
)
def test_a_failed_goal_says_why(arm, plan, tolerances, code, cause):
    status, error_code, reason = outcome(arm, send(arm, plan, **tolerances))
    assert (status, error_code) == (GoalStatus.STATUS_ABORTED, code)
    assert cause in reason


def test_the_live_client_follows_and_commands_the_node(arm):
    with RemoteNode("/", timeout=120) as robot:

        def until(condition):
            arm.until(lambda: robot.advance() and condition())

        assert isinstance(robot, Live)
        assert robot.model.dof_names == asim.load("arm").dof_names
        robot.command(positions={"elbow": -0.4})
        until(lambda: robot.targets[2] == -0.4 and abs(robot.positions[2] + 0.4) < 1e-3)
        with pytest.raises(asim.UnknownNameError):
            robot.command(positions={"elbo": 0})
        robot.pause()
        until(lambda: robot.paused)
        robot.place({"shoulder_pan": 1.0})
        until(lambda: robot.positions[0] == 1)
        local = asim.Simulation(robot.model)
        local.set_positions(robot.positions)
        assert_allclose(robot.link_poses(), local.link_poses(), atol=1e-9)
        robot.reset(rewind=True)
        until(lambda: robot.time == 0 == robot.positions[0])
        robot.resume()
        until(lambda: robot.time > 0)


def test_the_live_client_delivers_its_last_words_before_it_leaves(arm):
    with RemoteNode("/", timeout=120) as robot:
        robot.command(positions={"elbow": -0.3})
    arm.arrival({"elbow": -0.3})
    with RemoteNode("/", timeout=120) as robot:
        robot.pause()
    arm.until(lambda: arm.trigger("step").success)


def test_the_live_client_says_when_there_is_no_node(ros_network):
    with pytest.raises(asim.SimulationError, match="No node answers at /nobody/articulated_sim"):
        RemoteNode("/nobody", timeout=0.2)

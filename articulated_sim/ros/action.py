"""The FollowJointTrajectory action, which MoveIt sends its plans to."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from articulated_sim.errors import InputError, UnknownNameError
from articulated_sim.ros.messages import filled, ros_type
from articulated_sim.runtime.motion import Motion, Status
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics.endpoint import Endpoint
from articulated_sim.runtime.topics.inputs import controller_names
from articulated_sim.runtime.topics.messages import NANOSECONDS, Fields, nanoseconds_of, time_fields
from articulated_sim.runtime.trajectory import LateTrajectoryError, Tolerance, Tolerances

ACTION = "control_msgs/action/FollowJointTrajectory"
_NAME = "follow_joint_trajectory"
_FEEDBACK_PERIOD = 0.05  # [simulated s]
# As in ros2_control, a goal is reached only once the joints have stopped [rad/s or m/s].
_STOPPED = Tolerance(velocity=0.01)
_ERROR_CODES = {
    Status.SUCCEEDED: "SUCCESSFUL",
    Status.OFF_PATH: "PATH_TOLERANCE_VIOLATED",
    Status.OFF_GOAL: "GOAL_TOLERANCE_VIOLATED",
}


@dataclass
class _Goal:
    handle: Any
    motion: Motion
    ended: Future
    reported: float = -math.inf
    feedback: Fields | None = None


class TrajectoryAction:
    """Serves the action. A goal that cannot be run is aborted, since only a result can say why."""

    def __init__(self, node: Node, endpoint: Endpoint, live: Runner) -> None:
        self._node, self._endpoint, self._live = node, endpoint, live
        self._type = ros_type(ACTION)
        self._goals: list[_Goal] = []
        group = ReentrantCallbackGroup()
        self._news = node.create_guard_condition(self._pass_on_news, callback_group=group)
        self._servers = [
            ActionServer(
                node,
                self._type,
                name,
                self._execute,
                cancel_callback=self._cancel,
                callback_group=group,
            )
            for name in controller_names(endpoint.settings, _NAME)
        ]

    def destroy(self) -> None:
        """Remove the servers, which a node does not do by itself."""
        for server in self._servers:
            server.destroy()

    async def _execute(self, handle: Any) -> Any:
        if handle.is_cancel_requested:
            return self._finish(handle, "SUCCESSFUL", "It was canceled.")
        with self._endpoint.intake.metered(), self._endpoint.player.turn():
            try:
                motion = self._start(handle.request)
            except InputError as error:
                self._endpoint.reject(_NAME, str(error))
                return self._finish(handle, _error_code(error), str(error))
            goal = _Goal(handle, motion, Future(executor=self._node.executor))
            motion.watcher = partial(self._watch, goal)
        self._goals.append(goal)
        await goal.ended
        canceled = handle.is_cancel_requested
        code = _ERROR_CODES.get(motion.status, "SUCCESSFUL" if canceled else "INVALID_GOAL")
        return self._finish(handle, code, motion.reason)

    def _start(self, request: Any) -> Motion:
        if request.multi_dof_trajectory.points:
            raise InputError(
                "It has a multi_dof_trajectory. Name each axis, such as 'ball/rx', in trajectory."
            )
        trajectory = self._endpoint.trajectory(request.trajectory)
        goal_time = nanoseconds_of(request.goal_time_tolerance) / NANOSECONDS
        tolerances = Tolerances(
            path=_tolerances(request.path_tolerance, Tolerance()),
            goal=dict.fromkeys(trajectory.names, _STOPPED)
            | _tolerances(request.goal_tolerance, _STOPPED),
            goal_time=goal_time if goal_time > 0 else math.inf,
        )
        return self._live.follow(trajectory, tolerances)

    def _finish(self, handle: Any, code: str, reason: str) -> Any:
        if handle.is_cancel_requested:
            handle.canceled()
        elif code == "SUCCESSFUL":
            handle.succeed()
        else:
            handle.abort()
        return self._type.Result(error_code=getattr(self._type.Result, code), error_string=reason)

    def _cancel(self, handle: Any) -> CancelResponse:
        with self._endpoint.player.turn():
            for goal in self._goals:
                if goal.handle is handle and goal.motion.status is Status.RUNNING:
                    self._live.commander.cancel(goal.motion.names)
        return CancelResponse.ACCEPT

    def _watch(self, goal: _Goal, motion: Motion) -> None:
        """In the simulation's turn, note what the executor's thread should send."""
        if motion.status is not Status.RUNNING:
            self._news.trigger()
        elif motion.elapsed >= goal.reported + _FEEDBACK_PERIOD:
            goal.reported, goal.feedback = motion.elapsed, self._feedback(motion)
            self._news.trigger()

    def _feedback(self, motion: Motion) -> Fields:
        errors = motion.errors[:2]
        rows = {"desired": motion.desired, "actual": motion.desired - errors, "error": errors}
        elapsed = time_fields(round(motion.elapsed * NANOSECONDS))
        points = {
            name: {"positions": q.tolist(), "velocities": v.tolist(), "time_from_start": elapsed}
            for name, (q, v) in rows.items()
        }
        header = {"stamp": time_fields(self._endpoint.stamp())}
        return {"header": header, "joint_names": list(motion.names), **points}

    def _pass_on_news(self) -> None:
        for goal in list(self._goals):
            feedback, goal.feedback = goal.feedback, None
            if feedback:
                goal.handle.publish_feedback(filled(self._type.Feedback(), feedback))
            if goal.motion.status is not Status.RUNNING:
                self._goals.remove(goal)
                goal.ended.set_result(True)


def _tolerances(messages: Iterable[Any], default: Tolerance) -> dict[str, Tolerance]:
    """Read JointTolerances, in which 0 asks for the default and -1 for no bound."""

    def bound(message: Any, name: str) -> float:
        value = getattr(message, name)
        return math.inf if value == -1 else value or getattr(default, name)

    names = "position", "velocity", "acceleration"
    return {each.name: Tolerance(*(bound(each, name) for name in names)) for each in messages}


def _error_code(error: InputError) -> str:
    if isinstance(error, UnknownNameError):
        return "INVALID_JOINTS"
    return "OLD_HEADER_TIMESTAMP" if isinstance(error, LateTrajectoryError) else "INVALID_GOAL"

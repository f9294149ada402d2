"""The trajectory controller: its topic, and the action that MoveIt sends its plans to."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from articulated_sim.errors import InputError, UnknownNameError
from articulated_sim.runtime.commands import dof_indices
from articulated_sim.runtime.keys import Keys
from articulated_sim.runtime.motion import Motion, Status
from articulated_sim.runtime.robot import Robot
from articulated_sim.runtime.topics.controllers.base import Controller
from articulated_sim.runtime.topics.frames import Frames
from articulated_sim.runtime.topics.messages import (
    NANOSECONDS,
    Fields,
    Topic,
    nanoseconds_of,
    time_fields,
)
from articulated_sim.runtime.topics.offers import Action, Goal, Host, Moment, Offers
from articulated_sim.runtime.trajectory import (
    LateTrajectoryError,
    Tolerance,
    Tolerances,
    Trajectory,
    Waypoint,
)

_MOVING_END = "allow_nonzero_velocity_at_trajectory_end"
_MOST_POINTS = 50_000  # of a trajectory, for whose planning the simulation waits
_AT_REST = float(np.finfo(np.float32).eps)  # ros2_control's bound on a last point's velocity
_STOPPED = 0.01  # the speed below which a joint has reached its goal [rad/s or m/s]
_STATE_RATE = 50.0  # [Hz]
# The constants of FollowJointTrajectory's result, which an install may lack.
_SUCCESSFUL, _INVALID_GOAL, _INVALID_JOINTS, _OLD_HEADER_TIMESTAMP = 0, -1, -2, -3
_ERROR_CODES = {Status.SUCCEEDED: _SUCCESSFUL, Status.OFF_PATH: -4, Status.OFF_GOAL: -5}


class TrajectoryController(Controller):
    """Runs trajectories of its own joints; without `keys`, of any that are free.

    The one with no name cancels and replaces any trajectory of the robot's.
    """

    def __init__(self, host: Host, robot: Robot, name: str, keys: Keys | None = None) -> None:
        super().__init__(host, robot, name)
        if keys:
            modes = keys.texts("command_interfaces") or ("position",)
            self._claim(keys.texts("joints", required=True), modes)
            keys.accept("state_interfaces", "open_loop_control", "interpolate_from_desired_state")
            keys.accept_if("allow_integration_in_goal_trajectories", False)
        keys = keys or Keys([(_MOVING_END, getattr(host.settings, _MOVING_END))])
        self._partial = keys.flag("allow_partial_joints_goal", default=not self.interfaces)
        self._moving_end = keys.flag(_MOVING_END, default=False)
        self._feedback_period = 1 / keys.size("action_monitor_rate", default=20.0)
        self._state_rate = keys.size("state_publish_rate", default=_STATE_RATE)
        self._goal_time = keys.size("constraints.goal_time", default=math.inf)
        stopped = (
            keys.number("constraints.stopped_velocity_tolerance", default=_STOPPED) or math.inf
        )
        self._stopped = Tolerance(velocity=stopped)
        self._path, self._goal = (
            {
                joint: Tolerance(keys.size(f"constraints.{joint}.{key}", default=math.inf), speed)
                for joint in self.interfaces
            }
            for key, speed in (("trajectory", math.inf), ("goal", stopped))
        )

    def offer(self, offers: Offers, frames: Frames) -> None:
        topic = Topic(self._topic("joint_trajectory"), "trajectory_msgs/msg/JointTrajectory")
        offers.take(topic, self._take)
        kind = "control_msgs/action/FollowJointTrajectory"
        offers.serve(Action(self._topic("follow_joint_trajectory"), kind, self._start, _refusal))
        if self.interfaces:
            kind = "control_msgs/msg/JointTrajectoryControllerState"
            topic = Topic(self._topic("controller_state"), kind)
            offers.publish_doubles(topic, self._state_layout, self._state, self._state_rate)

    def _take(self, message: Any) -> None:
        self._check_active()
        if len(message.points):
            # A topic has no goal to fail, so only the path's tolerances count.
            path = _tolerances((), message.joint_names, self._path, Tolerance())
            self._follow(message, Tolerances(path=path))
            return
        named = set(self._robot.in_scene(message.joint_names or self._robot.model.dof_names))
        dof_indices(self._host.live.model, self._robot.in_scene(message.joint_names))
        for motion in self._host.live.commander.motions:
            if (motion.owner == self.name or not self.name) and named.intersection(motion.names):
                self._host.live.commander.cancel(motion.names)

    def _start(self, request: Any) -> Goal:
        self._check_active()
        if len(request.multi_dof_trajectory.points):
            raise InputError(
                "It has a multi_dof_trajectory. Name each axis, such as 'ball/rx', in trajectory."
            )
        names, seconds = request.trajectory.joint_names, nanoseconds_of(request.goal_time_tolerance)
        tolerances = Tolerances(
            path=_tolerances(request.path_tolerance, names, self._path, Tolerance()),
            goal=_tolerances(request.goal_tolerance, names, self._goal, self._stopped),
            goal_time=seconds / NANOSECONDS
            if seconds > 0
            else math.inf
            if seconds
            else self._goal_time,
        )
        motion = self._follow(request.trajectory, tolerances)
        goal = Goal(partial(self._host.live.commander.cancel, motion.names))
        motion.watcher = partial(self._watch, goal)
        return goal

    def _follow(self, message: Any, tolerances: Tolerances) -> Motion:
        live, robot, names = self._host.live, self._robot, list(message.joint_names)
        self._check_joints(names)
        if len(message.points) > _MOST_POINTS:
            raise InputError(
                f"The trajectory has {len(message.points):,} points, and the most is "
                f"{_MOST_POINTS:,}. Send it in parts, or with fewer points and their velocities."
            )
        points = [
            Waypoint(
                nanoseconds_of(point.time_from_start) / NANOSECONDS,
                point.positions,
                point.velocities,
                point.accelerations,
                point.effort,
            )
            for point in message.points
        ]
        for name, speed in zip(names, points[-1].velocities if points else (), strict=False):
            if abs(speed) > _AT_REST and not self._moving_end:
                raise InputError(
                    f"It ends with {name!r} at a velocity of {speed:g}. End it at rest, or set "
                    f"{_MOVING_END}."
                )
        stamp = nanoseconds_of(message.header.stamp)
        start = live.time + (stamp - self._host.stamp()) / NANOSECONDS if stamp else None
        path, goal = (
            dict(zip(robot.in_scene(bounds), bounds.values(), strict=True))
            for bounds in (tolerances.path, tolerances.goal)
        )
        motion = live.follow(
            Trajectory(robot.in_scene(names), points, start=start, wraps=bool(self.interfaces)),
            Tolerances(path=path, goal=goal, goal_time=tolerances.goal_time),
        )
        motion.owner, motion.watcher = self.name, self._log_failure
        return motion

    def _check_joints(self, names: list[str]) -> None:
        for name in names if self.interfaces else ():
            if name not in self.interfaces:
                raise UnknownNameError.among(f"joint of {self.name!r}", name, self.interfaces)
        if not self._partial and (lacking := [x for x in self.interfaces if x not in names]):
            raise UnknownNameError(
                f"It lacks {lacking[0]!r}. Name all the joints of {self.name!r}, or set "
                "allow_partial_joints_goal."
            )
        for motion in self._host.live.commander.motions if self.name else ():
            shared = set(motion.names).intersection(self._robot.in_scene(names))
            if shared and motion.owner not in ("", self.name):
                raise UnknownNameError(
                    f"{min(shared)!r} is on a trajectory of {motion.owner!r}. Send it there."
                )

    def _log_failure(self, motion: Motion) -> None:
        if motion.status is Status.OFF_PATH:
            self._host.warn(f"A trajectory of {self.name!r} was stopped. {motion.reason}")

    def _watch(self, goal: Goal, motion: Motion) -> None:
        if motion.status is not Status.RUNNING:
            code = _ERROR_CODES.get(motion.status, _SUCCESSFUL if goal.canceled else _INVALID_GOAL)
            result = {"error_code": code, "error_string": motion.reason}
            goal.end(result, succeeded=motion.status is Status.SUCCEEDED)
        elif goal.is_feedback_due(motion.elapsed, self._feedback_period):
            goal.report(self._feedback(motion))

    def _feedback(self, motion: Motion) -> Fields:
        errors = motion.errors[:2]
        rows = {"desired": motion.desired, "actual": motion.desired - errors, "error": errors}
        elapsed = time_fields(round(motion.elapsed * NANOSECONDS))
        points = {
            name: {"positions": q.tolist(), "velocities": v.tolist(), "time_from_start": elapsed}
            for name, (q, v) in rows.items()
        }
        names = [name.removeprefix(self._robot.prefix) for name in motion.names]
        return {
            "header": {"stamp": time_fields(self._host.stamp())},
            "joint_names": names,
            **points,
        }

    def _state(self, moment: Moment) -> Any:
        live = moment.live
        dofs = dof_indices(live.model, self._robot.in_scene(self.interfaces))
        rates = live.sim.target_velocities if live.sim else live.velocities
        wanted = np.append(live.targets[dofs], rates[dofs])
        actual = np.append(live.positions[dofs], live.velocities[dofs])
        return np.concatenate([wanted, actual, wanted - actual])

    def _state_layout(self, stamp: Fields, values: list[float]) -> Fields:
        rows = np.reshape(values, (3, 2, -1)).tolist()
        points = {
            name: {"positions": positions, "velocities": velocities}
            for name, (positions, velocities) in zip(
                ("reference", "feedback", "error"), rows, strict=True
            )
        }
        return {"header": {"stamp": stamp}, "joint_names": list(self.interfaces), **points}


def _tolerances(
    messages: Iterable[Any], names: Iterable[str], own: Mapping[str, Tolerance], other: Tolerance
) -> dict[str, Tolerance]:
    """Read JointTolerances, in which 0 asks for the controller's `own` and -1 for no bound."""
    tolerances = {name: own.get(name, other) for name in names}
    for message in messages:
        default = own.get(message.name, other)
        given = ((getattr(message, key), getattr(default, key)) for key in vars(default))
        tolerances[message.name] = Tolerance(*(math.inf if x == -1 else x or y for x, y in given))
    return tolerances


def _refusal(error: InputError) -> Fields:
    code = _INVALID_JOINTS if isinstance(error, UnknownNameError) else _INVALID_GOAL
    code = _OLD_HEADER_TIMESTAMP if isinstance(error, LateTrajectoryError) else code
    return {"error_code": code, "error_string": str(error)}

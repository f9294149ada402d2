"""The gripper action controllers, which end a goal when the fingers arrive or stall."""

from __future__ import annotations

import math
from typing import Any

from articulated_sim.errors import InputError
from articulated_sim.runtime.keys import Keys
from articulated_sim.runtime.robot import Robot
from articulated_sim.runtime.topics.controllers.base import Controller
from articulated_sim.runtime.topics.frames import Frames
from articulated_sim.runtime.topics.inputs import ARRAY
from articulated_sim.runtime.topics.messages import Fields, Topic
from articulated_sim.runtime.topics.offers import Action, Goal, Host, Offers


class Gripper(Controller):
    """Serves GripperCommand, and is the `Routine` that watches its goal."""

    _ACTION = "control_msgs/action/GripperCommand"

    def __init__(self, host: Host, robot: Robot, name: str, keys: Keys) -> None:
        super().__init__(host, robot, name)
        self._claim([joint := keys.text("joint")], ["position"])
        self._joint, self._own_name = robot.prefix + joint, joint
        keys.accept("state_interfaces", "command_interfaces")
        self._tolerance = keys.number("goal_tolerance", default=0.01)
        self._may_stall = keys.flag("allow_stalling", default=False)
        self._stall_speed = keys.number("stall_velocity_threshold", default=0.001)
        self._stall_time = keys.number("stall_timeout", default=1.0)
        self._default_effort = keys.size("max_effort", default=math.inf)
        self._feedback_period = 1 / keys.size("action_monitor_rate", default=20.0)
        self._goal: Goal | None = None
        self._target, self._still, self._revision = 0.0, 0.0, 0
        self._last_report: Fields = {}
        self._full_effort: float | None = None  # the joint's own limit, while a goal lowers it

    @property
    def _dof(self) -> int:
        return self._host.live.model.dof_index(self._joint)

    def offer(self, offers: Offers, frames: Frames) -> None:
        self._host.live.commander.routines.append(self)
        offers.serve(Action(self._topic("gripper_cmd"), self._ACTION, self._start))
        offers.take(Topic(self._topic("commands"), ARRAY), self._take)

    def stop(self) -> None:
        self.reset()
        super().stop()

    def reset(self) -> None:
        self.abandon()
        self._limit_effort(math.inf)

    def abandon(self) -> None:
        if goal := self._goal:
            self._goal = None
            goal.end(self._last_report, succeeded=False)

    def update(self, period: float) -> None:
        if not (goal := self._goal):
            return
        live, dof = self._host.live, self._dof
        moves = abs(live.velocities[dof]) > self._stall_speed
        self._still = 0.0 if moves else self._still + period
        reached = abs(self._target - live.positions[dof]) < self._tolerance
        stalled = not reached and self._still > self._stall_time
        self._last_report = self._report(reached=bool(reached), stalled=stalled)
        if live.commander.revisions[dof] != self._revision:
            self.abandon()
        elif reached or stalled:
            self._goal = None
            goal.end(self._last_report, succeeded=bool(reached) or self._may_stall)
        elif goal.is_feedback_due(live.plant.time, self._feedback_period):
            goal.report(self._last_report)

    def _take(self, message: Any) -> None:
        if not 1 <= len(message.data) <= 2:
            raise InputError(
                f"There are {len(message.data)} values. Give a position, and an effort or none."
            )
        self._command(*message.data)

    def _start(self, request: Any) -> Goal:
        self._command(*self._asked(request.command))
        self._goal, self._still = Goal(self.stop), 0.0
        self._revision = self._host.live.commander.revisions[self._dof]
        self._last_report = self._report(reached=False, stalled=False)
        return self._goal

    def _command(self, position: float, effort: float = 0.0) -> None:
        self._check_active()
        if math.isnan(position):
            raise InputError("The position is NaN. Give a number.")
        self._host.live.commander.command([self._joint], [position])
        self.abandon()
        self._target = position
        self._limit_effort(effort if effort > 0 else self._default_effort)

    def _limit_effort(self, most: float) -> None:
        if plant := self._host.live.dynamics:
            full = self._full_effort or plant.gains.get("max_effort", self._dof)
            plant.gains.set("max_effort", self._dof, min(most, full))
            self._full_effort = full if most < full else None

    def _asked(self, command: Any) -> tuple[float, float]:
        return command.position, command.max_effort

    def _report(self, *, reached: bool, stalled: bool) -> Fields:
        live, dof = self._host.live, self._dof
        state = self._state(
            *(float(x[dof]) for x in (live.positions, live.velocities, live.efforts))
        )
        return {**state, "stalled": stalled, "reached_goal": reached}

    def _state(self, position: float, velocity: float, effort: float) -> Fields:
        return {"position": position, "effort": effort}


class ParallelGripper(Gripper):
    """Serves ParallelGripperCommand, whose goal and result are JointStates."""

    _ACTION = "control_msgs/action/ParallelGripperCommand"

    def _asked(self, command: Any) -> tuple[float, float]:
        if len(command.position) != 1:
            raise InputError(f"There are {len(command.position)} positions. Give one.")
        return command.position[0], next(iter(command.effort), 0.0)

    def _state(self, position: float, velocity: float, effort: float) -> Fields:
        arrays = {"position": [position], "velocity": [velocity], "effort": [effort]}
        return {"state": {"name": [self._own_name], **arrays}}

"""An endpoint's actions on DDS."""

from __future__ import annotations

from functools import partial
from typing import Any, NamedTuple

from rclpy.action import ActionServer, CancelResponse, GoalResponse
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from articulated_sim.errors import InputError
from articulated_sim.ros.messages import filled, find_type
from articulated_sim.runtime.topics.endpoint import Endpoint
from articulated_sim.runtime.topics.messages import Fields
from articulated_sim.runtime.topics.offers import Goal


class _Running(NamedTuple):
    kind: Any
    handle: Any
    goal: Goal
    ended: Future


class Actions:
    """Serves those whose types are installed.

    A goal that cannot be run is aborted and not rejected, since only a result can say why.
    """

    def __init__(self, node: Node, endpoint: Endpoint) -> None:
        self._node, self._endpoint, self._group = node, endpoint, ReentrantCallbackGroup()
        self._running: list[_Running] = []
        self._servers: dict[str, Any] = {}
        self._news = node.create_guard_condition(self._pass_on_news, callback_group=self._group)
        self._follow()
        endpoint.change_listeners.append(self._follow)

    def destroy(self) -> None:
        """Remove the servers, which a node does not do by itself."""
        for server in self._servers.values():
            server.destroy()

    def _follow(self) -> None:
        """Add servers. One whose action has gone stays, to deliver its last results."""
        for name, action in self._endpoint.actions.items():
            if name not in self._servers and (kind := find_type(action.type)):
                self._servers[name] = ActionServer(
                    self._node,
                    kind,
                    name,
                    partial(self._execute, name, kind),
                    goal_callback=partial(self._admit, name),
                    cancel_callback=self._cancel,
                    callback_group=self._group,
                )

    def _admit(self, name: str, request: Any) -> GoalResponse:
        return GoalResponse.ACCEPT if name in self._endpoint.actions else GoalResponse.REJECT

    async def _execute(self, name: str, kind: Any, handle: Any) -> Any:
        endpoint = self._endpoint
        with endpoint.intake.metered(), endpoint.player.turn():
            if handle.is_cancel_requested or not (action := endpoint.actions.get(name)):
                return _finish(kind, handle, {}, succeeded=False)
            try:
                goal = action.start(handle.request)
            except InputError as error:
                endpoint.reject(name, str(error))
                return _finish(kind, handle, action.refusal(error), succeeded=False)
            goal.watcher = self._news.trigger
            ended: Future = Future(executor=self._node.executor)
            self._running.append(_Running(kind, handle, goal, ended))
        await ended
        return _finish(kind, handle, goal.result or {}, succeeded=goal.succeeded)

    def _cancel(self, handle: Any) -> CancelResponse:
        with self._endpoint.player.turn():
            for running in self._running:
                if running.handle is handle:
                    running.goal.cancel()
        return CancelResponse.ACCEPT

    def _pass_on_news(self) -> None:
        for running in list(self._running):
            kind, handle, goal, ended = running
            feedback, goal.feedback = goal.feedback, None
            if feedback:
                handle.publish_feedback(filled(kind.Feedback(), feedback))
            if goal.result is not None:
                self._running.remove(running)
                ended.set_result(True)


def _finish(kind: Any, handle: Any, result: Fields, *, succeeded: bool) -> Any:
    if handle.is_cancel_requested:
        handle.canceled()
    elif succeeded:
        handle.succeed()
    else:
        handle.abort()
    return filled(kind.Result(), result)

"""An endpoint's topics and services on DDS."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.node import Node
from rclpy.task import Future

from articulated_sim.ros.inbox import Inbox
from articulated_sim.ros.messages import filled, find_type, ros_type, with_overrides
from articulated_sim.runtime.commands import Warn
from articulated_sim.runtime.topics.endpoint import Endpoint
from articulated_sim.runtime.topics.messages import Fields, Topic
from articulated_sim.runtime.topics.offers import Service


class Transport:
    """Creates the publishers and the services, and is the endpoint's `Sink`."""

    def __init__(self, node: Node, endpoint: Endpoint, inbox: Inbox) -> None:
        self._node, self._endpoint, self._inbox = node, endpoint, inbox
        self._group = ReentrantCallbackGroup()
        self._publishers: dict[Topic, Any] = {}
        self._servers: dict[str, Any] = {}
        self._follow()
        endpoint.change_listeners.append(self._follow)
        endpoint.attach(self)

    def _follow(self) -> None:
        """Create what the endpoint has gained, and destroy what it has lost."""
        node, endpoint = self._node, self._endpoint
        self._services = {service.name: service for service in endpoint.services}
        for topic in self._publishers.keys() - set(endpoint.outputs):
            node.destroy_publisher(self._publishers.pop(topic))
        for name in self._servers.keys() - self._services.keys():
            node.destroy_service(self._servers.pop(name))
        for topic in endpoint.outputs:
            if topic not in self._publishers:
                profile = with_overrides(node, topic, "publisher")
                self._publishers[topic] = node.create_publisher(
                    ros_type(topic.type), topic.name, profile
                )
        for name, service in self._services.items():
            if name not in self._servers and (kind := find_type(service.type)):
                callback = self._slow(service) if service.slow else self._quick(service)
                self._servers[name] = node.create_service(
                    kind, name, callback, callback_group=self._group
                )

    def wants(self, topic: Topic) -> bool:
        return self._publishers[topic].get_subscription_count() > 0

    def send(self, topic: Topic, message: bytes, stamp: int) -> None:
        self._publishers[topic].publish(message)

    def _answer(self, service: Service, request: Any) -> Fields:
        self._inbox.drain()
        with self._endpoint.intake.metered():
            return self._services.get(service.name, service).answer(request)

    def _quick(self, service: Service) -> Callable[[Any, Any], Any]:
        return lambda request, response: filled(response, self._answer(service, request))

    def _slow(self, service: Service) -> Callable[[Any, Any], Any]:
        """Answer in a thread, so that a resume gets through a long run of steps."""

        async def answer(request: Any, response: Any) -> Any:
            executor: Any = self._node.executor
            done: Any = Future(executor=executor)

            def work() -> None:
                done.set_result(self._answer(service, request))
                executor.wake()

            threading.Thread(target=work, daemon=True).start()
            return filled(response, await done)

        return answer


@contextmanager
def repeating(
    serve: Callable[[], None], report_failure: Warn, wake: Callable[[], object] = lambda: None
) -> Iterator[None]:
    """Call `serve` in a thread, again and again. `wake` must make a call that waits return."""
    ended = threading.Event()

    def repeat() -> None:
        while not ended.is_set():
            try:
                serve()
            except Exception as error:  # such as a reply to a client that has gone
                report_failure(f"A ROS callback failed: {error!r}")

    thread = threading.Thread(target=repeat, daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        wake()
        thread.join(timeout=5)

"""The simulator as a ROS 2 node: its parts put together, and taken apart again."""

from __future__ import annotations

import dataclasses
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing
from functools import partial
from typing import Any

from rclpy.clock import JumpThreshold
from rclpy.duration import Duration
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node

from articulated_sim._text import printable
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.ros import generate
from articulated_sim.ros.action import Actions
from articulated_sim.ros.inbox import Inbox
from articulated_sim.ros.messages import RosCodec, find_type, qos, ros_type
from articulated_sim.ros.options import Options, RobotOptions, read_scene, start
from articulated_sim.ros.parameters import Parameters
from articulated_sim.ros.signals import Signals
from articulated_sim.ros.transport import Transport, repeating
from articulated_sim.ros.tuning import PACE, Tuning
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.scene import Scene
from articulated_sim.runtime.topics.endpoint import Endpoint
from articulated_sim.runtime.topics.frames import TF
from articulated_sim.runtime.topics.messages import NANOSECONDS, NODE_NAME
from articulated_sim.runtime.topics.robots import DESCRIPTION
from articulated_sim.runtime.topics.settings import Settings
from articulated_sim.runtime.topics.throttle import Throttle

# Called with the endpoint, host= and port=; it serves while the context that it returns is open.
Bridge = Callable[..., AbstractContextManager[Any]]


class SimNode(ExitStack):
    """Reads the parameters; `open` then starts everything, and leaving the context ends it.

    Args:
        defaults: Parameters that count unless ROS arguments give others.
    """

    def __init__(self, defaults: Mapping[str, Any]) -> None:
        super().__init__()
        self._node = node = Node(NODE_NAME, automatically_declare_parameters_from_overrides=True)
        self.callback(node.destroy_node)
        self._log = node.get_logger()
        self.enter_context(warnings.catch_warnings())
        warnings.showwarning = self._show_warning
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self.callback(self._executor.shutdown)
        self._parameters = Parameters(node, defaults)

    def open(self, bridge: Bridge, signals: Signals) -> Endpoint:
        """Offer the simulation that the parameters ask for, and return its endpoint to be run."""
        node, parameters = self._node, self._parameters
        options, settings = parameters.read(Options), parameters.read(Settings)
        others = {name: parameters.read(RobotOptions, f"{name}.") for name in options.robots}
        follows = not settings.publish_clock and node.get_parameter("use_sim_time").value
        if not (source := options.model or options.robot_description.encode()):
            source = self._await_description(signals)
            settings = dataclasses.replace(settings, publish_description=False)
        clock = (lambda: self._now() / NANOSECONDS) if follows else time.monotonic
        model, robots = read_scene(options, source, others, node.get_namespace())
        live = start(options, model, clock, self._log.warning)
        tuning = Tuning(parameters, live, {link for robot in robots for link in robot.links})
        for warning in parameters.unknown():
            self._log.warning(warning)
        self._prepare(live, options, settings)
        endpoint = Endpoint(
            live,
            RosCodec(),
            settings,
            scene=Scene(live, robots, passive=options.passive),
            package_paths=options.package_paths,
            namespace=node.get_namespace(),
            stamp=None if settings.publish_clock else self._now,
            warn=self._log.warning,
            report_failure=self._log.error,
        )
        signals.stop_by(endpoint.player.stop)  # an interrupt could leave a thread running at exit
        self._log_findings([*endpoint.findings, *_lacking_types(endpoint)])
        if follows:
            self._wake_with_clock(endpoint)
        self._declare(options, others, endpoint, tuning)
        if options.bridge_port:
            self.enter_context(bridge(endpoint, host=options.bridge_host, port=options.bridge_port))
        if options.record:
            self._record(endpoint, options.record)
        inbox = Inbox(node, endpoint, reliable=options.reliable_commands)
        Transport(node, endpoint, inbox)
        self.callback(Actions(node, endpoint).destroy)
        with endpoint.player.turn():
            endpoint.player.show()  # the first state, before any request can change it
        executor, failed = self._executor, self._log.warning
        self.enter_context(repeating(inbox.serve, Throttle(failed)))
        wake = partial(executor.create_task, lambda: None)  # spin_once returns only after work
        self.enter_context(repeating(executor.spin_once, Throttle(failed), wake))
        self._log.info(f"Simulating {live.model.name!r}{', paused' if live.paused else ''}.")
        return endpoint

    def _show_warning(self, message: object, *details: object, **more: object) -> None:
        self._log.warning(str(message))

    def _now(self) -> int:
        return self._node.get_clock().now().nanoseconds

    def _await_description(self, signals: Signals) -> bytes:
        node, texts = self._node, []
        name = node.resolve_topic_name(DESCRIPTION.name)
        self._log.info(f"No model is set. Waiting for one on {name}.")
        subscription = node.create_subscription(
            ros_type(DESCRIPTION.type),
            DESCRIPTION.name,
            lambda message: texts.append(message.data),
            qos(DESCRIPTION),
        )
        while not texts:
            signals.check()
            self._executor.spin_once(timeout_sec=0.1)  # short, so that Ctrl-C gets through
        node.destroy_subscription(subscription)
        return texts[0].encode()

    def _prepare(self, live: Runner, options: Options, settings: Settings) -> None:
        """Say what was assumed, and compile, so that the clock does not wait for it later."""
        self._log_findings(live.plant.findings)
        if settings.publish_tf and not find_type(TF.type):
            self._log.warning(
                f"There is no TF, as tf2_msgs is not installed. With the ROS wheels, "
                f"build it once: {generate.COMMAND}"
            )
        if live.sim:
            live.sim.compile()
        if options.paused:
            live.pause()

    def _log_findings(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            if finding.severity is not Severity.INFO:
                text = f"{finding.subject}: {finding.message} [{finding.code}]"
                self._log.warning(printable(text))

    def _declare(
        self,
        options: Options,
        others: Mapping[str, RobotOptions],
        endpoint: Endpoint,
        tuning: Tuning,
    ) -> None:
        values = {**vars(options), **vars(endpoint.settings), **tuning.values}
        values |= {f"{name}.{key}": x for name in others for key, x in vars(others[name]).items()}
        if options.model or not options.robot_description:
            values["robot_description"] = endpoint.description
        for name, value in values.items():
            changeable = name in PACE or name in tuning.values
            self._parameters.declare(name, value, read_only=not changeable)
        self._node.add_on_set_parameters_callback(partial(tuning.change, endpoint.player))

    def _wake_with_clock(self, endpoint: Endpoint) -> None:
        any_tick = JumpThreshold(min_forward=Duration(nanoseconds=1), min_backward=None)
        handle = self._node.get_clock().create_jump_callback(
            any_tick, post_callback=lambda _: endpoint.player.wake()
        )
        self.callback(handle.unregister)

    def _record(self, endpoint: Endpoint, path: str) -> None:
        from articulated_sim.runtime.topics.recording import Recording

        resolve = self._node.resolve_topic_name
        recording = Recording(path, report_failure=self._log.error, resolve=resolve)
        endpoint.attach(self.enter_context(closing(recording)))
        self.callback(endpoint.detach, recording)


def _lacking_types(endpoint: Endpoint) -> Iterator[Finding]:
    """Say what a controllers file asks for and this ROS install has no type for."""
    if any(robot.controllers for robot in endpoint.scene.robots):
        kinds = {x.type for x in endpoint.actions.values()} | {x.type for x in endpoint.services}
        packages = {kind.split("/")[0] for kind in kinds if not find_type(kind)}
        for package in sorted(packages - {"simulation_interfaces"}):
            message = "Some of the controllers' services or actions need its types. Install it."
            yield Finding("controller_unused", Severity.WARNING, package, message)

"""One live simulation as topics and services, for any number of transports at once."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from articulated_sim.errors import ArticulationError
from articulated_sim.model.findings import Finding
from articulated_sim.runtime.commands import Warn
from articulated_sim.runtime.robot import Robot
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.scene import Scene
from articulated_sim.runtime.topics import markers
from articulated_sim.runtime.topics.diagnostics import Diagnostics
from articulated_sim.runtime.topics.entities import Entities
from articulated_sim.runtime.topics.frames import TF_STATIC
from articulated_sim.runtime.topics.intake import Intake
from articulated_sim.runtime.topics.messages import NANOSECONDS, Codec, Sink, Topic, full_name
from articulated_sim.runtime.topics.offers import Action, Host, Offers, Service
from articulated_sim.runtime.topics.outputs import (
    DIAGNOSTICS,
    Outputs,
    offer_clock,
    offer_whole_state,
)
from articulated_sim.runtime.topics.player import Player
from articulated_sim.runtime.topics.robots import RobotTopics
from articulated_sim.runtime.topics.sensors.topics import offer_sensors
from articulated_sim.runtime.topics.services import Services
from articulated_sim.runtime.topics.settings import Settings
from articulated_sim.runtime.topics.throttle import Throttle, shortened

_DIAGNOSTICS_PERIOD = 1.0  # [s of wall time]
_LOG = logging.getLogger("articulated_sim")


class Endpoint:
    """What the ROS node and the Unity bridge both offer.

    One thread calls `player.run`. The methods here, and each service's `answer`, may be called
    from any other; to touch `live` itself, take `player.turn`.

    Args:
        live: What to show and command. Compile its kernels first.
        codec: What serialises the outgoing messages.
        settings: The user's choices.
        scene: The robots and objects of `live`. By default its whole model is one robot.
        package_paths: For the models that are spawned.
        namespace: Where relative names lie.
        stamp: Returns the time by which to stamp messages [ns], if not by the clock of `live`.
        warn: Told of rejected and clamped commands and of unconverged steps, seldom for each cause.
        report_failure: Told why the simulation stopped by itself.

    Attributes:
        outputs: The topics that it sends.
        inputs: The topics that it takes.
        services: Its services. A transport offers those whose types it has.
        actions: Its actions, by name.
        change_listeners: Each is called in a turn when those four have changed.
        findings: What the first robots' files ask for and do not get.
        intake: What a transport meters each incoming message by.
        failure_listeners: Each is told what `report_failure` is. Change the list in a turn.
    """

    def __init__(
        self,
        live: Runner,
        codec: Codec,
        settings: Settings | None = None,
        *,
        scene: Scene | None = None,
        package_paths: Sequence[str] = (),
        namespace: str = "/",
        stamp: Callable[[], int] | None = None,
        warn: Warn = _LOG.warning,
        report_failure: Warn = _LOG.error,
    ) -> None:
        self.live, self.namespace = live, namespace
        self.settings = settings = settings or Settings()
        self.stamp = stamp or (lambda: round(live.time * NANOSECONDS))
        self.warn, self.failure_listeners = Throttle(warn), [report_failure]
        live.commander.warn = self.warn
        name = f"{full_name('~', namespace)[1:]}: simulation"
        self._diagnostics = Diagnostics(live, name, self.warn)
        self.player = player = Player(live, settings.publish_rate, self._show, self._report_failure)
        self.intake = Intake(lambda: live.paused, player.late, self.warn)
        self.scene, self._codec, self._outputs = scene or Scene(live), codec, Outputs(live, codec)
        self._host = Host(
            live, settings, namespace, self.stamp, player.turn, self._refresh, self.warn
        )
        self._entities = Entities(self._host, self.scene, package_paths)
        self._services = Services(live, player, settings.steps_per_call, self._despawn)
        self._robots = {robot: RobotTopics(self._host, robot) for robot in self.scene.robots}
        self.description = next(iter(self._robots.values())).description
        self.findings: list[Finding] = [x for each in self._robots.values() for x in each.findings]
        self.change_listeners: list[Callable[[], None]] = []
        self._noted = self._gather()
        self.findings += self._noted

    def _refresh(self) -> None:
        before, self._noted = self._noted, self._gather()
        self._tell(finding for finding in self._noted if finding not in before)

    def _tell(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self.warn(f"{finding.subject}: {finding.message} [{finding.code}]")

    def _gather(self) -> list[Finding]:
        """Take up all that is offered for the present model, robots and controllers."""
        live, settings, offers = self.live, self.settings, Offers(self.live, self._codec)
        self._follow_robots()
        live.commander.routines.clear()
        if settings.publish_clock:
            offer_clock(offers)
        for topics in self._robots.values():
            topics.offer(offers)
        self._entities.offer(offers)
        if live.sim and live.model.contact and self._codec.knows(markers.MARKERS.type):
            arrows = markers.ContactMarkers(live.sim, self._codec, settings)
            offers.publish(markers.MARKERS, arrows.message, markers.RATE)
        offer_sensors(offers, self._host, self.scene.robots)
        for topics in self._robots.values():
            topics.check_routes(offers)
        if offers.welds and self._codec.knows(TF_STATIC.type):
            offers.latch(TF_STATIC, {"transforms": offers.welds})
        offer_whole_state(offers, live)
        offers.serve(*self._services.offered)
        sent = DIAGNOSTICS, *offers.outputs()
        self.outputs, self.inputs = tuple(dict.fromkeys(sent)), tuple(offers.inputs)
        self.services: tuple[Service, ...] = tuple(offers.services.values())
        self.actions: dict[str, Action] = offers.actions
        self._handlers = offers.inputs
        self._diagnostics.restart()
        for tell in self.change_listeners:
            tell()
        self._outputs.change(offers, self.stamp())
        return offers.findings

    def _follow_robots(self) -> None:
        robots: dict[Robot, RobotTopics] = self._robots
        for robot in [robot for robot in robots if robot not in self.scene.robots]:
            robots.pop(robot).abandon()
        for robot in [robot for robot in self.scene.robots if robot not in robots]:
            robots[robot] = RobotTopics(self._host, robot)
            self._tell(robots[robot].findings)

    def _despawn(self) -> None:
        if names := list(self.scene.spawned):
            try:
                for name in names:
                    self.scene.delete(name)
            finally:
                self._refresh()

    def attach(self, sink: Sink) -> None:
        """Send the latched topics to a sink now, and the others from now on."""
        with self.player.turn():
            self._outputs.attach(sink, self.stamp())

    def detach(self, sink: Sink) -> None:
        """Send it nothing more."""
        with self.player.turn():
            self._outputs.sinks.remove(sink)

    def receive(self, topic: Topic, message: Any) -> str:
        """Obey a message on one of `inputs`; return why it was rejected, or "" if it was not."""
        with self.player.turn():
            try:
                if handler := self._handlers.get(topic):  # its robot may just have gone
                    handler(message)
            except ArticulationError as error:
                return self.reject(topic.name, str(error))
        return ""

    def reject(self, name: str, reason: str) -> str:
        """In a turn, count and log that a command on that topic or action was not obeyed."""
        message = shortened(f"Rejected a command on {full_name(name, self.namespace)}. {reason}")
        self._diagnostics.note_rejection(message)
        self.warn(message)
        return message

    def _report_failure(self, cause: str) -> None:
        for tell in self.failure_listeners:
            tell(f"{cause} The simulation is paused: resume it after another command, or reset it.")

    def _show(self) -> None:
        stamp = self.stamp()
        self._outputs.publish(stamp)
        self._diagnostics.note_state()
        if self._diagnostics.age >= _DIAGNOSTICS_PERIOD:
            self._outputs.send(DIAGNOSTICS, self._diagnostics.report(stamp), stamp)

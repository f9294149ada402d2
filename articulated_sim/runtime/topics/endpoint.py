"""One live simulation as topics and services, for any number of transports at once."""

from __future__ import annotations

import logging
from collections.abc import Callable
from typing import Any

from articulated_sim.errors import ArticulationError
from articulated_sim.runtime.commands import Warn
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics.diagnostics import Diagnostics
from articulated_sim.runtime.topics.inputs import Inputs
from articulated_sim.runtime.topics.intake import Intake
from articulated_sim.runtime.topics.messages import NANOSECONDS, Codec, Sink, Topic, full_name
from articulated_sim.runtime.topics.outputs import DIAGNOSTICS, Outputs
from articulated_sim.runtime.topics.player import Player
from articulated_sim.runtime.topics.services import Services
from articulated_sim.runtime.topics.settings import Settings
from articulated_sim.runtime.topics.throttle import Throttle, shortened
from articulated_sim.runtime.topics.twists import Twists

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
        namespace: Where relative names lie.
        stamp: Returns the time by which to stamp messages [ns], if not by the clock of `live`.
        warn: Told of rejected and clamped commands and of unconverged steps, seldom for each cause.
        report_failure: Told why the simulation stopped by itself.

    Attributes:
        outputs: The topics that it sends.
        inputs: The topics that it takes.
        services: Its services. A transport offers those whose types it has.
        intake: What a transport meters each incoming message by.
        failure_listeners: Each is told what `report_failure` is. Change the list in a turn.
    """

    def __init__(
        self,
        live: Runner,
        codec: Codec,
        settings: Settings | None = None,
        *,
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
        twists = Twists(live, settings)
        self._outputs = Outputs(live, codec, settings, twists.base.link if twists.base else None)
        self._inputs = Inputs(live, settings, self.stamp)
        self._inputs.handlers |= twists.handlers
        name = f"{full_name('~', namespace)[1:]}: simulation"
        self._diagnostics = Diagnostics(live, name, self.warn)
        self.player = Player(live, settings.publish_rate, self._show, self._report_failure)
        self.intake = Intake(lambda: live.paused, self.player.late, self.warn)
        self.outputs, self.inputs = tuple(self._outputs.topics), tuple(self._inputs.handlers)
        self.services = tuple(Services(live, self.player, settings.steps_per_call).offered)
        self.description = self._outputs.description
        self.trajectory = self._inputs.trajectory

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
                self._inputs.handlers[topic](message)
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

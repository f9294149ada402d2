"""The topic cmd_vel."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from articulated_sim.errors import InputError
from articulated_sim.model.wheels import wheels
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics.frames import base_joints
from articulated_sim.runtime.topics.messages import Topic
from articulated_sim.runtime.topics.settings import Settings
from articulated_sim.runtime.wheeled import WheeledBase


class Twists:
    """Drives a wheeled base. One that cannot be driven says why to whoever tries.

    Attributes:
        base: The wheels, or None if there are none to drive.
        handlers: For the topic, if the model has wheels or a free base.

    Raises:
        InputError: If the settings describe wheels that cannot be driven.
    """

    def __init__(self, live: Runner, settings: Settings) -> None:
        self._live, self._stamped = live, settings.stamped_cmd_vel
        self.base: WheeledBase | None = None
        self._refusal = "A kinematic run has no contacts to drive by. Leave kinematic off."
        given: dict[str, Any] = {
            "left": settings.left_wheels,
            "right": settings.right_wheels,
            "radius": settings.wheel_radius,
            "separation": settings.wheel_separation,
        }
        if live.dynamics:
            try:
                self.base = WheeledBase(
                    live.model, acceleration=settings.wheel_acceleration, **given
                )
            except InputError as error:
                self._refusal = str(error)
        if not self.base and any(given.values()):
            raise InputError(self._refusal)
        self.handlers: dict[Topic, Callable[[Any], None]] = {}
        if base_joints(live.model) or wheels(live.model):
            kind = "TwistStamped" if self._stamped else "Twist"
            self.handlers[Topic("cmd_vel", f"geometry_msgs/msg/{kind}")] = self._take

    def _take(self, message: Any) -> None:
        if not (self.base and self._live.dynamics):
            raise InputError(self._refusal)
        twist = message.twist if self._stamped else message
        self.base.drive(self._live.commander, self._live.dynamics, twist.linear.x, twist.angular.z)
        if twist.linear.y or twist.linear.z or twist.angular.x or twist.angular.y:
            self._live.commander.warn("The base follows only linear.x and angular.z of cmd_vel.")

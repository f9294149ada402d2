"""The services that pause, resume, step and reset: plain triggers, and simulation_interfaces."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from articulated_sim.errors import ArticulationError
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics.messages import Fields
from articulated_sim.runtime.topics.offers import Service
from articulated_sim.runtime.topics.player import Player
from articulated_sim.runtime.topics.standard import FAILED, OK, UNSUPPORTED, result, standard

TRIGGER = "std_srvs/srv/Trigger"

# The constants of simulation_interfaces, which an install may lack.
_ALREADY_IN_STATE = 101
_STOPPED, _PLAYING, _PAUSED, _QUITTING = range(4)
_SCOPE_TIME, _SCOPE_STATE, _SCOPE_SPAWNED, _SCOPE_ALL = 1, 2, 4, 255
# Spawning, also from a text, and deleting; getting and setting an entity's state; reset, of time,
# of state and of what was spawned; getting and setting the state, and pause; one step and many.
_FEATURES = [0, 9, 1, 10, 11, 20, 21, 22, 23, 24, 25, 26, 31, 32]
_FORMATS = ["urdf", "sdf", "xacro", "usd", "gltf", "json"]


class Services:
    """Answers requests. `despawn` deletes all that was spawned, in a turn.

    Attributes:
        offered: The services.
    """

    def __init__(
        self, live: Runner, player: Player, steps_per_call: int, despawn: Callable[[], None]
    ) -> None:
        self._live, self._player, self._despawn = live, player, despawn
        self._stopped_at: float | None = None  # stopped means paused where a full reset left it
        triggers = {
            "~/pause": partial(self._change, live.pause),
            "~/resume": partial(self._change, live.resume),
            "~/reset": partial(self._change, live.reset),
            "~/restart": partial(self._change, partial(live.reset, rewind=True)),
        }
        self.offered = [
            Service(name, TRIGGER, partial(_trigger, action)) for name, action in triggers.items()
        ]
        step = partial(_trigger, partial(player.step, steps_per_call))
        self.offered += [
            Service("~/step", TRIGGER, step, slow=True),
            standard("step_simulation", self._step, slow=True),
            standard("reset_simulation", self._reset),
            standard("get_simulation_state", self._get_state),
            standard("set_simulation_state", self._set_state),
            standard("get_simulator_features", self._get_features),
        ]

    def _change(self, *actions: Callable[[], None]) -> None:
        with self._player.turn():
            for action in actions:
                action()
            self._player.show()
        self._player.wake()

    def _step(self, request: Any) -> Fields:
        try:
            self._player.step(int(request.steps))
        except ArticulationError as error:
            return result(FAILED, str(error))
        return result(OK)

    def _reset(self, request: Any) -> Fields:
        scope = request.scope or _SCOPE_ALL
        actions = [self._despawn] if scope & _SCOPE_SPAWNED else []
        if scope & _SCOPE_STATE:
            actions.append(partial(self._live.reset, rewind=bool(scope & _SCOPE_TIME)))
        elif scope & _SCOPE_TIME:
            actions.append(self._live.rewind)
        if not actions:
            return result(UNSUPPORTED, f"There is no scope {scope}. Add up 1, 2 and 4.")
        try:
            self._change(*actions)
        except ArticulationError as error:
            return result(FAILED, str(error))
        return result(OK)

    def _state(self) -> int:
        with self._player.turn():
            if not self._live.paused:
                return _PLAYING
            return _STOPPED if self._live.time == self._stopped_at else _PAUSED

    def _get_state(self, request: Any) -> Fields:
        return {"state": {"state": self._state()}, **result(OK)}

    def _set_state(self, request: Any) -> Fields:
        live, state = self._live, request.state.state
        actions: dict[int, list[Callable[[], None]]] = {
            _STOPPED: [live.pause, self._despawn, partial(live.reset, rewind=True)],
            _PLAYING: [live.resume],
            _PAUSED: [live.pause],
            _QUITTING: [live.pause, self._player.stop],
        }
        if state not in actions:
            return result(UNSUPPORTED, f"There is no state {state} to go to. Give 0 to 3.")
        if state == self._state():
            return result(_ALREADY_IN_STATE, "The simulation is in that state already.")
        try:
            self._change(*actions[state])
        except ArticulationError as error:
            return result(FAILED, str(error))
        self._stopped_at = 0.0 if state == _STOPPED else None
        return result(OK)

    def _get_features(self, request: Any) -> Fields:
        return {"features": {"features": _FEATURES, "spawn_formats": _FORMATS}}


def _trigger(action: Callable[[], None], request: Any) -> Fields:
    try:
        action()
    except ArticulationError as error:
        return {"success": False, "message": str(error)}
    return {"success": True, "message": ""}

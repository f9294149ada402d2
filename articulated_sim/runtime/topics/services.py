"""The services that pause, resume, step and reset: plain triggers, and simulation_interfaces."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from articulated_sim.errors import ArticulationError
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics.messages import Fields
from articulated_sim.runtime.topics.player import Player

TRIGGER = "std_srvs/srv/Trigger"

# The constants of simulation_interfaces, which an install may lack.
_UNSUPPORTED, _OK, _FAILED, _ALREADY_IN_STATE = 0, 1, 4, 101
_STOPPED, _PLAYING, _PAUSED, _QUITTING = range(4)
_SCOPE_DEFAULT, _SCOPE_TIME, _SCOPE_STATE = 0, 1, 2
# Reset, of time and of state; getting and setting the state, and pause; one step and many.
_FEATURES = [20, 21, 22, 24, 25, 26, 31, 32]


@dataclass(frozen=True)
class Service:
    """A service, named as a `Topic` is.

    Attributes:
        name: Its name.
        type: Such as ``std_srvs/srv/Trigger``.
        answer: Takes a request, from any thread, and returns the response's fields.
        slow: Whether an answer can take long, so that other calls should not queue behind it.
    """

    name: str
    type: str
    answer: Callable[[Any], Fields]
    slow: bool = False


class Services:
    """Answers requests.

    Attributes:
        offered: The services.
    """

    def __init__(self, live: Runner, player: Player, steps_per_call: int) -> None:
        self._live, self._player = live, player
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
            _standard("step_simulation", self._step, slow=True),
            _standard("reset_simulation", self._reset),
            _standard("get_simulation_state", self._get_state),
            _standard("set_simulation_state", self._set_state),
            _standard("get_simulator_features", self._get_features),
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
            return _result(_FAILED, str(error))
        return _result(_OK)

    def _reset(self, request: Any) -> Fields:
        scope = request.scope if request.scope != _SCOPE_DEFAULT else _SCOPE_TIME | _SCOPE_STATE
        if scope & _SCOPE_STATE:
            self._change(partial(self._live.reset, rewind=bool(scope & _SCOPE_TIME)))
        elif scope & _SCOPE_TIME:
            self._change(self._live.rewind)
        else:
            return _result(_UNSUPPORTED, "Nothing is ever spawned. Reset the time or the state.")
        return _result(_OK)

    def _state(self) -> int:
        with self._player.turn():
            if not self._live.paused:
                return _PLAYING
            return _STOPPED if self._live.time == self._stopped_at else _PAUSED

    def _get_state(self, request: Any) -> Fields:
        return {"state": {"state": self._state()}, **_result(_OK)}

    def _set_state(self, request: Any) -> Fields:
        live, state = self._live, request.state.state
        actions: dict[int, list[Callable[[], None]]] = {
            _STOPPED: [live.pause, partial(live.reset, rewind=True)],
            _PLAYING: [live.resume],
            _PAUSED: [live.pause],
            _QUITTING: [live.pause, self._player.stop],
        }
        if state not in actions:
            return _result(_UNSUPPORTED, f"There is no state {state} to go to. Give 0 to 3.")
        if state == self._state():
            return _result(_ALREADY_IN_STATE, "The simulation is in that state already.")
        self._change(*actions[state])
        self._stopped_at = 0.0 if state == _STOPPED else None
        return _result(_OK)

    def _get_features(self, request: Any) -> Fields:
        return {"features": {"features": _FEATURES}}


def _trigger(action: Callable[[], None], request: Any) -> Fields:
    try:
        action()
    except ArticulationError as error:
        return {"success": False, "message": str(error)}
    return {"success": True, "message": ""}


def _standard(name: str, answer: Callable[[Any], Fields], *, slow: bool = False) -> Service:
    return Service(name, f"simulation_interfaces/srv/{name.title().replace('_', '')}", answer, slow)


def _result(code: int, message: str = "") -> Fields:
    return {"result": {"result": code, "error_message": message}}

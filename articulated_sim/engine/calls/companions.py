"""Steps of single worlds that their tile left to them, in the tile's companion workspace."""

from __future__ import annotations

from articulated_sim.engine.physics.language import (
    Integers,
    anywhere,
    companion,
    in_lane,
    inline,
    is_lane,
    lane_count,
    stage,
    table_at,
    where,
)
from articulated_sim.engine.physics.step import take_step
from articulated_sim.engine.tables.records import CROWDED, DONE, LOAD
from articulated_sim.engine.tables.workspace import SLOTS, Workspace

_MEMORY = SLOTS["memory"]
_RESULTS = SLOTS["positions"], SLOTS["velocities"], SLOTS["efforts"]
_ACTUATED = SLOTS["activations"], SLOTS["actuator_forces"]


@inline
def _take_out(w: Workspace, slot: int, length: int, lane: int) -> None:
    table, own = table_at(w, slot, length), table_at(companion(w), slot, length)
    for k in range(length):
        own[k] = in_lane(table[k], lane)


@inline
def _put_back(w: Workspace, slot: int, length: int, lane: int) -> None:
    table, own = table_at(w, slot, length), table_at(companion(w), slot, length)
    for k in range(length):
        table[k] = where(is_lane(w, lane), own[k], table[k])


@stage
def catch_up(w: Workspace, channels: Integers) -> int:
    """Step each world that is behind its tile, and return the status."""
    status, one = DONE, companion(w)
    for lane in range(lane_count(w)):
        if not anywhere(is_lane(w, lane) & (w.behind[0] != 0.0)):
            continue
        for c in range(len(channels)):
            if channels[c, 0] == LOAD:
                _take_out(w, channels[c, 1], channels[c, 2], lane)
        _take_out(w, _MEMORY, len(w.memory), lane)
        one.behind[0] = 0.0
        own = take_step(one)
        if own == CROWDED:
            return own
        status = max(status, own)
        _put_back(w, _MEMORY, len(w.memory), lane)
        for slot in _RESULTS:
            _put_back(w, slot, len(w.positions), lane)
        for slot in _ACTUATED:
            _put_back(w, slot, len(w.actuators), lane)
    return status


@stage
def step_tile(w: Workspace, channels: Integers) -> int:
    """Step once, or finish the step that was left for lack of room."""
    if lane_count(w) == 1 or not len(w.contacts):
        return take_step(w)
    status = DONE if anywhere(w.behind[0] != 0.0) else take_step(w)
    return max(status, catch_up(w, channels)) if anywhere(w.behind[0] != 0.0) else status

"""Steps that read and write users' arrays, for one world or for a tile of SIMD lanes at a time.

A channel joins an array to a table. It is a row of integers, as `rollouts.channel` makes them.
"""

from __future__ import annotations

from articulated_sim.engine.calls.companions import step_tile
from articulated_sim.engine.physics.language import (
    Integers,
    entry,
    gather,
    inline,
    lane_count,
    prefetch,
    repoint,
    scatter,
    stage,
    table_at,
    where,
)
from articulated_sim.engine.physics.spatial import fill
from articulated_sim.engine.physics.step import count_step, note_settled, refusal
from articulated_sim.engine.tables.records import (
    CROWDED,
    DONE,
    FEED,
    LOAD,
    OVERLOADED,
    RECORD,
    STATUSES,
    STORE,
)
from articulated_sim.engine.tables.workspace import Workspace

_CACHE_LINE = 64  # bytes


@inline
def _prefetch_span(start: int, size: int) -> None:
    for address in range(start, start + size, _CACHE_LINE):
        prefetch(address)


@stage
def transfer(w: Workspace, channels: Integers, when: int, world: int, last: int, step: int) -> None:
    """Move the numbers of the channels that are due, for the lanes from `world` on."""
    for c in range(len(channels)):
        if channels[c, 0] != when:
            continue
        table = table_at(w, channels[c, 1], channels[c, 2])
        per_world, size = channels[c, 4], channels[c, 6]
        row = channels[c, 3] + world * per_world + step * channels[c, 5]
        for lane in range(last + 1 if channels[c, 5] else 0):
            _prefetch_span(row + lane * per_world + 2 * channels[c, 5], len(table) * size)
        if when == LOAD:
            for k in range(len(table)):
                table[k] = gather(w, row + k * size, per_world, last)
        elif when == FEED:
            for k in range(len(table)):
                value = gather(w, row + k * size, per_world, last)
                table[k] = where(value == value, value, table[k])
        else:
            for k in range(len(table)):
                scatter(w, table[k], row + k * size, per_world, last)


@inline
def load_tile(w: Workspace, places: Integers, channels: Integers, world: int, last: int) -> None:
    """Make the workspace that of the tile which starts at `world`.

    Each of `places` is the slot of a table that a tile has to itself, the address of the first
    tile's, and the bytes to the next. The last is the table that holds all the others.
    """
    for p in range(len(places)):
        repoint(w, places[p, 0], places[p, 1] + world // lane_count(w) * places[p, 2])
    fill(w.efforts, 0.0)
    transfer(w, channels, LOAD, world, last, 0)


@inline
def _prefetch_tile(w: Workspace, places: Integers, channels: Integers, world: int) -> None:
    """Ask for a tile ahead of time. Its many short tables defeat the CPU's own guesses."""
    whole = places[len(places) - 1]
    _prefetch_span(whole[1] + world // lane_count(w) * whole[2], whole[2])
    for c in range(len(channels)):
        if channels[c, 0] == LOAD:
            _prefetch_span(channels[c, 3] + world * channels[c, 4], lane_count(w) * channels[c, 4])


@entry
def follow(w: Workspace, channels: Integers, step: int, stop: int) -> int:
    """Do as `advance`, with inputs fed before each step and outputs recorded after it."""
    status = refusal(w)
    if status == DONE:
        while step < stop and status == DONE:
            transfer(w, channels, FEED, 0, 0, step)
            status = count_step(w)
            transfer(w, channels, RECORD, 0, 0, step)
            step += status == DONE
        note_settled(w)
    return status + STATUSES * (stop - step)


@entry
def advance_tiles(
    w: Workspace,
    places: Integers,
    channels: Integers,
    clocks: Integers,
    first_world: int,
    stop_world: int,
    stop: int,
) -> int:
    """Step the tiles of these worlds until their clocks read `stop`, or they need Python.

    Return a bit for each status, other than `DONE`, that a step had.
    """
    lanes, statuses = lane_count(w), 0
    for world in range(first_world, stop_world, lanes):
        tile, last = world // lanes, min(stop_world - world, lanes) - 1
        step = clocks[tile, 0]
        if step >= stop:
            continue
        load_tile(w, places, channels, world, last)
        _prefetch_tile(w, places, channels, world + lanes)
        while step < stop:
            transfer(w, channels, FEED, world, last, step)
            status = step_tile(w, channels)
            statuses |= 1 << status
            if (status == OVERLOADED) | (status == CROWDED):
                break
            transfer(w, channels, RECORD, world, last, step)
            step += 1
        transfer(w, channels, STORE, world, last, 0)
        clocks[tile, 0] = step
    return statuses & ~(1 << DONE)

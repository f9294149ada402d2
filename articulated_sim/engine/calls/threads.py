"""Steps and queries for a GPU, whose threads each take a world in, work on it, and put it back."""

from __future__ import annotations

from functools import cache

from articulated_sim.engine.calls.channels import transfer
from articulated_sim.engine.physics.islands import is_crowded
from articulated_sim.engine.physics.language import Integers, Kernel, entry
from articulated_sim.engine.physics.step import take_step
from articulated_sim.engine.tables.records import CROWDED, DONE, FEED, LOAD, RECORD, STORE
from articulated_sim.engine.tables.workspace import Workspace


@entry
def advance_world(
    w: Workspace, world: int, channels: Integers, clocks: Integers, begun: int, stop: int
) -> int:
    """Step a world until its clock is `stop` past `begun`. Return a bit for each status met."""
    step, statuses = clocks[world, 0] - begun, 0
    transfer(w, channels, LOAD, world, 0, 0)
    while step < stop:
        transfer(w, channels, FEED, world, 0, step)
        status = take_step(w)
        statuses |= 1 << status
        if status == CROWDED:
            break
        transfer(w, channels, RECORD, world, 0, step)
        step += 1
    transfer(w, channels, STORE, world, 0, 0)
    clocks[world, 0] = begun + step
    return statuses & ~(1 << DONE)


@cache
def answering(query: Kernel) -> Kernel:
    """Return an entry that runs a query on a world's own rows, and says whether it was crowded.

    `given` and `result` are each an address, and the bytes from one world's row to the next.
    """

    def answer(
        w: Workspace,
        world: int,
        channels: Integers,
        given: tuple[int, int],
        result: tuple[int, int],
        path: int,
    ) -> bool:
        transfer(w, channels, LOAD, world, 0, 0)
        w.contact_count[0] = 0
        query(w, given[0] + world * given[1], result[0] + world * result[1], path)  # type: ignore[operator]
        return is_crowded(w)

    return Kernel(answer, f"{query.name}.answering", is_entry=True)

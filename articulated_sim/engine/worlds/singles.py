"""The worlds of a batch one at a time, for all that tiles cannot do."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from articulated_sim.engine.rollouts import Tape
from articulated_sim.engine.simulation import Simulation
from articulated_sim.engine.snapshot import Snapshot
from articulated_sim.engine.world import STATE, World
from articulated_sim.engine.worlds.tiles import Tiles
from articulated_sim.engine.worlds.variations import Variations
from articulated_sim.errors import SimulationError
from articulated_sim.model.model import Model

_RESULTS = ("limit_efforts", "friction_efforts", "drive_pieces", "residual", "unconverged_steps")


class Singles:
    """Any world can be loaded into one `World`, worked on there, and stored again.

    Attributes:
        strays: The worlds in which a joint came near to breaking. Each needs a tree of its own, so
            it runs as a `Simulation` until it is reset. The tiles hold a copy of its entries.
        settled: The positions and velocities as they last agreed with the rows, if there are any.
    """

    def __init__(self, model: Model, world: World, tiles: Tiles, variations: Variations) -> None:
        self._model, self._world, self._tiles, self._variations = model, world, tiles, variations
        self.strays: dict[int, Simulation] = {}
        self.settled = tiles.state[:2].copy() if len(world.memory.rows) else None

    def mark_settled(self, worlds: Any = slice(None)) -> None:
        if self.settled is not None:
            self.settled[:, worlds] = self._tiles.state[:2, worlds]

    def load(self, index: int) -> World:
        """Return a single world that has the state and the parameters of this one."""
        stray, tiles = self.strays.get(index), self._tiles
        world = stray._world if stray else self._world
        memory, width = world.memory, world.layout.public if stray else world.memory.count
        for name, rows in tiles.tables.items():
            getattr(memory, name)[:width] = rows[index, :width]
        if "link_wrenches" in tiles.varied:
            memory.link_wrenches[:] = tiles.varied["link_wrenches"][index]
            memory.options["link_wrenches"] = True
        if self._variations.arrays:
            self._variations.write_to(world, index)
            world.accept_parameters()
        if not stray:
            memory.memory[:], memory.failed[0] = tiles.memory_of(index), 0.0
            if self.settled is not None:
                memory.settled_positions[:width] = self.settled[0, index]
                memory.settled_velocities[:width] = self.settled[1, index]
        return world

    def store(self, index: int) -> None:
        """Take back what was done to the world that `load` returned."""
        stray, own = self.strays.get(index), self._tiles.memory_of(index)
        world, places = stray._world if stray else self._world, self._world.memory.places
        width = world.layout.public if stray else world.memory.count
        for name in STATE:
            self._tiles.tables[name][index, :width] = getattr(world.memory, name)[:width]
        for name in _RESULTS if stray else ("leeway",):
            values = getattr(world.memory, name)[: None if name == "leeway" else width]
            own[places[name]][: len(values)] = values
        self.mark_settled(index)

    def release(self, index: int, time: float) -> None:
        """Make a world a stray, at a time [s]."""
        world = self.load(index)
        snapshot = Snapshot.of(world, time, ())
        stray = Simulation(self._model, **vars(world.settings))
        stray._world.vary = partial(self._variations.write_to, index=index)
        stray._world.vary(stray._world)
        stray._world.accept_parameters()
        stray.restore(snapshot)
        self.strays[index] = stray

    def run(self, tape: Tape, index: int, first: int, stop: int) -> None:
        """Take a stray through those steps of a tape. If it diverges, it stays as it was."""
        stray, tape = self.strays[index], tape.of_world(index)
        failed = self._tiles.memory_of(index)[self._world.memory.places["failed"]]
        self.load(index)
        start = stray.time
        try:
            if not failed[0]:
                stray._play_between(tape, first, stop)
        except SimulationError:
            failed[0] = np.argmax(abs(stray.velocities)) + 1.0 if len(stray.velocities) else 1.0
        for name, rows in tape.outputs.items():
            rows[first + round((stray.time - start) / stray.dt) : stop] = getattr(stray, name)
        self.store(index)

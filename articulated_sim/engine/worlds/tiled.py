"""Many worlds, kept in tiles of SIMD lanes. One whose joints differ from the rest runs alone."""

from __future__ import annotations

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from articulated_sim.engine import inputs
from articulated_sim.engine.calls.answers import Question
from articulated_sim.engine.calls.rollouts import Tape
from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.progress import Progress, run_in_calls
from articulated_sim.engine.settings import Settings
from articulated_sim.engine.snapshot import Snapshot, misfit
from articulated_sim.engine.tables.records import ALONE, OVERLOADED
from articulated_sim.engine.tables.workspace import INPUTS, STATE, TABLES
from articulated_sim.engine.worlds.links import wrench_about_origin
from articulated_sim.engine.worlds.running import divergence, refuse_not_finite, run
from articulated_sim.engine.worlds.settling import follow_ties, settle
from articulated_sim.engine.worlds.tiles import Tiles
from articulated_sim.engine.worlds.widths import target_for
from articulated_sim.engine.worlds.world import World
from articulated_sim.engine.worlds.worlds import Worlds
from articulated_sim.engine.worlds.wrenches import joint_wrenches
from articulated_sim.errors import SimulationError
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

_FIRST_CALL = 200_000  # in units of `Tiles.work`
_RESULTS = ("limit_efforts", "friction_efforts", "drive_set", "residual", "unconverged_steps")
_SETTLED = ("settled_positions", "settled_velocities")


class TiledWorlds(Worlds):
    """The tiles also hold a copy of the public entries of each world that is alone."""

    def __init__(
        self, model: Model, settings: Settings, count: int, dtype: Any, threads: int
    ) -> None:
        super().__init__(model, settings, (count,), dtype)
        self.tiles = tiles = self._new_tiles(threads)
        self.state, self._epoch, self._steps = tiles.tables, 0.0, 0
        self._settled = tiles.state[:2].copy() if len(self.world.memory.rows) else None
        self._reported = np.zeros(count, bool)

    def _new_tiles(self, threads: int) -> Tiles:
        target = target_for(self.world.layout, self.dtype)
        return Tiles(self.world, self.count, target, threads, target.width)

    @property
    def time(self) -> float:
        return self._epoch + self._steps * self.world.settings.dt

    def start_clock(self, time: float) -> None:
        self._epoch = time
        for world in self.alone.values():
            world.epoch = time

    def _mark_settled(self, worlds: Any = slice(None)) -> None:
        if self._settled is not None:
            self._settled[:, worlds] = self.tiles.state[:2, worlds]

    def load(self, index: int, *, alone: bool = False) -> World:
        tiles, world = self.tiles, self.alone.get(index, self.world)
        if alone and index not in self.alone:
            return self._release(index, self.load(index).snapshot(), self._steps)
        if world is self.world:
            world.recall(tiles.memory_of(index))
        memory = world.memory
        width = memory.count if world is self.world else world.layout.public
        for name in STATE:
            getattr(memory, name)[:width] = tiles.tables[name][index, :width]
        for name, rows in tiles.actuated.items():
            getattr(memory, name)[:] = rows[index]
        if world is self.world and self._settled is not None:
            for name, rows in zip(_SETTLED, self._settled, strict=True):
                getattr(memory, name)[:width] = rows[index]
        if "link_wrenches" in tiles.varied:
            memory.link_wrenches[:] = tiles.varied["link_wrenches"][index]
            memory.options["link_wrenches"] = True
        if self.variations.arrays:
            self.variations.write_to(world, index)
            world.accept_parameters()
        return world

    def store(self, index: int) -> None:
        world, own = self.alone.get(index, self.world), self.tiles.memory_of(index)
        memory = world.memory
        width = memory.count if world is self.world else world.layout.public
        for name in STATE:
            self.state[name][index, :width] = getattr(memory, name)[:width]
        for name, rows in self.tiles.actuated.items():
            rows[index] = getattr(memory, name)
        for name in ("leeway",) if world is self.world else _RESULTS:
            values = getattr(memory, name)[: width if TABLES[name].per == "coordinate" else None]
            own[name][: len(values)] = values
        if memory.option("link_wrenches"):
            self.array("link_wrenches")[index] = memory.link_wrenches
        self._mark_settled(index)

    def _release(self, index: int, snapshot: Snapshot, steps: int) -> World:
        """Give a world a `World` of its own, in the state that it has after that many steps."""
        world = World(self.world.model, self.world.settings, like=self.world)
        world.vary = partial(self.variations.write_to, index=index)
        world.restore(replace(snapshot, time=self._epoch + steps * world.settings.dt, steps=steps))
        world.accept_parameters()
        self.alone[index], failed = world, self.tiles.memory_of(index)["failed"]
        failed[0] = failed[0] or ALONE
        return world

    def array(self, key: str) -> Array:
        if key != "link_wrenches":
            return self.variations.array(key)
        if key not in self.tiles.varied:
            self.tiles.vary(
                {key: np.zeros((self.count, len(self.world.memory.links), 6), self.dtype)}
            )
        return self.tiles.varied[key]

    def remembered(self, name: str) -> Array:
        return self.tiles.remembered(name)

    def accept(self) -> None:
        if (variations := self.variations).accept():
            variations.write_rest_lengths(self.state["targets"])
            self.tiles.retune(variations.laws, variations.tables)

    def compile(self) -> None:
        self.accept()
        self._prepare()

    def _prepare(self) -> None:
        self.tiles.compile()

    def play(self, tape: Tape, progress: Progress) -> None:
        wrenches = self.tiles.varied.get("link_wrenches", np.zeros((0, 6)))
        given = self.tiles.state[: len(INPUTS)], wrenches, *self.tiles.actuated.values()
        if not all(map(inputs.surely_finite, given)):
            refuse_not_finite(self.world.model, self.state.__getitem__, wrenches)
        self.accept()
        self._settle_written()
        self._prepare()
        stride = max(1, _FIRST_CALL // self.tiles.work)
        run_in_calls(partial(self._advance, tape, self._steps), tape.steps, stride, progress)

    def _advance(self, tape: Tape, begun: int, first: int, stop: int) -> None:
        tiles, due = self.tiles, dict.fromkeys(self.alone, first)
        tiles.clocks[:] = first
        if due:
            gone = np.bincount(np.array(list(due)) // tiles.lanes, minlength=len(tiles.clocks))
            tiles.clocks[gone == tiles.lanes] = stop

        def complete() -> bool:
            statuses = tiles.run(tape, stop - first, stop)
            if statuses & 1 << OVERLOADED:
                for index in np.flatnonzero(tiles.clocks < stop).tolist():
                    self._mark_settled(index)
                    due[index], tiles.clocks[index] = int(tiles.clocks[index]), stop
                    self._release(index, self.load(index).snapshot(), begun + due[index])
            for future in tiles.start(lambda i: self._run_alone(tape, i, due.pop(i), stop), [*due]):
                future.result()
            self._steps = begun + stop
            self._mark_settled()
            return bool(statuses or self.alone)

        for index in due:  # before their tiles step the copies
            self.load(index)
        try:
            eventful = complete()
        except KeyboardInterrupt:
            tiles.finish()
            complete()  # so that all worlds stop at the same time
            raise
        if eventful:
            self._report_divergence()

    def _run_alone(self, tape: Tape, index: int, first: int, stop: int) -> None:
        """If the world diverges, it stays as it was."""
        world, tape = self.alone[index], tape.of_world(index)
        failed, start = self.tiles.memory_of(index)["failed"], int(world.memory.steps[0])
        try:
            if failed[0] == ALONE:
                run(world, tape, first, stop)
        except SimulationError:
            failed[0] = 1.0 + np.argmax(abs(world.velocities[: world.layout.public]))
        for name, rows in tape.outputs.items():
            done = first + int(world.memory.steps[0]) - start
            rows[done:stop] = getattr(world.memory, name)[: rows.shape[-1]]
        self.store(index)

    def _report_divergence(self) -> None:
        failed = self.remembered("failed")[:, 0]
        if (new := np.flatnonzero((failed > 0) & ~self._reported)).size:
            self._reported[new] = True
            message = (
                f"{len(new)} of the worlds diverged by {self.time:.6g} s, and will not move until "
                f"they are reset: see `diverged`. In world {new[0]}, "
                + divergence(self.world, failed[new[0]])
            )
            warnings.warn(message, RuntimeWarning, stacklevel=6)

    @contextmanager
    def all_or_none(self) -> Iterator[None]:
        self.accept()
        self._settle_written()
        state, alone = self.tiles.state.copy(), dict(self.alone)
        snapshots = [world.snapshot() for world in alone.values()]
        try:
            yield
        except BaseException:
            for index in self.alone.keys() - alone.keys():
                failed = self.tiles.memory_of(index)["failed"]
                failed[0] = max(failed[0], 0.0)
            self.tiles.state[:], self.alone = state, alone
            self._mark_settled()
            for world, snapshot in zip(alone.values(), snapshots, strict=True):
                world.restore(snapshot)
            raise

    def _settle_written(self) -> None:
        state, layout = self.tiles.state[:2], self.world.layout
        if self._settled is None or not (written := state != self._settled).any():
            return
        written[:, list(self.alone)] = False  # they see to it themselves
        changed = np.flatnonzero(written.any(axis=(0, 2)))
        if layout.looped:
            for index in changed.tolist():
                settle(self.load(index))
                self.store(index)
        else:
            for values, given, rates in zip(state, written, (False, True), strict=True):
                rows = values[changed]
                follow_ties(layout.constraints.ties, rows, given[changed], rates=rates)
                values[changed] = rows
        self._mark_settled()

    def set_state(self, name: str, values: Array, given: Mask, *, strict: bool) -> None:
        layout = self.world.layout
        array = self.state[name][:, : layout.public]
        with self.all_or_none():
            # A world that is given what it has stays as it is, to the last bit.
            changed = np.flatnonzero((values != array).any(axis=1))
            singly = [i for i in changed.tolist() if layout.looped or i in self.alone]
            self._settle_each(name, values, given, singly, strict=strict)
            rows = values[rest := np.setdiff1d(changed, singly)]
            follow_ties(layout.constraints.ties, rows, given, rates=name != "positions")
            array[rest] = rows
            self._mark_settled()

    def answer(self, question: Question, given: Array | None = None, out: Any = None) -> Array:
        self.accept()
        result = self.tiles.answer(question, given, out)
        for index in self.alone:
            result[index] = self.load(index).answer(
                question, 0.0 if given is None else given[index]
            )
        return result

    def joint_wrench(self, joint: str) -> Array:
        layout, model = self.world.layout, self.world.model
        branch = next((b for b in layout.tree.branches if b.joint and b.joint.name == joint), None)
        body = layout.bodies.drafts[layout.bodies.places[branch.link].body] if branch else None
        if layout.looped or not (branch and body and body.joint and body.joint.name == joint):
            return super().joint_wrench(joint)  # it has no body of its own, or shares its load
        load = self.answer("joint_loads")[:, model.link_index(branch.link)]
        child, frame = body.joint.child, body.joint.child_frame.matrix
        frames = (np.eye(4)[None] if child is None else self.answer(("link_pose", child))) @ frame
        arms = self.answer(("link_pose", branch.link))[:, :3, 3] - frames[:, :3, 3]
        wrenches = wrench_about_origin(body.sign * load, arms).reshape(-1, 2, 3) @ frames[:, :3, :3]
        wrenches = wrenches.reshape(-1, 6).astype(load.dtype)
        for index in self.alone:
            wrenches[index] = joint_wrenches(self.load(index))[joint]
        return wrenches

    def snapshot(self) -> Snapshot:
        self.accept()
        tables = self.tiles.copy_tables()
        if self._settled is not None:
            tables |= zip(_SETTLED, np.array(self._settled), strict=True)
        alone = {index: self.load(index).snapshot() for index in self.alone}
        when: dict[str, Any] = {"time": self.time, "steps": self._steps}
        return replace(self._start, **when, tables=tables, worlds=self.count, alone=alone)

    def restore(self, snapshot: Snapshot) -> None:
        alone, tables = snapshot.alone, snapshot.tables
        if snapshot.worlds is None and (snapshot.off != self._start.off or snapshot.events):
            alone, tables = dict.fromkeys(range(self.count), snapshot), self._start.tables
        if tables["positions"].shape[-1] != self.tiles.state.shape[2]:
            raise misfit(self.world.model)
        self._epoch = snapshot.time - snapshot.steps * self.world.settings.dt
        self._steps = snapshot.steps
        self._write(np.ones(self.count, bool), tables)
        for index, own in alone.items():
            self._release(index, own, self._steps)
            self.store(index)
        np.greater(self.remembered("failed")[:, 0], 0, out=self._reported)

    def reset(self, chosen: Mask) -> None:
        self._write(chosen, self._start.tables)
        if self._reported.any():
            self._reported[chosen] = False

    def _write(self, chosen: Mask, tables: dict[str, Array]) -> None:
        if "link_wrenches" in self.tiles.varied or np.any(tables.get("link_wrenches", 0.0)):
            self.array("link_wrenches")[chosen] = tables.get("link_wrenches", 0.0)
        self.tiles.write_tables(chosen, tables)
        self.variations.write_rest_lengths(self.state["targets"])
        self.alone = {index: world for index, world in self.alone.items() if not chosen[index]}
        if self._settled is not None:
            for rows, name in zip(self._settled, _SETTLED, strict=True):
                rows[chosen] = tables[name][..., : rows.shape[1]]

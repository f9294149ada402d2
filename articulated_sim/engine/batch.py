"""Many worlds of one model, stepped together in SIMD lanes or on a GPU."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from articulated_sim.engine import inputs
from articulated_sim.engine.calls.rollouts import Tape
from articulated_sim.engine.controls import Controls
from articulated_sim.engine.settings import ITERATIONS, Settings
from articulated_sim.engine.snapshot import (
    VERSION,
    Event,
    Snapshot,
    check_version,
    tables_of_version_1,
)
from articulated_sim.engine.tables.workspace import STATE
from articulated_sim.engine.worlds.contacts import Contacts, find_contacts
from articulated_sim.engine.worlds.tiled import TiledWorlds
from articulated_sim.engine.worlds.widths import checked_dtype, default_tolerance
from articulated_sim.errors import InputError
from articulated_sim.model.model import Model

_WARP = 32


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Batch(Controls):
    """Independent worlds of one model.

    It has the names of `Simulation`, with a leading axis of worlds. A setter takes one value for
    all worlds or one for each. No result depends on `worlds` or `threads`.

    Args:
        worlds: How many.
        threads: The most to use, or None for one on each core.
        dtype: "float64" or "float32", for the arrays and the steps.
        device: "cpu", or "cuda" for the first NVIDIA GPU, "cuda:1" for the second, and so on.
            There the arrays stay in the GPU's memory, and are shared through DLPack.
        tolerance: As for `Simulation`. None is its default, or 1e-5 in float32.
    """

    _worlds: TiledWorlds

    def __init__(
        self,
        model: Model,
        *,
        worlds: int = 4096,
        dt: float = 0.001,
        gravity: ArrayLike | None = None,
        integrator: str | None = None,
        threads: int | None = None,
        dtype: DTypeLike = "float64",
        device: str = "cpu",
        iterations: int = ITERATIONS,
        tolerance: float | None = None,
    ) -> None:
        dtype = checked_dtype(dtype)
        tolerance = default_tolerance(dtype) if tolerance is None else tolerance
        settings = Settings.checked(model, dt, gravity, integrator, "numba", iterations, tolerance)
        worlds = inputs.count(worlds, "worlds", least=1)
        self._threads = inputs.count(_cores() if threads is None else threads, "threads", least=1)
        self._device = str(device)  # a torch.device reads so too
        if self._device == "cpu":
            self._view(model, TiledWorlds(model, settings, worlds, dtype, self._threads))
        elif card := re.fullmatch("cuda(?::([0-9]+))?", self._device):
            from articulated_sim.engine.worlds.device import DeviceWorlds

            self._view(model, DeviceWorlds(model, settings, worlds, dtype, int(card[1] or 0)))
        else:
            raise InputError(f'device is {device!r}. Give "cpu", "cuda", or "cuda:1" and its like.')

    def __repr__(self) -> str:
        return f"<Batch of {self.worlds} x {self.model.name!r} at {self.time:.6g} s>"

    def _options(self) -> dict[str, Any]:
        options = {key: value for key, value in super()._options().items() if key != "backend"}
        return options | {
            key: getattr(self, key) for key in ("worlds", "threads", "dtype", "device")
        }

    def __getstate__(self) -> dict[str, Any]:
        stored = {"version": VERSION, "model": self.model, "options": self._options()}
        return stored | {"snapshot": self.snapshot(), "arrays": self._worlds.variations.arrays}

    def __setstate__(self, stored: dict[str, Any]) -> None:
        check_version(stored["version"], "batch")
        Batch.__init__(self, stored["model"], **stored["options"])
        snapshot = stored.get("snapshot") or self._snapshot_of_version_1(stored)
        self._recall(stored["arrays"], snapshot)

    def _snapshot_of_version_1(self, stored: dict[str, Any]) -> Snapshot:
        tables = tables_of_version_1(stored["memories"])
        tables |= zip(STATE, stored["state"], strict=True)
        tables["link_wrenches"] = stored["arrays"].get("link_wrenches", 0.0)
        if stored["settled"] is not None:
            tables["settled_positions"], tables["settled_velocities"] = stored["settled"]
        when = {"time": stored["steps"] * self.dt, "steps": stored["steps"]}
        return replace(self.snapshot(), **when, tables=tables, alone=stored["strays"])

    @property
    def worlds(self) -> int:
        """How many there are."""
        return self._worlds.count

    @property
    def threads(self) -> int:
        """The most that it uses."""
        return self._threads

    @property
    def device(self) -> str:
        """Where the worlds are kept and stepped."""
        return self._device

    @property
    def lanes(self) -> int:
        """How many worlds each instruction steps."""
        return self._worlds.tiles.lanes if self._device == "cpu" else _WARP

    @property
    def events(self) -> dict[int, tuple[Event, ...]]:
        """The breaks and switches since each world's reset, for the worlds that have had any."""
        return {i: world.events for i, world in sorted(self._worlds.alone.items()) if world.events}

    @property
    def disabled_joints(self) -> tuple[tuple[str, ...], ...]:
        """For each world, the joints that are broken or switched off."""
        worlds = (self._worlds.alone.get(index, self._world) for index in range(self.worlds))
        return tuple(map(self._disabled_joints, worlds))

    def contacts(self) -> tuple[Contacts, ...]:
        """Return each world's points of contact. `contact_wrenches` is far quicker."""
        return tuple(self._worlds.each(find_contacts))

    def step(self, steps: int = 1) -> None:
        """Take that many steps in every world. One that diverges gives a `RuntimeWarning`.

        Raises:
            InputError: If a value that was written to an array cannot be used. No step is taken.
        """
        self._worlds.play(Tape(inputs.count(steps, "steps", least=0), {}, {}), None)

"""Many worlds on a GPU. Steps, queries and resets bring only a word of status to the host."""

from __future__ import annotations

from typing import Any

from articulated_sim.engine.calls.rollouts import Tape
from articulated_sim.engine.device.arrays import DeviceArray
from articulated_sim.engine.device.driver import open_device
from articulated_sim.engine.device.elements import DIFFERENT
from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.settings import Settings
from articulated_sim.engine.snapshot import Snapshot
from articulated_sim.engine.target import Target
from articulated_sim.engine.worlds.device_check import check_against_cpu
from articulated_sim.engine.worlds.device_tiles import DeviceTiles
from articulated_sim.engine.worlds.tiled import TiledWorlds
from articulated_sim.engine.worlds.world import World
from articulated_sim.errors import InputError
from articulated_sim.model.model import Model

_SWITCHING = "Switching a joint on or off"


def not_on_a_gpu(feature: str) -> InputError:
    return InputError(f'{feature} is not available on a GPU. Use device="cpu".')


class DeviceWorlds(TiledWorlds):
    """What is done a world at a time, such as closing its loops, is done on the host as ever."""

    tiles: DeviceTiles

    def __init__(
        self, model: Model, settings: Settings, count: int, dtype: Any, index: int
    ) -> None:
        for joint in model.joints:
            if joint.breakable:
                raise not_on_a_gpu(f"A joint that can break, as {joint.name!r} can,")
        self.device = open_device(index)
        self._variations: dict[str, tuple[DeviceArray, DeviceArray]] = {}  # and as the host has it
        self._unchecked = False
        super().__init__(model, settings, count, dtype, 1)

    def _new_tiles(self, threads: int) -> DeviceTiles:
        target = Target(self.dtype.name, 1, "cuda")  # type: ignore[arg-type]
        return DeviceTiles(self.world, self.count, target, self.device)

    def _release(self, index: int, snapshot: Snapshot, steps: int) -> World:
        raise not_on_a_gpu(_SWITCHING)

    def restore(self, snapshot: Snapshot) -> None:
        if snapshot.alone or snapshot.events or snapshot.off != self._start.off:
            raise not_on_a_gpu(f"{_SWITCHING}, as was done before this snapshot,")
        super().restore(snapshot)

    def array(self, key: str) -> Any:
        if key == "link_wrenches":
            return super().array(key)
        if key not in self._variations:
            array = DeviceArray.of(self.device, self.variations.array(key))
            self._variations[key] = array, array.copy()
        return self._variations[key][0]

    def accept(self) -> None:
        """Parameters that were written to are checked on the host."""
        for key, (array, seen) in self._variations.items():
            if array.survey(seen) & DIFFERENT:
                self.variations.arrays[key][:] = seen[...] = array
                self._unchecked = True
        if self._unchecked:
            super().accept()
            self._unchecked = False

    def diverged(self) -> Any:
        return self.remembered("failed")[:, 0].astype(bool)

    def _prepare(self) -> None:
        super()._prepare()
        if not self.tiles.checked:
            check_against_cpu(self.tiles, self.load)
            self.tiles.checked = True

    def _advance(self, tape: Tape, begun: int, first: int, stop: int) -> None:
        statuses = self.tiles.run(tape, stop - first, stop)
        self._steps = begun + stop
        self._mark_settled()
        if statuses:
            self._report_divergence()

    def _settle_written(self) -> None:
        if self._settled is not None and self.tiles.state[:2].survey(self._settled) & DIFFERENT:
            super()._settle_written()

    def reset(self, chosen: Mask) -> None:
        super().reset(DeviceArray.of(self.device, chosen))  # type: ignore[arg-type]

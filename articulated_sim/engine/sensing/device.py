"""Rays and readings that stay on a GPU. As on the CPU, rays and noise are in float64."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from articulated_sim.engine.build.sights import Sight
from articulated_sim.engine.calls.thread_rays import add_world_noise, cast_share, finish_scan
from articulated_sim.engine.device.arrays import DeviceArray, plain_threads
from articulated_sim.engine.device.threads import Threads
from articulated_sim.engine.sensing.noise import draws
from articulated_sim.engine.sensing.rays import NOT_A_RAY, Bundle, Hits, View, check_count
from articulated_sim.engine.sensing.senses import Senses
from articulated_sim.engine.tables.memory import Memory
from articulated_sim.engine.worlds.device import DeviceWorlds, not_on_a_gpu
from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array
from articulated_sim.model.sensors import Camera, Lidar, Sensor

_SHARE = 16  # rays for each thread that has first to place the moving shapes
_RESIDENT = 16  # warps


class DeviceCaster:
    def __init__(self, worlds: DeviceWorlds) -> None:
        self._worlds, self._eye = worlds, lru_cache(8)(self._new_eye)

    def _new_eye(self, view: View) -> tuple[Threads, bool]:
        layout = self._worlds.world.layout
        sight = Sight(layout, view.links(layout), visuals=view.visuals)
        memory = Memory.bare(sight.tables(view.housing), sight.counts)
        return Threads(self._worlds.device, memory, 2**31, _RESIDENT), bool(sight.moving)

    def cast(self, view: View, rays: Bundle, *, normals: bool) -> Hits:
        worlds, (threads, moves) = self._worlds, self._eye(view)
        poses = worlds.answer("link_poses") if moves else np.zeros(0)
        given = poses, rays.frames, rays.origins, rays.directions
        arrays = [DeviceArray.of(worlds.device, x, float) for x in given]
        arrays = [x if x.flags.c_contiguous else x.copy() for x in arrays]
        hits = Hits.room((worlds.count, rays.size), 2 + normals, worlds.tiles.zeros)
        shares = math.ceil(rays.size / (_SHARE if moves else 1))
        first, last = ([x.matrix for x in each] for each in (arrays, hits[:3]))  # type: ignore[union-attr]
        limits = float(rays.start), float(rays.reach)
        if threads.run(cast_share, worlds.count * shares, shares, *first, *limits, *last):
            raise InputError(NOT_A_RAY)
        return hits


class DeviceSenses(Senses):
    """A force-torque sensor's reading is finished on the host."""

    def __init__(self, worlds: DeviceWorlds) -> None:
        super().__init__(worlds, 1)
        self._device, self._threads = worlds.device, plain_threads(worlds.device)
        self.caster = DeviceCaster(worlds)  # type: ignore[assignment]
        self._beams = cache(self._beams_of)

    def read(self, sensors: Iterable[Sensor]) -> dict[str, Any]:
        return {
            name: type(reading)(*map(self._compact, reading[:-1]), reading.time)
            for name, reading in super().read(sensors).items()
        }

    def _compact(self, values: Any) -> DeviceArray:
        array = DeviceArray.of(self._device, values)
        return array if array.flags.c_contiguous else array.copy()

    def _noisy(self, sensor: Sensor, field: str, values: Array, *place: int) -> Any:
        rows = DeviceArray.of(self._device, values).astype(float)
        for stream, law in draws(sensor, field, self._step):
            self._threads.run(add_world_noise, len(rows), rows.matrix, stream, law)
        return rows

    def _beams_of(self, sensor: Lidar) -> list[Any]:
        """Return its origin and directions in its link, and the directions in its own frame."""
        _, directions, frame = self._optics(sensor)
        vectors = frame[:3, 3], directions @ frame[:3, :3].T, directions
        return [DeviceArray.of(self._device, x.reshape(1, -1, 3), float) for x in vectors]

    def _scan(self, sensor: Lidar) -> list[Any]:
        (view, directions, _), (origin, ways, own) = self._optics(sensor), self._beams(sensor)
        check_count(self._worlds.count, count := directions.size // 3)
        limits = float(sensor.range_min), math.nextafter(sensor.range_max, math.inf)
        rays = Bundle(count, origin, ways, self.poses(sensor.link), *limits)
        hits, shape = self.caster.cast(view, rays, normals=False), (-1, *directions.shape[:-1])
        ranges = self._noisy(sensor, "ranges", hits.distances)
        points = DeviceArray.empty(self._device, (*ranges.shape, 3), float)
        given = limits[0], float(sensor.range_max), own.matrix, ranges.matrix, points.matrix
        self._threads.run(finish_scan, ranges.size, *given)
        ranges, points = (x.astype(self._worlds.dtype, copy=False) for x in (ranges, points))
        return [ranges.reshape(shape), points.reshape(*shape, 3), hits.links.reshape(shape)]

    def _picture(self, sensor: Camera) -> list[Any]:
        raise not_on_a_gpu(f"A camera, such as {sensor.name!r},")

"""Each kind of sensor's reading, for all worlds at once."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any

import numpy as np

from articulated_sim.engine.build.sensors import mounted, padded
from articulated_sim.engine.build.sights import Sight, housing_of
from articulated_sim.engine.sensing import readings
from articulated_sim.engine.sensing.gauges import Gauge
from articulated_sim.engine.sensing.noise import is_noisy, noisy
from articulated_sim.engine.sensing.rays import Bundle, Caster, Hits, Place, View, check_count
from articulated_sim.engine.sensing.shading import colors_of
from articulated_sim.engine.tables.sensors import MOTION_SIZE, TOUCH_SIZE
from articulated_sim.engine.vectors import cross
from articulated_sim.engine.worlds.worlds import Worlds
from articulated_sim.model.rotations import Array
from articulated_sim.model.sensors import (
    Camera,
    Encoder,
    ForceTorque,
    FrameSensor,
    Imu,
    Lidar,
    Sensor,
    Touch,
)

_ORIGIN, _WORLD = np.zeros((1, 1, 3)), np.eye(4)[None]


class Senses:
    """Here arrays have a leading axis of worlds, even for one, until `read` returns them."""

    def __init__(self, worlds: Worlds, threads: int) -> None:
        self._worlds, self._model = worlds, worlds.world.model
        self.caster, self._optics = Caster(worlds, threads), cache(self._aimed)
        self.gauge = lru_cache(256)(lambda *links: Gauge.between(worlds.world.layout, *links))
        self._places: dict[str, slice] = {}
        first = 0
        for sensor in (*mounted(self._model), *padded(self._model)):
            size = TOUCH_SIZE if isinstance(sensor, Touch) else MOTION_SIZE
            self._places[sensor.name] = slice(first, first := first + size)

    def read(self, sensors: Iterable[Sensor]) -> dict[str, Any]:
        """Return readings by name. Those that need a solved step share one."""
        worlds, results = self._worlds, {}
        solved = cache(lambda: worlds.answer("sense").reshape(worlds.count, -1))
        for sensor in sensors:
            kind, arrays = self._measure(sensor, solved)
            if not isinstance(sensor, Lidar | Camera):  # which have their noise already
                for k, field in enumerate(kind._fields[:-1]):
                    if is_noisy(sensor, field):
                        arrays[k] = self._noisy(sensor, field, arrays[k]).astype(worlds.dtype)
            arrays = arrays if worlds.shape else [array[0] for array in arrays]
            results[sensor.name] = kind(*arrays, worlds.time)
        return results

    def _measure(self, sensor: Sensor, solved: Callable[[], Array]) -> tuple[Any, list[Any]]:
        if isinstance(sensor, Lidar):
            return readings.LidarReading, self._scan(sensor)
        if isinstance(sensor, Camera):
            return readings.CameraReading, self._picture(sensor)
        if isinstance(sensor, ForceTorque):
            return readings.WrenchReading, self._wrench(sensor)
        if isinstance(sensor, Encoder):
            k, state = self._model.dof_index(sensor.axis), self._worlds.state
            names = "positions", "velocities", "efforts"
            return readings.EncoderReading, [state[n][..., k].reshape(-1).copy() for n in names]
        own = solved()[:, self._places[sensor.name]]
        if isinstance(sensor, Imu):
            return readings.ImuReading, [own[:, 18:], own[:, 9:12], own[:, 12:15]]
        if isinstance(sensor, FrameSensor):
            vectors = own[:, 3:6], own[:, 6:9], own[:, 15:18]
            return readings.FrameReading, [own[:, :3], own[:, 18:], *vectors]
        return readings.TouchReading, [own[:, :3], own[:, 3:6], own[:, 6], own[:, 6].astype(bool)]

    @property
    def _step(self) -> int:
        return round(self._worlds.time / self._worlds.world.settings.dt)

    def _noisy(self, sensor: Sensor, field: str, values: Array, *place: int) -> Array:
        return noisy(sensor, field, values, self._step, *place)

    def poses(self, link: str | None) -> Array:
        """Return a link's pose in each world, or the world's own."""
        if link is None:
            return _WORLD
        return self._worlds.answer(("link_pose", link)).reshape(-1, 4, 4)

    def _wrench(self, sensor: ForceTorque) -> list[Array]:
        joint = self._model.measured_joint(sensor)
        wrench = self._worlds.joint_wrench(joint.name).reshape(-1, 2, 3)
        at, own = joint.child_frame.matrix[None], sensor.frame.matrix[None]
        if joint.child != sensor.link:
            at, own = self.poses(joint.child) @ at, self.poses(sensor.link) @ own
        wrench = (wrench if sensor.on_child else -wrench) @ at[:, :3, :3].swapaxes(1, 2)
        wrench[:, 1] += cross(at[:, :3, 3] - own[:, :3, 3], wrench[:, 0])
        return list((wrench @ own[:, :3, :3]).astype(self._worlds.dtype).swapaxes(0, 1))

    def _aimed(self, sensor: Lidar | Camera) -> tuple[View, Array, Array]:
        """Return what it sees, its rays, and their frame in its link."""
        housing = housing_of(self._model, sensor.link)
        if isinstance(sensor, Lidar):
            return View(sensor.visuals, housing=housing), sensor.directions, sensor.frame.matrix
        return View(True, housing=housing), sensor.directions, sensor.optical_frame.matrix

    def _rays_of(self, sensor: Lidar | Camera) -> tuple[View, Bundle]:
        view, directions, frame = self._optics(sensor)
        check_count(self._worlds.count, count := directions.size // 3)
        limits = sensor.range_min, math.nextafter(sensor.range_max, math.inf)
        rays = _ORIGIN, directions.reshape(1, -1, 3), self.poses(sensor.link) @ frame
        return view, Bundle(count, *rays, *limits, in_metres=isinstance(sensor, Lidar))

    def _depths(self, sensor: Lidar | Camera, field: str, hits: Hits, *place: int) -> Array:
        if not is_noisy(sensor, field):
            return hits.distances
        values = self._noisy(sensor, field, hits.distances, *place)
        return np.where(hits.links < 0, np.inf, values.clip(sensor.range_min, sensor.range_max))

    def _scan(self, sensor: Lidar) -> list[Any]:
        hits, dtype = self.caster.cast(*self._rays_of(sensor), normals=False), self._worlds.dtype
        directions = self._optics(sensor)[1].astype(dtype, copy=False)
        ranges = self._depths(sensor, "ranges", hits).astype(dtype, copy=False)
        ranges, links = (x.reshape(-1, *directions.shape[:-1]) for x in (ranges, hits.links))
        return [ranges, np.where(links < 0, np.nan, ranges)[..., None] * directions, links]

    def _picture(self, sensor: Camera) -> list[Any]:
        view, rays = self._rays_of(sensor)
        flat = self._worlds.count, rays.size
        depth, links = np.empty(flat, np.float32), np.empty(flat, np.int32)
        color = np.empty((*flat, 3), np.uint8)

        def use(place: Place, hits: Hits, sight: Sight) -> None:
            firsts = place[0].start, place[1].start
            depth[place], links[place] = self._depths(sensor, "depth", hits, *firsts), hits.links
            shades = self._noisy(sensor, "color", colors_of(hits, sight), *firsts)
            color[place] = (255.0 * shades + 0.5).clip(0.0, 255.0)

        self.caster.sweep(view, rays, use)
        shape = -1, sensor.height, sensor.width
        return [depth.reshape(shape), color.reshape(*shape, 3), links.reshape(shape)]

"""What lidars and cameras see, in a size that can be recorded and drawn with every frame."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from articulated_sim._optional import require
from articulated_sim.engine.simulation import Simulation
from articulated_sim.model.model import Model
from articulated_sim.model.sensors import Camera, Lidar
from articulated_sim.viewer.scene.marks import RED, Picture, Rays
from articulated_sim.viewer.scene.textures import data_uri

KINDS = {"lidar": Lidar, "cameras": Camera}  # by layer
_MOST_HITS = 1500  # of one scan
_PICTURE_WIDTH = 192  # pixels
_PICTURE_RATE = 10.0  # Hz, at most


def has_sensors(model: Model, layer: str) -> bool:
    """Return whether there is any sensor for that layer to show."""
    return any(isinstance(sensor, KINDS[layer]) for sensor in model.sensors)


class Lookout:
    """Reads the sensors of the `layers` that are on, each at its own rate."""

    def __init__(self) -> None:
        self.layers: set[str] = set()
        self._sim: Simulation | None = None
        self._time = 0.0
        self._seen: Mapping[str, list[Rays | Picture]] = {}

    def look(self, sim: Simulation | None) -> tuple[Rays | Picture, ...]:
        """Return the latest of each. Where no time has passed, the model may have been posed."""
        if sim is None:
            return ()
        last = self._seen if sim is self._sim and sim.time > self._time else {}
        wanted, seen = tuple(KINDS[layer] for layer in self.layers), {}
        for sensor in sim.model.sensors:
            if isinstance(sensor, Lidar | Camera) and isinstance(sensor, wanted):
                shown = _preview(sensor) if isinstance(sensor, Camera) else sensor
                if sensor.name in last and not shown.is_due(self._time, sim.time):
                    seen[sensor.name] = last[sensor.name]
                else:
                    seen[sensor.name] = (
                        _pictures(sim, shown) if isinstance(shown, Camera) else [_scan(sim, shown)]
                    )
        self._sim, self._time, self._seen = sim, sim.time, seen
        return tuple(mark for marks in seen.values() for mark in marks)


def _scan(sim: Simulation, lidar: Lidar) -> Rays:
    points = sim.read(lidar.name).points.reshape(-1, 3)
    hits = points[np.isfinite(points).all(axis=1)]
    hits = hits[np.linspace(0, len(hits) - 1, min(len(hits), _MOST_HITS)).astype(int)]
    pose = sim.link_pose(lidar.link) @ lidar.frame.matrix
    return Rays(pose[:3, 3], (hits @ pose[:3, :3].T).astype("<f4"), RED)


def _preview(camera: Camera) -> Camera:
    """Return the same view with fewer pixels: all of a large camera's take longer than a frame."""
    width = min(camera.width, _PICTURE_WIDTH)
    height = max(round(camera.height * width / camera.width), 1)
    (fx, _, cx), (_, fy, cy), _ = camera.intrinsics.tolist()
    across, down = width / camera.width, height / camera.height
    return replace(
        camera,
        width=width,
        height=height,
        focal_lengths=(across * fx, down * fy),
        center=(across * (cx + 0.5) - 0.5, down * (cy + 0.5) - 0.5),
        rate=min(camera.rate or math.inf, _PICTURE_RATE),
    )


def _pictures(sim: Simulation, camera: Camera) -> list[Rays | Picture]:
    images = require("PIL.Image", purpose="Showing a camera", extra="notebook")
    reading = sim._senses.read([camera])[camera.name]  # `read` takes only the model's own
    shown = {camera.name: reading.color} if camera.images != ("depth",) else {}
    if "depth" in camera.images:
        depths = reading.depth[np.isfinite(reading.depth)]
        farthest = float(depths.max()) if len(depths) else 0.0
        grey = 255 - 215 * np.minimum(reading.depth / (farthest or 1), 255 / 215)
        shown[f"{camera.name}, depth to {farthest:.3g} m"] = grey.round().astype(np.uint8)
    return [
        Picture(label, data_uri(images.fromarray(pixels), "jpeg", quality=85))
        for label, pixels in shown.items()
    ]

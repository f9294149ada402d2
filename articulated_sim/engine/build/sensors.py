"""The tables of the sensors that a solved step is read by."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.build.bodies import Bodies
from articulated_sim.engine.tables import shapes as kinds
from articulated_sim.engine.tables.memory import item_dtype
from articulated_sim.engine.tables.records import Anchor
from articulated_sim.engine.tables.sensors import EVERYWHERE, Pad
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.model.sensors import ForceTorque, FrameSensor, Imu, Touch
from articulated_sim.model.shapes import Box, Capsule, Cylinder, Ellipsoid, Sphere
from articulated_sim.model.touching import collision_shapes

_THINNEST = 1e-9  # m: half of a solid that was given no thickness


def solid_of(solid: Box | Sphere | Ellipsoid | Cylinder | Capsule) -> tuple[int, Array]:
    """Return a primitive's kind, and half of the box around it, as rays take them."""
    half: Any
    if isinstance(solid, Box):
        kind, half = kinds.BOX, np.multiply(solid.size, 0.5)
    elif isinstance(solid, Ellipsoid):
        kind, half = kinds.ELLIPSOID, solid.radii
    elif isinstance(solid, Sphere):
        kind, half = kinds.SPHERE, (solid.radius,) * 3
    elif isinstance(solid, Cylinder):
        kind, half = kinds.CYLINDER, (solid.radius, solid.radius, solid.length / 2)
    else:
        kind, half = kinds.CAPSULE, (solid.radius, solid.radius, solid.length / 2 + solid.radius)
    return kind, np.maximum(half, _THINNEST)


def mounted(model: Model) -> list[Imu | FrameSensor]:
    """Return the sensors in the order of the table `mounts`."""
    return [sensor for sensor in model.sensors if isinstance(sensor, Imu | FrameSensor)]


def padded(model: Model) -> list[Touch]:
    """Return the sensors in the order of the table `pads`."""
    return [sensor for sensor in model.sensors if isinstance(sensor, Touch)]


def measured_joints(model: Model) -> set[str]:
    """Return the joints that need a body of their own, for the tree's pass to give their load."""
    return {model.measured_joint(x).name for x in model.sensors if isinstance(x, ForceTorque)}


def sensor_tables(model: Model, bodies: Bodies, sources: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """`sources` has the place of each collider in `collision_shapes`."""
    if not model.sensors:
        return {}

    def anchor(sensor: Imu | FrameSensor | Touch) -> Any:
        return bodies.places[sensor.link].then(sensor.frame.matrix).record()

    pads, feeling, shapes = [], list[int](), collision_shapes(model)
    for sensor in padded(model):
        link, first = model.link_index(sensor.link), len(feeling)
        for collider, (owner, shape) in enumerate(shapes[row] for row in sources):
            if owner == link and (not sensor.shapes or shape.name in sensor.shapes):
                feeling.append(collider)
        zone = solid_of(sensor.zone) if sensor.zone else (EVERYWHERE, np.zeros(3))
        pads.append((anchor(sensor), first, len(feeling), *zone))
    return {
        "mounts": np.array([*map(anchor, mounted(model))], item_dtype(Anchor)),
        "pads": np.array(pads, item_dtype(Pad)),
        "pad_shapes": np.array(feeling, np.int64),
    }

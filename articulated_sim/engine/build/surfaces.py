"""A shape's surface as a record."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from articulated_sim.engine.build.bodies import Bodies, Place
from articulated_sim.engine.tables.shapes import RULES
from articulated_sim.model.shapes import Shape
from articulated_sim.model.surfaces import Mixing, MixingRule


def _say(mixing: Mixing) -> int:
    return RULES * mixing.rank + list(MixingRule).index(mixing.rule)


def surface_record(shape: Shape, place: Place, bodies: Bodies) -> tuple[Any, ...]:
    """Return the `Surface` of a shape that is at that place."""
    sliding = math.nan if shape.friction is None else shape.friction
    across, guide, axis = sliding, -1, np.zeros(3)
    if way := shape.friction_direction:
        guide, pose = bodies.places[way.link] if way.link else place
        across, axis = way.across, pose[:3, :3] @ way.axis
    return (
        *(sliding, sliding if shape.static_friction is None else shape.static_friction, across),
        *(guide, axis, shape.restitution, _say(shape.friction_mixing)),
        *(_say(shape.restitution_mixing), shape.spinning_resistance, shape.rolling_resistance),
    )

"""The records of joints' springs, and of the links that a medium drags."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from articulated_sim.engine.build.bodies import Bodies, Place
from articulated_sim.engine.build.coordinates import Coordinates
from articulated_sim.engine.tables.actuation import Immersed, Spring
from articulated_sim.engine.tables.memory import item_dtype
from articulated_sim.engine.tables.records import FROZEN
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.medium import Medium
from articulated_sim.model.model import Model


def passive_tables(
    model: Model, coordinates: Coordinates, bodies: Bodies, dt: float
) -> dict[str, Any]:
    springs = [
        (k, dof.spring.stiffness, dof.spring.rest)
        for k, dof in enumerate(model.dofs)
        if dof.spring and coordinates.roles[k] != FROZEN
    ]
    immersed = [
        (index, *_immersed(link.inertia, place, model.medium, dt))
        for index, link in enumerate(model.links)
        if model.medium and link.inertia.mass > 0 and (place := bodies.places[link.name]).body
    ]
    return {
        "springs": np.array(springs, item_dtype(Spring)),
        "immersed": np.array(immersed, item_dtype(Immersed)),
    }


def _immersed(inertia: Inertia, place: Place, medium: Medium, dt: float) -> tuple[Any, ...]:
    """The box of that inertia has Stokes's drag of a ball, and a plate's drag on each face."""
    moments, axes = inertia.principal()
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = axes, inertia.center
    edges = np.sqrt((moments.sum() - 2 * moments).clip(0) * 6 / inertia.mass)
    diameter, (one, other) = edges.mean(), (np.roll(edges, shift) for shift in (1, 2))
    linear = 3 * math.pi * medium.viscosity * diameter, medium.density * one * other / 2
    angular = (
        math.pi * medium.viscosity * diameter**3,
        medium.density * edges * (one**4 + other**4) / 64,
    )
    # Drag is explicit, so it may at most stop the link in one step.
    most = np.full(3, inertia.mass / dt), moments / dt
    return place.then(pose).record(), medium.wind, (*linear, most[0]), (*angular, most[1])

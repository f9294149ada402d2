"""The masses of each world's links, checked and merged into those of its bodies."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from articulated_sim.engine.build.bodies import SYMMETRIC
from articulated_sim.engine.inputs import refuse, refuse_not_finite
from articulated_sim.model.rotations import Array

_ROUND_OFF = 1e-6  # of an inertia's size


class Welding(NamedTuple):
    """Each link's body and its pose there, and how many bodies there are."""

    bodies: Any
    poses: Array
    body_count: int


def check_masses(masses: Array, centers: Array, inertias: Array, links: Sequence[str]) -> None:
    """Raise InputError for the first link that no body could be."""
    refuse_not_finite(masses, "masses", links)
    refuse(masses < 0, masses, "masses", links, "Give 0 or more.")
    refuse_not_finite(centers.sum(axis=-1), "centers", links)
    refuse_not_finite(inertias.sum(axis=(-2, -1)), "inertias", links)
    allowed = _ROUND_OFF * abs(inertias).max(axis=(-2, -1))
    skew = abs(inertias - inertias.swapaxes(-2, -1)).max(axis=(-2, -1))
    refuse(skew > allowed, skew, "The asymmetry of inertias", links, "Give symmetric matrices.")
    least = np.linalg.eigvalsh(inertias)[..., 0].astype(float)
    refuse(least < -allowed, least, "The least moment of inertias", links, "Give 0 or more.")


def _product(a: Array, b: Array) -> Array:
    """Return ``a @ b``, rounded in the same way for any number of worlds."""
    x, y, z = (a[..., :, k, None] * b[..., None, k, :] for k in range(3))
    return x + y + z


def body_tables(
    welding: Welding, masses: Array, centers: Array, inertias: Array
) -> dict[str, Array]:
    """Return the tables `masses` and `own_moments`, for links' values with a worlds axis."""
    rotations, origins = welding.poses[:, :3, :3], welding.poses[:, :3, 3:]
    arms, weights = _product(rotations, centers[..., None]) + origins, masses[..., None]
    across = arms.swapaxes(-2, -1)
    second = _product(_product(rotations, inertias), rotations.swapaxes(1, 2))
    second += weights[..., None] * (_product(across, arms) * np.eye(3) - arms * across)
    parts = np.concatenate([weights, weights * arms[..., 0], second[(..., *SYMMETRIC)]], axis=-1)
    sums = np.zeros((len(masses), welding.body_count, parts.shape[-1]))
    for link, body in enumerate(welding.bodies):  # body 0 gets the fixed links, for their centre
        sums[:, body] += parts[:, link]
    return {"masses": sums[..., 0], "own_moments": sums[..., 1:].reshape(len(masses), -1)}

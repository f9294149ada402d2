"""The velocities and accelerations that keep the loops closed."""

from __future__ import annotations

import numpy as np

from articulated_sim.engine.inputs import Mask
from articulated_sim.mechanism.linkage import Linkage, least_squares
from articulated_sim.model.rotations import Array

_STEP = 1e-5  # of a unit; it balances the truncation and the round-off of a central difference


def follow(linkage: Linkage, rows: Array, free: Mask, rates: Array, drift: Array | float) -> Array:
    """Return `rates` with the least change in the `free` ones for ``rows @ rates + drift = 0``."""
    rates, units = rates.copy(), linkage.units[free]
    rates[free] -= units * least_squares(rows[:, free] * units, rows @ rates + drift)
    return rates


def drift(linkage: Linkage, positions: Array, velocities: Array) -> Array | float:
    """Return how fast ``rows @ velocities`` grows while the velocities stay as they are."""
    speed = abs(velocities / linkage.units).max(initial=0.0)
    if not speed or not linkage.looped:
        return 0.0
    time = _STEP / speed
    ahead, behind = (linkage.rows(linkage.moved(positions, t * velocities)) for t in (time, -time))
    return (ahead - behind) @ velocities / (2 * time)


def along_heading(linkage: Linkage, held: Mask, rates: Array, heading: Array) -> Array:
    """Guess the free rates from the way the mechanism came, in case the rows leave a choice."""
    square = heading[held] @ heading[held]
    if square < 1e-8:
        return rates
    guess = heading * (heading[held] @ rates[held] / square)
    return np.where(linkage.movable & ~held, guess, rates)

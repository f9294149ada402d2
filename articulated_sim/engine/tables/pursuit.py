"""The state that `continuation.pursue` moves: positions, the last heading and a report."""

from __future__ import annotations

import math

import numpy as np

from articulated_sim.model.rotations import Array

# The rows of a state, and the entries of its last row.
POSITIONS, HEADING, REPORT = range(3)
CLEARANCE, FRESH_CLEARANCE, ITERATIONS, AT_LIMIT, WIDEST = range(5)
STAY = math.inf  # as a wanted position: wherever it is


def pursuit(positions: Array) -> Array:
    """Return a state that knows nothing but its positions."""
    state = np.zeros((3, max(len(positions), WIDEST + 1)))
    state[POSITIONS, : len(positions)] = positions
    return state

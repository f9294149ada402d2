"""From actuators to their records, each on the coordinate whose drive law it joins."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

import numpy as np

from articulated_sim.engine.build.constraints import Constraints
from articulated_sim.engine.build.coordinates import Coordinates
from articulated_sim.engine.tables import actuation
from articulated_sim.engine.tables.memory import item_dtype
from articulated_sim.engine.tables.records import FROZEN
from articulated_sim.model.actuators import UNBOUNDED, Actuator, Dynamics
from articulated_sim.model.dof import Envelope
from articulated_sim.model.model import Model


def actuator_tables(
    model: Model, coordinates: Coordinates, constraints: Constraints, dt: float
) -> dict[str, Any]:
    """Return the tables, and add a row for each actuator that cannot share its coordinate's law.

    A law has one bound, so a bounded servo shares none with other feedback. And only a row makes a
    ball's entries those of its rotation vector.
    """
    servos_on = Counter(actuator.axis for actuator in model.actuators if actuator.feeds_back)
    turning = {k + axis for k in coordinates.balls for axis in range(3)}
    records, servos = [], []
    for index, x in enumerate(model.actuators):
        bounded, k, apart = x.feeds_back and x.force_range != UNBOUNDED, -1, False
        if x.tendon is not None:
            k, apart = constraints.tendon_lengths[x.tendon], bounded
        elif x.axis is not None and coordinates.roles[model.dof_index(x.axis)] != FROZEN:
            k, dof = model.dof_index(x.axis), model.dof(x.axis)
            shared = dof.driven or dof.envelope != Envelope() or servos_on[x.axis] > 1
            apart = k in turning or (bounded and shared)
        if apart:
            k = constraints.duplicate(k, x.name, "actuator")
        if x.feeds_back and k >= 0:
            servos.append(index)
        law = x.gear, x.gain, *x.gain_slopes, x.bias, x.stiffness, x.damping
        ranges = x.control_range, x.activation_range, x.force_range
        records.append((k, x.feeds_back, bounded, *law, *ranges, *_blends(x, dt)))
    return {
        "actuators": np.array(records, item_dtype(actuation.Actuator)),
        "servos": np.array(servos, np.int64),
    }


def _blends(actuator: Actuator, dt: float) -> tuple[tuple[float, float], tuple[float, float]]:
    """Return the exact mean and end of the activation over a step with a steady control."""
    if actuator.dynamics is Dynamics.INTEGRATOR:
        return (1.0, dt / 2), (1.0, dt)
    if actuator.dynamics is Dynamics.FILTER:
        lost = -math.expm1(-dt / actuator.time_constant)
        kept = lost * actuator.time_constant / dt
        return (kept, 1 - kept), (1 - lost, lost)
    return (0.0, 1.0), (0.0, 1.0)

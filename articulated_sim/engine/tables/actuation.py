"""Actuators, the springs of joints, and the drag of a medium."""

from __future__ import annotations

from typing import NamedTuple

from articulated_sim.engine.tables.declaration import SCRATCH, SHARED, STATE, table
from articulated_sim.engine.tables.records import Anchor, Line, Spatial, Vec

ACTUATOR_STATE = ("controls", "activations", "actuator_forces")


class Bounds(NamedTuple):
    low: float
    high: float


class Blend(NamedTuple):
    """The shares of the activation at a step's start, and of the control."""

    activation: float
    control: float


class Actuator(NamedTuple):
    """As the model's, on one coordinate. Only one with feedback and a force range may be on it."""

    coordinate: int  # -1 if it acts on nothing
    feeds_back: int
    bounded: int  # whether its force range is the solver's to keep
    gear: float
    gain: float
    gain_by_length: float
    gain_by_speed: float
    bias: float
    stiffness: float
    damping: float
    controls: Bounds
    activations: Bounds
    forces: Bounds
    mean: Blend  # gives the activation over a step
    end: Blend  # and after it


class Spring(NamedTuple):
    coordinate: int
    stiffness: float
    rest: float


class Resistance(NamedTuple):
    """Along or about each axis, the drag for a unit of speed is ``viscous + quadratic |speed|``."""

    viscous: float
    quadratic: Vec
    most: Vec  # that which would stop the link in one step


class Immersed(NamedTuple):
    """A link in the medium."""

    link: int
    center: Anchor  # its principal axes, at its centre of mass
    wind: Vec
    linear: Resistance
    angular: Resistance


class ActuationTables:
    """A model that has none of these has empty tables, and none of their stages."""

    actuators = table(SHARED, "actuator", Actuator)
    servos = table(SHARED, "servo", int)  # the actuators with feedback
    springs = table(SHARED, "spring", Spring)
    immersed = table(SHARED, "immersed", Immersed)

    controls = table(STATE, "actuator")
    activations = table(STATE, "actuator")
    actuator_forces = table(STATE, "actuator")

    mean_activations = table(SCRATCH, "actuator")
    actuator_lines = table(SCRATCH, "actuator", Line)  # its force, before the range
    servo_centers = table(SCRATCH, "servo")  # the middle of the efforts that its range allows
    drags = table(SCRATCH, "immersed", Spatial)  # what each needs against it, at its body's origin
    spring_lines = table(SCRATCH, "spring", Line)

"""Actuators as parts of their coordinates' drive laws, so that the one solve keeps them stable.

One without feedback is known before the step, and is an applied effort. A servo adds its line to
the drive's. A drive's bounds are symmetric, so the middle of a servo's range is moved to the
coordinate's viscous line, which nothing bounds.
"""

from __future__ import annotations

from articulated_sim.engine.physics.joint_laws import effort_at, spring_line
from articulated_sim.engine.physics.language import inline, maximum, minimum, stage, where
from articulated_sim.engine.physics.spatial import clip, sign
from articulated_sim.engine.tables.actuation import Blend
from articulated_sim.engine.tables.records import Line, Number
from articulated_sim.engine.tables.workspace import Workspace


@inline
def _activation(w: Workspace, a: int, blend: Blend) -> Number:
    actuator = w.actuators[a]
    control = clip(w.controls[a], actuator.controls.low, actuator.controls.high)
    blended = blend.activation * w.activations[a] + blend.control * control
    return clip(blended, actuator.activations.low, actuator.activations.high)


@stage
def excite_actuators(w: Workspace) -> None:
    """At a step's start, find the activations over it, and apply the forces that those settle."""
    for a in range(len(w.actuators)):
        actuator = w.actuators[a]
        w.mean_activations[a] = activation = _activation(w, a, actuator.mean)
        w.actuator_lines[a] = Line(actuator.gain * activation + actuator.bias, w.zero)
        if actuator.coordinate >= 0 and not actuator.feeds_back:
            force = clip(w.actuator_lines[a].push, actuator.forces.low, actuator.forces.high)
            w.wanted_efforts[actuator.coordinate] += actuator.gear * force


@inline
def _servo_line(w: Workspace, a: int) -> Line:
    """Return a servo's force. Feedback of the wrong sign is explicit, since it has no minimum."""
    actuator, activation = w.actuators[a], w.mean_activations[a]
    k, gear = actuator.coordinate, actuator.gear
    stiffness = actuator.stiffness - actuator.gain_by_length * activation
    damping = actuator.damping - actuator.gain_by_speed * activation
    line = spring_line(w, k, maximum(stiffness, 0.0), maximum(damping, 0.0), w.zero, w.zero)
    feeding = minimum(stiffness, 0.0) * w.positions[k] + minimum(damping, 0.0) * w.velocities[k]
    push = actuator.gain * activation + actuator.bias + gear * (line.push - feeding)
    return Line(push, gear * line.slope)


@stage
def add_servos(w: Workspace) -> None:
    """Add the servos to the laws that were prepared."""
    for s in range(len(w.servos)):
        a = w.servos[s]
        actuator, center = w.actuators[a], w.zero
        k, gear = actuator.coordinate, actuator.gear
        w.actuator_lines[a] = line = _servo_line(w, a)
        if actuator.bounded:
            applied, most = w.wanted_efforts[k], w.effort_bounds[k]
            low = clip(applied + gear * actuator.forces.low, -most, most)
            high = clip(applied + gear * actuator.forces.high, -most, most)
            center, w.effort_bounds[k] = 0.5 * (low + high), 0.5 * abs(high - low)
        w.servo_centers[s] = center
        w.passive_pushes[k] += center
        w.drive_pushes[k] += gear * line.push - center
        w.drive_slopes[k] += gear * line.slope
        foreseen = effort_at(Line(w.drive_pushes[k], w.drive_slopes[k]), w.last_accelerations[k])
        w.drive_set[k] = where(abs(foreseen) > w.effort_bounds[k], sign(foreseen), 0.0)


@stage
def record_actuators(w: Workspace, kept: float, weight: float) -> None:
    """Do as `record_efforts`, after it, for the actuators' forces."""
    for a in range(len(w.actuators)):
        actuator, force = w.actuators[a], w.zero
        if actuator.coordinate >= 0:
            force = effort_at(w.actuator_lines[a], w.accelerations[actuator.coordinate])
            force = clip(force, actuator.forces.low, actuator.forces.high)
        earlier = kept * w.actuator_forces[a] if kept != 0.0 else w.zero
        w.actuator_forces[a] = earlier + weight * force
    for s in range(len(w.servos)):
        k, center = w.actuators[w.servos[s]].coordinate, w.servo_centers[s]
        w.drive_efforts[k] += center
        w.efforts[k] += weight * center
        w.friction_efforts[k] -= weight * center


@stage
def advance_activations(w: Workspace) -> None:
    """End a step, in the worlds that have taken it."""
    stepped = (w.failed[0] == 0.0) & (w.behind[0] == 0.0)
    for a in range(len(w.actuators)):
        w.activations[a] = where(stepped, _activation(w, a, w.actuators[a].end), w.activations[a])
        w.actuator_forces[a] = where(stepped, w.actuator_forces[a], 0.0)

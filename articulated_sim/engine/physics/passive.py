"""The springs of joints, and the drag of a medium."""

from __future__ import annotations

from articulated_sim.engine.physics.joint_laws import effort_at, spring_line
from articulated_sim.engine.physics.language import inline, minimum, stage
from articulated_sim.engine.physics.spatial import motion_at, transpose, wrench_from
from articulated_sim.engine.tables.actuation import Resistance
from articulated_sim.engine.tables.records import Mat, Number, Spatial, Vec
from articulated_sim.engine.tables.workspace import Workspace


@stage
def add_springs(w: Workspace) -> None:
    """Add each spring to its coordinate's viscous line, which is the law that has no pieces."""
    for s in range(len(w.springs)):
        k, stiffness, rest = w.springs[s]
        line = spring_line(w, k, w.zero + stiffness, w.zero, w.zero + rest, w.zero)
        w.spring_lines[s] = line
        w.passive_pushes[k] += line.push
        w.passive_slopes[k] += line.slope


@stage
def discount_springs(w: Workspace, weight: float) -> None:
    """Take the springs out of the friction that `record_efforts` has just reported."""
    for s in range(len(w.springs)):
        k = w.springs[s].coordinate
        w.friction_efforts[k] -= weight * effort_at(w.spring_lines[s], w.accelerations[k])


@inline
def _drag(resistance: Resistance, axis: int, speed: Number) -> Number:
    slope = resistance.viscous + resistance.quadratic[axis] * abs(speed)
    return minimum(slope, resistance.most[axis]) * speed


@inline
def _resisting(resistance: Resistance, axes: Mat, velocity: Vec) -> Vec:
    x, y, z = transpose(axes) @ velocity
    return axes @ Vec(_drag(resistance, 0, x), _drag(resistance, 1, y), _drag(resistance, 2, z))


@stage
def add_medium(w: Workspace) -> None:
    """Add the medium's drag on each link to its body's bias force."""
    for j in range(len(w.immersed)):
        link = w.immersed[j]
        i, pose = link.center
        axes, arm = w.poses[i].rotation @ pose.rotation, w.poses[i].rotation @ pose.position
        velocity, spin = motion_at(w.twists[i], arm)
        force = _resisting(link.linear, axes, velocity - link.wind)
        w.drags[j] = wrench_from(Spatial(force, _resisting(link.angular, axes, spin)), arm)
        w.bias_forces[i] += w.drags[j]

"""Measured coordinates: their positions, their rates, and the wrenches of their efforts."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.kinematics import in_chart
from articulated_sim.engine.physics.language import (
    anywhere,
    by_precision,
    inline,
    maximum,
    rint,
    sqrt,
    stage,
    where,
)
from articulated_sim.engine.physics.rotations import Quaternion, arctangent, chart, log
from articulated_sim.engine.physics.spatial import (
    cross,
    dot,
    norm,
    reciprocal,
    tiny,
    transpose,
    vec_at,
)
from articulated_sim.engine.tables.records import (
    BALL,
    CONE,
    DISTANCE,
    Anchor,
    Mat,
    Number,
    Pose,
    PoseJacobian,
    RelativePose,
    Spatial,
    Vec,
)
from articulated_sim.engine.tables.workspace import Workspace


@inline
def pose_rate(jacobian: PoseJacobian, parent: Spatial, child: Spatial) -> Number:
    """Return a measured coordinate's rate, for these motions of its two bodies."""
    turning = dot(jacobian.about_child, child.angular) - dot(jacobian.about_parent, parent.angular)
    return dot(jacobian.force, child.linear - parent.linear) + turning


@inline
def anchor_pose(w: Workspace, anchor: Anchor) -> Pose:
    body = w.poses[anchor.body]
    position = body.position + body.rotation @ anchor.pose.position
    return Pose(body.rotation @ anchor.pose.rotation, position)


@inline
def _read(
    w: Workspace, relative: RelativePose, index: int, position: Number, jacobian: PoseJacobian
) -> None:
    k = w.readings[relative.first + index]
    w.positions[k], w.pose_jacobians[k] = position, jacobian
    w.velocities[k] = pose_rate(
        jacobian, w.twists[relative.parent.body], w.twists[relative.child.body]
    )


@inline
def _pull(w: Workspace, relative: RelativePose, point: Vec, force: Vec) -> PoseJacobian:
    parent, child = w.poses[relative.parent.body].position, w.poses[relative.child.body].position
    return PoseJacobian(force, cross(point - parent, force), cross(point - child, force))


@inline
def _twist(torque: Vec) -> PoseJacobian:
    return PoseJacobian(Vec(0.0, 0.0, 0.0), torque, torque)


@inline
def rotation_vector(m: Mat) -> Vec:
    """Return the rotation vector of a matrix, by way of its quaternion's largest component."""
    x, y, z = m
    by_x = Quaternion(Vec(1.0 + x.x - y.y - z.z, x.y + y.x, x.z + z.x), y.z - z.y)
    by_y = Quaternion(Vec(x.y + y.x, 1.0 - x.x + y.y - z.z, y.z + z.y), z.x - x.z)
    by_z = Quaternion(Vec(x.z + z.x, y.z + z.y, 1.0 - x.x - y.y + z.z), x.y - y.x)
    q = Quaternion(Vec(y.z - z.y, z.x - x.z, x.y - y.x), 1.0 + x.x + y.y + z.z)
    if anywhere(q.scalar <= 1.0):
        far = where(x.x > maximum(y.y, z.z), by_x, where(y.y > z.z, by_y, by_z))
        q = where(q.scalar <= 1.0, far, q)
    return log((1.0 / sqrt(dot(q.vector, q.vector) + q.scalar * q.scalar)) * q)


@inline
def _read_cardan(w: Workspace, relative: RelativePose, parent: Mat, child: Mat) -> None:
    x, y, z = transpose(parent) @ child
    cosine = sqrt(z.y * z.y + z.z * z.z) + tiny(w.zero)
    angles = Vec(arctangent(-z.y, z.z), arctangent(z.x, cosine), arctangent(-y.x, x.x))
    per_cosine = 1.0 / cosine
    middle = per_cosine * cross(child.z, parent.x)
    torques = Mat(per_cosine * cross(middle, child.z), middle, per_cosine * cross(parent.x, middle))
    for axis in range(3):
        k, angle = w.readings[relative.first + 3 + axis], angles[axis]
        counts_turns = (w.lower[k] != 0.0) | (w.upper[k] != 0.0)  # unless it is locked at 0
        angle += where(
            counts_turns, math.tau * rint((w.positions[k] - angle) * (1 / math.tau)), 0.0
        )
        _read(w, relative, 3 + axis, angle, _twist(torques[axis]))


@inline
def _read_ball(w: Workspace, relative: RelativePose, parent: Mat, child: Mat) -> None:
    r, torques = rotation_vector(transpose(parent) @ child), parent
    k = w.readings[relative.first + 3]
    if in_chart(w, k):
        # The rate of the vector would jump if it wrapped within a step.
        angle = norm(r)
        flipped = dot(r, vec_at(w.positions, k)) < -0.5 * angle * angle
        r = where((angle > 0.5 * math.pi) & flipped, (1.0 - math.tau / angle) * r, r)
        torques = parent @ reciprocal(chart(r))
    for axis in range(3):
        _read(w, relative, 3 + axis, r[axis], _twist(torques[axis]))


@inline
def _read_cone(w: Workspace, relative: RelativePose, parent: Mat, child: Mat) -> None:
    """Read the swing over the cone's half-angle in that direction, less 1, in radians."""
    e = transpose(parent) @ child.x
    sine = sqrt(e.y * e.y + e.z * e.z) + by_precision(e.x, 1e-30, 1e-12)
    swing, size = arctangent(sine, e.x), sqrt(relative.swing_y * relative.swing_z)
    normal = Vec(w.zero, e.y / relative.swing_z**2, e.z / relative.swing_y**2)
    ellipse = sqrt(dot(normal, e)) + tiny(w.zero)
    bend = where((sine > 1e-4) | (e.x < 0.0), (swing * e.x - sine) / (sine * sine * sine), -1 / 3)
    gradient = Vec(bend * ellipse, 0.0, 0.0) + (swing / sine / ellipse) * normal
    torque = size * (parent @ cross(e, gradient))
    _read(w, relative, 0, size * (ellipse * swing / sine - 1.0), _twist(torque))


@stage
def measure_relative_poses(w: Workspace) -> None:
    """Measure from the bodies' poses and twists."""
    for g in range(len(w.relative_poses)):
        relative = w.relative_poses[g]
        parent, child = anchor_pose(w, relative.parent), anchor_pose(w, relative.child)
        gap = child.position - parent.position
        if relative.kind == DISTANCE:
            length = norm(gap)
            direction = (1.0 / (length + tiny(w.zero))) * gap
            _read(w, relative, 0, length, _pull(w, relative, child.position, direction))
        elif relative.kind == CONE:
            _read_cone(w, relative, parent.rotation, child.rotation)
        else:
            for axis in range(3):
                direction = parent.rotation[axis]
                jacobian = _pull(w, relative, child.position, direction)
                _read(w, relative, axis, dot(direction, gap), jacobian)
            if relative.kind == BALL:
                _read_ball(w, relative, parent.rotation, child.rotation)
            else:
                _read_cardan(w, relative, parent.rotation, child.rotation)

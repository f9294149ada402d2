"""Outward passes over the tree: poses, velocities, and the forces that steady motion needs."""

from __future__ import annotations

from articulated_sim.engine.physics.language import inline, packed, stage
from articulated_sim.engine.physics.rotations import chart, chart_drift, exp, matrix, sincos
from articulated_sim.engine.physics.spatial import (
    cross,
    motion_at,
    plus_cross,
    rigid_force,
    tiny,
    transpose,
    upper,
    vec_at,
    wrench_from,
    zero_spatial,
)
from articulated_sim.engine.tables.records import Body, Mat, Moments, Pose, Spatial
from articulated_sim.engine.tables.workspace import Workspace


@inline
def in_chart(w: Workspace, k: int) -> bool:
    """Return whether the ball at coordinate k now has the rate of its vector as its velocity."""
    return w.charting[0] != 0 and w.charted[k] != 0.0


@inline
def take_sines(w: Workspace) -> None:
    c = packed(w)
    for k in range(len(c.positions)):
        c.sines[k], c.cosines[k] = sincos(c.positions[k])


@inline
def place_body(w: Workspace, i: int) -> None:
    """Find a body's pose and axes, from its parent's pose and the sines."""
    body = w.bodies[i]
    parent = w.poses[body.parent]
    rotation = parent.rotation @ body.mount.rotation
    arm = parent.rotation @ body.mount.position
    k = body.first + body.slides
    for j in range(body.first, k):
        w.axes[j] = body.sign * rotation[j - body.first]
        arm += w.positions[j] * w.axes[j]
    if body.turns == 1:
        sine, cosine = body.sign * w.sines[k], w.cosines[k]
        x, y, z = rotation
        w.axes[k] = body.sign * z
        rotation = Mat(cosine * x + sine * y, cosine * y - sine * x, z)
    w.poses[i], w.arms[i] = Pose(rotation, parent.position + arm), arm
    if body.turns == 3:
        _turn_ball(w, i)


@stage
def place_bodies(w: Workspace) -> None:
    take_sines(w)
    for i in range(1, len(w.bodies)):
        place_body(w, i)


@stage(when=lambda w: len(w.balls))
def _turn_ball(w: Workspace, i: int) -> None:
    body, pose = w.bodies[i], w.poses[i]
    k = body.first + body.slides
    rotation = pose.rotation @ matrix(exp(body.sign * vec_at(w.positions, k)))
    axes = pose.rotation if body.sign > 0 else -rotation
    w.poses[i] = Pose(rotation, pose.position)
    w.axes[k], w.axes[k + 1], w.axes[k + 2] = axes
    if in_chart(w, k):
        _chart_axes(w, k)


@stage(when=lambda w: w.options.charts)
def _chart_axes(w: Workspace, k: int) -> None:
    axes = Mat(w.axes[k], w.axes[k + 1], w.axes[k + 2]) @ chart(vec_at(w.positions, k))
    w.axes[k], w.axes[k + 1], w.axes[k + 2] = axes


@stage(when=lambda w: w.options.charts)
def _add_chart_drift(w: Workspace, i: int) -> None:
    body = w.bodies[i]
    k = body.first + body.slides
    axes = w.poses[body.parent].rotation @ body.mount.rotation
    if body.sign < 0:
        axes = -w.poses[i].rotation
    drift = axes @ chart_drift(vec_at(w.positions, k), vec_at(w.velocities, k))
    bias = w.bias_accelerations[i]
    w.bias_accelerations[i] = Spatial(bias.linear, bias.angular + drift)


@inline
def _move_body(w: Workspace, i: int, body: Body) -> tuple[Spatial, Spatial]:
    above, arm = w.twists[body.parent], w.arms[i]
    spin, swing = above.angular, cross(above.angular, arm)
    velocity = above.linear + swing
    linear, angular = motion_at(w.bias_accelerations[body.parent], arm)
    linear = plus_cross(linear, spin, swing)
    k = body.first + body.slides
    for j in range(body.first, k):
        glide = w.velocities[j] * w.axes[j]
        velocity += glide
        linear += 2.0 * cross(spin, glide)
    if body.turns:
        turn = w.velocities[k] * w.axes[k]
        if body.turns == 3:
            turn += w.velocities[k + 1] * w.axes[k + 1] + w.velocities[k + 2] * w.axes[k + 2]
        angular = plus_cross(angular, spin, turn)
        spin += turn
    twist, bias = Spatial(velocity, spin), Spatial(linear, angular)
    w.twists[i], w.bias_accelerations[i] = twist, bias
    if body.turns == 3 and in_chart(w, k):
        _add_chart_drift(w, i)
        bias = w.bias_accelerations[i]
    return twist, bias


@stage
def move_bodies(w: Workspace) -> None:
    """Find each placed body's twist and bias acceleration."""
    for i in range(1, len(w.bodies)):
        _move_body(w, i, w.bodies[i])


@inline
def world_moments(w: Workspace, i: int) -> Moments:
    (first, second), rotation = w.own_moments[i], w.poses[i].rotation
    return Moments(rotation @ first, upper(rotation @ (second @ transpose(rotation))))


@stage
def load_bodies(w: Workspace) -> None:
    """Do as `move_bodies`, and find each body's inertia and bias force, gravity included."""
    for i in range(1, len(w.bodies)):
        body = w.bodies[i]
        twist, bias = _move_body(w, i, body)
        w.moments[i] = moments = world_moments(w, i)
        spin, (first, second) = twist.angular, moments
        felt = Spatial(bias.linear - body.gravity * w.gravity[0], bias.angular)
        force, torque = rigid_force(w.masses[i], moments, felt)
        w.bias_forces[i] = Spatial(
            plus_cross(force, spin, cross(spin, first)), plus_cross(torque, spin, second @ spin)
        )


@stage
def add_drag(w: Workspace) -> None:
    """Add ``-c m v`` at each centre of mass, and ``-c I w`` about it."""
    for i in range(1, len(w.bodies)):
        body, moments = w.bodies[i], w.moments[i]
        momentum = rigid_force(w.masses[i], moments, w.twists[i])
        orbit = cross((1.0 / (w.masses[i] + tiny(w.zero))) * moments.first, momentum.linear)
        w.bias_forces[i] += Spatial(
            body.linear_drag * momentum.linear,
            body.linear_drag * orbit + body.angular_drag * (momentum.angular - orbit),
        )


@stage
def add_link_wrenches(w: Workspace) -> None:
    for j in range(len(w.links)):
        i, pose = w.links[j]
        w.bias_forces[i] -= wrench_from(w.link_wrenches[j], w.poses[i].rotation @ pose.position)
    w.bias_forces[0] = zero_spatial(w.zero)

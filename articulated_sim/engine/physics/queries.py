"""Kinematics and dynamics at the present state.

Each query takes three addresses: of its input, of its result, and of its path. A path is a link's
index, the number of bodies that carry it, and those bodies from the root on. Entries of a result
that are always zero are never written. A query returns whether its input was finite.
"""

from __future__ import annotations

from articulated_sim.engine.physics.aba import accelerate_tree, factor_tree, last_coordinate
from articulated_sim.engine.physics.joint_laws import prepare_laws
from articulated_sim.engine.physics.kinematics import (
    load_bodies,
    move_bodies,
    place_bodies,
    place_body,
    take_sines,
    world_moments,
)
from articulated_sim.engine.physics.language import (
    anywhere,
    entry,
    inline,
    integers_at,
    numbers_at,
    packed,
)
from articulated_sim.engine.physics.linear import drop_laws
from articulated_sim.engine.physics.passive import add_springs
from articulated_sim.engine.physics.relative_poses import anchor_pose
from articulated_sim.engine.physics.spatial import (
    along,
    copy,
    cross,
    fill,
    inertia_from,
    motion_at,
    plus_along,
    put_vec,
    response,
    rigid_force,
    rigid_inertia,
    wrench_from,
    zero_spatial,
)
from articulated_sim.engine.tables.records import Number, Pose, Vec
from articulated_sim.engine.tables.workspace import Workspace


@entry
def update_bodies(w: Workspace) -> None:
    """Find the bodies' poses, twists and bias accelerations."""
    place_bodies(w)
    move_bodies(w)


@entry
def write_laws(w: Workspace) -> None:
    """Write the joint laws' lines for a step from this state, with no applied effort."""
    c = packed(w)
    copy(c.positions, c.start_positions)
    copy(c.velocities, c.start_velocities)
    copy(c.target_velocities, c.wanted_velocities)
    fill(c.wanted_efforts, 0.0)
    prepare_laws(w)
    if len(w.springs):
        add_springs(w)


@inline
def _place_path(w: Workspace, address: int) -> tuple[Pose, Number]:
    """Place only the bodies that carry a link, and return its pose and their indices."""
    head = integers_at(address, 2)
    bodies = integers_at(address + 16, head[1])
    take_sines(w)
    for j in range(len(bodies)):
        place_body(w, bodies[j])
    return anchor_pose(w, w.links[head[0]]), bodies


@inline
def put_column(matrix: Number, first: int, stride: int, v: Vec) -> None:
    matrix[first], matrix[first + stride], matrix[first + 2 * stride] = v


@inline
def _put_pose(out: Number, first: int, pose: Pose) -> None:
    for column, v in enumerate((pose.rotation.x, pose.rotation.y, pose.rotation.z, pose.position)):
        put_column(out, first + column, 4, v)
    out[first + 15] = 1.0


@entry
def link_pose(w: Workspace, given: int, result: int, path: int) -> bool:
    _put_pose(numbers_at(w, result, 16), 0, _place_path(w, path)[0])
    return True


@entry
def link_poses(w: Workspace, given: int, result: int, path: int) -> bool:
    place_bodies(w)
    out = numbers_at(w, result, 16 * len(w.links))
    for j in range(len(w.links)):
        _put_pose(out, 16 * j, anchor_pose(w, w.links[j]))
    return True


@entry
def link_velocities(w: Workspace, given: int, result: int, path: int) -> bool:
    place_bodies(w)
    move_bodies(w)
    out = numbers_at(w, result, 6 * len(w.links))
    for j in range(len(w.links)):
        i, pose = w.links[j]
        twist = motion_at(w.twists[i], w.poses[i].rotation @ pose.position)
        put_vec(out, 6 * j, twist.linear)
        put_vec(out, 6 * j + 3, twist.angular)
    return True


@entry
def jacobian(w: Workspace, given: int, result: int, path: int) -> bool:
    (pose, bodies), count = _place_path(w, path), len(w.positions)
    out = numbers_at(w, result, 6 * count)
    for j in range(len(bodies)):
        body, arm = w.bodies[bodies[j]], pose.position - w.poses[bodies[j]].position
        for k in range(body.first, last_coordinate(body) + 1):
            if k < body.first + body.slides:
                put_column(out, k, count, w.axes[k])
            else:
                put_column(out, k, count, cross(w.axes[k], arm))
                put_column(out, 3 * count + k, count, w.axes[k])
    return True


@entry
def mass_matrix(w: Workspace, given: int, result: int, path: int) -> bool:
    """By the composite-rigid-body algorithm."""
    count = len(w.positions)
    out = numbers_at(w, result, count * count)
    place_bodies(w)
    for i in range(len(w.bodies) - 1, 0, -1):
        body = w.bodies[i]
        composite = rigid_inertia(w.masses[i], world_moments(w, i), w.zero) + w.child_inertias[i]
        if body.youngest:
            w.child_inertias[body.parent] = 0.0
        w.child_inertias[body.parent] += inertia_from(composite, w.arms[i])
        for k in range(body.first, last_coordinate(body) + 1):
            force, j, last = response(composite, w.axes[k], k < body.first + body.slides), i, k
            while j:
                above = w.bodies[j]
                for other in range(above.first, last + 1):
                    effort = along(w.axes[other], other < above.first + above.slides, force)
                    out[k * count + other] = out[other * count + k] = effort
                force, j = wrench_from(force, w.arms[j]), above.parent
                last = last_coordinate(w.bodies[j])
            out[k * count + k] += w.armature[k]
    return True


@inline
def _is_finite(w: Workspace, values: Number) -> bool:
    total = w.zero
    for k in range(len(values)):
        total += values[k] - values[k]
    return not anywhere(total != 0.0)


@entry
def inverse_dynamics(w: Workspace, given: int, result: int, path: int) -> bool:
    """By the recursive Newton-Euler algorithm. The bodies' accelerations are left in scratch."""
    count = len(w.positions)
    accelerations, out = numbers_at(w, given, count), numbers_at(w, result, count)
    place_bodies(w)
    load_bodies(w)
    for i in range(1, len(w.bodies)):
        body = w.bodies[i]
        added = motion_at(w.added_accelerations[body.parent], w.arms[i])
        for k in range(body.first, last_coordinate(body) + 1):
            added = plus_along(added, w.axes[k], k < body.first + body.slides, accelerations[k])
        w.added_accelerations[i] = added
        w.bias_forces[i] += rigid_force(w.masses[i], w.moments[i], added)
    for i in range(len(w.bodies) - 1, 0, -1):
        body, force = w.bodies[i], w.bias_forces[i]
        for k in range(body.first, last_coordinate(body) + 1):
            effort = along(w.axes[k], k < body.first + body.slides, force)
            out[k] = effort + w.armature[k] * accelerations[k]
        w.bias_forces[body.parent] += wrench_from(force, w.arms[i])
    w.bias_forces[0] = zero_spatial(w.zero)
    return _is_finite(w, accelerations)


@entry
def gravity_forces(w: Workspace, given: int, result: int, path: int) -> bool:
    """Its input must be zero."""
    c = packed(w)
    copy(c.velocities, c.saved)
    fill(c.velocities, 0.0)
    inverse_dynamics(w, given, result, path)
    copy(c.saved, c.velocities)
    return True


@entry
def forward_dynamics(w: Workspace, given: int, result: int, path: int) -> bool:
    """By the articulated-body algorithm, with no law but the armature."""
    c, count = packed(w), len(w.positions)
    efforts = numbers_at(w, given, count)
    place_bodies(w)
    load_bodies(w)
    drop_laws(w)
    for k in range(len(c.positions)):
        c.saved[k], c.tension_inertia[k], c.accelerations[k] = c.tension_inertia[k], 0.0, 0.0
    copy(efforts, w.pushes)
    factor_tree(w)
    accelerate_tree(w)
    copy(c.saved, c.tension_inertia)
    copy(w.accelerations, numbers_at(w, result, count))
    return _is_finite(w, efforts)

"""What IMUs, frame sensors and touch sensors measure, once the present accelerations are solved."""

from __future__ import annotations

from articulated_sim.engine.physics.contact.points import contact_wrench
from articulated_sim.engine.physics.islands import contact_count
from articulated_sim.engine.physics.language import entry, inline, numbers_at, stage, where
from articulated_sim.engine.physics.probe import probe
from articulated_sim.engine.physics.rays.solids import ray_in, through_solid
from articulated_sim.engine.physics.relative_poses import anchor_pose
from articulated_sim.engine.physics.rotations import quaternion
from articulated_sim.engine.physics.spatial import (
    cross,
    motion_at,
    plus_cross,
    put_vec,
    transpose,
    zero_spatial,
)
from articulated_sim.engine.tables.sensors import EVERYWHERE, MOTION_SIZE, TOUCH_SIZE, Ray
from articulated_sim.engine.tables.shapes import POINT
from articulated_sim.engine.tables.workspace import Workspace


@stage
def read_mounts(w: Workspace, result: int) -> None:
    """Write each one's position and twist in the world, its spin, specific force and velocity
    in its own axes, and its quaternion.
    """
    out = numbers_at(w, result, MOTION_SIZE * len(w.mounts))
    for m in range(len(w.mounts)):
        i, pose, first = w.mounts[m].body, anchor_pose(w, w.mounts[m]), MOTION_SIZE * m
        arm, back = w.poses[i].rotation @ w.mounts[m].pose.position, transpose(pose.rotation)
        velocity, spin = motion_at(w.twists[i], arm)
        pushed = motion_at(w.bias_accelerations[i] + w.added_accelerations[i], arm).linear
        felt = plus_cross(pushed, spin, cross(spin, arm)) - w.gravity[0]
        vector, out[first + 21] = quaternion(pose.rotation)
        own = back @ spin, back @ felt, back @ velocity
        for k, v in enumerate((pose.position, velocity, spin, *own, vector)):
            put_vec(out, first + 3 * k, v)


@inline
def _side(w: Workspace, first: int, stop: int, c: int) -> float:
    """Return 1 if a pad has a contact's second shape, -1 if its first, and else 0."""
    side = 0.0
    for k in range(first, stop):
        side += (w.pad_shapes[k] == w.contact_pairs[c].b) - (
            w.pad_shapes[k] == w.contact_pairs[c].a
        )
    return side


@stage
def read_pads(w: Workspace, result: int) -> None:
    """Write each one's force and torque in its own frame, and the sum of its normal forces."""
    out = numbers_at(w, result, MOTION_SIZE * len(w.mounts) + TOUCH_SIZE * len(w.pads))
    for p in range(len(w.pads)):
        pad, total, pressing = w.pads[p], zero_spatial(w.zero), w.zero
        pose = anchor_pose(w, pad.anchor)
        for c in range(contact_count(w)):
            side, force = _side(w, pad.first, pad.stop, c), w.borne_forces[c]
            if side == 0.0:
                continue
            if pad.kind != EVERYWHERE:
                outwards = Ray(w.contacts[c].position, -side * w.contacts[c].normal, 0.0)
                enters, leaves = through_solid(pad.kind, pad.half, ray_in(pose, outwards))
                force = where((enters <= leaves) & (leaves >= 0.0), force, 0.0)
            total += side * contact_wrench(w, c, force, pose.position)
            if w.contact_kinds[c] == POINT:
                pressing += force.x
        first, back = MOTION_SIZE * len(w.mounts) + TOUCH_SIZE * p, transpose(pose.rotation)
        put_vec(out, first, back @ total.linear)
        put_vec(out, first + 3, back @ total.angular)
        out[first + 6] = pressing


@entry
def sense(w: Workspace, given: int, result: int, path: int) -> bool:
    """A query for all mounts, then all pads. It spoils the state, as `probe` does."""
    probe(w)
    if len(w.mounts):
        read_mounts(w, result)
    if len(w.pads):
        read_pads(w, result)
    return True

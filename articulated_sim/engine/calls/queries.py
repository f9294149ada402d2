"""Queries for every world of a batch, a tile at a time. physics/queries.py has their arguments."""

from __future__ import annotations

from articulated_sim.engine.calls.channels import load_tile
from articulated_sim.engine.physics.contact.points import contact_wrench
from articulated_sim.engine.physics.islands import contact_count, is_crowded
from articulated_sim.engine.physics.joint_loads import find_loads
from articulated_sim.engine.physics.language import (
    Integers,
    entry,
    gather,
    inline,
    lane_count,
    numbers_at,
    scatter,
)
from articulated_sim.engine.physics.probe import probe
from articulated_sim.engine.physics.queries import (
    forward_dynamics,
    gravity_forces,
    inverse_dynamics,
    jacobian,
    link_pose,
    link_poses,
    link_velocities,
    mass_matrix,
)
from articulated_sim.engine.physics.relative_poses import anchor_pose
from articulated_sim.engine.physics.sensors import sense
from articulated_sim.engine.physics.spatial import (
    fill,
    put_vec,
    vec_at,
    wrench_from,
)
from articulated_sim.engine.physics.whole_body import (
    centroidal,
    coriolis_matrix,
    inverse_mass_matrix,
    jacobian_rate,
    weigh_bodies,
)
from articulated_sim.engine.tables.records import Number, Spatial
from articulated_sim.engine.tables.workspace import Workspace


@inline
def _put(out: Number, first: int, wrench: Spatial) -> None:
    put_vec(out, first, wrench.linear)
    put_vec(out, first + 3, wrench.angular)


@entry
def centroid(w: Workspace, given: int, result: int, path: int) -> bool:
    """The momentum about the centre of mass, then that centre."""
    _, center, total = weigh_bodies(w)
    out = numbers_at(w, result, 9)
    _put(out, 0, total)
    put_vec(out, 6, center)
    return True


@entry
def contact_wrenches(w: Workspace, given: int, result: int, path: int) -> bool:
    """It spoils the state and the memory, as `probe` does."""
    probe(w)
    out = numbers_at(w, result, 6 * len(w.links))
    fill(out, 0.0)
    for c in range(contact_count(w)):
        for shape, side in (w.contact_pairs[c].a, -1.0), (w.contact_pairs[c].b, 1.0):
            j = w.shapes[shape].link
            wrench = contact_wrench(w, c, w.borne_forces[c], anchor_pose(w, w.links[j]).position)
            _put(out, 6 * j, Spatial(vec_at(out, 6 * j), vec_at(out, 6 * j + 3)) + side * wrench)
    return True


@entry
def joint_loads(w: Workspace, given: int, result: int, path: int) -> bool:
    """What each link's body gets from its parent, as a wrench on that link. It spoils the same."""
    probe(w)
    find_loads(w)
    out = numbers_at(w, result, 6 * len(w.links))
    for j in range(len(w.links)):
        i, pose = w.links[j]
        _put(out, 6 * j, wrench_from(w.child_forces[i], -(w.poses[i].rotation @ pose.position)))
    return True


BULK = (
    link_pose,
    link_poses,
    link_velocities,
    jacobian,
    mass_matrix,
    gravity_forces,
    inverse_dynamics,
    forward_dynamics,
    centroid,
    contact_wrenches,
    joint_loads,
    sense,
    jacobian_rate,
    centroidal,
    coriolis_matrix,
    inverse_mass_matrix,
)


@inline
def _answer(w: Workspace, query: int, given: int, result: int, path: int) -> None:
    """Call ``BULK[query]``."""
    for index, kernel in enumerate(BULK):
        if query == index:
            kernel(w, given, result, path)


@entry
def answer_tiles(
    w: Workspace,
    query: int,
    given: int,
    result: int,
    path: int,
    places: Integers,
    channels: Integers,
    arrays: Integers,
    first_world: int,
    stop_world: int,
) -> bool:
    """Answer a query for the tiles of these worlds, and return whether one was crowded.

    `arrays` has a row for the worlds' inputs and one for their results: the address, the numbers
    for each world, and the bytes of a number.
    """
    inputs, outputs = numbers_at(w, given, arrays[0, 1]), numbers_at(w, result, arrays[1, 1])
    size = arrays[1, 2]
    for world in range(first_world, stop_world, lane_count(w)):
        last = min(stop_world - world, lane_count(w)) - 1
        load_tile(w, places, channels, world, last)
        row, apart = arrays[0, 0] + world * size * len(inputs), size * len(inputs)
        for k in range(len(inputs)):
            inputs[k] = gather(w, row + k * size, apart, last)
        w.contact_count[0] = 0
        _answer(w, query, given, result, path)
        if is_crowded(w):
            return True
        row, apart = arrays[1, 0] + world * size * len(outputs), size * len(outputs)
        for k in range(len(outputs)):
            scatter(w, outputs[k], row + k * size, apart, last)
    return False

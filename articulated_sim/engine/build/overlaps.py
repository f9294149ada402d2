"""The links of one machine that overlap at the start, as the shapes of real robots often do."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from articulated_sim._optional import require
from articulated_sim.engine.build.bodies import Bodies
from articulated_sim.engine.build.colliders import Colliders
from articulated_sim.engine.tables.memory import Memory
from articulated_sim.model.frame import inverse_pose
from articulated_sim.model.model import Model
from articulated_sim.model.poses import start_poses
from articulated_sim.model.touching import Mask, may_overlap

_TOUCHING = 1e-6  # m: shapes that are drawn to touch may overlap by this much in a file's digits


def leave_out_overlaps(
    model: Model, colliders: Colliders, bodies: Bodies, allocate: Callable[..., Memory]
) -> bool:
    """Stop such links from colliding, since they would be thrown apart; return whether any were."""
    if model.contact is None or not colliders.pairs.any():
        return False
    if not (suspects := colliders.pairs & colliders.spread(may_overlap(model))).any():
        return False
    memory = allocate()
    while (count := _search_at_start(memory, model, bodies)) > len(memory.contacts):
        memory = allocate(contacts=count)
    overlapping = _overlapping(memory, count, suspects)
    colliders.leave_out(overlapping)
    return bool(overlapping.any())


def _overlapping(memory: Memory, count: int, suspects: Mask) -> Mask:
    """Return which pairs of links overlap in one of these pairs of shapes."""
    links = memory.shapes["link"]
    pairs = memory.contact_pairs[:count][memory.contacts["gap"][:count] < -_TOUCHING]
    pairs = pairs[(suspects | suspects.T)[pairs["a"], pairs["b"]]]
    found = np.zeros((len(memory.links),) * 2, bool)
    found[links[pairs["a"]], links[pairs["b"]]] = True
    return found | found.T


def _search_at_start(memory: Memory, model: Model, bodies: Bodies) -> int:
    require("llvmlite", purpose="Finding contacts")
    from articulated_sim.engine.compiler.linker import bind
    from articulated_sim.engine.physics.collision.search import search

    poses = start_poses(model)
    for name in model.link_names:
        body, offset = bodies.places[name]
        if body:
            pose = poses[name] @ inverse_pose(offset)
            memory.poses[body] = pose[:3, :3].T, pose[:3, 3]
    return bind(search, memory)()

"""Assemblies: the bodies that joints, couplings and loops hold together. Contacts join them."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.build.bodies import Bodies
from articulated_sim.engine.tables.memory import item_dtype
from articulated_sim.engine.tables.records import MOVED, TREE, Assembly
from articulated_sim.model.joint import JointType

Tables = Mapping[str, NDArray[Any]]


def _ties(tables: Tables) -> Iterator[Sequence[int]]:
    """Yield the sets of bodies that a row loads, or that a plane may press on each other."""
    for row in tables["rows"]:
        yield tables["row_bodies"][row["first_body"] : row["stop_body"]].tolist()
    # Worlds in SIMD lanes share their islands, so those must not depend on what touches.
    for pair in tables["plane_pairs"].tolist():
        yield tables["shapes"]["body"][list(pair)].tolist()


def _body_assemblies(bodies: Bodies, roles: Sequence[float], tables: Tables) -> list[int]:
    roots = [0]
    for index, draft in enumerate(bodies.drafts[1:], 1):
        moves = any(roles[k] == TREE for k in draft.coordinates)
        roots.append(roots[draft.mount.body] or index * moves)
    for tie in _ties(tables):
        if len(joined := {roots[body] for body in tie} - {0}) > 1:
            roots = [min(joined) if root in joined else root for root in roots]
    numbers = {root: number for number, root in enumerate(sorted(set(roots)))}
    return [numbers[root] for root in roots]


def _leaves_first(bodies: Bodies) -> list[int]:
    """Return the bodies in an order in which each comes right after all that it carries."""
    children: list[list[int]] = [[] for _ in bodies.drafts]
    for index, draft in enumerate(bodies.drafts[1:], 1):
        children[draft.mount.body].append(index)
    order, waiting = [], [0]
    while waiting:
        order.append(waiting.pop())
        waiting += children[order[-1]]
    return order[:0:-1]


def assembly_tables(bodies: Bodies, roles: Sequence[float], tables: Tables) -> dict[str, Any]:
    """Return the tables of assemblies, given those of rows and shapes. The first is the scenery."""
    owners, drafts = _body_assemblies(bodies, roles, tables), bodies.drafts
    members: list[list[int]] = [[] for _ in range(max(owners) + 1)]
    roots, floats = [0] * len(members), [True] * len(members)
    by_coordinate, drifting, row_numbers = np.zeros((3, len(roles)), np.int64)
    for index in _leaves_first(bodies):
        draft, owner = drafts[index], owners[index]
        members[owner] += [k for k in reversed(draft.coordinates) if roles[k] != MOVED]
        if owner and not owners[draft.mount.body]:
            loose = draft.slides == 3 and (not draft.joint or draft.joint.type is JointType.FREE)
            roots[owner], floats[owner] = index, floats[owner] and loose
            drifting[draft.first : draft.first + draft.slides] = 1
    for relative in tables["relative_poses"]:
        ends = [owners[relative[end]["body"]] for end in ("parent", "child")]
        floats[max(ends)] &= min(ends) > 0
    row_numbers -= 1
    for number, (row, tie) in enumerate(zip(tables["rows"], _ties(tables), strict=False)):
        members[max((owners[body] for body in tie), default=0)].append(row["coordinate"])
        row_numbers[row["coordinate"]] = number
    for number, own in enumerate(members):
        by_coordinate[own] = number
    stops = np.cumsum([0, *map(len, members)]).tolist()
    records = [*zip(stops[:-1], stops[1:], roots, floats, strict=True)]
    return {
        "assemblies": np.array(records, item_dtype(Assembly)),
        "assembly_coordinates": np.array([k for own in members for k in own], np.int64),
        "body_assemblies": np.array(owners, np.int64),
        "coordinate_assemblies": by_coordinate,
        "drifting": drifting,
        "row_numbers": row_numbers,
    }

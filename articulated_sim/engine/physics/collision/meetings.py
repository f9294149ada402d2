"""Which kinds of shape can meet in a workspace, so that only their stages are compiled."""

from __future__ import annotations

from typing import Any

import numpy as np

from articulated_sim.engine.tables.shapes import BOX, HULL, MESH, is_round


def _solid_kinds(w: Any) -> set[tuple[int, int]]:
    """Return the kinds (a, b) of the pairs of solids that may touch, with a <= b."""
    if not len(w.solids):
        return set()
    kinds, bits, pairs = w.shapes["kind"], w.allowed.reshape(len(w.solids), -1), set()
    for a in set(kinds[w.solids].tolist()):
        words = np.bitwise_or.reduce(bits[kinds[w.solids] == a])
        partners = np.unpackbits(words.view(np.uint8), count=len(kinds), bitorder="little")
        pairs |= {(min(a, b), max(a, b)) for b in set(kinds[partners != 0].tolist())}
    return pairs


def solids_meet(w: Any) -> bool:
    return len(w.solids) > 0


def rounds_meet(w: Any) -> bool:
    return any(is_round(*pair) for pair in _solid_kinds(w))


def boxes_meet(w: Any) -> bool:
    return (BOX, BOX) in _solid_kinds(w)


def convex_shapes_meet(w: Any) -> bool:
    return not all(is_round(*pair) for pair in _solid_kinds(w))


def meshes_meet(w: Any) -> bool:
    return any(second >= MESH for _, second in _solid_kinds(w))


def hulls_meet_planes(w: Any) -> bool:
    return bool((w.shapes["kind"][w.plane_pairs["b"]] == HULL).any())

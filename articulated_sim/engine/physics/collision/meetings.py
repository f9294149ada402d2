"""Which kinds of shape can meet in a workspace, so that only their stages are compiled."""

from __future__ import annotations

from typing import Any

import numpy as np

from articulated_sim.engine.tables.shapes import BOX, CAPSULE, HULL, SPHERE


def _solid_kinds(w: Any) -> set[tuple[int, int]]:
    """Return the kinds (a, b) of the pairs of solids that may touch, with a <= b."""
    kinds = w.shapes["kind"]
    bits = w.allowed.reshape(len(kinds), -1)
    pairs = set()
    for a in set(kinds.tolist()):
        words = np.bitwise_or.reduce(bits[kinds == a])
        partners = np.unpackbits(words.view(np.uint8), count=len(kinds), bitorder="little")
        pairs |= {(a, b) for b in kinds[partners != 0].tolist()}
    return pairs


def _is_round(a: int, b: int) -> bool:
    return b <= CAPSULE or (a == SPHERE and b != HULL)


def rounds_meet(w: Any) -> bool:
    return any(_is_round(*pair) for pair in _solid_kinds(w))


def boxes_meet(w: Any) -> bool:
    return (BOX, BOX) in _solid_kinds(w)


def convex_shapes_meet(w: Any) -> bool:
    return not all(_is_round(*pair) for pair in _solid_kinds(w))


def hulls_meet_planes(w: Any) -> bool:
    return bool((w.shapes["kind"][w.plane_pairs["b"]] == HULL).any())

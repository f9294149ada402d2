"""A walk through one of the trees of build/trees.py that takes the nearer child first."""

from __future__ import annotations

import math
from typing import Any

from articulated_sim.engine.physics.language import anywhere, inline, trailing_zeros
from articulated_sim.engine.tables.records import Span
from articulated_sim.engine.tables.workspace import Workspace


@inline
def walk(w: Workspace, nodes: Any, tree: Span, nearness: Any, visit: Any, given: Any) -> None:
    """Call ``visit(w, leaf, given)`` wherever ``nearness(w, bounds, given)`` is finite.

    The stack is a bit for each level, which says that a sibling is still to come.
    """
    leaves, node, waiting = (tree.stop - tree.first) // 2, 1, 0
    while True:
        if node < leaves:
            a = nearness(w, nodes[tree.first + 2 * node], given)
            b = nearness(w, nodes[tree.first + 2 * node + 1], given)
            left, right = anywhere(a < math.inf), anywhere(b < math.inf)
            if left | right:
                behind = anywhere((b < a) & (a < math.inf))
                node, waiting = 2 * node + (behind | (not left)), 2 * waiting + (left & right)
                continue
        else:
            visit(w, node - leaves, given)
        if not waiting:
            return
        up = trailing_zeros(waiting)
        node, waiting = (node >> up) ^ 1, (waiting >> up) ^ 1

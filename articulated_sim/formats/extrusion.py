"""A polygon, pulled up into a solid."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim import _limits as limits
from articulated_sim.errors import ModelError
from articulated_sim.model.rotations import Array
from articulated_sim.model.triangles import TriangleMesh, indexed


def extruded(outline: ArrayLike, height: float) -> TriangleMesh:
    """Return the prism from z = 0 to `height` over a simple polygon (n, 2), in either sense."""
    points = np.reshape(outline, (-1, 2)).astype(float)
    limits.CORNERS.check(len(points), "an outline")
    points = points[(points != np.roll(points, 1, axis=0)).any(axis=1)]
    if not (area := _turn(np.zeros(2), points, np.roll(points, -1, axis=0)).sum()) or height <= 0:
        raise ModelError("an outline encloses nothing. Give three or more points, and a height.")
    points, count = points[:: 1 if area > 0 else -1], len(points)
    cap, here = np.array(_ears(points)), np.arange(count)
    after = np.roll(here, -1)
    walls = np.c_[here, after, after + count, here, after + count, here + count].reshape(-1, 3)
    vertices = np.c_[np.tile(points, (2, 1)), np.repeat([0.0, height], count)]
    return indexed(vertices, np.concatenate([cap[:, ::-1], cap + count, walls]), None)


def _turn(a: Array, b: Array, c: Array) -> Array:
    """Return twice the signed area of triangles."""
    first, second = b - a, c - a
    return first[..., 0] * second[..., 1] - first[..., 1] * second[..., 0]


def _ears(points: Array) -> list[list[int]]:
    """Cut off, one by one, the corners whose triangles hold no other point."""
    left, triangles, misses = list(range(len(points))), [], 0
    while len(left) > 3:
        a, b, c = points[left[:3]]
        rest = points[left[3:]]
        covered = np.min([_turn(a, b, rest), _turn(b, c, rest), _turn(c, a, rest)], axis=0) >= 0
        if _turn(a, b, c) == 0 or (_turn(a, b, c) > 0 and not covered.any()):
            triangles.append(left[:3])
            del left[1]
            misses = 0
        elif (misses := misses + 1) > len(left):
            raise ModelError("an outline crosses itself. Give its points in their order round it.")
        left.append(left.pop(0))
    return [*triangles, left]

"""Sorting in place."""

from __future__ import annotations

from typing import Any

from articulated_sim.engine.physics.language import inline

_GAPS = (1750, 701, 301, 132, 57, 23, 10, 4, 1)  # Ciura, 2001


@inline
def sort_by_keys(items: Any, keys: Any, first: int, stop: int) -> None:
    """Sort that part of two tables by the second, by Shell's method."""
    for index in range(len(_GAPS)):
        gap = _GAPS[index]
        for k in range(first + gap, stop):
            place, item, key = k, items[k], keys[k]
            while place >= first + gap and keys[place - gap] > key:
                items[place], keys[place] = items[place - gap], keys[place - gap]
                place -= gap
            items[place], keys[place] = item, key

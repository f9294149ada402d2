"""The colours of what rays have hit: matt surfaces in a fixed light, with no shadows."""

from __future__ import annotations

from weakref import WeakKeyDictionary

import numpy as np

from articulated_sim.engine.build.sights import Sight
from articulated_sim.engine.sensing.rays import Block
from articulated_sim.model.rotations import Array

SKY = (0.7, 0.7, 0.7)
_SUN = np.array([0.48, 0.36, 0.8])  # towards it; it lights each side of a box differently
_AMBIENT, _DIRECT = 0.65, 0.35
_COLORS: WeakKeyDictionary[Sight, Array] = WeakKeyDictionary()


def colors_of(block: Block) -> Array:
    """Return red, green and blue from 0 to 1, for each ray."""
    sight = block.sight
    if sight not in _COLORS:
        own = [piece.color[:3] for piece in sight.pieces]
        _COLORS[sight] = np.array([*own, np.divide(SKY, _AMBIENT)])  # a miss has no normal
    colors = _COLORS[sight].take(block.shapes, axis=0)
    colors *= (_AMBIENT + block.normals @ (_DIRECT * _SUN))[..., None]
    return colors

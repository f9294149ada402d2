"""The colours of what rays have hit: matt surfaces in a fixed light, with no shadows."""

from __future__ import annotations

import warnings
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim._optional import require
from articulated_sim.engine.build.sights import Sight
from articulated_sim.engine.sensing.rays import Hits
from articulated_sim.errors import MissingDependencyError
from articulated_sim.model.rotations import Array

_SKY = 0.7  # a grey
_SUN = np.array([0.48, 0.36, 0.8])  # towards it; it lights each side of a box differently
_AMBIENT, _DIRECT = 0.65, 0.35
_WIDEST = 2048  # pixels that are kept of a texture


def colors_of(hits: Hits, sight: Sight) -> Array:
    """Return red, green and blue from 0 to 1, for each ray."""
    shapes = hits.spots[..., 0].astype(np.intp)
    palette = np.vstack([sight.colors, np.full(3, _SKY / _AMBIENT)])  # a miss has no normal
    colors = palette.take(shapes, axis=0)
    present = np.flatnonzero(np.bincount(shapes.ravel() + 1) if sight.textures else []) - 1
    for shape in sight.textures.keys() & present:
        texture, first, faces = sight.textures[shape]
        if (pixels := _pixels(texture.image)) is not None:
            _, triangles, u, v = hits.spots[seen := shapes == shape].T
            corners = texture.corners[faces[triangles.astype(int) - first]]
            across, up = np.einsum("cr,rcx->xr", [1 - u - v, u, v], corners) % 1.0
            rows, columns = (1 - up) * len(pixels), across * pixels.shape[1]
            places = rows.astype(int) % len(pixels), columns.astype(int) % pixels.shape[1]
            colors[seen] = pixels[places] / 255
    colors *= (_AMBIENT + hits.normals @ (_DIRECT * _SUN))[..., None]
    return colors


@lru_cache(maxsize=64)
def _pixels(source: Any) -> NDArray[np.uint8] | None:
    try:
        images = require("PIL.Image", purpose="Showing a texture", extra="textures")
        try:
            image = source.open(images).convert("RGB")
        except images.DecompressionBombError as error:
            raise OSError(error) from None
    except (MissingDependencyError, OSError, SyntaxError) as error:
        warnings.warn(f"A camera shows a texture as plain. {error}", RuntimeWarning, stacklevel=2)
        return None
    image.thumbnail((_WIDEST, _WIDEST))
    return np.asarray(image)

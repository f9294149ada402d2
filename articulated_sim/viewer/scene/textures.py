"""Images as a browser takes them."""

from __future__ import annotations

import base64
import io
import math
import os
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from articulated_sim._optional import require
from articulated_sim.errors import ModelError
from articulated_sim.model.rotations import Array
from articulated_sim.model.triangles import Picture

_LARGEST = 1024  # pixels each way; a link is seldom drawn larger
_MOST_PIXELS = 8192**2  # of a file


def texture_uri(picture: Picture) -> str:
    """Return a texture's image as a data URI.

    Raises:
        ModelError: If it is missing or cannot be read.
    """
    if not isinstance(file := picture.source, Path):
        return _fitted(picture, "The mesh's texture")
    if not os.path.isfile(file):
        raise ModelError(f"The texture {file} was not found. Correct its name.")
    return _from_file(file, (file.stat().st_mtime_ns, file.stat().st_size))


@lru_cache(maxsize=64)
def _from_file(path: Path, stamp: object) -> str:
    return _fitted(Picture(path), f"The texture {path}")


def _fitted(picture: Picture, label: str) -> str:
    """WebGL repeats and filters only images whose sides are powers of two."""
    images = require("PIL.Image", purpose="Drawing a texture", extra="notebook")
    try:
        image = picture.open(images)
        if image.width * image.height > _MOST_PIXELS:
            raise ModelError(f"{label} has {image.width} by {image.height} pixels. Scale it down.")
        sides = [min(2 ** math.ceil(math.log2(side)), _LARGEST) for side in image.size]
        return data_uri(image.convert("RGB").resize(sides), "jpeg", quality=88)
    except (OSError, SyntaxError, ValueError, images.DecompressionBombError) as error:
        if isinstance(error, ModelError):
            raise
        raise ModelError(f"{label} cannot be read ({error}). Save it as PNG.") from None


def chequered(vertices: Array) -> tuple[str, Array]:
    """Return faint squares, which show a terrain's slopes, and each vertex's place on them."""
    images = require("PIL.Image", purpose="Drawing a terrain", extra="notebook")
    squares = np.kron([[255, 238], [238, 255]], np.ones((64, 64))).astype(np.uint8)
    side = 2.0 ** round(math.log2(max(np.ptp(vertices[:, :2], axis=0).max(), 1e-6) / 32))
    return data_uri(images.fromarray(squares), "png"), vertices[:, :2] / (2 * min(side, 1.0))


def data_uri(image: Any, kind: str, **options: Any) -> str:
    """Return one of Pillow's images in a format such as "png"."""
    image.save(data := io.BytesIO(), kind, **options)
    return f"data:image/{kind};base64,{base64.b64encode(data.getvalue()).decode()}"

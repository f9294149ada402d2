"""Images as a browser takes them, and where they lie on a shape."""

from __future__ import annotations

import base64
import io
import math
import os
from functools import lru_cache
from typing import Any

import numpy as np

from articulated_sim._optional import require
from articulated_sim.errors import ModelError
from articulated_sim.model.rotations import Array
from articulated_sim.model.triangles import TriangleMesh

_LARGEST = 1024  # pixels each way; a link is seldom drawn larger
_MOST_PIXELS = 8192**2  # of a file


def texture_uri(image: Any) -> str:
    """Return an image file, or one of Pillow's images, as a data URI.

    Raises:
        ModelError: If it is missing or cannot be read.
    """
    if not isinstance(image, str):
        return _fitted(image, "The mesh's texture")
    if not os.path.isfile(image):
        raise ModelError(f"The texture {image} was not found. Correct its name.")
    status = os.stat(image)
    return _from_file(image, (status.st_mtime_ns, status.st_size))


@lru_cache(maxsize=64)
def _from_file(path: str, stamp: object) -> str:
    return _fitted(path, f"The texture {path}")


def _fitted(source: Any, label: str) -> str:
    """WebGL repeats and filters only images whose sides are powers of two."""
    images = require("PIL.Image", purpose="Drawing a texture", extra="notebook")
    try:
        image = images.open(source) if isinstance(source, str) else source
        if image.width * image.height > _MOST_PIXELS:
            raise ModelError(f"{label} has {image.width} by {image.height} pixels. Scale it down.")
        sides = [min(2 ** math.ceil(math.log2(side)), _LARGEST) for side in image.size]
        return data_uri(image.convert("RGB").resize(sides), "jpeg", quality=88)
    except (OSError, SyntaxError, ValueError, images.DecompressionBombError) as error:
        if isinstance(error, ModelError):
            raise
        raise ModelError(f"{label} cannot be read ({error}). Save it as PNG.") from None


def data_uri(image: Any, kind: str, **options: Any) -> str:
    """Return one of Pillow's images in a format such as "png"."""
    image.save(data := io.BytesIO(), kind, **options)
    return f"data:image/{kind};base64,{base64.b64encode(data.getvalue()).decode()}"


def box_mapping(mesh: TriangleMesh) -> Array:
    """Return places (faces, 3, 2) that stretch an image upright over each side of a mesh's box."""
    low, size = mesh.vertices.min(axis=0), np.ptp(mesh.vertices, axis=0)
    corners = ((mesh.vertices - low) / np.where(size > 0, size, 1))[mesh.faces]
    a, b, c = corners.transpose(1, 0, 2)
    normals = np.cross(b - a, c - a)
    facing = abs(normals).argmax(axis=1)
    places = np.take_along_axis(corners, np.array([(1, 2), (0, 2), (0, 1)])[facing, None], axis=2)
    # Seen from behind, the image would be mirrored.
    behind = normals[np.arange(len(facing)), facing] * np.where(facing == 1, -1, 1) < 0
    places[behind, :, 0] = 1 - places[behind, :, 0]
    return places

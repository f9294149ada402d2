"""The triangles in a mesh file."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim._encoding import to_utf8
from articulated_sim._optional import require
from articulated_sim.errors import ArticulationError, ModelError
from articulated_sim.model.triangles import (
    Color,
    Picture,
    Texture,
    TriangleMesh,
    corners_of,
    flipped,
    from_stl,
    indexed,
    is_closed,
    stl_count,
    transformed,
)


@lru_cache(maxsize=64)
def read_mesh_file(path: str, stamp: object) -> tuple[TriangleMesh, ...]:
    """Read a file; `stamp` keeps an edited one from being answered out of the cache."""
    cure = "Export it again as STL, DAE, OBJ or GLB."
    if (reader := _READERS.get(Path(path).suffix.lower())) is None:
        raise ModelError(f"The mesh {path} is of a kind that is not read. {cure}")
    parts, count = [], 0
    try:
        for part in reader(limits.read_bytes(path, f"The mesh {path}"), path):
            limits.TRIANGLES.check(count := count + len(part.faces), f"The mesh {path}")
            parts += [part] if len(part.faces) else []
    except ArticulationError:
        raise
    except Exception as error:  # the libraries raise whatever a damaged file trips them into
        raise ModelError(f"The mesh {path} cannot be read ({error}). {cure}") from error
    if not parts:
        raise ModelError(f"The mesh {path} holds no triangles. {cure}")
    if not all(np.isfinite(part.vertices).all() for part in parts):
        raise ModelError(f"The mesh {path} has a vertex that is not finite. {cure}")
    if np.linalg.det(corners := corners_of(parts)).sum() < 0 and is_closed(corners):  # inside out
        parts = [flipped(part) for part in parts]
    return tuple(parts)


def _stl_parts(data: bytes, path: str) -> Iterator[TriangleMesh]:
    """A binary STL is one array, and importing trimesh takes longer than reading hundreds."""
    if (count := stl_count(data)) is None:
        yield from _text_parts(data, path)
    else:
        limits.TRIANGLES.check(count, f"The mesh {path}")
        yield from_stl(data)


def _text_parts(data: bytes, path: str) -> Iterator[TriangleMesh]:
    text = to_utf8(data)
    limits.TRIANGLES.check(text.count(b"\nf ") + text.count(b"endfacet"), f"The mesh {path}")
    return _trimesh_parts(text, path)


def _trimesh_parts(data: bytes, path: str) -> Iterator[TriangleMesh]:
    trimesh = require("trimesh", purpose="Reading a mesh")

    class Beside(trimesh.resolvers.FilePathResolver):  # type: ignore[name-defined]
        def get(self, name: str) -> bytes:
            content = super().get(name)
            return to_utf8(content) if name.lower().endswith(".mtl") else content

    scene = trimesh.load(
        io.BytesIO(data),
        Path(path).suffix.lower()[1:],
        Beside(path),
        force="scene",
        split_objects=True,
        split_groups=True,
    )
    for node in scene.graph.nodes_geometry:
        transform, name = scene.graph[node]
        if isinstance(mesh := scene.geometry[name], trimesh.Trimesh):
            part = indexed(mesh.vertices, mesh.faces, _trimesh_color(mesh.visual))
            # trimesh gives each material of a glTF mesh a node of its own, below the real one.
            split = mesh.metadata.get("from_gltf_primitive")
            owner = scene.graph.transforms.parents[node] if split else node
            part = replace(part, name=str(owner), texture=_trimesh_texture(mesh))
            yield transformed(part, transform)


def _trimesh_image(visual: Any) -> Any:
    material = getattr(visual, "material", None)
    return getattr(material, "image", None) or getattr(material, "baseColorTexture", None)


def _trimesh_texture(mesh: Any) -> Texture | None:
    image, places = _trimesh_image(mesh.visual), getattr(mesh.visual, "uv", None)
    if not image or (image.size == (2, 2) and len(image.getcolors()) == 1 and not image.format):
        return None  # trimesh makes up a plain one where the file's is missing
    if places is None or np.shape(places) != (len(mesh.vertices), 2):
        return None
    return Texture(
        Picture(image), np.nan_to_num(np.asarray(places)[mesh.faces], posinf=0, neginf=0)
    )


def _trimesh_color(visual: Any) -> Color | None:
    if visual.kind in ("face", "vertex"):
        return _color(visual.main_color / 255)
    if _trimesh_image(visual):
        return None  # the factor only tints the texture
    material = getattr(visual, "material", None)
    rgba = getattr(material, "baseColorFactor", getattr(material, "diffuse", None))
    return None if rgba is None else _color(rgba / 255)


def _collada_parts(data: bytes, path: str) -> Iterator[TriangleMesh]:
    """Apply the node transforms and the unit, and ignore the up axis, as ROS does."""
    collada = require("collada", purpose="Reading a DAE mesh")
    text = re.sub(rb"\A\s*<\?xml[^>]*>", b"", to_utf8(data))  # which may name the old encoding
    if b"<!ENTITY" in text:
        raise ModelError(f"The mesh {path} declares XML entities. Export it again without.")
    # A missing texture or an unsupported effect must not cost the triangles.
    document = collada.Collada(io.BytesIO(text), ignore=[collada.DaeError])
    unit = np.diag([document.assetInfo.unitmeter or 1.0] * 3 + [1.0])
    scenes = [document.scene] if document.scene else list(document.scenes)[:1]

    @cache
    def size(node: Any) -> int:
        return 1 + sum(map(size, getattr(node, "children", ())))

    limits.OBJECTS.check(sum(size(x) for scene in scenes for x in scene.nodes), f"The mesh {path}")
    for instance in (bound for scene in scenes for bound in scene.objects("geometry")):
        for bound in instance.primitives():
            primitive = bound.original
            if hasattr(primitive, "triangleset"):
                primitive = primitive.triangleset()
            if isinstance(primitive, collada.triangleset.TriangleSet) and len(primitive):
                diffuse = bound.material.effect.diffuse if bound.material else None
                color = _color(diffuse) if isinstance(diffuse, tuple) else None
                part = indexed(primitive.vertex, primitive.vertex_index, color)
                part = replace(
                    part, texture=_collada_texture(primitive, diffuse, Path(path).parent)
                )
                yield transformed(part, unit @ instance.matrix)


def _collada_texture(primitive: Any, diffuse: Any, folder: Path) -> Texture | None:
    name = diffuse.sampler.surface.image.path if hasattr(diffuse, "sampler") else None
    if not (name and primitive.texcoordset):
        return None
    # Exporters write their own machine's paths, and Gazebo keeps textures in a folder apart.
    named = Path(unquote(name.strip()).removeprefix("file://").replace("\\", "/"))
    files = folder / named, folder / named.name, folder.parent / "materials/textures" / named.name
    file = next(filter(os.path.isfile, files), files[0])
    places = primitive.texcoordset[0][primitive.texcoord_indexset[0]][..., :2]
    return Texture(Picture(file), np.nan_to_num(places, posinf=0, neginf=0))


def _color(values: Sequence[float]) -> Color:
    red, green, blue, opacity = (min(max(float(x), 0.0), 1.0) for x in (*values, 1.0)[:4])
    return red, green, blue, opacity


_READERS = {
    ".stl": _stl_parts,
    ".dae": _collada_parts,
    ".obj": _text_parts,
    ".off": _text_parts,
    ".gltf": _text_parts,
    ".glb": _trimesh_parts,
    ".ply": _trimesh_parts,
}

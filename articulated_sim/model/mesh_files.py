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
    TriangleMesh,
    corners_of,
    from_stl,
    indexed,
    inside_out,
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
        parts = [inside_out(part) for part in parts]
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
            if (uv := getattr(mesh.visual, "uv", None)) is not None and len(uv) == len(
                mesh.vertices
            ):
                part = replace(
                    part, uv=np.asarray(uv)[mesh.faces], image=_trimesh_image(mesh.visual)
                )
            # trimesh gives each material of a glTF mesh a node of its own, below the real one.
            split = mesh.metadata.get("from_gltf_primitive")
            owner = scene.graph.transforms.parents[node] if split else node
            yield transformed(replace(part, name=str(owner)), transform)


def _trimesh_color(visual: Any) -> Color | None:
    if visual.kind in ("face", "vertex"):
        return _color(visual.main_color / 255)
    material = getattr(visual, "material", None)
    if getattr(material, "image", None) or getattr(material, "baseColorTexture", None):
        return None  # the factor only tints the texture, and would be a poor stand-in for it
    rgba = getattr(material, "baseColorFactor", getattr(material, "diffuse", None))
    return None if rgba is None else _color(rgba / 255)


def _trimesh_image(visual: Any) -> Any:
    material = visual.material
    image = getattr(material, "image", None) or getattr(material, "baseColorTexture", None)
    return image if image and image.size != (2, 2) else None  # trimesh's own stand-in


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
                if primitive.texcoordset:
                    uv = primitive.texcoordset[0][primitive.texcoord_indexset[0]]
                    part = replace(part, uv=uv, image=_collada_image(diffuse, Path(path).parent))
                yield transformed(part, unit @ instance.matrix)


def _collada_image(diffuse: Any, folder: Path) -> str | None:
    """Exporters write their own machine's paths, and Gazebo keeps textures in a folder apart."""
    if not hasattr(diffuse, "sampler") or not (given := diffuse.sampler.surface.image.path):
        return None
    named = Path(unquote(given.strip()).removeprefix("file://").replace("\\", "/"))
    places = folder / named, folder / named.name, folder / "../materials/textures" / named.name
    return os.path.normpath(next(filter(os.path.isfile, places), places[0]))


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

"""The solids, lights, floor and camera: recipes for three.js, in a notebook and a page alike."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from articulated_sim.viewer.scene.stage import LOOK, Lamp
from articulated_sim.viewer.scene.surfaces import Surface

Recipe = dict[str, Any]


def _new(kind: str, *arguments: Any, **properties: Any) -> Recipe:
    return {"kind": kind, "arguments": arguments, "properties": properties}


def camera() -> Recipe:
    """Return the camera, which the browser aims."""
    return _new("PerspectiveCamera", LOOK.field_of_view, 1, LOOK.near, LOOK.far, up=(0, 0, 1))


def lights() -> list[Recipe]:
    """Return the even light, and the lamps."""
    sky = _new("HemisphereLight", LOOK.sky, LOOK.ground, position=(0, 0, 1))
    return [sky, *map(_light, LOOK.lamps)]


def floor() -> Recipe:
    """Return the square on which floor.js paints the grid and the shadows."""
    square = _new("PlaneBufferGeometry", 2 * LOOK.reach, 2 * LOOK.reach)
    paint = _new("MeshLambertMaterial", transparent=True, depthWrite=False)
    return _new("Mesh", square, paint, receiveShadow=True, renderOrder=-1)


def meshes(surfaces: Iterable[Surface], *, on_top: bool = False) -> list[Recipe]:
    """Return a mesh for each surface. Those `on_top` win where others lie in the same place."""
    materials: dict[tuple[float, str, bool], Recipe] = {}
    made = []
    for surface in surfaces:
        attributes = {
            "position": _new("BufferAttribute", surface.vertices, normalized=False),
            "normal": _new("BufferAttribute", surface.normals, normalized=False),
            "color": _new("BufferAttribute", surface.colors, normalized=True),
            "index": _new("BufferAttribute", surface.faces, normalized=False),
        }
        if surface.image:
            attributes["uv"] = _new("BufferAttribute", surface.uv, normalized=False)
        look = surface.opacity, surface.image, surface.is_ground
        made.append(
            _new(
                "Mesh",
                _new("BufferGeometry", attributes=attributes),
                materials.setdefault(look, _material(*look, on_top)),
                name=surface.role,
                castShadow=surface.opacity > 0 and not surface.is_ground,
                receiveShadow=surface.opacity == 1 and surface.is_ground,
            )
        )
    return made


def _light(lamp: Lamp) -> Recipe:
    half = LOOK.reach
    view = _new("OrthographicCamera", -half, half, half, -half, 0, 3 * half)
    return _new(
        "DirectionalLight",
        "white",
        lamp.intensity,
        position=lamp.position,
        target=_new("Object3D"),
        castShadow=lamp.shadows,
        shadow=_new("DirectionalLightShadow", camera=view, mapSize=(1024, 1024)),
    )


def _material(opacity: float, image: str, matt: bool, on_top: bool) -> Recipe:
    repeated = dict.fromkeys(("wrapS", "wrapT"), "RepeatWrapping")
    texture = {"map": _new("ImageTexture", image, encoding="GammaEncoding", **repeated)}
    return _new(
        "MeshStandardMaterial",
        vertexColors="VertexColors",
        side="DoubleSide",
        roughness=1.0 if matt else LOOK.roughness,
        metalness=LOOK.metalness,
        opacity=opacity,
        transparent=opacity < 1,
        depthWrite=opacity == 1,
        polygonOffset=on_top,
        polygonOffsetFactor=-1,
        polygonOffsetUnits=-1,
        **(texture if image else {}),
    )

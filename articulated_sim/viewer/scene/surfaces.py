"""What is drawn for each link: its shapes, merged into as few surfaces as can be."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from articulated_sim.errors import ArticulationError
from articulated_sim.model.appearance import painted_meshes
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.ground import GROUND
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.model.scenery import unmoved_links
from articulated_sim.model.shapes import HeightField, Mesh, Plane, Shape
from articulated_sim.model.triangles import Color, TriangleMesh
from articulated_sim.viewer.scene.shading import mapped, shaded
from articulated_sim.viewer.scene.skeleton import skeleton
from articulated_sim.viewer.scene.textures import chequered, texture_uri

GAMMA = 2.2
_PLANE_OPACITY = 0.15  # the grid and the shadows show through
_COLLISION_COLOR = (1.0, 0.62, 0.1, 0.45)
_VALLEY, _SUMMIT = np.array([(0.58, 0.68, 0.62), (0.93, 0.89, 0.78)])

Role = Literal["solid", "fixed", "plane", "terrain"]


@dataclass(frozen=True, eq=False)
class Surface:
    """Triangles that move with one link, in that link's frame.

    Attributes:
        link: Its index in `Model.link_names`.
        opacity: From 0 to 1.
        vertices: Shape (n, 3) [m].
        normals: Shape (n, 3).
        colors: In linear light, from 0 to 65535, shape (n, 3).
        faces: Three vertex indices for each triangle, flat.
        uv: Where each vertex lies on `image`, shape (n, 2); empty if there is none.
        image: A texture as a data URI, or "".
        role: A plane and a terrain are not framed, and cast no shadow. What is "fixed" is a solid
            that no force moves.
    """

    link: int
    opacity: float
    vertices: NDArray[np.float32]
    normals: NDArray[np.float32]
    colors: NDArray[np.uint16]
    faces: NDArray[np.uint32]
    uv: NDArray[np.float32]
    image: str
    role: Role

    @property
    def is_ground(self) -> bool:
        """Whether it is a plane or a terrain."""
        return self.role in ("plane", "terrain")


def link_surfaces(model: Model, link_poses: Array) -> tuple[list[Surface], list[Finding]]:
    """Return what to draw, and a finding for each shape that cannot be drawn.

    A link shows its visuals, else its collision shapes, else a stand-in.
    """
    findings: list[Finding] = []
    drawn = [
        _surfaces(index, link, link.visuals, findings)
        or _surfaces(index, link, link.collisions, findings)
        for index, link in enumerate(model.links)
    ]
    # Among real shapes, a bare and light link is only a frame. In a skeleton it fills a gap.
    all_bare = all(surface.is_ground for surfaces in drawn for surface in surfaces)
    light = 0.02 * model.total_mass
    bare = {
        index: link
        for index, link in enumerate(model.links)
        if not drawn[index]
        and (all_bare or link.visuals or link.collisions or link.inertia.mass > light)
    }
    stand_ins = skeleton(model, link_poses) if bare else {}
    for index, link in bare.items():
        drawn[index] = _surfaces(index, link, stand_ins[link.name], findings)
    if bare:
        names = ", ".join(link.name for link in bare.values())
        message = f"These links have no shape to draw, and are shown as a skeleton: {names}."
        findings.append(Finding("stand_in", Severity.INFO, model.name, message))
    return _with_fixed(model, [x for link in drawn for x in link]), list(dict.fromkeys(findings))


def collision_surfaces(model: Model) -> tuple[list[Surface], list[Finding]]:
    """Return the collision shapes, all see-through, and a finding for each that cannot be drawn."""
    surfaces: list[Surface] = []
    findings: list[Finding] = []
    for index, link in enumerate(model.links):
        surfaces += _surfaces(index, link, link.collisions, findings, _COLLISION_COLOR)
    return _with_fixed(model, surfaces), findings


def _with_fixed(model: Model, surfaces: list[Surface]) -> list[Surface]:
    fixed = set(map(model.link_index, unmoved_links(model)))
    return [
        replace(x, role="fixed") if x.link in fixed and not x.is_ground else x for x in surfaces
    ]


def _surfaces(
    index: int,
    link: Link,
    shapes: Iterable[Shape],
    findings: list[Finding],
    color: Color | None = None,
) -> list[Surface]:
    alike: dict[tuple[object, ...], list[Surface]] = defaultdict(list)

    def image_of(mesh: TriangleMesh) -> str:
        try:
            return texture_uri(mesh.texture.image) if mesh.texture and not color else ""
        except ArticulationError as error:
            findings.append(Finding("texture_not_drawn", Severity.INFO, link.name, str(error)))
            return ""

    for shape in shapes:
        try:
            for piece in _pieces(index, shape, _role(link, shape), color, image_of):
                alike[piece.opacity, piece.role, piece.image].append(piece)
        except ArticulationError as error:
            findings.append(Finding("shape_not_drawn", Severity.WARNING, link.name, str(error)))
    return [_merged(pieces) for pieces in alike.values()]


def _role(link: Link, shape: Shape) -> Role:
    laid = link.name.rstrip("_") == GROUND and not link.inertia.mass  # by with_ground
    if isinstance(shape.geometry, HeightField) or (laid and isinstance(shape.geometry, Mesh)):
        return "terrain"
    return "plane" if isinstance(shape.geometry, Plane) else "solid"


def _pieces(
    link: int,
    shape: Shape,
    role: Role,
    color: Color | None,
    image_of: Callable[[TriangleMesh], str],
) -> Iterator[Surface]:
    pose = shape.frame.matrix
    for mesh, own in painted_meshes(shape, link):
        *rgb, opacity = color or own
        uv, shades = np.empty((0, 2)), np.array(rgb)
        if (image := image_of(mesh)) and mesh.texture:
            vertices, normals, faces, uv = mapped(mesh, mesh.texture.corners)
            shades = np.ones(3)
        else:
            vertices, normals, faces = shaded(mesh)
            opacity = _PLANE_OPACITY if role == "plane" else opacity
        if not len(faces):
            continue
        if role == "terrain" and not (color or shape.color or mesh.color or image):
            shades, (image, uv) = _by_height(vertices[:, 2]), chequered(vertices)
        linear = np.round(np.clip(shades, 0, 1) ** GAMMA * 0xFFFF).astype(np.uint16)
        yield Surface(
            link,
            min(opacity, 1.0),
            (vertices @ pose[:3, :3].T + pose[:3, 3]).astype(np.float32),
            (normals @ pose[:3, :3].T).astype(np.float32),
            np.broadcast_to(linear, vertices.shape),
            faces.ravel().astype(np.uint32),
            uv.astype(np.float32),
            image,
            role,
        )


def _by_height(heights: Array) -> Array:
    """Even light hardly shows a gentle slope, so a terrain's colour does."""
    shares = (heights - heights.min()) / (np.ptp(heights) or 1.0)
    return _VALLEY + shares[:, None] * (_SUMMIT - _VALLEY)


def _merged(pieces: list[Surface]) -> Surface:
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces[:-1])], dtype=np.uint32)
    arrays: dict[str, Any] = {
        name: np.ascontiguousarray(np.concatenate([getattr(piece, name) for piece in pieces]))
        for name in ("vertices", "normals", "colors", "uv")
    }
    faces = np.concatenate([p.faces + start for p, start in zip(pieces, starts, strict=True)])
    return replace(pieces[0], faces=faces, **arrays)

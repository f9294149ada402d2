"""What is drawn for each link: its shapes, merged into as few surfaces as can be."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from articulated_sim.errors import ArticulationError
from articulated_sim.model.appearance import painted_meshes
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import Plane, Shape
from articulated_sim.model.triangles import Color
from articulated_sim.viewer.scene.shading import shaded
from articulated_sim.viewer.scene.skeleton import skeleton

GAMMA = 2.2
_PLANE_OPACITY = 0.15  # the grid and the shadows show through
_COLLISION_COLOR = (1.0, 0.62, 0.1, 0.45)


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
        endless: Whether it stands for a plane, which is not framed or picked, and casts no shadow.
    """

    link: int
    opacity: float
    vertices: NDArray[np.float32]
    normals: NDArray[np.float32]
    colors: NDArray[np.uint16]
    faces: NDArray[np.uint32]
    endless: bool = False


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
    all_bare = all(surface.endless for surfaces in drawn for surface in surfaces)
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
    return [surface for link in drawn for surface in link], list(dict.fromkeys(findings))


def collision_surfaces(model: Model) -> tuple[list[Surface], list[Finding]]:
    """Return the collision shapes, all see-through, and a finding for each that cannot be drawn."""
    surfaces: list[Surface] = []
    findings: list[Finding] = []
    for index, link in enumerate(model.links):
        surfaces += _surfaces(index, link, link.collisions, findings, _COLLISION_COLOR)
    return surfaces, findings


def _surfaces(
    index: int,
    link: Link,
    shapes: Iterable[Shape],
    findings: list[Finding],
    color: Color | None = None,
) -> list[Surface]:
    alike: dict[tuple[float, bool], list[Surface]] = defaultdict(list)
    for shape in shapes:
        try:
            for piece in _pieces(index, shape, color):
                alike[piece.opacity, piece.endless].append(piece)
        except ArticulationError as error:
            findings.append(Finding("shape_not_drawn", Severity.WARNING, link.name, str(error)))
    return [_merged(pieces) for pieces in alike.values()]


def _pieces(link: int, shape: Shape, color: Color | None) -> Iterator[Surface]:
    pose, endless = shape.frame.matrix, isinstance(shape.geometry, Plane)
    for mesh, own in painted_meshes(shape, link):
        *rgb, opacity = color or own
        vertices, normals, faces = shaded(mesh)
        linear = np.round(np.clip(rgb, 0, 1) ** GAMMA * 0xFFFF).astype(np.uint16)
        if len(faces):
            yield Surface(
                link,
                _PLANE_OPACITY if endless else min(opacity, 1.0),
                (vertices @ pose[:3, :3].T + pose[:3, 3]).astype(np.float32),
                (normals @ pose[:3, :3].T).astype(np.float32),
                np.tile(linear, (len(vertices), 1)),
                faces.ravel().astype(np.uint32),
                endless,
            )


def _merged(pieces: list[Surface]) -> Surface:
    starts = np.cumsum([0, *(len(piece.vertices) for piece in pieces[:-1])], dtype=np.uint32)
    return Surface(
        pieces[0].link,
        pieces[0].opacity,
        np.concatenate([piece.vertices for piece in pieces]),
        np.concatenate([piece.normals for piece in pieces]),
        np.concatenate([piece.colors for piece in pieces]),
        np.concatenate([p.faces + start for p, start in zip(pieces, starts, strict=True)]),
        pieces[0].endless,
    )

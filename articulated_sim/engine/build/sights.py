"""What rays can hit, as tables."""

from __future__ import annotations

import warnings
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.build.layout import Layout
from articulated_sim.engine.build.sensors import solid_of
from articulated_sim.engine.build.trees import TriangleTrees, tree_over, triangle_tree
from articulated_sim.engine.physics.rays.solids import GRAZE
from articulated_sim.engine.tables.memory import item_dtype
from articulated_sim.engine.tables.sensors import SightShape
from articulated_sim.engine.tables.shapes import LEAF, MESH, PLANE, TERRAIN
from articulated_sim.errors import ArticulationError
from articulated_sim.model.appearance import painted_meshes, plain_color
from articulated_sim.model.frame import Frame
from articulated_sim.model.joint import JointType
from articulated_sim.model.machines import connected, ties
from articulated_sim.model.model import Model
from articulated_sim.model.poses import start_poses
from articulated_sim.model.rotations import Array
from articulated_sim.model.shapes import HeightField, Mesh, Plane, Shape
from articulated_sim.model.triangles import Color, TriangleMesh


class Piece(NamedTuple):
    """A primitive, or the triangles of one colour, with its pose in a link."""

    link: int
    kind: int
    pose: Array
    half: Array
    color: Color
    mesh: TriangleMesh | None = None
    heights: Array | None = None  # about their middle


def housing_of(model: Model, link: str) -> frozenset[int]:
    """Return the links that are welded to this one, from inside which a sensor on it sees out."""
    labels = connected(model, (joint for joint in ties(model) if joint.type is JointType.FIXED))
    return frozenset(np.flatnonzero(np.equal(labels, labels[model.link_index(link)])).tolist())


class Sight:
    """The visual or the collision shapes of the `links` of a model.

    A machine that has no visual shape shows its collision shapes, and so does a link whose visual
    shapes cannot be read.

    Attributes:
        pieces: In the order of the table `sight_shapes`.
        moving: How many of those move.
        colors: Of each, shape (pieces, 3).
        textures: For those that have one, that, their first triangle, and the face of each.
    """

    def __init__(self, layout: Layout, links: Collection[int], *, visuals: bool) -> None:
        model, self._layout = layout.model, layout
        machine = connected(model, ties(model))
        drawn = {machine[k] for k, link in enumerate(model.links) if visuals and link.visuals}
        self.pieces: list[Piece] = []
        for index in sorted(links, key=lambda k: (not layout.link_bodies[k], k)):
            link = model.links[index]
            shown = _readable(index, link.visuals) if visuals else []
            self.pieces += [piece for piece in shown if piece.color[3]]
            if not shown and (link.visuals or machine[index] not in drawn):
                self.pieces += _readable(index, link.collisions)
        self.moving = sum(bool(layout.link_bodies[piece.link]) for piece in self.pieces)
        trees, self._heights = TriangleTrees(), [np.zeros(0)]
        records = [self._record(piece, trees) for piece in self.pieces]
        self._shapes, self._meshes = np.array(records, item_dtype(SightShape)), trees.tables()
        self._meshes["sight_heights"] = np.concatenate(self._heights)
        _widened(self._meshes["mesh_nodes"])
        self._trees = self._arranged()
        self.colors = np.reshape([piece.color[:3] for piece in self.pieces], (-1, 3))
        self.textures = {
            s: (mesh.texture, LEAF * self._shapes["first"][s] // 2, trees.add(mesh)[0].sources)
            for s, piece in enumerate(self.pieces)
            if (mesh := piece.mesh) and mesh.texture
        }

    def _record(self, piece: Piece, trees: TriangleTrees) -> tuple[Any, ...]:
        pose, data = piece.pose, (0, 0, 0)
        if not self._layout.link_bodies[piece.link]:
            pose = self._layout.link_offsets[piece.link] @ pose
        if piece.mesh:
            tree, first = trees.add(piece.mesh)
            data = first, len(tree.nodes), 0
        elif piece.heights is not None:
            data = sum(map(len, self._heights)), piece.heights.shape[1], len(piece.heights)
            self._heights.append(piece.heights.ravel())
        return piece.kind, piece.link, (pose[:3, :3].T, pose[:3, 3]), piece.half, *data, 1

    def _arranged(self) -> dict[str, NDArray[Any]]:
        """The tree of the moving shapes groups those that are near each other at the start."""
        model, shapes = self._layout.model, self._shapes
        start = start_poses(model)
        poses = np.reshape(
            [start[model.link_names[x.link]] @ x.pose for x in self.pieces], (-1, 4, 4)
        )
        moves, solid = np.arange(len(shapes)) < self.moving, shapes["kind"] != PLANE
        centers = np.where(moves[:, None], poses[:, :3, 3], shapes["pose"]["position"])
        extents = np.einsum("sij,si->sj", abs(shapes["pose"]["rotation"]), shapes["half"])
        tables = {"sight_planes": np.flatnonzero(~solid)}
        for name, among in ("moving", moves), ("fixed", ~moves):
            chosen = np.flatnonzero(among & solid)
            order, nodes = tree_over((centers - extents)[chosen], (centers + extents)[chosen], 1)
            tables[f"{name}_leaves"] = np.append(chosen, -1)[order] if len(chosen) else chosen
        return tables | {"fixed_nodes": _widened(nodes)}

    def tables(self, housing: Collection[int]) -> dict[str, NDArray[Any]]:
        """Return the shared tables, for rays that see no inside of the links in `housing`."""
        shapes = self._shapes.copy()
        shapes["hollow"] = ~np.isin(shapes["link"], list(housing))
        return {"sight_shapes": shapes, **self._trees, **self._meshes}

    @property
    def counts(self) -> dict[str, int]:
        """The sizes of the scratch tables."""
        nodes = 2 * len(self._trees["moving_leaves"])
        return {"moving_node": nodes, "moving_shape": self.moving, "ray": 1}


def _widened(nodes: NDArray[Any]) -> NDArray[Any]:
    """Widen bounds in place, so that round-off keeps no ray out that runs along a side."""
    nodes["low"] -= GRAZE
    nodes["high"] += GRAZE
    return nodes


def _readable(link: int, shapes: Iterable[Shape]) -> list[Piece]:
    """A mesh that was not found has its finding from the reader. Any other fault is news."""
    pieces: list[Piece] = []
    for shape in shapes:
        try:
            pieces += _pieces(link, shape)
        except ArticulationError as error:
            if getattr(shape.geometry, "path", None):
                warnings.warn(f"Rays pass through a shape. {error}", RuntimeWarning, stacklevel=2)
    return pieces


def _pieces(link: int, shape: Shape) -> Iterator[Piece]:
    pose, solid = shape.frame.matrix, shape.geometry
    if isinstance(solid, HeightField):
        heights, middle = solid.heights, (solid.heights.min() + solid.heights.max()) / 2
        half = np.append(np.subtract(heights.shape, 1) * solid.spacing, np.ptp(heights)) / 2
        centered, color = pose @ Frame((0.0, 0.0, middle)).matrix, plain_color(shape, link)
        yield Piece(link, TERRAIN, centered, half, color, heights=heights - middle)
    elif isinstance(solid, Mesh):
        for mesh, color in painted_meshes(shape, link):
            tree = triangle_tree(mesh)
            centered = pose @ Frame(tree.center.tolist()).matrix
            yield Piece(link, MESH, centered, abs(tree.vertices).max(axis=0), color, mesh)
    else:
        kind, half = (PLANE, np.zeros(3)) if isinstance(solid, Plane) else solid_of(solid)
        yield Piece(link, kind, pose, half, plain_color(shape, link))

"""Shapes as geoms, and the contact rules as MuJoCo's exclusions and pairs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, product
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from articulated_sim.errors import ModelError
from articulated_sim.formats.extracted_meshes import copied_beside, extracted
from articulated_sim.formats.mesh_paths import MESH_MISSING
from articulated_sim.formats.mjcf.draft import Draft, add, placed
from articulated_sim.formats.names import claim_name
from articulated_sim.model import shapes as solids
from articulated_sim.model.colliding import convex_parts
from articulated_sim.model.frame import Frame
from articulated_sim.model.link import Link
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.scenery import unmoved_links
from articulated_sim.model.shapes import Mesh, Shape
from articulated_sim.model.surfaces import MixingRule, mixed
from articulated_sim.model.touching import collision_shapes, may_touch
from articulated_sim.model.triangles import TriangleMesh, joined

_THINNEST = 1e-9  # m: MuJoCo refuses a size of zero
_MOST_FACES = 200_000  # in an STL file that MuJoCo reads
_HIDDEN, _SHOWN = 3, 2  # groups


class Geoms:
    """Writes them all, with their meshes in a folder beside the `document`."""

    def __init__(self, draft: Draft, document: Path) -> None:
        self._draft, self._document, model = draft, document, draft.model
        self._unmoved, self._names = unmoved_links(model), set[str]()
        self._assets: dict[str, str] = {}
        self._shapes = collision_shapes(model)
        self._geoms = [self._collision(model.links[link], shape) for link, shape in self._shapes]
        for link in model.links:
            for shape in link.visuals:
                for form in self._forms(link, shape, collides=False):
                    add(
                        draft.bodies[link.name],
                        "geom",
                        **form,
                        contype=0,
                        conaffinity=0,
                        group=_SHOWN,
                    )
        if model.contact:
            self._filter(may_touch(model))

    def _collision(self, link: Link, shape: Shape) -> list[str]:
        spins, rolls = shape.spinning_resistance, shape.rolling_resistance
        surface = {
            "friction": (1.0 if shape.friction is None else shape.friction, spins, rolls),
            "condim": 6 if rolls else 4 if spins else None,
            "priority": _priority(shape) or None,
            "group": _HIDDEN if link.visuals else None,
        }
        features = {
            "restitution": shape.restitution,
            "static friction": shape.static_friction not in (None, shape.friction),
            "friction by direction": shape.friction_direction,
        }
        self._draft.lacks(link.name, features)
        names = []
        for form in self._forms(link, shape, collides=True):
            names.append(claim_name(shape.name or link.name, self._names))
            add(self._draft.bodies[link.name], "geom", name=names[-1], **form, **surface)
        return names

    def _forms(self, link: Link, shape: Shape, *, collides: bool) -> Iterator[dict[str, Any]]:
        if link.name not in self._unmoved and isinstance(shape.geometry, solids.Plane):
            self._draft.lacks(link.name, {"a moving plane's endless size": collides})
            shape = shape.bounded()
        solid, common = shape.geometry, {**placed(shape.frame), "rgba": shape.color}
        if isinstance(solid, solids.HeightField):
            yield common | self._terrain(solid, shape.frame, link.name)
        elif not isinstance(solid, Mesh):
            kind = type(solid).__name__.lower()
            yield {"type": kind, "size": np.maximum(_size(solid), _THINNEST), **common}
        else:
            for part in self._parts(link, shape, collides=collides):
                color = {"rgba": shape.color or part.color}
                yield {"type": "mesh", "mesh": self._mesh(part, link.name), **common, **color}

    def _parts(self, link: Link, shape: Shape, *, collides: bool) -> Iterator[TriangleMesh]:
        try:
            parts, loss = convex_parts(shape) if collides else (shape_meshes(shape.geometry), "")
        except ModelError as error:
            self._draft.report.warn(MESH_MISSING, link.name, str(error))
            return
        self._draft.lacks(
            link.name, {"a fixed mesh's hollows": loss and link.name in self._unmoved}
        )
        by_color = defaultdict(list)
        for index, part in enumerate(parts):
            by_color[index if collides else part.color].append(part)
        for alike in by_color.values():
            whole = joined(alike)
            for faces in np.array_split(whole.faces, -(-len(whole.faces) // _MOST_FACES) or 1):
                if len(np.unique(whole.vertices[faces.ravel()], axis=0)) >= 4:  # MuJoCo's least
                    yield TriangleMesh(whole.vertices, faces, alike[0].color)

    def _mesh(self, triangles: TriangleMesh, link: str) -> str:
        mesh = extracted(triangles, link)
        if (key := str(mesh.path)) not in self._assets:
            uri = copied_beside(mesh, self._document).uri
            self._assets[key] = Path(uri).stem
            self._draft.add("asset", "mesh", name=self._assets[key], file=uri, inertia="shell")
        return self._assets[key]

    def _terrain(self, field: solids.HeightField, frame: Frame, link: str) -> dict[str, Any]:
        """MuJoCo scales heights to run from 0 to 1, and lists rows from the greatest y down."""
        (columns, rows), low = field.heights.shape, field.heights.min()
        rise, halves = (
            np.ptp(field.heights),
            np.multiply((columns - 1, rows - 1), field.spacing) / 2,
        )
        name = claim_name(f"{link}_terrain", self._names)
        size = *halves, max(rise, _THINNEST), halves.max() / 10
        heights = (field.heights.T[::-1] - low) / (rise or 1.0)
        self._draft.add(
            "asset", "hfield", name=name, nrow=rows, ncol=columns, size=size, elevation=heights
        )
        return {"type": "hfield", "hfield": name, **placed(frame @ Frame((0.0, 0.0, low)))}

    def _filter(self, touching: np.ndarray) -> None:
        draft, model, rows = self._draft, self._draft.model, defaultdict[Element, list[int]](list)
        for row, (link, _) in enumerate(self._shapes):
            rows[draft.bodies[model.link_names[link]]] += [row] * bool(self._geoms[row])
        welds, carriers = _welds(draft.bodies[None])
        frictions: set[tuple[float, float]] = set()
        for a, b in combinations(rows, 2):
            if welds[a] is welds[b] or not (rows[a] and rows[b]):
                continue
            wanted = touching[np.ix_(rows[a], rows[b])]
            neighbours = carriers.get(welds[a]) is welds[b] or carriers.get(welds[b]) is welds[a]
            pairs = [(rows[a][i], rows[b][j]) for i, j in np.argwhere(wanted)]
            frictions.update(self._frictions(*pair) for pair in pairs)
            if not neighbours and not wanted.all():
                draft.add(
                    "contact", "exclude", body1=a.get("name", "world"), body2=b.get("name", "world")
                )
            for i, j in pairs if neighbours or not wanted.all() else ():
                sliding = self._frictions(i, j)[0]
                for first, second in product(self._geoms[i], self._geoms[j]):
                    draft.add(
                        "contact", "pair", geom1=first, geom2=second, friction=(sliding, sliding)
                    )
        differs = any(ours != theirs for ours, theirs in frictions)
        draft.lacks(model.name, {"a rule for mixing friction, other than the greater": differs})

    def _frictions(self, i: int, j: int) -> tuple[float, float]:
        """Return the friction between two shapes, here and in MuJoCo."""
        a, b = self._shapes[i][1], self._shapes[j][1]
        theirs = max((_priority(x), 1.0 if x.friction is None else x.friction) for x in (a, b))
        return mixed(a.friction, a.friction_mixing, b.friction, b.friction_mixing), theirs[1]


def _priority(shape: Shape) -> int:
    if shape.friction is None:  # it takes the other's
        return -1
    return shape.friction_mixing.rank * (shape.friction_mixing.rule is MixingRule.OWN)


def _size(solid: Any) -> Any:
    if isinstance(solid, solids.Plane):
        return solid.size / 2, solid.size / 2, solid.size / 20
    if isinstance(solid, solids.Capsule | solids.Cylinder):
        return solid.radius, solid.length / 2
    if isinstance(solid, solids.Box):
        return np.divide(solid.size, 2)
    return solid.radii if isinstance(solid, solids.Ellipsoid) else solid.radius


def _welds(world: Element) -> tuple[dict[Element, Element], dict[Element, Element]]:
    """Return the body that each moves as one with, and the one whose child MuJoCo takes it for."""
    welds, carriers = {world: world}, {}
    for parent in world, *world.iter("body"):
        for body in parent.findall("body"):
            own = body.get("mocap") or any(child.tag.endswith("joint") for child in body)
            welds[body] = body if own else welds[parent]
            if own and welds[parent] is not world:
                carriers[body] = welds[parent]
    return welds, carriers

"""A model restated in what a scene file has: bodies with mass, held by joints of six axes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from articulated_sim.errors import ModelError
from articulated_sim.formats.extracted_meshes import extracted
from articulated_sim.formats.mesh_paths import MESH_MISSING
from articulated_sim.formats.names import claim_name
from articulated_sim.formats.report import Report
from articulated_sim.formats.rigid.axes import aligned
from articulated_sim.formats.rigid.state import ByLink, at_point, center_of, start_twists
from articulated_sim.model.colliding import convex_objects
from articulated_sim.model.frame import IDENTITY
from articulated_sim.model.inertia import Inertia
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.meshes import shape_meshes
from articulated_sim.model.model import Model
from articulated_sim.model.poses import start_positions, tree_poses
from articulated_sim.model.repairs import repair
from articulated_sim.model.rotations import Array
from articulated_sim.model.scenery import unmoved_links
from articulated_sim.model.shapes import Mesh, MeshForm, Plane, Shape
from articulated_sim.model.tree import Mount
from articulated_sim.model.triangles import joined

# In both formats a mass or a moment of zero means something else.
_LEAST_MASS, _LEAST_MOMENT = 1e-9, 1e-15


class Standard(NamedTuple):
    """A model whose fixed base hangs on a joint, with the pose and the velocity of each link.

    A velocity is that of the centre of mass, then angular, in the world's axes. The links in
    `floors` are static colliders rather than bodies, and are written without their one joint.
    No force moves those in `unmoved`.
    """

    model: Model
    poses: ByLink
    velocities: dict[str, Array]
    floors: set[str]
    unmoved: set[str]

    @property
    def joints(self) -> list[Joint]:
        """The joints to write."""
        return [joint for joint in self.model.joints if joint.child not in self.floors]


def embedded(model: Model, report: Report) -> Model:
    """Return the model with one plain mesh for each colour or convex part, unreadable ones last."""
    unmoved = unmoved_links(model)

    def shapes(old: tuple[Shape, ...], link: str, *, drawn: bool) -> tuple[Shape, ...]:
        found, missing = [], []
        for shape in old:
            if not isinstance(mesh := shape.geometry, Mesh):
                found.append(shape)
                continue
            try:
                parts = list(shape_meshes(mesh))
            except ModelError as error:
                report.warn(MESH_MISSING, link, f"{error} Only its name is written.")
                missing.append(replace(shape, geometry=replace(mesh, path=None)))
                continue
            moves = not drawn and link not in unmoved and shape.collides_as is not MeshForm.HULL
            if moves and (objects := convex_objects(tuple(parts))):
                found += [replace(shape, geometry=extracted(part, link)) for part in objects]
                continue
            colors = [shape.color or (part.color if drawn else None) for part in parts]
            for color in dict.fromkeys(colors):
                alike = [part for part, own in zip(parts, colors, strict=True) if own == color]
                found.append(replace(shape, geometry=extracted(joined(alike), link), color=color))
        return (*found, *missing)

    links = [
        replace(
            link,
            visuals=shapes(link.visuals, link.name, drawn=True),
            collisions=shapes(link.collisions, link.name, drawn=False),
        )
        for link in model.links
    ]
    return model.replace(links=links)


def standard(model: Model, report: Report) -> Standard:
    """Return an `embedded` model as it starts, in the parts that every scene file has."""
    model = repair(model)
    starts = dict(zip(model.dof_names, start_positions(model), strict=True))
    link_names, joint_names = set(model.link_names), set(model.joint_names)
    links, joints = list(model.links), []
    for root in model.roots:
        if root.mount is Mount.WELDED:
            name, pose = claim_name(f"{root.link}_mount", joint_names), model.link(root.link).pose
            mount = Joint(name, JointType.FIXED, None, root.link, parent_frame=pose or IDENTITY)
            joints.append(mount)
        elif root.joint:  # so that it stays the root
            index = model.link_index(root.link)
            links[index] = replace(links[index], pose=links[index].pose or IDENTITY)
    for joint in model.joints:
        pairs = zip(joint.dofs, joint.dof_names, strict=True)
        joint = replace(joint, dofs=tuple(replace(x, position=starts[name]) for x, name in pairs))
        if joint.type is JointType.UNIVERSAL:
            links.append(cross := Link(claim_name(f"{joint.name}_cross", link_names)))
            joints += _hinges(joint, cross.name)
            message = f"Other programs see two hinges, and the link {cross.name!r} between them."
            report.inform("joint_split", joint.name, message)
        else:
            joints.append(aligned(joint))
    floors, unmoved = set(), unmoved_links(model)
    for index, link in enumerate(links):
        if any(isinstance(shape.geometry, Plane) for shape in link.collisions):
            if _stands_alone(link, joints):
                floors.add(link.name)
            else:
                links[index] = replace(link, collisions=tuple(x.bounded() for x in link.collisions))
                message = "A body cannot have an endless plane, so other programs see a slab."
                report.warn("extension_used", link.name, message)
        elif not link.inertia.mass and link.collisions and _stands_alone(link, joints):
            floors.add(link.name)  # such as a terrain
    if light := [x.name for x in links if x.inertia.mass < _LEAST_MASS and x.name not in floors]:
        message = f"A body needs mass, so other programs see {_LEAST_MASS:g} kg in: "
        report.inform("mass_added", model.name, f"{message}{', '.join(light)}.")
    root_name = model.root if model.floating else None
    model = model.replace(links=[*map(_body, links)], joints=joints, root=root_name, floating=True)
    poses = tree_poses(model)
    twists = start_twists(model, poses)
    velocities = {x: at_point(twists[x], center_of(model, x, poses)) for x in model.link_names}
    return Standard(model, poses, velocities, floors, unmoved)


def _stands_alone(link: Link, joints: list[Joint]) -> bool:
    """Return whether a link's only joint welds it to the world for good."""
    own = [joint for joint in joints if link.name in (joint.parent, joint.child)]
    return len(own) == 1 and all(
        x.type is JointType.FIXED and x.parent is None and x.enabled and not x.breakable
        for x in own
    )


def _hinges(joint: Joint, cross: str) -> Iterator[Joint]:
    """The two hinges take the names of the axes, so that couplings still find them."""
    (x, y), (first, second) = joint.dof_names, joint.dofs
    hinge = replace(joint, type=JointType.REVOLUTE, dofs=(first,), axis=(1.0, 0.0, 0.0))
    yield replace(hinge, name=x, child=cross, child_frame=IDENTITY, closes_loop=False)
    yield replace(
        hinge, name=y, parent=cross, parent_frame=IDENTITY, axis=(0.0, 1.0, 0.0), dofs=(second,)
    )


def _body(link: Link) -> Link:
    def present(shapes: tuple[Shape, ...]) -> tuple[Shape, ...]:
        return tuple(x for x in shapes if not isinstance(x.geometry, Mesh) or x.geometry.path)

    inertia = link.inertia
    lacking = max(_LEAST_MOMENT - np.linalg.eigvalsh(inertia.matrix)[0], 0.0)
    matrix = inertia.matrix + lacking * np.eye(3)
    return replace(
        link,
        inertia=Inertia.from_matrix(max(inertia.mass, _LEAST_MASS), inertia.center, matrix),
        visuals=present(link.visuals or link.collisions),
        collisions=present(link.collisions),
    )


def note_unseen(report: Report, subject: str, where: str, features: Mapping[str, object]) -> None:
    """Make a finding of those `features` that are present, which only our own copy holds."""
    if listed := ", ".join(name for name, present in features.items() if present):
        message = f"Only {where} holds these, and other programs ignore it: {listed}."
        report.warn("extension_used", subject, message)

"""A floor under a model."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from articulated_sim.errors import InputError
from articulated_sim.model.contact import ContactRules
from articulated_sim.model.extents import reach, sinking
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.poses import start_poses
from articulated_sim.model.scene import with_roots_named
from articulated_sim.model.scenery import unmoved_links
from articulated_sim.model.shapes import (
    HeightField,
    Mesh,
    Plane,
    Shape,
)

GROUND = "ground"
_DOWN = np.array([0.0, 0.0, -1.0])
_LEVEL = math.cos(math.radians(1))


def with_ground(
    model: Model, friction: float | None = None, terrain: HeightField | Mesh | None = None
) -> Model:
    """Return the model resting on a floor, the link ``ground``, with contacts turned on.

    A model that floats is lowered from above onto a floor at the origin. One that is fixed
    anywhere stays, and the floor is raised from below until it touches. A floor that the model
    already has is kept, but for what is given here. That of an MJCF or SDF file stays on its own
    link, and a terrain in its place is lowered if the model would start inside it.

    Args:
        model: Its collision shapes are what rests on the floor.
        friction: The floor's coefficient of friction. With None each shape has its own on it.
        terrain: The floor's shape, in place of a level and endless plane.
    """
    if not isinstance(model, Model):
        raise InputError("with_ground takes a Model. Read a file with load first.")
    if not isinstance(terrain, HeightField | Mesh | None):
        raise InputError(
            f"The terrain is a {type(terrain).__name__}. Give a HeightField or a Mesh."
        )
    model = with_roots_named(model.replace(contact=model.contact or ContactRules()))
    name = GROUND
    while not (kept := _is_floor(model, name)) and (
        name in model.link_names or f"{name}_mount" in model.joint_names
    ):
        name += "_"
    laid = kept and f"{name}_mount" in model.joint_names
    if not laid and (floored := _on_own_floor(model, friction, terrain)):
        return floored
    shapes = model.link(name).collisions if kept else (Shape(Plane()),)
    floor = [_with_friction(shape, friction) for shape in shapes]
    if terrain:
        floor = [replace(floor[0], geometry=terrain)]
    if kept and not (terrain and laid):
        return model.with_link(name, collisions=floor)
    links, poses = [link for link in model.links if link.name != name], start_poses(model)
    sunk = sinking(links, poses, terrain) if terrain else reach(links, poses, _DOWN)
    if math.isinf(height := 0.0 - sunk):
        model, height = _unsupported(model, terrain), 0.0
    mount = Joint(f"{name}_mount", JointType.FIXED, None, name)
    model = model if kept else model.adding(Link(name), mount)
    if _floats(model, mount.name):
        model, height = _raised(model, -height), 0.0
    model = model.with_link(name, collisions=floor)
    return model.with_joint(mount.name, parent_frame=Frame((0, 0, height)))


def _unsupported(model: Model, terrain: HeightField | Mesh | None) -> Model:
    cure = "Give its links some, over the terrain." if terrain else "Give its links some."
    message = f"It has no collision shape that could rest on the floor. {cure}"
    note = Finding("nothing_on_ground", Severity.WARNING, model.name, message)
    return model.replace(notes=[*model.notes, note])


def _on_own_floor(
    model: Model, friction: float | None, terrain: HeightField | Mesh | None
) -> Model | None:
    """Change the level planes and height fields that stand still; return None if it has none.

    They stay where the contact rules know them: on their links, and in their groups.
    """
    poses, still = start_poses(model), unmoved_links(model)

    def is_floor(link: Link, shape: Shape) -> bool:
        wide = link.name in still and isinstance(shape.geometry, Plane | HeightField)
        return wide and (poses[link.name] @ shape.frame.matrix)[2, 2] > _LEVEL

    floors = [(link, x) for link in model.links for x in link.collisions if is_floor(link, x)]
    if not floors:
        return None
    link, shape = floors[0]
    height = (poses[link.name] @ shape.frame.matrix)[2, 3]
    if terrain:
        sunk = sinking([link for link in model.links if link.name not in still], poses, terrain)
        model = _unsupported(model, terrain) if math.isinf(sunk) else model
        height = min(height, -sunk)

    def relaid(link: Link, shape: Shape, friction: float | None = None) -> Shape:
        if not is_floor(link, shape):
            return shape
        if terrain:
            frame = Frame.from_matrix(poses[link.name]).inverse() @ Frame((0, 0, height))
            shape = replace(shape, geometry=terrain, frame=frame)
        return _with_friction(shape, friction)

    return model.replace(
        links=[
            replace(
                link,
                visuals=tuple(relaid(link, shape) for shape in link.visuals),
                collisions=tuple(relaid(link, shape, friction) for shape in link.collisions),
            )
            for link in model.links
        ]
    )


def _is_floor(model: Model, name: str) -> bool:
    """Return whether a link is all planes, or is a terrain that `with_ground` laid."""
    shapes = model.link(name).collisions if name in model.link_names else ()
    laid = f"{name}_mount" in model.joint_names and len(shapes) == 1
    kinds = Plane | HeightField | Mesh if laid and not model.link(name).inertia.mass else Plane
    return bool(shapes) and all(isinstance(shape.geometry, kinds) for shape in shapes)


def _with_friction(shape: Shape, friction: float | None) -> Shape:
    return shape if friction is None else replace(shape, friction=friction, static_friction=None)


def _floats(model: Model, mount: str) -> bool:
    """Return whether only free joints, and the floor's mount, tie the model to the world."""
    holders = [joint for joint in model.joints if None in (joint.parent, joint.child)]
    return all(root.joint for root in model.roots) and all(
        joint.type is JointType.FREE and joint.parent is None
        for joint in holders
        if joint.name != mount
    )


def _raised(model: Model, height: float) -> Model:
    roots = {root.link for root in model.roots}

    def link(old: Link) -> Link:
        if old.name not in roots:
            return old
        pose = old.pose or IDENTITY
        x, y, z = pose.position
        return replace(old, pose=Frame((x, y, z + height), pose.rotation))

    def joint(old: Joint) -> Joint:
        if old.parent is not None or not old.dofs:
            return old
        shifts = zip(old.dofs, height * old.parent_frame.matrix[2, :3], strict=False)
        slides = [replace(dof, position=dof.position + shift) for dof, shift in shifts]
        return replace(old, dofs=(*slides, *old.dofs[3:]))

    return model.replace(links=[*map(link, model.links)], joints=[*map(joint, model.joints)])

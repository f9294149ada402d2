"""Edits of a model in world coordinates, at its start pose. Each returns a new model."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from articulated_sim.building.feature import Feature
from articulated_sim.errors import InputError, ModelError, suggestion
from articulated_sim.model.couplings import coupled_dofs
from articulated_sim.model.dof import Dof, Drive
from articulated_sim.model.frame import IDENTITY, Frame, inverse_pose
from articulated_sim.model.joint import Joint
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.poses import tree_poses
from articulated_sim.model.rotations import Array, matrix_with_z

SIDES = ("both", "parent", "child")
_SAVED_DIGITS = 1e-5  # a file may hold a model in single precision


def merged(name: str, parts: Sequence[Link]) -> Link:
    """Return one link with the shapes of all `parts`, in the frame of the first."""
    back = (parts[0].pose or IDENTITY).inverse()
    shapes = [
        replace(shape, frame=back @ (part.pose or IDENTITY) @ shape.frame)
        for part in parts
        for shape in part.visuals
    ]
    return Link(name, visuals=tuple(shapes), pose=parts[0].pose)


def with_new_joint(
    model: Model, name: str, kind: str, parent: str | None, child: str | None, pose: Array
) -> Model:
    """Return a model with a passive joint whose two anchors are at `pose`. No link moves."""
    poses = tree_poses(model)
    near, far = (Frame.from_matrix(inverse_pose(poses[end]) @ pose) for end in (parent, child))
    joint = Joint(name, kind, parent, child, parent_frame=near, child_frame=far)  # type: ignore[arg-type]
    joint = replace(joint, dofs=(Dof(passive=True),) * len(joint.dofs))
    return _left_in_place(model.adding(joint), poses)


def without_joint(model: Model, name: str) -> Model:
    """Return a model less one joint. No link moves."""
    gone = model.joint(name)
    if any(axis in gone.dof_names for c in model.couplings for axis in coupled_dofs(c)):
        raise ModelError(f"A mimic, a gear or a tendon uses joint {name!r}. Remove that first.")
    edited = model.replace(joints=[joint for joint in model.joints if joint is not gone])
    return _left_in_place(edited, tree_poses(model))


def _left_in_place(model: Model, poses: dict[str | None, Array]) -> Model:
    """Give the links that no joint places, and only those, the pose that they had."""
    roots = {root.link for root in model.roots}
    links = [
        replace(link, pose=Frame.from_matrix(poses[link.name]) if link.name in roots else None)
        for link in model.links
    ]
    return model.replace(links=links)


def anchors(model: Model, name: str) -> Array:
    """Return the world poses (2, 4, 4) of a joint's parent and child anchor, z along its axis."""
    joint, poses = model.joint(name), tree_poses(model)
    frames = (joint.parent, joint.parent_frame), (joint.child, joint.child_frame)
    return np.array([poses[link] @ frame.matrix @ _along_axis(joint) for link, frame in frames])


def with_anchor(model: Model, name: str, to: Feature | Array, side: str) -> Model:
    """Return a model in which one anchor of a joint, or both as one, is at a pose or a feature."""
    if side not in SIDES:
        raise InputError(f"side is {side!r}. {suggestion(side, SIDES)}")
    joint, poses, now = model.joint(name), tree_poses(model), anchors(model, name)
    lead = now[int(side == "child")]
    shift = (_turned_onto(lead, to) if isinstance(to, Feature) else to) @ inverse_pose(lead)
    frames = {
        f"{end}_frame": Frame.from_matrix(
            inverse_pose(poses[getattr(joint, end)]) @ shift @ anchor @ _along_axis(joint).T
        )
        for end, anchor in zip(("parent", "child"), now, strict=True)
        if side in ("both", end)
    }
    return model.with_joint(name, **frames)


def _along_axis(joint: Joint) -> Array:
    turn = np.eye(4)
    turn[:3, :3] = matrix_with_z(joint.axis)
    return turn


def _turned_onto(anchor: Array, feature: Feature) -> Array:
    """Return the pose on a feature that takes the least turn, so that a joint keeps its sense."""
    direction, pose = feature.direction @ anchor[:3, :3], np.eye(4)
    pose[:3, :3] = anchor[:3, :3] @ matrix_with_z(direction if direction[2] >= 0 else -direction)
    pose[:3, 3] = feature.position
    return pose


def tuned_axes(model: Model) -> tuple[str, ...]:
    """Return the axes whose gains are what tuning gives, which nobody has set by hand."""
    axes = [name for name in model.dof_names if (x := model.dof(name).drive) and x.stiffness]
    try:
        fresh = retuned(model, axes)
    except ModelError:  # it cannot be simulated, so it was never tuned
        return ()

    def same(old: Drive | None, new: Drive | None) -> bool:
        if old is None or new is None:
            return False
        before, after = ((drive.stiffness, drive.damping) for drive in (old, new))
        return old.mode is new.mode and np.allclose(before, after, rtol=_SAVED_DIGITS, atol=0)

    return tuple(name for name in axes if same(model.dof(name).drive, fresh.dof(name).drive))


def still_tuned(old: Model, new: Model, axes: Collection[str]) -> tuple[str, ...]:
    """Return those of the tuned `axes` whose gains an edit has not set by hand."""
    axes = [name for name in axes if name in new.dof_names]
    changed = {name for name in axes if new.dof(name).drive != old.dof(name).drive}
    by_hand = changed - set(tuned_axes(new)) if changed else changed
    return tuple(name for name in axes if name not in by_hand)


def retuned(model: Model, axes: Collection[str]) -> Model:
    """Return a model whose `axes` have drives that suit its masses and joints as they are now."""
    if not axes:
        return model
    from articulated_sim.engine.drives.tuning import with_drives

    bare = model.with_dofs({name: replace(model.dof(name), drive=None) for name in axes})
    together = with_drives(bare, axes)
    # A drive too many is kept, so that the check reports it rather than it being dropped.
    dofs = {
        name: (together if together.dof(name).drive else with_drives(bare, [name])).dof(name)
        for name in axes
    }
    for name, dof in dofs.items():
        if dof.drive and (old := model.dof(name).drive):  # its targets stay
            gains = replace(old, stiffness=dof.drive.stiffness, damping=dof.drive.damping)
            dofs[name] = replace(dof, drive=gains)
    return model.with_dofs(dofs)

"""A robot's frames, their TF tree, and the true motion of its floating base."""

from __future__ import annotations

from collections.abc import Collection, Sequence

import numpy as np

from articulated_sim.errors import InputError
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array, matrix_from_vector, quaternion_from_matrix, skew
from articulated_sim.model.tree import Branch, Mount
from articulated_sim.runtime.bodies import free_joints, main_machine
from articulated_sim.runtime.robot import Robot
from articulated_sim.runtime.topics.messages import Fields, Topic, time_fields, vector_fields
from articulated_sim.runtime.topics.offers import Moment, Offers
from articulated_sim.runtime.topics.settings import Settings

TF = Topic("/tf", "tf2_msgs/msg/TFMessage", depth=100)
TF_STATIC = Topic("/tf_static", TF.type, depth=1, latched=True)
ODOMETRY = "nav_msgs/msg/Odometry"

Pairs = Sequence[tuple[str | None, str]]  # each parent, or None for the world, with its child

_WORLD = np.eye(4)[None]


class Frames:
    """Where a robot is in the present model, and what its frames are named.

    Attributes:
        prefix: What comes before its own names for frames.
        top: The link at the top of its machine, and
        base: the free joint by which that floats, if it does.
    """

    def __init__(self, model: Model, robot: Robot, settings: Settings) -> None:
        self.model, self.robot, self._settings = model, robot, settings
        self.prefix = settings.frame_prefix + f"{robot.namespace}/".lstrip("/")
        machine = main_machine(model, robot.links)
        self.top = next(branch.link for branch in model.tree.branches if branch.link in machine)
        self.base = next((joint for joint in free_joints(model) if joint.child == self.top), None)

    def name(self, link: str | None) -> str:
        """Return the frame of a link of the scene, or of the world."""
        if link is None:
            return self._settings.world_frame
        return self.prefix + link.removeprefix(self.robot.prefix)

    def offer_tf(self, offers: Offers, moment: Moment, *, with_base: bool) -> None:
        """Add its links. Without the base's own transform, odometry can carry it."""
        settings, free = self._settings, free_joints(self.model)
        welded: list[Branch] = []
        moving: list[Branch] = []
        for branch in self.model.tree.branches:
            if branch.link not in self.robot.links or (branch.link == self.top and not with_base):
                continue
            if self.name(branch.link) == settings.world_frame:
                _check_is_world(branch)
            elif branch.parent is None or branch.joint in free or not settings.base_tf_only:
                (welded if _is_welded(branch) else moving).append(branch)
        self._offer(offers, moment, *([(x.parent, x.link) for x in y] for y in (welded, moving)))

    def offer_in_world(self, offers: Offers, moment: Moment, links: Collection[str]) -> None:
        """Add links that are no robot's, each as a child of the world's frame."""
        fixed: set[str | None] = {None}
        for branch in self.model.tree.branches:
            if branch.parent in fixed and _is_welded(branch):
                fixed.add(branch.link)
        pairs = [(None, link) for link in links if self.name(link) != self._settings.world_frame]
        welded = [pair for pair in pairs if pair[1] in fixed]
        self._offer(offers, moment, welded, [pair for pair in pairs if pair[1] not in fixed])

    def _offer(self, offers: Offers, moment: Moment, welded: Pairs, moving: Pairs) -> None:
        if welded:
            transforms = self._transforms(welded)
            values = transforms.values(moment).tolist()
            offers.welds += transforms.layout(time_fields(0), values)["transforms"]
        if moving:
            transforms = self._transforms(moving)
            offers.publish_doubles(TF, transforms.layout, transforms.values)

    def _transforms(self, pairs: Pairs) -> Transforms:
        # A link with the world frame's name stands for the world, wherever base_pose has put it.
        world = self._settings.world_frame
        pairs = [(None if self.name(parent) == world else parent, link) for parent, link in pairs]
        return Transforms(self.model, pairs, [(self.name(a), self.name(b)) for a, b in pairs])


class Transforms:
    """Some links' poses in their parents. They come from world poses, so they outlast a break.

    Args:
        model: The scene.
        pairs: Each parent, or None for the world, with its child.
        names: The frames of each pair.
    """

    def __init__(
        self,
        model: Model,
        pairs: Pairs,
        names: Sequence[tuple[str, str]],
    ) -> None:
        self._names = names
        self._links = np.array([model.link_index(link) for _, link in pairs], np.intp)
        self._parents = np.array(
            [-1 if parent is None else model.link_index(parent) for parent, _ in pairs], np.intp
        )

    def values(self, moment: Moment) -> Array:
        """Return a translation and a quaternion for each link, in one row."""
        poses = moment.poses
        parents, links = np.concatenate([poses, _WORLD])[self._parents, :3], poses[self._links, :3]
        links[:, :, 3] -= parents[:, :, 3]
        relative = parents[:, :, :3].swapaxes(1, 2) @ links
        rotations = quaternion_from_matrix(relative[:, :, :3])
        return np.concatenate([relative[:, :, 3], rotations], axis=1).ravel()

    def layout(self, stamp: Fields, values: list[float]) -> Fields:
        """Return the TFMessage of those values."""
        return tf_fields(self._names, stamp, values)


def tf_fields(names: Sequence[tuple[str, str]], stamp: Fields, values: list[float]) -> Fields:
    """Return a TFMessage, given a translation and a quaternion for each parent and child."""
    rows = (values[start : start + 7] for start in range(0, len(values), 7))
    transforms = [
        {
            "header": {"stamp": stamp, "frame_id": parent},
            "child_frame_id": child,
            "transform": {
                "translation": vector_fields(row[:3]),
                "rotation": vector_fields(row[3:]),
            },
        }
        for (parent, child), row in zip(names, rows, strict=True)
    ]
    return {"transforms": transforms}


def odometry_fields(
    frames: tuple[str, str],
    stamp: Fields,
    values: list[float],
    diagonals: Sequence[Sequence[float]] = ((0.0,) * 6, (0.0,) * 6),
) -> Fields:
    """Return an Odometry, given a position, a quaternion, a velocity and a spin."""
    pose = {"position": vector_fields(values[:3]), "orientation": vector_fields(values[3:7])}
    twist = {"linear": vector_fields(values[7:10]), "angular": vector_fields(values[10:])}
    of_pose, of_twist = (np.diag(diagonal).ravel().tolist() for diagonal in diagonals)
    return {
        "header": {"stamp": stamp, "frame_id": frames[0]},
        "child_frame_id": frames[1],
        "pose": {"pose": pose, "covariance": of_pose},
        "twist": {"twist": twist, "covariance": of_twist},
    }


class TrueMotion:
    """A floating base's pose in the world, and its twist in its own frame."""

    def __init__(self, model: Model, joint: Joint) -> None:
        self._link = model.link_index(str(joint.child))
        self._first = model.dof_index(joint.dof_names[0])
        self._joint_frame = joint.child_frame.matrix

    def values(self, moment: Moment) -> Array:
        """Return position, quaternion, linear and angular velocity, in one row."""
        pose, first, live = moment.poses[self._link], self._first, moment.live
        R_PC = matrix_from_vector(live.positions[first + 3 : first + 6])
        R_LC, p_LC = self._joint_frame[:3, :3], self._joint_frame[:3, 3]
        linear, angular = live.velocities[first : first + 6].reshape(2, 3) @ R_PC @ R_LC.T
        rotation = quaternion_from_matrix(pose[:3, :3])
        return np.concatenate([pose[:3, 3], rotation, linear + skew(p_LC) @ angular, angular])


def _is_welded(branch: Branch) -> bool:
    if (joint := branch.joint) is None:
        return branch.mount is Mount.WELDED
    return joint.type is JointType.FIXED and joint.enabled and not joint.breakable


def _check_is_world(branch: Branch) -> None:
    if branch.parent is not None or not _is_welded(branch):
        raise InputError(
            f"The link {branch.link!r} has the world frame's name, but is not a fixed root. Set "
            "world_frame to another name."
        )

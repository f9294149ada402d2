"""Where the camera, the lights and the floor stand around a model.

Renderers work on a stage on which the model's bounding sphere is the unit sphere. So one set of
lights serves a gripper and a crane, and float32 is enough however far a floating robot falls.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim.model.dof import Dof
from articulated_sim.model.frame import inverse_pose
from articulated_sim.model.joint import JointType
from articulated_sim.model.machines import machines
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array, Vector3, quaternion_from_matrix
from articulated_sim.model.scenery import unmoved_links
from articulated_sim.model.tree import Branch
from articulated_sim.viewer.scene.surfaces import GAMMA, Surface

_FRAMES_TO_FIT = 100
_NARROWEST_VIEW = 1.1  # the least ratio of width to height that the framing allows for
_MARGIN = 1.3
_CLOSE = 3.0  # times the machines' size: scenery that reaches further is not framed
_STEP_BACK = 1.6  # to show some of the scenery that is not framed
_GAP = 1.25  # between the worlds of a batch, in their widths


@dataclass(frozen=True)
class Lamp:
    """White light that shines from `position` towards the stage's origin, in parallel rays."""

    position: Vector3
    intensity: float
    shadows: bool = False


@dataclass(frozen=True)
class Look:
    """What is the same for every model. Lengths are in the stage's units.

    Attributes:
        field_of_view: From top to bottom [degrees].
        near: The least distance that the camera sees; `far` is the greatest.
        lamps: The lights, besides the even one from `sky` above and `ground` below.
        reach: How far from the origin the floor extends and shadows fall.
    """

    field_of_view: float = 30.0
    near: float = 0.02
    far: float = 5000.0
    lamps: tuple[Lamp, ...] = (
        Lamp((-0.3, -1.7, 2.4), 0.52, shadows=True),
        Lamp((2.6, -0.2, 0.5), 0.16),
        Lamp((-1.0, 2.6, 0.2), 0.22),
    )
    reach: float = 3.0
    sky: str = "#8c9098"
    ground: str = "#302e2c"
    roughness: float = 0.45
    metalness: float = 0.1
    gamma: float = GAMMA


LOOK = Look()


@dataclass(frozen=True)
class Stage:
    """The framing of one model.

    Attributes:
        center: The point of the world at the stage's origin [m].
        radius: The stage's unit [m].
        floor: The floor's height in the world [m].
        cell: The distance between two of its lines [m], or 0 if a terrain takes its place.
        azimuth: Of the camera at the start [rad]; so are `elevation`, and `distance` in radii.
        followed: The link that the view follows, if the model can drift away.
        grounded: Whether the floor is a real one, in which case the view keeps its height.
        home: Where that link starts [m].
        tiles: Where each world of a batch is drawn [m]. The first is at the origin.
    """

    center: Vector3
    radius: float
    floor: float
    cell: float
    azimuth: float
    elevation: float
    distance: float
    followed: int | None
    grounded: bool
    home: Vector3
    tiles: tuple[Vector3, ...]

    def placements(self, link_poses: Array) -> NDArray[np.float32]:
        """Turn world poses (..., tiles * links, 4, 4) into rows of position [m] and quaternion.

        The result has shape (..., tiles * (links + 1), 7). Positions are measured from the stage's
        origin, and the last row of each tile is its world's own frame.
        """
        frames = link_poses.shape[:-3]
        poses = link_poses.reshape(*frames, len(self.tiles), -1, 4, 4)
        rows = np.zeros((*poses.shape[:-3], poses.shape[-3] + 1, 7))
        rows[..., :-1, :3] = poses[..., :3, 3]
        rows[..., :-1, 3:] = quaternion_from_matrix(poses[..., :3, :3])
        rows[..., -1, 6] = 1
        rows[..., :3] += np.array(self.tiles)[:, None] - self.center
        if self.followed is not None:
            drift = poses[..., self.followed, None, :3, 3] - self.home
            drift[..., 2] *= not self.grounded
            rows[..., :3] -= drift - np.clip(drift, -self.radius / 4, self.radius / 4)
        return rows.reshape(*frames, -1, 7).astype("<f4")


def stage_for(model: Model, surfaces: Sequence[Surface], motion: Array) -> Stage:
    """Frame the link poses (frames, worlds * links, 4, 4). One frame gets room to swing."""
    worlds = motion.shape[1] // len(model.links)
    motion = motion.reshape(-1, len(model.links), 4, 4)
    motion = motion[np.isfinite(motion).all(axis=(1, 2, 3))] if worlds > 1 else motion
    start, followed = motion[0], _drifting_link(model) if worlds == 1 else None
    if followed is not None:
        frames = motion[:1]
    elif len(motion) > worlds:
        frames = motion[np.linspace(0, len(motion) - 1, _FRAMES_TO_FIT).astype(int)]
    else:
        frames = np.array([*motion, *_swings(model, start)])
    solids = _framed(model, surfaces, frames, alone=followed is not None)
    points = _corners(solids, frames)
    low, high = points.min(axis=0), points.max(axis=0)

    ground, terrain = _ground(surfaces, start), [x for x in surfaces if x.role == "terrain"]
    # A model that stands on the world's origin plane keeps that floor; others get one below them.
    floor = float(min(_moved(s.vertices, start[[s.link]])[:, 2].min() for s in solids))
    if ground is not None and not terrain:
        floor = ground
    elif abs(floor) > 0.01 * np.linalg.norm(high - low) and not terrain:
        if len(frames) > 1:
            floor = float(low[2])
        elif model.tree.loops:  # a Delta needs room below it
            floor -= 0.25 * float(high[2] - low[2])
    points[:, 2], low[2] = np.maximum(points[:, 2], floor), floor
    points = np.vstack([points, (*(low + high)[:2] / 2, floor)])

    tiles = np.zeros((1, 3))
    if worlds > 1:
        tiles = _tiles(
            worlds, _corners([x for x in surfaces if x.role != "plane"] or solids, frames)
        )
        points = (_box(points) + tiles[:, None]).reshape(-1, 3)
        low, high = points.min(axis=0), points.max(axis=0)
    center, size = (low + high) / 2, high - low
    radius = float(np.linalg.norm(points - center, axis=1).max()) or 1.0
    # Look at the broad side: a mechanism that lies in a plane is a line when seen from its edge.
    azimuth = math.radians(-60 if size[0] >= 0.9 * size[1] else -30)
    elevation = math.radians(50 if size[2] < 0.25 * min(size[:2]) else 20)
    elevation = math.radians(35) if worlds > 1 else elevation
    among = len(solids) < sum(x.role != "plane" for x in surfaces)
    distance = _distance((points - center) / radius, azimuth, elevation)
    return Stage(
        center=tuple(center.tolist()),
        radius=radius,
        floor=floor,
        cell=0.0 if terrain else _round_length(radius / 3),
        azimuth=azimuth,
        elevation=max(elevation, math.radians(30)) if among else elevation,
        distance=distance * (_STEP_BACK if among and worlds == 1 else 1),
        followed=followed,
        grounded=ground is not None and not terrain,
        home=tuple(start[followed or 0, :3, 3].tolist()),
        tiles=tuple((x, y, z) for x, y, z in tiles.tolist()),
    )


def _framed(
    model: Model, surfaces: Sequence[Surface], frames: Array, *, alone: bool
) -> list[Surface]:
    """Return the machines' surfaces and, unless they are wanted `alone`, the scenery close by."""
    solids = [surface for surface in surfaces if not surface.is_ground]
    still = unmoved_links(model)
    scenery = {model.link_index(x) for links in machines(model) if still >= {*links} for x in links}
    if not (moving := [surface for surface in solids if surface.link not in scenery]):
        return [x for x in surfaces if x.role != "plane"] or list(surfaces)
    box = _box(_corners(moving, frames))
    middle, reach = box.mean(axis=0), _CLOSE * np.linalg.norm(np.ptp(box, axis=0))

    def close(surface: Surface) -> bool:
        return not alone and abs(_corners([surface], frames[:1]) - middle).max() <= reach

    return moving + [surface for surface in solids if surface.link in scenery and close(surface)]


def _corners(surfaces: Sequence[Surface], frames: Array) -> Array:
    return np.concatenate([_moved(_box(s.vertices), frames[:, s.link]) for s in surfaces])


def _tiles(count: int, points: Array) -> Array:
    """Return the offsets of a square grid in which things that span these points keep apart."""
    spans = np.ptp(points, axis=0)
    pitch = _GAP * np.maximum(spans[:2], spans.max())
    rows, columns = np.divmod(np.arange(count), math.ceil(math.sqrt(count)))
    return np.column_stack([columns * pitch[0], rows * pitch[1], np.zeros(count)])


def _ground(surfaces: Sequence[Surface], link_poses: Array) -> float | None:
    """Return the height of the highest level plane, if there is one [m]."""
    heights = [
        _moved(s.vertices, link_poses[[s.link]])[:, 2] for s in surfaces if s.role == "plane"
    ]
    return max((float(z[0]) for z in heights if np.ptp(z) < 1e-5), default=None)


def _distance(points: Array, azimuth: float, elevation: float) -> float:
    """Return how far back the camera must stand to see all the points."""
    right = np.array([-math.sin(azimuth), math.cos(azimuth), 0])
    back = np.array([right[1], -right[0], math.tan(elevation)]) * math.cos(elevation)
    aside = np.maximum(abs(points @ right) / _NARROWEST_VIEW, abs(points @ np.cross(back, right)))
    slope = math.tan(math.radians(LOOK.field_of_view) / 2)
    return max(float((points @ back + _MARGIN * aside / slope).max()), 2.0)


def _round_length(length: float) -> float:
    """Return the largest of 1, 2 or 5 times a power of ten that is at most `length`."""
    decade = 10.0 ** math.floor(math.log10(length))
    return max(factor * decade for factor in (0.5, 1, 2, 5) if factor * decade <= length)


def _box(vertices: NDArray[Any]) -> NDArray[Any]:
    spans = zip(vertices.min(axis=0), vertices.max(axis=0), strict=True)
    return np.array(list(itertools.product(*spans)))


def _moved(points: NDArray[np.float32], poses: Array) -> Array:
    """Return every one of `points` (n, 3) under every one of `poses` (m, 4, 4)."""
    return (points @ poses[:, :3, :3].transpose(0, 2, 1) + poses[:, None, :3, 3]).reshape(-1, 3)


def _drifting_link(model: Model) -> int | None:
    """Return the heaviest link, if nothing ties it to the world and it is no part of a pile."""
    adrift: set[str | None] = set()
    for branch in model.tree.branches:
        if branch.parent in adrift or (branch.joint and branch.joint.type is JointType.FREE):
            adrift.add(branch.link)
    still = unmoved_links(model)  # a world's walls may well have a mass
    heaviest = max(model.links, key=lambda link: (link.name not in still, link.inertia.mass)).name
    if model.contact and len(adrift) > 1:
        ends = [(j.parent, j.child) for j in model.joints if j.type is not JointType.FREE]
        if not any(heaviest in pair and adrift.issuperset(pair) for pair in ends):
            return None
    return model.link_index(heaviest) if heaviest in adrift else None


def _swings(model: Model, start: Array) -> Iterator[Array]:
    """Yield link poses with all that hangs on a level, endless first hinge turned round."""
    if model.tree.loops:
        return
    first_joints: dict[str | None, Branch] = {}
    for branch in model.tree.branches:
        if branch.parent in first_joints:
            first_joints[branch.link] = first_joints[branch.parent]
        elif branch.joint and branch.joint.dofs:
            first_joints[branch.link] = branch
    for angle in np.arange(1, 8) * math.pi / 4:
        poses = start.copy()
        for name, branch in first_joints.items():
            joint = branch.joint
            if name and joint and joint.type is JointType.REVOLUTE and _endless(joint.dofs[0]):
                frame = joint.parent_frame if branch.reversed else joint.child_frame
                hinge = start[model.link_index(branch.link)] @ frame.matrix
                if abs(hinge[2, :3] @ joint.axis) < 0.9:
                    index = model.link_index(name)
                    poses[index] = hinge @ joint.motion(angle) @ inverse_pose(hinge) @ start[index]
        if (poses != start).any():
            yield poses


def _endless(dof: Dof) -> bool:
    return dof.limit.upper - dof.limit.lower > 4 * math.pi

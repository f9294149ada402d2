"""The frames that sensors' messages name, and where the sensors lie in them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from articulated_sim.formats.names import unused_name
from articulated_sim.model.couplings import SpatialTendon
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import IDENTITY, Frame, inverse_pose
from articulated_sim.model.graph import Partition
from articulated_sim.model.joint import JointType
from articulated_sim.model.model import Model
from articulated_sim.model.poses import start_poses
from articulated_sim.model.rotations import vector_from_matrix
from articulated_sim.model.sensors import Camera, Encoder, Imu, Lidar, Mounted, Sensor, Touch
from articulated_sim.model.shapes import guiding_links

# Files round their offsets, and write 1.57 for a quarter turn.
_NEAR, _ALIGNED = 0.01, 0.02  # [m], [rad]


class Placement(NamedTuple):
    """The `frame` that a sensor's messages name, which is a `link` or lies in that by `weld`.

    Attributes:
        offset: Where the sensor is in that frame, with a camera's optical axes. It is None if the
            two move apart.
    """

    frame: str
    link: str
    weld: Frame | None
    offset: Frame | None

    @property
    def is_near(self) -> bool:
        """Whether the frame's origin is the sensor's."""
        return self.offset is not None and bool(np.linalg.norm(self.offset.position) < _NEAR)

    @property
    def is_aligned(self) -> bool:
        """Whether its axes are."""
        return self.offset is not None and _angle(self.offset) < _ALIGNED


def placements(
    model: Model, sensors: Iterable[Mounted], *, own_tf: bool = True
) -> Iterator[Placement]:
    """Yield each one's. A frame that is no link lies at the first sensor to name it.

    Without `own_tf` another node publishes such a frame, and only its name says if it is optical.
    """
    poses, welded = start_poses(model), _welded(model)
    known: dict[str, tuple[str, Frame | None]] = {name: (name, None) for name in model.link_names}
    for sensor in sensors:
        own = sensor.optical_frame if isinstance(sensor, Camera) else sensor.frame
        name = "" if isinstance(sensor, Touch) else sensor.frame_id  # there it is any axes
        at = own if own_tf or not name or "optical" in name else sensor.frame
        name = name or (sensor.link if own == IDENTITY else unused_name(_own_frame(sensor), known))
        link, weld = known.setdefault(name, (sensor.link, at))
        named = poses[link] @ (weld or IDENTITY).matrix
        offset = Frame.from_matrix(inverse_pose(named) @ poses[sensor.link] @ own.matrix)
        yield Placement(name, link, weld, offset if welded[link] == welded[sensor.link] else None)


def with_links_at_sensors(model: Model) -> Model:
    """Return the model with the frame of each link that a sensor's messages name at that sensor.

    An SDF model often leaves such a link at its own origin and places the sensor in it, since in
    Gazebo TF comes from a separate URDF. Only a welded end of the tree changes, and nothing moves.
    """
    placed: set[str] = set()
    for name in model.sensor_names:
        if not isinstance(sensor := model.sensor(name), Imu | Lidar | Camera):
            continue
        link = sensor.frame_id
        if link not in placed and link in model.link_names and _can_move(model, link):
            placed.add(link)
            (place,) = placements(model, [sensor])
            if (shift := place.offset) is None:
                continue
            if isinstance(sensor, Camera) and not (place.is_aligned or "optical" in link):
                shift = shift @ sensor.optical_frame.inverse() @ sensor.frame  # x stays ahead
            if not np.allclose(shift.matrix, np.eye(4), atol=1e-9):
                model = _reframed(model, link, shift, name)
    return model


def _own_frame(sensor: Mounted) -> str:
    return f"{sensor.name}_optical_frame" if isinstance(sensor, Camera) else f"{sensor.name}_frame"


def _angle(frame: Frame) -> float:
    return float(np.linalg.norm(vector_from_matrix(frame.matrix[:3, :3])))


def _welded(model: Model) -> dict[str, int]:
    """Return a number for each link, which those that are welded together share."""
    welds = [x for x in model.joints if x.type is JointType.FIXED and x.parent and x.child]
    bodies = Partition((str(x.parent), str(x.child)) for x in welds).sets(model.link_names)
    return {link: number for number, links in enumerate(bodies) for link in links}


def _can_move(model: Model, link: str) -> bool:
    joints = [joint for joint in model.joints if link in (joint.parent, joint.child)]
    tendons = (x for x in model.couplings if isinstance(x, SpatialTendon))
    used = {point.link for tendon in tendons for point in tendon.attachments}
    used.update(guiding_links(shape for each in model.links for shape in each.collisions))
    return link not in used and [(x.type, x.child) for x in joints] == [(JointType.FIXED, link)]


def _reframed(model: Model, name: str, shift: Frame, sensor_name: str) -> Model:
    link, back = model.link(name), shift.inverse()
    shapes = {
        kind: tuple(replace(shape, frame=back @ shape.frame) for shape in getattr(link, kind))
        for kind in ("visuals", "collisions")
    }
    (weld,) = (joint for joint in model.joints if joint.child == name)

    def remounted(sensor: Sensor) -> Sensor:
        if isinstance(sensor, Encoder) or sensor.link != name:
            return sensor
        return replace(sensor, frame=back @ sensor.frame)

    message = f"Its frame is put at the sensor {sensor_name!r}, whose messages name it."
    return (
        model.with_link(name, inertia=link.inertia.moved(back), **shapes)
        .with_joint(weld.name, child_frame=back @ weld.child_frame)
        .replace(
            sensors=[*map(remounted, model.sensors)],
            notes=[*model.notes, Finding("frame_moved", Severity.INFO, name, message)],
        )
    )

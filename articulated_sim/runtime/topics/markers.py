"""Contact forces as arrows for RViz."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from articulated_sim.model.machines import machines
from articulated_sim.runtime.topics.messages import (
    Codec,
    Fields,
    Template,
    Topic,
    vector_fields,
)
from articulated_sim.runtime.topics.offers import Moment
from articulated_sim.runtime.topics.settings import Settings
from articulated_sim.runtime.touches import Touches

if TYPE_CHECKING:
    from articulated_sim.engine.simulation import Simulation

MARKERS = Topic("contact_markers", "visualization_msgs/msg/MarkerArray", depth=1)

RATE = 25.0  # a screen's [Hz]
_ARROW, _DELETE_ALL = 0, 3
_COLOR = {"r": 0.94, "g": 0.55, "b": 0.0, "a": 1.0}
_WEIGHT_LENGTH = 0.5  # of the arrow for the heaviest machine's weight on Earth [m]
_LONGEST = 2.0  # an impact's would leave the view [m]
_SHAPE = np.array([0.04, 0.1, 0.2])  # the shaft's width, the head's and its length, by the length


class ContactMarkers:
    """Makes the messages, for which it keeps a template for each number of arrows."""

    def __init__(self, sim: Simulation, codec: Codec, settings: Settings) -> None:
        self._sim, self._frame, model = sim, settings.world_frame, sim.model
        mass = max(sum(model.link(n).inertia.mass for n in names) for names in machines(model))
        self._scale = settings.contact_arrow_scale or _WEIGHT_LENGTH / (9.81 * mass or 1.0)
        self._template: Callable[[int], Template] = cache(
            lambda arrows: Template(codec, MARKERS, 9 * arrows, self._layout)
        )
        sim.contacts()  # compiles what it needs now, before the clock starts

    def message(self, moment: Moment) -> bytes:
        """Return the MarkerArray of the present state."""
        touches = Touches.of(self._sim)
        sizes = np.linalg.norm(touches.forces, axis=1, keepdims=True)
        lengths = np.minimum(self._scale * sizes, _LONGEST)
        tips = touches.positions + touches.forces * (lengths / sizes)
        rows = np.hstack([touches.positions, tips, lengths * _SHAPE])
        return self._template(len(rows)).fill(moment.stamp, rows.ravel())

    def _layout(self, stamp: Fields, values: list[float]) -> Fields:
        header = {"stamp": stamp, "frame_id": self._frame}
        arrows = [
            {
                "header": header,
                "ns": "contacts",
                "id": index,
                "type": _ARROW,
                "pose": {"orientation": {"w": 1.0}},
                "scale": vector_fields(scale),
                "color": _COLOR,
                "points": [vector_fields(tail), vector_fields(tip)],
            }
            for index, (tail, tip, scale) in enumerate(np.reshape(values, (-1, 3, 3)).tolist())
        ]
        return {"markers": [{"header": header, "action": _DELETE_ALL}, *arrows]}

"""A screw joint, in the parts that a model has."""

from __future__ import annotations

import math
from dataclasses import replace

from articulated_sim.formats.report import Report
from articulated_sim.model.couplings import Mimic
from articulated_sim.model.frame import IDENTITY
from articulated_sim.model.joint import Joint, JointType
from articulated_sim.model.link import Link


def screw(turn: Joint, pitch: float, report: Report) -> list[Joint | Link | Mimic]:
    """Return a hinge, and a slide that follows it by `pitch` metres a turn."""
    nut, slide = f"{turn.name}/nut", f"{turn.name}/slide"
    message = f"A screw is read as a turn, and the slide {slide!r} that follows it."
    report.inform("screw_split", turn.name, message)
    ends = {"axis": turn.axis, "child_frame": turn.child_frame}
    return [
        Link(nut),
        replace(turn, child=nut, child_frame=IDENTITY),
        Joint(slide, JointType.PRISMATIC, nut, turn.child, **ends),  # type: ignore[arg-type]
        Mimic(slide, turn.name, multiplier=pitch / math.tau),
    ]

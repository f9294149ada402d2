"""Closed-loop mechanisms: does it move, can it reach, and which motor does it need?"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from articulated_sim._optional import import_late, require

if TYPE_CHECKING:
    from articulated_sim.mechanism.checks.checking import check, fix
    from articulated_sim.mechanism.checks.diagnosis import Diagnosis
    from articulated_sim.mechanism.forces.contacts import contact_loads
    from articulated_sim.mechanism.forces.loads import Load, Payload
    from articulated_sim.mechanism.forces.results import AnalysisError, Bearing, Forces
    from articulated_sim.mechanism.mechanism import Mechanism
    from articulated_sim.mechanism.mobility import Mobility
    from articulated_sim.mechanism.motion.move import Move
    from articulated_sim.mechanism.reach import Reach
    from articulated_sim.mechanism.sizing.catalogue import Catalogue
    from articulated_sim.mechanism.sizing.catalogue_file import read_catalogue
    from articulated_sim.mechanism.sizing.cycle import Cycle
    from articulated_sim.mechanism.sizing.cycle_file import read_cycle
    from articulated_sim.mechanism.sizing.motor import Motor, Verdict
    from articulated_sim.mechanism.sizing.recorder import Recorder, size
    from articulated_sim.mechanism.sizing.records import BearingRecord, DriveRecord
    from articulated_sim.mechanism.sizing.result import Sizing
    from articulated_sim.mechanism.sizing.waypoints import Waypoint
    from articulated_sim.mechanism.solution import Solution
    from articulated_sim.mechanism.tracking import Tracker

# Imported on first use, so that checking a file does not wait for SciPy or the compiler.
_LATE = {
    "AnalysisError": "forces.results",
    "Bearing": "forces.results",
    "BearingRecord": "sizing.records",
    "Catalogue": "sizing.catalogue",
    "Cycle": "sizing.cycle",
    "Diagnosis": "checks.diagnosis",
    "DriveRecord": "sizing.records",
    "Forces": "forces.results",
    "Load": "forces.loads",
    "Mechanism": "mechanism",
    "Mobility": "mobility",
    "Motor": "sizing.motor",
    "Move": "motion.move",
    "Payload": "forces.loads",
    "Reach": "reach",
    "Recorder": "sizing.recorder",
    "Sizing": "sizing.result",
    "Solution": "solution",
    "Tracker": "tracking",
    "Verdict": "sizing.motor",
    "Waypoint": "sizing.waypoints",
    "check": "checks.checking",
    "contact_loads": "forces.contacts",
    "fix": "checks.checking",
    "read_catalogue": "sizing.catalogue_file",
    "read_cycle": "sizing.cycle_file",
    "size": "sizing.recorder",
}
_COMPILED = ("Mechanism", "Mobility", "Reach", "Recorder", "Solution", "Tracker", "size")

__all__ = [
    "AnalysisError",
    "Bearing",
    "BearingRecord",
    "Catalogue",
    "Cycle",
    "Diagnosis",
    "DriveRecord",
    "Forces",
    "Load",
    "Mechanism",
    "Mobility",
    "Motor",
    "Move",
    "Payload",
    "Reach",
    "Recorder",
    "Sizing",
    "Solution",
    "Tracker",
    "Verdict",
    "Waypoint",
    "check",
    "contact_loads",
    "fix",
    "read_catalogue",
    "read_cycle",
    "size",
]


def __getattr__(name: str) -> Any:
    if name in _COMPILED:
        require("llvmlite", purpose=f"{__name__}.{name}")
    return import_late(__name__, name, _LATE)


def __dir__() -> list[str]:
    return list(__all__)

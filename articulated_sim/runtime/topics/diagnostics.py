"""The simulation's health, as a DiagnosticArray."""

from __future__ import annotations

import time

import numpy as np

from articulated_sim._text import unconverged
from articulated_sim.engine.simulation import Simulation
from articulated_sim.runtime.commands import Warn
from articulated_sim.runtime.runner import Runner
from articulated_sim.runtime.topics.messages import Fields, time_fields

_OK, _WARN, _ERROR = range(3)
_SLOW = 0.1  # the share of an interval that may be lost to stalls
_OPEN_LOOP = 1e-4  # [m]


class Diagnostics:
    """Gathers what happens between two reports. `warn` is told of new unconverged steps."""

    def __init__(self, live: Runner, name: str, warn: Warn) -> None:
        self._live, self._name, self._warn = live, name, warn
        self._unconverged = 0
        self._rejected = self._rejected_before = 0
        self._last_rejection = ""
        self.restart()
        self.report(0)  # compiles what it needs now, before the clock starts

    def restart(self) -> None:
        """Begin a new interval."""
        self._since, self._last_time = time.monotonic(), self._live.time
        self._simulated, self._lost_before = 0.0, self._lost
        self._saturated, self._inexact = np.zeros(len(self._live.model.dof_names), bool), False

    @property
    def age(self) -> float:
        """How long the interval has lasted [s of wall time]."""
        return time.monotonic() - self._since

    @property
    def _lost(self) -> float:
        return self._live.pacer.lost

    def note_rejection(self, reason: str) -> None:
        """Count a rejected command."""
        self._rejected += 1
        self._last_rejection = reason

    def note_state(self) -> None:
        """Look at the present state."""
        live = self._live
        self._simulated += max(0.0, live.time - self._last_time)  # the clock can be rewound
        self._last_time = live.time
        if live.sim:
            np.logical_or(self._saturated, live.sim.saturated, out=self._saturated)
            before, self._unconverged = self._unconverged, live.sim.unconverged_steps
            if self._unconverged > before:  # a reset takes the count back
                self._inexact = True
                self._warn(unconverged(self._unconverged))

    def report(self, stamp: int) -> Fields:
        """Return the message for the interval, and begin a new one."""
        live, factor = self._live, self._simulated / max(self.age, 1e-9)
        values = {"real_time_factor": f"{factor:.3f}", "paused": str(live.paused).lower()}
        troubles = []
        if self._lost - self._lost_before > _SLOW * self.age:
            troubles.append("slower than asked")
        values["loop_error"] = f"{(gap := live.plant.loop_error()):.3g}"
        troubles += ["a loop is open"] * (gap > _OPEN_LOOP)
        if live.sim:
            self._add_dynamics(live.sim, values, troubles)
        values["rejected_commands"] = str(self._rejected)
        values["last_rejection"] = self._last_rejection
        if self._rejected > self._rejected_before:
            troubles.append("commands rejected")
        failure = live.failure
        status = {
            "level": _ERROR if failure else _WARN if troubles else _OK,
            "name": self._name,
            "message": failure or ", ".join(troubles) or ("paused" if live.paused else "running"),
            "hardware_id": live.model.name,
            "values": [{"key": key, "value": value} for key, value in values.items()],
        }
        self._rejected_before = self._rejected
        self.restart()
        return {"header": {"stamp": time_fields(stamp)}, "status": [status]}

    def _add_dynamics(self, sim: Simulation, values: dict[str, str], troubles: list[str]) -> None:
        model = sim.model
        saturated = [model.dof_names[dof] for dof in np.flatnonzero(self._saturated)]
        broke = {event.joint for event in sim.events if event.kind == "broke"}
        broken = sorted(broke.intersection(sim.disabled_joints))
        values["backend"] = str(sim.backend)
        if model.contact:
            values["penetration"] = f"{sim.penetration():.3g}"
        values["saturated_drives"] = ", ".join(saturated)
        values["broken_joints"] = ", ".join(broken)
        values["unconverged_steps"] = str(sim.unconverged_steps)
        found = {
            "drives saturated": saturated,
            "joints broken": broken,
            "steps unconverged": self._inexact,
        }
        troubles += [trouble for trouble, present in found.items() if present]

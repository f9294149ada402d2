"""The demo's second node, which swings each driven joint of a running simulator."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence

from articulated_sim.engine.drives.actuation import actuated_axes
from articulated_sim.model.dof import Dof
from articulated_sim.ros.program import run_program
from articulated_sim.ros.signals import Signals

_REACH = 0.6  # [rad or m]
_PERIOD = 0.02  # between commands [s]


def run_demo(argv: Sequence[str]) -> int:
    """Run until interrupted, and return the exit status."""
    return run_program(argv, _swing)


def _swing(signals: Signals, words: list[str]) -> None:
    from articulated_sim.ros.remote import RemoteNode

    with RemoteNode(timeout=math.inf) as robot:
        driven = {name: robot.model.dof(name) for name in actuated_axes(robot.model)}
        began = robot.time
        while not signals.came:
            robot.advance()
            phases = {
                name: (robot.time - began) * (0.7 + 0.13 * i) for i, name in enumerate(driven)
            }
            robot.command(positions={name: _target(driven[name], phases[name]) for name in driven})
            time.sleep(_PERIOD)


def _target(dof: Dof, phase: float) -> float:
    """Swing smoothly from the start position, to the side that has more room."""
    room = max(dof.limit.upper - dof.position, dof.limit.lower - dof.position, key=abs)
    return dof.position + math.copysign(min(_REACH, 0.9 * abs(room)), room) * math.sin(phase) ** 2

"""A test cycle for any mechanism, which depends on nothing but the model."""

from __future__ import annotations

import math
from typing import NamedTuple

from articulated_sim._text import figure, si_unit
from articulated_sim.errors import InputError
from articulated_sim.mechanism import Mechanism
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.viewer.bench.axes import span

_SHARE = 0.8  # of what can be reached: at a dead point the effort has no bound
_FARTHEST = 100.0  # m or turns; files write "no limit" as a huge number


class Sweep(NamedTuple):
    """The drives' `positions` at each stop, and the `findings` on any stroke that is assumed."""

    positions: list[dict[str, float]]
    findings: tuple[Finding, ...]


def sweep(mechanism: Mechanism) -> Sweep:
    """Take each drive in turn towards both ends of its range, and back. A crank makes one turn."""
    if not mechanism.driven:
        raise InputError("No joint is driven. Give one a drive.")
    model, start = mechanism.model, mechanism.solution
    home = {name: start.positions[name] for name in mechanism.driven}
    stops, findings = [home], []

    def reached(name: str, way: float) -> float:
        """A solve that a loop or a limit stops ends in the pose at that stop."""
        return mechanism.solve({name: home[name] + way}, start=start).positions[name] - home[name]

    for name, here in home.items():
        limit, turns = model.dof(name).limit, model.dof_turns[model.dof_index(name)]
        farthest, assumed = (math.tau * _FARTHEST, math.tau) if turns else (_FARTHEST, span(model))
        ways = limit.upper - here, limit.lower - here
        if turns and ways[0] > farthest and math.isclose(reached(name, math.tau), math.tau):
            stops.append({**stops[-1], name: here + math.tau})
            continue
        rest = stops[-1]
        for way in ways:
            open_ended = abs(way) > farthest
            way = reached(name, math.copysign(assumed, way) if open_ended else way)
            if abs(way) > 1e-9:
                stops.append({**rest, name: here + _SHARE * way})
            if open_ended and math.isclose(abs(way), assumed):
                message = (
                    f"Nothing ends its travel, so the sweep takes it {figure(_SHARE * assumed)} "
                    f"{si_unit(turns)} from its start. Give it its real limits, or edit the cycle."
                )
                findings.append(Finding("stroke_assumed", Severity.WARNING, name, message))
        stops += [rest] * (stops[-1] != rest)
    mechanism.solve(start=start)
    return Sweep(stops, tuple(dict.fromkeys(findings)))

"""The travel that commanded motion keeps within, and the behaviours that would leave it."""

from __future__ import annotations

from articulated_sim.model.dof import Dof
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.motion import RandomPositions
from articulated_sim.model.parts import Parts


def within_travel(dof: Dof, position: float) -> float:
    """Return the nearest position within an axis's limits. Crossed limits lock it at its start."""
    limit = dof.limit
    if limit.lower > limit.upper:
        return dof.position
    return min(max(position, limit.lower), limit.upper)


def clamped_behaviours(model: Parts) -> tuple[Finding, ...]:
    """Return one finding for all the behaviours that aim past a travel limit, or none."""
    cases = []
    for name, dof in zip(model.dof_names, model.dofs, strict=True):
        for behaviour in dof.behaviours:
            if isinstance(behaviour, RandomPositions):
                wanted = behaviour.lower, behaviour.upper
                lower, upper = (within_travel(dof, end) for end in wanted)
                if (lower, upper) != wanted:
                    cases.append(f"{name!r} draws its positions from {lower:g} to {upper:g}")
            elif home := within_travel(dof, 0.0):
                cases.append(f"{name!r} returns to {home:g} in place of zero")
    if not cases:
        return ()
    message = (
        f"Behaviours are clamped to the travel limits: {'; '.join(cases)}. "
        "Change the behaviours, or widen the limits."
    )
    return (Finding("behaviour_clamped", Severity.WARNING, model.name, message),)

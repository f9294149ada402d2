"""Position drives that need no tuning by hand."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable
from dataclasses import replace

import numpy as np

from articulated_sim._text import effort_unit
from articulated_sim.engine.drives.actuation import Actuation, choose_inputs
from articulated_sim.engine.drives.sizes import axis_loads
from articulated_sim.errors import InputError
from articulated_sim.model.actuators import Actuator, greatest_effort
from articulated_sim.model.couplings import FixedTendon, coupled_dofs
from articulated_sim.model.dof import Dof, Drive
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.machines import machines
from articulated_sim.model.model import Model
from articulated_sim.model.repairs import repair
from articulated_sim.model.rotations import Array
from articulated_sim.model.wheels import wheels, with_free_idlers

# Drives are implicit, so these hold at any step. Pairs are for a sliding and a turning axis.
_SAG = (2e-5, 2e-4)  # m, rad: the most that gravity and friction may leave of an error
_LONG_MOVE = (1.0, math.pi)  # m, rad: the longest move that must end without overshoot
_FREQUENCY = 100.0  # rad/s: the slowest natural frequency
_LAG = (0.04, 0.3)  # s: the range of damping / stiffness; the least is twice critical damping
_LONG_STEP = 0.005  # s: braking may start a step late
_NEAR = 0.1  # of a joint's range: how far from the start its load is checked
_LEAST_INERTIA = 1e-6  # kg m^2, for a point mass on its own axis


def with_drives(model: Model, joints: Iterable[str] | None = None) -> Model:
    """Return `model` with position drives that hold its start pose, on the axes that have none.

    The gains come from the inertia and the weight that each axis carries, and from its effort and
    velocity limits, which stay in force. An axis too weak for its load gets the finding
    ``drive_saturated``. Followers and locked axes get no drive, and a loop gets as many as its
    mobility. With contacts on, a wheel's gains count its machine's mass, and casters, rollers and
    idle wheels stay free. A new drive is no stronger than the actuators on its axis. A servo among
    them would fight it, and is detached.

    Args:
        model: Any model; drives that it has are kept.
        joints: The joints or axes to drive. With None, all but those marked passive, free and
            distance joints, and the joints of a loop that have several axes.

    Raises:
        UnknownNameError: If a name is neither a joint's nor an axis's.
    """
    if not isinstance(model, Model):
        raise InputError(f"with_drives was given a {type(model).__name__}. Give a Model.")
    if model.contact and joints is None:
        model = with_free_idlers(model)
    solid = repair(model)
    actuation = choose_inputs(solid, joints)
    loads = axis_loads(solid, actuation.positions)
    carried, grip = _rolling_loads(solid)
    viscous = np.array([dof.damping for dof in solid.dofs])
    dofs, doubtful, notes = {}, [], list(model.notes)
    if joints is not None:
        message = "A lock, a coupling or a loop sets its motion, so it gets no drive."
        notes += [
            Finding("drive_left_out", Severity.WARNING, n, message) for n in actuation.refused
        ]
    for index, (moved, ratios) in actuation.motions.items():
        name, dof = model.dof_names[index], model.dofs[index]
        if dof.driven:
            continue
        # The drive stands for the axis's actuators, and is no stronger than they are.
        if strength := sum(greatest_effort(x) for x in model.actuators if x.axis == name):
            dof = replace(dof, max_effort=min(dof.max_effort, strength))
        drive = _tuned(
            dof,
            solid.dof_turns[index],
            inertia=float(ratios**2 @ (loads.inertia + carried)[moved]),
            resistance=float(abs(ratios) @ (loads.resistance + grip)[moved]),
            viscous=float(ratios**2 @ viscous[moved]),
        )
        dofs[name] = replace(dof, drive=drive)
        if abs(ratios) @ loads.resistance[moved] > dof.max_effort:
            doubtful.append(index)
    bounded = {name: replace(solid.dof(name), max_effort=x.max_effort) for name, x in dofs.items()}
    notes += _saturated(solid.with_dofs(bounded), actuation, doubtful)
    actuators = [_unless_fighting(model, x, dofs, notes) for x in model.actuators]
    return model.with_dofs(dofs).replace(actuators=actuators, notes=list(dict.fromkeys(notes)))


def _unless_fighting(
    model: Model, actuator: Actuator, driven: Collection[str], notes: list[Finding]
) -> Actuator:
    tendons = (
        c for c in model.couplings if isinstance(c, FixedTendon) and c.name == actuator.tendon
    )
    axes = {actuator.axis, *(axis for tendon in tendons for axis in coupled_dofs(tendon))}
    if axes.isdisjoint(driven) or not (actuator.feeds_back or actuator.bias):
        return actuator
    message = "A drive now holds its axis, so its control does nothing."
    notes.append(Finding("actuator_detached", Severity.INFO, actuator.name, message))
    return replace(actuator, axis=None, tendon=None)


def _rolling_loads(model: Model) -> Array:
    """Return, by axis, the inertia of its machine that a wheel moves, and the torque to skid it."""
    loads = np.zeros((2, len(model.dof_names)))
    rolling = wheels(model) if model.contact else []
    for links in machines(model) if rolling else ():
        own = [wheel for wheel in rolling if wheel.joint.child in links]
        for wheel in own:
            mass = sum(model.link(name).inertia.mass for name in links) / len(own)
            weight = mass * math.hypot(*model.gravity)
            loads[:, model.dof_index(wheel.joint.name)] = (
                mass * wheel.radius**2,
                weight * wheel.radius,
            )
    return loads


def _tuned(dof: Dof, turns: bool, *, inertia: float, resistance: float, viscous: float) -> Drive:
    inertia = max(inertia, _LEAST_INERTIA)
    stiffness = max(resistance / _SAG[turns], _FREQUENCY**2 * inertia, 10 * viscous / _LAG[0])
    # A saturated drive starts to brake at the distance lag * speed, and needs speed^2 / (2 a).
    # From rest, a move of length D reaches the speed at which those are equal: sqrt(a D).
    braking = max(dof.max_effort - resistance, dof.max_effort / 2) / inertia
    lag = _LAG[0]
    if 0 < braking < math.inf:
        move = min(dof.limit.upper - dof.limit.lower, _LONG_MOVE[turns])
        speed = min(math.sqrt(braking * max(move, 0)), dof.max_velocity)
        lag = min(max(speed / (2 * braking) + _LONG_STEP, _LAG[0]), _LAG[1])
    return Drive(stiffness=stiffness, damping=lag * stiffness)


def _saturated(model: Model, actuation: Actuation, axes: list[int]) -> list[Finding]:
    """Say which of these axes gravity overpowers, in the start pose or near it."""
    if not axes:
        return []
    start, motions, found = actuation.positions, actuation.motions, {}
    lower, upper = np.array([(dof.limit.lower, dof.limit.upper) for dof in model.dofs]).T
    span = 2 * np.where(model.dof_turns, _LONG_MOVE[True], _LONG_MOVE[False])
    lower, upper = np.maximum(lower, start - span), np.minimum(upper, start + span)

    def examine(goal: Array, where: str) -> None:
        pose = start.copy()
        for index, (moved, ratios) in motions.items():
            pose[moved] += ratios * (goal[index] - start[index])
        holding = axis_loads(model, pose).holding
        for index in axes:
            (moved, ratios), most = motions[index], model.dofs[index].max_effort
            if (effort := abs(ratios @ holding[moved])) > most and index not in found:
                unit = effort_unit(model.dof_turns[index])
                found[index] = (
                    f"Gravity loads it with {effort:.3g} {unit} {where}, and its effort limit is "
                    f"{most:.3g} {unit}, so it gives way. Raise the limit, or check the masses."
                )

    examine(start, "in the start pose")
    for step in _NEAR * (upper - lower), _NEAR * (lower - upper):
        near = np.where(
            (lower <= start + step) & (start + step <= upper), start + step, start - step
        )
        examine(near, "near the start pose")
        if weak := list(found):
            for ends in lower, upper:
                near[weak] = ends[weak]
                examine(near, "once a weaker joint has given way")
    names = model.dof_names
    return [
        Finding("drive_saturated", Severity.WARNING, names[i], text) for i, text in found.items()
    ]

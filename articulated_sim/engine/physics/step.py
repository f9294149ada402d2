"""Runs of steps, with the checks before and after them."""

from __future__ import annotations

import math

from articulated_sim.engine.physics.actuators import advance_activations, excite_actuators
from articulated_sim.engine.physics.closure.projection import project
from articulated_sim.engine.physics.closure.redundancy import find_redundant_rows
from articulated_sim.engine.physics.constraints import combine_rows
from articulated_sim.engine.physics.contact.points import remember_contacts
from articulated_sim.engine.physics.contact.sweeps import part_overlaps
from articulated_sim.engine.physics.energy import balance_energy
from articulated_sim.engine.physics.integrators import euler, midpoint, rk4, solve_instant
from articulated_sim.engine.physics.islands import is_crowded
from articulated_sim.engine.physics.joint_laws import is_locked, within_limits
from articulated_sim.engine.physics.lanes import excuse, keep_memory, undo
from articulated_sim.engine.physics.language import (
    anywhere,
    entry,
    floats,
    inline,
    lane_count,
    maximum,
    packed,
    per_world,
    stage,
    where,
)
from articulated_sim.engine.physics.motion import enter_charts, largest, leave_charts, observe
from articulated_sim.engine.physics.spatial import copy
from articulated_sim.engine.tables.records import (
    CROWDED,
    CURVED,
    DIVERGED,
    DONE,
    EDITED,
    EULER,
    FASTEST,
    FROZEN,
    MIDPOINT,
    MOVED,
    NOT_FINITE,
    OVERLOADED,
    RETUNED,
    STATUSES,
    TREE,
    Number,
)
from articulated_sim.engine.tables.workspace import PARAMETERS, Workspace

_PARAMETER_COUNT = len(PARAMETERS)


@inline
def _note_start(c: Workspace) -> None:
    for k in range(len(c.positions)):
        c.start_positions[k], c.start_velocities[k] = c.positions[k], c.velocities[k]


@stage
def begin_step(w: Workspace) -> None:
    c = packed(w)
    for k in range(len(c.positions)):
        c.wanted_velocities[k], c.wanted_efforts[k] = c.target_velocities[k], c.applied_efforts[k]
    if w.options.charts:
        enter_charts(w)
    if len(w.actuators):
        excite_actuators(w)
    if len(w.relative_poses) and anywhere(w.leeway[0] <= 0.0):
        due = where(w.leeway[0] <= 0.0, 1.0, 0.0)
        _note_start(c)
        keep_memory(w)
        observe(w)
        find_redundant_rows(w)
        excuse(w, due)
    if len(w.rows):
        combine_rows(w)
    _note_start(c)
    w.residual[0], w.auditing[0] = 0.0, 0


@inline
def _limited(c: Workspace, k: int) -> Number:
    """Return a position within its limits. A loop joint's is only a hint of which turn it is on."""
    position, limited = c.positions[k], (c.roles[k] == TREE) | (c.roles[k] == CURVED)
    return where(limited, within_limits(c, k, position), position)


@inline
def is_past_limits(w: Workspace) -> Number:
    """Return whether a joint, a tie or a tendon is off its hard limits, as no step leaves it."""
    c = packed(w)
    past = c.zero
    for k in range(len(c.positions)):
        role, locked = c.roles[k], c.lower[k] == c.upper[k]
        counts = (c.lower[k] <= c.upper[k]) & (role != FROZEN) & ~(locked & (role == CURVED))
        excess = abs(within_limits(c, k, c.positions[k]) - c.positions[k])
        past = maximum(past, where(counts, excess, 0.0))
    return per_world(c, past) > w.options.tolerance


@stage
def _enter_limits(w: Workspace, due: Number) -> None:
    """Where `due`, start the step on the limits, so that the audit does not count that move."""
    c = packed(w)
    keep_memory(w)
    for k in range(len(c.positions)):
        c.positions[k] = _limited(c, k)
        c.friction_limit_set[k] = where(is_locked(c, k) | (c.roles[k] == MOVED), 2.0, 1.0)
    if len(w.rows):
        project(w)
        copy(c.start_velocities, c.velocities)  # its impulse could add energy unseen
        observe(w)
    excuse(w, where(w.residual[0] <= w.options.tolerance, due, 0.0))  # unless a loop forbids it
    _note_start(c)


@inline
def _diverged(w: Workspace) -> bool:
    """Send each world that has run away, now or before, back to the step's start, and mark it."""
    c = packed(w)
    wild = c.zero
    for k in range(len(c.positions)):
        wild = where(abs(c.velocities[k]) + 0.0 * c.positions[k] < FASTEST, wild, 1.0)
    lost = (per_world(c, wild) > 0.0) | (w.failed[0] != 0.0)
    if not anywhere(lost):
        return False
    undo(w, lost)
    fastest = where(w.failed[0] == 0.0, -1.0, math.inf)
    for k in range(len(w.positions)):
        speed, w.efforts[k] = abs(w.velocities[k]), where(lost, 0.0, w.efforts[k])
        if w.roles[k] == TREE:
            w.failed[0] = where(lost & (speed > fastest), k + 1.0, w.failed[0])
            fastest = maximum(fastest, speed)
    return True


@stage
def take_step(w: Workspace) -> int:
    """Step once. A world that diverges, or has an overloaded joint, stays as it was."""
    c, integrator, status = packed(w), w.options.integrator, DONE
    begin_step(w)
    past = is_past_limits(w)
    if anywhere(past):
        _enter_limits(w, where(past, 1.0, 0.0))
    if w.options.loads and anywhere(w.age[0] == 0.0):
        due = where(w.age[0] == 0.0, 1.0, 0.0)
        keep_memory(w)
        for _ in range(2):  # loads lag by a step, so the first step needs some to start from
            solve_instant(w)
        excuse(w, due)
    w.stepping[0] = 1
    overloaded = (
        euler(w) if integrator == EULER else midpoint(w) if integrator == MIDPOINT else rk4(w)
    )
    w.stepping[0] = 0
    if overloaded and w.watching[0]:
        undo(w, True)
        status = OVERLOADED
    elif is_crowded(w):
        undo(w, True)
        status = CROWDED
    else:
        if len(w.contacts):
            part_overlaps(w)
        for k in range(len(c.positions)):
            c.positions[k] = _limited(c, k)
        if len(w.relative_poses):
            project(w)
            w.leeway[0] -= w.options.dt * largest(c, c.velocities)
        if w.auditing[0]:
            balance_energy(w)
        if len(w.contacts):
            remember_contacts(w)
        if _diverged(w):
            status = DIVERGED
        if len(w.actuators):
            advance_activations(w)
        short = (w.residual[0] > w.options.tolerance) & (w.failed[0] == 0.0)
        w.unconverged_steps[0] += where(short, 1.0, 0.0)
        w.age[0] += 1.0
        if lane_count(w) > 1 and anywhere(w.behind[0] != 0.0):
            excuse(w, 1.0 - w.behind[0])
    if w.options.charts:
        leave_charts(w, status != CROWDED)
    return status


@inline
def refusal(w: Workspace) -> int:
    """Return what Python has to see to before any step, if anything."""
    c = packed(w)
    probe = c.zero  # NaN if any input is NaN or infinite
    for k in range(len(c.positions)):
        state = c.positions[k] + c.velocities[k]
        probe += 0.0 * (state + c.targets[k] + c.target_velocities[k] + c.applied_efforts[k])
    for a in range(len(w.actuators)):
        probe += 0.0 * (w.controls[a] + w.activations[a])
    if w.options.link_wrenches:
        total, wrenches = 0.0, floats(w.link_wrenches)
        for k in range(len(wrenches)):
            total += wrenches[k]
        probe += 0.0 * total
    changed = probe != probe
    if anywhere(changed):
        return NOT_FINITE
    room = len(c.parameters) // _PARAMETER_COUNT
    for start in range(0, len(c.parameters), room):
        for k in range(start, start + len(c.positions)):
            changed |= c.parameters[k] != c.accepted_parameters[k]
    if anywhere(changed):
        return RETUNED
    if len(w.rows):
        for k in range(len(c.positions)):
            changed |= c.positions[k] != c.settled_positions[k]
            changed |= c.velocities[k] != c.settled_velocities[k]
    return EDITED if anywhere(changed) else DONE


@inline
def count_step(w: Workspace) -> int:
    status = take_step(w)
    if status == DONE:
        w.steps[0] += 1
    return status


@inline
def note_settled(w: Workspace) -> None:
    if len(w.rows):
        c = packed(w)
        copy(c.positions, c.settled_positions)
        copy(c.velocities, c.settled_velocities)


@entry
def advance(w: Workspace, steps: int) -> int:
    """Take that many steps. Return 0, or why not plus `STATUSES` times the steps that are left."""
    status = refusal(w)
    if status == DONE:
        while steps > 0 and status == DONE:
            status = count_step(w)
            steps -= status == DONE
        note_settled(w)
    return status + STATUSES * steps

"""Fitting a model's inertias, friction, armature and payload to logs."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from articulated_sim.engine import inputs
from articulated_sim.engine.inputs import Mask
from articulated_sim.errors import InputError
from articulated_sim.identification.equations import Equations, Recordings, logged
from articulated_sim.identification.estimation import Estimate, correlation_length
from articulated_sim.identification.logs import listed, read_logs
from articulated_sim.identification.machine import Machine, checked_groups, law_sizes, with_payload
from articulated_sim.identification.result import AxisFit, Fit, Parameter, Status
from articulated_sim.identification.unknowns import Unknowns
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

_LEAST_NOISE = 1e-4  # of the efforts: filters and derivatives are no better
_POOR = 0.25  # of the efforts


def identify(
    model: Model,
    log: Any,
    *,
    fit: Collection[str] | None = None,
    payload: str | None = None,
    names: Mapping[str, str] | None = None,
    hold: Mapping[str, float] | None = None,
    topic: str | None = None,
    held_out: float = 0.25,
    cutoff: float | None = None,
) -> Fit:
    """Fit a model with a fixed base to the positions and efforts of its joints.

    Args:
        model: The first guess. Its geometry is taken as right.
        log: A CSV file, an MCAP file or a ROS bag; or a mapping of "times", "positions" and
            "efforts" to arrays, or of column titles to arrays; or a list of those.
        fit: Any of "inertia", "friction" and "armature". None is all three, or with a payload the
            last two. With none of them, the model is only judged.
        payload: The link that carries an unknown load. The load becomes the link "payload".
        names: The model's name for each joint that the log calls otherwise.
        hold: Where the joints that the log lacks stood [rad or m].
        topic: The one to read of a bag. None is its `joint_states`.
        held_out: The share at the end of each log that is not fitted, and judges the fit.
        cutoff: Above this the log counts as noise [Hz]. None takes it from the motion.

    Raises:
        InputError: If a log cannot be read, or lacks a joint.
    """
    if not isinstance(model, Model):
        raise InputError(f"identify was given a {type(model).__name__}. Give a Model, then a log.")
    if not 0 < (held_out := float(inputs.finite(held_out, (), "held_out"))) < 1:
        raise InputError(f"held_out is {held_out:g}. Give a share between 0 and 1.")
    cutoff = None if cutoff is None else inputs.positive(cutoff, "cutoff")
    held = {
        name: float(inputs.finite(x, (), f"hold for {name!r}")) for name, x in (hold or {}).items()
    }
    groups, (model, load) = checked_groups(fit, payload), with_payload(model, payload)
    model, ignored = _without_load_friction(model)
    logs = read_logs(log, model, names or {}, topic)
    placed, pushing = logged([x.positions for x in logs]), logged([x.efforts for x in logs])
    placed[[model.dof_index(name) for name in held]] = True
    # A drive on a passive axis is a spring, unless the log has its effort.
    dofs = zip(model.dof_names, model.dofs, pushing, strict=True)
    undriven = {name: replace(d, drive=None) for name, d, known in dofs if known and d.drive}
    machine = Machine(
        model.with_dofs(undriven), np.where(placed, 1e8, 1.0) * np.where(pushing, 10.0, 1.0)
    )
    recordings = Recordings(logs, machine, held, cutoff)
    unknowns = machine.unknowns(groups, load, recordings.measured)
    equations, balanced = recordings.equations(unknowns), recordings.balanced
    fitted = _first_part(equations.logs, 1 - held_out)

    sizes = np.ones((3, len(model.dofs)))
    sizes[:, machine.axes] = law_sizes(*(x[fitted] for x in (equations.measured, *equations[-2:])))
    scales = unknowns.scales(sizes)
    estimate = _estimate(
        Equations(*(x[fitted] for x in equations)), machine, unknowns, scales, balanced
    )
    change = scales * estimate.within(unknowns.bounds(scales))
    values = unknowns.prior + change
    values[10 * len(unknowns.links) :] = values[10 * len(unknowns.links) :].clip(0)

    after = equations.predicted + equations.slopes @ change
    axes = {
        machine.names[a]: AxisFit(
            equations.measured[:, a],
            equations.predicted[:, a],
            after[:, a],
            ~fitted,
            model.dof_turns[k],
        )
        for a, k in enumerate(machine.axes)
        if balanced[a]
    }
    return Fit(
        unknowns.written_to(model, values),
        dict(_parameters(unknowns, estimate, scales, values)),
        dict(_sums(unknowns, estimate, scales, values)),
        axes,
        (*recordings.findings(), *ignored, *_findings(axes)),
        tuple(each.name for each in logs),
        equations.logs,
        equations.times,
        recordings.cutoff,
        equations.positions,
    )


def _first_part(logs: Array, share: float) -> Mask:
    counts = np.bincount(logs)
    firsts = np.clip(np.round(share * counts), 1, counts - 1)
    return np.concatenate(
        [np.arange(count) < first for count, first in zip(counts, firsts, strict=True)]
    )


def _estimate(
    equations: Equations, machine: Machine, unknowns: Unknowns, scales: Array, balanced: Mask
) -> Estimate:
    """Weigh each axis by the noise that the last estimate leaves, and at rest by its grip."""
    misses = (equations.measured - equations.predicted)[:, balanced]
    slopes, resting = equations.slopes[:, balanced] * scales, equations.resting[:, balanced].clip(0)
    least = _LEAST_NOISE * np.sqrt(np.mean(equations.measured**2)) + 1e-12
    left, laws = 0.01 * misses, unknowns.coefficients.copy()
    for _ in range(3):
        grips = laws[0, machine.axes][balanced]
        lengths = np.array([correlation_length(column) for column in left.T])
        noise = np.sqrt(
            lengths * (np.mean(left**2, axis=0) + least**2 + (grips * resting) ** 2 / 3)
        )
        estimate = Estimate(
            (slopes / noise[..., None]).reshape(noise.size, -1), (misses / noise).ravel()
        )
        left = misses - slopes @ estimate.change
        values = (unknowns.prior + scales * estimate.change)[10 * len(unknowns.links) :]
        for law, value in zip(unknowns.laws, values, strict=True):
            laws[law] = value
    return estimate


def _parameters(
    unknowns: Unknowns, estimate: Estimate, scales: Array, values: Array
) -> Iterator[tuple[str, Parameter]]:
    spreads = np.where(estimate.untold, np.nan, scales * estimate.spreads)
    for k, name in enumerate(unknowns.names):
        status = Status.FITTED if estimate.alone[k] else Status.IN_A_SUM
        if estimate.untold[k]:
            status = Status.KEPT if values[k] == unknowns.prior[k] else Status.MADE_PHYSICAL
        value, spread, before = map(float, (values[k], spreads[k], unknowns.prior[k]))
        yield name, Parameter(value, spread, before, unknowns.units[k], status)


def _sums(
    unknowns: Unknowns, estimate: Estimate, scales: Array, values: Array
) -> Iterator[tuple[str, Parameter]]:
    # With the masses shared out, the sums are first moments and inertias, as in the textbooks.
    preference = np.array([0.01 if name.endswith(".mass") else 1.0 for name in unknowns.names])
    for first, scaled in estimate.sums(preference):
        others = [k for k in np.flatnonzero(scaled) if k != first]
        weights = scaled / scales * scales[first] / scaled[first]
        name = unknowns.names[first]
        for k in others:
            factor = f"{abs(weights[k]):.3g} ".removeprefix("1 ")
            name += f" {'-' if weights[k] < 0 else '+'} {factor}{unknowns.names[k]}"
        spread = estimate.spread_of(weights * scales)
        value, spread, before = map(float, (weights @ values, spread, weights @ unknowns.prior))
        yield name, Parameter(value, spread, before, unknowns.units[first], Status.FITTED)


def _without_load_friction(model: Model) -> tuple[Model, list[Finding]]:
    """Dry friction takes up its effort, which the fitted model must not then have twice."""
    dofs = {
        name: replace(dof, friction=replace(dof.friction, load_coefficient=0.0))
        for name, dof in zip(model.dof_names, model.dofs, strict=True)
        if dof.friction.load_coefficient
    }
    if not dofs:
        return model, []
    text = (
        f"Friction under load is not part of the fit, so the fitted model has none at "
        f"{listed(list(dofs))}. Dry friction stands for it."
    )
    return model.with_dofs(dofs), [Finding("fit_ignores", Severity.WARNING, model.name, text)]


def _findings(axes: Mapping[str, AxisFit]) -> Iterator[Finding]:
    greatest = max(axis.effort for axis in axes.values())
    for name, axis in axes.items():
        if axis.error > _POOR * max(axis.effort, 0.1 * greatest):
            text = (
                f"Where it was not fitted, the error is {axis.error:.3g}, of an effort of "
                f"{axis.effort:.3g}. Check the units, signs and zeros of the log, and gravity."
            )
            yield Finding("fit_poor", Severity.WARNING, name, text)

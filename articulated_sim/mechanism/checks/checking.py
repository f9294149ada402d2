"""Checking a model, and applying the fixes."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable, Iterator

from articulated_sim.mechanism.checks.axes import axis_defects
from articulated_sim.mechanism.checks.diagnosis import Defect, Diagnosis
from articulated_sim.mechanism.checks.loops import loop_defects
from articulated_sim.mechanism.forces.masses import unusable_masses
from articulated_sim.model.findings import Finding
from articulated_sim.model.model import Model, check_model


def check(model: Model) -> tuple[Diagnosis, ...]:
    """Return a model's own findings, then what keeps it from working as a mechanism."""
    defects = [found.diagnosis for found in _defects(model)]
    named = {f.subject for f in model.findings if f.code in ("mass_missing", "mass_negative")}
    masses = [finding for finding in unusable_masses(model) if finding.subject not in named]
    return (*(Diagnosis(*dataclasses.astuple(f)[:4]) for f in (*model.findings, *masses)), *defects)


def fix(
    model: Model, only: Finding | Iterable[Finding] | None = None
) -> tuple[Model, tuple[Diagnosis, ...]]:
    """Apply the fixes that `check` offers, and return the new model and those diagnoses.

    Args:
        model: It is not changed.
        only: The diagnoses to fix, matched by code and subject; None for all.
    """
    chosen = [only] if isinstance(only, Finding) else only
    wanted = None if chosen is None else {(finding.code, finding.subject) for finding in chosen}
    applied = []
    for diagnosis, edit in list(_defects(model)):
        if edit and (wanted is None or (diagnosis.code, diagnosis.subject) in wanted):
            model = edit(model)
            applied.append(diagnosis)
    return model, tuple(applied)


def _defects(model: Model) -> Iterator[Defect]:
    check_model(model)
    yield from axis_defects(model)
    yield from loop_defects(model)

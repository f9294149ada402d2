"""What a fit found, as data, as tables and as files."""

from __future__ import annotations

import json
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from articulated_sim._atomic import atomic_path
from articulated_sim._text import effort_unit, figure, table
from articulated_sim.engine.inputs import Mask
from articulated_sim.errors import InputError
from articulated_sim.mechanism.sizing.tables import Table
from articulated_sim.model.findings import Choice, Finding
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

VERSION = 1


class Status(Choice):
    """What the log told of a parameter."""

    FITTED = "fitted"
    IN_A_SUM = "in a sum"  # with others, among which the change is shared
    KEPT = "kept"  # nothing, so it has the model's value
    MADE_PHYSICAL = (
        "made physical"  # nothing, but no body has the model's value and the fitted ones
    )


@dataclass(frozen=True)
class Parameter:
    """One number of a fit.

    Attributes:
        value: In the fitted model.
        uncertainty: Its standard deviation, or NaN if the log told nothing.
        before: Its value in the model that was given.
        unit: Of those three.
        status: What the log told.
    """

    value: float
    uncertainty: float
    before: float
    unit: str
    status: Status


@dataclass(frozen=True, eq=False)
class AxisFit:
    """An axis's efforts at the fit's `times`, all filtered alike [N m or N].

    Attributes:
        measured: From the log.
        before: As the model that was given predicts them.
        predicted: As the fitted one does.
        held_out: The samples that were not fitted, over which the three figures below are taken.
        turns: Whether the efforts are torques.
    """

    measured: Array = field(repr=False)
    before: Array = field(repr=False)
    predicted: Array = field(repr=False)
    held_out: Mask = field(repr=False)
    turns: bool

    def _rms(self, efforts: Array) -> float:
        return float(np.sqrt(np.mean(efforts[self.held_out] ** 2)))

    @property
    def effort(self) -> float:
        """The RMS of what was measured."""
        return self._rms(self.measured)

    @property
    def error_before(self) -> float:
        """The RMS error of the model that was given."""
        return self._rms(self.measured - self.before)

    @property
    def error(self) -> float:
        """The RMS error of the fitted model."""
        return self._rms(self.measured - self.predicted)


def check_ending(path: str | os.PathLike[str]) -> str:
    if (ending := Path(path).suffix.lower()) not in (".html", ".json"):
        raise InputError(f"A report cannot be written to {path}. End its name in .html or .json.")
    return ending


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A fitted model, and how well it is known.

    Attributes:
        model: With the fitted values. `save` of the package writes it.
        parameters: By names such as "forearm.mass" and "elbow.friction".
        sums: What the log tells of the parameters that it cannot tell apart.
        axes: The efforts and the errors of each axis.
        findings: What was left out, or looks wrong.
        logs: Their names.
        sources: The index of each sample's log.
        times: Of each sample, from its log's start [s].
        cutoff: Of the filter [Hz].
        positions: At those times, in the order of `dof_names`, shape (samples, dofs).
    """

    model: Model
    parameters: dict[str, Parameter]
    sums: dict[str, Parameter]
    axes: dict[str, AxisFit]
    findings: tuple[Finding, ...]
    logs: tuple[str, ...]
    sources: Array
    times: Array
    cutoff: float
    positions: Array

    def __repr__(self) -> str:
        return f"<Fit of {self.model.name!r} to {', '.join(self.logs)}>"

    def _tables(self) -> Iterator[Table]:
        rows: list[tuple[str, ...]] = [("Axis", "Effort", "Error before", "Error after", "Unit")]
        for name, axis in self.axes.items():
            numbers = map(figure, (axis.effort, axis.error_before, axis.error))
            rows.append((name, *numbers, effort_unit(axis.turns)))
        yield Table("RMS efforts where the log was not fitted", rows, "<>>><")
        for title, statuses in (
            ("Fitted", [Status.FITTED]),
            ("Told only in sums", [Status.IN_A_SUM]),
            ("Not told, but changed to keep a body physical", [Status.MADE_PHYSICAL]),
        ):
            if chosen := {n: p for n, p in self.parameters.items() if p.status in statuses}:
                yield _table_of(title, chosen)
            if statuses == [Status.IN_A_SUM] and self.sums:
                yield _table_of("Those sums", self.sums)
        kept: dict[str, list[str]] = {}
        for name, parameter in self.parameters.items():
            if parameter.status is Status.KEPT:
                owner, _, part = name.rpartition(".")
                kept.setdefault(owner, []).append(part)
        if kept:
            lists = [(owner, ", ".join(parts)) for owner, parts in kept.items()]
            yield Table("Not told, and kept as they were", [("Of", "Parameters"), *lists], "<<")

    def table(self) -> str:
        """Return the errors and the parameters as text."""
        return "\n\n".join(f"{x.title}\n{table(x.rows, x.align)}" for x in self._tables())

    def to_dict(self) -> dict[str, Any]:
        """Return the figures for JSON, with None for an uncertainty that is unknown."""

        def plain(parameters: Mapping[str, Parameter]) -> dict[str, Any]:
            unknown = {"uncertainty": None}
            return {
                n: asdict(p) | (unknown if math.isnan(p.uncertainty) else {})
                for n, p in parameters.items()
            }

        figures = "effort", "error_before", "error"
        return {
            "format": "articulated_sim fit",
            "version": VERSION,
            "model": self.model.name,
            "logs": list(self.logs),
            "cutoff": float(self.cutoff),
            "axes": {n: {x: getattr(axis, x) for x in figures} for n, axis in self.axes.items()},
            "parameters": plain(self.parameters),
            "sums": plain(self.sums),
            "findings": [asdict(finding) for finding in self.findings],
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the report: ``.html`` with charts, or ``.json``."""
        if check_ending(path) == ".json":
            content = json.dumps(self.to_dict(), indent=2).encode()
        else:
            from articulated_sim.identification.report import report

            content = report(self, list(self._tables()))
        with atomic_path(path) as scratch:
            scratch.write_bytes(content)


def _table_of(title: str, parameters: Mapping[str, Parameter]) -> Table:
    rows: list[tuple[str, ...]] = [("Value", "±", "Before", "Unit", "Parameter")]
    for name, p in parameters.items():
        spread = "" if math.isnan(p.uncertainty) else f"{p.uncertainty:.2g}"
        rows.append((figure(p.value), spread, figure(p.before), p.unit, name))
    return Table(title, rows, ">>><<")

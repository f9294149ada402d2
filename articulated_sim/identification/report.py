"""The HTML report of a fit: its tables, and each axis's measured and predicted effort."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape
from typing import Any

import numpy as np

from articulated_sim._text import effort_unit
from articulated_sim.mechanism.sizing.charts import figures, svg_of
from articulated_sim.mechanism.sizing.report import image_html, list_html, page, table_html
from articulated_sim.mechanism.sizing.tables import Table

_MEASURED, _FITTED, _BEFORE = "#1f2430", "#e8730f", "#b6bcc6"
_CLOSE_UP = 150  # samples


def report(fit: Any, tables: Sequence[Table]) -> bytes:
    """Return the page for a `Fit`."""
    summary = f"{fit.model.name}, fitted to {', '.join(fit.logs)}, below {fit.cutoff:.3g} Hz"
    return page("Identification", fit.model.name, summary, _sections(fit, tables))


def _sections(fit: Any, tables: Sequence[Table]) -> Iterator[tuple[str, str]]:
    yield tables[0].title, table_html(tables[0])
    if fit.findings:
        yield "Findings", list_html(map(str, fit.findings))
    steps = np.diff(fit.times, prepend=0.0)
    times = np.cumsum(np.where(steps < 0, 0.0, steps))  # one log after another
    for name, axis in fit.axes.items():
        yield (
            escape(name),
            image_html(_chart(times, axis), f"Measured and predicted effort of {name}"),
        )
    for table in tables[1:]:
        yield table.title, table_html(table)


def _chart(times: Any, axis: Any) -> bytes:
    figure = figures.Figure(figsize=(10, 4.6), layout="constrained")
    plots = figure.subplot_mosaic([["whole", "whole"], ["close", "against"]], width_ratios=(3, 1))
    unit, judged = effort_unit(axis.turns), np.flatnonzero(axis.held_out)
    for plot, rows in (plots["whole"], slice(None)), (plots["close"], judged[-_CLOSE_UP:]):
        plot.plot(times[rows], axis.before[rows], color=_BEFORE, lw=1, label="before")
        plot.plot(times[rows], axis.measured[rows], color=_MEASURED, lw=1.4, label="measured")
        plot.plot(times[rows], axis.predicted[rows], color=_FITTED, lw=1, label="fitted")
        plot.set(xlabel="time [s]", ylabel=f"effort [{unit}]")
        plot.margins(x=0)
    whole, against = plots["whole"], plots["against"]
    shading = {"transform": whole.get_xaxis_transform(), "color": "#2173bf", "alpha": 0.1, "lw": 0}
    whole.fill_between(times, 0, 1, where=axis.held_out, label="not fitted", **shading)
    whole.legend(ncols=4, frameon=False, loc="lower left", bbox_to_anchor=(0, 1))
    shown = judged[:: len(judged) // 1000 + 1]
    against.plot(axis.measured[shown], axis.predicted[shown], ".", color=_FITTED, ms=2)
    against.axline((axis.measured[shown].mean(),) * 2, slope=1, color=_MEASURED, lw=0.8)
    against.set(xlabel=f"measured [{unit}]", ylabel=f"predicted [{unit}]")
    return svg_of(figure)

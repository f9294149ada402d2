"""A log beside the model that was fitted to it."""

from __future__ import annotations

import math
from html import escape

import numpy as np

from articulated_sim._text import effort_unit, figure
from articulated_sim.errors import InputError
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench import logged
from articulated_sim.viewer.bench.axes import Axis, all_axes
from articulated_sim.viewer.bench.workbench import Source
from articulated_sim.viewer.chart import Chart
from articulated_sim.viewer.panels.base import Panel, row
from articulated_sim.viewer.panels.fields import AxisChooser
from articulated_sim.viewer.scene.marks import BLUE, ORANGE
from articulated_sim.viewer.text import status_html

_WINDOW = 5.0  # [s]
_MOST_POINTS = 1500  # of a line
_GREY = "#8b93a1"


class LogPanel(Panel):
    """The efforts in a `Fit`'s log, with those that the model asks for before and after the fit.

    Attributes:
        charts: Those efforts around the time on show, and the errors over the whole log.
    """

    def __init__(self, source: Source) -> None:
        super().__init__(source, "asim-log")
        if (fit := self.bench.fitted) is None:
            raise InputError("There is no log to show. Give the Fit that identify returns.")
        self._fit, self._times = fit, logged.clock(fit)
        self._drawn: object = None
        self.charts = Chart(), Chart()
        self.below = row(*self.charts)
        self._chooser = AxisChooser(self, self._axes, self._plot)
        self._edited = ipywidgets.HTML()
        replay = self.button("Replay the log", self._replay, icon="play", button_style="primary")
        logs = status_html(
            f"Log: {', '.join(fit.logs)}. The figures are RMS, where it was not fitted."
        )
        self.fill(row(replay), self._chooser, ipywidgets.HTML(self._table() + logs), self._edited)
        self.watch(self._plot, "readout")
        self._plot()

    def _axes(self) -> list[Axis]:
        return [axis for axis in all_axes(self._fit.model) if axis.name in self._fit.axes]

    def _replay(self) -> None:
        if self.bench.model != self._fit.model:
            self.bench.set_model(self._fit.model, keep_pose=False)
        self.bench.show_recording(logged.frames(self._fit))
        self.bench.play()

    def _table(self) -> str:
        rows = ["<th>Axis</th><th>Effort</th><th>Error before</th><th>After</th><th></th>"]
        for name, axis in self._fit.axes.items():
            numbers = map(figure, (axis.effort, axis.error_before, axis.error))
            cells = escape(name), *numbers, effort_unit(axis.turns)
            rows.append("".join(f"<td>{cell}</td>" for cell in cells))
        return f'<table class="asim-table">{"".join(f"<tr>{row}</tr>" for row in rows)}</table>'

    def _plot(self) -> None:
        edited = (
            "The model has been edited. These figures are of the fitted one, which Replay restores."
        )
        self._edited.value = status_html(edited * (self.bench.model != self._fit.model), "bad")
        if (chosen := self._chooser.axis) is None:
            return
        axis, times, (near, whole) = self._fit.axes[chosen.name], self._times, self.charts
        unit, colors = effort_unit(axis.turns), {"log": BLUE, "fitted": ORANGE, "before": _GREY}
        end = np.clip(self.bench.state.time, min(times[0] + _WINDOW, times[-1]), times[-1])
        kept = slice(times.searchsorted(end - _WINDOW), times.searchsorted(end, "right"))
        near.plot(
            f"Effort [{unit}]",
            times[kept],
            {"log": axis.measured[kept], "fitted": axis.predicted[kept]},
            dashed={"before": axis.before[kept]},
            colors=colors,
        )
        if self._drawn != chosen:
            self._drawn = chosen
            kept = slice(None, None, math.ceil(len(times) / _MOST_POINTS))
            before, after = ((x - axis.measured)[kept] for x in (axis.before, axis.predicted))
            lines = {"before": before, "fitted": after}
            whole.plot(f"Error [{unit}]", times[kept], lines, colors=colors)

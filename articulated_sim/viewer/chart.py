"""A line chart that follows the notebook's theme, and is redrawn with one message."""

from __future__ import annotations

import itertools
import math
from collections.abc import Mapping, Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim._optional import require
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.scene.marks import BLUE, GREEN, ORANGE, PURPLE, RED

SERIES_COLORS = (BLUE, ORANGE, GREEN, PURPLE, RED, "#0ea5b7", "#d6409f", "#a18a1f")


class Curve(NamedTuple):
    """A line through the points `x`, `y`, with its `name` in the legend."""

    name: str
    x: Any
    y: Any
    color: str
    dashed: bool = False


def _arrays(curves: Sequence[Curve]) -> tuple[Any, Any]:
    """Return x and y as bqplot takes them: rows of one length, and one x if they share it."""
    length = max((len(curve.x) for curve in curves), default=0)
    if length < 2:
        return [], []
    x, y = (
        np.array([np.pad(np.asarray(row, float), (0, length - len(row)), "edge") for row in rows])
        for rows in zip(*((curve.x, curve.y) for curve in curves), strict=True)
    )
    return x[0] if (x == x[0]).all() else x, y


class Chart(ipywidgets.VBox):
    """Lines, with a legend above them. Put it in a `Panel`, which styles it.

    Attributes:
        figure: The `bqplot.Figure`, for anything more.
    """

    def __init__(self, *, height: int = 170) -> None:
        bqplot = require("bqplot", purpose="A chart", extra="notebook")
        scales = {"x": bqplot.LinearScale(), "y": bqplot.LinearScale()}
        self._solid = bqplot.Lines(scales=scales, stroke_width=1.75)
        self._dashed = bqplot.Lines(scales=scales, stroke_width=1.25, line_style="dashed")
        self._legend = ipywidgets.HTML()
        self.figure = bqplot.Figure(
            marks=[self._dashed, self._solid],
            axes=[
                bqplot.Axis(scale=scales["x"], tick_format=".3~f"),
                bqplot.Axis(scale=scales["y"], tick_format=".5~g", side="left"),
            ],
            fig_margin={"top": 6, "bottom": 24, "left": 56, "right": 16},
            padding_y=0.06,
            display_toolbar=False,
            layout={"height": f"{height}px"},
        )
        super().__init__([self._legend, self.figure], _dom_classes=["asim-chart"])

    def plot(
        self,
        title: str,
        times: ArrayLike,
        series: Mapping[str, ArrayLike],
        *,
        dashed: Mapping[str, ArrayLike] | None = None,
        colors: Mapping[str, str] | None = None,
        note: str = "",
    ) -> None:
        """Replace the lines.

        Args:
            title: What they show, with its unit.
            times: [s], shape (n,).
            series: Each line's n values, by its name in the legend; "" is not listed.
            dashed: More lines. One number gives a level, such as a peak.
            colors: CSS colours by name, in place of `SERIES_COLORS` in turn.
            note: Ends the legend.
        """
        x, dashed = np.asarray(times, float), dashed or {}
        chosen = dict(zip([*series, *dashed], itertools.cycle(SERIES_COLORS))) | dict(colors or {})
        curves = [
            Curve(name, x, np.broadcast_to(np.asarray(y, float), x.shape), chosen[name], is_dashed)
            for lines, is_dashed in ((series, False), (dashed, True))
            for name, y in lines.items()
        ]
        self.draw(title, "time [s]", curves, note=note)

    def draw(
        self,
        title: str,
        across: str,
        curves: Sequence[Curve],
        *,
        view: tuple[float, float] | None = None,
        note: str = "",
    ) -> None:
        """Replace the lines by curves over any quantity, in a `view` from 0 to that corner."""
        legend = [f"<span><b>{escape(title)}</b> over {escape(across)}</span>"]
        for mark, style in (self._solid, "solid"), (self._dashed, "dashed"):
            lines = [curve for curve in curves if curve.dashed == (mark is self._dashed)]
            if lines or mark.y.size:
                with mark.hold_sync():
                    mark.x, mark.y = _arrays(lines)
                    mark.colors = [curve.color for curve in lines] or [BLUE]
            legend += [
                f'<span><i style="border-top: 2px {style} {escape(curve.color)}"></i>'
                f"{escape(curve.name)}</span>"
                for curve in lines
                if curve.name
            ]
        legend += [f"<span>{escape(note)}</span>"] * bool(note)
        if view:
            for scale, end in zip(self._solid.scales.values(), view, strict=True):
                with scale.hold_sync():
                    scale.min, scale.max = 0.0, float(end)
        else:
            self._widen([curve.y for curve in curves])
        self._legend.value = f'<div class="asim-legend">{"".join(legend)}</div>'

    def _widen(self, lines: list[ArrayLike]) -> None:
        """Keep a steady value flat: left to itself, the scale would blow its round-off up."""
        values = np.concatenate([[], *map(np.ravel, lines)])
        values = values[np.isfinite(values)]
        ends: tuple[float | None, ...] = None, None
        if len(values):
            half = 10.0 ** math.floor(math.log10(max(abs(values).max() / 10, 1e-3)))
            if np.ptp(values) < half / 2:
                middle = round(2 * float(values.mean()) / half) * half / 2
                ends = middle - half, middle + half
        scale = self._solid.scales["y"]
        with scale.hold_sync():
            scale.min, scale.max = ends

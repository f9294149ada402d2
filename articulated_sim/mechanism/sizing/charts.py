"""The charts of a sizing, as SVG."""

from __future__ import annotations

import io
import math
import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np

from articulated_sim._optional import require
from articulated_sim._text import chart_text, effort_unit, si_unit
from articulated_sim.mechanism.sizing.duty import Duty, Shaft
from articulated_sim.mechanism.sizing.motor import Verdict
from articulated_sim.mechanism.sizing.records import BearingRecord, DriveRecord
from articulated_sim.model.rotations import Array

matplotlib = require("matplotlib", purpose="An HTML report", extra="plot")
figures = require("matplotlib.figure", purpose="An HTML report", extra="plot")

_BLUE, _ORANGE, _GREEN, _RED, _GREY = "#2173bf", "#e8730f", "#2e8b57", "#c62828", "#6b7280"
_WIDTH = 10.0  # inches
_MOST_BEARINGS = 10  # in a chart; the table has all


def drive_chart(drive: DriveRecord) -> bytes:
    """Draw effort, speed and power over time, beside the cycle in the speed-effort plane."""
    figure = figures.Figure(figsize=(_WIDTH, 4.4), layout="constrained")
    layout = [["effort", "plane"], ["speed", "plane"], ["power", "plane"]]
    axes = figure.subplot_mosaic(layout, width_ratios=(3, 2), height_ratios=(2, 1, 1))
    effort = axes["effort"]
    effort.plot(drive.times, drive.efforts, color=_BLUE, label="effort")
    if drive.peak_external > 0:
        effort.plot(drive.times, drive.external, color=_ORANGE, lw=1, label="external share")
    if drive.determined:
        side = np.sign(drive.efforts[abs(drive.efforts).argmax()])
        effort.axhline(side * drive.peak, color=_GREY, lw=1, ls="--", label="peak")
        effort.axhline(side * drive.rms, color=_GREY, lw=1, ls=":", label="RMS")
    _legend(effort)
    axes["speed"].plot(drive.times, drive.velocities, color=_BLUE)
    axes["power"].plot(drive.times, drive.powers, color=_BLUE)
    units = {"effort": effort_unit(drive.turns), "speed": f"{si_unit(drive.turns)}/s", "power": "W"}
    for name, unit in units.items():
        _over_time(axes[name], drive.times, f"{name} [{unit}]", last=name == "power")
    _plane(axes["plane"], drive)
    figure.align_ylabels()
    return svg_of(figure)


def _plane(axes: Any, drive: DriveRecord) -> None:
    verdict = drive.verdict
    shaft = Shaft.of(verdict.motor if verdict else None, turns=drive.turns)
    speeds, efforts = (
        Duty.of(verdict).cycle if verdict else np.abs([drive.velocities, drive.efforts])
    )
    axes.plot(shaft.per_si * speeds, efforts, color=_BLUE, lw=1.2, label="cycle", clip_on=False)
    if verdict:
        _envelope(axes, verdict, shaft.per_si)
    owner = "motor " if verdict else ""
    axes.set(xlabel=f"{owner}speed [{shaft.speed}]", ylabel=f"{owner}effort [{shaft.effort}]")
    axes.set(xlim=(0, None), ylim=(0, None))
    _legend(axes)


def _envelope(axes: Any, verdict: Verdict, scale: float) -> None:
    motor, (_, worst, edge, view) = verdict.motor, Duty.of(verdict)
    axes.fill([0, *scale * edge[0]], [0, *edge[1]], color=_GREEN, alpha=0.1, lw=0)
    axes.plot(scale * edge[0], edge[1], color=_GREEN, label="envelope")
    if math.isfinite(motor.rated_effort):
        axes.axhline(motor.rated_effort, color=_GREEN, lw=1, ls="--", label="rated")
    inside = verdict.fits or motor.usage(*worst[:, None])[0] <= 1
    marks = {"ls": "", "clip_on": False, "color": _ORANGE if inside else _RED}
    axes.plot(scale * worst[0], worst[1], marker="o", label="worst", **marks)
    overheats = not verdict.fits and verdict.rms > motor.rated_effort
    axes.axhline(verdict.rms, color=_RED if overheats else _GREY, lw=1, ls=":", label="RMS")
    axes.set(xlim=(0, scale * view[0]), ylim=(0, view[1]))


def bearing_chart(bearings: Mapping[str, BearingRecord]) -> bytes:
    """Draw the size of the force in the most loaded bearings over time."""
    figure = figures.Figure(figsize=(_WIDTH, 3.4), layout="constrained")
    axes = figure.subplots()
    for name in sorted(bearings, key=lambda name: -bearings[name].peak_force)[:_MOST_BEARINGS]:
        bearing = bearings[name]
        sizes = np.linalg.norm(bearing.forces, axis=1)
        axes.plot(bearing.times, sizes, lw=1.2, label=chart_text(name))
    _over_time(axes, bearing.times, "force [N]", last=True)
    figure.legend(loc="outside right center", frameon=False, fontsize="small")
    return svg_of(figure)


def _over_time(axes: Any, times: Array, label: str, *, last: bool) -> None:
    axes.axhline(0, color=_GREY, lw=0.5)
    axes.set(ylabel=label, xlabel="time [s]" if last else "")
    axes.tick_params(labelbottom=last)
    if times[-1] > times[0]:
        axes.set_xlim(times[0], times[-1])


def _legend(axes: Any) -> None:
    style = {"frameon": False, "fontsize": "small", "columnspacing": 1.0, "handlelength": 1.4}
    axes.legend(loc="lower left", bbox_to_anchor=(-0.02, 1), ncols=5, **style)


def svg_of(figure: Any) -> bytes:
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    content = io.BytesIO()
    # The browser sets the text, so letters that Matplotlib's font lacks are no loss.
    with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(content, format="svg", metadata={"Date": None, "Creator": None})
    return content.getvalue()

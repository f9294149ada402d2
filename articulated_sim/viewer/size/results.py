"""A sizing as the Size tab shows it: a table, charts, and frames to play."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from html import escape

import numpy as np

from articulated_sim._text import effort_unit, figure, si_unit
from articulated_sim.mechanism.sizing.result import Sizing
from articulated_sim.model.model import Model
from articulated_sim.viewer.bench.history import MOST_FRAMES, State
from articulated_sim.viewer.bench.playback import FRAME_TIME
from articulated_sim.viewer.chart import SERIES_COLORS, Chart
from articulated_sim.viewer.size.arrows import Bearings, Sample

_MOST_POINTS = 2000  # of a line


def table_html(
    model: Model,
    sizing: Sizing | None,
    hold: Mapping[str, float],
    verdicts: Mapping[str, str],
    *,
    chosen: str,
    stale: bool,
) -> str:
    """Return each drive's figures, in grey if they are `stale`, and under them its verdict."""
    drives, rows = sizing.drives if sizing else {}, []
    old = '<td class="asim-stale">' if stale else "<td>"
    for name in dict.fromkeys([*drives, *hold]):
        drive = drives.get(name)
        turns = drive.turns if drive else model.dof_turns[model.dof_index(name)]
        peak = rms = external = stroke = speed = "-"
        if drive:
            peak, rms, external = map(figure, (drive.peak, drive.rms, drive.peak_external))
            stroke = f"{figure(drive.stroke)} {si_unit(turns)}"
            speed = f"{figure(drive.peak_speed)} {si_unit(turns)}/s"
        held = figure(hold[name]) if name in hold else "-"
        rows.append(
            f'<tr class="{"asim-chosen" * (name == chosen)}"><td>{escape(name)}</td>'
            f"{old}{peak}</td>{old}{rms}</td><td>{held}</td>{old}{external}</td>"
            f"<td>{effort_unit(turns)}</td>{old}{stroke}</td>{old}{speed}</td></tr>"
        )
        if verdict := verdicts.get(name):
            rows.append(f'<tr><td colspan="8">{verdict}</td></tr>')
    titles = "Drive", "Peak", "RMS", "Hold", "External", "", "Stroke", "Peak speed"
    head = "".join(f"<th>{title}</th>" for title in titles)
    return f'<table class="asim-table"><tr>{head}</tr>{"".join(rows)}</table>' if rows else ""


def plot_drives(chart: Chart, sizing: Sizing, chosen: str) -> None:
    """Plot every drive's effort, with the peak and the RMS of the chosen one, or of the first."""
    drives = sizing.drives
    units = " or ".join(dict.fromkeys(effort_unit(drive.turns) for drive in drives.values()))
    name = chosen if chosen in drives else next(iter(drives))
    series = {name: drive.efforts for name, drive in drives.items()}
    _plot(chart, f"Effort [{units}]", sizing, series, name, drives[name].rms)


def plot_bearings(chart: Chart, sizing: Sizing, chosen: str) -> None:
    """Plot the size of every joint's force, with the levels of the chosen or the most loaded."""
    bearings = sizing.bearings
    name = chosen if chosen in bearings else max(bearings, key=lambda n: bearings[n].peak_force)
    labels = {n: n if bearings[n].determined else f"{n}*" for n in bearings}
    series = {labels[n]: np.linalg.norm(bearing.forces, axis=1) for n, bearing in bearings.items()}
    note = "* partly undetermined" * (not all(bearing.determined for bearing in bearings.values()))
    _plot(chart, "Bearing force [N]", sizing, series, labels[name], bearings[name].rms_force, note)


def _plot(
    chart: Chart,
    title: str,
    sizing: Sizing,
    series: Mapping[str, np.ndarray],
    name: str,
    rms: float,
    note: str = "",
) -> None:
    colors, levels = dict(zip(series, itertools.cycle(SERIES_COLORS))), {}
    if math.isfinite(rms):
        peak = series[name][abs(series[name]).argmax()]
        # Both stand on the side of zero where the line is.
        levels = {
            f"{name} peak {figure(abs(peak))}": peak,
            f"RMS {figure(rms)}": math.copysign(rms, peak),
        }
        colors |= dict.fromkeys(levels, colors[name])
    kept = slice(None, None, math.ceil(len(sizing.times) / _MOST_POINTS))
    lines = {label: values[kept] for label, values in series.items()}
    chart.plot(title, sizing.times[kept], lines, dashed=levels, colors=colors, note=note)


def frames(model: Model, sizing: Sizing) -> Iterator[State]:
    """Yield the cycle's samples that are nearest to the frames of a film of it."""
    count = min(max(math.ceil(sizing.duration / FRAME_TIME), 60), MOST_FRAMES)
    wanted = np.linspace(sizing.times[0], sizing.times[-1], count + 1)
    columns = [model.dof_index(name) for name in sizing.drives]
    for index in np.unique(sizing.times.searchsorted(wanted).clip(max=len(sizing.times) - 1)):
        positions = sizing.position_array[index]
        velocities, efforts = np.zeros((2, len(positions)))
        velocities[columns] = [drive.velocities[index] for drive in sizing.drives.values()]
        efforts[columns] = [drive.efforts[index] for drive in sizing.drives.values()]
        yield State.posed(model, float(sizing.times[index]), positions, velocities, efforts)


def bearings_at(sizing: Sizing, time: float) -> Bearings:
    """Return the bearing loads of the sample at a frame's time."""
    index = sizing.times.searchsorted(time)
    return {
        name: Sample(
            force=record.forces[index],
            moment=record.moments[index],
            position=record.positions[index],
            determined=record.determined,
        )
        for name, record in sizing.bearings.items()
    }

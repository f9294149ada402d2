"""Verdicts as the Size tab shows them, each with the motor, the check and the cycle behind it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np

from articulated_sim._text import figure
from articulated_sim.mechanism import Motor, Verdict
from articulated_sim.mechanism.sizing.duty import Duty, Shaft, checks, percent
from articulated_sim.mechanism.sizing.motor import Bound
from articulated_sim.viewer.chart import Chart, Curve
from articulated_sim.viewer.scene.marks import BLUE, GREEN, ORANGE, RED
from articulated_sim.viewer.size.motors import Judgement
from articulated_sim.viewer.text import status_html

_MOST_POINTS = 2000  # of the cycle's path
_AROUND = 4  # motors listed on each side of the chosen one


def verdict_html(judgement: Judgement, cycle: str, *, turns: bool) -> str:
    """Return the verdict on one drive, or the reason that there is none."""
    if (verdict := judgement.verdict) is None:
        return status_html(f"No verdict. {judgement.remark}" * bool(judgement.remark), "bad")
    rows = checks(verdict, turns=turns)
    check, need, most, _ = rows[_listed(verdict).index(verdict.limited_by)]
    unchecked = ", ".join(row[0] for row in rows if row[3] == "not checked")
    basis = (
        f"Motor: {motor_text(verdict.motor, turns=turns)}. {judgement.remark} "
        f"Tightest check: {check}, {need} against {most}. "
        f"{f'Not checked: {unchecked}. ' * bool(unchecked)}Cycle: {cycle}."
    )
    tone = "good" if judgement.good else "bad"
    return f'<div class="asim-status {tone}"><b>{escape(str(verdict))}</b>. {escape(basis)}</div>'


def motor_text(motor: Motor, *, turns: bool) -> str:
    """Return a motor's name, or else its size, with its gear."""
    unit = Shaft.of(motor, turns=turns).effort
    size = f"one of {figure(motor.max_effort)} {unit}" if motor.max_effort < math.inf else "unnamed"
    gear = f", geared {motor.gear_ratio:.4g}:1" if turns else f", at {motor.gear_ratio:.4g} rad/m"
    losses = f", {motor.efficiency:.0%} efficient" * (motor.efficiency < 1)
    return (motor.name or size) + gear * (motor.gear_ratio != 1) + losses


def _listed(verdict: Verdict) -> list[Bound]:
    return [bound for bound in Bound if bound in verdict.margins or bound is not Bound.CURVE]


def margins_html(judgement: Judgement, drive: str, *, turns: bool) -> str:
    """Return each check of a drive's motor, and the margins of its neighbours in a catalogue."""
    if (verdict := judgement.verdict) is None:
        return ""
    head = f"Checks of {drive}", "Needed", "Bound", "Margin"
    html = _table(head, [(row, row[3].startswith("-")) for row in checks(verdict, turns=turns)])
    if not (others := list(judgement.others)):
        return html
    place = others.index(verdict)
    near = others[max(place - _AROUND, 0) : place + _AROUND + 1]
    titles = f"Margins of {len(near)} of {len(others)} motors", "Peak", "Speed", "Curve", "RMS"
    rows = [((motor_text(x.motor, turns=turns), *_margins(x)), not x.fits) for x in near]
    return html + _table(titles, rows, chosen=near.index(verdict))


def _margins(verdict: Verdict) -> list[str]:
    margins = verdict.margins
    return [percent(margins[bound]) if bound in margins else "-" for bound in Bound]


def _table(
    head: Sequence[str], rows: Iterable[tuple[Sequence[str], bool]], chosen: int = -1
) -> str:
    """Return rows of cells, in red where they have failed."""
    lines = ["<tr>" + "".join(f"<th>{escape(cell)}</th>" for cell in head) + "</tr>"]
    for index, (cells, failed) in enumerate(rows):
        classes = "asim-short " * failed + "asim-chosen" * (index == chosen)
        lines.append(
            f'<tr class="{classes}">{"".join(f"<td>{escape(x)}</td>" for x in cells)}</tr>'
        )
    return f'<table class="asim-table">{"".join(lines)}</table>'


def plot_duty(chart: Chart, verdict: Verdict, drive: str, *, turns: bool) -> None:
    """Draw the cycle at the motor's shaft over the motor's curve, and its RMS beside the rating."""
    motor, shaft, duty = verdict.motor, Shaft.of(verdict.motor, turns=turns), Duty.of(verdict)
    scale, right = shaft.per_si, duty.view[0] * shaft.per_si
    usage = motor.usage(*duty.cycle)
    count = len(usage)
    kept = np.union1d(np.arange(0, count, math.ceil(count / _MOST_POINTS)), [usage.argmax()])
    edge = duty.edge[:, (duty.edge <= duty.view[:, None]).all(axis=0)]
    speeds, efforts = duty.cycle[:, kept]
    hot = verdict.margins.get(Bound.RMS, 0) < -1e-9
    curves = [
        *[Curve("motor", scale * edge[0], edge[1], GREEN)] * bool(edge.size),
        Curve("cycle", scale * speeds, efforts, RED if usage.max() > 1 + 1e-9 else BLUE),
        Curve("RMS", [0, right], [verdict.rms] * 2, RED if hot else ORANGE, dashed=True),
    ]
    if math.isfinite(motor.rated_effort):
        curves.append(Curve("rated", [0, right], [motor.rated_effort] * 2, GREEN, dashed=True))
    title = f"Motor of {drive} [{shaft.effort}]"
    chart.draw(title, f"speed [{shaft.speed}]", curves, view=(right, duty.view[1]))

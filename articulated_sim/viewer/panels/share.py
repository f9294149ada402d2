"""Saving the recorded motion as a page."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench.trail import Trail
from articulated_sim.viewer.bench.workbench import Source, Workbench
from articulated_sim.viewer.page import Film, write_page
from articulated_sim.viewer.panels.base import Panel
from articulated_sim.viewer.panels.saving import Saver
from articulated_sim.viewer.scene.layers import tendons
from articulated_sim.viewer.scene.marks import Mark
from articulated_sim.viewer.scene.stage import stage_for
from articulated_sim.viewer.scene.surfaces import collision_surfaces
from articulated_sim.viewer.text import status_html

_HINT = "Saves the recorded motion as one HTML file, which plays in any browser with no network."


def save_history(bench: Workbench, path: str | os.PathLike[str]) -> None:
    """Write the history, with the shapes, the marks and the findings that are on show."""
    model, history, shown = bench.model, bench.history, bench.state
    poses = history.column("drawn_poses")
    stage = stage_for(model, bench.scene.surfaces, poses)
    angles: dict[str, Any] = {k: v for k, v in bench.angles.items() if k != "distance"}
    visuals = bench.scene.surfaces if "visual" in bench.shapes else ()
    collisions, undrawn = collision_surfaces(model) if "collision" in bench.shapes else ([], [])
    marks: list[Mark] = bench.steady_marks() if bench.marks else [*tendons(model)]
    if isinstance(trail := bench.marks.get("trace"), Trail):
        marks.append(trail.wake())

    def marks_at(frame: int) -> list[Mark]:
        bench.state = history[frame]
        return bench.moving_marks(but="trace")

    film = Film(
        model,
        history.column("time"),
        poses,
        replace(bench.scene, surfaces=visuals, stage=replace(stage, **angles)),
        collisions,
        marks,
        marks_at,
        [*bench.findings, *undrawn],
    )
    with bench.hold_trait_notifications():  # no panel sees the frames go by
        try:
            write_page(film, path)
        finally:
            bench.state = shown


class SharePanel(Panel):
    """Saves the recorded motion as a page."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        saver = Saver(self, "Save page", ".html", self._write)
        self.fill(ipywidgets.HTML(status_html(_HINT)), saver)

    def _write(self, path: Path) -> tuple[str, str]:
        save_history(self.bench, path)
        history = self.bench.history
        length, size = history[-1].time - history[0].time, path.stat().st_size / 1e6
        content = f"{length:.1f} s of motion" if length else "one pose; play to record a motion"
        return f"Wrote {path.resolve()} ({size:.1f} MB) with {content}.", "good"

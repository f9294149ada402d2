"""Play, pause, step, reset, speed, and the scrubber."""

from __future__ import annotations

from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench.playback import FRAME_TIME
from articulated_sim.viewer.bench.workbench import Source
from articulated_sim.viewer.panels.base import Panel, row

_SPEEDS = (0.05, 0.1, 0.25, 0.5, 1.0, 2.0, 5.0)


class TransportPanel(Panel):
    """Runs a model, and scrubs what it has done."""

    def __init__(self, source: Source) -> None:
        super().__init__(source, "asim-transport")
        bench, steps = self.bench, self.bench.runner is not None
        self._play = self.button("Play", self._toggle, button_style="primary")
        step = self.button(
            "Step",
            lambda: bench.run(FRAME_TIME * bench.speed),
            icon="step-forward",
            tooltip="Simulate one frame",
            disabled=not steps,
        )
        self._speed = ipywidgets.Dropdown(tooltip="Speed", disabled=not steps)
        self._scrubber = ipywidgets.FloatSlider(
            1, max=1, step=0.001, readout=False, continuous_update=False, tooltip="Scrub"
        )
        self.on_change(self._speed, lambda speed: setattr(bench, "speed", speed))
        self.on_change(self._scrubber, self._scrub)
        reset = self.button("Reset", bench.reset, icon="undo", tooltip="Go back to the start")
        self.fill(
            row(self._play, step, reset, self._speed, self._scrubber), sliders=[self._scrubber]
        )
        self.watch(self._show, "playing", "readout", "speed")
        with self.quietly():
            self._show()

    def _toggle(self) -> None:
        (self.bench.pause if self.bench.playing else self.bench.play)()

    def _scrub(self, share: float) -> None:
        first, last = self.bench.history[0].time, self.bench.history[-1].time
        self.bench.scrub(last - (1 - share) * (last - first))

    def _show(self) -> None:
        bench, history = self.bench, self.bench.history
        label = "Pause" if bench.playing else "Play"
        self._play.description, self._play.icon = label, label.lower()
        if self._speed.value != bench.speed:
            speeds = sorted({*_SPEEDS, bench.speed})
            self._speed.options = [(f"{speed:g}\N{MULTIPLICATION SIGN}", speed) for speed in speeds]
            self._speed.value = bench.speed
        first, length = history[0].time, history[-1].time - history[0].time
        self._scrubber.disabled = not length
        # The handle stays where the user put it, for as long as that is in the frame on show.
        if history[history.index_at(first + self._scrubber.value * length)] is not bench.state:
            self._scrubber.value = (bench.state.time - first) / length if length else 1
        elif not bench.replaying:
            self._scrubber.value = 1

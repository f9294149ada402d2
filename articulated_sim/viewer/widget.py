"""The notebook viewer: the 3D view, with the panels around it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from types import MappingProxyType

from articulated_sim.building import Builder
from articulated_sim.engine.simulation import Simulation
from articulated_sim.errors import InputError, UnknownNameError
from articulated_sim.model.model import Model
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench.sources import Control, Shown
from articulated_sim.viewer.bench.workbench import Workbench
from articulated_sim.viewer.build.panel import BuildPanel
from articulated_sim.viewer.canvas import Canvas
from articulated_sim.viewer.panels.base import Panel, close_all, row
from articulated_sim.viewer.panels.charts import ChartsPanel
from articulated_sim.viewer.panels.gains import GainsPanel
from articulated_sim.viewer.panels.inspector import InspectorPanel
from articulated_sim.viewer.panels.joints import JointsPanel
from articulated_sim.viewer.panels.layers import LayersPanel
from articulated_sim.viewer.panels.log import LogPanel
from articulated_sim.viewer.panels.reach import ReachPanel
from articulated_sim.viewer.panels.share import SharePanel, save_history
from articulated_sim.viewer.panels.transport import TransportPanel
from articulated_sim.viewer.size.panel import SizePanel
from articulated_sim.viewer.text import findings_html

# A panel is made when its tab is first opened.
_TABS = {
    "Log": LogPanel,
    "Joints": JointsPanel,
    "Reach": ReachPanel,
    "Gains": GainsPanel,
    "Inspect": InspectorPanel,
    "Build": BuildPanel,
    "Size": SizePanel,
    "Share": SharePanel,
}
# These change the model, which takes a simulation of our own.
_EDITING_TABS = ["Gains", "Build"]


class Viewer(Panel):
    """A model in 3D, to pose, simulate, inspect and edit.

    Paused, the sliders pose the model. Playing, they set the drives' targets, and the simulation
    runs in real time whenever no cell does.

    Args:
        model_or_sim: A model to simulate, the very `Simulation` or `Batch` to show and command, a
            `Mechanism` to move without forces, a `Builder` to work on, a `Fit` with its log, or a
            `RemoteNode`.
        passive: Whether to leave a model as it is, rather than apply `with_drives`. A simulation
            is always left as it is.
        control: A function that is given the simulation before each step, to write its inputs.
        show: Layers to switch on; see `show`.
        tab: The tab to open; by default "Joints", or "Build" for a builder and "Log" for a fit.
        worlds: Which worlds of a `Batch` to show in a grid; by default the first 16.

    Attributes:
        bench: What the panels share. Give it to a panel to show that one somewhere else.
        canvas: The 3D view.
    """

    def __init__(
        self,
        model_or_sim: Shown,
        *,
        passive: bool = False,
        control: Control | None = None,
        show: str | Iterable[str] = (),
        tab: str = "",
        worlds: Iterable[int] | None = None,
    ) -> None:
        bench = Workbench(model_or_sim, passive=passive, control=control, worlds=worlds)
        super().__init__(bench, "asim-viewer")
        self.canvas, self._layers = Canvas(bench), LayersPanel(bench)
        absent = _EDITING_TABS * (not bench.editable) + ["Log"] * (not bench.fitted)
        self._titles = [title for title in _TABS if title not in absent]
        self._panels: dict[str, Panel] = {}
        self._open: Panel | None = None
        self._charts: Panel | None = None
        self._listed: object = None
        self._tabs = ipywidgets.ToggleButtons(options=self._titles, _dom_classes=["asim-tabs"])
        self._page = ipywidgets.VBox(_dom_classes=["asim-page"])
        self._below, self._findings = ipywidgets.VBox(), ipywidgets.HTML()
        self._chart_switch = ipywidgets.ToggleButton(description="Charts", icon="line-chart")
        self.on_change(self._tabs, self.open_tab)
        self.on_change(self._chart_switch, lambda _: self._arrange_below())

        transport = TransportPanel(bench)
        transport.layout.flex = "1 1 400px"
        fit = self.button("Fit", bench.fit, icon="expand", tooltip="Frame the model and its motion")
        stage = ipywidgets.VBox([self.canvas, self._layers], _dom_classes=["asim-stage"])
        side = ipywidgets.VBox([self._tabs, self._page], _dom_classes=["asim-side"])
        main = ipywidgets.HBox([stage, side], _dom_classes=["asim-main"])
        controls = row(transport, self._chart_switch, fit)
        self.fill(self._findings, main, controls, self._error, self._below)
        self.watch(self._show_error, "error")
        self.watch(self._list_findings, "model", "readout")
        self.canvas.observe(lambda _: self._list_findings(), "findings")
        self._show_error()
        self._list_findings()
        self.open_tab(tab or ("Build" if isinstance(model_or_sim, Builder) else self._titles[0]))
        self.show(*([show] if isinstance(show, str) else show))

    @property
    def model(self) -> Model:
        """The model with the edits made in the viewer, ready for `save`."""
        return self.bench.model

    @model.setter
    def model(self, model: Model) -> None:
        self.bench.set_model(model)

    @property
    def sim(self) -> Simulation:
        """The simulation on show; an edit replaces it. Call `redraw` after changing it."""
        if self.bench.sim is None:
            raise InputError("This viewer shows no Simulation. What it shows is bench.live.")
        return self.bench.sim

    @property
    def sliders(self) -> Mapping[str, ipywidgets.FloatSlider]:
        """The sliders, by their axes' names. Setting one's `value` is the same as moving it."""
        panel = self.panel("Joints")
        assert isinstance(panel, JointsPanel)
        return MappingProxyType(panel.sliders)

    @property
    def playing(self) -> bool:
        """Whether the time on show runs."""
        return self.bench.playing

    def play(self) -> None:
        """Run in real time, in the background, until `pause` or an error."""
        self.bench.play()

    def pause(self) -> None:
        """Stop where it is."""
        self.bench.pause()

    def run(self, seconds: float) -> None:
        """Simulate that long now, as fast as can be, and record it to scrub, chart and share."""
        self.bench.run(seconds)

    def reset(self) -> None:
        """Go back to the state that the viewer was made in."""
        self.bench.reset()

    def redraw(self) -> None:
        """Show and record the present state, after a cell has stepped or changed it."""
        self.bench.redraw()

    def jog(self, positions: Mapping[str, float]) -> None:
        """Do what the sliders do, for positions by name [rad or m]."""
        self.bench.jog(positions)

    def fit(self) -> None:
        """Frame the model afresh, with all of its recorded motion."""
        self.bench.fit()

    def show(self, *layers: str) -> None:
        """Switch on "visual", "collision", "frames", "joints", "inertia", "mass", "tendons",
        "contacts", "lidar", "cameras", "trace" or "charts"."""
        self._switch(layers, on=True)

    def hide(self, *layers: str) -> None:
        """Switch off layers; see `show`."""
        self._switch(layers, on=False)

    def save_page(self, path: str | os.PathLike[str]) -> None:
        """Write the recorded motion as one HTML file, which plays offline."""
        save_history(self.bench, path)

    def panel(self, title: str) -> Panel:
        """Return the panel of a tab."""
        if title not in self._titles:
            raise UnknownNameError.among("tab", title, self._titles)
        if title not in self._panels:
            self._panels[title] = _TABS[title](self.bench)
            self._panels[title].dock()
        return self._panels[title]

    def open_tab(self, title: str) -> Panel:
        """Open a tab, and return its panel."""
        panel = self.panel(title)
        if self._open is not None:
            self._open.deactivate()
        self._open, self._page.children = panel, [panel]
        with self.quietly():
            self._tabs.value = title
        self._arrange_below()
        panel.activate()
        return panel

    def close(self) -> None:
        """Stop playing, and remove the viewer from the notebook."""
        if self.comm is not None:
            self.bench.close()
            super().close()
            close_all([*self._panels.values(), self._charts])

    def _switch(self, layers: Iterable[str], *, on: bool) -> None:
        self._layers.switch([name for name in layers if name != "charts"], on=on)
        if "charts" in layers:
            with self.quietly():
                self._chart_switch.value = on
            self._arrange_below()

    def _arrange_below(self) -> None:
        if self._chart_switch.value:
            self._charts = self._charts or ChartsPanel(self.bench)
            self._charts.activate()
        elif self._charts:
            self._charts.deactivate()
        parts = self._open and self._open.below, self._chart_switch.value and self._charts
        self._below.children = [part for part in parts if part]

    def _list_findings(self) -> None:
        if (findings := (*self.bench.findings, *self.canvas.findings)) != self._listed:
            self._findings.value, self._listed = findings_html(findings), findings

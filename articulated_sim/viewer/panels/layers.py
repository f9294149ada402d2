"""Switches for what is drawn."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import partial

from articulated_sim.errors import UnknownNameError
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench.axes import outermost_link
from articulated_sim.viewer.bench.sensing import KINDS, has_sensors
from articulated_sim.viewer.bench.trail import Trail
from articulated_sim.viewer.bench.workbench import Source, Workbench
from articulated_sim.viewer.bench.worlds import worlds_of
from articulated_sim.viewer.panels.base import Panel, row, show_if
from articulated_sim.viewer.scene import layers
from articulated_sim.viewer.scene.arrows import contact_arrows
from articulated_sim.viewer.scene.gizmos import joint_gizmo
from articulated_sim.viewer.scene.marks import BLUE, Dot, Mark, Rays, Tint

_LAYERS = {
    "visual": "The shapes to draw",
    "collision": "The collision shapes",
    "frames": "Each link's axes: x red, y green, z blue",
    "joints": "Anchors, axes and limits",
    "inertia": "The uniform box with each link's mass and inertia",
    "mass": "Centres of mass, and the centre of gravity",
    "tendons": "Tendons and distance joints",
    "contacts": "The forces at the points of contact",
    "lidar": "Each lidar's rays, and what they hit",
    "cameras": "What each camera sees",
    "trace": "The path of the selected link, or else of the outermost",
}


class LayersPanel(Panel):
    """A switch for each layer. It also marks the selected link or joint."""

    def __init__(self, source: Source, *, show: Iterable[str] = ()) -> None:
        super().__init__(source, "asim-layers")
        self._switches = {
            name: self.on_change(
                ipywidgets.ToggleButton(
                    name in ("visual", "tendons", "lidar"),
                    description=name.capitalize(),
                    tooltip=tip,
                ),
                lambda _: self._draw(),
            )
            for name, tip in _LAYERS.items()
        }
        self.fill(row(*self._switches.values()))
        self.watch(self._draw, "model", "selection", "framing")
        self.switch(show, on=True)

    def switch(self, names: Iterable[str], *, on: bool) -> None:
        """Show or hide layers, by the names on their switches in lower case."""
        names = list(names)
        for name in names:
            if name not in _LAYERS:
                raise UnknownNameError.among("layer", name, _LAYERS)
        with self.quietly():
            for name in names:
                self._switches[name].value = on
        self._draw()

    def _draw(self) -> None:
        bench = self.bench
        shown = {name for name, switch in self._switches.items() if switch.value}
        has_tendons = any(layers.tendons(bench.model))
        show_if(self._switches["tendons"], has_tendons)
        show_if(self._switches["contacts"], bool(bench.sim and bench.model.contact))
        sensing = {layer for layer in KINDS if bench.sim and has_sensors(bench.model, layer)}
        for layer in KINDS:
            show_if(self._switches[layer], layer in sensing)
        if (sensing := sensing & shown) != bench.lookout.layers:
            bench.lookout.layers = sensing
            if not bench.replaying:
                bench.redraw()
        bench.draw("sensors", partial(_sensed, bench, sensing) if sensing else ())
        bench.shapes = shown & {"visual", "collision"}
        bench.draw("layers", self._marks(shown))
        bench.draw("gravity", partial(_gravity, bench) if "mass" in shown else ())
        bench.draw("contacts", partial(_contacts, bench) if "contacts" in shown else ())
        bench.draw("trace", self._trail() if "trace" in shown else ())

    def _marks(self, shown: set[str]) -> Iterator[Mark]:
        model, size = self.bench.model, self.bench.scene.stage.radius
        kind, name = self.bench.selection or (None, "")
        if worlds := worlds_of(self.bench.live):
            stage = self.bench.scene.stage
            for world, (x, y, _) in zip(worlds.worlds, stage.tiles, strict=True):
                yield Dot((x, y, stage.floor), size=1, label=str(world), tip=f"World {world}")
        if kind == "link":
            yield Tint(name, BLUE)
        for link in model.link_names:
            if "frames" in shown or (kind, name) == ("link", link):
                yield from layers.link_frame(link, 0.12 * size)
        for joint in model.joints:
            if (kind, name) == ("joint", joint.name):
                yield from joint_gizmo(model, joint, 0.26 * size)
            elif "joints" in shown and joint.dofs:
                yield from joint_gizmo(model, joint, 0.14 * size)
        if "inertia" in shown:
            yield from layers.inertia_boxes(model)
        if "tendons" in shown:
            yield from layers.tendons(model)
        if "mass" in shown:
            yield from layers.centers_of_mass(model)

    def _trail(self) -> Trail:
        model, selection = self.bench.model, self.bench.selection
        name = selection.name if selection and selection.kind == "link" else outermost_link(model)
        return Trail(self.bench, model.link_index(name), model.link(name).inertia.center)


def _contacts(bench: Workbench) -> Iterator[Mark]:
    return contact_arrows(bench.state.touches, longest=0.4 * bench.scene.stage.radius)


def _sensed(bench: Workbench, shown: set[str]) -> list[Mark]:
    return [
        x for x in bench.state.sensed if ("lidar" if isinstance(x, Rays) else "cameras") in shown
    ]


def _gravity(bench: Workbench) -> Iterator[Mark]:
    return layers.center_of_gravity(bench.model, bench.state.link_poses)

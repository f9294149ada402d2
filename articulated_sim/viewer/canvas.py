"""The 3D view in a notebook."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import numpy as np

from articulated_sim.model.findings import Finding
from articulated_sim.viewer import three
from articulated_sim.viewer._toolkit import anywidget, ipywidgets, pythreejs, traitlets
from articulated_sim.viewer.bench.pointer import Pointer
from articulated_sim.viewer.bench.workbench import Source
from articulated_sim.viewer.panels.base import Panel, close_all
from articulated_sim.viewer.scene import solids
from articulated_sim.viewer.scene.marks import ORANGE, Caption, Mark, encode
from articulated_sim.viewer.scene.surfaces import Surface, collision_surfaces
from articulated_sim.viewer.text import count_text, grave_findings, script


class _Script(anywidget.AnyWidget):
    """Runs canvas.js on a bridge.

    The traits are not its own, since anywidget drops every later message to a widget that took
    two seconds to start, as one does while the browser is busy with large meshes.
    """

    _esm = script("picking.js", "canvas.js")
    bridge = traitlets.Unicode().tag(sync=True)


class _Bridge(ipywidgets.Widget):
    """Moves every link with one message. Through pythreejs each takes its own, and they lag."""

    renderer = traitlets.Unicode().tag(sync=True)
    floor = traitlets.Unicode().tag(sync=True)
    solids: Any = traitlets.List().tag(sync=True)  # pairs of a mesh's id and a row of `placements`
    stage = traitlets.Dict().tag(sync=True)
    marks: Any = traitlets.List().tag(sync=True)
    hovers = traitlets.Bool().tag(sync=True)  # whether the kernel wants hover events
    grabs = traitlets.Bool().tag(sync=True)  # whether dragging a link pulls it
    # A frame:
    frame = traitlets.Int().tag(sync=True)  # its number, which the browser reports back
    placements = traitlets.Bytes().tag(sync=True)
    moving_marks: Any = traitlets.List().tag(sync=True)


class Canvas(Panel):
    """Draws a workbench's model and marks, and gives it the pointer's events.

    Attributes:
        findings: What could not be drawn.
    """

    findings = traitlets.Tuple()

    def __init__(self, source: Source) -> None:
        super().__init__(source, "asim-view")
        self._groups = {"visual": pythreejs.Group(), "collision": pythreejs.Group()}
        self._surfaces: dict[str, Sequence[Surface]] = {"visual": (), "collision": ()}
        self._collision_findings: list[Finding] = []
        self._steady: list[Mark] = []
        floor = three.widgets(solids.floor())
        renderer = three.renderer(floor, *self._groups.values())
        self._bridge = _Bridge(renderer=renderer.model_id, floor=floor.model_id, **self._frame())
        self._bridge.on_msg(self.bench.action(self._received))
        runner = _Script(bridge=self._bridge.model_id, _dom_classes=["asim-script"], _view_count=0)
        runner.observe(self.bench.action(self._viewed), "_view_count")
        self._draw_shapes()
        self.watch(self._draw_shapes, "model", "shapes")
        self.watch(self._draw, "state", "marks", "tool", "playing", "framing")
        self.fill(renderer, runner)

    def look_from(self, azimuth: float, elevation: float, *, zoom: float = 1.0) -> None:
        """Put the camera at these angles [rad], from the x axis and from the floor."""
        distance = self.bench.scene.stage.distance / zoom
        self.bench.angles = {"azimuth": azimuth, "elevation": elevation, "distance": distance}
        self._draw()

    def close(self) -> None:
        super().close()
        self._bridge.close()
        self.bench.backlog.report(None)

    def _frame(self) -> dict[str, Any]:
        bench, state, stage = self.bench, self.bench.state, self.bench.scene.stage
        moving = [Caption(f"{state.time:.2f} s", corner="top-right"), *bench.moving_marks()]
        if self._alone and (grave := grave_findings([*bench.findings, *self.findings])):
            tip = "\n".join(f"{finding.subject}: {finding.message}" for finding in grave[:5])
            moving.append(Caption(count_text(grave), corner="top-right", color=ORANGE, tip=tip))
        # The camera starts again when this changes, so it holds nothing that an edit changes.
        framing = dataclasses.asdict(dataclasses.replace(stage, followed=None, home=stage.center))
        return {
            "stage": {**framing, **bench.angles, "framing": bench.framing},
            "frame": bench.backlog.sent,
            "placements": stage.placements(state.drawn_poses).tobytes(),
            "moving_marks": encode(moving, bench.model),
            "hovers": bench.tool is not None,
            "grabs": bench.playing and bench.sim is not None and not bench.replaying,
        }

    def _draw(self) -> None:
        if self.bench.skipping and self.bench.playing:
            return
        steady = self.bench.steady_marks()
        with self._bridge.hold_sync():
            if steady != self._steady:
                self._bridge.marks, self._steady = encode(steady, self.bench.model), steady
            for name, value in self._frame().items():
                setattr(self._bridge, name, value)

    def _draw_shapes(self) -> None:
        scene, shapes = self.bench.scene, self.bench.shapes
        stale = []
        if scene.surfaces is not self._surfaces["visual"]:
            stale += [*self._replace("visual", scene.surfaces), *self._replace("collision", ())]
            self._collision_findings = []
        if "collision" in shapes and not self._surfaces["collision"]:
            surfaces, self._collision_findings = collision_surfaces(self.bench.model)
            self._replace("collision", surfaces)
        with self._bridge.hold_sync():
            self._bridge.solids = [
                (mesh.model_id, surface.link)
                for name, group in self._groups.items()
                for mesh, surface in zip(group.children, self._surfaces[name], strict=True)
            ]
            self._draw()
        for name, group in self._groups.items():
            group.visible = name in shapes
        close_all(stale)
        self.findings = (*scene.findings, *self._collision_findings)
        self._draw()

    def _replace(self, name: str, surfaces: Sequence[Surface]) -> Sequence[pythreejs.Mesh]:
        """Put other surfaces in a group, and return its old meshes."""
        group, self._surfaces[name] = self._groups[name], surfaces
        meshes = solids.meshes(surfaces, on_top=name == "collision")
        old, group.children = group.children, three.widgets(meshes)
        return old

    def _received(self, _: object, message: dict[str, Any], buffers: object) -> None:
        if "frame" in message:
            self.bench.backlog.report(message["frame"])
        else:
            self._pointed(message)

    def _pointed(self, message: dict[str, Any]) -> None:
        try:
            row, names = message.pop("row", None), self.bench.model.link_names
            for name in message.keys() & {"origin", "direction", "point", "normal"}:
                message[name] = np.array(message[name], float)
            link = names[row] if row is not None and row < len(names) else None
            self.bench.point(Pointer(link=link, **message))
        finally:
            self._bridge.send("ready")

    def _viewed(self, change: Any) -> None:
        # Running a cell again removes its viewer, which would otherwise play on unseen.
        if change.new == 0 and self.bench.playing and not self.bench.follows:
            self.bench.pause()

"""The tree of links and joints, and the properties of the one that is selected."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from functools import partial

from articulated_sim.building.edits import retuned, still_tuned, tuned_axes
from articulated_sim.model.model import Model
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench.properties import Property, joint_properties, link_properties
from articulated_sim.viewer.bench.workbench import Selection, Source
from articulated_sim.viewer.panels.base import Panel, heading
from articulated_sim.viewer.panels.fields import NumbersField
from articulated_sim.viewer.text import status_html

_DEEPEST_INDENT = 16


class InspectorPanel(Panel):
    """Click a link or a joint, here or in the 3D view; type over a value to edit the model.

    Attributes:
        fields: Those on show, in order.
    """

    def __init__(self, source: Source) -> None:
        super().__init__(source, "asim-inspector")
        self.fields: list[NumbersField] = []
        self._layout: object = None
        self._tree, self._notes = ipywidgets.Select(rows=8), ipywidgets.HTML()
        self.on_change(self._tree, lambda selection: self.bench.select(*selection))
        self.watch(self._show, "model", "selection", "units")
        self._show()

    def _properties(self) -> list[Property]:
        if self.bench.selection is None:
            return []
        kind, name = self.bench.selection
        describe = link_properties if kind == "link" else joint_properties
        return list(describe(self.bench.model, name, self.bench.units))

    def _show(self) -> None:
        bench, properties = self.bench, self._properties()
        # The same fields stay, so that Tab goes on from the one that was edited.
        if (layout := [(p.group, p.label, p.unit) for p in properties]) != self._layout:
            self._layout = layout
            self._build(properties)
        with self.quietly():
            self._tree.options = tuple(_outline(bench.model))
            self._tree.value = bench.selection
            for field, item in zip(self.fields, properties, strict=True):
                field.show(item.values)
        self._notes.value = "".join(self._remarks())

    def _build(self, properties: list[Property]) -> None:
        self.fields, parts = [], []
        for group, items in itertools.groupby(properties, lambda item: item.group):
            parts.append(heading(group))
            for item in items:
                field = NumbersField(item.label, item.unit, factor=item.factor)
                field.disabled = not self.bench.editable
                parts.append(self.on_change(field, partial(self._edit, len(self.fields))))
                self.fields.append(field)
        self.fill(self._tree, *parts, self._notes)

    def _edit(self, index: int, _: str) -> None:
        try:
            old, new = self.bench.model, self._properties()[index].edit(*self.fields[index].read())
            self.bench.set_model(retuned(new, still_tuned(old, new, tuned_axes(old))))
        finally:
            self._show()

    def _remarks(self) -> Iterator[str]:
        if self.bench.selection is None:
            yield status_html("Click a link or a joint, here or in the view.")
            return
        model, (kind, name) = self.bench.model, self.bench.selection
        if kind == "link":
            record = model.link(name).inertia.provenance
            sources = f"Mass: {record.mass}. Centre: {record.center}. Inertia: {record.matrix}."
            yield status_html(f"{sources} {record.reason}")
        subjects = {name, *(model.joint(name).dof_names if kind == "joint" else ())}
        for finding in self.bench.live.model.findings:
            if finding.subject in subjects:
                yield status_html(finding.message, "" if finding.severity == "info" else "bad")


def _outline(model: Model) -> Iterator[tuple[str, Selection]]:
    """Yield the lines of the tree: each link under the joint that carries it, then the loops."""
    depths: dict[str | None, int] = {None: -1}
    for branch in model.tree.branches:
        depths[branch.link] = depths[branch.parent] + 1
        indent = "  " * min(depths[branch.link], _DEEPEST_INDENT)
        if branch.joint and branch.joint.name in model.joint_names:
            joint = branch.joint
            yield f"{indent}○ {joint.name} · {joint.type}", Selection("joint", joint.name)
        yield f"{indent}■ {branch.link}", Selection("link", branch.link)
    for joint in model.tree.loops:
        yield f"○ {joint.name} · {joint.type}, closes a loop", Selection("joint", joint.name)

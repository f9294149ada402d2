"""What every panel has: a workbench, the style sheet, and callbacks that cannot fail unseen."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from html import escape
from typing import Any, TypeAlias

from articulated_sim.viewer._toolkit import anywidget, ipywidgets, traitlets
from articulated_sim.viewer.bench.pointer import Pointer
from articulated_sim.viewer.bench.workbench import Source, Workbench
from articulated_sim.viewer.text import asset, status_html

Widget: TypeAlias = ipywidgets.Widget


class _Skin(anywidget.AnyWidget):
    """Brings the style sheet, and lets `sliders` report while they are dragged."""

    _esm = asset("skin.js")
    _css = asset("view.css", "widget.css")
    sliders: Any = traitlets.List().tag(sync=True)


class Panel(ipywidgets.VBox):
    """A widget on a workbench.

    Args:
        source: A viewer's `bench`, to work with its other panels; or what a `Viewer` takes.

    Attributes:
        below: A wide part, such as a chart, which a viewer puts under its 3D view.
        active: Whether it is on show, and so may draw its marks and take the pointer.
    """

    below: Widget | None = None
    active = False
    children: tuple[Widget, ...]

    def __init__(self, source: Source, *classes: str) -> None:
        self.bench = Workbench.of(source)
        self._alone = self.bench is not source
        self._skin: _Skin | None = None
        self._watched: list[tuple[Callable[[Any], None], tuple[str, ...]]] = []
        self._quiet = self._docked = False
        self._error = ipywidgets.HTML()
        super().__init__(_dom_classes=["asim", "asim-panel", *classes])
        if self._alone:
            self.watch(self._show_error, "error")
            self._show_error()

    def fill(self, *parts: Widget, sliders: Iterable[Widget] = ()) -> None:
        """Show these widgets, and close those that were there.

        Args:
            parts: From top to bottom.
            sliders: Those among them whose value the kernel sets too. Make them with
                ``continuous_update=False``; they report continuously while they are held.
        """
        below = [self.below] if self.below and not self._docked else []
        ids = [slider.model_id for slider in sliders]
        if self._skin is None or self._skin.sliders != ids:  # for why not in place, see canvas.py
            self._skin = _Skin(sliders=ids, _dom_classes=["asim-skin"])
        error = [self._error] * (self._error not in parts)
        old, self.children = self.children, (self._skin, *parts, *error, *below)
        close_all(old, keep=[*self.children, self.below])

    def dock(self) -> None:
        """Leave it to a viewer to show `below`."""
        self._docked = True
        self.children = tuple(child for child in self.children if child is not self.below)

    def watch(self, callback: Callable[[], None], *names: str) -> None:
        """Call back when any of these traits of the workbench changes, until this is closed."""

        def observer(_: Any) -> None:
            with self.quietly():
                callback()

        self.bench.observe(observer, list(names))
        self._watched.append((observer, names))

    @contextmanager
    def quietly(self) -> Iterator[None]:
        """Set widgets' values without their `on_change` callbacks. `watch` does so too."""
        before, self._quiet = self._quiet, True
        try:
            yield
        finally:
            self._quiet = before

    def on_change(self, widget: Widget, callback: Callable[[Any], object]) -> Any:
        """Call back with the widget's new value when the user changes it, and return the widget."""
        action = self.bench.action(callback)
        widget.observe(lambda change: self._quiet or action(change.new), "value")
        return widget

    def button(
        self, text: str, callback: Callable[[], object], **options: Any
    ) -> ipywidgets.Button:
        """Return a button; `options` are those of `ipywidgets.Button`."""
        button, action = ipywidgets.Button(description=text, **options), self.bench.action(callback)
        button.on_click(lambda _: action())
        return button

    def activate(self) -> None:
        """Take the pointer, if it has a use for it. A viewer calls this when the tab opens."""
        self.active = True
        if type(self).pointed is not Panel.pointed:
            self.bench.tool = self.pointed

    def deactivate(self) -> None:
        """Give the pointer back. A viewer calls this when another tab opens."""
        self.active = False
        if self.bench.tool == self.pointed:
            self.bench.tool = None

    def pointed(self, event: Pointer) -> bool:
        """Handle a pointer event while active, and return whether it was used."""
        return False

    def close(self) -> None:
        """Stop following the workbench, and close all the widgets inside."""
        if self.comm is None:  # closed already, or never opened
            return
        self.deactivate()
        for observer, names in self._watched:
            self.bench.unobserve(observer, list(names))
        if self._alone:
            self.bench.close()
        super().close()
        close_all([*self.children, self.layout, self.below])

    def __del__(self) -> None:
        """Leave the widgets open: ipywidgets holds on to them until they are closed."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of {self.bench.model.name!r}>"

    def _show_error(self) -> None:
        self._error.value = status_html(self.bench.error, "bad")


def row(*parts: Widget) -> ipywidgets.HBox:
    """Return the widgets side by side, wrapping where there is no room."""
    return ipywidgets.HBox(parts, _dom_classes=["asim-row"])


def show_if(widget: Widget, wanted: bool) -> None:
    """Show a widget, or hide it."""
    widget.layout.display = None if wanted else "none"


def heading(text: str) -> ipywidgets.HTML:
    """Return a small title over a part of a panel."""
    return ipywidgets.HTML(f'<div class="asim-heading">{escape(text)}</div>')


def close_all(widgets: Iterable[Widget], *, keep: Iterable[Widget] = ()) -> None:
    """Close widgets and all that they are made of, which ipywidgets would hold for ever."""
    kept = _reachable(keep)
    for widget in _reachable(widgets):
        if widget not in kept:
            widget.close()


def _reachable(value: object, found: dict[Widget, None] | None = None) -> dict[Widget, None]:
    found = {} if found is None else found
    if isinstance(value, ipywidgets.Widget):
        if value not in found:
            found[value] = None
            _reachable([getattr(value, key) for key in value.keys], found)
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            _reachable(item, found)
    return found

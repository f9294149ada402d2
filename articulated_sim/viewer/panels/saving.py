"""A file name and a button."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from pathlib import Path

from articulated_sim._text import file_stem
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.panels.base import Panel, row, show_if
from articulated_sim.viewer.text import status_html

_DOUBLE_CLICK = 1.0  # s


class Saver(ipywidgets.VBox):
    """Writes a file. One that exists is replaced only by another button, in another place.

    Args:
        panel: The one that it is on.
        label: Of the button.
        suffix: Of the name that it offers, after the model's.
        write: Saves to a path, and returns a text to show and its tone.
    """

    def __init__(
        self, panel: Panel, label: str, suffix: str, write: Callable[[Path], tuple[str, str]]
    ) -> None:
        self._bench, self._write = panel.bench, write
        self._asked: Path | None = None
        self._written_at = -math.inf
        name = ipywidgets.Text(file_stem(panel.bench.model.name) + suffix, tooltip="File name")
        self._name = panel.on_change(name, lambda _: self.say())
        self._status = ipywidgets.HTML(layout={"flex": "1 1 0"})
        self._replace = panel.button("Replace", self._confirm)
        # The button stands first: if the panel scrolls, it still does not come under Save.
        save = panel.button(label, self._save, icon="download")
        super().__init__([row(self._name, save), row(self._replace, self._status)])
        self.say()

    def say(self, text: str = "", tone: str = "") -> None:
        """Show a line of status, or none, and withdraw any question."""
        self._status.value, self._asked, self._written_at = status_html(text, tone), None, -math.inf
        show_if(self._replace, False)

    def _save(self) -> None:
        path = Path(self._name.value.strip()).expanduser()
        if not os.path.isfile(path):
            self._save_as(path)
        elif time.monotonic() > self._written_at + _DOUBLE_CLICK:
            self.say(f"{path} exists. Replace it, or choose another name.", "bad")
            self._asked = path
            show_if(self._replace, True)

    def _confirm(self) -> None:
        if self._asked:
            self._save_as(self._asked)

    def _save_as(self, path: Path) -> None:
        self.say()
        self.say(*self._write(path))
        self._written_at, self._bench.error = time.monotonic(), ""

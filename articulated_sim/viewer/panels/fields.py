"""Controls that several panels use."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

from articulated_sim.errors import InputError
from articulated_sim.viewer._toolkit import ipywidgets
from articulated_sim.viewer.bench.axes import Axis
from articulated_sim.viewer.bench.units import Units
from articulated_sim.viewer.bench.workbench import Selection
from articulated_sim.viewer.panels.base import Panel
from articulated_sim.viewer.text import plain

_DECIMAL_COMMA = re.compile(r"(?<![\d.,])\d*,\d+(?![\d.]|,[-+.\d])")


def numbers_in(text: str, label: str, count: int | None = None) -> list[float]:
    """Return the numbers typed in the field `label`: that many, or any number of them."""
    words = _words(text, label)
    with suppress(ValueError):
        numbers = [float(word) for word in words]
        if len(numbers) == (count or len(numbers)):
            return numbers
    wanted = "a number" if count == 1 else f"{count or 'some'} numbers, with spaces between"
    raise InputError(f"{label} is {text!r}. Type {wanted}, such as 0.25 or inf.")


def _words(text: str, label: str) -> list[str]:
    if doubt := _DECIMAL_COMMA.search(text):
        point, apart = (doubt[0].replace(",", mark).strip() for mark in ". ")
        raise InputError(
            f"{label} has {doubt[0]!r}, whose comma may be a decimal mark or may part two numbers. "
            f"Type {point}, or {apart}."
        )
    return re.findall(r"[^\s,;()\[\]]+", text.replace("\N{MINUS SIGN}", "-"))


class NumbersField(ipywidgets.Text):
    """A line of numbers, which are shown times a `factor`. It reports on Enter or on leaving."""

    def __init__(self, label: str, unit: str = "", *, factor: float = 1.0) -> None:
        self.factor = factor
        self._numbers: Sequence[float] = ()
        description = plain(f"{label} [{unit}]" if unit else label)
        super().__init__(description=description, tooltip=description, continuous_update=False)

    def show(self, numbers: Iterable[float]) -> None:
        """Show these numbers."""
        self._numbers = tuple(numbers)
        self.value = "  ".join(map(self._text, self._numbers))

    def read(self) -> tuple[float, ...]:
        """Return the numbers typed. One that reads as it was shown keeps all of its digits."""
        words = _words(self.value, self.description)
        numbers = numbers_in(self.value, self.description, len(self._numbers))
        return tuple(
            old if word == self._text(old) else number / self.factor
            for word, number, old in zip(words, numbers, self._numbers, strict=True)
        )

    def _text(self, number: float) -> str:
        return f"{round(number * self.factor, 12) + 0.0:.5g}"


def axis_slider(axis: Axis, units: Units, **options: Any) -> ipywidgets.FloatSlider:
    """Return a slider over an axis's range, in the units on show, with 200 steps or more."""
    lower, upper = (end * units.factor(axis.turns) for end in (axis.lower, axis.upper))
    decimals = max(-math.floor(math.log10((upper - lower) / 200)), 0)
    return ipywidgets.FloatSlider(
        min=lower,
        max=upper,
        step=10.0**-decimals,
        readout_format=f".{decimals}f",
        tooltip=f"{axis.name} [{units.name(axis.turns)}]",
        **options,
    )


class AxisChooser(ipywidgets.Dropdown):
    """Chooses a joint axis, and keeps in step with the selected joint.

    Args:
        panel: The one that it is on.
        axes: Returns those to choose from; it is asked again when the model changes.
        on_choice: Called after anything has changed the choice, or the model.
    """

    value: Any

    def __init__(
        self, panel: Panel, axes: Callable[[], list[Axis]], on_choice: Callable[[], None]
    ) -> None:
        super().__init__(description="Joint")
        self._bench, self._list = panel.bench, axes
        with panel.quietly():
            self._follow()
        panel.on_change(self, lambda _: self._select())
        panel.on_change(self, lambda _: on_choice())
        panel.watch(self._follow, "model", "selection")
        panel.watch(on_choice, "model", "selection")

    @property
    def axis(self) -> Axis | None:
        """The chosen one, if there are any."""
        return self._axes.get(self.value)

    def _select(self) -> None:
        if self.axis and self.axis.joint in self._bench.model.joint_names:
            self._bench.select("joint", self.axis.joint)

    def _follow(self) -> None:
        chosen, self._axes = self.value, {axis.name: axis for axis in self._list()}
        selected = [
            name
            for name, axis in self._axes.items()
            if self._bench.selection == Selection("joint", axis.joint)
        ]
        names = selected or list(self._axes)
        self.options = tuple(self._axes)
        self.value = chosen if chosen in names else next(iter(names), None)

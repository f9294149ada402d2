"""What the title of a cycle's column means, such as ``Crank.velocity [rpm]``."""

from __future__ import annotations

import difflib
import math
import re
import unicodedata
from typing import NamedTuple

from articulated_sim._text import ANGLES, LENGTHS
from articulated_sim.errors import InputError
from articulated_sim.model.model import Model

ORDERS = ("position", "velocity", "acceleration")

_TIMING = {"time": "time", "t": "time", "duration": "duration", "dwell": "dwell"}
_QUANTITIES = {
    **dict.fromkeys(("position", "pos", "angle"), "position"),
    **dict.fromkeys(("velocity", "vel", "speed"), "velocity"),
    **dict.fromkeys(("acceleration", "acc"), "acceleration"),
}
# Columns that `run` and `size` write, and that say nothing about the motion.
_RESULTS = re.compile(r"(effort|external|power|determined|(force|moment) [xyz])$")
_SECONDS = {"s": 1.0, "sec": 1.0, "seconds": 1.0, "ms": 1e-3, "us": 1e-6, "min": 60.0, "h": 3600.0}
_CLOCK_UNIT = re.compile(r"(h+:)?m+:ss([.,]\w+)?")
_LOOKALIKES = str.maketrans("²º\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}", "2°uu")
_TURNS = {**ANGLES, "degrees": ANGLES["deg"], "radians": 1.0, "rev": math.tau}
BRACKETED = re.compile(r"(.*?)\s*(?:\[([^\]]*)\]|\(([^)]*)\))")
_BEFORE_UNIT = re.compile(r" in |\s*/\s*|[\s_]+")
_LONGEST = 300  # characters; a longer cell is a remark


class Title(NamedTuple):
    """A column's `quantity`, the `axis` that it belongs to or "", and its `unit` as written."""

    quantity: str
    axis: str
    unit: str


class Titles:
    """Reads titles by one model's names, in any case and with any separator between words."""

    def __init__(self, model: Model) -> None:
        self._turns = dict(zip(model.dof_names, model.dof_turns, strict=True))
        self._axes = {words_of(name): name for name in model.dof_names}
        self._joints = {words_of(name) for name in model.joint_names} | self._axes.keys()

    def read(self, text: str) -> Title | None:
        """Return a title's meaning, or None if it has none."""
        if text in self._turns:
            return Title("position", text, "")
        if len(text) > _LONGEST:
            return None
        readings = [(text, "")]
        if match := BRACKETED.fullmatch(text):
            readings.append((match[1], match[2] or match[3] or ""))
        else:
            splits = ((text[: m.start()], text[m.end() :]) for m in _BEFORE_UNIT.finditer(text))
            readings += [(name, unit) for name, unit in splits if _is_unit(unit)]
        for name, unit in readings:
            words = words_of(name)
            head, _, last = words.rpartition(" ")
            if words in self._axes:
                return Title("position", self._axis(name, words), unit)
            if head in self._axes and last in _QUANTITIES:
                return Title(_QUANTITIES[last], self._axis(name[: -len(last) - 1], head), unit)
            if words in _TIMING:
                return Title(_TIMING[words], "", unit)
            if (result := _RESULTS.search(words)) and words[: result.start() - 1] in self._joints:
                return Title("result", "", unit)
        return None

    def _axis(self, name: str, words: str) -> str:
        return name if name in self._turns else self._axes[words]

    def nearest(self, text: str) -> str | None:
        """Return the name that an unknown title may be a misspelling of."""
        text = text[:_LONGEST]
        match = BRACKETED.fullmatch(text)
        words = words_of(match[1] if match else text)
        head, _, last = words.rpartition(" ")
        known = {**self._axes, "time": "time", "duration": "duration", "dwell": "dwell"}
        close = difflib.get_close_matches(head if last in _QUANTITIES else words, known, 1, 0.75)
        return known[close[0]] if close else None

    def factor(self, title: Title) -> float:
        """Return what turns a column's numbers into SI units."""
        units = _units(title.quantity, self._turns.get(title.axis, False))
        unit = spelling(title.unit)
        if unit and unit not in units:
            what = title.quantity + f" of {title.axis!r}" * bool(title.axis)
            raise InputError(f"The {what} is in {title.unit!r}. Use one of {', '.join(units)}.")
        return units.get(unit, 1.0)


def words_of(text: str) -> str:
    """Return a title in lower case, with one space between its words."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    return re.sub(r"[\s_.]+", " ", plain).strip(" '#")


def spelling(unit: str) -> str:
    """Return one spelling for the ways in which a unit is typed."""
    plain = re.sub(r"[\s^\[\]()]", "", unit.lower().translate(_LOOKALIKES))
    return "s" if _CLOCK_UNIT.fullmatch(plain) else plain


def _units(quantity: str, turns: bool) -> dict[str, float]:
    if quantity not in ORDERS:
        return _SECONDS
    per_time = ("", "/s", "/s2")[ORDERS.index(quantity)]
    units = {name + per_time: size for name, size in (_TURNS if turns else LENGTHS).items()}
    return {**units, "rpm": math.tau / 60} if turns and quantity == "velocity" else units


def _is_unit(text: str) -> bool:
    kinds = [(quantity, turns) for quantity in ("time", *ORDERS) for turns in (True, False)]
    return any(spelling(text) in _units(*kind) for kind in kinds)


def is_unit_row(cells: list[str]) -> bool:
    """Tell whether the row under the header holds units rather than numbers."""
    return any(map(_is_unit, cells)) and not any(re.match(r"[-+.,]?\d", cell) for cell in cells)

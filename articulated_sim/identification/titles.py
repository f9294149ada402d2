"""What a column of a log holds, from its title as people write it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import NamedTuple

from articulated_sim._text import ANGLES, LENGTHS
from articulated_sim.errors import InputError
from articulated_sim.model.model import Model

TIME, POSITION, EFFORT, RATE = "time", "position", "effort", "rate"
_TIMES = ("time", "times", "t", "timestamp", "stamp", "seconds")
_WORDS = {
    **dict.fromkeys(("position", "positions", "pos", "q", "angle"), POSITION),
    **dict.fromkeys(("effort", "efforts", "eff", "torque", "tau", "force"), EFFORT),
    **dict.fromkeys(("velocity", "velocities", "vel", "qd", "dq", "speed"), RATE),
    **dict.fromkeys(("acceleration", "accelerations", "acc", "qdd", "ddq"), RATE),
}
_SECONDS = {"s": 1.0, "sec": 1.0, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "ns": 1e-9}
_TORQUES, _FORCES = {"Nm": 1.0, "mNm": 1e-3, "Ncm": 1e-2, "Nmm": 1e-3}, {"N": 1.0, "kN": 1e3}
_UNIT = re.compile(r"(.*?)\s*[\[(]([^\[(]*)[\])]")
_WORD_LAST, _WORD_FIRST = re.compile(r"(.+)[./_: ](\w+?)"), re.compile(r"([^\W_]+)[./_: ](.+)")


class Title(NamedTuple):
    """A `quantity` of the `axis` with that index, which `factor` turns into SI."""

    quantity: str
    axis: int
    factor: float


class Titles:
    """Reads titles for a model. `names` gives the model's name for one in the log."""

    def __init__(self, model: Model, names: Mapping[str, str]) -> None:
        self._model = model
        self._indices = {name.casefold(): k for k, name in enumerate(model.dof_names)}
        self._indices |= {name: k for k, name in enumerate(model.dof_names)}
        self._indices |= {own: model.dof_index(name) for own, name in names.items()}

    def axis(self, name: str) -> int | None:
        return self._indices.get(name, self._indices.get(name.casefold()))

    def _meaning(self, text: str) -> tuple[str, int] | None:
        if (index := self.axis(text)) is not None:
            return POSITION, index
        if text.strip("#%_ ").casefold() in _TIMES:
            return TIME, -1
        last, first = _WORD_LAST.fullmatch(text), _WORD_FIRST.fullmatch(text)
        for name, word in filter(None, [last and last.groups(), first and first.groups()[::-1]]):
            if word.casefold() in _WORDS and (index := self.axis(name)) is not None:
                return _WORDS[word.casefold()], index
        return None

    @staticmethod
    def _split(title: str) -> tuple[str, str]:
        """Return the title without its unit, and that."""
        match = _UNIT.fullmatch(title := title.strip())
        if match:
            return match[1], re.sub(r"[ .*·]", "", match[2])
        text, _, unit = title.rpartition("_")
        return (text, unit) if text.casefold() in _TIMES and unit in _SECONDS else (title, "")

    def score(self, titles: list[str]) -> int:
        return sum(self._meaning(self._split(title)[0]) is not None for title in titles)

    def read(self, title: str) -> Title | None:
        text, unit = self._split(title)
        if (meaning := self._meaning(text)) is None:
            return None
        quantity, index = meaning
        if quantity == RATE or not unit:
            return Title(quantity, index, 1.0)
        turns = quantity != TIME and self._model.dof_turns[index]
        units = {POSITION: ANGLES if turns else LENGTHS, EFFORT: _TORQUES if turns else _FORCES}
        known = units.get(quantity, _SECONDS)
        if unit not in known:
            raise InputError(f"The column {title!r} has a unit that is none of {', '.join(known)}.")
        return Title(quantity, index, known[unit])

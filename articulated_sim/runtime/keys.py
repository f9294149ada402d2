"""The settings of a plugin or a controller, which remember whether anything has read them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from fnmatch import fnmatchcase

from articulated_sim.errors import InputError

_FLAGS = {"true": True, "1": True, "false": False, "0": False}


class Keys:
    """Values by key. Where several names are asked for, the first that is given counts.

    ``leftJoint`` and ``left_joint`` are one key, as Gazebo's generations differ only so.
    """

    def __init__(self, pairs: Iterable[tuple[str, object]] = ()) -> None:
        self._values: dict[str, list[str]] = {}
        self._unread: dict[str, str] = {}
        for key, value in pairs:
            items = value if isinstance(value, list) else [value]
            self._values.setdefault(_plain(key), []).extend(map(str, items))
            self._unread[_plain(key)] = key

    @property
    def unread(self) -> list[str]:
        """The keys that nothing has asked for or accepted, as they are spelled."""
        return list(self._unread.values())

    def accept(self, *patterns: str) -> None:
        """Count as read the keys that ask for what is so anyway. ``*`` matches anything."""
        for key in list(self._unread):
            if any(fnmatchcase(key, _plain(pattern)) for pattern in patterns):
                del self._unread[key]

    def accept_if(self, name: str, value: bool) -> None:
        """Count a switch as read if it has the one value that is honoured."""
        if [text.lower() for text in self._values.get(_plain(name), ())] == [str(value).lower()]:
            self.accept(name)

    def accept_zeros(self, *patterns: str) -> None:
        """Count as read those of some keys whose numbers are all 0."""
        for key, values in self._values.items():
            is_zero = not "".join(values).strip("0.- ")
            if is_zero and any(fnmatchcase(key, _plain(pattern)) for pattern in patterns):
                self._unread.pop(key, None)

    def texts(self, *names: str, required: bool = False) -> tuple[str, ...]:
        """Return a list, or the values of a key that is repeated."""
        for name in names:
            self._unread.pop(_plain(name), None)
        lists = (tuple(filter(None, self._values.get(_plain(name), ()))) for name in names)
        values = next(filter(None, lists), ())
        if required and not values:
            raise InputError(f"It has no {names[0]}. Give it one.")
        return values

    def text(self, *names: str, default: str | None = None) -> str:
        """Return a text, which is required if it has no default."""
        return next(iter(self.texts(*names, required=default is None)), default or "")

    def numbers(self, *names: str) -> tuple[float, ...]:
        """Return a list of numbers."""
        texts = self.texts(*names)
        try:
            return tuple(map(float, texts))
        except ValueError:
            raise InputError(f"Its {names[0]} is {' '.join(texts)!r}. Give a number.") from None

    def number(self, *names: str, default: float) -> float:
        """Return a number. NaN means the default, as in ros2_control."""
        return next((x for x in self.numbers(*names) if not math.isnan(x)), default)

    def size(self, *names: str, default: float) -> float:
        """Return a number that is not negative. 0 means the default."""
        if (value := self.number(*names, default=0.0)) < 0:
            raise InputError(f"Its {names[0]} is {value:g}. Give a positive number.")
        return value or default

    def flag(self, *names: str, default: bool) -> bool:
        """Return a switch."""
        if (text := self.text(*names, default=str(default)).lower()) not in _FLAGS:
            raise InputError(f"Its {names[0]} is {text!r}. Give true or false.")
        return _FLAGS[text]


def _plain(key: str) -> str:
    return key.replace("_", "").lower()

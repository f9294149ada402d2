"""One JSON object, read in all the spellings that people and Unity's serialisers use."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from articulated_sim.errors import ModelError, suggestion
from articulated_sim.formats.json_text import shown
from articulated_sim.formats.unity import handedness
from articulated_sim.formats.unity.vocabulary import ALIASES, NOT_SIMULATED, WITHOUT_EFFECT
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import IDENTITY, Frame
from articulated_sim.model.rotations import Quaternion, Vector3

_UNLIMITED = 3.4e38  # however many of float.MaxValue's digits were written
_DERIVED = ("normalized", "magnitude", "sqrmagnitude", "eulerangles")  # Json.NET writes them
_ENUM_ENDINGS = ("joint", "motion", "collider", "axis")


def plain(key: str) -> str:
    """Return a key less its ``m_``, its case and what divides its words."""
    return "".join(filter(str.isalnum, key.lower().removeprefix("m_")))


@cache
def _spellings(keys: tuple[str, ...]) -> dict[str, str]:
    aliases = {plain(alias): key for alias, key in ALIASES.items() if key in keys}
    return {plain(key): key for key in (*keys, *WITHOUT_EFFECT, *NOT_SIMULATED)} | aliases


class Record:
    """The values of one object under their proper keys. A null counts as left out.

    Attributes:
        subject: The name of the body that it is or belongs to.
        notes: The whole document's findings.
    """

    def __init__(
        self, data: Any, keys: tuple[str, ...], notes: list[Finding], subject: str, path: str = ""
    ) -> None:
        self.subject, self.notes, self._path = subject, notes, path
        if not isinstance(data, dict):
            raise self.error("", f"is {shown(data)}. Give an object in curly brackets.")
        self._values: dict[str, Any] = {}
        for written, value in data.items():
            key = _spellings(keys).get(plain(written))
            if key is None:
                cure = suggestion(written.removeprefix("m_"), keys)
                self.warn("unknown_key", f"The key {self._place(written)!r} is ignored. {cure}")
            elif value is not None:
                if key in self and self._values[key] != value:
                    raise self.error(key, f"is given again as {written!r}. Keep one.")
                self._values[key] = value
        if idle := [self._place(key) for key in WITHOUT_EFFECT if key in self]:
            self.inform("key_unused", f"These have no effect here: {', '.join(idle)}.")
        for key in NOT_SIMULATED:
            if key in self and not _is_zero(self._values[key]):
                self.warn("not_simulated", f"{key} is not simulated, so Unity's motion may differ.")

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def raw(self, key: str) -> Any:
        """Return a value as it was parsed, or None."""
        return self._values.get(key)

    def error(self, key: str, message: str) -> ModelError:
        """Make the error for a fault at `key`."""
        return ModelError(f"In {self.subject!r}, {self._place(key) or 'the body'} {message}")

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name this object in the errors of the model's own checks."""
        try:
            yield
        except ModelError as error:
            raise self.error("", f"cannot be used. {error}") from None

    def warn(self, code: str, message: str) -> None:
        """Add a finding about something that the author may not have meant."""
        self.notes.append(Finding(code, Severity.WARNING, self.subject, message))

    def inform(self, code: str, message: str) -> None:
        """Add a finding about something that Unity would do too."""
        self.notes.append(Finding(code, Severity.INFO, self.subject, message))

    def record(self, key: str, keys: tuple[str, ...]) -> Record:
        """Return the object at `key`, or an empty one."""
        return Record(self._values.get(key, {}), keys, self.notes, self.subject, self._place(key))

    def items(self, key: str) -> list[Any]:
        """Return the list at `key`; a lone value is a list of one."""
        value = self._values.get(key, [])
        return value if isinstance(value, list) else [value]

    def records(self, key: str, keys: tuple[str, ...]) -> Iterator[Record]:
        """Yield the objects in the list at `key`."""
        for index, item in enumerate(self.items(key)):
            yield Record(item, keys, self.notes, self.subject, self._place(f"{key}[{index}]"))

    def text(self, key: str) -> str:
        """Return a text, which is empty if left out."""
        value = self._values.get(key, "")
        if not isinstance(value, str):
            raise self._wrong(key, "Give a text in quotes.")
        return value

    def flag(self, key: str, default: bool) -> bool:
        """Return a switch, which saved scenes write as 0 or 1."""
        value = str(self._values.get(key, default)).lower()
        if value not in ("true", "false", "1", "0"):
            raise self._wrong(key, "Give true or false.")
        return value in ("true", "1")

    def choice(self, key: str, options: Sequence[str], default: str) -> str:
        """Return an enum's member, given by its number, or by its long or short name."""
        value = self._values.get(key, default)
        word = _short(value.rpartition(".")[2]) if isinstance(value, str) else None
        for number, option in enumerate(options):
            if word in (_short(option), str(number)) or (value == number and value is not True):
                return option
        raise self._wrong(key, suggestion(value, options))

    def number(
        self, key: str, default: float, *, least: float = -math.inf, infinite: bool = False
    ) -> float:
        """Return a number; with `infinite`, Unity's largest float is an infinity."""
        number = self._number(key, self._values.get(key, default), infinite)
        if number < least:
            raise self._wrong(key, f"Give {least:g} or more.")
        return number

    def numbers(self, key: str) -> list[float]:
        """Return a list of any length."""
        return [self._number(key, item) for item in self.items(key)]

    def components(self, key: str, labels: str, default: Sequence[float]) -> list[float]:
        """Return numbers given as a list, or as an object keyed by the letters of `labels`."""
        value = self._values.get(key, list(default))
        if isinstance(value, dict):
            given = {plain(k): v for k, v in value.items() if plain(k) not in _DERIVED}
            if set(given) <= set(labels):
                value = [given.get(k, other) for k, other in zip(labels, default, strict=True)]
        if not isinstance(value, list) or len(value) != len(labels):
            raise self._wrong(key, f"Give {len(labels)} numbers: {', '.join(labels)}.")
        return [self._number(key, item) for item in value]

    def point(self, key: str, default: Vector3 = (0.0, 0.0, 0.0)) -> Vector3:
        """Return a point in our axes; `default` is in Unity's."""
        partial = (0.0, 0.0, 0.0) if key in self else default
        return handedness.point_from_unity(self.components(key, "xyz", partial))

    def size(self, key: str) -> Vector3:
        """Return a size or a scale, by default 1, in our axes."""
        return handedness.size_from_unity(self.components(key, "xyz", (1.0, 1.0, 1.0)))

    def rotation(self, key: str) -> Quaternion:
        """Return a rotation in our axes, from a quaternion or from three angles in degrees."""
        value = self._values.get(key, IDENTITY.rotation)
        if isinstance(value, dict) and "w" not in map(plain, value):
            value = [None] * 3
        if isinstance(value, list) and len(value) == 3:
            return handedness.quaternion_from_unity_euler(self.components(key, "xyz", (0, 0, 0)))
        quaternion = self.components(key, "xyzw", IDENTITY.rotation)
        length = math.hypot(*quaternion)
        if abs(length - 1) > 0.02:
            self.warn(
                "rotation_not_unit",
                f"{self._place(key)} has length {length:.3g}, so it is "
                f"{'normalised' if length else 'taken as no rotation'}. Give a unit quaternion, "
                "or three angles in degrees with no w.",
            )
        quaternion = quaternion if length else list(IDENTITY.rotation)
        return Frame(rotation=handedness.quaternion_from_unity(quaternion)).rotation

    def _number(self, key: str, value: Any, infinite: bool = False) -> float:
        number = math.nan
        if not isinstance(value, bool):
            with suppress(TypeError, ValueError, OverflowError):
                number = float(value)
        if math.isnan(number) or (abs(number) >= _UNLIMITED and not infinite):
            kind = "a number" if math.isnan(number) else "a finite number"
            raise self._wrong(key, f"Give {kind} in place of {shown(value)}.")
        return number if abs(number) < _UNLIMITED else math.copysign(math.inf, number)

    def _place(self, key: str) -> str:
        return ".".join(filter(None, (self._path, key)))

    def _wrong(self, key: str, cure: str) -> ModelError:
        return self.error(key, f"is {shown(self._values.get(key))}. {cure}")


def _short(member: str) -> str:
    word = member if member.startswith("-") else plain(member)
    return next((word.removesuffix(end) for end in _ENUM_ENDINGS if word.endswith(end)), word)


def _is_zero(value: Any) -> bool:
    if isinstance(value, dict):
        value = [value[key] for key in value if key != "serializedVersion"]
    return all(map(_is_zero, value)) if isinstance(value, list) else value == "0" or not value

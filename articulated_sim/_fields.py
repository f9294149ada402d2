"""Checks that turn what a caller passed into the plain values that a frozen part holds."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from enum import Enum
from typing import Any

from articulated_sim.errors import ModelError, suggestion

LARGEST = 1e15  # in SI units: far beyond any machine, and far from overflow


class Fields:
    """Checks the fields of one frozen dataclass, and stores each in its plain form."""

    def __init__(self, part: object) -> None:
        self._part = part
        name = getattr(part, "name", "")
        self._subject = f"{type(part).__name__} {name!r}" if name else type(part).__name__

    def error(self, message: str) -> ModelError:
        return ModelError(f"{self._subject}: {message}")

    def store(self, field: str, value: object) -> None:
        object.__setattr__(self._part, field, value)

    def names(self, *fields: str) -> None:
        for field in fields:
            value = getattr(self._part, field)
            if not isinstance(value, str) or not value:
                raise self.error(f"{field} is {value!r}. Give a text that is not empty.")

    def numbers(self, *fields: str, least: float = -math.inf, infinite: bool = False) -> None:
        for field in fields:
            self.store(field, self.number(field, getattr(self._part, field), least, infinite))

    def number(
        self, label: str, value: Any, least: float = -math.inf, infinite: bool = False
    ) -> float:
        try:
            number = float(value)
        except (TypeError, ValueError, OverflowError):
            number = math.nan
        if math.isnan(number) or (math.isinf(number) and not infinite):
            raise self.error(f"{label} is {value!r}. Give a {'' if infinite else 'finite '}number.")
        if number < least:
            raise self.error(f"{label} is {number:g}. Give {least:g} or more.")
        return number

    def positive(self, field: str) -> None:
        self.numbers(field)
        if (value := getattr(self._part, field)) <= 0:
            raise self.error(f"{field} is {value:g}. Give a positive number.")

    def whole(self, *fields: str, least: int, most: float = math.inf) -> None:
        for field in fields:
            value = getattr(self._part, field)
            if not (hasattr(value, "__index__") and least <= value <= most):
                bounds = f"{least} or more" if math.isinf(most) else f"from {least} to {most}"
                raise self.error(f"{field} is {value!r}. Give a whole number, {bounds}.")
            self.store(field, operator.index(value))

    def vector(self, field: str, size: int, least: float = -math.inf) -> None:
        value = getattr(self._part, field)
        items = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else ()
        if len(items) != size:
            raise self.error(f"{field} is {value!r}. Give {size} numbers.")
        self.store(field, tuple(self.number(field, item, least) for item in items))

    def moderate(self, *fields: str) -> None:
        """Refuse numbers or vectors, already stored, whose squares or products could overflow."""
        for field in fields:
            value = getattr(self._part, field)
            if (size := max(map(abs, value)) if isinstance(value, tuple) else abs(value)) > LARGEST:
                raise self.error(f"{field} reaches {size:g}. Give at most {LARGEST:g}.")

    def unit_vector(self, field: str, size: int) -> None:
        self.vector(field, size)
        items = getattr(self._part, field)
        length = math.hypot(*items)
        if length == 0:
            raise self.error(f"{field} is zero, so it has no direction. Give a unit vector.")
        if abs(length - 1) > 1e-15:  # a vector that is already unit keeps its bits
            self.store(field, tuple(item / length for item in items))

    def choice(self, field: str, options: type[Enum]) -> None:
        value = getattr(self._part, field)
        try:
            self.store(field, options(value))
        except ValueError:
            known = [option.value for option in options]
            raise self.error(f"{field} is {value!r}. {suggestion(value, known)}") from None

    def part(self, field: str, *kinds: type, optional: bool = False) -> None:
        value = getattr(self._part, field)
        if not (optional and value is None):
            self._expect(field, value, kinds)

    def parts(self, field: str, *kinds: type) -> None:
        value = getattr(self._part, field)
        several = isinstance(value, Iterable) and not isinstance(value, str)
        items = tuple(value) if several else (value,)
        for item in items:
            self._expect(field, item, kinds)
        self.store(field, items)

    def _expect(self, field: str, value: object, kinds: tuple[type, ...]) -> None:
        if not isinstance(value, kinds):
            wanted = " or ".join(kind.__name__ for kind in kinds)
            raise self.error(f"{field} holds a {type(value).__name__}. Give a {wanted}.")

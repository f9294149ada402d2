"""The numbers in an XML attribute or text, however they were typed."""

from __future__ import annotations

import math
import re
from xml.etree.ElementTree import Element

import numpy as np

from articulated_sim.errors import ModelError
from articulated_sim.formats.report import Report
from articulated_sim.model.frame import Frame
from articulated_sim.model.rotations import Vector3, matrix_with_z, quaternion_from_matrix

NO_LIMIT = 1e16  # stands for infinity, which URDF 1.0 lacks; SDFormat has the same custom

_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?|[^,]+")
_STRAY_ENDING = re.compile(r"(?<=\d)[fF]$|(?<=\.)[fF]$|(?<=\d)\.$")  # C's 0.5f, or "-1.57."


def read_numbers(
    element: Element, attribute: str | None, counts: tuple[int, ...], subject: str, report: Report
) -> list[float]:
    """Return one of `counts` numbers, from an attribute or with None from the text."""
    text = element.get(attribute) if attribute else element.text
    wanted = "a number" if counts[0] == 1 else f"{counts[0]} numbers with spaces between them"
    if text is None:
        raise ModelError(f"<{element.tag}> has no {attribute}. Give {wanted}.")
    if (numbers := _converted(text.split(), counts)) is not None:
        return numbers
    shown = (
        f'<{element.tag} {attribute}="{text}">' if attribute else f"<{element.tag}> {text[:99]!r}"
    )
    plain = text.replace("\u2212", "-").strip("[]() \t\n")
    separated = [_STRAY_ENDING.sub("", word) for word in re.split(r"[\s,;]+", plain) if word]
    if (numbers := _converted(separated, counts[:1])) is not None:
        note = report.inform
    elif all(_DECIMAL_COMMA.fullmatch(word) for word in plain.split()):
        numbers, note = _converted(plain.replace(",", ".").split(), counts), report.warn
    if numbers is None:
        raise ModelError(f"{shown} cannot be read. Give {wanted}, in SI units.")
    read = " ".join(f"{number:g}" for number in numbers)
    note("number_respelled", subject, f'{shown} is read as "{read}". Write it that way.')
    return numbers


def _converted(words: list[str], counts: tuple[int, ...]) -> list[float] | None:
    try:
        numbers = [float(word) for word in words]
    except ValueError:
        return None
    return numbers if len(numbers) in counts and not any(map(math.isnan, numbers)) else None


def spelled(*numbers: float) -> str:
    """Return the shortest text that reads back as exactly these numbers."""
    return " ".join(repr(float(number) + 0.0).removesuffix(".0") for number in numbers)


def frame_with_z(direction: Vector3) -> Frame:
    """Return the frame, at the origin, whose z axis points along `direction`."""
    rotation = matrix_with_z(np.divide(direction, math.hypot(*direction)))
    return Frame(rotation=quaternion_from_matrix(rotation).tolist())

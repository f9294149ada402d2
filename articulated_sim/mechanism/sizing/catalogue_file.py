"""Reading a catalogue: a CSV file with a row for each motor."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from articulated_sim._encoding import UNREADABLE
from articulated_sim.errors import InputError, ModelError
from articulated_sim.mechanism.sizing.catalogue import Catalogue, data_sheet_motor
from articulated_sim.mechanism.sizing.cycle_file import file_or_example, reading
from articulated_sim.mechanism.sizing.duty import RPM
from articulated_sim.mechanism.sizing.spreadsheet import Sheet
from articulated_sim.mechanism.sizing.titles import BRACKETED, spelling, words_of

_EFFORT = "(effort|torque|force)"
_TITLES = {
    "name": "name|motor|model|type|part( number)?",
    "max_effort": f"(max(imum)?|peak) {_EFFORT}",
    "rated_effort": f"(rated|nominal|continuous) {_EFFORT}",
    "final_effort": f"final {_EFFORT}",
    "max_speed": "(max(imum)?|no load) speed",
    "corner_speed": "corner speed",
    "inertia": "(rotor )?inertia|moving mass",
    "gear_ratio": "(gear )?ratio",
    "efficiency": "(gear )?efficiency",
}
# By the last word of the quantity, for motors that turn and for linear ones.
_TURNING = {
    "effort": {"N m": 1.0, "N cm": 1e-2, "mN m": 1e-3, "oz in": 7.0615518e-3, "lb in": 0.11298483},
    "speed": {"rpm": RPM, "1/min": RPM, "r/min": RPM, "min-1": RPM, "rad/s": 1.0},
    "inertia": {"kg m2": 1.0, "kg cm2": 1e-4, "g cm2": 1e-7},
    "ratio": {"": 1.0},
    "efficiency": {"": 1.0, "%": 0.01},
}
_LINEAR = _TURNING | {
    "effort": {"N": 1.0, "kN": 1e3},
    "speed": {"m/s": 1.0, "mm/s": 1e-3},
    "inertia": {"kg": 1.0, "g": 1e-3},
}
# A column that may hold a bound is never passed over: the motor would seem to have none.
_DOUBTFUL = re.compile("effort|torque|force|speed|inertia|ratio|effici")
_REMARKS = re.compile("(rated|nominal) speed|.* constant|stall .*")


def read_catalogue(path: str | os.PathLike[str]) -> Catalogue:
    """Read motors from a CSV file, or the example "servos".

    Raises:
        ModelError: Naming the file, the place in it and the cure.
    """
    file = file_or_example(path, "catalogues")
    with reading(file) as data:
        sheet = Sheet(data, lambda cells: sum(bool(_meaning(cell)[0]) for cell in cells))
        columns = _columns(sheet.header.cells)
        linear = _spelled(columns["max_effort"][1]) in map(_spelled, _LINEAR["effort"])
        names, _ = columns.pop("name")
        factors = [_factor(key, unit, linear) for key, (_, unit) in columns.items()]
        if not sheet.rows:
            raise InputError("It has no rows under its header. Give one for each motor.")
        indices = [index for index, _ in columns.values()]
        values = sheet.columns(indices, optional=indices, clocks=[])
        motors = []
        for number, row in enumerate(sheet.rows):
            given: dict[str, Any] = {
                key: factor * float(column.values[number])
                for key, index, factor, column in zip(
                    columns, indices, factors, values, strict=True
                )
                if row.cell(index)
            }
            try:
                if not row.cell(names) or "max_effort" not in given:
                    raise InputError("A motor needs a name and a peak effort. Give both.")
                motors.append(data_sheet_motor(name=row.cell(names), **given))
            except (InputError, ModelError) as error:
                raise InputError(f"Line {row.line}: {error}") from None
        return Catalogue(tuple(motors), linear=linear, name=Path(file).name)


def _meaning(title: str) -> tuple[str, str, str]:
    """Return a title's key or "", its words and its unit."""
    match = BRACKETED.fullmatch(title[:300])
    name, unit = (match[1], match[2] or match[3] or "") if match else (title, "")
    words = words_of(name.replace("-", " "))
    return next((key for key in _TITLES if re.fullmatch(_TITLES[key], words)), ""), words, unit


def _columns(titles: list[str]) -> dict[str, tuple[int, str]]:
    """Return the place and the unit of each known column."""
    columns: dict[str, tuple[int, str]] = {}
    for index, title in enumerate(titles):
        key, words, unit = _meaning(title)
        if key and UNREADABLE in unit:
            raise InputError(f"It is not Unicode, so {title!r} cannot be read. Save it as UTF-8.")
        if key in columns and key != "name":
            raise InputError(f"Two columns give the {key.replace('_', ' ')}. Keep one.")
        if key:
            columns.setdefault(key, (index, unit))
        elif _DOUBTFUL.search(words) and not _REMARKS.fullmatch(words):
            raise InputError(
                f"The column {title!r} is not known. Remove it, or title it as one of "
                f"{', '.join(_TITLES)}, with its unit in brackets."
            )
    for key, example in ("name", "name"), ("max_effort", "peak torque [N m]"):
        if key not in columns:
            raise InputError(f"No column gives each motor's {key}. Title one {example!r}.")
    return columns


def _spelled(unit: str) -> str:
    return re.sub(r"[.*·⋅-]", "", spelling(unit).replace("⁻¹", "1"))


def _factor(key: str, unit: str, linear: bool) -> float:
    """Data sheets are in any unit but SI, so none is assumed."""
    units = (_LINEAR if linear else _TURNING)[key.rpartition("_")[2]]
    for known, factor in units.items():
        if _spelled(known) == _spelled(unit):
            return factor
    fault = f"is in {unit!r}" if unit else "has no unit"
    cure = " or ".join(f"[{known}]" if known else "no unit" for known in units)
    raise InputError(f"The {key.replace('_', ' ')} {fault}. End its title with {cure}.")

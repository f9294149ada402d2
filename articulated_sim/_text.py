"""Text that people write and read: units, and names that must stay plain text wherever they go."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

ANGLES = {"deg": math.pi / 180, "°": math.pi / 180, "rad": 1.0}
LENGTHS = {"mm": 1e-3, "cm": 1e-2, "m": 1.0}

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Escape control characters, so that a name from a file cannot steer the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], text)


def cell_text(name: str) -> str:
    """Keep a spreadsheet from taking a name for a formula."""
    return f"'{name}" if name.startswith(("=", "+", "-", "@", "\t", "\r")) else name


def chart_text(name: str) -> str:
    """Keep Matplotlib from reading a name as mathematics, or hiding one that starts with "_"."""
    text = printable(name).replace("$", r"\$")
    return f" {text}" if text.startswith("_") else text


def table(rows: Sequence[Sequence[str]], align: str) -> str:
    """Return rows as columns; `align` has a "<" or a ">" for each."""
    cells = [[printable(cell).replace("\n", "\\n") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    formats = [f"{{:{side}{width}}}" for side, width in zip(align, widths, strict=True)]
    return "\n".join("  ".join(formats).format(*row).rstrip() for row in cells)


def file_stem(name: str) -> str:
    """Return a model's name as the start of a file's, with nothing that a path or a shell reads."""
    return re.sub(r"[^\w-]+", "_", name).strip("-")


def si_unit(turns: bool) -> str:
    """Return the unit of position of an axis that `turns`, or else slides."""
    return "rad" if turns else "m"


def effort_unit(turns: bool) -> str:
    """Return the unit of effort of an axis that `turns`, or else slides."""
    return "N m" if turns else "N"


def figure(value: float) -> str:
    """Return a result to four digits, and a large one in full. NaN is "undetermined"."""
    if math.isnan(value):
        return "undetermined"
    return f"{value:.0f}" if 1e3 <= abs(value) < 1e9 else f"{round(value, 9) + 0.0:.4g}"


def amount(text: str, *, turns: bool) -> float:
    """Return an angle [rad] or a length [m] that may end in a unit, or NaN if it is none."""
    units = ANGLES if turns else LENGTHS
    unit = next((unit for unit in units if text.endswith(unit)), "")
    try:
        return float(text.removesuffix(unit)) * units.get(unit, 1.0)
    except ValueError:
        return math.nan


def unconverged(steps: int) -> str:
    """Return what every front end says of steps that ended short of the solver's tolerance."""
    return (
        f"The solver ended short of its tolerance in {steps} of the steps, so the motion is less "
        "exact. Try a shorter time step."
    )

"""A table of numbers under a header, from a CSV file as any spreadsheet saves it."""

from __future__ import annotations

import csv
import io
import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from articulated_sim._encoding import to_utf8
from articulated_sim._limits import Ceiling
from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array

_DELIMITERS = ";\t,| "
_CELLS = Ceiling(5_000_000, "cells", "Keep one cycle, and only the columns of its drives.")
_LONGEST_PREAMBLE = 200  # rows above the header
_GROUPING = re.compile(r"(?<=\d)[ '\u2019\u00a0\u202f\u2009](?=\d{3})")
_WIDE_AND_TYPESET = {0x2212: ord("-")} | {code + 0xFEE0: code for code in b"0123456789+-.,"}
_AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):(\d\d(?:[.,]\d+)?)")


class Row(NamedTuple):
    """The `cells` of a row that is not empty, and its `line` in the file."""

    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


class Column(NamedTuple):
    """A column's `values`, and the `resolution` of the finest digit that any of them shows."""

    values: Array
    resolution: float


class Sheet:
    """The header and the rows below it.

    Args:
        data: The file's content.
        score: How many cells of a row are titles that the caller knows. The best row, under the
            best delimiter, is the header.
    """

    def __init__(self, data: bytes, score: Callable[[list[str]], int]) -> None:
        text = _decoded(data)
        splits = {delimiter: _rows(text, delimiter, _LONGEST_PREAMBLE) for delimiter in _DELIMITERS}
        candidates = [
            (score(row.cells), delimiter, index)
            for delimiter, rows in splits.items()
            for index, row in enumerate(rows)
            # A decimal comma would split a file of one column.
            if delimiter == ";" or len(row.cells) > 1
        ]
        if not candidates:
            raise InputError("It is empty. Give a header, then a row for each time.")
        known, self._delimiter, index = max(candidates, key=lambda candidate: candidate[0])
        self.header, *self.rows = _rows(text, self._delimiter)[index:]
        width = len(self.header.cells)
        if not known and text.count('"') % 2:
            raise InputError("A quotation mark is never closed, and hides the header. Remove it.")
        for row in self.rows if known else ():
            if len(row.cells) > width:
                raise InputError(
                    f"Line {row.line} has {len(row.cells)} cells under {width} titles. Give every "
                    "column a title, and put numbers with a decimal comma in quotes."
                )

    def has_numbers(self, index: int) -> bool:
        """Return whether any cell of a column is a number or a clock's reading."""
        cells = (_plain(row.cell(index)) for row in self.rows)
        return any(_CLOCK.fullmatch(cell) or _number(cell, "") is not None for cell in cells)

    def columns(
        self, indices: list[int], *, optional: list[int], clocks: list[int]
    ) -> list[Column]:
        """Return those columns as numbers.

        In the `optional` ones an empty cell is 0, and in `clocks` a cell such as 1:30 is seconds.
        """
        cells = [_plain(row.cell(index)) for row in self.rows for index in indices]
        marks = {_decimal_mark(cell) for cell in cells} - {""}
        if not marks and self._delimiter in ",;":
            # Only numbers such as 1,234: a semicolon stands in for a comma that is taken.
            only = {cell[-4] for cell in cells if _AMBIGUOUS.fullmatch(cell)}
            marks = only & {"." if self._delimiter == "," else ","}
        mark = marks.pop() if len(marks) == 1 else ""
        return [self._column(i, mark, "0" * (i in optional), i in clocks) for i in indices]

    def _column(self, index: int, mark: str, default: str, clock: bool) -> Column:
        title, numbers = self.header.cells[index], []
        for row in self.rows:
            cell = row.cell(index) or default
            place = f"Line {row.line} has {cell!r} under {title!r}"
            if not mark and _AMBIGUOUS.fullmatch(_plain(cell)):
                raise InputError(
                    f"{place}, which could be thousands or decimals. Save the numbers with one "
                    "decimal mark, no thousands separator and another number of decimals."
                )
            if clock and (reading := _CLOCK.fullmatch(_plain(cell))):
                numbers.append(_seconds(reading))
                continue
            if (number := _number(_plain(cell), mark)) is None:
                cure = (
                    "Give a plain, finite number, with any unit in the title, or remove the line."
                )
                raise InputError(f"{place}. {cure}")
            numbers.append(number)
        finest = min(int(number.as_tuple().exponent) for number in numbers)
        return Column(np.array(numbers, float), 10.0 ** min(finest, 0))


def _decoded(data: bytes) -> str:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("It is a workbook. Save the sheet as CSV.")
    data = to_utf8(data)
    if b"\0" in data:
        raise InputError("It is not text. Give a CSV or a JSON file.")
    _CELLS.check(max(map(data.count, b"\r\n")) + max(map(data.count, _DELIMITERS.encode())))
    return data.decode()


def _rows(text: str, delimiter: str, most: float = math.inf) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows: list[Row] = []
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (rows and cells[0].startswith("# ")):
                rows.append(Row(reader.line_num, cells))
            if len(rows) >= most:
                break
    except csv.Error as error:
        raise InputError(f"Line {reader.line_num} is not CSV: {error}. Check its quotes.") from None
    return rows


def _plain(cell: str) -> str:
    return _GROUPING.sub("", cell.lstrip("'").translate(_WIDE_AND_TYPESET))


def _decimal_mark(cell: str) -> str:
    """Return the mark that this cell can only mean as the decimal one, if there is any."""
    marks = re.findall("[.,]", cell)
    if not marks or _AMBIGUOUS.fullmatch(cell):
        return ""
    if len(marks) > 1 and len(set(marks)) == 1:
        return "," if marks[0] == "." else "."
    return marks[-1]


def _seconds(reading: re.Match[str]) -> Decimal:
    hours, minutes, seconds = reading.groups("0")
    return 3600 * int(hours) + 60 * int(minutes) + Decimal(seconds.replace(",", "."))


def _number(cell: str, mark: str) -> Decimal | None:
    mark = mark or _decimal_mark(cell) or "."
    other = "," if mark == "." else "."
    whole = rf"\d*|[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+"
    exponent = r"[eE][+-]?\d{1,3}"
    if not re.fullmatch(rf"[+-]?(?=[{mark}]?\d)(?:{whole})(?:[{mark}]\d*)?(?:{exponent})?", cell):
        return None
    number = Decimal(cell.replace(other, "").replace(mark, "."))
    return number if math.isfinite(number) else None

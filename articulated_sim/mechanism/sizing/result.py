"""The result of sizing: a recorded cycle that can be printed and saved."""

from __future__ import annotations

import os
from typing import Any

from articulated_sim._atomic import atomic_path
from articulated_sim.mechanism.sizing.export import save, summary
from articulated_sim.mechanism.sizing.records import CycleRecord
from articulated_sim.mechanism.sizing.tables import csv_tables, text_tables


class Sizing(CycleRecord):
    """The figures of a cycle, as data, as a table and as files."""

    def table(self) -> str:
        """Return the figures as text."""
        return text_tables(self)

    def to_dict(self) -> dict[str, Any]:
        """Return the figures as data for strict JSON, in SI units; what is unknown is None."""
        return summary(self)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the samples (``.csv``), the figures (``.json``) or a report (``.html``)."""
        save(self, path)

    def save_table(self, path: str | os.PathLike[str]) -> None:
        """Write the figures, the verdicts and their conditions as CSV, for a spreadsheet."""
        with atomic_path(os.path.expanduser(path)) as scratch:
            scratch.write_bytes(csv_tables(self))

    def __repr__(self) -> str:
        return self.table()

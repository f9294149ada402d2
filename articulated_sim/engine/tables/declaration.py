"""How a table is declared."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

from articulated_sim.engine.tables.records import Number


class Life(Enum):
    """Who writes a table, and for how long it counts."""

    SHARED = auto()  # one for all worlds
    PARAMETER = auto()  # the user's to write, and no kernel's
    STATE = auto()  # the user's to read and write
    MEMORY = auto()  # the rest of what a step leaves to the next
    SCRATCH = auto()


@dataclass(frozen=True)
class Table:
    """An array with one `item` for each of `per`."""

    life: Life
    per: str
    item: Any

    @property
    def per_world(self) -> bool:
        return self.life is not Life.SHARED


def table(life: Life, per: str = "coordinate", item: Any = Number) -> Any:
    return Table(life, per, item)


SHARED, PARAMETER, STATE, MEMORY, SCRATCH = Life

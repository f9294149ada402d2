"""All that a step remembers, as plain data."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from articulated_sim.engine import inputs
from articulated_sim.errors import InputError
from articulated_sim.model.findings import Choice
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

VERSION = 2

_SINCE_VERSION_1 = {
    "drive_pieces": "drive_set",
    "spring_pieces": "spring_set",
    "stair_pieces": "friction_limit_set",
    "lightness": "inverse_mass",
}


class EventKind(Choice):
    """What happened to a joint."""

    BROKE = "broke"
    DISABLED = "disabled"
    ENABLED = "enabled"


@dataclass(frozen=True)
class Event:
    """A joint broke or was switched, at a `time` [s]."""

    time: float
    kind: EventKind
    joint: str


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The state of a simulation or a batch, which pickles. It holds no model and no parameters.

    Attributes:
        time: [s].
        worlds: How many it holds, or None for that of a `Simulation`.
        version: Of the layout of the other attributes, which are not public.
    """

    time: float
    steps: int = field(repr=False)
    names: tuple[tuple[str, ...], ...] = field(repr=False)
    off: frozenset[str] = field(repr=False)
    events: tuple[Event, ...] = field(repr=False)
    tables: dict[str, Array] = field(repr=False)  # with a leading axis, if it has `worlds`
    worlds: int | None = None
    alone: dict[int, Snapshot] = field(default_factory=dict, repr=False)  # with other joints off
    version: int = VERSION

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] == 1:
            state |= {"tables": tables_of_version_1(state["tables"]), "worlds": None, "alone": {}}
            state["version"] = 2
        vars(self).update(state)

    def of_world(self, world: int) -> Snapshot:
        """Return one world of a batch's snapshot, for a `Simulation` to restore."""
        if inputs.count(world, "world", least=0) >= (count := self.worlds or 1):
            raise InputError(f"world is {world}. Give one below {count}.")
        if self.worlds is None or world in self.alone:
            return self.alone.get(world, self)
        tables = {name: rows[world] for name, rows in self.tables.items()}
        return replace(self, tables=tables, worlds=None, alone={})

    def check_fits(self, model: Model, worlds: int | None) -> None:
        check_version(self.version, "snapshot")
        if self.names != part_names(model):
            raise misfit(model)
        if self.worlds not in (None, worlds):
            raise InputError(
                f"The snapshot holds {self.worlds} worlds. Restore it in a batch of as many, or "
                "take one of them with of_world()."
            )


def tables_of_version_1(tables: dict[str, Array]) -> dict[str, Array]:
    """Return the tables that version 1 stored, of one world or of many, as version 2 has them."""
    tables = {_SINCE_VERSION_1.get(name, name): values for name, values in tables.items()}
    del tables["old_row_efforts"]  # a starting guess that is no longer made
    tables["old_pairs"] = 3 * tables["old_pairs"]  # each pair now has three kinds of contact
    return tables | dict.fromkeys(("unconverged_steps", "behind"), np.zeros_like(tables["age"]))


def check_version(version: int, what: str) -> None:
    if version > VERSION:
        raise InputError(
            f"The {what} has version {version}, and {VERSION} is the latest known. "
            "Update articulated_sim."
        )


def misfit(model: Model) -> InputError:
    return InputError(
        f"The snapshot is of a model with other parts than {model.name!r}. "
        "Restore it there, and carry the state over with edited()."
    )


def part_names(model: Model) -> tuple[tuple[str, ...], ...]:
    couplings = tuple(type(coupling).__name__ for coupling in model.couplings)
    return model.link_names, model.joint_names, model.dof_names, couplings + model.actuator_names

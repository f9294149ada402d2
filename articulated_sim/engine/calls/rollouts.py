"""The arrays of a rollout, checked and described for the kernels."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine import inputs
from articulated_sim.engine.tables.actuation import ACTUATOR_STATE
from articulated_sim.engine.tables.records import FEED, RECORD
from articulated_sim.engine.tables.workspace import SLOTS
from articulated_sim.errors import InputError
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

OUTPUTS = (
    "positions",
    "velocities",
    "efforts",
    "limit_efforts",
    "friction_efforts",
    *ACTUATOR_STATE,
)
QUERIES = ("link_poses", "link_velocities", "contact_wrenches")  # these can be recorded too
Channel = tuple[int, ...]


def channel(when: int, table: str, array: Array) -> Channel:
    """Describe an array (worlds, steps, numbers), which the caller has to keep alive."""
    return when, SLOTS[table], array.shape[2], array.ctypes.data, *array.strides


def channel_table(channels: Sequence[Channel]) -> NDArray[np.int64]:
    return np.array(channels, np.int64).reshape(-1, 7)


@dataclass(frozen=True)
class Tape:
    """Rows to feed and rows to record, by table. Each array has shape ([worlds,] steps, dofs)."""

    steps: int
    inputs: Mapping[str, Array]
    outputs: dict[str, Array]

    @cached_property
    def channels(self) -> NDArray[np.int64]:
        return channel_table(
            [
                channel(when, name, array if array.ndim == 3 else array[None])
                for when, arrays in ((FEED, self.inputs), (RECORD, self.outputs))
                for name, array in arrays.items()
            ]
        )

    def between(self, first: int, stop: int) -> Tape:
        """Return some of its steps, as views."""
        fed, recorded = (
            {name: rows[..., first:stop, :] for name, rows in arrays.items()}
            for arrays in (self.inputs, self.outputs)
        )
        return Tape(stop - first, fed, recorded)

    def of_world(self, world: int) -> Tape:
        """Return one world's part, as views."""
        fed, recorded = ({n: a[world] for n, a in x.items()} for x in (self.inputs, self.outputs))
        return Tape(self.steps, fed, recorded)


def checked_tape(
    like: Array,
    model: Model,
    given: Mapping[str, Any],
    steps: int | None,
    record: Sequence[str],
    out: Mapping[str, Array] | None,
) -> Tape:
    """Check the arguments of `rollout`. `like` is the positions, for their worlds and type."""

    def names(table: str) -> Sequence[str]:
        if table in ACTUATOR_STATE and not model.actuators:
            raise InputError(f"{model.name!r} has no actuators, so leave {table} out.")
        return model.actuator_names if table in ACTUATOR_STATE else model.dof_names

    fed = {n: _rows(rows, like, names(n), n) for n, rows in given.items() if rows is not None}
    if steps is None and not fed:
        raise InputError("A rollout has no inputs. Give targets, efforts or a number of steps.")
    steps = next(iter(fed.values())).shape[-2] if steps is None else steps
    steps = inputs.count(steps, "steps", least=0)
    for name, rows in fed.items():
        if rows.shape[-2] != steps:
            raise InputError(f"{name} has {rows.shape[-2]} rows. Give {steps}.")
        fed[name] = np.broadcast_to(rows, (*like.shape[:-1], *rows.shape[-2:]))
    outputs = {}
    for name in record:
        shape = (*like.shape[:-1], steps, len(names(name)))
        outputs[name] = (
            np.empty_like(like, shape=shape, order="C")
            if out is None
            else checked_out(out, name, shape, like)
        )
    return Tape(steps, fed, outputs)


def _rows(values: Any, like: Array, names: Sequence[str], what: str) -> Array:
    """Return rows in which NaN may stand but infinity may not."""
    rows = inputs.beside(like, values, what)
    if (
        rows.ndim < 2
        or rows.shape[-1] != len(names)
        or rows.shape[:-2] not in ((), like.shape[:-1])
    ):
        each = f", or ({len(like)}, steps, {len(names)})" if like.ndim == 2 else ""
        raise InputError(f"{what} has shape {rows.shape}. Give shape (steps, {len(names)}){each}.")
    if inputs.has_infinity(rows):
        *world, step, k = np.argwhere(np.isinf(rows))[0]
        where = f"row {step} of world {world[0]}" if world else f"row {step}"
        raise InputError(f"{what} is infinite for {names[k]!r} in {where}. Give a number or NaN.")
    return rows


def checked_out(out: Any, name: str, shape: tuple[int, ...], like: Array) -> Array:
    array = inputs.writable(out.get(name) if isinstance(out, Mapping) else None)
    fits = array is not None and (array.shape, array.dtype) == (shape, like.dtype)
    if not (fits and inputs.place_of(array) == inputs.place_of(like)):
        raise InputError(
            f"out does not fit. Give a mapping with a writable {like.dtype} array of shape "
            f"{shape} for {name!r}, on the device that is simulating."
        )
    return array

"""Commands for the axes that have a motion profile, which reach their drives a step at a time."""

from __future__ import annotations

import copy
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from articulated_sim.mechanism.motion.control import MotionControl
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commands import Indices, dof_indices


class Profiled(MotionControl):
    """A `MotionControl` that speaks the arrays of a `Commander`.

    Attributes:
        dofs: The places of `names` in the model.
        has_profile: For each axis of the model, whether it is one of them.
    """

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.dofs = dof_indices(model, self.names)
        self.has_profile = np.isin(np.arange(len(model.dofs)), self.dofs)

    def twin(self) -> Profiled:
        """Return a copy on which a command can be tried."""
        twin = copy.copy(self)
        twin._axes = {name: copy.copy(axis) for name, axis in self._axes.items()}
        twin._signals = dict(self._signals)
        return twin

    def inherit(self, other: Profiled) -> None:
        """Go on with the moves of the model before an edit."""
        self._axes |= {name: axis for name, axis in other._axes.items() if name in self._axes}
        self._signals |= {name: x for name, x in other._signals.items() if name in self._signals}
        self.override = other.override

    def obey_drives(self) -> None:
        """Start the moves that the model's own drive targets ask for, where no behaviour runs."""
        drives = {
            n: d for n in self.names if n not in self.moving and (d := self.model.dof(n).drive)
        }
        self.move_to(
            {n: d.target for n, d in drives.items() if d.stiffness and d.target is not None}
        )
        self.move_at({n: d.target_velocity for n, d in drives.items() if not d.stiffness})

    @contextmanager
    def still_roaming(self) -> Iterator[None]:
        """Let random positions go on after a block that moves axes without commanding them."""
        roaming = [axis for axis in self._axes.values() if axis.roams]
        yield
        for axis in roaming:
            axis.roam()

    def catch_up(self, dofs: Indices, positions: Array, velocities: Array) -> None:
        """Take up the state (all dofs) of those axes that something else has been moving."""
        moving = self.moving
        idle = np.array([dof for dof in dofs if self.model.dof_names[dof] not in moving], np.intp)
        self.place(self._by_name(idle, positions[idle]), self._by_name(idle, velocities[idle]))

    def take(self, dofs: Indices, values: Array, positions: Array, *, at_once: bool) -> Array:
        """Take commands (3, dofs), and return what to tell the drives now.

        An effort alone passes its profile by, as does any command that is to act `at_once`.
        """
        position, velocity, _ = values
        planned = self.has_profile[dofs] & ~np.isnan(values[:2]).all(axis=0) & (not at_once)
        held = np.where(np.isnan(position), positions[dofs], position)
        self.place(self._by_name(dofs[~planned], held[~planned]))
        aiming, cruising = planned & ~np.isnan(position), planned & np.isnan(position)
        self.move_to(self._by_name(dofs[aiming], position[aiming]))
        self.move_at(self._by_name(dofs[cruising], velocity[cruising]))
        now = values.copy()
        now[:2, planned] = self.setpoints(dofs[planned])[:2]
        return now

    def standing(self, dofs: Indices, values: Array) -> Array:
        """Amend commands to hold (3, dofs): a move is finished, and a velocity is braked."""
        for column in np.flatnonzero(self.has_profile[dofs]):
            target = self._axes[self.model.dof_names[dofs[column]]].target
            values[:2, column] = (np.nan, 0.0) if target is None else (target, np.nan)
        return values

    def setpoints(self, dofs: Indices) -> Array:
        """Return the present positions and velocities of profiled axes, as commands (3, dofs)."""
        values = self.sample(0.0, 1)[:, 0, self.dofs.searchsorted(dofs)]
        values[2] = np.nan
        return values

    def add_to(self, path: Array, dt: float) -> None:
        """Let the steps of `path` (3, steps, all dofs) pass, and write the moving axes into it."""
        moving = self.moving
        columns = [column for column, name in enumerate(self.names) if name in moving]
        path[:2, :, self.dofs[columns]] = self.sample(dt, path.shape[1])[:2, :, columns]

    def _by_name(self, dofs: Indices, values: Array) -> dict[str, float]:
        mine = self.has_profile[dofs]
        names = [self.model.dof_names[dof] for dof in dofs[mine]]
        return dict(zip(names, values[mine].tolist(), strict=True))

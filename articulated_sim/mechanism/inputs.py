"""Which axes drive a mechanism, and which of them stand still when others are named."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.engine import inputs as checks
from articulated_sim.engine.drives.actuation import actuated_axes, independent, tied
from articulated_sim.errors import InputError
from articulated_sim.mechanism.solver import Hold, Solver
from articulated_sim.model.rotations import Array

Values = Mapping[str, float] | ArrayLike | None  # by name, or in the order of `driven`


class Inputs:
    """The drives of a mechanism, judged in a pose that is not singular.

    Attributes:
        driven: The axes that drive it unless others are named.
        freedoms: In how many ways it can move in that pose.
    """

    def __init__(self, solver: Solver, positions: Array, driven: Iterable[str] | None) -> None:
        self.solver, self.linkage = solver, solver.linkage
        linkage, regular = self.linkage, solver.regular(positions)
        rows = linkage.rows(regular)
        self._alone = linkage.movable & ~tied(rows)
        self._motions = linkage.freedom(rows, linkage.movable & ~self._alone)
        self._motions /= linkage.units[:, None]
        self.freedoms = int(self._alone.sum()) + self._motions.shape[1]
        if driven is None:
            self.driven = self._likeliest(regular)
        else:
            self.driven = tuple(dict.fromkeys([driven] if isinstance(driven, str) else driven))
            self._indices(self.driven)
        self._holds: dict[tuple[str, ...], Hold] = {}
        self._goals: dict[bytes, Array] = {}

    def _likeliest(self, positions: Array) -> tuple[str, ...]:
        """Return what `with_drives` would drive. A drive on a passive axis is only a spring."""
        linkage, model = self.linkage, self.linkage.model
        posed = {
            name: dataclasses.replace(
                dof,
                position=positions[model.dof_index(name)],
                drive=None if dof.passive else dof.drive,
            )
            for joint in model.joints
            for name, dof in zip(joint.dof_names, joint.dofs, strict=True)
        }
        usable = ~linkage.off & ~linkage.locked
        axes = actuated_axes(model.with_dofs(posed))
        return tuple(name for name in axes if usable[model.dof_index(name)])

    def _indices(self, names: Iterable[str]) -> list[int]:
        indices = [self.linkage.model.dof_index(name) for name in names]
        for k in indices:
            if self.linkage.off[k]:
                name = self.linkage.names[k]
                raise InputError(f"{name!r} is switched off, so it cannot drive. Enable its joint.")
        return indices

    def _independent(self, indices: Iterable[int]) -> list[int]:
        """Return those coordinates that can still move while the ones before them stand still."""
        distinct = dict.fromkeys(indices)
        bound = [k for k in distinct if not self._alone[k]]
        alone = [k for k in distinct if self._alone[k]]
        return alone + [bound[i] for i in independent(self._motions[bound])]

    def hold(self, names: tuple[str, ...]) -> Hold:
        """Return what is held when these axes are given: they, and the drives that can stay."""
        if (hold := self._holds.get(names)) is not None:
            return hold
        given, drives = self._indices(names), self._indices(self.driven)
        held = given + self._independent(given + drives)
        # Naming a passive axis sets drives aside. Naming one of too many drives does not.
        driving = sorted({*held, *(drives if set(given) <= set(drives) else ())})
        hold = self.solver.hold(held, given, (self.linkage.names[k] for k in driving))
        # One array for each set, so that a solve can see at a glance that the set is as before.
        hold = hold._replace(goals=self._goals.setdefault(hold.mask.tobytes(), hold.goals))
        return self._holds.setdefault(names, hold)

    def named(self, given: Any, what: str) -> tuple[tuple[str, ...], Iterable[float]]:
        """Return the names and the values in a mapping, or in an array for all of `driven`."""
        if given is None:
            return (), []
        if type(given) is not dict and not isinstance(given, Mapping):
            return self.driven, checks.finite(given, (len(self.driven),), what).tolist()
        try:
            if math.isfinite(math.fsum(given.values())):
                return tuple(given), given.values()
        except (TypeError, ValueError, OverflowError):
            pass
        return tuple(given), [float(checks.finite(given[n], (), f"{what}[{n!r}]")) for n in given]

    def rates(
        self, names: tuple[str, ...], velocities: Values, accelerations: Values
    ) -> tuple[Hold, Array]:
        """Return what is held once the axes that have only rates count too, and those rates."""
        given = self.named(velocities, "velocities"), self.named(accelerations, "accelerations")
        hold = self.hold(tuple(dict.fromkeys(names + given[0][0] + given[1][0])))
        rates = np.zeros((2, self.linkage.count))
        for row, (axes, values) in zip(rates, given, strict=True):
            row[[self.linkage.model.dof_index(name) for name in axes]] = list(values)
        return hold, rates

    def controlled(self, names: Iterable[str]) -> int:
        """Return how many degrees of freedom these axes set."""
        return len(self._independent(self._indices(names)))

    def shared(self, names: tuple[str, ...]) -> list[str]:
        """Return those of these axes whose motion the others already set."""
        bound = {
            n: k for n, k in zip(names, self._indices(names), strict=True) if not self._alone[k]
        }
        count = self.controlled(bound)
        if count == len(bound):
            return []
        return [n for n in bound if self.controlled(x for x in bound if x != n) == count]

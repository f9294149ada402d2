"""Closing the loops: from the model's start, and around the axes that are held."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from articulated_sim._text import si_unit
from articulated_sim.engine.drives.actuation import independent, tied
from articulated_sim.engine.inputs import Mask
from articulated_sim.mechanism.linkage import Linkage
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.rotations import Array

_TOLERANCE = 1e-6  # m or rad
_SLIDING = 1e-8  # m or rad: the least misfit that draws Newton's method along a free motion
_SHAKES = 40  # tries at assembling loops that start open
_NUDGE = 0.02  # of a unit, to leave a singular pose


class Hold(NamedTuple):
    """Which coordinates a solve takes as boundary conditions.

    Attributes:
        driven: The names of the axes that count as driving.
        given: The indices of those whose values the caller gives.
        mask: Those that are held, given or not.
        goals: The wanted positions that keep those still and the locks shut.
    """

    driven: tuple[str, ...]
    given: tuple[int, ...]
    mask: Mask
    goals: Array


class Solver:
    """Moves states, which are the pursuits of its linkage."""

    _misfit = 0.0  # how far rounded joints may hold the loops open [m or rad]

    def __init__(self, linkage: Linkage, *, damping: float, tolerance: float | None) -> None:
        self.linkage, self.damping = linkage, damping
        self.tolerance = max(_TOLERANCE, linkage.closure)
        if linkage.closure > _SLIDING:
            # Near a singular pose, exact joints look like rounded ones. So judge beside it.
            state, residual = self.close(self.regular(linkage.start), self.hold([]))
            if residual <= self.tolerance:
                self._misfit = linkage.misfit(linkage.positions_in(state)) + residual
        self.tolerance = tolerance or max(_TOLERANCE, self._misfit)

    def hold(
        self, held: Iterable[int], given: Iterable[int] = (), driven: Iterable[str] = ()
    ) -> Hold:
        mask = np.zeros(self.linkage.count, bool)
        mask[list(held)] = True
        return Hold(tuple(driven), tuple(given), mask, self.linkage.goals(mask))

    def wanted(self, state: Array, hold: Hold) -> Array:
        """Return the goals that keep every held coordinate where it is, and every lock shut."""
        return np.where(np.isinf(hold.goals), self.linkage.positions_in(state), hold.goals)

    def run(self, state: Array, wanted: Array, iterations: int = 0) -> float:
        """Move a state towards the wanted positions, in place, and return the residual."""
        return self.linkage.pursue(state, wanted, iterations, self.damping, self.tolerance)

    def close(self, positions: Array, hold: Hold) -> tuple[Array, float]:
        """Return the closed state nearest to some positions, and its residual."""
        linkage = self.linkage
        if self._misfit > _SLIDING:
            # Left free, the mechanism would slide to the pose in which its rounded joints fit best.
            ways = linkage.freedom(linkage.rows(positions), linkage.movable & ~hold.mask)
            leaders = independent(ways / linkage.units[:, None], floor=1e-2)
            still = self.hold([*np.flatnonzero(hold.mask), *leaders])
            state = linkage.pursuit_from(positions)
            if (residual := self.run(state, self.wanted(state, still))) <= self.tolerance:
                return state, residual
        state = linkage.pursuit_from(positions)
        wanted = self.wanted(state, hold)
        for _ in range(8):
            residual = self.run(state, wanted)
            if residual <= self.tolerance or not math.isfinite(residual):
                break
        return state, residual

    def assemble(self) -> tuple[Array, float]:
        """Return a closed state near the model's start, or the least open one that was found."""
        nothing, tries = self.hold([]), []
        for positions in self._starts():
            state, residual = self.close(positions, nothing)
            if residual <= self.tolerance:
                return state, residual
            tries.append((state, residual))
        state, residual = min(tries, key=lambda each: np.nan_to_num(each[1], nan=math.inf))
        if self.linkage.report_in(state)[1] < 0 and residual < math.inf:
            # Steps overshoot a gap that cannot close. Damped this much, they find its least.
            damping, wanted = math.sqrt(self.linkage.length / residual), self.wanted(state, nothing)
            residual = self.linkage.pursue(state, wanted, 200, damping, self.tolerance)
        return state, residual

    def _starts(self) -> Iterator[Array]:
        """Yield the start, and then ever wider shakes of it: links drawn in line cannot fold."""
        linkage, random = self.linkage, np.random.default_rng(0)
        yield linkage.start
        if linkage.looped:
            shaken = tied(linkage.rows(linkage.start)) & linkage.movable
            for size in np.geomspace(0.02, 2.0, _SHAKES):
                shake = size * random.normal(size=linkage.count) * linkage.units * shaken
                yield linkage.moved(linkage.start, shake)

    def regular(self, positions: Array) -> Array:
        """Return closed positions near these that are neither singular nor at a dead centre."""
        linkage, best = self.linkage, positions
        if not linkage.looped:
            return best
        basis = linkage.freedom(linkage.rows(positions), linkage.movable)
        fewest, random = basis.shape[1], np.random.default_rng(0)
        for _ in range(2 if fewest else 0):
            nudge = _NUDGE * basis @ random.normal(size=basis.shape[1])
            state, residual = self.close(linkage.moved(positions, nudge), self.hold([]))
            near = linkage.positions_in(state)
            count = linkage.freedoms(linkage.rows(near), linkage.movable)
            if residual <= self.tolerance and count <= fewest:
                best, fewest = near, count
        return best

    def retry(
        self, state: Array, wanted: Array, hold: Hold, residual: float
    ) -> tuple[Array, float]:
        """Try a failed solve again, if it stopped where the held axes have no leverage.

        From a dead centre the mechanism can fold either way, and Newton's method picks neither.
        """
        linkage, positions = self.linkage, self.linkage.positions_in(state)
        if not linkage.looped:
            return state, residual
        extra = linkage.freedom(linkage.rows(positions), linkage.movable & ~hold.mask).sum(axis=1)
        for sign in (1, -1) if extra.any() else ():
            tipped, gap = self.close(linkage.moved(positions, sign * _NUDGE * extra), self.hold([]))
            if gap <= self.tolerance and (gap := self.run(tipped, wanted)) <= self.tolerance:
                return tipped, gap
        return state, residual

    def blame(self, state: Array, wanted: Array, residual: float) -> Finding:
        """Return what stopped a solve that ended in this state."""
        linkage = self.linkage
        positions = linkage.positions_in(state)
        lack = np.nan_to_num(abs(wanted - positions))[: linkage.public]
        _, limited, widest = linkage.report_in(state)
        stop = ""
        if lack.max(initial=0.0) > self.tolerance:
            k = limited if 0 <= limited < len(lack) and lack[limited] else int(lack.argmax())
            stop = f"the move stops with {linkage.names[k]} at {round(positions[k], 5) + 0.0:.5g}"
            stop += f", short of {wanted[k]:.6g}"
        if limited >= 0:
            lower, upper = linkage.lower[limited], linkage.upper[limited]
            name = linkage.names[limited]
            message = f"{name} has the limits [{lower:g}, {upper:g}], so {stop or 'no pose fits'}."
            message += " Stay within reach, or widen the limits."
            return Finding("limit_reached", Severity.WARNING, linkage.owners[limited], message)
        widest = widest if widest >= 0 else int(lack.argmax())
        what = "tie" if widest in linkage.ties else "loop"
        if stop:
            message = (
                f"Its {what} cannot follow, so {stop}. Stay within reach, drive no more axes than "
                "it has degrees of freedom, and check that redundant joints line up."
            )
        else:
            unit = si_unit(linkage.turns[widest])
            message = f"Its {what} stays {residual:.3g} {unit} open. Check the joints' frames, or "
            message += "allow more iterations or a wider tolerance."
        return Finding("loop_open", Severity.WARNING, linkage.owners[widest], message)

"""The inverse solve: Levenberg-Marquardt on the drives, each trial being a forward solve.

So a parallel mechanism keeps its assembly branch, as it would under its own motors.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.engine import inputs as checks
from articulated_sim.errors import InputError, ModelError
from articulated_sim.mechanism.clearance import NO_GAPS, Gaps
from articulated_sim.mechanism.solution import Solution
from articulated_sim.model.findings import Finding, Severity
from articulated_sim.model.frame import Frame
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array, vector_from_matrix

_POSTURES = 60  # random ones to try when a descent falls short; a quarter of that with loops
_MOST_STEPS = 200  # of a descent
_LONGEST_STEP = 0.7  # of a unit
_LEVER = 0.3  # m: an error of 1 rad weighs as much as this distance
_WALL = 1e4  # the weight that keeps a passive axis, or a gap, at its limit


class Target(NamedTuple):
    """Where a `point` on a `link` is to go: to a `position`, and perhaps with a `rotation`."""

    link: int
    point: Array
    position: Array
    rotation: Array | None

    @classmethod
    def checked(cls, model: Model, link: str, target: ArrayLike, point: ArrayLike) -> Target:
        index, point = model.link_index(link), checks.finite(point, (3,), "point")
        given = checks.numbers(target.matrix if isinstance(target, Frame) else target, "target")
        if given.shape not in ((3,), (4, 4)) or not abs(given).max() < 1e12:
            raise InputError(f"target is {target!r}. Give a point (x, y, z) or a 4x4 pose.")
        if not abs(point).max() < 1e12:
            raise InputError(f"point is {point.tolist()}. Give a point of the link, in its frame.")
        if given.ndim == 1:
            return cls(index, point, given, None)
        try:
            pose = Frame.from_matrix(given).matrix
        except ModelError as error:
            raise InputError(f"target: {error}") from None
        return cls(index, point, pose[:3, 3], pose[:3, :3])


class Reach(Solution):
    """The solution that brings a link nearest to its target.

    Attributes:
        distance: From the target [m].
        angle: From the target's rotation [rad]; 0 for a point.
        reachable: Whether both are within the tolerance, with the clearance that was asked for.
        obstacle: If not, the link or the limit that holds it back, or that the target is too far.
    """

    distance: float
    angle: float
    reachable: bool
    obstacle: Finding | None

    def checked(self) -> Reach:
        """Return it if it reached its target, and else raise `InputError` with the reason."""
        if self.obstacle and not self.blame:
            raise InputError(f"{self.obstacle.subject}: {self.obstacle.message}")
        return super().checked()

    def _summary(self) -> str:
        missed = f"out of reach by {self.distance:.3g} m and {self.angle:.3g} rad"
        return "reached" if self.reachable else missed


class _Trial(NamedTuple):
    state: Array
    residual: float
    error: Array  # of position, then of rotation times the lever
    cost: float
    gaps: Gaps


def reach(
    origin: Solution, target: Target, *, search: bool, gaps: Callable[[], Gaps] | None = None
) -> Reach:
    """Return the solution nearest to the target. `gaps` measures the pose that is laid out."""
    descent = _Descent(origin, target, gaps)
    best = descent.run(descent.first, patience=1e-3 if search else 1e-6)
    if search and not descent.reached(best):
        for posture in descent.postures():
            # Of postures that miss alike, the one nearest to the start is kept.
            if (trial := descent.run(posture, patience=2e-2)).cost < 0.99 * best.cost:
                best = trial
            if descent.reached(best):
                break
        best = descent.run(best, patience=1e-9)
    return descent.result(best)


class _Descent:
    """One target, and the drives that can bring the link nearer to it."""

    def __init__(self, origin: Solution, target: Target, gaps: Callable[[], Gaps] | None) -> None:
        self._origin, self._target, self._gaps = origin, target, gaps
        self._solver, self._linkage = origin._inputs.solver, origin._inputs.linkage
        linkage, self._hold = self._linkage, origin._inputs.hold(())
        hard = linkage.hard & ~linkage.locked
        self._lower = np.where(hard, linkage.lower, -np.inf)
        self._upper = np.where(hard, linkage.upper, np.inf)
        self._drives = np.flatnonzero(self._hold.mask)
        self._steps = 0
        state = origin._state.copy()
        linkage.heading_in(state)[:] *= origin._hold.goals is self._hold.goals
        self.first = self._judge(state, origin.residual if origin.converged else math.inf)

    def reached(self, trial: _Trial) -> bool:
        return max(_misses(trial.error)) <= self._solver.tolerance and trial.gaps.are_clear

    def _judge(self, state: Array, residual: float) -> _Trial:
        target = self._target
        self._linkage.lay_out(self._linkage.positions_in(state))
        pose = self._linkage.poses(target.link)
        error = target.position - pose[:3, :3] @ target.point - pose[:3, 3]
        if target.rotation is not None:
            error = np.append(error, _LEVER * vector_from_matrix(target.rotation @ pose[:3, :3].T))
        gaps = self._gaps() if self._gaps else NO_GAPS
        crowding = _WALL * gaps.crowding if gaps.pairs else 0.0
        return _Trial(state, residual, error, float(error @ error) + crowding, gaps)

    def _moved(self, trial: _Trial, step: Array) -> _Trial:
        """Move the drives, as far as the loops and the limits let them go."""
        solver, state, drives = self._solver, trial.state.copy(), self._drives
        wanted = solver.wanted(state, self._hold)
        wanted[drives] = (wanted[drives] + step).clip(self._lower[drives], self._upper[drives])
        residual = solver.run(state, wanted)
        if residual > solver.tolerance:
            residual = solver.run(state, solver.wanted(state, self._hold))
        return self._judge(state, residual) if residual <= solver.tolerance else trial

    def _linearised(self, trial: _Trial) -> tuple[Array, Array]:
        """Return how the link, then each coordinate and gap, move for a unit of each drive."""
        linkage, target, drives = self._linkage, self._target, self._drives
        positions = linkage.positions_in(trial.state)
        motions = rates = np.eye(linkage.count)[:, drives]
        if not linkage.direct:
            motions = linkage.unit_motions(positions, self._hold.mask)
            rates = linkage.rate_jacobians(positions)[0] @ motions
        linkage.lay_out(positions)
        point = target.position - trial.error[:3] if target.point.any() else None
        jacobian = linkage.jacobian(target.link, point) @ motions
        jacobian[3:] *= _LEVER
        if trial.gaps.pairs:
            rates = np.vstack([rates, trial.gaps.rates(linkage) @ motions])
        return jacobian[: len(trial.error)] * linkage.units[drives], rates * linkage.units[drives]

    def _step(self, trial: _Trial, jacobian: Array, rates: Array, damping: float) -> Array:
        """Return the damped least-squares step, with each limit that it would pass as a wall."""
        positions = self._linkage.positions_in(trial.state)
        below, above = self._lower - positions, self._upper - positions
        if trial.gaps.pairs:
            below = np.append(below, -trial.gaps.slacks)
            above = np.append(above, np.full(len(trial.gaps.pairs), np.inf))
        normal = jacobian.T @ jacobian + damping * np.eye(jacobian.shape[1])
        right, walls = jacobian.T @ trial.error, np.zeros(len(below), bool)
        while True:
            step = np.linalg.solve(normal, right)
            step *= min(1.0, _LONGEST_STEP / (abs(step).max() or 1.0))
            moves = rates @ step
            allowed = moves.clip(below, above)
            passed = np.where(walls, 0.0, abs(moves - allowed))
            if not passed.any():
                return step * self._linkage.units[self._drives]
            k = passed.argmax()
            walls[k] = True
            normal += _WALL * np.outer(rates[k], rates[k])
            right += _WALL * rates[k] * allowed[k]

    def run(self, trial: _Trial, *, patience: float) -> _Trial:
        """Descend until the target is met to round-off, or steps gain less than `patience`."""
        goal, caution, slow = (1e-6 * self._solver.tolerance) ** 2, 0.1, 0
        for _ in range(_MOST_STEPS if len(self._drives) else 0):
            if trial.cost <= goal or slow > (0 if self.reached(trial) else 3):
                break
            jacobian, rates = self._linearised(trial)
            for _ in range(8):
                step = self._step(trial, jacobian, rates, caution * trial.cost + 1e-11)
                better, self._steps = self._moved(trial, step), self._steps + 1
                if better.cost < trial.cost:
                    break
                caution *= 6
            else:
                break
            slow = slow + 1 if better.cost > (1 - patience) * trial.cost else 0
            trial, caution = better, max(caution / 3, 1e-3)
        return trial

    def postures(self) -> Iterator[_Trial]:
        """Yield the same random postures every time, of the drives that move the link."""
        linkage, drives, random = self._linkage, self._drives, np.random.default_rng(0)
        here, span = linkage.positions_in(self.first.state)[drives], math.pi * linkage.units[drives]
        lower, upper = self._lower[drives], self._upper[drives]
        lower = np.where(lower > -np.inf, lower, here - span)
        upper = np.where(upper < np.inf, upper, np.maximum(here, lower) + span)
        count = _POSTURES // 4 if linkage.looped else _POSTURES
        useful = abs(self._linearised(self.first)[0]).max(axis=0, initial=0.0) > 1e-9
        useful |= linkage.carriers(self._target.link)[drives]
        for _ in range(count if useful.any() else 0):
            yield self._moved(self.first, useful * (random.uniform(lower, upper) - here))

    def result(self, trial: _Trial) -> Reach:
        origin, closed = self._origin, trial.residual <= self._solver.tolerance
        residual, blame = (trial.residual, None) if closed else (origin.residual, origin.blame)
        result = Reach(origin._inputs, self._hold, trial.state, residual, blame)
        result.iterations = self._steps
        result.distance, result.angle = _misses(trial.error)
        result.reachable = closed and self.reached(trial)
        result.obstacle = None if result.reachable else self._obstacle(result, trial.gaps)
        return result

    def _obstacle(self, result: Reach, gaps: Gaps) -> Finding:
        linkage, positions = self._linkage, result._positions
        link = linkage.model.link_names[self._target.link]
        miss = f"{link} stays {result.distance:.3g} m"
        miss += f" and {result.angle:.3g} rad" * (self._target.rotation is not None)
        if blocked := gaps.obstacle(linkage, miss):
            return blocked
        slack = np.minimum(positions - self._lower, self._upper - positions)
        if slack.min(initial=np.inf) < 1e-5:
            k = int(slack.argmin())
            message = f"{miss} from its target, with {linkage.names[k]} at its limit."
            return Finding("limit_reached", Severity.WARNING, linkage.owners[k], message)
        message = f"{miss} from its target, which is out of reach."
        return Finding("out_of_reach", Severity.WARNING, link, message)


def _misses(error: Array) -> tuple[float, float]:
    return math.hypot(*error[:3]), math.hypot(*error[3:]) / _LEVER

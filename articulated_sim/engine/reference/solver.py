"""One step's accelerations: guess the piece that each law is on, solve, and revise."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from articulated_sim.model.rotations import Array


class Solution(NamedTuple):
    accelerations: Array
    drive_efforts: Array
    dry_efforts: Array
    limit_efforts: Array
    residual: float


@dataclass
class Problem:
    """``mass @ a + bias = drive + friction + limit + ties.T @ efforts`` and ``ties @ a = gaps``.

    Attributes:
        push: With `slope`, the drive: ``push - slope * a``, clipped to `most` either way.
        grip: The bound on dry friction, which tries to make `a` equal to `stop`.
        lowest: With `highest`, the range that hard limits hold `a` in.
    """

    mass: Array
    bias: Array
    push: Array
    slope: Array
    most: Array
    grip: Array
    stop: Array
    lowest: Array
    highest: Array
    ties: Array
    gaps: Array

    def _solve_active_set(self, drives: Array, friction_limits: Array) -> tuple[Solution, Array]:
        """Solve on the given pieces; also return the efforts that hold the prescribed ones."""
        free, slope = abs(friction_limits) == 1, np.where(drives == 0, self.slope, 0.0)
        push = np.where(drives == 0, self.push, np.copysign(self.most, drives))
        dry = np.where(self.lowest < self.highest, -np.sign(friction_limits) * self.grip, 0.0)
        matrix, forces = self.mass + np.diag(slope), push + dry - self.bias
        prescribed = np.where(
            friction_limits == 0,
            self.stop,
            np.where(friction_limits < 0, self.lowest, self.highest),
        )
        a = np.where(free, 0.0, prescribed)
        columns = np.column_stack([forces - matrix @ a, self.ties.T])[free]
        answers = np.linalg.solve(matrix[np.ix_(free, free)], columns)
        a[free] = answers[:, 0]
        if len(self.ties):
            # A tie between held coordinates has no answer unless it is slightly soft.
            softness = np.diag(1e-14 * self.ties**2 @ (1 / matrix.diagonal()))
            response = self.ties[:, free] @ answers[:, 1:] + softness
            efforts = np.linalg.solve(response, self.gaps - self.ties @ a)
            a[free] += answers[:, 1:] @ efforts
            forces += efforts @ self.ties
        holding = np.where(free, 0.0, matrix @ a - forces)
        dry, limit = (
            np.where(friction_limits == 0, holding, dry),
            np.where(friction_limits == 0, 0.0, holding),
        )
        return Solution(a, push - slope * a, dry, limit, 0.0), holding

    def solve(
        self, drives: Array, friction_limits: Array, dt: float, iterations: int, tolerance: float
    ) -> Solution:
        """Revise the pieces in place until the solution lies on them.

        Args:
            drives: 0 within the effort limit, else the side on which the drive is held to it.
            friction_limits: -2 or 2 held at a limit, -1 or 1 sliding, 0 stuck.
        """
        to_speed, fewest, stalls = dt / self.mass.diagonal(), np.inf, 0
        for _ in range(iterations):
            solution, holding = self._solve_active_set(drives, friction_limits)
            a, side = solution.accelerations, np.sign(friction_limits)
            wanted = self.push - self.slope * a
            excess = np.where(drives == 0, abs(wanted) - self.most, self.most - drives * wanted)
            turned = (self.grip > 0) & (side * (self.stop - a) > 0)
            past = np.maximum(a - self.highest, self.lowest - a)
            cases = [
                self.lowest >= self.highest,
                friction_limits == 0,
                abs(friction_limits) == 2,
                turned,
            ]
            misses = [
                np.zeros_like(a),
                (abs(holding) - self.grip) * to_speed,
                side * holding * to_speed,
                dt * abs(self.stop - a),
            ]
            miss = np.stack([np.select(cases, misses, dt * past), excess * to_speed], axis=1)
            missed = miss > tolerance
            if not missed.any():
                break
            count = missed.any(axis=1).sum()
            fewest, stalls = min(fewest, count), 0 if count < fewest else stalls + 1
            if stalls > 4:  # Murty's rule, one piece at a time, cannot cycle
                missed.flat[missed.argmax() + 1 :] = False
            beyond = np.where(a > self.highest, 2, -2)
            friction_limits[missed[:, 0]] = np.select(
                cases, [2, -np.sign(holding), side, 0], beyond
            )[missed[:, 0]]
            drives[missed[:, 1]] = np.where(drives == 0, np.sign(wanted), 0)[missed[:, 1]]
        return solution._replace(residual=miss.max(initial=0.0))

"""Least squares that leave alone what the data cannot tell, within convex bounds.

The unknowns are changes from the model, in units of how far each may be off. The equations are in
units of their noise. So a singular value above 1 is a direction that the data know better than the
model does, and only those count.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import linalg

from articulated_sim.identification.unknowns import Bound
from articulated_sim.model.rotations import Array

_UNTOLD, _TOLD = 1e-3, 0.9999  # how much of an unknown lies in the directions that count
_FAINT = 1e-3  # a direction that the data show this faintly still parts two unknowns
_LEAST_BARRIER = 1e-9
_ROUND_OFF = 1e-12


class Estimate:
    """The likeliest change, if there were no bounds.

    Attributes:
        untold: The unknowns of which the data tell nothing.
        alone: Those that they tell by themselves. The others they tell only in sums.
        spreads: Their standard deviations.
    """

    def __init__(self, slopes: Array, misses: Array) -> None:
        count = slopes.shape[1]
        rows = np.vstack([np.column_stack([slopes, misses]), np.zeros((count + 1, count + 1))])
        triangle = np.asarray(np.linalg.qr(rows, mode="r"))[:count]
        _, sizes, right = np.linalg.svd(triangle[:, :count])
        self.untold = (right[sizes >= 1] ** 2).sum(axis=0) < _UNTOLD
        self.spreads = np.linalg.norm(right.T / np.sqrt(1 + sizes**2), axis=1)
        self._told, self._sizes = right[sizes > _FAINT], sizes[sizes > _FAINT]
        self.alone = (self._told**2).sum(axis=0) > _TOLD

        left, sizes, right = np.linalg.svd(triangle[:, :count] * ~self.untold)
        sizes[sizes < 1] = 0.0
        spreads = 1 / np.sqrt(1 + sizes**2)
        self._root, self._best = right.T * spreads, spreads * sizes * (left.T @ triangle[:, count])
        self.change = np.where(self.untold, 0.0, self._root @ self._best)

    def sums(self, preference: Array) -> Iterator[tuple[int, Array]]:
        """Yield each sum that the data tell: an unknown that is in no other, and all weights."""
        if not len(self._told):
            return
        leading = np.sort(
            linalg.qr(self._told * preference, mode="r", pivoting=True)[1][: len(self._told)]
        )
        for first, weights in zip(
            leading, np.linalg.solve(self._told[:, leading], self._told), strict=True
        ):
            if not (self.alone[first] or self.untold[first]):
                yield int(first), np.where(abs(weights) > 0.003, weights, 0.0)

    def spread_of(self, weights: Array) -> float:
        """Return the standard deviation of one of the `sums`."""
        return float(np.linalg.norm(self._told @ weights / np.sqrt(1 + self._sizes**2)))

    def within(self, bounds: Sequence[Bound]) -> Array:
        """Return the likeliest change within the bounds, by Newton's method on a fading barrier."""
        if all(_holds(bound, self.change) for bound in bounds):
            return self.change
        point = np.linalg.solve(self._root, np.concatenate([bound.inside for bound in bounds]))
        weight = max(float(np.sum((point - self._best) ** 2)), 1.0)
        while (weight := weight / 10) > _LEAST_BARRIER:
            point = self._center(point, weight, bounds)
        change = self._root @ point
        for bound in bounds:  # take back what only the barrier has moved
            tidy, own = change.copy(), bound.places
            tidy[own] = np.where(self.untold[own] & (abs(change[own]) < 1e-3), 0.0, change[own])
            if bound.offset.size == 1 and _matrix(bound, tidy).item() < 1e-6:
                tidy[own] = -bound.offset.item()
            change = tidy if _holds(bound, tidy) else change
        return change

    def _center(self, point: Array, weight: float, bounds: Sequence[Bound]) -> Array:
        for _ in range(100):
            change, pull, bends = self._root @ point, np.zeros(len(point)), []
            for bound in bounds:
                inverse = np.linalg.inv(np.linalg.cholesky(_matrix(bound, change)))
                turned = inverse @ bound.basis @ inverse.T
                pull[bound.places] = np.trace(turned, axis1=1, axis2=2)
                bends.append(turned.reshape(len(turned), -1).T @ self._root[bound.places])
            slope = point - self._best - weight * (pull @ self._root)
            curvature = np.linalg.qr(
                np.vstack([np.eye(len(point)), weight**0.5 * np.vstack(bends)]), mode="r"
            )
            step = linalg.cho_solve((curvature, False), slope)
            decrement = np.sqrt(max(slope @ step, 0.0) / weight)
            point = point - step / (1 + decrement)  # which cannot leave the bounds
            if decrement < 0.1:
                break
        return point


def _matrix(bound: Bound, change: Array) -> Array:
    return bound.offset + np.tensordot(change[bound.places], bound.basis, 1)


def _holds(bound: Bound, change: Array) -> bool:
    least = 0.0 if bound.offset.size == 1 else -_ROUND_OFF
    return bool(np.linalg.eigvalsh(_matrix(bound, change))[0] >= least)


def correlation_length(misses: Array) -> float:
    """Return how many successive samples of a residual are worth one that is independent."""
    spectrum = np.fft.rfft(misses, 2 * len(misses))
    products = np.fft.irfft(abs(spectrum) ** 2)[: len(misses)]
    if not products[0] > 0:
        return 1.0
    reach = max(int(np.argmax(products <= 0)), 1)
    return float(2 * products[:reach].sum() / products[0] - 1)

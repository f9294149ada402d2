"""A recorded cycle, and the figures that a drive or a bearing is chosen by."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from articulated_sim.mechanism.sizing.motor import Verdict, root_mean_square
from articulated_sim.model.findings import Finding
from articulated_sim.model.rotations import Array


@dataclass(frozen=True, eq=False, repr=False)
class DriveRecord:
    """One drive over a cycle. Arrays have shape (samples,); for a slide read m for rad, N for N m.

    Attributes:
        turns: Whether it turns rather than slides.
        times: [s].
        positions: [rad].
        velocities: [rad/s].
        accelerations: [rad/s^2].
        efforts: [N m]; NaN where drives share a load in an unknown way.
        external: The part of `efforts` that is due to `Load`s [N m].
        verdict: On its motor, if it has one and its efforts are known.
    """

    turns: bool
    times: Array
    positions: Array
    velocities: Array
    accelerations: Array
    efforts: Array
    external: Array
    verdict: Verdict | None

    @property
    def determined(self) -> bool:
        """Whether every effort is known."""
        return not np.isnan(self.efforts).any()

    @property
    def powers(self) -> Array:
        """Effort times velocity [W]; negative while it brakes."""
        return self.efforts * self.velocities

    @property
    def peak(self) -> float:
        """The largest size of the effort [N m]."""
        return float(abs(self.efforts).max())

    @property
    def rms(self) -> float:
        """The root mean square of the effort, weighted by elapsed time [N m]."""
        return root_mean_square(self.times, self.efforts)

    @property
    def stroke(self) -> float:
        """The distance between its furthest positions [rad]."""
        return float(np.ptp(self.positions))

    @property
    def peak_speed(self) -> float:
        """[rad/s]."""
        return float(abs(self.velocities).max())

    @property
    def peak_power(self) -> float:
        """The largest size of the power, driving or braking [W]."""
        return float(abs(self.powers).max())

    @property
    def peak_external(self) -> float:
        """The largest size of the external share [N m]."""
        return float(abs(self.external).max())

    def __repr__(self) -> str:
        verdict = f", {self.verdict}" if self.verdict else ""
        return f"<DriveRecord: peak {self.peak:.4g}, RMS {self.rms:.4g}{verdict}>"


@dataclass(frozen=True, eq=False, repr=False)
class BearingRecord:
    """One joint's `Bearing` over a cycle.

    Attributes:
        times: [s], shape (samples,).
        forces: [N], shape (samples, 3).
        moments: [N m], shape (samples, 3).
        positions: [m], shape (samples, 3).
        determined: Whether rigid-body mechanics fixed the whole load throughout.
    """

    times: Array
    forces: Array
    moments: Array
    positions: Array
    determined: bool

    @property
    def peak_force(self) -> float:
        """[N]."""
        return float(np.linalg.norm(self.forces, axis=1).max())

    @property
    def rms_force(self) -> float:
        """Weighted by elapsed time [N]."""
        return root_mean_square(self.times, np.linalg.norm(self.forces, axis=1))

    @property
    def peak_moment(self) -> float:
        """[N m]."""
        return float(np.linalg.norm(self.moments, axis=1).max())

    def __repr__(self) -> str:
        return f"<BearingRecord: peak {self.peak_force:.4g} N, {self.peak_moment:.4g} N m>"


@dataclass(frozen=True, eq=False, repr=False)
class CycleRecord:
    """What a cycle asks of a mechanism's drives and bearings.

    Attributes:
        name: The model's.
        times: [s], shape (samples,).
        position_array: The whole mechanism, in `dof_names` order, shape (samples, dofs).
        drives: By name.
        bearings: By joint name; empty unless they were asked for.
        conditions: The cycle, the gravity and the loads that were counted, a sentence each.
        findings: What was assumed, left undetermined or left out.
    """

    name: str
    times: Array
    position_array: Array
    drives: Mapping[str, DriveRecord]
    bearings: Mapping[str, BearingRecord]
    conditions: tuple[str, ...]
    findings: tuple[Finding, ...]

    @property
    def duration(self) -> float:
        """[s]."""
        return float(self.times[-1] - self.times[0])

"""A motion to size the drives for."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from articulated_sim._fields import LARGEST, Fields
from articulated_sim.errors import InputError
from articulated_sim.mechanism.forces.loads import Loads
from articulated_sim.mechanism.sizing.motor import Motors
from articulated_sim.mechanism.sizing.rates import differentiate
from articulated_sim.model.findings import Finding
from articulated_sim.model.motion import Profile
from articulated_sim.model.rotations import Array, Vector3

if TYPE_CHECKING:
    from articulated_sim.mechanism.mechanism import Mechanism
    from articulated_sim.mechanism.sizing.waypoints import Waypoint

_SHORTEST_STEP = 1e-30  # s; no derivative overflows


@dataclass(frozen=True, eq=False, repr=False)
class Cycle:
    """Samples of the drives' motion, and the conditions under which it runs.

    Attributes:
        times: Rising, at any spacing [s], shape (samples,).
        positions: For each drive that moves, its samples [rad or m].
        velocities: Likewise; those that are not given are differentiated from the positions.
        accelerations: Likewise.
        loads: `Load`s and `Payload`s.
        motors: A `Motor` for each drive by name, or one for all.
        gravity: [m/s^2], or None for the mechanism's.
        findings: What was assumed in planning or reading it.
        name: A label, by which results say what they rest on.
    """

    times: Array
    positions: Mapping[str, Array]
    _: KW_ONLY
    velocities: Mapping[str, Array] = None  # type: ignore[assignment]
    accelerations: Mapping[str, Array] = None  # type: ignore[assignment]
    loads: Loads = ()
    motors: Motors = None
    gravity: Vector3 | None = None
    findings: tuple[Finding, ...] = ()
    name: str = ""

    def __post_init__(self) -> None:
        fields = Fields(self)
        times = _samples("times", self.times, None)
        if (stalled := np.flatnonzero(np.diff(times) < _SHORTEST_STEP)).size:
            earlier, later = times[stalled[0] :][:2]
            raise InputError(f"The cycle's time goes from {earlier:g} to {later:g}. It must rise.")
        positions = _by_drive("positions", self.positions, len(times))
        velocities = _by_drive("velocities", self.velocities or {}, len(times))
        accelerations = _by_drive("accelerations", self.accelerations or {}, len(times))
        if not positions:
            raise InputError("The cycle has no positions. Give samples for at least one drive.")
        if stray := (velocities.keys() | accelerations.keys()) - positions.keys():
            raise InputError(f"The cycle has rates for {min(stray)!r}. Give its positions too.")
        for name, values in positions.items():
            first, second = differentiate(times, values)
            if name in velocities:
                second = np.gradient(velocities[name], times)
            velocities.setdefault(name, first)
            accelerations.setdefault(name, second)
        fields.store("times", times)
        fields.store("positions", positions)
        fields.store("velocities", velocities)
        fields.store("accelerations", accelerations)
        if self.gravity is not None:
            fields.vector("gravity", 3)
            fields.moderate("gravity")

    @classmethod
    def through(
        cls,
        mechanism: Mechanism,
        waypoints: Iterable[Waypoint | Mapping[str, float]],
        *,
        profiles: Profile | Mapping[str, Profile] | None = None,
        **conditions: Any,
    ) -> Cycle:
        """Plan a cycle that starts at the first waypoint and comes to rest at each.

        The drives of a move finish together. They follow their profiles where all have one, and
        else the smoothest curve (of least jerk) that takes the waypoint's duration.

        Args:
            mechanism: It does not move.
            waypoints: A plain mapping is a `Waypoint`'s positions.
            profiles: For each drive by name, or one for all, in place of the model's.
            conditions: `loads`, `motors`, `gravity` and `name`.
        """
        from articulated_sim.mechanism.sizing.waypoints import plan

        names, times, states, findings = plan(mechanism, waypoints, profiles)
        q, v, a = (dict(zip(names, state.T, strict=True)) for state in states)
        return cls(times, q, velocities=v, accelerations=a, findings=findings, **conditions)

    @property
    def duration(self) -> float:
        """[s]."""
        return float(self.times[-1] - self.times[0])

    def __repr__(self) -> str:
        return f"<Cycle of {', '.join(self.positions)}: {self.duration:.4g} s>"


def _by_drive(label: str, given: object, count: int) -> dict[str, Array]:
    if not isinstance(given, Mapping):
        raise InputError(f"The cycle's {label} are a {type(given).__name__}. Map names to samples.")
    return {name: _samples(f"{label} of {name!r}", given[name], count) for name in given}


def _samples(label: str, given: Any, count: int | None) -> Array:
    try:
        values = np.array(given if count is None else np.broadcast_to(given, count), float)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 1 or len(values) < 2 or not abs(values).max() < LARGEST:
        wanted = "at least two finite numbers" if count is None else f"{count} finite numbers"
        raise InputError(f"The cycle's {label} cannot be used. Give {wanted} below {LARGEST:g}.")
    return values

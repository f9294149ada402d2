"""Who moves each joint axis: a standing command, a trajectory or a motion profile."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.errors import ArticulationError, InputError
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.claims import Claims
from articulated_sim.runtime.commands import (
    Indices,
    Kept,
    Warn,
    clamped,
    dof_indices,
    read_command,
    refuse_huge,
)
from articulated_sim.runtime.following import Following
from articulated_sim.runtime.glides import Cadence
from articulated_sim.runtime.interface import ByName, as_arrays
from articulated_sim.runtime.motion import ROUND_OFF, Motion, Status
from articulated_sim.runtime.plant import Plant
from articulated_sim.runtime.profiled import Profiled
from articulated_sim.runtime.trajectory import LateTrajectoryError, Tolerances, Trajectory

# The most steps between two checks of a trajectory's tolerances.
_STEPS_PER_CHECK = 20
_STEPS_PER_PLAN = 250  # of profiles alone, which have no tolerances to check
_ROUTINE_PERIOD = 0.01  # [s]
_LATEST_START = 1e6  # a trajectory that starts later was stamped by another clock [s]
_LOG = logging.getLogger("articulated_sim")


class Routine(Protocol):
    """A control loop that runs between steps, on simulated time."""

    def update(self, period: float) -> None:
        """Look at the state, and command the next `period` [s]."""

    def reset(self) -> None:
        """Forget all: the plant is back in its first state."""


class Commander:
    """Passes commands to a plant, step by step.

    Args:
        plant: What obeys.
        command_timeout: The simulated time after which a velocity or effort command stops [s].
        warn: Told of commands that were clamped or have no effect. By default they are logged.

    Attributes:
        profiles: Moves the axes that have a `Profile`. Its speed overrides may be changed.
        routines: Each is updated every 10 ms, rounded to whole steps.
        revisions: How often each axis has been commanded, by which a routine sees that another
            has taken it over.
    """

    def __init__(
        self,
        plant: Plant,
        *,
        command_timeout: float = math.inf,
        warn: Warn = _LOG.warning,
    ) -> None:
        if not command_timeout > 0:
            raise InputError(f"The command time-out is {command_timeout:g}. Give a positive time.")
        self._plant, self.warn, model = plant, warn, plant.model
        self.command_timeout = command_timeout
        self.profiles = Profiled(model)
        self._following = Following()
        # When each standing velocity or effort command came; infinity where there is none.
        self._since = np.full(len(model.dof_names), math.inf)
        self._has_target = np.ones(len(model.dof_names), bool)
        self.revisions = np.zeros(len(model.dof_names), int)
        self.routines: list[Routine] = []
        self._phase: int  # the steps since the routines were updated
        self._routine_steps = max(1, round(_ROUTINE_PERIOD / plant.dt))
        self._start_afresh()

    @property
    def motions(self) -> tuple[Motion, ...]:
        """The trajectories that run."""
        return tuple(self._following.motions)

    def command(
        self,
        names: Sequence[str],
        positions: ArrayLike = (),
        velocities: ArrayLike = (),
        efforts: ArrayLike = (),
    ) -> None:
        """Command some joint axes. NaN means not commanded, and values past a limit are clamped.

        An effort alone switches that axis's drive off, and positions that come in a stream are
        joined up. Each axis keeps its command until the next one for it. A trajectory that uses
        any of the axes ends. An axis with a profile moves to its position or velocity by that.

        Raises:
            InputError: For an unknown name, a wrong length or a huge value. Nothing changes.
        """
        dofs, values = self._checked(names, positions, velocities, efforts)
        commanded = ~np.isnan(values).all(axis=0)
        dofs, values = dofs[commanded], values[:, commanded]
        self._claims.drop_idle(self._plant.model, dofs, values, self._plant.targets)
        self._rehearse(
            dofs, lambda twin: twin.take(dofs, values, self._plant.positions, at_once=False)
        )
        self._take_over(dofs, "A joint command replaced it.")
        streamed = np.isnan(values[1]) & ~np.isnan(values[0]) & ~self.profiles.has_profile[dofs]
        spans = self._cadence.spans(dofs, streamed, self._plant.time)
        self._keep(dofs, values, by_profile=True, spans=spans)
        self._plant.warn_if_idle(dofs, values, self.warn)

    def set_signal(self, signal: str, high: bool) -> None:
        """Set an enable signal. When it falls, its axes drop their commands and return to zero."""
        dofs = dof_indices(self._plant.model, self.profiles.listeners(signal, high))
        self._rehearse(dofs, lambda twin: twin.set_signal(signal, high))
        self._take_over(dofs, f"The signal {signal!r} changed.")
        self.profiles.set_signal(signal, high)
        self._hand_to_profiles(dofs)

    def follow(self, trajectory: Trajectory, tolerances: Tolerances, time: float) -> Motion:
        """Run a trajectory from the present state, in place of those that use any of its axes.

        `time` is the present on the clock of its start [s].

        Raises:
            InputError: If it cannot be run. Nothing changes.
        """
        names, dofs = trajectory.names, dof_indices(self._plant.model, trajectory.names)
        delay = 0.0 if trajectory.start is None else trajectory.start - time
        times, knots = trajectory.times() + delay, trajectory.values()
        if times[-1] < -ROUND_OFF:
            raise LateTrajectoryError(
                f"The trajectory ended {-times[-1]:g} s ago. Give a later start, or 0 for now."
            )
        if delay > _LATEST_START:
            raise InputError(
                f"The trajectory starts in {delay / 86400:,.0f} days, so its stamp is from another "
                "clock. Give its sender use_sim_time, or a stamp of 0 for now."
            )
        if trajectory.wraps or not trajectory.waypoints[0].time:
            knots[:, 0] += self._whole_turns(dofs, knots[0, 0])
        asked = knots[-1, 0].copy()
        bounded = [0, 1, 3]  # accelerations have no limit
        knots[:, bounded] = clamped(
            knots[:, bounded], self._plant.bounds()[:, dofs], names, self.warn
        )
        refuse_huge(knots, names)
        state = {"positions": self._plant.positions, "velocities": self._plant.velocities}
        motion = self._following.plan(
            names, dofs, times, knots, tolerances, now=self._plant.time, delay=delay, **state
        )
        motion.asked = asked
        self._end_motions(dofs, Status.REPLACED, "Another trajectory replaced it.")
        self._hold(dofs, motion.desired[0])
        self._plant.warn_if_idle(dofs, knots[-1, bounded], self.warn)
        self._following.motions.append(motion)
        return motion

    def cancel(self, names: Sequence[str] | None = None) -> None:
        """End the trajectories that use any of these axes, or all, and hold where they are."""
        dofs = None if names is None else dof_indices(self._plant.model, names)
        self._end_motions(dofs, Status.CANCELED, "It was canceled.")

    def hold(self, names: Sequence[str]) -> None:
        """End whatever moves these axes, and keep them where they are."""
        dofs = dof_indices(self._plant.model, names)
        self._end_motions(dofs, Status.CANCELED, "Its controller was stopped.")
        self._hold(dofs, self._plant.positions[dofs])

    def place(self, positions: ByName) -> None:
        """Put some axes at once where told or at their limits, stop all, and hold what moved."""
        names, *arrays = as_arrays(positions, None, None)
        before, (named, values) = self._plant.positions.copy(), self._checked(names, *arrays)
        self._plant.place(dict(zip(names, values[0].tolist(), strict=True)))
        moved = abs(self._plant.positions - before) > ROUND_OFF  # followers and loops move too
        moved[named] = True
        dofs = np.flatnonzero(moved)
        self._end_motions(dofs, Status.REPLACED, "The joints were placed.")
        with self.profiles.still_roaming():
            self._hold(dofs, self._plant.positions[dofs])

    def run(self, steps: int) -> None:
        """Have the plant take steps. If one fails, all that moves is held where it is."""
        try:
            while steps > 0:
                steps -= (self._step_with_routines if self.routines else self._step_some)(steps)
        except ArticulationError as error:
            self._end_motions(None, Status.FAILED, f"The simulation failed. {error}")
            moving = dof_indices(self._plant.model, self.profiles.moving)
            self._hold(moving, self._plant.positions[moving])
            raise

    def reset(self) -> None:
        """Drop all commands, and put the plant back in its first state."""
        self._end_motions(None, Status.CANCELED, "The simulation was reset.")
        self._expire(math.inf)
        self._plant.restore()
        self._start_afresh()
        for routine in self.routines:
            routine.reset()

    def carry_over(self, before: Model) -> None:
        """Go on with the commands for `before`, now that the plant has an edited model."""
        model, following = self._plant.model, self._following
        for motion in following.motions:
            if set(motion.names) <= set(model.dof_names):
                motion.dofs = dof_indices(model, motion.names)
            else:
                motion.end(Status.CANCELED, "Its joints were deleted.")
        following.take_ended()
        kept, count, profiles = Kept(before, model), len(model.dof_names), self.profiles
        for name, blank in ("_since", math.inf), ("_has_target", True), ("revisions", 0):
            kept.copy(getattr(self, name), array := np.full(count, blank))
            setattr(self, name, array)
        self._cadence, self.profiles = Cadence(count), Profiled(model)
        self.profiles.reset(self._plant.positions)
        self.profiles.obey_drives()
        self.profiles.inherit(profiles)
        new = [name for name in self.profiles.moving if name not in profiles.names]
        self._hand_to_profiles(dof_indices(model, new))

    def _whole_turns(self, dofs: Indices, positions: Array) -> Array:
        """Return what brings the positions of endless hinges nearest to the present ones."""
        lower, upper = self._plant.bounds()[:2, dofs]
        endless = np.isinf(lower) & np.isinf(upper) & np.array(self._plant.model.dof_turns)[dofs]
        return endless * math.tau * np.rint((self._plant.positions[dofs] - positions) / math.tau)

    def _checked(self, names: Sequence[str], *arrays: ArrayLike) -> tuple[Indices, Array]:
        dofs, values = read_command(self._plant.model, names, *arrays)
        values = clamped(values, self._plant.bounds()[:, dofs], names, self.warn)
        refuse_huge(values, names)
        return dofs, values

    def _step_with_routines(self, steps: int) -> int:
        if not self._phase:
            for routine in self.routines:
                routine.update(self._routine_steps * self._plant.dt)
        steps = self._step_some(min(steps, self._routine_steps - self._phase))
        self._phase = (self._phase + steps) % self._routine_steps
        return steps

    def _step_some(self, steps: int) -> int:
        """Take steps up to the next one at which something must change, and count them."""
        if self.command_timeout < math.inf:
            before = self._plant.time - self.command_timeout + ROUND_OFF
            steps = math.ceil(min(steps, (self._expire(before) - before) / self._plant.dt))
        profiled = self.profiles.names and self.profiles.moving
        if not (self._following.motions or profiled):
            self._run(steps, None)
            return steps
        steps = min(steps, _STEPS_PER_CHECK if self._following.motions else _STEPS_PER_PLAN)
        # Drives are implicit, so each step aims at its own end.
        times = self._plant.time + self._plant.dt * np.arange(1, steps + 1)
        path = self._following.path(times, len(self._since))
        if profiled:
            self.profiles.add_to(path, self._plant.dt)
        self._run(steps, path)
        for motion in self._following.motions:
            motion.judge(self._plant.time, self._plant.positions, self._plant.velocities)
        self._hold_ended()
        return steps

    def _run(self, steps: int, path: Array | None) -> None:
        if stall := self._plant.run(steps, path):
            self._hold(stall.dofs, self._plant.positions[stall.dofs])
            if stall.warning:
                self.warn(stall.warning)

    def _expire(self, before: float) -> float:
        """Stop the standing commands that came by that time; return when the oldest left came."""
        if len(dofs := np.flatnonzero((self._since <= before) & (self._since < math.inf))):
            values = np.full((3, len(dofs)), np.nan)
            values[0] = np.where(self._has_target, self._plant.targets, self._plant.positions)[dofs]
            self._take_over(dofs, "Its command timed out.")
            self._keep(dofs, self.profiles.standing(dofs, values), by_profile=True)
            self._has_target[dofs], self._since[dofs] = True, math.inf
        return float(self._since.min(initial=self._plant.expire(before)))

    def _start_afresh(self) -> None:
        """Set out from the first state: drives with a profile move to their first targets by it."""
        self._cadence, self._claims, self._phase = Cadence(len(self._since)), Claims(), 0
        self.profiles.reset(self._plant.positions)
        self.profiles.obey_drives()
        self._hand_to_profiles(dof_indices(self._plant.model, self.profiles.moving))

    def _rehearse(self, dofs: Indices, command: Callable[[Profiled], object]) -> None:
        """Raise now, before anything changes, if the profiles cannot plan what a command asks."""
        if self.profiles.names:
            twin = self.profiles.twin()
            twin.catch_up(self._free(dofs), self._plant.positions, self._plant.velocities)
            command(twin)

    def _take_over(self, dofs: Indices, reason: str) -> None:
        """End the trajectories on these axes, and tell the profiles where the free ones are."""
        free = self._free(dofs)
        self._end_motions(dofs, Status.REPLACED, reason)
        if self.profiles.names:
            self.profiles.catch_up(free, self._plant.positions, self._plant.velocities)

    def _free(self, dofs: Indices) -> Indices:
        """Return those axes that a trajectory, a velocity or an effort moves."""
        free = ~self._has_target
        for motion in self._following.motions:
            free[motion.dofs] = True
        return dofs[free[dofs]]

    def _hand_to_profiles(self, dofs: Indices) -> None:
        self._plant.apply(dofs, self.profiles.setpoints(dofs))
        self._has_target[dofs], self._since[dofs] = True, math.inf

    def _keep(
        self, dofs: Indices, values: Array, *, by_profile: bool = False, spans: Array | None = None
    ) -> None:
        now = values
        if self.profiles.names:
            now = self.profiles.take(dofs, values, self._plant.positions, at_once=not by_profile)
        self._plant.apply(dofs, now, spans)
        self.revisions[dofs] += 1
        given = ~np.isnan(values)
        self._has_target[dofs] = given[0]
        self._since[dofs] = np.where(given[1] | given[2], self._plant.time, math.inf)

    def _hold(self, dofs: Indices, positions: Array) -> None:
        values = np.full((3, len(dofs)), np.nan)
        values[0] = positions
        self._keep(dofs, values)

    def _end_motions(self, dofs: Indices | None, status: Status, reason: str) -> None:
        self._following.end(dofs, status, reason)
        self._hold_ended()

    def _hold_ended(self) -> None:
        for motion in self._following.take_ended():
            arrived = motion.status is Status.SUCCEEDED
            held = motion.final_positions if arrived else self._plant.positions[motion.dofs]
            self._hold(motion.dofs, held)

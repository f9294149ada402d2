"""Running trajectories, so that every step has its own targets."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from articulated_sim.model.rotations import Array
from articulated_sim.runtime.commands import Indices
from articulated_sim.runtime.motion import ROUND_OFF, Lead, Motion, Status
from articulated_sim.runtime.trajectory import Tolerances


class Following:
    """The trajectories that run. They share no joint axis, so an arm and its hand move at once."""

    def __init__(self) -> None:
        self.motions: list[Motion] = []

    def plan(
        self,
        names: Sequence[str],
        dofs: Indices,
        times: Array,
        knots: Array,
        tolerances: Tolerances,
        *,
        now: float,
        delay: float,
        positions: Array,
        velocities: Array,
    ) -> Motion:
        """Return a motion through `knots` at `times` from now [s], which sets out from here.

        An axis that is on a trajectory sets out from that one's targets, so that they do not jump.
        If the new one starts after a `delay` [s], the axis stays on the old one until then.
        """
        before = [motion for motion in self.motions if not set(names).isdisjoint(motion.names)]
        wait = max(delay, 0.0) if before else 0.0
        leads = [lead for motion in before for lead in motion.leads if lead.until > now]
        leads = [lead._replace(until=min(lead.until, now + wait)) for lead in leads]
        leads += [Lead(now + wait, motion.spline, motion.names) for motion in before]
        if times[0] > wait + ROUND_OFF:
            present = np.full((4, len(positions)), np.nan)
            present[0], present[1], present[2] = positions, velocities, 0.0
            for motion in before:
                present[:2, motion.dofs] = motion.sample(then := np.array([now + wait]))[:, 0]
                present[2, motion.dofs] = motion.spline.acceleration(now + wait)
                if motion.efforts and not np.isnan(knots[:, 3]).all():
                    present[3, motion.dofs] = motion.efforts.sample(then)[0, 0]
            times, knots = np.append(wait, times), np.concatenate([present[None, :, dofs], knots])
        return Motion(names, dofs, now + times, knots, tolerances, now, leads if wait else ())

    def path(self, times: Array, count: int) -> Array:
        """Return positions, velocities and efforts, shape (3, times, count); NaN where none."""
        path = np.full((3, len(times), count), np.nan)
        for motion in self.motions:
            path[:2, :, motion.dofs] = samples = motion.sample(times)
            motion.desired = samples[:, -1]
            if motion.efforts:
                path[2][:, motion.dofs] = motion.efforts.sample(times)[0]
        return path

    def end(self, dofs: Indices | None, status: Status, reason: str) -> None:
        """End the motions that use any of `dofs`, or all."""
        for motion in self.motions:
            if dofs is None or not set(motion.dofs.tolist()).isdisjoint(dofs.tolist()):
                motion.end(status, reason)

    def take_ended(self) -> list[Motion]:
        """Remove and return the motions that no longer run."""
        ended = [motion for motion in self.motions if motion.status is not Status.RUNNING]
        self.motions = [motion for motion in self.motions if motion.status is Status.RUNNING]
        return ended

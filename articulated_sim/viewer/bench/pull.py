"""Pulling on a link with the pointer."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from articulated_sim.model.frame import inverse_pose
from articulated_sim.model.rotations import skew
from articulated_sim.runtime.dynamic import DynamicPlant
from articulated_sim.runtime.runner import Runner
from articulated_sim.viewer.bench.pointer import Pointer
from articulated_sim.viewer.scene.marks import ORANGE, Dot, Line

_RATE = 10.0  # of the spring [rad/s]
_DAMPING_RATIO = 0.7
# The force is held for a frame, which is stable only if the spring turns little in one [rad].
_MOST_PHASE = 0.35


class Puller:
    """While a link is dragged, a damped spring from the grabbed point to the pointer.

    It is scaled by the mass that is felt at the point, so that a finger and a boom both follow.

    Args:
        draw: Given a function for the spring's marks, or nothing when it goes.
    """

    def __init__(self, draw: Callable[..., None]) -> None:
        self._draw = draw
        self._plant: DynamicPlant | None = None

    @property
    def busy(self) -> bool:
        """Whether it holds a link."""
        return self._plant is not None

    def point(self, event: Pointer, live: Runner | None) -> None:
        """Take hold of a link of a running simulation, follow the pointer, or let go."""
        if event.kind == "release":
            self.let_go()
        elif event.link and event.point is not None:
            self._goal = event.point
            if event.kind == "press" and live and live.dynamics and not live.paused:
                self.let_go()
                self._plant, self._link, self._force = live.dynamics, event.link, np.zeros(3)
                pose = live.dynamics.sim.link_pose(event.link)
                self._held = inverse_pose(pose)[:3] @ (*event.point, 1)
                self._draw(self._marks)

    def apply(self, duration: float) -> None:
        """Set the force, if it holds a link, for the next `duration` of simulated time [s]."""
        if self._plant is None:
            return
        sim = self._plant.sim
        pose = sim.link_pose(self._link)
        arm = pose[:3, :3] @ self._held
        shift = np.hstack([np.eye(3), -skew(arm)])
        jacobian = shift @ sim.jacobian(self._link)
        response = jacobian @ np.linalg.lstsq(sim.mass_matrix(), jacobian.T, rcond=None)[0]
        # Where the point cannot move, it would otherwise feel infinitely heavy.
        response += np.eye(3) / max(sim.model.total_mass, 1e-3)
        rate = min(_RATE, _MOST_PHASE / duration)
        error, velocity = self._goal - pose[:3, 3] - arm, shift @ sim.link_velocity(self._link)
        wanted = rate * (rate * error - 2 * _DAMPING_RATIO * velocity)
        self._force = np.linalg.solve(response, wanted)
        self._plant.push(self._link, shift.T @ self._force)

    def let_go(self) -> None:
        """Take the force away."""
        if self._plant is not None:
            self._plant.push(self._link, np.zeros(6))
            self._plant = None
            self._draw()

    def _marks(self) -> list[Dot | Line]:
        return [
            Line([self._held, self._goal], links=(self._link, None), color=ORANGE, width=2),
            Dot(self._held, link=self._link, color=ORANGE),
            Dot(self._goal, color=ORANGE, size=2, label=f"{np.linalg.norm(self._force):.3g} N"),
        ]

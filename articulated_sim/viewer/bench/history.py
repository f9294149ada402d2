"""The states that a viewer has shown, for its charts, its scrubber and its page."""

from __future__ import annotations

import bisect
import itertools
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from articulated_sim.engine.simulation import Simulation
from articulated_sim.model.model import Model
from articulated_sim.model.poses import tree_poses
from articulated_sim.model.rotations import Array
from articulated_sim.runtime.interface import Live
from articulated_sim.runtime.touches import Touches
from articulated_sim.viewer.bench.worlds import worlds_of
from articulated_sim.viewer.scene.marks import Picture, Rays

MOST_FRAMES = 3600  # two minutes of play


@dataclass(frozen=True, eq=False)
class State:
    """A model at one time. Arrays follow `dof_names`, and `link_poses` is (links, 4, 4).

    A simulation with contacts has `touches` once it has run: before, they would wait for the
    compiler.
    """

    time: float
    positions: Array
    velocities: Array
    targets: Array
    efforts: Array
    link_poses: Array
    touches: Touches | None = None
    unconverged_steps: int = 0
    other_worlds: Array | None = None
    sensed: tuple[Rays | Picture, ...] = ()

    @property
    def drawn_poses(self) -> Array:
        """Its `link_poses`, and after them those in a batch's `other_worlds` that are on show."""
        others = () if self.other_worlds is None else self.other_worlds
        return np.concatenate([self.link_poses, *others])

    @classmethod
    def posed(
        cls, model: Model, time: float, positions: Array, velocities: Array, efforts: Array
    ) -> State:
        """Return a state that was worked out or logged, rather than simulated."""
        poses = tree_poses(model, positions)
        link_poses = np.array([poses[name] for name in model.link_names])
        return cls(time, positions, velocities, positions, efforts, link_poses)

    @classmethod
    def of(cls, live: Live, sim: Simulation | None) -> State:
        """Copy the present state, with the contacts of its simulation if it has one."""
        arrays = live.positions, live.velocities, live.targets, live.efforts
        positions, velocities, targets, efforts = (np.array(array, float) for array in arrays)
        motion = float(live.time), positions, velocities, targets, efforts
        if worlds := worlds_of(live):
            poses, short = worlds.shown_poses(), int(worlds.batch.unconverged_steps.sum())
            return cls(*motion, poses[0], unconverged_steps=short, other_worlds=poses[1:])
        touches = Touches.of(sim) if sim and sim.model.contact and sim.time else None
        return cls(
            *motion, np.array(live.link_poses()), touches, sim.unconverged_steps if sim else 0
        )


class History:
    """States in the order of time. Beyond `MOST_FRAMES`, or as many as given, the oldest go."""

    def __init__(self, states: Iterable[State] = ()) -> None:
        given = list(states)
        self._states = deque(given, max(len(given), MOST_FRAMES))

    def __len__(self) -> int:
        return len(self._states)

    def __getitem__(self, index: int) -> State:
        return self._states[index]

    def add(self, state: State) -> None:
        """Append a state, in place of all that are not earlier."""
        while self._states and self._states[-1].time >= state.time:
            self._states.pop()
        self._states.append(state)

    def index_at(self, time: float) -> int:
        """Return the place of the last state that is no later than `time`, or else the first."""
        return max(bisect.bisect_right(self._states, time, key=lambda state: state.time) - 1, 0)

    def column(self, attribute: str, start: int = 0, stop: int | None = None) -> Array:
        """Return one attribute of those states as an array, with the frames first."""
        states = itertools.islice(self._states, start, stop)
        return np.array([getattr(state, attribute) for state in states])

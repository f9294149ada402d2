"""The queries that a back end computes, each with its own arrays so that asking costs little."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from articulated_sim.engine.build.layout import Layout
from articulated_sim.engine.tables.memory import aligned_zeros, item_dtype
from articulated_sim.engine.tables.records import Number
from articulated_sim.engine.tables.sensors import MOTION_SIZE, TOUCH_SIZE
from articulated_sim.engine.target import ONE_WORLD, Target
from articulated_sim.model.rotations import Array

Question = str | tuple[str, str]  # a query's name, with a link's if it is about one
# These solve a trial step, which spoils the memory.
PROBING = ("contact_wrenches", "joint_loads", "sense")


def name_of(question: Question) -> str:
    return question if isinstance(question, str) else question[0]


class Buffers(NamedTuple):
    """A query's arrays, over all coordinates and with a last axis of lanes if there are several."""

    given: Array
    result: Array
    path: Any  # see physics/queries.py


class Answer(NamedTuple):
    """`run` reads `given` and writes `result`, which are views of `whole` over `dof_names`."""

    run: Callable[[], bool]
    given: Array
    result: Array
    whole: Buffers


class Answers(dict[Question, Answer]):
    """Makes each `Answer` when it is first asked for, with `bind` from the back end."""

    def __init__(
        self,
        layout: Layout,
        bind: Callable[[str, Buffers], Callable[[], bool]],
        target: Target = ONE_WORLD,
    ) -> None:
        self._layout, self._bind, self._item = layout, bind, item_dtype(Number, target)

    def __missing__(self, question: Question) -> Answer:
        layout, name, path = self._layout, name_of(question), [0, 0]
        if not isinstance(question, str):
            link = layout.model.link_index(question[1])
            bodies = [*layout.bodies.ancestry(int(layout.link_bodies[link]))]
            path = [link, len(bodies), *reversed(bodies)]
        count, links = len(layout.coordinates), len(layout.model.links)
        public = slice(layout.public)
        mounts, pads = (len(layout.tables.get(table, ())) for table in ("mounts", "pads"))
        shapes: dict[str, tuple[tuple[int, ...], tuple[slice, ...]]] = {
            "link_pose": ((4, 4), ()),
            "link_poses": ((links, 4, 4), ()),
            "link_velocities": ((links, 6), ()),
            "contact_wrenches": ((links, 6), ()),
            "joint_loads": ((links, 6), ()),
            "sense": ((MOTION_SIZE * mounts + TOUCH_SIZE * pads,), ()),
            "centroid": ((9,), ()),
            "jacobian": ((6, count), (slice(6), public)),
            "jacobian_rate": ((6, count), (slice(6), public)),
            "centroidal": ((12, count), (slice(12), public)),
            "coriolis_matrix": ((count, count), (public, public)),
            "inverse_mass_matrix": ((count, count), (public, public)),
            "mass_matrix": ((count, count), (public, public)),
        }
        shape, shown = shapes.get(name, ((count,), (public,)))
        whole = Buffers(self._zeros((count,)), self._zeros(shape), np.array(path, np.int64))
        answer = Answer(self._bind(name, whole), whole.given[public], whole.result[shown], whole)
        return self.setdefault(question, answer)

    def _zeros(self, shape: tuple[int, ...]) -> Array:
        return aligned_zeros(int(np.prod(shape)), self._item).reshape(*shape, *self._item.shape)

    def whole(self, question: Question, given: Any = 0.0) -> Array:
        """Return a query's result over all coordinates, as a view that the next asking changes."""
        answer = self[question]
        answer.whole.given[:] = given
        answer.run()
        answer.whole.given[:] = 0.0
        return answer.whole.result

"""The compiled back end: it links the stages that a call needs, and binds it to the memory."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np

from articulated_sim.engine.answers import PROBING, Answers, Buffers, Question, name_of
from articulated_sim.engine.headers import headers_are_known
from articulated_sim.engine.kernels import assembly, bulk, continuation, queries, stepping, worlds
from articulated_sim.engine.kernels.collision.search import search
from articulated_sim.engine.kernels.direct import DIRECT, answer_directly
from articulated_sim.engine.kernels.glue.builtins import builtin
from articulated_sim.engine.kernels.glue.stages import Stage, link
from articulated_sim.engine.layout import Layout
from articulated_sim.engine.memory import Memory
from articulated_sim.engine.records import EULER, RK4

Kernel = Callable[..., Any]

_BRIEF = 100  # coordinates

_QUERY_FEATURES = {
    **dict.fromkeys(("link_velocities", "centroid"), ("motion",)),
    "joint_loads": ("loads",),
    **dict.fromkeys(("gravity_forces", "inverse_dynamics", "forward_dynamics"), ("dynamics",)),
}


class Compiled:
    """The kernels for one `Memory`, each compiled on first use."""

    def __init__(self, layout: Layout, memory: Memory) -> None:
        self._layout, self._memory, self._contact = layout, memory, layout.colliders.features
        self.answers = Answers(layout, self._query, memory.lanes)

    def renewed(self) -> Compiled:
        """Return the kernels for new options. A step that was handed out can still be taken."""
        if "advance" in vars(self):
            self.bind(stepping.advance, *self._step_features())
        return Compiled(self._layout, self._memory)

    def bind(self, kernel: Stage, *features: str) -> Kernel:
        """Return a kernel that has the stages of these features, and of the model's own."""
        memory = self._memory
        used = {
            "balls": len(memory.balls),
            "charts": memory.option("charts"),
            "rows": len(memory.rows) and {"assembly", "step"}.intersection(features),
            "gauges": len(memory.gauges) and {"assembly", "step"}.intersection(features),
        }
        link({"poses", *features, *(name for name in used if used[name])}, memory.lanes)
        return partial(kernel.compiled(memory.lanes), memory.address)

    def _step_features(self, *, instant: bool = False) -> list[str]:
        option, looped = self._memory.option, len(self._memory.gauges)
        integrator = option("integrator")
        instant = instant or integrator == RK4 or option("loads")
        used = {
            "projection": looped,
            "instant": instant,
            "drifts": looped and instant,
            "lightness": integrator != EULER or option("scaled_drives"),
            "soft limits": option("soft_limits"),
            "drag": option("drag"),
            "loads": option("loads"),
            "contact forces": self._contact,
            "tumbling": self._contact and integrator == EULER,
            "piles": self._contact and self._memory.lanes == 1 and len(self._memory.assemblies) > 8,
        }
        method = ("euler", "midpoint", "rk4")[integrator]
        return [
            "dynamics",
            "motion",
            "step",
            method,
            *self._contact,
            *(name for name in used if used[name]),
        ]

    @cached_property
    def advance(self) -> Kernel:
        return self.bind(stepping.advance, *self._step_features())

    @cached_property
    def advance_once(self) -> Kernel:
        """Do as ``advance(1)``, by a quicker call if the step is too short to let go of the GIL."""
        advance, memory = self.advance, self._memory
        if memory.count > _BRIEF:
            return partial(advance, 1)
        return builtin(stepping.advance, memory.address, 1, memory)

    @cached_property
    def follow(self) -> Kernel:
        kernel = self.bind(worlds.follow, "channels", *self._step_features())
        return lambda tape, first, stop: kernel(tape.channels, first, stop)

    @cached_property
    def advance_tiles(self) -> Kernel:
        return self.bind(worlds.advance_tiles, "channels", *self._step_features())

    @cached_property
    def probe(self) -> Kernel:
        return self.bind(stepping.probe, *self._step_features(instant=True))

    @cached_property
    def update_bodies(self) -> Kernel:
        return self.bind(queries.update_bodies, "motion")

    @cached_property
    def search_contacts(self) -> Kernel:
        return self.bind(search, *self._contact)

    def direct(self, question: Question) -> Kernel | None:
        """Return a query that takes its input and output arrays, if there is one."""
        name, answer = name_of(question), self.answers[question]
        if name not in DIRECT or not headers_are_known():
            return None
        addresses = [buffer.ctypes.data for buffer in answer.whole]
        plan = np.array([DIRECT.index(name), *addresses, id(answer.given), id(answer.result)])
        memory = self._memory
        return builtin(answer_directly, memory.address, plan.ctypes.data, memory, plan, answer)

    def in_tiles(self, question: Question) -> Kernel:
        """Return `bulk.answer_tiles` for that question, which then takes the tiles' arguments."""
        addresses = [buffer.ctypes.data for buffer in self.answers[question].whole]
        kernel = self.bind(bulk.answer_tiles, "channels")
        return partial(kernel, bulk.BULK.index(getattr(bulk, name_of(question))), *addresses)

    def _query(self, name: str, buffers: Buffers) -> Kernel:
        if name == "gravity_forces":
            self.bind(queries.inverse_dynamics)
        if name in PROBING:
            self.bind(stepping.probe, *self._step_features(instant=True))
        kernel = self.bind(getattr(bulk, name), *_QUERY_FEATURES.get(name, ()))
        return partial(kernel, *(buffer.ctypes.data for buffer in buffers))

    @cached_property
    def measure_rows(self) -> Kernel:
        return self.bind(assembly.measure_rows, "motion", "assembly")

    @cached_property
    def coast(self) -> Kernel:
        return self.bind(assembly.coast)

    @cached_property
    def linearise_rows(self) -> Kernel:
        return self.bind(assembly.linearise_rows, "motion", "assembly")

    @cached_property
    def assemble(self) -> Kernel:
        return self.bind(assembly.assemble, "motion", "assembly")

    @cached_property
    def pursue(self) -> Kernel:
        memory = self._memory
        charts = ["charts"] if len(memory.balls) else []
        kernel = self.bind(continuation.pursue, "motion", "assembly", "continuation", *charts)
        return partial(kernel, np.full((2 * len(memory.rows) + 3, memory.count), np.nan))

    @cached_property
    def apply_impulse(self) -> Kernel:
        return self.bind(assembly.apply_impulse, "motion", "assembly", "dynamics", "projection")

"""One world that moves."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike

from articulated_sim.engine import inputs
from articulated_sim.engine.calls.answers import Question
from articulated_sim.engine.calls.rollouts import Tape
from articulated_sim.engine.controls import Controls
from articulated_sim.engine.settings import ITERATIONS, TOLERANCE, Settings
from articulated_sim.engine.snapshot import Event, Snapshot
from articulated_sim.engine.tables.records import STATUSES
from articulated_sim.engine.tables.workspace import PARAMETERS
from articulated_sim.engine.worlds.contacts import Contacts, find_contacts
from articulated_sim.engine.worlds.single import OneWorld
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

_ONE = 1  # CPython has one such object, and `is` tells it from True and 1.0 in no time
_LONGEST_CALL = 1_000  # steps that `step` takes with no chance for Ctrl-C


class Simulation(Controls):
    """A model in motion. It does what the model says, so joints with no drive swing.

    Args:
        model: What to simulate.
        dt: The length of a step [s].
        gravity: [m/s^2], or None for the model's.
        integrator: "euler", "midpoint" or "rk4". None is "midpoint", or "euler" on "numpy".
        backend: "numba", the compiled one, or "numpy". None is the first if llvmlite is installed.
        iterations: The most that the solver takes in a step. The usual step needs one.
        tolerance: By how much a step may miss a law [m/s or rad/s] or a loop [m or rad].
    """

    _worlds: OneWorld

    def __init__(
        self,
        model: Model,
        *,
        dt: float = 0.001,
        gravity: ArrayLike | None = None,
        integrator: str | None = None,
        backend: str | None = None,
        iterations: int = ITERATIONS,
        tolerance: float = TOLERANCE,
    ) -> None:
        settings = Settings.checked(model, dt, gravity, integrator, backend, iterations, tolerance)
        self._view(model, OneWorld(model, settings))

    def __repr__(self) -> str:
        return f"<Simulation of {self.model.name!r} at {self.time:.6g} s>"

    def __reduce__(self) -> tuple[Any, ...]:
        parameters = {name: getattr(self.parameters, name).copy() for name in PARAMETERS}
        stored = self.model, self._options(), parameters, self.snapshot()
        return _rebuilt, (*stored, self._worlds.variations.arrays)

    @property
    def events(self) -> tuple[Event, ...]:
        """Every break, and every joint that was switched off or on, oldest first."""
        return self._world.events

    @property
    def disabled_joints(self) -> tuple[str, ...]:
        """The joints that are broken or switched off."""
        return self._disabled_joints(self._world)

    def contacts(self) -> Contacts:
        """Return the points of contact, with the forces of a step from the present state."""
        return self._worlds.each(find_contacts)[0]

    def step(self, steps: int = 1) -> None:
        """Take that many steps.

        Raises:
            InputError: If a value that was written to an array cannot be used. No step is taken.
            SimulationError: If the motion diverges. The last good state is kept.
        """
        if steps is _ONE:
            outcome = self._world.advance_once()
        elif type(steps) is int and 0 < steps <= _LONGEST_CALL:
            outcome = self._world.advance(steps)
        else:
            return self._worlds.play(Tape(inputs.count(steps, "steps", least=0), {}, {}), None)
        if outcome:
            left, status = divmod(outcome, STATUSES)
            self._worlds.run(Tape(left, {}, {}), 0, left, status)

    def _ask(self, question: Question, out: Array | None, given: Any = None) -> Array:
        try:
            direct = self._world.direct.get(question)
        except TypeError:  # not a name, which is refused below
            direct = None
        if direct and direct(given, out):
            return out  # type: ignore[return-value]
        return super()._ask(question, out, given)


def _rebuilt(
    model: Model,
    settings: dict[str, Any],
    parameters: dict[str, Array],
    snapshot: Snapshot,
    variations: dict[str, Array] | None = None,
) -> Simulation:
    """Stored pickles name this function. Those of version 1 have no `variations`."""
    simulation = Simulation(model, **settings)
    arrays = {f"parameters.{name}": values for name, values in parameters.items()}
    simulation._recall(arrays | (variations or {}), snapshot)
    return simulation

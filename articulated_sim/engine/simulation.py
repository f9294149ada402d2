"""One world that moves."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from articulated_sim.engine import inputs, records
from articulated_sim.engine.answers import Question
from articulated_sim.engine.contact.report import Contacts, find_contacts
from articulated_sim.engine.controls import Controls
from articulated_sim.engine.declaration import Life
from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.moving import move_link
from articulated_sim.engine.progress import Progress, run_in_calls
from articulated_sim.engine.queries import INPUTS
from articulated_sim.engine.rollouts import Tape
from articulated_sim.engine.settings import ITERATIONS, TOLERANCE, Settings
from articulated_sim.engine.settling import WIDEST_MISFIT, settle, settle_named
from articulated_sim.engine.snapshot import Event, EventKind, Snapshot
from articulated_sim.engine.tables import PARAMETERS
from articulated_sim.engine.transfer import Transfer
from articulated_sim.engine.world import World
from articulated_sim.engine.wrenches import most_overloaded
from articulated_sim.errors import InputError, ModelError, SimulationError, UnknownNameError
from articulated_sim.model.model import Model
from articulated_sim.model.repairs import repair
from articulated_sim.model.rotations import Array

_ONE = 1  # CPython has one such object, and `is` tells it from True and 1.0 in no time
_LONGEST_CALL = 1_000  # steps that `step` takes with no chance for Ctrl-C
_STRIDE = 100  # steps in the first call of a longer run


def _not_ready(steps: int = 1) -> int:
    return records.RETUNED + records.STATUSES * steps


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

    Attributes:
        events: Every break, and every joint that was switched off or on, oldest first.
    """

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
        self.model, self._epoch = model, 0.0
        self.events: tuple[Event, ...] = ()
        self._unbind()
        self._start(World(repair(model), settings, [j.name for j in model.joints if not j.enabled]))
        self._expose(self._world.memory.tables(Life.STATE))

    def __repr__(self) -> str:
        return f"<Simulation of {self.model.name!r} at {self.time:.6g} s>"

    def __reduce__(self) -> tuple[Any, ...]:
        parameters = {name: getattr(self.parameters, name).copy() for name in PARAMETERS}
        return _rebuilt, (self.model, vars(self._world.settings), parameters, self.snapshot())

    @property
    def time(self) -> float:
        """[s]."""
        return self._epoch + int(self._world.memory.steps[0]) * self.dt

    @property
    def link_wrenches(self) -> Array:
        """A force [N], then a torque [N m], on each link's origin, in world axes: (links, 6)."""
        self._world.memory.options["link_wrenches"] = True  # only now can any be written
        return self._world.memory.link_wrenches

    @link_wrenches.setter
    def link_wrenches(self, wrenches: ArrayLike) -> None:
        inputs.assign(self.link_wrenches, wrenches, "link_wrenches")

    @property
    def disabled_joints(self) -> tuple[str, ...]:
        """The joints that are broken or switched off."""
        return tuple(name for name in self.model.joint_names if name in self._world.layout.off)

    def compile(self) -> None:
        """Compile or load the kernels now, so that no later step or pose waits for them."""
        self._prepare()
        for kernel in "follow", "update_bodies":
            getattr(self._world.kernels, kernel)
        self.link_poses()
        self.link_velocities()

    def _unbind(self) -> None:
        """Drop the shortcuts to the kernels, which are made again on first use."""
        self._advance = self._advance_once = _not_ready
        self._direct: dict[Question, Callable[[Any, Any], int] | None] = {}

    def _prepare(self) -> None:
        self._world.accept_parameters()
        kernels = self._world.kernels
        self._advance, self._advance_once = kernels.advance, kernels.advance_once

    def step(self, steps: int = 1) -> None:
        """Take that many steps.

        Raises:
            InputError: If a value that was written to an array cannot be used. No step is taken.
            SimulationError: If the motion diverges. The last good state is kept.
        """
        if steps is _ONE:
            outcome = self._advance_once()
        elif type(steps) is int and 0 < steps <= _LONGEST_CALL:
            outcome = self._advance(steps)
        else:
            steps, outcome = inputs.count(steps, "steps", least=0), records.DONE
            run_in_calls(self._advance_between, steps, _STRIDE, None)
        if outcome:
            self._advance_between(0, *divmod(outcome, records.STATUSES))

    def _advance_between(self, first: int, stop: int, status: int = records.DONE) -> None:
        self._run(lambda first, stop: self._advance(stop - first), first, stop, status)

    def _play(self, tape: Tape, progress: Progress) -> None:
        run_in_calls(partial(self._play_between, tape), tape.steps, _STRIDE, progress)

    def _play_between(self, tape: Tape, first: int, stop: int) -> None:
        self._run(lambda *span: self._world.kernels.follow(tape, *span), first, stop, records.DONE)

    def _run(self, take: Callable[[int, int], int], step: int, stop: int, status: int) -> None:
        """Take the steps up to `stop`, and see to whatever stops the kernels on the way."""
        while step < stop:
            memory, watched = self._world.memory, self._see_to(status)
            end = stop if watched else step + 1
            memory.watching[0] = watched
            try:
                undone, status = divmod(take(step, end), records.STATUSES)
            finally:
                memory.watching[0] = True
            step = end - undone

    def _see_to(self, status: int) -> bool:
        """Act on why the kernels stopped, and return whether the next step may break a joint."""
        world = self._world
        if status == records.NOT_FINITE:
            self._refuse_not_finite(world.memory.link_wrenches)
        elif status == records.RETUNED:
            self._prepare()
        elif status == records.EDITED:
            settle(world)
        elif status == records.DIVERGED:
            cause = self._divergence(world.memory.failed[0])
            world.forget()
            raise SimulationError(f"The motion diverged at {self.time:.6g} s, where {cause}")
        elif status == records.OVERLOADED:
            if (joint := most_overloaded(world)) is None:
                return False
            self._switch(joint, EventKind.BROKE)
        return True

    def contacts(self) -> Contacts:
        """Return the points of contact, with the forces of a step from the present state."""
        return find_contacts(self._world)

    def disable_joint(self, joint: str) -> None:
        """Switch a joint off. Its entries freeze, and all links keep their velocities."""
        if self.model.joint(joint).name not in self._world.layout.off:
            self._switch(joint, EventKind.DISABLED)

    def enable_joint(self, joint: str) -> None:
        """Switch on a joint that is off or broken. Its two sides snap together, with momentum kept.

        Raises:
            InputError: If it would make a loop that cannot close. It then stays off.
        """
        if self.model.joint(joint).name in self._world.layout.off:
            self._switch(joint, EventKind.ENABLED)

    def _switch(self, joint: str, kind: EventKind) -> None:
        self._world.accept_parameters()
        settle(self._world)
        before, transfer = self.snapshot(), Transfer(self._world)
        try:
            self._lay_out(before.off ^ {joint})
            if (gap := transfer.apply(self._world)) > WIDEST_MISFIT:
                raise InputError(
                    f"Joint {joint!r} cannot be switched on: a gap of {gap:.3g} remains. "
                    "Bring its two sides together first."
                )
        except (InputError, ModelError):
            self._lay_out(before.off)
            self.restore(before)
            raise
        self.events += (Event(self.time, kind, joint),)

    def _lay_out(self, off: Collection[str]) -> None:
        old = self._world
        self._world = World(old.model, old.settings, off, heir_to=old)
        self._unbind()

    def move_link(
        self, link: str, *, pose: ArrayLike | None = None, velocity: ArrayLike | None = None
    ) -> None:
        """Move a kinematic link.

        Args:
            link: Its name.
            pose: A 4x4 pose in the world, to which it jumps with all that hangs on it.
            velocity: As `link_velocity`, kept until the next call. What it carries feels the jolt.
        """
        twist = None if velocity is None else inputs.finite(velocity, (6,), "The velocity")
        matrix = None if pose is None else inputs.finite(pose, (4, 4), "The pose")
        move_link(self._world, link, matrix, twist)

    def snapshot(self) -> Snapshot:
        """Return the state, from which `restore` replays bit for bit."""
        return Snapshot.of(self._world, self.time, self.events)

    def restore(self, snapshot: Snapshot) -> None:
        """Go to the state of a snapshot of this model. The parameters stay as they are."""
        if not isinstance(snapshot, Snapshot):
            raise InputError(f"The snapshot is {snapshot!r}. Give one that snapshot() returned.")
        snapshot.check_fits(self.model)
        if snapshot.off != self._world.layout.off:
            self._lay_out(snapshot.off)
        snapshot.write_to(self._world)
        self.events, self._epoch = snapshot.events, snapshot.time - snapshot.steps * self.dt

    def edited(self, model: Model) -> Simulation:
        """Return a simulation of an edited model, with this one's time, motion and commands.

        Parts are matched by name. Where a new joint joins old links, momentum is kept.
        """
        old = self.model
        other = Simulation(model, **self._world.settings.arguments(old))
        settle(self._world)
        off = self._world.layout.off
        switched = {(j.name, j.enabled) for j in old.joints if j.enabled == (j.name in off)}
        if names := {j.name for j in model.joints if (j.name, j.enabled) in switched}:
            other._lay_out(other._world.layout.off ^ names)
        if (gap := Transfer(self._world).apply(other._world)) > WIDEST_MISFIT:
            raise ModelError(
                f"The loops of {model.name!r} cannot close near the present pose: a gap of "
                f"{gap:.3g} remains. Check the new joints' frames."
            )
        for name in set(old.dof_names).intersection(model.dof_names):
            j, k = old.dof_index(name), model.dof_index(name)
            other.applied_efforts[k] = self.applied_efforts[j]
            if _commands(old, j) == _commands(model, k):
                other.targets[k] = self.targets[j]
                other.target_velocities[k] = self.target_velocities[j]
        for name in set(old.link_names).intersection(model.link_names):
            if (wrench := self._world.memory.link_wrenches[old.link_index(name)]).any():
                other.link_wrenches[model.link_index(name)] = wrench
        other.events, other._epoch = self.events, self.time
        return other

    def _for_each_world(self, compute: Callable[[World], Any]) -> Any:
        return compute(self._world)

    def _ask(self, question: Question, out: Array | None, given: Any = None) -> Array:
        try:
            direct = self._direct.get(question)
        except TypeError:
            raise UnknownNameError.among("link", question[1], self.model.link_names) from None
        if direct and direct(given, out):
            return out  # type: ignore[return-value]
        kernels = self._world.kernels
        answer = kernels.answers[question]
        if question in INPUTS:
            answer.given[:] = self._spread(question, given)
        answer.run()
        if out is not None and question not in self._direct:
            self._direct[question] = kernels.direct(question)
        return answer.result.copy() if out is None else inputs.deliver(answer.result, out)

    def _remembered(self, name: str) -> Array:
        return getattr(self._world.memory, name).copy()

    def _set_state(self, name: str, values: Array, given: Mask, *, strict: bool) -> None:
        settle_named(self._world, name, values, given, strict=strict)


def _commands(model: Model, k: int) -> tuple[float | None, float]:
    drive = model.dofs[k].drive
    return (drive.target, drive.target_velocity) if drive else (None, 0.0)


def _rebuilt(
    model: Model, settings: dict[str, Any], parameters: dict[str, Array], snapshot: Snapshot
) -> Simulation:
    simulation = Simulation(model, **settings)
    for name, values in parameters.items():
        setattr(simulation.parameters, name, values)
    simulation._world.accept_parameters()
    simulation.restore(snapshot)
    return simulation

"""What a user may write to and do to a `Simulation` or a `Batch`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.engine import inputs
from articulated_sim.engine.calls.rollouts import OUTPUTS, QUERIES, checked_tape
from articulated_sim.engine.derivatives import Derivatives
from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.parameters import Parameters, Tendons
from articulated_sim.engine.perception import Perception
from articulated_sim.engine.progress import Progress
from articulated_sim.engine.sensing import recording
from articulated_sim.engine.settings import Backend, Integrator
from articulated_sim.engine.snapshot import EventKind, Snapshot
from articulated_sim.engine.tables.actuation import ACTUATOR_STATE
from articulated_sim.engine.tables.workspace import STATE
from articulated_sim.engine.worlds.editing import carry_over
from articulated_sim.engine.worlds.moving import move_link
from articulated_sim.engine.worlds.running import switch
from articulated_sim.engine.worlds.variations import tendon_names
from articulated_sim.engine.worlds.world import World
from articulated_sim.engine.worlds.worlds import Worlds
from articulated_sim.errors import InputError, suggestion
from articulated_sim.model.findings import Finding
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array

Self = TypeVar("Self", bound="Controls")


class View:
    """An array attribute that assignment writes into, so that the kernels see it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: Any, value: Any) -> None:
        inputs.assign(vars(instance)[self._name], value, self._name)


class _Lazy(View):
    """Such an attribute that costs nothing until it is used."""

    def __get__(self, instance: Controls | None, owner: type) -> Any:
        return self if instance is None else instance._worlds.array(self._name)

    def __set__(self, instance: Controls, value: Any) -> None:
        inputs.assign(instance._worlds.array(self._name), value, self._name)


class Controls(Perception, Derivatives):
    """Arrays follow `model.dof_names`, and stay the same objects for good.

    Shapes are those of one world; a batch adds a leading axis.

    Attributes:
        model: What is simulated.
        positions: [rad or m].
        velocities: [rad/s or m/s].
        targets: The drives' target positions.
        target_velocities: The drives' target velocities.
        applied_efforts: Added to the drives' efforts, inside their limits [N m or N].
        efforts: What each actuator exerted in the last step, drive and applied effort together.
        controls: The actuators' inputs, in the order of `model.actuator_names`: MJCF's ``ctrl``.
        activations: Their states. Without dynamics, that is the last control, within its range.
        actuator_forces: What each exerted in the last step, before its gear.
        link_wrenches: A force [N], then a torque [N m], on each link's origin, in world axes,
            shape (links, 6).
        masses: [kg], shape (links,).
        centers: Of mass, in each link's frame [m], shape (links, 3).
        inertias: About those centres, in each link's axes [kg m^2], shape (links, 3, 3).
        parameters: The gains, limits, friction and gravity.
        tendons: Their lengths, gains and limits.
        findings: The model's findings, and what the simulation had to assume as well.
    """

    positions: Any = View()
    velocities: Any = View()
    targets: Any = View()
    target_velocities: Any = View()
    applied_efforts: Any = View()
    efforts: Any = View()
    controls: Any = View()
    activations: Any = View()
    actuator_forces: Any = View()
    link_wrenches, masses, centers, inertias = _Lazy(), _Lazy(), _Lazy(), _Lazy()
    parameters: Parameters
    tendons: Tendons
    findings: tuple[Finding, ...]

    def _view(self, model: Model, worlds: Worlds) -> None:
        self._worlds, self._world = worlds, worlds.world
        none = np.zeros((*worlds.shape, 0), worlds.dtype)
        vars(self).update({name: worlds.state.get(name, none) for name in ACTUATOR_STATE})
        vars(self).update(
            {name: worlds.state[name][..., : len(model.dof_names)] for name in STATE},
            model=model,
            findings=worlds.findings,
            parameters=Parameters(model.dof_names, worlds.array),
            tendons=Tendons(tendon_names(model), worlds.array),
        )

    def __setattr__(self, name: str, value: Any) -> None:
        # A user's subclass has names of its own.
        if name.startswith("_") or not type(self).__module__.startswith(__package__ or ""):
            return super().__setattr__(name, value)
        writable = [key for key, member in vars(Controls).items() if isinstance(member, View)]
        if name not in writable:
            fault = "cannot be replaced" if hasattr(self, name) else "does not exist"
            kind = type(self).__name__
            raise AttributeError(f"{kind}.{name} {fault}. {suggestion(name, writable)}")
        super().__setattr__(name, value)

    def _options(self) -> dict[str, Any]:
        """Return the arguments, beside the model, that make another like this."""
        return dict(vars(self._world.settings))

    def _recall(self, arrays: Mapping[str, Array], snapshot: Snapshot) -> None:
        for key, values in arrays.items():
            self._worlds.array(key)[:] = values
        self._worlds.accept()
        self._world.accept_parameters()
        self.restore(snapshot)

    @property
    def time(self) -> float:
        """[s]. A batch has one clock, which a reset leaves as it is."""
        return self._worlds.time

    @property
    def dtype(self) -> np.dtype[Any]:
        """Of the arrays and the steps."""
        return self._worlds.dtype

    @property
    def dt(self) -> float:
        """The length of a step [s]."""
        return self._world.settings.dt

    @property
    def gravity(self) -> Array:
        """As it was made with [m/s^2]. `parameters.gravity` changes it."""
        return self._world.settings.gravity.copy()

    @property
    def integrator(self) -> Integrator:
        """How a step moves time on."""
        return self._world.settings.integrator

    @property
    def backend(self) -> Backend:
        """What computes a step."""
        return self._world.settings.backend

    @property
    def diverged(self) -> Any:
        """Whether the last step diverged. In a batch, that world stays still until it is reset."""
        diverged = self._worlds.diverged()
        return diverged if diverged.ndim else bool(diverged)

    @property
    def limit_efforts(self) -> Array:
        """What limits, locks and maximum velocities exerted in the last step [N m or N]."""
        return self._worlds.remembered("limit_efforts")[..., : len(self.model.dof_names)]

    @property
    def friction_efforts(self) -> Array:
        """What dry and viscous friction exerted in the last step [N m or N]."""
        return self._worlds.remembered("friction_efforts")[..., : len(self.model.dof_names)]

    @property
    def saturated(self) -> Mask:
        """Whether each actuator gave less than was asked of it in the last step."""
        return self._worlds.remembered("drive_set")[..., : len(self.model.dof_names)].astype(bool)

    @property
    def residual(self) -> Any:
        """By how much the last step missed any law or loop [m/s, rad/s, m or rad]."""
        return self._worlds.remembered("residual")[..., 0][()]

    @property
    def converged(self) -> Any:
        """Whether `residual` is within the tolerance."""
        converged = self.residual <= self._world.settings.tolerance
        return converged if converged.ndim else bool(converged)

    @property
    def unconverged_steps(self) -> Any:
        """How many steps have ended short of the tolerance. They were safe, but less exact."""
        counts = self._worlds.remembered("unconverged_steps")[..., 0].astype(int)
        return counts if counts.ndim else int(counts)

    def set_positions(self, positions: inputs.Values) -> None:
        """Set positions, by name or all at once. Mimic followers and loops follow.

        Raises:
            InputError: For an unknown name, a value that is not finite, or named positions that
                the loops cannot take. Nothing changes then.
        """
        values, given = inputs.overlay(self.model, self.positions, positions, "The position")
        self._worlds.set_state("positions", values, given, strict=isinstance(positions, Mapping))

    def set_velocities(self, velocities: inputs.Values) -> None:
        """Set velocities, by name or all at once. Mimic followers and loops follow."""
        values, given = inputs.overlay(self.model, self.velocities, velocities, "The velocity")
        self._worlds.set_state("velocities", values, given, strict=False)

    def set_targets(self, targets: inputs.Values) -> None:
        """Set the drives' target positions, by name or all at once."""
        self.targets = inputs.overlay(self.model, self.targets, targets, "The target")[0]

    def set_target_velocities(self, velocities: inputs.Values) -> None:
        """Set the drives' target velocities, by name or all at once."""
        old, what = self.target_velocities, "The target velocity"
        self.target_velocities = inputs.overlay(self.model, old, velocities, what)[0]

    def set_applied_efforts(self, efforts: inputs.Values) -> None:
        """Set the efforts that are added to the drives', by name or all at once."""
        old = self.applied_efforts
        self.applied_efforts = inputs.overlay(self.model, old, efforts, "The applied effort")[0]

    def set_controls(self, controls: inputs.Values) -> None:
        """Set the actuators' controls, by name or all at once."""
        old, what = self.controls, "The control"
        self.controls = inputs.overlay(self.model, old, controls, what, of_actuators=True)[0]

    def rollout(
        self,
        targets: ArrayLike | None = None,
        *,
        target_velocities: ArrayLike | None = None,
        applied_efforts: ArrayLike | None = None,
        controls: ArrayLike | None = None,
        steps: int | None = None,
        record: Sequence[str] = ("positions", "velocities"),
        out: Mapping[str, Array] | None = None,
        progress: Progress = None,
    ) -> dict[str, Any]:
        """Take a step for each row of the inputs, and return what was recorded after each.

        Args:
            targets: Shape (steps, dofs). A batch also takes (worlds, steps, dofs). NaN leaves an
                entry as it is, and the last row stays in force.
            target_velocities: Likewise.
            applied_efforts: Likewise.
            controls: Likewise, with a column for each actuator.
            steps: How many, if there is no input.
            record: Any of "positions", "velocities", "efforts", "limit_efforts" and
                "friction_efforts". Each comes back by name, with shape ([worlds,] steps, dofs).
                So do "controls", "activations" and "actuator_forces", by actuator.
                "link_poses", "link_velocities" and "contact_wrenches" come in their own shapes.
                A sensor's name gives its reading, with an axis of samples at its rate.
            out: Arrays to record into, such as an earlier result.
            progress: A function of the steps done and their total, or whether to show them. None
                shows them in a terminal or a notebook, after two seconds.
        """
        given = {
            "targets": targets,
            "target_velocities": target_velocities,
            "applied_efforts": applied_efforts,
            "controls": controls,
        }
        names = [record] if isinstance(record, str) else record
        for name in names:
            inputs.choice(name, (*OUTPUTS, *QUERIES, *self.model.sensor_names), "output")
        tables, queries = (
            [name for name in names if name in known] for known in (OUTPUTS, QUERIES)
        )
        tape = checked_tape(self.positions, self.model, given, steps, tables, out)
        if len(tables) == len(names):
            self._worlds.play(tape, progress)
            return tape.outputs
        sensors = [name for name in names if name not in (*tables, *queries)]
        others = recording.record(self._worlds, tape, queries, sensors, self.read, out, progress)
        return tape.outputs | others

    def numpy(self, name: str) -> Array:
        """Return a copy on the host of an array such as "positions" or "parameters.damping"."""
        group, _, field = str(name).rpartition(".")
        owner = (
            getattr(self, inputs.choice(group, ("parameters", "tendons"), "group"))
            if group
            else self
        )
        known = [key for key in dir(owner) if not key.startswith("_")]
        if not hasattr(array := getattr(owner, inputs.choice(field, known, "array")), "__array__"):
            raise InputError(f'{name} is not an array. Name one, such as "positions".')
        return np.array(array)

    def compile(self) -> None:
        """Compile or load the kernels now, so that no later step waits for them."""
        self._worlds.compile()

    def reset(self, mask: ArrayLike | None = None) -> None:
        """Put the worlds where `mask` is true, or all, back to the model's start.

        That covers their motion, commands, link wrenches, broken joints and `diverged`, and the
        time of a `Simulation`. Their parameters, tendons and masses stay.
        """
        self._worlds.reset(inputs.mask(mask, self._worlds.shape))

    def snapshot(self) -> Snapshot:
        """Return the state, from which `restore` replays bit for bit."""
        return self._worlds.snapshot()

    def restore(self, snapshot: Snapshot) -> None:
        """Go to the state of a snapshot of this model. The parameters stay as they are.

        That of a `Simulation` goes to every world of a batch.
        """
        if not isinstance(snapshot, Snapshot):
            raise InputError(f"The snapshot is {snapshot!r}. Give one that snapshot() returned.")
        snapshot.check_fits(self.model, self._worlds.count if self._worlds.shape else None)
        self._worlds.restore(snapshot)

    def _disabled_joints(self, world: World) -> tuple[str, ...]:
        return tuple(name for name in self.model.joint_names if name in world.layout.off)

    def disable_joint(self, joint: str, mask: ArrayLike | None = None) -> None:
        """Switch a joint off. Its entries freeze, and all links keep their velocities.

        In a batch, that is in the worlds where `mask` is true, or in all. Each of them then steps
        by itself, and so more slowly, until it is reset.
        """
        self._switch(joint, mask, EventKind.DISABLED)

    def enable_joint(self, joint: str, mask: ArrayLike | None = None) -> None:
        """Switch on a joint that is off or broken. Its two sides snap together, with momentum kept.

        Raises:
            InputError: If it would make a loop that cannot close. It then stays off.
        """
        self._switch(joint, mask, EventKind.ENABLED)

    def _switch(self, joint: str, mask: ArrayLike | None, kind: EventKind) -> None:
        worlds, name = self._worlds, self.model.joint(joint).name
        due = [
            index
            for index in np.flatnonzero(inputs.mask(mask, worlds.shape)).tolist()
            if (name in worlds.alone.get(index, self._world).layout.off)
            == (kind is EventKind.ENABLED)
        ]
        worlds.change(lambda world, _: switch(world, name, kind), due, alone=True)

    def move_link(
        self, link: str, *, pose: ArrayLike | None = None, velocity: ArrayLike | None = None
    ) -> None:
        """Move a kinematic link.

        Args:
            link: Its name.
            pose: A 4x4 pose in the world, to which it jumps with all that hangs on it.
            velocity: As `link_velocity`, kept until the next call. What it carries feels the jolt.
        """
        worlds = self._worlds
        poses = inputs.for_each(pose, worlds.shape, (4, 4), "The pose")
        twists = inputs.for_each(velocity, worlds.shape, (6,), "The velocity")
        worlds.change(lambda w, i: move_link(w, link, poses[i], twists[i]), range(worlds.count))

    def edited(self: Self, model: Model) -> Self:
        """Return the same for an edited model, with this one's time, motion and commands.

        Parts are matched by name. Where a new joint joins old links, momentum is kept.
        """
        options, old = self._options(), self._worlds
        if tuple(self.gravity) == self.model.gravity:
            options["gravity"] = None
        other = type(self)(model, **options)  # type: ignore[call-arg]
        old.accept()
        for index in range(old.count):
            source = old.load(index)
            carry_over(source, other._worlds.load(index, alone=bool(source.events)))
            other._worlds.store(index)
        other._worlds.start_clock(self.time)
        return other

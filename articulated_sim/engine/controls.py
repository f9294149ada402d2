"""The arrays and setters that a `Simulation` and a `Batch` have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from articulated_sim.engine import inputs
from articulated_sim.engine.inputs import Mask
from articulated_sim.engine.parameters import Parameters
from articulated_sim.engine.progress import Progress
from articulated_sim.engine.queries import Queries
from articulated_sim.engine.records import CROWDED
from articulated_sim.engine.rollouts import Tape, checked_tape
from articulated_sim.engine.settings import Backend, Integrator
from articulated_sim.engine.settling import settle_start
from articulated_sim.engine.world import INPUTS, STATE, World
from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array


class View:
    """An array attribute that assignment writes into, so that the kernels see it."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __set__(self, instance: Any, value: Any) -> None:
        inputs.assign(vars(instance)[self._name], value, self._name)


class Controls(Queries):
    """Arrays follow `model.dof_names`, and stay the same objects for good.

    Attributes:
        model: What is simulated.
        positions: [rad or m].
        velocities: [rad/s or m/s].
        targets: The drives' target positions.
        target_velocities: The drives' target velocities.
        applied_efforts: Added to the drives' efforts, inside their limits [N m or N].
        efforts: What each actuator exerted in the last step, drive and applied effort together.
        parameters: The gains, limits and friction.
        findings: The model's findings, and what the simulation had to assume as well.
    """

    positions: Any = View()
    velocities: Any = View()
    targets: Any = View()
    target_velocities: Any = View()
    applied_efforts: Any = View()
    efforts: Any = View()

    def _start(self, world: World) -> None:
        self._world = world
        self.findings = (*world.model.notes, *world.layout.findings(), *settle_start(world))
        self.parameters = Parameters(world.memory, world.layout.public)

    def _expose(self, arrays: Mapping[str, Array]) -> None:
        vars(self).update({name: arrays[name][..., : len(self.model.dof_names)] for name in STATE})

    @property
    def dt(self) -> float:
        """The length of a step [s]."""
        return self._world.settings.dt

    @property
    def gravity(self) -> Array:
        """[m/s^2]."""
        return self._world.settings.gravity.copy()

    @property
    def integrator(self) -> Integrator:
        """How a step moves time on."""
        return self._world.settings.integrator

    @property
    def backend(self) -> Backend:
        """What computes a step."""
        return self._world.settings.backend

    @abstractmethod
    def _remembered(self, name: str) -> Array:
        """Return a copy of a table that a step leaves to the next."""

    @abstractmethod
    def _set_state(self, name: str, values: Array, given: Mask, *, strict: bool) -> None:
        """Write the positions or the velocities, and let the others follow the given ones."""

    @abstractmethod
    def _play(self, tape: Tape, progress: Progress) -> None:
        """Take a step for each row of a tape."""

    @property
    def limit_efforts(self) -> Array:
        """What limits, locks and maximum velocities exerted in the last step [N m or N]."""
        return self._remembered("limit_efforts")[..., : len(self.model.dof_names)]

    @property
    def friction_efforts(self) -> Array:
        """What dry and viscous friction exerted in the last step [N m or N]."""
        return self._remembered("friction_efforts")[..., : len(self.model.dof_names)]

    @property
    def saturated(self) -> Mask:
        """Whether each actuator gave less than was asked of it in the last step."""
        return self._remembered("drive_pieces")[..., : len(self.model.dof_names)] != 0

    @property
    def residual(self) -> Any:
        """By how much the last step missed any law or loop [m/s, rad/s, m or rad]."""
        return self._remembered("residual")[..., 0][()]

    @property
    def converged(self) -> Any:
        """Whether `residual` is within the tolerance."""
        converged = self.residual <= self._world.settings.tolerance
        return converged if converged.ndim else bool(converged)

    @property
    def unconverged_steps(self) -> Any:
        """How many steps have ended short of the tolerance. They were safe, but less exact."""
        counts = self._remembered("unconverged_steps")[..., 0].astype(int)
        return counts if counts.ndim else int(counts)

    def set_positions(self, positions: inputs.Values) -> None:
        """Set positions, by name or all at once. Mimic followers and loops follow.

        Raises:
            InputError: For an unknown name, a value that is not finite, or named positions that
                the loops cannot take. Nothing changes then.
        """
        values, given = inputs.overlay(self.model, self.positions, positions, "The position")
        self._set_state("positions", values, given, strict=isinstance(positions, Mapping))

    def set_velocities(self, velocities: inputs.Values) -> None:
        """Set velocities, by name or all at once. Mimic followers and loops follow."""
        values, given = inputs.overlay(self.model, self.velocities, velocities, "The velocity")
        self._set_state("velocities", values, given, strict=False)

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

    def rollout(
        self,
        targets: ArrayLike | None = None,
        *,
        target_velocities: ArrayLike | None = None,
        applied_efforts: ArrayLike | None = None,
        steps: int | None = None,
        record: Sequence[str] = ("positions", "velocities"),
        out: Mapping[str, Array] | None = None,
        progress: Progress = None,
    ) -> dict[str, Array]:
        """Take a step for each row of the inputs, and return what was recorded after each.

        Args:
            targets: Shape (steps, dofs). A batch also takes (worlds, steps, dofs). NaN leaves an
                entry as it is, and the last row stays in force.
            target_velocities: Likewise.
            applied_efforts: Likewise.
            steps: How many, if there is no input.
            record: Any of "positions", "velocities", "efforts", "limit_efforts" and
                "friction_efforts". Each comes back by name, with shape ([worlds,] steps, dofs).
            out: Arrays to record into, such as an earlier result.
            progress: A function of the steps done and their total, or whether to show them. None
                shows them in a terminal or a notebook, after two seconds.
        """
        given = {
            "targets": targets,
            "target_velocities": target_velocities,
            "applied_efforts": applied_efforts,
        }
        tape = checked_tape(self.positions, self.model.dof_names, given, steps, record, out)
        self._play(tape, progress)
        return tape.outputs

    def _refuse_not_finite(self, link_wrenches: Array) -> None:
        for name in INPUTS:
            inputs.refuse_not_finite(getattr(self, name), name, self.model.dof_names)
        inputs.refuse_not_finite(link_wrenches.sum(axis=-1), "link_wrenches", self.model.link_names)
        raise InputError("The inputs are so large that they overflow. Give values in SI units.")

    def _divergence(self, failed: float) -> str:
        if failed == CROWDED:
            return (
                f"more than {len(self._world.memory.contacts)} points were in contact at once. "
                "Start the shapes apart, exclude pairs of them, or use a shorter dt."
            )
        name = self._world.layout.coordinates.names[int(failed) - 1]
        return (
            f"{name!r} was moving fastest. The state is that of the step before. Use a shorter "
            "dt, add damping or armature, or check the efforts and the inertias."
        )

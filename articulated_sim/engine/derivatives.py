"""The derivatives that a `Simulation` and a `Batch` give."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.engine import inputs
from articulated_sim.engine.calls.rollouts import checked_tape
from articulated_sim.engine.queries import Queries
from articulated_sim.engine.worlds import differentiation, gradients
from articulated_sim.engine.worlds.variations import MASSES, SURROUNDINGS
from articulated_sim.engine.worlds.world import World
from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array

Cost = Callable[[dict[str, Array]], tuple[Any, Mapping[str, ArrayLike]]]
_LAWS = ("stiffness", "damping", "max_effort", "viscous_friction", "armature")
_FRICTIONS = ("static_friction", "dynamic_friction", "load_friction")
_PARAMETERS = (*MASSES, *_LAWS, *_FRICTIONS, "limit_stiffness", "limit_damping", *SURROUNDINGS)


class Linearization(NamedTuple):
    """One step as ``dx' = A dx + B du``, where x has the positions of `axes`, then their rates.

    Attributes:
        A: Shape ([worlds,] 2 axes, 2 axes).
        B: Shape ([worlds,] 2 axes, inputs).
        axes: A ball's three positions stand for a small turn, in the axes of its velocity.
        inputs: The entries of the control that u has.
    """

    A: Array
    B: Array
    axes: tuple[str, ...]
    inputs: tuple[str, ...]


class Gradient(NamedTuple):
    """A rollout's cost, and its slopes. In a batch, each has a leading axis of worlds.

    Attributes:
        cost: As the cost function gave it.
        axes: The independent axes of the start, as in a `Linearization`.
        positions: The slopes by their positions at the start.
        velocities: By their velocities.
        inputs: By each input that was given, in its shape.
        parameters: By each parameter that was named, in its own shape.
    """

    cost: Any
    axes: tuple[str, ...]
    positions: Array
    velocities: Array
    inputs: dict[str, Array]
    parameters: dict[str, Array]


def _names(given: Any, what: str) -> Any:
    names = given
    if type(given) is not tuple:
        names = (given,) if isinstance(given, str) or not np.iterable(given) else tuple(given)
    try:
        "".join(names)  # the quickest test that all are strings
    except TypeError:
        raise InputError(f"{what} is {given!r}. Give names.") from None
    return names


class Derivatives(Queries):
    """None of these changes the state. They are computed in float64."""

    def linearize(
        self,
        axes: Sequence[str] | None = None,
        control: str = "applied_efforts",
        *,
        inputs: Sequence[str] | None = None,
    ) -> Linearization:
        """Return the Jacobians of the next step. What the last step left to it is held fixed.

        Args:
            axes: Independent axes. None is as many as there are freedoms, driven ones by choice.
                With fewer, the others are not perturbed.
            control: "applied_efforts", "targets", "target_velocities" or "controls".
            inputs: The entries of the control that B has columns for. None is those of `axes`, or
                every actuator.

        Raises:
            InputError: If an axis is not independent of those before it.
        """
        worlds = self._worlds
        rows = None if axes is None else _names(axes, "axes")
        columns = None if inputs is None else _names(inputs, "inputs")
        worlds.accept()
        first = differentiation.linearize(worlds.load(0), rows, control, columns)
        if not worlds.shape:
            return tuple.__new__(Linearization, first)
        by_state, by_input = (np.empty((worlds.count, *m.shape), worlds.dtype) for m in first[:2])
        for index in range(worlds.count):
            own = differentiation.linearize(worlds.load(index), first[2], control, first[3])
            by_state[index], by_input[index] = own[:2]
        return Linearization(by_state, by_input, *first[2:])

    def rollout_gradient(
        self,
        cost: Cost,
        targets: ArrayLike | None = None,
        *,
        target_velocities: ArrayLike | None = None,
        applied_efforts: ArrayLike | None = None,
        controls: ArrayLike | None = None,
        steps: int | None = None,
        record: Sequence[str] = ("positions", "velocities"),
        parameters: Sequence[str] = (),
        axes: Sequence[str] | None = None,
    ) -> Gradient:
        """Return the gradient of a cost along a `rollout`, whose other arguments it takes.

        Args:
            cost: Is given what the rollout recorded. It returns the cost, and its slopes by any of
                those arrays, by name.
            parameters: Any of "masses", "centers" and "inertias", and of the gains, friction,
                armature and gravity in `parameters`.
            axes: As for `linearize`.
        """
        worlds = self._worlds
        names: Any = None if axes is None else _names(axes, "axes")
        chosen = [
            inputs.choice(n, _PARAMETERS, "parameter") for n in _names(parameters, "parameters")
        ]
        given = {"targets": targets, "target_velocities": target_velocities}
        given |= {"applied_efforts": applied_efforts, "controls": controls}
        tape = checked_tape(self.positions, self.model, given, steps, record, None)
        start = worlds.snapshot()
        try:
            worlds.play(tape, False)
        finally:
            worlds.restore(start)
        value, partials = _checked_cost(cost(dict(tape.outputs)), tape.outputs)
        each = []
        for index in range(worlds.count):
            own = {name: rows[index] if worlds.shape else rows for name, rows in partials.items()}
            part = tape.of_world(index) if worlds.shape else tape
            names, slopes = gradients.gradient(worlds.load(index), part, own, chosen, names)
            each.append(slopes)
        whole = each[0]
        if worlds.shape:
            whole = {name: np.array([x[name] for x in each], worlds.dtype) for name in whole}
        by_inputs, by_parameters = ({n: whole[n] for n in group} for group in (tape.inputs, chosen))
        return Gradient(
            value, names, whole["positions"], whole["velocities"], by_inputs, by_parameters
        )

    def inverse_dynamics_derivatives(
        self, accelerations: inputs.Values, *, out: Array | None = None
    ) -> Array:
        """Return the Jacobians of `inverse_dynamics` by positions, velocities and accelerations.

        Their shape is (3, dofs, dofs). A ball's positions stand for a turn, as in `linearize`.
        """
        return self._slopes("inverse_dynamics_derivatives", accelerations, "accelerations", out)

    def forward_dynamics_derivatives(
        self, efforts: inputs.Values, *, out: Array | None = None
    ) -> Array:
        """Return the Jacobians of `forward_dynamics` by positions, velocities and efforts."""
        return self._slopes("forward_dynamics_derivatives", efforts, "efforts", out)

    def inertial_regressor(
        self, accelerations: inputs.Values, *, out: Array | None = None
    ) -> Array:
        """Return the slopes of `inverse_dynamics` by each link's inertia, shape (dofs, links, 10).

        The ten are its mass, its mass times its centre, and the entries xx, yy, zz, xy, xz and yz
        of its inertia about its origin, all in its own frame. The efforts are linear in them.
        """
        return self._slopes("inertial_regressor", accelerations, "accelerations", out)

    def _slopes(self, name: str, given: Any, what: str, out: Array | None) -> Array:
        worlds = self._worlds
        if not worlds.shape and type(given) is np.ndarray and given.dtype.kind == "f":
            worlds.accept()
            known = worlds.world.slopes and worlds.world.slopes.queries.get(name)
            run, values, result = known or differentiation.query(worlds.world, name)
            if given.shape == values.shape:
                values[:] = given
                if run():
                    return result.copy() if out is None else inputs.deliver(result, out)
        rows = inputs.overlay(self.model, np.zeros_like(self.positions), given, what)[0]
        each = iter(np.atleast_2d(rows))

        def compute(world: World) -> Array:
            run, values, result = differentiation.query(world, name)
            values[:] = next(each)
            run()
            return result.copy()

        return inputs.deliver(worlds.stacked(compute), out)


def _checked_cost(returned: Any, recorded: Mapping[str, Array]) -> tuple[Any, dict[str, Array]]:
    if not (
        isinstance(returned, tuple) and len(returned) == 2 and isinstance(returned[1], Mapping)
    ):
        raise InputError(
            f"The cost returned a {type(returned).__name__}. Return its value and its slopes by "
            'name, such as (cost, {"positions": slopes}).'
        )
    partials = {}
    for name, slopes in returned[1].items():
        shape = recorded[inputs.choice(name, list(recorded), "recorded array")].shape
        partials[name] = inputs.finite(slopes, shape, f"The cost's slope by {name}")
    return returned[0], partials

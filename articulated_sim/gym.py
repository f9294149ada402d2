"""Gymnasium environments over a `Batch`. They need the "gym" extra."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim._optional import require
from articulated_sim.engine import inputs
from articulated_sim.engine.batch import Batch
from articulated_sim.engine.inputs import Mask
from articulated_sim.errors import InputError
from articulated_sim.model.rotations import Array

if TYPE_CHECKING:
    import gymnasium
else:
    gymnasium = require("gymnasium", purpose="An environment", extra="gym")

__all__ = ["BatchEnv", "WorldEnv"]

_Autoreset = gymnasium.vector.AutoresetMode
_BOUNDS = {"targets": None, "target_velocities": "max_velocity", "applied_efforts": "max_effort"}


def _action_bounds(batch: Batch, control: str, axes: Sequence[str]) -> Array:
    if control == "controls":
        actuators = [batch.model.actuators[batch.model.actuator_index(name)] for name in axes]
        return np.transpose([actuator.control_range for actuator in actuators])
    dofs, bound = [batch.model.dof(axis) for axis in axes], _BOUNDS[control]
    if bound is None:
        return np.reshape([sorted((d.limit.lower, d.limit.upper)) for d in dofs], (-1, 2)).T
    return np.outer((-1, 1), [getattr(dof, bound) for dof in dofs])


class _Library:
    """The array library in which `observe` answers: NumPy, or one that keeps arrays on a GPU."""

    def __init__(self, observations: Any) -> None:
        self.xp: Any = np
        if inputs.on_device(observations):
            compat = require("array_api_compat", purpose="An environment on a GPU", extra="cuda")
            if compat.is_array_api_obj(observations):
                self.xp = compat.array_namespace(observations)
                self._device = compat.device(observations)
        self.real = "float64" if self.xp is np else "float32"

    def array(self, values: Any, dtype: str) -> Any:
        """Return a copy, since the values may be a view of the batch."""
        if self.xp is np:
            return np.array(values, dtype)
        if inputs.on_device(values):
            values = self.xp.from_dlpack(values)
        return self.xp.asarray(
            values, dtype=getattr(self.xp, dtype), device=self._device, copy=True
        )


def _runs(columns: Sequence[int]) -> list[tuple[slice, slice]]:
    """Pair slices of the columns with slices of the actions. A GPU writes slices in place."""
    starts = [k for k, column in enumerate(columns) if not k or column != columns[k - 1] + 1]
    return [
        (slice(columns[first], columns[stop - 1] + 1), slice(first, stop))
        for first, stop in pairwise([*starts, len(columns)])
    ]


class BatchEnv(gymnasium.vector.VectorEnv[Any, Any, Any]):
    """A vector environment with one sub-environment for each world of a batch.

    If `observe` returns an array of PyTorch, JAX or CuPy on a GPU, then so are the actions, masks
    and results, and "final_obs" is one array with a row for each world.

    Args:
        batch: The worlds.
        observe: From the batch to observations, with a row for each world.
        reward: From the batch and the actions to a reward for each world.
        terminate: From the batch to whether each world's episode has ended. One that diverges is
            truncated in any case, and marked in ``info["diverged"]``.
        randomize: Is given the batch, the mask of the worlds that were just reset, and a generator.
        control: What actions are: "targets", "target_velocities", "applied_efforts" or
            "controls". None is the last if the model has actuators, and else the first.
        axes: The entries of `dof_names` that actions are for. None is the driven ones, or for
            efforts every joint's but a free one's. For controls, the actuators; None is all.
        action_range: The least and the greatest actions, to which they are clipped. None is the
            axes' limits, greatest velocities or greatest efforts, or the control ranges.
        substeps: The batch's steps for each action.
        max_steps: The actions after which an episode is truncated.
        autoreset_mode: Any of Gymnasium's three.
    """

    def __init__(
        self,
        batch: Batch,
        *,
        observe: Callable[[Batch], ArrayLike],
        reward: Callable[[Batch, Array], ArrayLike],
        terminate: Callable[[Batch], ArrayLike] | None = None,
        randomize: Callable[[Batch, Mask, np.random.Generator], object] | None = None,
        control: str | None = None,
        axes: Sequence[str] | None = None,
        action_range: tuple[ArrayLike, ArrayLike] | None = None,
        substeps: int = 1,
        max_steps: int | None = None,
        autoreset_mode: Any = _Autoreset.NEXT_STEP,
    ) -> None:
        self.batch, self.num_envs = batch, batch.worlds
        self._observe, self._reward = observe, reward
        self._terminate, self._randomize = terminate, randomize
        if control is None:
            control = "controls" if batch.model.actuators else "targets"
        self._control = inputs.choice(control, [*_BOUNDS, "controls"], "control")
        self.axes = tuple(self._default_axes() if axes is None else axes)
        if not self.axes:
            raise InputError(
                "There is no axis to act on. Give axes, or a model with drives or actuators."
            )
        index = batch.model.actuator_index if control == "controls" else batch.model.dof_index
        self._runs = _runs([index(axis) for axis in self.axes])
        self._substeps = inputs.count(substeps, "substeps", least=1)
        self._max_steps = (
            np.inf if max_steps is None else inputs.count(max_steps, "max_steps", least=1)
        )
        mode = getattr(autoreset_mode, "value", autoreset_mode)
        self._mode = _Autoreset(
            inputs.choice(mode, [each.value for each in _Autoreset], "autoreset mode")
        )
        self.metadata = {"autoreset_mode": self._mode, "render_modes": []}

        bounds = _action_bounds(batch, control, self.axes)
        for bound, given in zip(bounds, action_range or (), strict=False):
            inputs.assign(bound, given, "action_range")
        self._library = library = _Library(observe(batch))
        self._bounds = [library.array(bound, "float32") for bound in bounds]
        box, batched = gymnasium.spaces.Box, gymnasium.vector.utils.batch_space
        self.single_action_space = box(*bounds.astype(np.float32))
        self.single_observation_space = box(-np.inf, np.inf, tuple(self._observations().shape[1:]))
        self.action_space = batched(self.single_action_space, self.num_envs)
        self.observation_space = batched(self.single_observation_space, self.num_envs)
        self._ages = library.array(np.zeros(self.num_envs), "int32")
        self._none = self._ended = self._ages != 0

    def _default_axes(self) -> list[str]:
        if self._control == "controls":
            return list(self.batch.model.actuator_names)
        return [
            name
            for joint in self.batch.model.joints
            for name, dof in zip(joint.dof_names, joint.dofs, strict=True)
            if name not in self.batch.model.followers
            and (joint.type != "free" if self._control == "applied_efforts" else dof.drive)
        ]

    def _rows(self, values: ArrayLike, dtype: str, source: str, rank: int | None = 1) -> Any:
        rows = self._library.array(values, dtype)
        if rows.shape[:rank] != (self.num_envs,):
            raise InputError(
                f"{source} returned shape {tuple(rows.shape)}. "
                f"Give a row for each of {self.num_envs}."
            )
        return rows

    def _observations(self) -> Array:
        return self._rows(self._observe(self.batch), "float32", "observe")

    def _restart(self, mask: Mask) -> None:
        self.batch.reset(mask)
        self._ages, self._ended = self._ages * ~mask, self._ended & ~mask
        if self._randomize:
            self._randomize(self.batch, mask, self.np_random)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Start all episodes, or those in ``options["reset_mask"]``."""
        super().reset(seed=seed)
        mask = inputs.mask((options or {}).get("reset_mask"), (self.num_envs,))
        self._restart(self._library.array(mask, "bool"))
        return self._observations(), {}

    def step(self, actions: ArrayLike) -> tuple[Any, Any, Any, Any, dict[str, Any]]:
        """Apply an action (worlds, axes) for `substeps` steps."""
        batch, library, xp = self.batch, self._library, self._library.xp
        late = self._ended & (self._mode is _Autoreset.NEXT_STEP)
        actions = inputs.finite_anywhere(actions, (self.num_envs, len(self.axes)), "The action")
        actions = xp.clip(library.array(actions, library.real), *self._bounds)
        given = inputs.beside(batch.positions, actions, "The action")
        for columns, own in self._runs:
            getattr(batch, self._control)[:, columns] = given[:, own]
        batch.step(self._substeps)
        self._ages = self._ages + 1
        rewards = self._rows(self._reward(batch, actions), library.real, "reward", None)
        ends = self._terminate(batch) if self._terminate else self._none
        terminated = self._rows(ends, "bool", "terminate", None) & ~late
        diverged = library.array(batch.diverged, "bool") & ~late
        truncated = (diverged | (self._ages >= self._max_steps)) & ~late
        info = {"diverged": diverged, "_diverged": diverged} if diverged.any() else {}
        self._ended = terminated | truncated
        if late.any():
            rewards = xp.where(late, 0.0, rewards)
            self._restart(late)
        if self._mode is _Autoreset.SAME_STEP and self._ended.any():
            ended, final = self._ended, self._observations()
            if xp is np:
                rows, final = final[ended], np.full(self.num_envs, None)
                for world, row in zip(np.flatnonzero(ended), rows, strict=True):
                    final[world] = row
            last: Any = {"final_obs": final, "_final_obs": ended, "final_info": info}
            info = {**last, "_final_info": ended}
            self._restart(ended)
        return self._observations(), rewards, terminated, truncated, info


class WorldEnv(gymnasium.Env[Any, Any]):
    """A plain environment, for tools that take no vector one. Arguments are as for `BatchEnv`."""

    def __init__(self, batch: Batch, **options: Any) -> None:
        if batch.worlds != 1:
            raise InputError(f"The batch has {batch.worlds} worlds. Give one, or use BatchEnv.")
        self._vector = BatchEnv(batch, **options, autoreset_mode=_Autoreset.DISABLED)
        self.action_space = self._vector.single_action_space
        self.observation_space = self._vector.single_observation_space

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Any, dict[str, Any]]:
        """Start an episode."""
        super().reset(seed=seed)
        self._vector.np_random = self.np_random
        return self._vector.reset()[0][0], {}

    def step(self, action: ArrayLike) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        """Apply an action."""
        seen, rewards, terminated, truncated, info = self._vector.step(
            inputs.numbers(action, "The action")[None]
        )
        info = {"diverged": True} if info else {}
        return seen[0], float(rewards[0]), bool(terminated[0]), bool(truncated[0]), info

"""Which axes are a mechanism's inputs, and how the others move with them."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from articulated_sim.engine.inputs import Mask
from articulated_sim.errors import UnknownNameError
from articulated_sim.model.couplings import Gear, Mimic
from articulated_sim.model.joint import JointType
from articulated_sim.model.model import Model
from articulated_sim.model.poses import with_mimics_following
from articulated_sim.model.rotations import Array

_REDUNDANT = 1e-5  # of the largest singular value: hinges are parallel only to rounding

_Motion = tuple[NDArray[np.intp], Array]  # some axes, and how fast each moves


class Actuation(NamedTuple):
    """A choice of inputs.

    Attributes:
        positions: The start pose, with mimic joints and loops closed.
        motions: For each input's index, what moves with it while the other inputs stand still.
        refused: The axes with no drive that were wanted, but whose motion is set by others.
    """

    positions: Array
    motions: dict[int, _Motion]
    refused: list[str]


def actuated_axes(model: Model) -> tuple[str, ...]:
    """Return the axes that have a drive or would get one from `with_drives`; needs no masses."""
    chosen = choose_inputs(model).motions
    axes = enumerate(zip(model.dof_names, model.dofs, strict=True))
    return tuple(name for index, (name, dof) in axes if dof.driven or index in chosen)


def choose_inputs(model: Model, joints: Iterable[str] | None = None) -> Actuation:
    """Take the driven axes, then the named or the likeliest ones, up to the mobility."""
    positions, ties, closure = _start_and_ties(model)
    bound = tied(ties)
    wanted = _likeliest(model, bound) if joints is None else _named(model, joints)
    driven = [index for index, dof in enumerate(model.dofs) if dof.driven]
    undriven = [index for index in wanted if not model.dofs[index].driven]
    leaders = [index for index in undriven if model.dof_names[index] not in model.followers]
    motions = _motions(ties, bound, [*driven, *leaders], closure)
    return Actuation(positions, motions, [model.dof_names[i] for i in undriven if i not in motions])


def tied(rows: Array) -> Mask:
    """Return the coordinates that any row binds. The others need no linear algebra."""
    return abs(rows).max(axis=0, initial=0.0) > 1e-9


def independent(vectors: Array, *, least: float = 1e-3, floor: float = 1e-7) -> list[int]:
    """Return which rows add a direction: by `least` of their own length, plus `floor`."""
    left, chosen = np.array(vectors), []
    for index, vector in enumerate(vectors):
        share = np.linalg.norm(left[index])
        if share > least * np.linalg.norm(vector) + floor:
            chosen.append(index)
            left -= np.outer(left @ left[index], left[index]) / share**2
    return chosen


def _named(model: Model, names: Iterable[str]) -> list[int]:
    known: dict[str, tuple[str, ...]] = {name: (name,) for name in model.dof_names}
    known.update({joint.name: joint.dof_names for joint in model.joints})
    axes: list[str] = []
    for name in [names] if isinstance(names, str) else names:
        if not isinstance(name, str) or name not in known:
            raise UnknownNameError.among("joint", name, known)
        axes += known[name]
    return [model.dof_index(axis) for axis in dict.fromkeys(axes)]


def _likeliest(model: Model, bound: Mask) -> list[int]:
    """Return the axes that may have an actuator, the likeliest first."""
    depths: dict[str | None, int] = {None: 0}
    for branch in model.tree.branches:
        moves = branch.joint is not None and bool(branch.joint.dofs)
        depths[branch.link] = depths[branch.parent] + moves
    ranked = []
    for joint in model.joints:
        axes = [model.dof_index(name) for name in joint.dof_names]
        axes = [index for index in axes if not model.dofs[index].limit.locked]
        in_loop = len(axes) > 1 and model.tree.loops and bound[axes].any()
        if in_loop or joint.type in (JointType.FREE, JointType.DISTANCE):
            continue
        depth = min(depths[joint.parent], depths[joint.child])
        for index in axes:
            if not (dof := model.dofs[index]).passive:
                unrated = math.isinf(dof.max_effort)
                ranked.append((not dof.command_interfaces, unrated, depth, index))
    return [index for *_, index in sorted(ranked)]


def _start_and_ties(model: Model) -> tuple[Array, Array, float]:
    """Return the start positions, the ties, and the gap that counts as closed.

    The ties are rows A with ``A @ v = 0``, for locks, couplings and loops.
    """
    count, closure = len(model.dof_names), 0.0
    positions = with_mimics_following(model, [dof.position for dof in model.dofs])
    rows = [np.eye(1, count, i) for i, dof in enumerate(model.dofs) if dof.limit.locked]
    for coupling in model.couplings:
        if isinstance(coupling, Mimic | Gear):
            ratio = coupling.ratio if isinstance(coupling, Gear) else coupling.multiplier
            follower, leader = map(model.dof_index, (coupling.follower, coupling.leader))
            rows.append(np.eye(1, count, follower) - ratio * np.eye(1, count, leader))
    if model.tree.loops:
        from articulated_sim.engine.analysis import Multibody

        multibody = Multibody(model)
        rows.append(multibody.hard_rows(multibody.start)[0][:, :count])
        positions, closure = multibody.start[:count], multibody.closure
    return positions, np.vstack([np.zeros((0, count)), *rows]), closure


def _motions(ties: Array, bound: Mask, candidates: list[int], closure: float) -> dict[int, _Motion]:
    """Choose, in order, the candidates that can move while those before them stand still.

    Returns:
        For each, the axes that move with it while all other chosen ones stand still, and how fast.
    """
    motions = {i: (np.array([i]), np.ones(1)) for i in candidates if not bound[i]}
    if not bound.any():
        return motions
    moved = np.flatnonzero(bound)
    _, sizes, directions = np.linalg.svd(ties[:, moved])
    allowed = directions[(sizes > max(_REDUNDANT * sizes[0], closure)).sum() :].T
    axes = [i for i in candidates if bound[i]]
    ways = allowed[np.searchsorted(moved, axes)]
    chosen = independent(ways, floor=1e-9)
    ratios = allowed @ np.linalg.pinv(ways[chosen])
    return motions | {axes[row]: (moved, ratios[:, k]) for k, row in enumerate(chosen)}

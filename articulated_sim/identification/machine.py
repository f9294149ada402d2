"""A model as its independent axes see it: the efforts of a motion, and their slopes by unknowns."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from articulated_sim.engine.analysis import Multibody
from articulated_sim.errors import InputError, suggestion
from articulated_sim.identification.unknowns import GROUPS, Unknowns
from articulated_sim.mechanism import Mechanism
from articulated_sim.model.couplings import FixedTendon, SpatialTendon
from articulated_sim.model.dof import Friction, Limit
from articulated_sim.model.joint import BALL_TYPES, Joint, JointType
from articulated_sim.model.link import Link
from articulated_sim.model.model import Model
from articulated_sim.model.repairs import repair
from articulated_sim.model.rotations import Array

PAYLOAD = "payload"
_IDLE = 1e-10  # added to the loops' normal equations, so that what nothing fixes stands still
_NUDGE = 1e-7  # rad or m: for the rate of the loops' Jacobian
_CREEP = 0.005  # of an axis's top speed: slower than this, its dry friction may have any sign


class Motion(NamedTuple):
    times: Array
    positions: Array
    velocities: Array
    accelerations: Array


class Dynamics(NamedTuple):
    """Each array has a row for each sample.

    Attributes:
        whole: The motion of all of `dof_names`.
        gearing: Their velocities for a unit of each axis's, shape (samples, dofs, axes).
        efforts: What the model needs at the axes.
        slopes: Of those by the unknowns, shape (samples, axes, unknowns).
        resting: How far each axis counts as standing still, from 0 to 1.
    """

    whole: Motion
    gearing: Array
    efforts: Array
    slopes: Array
    resting: Array


def with_payload(model: Model, link: str | None) -> tuple[Model, str | None]:
    """Return the model with a link of no mass welded to that one, and the new link's name."""
    if link is None:
        return model, None
    name = PAYLOAD
    while name in (*model.link_names, *model.joint_names):
        name += "_fitted"
    return model.adding(Link(name), Joint(name, JointType.FIXED, model.link(link).name, name)), name


def checked_groups(fit: Collection[str] | None, payload: str | None) -> tuple[str, ...]:
    if fit is None:
        return GROUPS if payload is None else GROUPS[1:]
    groups = (fit,) if isinstance(fit, str) else tuple(fit)
    for group in groups:
        if group not in GROUPS:
            raise InputError(f"There is no {group!r} to fit. {suggestion(group, GROUPS)}")
    return groups


def _known_laws(model: Model) -> Multibody | None:
    """Return the springs, tendons, soft limits and drag, which are not fitted; None for none."""
    if not (
        model.medium
        or any(isinstance(x, FixedTendon | SpatialTendon) for x in model.couplings)
        or any(link.linear_damping or link.angular_damping for link in model.links)
        or any(x.spring or x.limit.soft or (x.passive and x.drive) for x in model.dofs)
    ):
        return None
    dofs = zip(model.dof_names, model.dofs, strict=True)
    smooth = {name: replace(dof, damping=0.0, friction=Friction()) for name, dof in dofs}
    return Multibody(model.with_dofs(smooth).replace(actuators=()))


class Machine:
    """A ball that nothing fixes, such as a rod's about its length, is taken not to spin.

    Args:
        preference: How much each of `dof_names` is preferred as an independent axis.

    Attributes:
        model: With the masses that a simulation would give it.
        axes: The indices of the independent ones.
        start: The closed pose that it starts in.
    """

    def __init__(self, model: Model, preference: ArrayLike = 1.0) -> None:
        self.model = model = repair(model.replace(contact=None))
        self._body = body = Multibody(model)
        self.start = body.start[: body.public]
        balls = {name for j in model.all_joints if j.type in BALL_TYPES for name in j.dof_names}
        names, axes = body.names, body.independent_axes(preference)
        self.axes = [k for k in axes if k < len(model.dofs) and names[k] not in balls]
        free = {name for j in model.all_joints if j.type is JointType.FREE for name in j.dof_names}
        if loose := [
            k for k in axes if k not in self.axes and (names[k] in free or not body.looped)
        ]:
            raise InputError(
                f"{names[loose[0]]!r} moves with no hinge or slide whose effort could be logged. "
                "Fix the base, as with floating=False or --fixed, and leave out loose parts."
            )
        if not self.axes:
            raise InputError(f"Nothing in {model.name!r} can move. Give a model with joints.")
        self.names = tuple(names[k] for k in self.axes)
        self._free, self._mechanism = body.movable.copy(), None
        self._free[self.axes] = False
        self._known = _known_laws(model)
        if body.looped:  # a log may pass a limit by its noise
            dofs = zip(model.dof_names, model.dofs, strict=True)
            unlimited = {name: replace(d, limit=Limit()) for name, d in dofs if not d.limit.locked}
            self._mechanism = Mechanism(model.with_dofs(unlimited), driven=self.names)

    def unknowns(
        self, groups: Collection[str], payload: str | None, axes: Sequence[int]
    ) -> Unknowns:
        """Return those of the links that move and have a mass, and of the laws of `axes`."""
        links = enumerate(self.model.links if "inertia" in groups else ())
        names = [x.name for k, x in links if x.inertia.mass and self._body.carriers(k).any()]
        return Unknowns(self.model, [*names, payload] if payload else names, axes, groups)

    def _rates(
        self, positions: Array, velocities: Array, accelerations: Array
    ) -> tuple[Array, ...]:
        """Return all velocities and accelerations for those of the axes, and the gearing."""
        body, free = self._body, self._free
        positions = np.concatenate([positions, body.start[body.public :]])
        rows, gearing = body.hard_rows(positions)[0], np.eye(body.count)[:, self.axes]
        normal = rows[:, free].T @ rows[:, free]
        follow = np.linalg.solve(normal + _IDLE * np.eye(len(normal)), -rows[:, free].T)
        gearing[free] = follow @ rows[:, self.axes]
        velocities, accelerations = gearing @ velocities, gearing @ accelerations
        if speed := abs(velocities).max():
            ahead = body.hard_rows(body.moved(positions, velocities * (_NUDGE / speed)))[0]
            accelerations[free] += follow @ (ahead - rows) @ velocities * (speed / _NUDGE)
        return tuple(x[: body.public] for x in (velocities, accelerations, gearing))

    def _follow(self, motion: Motion) -> tuple[Motion, Array]:
        if self._mechanism is None:
            gearing = self._rates(self.start, *np.zeros((2, len(self.axes))))[2]
            moved = motion.positions - self.start[self.axes], *motion[2:]
            positions, *rates = (values @ gearing.T for values in moved)
            gearing = np.broadcast_to(gearing, (len(motion.times), *gearing.shape))
            return Motion(motion.times, self.start + positions, *rates), gearing
        self._mechanism.reset()
        states = []
        for time, positions, *rates in zip(*motion, strict=True):
            pose = self._mechanism.solve(positions)
            if pose.blame:
                raise InputError(
                    f"At {time:.3f} s the loops cannot take the positions. {pose.blame.message} "
                    "Check the units, the signs and the zeros of the joints."
                )
            states.append((pose.position_array, *self._rates(pose.position_array, *rates)))
        *whole, gearing = map(np.array, zip(*states, strict=True))
        return Motion(motion.times, *whole), gearing

    def dynamics(self, motion: Motion, unknowns: Unknowns) -> Dynamics:
        """Return what a motion of the `axes` takes."""
        whole, gearing = self._follow(motion)
        columns = np.column_stack([unknowns.inertias, unknowns.to_links])
        inertial = np.empty((len(motion.times), len(self.axes), columns.shape[1]))
        for row, (gear, *state) in enumerate(zip(gearing, *whole[1:], strict=True)):
            inertial[row] = gear.T @ self._body.regressor(*state).reshape(len(gear), -1) @ columns
        speeds = abs(whole.velocities).max(axis=0)
        sliding = np.tanh(whole.velocities / (_CREEP * speeds + 1e-9))
        laws = np.array([sliding, whole.velocities, whole.accelerations])
        resisted = np.einsum("lk,ltk,tka->ta", unknowns.coefficients, laws, gearing)
        if known := self._known:
            needed = list(map(known.resistance, whole.positions, whole.velocities))
            resisted += np.einsum("tk,tka->ta", needed, gearing)
        by_laws = [(laws[law, :, k, None] * gearing[:, k])[..., None] for law, k in unknowns.laws]
        slopes = np.concatenate([inertial[..., 1:], *by_laws], axis=2)
        resting = 1 - abs(sliding[:, self.axes])
        return Dynamics(whole, gearing, inertial[..., 0] + resisted, slopes, resting)


def law_sizes(efforts: Array, velocities: Array, accelerations: Array) -> Array:
    """Return the friction, damping and armature that would each take all of an axis's effort."""
    effort, *rates = (np.sqrt(np.mean(x**2, axis=0)) for x in (efforts, velocities, accelerations))
    effort = np.maximum(effort, 1e-3 * effort.max() + 1e-12)
    return np.array([effort, *(effort / np.where(rate > 0, rate, 1.0) for rate in rates)])

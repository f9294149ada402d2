"""From MJCF's keys to keyframes."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from articulated_sim import _limits as limits
from articulated_sim.formats.mjcf.bodies import positions_of
from articulated_sim.formats.mjcf.compiled import Compiled, frame
from articulated_sim.model.actuators import Dynamics
from articulated_sim.model.keyframes import Keyframe, Values
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array, matrix_from_vector


def read_keyframes(source: Compiled, model: Model) -> Iterator[Keyframe]:
    """Yield each key, but for the blank ones with which ``nkey`` makes room."""
    m = source.m
    for k, name in enumerate(source.names("key", m.nkey)):
        moved = (m.key_qpos[k] != m.qpos0).any() or m.key_qvel[k].any() or m.key_ctrl[k].any()
        if not (moved or source.label("key", k)):
            continue
        limits.VALUES.check((k + 1) * m.nv, "its list of keys")
        positions, velocities = state_of(source, m.key_qpos[k], m.key_qvel[k])
        places = zip(m.key_mpos[k].reshape(-1, 3), m.key_mquat[k].reshape(-1, 4), strict=True)
        mocaps = (source.bodies[body] for body in np.flatnonzero(m.body_mocapid >= 0))
        yield Keyframe(
            name,
            positions=tuple(zip(model.dof_names, positions, strict=False)),
            velocities=_moving(model.dof_names, velocities),
            controls=tuple(zip(model.actuator_names, m.key_ctrl[k], strict=True)),
            activations=tuple(
                (x.name, m.key_act[k, m.actuator_actadr[source.actuators.index(x.name)]])
                for x in model.actuators
                if x.dynamics is not Dynamics.NONE
            ),
            poses=tuple((link, frame(*place)) for link, place in zip(mocaps, places, strict=True)),
        )


def state_of(source: Compiled, qpos: Array, qvel: Array) -> tuple[Array, Array]:
    """Return our positions and velocities. MuJoCo has a spin in the child's axes."""
    m, positions, velocities = source.m, np.zeros(source.m.nv), np.array(qvel)
    for j, first in enumerate(m.jnt_dofadr):
        entries = positions_of(source, j, qpos)
        stop = first + len(entries)
        positions[first:stop] = entries
        if len(entries) > 1:
            velocities[stop - 3 : stop] = matrix_from_vector(entries[-3:]) @ qvel[stop - 3 : stop]
    return positions, velocities


def _moving(names: tuple[str, ...], velocities: Array) -> Values:
    return tuple((name, value) for name, value in zip(names, velocities, strict=False) if value)

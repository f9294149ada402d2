"""The numbers of the force laws, as arrays that may be written between steps."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from articulated_sim.engine.inputs import Mask, assign, refuse
from articulated_sim.engine.memory import Memory
from articulated_sim.engine.tables import PARAMETERS
from articulated_sim.errors import suggestion
from articulated_sim.model.dof import Dof, Drive, DriveMode
from articulated_sim.model.rotations import Array

_NO_DRIVE = Drive()
_UNBOUNDED = frozenset({"lower", "upper", "max_effort", "max_speed", "max_velocity"})
_POSITIONAL = ("lower", "upper", "max_velocity", "stiffness", "static_friction", "load_friction")
Laws = Mapping[str, Array]  # each parameter by name, shape ([worlds,] coordinates)


class Parameters:
    """Writable arrays in the order of `dof_names`. The next step checks them and uses them.

    Their meanings and units are those of `Dof`, `Drive`, `Envelope`, `Limit` and `Friction`.
    """

    stiffness: Array
    damping: Array
    acceleration_drive: Array  # 1 for `DriveMode.ACCELERATION`, else 0
    max_effort: Array
    resistance: Array
    max_speed: Array
    speed_gradient: Array
    lower: Array
    upper: Array
    limit_stiffness: Array
    limit_damping: Array
    restitution: Array
    bounce_threshold: Array
    max_velocity: Array
    viscous_friction: Array
    static_friction: Array
    dynamic_friction: Array
    load_friction: Array
    armature: Array

    def __init__(self, memory: Memory, count: int) -> None:
        vars(self).update({name: getattr(memory, name)[:count] for name in PARAMETERS})

    def __setattr__(self, name: str, value: Any) -> None:
        if name not in PARAMETERS:
            raise AttributeError(f"There is no parameter {name!r}. {suggestion(name, PARAMETERS)}")
        assign(getattr(self, name), value, f"parameters.{name}")


def _values(dof: Dof) -> dict[str, float]:
    drive, limit = dof.drive or _NO_DRIVE, dof.limit
    return {
        "stiffness": drive.stiffness,
        "damping": drive.damping,
        "acceleration_drive": drive.mode is DriveMode.ACCELERATION,
        "max_effort": dof.max_effort,
        "resistance": dof.envelope.resistance,
        "max_speed": dof.envelope.max_speed,
        "speed_gradient": dof.envelope.gradient,
        "lower": limit.lower,
        "upper": limit.upper,
        "limit_stiffness": limit.stiffness,
        "limit_damping": limit.damping,
        "restitution": limit.restitution,
        "bounce_threshold": limit.bounce_threshold,
        "max_velocity": dof.max_velocity,
        "viscous_friction": dof.damping,
        "static_friction": dof.friction.static,
        "dynamic_friction": dof.friction.dynamic,
        "load_friction": dof.friction.load_coefficient,
        "armature": dof.armature,
    }


def write_dofs(memory: Memory, dofs: Sequence[Dof], first: int) -> None:
    """Write the parameters and the start state of the coordinates from `first` on."""
    for name in *PARAMETERS, "positions", "velocities", "targets", "target_velocities", "efforts":
        getattr(memory, name)[first:] = 0.0
    for k, dof in enumerate(dofs[first:], first):
        drive = dof.drive or _NO_DRIVE
        for name, value in _values(dof).items():
            getattr(memory, name)[k] = value
        memory.positions[k], memory.velocities[k] = dof.position, dof.velocity
        memory.targets[k] = dof.position if drive.target is None else drive.target
        memory.target_velocities[k] = drive.target_velocity


def _faults(laws: Laws) -> Iterator[tuple[str, Mask, str]]:
    for name, values in laws.items():
        yield name, np.isnan(values), "Give a number."
        if name not in _UNBOUNDED:
            yield name, np.isinf(values), "Give a finite number."
        if name not in ("lower", "upper"):
            yield name, values < 0, "Give 0 or more."
    lower, upper = laws["lower"], laws["upper"]
    yield "lower", (lower == upper) & np.isinf(lower), "Give -inf and inf for no limit."
    yield "restitution", laws["restitution"] > 1, "Give 0 to 1."
    weak = laws["static_friction"] < laws["dynamic_friction"]
    yield "static_friction", weak, "Give at least its dynamic_friction."


def laws_of(memory: Memory) -> dict[str, Array]:
    """Return views of one world's parameters."""
    return {name: getattr(memory, name)[: memory.count] for name in PARAMETERS}


def check_parameters(laws: Laws, names: Sequence[str]) -> None:
    """Raise InputError for the first value that cannot be used."""
    for name, faulty, cure in _faults(laws):
        refuse(faulty, laws[name], f"parameters.{name}", names, cure)


def locked(laws: Laws) -> Mask:
    """Return which coordinates a hard limit holds still."""
    lower, upper = laws["lower"], laws["upper"]
    soft = laws["limit_stiffness"] + laws["limit_damping"] > 0
    return (lower > upper) | ((lower == upper) & ~soft)


def choose_stages(memory: Memory, laws: Laws) -> None:
    """Switch on the optional parts of a step that the model and any world's parameters need."""
    m, bodies, options = memory, memory.bodies, memory.options
    used = {
        name: np.atleast_2d(np.isfinite(values) if name in _UNBOUNDED else values).any(axis=0)
        for name, values in laws.items()
    }
    positional = np.any([used[name] for name in _POSITIONAL], axis=0)
    for row in m.rows[m.rows["combined"] != 0]:
        positional[m.terms["coordinate"][row["first_term"] : row["stop_term"]]] = True
    m.charted[m.balls] = positional[m.balls[:, None] + np.arange(3)].any(axis=1)

    breaks = [table[end] for table in (bodies, m.gauges) for end in ("break_force", "break_torque")]
    weakest = np.concatenate(breaks).min()
    options["charts"] = m.charted.any()
    options["envelopes"] = used["resistance"].any() or used["max_speed"].any()
    options["soft_limits"] = (
        used["limit_stiffness"].any() or used["limit_damping"].any() or m.spring_pieces.any()
    )
    options["rebounds"] = used["restitution"].any()
    options["scaled_drives"] = used["acceleration_drive"].any()
    options["drag"] = bodies["linear_drag"].any() or bodies["angular_drag"].any()
    options["loads"] = used["load_friction"].any() or bodies["reach"].any() or weakest < np.inf
    options["weakest"] = weakest

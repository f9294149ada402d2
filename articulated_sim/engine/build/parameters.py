"""The numbers of the joints' laws: from a model, checked, and turned into a step's options."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from articulated_sim.engine.inputs import Mask, refuse
from articulated_sim.engine.tables.memory import Memory
from articulated_sim.engine.tables.workspace import PARAMETERS
from articulated_sim.model.dof import Dof, Drive, DriveMode
from articulated_sim.model.rotations import Array

_NO_DRIVE = Drive()
_UNBOUNDED = frozenset({"lower", "upper", "max_effort", "max_speed", "max_velocity"})
# A ball with any of these has its laws act on its rotation vector: see physics/motion.py.
_POSITIONAL = ("lower", "upper", "max_velocity", "stiffness", "static_friction", "load_friction")
Laws = Mapping[str, Array]  # each parameter by name, shape ([worlds,] coordinates)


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


def _locked(laws: Laws) -> Mask:
    """Return which coordinates a hard limit holds still."""
    lower, upper = laws["lower"], laws["upper"]
    soft = laws["limit_stiffness"] + laws["limit_damping"] > 0
    return (lower > upper) | ((lower == upper) & ~soft)


def _choose_stages(memory: Memory, laws: Laws) -> None:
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

    breaks = [
        table[end]
        for table in (bodies, m.relative_poses)
        for end in ("break_force", "break_torque")
    ]
    weakest = np.concatenate(breaks).min()
    options["charts"] = m.charted.any()
    options["envelopes"] = used["resistance"].any() or used["max_speed"].any()
    options["soft_limits"] = used["limit_stiffness"].any() or used["limit_damping"].any()
    options["resistances"] = m.surfaces["spinning"].any() or m.surfaces["rolling"].any()
    options["lunges"] = np.isfinite(bodies["thickness"]).any()
    options["rebounds"] = used["restitution"].any()
    options["scaled_drives"] = used["acceleration_drive"].any()
    drag = max(bodies["linear_drag"].max(), bodies["angular_drag"].max()) * options["dt"][0]
    options["drag"], options["second_pass"] = drag > 0, drag > 0.25 or len(m.relative_poses) > 0
    options["loads"] = used["load_friction"].any() or bodies["reach"].any() or weakest < np.inf
    options["weakest"] = weakest


class Tuning:
    """Keeps a memory's options in step with the parameters of one world or of many."""

    def __init__(self, memory: Memory, laws: Laws) -> None:
        _choose_stages(memory, laws)
        self.locked = _locked(laws)

    def accept(self, memory: Memory, laws: Laws, clear: Callable[[str, Any], None]) -> bool:
        """Return whether the options have changed. ``clear(table, worlds)`` zeroes a memory."""
        before, was_locked = memory.options.copy(), self.locked
        _choose_stages(memory, laws)
        self.locked = _locked(laws)
        clear("age", memory.option("loads") > before["loads"][0])  # a first step finds loads
        clear("leeway", (self.locked != was_locked).any(axis=-1))
        return bool(memory.options != before)

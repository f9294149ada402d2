"""Stepping one world, and seeing to whatever stops its kernels on the way."""

from __future__ import annotations

from collections.abc import Callable

from articulated_sim.engine import inputs
from articulated_sim.engine.calls.rollouts import Tape
from articulated_sim.engine.snapshot import Event, EventKind
from articulated_sim.engine.tables import records
from articulated_sim.engine.tables.workspace import INPUTS
from articulated_sim.engine.worlds.settling import WIDEST_MISFIT, settle
from articulated_sim.engine.worlds.transfer import Transfer
from articulated_sim.engine.worlds.world import World
from articulated_sim.engine.worlds.wrenches import most_overloaded
from articulated_sim.errors import InputError, ModelError, SimulationError
from articulated_sim.model.model import Model
from articulated_sim.model.rotations import Array


def run(world: World, tape: Tape, step: int, stop: int, status: int = records.DONE) -> None:
    """Take a tape's steps up to `stop`. `status` is why the kernels have stopped, if they have."""
    while step < stop:
        watched = see_to(world, status)
        end, watching = stop if watched else step + 1, world.memory.watching
        watching[0] = watched
        try:
            if tape.inputs or tape.outputs:
                outcome = world.kernels.follow(tape, step, end)
            else:
                outcome = world.kernels.advance(end - step)
        finally:
            watching[0] = True
        undone, status = divmod(outcome, records.STATUSES)
        step = end - undone


def see_to(world: World, status: int) -> bool:
    """Act on why the kernels stopped, and return whether the next step may break a joint."""
    memory = world.memory
    if status == records.NOT_FINITE:
        refuse_not_finite(world.model, lambda name: getattr(memory, name), memory.link_wrenches)
    elif status == records.RETUNED:
        world.accept_parameters()
    elif status == records.EDITED:
        settle(world)
    elif status == records.CROWDED:
        world.make_room(memory.contact_count[0])
    elif status == records.DIVERGED:
        cause = divergence(world, memory.failed[0])
        world.forget()
        raise SimulationError(f"The motion diverged at {world.time:.6g} s, where {cause}")
    elif status == records.OVERLOADED:
        if (joint := most_overloaded(world)) is None:
            return False
        switch(world, joint, EventKind.BROKE)
    return True


def refuse_not_finite(model: Model, table: Callable[[str], Array], link_wrenches: Array) -> None:
    for name in INPUTS:
        inputs.refuse_not_finite(table(name)[..., : len(model.dof_names)], name, model.dof_names)
    for name in ("controls", "activations") if model.actuators else ():
        inputs.refuse_not_finite(table(name), name, model.actuator_names)
    inputs.refuse_not_finite(link_wrenches.sum(axis=-1), "link_wrenches", model.link_names)
    raise InputError("The inputs are so large that they overflow. Give values in SI units.")


def divergence(world: World, failed: float) -> str:
    name = world.layout.coordinates.names[int(failed) - 1]
    return (
        f"{name!r} was moving fastest. The state is that of the step before. Use a shorter "
        "dt, add damping or armature, or check the efforts and the inertias."
    )


def switch(world: World, joint: str, kind: EventKind) -> None:
    """Switch a joint off if it is on, or on if it is off."""
    world.accept_parameters()
    settle(world)
    before, transfer = world.snapshot(), Transfer(world)
    try:
        world.lay_out(before.off ^ {joint})
        if (gap := transfer.apply(world)) > WIDEST_MISFIT:
            raise InputError(
                f"Joint {joint!r} cannot be switched on: a gap of {gap:.3g} remains. "
                "Bring its two sides together first."
            )
    except (InputError, ModelError):
        world.lay_out(before.off)
        world.restore(before)
        raise
    world.events += (Event(world.time, kind, joint),)

"""Carrying a world's motion and commands over to a world of an edited model."""

from __future__ import annotations

from articulated_sim.engine.worlds.settling import WIDEST_MISFIT, settle
from articulated_sim.engine.worlds.transfer import Transfer
from articulated_sim.engine.worlds.world import World
from articulated_sim.errors import ModelError
from articulated_sim.model.model import Model


def switched_joints(source: World, model: Model) -> set[str]:
    """Return the joints of an edited model that a world has switched from how both start."""
    off = source.layout.off
    switched = {(j.name, j.enabled) for j in source.model.joints if j.enabled == (j.name in off)}
    return {joint.name for joint in model.joints if (joint.name, joint.enabled) in switched}


def carry_over(source: World, world: World) -> None:
    old, model = source.model, world.model
    settle(source)
    if names := switched_joints(source, model):
        world.lay_out(world.layout.off ^ names)
    if (gap := Transfer(source).apply(world)) > WIDEST_MISFIT:
        raise ModelError(
            f"The loops of {model.name!r} cannot close near the present pose: a gap of "
            f"{gap:.3g} remains. Check the new joints' frames."
        )
    given, memory = source.memory, world.memory
    for name in set(old.dof_names).intersection(model.dof_names):
        j, k = old.dof_index(name), model.dof_index(name)
        memory.applied_efforts[k] = given.applied_efforts[j]
        if _commands(old, j) == _commands(model, k):
            memory.targets[k] = given.targets[j]
            memory.target_velocities[k] = given.target_velocities[j]
    for name in set(old.actuator_names).intersection(model.actuator_names):
        j, k = old.actuator_index(name), model.actuator_index(name)
        memory.controls[k], memory.activations[k] = given.controls[j], given.activations[j]
    for name in set(old.link_names).intersection(model.link_names):
        memory.link_wrenches[model.link_index(name)] = given.link_wrenches[old.link_index(name)]
    memory.options["link_wrenches"] |= bool(memory.link_wrenches.any())
    world.events = source.events


def _commands(model: Model, k: int) -> tuple[float | None, float]:
    drive = model.dofs[k].drive
    return (drive.target, drive.target_velocity) if drive else (None, 0.0)

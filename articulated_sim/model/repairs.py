"""A model with its assumptions made."""

from __future__ import annotations

from articulated_sim.model.assumptions import assumptions_for, mended_dofs
from articulated_sim.model.model import Model


def repair(model: Model) -> Model:
    """Return a model that can be simulated, whose notes also say what was changed."""
    links, dofs, notes = assumptions_for(model, model.tree, model.notes)
    return (model.with_dofs(dofs) if dofs else model).replace(links=links, notes=notes)


def repair_limits(model: Model) -> Model:
    """Return a model with only those repairs that its motion needs, and none to its masses."""
    dofs = mended_dofs(model, model.tree, [])
    return model.with_dofs(dofs) if dofs else model

"""Reading what version 1 of our JSON wrote, wherever it is embedded."""

from __future__ import annotations

from typing import Any

from articulated_sim.model.model import Model
from articulated_sim.model.version_1 import upgrades


def with_old_defaults(data: Any) -> Any:
    """Return the data of a model with the values that version 1 left out, and 2 would not."""
    if not isinstance(data, dict):
        return data
    rules = data.get("contact")
    return data | {
        "contact": {"self_collision": False} | rules if isinstance(rules, dict) else rules
    }


def upgraded(model: Model) -> Model:
    """Return a model that was decoded from version 1, as it was meant."""
    return model.replace(**upgrades(model))

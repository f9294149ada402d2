"""What the services of simulation_interfaces share. An install may lack its constants."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from articulated_sim.runtime.topics.messages import Fields
from articulated_sim.runtime.topics.offers import Service

UNSUPPORTED, OK, NOT_FOUND, FAILED = 0, 1, 2, 4


def standard(name: str, answer: Callable[[Any], Fields], *, slow: bool = False) -> Service:
    """Return the service of that name, whose type is named after it."""
    return Service(name, f"simulation_interfaces/srv/{name.title().replace('_', '')}", answer, slow)


def result(code: int, message: str = "") -> Fields:
    """Return the field that all their responses have."""
    return {"result": {"result": code, "error_message": message}}

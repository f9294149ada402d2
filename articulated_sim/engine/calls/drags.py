"""The kernel that finds a medium's drag outside a step."""

from __future__ import annotations

from articulated_sim.engine.physics.language import entry
from articulated_sim.engine.physics.passive import add_medium
from articulated_sim.engine.tables.workspace import Workspace


@entry
def find_drags(w: Workspace) -> None:
    """Write `drags` for bodies that are placed and moved."""
    add_medium(w)
